//! Whether the evaluations of different solvers are alike, where the solvers are compared by them.

use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{Analysis, ProblemAnalysis};
use crate::report::numbers::rounded;
use crate::sorting::StableSort;

/// From this factor on, equal counts of evaluations are far from equal times.
const UNEQUAL: f64 = 5.0;

/// The processor time of one of its evaluations, over the trials that have both.
fn seconds_per_evaluation(cell: &Cell) -> Option<f64> {
    let both = cell.times.cpu.iter().zip(&cell.evaluations);
    let both = both.filter(|&(&seconds, &evaluations)| seconds > 0.0 && evaluations > 0.0);
    let (seconds, evaluations) = both
        .fold((0.0, 0.0), |sums, (seconds, evaluations)| (sums.0 + seconds, sums.1 + evaluations));
    (evaluations > 0.0).then(|| seconds / evaluations)
}

/// The cells with the dearest and the cheapest evaluations among the best of each solver, and the
/// factor between them.
fn extremes(problem: &ProblemAnalysis) -> Option<(&Cell, &Cell, f64)> {
    let is_counted = |metric: &MetricId| matches!(metric, MetricId::Effort | MetricId::Spent);
    let counts_evaluations = problem.metrics.iter().any(is_counted);
    if problem.metrics.first().is_none_or(|&primary| problem.data.is_timed(primary)) {
        return None;
    }
    let leaders = problem.leaders.iter().map(|&cell| &problem.data.cells[cell]);
    let leaders = leaders.filter(|cell| counts_evaluations || cell.budget.is_some());
    let mut costs: Vec<(&Cell, f64)> =
        leaders.filter_map(|cell| Some((cell, seconds_per_evaluation(cell)?))).collect();
    costs.stable_sort_by(|a, b| a.1.total_cmp(&b.1));
    let [cheapest, .., dearest] = costs[..] else { return None };
    Some((dearest.0, cheapest.0, dearest.1 / cheapest.1))
}

/// A sentence on the problem where the evaluations differ most, if they differ much.
pub fn unequal_evaluations(analysis: &Analysis) -> Option<String> {
    let found = analysis.problems.iter().filter_map(|problem| Some((problem, extremes(problem)?)));
    let (problem, (dearest, cheapest, factor)) = found.max_by(|a, b| a.1.2.total_cmp(&b.1.2))?;
    let place = match analysis.problems.len() {
        1 => String::new(),
        _ => format!(" on {}", problem.data.label),
    };
    (factor >= UNEQUAL).then(|| {
        format!(
            "Equal evaluations are not equal work here: an evaluation of {} takes {} times the CPU time of one \
             of {}{place}. To compare at equal time, set `budget.cpu_seconds`.",
            dearest.solver,
            rounded(factor, 2),
            cheapest.solver
        )
    })
}
