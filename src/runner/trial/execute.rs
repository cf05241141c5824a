//! Calls the solver for one trial, and turns a panic into a failed trial.
//!
//! A `Series` is one solver configuration on one instance, and a `TrialAssignment` is one
//! repetition of it, with its seed and budget. The error `TrialAbort` means that the trial has no
//! result, because the run was interrupted or cannot go on.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::experiment::Series;
use crate::model::{FinishedTrial, Outcome, TrialAbort, TrialAssignment};
use crate::programs::WorkerPool;

thread_local! {
    static IN_TRIAL: Cell<bool> = const { Cell::new(false) };
}

/// Lets only the first panic of a trial print its place and its backtrace; the others are reported
/// as failed trials alone. The hook belongs to the whole process, so only the command line sets it.
pub fn show_only_the_first_panic() {
    let (previous_hook, has_shown_one) = (panic::take_hook(), AtomicBool::new(false));
    panic::set_hook(Box::new(move |info| {
        if !IN_TRIAL.get() || !has_shown_one.swap(true, Ordering::Relaxed) {
            previous_hook(info);
        }
    }));
}

pub fn execute(
    series: Series<'_>,
    assignment: &TrialAssignment<'_>,
    pool: &mut WorkerPool,
) -> Result<FinishedTrial, TrialAbort> {
    let Series { solver, instance, .. } = series;
    IN_TRIAL.set(true);
    let run = || solver.solver.run(&*instance.problem, assignment, pool);
    let result = panic::catch_unwind(AssertUnwindSafe(run));
    IN_TRIAL.set(false);
    // A trial that has misread a parameter ends the run and is not stored, even if it panicked.
    solver.param_mistake.check()?;
    let mut finished = result.unwrap_or_else(|payload| Ok(failed_trial(&*payload)))?;
    // Blocks are the results of batches of samples within a trial. They show all of the uncertainty
    // only if the solution is fixed, so those of other solvers are not stored.
    if !solver.traits.deterministic {
        finished.outcome.blocks.clear();
    }
    Ok(finished)
}

fn failed_trial(payload: &(dyn Any + Send)) -> FinishedTrial {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message");
    Outcome::failed(format!("panicked: {message}")).into()
}
