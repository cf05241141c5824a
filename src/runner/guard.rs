//! Makes sure that a command saw the very files under whose digests its trial is stored.

use std::sync::atomic::{AtomicBool, Ordering};

use super::execute::execute;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{Control, InputFile, Outcome, Stamp};

/// How often a trial starts in all while a file is written to, but ends up as it was.
const ATTEMPTS: usize = 3;

#[derive(Default)]
pub struct Guard {
    /// The commands themselves change permissions or make links, so that is no sign of an edit.
    commands_touch_files: AtomicBool,
}

impl Guard {
    /// `None` if the trial was interrupted. Fails if one of its files is no longer the same.
    pub fn execute(
        &self,
        series: Series<'_>,
        repetition: u32,
        control: Control<'_>,
    ) -> Result<Option<Outcome>> {
        let stamps = || -> Result<Vec<Stamp>> {
            let stamp = |file: &InputFile| file.confirm().ok_or_else(|| changed(file, series));
            series.files().map(stamp).collect()
        };
        let mut attempt = 1;
        loop {
            let before = stamps()?;
            let Some(outcome) = execute(series, repetition, control) else { return Ok(None) };
            let pairs: Vec<(Stamp, Stamp)> = before.into_iter().zip(stamps()?).collect();
            // A file that was changed and changed back may have been read in between.
            let written = pairs.iter().position(|(old, new)| !new.is_only_touched_since(*old));
            match written.and_then(|place| series.files().nth(place)) {
                Some(file) if attempt >= ATTEMPTS => return Err(changed(file, series)),
                Some(_) => {}
                None if pairs.iter().all(|(old, new)| old == new) => return Ok(Some(outcome)),
                None => {
                    let is_habit = attempt >= ATTEMPTS;
                    if self.commands_touch_files.fetch_or(is_habit, Ordering::Relaxed) || is_habit {
                        return Ok(Some(outcome));
                    }
                }
            }
            attempt += 1;
        }
    }
}

fn changed(file: &InputFile, series: Series<'_>) -> Error {
    let is_this = |other: &InputFile| other.name == file.name;
    let is_argument = series.command_files().skip(1).any(is_this);
    let hint = match is_argument {
        true => format!(
            "\nIf the command itself writes it, add `ignore = {:?}` to the solver; that reruns \
             nothing.",
            file.name
        ),
        false => String::new(),
    };
    let what = if file.path.exists() { "changed" } else { "was removed" };
    Error::Input(format!(
        "{} {what} during the run, so the run stops. The trials from before that are kept.\nUndo \
         the change and repeat the command to go on. With the change, its trials start over, \
         unless --keep calls it harmless.{hint}",
        file.shown()
    ))
}
