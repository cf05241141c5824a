//! Warns if solvers are compared by their evaluations although one solver's evaluations take far
//! more processor time than another's. The warning is part of the conclusion. A cell is a solver
//! with one value for each of its parameters, on one problem.

use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Analysis, ProblemAnalysis};
use crate::report::numbers::rounded;
use crate::sorting::StableSort;

/// The warning is given if one evaluation takes at least this many times as long as another.
const WARNING_FACTOR: f64 = 5.0;

/// The mean processor time of an evaluation of `cell`, over the trials that have a time and a
/// count.
fn seconds_per_evaluation(cell: &Cell) -> Option<f64> {
    let both = cell.times.cpu.iter().zip(&cell.evaluations);
    let both = both.filter(|&(&seconds, &evaluations)| seconds > 0.0 && evaluations > 0.0);
    let (seconds, evaluations) = both
        .fold((0.0, 0.0), |sums, (seconds, evaluations)| (sums.0 + seconds, sums.1 + evaluations));
    (evaluations > 0.0).then(|| seconds / evaluations)
}

/// Among the best cells of each solver, finds those with the slowest and the fastest evaluations,
/// and the factor between them. Returns `None` if the primary metric is a time, or if fewer than
/// two of those cells are compared or limited by evaluations.
fn extremes(problem: &ProblemAnalysis) -> Option<(&Cell, &Cell, f64)> {
    // These two metrics are the evaluations until success, and the evaluations in all.
    let is_counted = |metric: &MetricId| matches!(metric, MetricId::Effort | MetricId::Spent);
    let counts_evaluations = problem.metrics.iter().any(is_counted);
    if problem.metrics.first().is_none_or(|&primary| problem.data.is_timed(primary)) {
        return None;
    }
    let leaders = problem.leaders.iter().map(|&cell| &problem.data.cells[cell]);
    let leaders = leaders.filter(|cell| counts_evaluations || cell.budget.is_some());
    let mut evaluation_seconds: Vec<(&Cell, f64)> =
        leaders.filter_map(|cell| Some((cell, seconds_per_evaluation(cell)?))).collect();
    evaluation_seconds.stable_sort_by(|a, b| a.1.total_cmp(&b.1));
    let [fastest, .., slowest] = evaluation_seconds[..] else { return None };
    Some((slowest.0, fastest.0, slowest.1 / fastest.1))
}

/// A sentence on the problem where the evaluations differ most, if they differ much.
pub fn unequal_evaluations(analysis: &Analysis) -> Option<String> {
    let found = analysis.problems.iter().filter_map(|problem| Some((problem, extremes(problem)?)));
    let (problem, (slowest, fastest, factor)) = found.max_by(|a, b| a.1.2.total_cmp(&b.1.2))?;
    let on_problem = match analysis.problems.len() {
        1 => String::new(),
        _ => format!(" on {}", problem.data.label),
    };
    (factor >= WARNING_FACTOR).then(|| {
        format!(
            "Equal evaluations are not equal work here: an evaluation of {} takes {} times the CPU \
             time of one of {}{on_problem}. To compare at equal time, set `budget.cpu_seconds`.",
            slowest.solver,
            rounded(factor, 2),
            fastest.solver
        )
    })
}
