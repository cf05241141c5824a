//! Runs one trial of a built-in solver on a Python class.
//!
//! The solver runs on this thread with a [`Trial`], as it does on a built-in problem, and that
//! enforces the budget. The class's CPU time counts as the thread's. The worker's supervisor (the
//! process that watches it) only steps in if a method of the class runs well past the time limit.

use std::time::Duration;

use super::PythonProblem;
use super::assessment::Assessment;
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
use crate::programs::supervisor::{Limits, SEARCH_ENDS, SEARCH_STARTS};

/// How long a method of the class may run past a limit on time before its process is stopped.
const OVERTIME: Duration = Duration::from_secs(1);

const STOPPED: &str = "was stopped inside a method of the class, a second after its time was up";
/// The text column that says why a trial has no answer.
const NO_ANSWER: &str = "no_answer";

type Solve<'s> = &'s dyn Fn(&PythonProblem, &mut Trial<'_, PythonProblem>);

/// Runs `solve`, whose parameters are `params`, on a copy of `planned` that a worker serves.
pub fn run_search(
    planned: &PythonProblem,
    params: &Params,
    assignment: &TrialAssignment<'_>,
    pool: &mut WorkerPool,
    solve: Solve<'_>,
) -> Result<FinishedTrial, TrialAbort> {
    let problem = planned.for_trial(assignment.goal, params.clone());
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
        trial.collect_answer();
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
    let was_stopped = matches!(served.fault, Some(ClassFault::OutOfTime));
    if let (true, Some(mut trial)) = (was_stopped, unfinished) {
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
    finished.remarks.extend(was_stopped.then(|| STOPPED.to_owned()));
    finished.spent = Spent::ByProgram(usage);
    settings.make_publishable(&mut finished.outcome);
    folder.close(settings.kept_log(&log, finished.outcome.status))?;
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
    trial: Trial<'_, PythonProblem>,
    assignment: &TrialAssignment<'_>,
) -> Result<Option<FinishedTrial>, SessionEnded> {
    let mut assessment = None;
    if let Some((cost, genes)) = trial.best() {
        // The assessment asks the class for the cost again, so the trial need not.
        problem.remember_cost(genes, cost);
        let request = problem.with_genes(ClassRequest::new("assess_genes"), genes);
        assessment = Some(problem.assess(request, shown_cost(problem, cost), assignment)?);
    }
    let Some(mut finished) = trial.close() else { return Ok(None) };
    // The fitness of a population is infinite until it has an allowed solution.
    let curves = &mut finished.outcome.details.curves;
    curves.iter_mut().for_each(|curve| curve.points.retain(|(_, value)| value.is_finite()));
    curves.retain(|curve| !curve.points.is_empty());
    let added = match assessment {
        Some(Assessment { refusal: Some(why), .. }) => {
            Err(format!("the class has allowed its solution, which now {why}"))
        }
        Some(assessment) => assessment.add_to(&mut finished),
        None => explain_missing_answer(&mut finished),
    };
    Ok(Some(added.map_or_else(|why| Outcome::failed(why).into(), |()| finished)))
}

/// Says why a trial has no answer. That fails the trial unless its status already tells of a miss,
/// since a finished trial without a cost would not count against its solver.
fn explain_missing_answer(finished: &mut FinishedTrial) -> Result<(), String> {
    let why = "the class has allowed none of the solutions that were evaluated";
    let advice = "make `cost` worse the more a solution breaks the constraints, or give the class \
                  a `repair`";
    match finished.outcome.status {
        Status::Finished => return Err(format!("{why}; {advice}")),
        // A proof that there is no such solution needs no advice.
        Status::Unsolvable => {}
        _ => finished.remarks.push(format!(
            "finds no solution that the class allows in some trials, so those have no cost; \
             {advice}"
        )),
    }
    finished.outcome.details.texts.push((NO_ANSWER.to_owned(), why.to_owned()));
    Ok(())
}
