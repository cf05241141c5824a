//! The entries of a journal, and the two kinds of trial that format 2 adds to those of format 1.
//!
//! A `DetailedTrial` adds the texts and curves that users' programs report. A `TimedTrial` adds to
//! that how and where the trial was timed. `JournalEntry` also has the variants of format 3. All
//! these types are frozen: postcard stores no names, so the order of fields and variants must never
//! change.

use serde::{Deserialize, Serialize};

use super::format_1::{StoredStatus, StoredTrial};
use super::format_3::{Observed, Retried, StoredSet};
use super::machine::Machine;
use super::record::Record;
use crate::model::{self, Details};

#[derive(Serialize, Deserialize)]
pub enum JournalEntry {
    /// The first frame of a journal.
    Header {
        format_version: u32,
    },
    Trial(StoredTrial),
    DetailedTrial(DetailedTrial),
    TimedTrial(TimedTrial),
    ObservedTrial(Observed<TimedTrial>),
    InputSet(StoredSet),
    RetriedTrial(Retried<TimedTrial>),
}

#[derive(Serialize, Deserialize)]
pub struct DetailedTrial {
    /// The texts come first, since indexing needs their names and reads only a frame's start.
    texts: Vec<(String, String)>,
    trial: StoredTrial,
    curves: Vec<StoredCurve>,
    is_rejection: bool,
    trace_seconds: Vec<f64>,
}

/// Unlike format 1, it keeps every point of a trace of up to `LONGEST_EXACT_TRACE` points.
#[derive(Serialize, Deserialize)]
pub struct TimedTrial {
    /// Its `trace_seconds` are empty. `trace_nanos` replaces them, and takes half the room.
    detailed: DetailedTrial,
    /// For each point of the trace, one more than its nanoseconds; zero where they are not known.
    trace_nanos: Vec<u64>,
    peak_memory: Option<StoredPeakMemory>,
    processor: u32,
    cores: u32,
    threads: u32,
}

#[derive(Serialize, Deserialize)]
enum StoredPeakMemory {
    AtMost(u64),
    Measured(u64),
}

#[derive(Serialize, Deserialize)]
struct StoredCurve {
    name: String,
    axis: String,
    points: Vec<(f64, f64)>,
}

/// The start of a [`JournalEntry`], which is all that indexing needs.
#[derive(Deserialize)]
pub enum EntryStart<'a> {
    Header {
        format_version: u32,
    },
    #[serde(borrow)]
    Trial(TrialStart<'a>),
    #[serde(borrow)]
    DetailedTrial(DetailedStart<'a>),
    #[serde(borrow)]
    TimedTrial(DetailedStart<'a>),
    #[serde(borrow)]
    ObservedTrial(Observed<DetailedStart<'a>>),
    InputSet(StoredSet),
    #[serde(borrow)]
    RetriedTrial(Retried<DetailedStart<'a>>),
}

#[derive(Deserialize)]
pub struct DetailedStart<'a> {
    #[serde(borrow)]
    pub texts: Vec<(&'a str, &'a str)>,
    pub trial: TrialStart<'a>,
}

#[derive(Deserialize)]
pub struct TrialStart<'a> {
    pub series: u64,
    pub repetition: u32,
    pub status: StoredStatus,
    #[serde(borrow)]
    pub extras: Vec<(&'a str, f64)>,
}

impl JournalEntry {
    /// Returns `None` for an entry that is no trial.
    #[inline(always)]
    pub fn into_record(self) -> Option<Record> {
        match self {
            Self::Header { .. } | Self::InputSet(_) => None,
            Self::ObservedTrial(Observed { inputs, trial }) => {
                Some(Record { inputs: Some(inputs), ..trial.into() })
            }
            Self::RetriedTrial(Retried { attempts, inputs, trial }) => {
                Some(Record { attempts, inputs, ..trial.into() })
            }
            Self::Trial(trial) => Some(trial.into_record(Details::default())),
            Self::DetailedTrial(detailed) => Some(detailed.into()),
            Self::TimedTrial(timed) => Some(timed.into()),
        }
    }
}

/// A record is written in the oldest form that can hold it, so copying one changes nothing.
impl From<Record> for JournalEntry {
    #[inline(always)]
    fn from(mut record: Record) -> Self {
        let Some(Machine { processor, cores, threads }) = record.machine else {
            let is_plain =
                record.outcome.details == Details::default() && record.trace_seconds.is_empty();
            return match is_plain {
                true => Self::Trial(record.into()),
                false => Self::DetailedTrial(record.into()),
            };
        };
        let nanos = |seconds: f64| match seconds.is_nan() {
            true => 0,
            false => ((seconds * 1e9).round() as u64).saturating_add(1),
        };
        let (inputs, attempts) = (record.inputs, record.attempts);
        let trial = TimedTrial {
            trace_nanos: std::mem::take(&mut record.trace_seconds).into_iter().map(nanos).collect(),
            peak_memory: record.peak_memory.map(|peak| match peak {
                model::PeakMemory::AtMost(bytes) => StoredPeakMemory::AtMost(bytes),
                model::PeakMemory::Measured(bytes) => StoredPeakMemory::Measured(bytes),
            }),
            detailed: record.into(),
            processor,
            cores,
            threads,
        };
        match inputs {
            _ if attempts > 1 => Self::RetriedTrial(Retried { attempts, inputs, trial }),
            Some(inputs) => Self::ObservedTrial(Observed { inputs, trial }),
            None => Self::TimedTrial(trial),
        }
    }
}

impl From<Record> for DetailedTrial {
    #[inline(always)]
    fn from(mut record: Record) -> Self {
        let Details { texts, curves, is_rejection } = std::mem::take(&mut record.outcome.details);
        let trace_seconds = std::mem::take(&mut record.trace_seconds);
        let curve =
            |model::RecordedCurve { name, axis, points }| StoredCurve { name, axis, points };
        let (trial, curves) = (record.into(), curves.into_iter().map(curve).collect());
        Self { texts, trial, curves, is_rejection, trace_seconds }
    }
}

impl From<DetailedTrial> for Record {
    #[inline(always)]
    fn from(detailed: DetailedTrial) -> Self {
        let DetailedTrial { texts, trial, curves, is_rejection, trace_seconds } = detailed;
        let curve =
            |StoredCurve { name, axis, points }| model::RecordedCurve { name, axis, points };
        let curves = curves.into_iter().map(curve).collect();
        Self { trace_seconds, ..trial.into_record(Details { texts, curves, is_rejection }) }
    }
}

impl From<TimedTrial> for Record {
    #[inline(always)]
    fn from(timed: TimedTrial) -> Self {
        let TimedTrial { detailed, trace_nanos, peak_memory, processor, cores, threads } = timed;
        let seconds =
            |nanos: u64| nanos.checked_sub(1).map_or(f64::NAN, |nanos| nanos as f64 / 1e9);
        Self {
            trace_seconds: trace_nanos.into_iter().map(seconds).collect(),
            peak_memory: peak_memory.map(|peak| match peak {
                StoredPeakMemory::AtMost(bytes) => model::PeakMemory::AtMost(bytes),
                StoredPeakMemory::Measured(bytes) => model::PeakMemory::Measured(bytes),
            }),
            machine: Some(Machine { processor, cores, threads }),
            ..detailed.into()
        }
    }
}
