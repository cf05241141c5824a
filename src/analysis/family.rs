//! The comparisons of one problem on all its metrics, corrected as one family.

use std::collections::HashSet;

use super::budgets::ByBudget;
use super::contest::{Comparison, Contest, Reading, Scheme, all_pairs, break_ties};
use super::dataset::{MetricId, ProblemData};
use super::ratios::{self, Ratio};
use super::scale::{Scale, ScaleChoice};
use super::standing::Standing;
use super::verdict::Verdict;
use crate::experiment::Settings;
use crate::model::Status;
use crate::stats::correction::holm;

/// In a large grid, the best cells of this many solvers also meet each other.
const LEADERS: usize = 12;

pub struct Family {
    pub scheme: Scheme,
    /// The number of comparisons that the correction allows for.
    pub size: f64,
    pub comparisons: Vec<Comparison>,
    /// One for each metric that is compared, the primary one first.
    pub results: Vec<MetricResult>,
}

pub struct MetricResult {
    pub metric: MetricId,
    pub scale: ScaleChoice,
    pub standing: Standing,
    /// On the relative scale, where a mean over the instances would say little: one for each cell.
    pub ratios: Option<Vec<Ratio>>,
}

/// The cells in the order of their labels, which parts what nothing else does.
pub fn by_label(problem: &ProblemData) -> Vec<usize> {
    let mut order: Vec<usize> = (0..problem.cells.len()).collect();
    order.sort_by_key(|&cell| &problem.cells[cell].label);
    order
}

/// The cells that find the same solution every time, and then the others.
fn fixed_first(problem: &ProblemData) -> Vec<usize> {
    let mut order = by_label(problem);
    order.sort_by_key(|&cell| !problem.cells[cell].is_fixed());
    order
}

/// The best cell of each solver, in the order in which they stand.
pub fn leaders(problem: &ProblemData, order: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    order.iter().copied().filter(|&cell| seen.insert(&problem.cells[cell].solver)).collect()
}

pub fn compare(
    problem: &ProblemData,
    scheme: Scheme,
    by_budget: Option<&ByBudget>,
    settings: &Settings,
) -> Family {
    let chosen = chosen_metrics(problem, settings);
    let mut metrics = chosen.clone();
    let pairs = scheme.size(problem.cells.len());
    let size_with_crashes = pairs * (chosen.len() + 1) as f64;
    if settings.metrics.is_empty()
        && crashes_can_decide(problem, scheme, size_with_crashes, settings)
    {
        metrics.push(MetricId::Failed);
    }
    let size = pairs * metrics.len() as f64;
    let mut family = Family { scheme, size, comparisons: Vec::new(), results: Vec::new() };
    // No time may sway a result that the same seed must give again, so times are compared apart.
    // Each part's correction allows for the whole family, which keeps the sum of their risks within
    // `alpha`.
    for is_timed in [false, true] {
        let is_in_part = |metric: &MetricId| problem.is_timed(*metric) == is_timed;
        let mut part = Family { scheme, size, comparisons: Vec::new(), results: Vec::new() };
        let tie_breakers: Vec<MetricId> =
            chosen.iter().copied().filter(is_in_part).skip(1).collect();
        for metric in metrics.iter().copied().filter(is_in_part) {
            add_metric(&mut part, problem, metric, &tie_breakers, by_budget, settings);
        }
        decide(&mut part.comparisons, size, problem, settings);
        family.comparisons.append(&mut part.comparisons);
        family.results.append(&mut part.results);
    }
    let place = |metric: MetricId| metrics.iter().position(|&own| own == metric);
    family.results.sort_by_key(|result| place(result.metric));
    if !family.comparisons.is_sorted_by_key(|comparison| place(comparison.metric)) {
        family.comparisons.sort_by_key(|comparison| place(comparison.metric));
    }
    family
}

/// The primary one first. Where the instances differ in scale, the gap goes before the cost; and
/// an exact value goes before its estimate.
fn chosen_metrics(problem: &ProblemData, settings: &Settings) -> Vec<MetricId> {
    let (mut chosen, cost) = (problem.metrics(&settings.metrics), MetricId::Measure(0));
    let gap = chosen.iter().position(|&metric| Some(metric) == problem.gap_metric());
    if let Some(gap) = gap.filter(|_| settings.metrics.is_empty() && chosen[0] == cost)
        && Reading::of(problem, cost, settings).scale.scale == Scale::Relative
    {
        chosen[..=gap].rotate_right(1);
    }
    let primary = chosen.first().filter(|_| settings.metrics.is_empty());
    if let Some(exact) = primary.and_then(|&primary| problem.exact_form(primary)) {
        chosen.retain(|&metric| metric != exact);
        chosen.insert(0, exact);
    }
    chosen
}

/// `tie_breakers` order the cells that are equal on the first metric.
fn add_metric(
    family: &mut Family,
    problem: &ProblemData,
    metric: MetricId,
    tie_breakers: &[MetricId],
    by_budget: Option<&ByBudget>,
    settings: &Settings,
) {
    let Family { scheme, size, .. } = *family;
    let overall = family.results.first().map(|primary| &primary.standing.order);
    let tie_order = || match overall {
        Some(order) => order.clone(),
        // Solutions of the same exact value differ on other metrics by luck alone.
        None if problem.is_exact_form(metric) => fixed_first(problem),
        None => by_estimates(problem, tie_breakers, settings),
    };
    let reading = Reading::of(problem, metric, settings);
    let scale = reading.scale;
    // These have figures of their own that any instances share.
    let has_own_figure = metric == MetricId::Effort || Some(metric) == problem.gap_metric();
    // A suite's instances are variants of one function. Its costs differ by how far the solvers
    // get, and a ratio to a cost of nearly zero says less than the cost does.
    let has_one_unit = problem.suite.is_some() && metric == MetricId::Measure(0);
    let ratios = (scale.scale == Scale::Relative && !has_own_figure && !has_one_unit)
        .then(|| ratios::to_best(problem, &reading.cells, settings.alpha))
        .flatten();
    let mut contest = Contest::new(problem, reading, settings, scheme, size, tie_order);
    let mut standing = contest.hold();
    if scheme == Scheme::BestAgainstRest {
        // The table shows every metric against the first cell, and the report the leaders.
        let order = overall.unwrap_or(&standing.order);
        let mut leaders = leaders(problem, order);
        leaders.truncate(LEADERS);
        contest.meet([scheme.pairs(order.len(), order[0]), all_pairs(&leaders)].concat());
        standing = contest.hold();
        if let Some(grid) = by_budget {
            contest.meet(grid.budgets.iter().flat_map(|own| own.pairs(&standing.order)).collect());
            standing = contest.hold();
        }
    }
    family.comparisons.append(&mut contest.comparisons);
    family.results.push(MetricResult { metric, scale, standing, ratios });
}

/// The cells by their estimates of the first of `metrics`, then of the second, and so on.
pub fn by_estimates(
    problem: &ProblemData,
    metrics: &[MetricId],
    settings: &Settings,
) -> Vec<usize> {
    let mut order = by_label(problem);
    break_ties(problem, metrics, settings, &mut order);
    order
}

/// Whether some pair has enough crashes for a verdict, had they all fallen to one side. Comparing
/// fewer would only cost the other metrics power. The question is blind to where they fell, so
/// the correction still holds (Tarone, 1990).
fn crashes_can_decide(
    problem: &ProblemData,
    scheme: Scheme,
    size: f64,
    settings: &Settings,
) -> bool {
    let crashes = |&cell: &usize| problem.cells[cell].count(Status::Failed);
    let cells = problem.cells.len();
    let Some(worst) = (0..cells).max_by_key(crashes).filter(|worst| crashes(worst) > 0) else {
        return false;
    };
    if !problem.has(MetricId::Failed) {
        return false;
    }
    let reading = Reading::of(problem, MetricId::Failed, settings);
    let mut contest =
        Contest::new(problem, reading, settings, scheme, size, || (0..cells).collect());
    contest.meet(scheme.pairs(cells, worst));
    contest.comparisons.iter().any(|own| own.contrast.least_p * size <= settings.alpha)
}

/// Gives the comparisons their verdicts.
pub fn decide(
    comparisons: &mut [Comparison],
    size: f64,
    problem: &ProblemData,
    settings: &Settings,
) {
    let p: Vec<f64> = comparisons.iter().map(|comparison| comparison.contrast.p).collect();
    for (comparison, p_adjusted) in comparisons.iter_mut().zip(holm(&p, size)) {
        let Comparison { metric, contrast, .. } = comparison;
        let badness = problem.direction(*metric).badness(contrast.lean);
        comparison.verdict = if contrast.is_inside(settings.margin(problem.metric_name(*metric))) {
            Verdict::Equivalent
        } else if p_adjusted > settings.alpha || badness == 0.0 {
            Verdict::Undecided
        } else if badness < 0.0 {
            Verdict::A
        } else {
            Verdict::B
        };
        comparison.p_adjusted = p_adjusted;
    }
}
