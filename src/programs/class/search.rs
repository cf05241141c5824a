//! Runs one trial of a built-in solver on a Python class.
//!
//! The solver runs on this thread with a [`Trial`], as it does on a built-in problem, and that
//! enforces the budget. The class's CPU time counts as the thread's. The worker's supervisor (the
//! process that watches it) only steps in if a method of the class runs well past the time limit.

use std::time::Duration;

use super::PythonProblem;
use super::assessment::remove_answer;
use super::calls::until_session_ends;
use super::session::{ClassFault, Served, SessionEnded};
use super::wire::ClassRequest;
use crate::clock::Readings;
use crate::model::{
    FinishedTrial, Outcome, Params, Spent, Status, Trial, TrialAbort, TrialAssignment, Usage,
    shown_cost,
};
use crate::programs::WorkerPool;
use crate::programs::folder::{Folder, FolderAccess};
use crate::programs::settings::Logs;
use crate::programs::supervisor::{Limits, SEARCH_ENDS, SEARCH_STARTS};

/// How long a method of the class may run past a limit on time before its process is stopped.
const OVERTIME: Duration = Duration::from_secs(1);

type Solve<'s> = &'s dyn Fn(&PythonProblem, &mut Trial<'_, PythonProblem>);

/// Runs `solve`, whose parameters are `params`, on a copy of `planned` that a worker serves.
pub fn run_search(
    planned: &PythonProblem,
    params: &Params,
    assignment: &TrialAssignment<'_>,
    pool: &mut WorkerPool,
    solve: Solve<'_>,
) -> Result<FinishedTrial, TrialAbort> {
    let problem = PythonProblem::new(planned.instance.clone(), params.clone());
    let settings = &problem.instance.class.settings;
    let folder = Folder::of(assignment, FolderAccess::None, settings);
    folder.prepare()?;
    let limits = limits_of_worker(settings.limits(assignment.budget), assignment);
    let has_time_limit = limits.wall.or(limits.cpu).is_some();

    let is_isolated = pool.next.is_isolated || problem.instance.class.isolates;

    let mut unfinished = None;
    let mut usage = Usage { cpu: Duration::ZERO, wall: Duration::ZERO, peak_memory: None };
    let mut served = problem.serve(assignment, (limits, is_isolated), pool, |_| {
        let mark = |line| problem.try_call(ClassRequest::new("mark").text(line)).map(drop);
        if has_time_limit {
            mark(SEARCH_STARTS)?;
        }
        let started = Readings::now();
        let trial = unfinished.insert(Trial::new(&problem, assignment));
        let searched = until_session_ends(|| solve(&problem, trial));
        // The answer to a mark also brings the worker's CPU time up to date.
        let searched = searched.and_then(|()| mark(SEARCH_ENDS));
        let ended = Readings::now();
        (usage.cpu, usage.wall) =
            (ended.cpu - started.cpu, ended.wall.saturating_sub(started.wall));
        searched?;
        close(&problem, unfinished.take().expect("it has just been made"), assignment)
    })?;
    usage.peak_memory = served.finished.usage.peak_memory;
    let log = std::mem::take(&mut served.finished.log);
    if let (Some(ClassFault::OutOfTime), Some(mut trial)) = (&served.fault, unfinished) {
        // The stopped method has not told its CPU time. Another process scores the best answer.
        usage.cpu = usage.cpu.max(served.finished.usage.cpu);
        trial.time_out();
        let mut trial = Some(trial);
        served = problem.serve(assignment, (limits.without_time(), true), pool, |_| {
            close(&problem, trial.take().ok_or(SessionEnded)?, assignment)
        })?;
    }

    let mut finished = match served {
        Served { fault: Some(ClassFault::Failed(why)), .. } => Outcome::failed(why).into(),
        Served { result: Some(Ok(finished)), .. } => finished.ok_or(TrialAbort::Interrupted)?,
        _ => Outcome { status: Status::Timeout, ..Outcome::failed(String::new()) }.into(),
    };
    finished.spent = Spent::ByProgram(usage);
    settings.make_publishable(&mut finished.outcome);
    let keeps_log = settings.logs == Logs::All || finished.outcome.status == Status::Failed;
    folder.close(if keeps_log { &log } else { &[] })?;
    Ok(finished)
}

/// Returns the limits that the supervisor enforces.
fn limits_of_worker(limits: Limits, assignment: &TrialAssignment<'_>) -> Limits {
    // A stored trial that has ended in time must do so again, on however slow a machine.
    if assignment.control.replay.is_some_and(|replay| replay.timeout_at.is_none()) {
        return limits.without_time();
    }
    let [wall, cpu] = [limits.wall, limits.cpu].map(|limit| limit.map(|time| time + OVERTIME));
    Limits { wall, cpu, ..limits }
}

/// Has the class check and score the trial's answer. Returns `None` if the trial was interrupted.
fn close(
    problem: &PythonProblem,
    mut trial: Trial<'_, PythonProblem>,
    assignment: &TrialAssignment<'_>,
) -> Result<Option<FinishedTrial>, SessionEnded> {
    if assignment.control.interrupt.load(std::sync::atomic::Ordering::Relaxed) {
        return Ok(None);
    }
    // A solver offers nothing if each solution that it has seen has an infinite cost.
    if trial.best().is_none() {
        trial.offer(f64::INFINITY, Vec::new);
    }
    let (cost, genes) = trial.best().expect("it has just been given one");
    // The assessment asks the class for the cost again, so the trial need not.
    problem.remember_cost(genes, cost);
    let request = problem.with_genes(ClassRequest::new("assess_genes"), genes);
    let assessment = problem.assess(request, shown_cost(problem, cost), assignment)?;
    let has_evaluated = trial.evaluations() > 0 && !genes.is_empty();
    let Some(mut finished) = trial.close() else { return Ok(None) };
    remove_infinite_costs(&mut finished);
    if let Some(why) = &assessment.refusal {
        // That is no news if the solver has proved that nothing is allowed, or had no time.
        let status = finished.outcome.status;
        if status != Status::Unsolvable && (has_evaluated || status != Status::Timeout) {
            let why = why.split([':', '\n']).next().unwrap_or_default();
            finished.remarks.push(format!(
                "ends some trials on a solution that {why}, so those have no cost. If more \
                 evaluations do not help, make `cost` worse the more a solution breaks the \
                 constraints, or give the class a `repair`"
            ));
        }
        remove_answer(&mut finished);
    } else if let Err(why) = assessment.add_to(&mut finished) {
        finished = Outcome::failed(why).into();
    }
    Ok(Some(finished))
}

/// Removes the points of the trace and of the curves from before the first allowed solution.
fn remove_infinite_costs(finished: &mut FinishedTrial) {
    let trace = &mut finished.outcome.trace;
    let infinite = trace.iter().take_while(|(_, cost)| cost.is_infinite()).count();
    trace.drain(..infinite);
    finished.trace_seconds.drain(..infinite);
    let curves = &mut finished.outcome.details.curves;
    curves.iter_mut().for_each(|curve| curve.points.retain(|(_, value)| value.is_finite()));
    curves.retain(|curve| !curve.points.is_empty());
}
