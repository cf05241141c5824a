//! Answers a worker's requests to evaluate solutions, and corrects its final reply from them.
//!
//! A worker is a user's program that stays alive for many trials. On a built-in problem it may ask
//! trialgrid for the cost of a solution, as `trial.evaluate` does in Python. Once it has done so,
//! the trial's cost, solution, trace and count of evaluations are those that trialgrid recorded,
//! and not those that the worker claims. `worker/mod.rs` makes one [`Evaluations`] for each trial.

use serde_json::json;

use crate::model::{Reply, Status, TracePoint, TrialAssignment};
use crate::programs::evaluator::{EvaluatedCost, EvaluationCount, SolutionEvaluator};
use crate::programs::problem::ProgramProblem;
use crate::programs::reply::why_empty;
use crate::programs::supervisor::{EvaluationAnswer, EvaluationRequest};
use crate::sorting::StableSort;
use crate::text::{grouped, plural};

/// A worker that still asks after being told to stop this often would never end, and so fails.
const MOST_REFUSALS: u32 = 1_000;

/// Returns the answer for a problem whose solutions trialgrid does not understand.
pub fn refusal_to_evaluate() -> EvaluationAnswer {
    let why = "only a built-in problem can evaluate; on an `external` one, report the cost";
    EvaluationAnswer::Line(format!("{}\n", json!({ "error": why })))
}

pub struct Evaluations<'a> {
    problem: &'a dyn ProgramProblem,
    assignment: &'a TrialAssignment<'a>,
    /// It is `None` if the problem cannot evaluate solutions.
    evaluator: Option<Box<dyn SolutionEvaluator + 'a>>,
    /// How often the worker has been told to stop.
    refusals: u32,
}

impl<'a> Evaluations<'a> {
    pub fn new(problem: &'a dyn ProgramProblem, assignment: &'a TrialAssignment<'a>) -> Self {
        let evaluator = problem.checks_solutions().then(|| problem.evaluator(assignment));
        Self { problem, assignment, evaluator, refusals: 0 }
    }

    /// Returns the solution's cost, an error if it is not valid, or "stop" if the trial is over.
    pub fn answer(&mut self, request: &EvaluationRequest) -> EvaluationAnswer {
        let Some(evaluator) = &mut self.evaluator else { return refusal_to_evaluate() };
        let cost = match request.is_out_of_time {
            // After the time limit, a valid solution gets "stop" and does not count.
            true => evaluator.validate(&request.solution).map(|()| None),
            false => evaluator.evaluate(&request.solution, request.asked_after.as_secs_f64()),
        };
        let line = match cost {
            Ok(Some(EvaluatedCost::Whole(cost))) => return EvaluationAnswer::WholeCost(cost),
            Ok(Some(EvaluatedCost::Real(cost))) => return EvaluationAnswer::RealCost(cost),
            Ok(None) => {
                self.refusals += 1;
                json!({ "stop": true })
            }
            Err(why) => json!({ "error": why }),
        };
        if self.refusals > MOST_REFUSALS && !request.is_out_of_time {
            let why = "it goes on evaluating after it was told to stop";
            return EvaluationAnswer::Fault(why.into());
        }
        EvaluationAnswer::Line(format!("{line}\n"))
    }

    /// Checks and completes the reply of a trial that ended by itself. An error says why the trial
    /// has failed.
    pub fn finish(self, mut reply: Reply) -> Result<Reply, String> {
        let Self { problem, assignment, evaluator, .. } = self;
        let Some((mut evaluator, count)) = if_used(evaluator) else {
            if reply.is_empty() {
                return Err(why_empty(&reply));
            }
            return problem.judge(assignment.goal, &mut reply).map(|()| reply);
        };
        check_claimed_count(&reply, &count, assignment.budget.evaluations)?;
        if reply.status == Some(Status::Unsolvable) {
            // The problem may know that the instance has a solution, and then refuses the claim.
            let mut claim = Reply { status: reply.status, ..Reply::default() };
            problem.judge(assignment.goal, &mut claim)?;
        } else if !reply.solution.is_empty() {
            // A better solution that the worker never asked about costs an evaluation too.
            problem.judge(assignment.goal, &mut reply)?;
            evaluator.evaluate_if_better(&reply.solution)?;
            // `judge` has set this cost, so it is not a claim that `with_best` should keep as text.
            reply.cost = None;
        }
        if evaluator.best().is_none() && reply.status != Some(Status::Unsolvable) {
            return Err("the problem has allowed none of the solutions that it gave".into());
        }
        Ok(with_best(&*evaluator, reply))
    }

    /// Completes the reply of a trial that was stopped at its time limit. The problem has already
    /// checked `reply`.
    pub fn finish_stopped(self, reply: Reply) -> Reply {
        let Some((evaluator, _)) = if_used(self.evaluator) else { return reply };
        let mut reply = with_best(&*evaluator, Reply { cost: None, ..reply });
        // A solved trial was solved in time, and its worker was only slow to return.
        if reply.status != Some(Status::Solved) {
            reply.status = Some(Status::Timeout);
        }
        reply
    }
}

/// Returns the evaluator and its count, if the worker has made use of it.
fn if_used<'a>(
    evaluator: Option<Box<dyn SolutionEvaluator + 'a>>,
) -> Option<(Box<dyn SolutionEvaluator + 'a>, EvaluationCount)> {
    let count = evaluator.as_ref()?.count();
    evaluator.zip(count)
}

/// Fails a worker that claims to have gone over its budget with evaluations that it never asked
/// for. A worker that has used up its budget or was told to stop passes, since it may count the
/// requests that were refused.
fn check_claimed_count(
    reply: &Reply,
    count: &EvaluationCount,
    budget: Option<u64>,
) -> Result<(), String> {
    let (Some(budget), Some(claimed)) = (budget, reply.evaluations) else { return Ok(()) };
    if claimed <= budget || count.is_over || count.evaluations == budget {
        return Ok(());
    }
    Err(format!(
        "it counts {}, over its budget of {}, though it asked trialgrid for only {}",
        plural(claimed, "evaluation"),
        grouped(budget),
        grouped(count.evaluations)
    ))
}

/// Replaces what `reply` claims with what `evaluator` has recorded. A claimed cost or count that
/// differs is kept as text.
fn with_best(evaluator: &dyn SolutionEvaluator, mut reply: Reply) -> Reply {
    let Some((best, count)) = evaluator.best().zip(evaluator.count()) else { return reply };
    let claims = [
        ("reported_cost", reply.cost, best.cost),
        ("reported_evaluations", reply.evaluations.map(|n| n as f64), count.evaluations as f64),
    ];
    for (name, claimed, counted) in claims {
        let differing = claimed.filter(|claimed| *claimed != counted);
        reply.details.texts.extend(differing.map(|claim| (name.to_owned(), claim.to_string())));
    }
    reply.details.texts.stable_sort();
    let point = |&(evaluations, cost): &(u64, f64)| {
        // `times` is in order of evaluations, and has an entry for each point of the trace.
        let index = best.times.partition_point(|&(at, _)| at < evaluations);
        TracePoint { evaluations, cost, seconds: best.times[index].1 }
    };
    let status = match reply.status {
        _ if best.reaches_goal => Status::Solved,
        Some(Status::Unsolvable) => Status::Unsolvable,
        _ if best.has_goal => Status::Exhausted,
        _ => Status::Finished,
    };
    Reply {
        status: Some(status),
        cost: Some(best.cost),
        evaluations: Some(count.evaluations),
        trace: best.trace.iter().map(point).collect(),
        solution: best.solution,
        ..reply
    }
}
