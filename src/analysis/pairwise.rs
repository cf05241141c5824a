//! Tests the pairs of a problem's cells on one metric, and ranks the cells by what the tests find.
//! `family` does this for each metric, and a tuning race for its primary one. The verdicts come
//! later, from `correction`, when the p-values of all metrics are known.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. A *contrast* is the estimated difference of two cells on one metric, with its test.

use std::collections::HashSet;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::contrast::seed_test::pooled_p;
use super::contrast::{ContrastSpec, StatisticalTest};
use super::dataset::{MetricId, ProblemData};
use super::ranking::{
    Basis, CellRanking, ClearLead, LeadEvidence, PreliminaryRanking, sort_by_estimates,
};
use super::rivals::Rivals;
use super::scale::{DifferenceScale, ScaleChoice};
use super::unit::SamplingUnit;
use super::values::CellValues;
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::stats::{Estimate, Interval};

/// When only the best cell is compared with the rest, the tests may put another cell first, which
/// must then be compared too. This is the largest number of such rounds.
pub const MOST_ROUNDS: usize = 8;

/// One metric's values in every cell of a problem, and how they are combined over instances.
pub struct MetricValues {
    pub metric: MetricId,
    pub cells: Vec<CellValues>,
    pub scale: ScaleChoice,
    /// The statistic by which the cells are ranked.
    pub basis: Basis,
}

impl MetricValues {
    pub fn of(problem: &ProblemData, metric: MetricId, settings: &AnalysisSettings) -> Self {
        let cells: Vec<CellValues> =
            problem.cells.par_iter().map(|cell| CellValues::of(problem, cell, metric)).collect();
        let scale = ScaleChoice::of(problem, metric, &cells, settings);
        let basis = match scale.scale {
            DifferenceScale::Absolute if problem.is_timed(metric) => Basis::Times,
            DifferenceScale::Absolute => Basis::Means,
            DifferenceScale::Relative => Basis::Ranks,
        };
        Self { metric, cells, scale, basis }
    }
}

/// Sorts `order` by the estimates of the first of `metrics`, then of the second, and so on.
pub fn break_ties(
    problem: &ProblemData,
    metrics: &[MetricId],
    settings: &AnalysisSettings,
    order: &mut [usize],
) {
    // The sorts are stable, so the most important metric goes last.
    for &metric in metrics.iter().rev() {
        let metric_values = MetricValues::of(problem, metric, settings);
        sort_by_estimates(order, &metric_values.cells, metric_values.basis);
    }
}

/// The tests between the cells of one problem on one metric, which can be added in several rounds.
pub struct PairwiseTests<'a> {
    spec: ContrastSpec<'a>,
    settings: &'a AnalysisSettings,
    rivals: &'a Rivals,
    values: Vec<CellValues>,
    preliminary: PreliminaryRanking,
    /// The comparisons so far. They have no verdicts yet.
    pub comparisons: Vec<Comparison>,
}

impl<'a> PairwiseTests<'a> {
    /// Prepares the tests. `tie_order` gives the order of cells whose estimates are equal.
    pub fn new(
        spec: ContrastSpec<'a>,
        metric_values: MetricValues,
        settings: &'a AnalysisSettings,
        rivals: &'a Rivals,
        tie_order: impl FnOnce() -> Vec<usize>,
    ) -> Self {
        Self {
            spec: ContrastSpec {
                scale: metric_values.scale.scale,
                is_unitless: settings.scale == ScaleSetting::Relative
                    && !metric_values.metric.is_rate(),
                ..spec
            },
            settings,
            rivals,
            preliminary: PreliminaryRanking::new(
                &metric_values.cells,
                metric_values.basis,
                tie_order,
            ),
            values: metric_values.cells,
            comparisons: Vec::new(),
        }
    }

    /// Compares the rivals and returns their ranking. Where only the best is compared with the
    /// rest, it repeats that until the first cell has been compared with all others, for at most
    /// `MOST_ROUNDS` rounds.
    pub fn run(&mut self) -> CellRanking {
        let mut ranking = self.ranking();
        for _ in 0..MOST_ROUNDS {
            let before = self.comparisons.len();
            self.compare(self.rivals.pairs(&ranking.order));
            if self.comparisons.len() == before {
                break;
            }
            ranking = self.ranking();
        }
        ranking
    }

    /// Compares those of `pairs` that have not been compared yet.
    pub fn compare(&mut self, mut pairs: Vec<(usize, usize)>) {
        let unordered = |a: usize, b: usize| (a.min(b), a.max(b));
        let mut compared: HashSet<_> =
            self.comparisons.iter().map(|c| unordered(c.a, c.b)).collect();
        pairs.retain(|&(a, b)| compared.insert(unordered(a, b)));
        let mut takes_part = vec![false; self.spec.problem.cells.len()];
        pairs.iter().for_each(|&(a, b)| (takes_part[a], takes_part[b]) = (true, true));
        let (spec, values) = (self.spec, &self.values);
        let cells = spec.problem.cells.par_iter().zip(takes_part);
        let sides: Vec<_> = cells.map(|(cell, needed)| needed.then(|| spec.side(cell))).collect();
        let side = |cell: usize| sides[cell].as_ref().expect("each cell of a pair is prepared");
        let first_new = self.comparisons.len();
        self.comparisons.par_extend(pairs.into_par_iter().map(|(a, b)| {
            let contrast = spec.contrast(side(a), side(b));
            // This is the chance that a trial of a is better than one of b.
            let mut improvement = Estimate::NONE;
            if spec.problem.has_direction(spec.metric) && contrast.test != StatisticalTest::None {
                improvement = values[a].improvement_over(&values[b], spec.levels.alpha);
            }
            // The interval of the improvement takes all trials to be independent draws, which
            // resamples of one data set and known constants are not.
            let is_resampled = spec.test_share > 0.0 && contrast.unit == SamplingUnit::Trial;
            if is_resampled || side(a).is_constant() || side(b).is_constant() {
                improvement.interval = Interval::UNKNOWN;
            }
            Comparison { improvement, ..Comparison::open(spec.metric, a, b, contrast) }
        }));
        pool_seed_effects(&mut self.comparisons[first_new..]);
    }

    /// Returns the ranking that follows from the estimates and from the comparisons so far. A cell
    /// is put above another that it beats before any correction for multiple comparisons.
    pub fn ranking(&self) -> CellRanking {
        let lead = |comparison: &Comparison| {
            let (p, problem) = (comparison.contrast.p, self.spec.problem);
            let ahead = comparison.ahead(problem, self.settings)?;
            let (behind, evidence) = (comparison.rival_of(ahead)?, LeadEvidence::Test { p });
            (p <= self.settings.alpha).then_some(ClearLead { ahead, behind, evidence })
        };
        self.preliminary.ranking(self.comparisons.iter().filter_map(lead))
    }
}

/// Lowers the p-values that were raised because instances share seeds, where all pairs together
/// show that the seeds matter little.
fn pool_seed_effects(comparisons: &mut [Comparison]) {
    let test = |pair: &Comparison| Some(([pair.a, pair.b], pair.contrast.seed_test?));
    let pooled = pooled_p(&comparisons.iter().filter_map(test).collect::<Vec<_>>());
    let tested = comparisons.iter_mut().filter(|pair| pair.contrast.seed_test.is_some());
    tested.zip(pooled).for_each(|(pair, p)| pair.contrast.p = pair.contrast.p.min(p));
}
