//! Runs the trial of a user's program under its solver's `resources`, `rate` and `retries`.
//!
//! Each attempt waits for its cores and GPUs, and then for its turn under the rate. An attempt that
//! fails gives its resources back, and is followed by another after a pause.

use std::time::Duration;

use super::inputs::InputFindings;
use super::program::{StartMode, run_undisturbed};
use super::rate::sleep;
use super::state::{SharedState, ThreadState};
use crate::experiment::Series;
use crate::model::{Control, FinishedTrial, TrialAbort, TrialAssignment, remove_folder};

/// The pause before the second attempt. Each further one is twice as long, up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Runs the trial until it has a result or has used up its retries.
pub fn run_program(
    series: Series<'_>,
    assignment: &TrialAssignment<'_>,
    mut start: StartMode,
    thread: &mut ThreadState,
    shared: &SharedState,
) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
    let (mut attempts, mut pause) = (1, FIRST_PAUSE);
    let mut remark = None;
    loop {
        let (mut finished, findings) = attempt(series, assignment, start, thread, shared)?;
        if attempts > series.solver.needs.retries || !finished.outcome.may_pass_on_retry() {
            finished.remarks.extend(remark);
            return Ok((finished, InputFindings { attempts, ..findings }));
        }
        // The user hears of one such failure for each solver, since no file keeps them.
        if shared.is_new_warning(&format!("retry of {}", series.solver.name)) {
            let why = finished.outcome.error_in_short();
            remark = Some(format!("has had a trial tried again, after this failure: {why}"));
        }
        sleep(pause, assignment.control.interrupt)?;
        // What has made the attempt fail, such as a broken connection, may live on in its process.
        start = StartMode::NewProcess;
        (attempts, pause) = (attempts + 1, LONGEST_PAUSE.min(2 * pause));
    }
}

fn attempt(
    series: Series<'_>,
    assignment: &TrialAssignment<'_>,
    start: StartMode,
    thread: &mut ThreadState,
    shared: &SharedState,
) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
    // Only trials without such needs are batched, and this one has started already.
    if let StartMode::Batched(_) = start {
        return run_undisturbed(series, assignment, start, thread, shared);
    }
    let (program, interrupt) = (thread.inputs.program_of(series), assignment.control.interrupt);
    let taken = shared.resources.take(series, thread.pool.number, interrupt)?;
    shared.rates.wait(series, program, interrupt)?;
    if taken.has_gpus() && thread.pool.next.program != program {
        thread.pool.end_workers();
    }
    thread.pool.resource_variables.clone_from(&taken.variables);
    let result = run_undisturbed(series, assignment, start, thread, shared);
    if taken.has_gpus() && shared.resources.is_contended() {
        thread.pool.end_workers();
    }
    result
}

/// Runs a trial once more, in a temporary folder, so that the folder of the stored trial stays.
pub fn run_program_again(
    series: Series<'_>,
    repetition: u32,
    control: Control<'_>,
    start: StartMode,
    thread: &mut ThreadState,
    shared: &SharedState,
) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
    let folders = shared.scratch_folders()?;
    let assignment = series.assignment(repetition, control, folders);
    let result = run_program(series, &assignment, start, thread, shared);
    let _ = remove_folder(&folders.join(assignment.id.to_string()));
    result
}
