//! Chooses the failed trials that are printed while a run goes on. trials.csv has them all.

use std::collections::HashMap;
use std::ops::Range;

use crate::experiment::Series;
use crate::model::{Outcome, Status};
use crate::text::shown_lines;

/// This many failures of each kind are printed, of this many kinds.
const FAILURES_SHOWN: usize = 2;
const KINDS_SHOWN: usize = 25;

pub struct Failure {
    message: String,
    /// Errors that differ only in their numbers are of one kind.
    kind: String,
}

impl Failure {
    /// Returns `None` unless the trial has failed.
    pub fn of(series: Series<'_>, repetition: u32, outcome: &Outcome) -> Option<Self> {
        (outcome.status == Status::Failed).then(|| Self {
            message: format!(
                "failed: {}: {}",
                series.describe(repetition),
                for_terminal(&outcome.error)
            ),
            kind: outcome.error_in_short().replace(|c: char| c.is_ascii_digit(), ""),
        })
    }
}

/// How many more failures of each kind are to be printed.
#[derive(Default)]
pub struct ShownFailures(HashMap<String, Range<usize>>);

impl ShownFailures {
    /// Returns the message of `failure`, unless enough like it were printed.
    pub fn message_of(&mut self, Failure { message, kind }: Failure) -> Option<String> {
        let has_room = self.0.len() < KINDS_SHOWN;
        has_room.then(|| self.0.entry(kind).or_insert(0..FAILURES_SHOWN).next())?.map(|_| message)
    }
}

/// Shortens a trial's error to its first line and the last lines of each stream that it quotes.
pub fn for_terminal(error: &str) -> String {
    const LAST_LINES: usize = 6;
    let error = console::strip_ansi_codes(error);
    let lines = Vec::from_iter(shown_lines(&error));
    let streams = lines.chunk_by(|_, line| !line.starts_with("standard "));
    let shortened = streams.map(|lines| match lines.len().checked_sub(LAST_LINES) {
        Some(cut @ 3..) => format!("{}\n...\n{}", lines[0], lines[cut..].join("\n")),
        _ => lines.join("\n"),
    });
    Vec::from_iter(shortened).join("\n")
}
