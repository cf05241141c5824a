//! The lines of a program, as its supervisor reads them when they come. So each has its time, and none
//! is lost however much follows it.

use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::dimacs::Dimacs;
use super::fields::{NOT_FINITE, as_count, number_in, words_of};
use super::progress::{AXES, Progress};
use crate::model::Reply;

type Object = Map<String, Value>;

/// Which lines of a command matter before it ends.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Dialect {
    JsonLines,
    Dimacs,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Heard {
    pub progress: Progress,
    pub dimacs: Dimacs,
    /// A worker's reply as JSON, or empty.
    pub reply: String,
    /// Its last report with a finite cost, and any solution that has followed without one.
    pub with_cost: Reported,
    pub with_solution: Reported,
    /// Why a command's latest line of progress is not kept whole. Its last is its answer, and is.
    pending_remarks: Vec<String>,
}

/// The answer that a report holds.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reported {
    cost: Option<f64>,
    evaluations: Option<u64>,
    solution: String,
}

impl From<Reported> for Reply {
    fn from(Reported { cost, evaluations, solution }: Reported) -> Self {
        Self { cost, evaluations, solution, ..Self::default() }
    }
}

/// What a line of a worker is.
pub enum Said {
    /// No part of the protocol.
    Text,
    Report,
    /// With the solution.
    Evaluate(String),
    Reply,
    Fault(String),
}

impl Heard {
    /// A line of a command, which came `after` its start.
    pub fn hear(&mut self, dialect: Dialect, line: &[u8], after: Duration) {
        let line = as_shown(line);
        match dialect {
            Dialect::Dimacs => self.dimacs.hear(line, &mut self.progress, after.as_secs_f64()),
            Dialect::JsonLines if line.starts_with(b"{") => {
                let fields = lenient_object(line).unwrap_or_default();
                if AXES.iter().any(|axis| fields.get(*axis).and_then(number_in).is_some()) {
                    let remarks = self.progress.add(&fields, after.as_secs_f64());
                    for earlier in std::mem::replace(&mut self.pending_remarks, remarks) {
                        self.progress.remark(earlier);
                    }
                }
            }
            Dialect::JsonLines => {}
        }
    }

    /// A line of a worker that is busy with `trial`. What may be meant as a reply, but is none, is a
    /// fault: to wait would hang, and to take it might give each later trial another's result.
    pub fn hear_worker(&mut self, line: &[u8], trial: &str, after: Duration) -> Said {
        let line = String::from_utf8_lossy(as_shown(line));
        let fault = |what: &str| {
            let start: String = line.chars().take(80).collect();
            Said::Fault(format!(
                "it printed `{start}`, which {what}; a reply is one line such as {{\"trial\": \
                 \"the request's\", \"cost\": 1}}, and other text belongs on standard error"
            ))
        };
        if line.parse::<f64>().is_ok() {
            return fault("is a bare number");
        } else if ends_in_reply(&line, trial) {
            return fault("has text before its reply");
        } else if !line.starts_with('{') {
            return Said::Text;
        }
        // The usual reply is known by its start, and is left for the thread to read.
        let after_key =
            line.strip_prefix(r#"{"trial":""#).and_then(|rest| rest.strip_prefix(trial));
        if after_key.is_some_and(|rest| rest.starts_with(r#"","cost":"#)) {
            self.reply = line.into_owned();
            return Said::Reply;
        }
        let Ok(fields) = serde_json::from_str::<Object>(&line) else {
            return fault("is not JSON, or holds NaN");
        };
        // A report or a question may name its trial, and a reply may have values with their names.
        let may_be_interim = !fields.contains_key("trial") || fields.len() == 2;
        match (fields.get("trial"), fields.get("report"), fields.get("evaluate")) {
            (Some(own), ..) if own != trial => fault("is for another trial"),
            (_, Some(Value::Object(values)), _) if may_be_interim => {
                self.add_report(values, after);
                Said::Report
            }
            (.., Some(solution)) if may_be_interim => Said::Evaluate(words_of(solution)),
            (Some(_), ..) => {
                self.reply = line.into_owned();
                Said::Reply
            }
            (None, ..) => fault("has no `trial`"),
        }
    }

    fn add_report(&mut self, values: &Object, after: Duration) {
        for remark in self.progress.add(values, after.as_secs_f64()) {
            self.progress.remark(remark);
        }
        let value = |name: &str| values.get(name).filter(|value| !value.is_null());
        let reported = Reported {
            cost: value("cost").and_then(number_in).filter(|cost| cost.is_finite()),
            evaluations: value("evaluations").and_then(number_in).and_then(as_count),
            solution: value("solution").map(words_of).unwrap_or_default(),
        };
        if !reported.solution.is_empty() {
            self.with_solution = reported.clone();
        }
        if reported.cost.is_some() {
            self.with_cost = reported;
        } else if value("cost").is_none() && !reported.solution.is_empty() {
            self.with_cost.solution = reported.solution;
        }
    }
}

/// A progress bar may have drawn on the line before.
fn as_shown(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_end();
    line[memchr::memrchr(b'\r', line).unwrap_or(0)..].trim_ascii_start()
}

/// Also reads NaN and Infinity as Python writes them.
fn lenient_object(line: &[u8]) -> Option<Object> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"([:,\[]\s*)({})", NOT_FINITE.join("|"))).expect("it is valid")
    });
    let quoted = || serde_json::from_slice(&BARE.replace_all(line, br#"$1"$2""#));
    serde_json::from_slice(line).or_else(|_| quoted()).ok()
}

/// Whether a worker has printed text without a line end, and then its reply. An echo of the request
/// has `params`.
fn ends_in_reply(line: &str, trial: &str) -> bool {
    let Some(start @ 1..) = line.find('{').filter(|_| line.ends_with('}')) else { return false };
    serde_json::from_str::<Object>(&line[start..]).is_ok_and(|fields| {
        fields.get("trial").is_some_and(|own| own == trial) && !fields.contains_key("params")
    })
}
