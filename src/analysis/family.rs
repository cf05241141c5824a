//! The comparisons of one problem on all its metrics, corrected as one family.

use std::collections::HashSet;

use super::contest::{Comparison, Contest, Reading, Scheme, all_pairs, break_ties};
use super::dataset::{MetricId, ProblemData};
use super::scale::ScaleChoice;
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
}

/// The cells in the order of their labels, which parts what nothing else does.
pub fn by_label(problem: &ProblemData) -> Vec<usize> {
    let mut order: Vec<usize> = (0..problem.cells.len()).collect();
    order.sort_by_key(|&cell| &problem.cells[cell].label);
    order
}

/// The best cell of each solver, in the order in which they stand.
pub fn leaders(problem: &ProblemData, order: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    order.iter().copied().filter(|&cell| seen.insert(&problem.cells[cell].solver)).collect()
}

pub fn compare(problem: &ProblemData, scheme: Scheme, settings: &Settings) -> Family {
    let chosen = problem.metrics(&settings.metrics);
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
    for metric in metrics {
        let overall = family.results.first().map(|primary| &primary.standing.order);
        let tie_order = || {
            overall.cloned().unwrap_or_else(|| {
                let mut order = by_label(problem);
                break_ties(problem, chosen.get(1..).unwrap_or_default(), settings, &mut order);
                order
            })
        };
        let reading = Reading::of(problem, metric, settings);
        let scale = reading.scale;
        let mut contest = Contest::new(problem, reading, settings, scheme, size, tie_order);
        let mut standing = contest.hold();
        if scheme == Scheme::BestAgainstRest {
            // The table shows every metric against the first cell, and the report the leaders.
            let order = overall.unwrap_or(&standing.order);
            let mut leaders = leaders(problem, order);
            leaders.truncate(LEADERS);
            contest.meet([scheme.pairs(order.len(), order[0]), all_pairs(&leaders)].concat());
            standing = contest.hold();
        }
        family.comparisons.append(&mut contest.comparisons);
        family.results.push(MetricResult { metric, scale, standing });
    }
    decide(&mut family, problem, settings);
    family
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

fn decide(family: &mut Family, problem: &ProblemData, settings: &Settings) {
    let p: Vec<f64> = family.comparisons.iter().map(|comparison| comparison.contrast.p).collect();
    for (comparison, p_adjusted) in family.comparisons.iter_mut().zip(holm(&p, family.size)) {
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
