//! Holds a program to its budget of evaluations, as far as its own counts show.
//!
//! An honest program may overshoot, as a population does in its last generation. Its trace then
//! says what it had within the budget, and that becomes its result.

use crate::model::metric::Direction;
use crate::model::{Exposed, Goal, OVER_BUDGET, Outcome, Reply, Status, is_beyond};
use crate::sorting::StableSort;
use crate::text::{grouped, plural};

/// The text that keeps the cost which a program reached after its budget.
const LATE_COST: &str = "reported_cost";

/// Takes a judged `reply` back to what it was at the `budget`, after a program has counted `spent`
/// evaluations. The trace of `reply` must have counts. An error says why the trial has failed.
pub fn cut_to_budget<P: Exposed>(
    problem: &P,
    goal: Goal,
    reply: &mut Reply,
    spent: u64,
    budget: u64,
) -> Result<(), String> {
    let direction = direction_of(problem);
    reply.trace.retain(|point| point.evaluations <= budget);
    if let Some(last) = reply.cost.filter(|_| P::CHECKS_SOLUTIONS) {
        reply.trace.retain(|point| !is_beyond(direction, point.cost, last));
    }
    let has_result = reply.cost.is_some() || !reply.extras.is_empty();
    if has_result && (reply.cost.is_none() || reply.trace.is_empty()) {
        return Err(format!(
            "it counts {}, over its budget of {}, and has no trace that gives its result within \
             the budget; stop in time, or report each better cost with its `evaluations`",
            plural(spent, "evaluation"),
            grouped(budget)
        ));
    }
    let costs = || reply.trace.iter().map(|point| point.cost);
    // The trace of a checked answer may have its cost with another rounding.
    let is_same = |cost: f64, last: f64| {
        cost == last || P::CHECKS_SOLUTIONS && !is_beyond(direction, last, cost)
    };
    let late = reply.cost.filter(|&last| !costs().any(|cost| is_same(cost, last)));
    if let Some(last) = late {
        reply.cost = Some(cost_in_time(direction, costs(), last));
        set_aside(reply, last);
    }
    // A solution that came in time stays one. Any other claim was made too late.
    let meets_goal = |cost: f64| P::CHECKS_SOLUTIONS && goal.is_met_by(problem, cost);
    let is_in_time = has_result && (late.is_none() || reply.cost.is_some_and(meets_goal));
    reply.status = match reply.status {
        Some(Status::Solved) if is_in_time => Some(Status::Solved),
        Some(Status::Solved | Status::Unsolvable) => Some(Status::Exhausted),
        other => other,
    };
    if !P::CHECKS_SOLUTIONS {
        // The cost within the budget may reach the problem's target too.
        problem.judge(goal, reply)?;
    }
    reply.evaluations = Some(budget);
    reply.details.texts.push((OVER_BUDGET.to_owned(), (spent - budget).to_string()));
    reply.details.texts.stable_sort();
    Ok(())
}

/// Chooses the cost of a stored trial that was cut anew, as its problem's direction may be new.
pub fn cut_again(problem: &impl Exposed, outcome: &mut Outcome) {
    let late = outcome.text(OVER_BUDGET).and(outcome.text(LATE_COST));
    if let Some(last) = late.and_then(|text| text.parse().ok()).filter(|_| outcome.cost.is_some()) {
        let costs = outcome.trace.iter().map(|point| point.1);
        outcome.cost = Some(cost_in_time(direction_of(problem), costs, last));
    }
}

fn direction_of(problem: &impl Exposed) -> Direction {
    if problem.maximizes() { Direction::Higher } else { Direction::Lower }
}

/// The best of `costs`, but no better than the `last`: to overshoot must never be a gain.
fn cost_in_time(direction: Direction, costs: impl Iterator<Item = f64>, last: f64) -> f64 {
    let best = costs.map(|cost| direction.badness(cost)).fold(f64::INFINITY, f64::min);
    direction.badness(best.max(direction.badness(last)))
}

/// Keeps an answer that came after the budget as texts, which are not compared.
fn set_aside(reply: &mut Reply, cost: f64) {
    let texts = &mut reply.details.texts;
    texts.push((LATE_COST.to_owned(), cost.to_string()));
    if !reply.solution.is_empty() {
        texts.push(("reported_solution".to_owned(), std::mem::take(&mut reply.solution)));
    }
    let text = |(name, value): (String, f64)| (format!("reported_{name}"), value.to_string());
    texts.extend(reply.extras.drain(..).map(text));
}
