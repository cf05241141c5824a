//! Enforces the budget of evaluations on a program that counts its evaluations itself.
//!
//! An honest program may overshoot, as a population does in its last generation. Its trace (the
//! costs that it reported, each with a count of evaluations) then says what it had reached within
//! the budget, and that becomes its result. `finish.rs` calls this once the program has replied.

use crate::model::metric::Direction;
use crate::model::{Goal, OVER_BUDGET, Outcome, Reply, Status, is_better_beyond_rounding};
use crate::programs::problem::ProgramProblem;
use crate::sorting::StableSort;
use crate::text::{grouped, plural};

/// The name of the text that keeps the cost which a program reached after its budget.
const LATE_COST: &str = "reported_cost";

/// Rolls `reply` back to its state at `budget` evaluations, after the program counted `spent`. The
/// problem must have checked `reply`, and its trace must have counts. An error says why the trial
/// has failed.
pub fn cut_to_budget(
    problem: &dyn ProgramProblem,
    goal: Goal,
    reply: &mut Reply,
    spent: u64,
    budget: u64,
) -> Result<(), String> {
    let direction = problem.direction();
    reply.trace.retain(|point| point.evaluations <= budget);
    if let Some(final_cost) = reply.cost.filter(|_| problem.checks_solutions()) {
        // The final cost has been verified, so a better cost in the trace cannot be trusted.
        reply.trace.retain(|point| !is_better_beyond_rounding(direction, point.cost, final_cost));
    }
    let has_cost_or_metrics = reply.cost.is_some() || !reply.extras.is_empty();
    // Only a cost can be rolled back, and only to a point of the trace.
    if has_cost_or_metrics && (reply.cost.is_none() || reply.trace.is_empty()) {
        return Err(format!(
            "it counts {}, over its budget of {}, and has no trace that gives its result within \
             the budget; stop in time, or report each better cost with its `evaluations`",
            plural(spent, "evaluation"),
            grouped(budget)
        ));
    }
    let costs = || reply.trace.iter().map(|point| point.cost);
    // The trace may have a verified cost with different rounding.
    let is_same = |cost: f64, final_cost: f64| {
        cost == final_cost
            || problem.checks_solutions() && !is_better_beyond_rounding(direction, final_cost, cost)
    };
    // The final cost came too late if it is not in what remains of the trace.
    let late_cost = reply.cost.filter(|&final_cost| !costs().any(|cost| is_same(cost, final_cost)));
    if let Some(final_cost) = late_cost {
        reply.cost = Some(cost_in_time(direction, costs(), final_cost));
        set_aside(reply, final_cost);
    }
    // A trial that was solved within the budget stays solved. Any other claim came too late.
    let meets_goal = |cost: f64| problem.checks_solutions() && problem.meets_goal(goal, cost);
    let is_in_time =
        has_cost_or_metrics && (late_cost.is_none() || reply.cost.is_some_and(meets_goal));
    reply.status = match reply.status {
        Some(Status::Solved) if is_in_time => Some(Status::Solved),
        Some(Status::Solved | Status::Unsolvable) => Some(Status::Exhausted),
        other => other,
    };
    if !problem.checks_solutions() {
        // The cost within the budget may reach the problem's target too.
        problem.judge(goal, reply)?;
    }
    reply.evaluations = Some(budget);
    reply.details.texts.push((OVER_BUDGET.to_owned(), (spent - budget).to_string()));
    reply.details.texts.stable_sort();
    Ok(())
}

/// Recomputes the cost of a stored trial that was cut to its budget, since its problem may have
/// changed between minimising and maximising.
pub fn cut_again(problem: &dyn ProgramProblem, outcome: &mut Outcome) {
    let late_cost = outcome.text(OVER_BUDGET).and(outcome.text(LATE_COST));
    if let Some(final_cost) =
        late_cost.and_then(|text| text.parse().ok()).filter(|_| outcome.cost.is_some())
    {
        let costs = outcome.trace.iter().map(|&(_, cost)| cost);
        outcome.cost = Some(cost_in_time(problem.direction(), costs, final_cost));
    }
}

/// Returns the best of `costs`, but nothing better than the final cost `final_cost`, so that
/// overshooting is never a gain.
fn cost_in_time(direction: Direction, costs: impl Iterator<Item = f64>, final_cost: f64) -> f64 {
    // `badness` gives a cost the sign that makes lower better, and applying it again undoes that.
    let best = costs.map(|cost| direction.badness(cost)).fold(f64::INFINITY, f64::min);
    direction.badness(best.max(direction.badness(final_cost)))
}

/// Moves an answer that came after the budget into the reply's texts, which are stored but not
/// compared.
fn set_aside(reply: &mut Reply, cost: f64) {
    let texts = &mut reply.details.texts;
    texts.push((LATE_COST.to_owned(), cost.to_string()));
    if !reply.solution.is_empty() {
        texts.push(("reported_solution".to_owned(), std::mem::take(&mut reply.solution)));
    }
    let text = |(name, value): (String, f64)| (format!("reported_{name}"), value.to_string());
    texts.extend(reply.extras.drain(..).map(text));
}
