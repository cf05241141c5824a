//! Makes sure that a command saw the very files under whose digests its trial is stored.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::execute::execute;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{Assignment, Done, Halt, InputFile, Stamp};
use crate::solvers::outside::Host;

/// How often a trial starts in all while a file is written to, but ends up as it was.
const ATTEMPTS: usize = 3;
/// The look after one trial serves as the look before the next. An older stamp is only stricter.
const RECENT: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Guard {
    /// The commands themselves change permissions or make links, so that is no sign of an edit.
    commands_touch_files: AtomicBool,
}

/// For a trial that a batch has started.
pub struct HeadStart {
    /// Those of its files from before that.
    pub stamps: Vec<Stamp>,
    /// A moment after its end, if it has ended. One look at a file then serves the whole batch.
    pub ended: Option<Instant>,
}

/// For a trial that is about to start. Fails if one of its files is no longer the same.
pub fn stamps_before(series: Series<'_>) -> Result<Vec<Stamp>> {
    stamps_since(series, Instant::now().checked_sub(RECENT).unwrap_or_else(Instant::now))
}

fn stamps_since(series: Series<'_>, moment: Instant) -> Result<Vec<Stamp>> {
    let stamp = |file: &InputFile| file.confirm_since(moment).ok_or_else(|| changed(file, series));
    series.files().map(stamp).collect()
}

impl Guard {
    /// Fails if one of its files is no longer the same.
    pub fn execute(
        &self,
        series: Series<'_>,
        assignment: &Assignment<'_>,
        head_start: Option<HeadStart>,
        host: &mut Host,
    ) -> Result<Done, Halt> {
        // If the host was dismissed meanwhile, the trial starts anew.
        let mut head_start = head_start.filter(|_| host.is_ahead_with(assignment.id));
        let mut attempt = 1;
        loop {
            let HeadStart { stamps, ended } = match head_start.take() {
                Some(head_start) => head_start,
                None => HeadStart { stamps: stamps_before(series)?, ended: None },
            };
            let done = execute(series, assignment, host)?;
            let after = stamps_since(series, ended.unwrap_or_else(Instant::now))?;
            let pairs: Vec<(Stamp, Stamp)> = stamps.into_iter().zip(after).collect();
            // A file that was changed and changed back may have been read in between.
            let written = pairs.iter().position(|(old, new)| !new.is_only_touched_since(*old));
            match written.and_then(|place| series.files().nth(place)) {
                Some(file) if attempt >= ATTEMPTS => return Err(rewritten(file, series).into()),
                Some(_) => {}
                None if pairs.iter().all(|(old, new)| old == new) => return Ok(done),
                None => {
                    let is_habit = attempt >= ATTEMPTS;
                    if self.commands_touch_files.fetch_or(is_habit, Ordering::Relaxed) || is_habit {
                        return Ok(done);
                    }
                }
            }
            // A worker may have read the file in between, and would go on with that version.
            host.dismiss();
            attempt += 1;
        }
    }
}

fn changed(file: &InputFile, series: Series<'_>) -> Error {
    let what = if file.path.exists() { "changed" } else { "was removed" };
    Error::Input(format!(
        "{} {what} during the run, so the run stops. The trials from before that are kept.\nUndo \
         the change and repeat the command to go on. With the change, its trials start over, \
         unless --keep calls it harmless.{}",
        file.shown(),
        hint_for_output(file, series)
    ))
}

fn rewritten(file: &InputFile, series: Series<'_>) -> Error {
    Error::Input(format!(
        "{} is written again and again while trials run, so what they read is not known, and the \
         run stops. The trials so far are kept; repeat the command once nothing writes it.{}",
        file.shown(),
        hint_for_output(file, series)
    ))
}

/// `ignore` applies only to the files that a command line names.
fn hint_for_output(file: &InputFile, series: Series<'_>) -> String {
    let is_named = series.command_files().skip(1).any(|named| named.name == file.name);
    match is_named && !file.looks_like_code() {
        true => format!(
            "\nIf it is an output of the command, add `ignore = {:?}` to the solver; that reruns \
             nothing.",
            file.name
        ),
        false => String::new(),
    }
}
