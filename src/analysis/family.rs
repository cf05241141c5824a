//! Compares the cells of one problem on all its metrics. These comparisons are one *family* in the
//! statistical sense: one correction bounds the chance of any false verdict among them.
//! `ProblemAnalysis::of` calls [`compare`], unless a stopping rule ran.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. Its *label* is the solver's name with the values of the swept parameters.

use std::collections::{HashMap, HashSet};

use super::budgets::in_order;
use super::comparison::Comparison;
use super::contrast::{ContrastSpec, Scope, least_p_of_pairs};
use super::correction::Correction;
use super::dataset::{Cell, MetricId, ProblemData};
use super::metric_result::{MetricResult, means_with_losses};
use super::pairwise::{MetricValues, PairwiseTests, break_ties};
use super::ratios;
use super::rivals::{Rivals, Scheme, all_pairs};
use super::scale::DifferenceScale;
use crate::experiment::AnalysisSettings;
use crate::model::Status;
use crate::sorting::StableSort;

/// Where there are too many cells to compare all pairs, the best cells of this many solvers are
/// still compared with each other.
const LEADERS: usize = 12;

/// All comparisons on one problem, and the rankings that follow from them.
pub struct ComparisonFamily {
    pub rivals: Rivals,
    pub scope: Scope,
    pub correction: Correction,
    /// The comparisons, in the order of their metrics in `results`.
    pub comparisons: Vec<Comparison>,
    /// One for each metric that is compared, the primary one first.
    pub results: Vec<MetricResult>,
}

/// Sorts the cells by their labels, which is the last tie-breaker.
pub fn by_label(problem: &ProblemData) -> Vec<usize> {
    let mut order: Vec<usize> = (0..problem.cells.len()).collect();
    order.stable_sort_by_key(|&cell| &problem.cells[cell].label);
    order
}

/// Lists the cells that find the same solution every time, and then the others.
fn fixed_first(problem: &ProblemData) -> Vec<usize> {
    let mut order = by_label(problem);
    order.stable_sort_by_key(|&cell| !problem.cells[cell].is_fixed());
    order
}

/// Returns the first cell of each solver in `order`.
pub fn leaders(problem: &ProblemData, order: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    order.iter().copied().filter(|&cell| seen.insert(&problem.cells[cell].solver)).collect()
}

/// Chooses the metrics, tests the pairs of `rivals` on each, and gives the verdicts. Unless the
/// user has chosen the metrics, crashes are compared too where there are enough for a verdict.
pub fn compare(
    problem: &ProblemData,
    rivals: Rivals,
    settings: &AnalysisSettings,
) -> ComparisonFamily {
    let chosen = chosen_metrics(problem, settings);
    let mut metrics = chosen.clone();
    let with_crashes = [&chosen[..], &[MetricId::Failed]].concat();
    if settings.metrics.is_empty()
        && ComparisonFamily::new(problem, &with_crashes, rivals.clone(), settings)
            .can_decide_crashes(problem, settings)
    {
        metrics = with_crashes;
    }
    let mut family = ComparisonFamily::new(problem, &metrics, rivals, settings);
    // The same seed must give the same result files again, so no measured time may influence
    // another result. Times are therefore compared in a part of their own. Each part's correction
    // allows for the whole family, which keeps the sum of their risks within `alpha`.
    for is_timed in [false, true] {
        let is_in_part = |metric: &MetricId| problem.is_timed(*metric) == is_timed;
        let mut part = ComparisonFamily::new(problem, &metrics, family.rivals.clone(), settings);
        // The first metric of the part ranks the cells, and the others break its ties.
        let tie_breakers: Vec<MetricId> =
            chosen.iter().copied().filter(is_in_part).skip(1).collect();
        for metric in metrics.iter().copied().filter(is_in_part) {
            part.add_metric(problem, metric, &tie_breakers, settings);
        }
        part.correction.decide(
            &mut part.comparisons,
            &part.results,
            &part.rivals,
            problem,
            settings,
        );
        family.comparisons.append(&mut part.comparisons);
        family.results.append(&mut part.results);
    }
    let positions: HashMap<MetricId, usize> = metrics.iter().copied().zip(0..).collect();
    let position = |metric: MetricId| positions[&metric];
    family.results.stable_sort_by_key(|result| position(result.metric));
    if !family.comparisons.is_sorted_by_key(|comparison| position(comparison.metric)) {
        family.comparisons.stable_sort_by_key(|comparison| position(comparison.metric));
    }
    family
}

/// Returns the metrics to compare, the primary one first. Unless the user has chosen them, the gap
/// to the best known value goes before the cost where the instances differ in scale, and an exact
/// value goes before its estimate from samples.
fn chosen_metrics(problem: &ProblemData, settings: &AnalysisSettings) -> Vec<MetricId> {
    let (mut chosen, cost) = (problem.metrics(&settings.metrics), MetricId::Measure(0));
    let gap = chosen.iter().position(|&metric| problem.is_gap(metric));
    if let Some(gap) = gap.filter(|_| settings.metrics.is_empty() && chosen[0] == cost)
        && MetricValues::of(problem, cost, settings).scale.scale == DifferenceScale::Relative
    {
        // This moves the gap to the front.
        chosen[..=gap].rotate_right(1);
    }
    let primary = chosen.first().filter(|_| settings.metrics.is_empty());
    if let Some(exact) = primary.and_then(|&primary| problem.exact_form(primary)) {
        chosen.retain(|&metric| metric != exact);
        chosen.insert(0, exact);
    }
    chosen
}

/// Sorts the cells by their estimates of the first of `metrics`, then of the second, and so on.
pub fn by_estimates(
    problem: &ProblemData,
    metrics: &[MetricId],
    settings: &AnalysisSettings,
) -> Vec<usize> {
    let mut order = by_label(problem);
    break_ties(problem, metrics, settings, &mut order);
    order
}

impl ComparisonFamily {
    /// Makes a family whose correction allows for `metrics`, and which has compared nothing yet.
    fn new(
        problem: &ProblemData,
        metrics: &[MetricId],
        rivals: Rivals,
        settings: &AnalysisSettings,
    ) -> Self {
        // A metric that only one cell reports has no test, and needs no share of `alpha`.
        let mut comparable = metrics.to_vec();
        comparable.retain(|&metric| problem.has_several_reporters(metric));
        let correction = Correction::new(problem, &comparable, &rivals);
        // With too few instances for any verdict about instances in general, the verdicts are about
        // the instances that were run. Only the design decides that, and no result.
        let has_repetitions = |cell: &Cell| cell.trials() > cell.by_instance().count();
        let has_few_instances = problem.has_several_instances()
            && least_p_of_pairs(problem.instance_count()) * correction.winners > settings.alpha;
        let scope = match has_few_instances && problem.cells.iter().any(has_repetitions) {
            true => Scope::TheseInstances,
            false => Scope::SuchInstances,
        };
        Self { rivals, scope, correction, comparisons: Vec::new(), results: Vec::new() }
    }

    pub(super) fn spec<'a>(
        &self,
        problem: &'a ProblemData,
        metric: MetricId,
        settings: &AnalysisSettings,
    ) -> ContrastSpec<'a> {
        let mut spec = ContrastSpec::new(problem, metric, problem.unit(), settings);
        let margin = settings.margin(problem.metric_name(metric));
        spec.levels.equivalence_alpha = margin.map(|_| settings.alpha / self.correction.pairs);
        ContrastSpec { scope: self.scope, ..spec }
    }

    /// Tests and ranks the cells on `metric`. If it is the first metric, `tie_breakers` order the
    /// cells that are equal on it. Later metrics break ties by the ranking on the first.
    fn add_metric(
        &mut self,
        problem: &ProblemData,
        metric: MetricId,
        tie_breakers: &[MetricId],
        settings: &AnalysisSettings,
    ) {
        let primary_order = self.results.first().map(|primary| &primary.ranking.order);
        let tie_order = || match primary_order {
            Some(order) => order.clone(),
            // Solutions of the same exact value differ on other metrics by luck alone.
            None if problem.is_exact_form(metric) => fixed_first(problem),
            None => by_estimates(problem, tie_breakers, settings),
        };
        let metric_values = MetricValues::of(problem, metric, settings);
        let (scale, charged_means) =
            (metric_values.scale, means_with_losses(problem, &metric_values));
        // The expected running time and the gap can be combined over any instances, and need no
        // ratios.
        let is_comparable_as_it_is = metric == MetricId::Effort || problem.is_gap(metric);
        // A suite's instances are variants of one function. Its costs differ by how far the solvers
        // get, and a ratio to a cost of nearly zero says less than the cost does.
        let has_comparable_costs = problem.suite.is_some() && metric == MetricId::Measure(0);
        let has_ratios = scale.scale == DifferenceScale::Relative && problem.has_direction(metric);
        let ratios = (has_ratios && !is_comparable_as_it_is && !has_comparable_costs)
            .then(|| ratios::to_best(problem, &metric_values.cells, settings.alpha))
            .flatten();
        let spec = self.spec(problem, metric, settings);
        let mut tests = PairwiseTests::new(spec, metric_values, settings, &self.rivals, tie_order);
        let mut ranking = tests.run();
        if self.rivals.scheme == Scheme::BestAgainstRest {
            // The table compares the first cell with the others on every metric, and the report
            // compares the best cells of the solvers.
            let order = primary_order.unwrap_or(&ranking.order);
            let mut pairs = self.rivals.pairs(order);
            for group in &self.rivals.groups {
                let leaders = leaders(problem, &in_order(group, order));
                pairs.extend(all_pairs(&leaders[..leaders.len().min(LEADERS)]));
            }
            tests.compare(pairs);
            ranking = tests.run();
        }
        self.comparisons.append(&mut tests.comparisons);
        self.results.push(MetricResult { metric, scale, ranking, ratios, charged_means });
    }

    /// Whether some pair has enough crashes for a verdict, had they all fallen to one side.
    /// Comparing fewer crashes would only cost the other metrics power. The check ignores which
    /// side they fell to, so the correction still holds (Tarone, 1990).
    fn can_decide_crashes(&self, problem: &ProblemData, settings: &AnalysisSettings) -> bool {
        if !problem.has_crashes() || !problem.has(MetricId::Failed) {
            return false;
        }
        let mut order: Vec<usize> = (0..problem.cells.len()).collect();
        // Where only the first cell is compared with the rest, the one with the most crashes has
        // the best chance of a verdict.
        order.stable_sort_by_key(|&cell| {
            std::cmp::Reverse(problem.cells[cell].count(Status::Failed))
        });
        let spec = self.spec(problem, MetricId::Failed, settings);
        let metric_values = MetricValues::of(problem, MetricId::Failed, settings);
        let mut tests =
            PairwiseTests::new(spec, metric_values, settings, &self.rivals, || order.clone());
        tests.compare(self.rivals.pairs(&order));
        let can_pass = |comparison: &Comparison| {
            comparison.contrast.least_p * self.correction.pairs <= settings.alpha
        };
        tests.comparisons.iter().any(can_pass)
    }
}
