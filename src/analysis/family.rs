//! The comparisons of one problem on all its metrics.

use std::collections::{HashMap, HashSet};

use super::budgets::in_order;
use super::contest::{Comparison, Contest, Reading, Rivals, Scheme, all_pairs, break_ties};
use super::contrast::{Question, Scope, least_p_of_pairs};
use super::correction::Correction;
use super::dataset::{Cell, MetricId, ProblemData};
use super::effects::means_with_losses;
use super::ratios::{self, Ratio};
use super::scale::{Scale, ScaleChoice};
use super::standing::Standing;
use crate::experiment::Settings;
use crate::model::Status;
use crate::sorting::StableSort;

/// In a large grid, the best cells of this many solvers also meet each other.
const LEADERS: usize = 12;

pub struct Family {
    pub rivals: Rivals,
    pub scope: Scope,
    pub correction: Correction,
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
    /// Where results are lost: each cell's mean with a charge for them.
    pub charged_means: Option<Vec<f64>>,
}

/// The cells in the order of their labels, which parts what nothing else does.
pub fn by_label(problem: &ProblemData) -> Vec<usize> {
    let mut order: Vec<usize> = (0..problem.cells.len()).collect();
    order.stable_sort_by_key(|&cell| &problem.cells[cell].label);
    order
}

/// The cells that find the same solution every time, and then the others.
fn fixed_first(problem: &ProblemData) -> Vec<usize> {
    let mut order = by_label(problem);
    order.stable_sort_by_key(|&cell| !problem.cells[cell].is_fixed());
    order
}

/// The best cell of each solver, in the order in which they stand.
pub fn leaders(problem: &ProblemData, order: &[usize]) -> Vec<usize> {
    let mut seen = HashSet::new();
    order.iter().copied().filter(|&cell| seen.insert(&problem.cells[cell].solver)).collect()
}

pub fn compare(problem: &ProblemData, rivals: Rivals, settings: &Settings) -> Family {
    let chosen = chosen_metrics(problem, settings);
    let mut metrics = chosen.clone();
    let with_crashes = [&chosen[..], &[MetricId::Failed]].concat();
    if settings.metrics.is_empty()
        && Family::new(problem, &with_crashes, rivals.clone(), settings)
            .can_decide_crashes(problem, settings)
    {
        metrics = with_crashes;
    }
    let mut family = Family::new(problem, &metrics, rivals, settings);
    // No time may sway a result that the same seed must give again, so times are compared apart.
    // Each part's correction allows for the whole family, which keeps the sum of their risks within
    // `alpha`.
    for is_timed in [false, true] {
        let is_in_part = |metric: &MetricId| problem.is_timed(*metric) == is_timed;
        let mut part = Family::new(problem, &metrics, family.rivals.clone(), settings);
        let tie_breakers: Vec<MetricId> =
            chosen.iter().copied().filter(is_in_part).skip(1).collect();
        for metric in metrics.iter().copied().filter(is_in_part) {
            part.add_metric(problem, metric, &tie_breakers, settings);
        }
        part.decide(problem, settings);
        family.comparisons.append(&mut part.comparisons);
        family.results.append(&mut part.results);
    }
    let places: HashMap<MetricId, usize> = metrics.iter().copied().zip(0..).collect();
    let place = |metric: MetricId| places[&metric];
    family.results.stable_sort_by_key(|result| place(result.metric));
    if !family.comparisons.is_sorted_by_key(|comparison| place(comparison.metric)) {
        family.comparisons.stable_sort_by_key(|comparison| place(comparison.metric));
    }
    family
}

/// The primary one first. Where the instances differ in scale, the gap goes before the cost; and
/// an exact value goes before its estimate.
fn chosen_metrics(problem: &ProblemData, settings: &Settings) -> Vec<MetricId> {
    let (mut chosen, cost) = (problem.metrics(&settings.metrics), MetricId::Measure(0));
    let gap = chosen.iter().position(|&metric| problem.is_gap(metric));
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

impl Family {
    /// One that is to compare `metrics`, and has compared nothing yet.
    fn new(
        problem: &ProblemData,
        metrics: &[MetricId],
        rivals: Rivals,
        settings: &Settings,
    ) -> Self {
        let mut contested = metrics.to_vec();
        contested.retain(|&metric| problem.is_contested(metric));
        let correction = Correction::new(problem, &contested, &rivals);
        // The design chooses the scope, and no result has a say in it.
        let has_repetitions = |cell: &Cell| cell.trials() > cell.by_instance().count();
        let has_few_instances = problem.has_several_instances()
            && least_p_of_pairs(problem.instance_count()) * correction.winners > settings.alpha;
        let scope = match has_few_instances && problem.cells.iter().any(has_repetitions) {
            true => Scope::TheseInstances,
            false => Scope::SuchInstances,
        };
        Self { rivals, scope, correction, comparisons: Vec::new(), results: Vec::new() }
    }

    fn question<'a>(
        &self,
        problem: &'a ProblemData,
        metric: MetricId,
        settings: &Settings,
    ) -> Question<'a> {
        let mut question = Question::new(problem, metric, problem.unit(), settings);
        let margin = settings.margin(problem.metric_name(metric));
        question.levels.equivalence_alpha = margin.map(|_| settings.alpha / self.correction.pairs);
        Question { scope: self.scope, ..question }
    }

    /// `tie_breakers` order the cells that are equal on the first metric.
    fn add_metric(
        &mut self,
        problem: &ProblemData,
        metric: MetricId,
        tie_breakers: &[MetricId],
        settings: &Settings,
    ) {
        let overall = self.results.first().map(|primary| &primary.standing.order);
        let tie_order = || match overall {
            Some(order) => order.clone(),
            // Solutions of the same exact value differ on other metrics by luck alone.
            None if problem.is_exact_form(metric) => fixed_first(problem),
            None => by_estimates(problem, tie_breakers, settings),
        };
        let reading = Reading::of(problem, metric, settings);
        let (scale, charged_means) = (reading.scale, means_with_losses(problem, &reading));
        // These have figures of their own that any instances share.
        let has_own_figure = metric == MetricId::Effort || problem.is_gap(metric);
        // A suite's instances are variants of one function. Its costs differ by how far the solvers
        // get, and a ratio to a cost of nearly zero says less than the cost does.
        let has_one_unit = problem.suite.is_some() && metric == MetricId::Measure(0);
        let has_ratios = scale.scale == Scale::Relative && problem.has_direction(metric);
        let ratios = (has_ratios && !has_own_figure && !has_one_unit)
            .then(|| ratios::to_best(problem, &reading.cells, settings.alpha))
            .flatten();
        let question = self.question(problem, metric, settings);
        let mut contest = Contest::new(question, reading, settings, &self.rivals, tie_order);
        let mut standing = contest.hold();
        if self.rivals.scheme == Scheme::BestAgainstRest {
            // The table shows every metric against the first cell, and the report the leaders.
            let order = overall.unwrap_or(&standing.order);
            let mut pairs = self.rivals.pairs(order);
            for field in &self.rivals.fields {
                let leaders = leaders(problem, &in_order(field, order));
                pairs.extend(all_pairs(&leaders[..leaders.len().min(LEADERS)]));
            }
            contest.meet(pairs);
            standing = contest.hold();
        }
        self.comparisons.append(&mut contest.comparisons);
        self.results.push(MetricResult { metric, scale, standing, ratios, charged_means });
    }

    /// Whether some pair has enough crashes for a verdict, had they all fallen to one side.
    /// Comparing fewer would only cost the other metrics power. The question is blind to where they
    /// fell, so the correction still holds (Tarone, 1990).
    fn can_decide_crashes(&self, problem: &ProblemData, settings: &Settings) -> bool {
        if !problem.has_crashes() || !problem.has(MetricId::Failed) {
            return false;
        }
        let mut order: Vec<usize> = (0..problem.cells.len()).collect();
        order.stable_sort_by_key(|&cell| {
            std::cmp::Reverse(problem.cells[cell].count(Status::Failed))
        });
        let question = self.question(problem, MetricId::Failed, settings);
        let reading = Reading::of(problem, MetricId::Failed, settings);
        let mut contest = Contest::new(question, reading, settings, &self.rivals, || order.clone());
        contest.meet(self.rivals.pairs(&order));
        let can_pass = |comparison: &Comparison| {
            comparison.contrast.least_p * self.correction.pairs <= settings.alpha
        };
        contest.comparisons.iter().any(can_pass)
    }
}
