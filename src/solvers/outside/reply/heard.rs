//! The lines of a program, as its keeper reads them when they come. So each has its time, and none
//! is lost however much follows it.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::dimacs::Dimacs;
use super::fields::{number_in, words_of};
use super::progress::{AXES, Progress};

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
    /// A worker's reply, and its last report with a cost or a solution; as JSON, or empty.
    pub reply: String,
    pub last_report: String,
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
        // A progress bar may have drawn on the line before.
        let line = line.trim_ascii_end();
        let line = line[memchr::memrchr(b'\r', line).unwrap_or(0)..].trim_ascii_start();
        match dialect {
            Dialect::Dimacs => self.dimacs.hear(line, &mut self.progress, after.as_secs_f64()),
            Dialect::JsonLines if line.starts_with(b"{") => {
                let fields: Map<String, Value> = serde_json::from_slice(line).unwrap_or_default();
                if AXES.iter().any(|axis| fields.get(*axis).and_then(number_in).is_some()) {
                    self.progress.add(&fields, after.as_secs_f64());
                }
            }
            Dialect::JsonLines => {}
        }
    }

    /// A line of a worker that is busy with `trial`. What may be meant as a reply, but is none, is a
    /// fault: to wait would hang, and to take it might give each later trial another's result.
    pub fn hear_worker(&mut self, line: &[u8], trial: &str, after: Duration) -> Said {
        let line = String::from_utf8_lossy(line.trim_ascii());
        let fault = |what: &str| {
            let start: String = line.chars().take(80).collect();
            Said::Fault(format!(
                "it printed `{start}`, which {what}; a reply is one line such as {{\"trial\": \
                 \"the request's\", \"cost\": 1}}, and other text belongs on standard error"
            ))
        };
        if !line.starts_with('{') {
            return if line.parse::<f64>().is_ok() {
                fault("is a bare number")
            } else {
                Said::Text
            };
        }
        // The usual reply is known by its start, and is left for the thread to read.
        let after_key =
            line.strip_prefix(r#"{"trial":""#).and_then(|rest| rest.strip_prefix(trial));
        if after_key.is_some_and(|rest| rest.starts_with('"')) {
            self.reply = line.into_owned();
            return Said::Reply;
        }
        let Ok(fields) = serde_json::from_str::<Map<String, Value>>(&line) else {
            return fault("is not JSON, or holds NaN");
        };
        match (fields.get("trial"), fields.get("report"), fields.get("evaluate")) {
            (Some(own), ..) if own == trial => {
                self.reply = line.into_owned();
                Said::Reply
            }
            (Some(_), ..) => fault("is for another trial"),
            (_, Some(report @ Value::Object(values)), _) => {
                self.add_report(values, after);
                if values.contains_key("cost") || values.contains_key("solution") {
                    self.last_report = report.to_string();
                }
                Said::Report
            }
            (.., Some(solution)) => Said::Evaluate(words_of(solution)),
            _ => fault("has no `trial`"),
        }
    }

    fn add_report(&mut self, values: &Map<String, Value>, after: Duration) {
        self.progress.add(values, after.as_secs_f64());
        for (name, value) in values.iter().filter(|(name, _)| *name != "solution") {
            if !value.is_null() && number_in(value).is_none() {
                self.progress.remark(format!("reports a point of `{name}` that is no number"));
            }
        }
    }
}
