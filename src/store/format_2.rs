//! The journal's entries in format 2: those of format 1, and one more for what other programs
//! report beyond numbers. Like those of format 1, these types are frozen.

use serde::{Deserialize, Serialize};

use super::format_1::{Status, Trial};
use super::record::Record;
use crate::model::{self, Details};

#[derive(Serialize, Deserialize)]
pub enum Entry {
    /// The first frame of a journal.
    Header {
        format_version: u32,
    },
    Trial(Box<Trial>),
    DetailedTrial(Box<DetailedTrial>),
}

#[derive(Serialize, Deserialize)]
pub struct DetailedTrial {
    /// First, as indexing needs their names.
    texts: Vec<(String, String)>,
    trial: Trial,
    curves: Vec<Curve>,
    is_rejection: bool,
    trace_seconds: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct Curve {
    name: String,
    axis: String,
    points: Vec<(f64, f64)>,
}

/// The start of an [`Entry`], which is all that indexing needs.
#[derive(Deserialize)]
pub enum EntryStart<'a> {
    Header {
        format_version: u32,
    },
    #[serde(borrow)]
    Trial(TrialStart<'a>),
    DetailedTrial {
        #[serde(borrow)]
        texts: Vec<(&'a str, &'a str)>,
        trial: TrialStart<'a>,
    },
}

#[derive(Deserialize)]
pub struct TrialStart<'a> {
    pub series: u64,
    pub repetition: u32,
    pub status: Status,
    #[serde(borrow)]
    pub extras: Vec<(&'a str, f64)>,
}

impl Entry {
    /// `None` for a header.
    pub fn into_record(self) -> Option<Record> {
        match self {
            Self::Header { .. } => None,
            Self::Trial(trial) => Some((*trial).into()),
            Self::DetailedTrial(detailed) => {
                let DetailedTrial { texts, trial, curves, is_rejection, trace_seconds } = *detailed;
                let curve = |Curve { name, axis, points }| model::Curve { name, axis, points };
                let curves = curves.into_iter().map(curve).collect();
                let mut record = Record { trace_seconds, ..trial.into() };
                record.outcome.details = Details { texts, curves, is_rejection };
                Some(record)
            }
        }
    }
}

/// A record that format 1 can hold is written in it.
impl From<Record> for Entry {
    fn from(mut record: Record) -> Self {
        if record.outcome.details == Details::default() && record.trace_seconds.is_empty() {
            return Self::Trial(Box::new(record.into()));
        }
        let Details { texts, curves, is_rejection } = std::mem::take(&mut record.outcome.details);
        let trace_seconds = std::mem::take(&mut record.trace_seconds);
        let curve = |model::Curve { name, axis, points }| Curve { name, axis, points };
        let (trial, curves) = (record.into(), curves.into_iter().map(curve).collect());
        let detailed = DetailedTrial { texts, trial, curves, is_rejection, trace_seconds };
        Self::DetailedTrial(Box::new(detailed))
    }
}
