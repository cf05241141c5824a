//! Parses a program's standard output line by line, while the program runs.
//!
//! This code runs in the supervisor, the helper process that starts the program. So each line gets
//! the time at which it arrived, and none is lost however much output follows it. A command's lines
//! may report progress. A worker (a program that stays alive for many trials) also sends requests
//! to evaluate a solution, and its final reply. The supervisor sends the resulting [`LiveOutput`]
//! to the trial's thread when the trial ends.

use std::sync::LazyLock;
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::dimacs::Dimacs;
use super::fields::{as_count, number_in, words_of};
use super::progress::{AXES, ReportedProgress};
use crate::model::{NOT_FINITE, PruningRule, Reply};

type Object = Map<String, Value>;

/// What has been parsed from the output of one trial.
#[derive(Default, Serialize, Deserialize)]
pub struct LiveOutput {
    pub progress: ReportedProgress,
    pub dimacs: Dimacs,
    /// A worker's final reply as JSON, or empty.
    pub reply: String,
    /// The worker's last report with a finite cost. A later report that has a solution but no cost
    /// replaces the solution here.
    pub with_cost: Reported,
    /// The worker's last report with a solution.
    pub with_solution: Reported,
    /// Warnings about the values in a command's latest progress line that are not numbers. They are
    /// issued only when another such line follows, because the last line is the answer, which may
    /// hold text.
    pending_remarks: Vec<String>,
}

/// The result so far, as one progress report of a worker gives it.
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

/// What a line from a worker turned out to be.
pub enum WorkerLine {
    /// Text that is not part of the protocol.
    Text,
    /// A progress report, which has been recorded.
    Report,
    /// A request to evaluate this solution.
    Evaluate(String),
    /// The Python worker waits to hear whether its last report has pruned the trial.
    AsksIfPruned,
    /// The final reply, which is now in [`LiveOutput::reply`].
    Reply,
    /// A violation of the protocol, with the message for the user.
    Fault(String),
}

impl LiveOutput {
    /// Starts the output of a trial that may be pruned by `rule`.
    pub fn pruned_by(rule: Option<PruningRule>) -> Self {
        Self { progress: ReportedProgress::pruned_by(rule), ..Self::default() }
    }

    /// Parses a line that a command printed when it had run for `seconds`. A JSON object is a
    /// progress report if it gives its position, such as an epoch or a count of evaluations.
    pub(super) fn add_json_line(&mut self, line: &[u8], seconds: f64) {
        let Some(fields) = line.starts_with(b"{").then(|| lenient_object(line)).flatten() else {
            return;
        };
        if AXES.iter().any(|axis| fields.get(*axis).and_then(number_in).is_some()) {
            self.progress.is_printed = true;
            let remarks = self.progress.add(&fields, seconds);
            for earlier in std::mem::replace(&mut self.pending_remarks, remarks) {
                self.progress.remark(earlier);
            }
        }
    }

    /// Parses a line from a worker that is busy with the trial whose id is `trial`.
    ///
    /// A line that may be meant as a reply, but is not a valid one, is a fault. Waiting for another
    /// line would hang, and accepting it might give each later trial the result of another.
    pub fn add_worker_line(&mut self, line: &[u8], trial: &str, elapsed: Duration) -> WorkerLine {
        let line = String::from_utf8_lossy(as_shown(line));
        let fault = |what: &str| {
            let start: String = line.chars().take(80).collect();
            WorkerLine::Fault(format!(
                "it printed `{start}`, which {what}; a reply is one line such as {{\"trial\": \
                 \"the request's\", \"cost\": 1}}, and other text belongs on standard error"
            ))
        };
        if line.parse::<f64>().is_ok() {
            return fault("is a bare number");
        } else if ends_in_reply(&line, trial) {
            return fault("has text before its reply");
        } else if !line.starts_with('{') {
            return WorkerLine::Text;
        }
        // The usual reply is recognised by its start, and is left for the trial's thread to parse.
        let after_key =
            line.strip_prefix(r#"{"trial":""#).and_then(|rest| rest.strip_prefix(trial));
        if after_key.is_some_and(|rest| rest.starts_with(r#"","cost":"#)) {
            self.reply = line.into_owned();
            return WorkerLine::Reply;
        }
        let Ok(fields) = serde_json::from_str::<Object>(&line) else {
            return fault("is not JSON, or holds NaN");
        };
        // A report or a request to evaluate may name its trial, and a final reply may have values
        // called `report` or `evaluate`. A line with `trial` and two or more other keys is the
        // final reply.
        let may_be_interim = !fields.contains_key("trial") || fields.len() == 2;
        match (fields.get("trial"), fields.get("report"), fields.get("evaluate")) {
            (Some(id), ..) if id != trial => fault("is for another trial"),
            (_, Some(Value::Object(values)), _) if may_be_interim => {
                self.add_report(values, elapsed);
                WorkerLine::Report
            }
            (.., Some(solution)) if may_be_interim => WorkerLine::Evaluate(words_of(solution)),
            (Some(_), ..) => {
                self.reply = line.into_owned();
                WorkerLine::Reply
            }
            (None, ..) => fault("has no `trial`"),
        }
    }

    fn add_report(&mut self, values: &Object, elapsed: Duration) {
        for remark in self.progress.add(values, elapsed.as_secs_f64()) {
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

/// Returns the trimmed text after the last `\r`, since a progress bar may have drawn on the line
/// before.
pub(super) fn as_shown(line: &[u8]) -> &[u8] {
    let line = line.trim_ascii_end();
    line[memchr::memrchr(b'\r', line).unwrap_or(0)..].trim_ascii_start()
}

/// Parses a JSON object, and also accepts NaN and Infinity as Python writes them.
pub(super) fn lenient_object(line: &[u8]) -> Option<Object> {
    static UNQUOTED_NOT_FINITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"([:,\[]\s*)({})", NOT_FINITE.join("|"))).expect("it is valid")
    });
    let quoted = || serde_json::from_slice(&UNQUOTED_NOT_FINITE.replace_all(line, br#"$1"$2""#));
    serde_json::from_slice(line).or_else(|_| quoted()).ok()
}

/// Whether a worker printed text without a line end, and then its reply. An echo of the request
/// does not count, and is recognised by its `params`.
fn ends_in_reply(line: &str, trial: &str) -> bool {
    // If the brace is at position 0, no text precedes it.
    let Some(start @ 1..) = line.find('{').filter(|_| line.ends_with('}')) else { return false };
    serde_json::from_str::<Object>(&line[start..]).is_ok_and(|fields| {
        fields.get("trial").is_some_and(|id| id == trial) && !fields.contains_key("params")
    })
}
