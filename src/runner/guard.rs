//! Runs a trial of another program, and makes sure that it saw the very files under whose digests it
//! is stored, and that no other trial wrote to them meanwhile.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::crew::{Crew, ThreadState};
use super::execute::execute;
use super::observing::{Attempt, Findings};
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{
    Assignment, Control, Done, Halt, InputFile, Stamp, has_ending_of_code, remove_folder,
};
use crate::observed::{Input, Kind, Unsteady};
use crate::programs::NextTrial;

/// How often a trial starts in all while a file is written to, but ends up as it was.
const ATTEMPTS: usize = 3;
/// The look after one trial serves as the look before the next. An older stamp is only stricter.
const RECENT: Duration = Duration::from_millis(100);
/// A signal that comes while a call waits to be observed makes the call fail with this message.
const INTERRUPTED_CALL: &str = "Interrupted system call";

#[derive(Default)]
pub struct Guard {
    /// The commands themselves change permissions or make links, so that is no sign of an edit.
    commands_touch_files: AtomicBool,
}

/// For a trial that a batch has started.
pub struct HeadStart {
    /// Those of its files from before that.
    pub stamps: Vec<Stamp>,
    pub started: Instant,
    /// A moment after its end, if it has ended. One look at a file then serves the whole batch.
    pub ended: Option<Instant>,
}

/// How a trial is to begin.
pub enum Start {
    /// A batch has begun it.
    Ahead(HeadStart),
    /// On a worker, in whatever process that has.
    Now,
    InNewProcess,
}

impl Start {
    /// For a trial that runs again. It gets a used process only if its solver's trials may share one.
    pub fn cheapest_for(series: Series<'_>) -> Self {
        if series.solver.traits.keeps_state() { Self::Now } else { Self::InNewProcess }
    }
}

/// For a trial that is about to start. Fails if one of its files is no longer the same.
pub fn stamps_before(series: Series<'_>) -> Result<Vec<Stamp>> {
    stamps_since(series, Instant::now().checked_sub(RECENT).unwrap_or_else(Instant::now))
}

fn stamps_since(series: Series<'_>, moment: Instant) -> Result<Vec<Stamp>> {
    let gone_or_changed = |file: &InputFile| {
        let is_argument = series.command_files().skip(1).any(|named| named.name == file.name);
        let may_be_ignored = (is_argument && !file.looks_like_code()).then_some(&*file.name);
        changed(&file.shown(), file.path.exists(), may_be_ignored)
    };
    let stamp = |file: &InputFile| file.confirm_since(moment).ok_or_else(|| gone_or_changed(file));
    series.files().map(stamp).collect()
}

/// Fails if one of the trial's inputs is no longer the same.
pub fn run(
    series: Series<'_>,
    assignment: &Assignment<'_>,
    start: Start,
    thread: &mut ThreadState,
    crew: &Crew,
) -> Result<(Done, Findings), Halt> {
    let ThreadState { pool, tracker, .. } = thread;
    let program = tracker.program_of(series);
    let is_isolated = matches!(start, Start::InNewProcess);
    // If the pool was dismissed meanwhile, the trial starts anew.
    let mut head_start = match start {
        Start::Ahead(head_start) if pool.is_ahead_with(assignment.id) => Some(head_start),
        _ => None,
    };
    let mut was_disturbed = false;
    for attempt in 1.. {
        let is_alone =
            head_start.is_none() && (was_disturbed || crew.shared_files.must_run_alone(program));
        let turn = crew.shared_files.wait_for_turn(is_alone);
        let HeadStart { stamps, started, ended } = match head_start.take() {
            Some(head_start) => head_start,
            None => {
                HeadStart { stamps: stamps_before(series)?, started: Instant::now(), ended: None }
            }
        };
        pool.next = NextTrial { program, is_isolated };
        let mut done = execute(series, assignment, pool)?;
        let observed =
            Attempt { series, crew, writer: pool.number, started, folders: assignment.folders };
        let mut findings = tracker.conclude(&observed, pool.observations.drain(..));
        drop(turn);

        let after = stamps_since(series, ended.unwrap_or_else(Instant::now))?;
        // A file that was changed and changed back may have been read in between.
        let differing =
            stamps.iter().zip(&after).zip(series.files()).filter(|(own, _)| own.0 != own.1);
        findings.unsteady.extend(differing.map(|((old, new), file)| Unsteady {
            name: file.shown().into(),
            is_only_touched: new.is_only_touched_since(*old),
        }));
        // A batch may run on while its thread waits for its turn, but not through several attempts.
        let may_be_disturbed = !is_alone || attempt <= ATTEMPTS;
        if may_be_disturbed && !findings.disturbed.is_empty() {
            crew.shared_files.note_disturbance(program, findings.disturbed);
            was_disturbed = true;
        } else if let Some(input) = &findings.changed {
            return Err(changed_input(input).into());
        } else if crew.guard.accepts(&findings.unsteady, attempt)?
            && !(attempt == 1 && done.outcome.error.contains(INTERRUPTED_CALL))
        {
            let contested = is_alone
                .then(|| crew.shared_files.after_turn_alone(program, &findings.overwritten));
            done.remarks.extend(contested.flatten().as_deref().map(remark_on_contest));
            done.remarks.append(&mut findings.remarks);
            return Ok((done, findings));
        }
        // A worker may have read the file in between, and would go on with that version.
        pool.dismiss();
    }
    unreachable!("the attempts never run out")
}

/// Runs a trial once more, in a temporary folder, so that the folder of the stored trial stays.
pub fn run_again(
    series: Series<'_>,
    repetition: u32,
    control: Control<'_>,
    start: Start,
    thread: &mut ThreadState,
    crew: &Crew,
) -> Result<(Done, Findings), Halt> {
    let folders = crew.scratch_folders()?;
    let assignment = series.assignment(repetition, control, folders);
    let result = run(series, &assignment, start, thread, crew);
    let _ = remove_folder(&folders.join(assignment.id.to_string()));
    result
}

impl Guard {
    /// Whether an attempt during which these files were `unsteady` can be stored.
    fn accepts(&self, unsteady: &[Unsteady], attempt: usize) -> Result<bool> {
        match unsteady.iter().find(|own| !own.is_only_touched) {
            Some(file) if attempt >= ATTEMPTS => Err(rewritten(&file.name)),
            Some(_) => Ok(false),
            None if unsteady.is_empty() => Ok(true),
            None => {
                let is_habit = attempt >= ATTEMPTS;
                Ok(self.commands_touch_files.fetch_or(is_habit, Ordering::Relaxed) || is_habit)
            }
        }
    }
}

fn remark_on_contest(file: &Path) -> String {
    format!(
        "writes and reads {} in several trials, so those run one at a time. With `in_dir = true`, \
         each has a folder of its own, and they can run side by side",
        file.file_name().unwrap_or_default().display()
    )
}

fn changed_input(input: &Input) -> Error {
    let name = input.name.to_string_lossy();
    let is_data = input.is_of_project()
        && input.kind != Kind::Matches
        && !has_ending_of_code(Path::new(&*name));
    changed(&input.shown(), input.digest.is_some(), is_data.then_some(&name))
}

/// `may_be_ignored` is the name of a file that is perhaps no input at all.
fn changed(what: &str, exists: bool, may_be_ignored: Option<&str>) -> Error {
    Error::Input(format!(
        "{what} {} during the run, so the run stops. The trials from before that are kept.\nUndo \
         the change and repeat the command to go on. With the change, the trials that depend on it \
         start over, unless --keep calls it harmless.{}",
        if exists { "changed" } else { "was removed" },
        may_be_ignored.map(hint_to_ignore).unwrap_or_default()
    ))
}

fn rewritten(name: &Path) -> Error {
    let hint = (!has_ending_of_code(name)).then(|| hint_to_ignore(&name.to_string_lossy()));
    Error::Input(format!(
        "{} is written again and again while trials run, so what they read is not known, and the \
         run stops. The trials so far are kept; repeat the command once nothing writes it.{}",
        name.display(),
        hint.unwrap_or_default()
    ))
}

fn hint_to_ignore(name: &str) -> String {
    format!(
        "\nIf no result depends on it, as with an output, add `ignore = {name:?}` to the solver."
    )
}
