//! The comparisons of one problem, as one family.

use rayon::prelude::*;

use super::contrast::{Contrast, Levels, Side, contrast};
use super::dataset::{Cell, MetricId, ProblemData};
use super::verdict::Verdict;
use crate::experiment::Settings;
use crate::stats::correction::holm;

/// Up to this many cells, every pair is compared.
const ALL_PAIRS_CELLS: usize = 30;
/// In a larger grid, the best cells of this many solvers also meet each other.
const LEADERS: usize = 12;

pub struct Comparison {
    pub metric: MetricId,
    pub a: usize,
    pub b: usize,
    pub contrast: Contrast,
    pub p_adjusted: f64,
    pub verdict: Verdict,
}

/// Which pairs are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    AllPairs,
    Baseline(usize),
    /// The best was picked from the data, so the correction is still that for all pairs.
    BestAgainstRest,
}

pub struct Family {
    pub scheme: Scheme,
    /// The number of comparisons that the correction allows for.
    pub size: f64,
    pub comparisons: Vec<Comparison>,
}

/// `leaders` are the best cells of each solver, the best of all first.
pub fn compare(
    problem: &ProblemData,
    metrics: &[MetricId],
    leaders: &[usize],
    baseline: Option<usize>,
    settings: &Settings,
) -> Family {
    let cells = problem.cells.len();
    let all_pairs = |members: Vec<usize>| -> Vec<(usize, usize)> {
        let later =
            |(place, &a): (usize, &usize)| members[place + 1..].iter().map(move |&b| (a, b));
        members.iter().enumerate().flat_map(later).collect()
    };
    let others = |own: usize| (0..cells).filter(move |&other| other != own);
    let (scheme, pairs) = match baseline {
        Some(baseline) => {
            (Scheme::Baseline(baseline), others(baseline).map(|a| (a, baseline)).collect())
        }
        None if cells <= ALL_PAIRS_CELLS => (Scheme::AllPairs, all_pairs((0..cells).collect())),
        None => {
            let runners_up = all_pairs(leaders[1..leaders.len().min(LEADERS)].to_vec());
            let pairs = others(leaders[0]).map(|b| (leaders[0], b)).chain(runners_up);
            (Scheme::BestAgainstRest, pairs.collect())
        }
    };
    let possible = if baseline.is_some() {
        pairs.len() as f64
    } else {
        cells as f64 * (cells as f64 - 1.0) / 2.0
    };
    let size = possible * metrics.len() as f64;
    let by_instance = problem.cells.iter().any(Cell::has_several_instances);
    let margin = |metric| {
        settings.margins.iter().find(|(name, _)| name == problem.metric_name(metric)).map(|m| m.1)
    };

    let mut comparisons = Vec::new();
    for &metric in metrics.iter().filter(|_| !pairs.is_empty()) {
        let levels = Levels {
            alpha: settings.alpha,
            equivalence_alpha: margin(metric).map(|_| settings.alpha / size),
        };
        let sides: Vec<Side<'_>> = problem
            .cells
            .par_iter()
            .map(|cell| Side::new(problem, cell, metric, by_instance))
            .collect();
        comparisons.par_extend(pairs.par_iter().map(|&(a, b)| {
            let contrast = contrast(problem, metric, &sides[a], &sides[b], levels);
            Comparison { metric, a, b, contrast, p_adjusted: 1.0, verdict: Verdict::Undecided }
        }));
    }
    let p: Vec<f64> = comparisons.iter().map(|comparison| comparison.contrast.p).collect();
    for (comparison, p_adjusted) in comparisons.iter_mut().zip(holm(&p, size)) {
        let Contrast { bounds, lean, .. } = comparison.contrast;
        let inside = margin(comparison.metric)
            .is_some_and(|margin| -margin < bounds.low && bounds.high < margin);
        comparison.p_adjusted = p_adjusted;
        comparison.verdict = match (lean > 0.0)
            == (problem.direction(comparison.metric) == crate::model::metric::Direction::Higher)
        {
            _ if inside => Verdict::Equivalent,
            _ if p_adjusted > settings.alpha || lean == 0.0 => Verdict::Undecided,
            true => Verdict::A,
            false => Verdict::B,
        };
    }
    Family { scheme, size, comparisons }
}
