//! Runs one trial of a user's program, and makes sure that its result can be trusted.
//!
//! A trial is stored with the digests of its input files, so it must have read those very versions.
//! The files are stamped (size, times and inode) before and after the trial. If one was written in
//! between, or if another trial overwrote a file that this one read, the trial runs again. If an
//! input has changed for good, the run stops, since its results would mix two experiments.

use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::execute::execute;
use super::inputs::{Attempt, InputFindings};
use super::state::{SharedState, ThreadState};
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::locking::lock;
use crate::model::{
    FileStamp, FinishedTrial, InputFile, TrialAbort, TrialAssignment, has_ending_of_code,
};
use crate::observed::{InputKind, ObservedInput, UnstableInput};
use crate::programs::{NextTrial, RevisionCode, Tracked, WorkerPool};

/// A trial starts at most this often while a file keeps being written with the same content.
const ATTEMPTS: usize = 3;
/// A stamp of at most this age is used again, so the check after one trial also serves before the
/// next. That is safe, as an older stamp can only show more changes.
const RECENT: Duration = Duration::from_millis(100);
/// If a signal arrives while the program's system call waits to be observed, the call fails with
/// this message. Observing has caused that failure, so the trial gets a second attempt.
const INTERRUPTED_CALL: &str = "Interrupted system call";

/// What is known of a trial that a worker has started ahead of its turn, in a batch.
pub struct BatchStart {
    /// The stamps of the trial's files from before the batch.
    pub stamps: Vec<FileStamp>,
    pub started: Instant,
    /// A moment after the trial's end, if it has ended. All trials of the batch have the same, so
    /// each file is checked only once for all of them.
    pub ended: Option<Instant>,
}

/// How a trial is to start.
pub enum StartMode {
    /// It has started already.
    Batched(BatchStart),
    /// A worker may do it in a process that has done other trials.
    AnyProcess,
    NewProcess,
}

impl StartMode {
    /// The quickest way to repeat a trial: in a used process, if its solver allows that, which is
    /// what the trait `keeps_state` says.
    pub fn cheapest_for(series: Series<'_>) -> Self {
        if series.solver.traits.keeps_state() { Self::AnyProcess } else { Self::NewProcess }
    }
}

/// Stamps the files of a trial that is about to start. Fails if one differs from its digest.
pub fn stamps_before(series: Series<'_>) -> Result<Vec<FileStamp>> {
    stamps_since(series, Instant::now().checked_sub(RECENT).unwrap_or_else(Instant::now))
}

/// Stamps the trial's files as they are at `moment` or later.
fn stamps_since(series: Series<'_>, moment: Instant) -> Result<Vec<FileStamp>> {
    let gone_or_changed = |file: &InputFile| {
        if let Some(foreign_use) =
            revision_code(series).and_then(|code| code.foreign_change(&file.path))
        {
            return foreign_code_error(series, &foreign_use);
        }
        // The first of a command's files is the program itself.
        let is_argument = series.command_files().skip(1).any(|named| named.name == file.name);
        let may_be_ignored = (is_argument && !file.looks_like_code()).then_some(&*file.name);
        changed_error(&file.shown(), file.path.exists(), may_be_ignored)
    };
    let stamp = |file: &InputFile| file.confirm_since(moment).ok_or_else(|| gone_or_changed(file));
    series.files().map(stamp).collect()
}

/// Runs the trial until an attempt is undisturbed. Fails if one of its inputs has changed for good.
pub fn run_undisturbed(
    series: Series<'_>,
    assignment: &TrialAssignment<'_>,
    start: StartMode,
    thread: &mut ThreadState,
    shared: &SharedState,
) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
    let ThreadState { pool, inputs: tracker, .. } = thread;
    let program = tracker.program_of(series);
    let is_isolated = matches!(start, StartMode::NewProcess);
    // If the pool's processes were stopped since the batch began, the trial starts anew.
    let mut batch_start = match start {
        StartMode::Batched(batch_start) if pool.is_next_in_batch(assignment.id) => {
            Some(batch_start)
        }
        _ => None,
    };
    let mut was_disturbed = false;
    for attempt in 1.. {
        let is_alone =
            batch_start.is_none() && (was_disturbed || shared.shared_files.must_run_alone(program));
        let permit = shared.shared_files.wait_for_permit(is_alone);
        let BatchStart { stamps, started, ended } = match batch_start.take() {
            Some(batch_start) => batch_start,
            None => {
                BatchStart { stamps: stamps_before(series)?, started: Instant::now(), ended: None }
            }
        };
        let ignores_all_files = series.solver.solver.tracked().is_some_and(Tracked::ignores_all);
        pool.next = NextTrial { program, is_isolated, series: series.key(), ignores_all_files };
        let mut finished = execute(series, assignment, pool)?;
        refuse_foreign_code(series, pool)?;
        let first_versions = lock(&shared.first_versions).clone();
        let this_attempt = Attempt {
            series,
            first_versions: &first_versions,
            write_log: &shared.write_log,
            thread: pool.number,
            started,
            folders: assignment.folders,
            is_of_class: false,
        };
        let mut findings = tracker.findings(&this_attempt, pool.observations.drain(..));
        drop(permit);

        let after = stamps_since(series, ended.unwrap_or_else(Instant::now))?;
        // A file that was changed and changed back may have been read in between.
        let differing =
            stamps.iter().zip(&after).zip(series.files()).filter(|((old, new), _)| old != new);
        findings.unsteady.extend(differing.map(|((old, new), file)| UnstableInput {
            name: file.shown().into(),
            is_only_touched: new.is_only_touched_since(*old),
        }));
        // Another thread's batch may still be running when this trial gets to run alone, but no
        // batch lasts through several attempts.
        let may_be_disturbed = !is_alone || attempt <= ATTEMPTS;
        if may_be_disturbed && !findings.disturbed.is_empty() {
            shared.shared_files.note_disturbance(program, findings.disturbed);
            was_disturbed = true;
        } else if let Some(input) = &findings.changed {
            return Err(changed_input(input).into());
        } else if can_be_stored(&findings.unsteady, attempt, shared)?
            && !(attempt == 1 && finished.outcome.error.contains(INTERRUPTED_CALL))
        {
            let contested = is_alone
                .then(|| shared.shared_files.after_running_alone(program, &findings.overwritten));
            finished.remarks.extend(contested.flatten().as_deref().map(warning_of_shared_file));
            finished.remarks.append(&mut findings.remarks);
            return Ok((finished, findings));
        }
        // A worker may have read the file in between, and would go on with that version.
        pool.shut_down();
    }
    unreachable!("the attempts never run out")
}

/// Fails if the trial that has just run in `pool` has used the code of another git revision.
fn refuse_foreign_code(series: Series<'_>, pool: &mut WorkerPool) -> Result<()> {
    let Series { solver, instance, .. } = series;
    let Some(code) = revision_code(series) else {
        return Ok(());
    };
    let of_warmup = std::mem::take(&mut pool.warmup_accesses);
    let observations = pool.observations.iter().filter(|observation| !observation.is_of_class);
    let seen = observations.flat_map(|seen| seen.of_start.iter().chain([&seen.of_trial]));
    // All revisions are meant to share these files.
    let shared = solver.params.files("files").iter().chain(&instance.file);
    let accesses = seen.flat_map(|seen| &seen.accesses).chain(&of_warmup);
    let foreign_use = accesses.filter(|access| access.is_read).filter_map(|access| {
        let foreign_use = code.foreign_use(access.path(), access.found, access.is_run)?;
        shared.clone().all(|file| file.path != access.path()).then_some(foreign_use)
    });
    foreign_use.min().map_or(Ok(()), |foreign_use| Err(foreign_code_error(series, &foreign_use)))
}

fn revision_code(series: Series<'_>) -> Option<&RevisionCode> {
    series.solver.solver.tracked()?.revision.as_ref()
}

fn foreign_code_error(series: Series<'_>, foreign_use: &str) -> Error {
    Error::Input(format!(
        "the run stops, as the revision {} uses {foreign_use}. If all revisions are to share that \
         file, list its whole path under `files`.",
        series.solver.revision().unwrap_or_default()
    ))
}

/// Whether an attempt can be stored, given the `unsteady` files whose stamps changed during it.
///
/// A file that was written means another attempt. So does one that was only touched, until that has
/// happened so often that the program itself must be doing it.
fn can_be_stored(unsteady: &[UnstableInput], attempt: usize, shared: &SharedState) -> Result<bool> {
    let is_last = attempt >= ATTEMPTS;
    match unsteady.iter().find(|file| !file.is_only_touched) {
        Some(file) if is_last => Err(rewritten(&file.name)),
        Some(_) => Ok(false),
        None if unsteady.is_empty() => Ok(true),
        // The last attempt sets the flag, after which touched files cause no further attempts.
        None => Ok(shared.programs_touch_inputs.fetch_or(is_last, Ordering::Relaxed) || is_last),
    }
}

fn warning_of_shared_file(file: &Path) -> String {
    format!(
        "writes and reads {} in several trials, so those run one at a time. With `in_dir = true`, \
         each has a folder of its own, and they can run side by side",
        file.file_name().unwrap_or_default().display()
    )
}

fn changed_input(input: &ObservedInput) -> Error {
    let name = input.name.to_string_lossy();
    let is_data = input.is_of_project()
        && input.kind != InputKind::Matches
        && !has_ending_of_code(Path::new(&*name));
    changed_error(&input.shown(), input.digest.is_some(), is_data.then_some(&name))
}

/// The error for an input that has changed. `may_be_ignored` names the file if it could be an
/// output.
fn changed_error(what: &str, exists: bool, may_be_ignored: Option<&str>) -> Error {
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
