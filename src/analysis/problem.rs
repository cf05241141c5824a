//! The analysis of one problem. [`ProblemAnalysis::of`] calls the other parts in turn, and the
//! report reads the result through its methods. `winner`, `sample_size`, `intervals` and
//! `dominance` add further methods.
//!
//! A *cell* is one configuration of a solver on one problem, and is given by its index in the
//! problem. The *primary* metric is the one that ranks the cells. An *exact form* is the true value
//! of a metric that is otherwise estimated from random samples.

use std::collections::HashMap;
use std::ops::Range;

use rayon::prelude::*;

use super::anytime::AnytimeAnalysis;
use super::budgets::{ByBudget, in_order};
use super::comparison::Comparison;
use super::dataset::{MetricId, ProblemData};
use super::effects::{self, Effect};
use super::family::{self, ComparisonFamily};
use super::front::Front;
use super::importance::Importance;
use super::metric_result::MetricResult;
use super::pairwise::MetricValues;
use super::ratios::{Profile, Ratio};
use super::rivals::{Rivals, Scheme};
use super::scale::DifferenceScale;
use super::sequential;
use super::summary::CellSummary;
use super::times::{PAR2, TimeAnalysis};
use super::values::{CellValues, LOST, reports};
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::model::{Meter, Metric};

pub struct ProblemAnalysis {
    pub data: ProblemData,
    /// The metrics that are compared, the primary one first.
    pub metrics: Vec<MetricId>,
    /// The index of each metric in `metrics`.
    pub(super) places: HashMap<MetricId, usize>,
    /// The number of instances on which any cell has trials.
    pub instances: usize,
    /// One for each cell.
    pub summaries: Vec<CellSummary>,
    /// The cells as they are ranked on the primary metric, the best first.
    pub order: Vec<usize>,
    /// The best cell of each solver, in the same order. They are chosen after the results are
    /// known.
    pub leaders: Vec<usize>,
    /// The cells whose interval on a metric was widened because they are ranked first on it.
    pub chosen: Vec<(MetricId, usize)>,
    /// Whether the primary metric is the exact form of a sampled one.
    pub ranks_by_exact_value: bool,
    /// An order that does not depend on measured times, if `order` does.
    untimed_order: Option<Vec<usize>>,
    pub family: ComparisonFamily,
    /// The cells grouped by budget, if the solvers ran with several budgets.
    pub by_budget: Option<ByBudget>,
    /// The scale on which the costs of the instances are combined, whether or not they are
    /// compared.
    pub cost_scale: DifferenceScale,
    /// One analysis for each clock, in the order of the clocks among the metrics.
    pub times: Vec<TimeAnalysis>,
    pub anytime: Vec<AnytimeAnalysis>,
    pub effects: Vec<Effect>,
    pub importances: Vec<Importance>,
    pub front: Option<Front>,
}

impl ProblemAnalysis {
    pub fn of(data: ProblemData, settings: &AnalysisSettings) -> Self {
        let mut summaries: Vec<CellSummary> = data
            .cells
            .par_iter()
            .map(|cell| CellSummary::of(&data, cell, settings.alpha))
            .collect();
        let baseline =
            data.cells.iter().position(|cell| Some(&cell.label) == settings.baseline.as_ref());
        let by_budget = ByBudget::of(&data);
        let rivals = Rivals::new(&data, baseline, by_budget.as_ref());
        let family = match &data.monitor {
            Some(monitor) => {
                let metric = data.metrics(&settings.metrics).first().copied();
                sequential::replace_intervals(&mut summaries, monitor, metric, settings.alpha);
                sequential::family(&data, monitor, metric, rivals, settings)
            }
            None => family::compare(&data, rivals, settings),
        };
        let metrics: Vec<MetricId> = family.results.iter().map(|result| result.metric).collect();
        let order = match family.results.first() {
            Some(primary) => primary.ranking.order.clone(),
            None => family::by_label(&data),
        };
        // Imported times are the same at every reading of their file, so they need no second order.
        let is_measured_time = |&&primary: &&MetricId| data.is_timed(primary) && !data.is_imported;
        let untimed_order = metrics.first().filter(is_measured_time).map(|_| {
            match family.results.iter().find(|result| !data.is_timed(result.metric)) {
                Some(untimed) => untimed.ranking.order.clone(),
                None => {
                    let mut default_metrics = data.metrics(&[]);
                    default_metrics.retain(|&metric| !data.is_timed(metric));
                    family::by_estimates(&data, &default_metrics, settings)
                }
            }
        });
        let cost = MetricId::Measure(0);
        let cost_scale = match family.results.iter().find(|result| result.metric == cost) {
            Some(result) => result.scale.scale,
            None => MetricValues::of(&data, cost, settings).scale.scale,
        };
        let mut analysis = Self {
            chosen: Vec::new(),
            front: None,
            ranks_by_exact_value: metrics.first().is_some_and(|&metric| data.is_exact_form(metric)),
            cost_scale,
            untimed_order,
            times: TimeAnalysis::all(&data, &metrics, settings.alpha),
            anytime: AnytimeAnalysis::all(&data, settings),
            leaders: family::leaders(&data, &order),
            effects: effects::effects(&data, &summaries, &family.results),
            importances: Importance::all(&data, &family.results, settings.alpha),
            instances: data.instance_count(),
            places: metrics.iter().copied().zip(0..).collect(),
            data,
            metrics,
            summaries,
            order,
            family,
            by_budget,
        };
        analysis.correct_intervals(settings);
        analysis.front = analysis.find_front(settings);
        analysis
    }

    /// Returns the order of the cells for the files that the same seed must give again.
    pub fn order_without_times(&self) -> &[usize] {
        self.untimed_order.as_ref().unwrap_or(&self.order)
    }

    /// Returns the best cell of each solver in [the order without
    /// times](Self::order_without_times).
    pub fn leaders_without_times(&self) -> Vec<usize> {
        family::leaders(&self.data, self.order_without_times())
    }

    /// Returns each solver's importances on the first metric that has any. A solver whose only
    /// parameter is the budget is left out, as the tables by budget show its effect.
    pub fn shown_importances(&self) -> impl Iterator<Item = &Importance> {
        let budget = self.by_budget.as_ref().map(|by_budget| by_budget.axis.key);
        let has_other_parameter = move |importance: &&Importance| {
            importance.parameters.iter().any(|parameter| Some(&*parameter.name) != budget)
        };
        self.importances
            .chunk_by(|a, b| a.solver == b.solver)
            .map(|of_solver| &of_solver[0])
            .filter(has_other_parameter)
    }

    /// Whether `metric` is estimated from samples, while the cells are ranked by an exact value.
    pub fn is_outranked_estimate(&self, metric: MetricId) -> bool {
        self.data.measure(metric).is_some_and(|measure| measure.is_sampled)
            && self.ranks_by_exact_value
    }

    /// Whether the tables by budget say all that there is to say, so that one order of all cells
    /// would only compare a solver with itself at another budget.
    pub fn is_read_by_budget(&self) -> bool {
        self.family.rivals.scheme.baseline().is_none()
            && self
                .by_budget
                .as_ref()
                .is_some_and(|by_budget| !by_budget.has_cells_without_budget(&self.data))
    }

    /// Whether the cells were timed under the stopping rule `faster`, as `trialgrid time` does.
    pub fn is_timed_in_turns(&self) -> bool {
        let has_rule = self.data.monitor.as_ref().is_some_and(|rule| rule.setup.rule.is_faster());
        has_rule && !self.metrics.is_empty()
    }

    pub fn result(&self, metric: MetricId) -> Option<&MetricResult> {
        self.family.results.get(*self.places.get(&metric)?)
    }

    /// Returns a cell's ratio to the best cell of each instance, where that is shown in place of
    /// its mean.
    pub fn ratio(&self, cell: usize, metric: MetricId) -> Option<Ratio> {
        Some(self.result(metric)?.ratios.as_ref()?[cell])
    }

    /// Returns the number by which `cell` enters the effects of parameters, or NaN if `metric` is
    /// not compared.
    pub fn effect_figure(&self, cell: usize, metric: MetricId) -> f64 {
        self.result(metric).map_or(f64::NAN, |result| result.effect_figure(cell, &self.summaries))
    }

    /// Sorts `cells` as they are ranked on `metric`, which must be one of the compared metrics.
    pub fn in_order(&self, metric: MetricId, cells: &[usize]) -> Vec<usize> {
        in_order(cells, &self.result(metric).expect("the metric is compared").ranking.order)
    }

    /// Returns false for a cell that gives results, but never this metric.
    pub fn reports(&self, cell: usize, metric: MetricId) -> bool {
        reports(&self.data.cells[cell], metric)
    }

    pub fn time(&self, metric: MetricId) -> Option<&TimeAnalysis> {
        self.times.iter().find(|time| time.metric == Some(metric))
    }

    pub fn anytime_by(&self, meter: Meter) -> Option<&AnytimeAnalysis> {
        self.anytime.iter().find(|analysis| analysis.meter == meter)
    }

    /// Returns the cell that the others are compared with: the baseline, or else the first.
    pub fn reference(&self) -> usize {
        match self.family.rivals.scheme {
            Scheme::Baseline(baseline) => baseline,
            Scheme::AllPairs | Scheme::BestAgainstRest => self.order[0],
        }
    }

    /// The metric to look at instance by instance: the first measured one, with the cost in place
    /// of its gap, or else the first of all.
    pub fn instance_metric(&self) -> Option<MetricId> {
        let measured =
            self.metrics.iter().copied().find(|metric| self.data.measure(*metric).is_some());
        let measured = measured
            .map(|metric| if self.data.is_gap(metric) { MetricId::Measure(0) } else { metric });
        measured.or(self.metrics.first().copied())
    }

    /// The performance profile of `cells` among themselves, on a metric that is no rate.
    pub fn profile(&self, metric: MetricId, cells: &[usize]) -> Option<Profile> {
        self.data.has_direction(metric).then_some(())?;
        let values = |&cell: &usize| CellValues::of(&self.data, &self.data.cells[cell], metric);
        let timing = self.data.measure(metric).and_then(Metric::timing);
        // A time as large as the penalty for a timeout stands for a trial without success.
        let lost_from = timing.map_or(LOST, |timing| PAR2 * timing.limit);
        Profile::of(&cells.iter().map(values).collect::<Vec<_>>(), lost_from)
    }

    /// Returns the name of the correction for multiple comparisons that was applied.
    pub fn correction(&self) -> &'static str {
        if self.data.monitor.is_some() { "Bonferroni" } else { "Holm" }
    }

    pub fn comparisons(&self, metric: MetricId) -> impl Iterator<Item = &Comparison> {
        self.family.comparisons[self.range_of_comparisons(metric)].iter()
    }

    /// Finds the comparisons on `metric` by bisection, as they are sorted by their metrics.
    pub(super) fn range_of_comparisons(&self, metric: MetricId) -> Range<usize> {
        let (all, place) = (&self.family.comparisons, self.places.get(&metric));
        let start = all.partition_point(|comparison| self.places.get(&comparison.metric) < place);
        start..start + all[start..].partition_point(|comparison| comparison.metric == metric)
    }

    /// The verdict on `a` against `b`, in whichever order they were compared.
    pub fn verdict(&self, metric: MetricId, a: usize, b: usize) -> Option<(Verdict, &Comparison)> {
        let found = self.comparisons(metric).find(|c| [(a, b), (b, a)].contains(&(c.a, c.b)))?;
        Some((if found.a == a { found.verdict } else { found.verdict.reversed() }, found))
    }

    /// Returns a cycle of cells in which each beats the next and the last beats the first, if there
    /// is one.
    pub fn circle<'a>(&self, result: &'a MetricResult) -> Option<&'a [usize]> {
        let beats = |(&a, &b): (&usize, &usize)| {
            self.verdict(result.metric, a, b).is_some_and(|found| found.0 == Verdict::A)
        };
        let mut cycles = result.ranking.cycles.iter().map(Vec::as_slice);
        cycles.find(|cycle| cycle.iter().zip(cycle.iter().cycle().skip(1)).all(beats))
    }
}
