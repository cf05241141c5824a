//! Ranks the candidates of a race (successive halving in `tune`) by the trials that they have run
//! so far. It builds a small data set in which each candidate is a *cell* of one problem, and ranks
//! it as the analysis would.
//!
//! A *unit* is one seed on one instance, the same for all candidates. A *slot* is the position of a
//! trial in the plan.

use crate::analysis::anytime::Scorer;
use crate::analysis::contrast::ContrastSpec;
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::meaning;
use crate::analysis::pairwise::{MetricValues, PairwiseTests, break_ties};
use crate::analysis::ranking::Basis;
use crate::analysis::rivals::Rivals;
use crate::analysis::times::{self, TrialTimes};
use crate::error::Result;
use crate::experiment::{AnalysisSettings, ScaleSetting, Series};
use crate::model::metric::{DirectionSource, OutcomeField};
use crate::model::{Meter, Metric, Status};
use crate::store::Index;

/// Whether a race goes over one instance or several, of one problem or several.
#[derive(Clone, Copy, PartialEq)]
pub enum RaceScope {
    OneInstance,
    SeveralInstances,
}

/// The results of the candidates that are left, as the cells of one problem.
pub struct RaceResults {
    data: ProblemData,
    scope: RaceScope,
    /// For each cell, whether one of its trials has rejected its configuration, which rules it out.
    rejected: Vec<bool>,
}

impl RaceResults {
    /// Reads the trials in `slots[cell][unit]`, which must all be stored.
    pub fn gather(index: &Index<'_>, slots: &[Vec<usize>], scope: RaceScope) -> Result<Self> {
        let first_problem = &index.plan.problems[0];
        let measures = meaning::metrics_of(first_problem, index.extras.iter());
        let fields: Vec<OutcomeField> = measures
            .iter()
            .map(|measure| OutcomeField::of(&measure.name, &first_problem.metrics))
            .collect();
        let mut data = ProblemData {
            measures,
            has_success: first_problem.has_target(),
            ..ProblemData::default()
        };
        let mut reader = index.reader();
        let mut rejected = vec![false; slots.len()];
        let settings = &index.plan.analysis;
        for (units, is_rejected) in slots.iter().zip(&mut rejected) {
            let columns = vec![Vec::new(); fields.len()];
            let mut cell = Cell {
                success: settings.success,
                values: columns.clone(),
                blocks: columns,
                times: TrialTimes::under(index.trial(units[0]).0.solver.budget),
                ..Cell::default()
            };
            for (unit, &slot) in (0..).zip(units) {
                let record = reader.get(slot)?.expect("a round is judged only when it is complete");
                // Early rounds have few trials on many instances, so each unit stands for itself.
                let instance = if scope == RaceScope::SeveralInstances { unit } else { 0 };
                cell.push(instance, unit, &record.outcome, &fields);
                cell.times.push(&record);
                *is_rejected |= record.outcome.details.is_rejection;
            }
            data.has_success |= cell.tells_success();
            data.cells.push(cell);
        }
        meaning::settle_for_run(&mut data, settings);
        times::add_measures(&mut data, settings);
        for meter in settings.metrics.iter().filter_map(|name| Meter::of_score(name)) {
            if data.measures.iter().all(|measure| measure.name != meter.score_name()) {
                let mut scores = anytime_scores(index, slots, meter)?.into_iter();
                let next = |_: &mut Cell| scores.next().expect("there is one for each cell");
                data.add_measure(Metric::anytime(meter), next);
            }
        }
        let mut results = Self { data, scope, rejected };
        for (unit, &slot) in slots[0].iter().enumerate() {
            if index.trial(slot).0.problem.direction != first_problem.direction {
                results.negate_unit(unit);
            }
        }
        Ok(results)
    }

    /// Negates the metrics that follow the problem's direction in one unit, whose problem has the
    /// opposite direction to the first problem. These are the cost, which is measure 0, and a
    /// program's only metric.
    fn negate_unit(&mut self, unit: usize) {
        for (index, measure) in self.data.measures.iter().enumerate() {
            if index == 0 || measure.direction_source == DirectionSource::Sole {
                self.data.cells.iter_mut().for_each(|cell| cell.values[index][unit] *= -1.0);
            }
        }
    }

    pub fn is_rejected(&self, cell: usize) -> bool {
        self.rejected[cell]
    }

    /// Returns the name of the primary metric, if nothing says which of its values are better.
    pub fn primary_without_direction(&self, settings: &AnalysisSettings) -> Option<&str> {
        let primary = *self.data.metrics(&settings.metrics).first()?;
        (!self.data.has_direction(primary)).then(|| self.data.metric_name(primary))
    }

    /// Whether some trial ran to its end, and so has reported what it has to report.
    pub fn has_answers(&self) -> bool {
        let mut statuses = self.data.cells.iter().flat_map(|cell| &cell.statuses);
        statuses.any(|status| !matches!(status, Status::Failed | Status::Timeout))
    }

    /// Returns the cells from best to worst, or `None` if no trial has a value of the primary
    /// metric. Ties go by the evaluations spent, then by the cost or the other metrics, and last by
    /// the given order.
    pub fn order(&self, settings: &AnalysisSettings) -> Option<Vec<usize>> {
        let data = &self.data;
        let metrics = data.metrics(&settings.metrics);
        let is_first_named = |&&metric: &&MetricId| {
            settings.metrics.first().is_none_or(|name| name == data.metric_name(metric))
        };
        let primary = *metrics.first().filter(is_first_named)?;
        let mut metric_values = MetricValues::of(data, primary, settings);
        // A few trials cannot show whether the instances differ in scale, so they are taken to.
        if self.scope == RaceScope::SeveralInstances
            && !primary.is_rate()
            && !data.measure(primary).is_some_and(has_common_unit)
            && settings.scale == ScaleSetting::Auto
            && !settings.by_mean.iter().any(|name| name == data.metric_name(primary))
        {
            metric_values.basis = Basis::Ranks;
        }
        let tie_order = || {
            let cost = MetricId::Measure(0);
            let later_metrics = if data.has(cost) { &[cost][..] } else { &metrics[1..] };
            let absolute = AnalysisSettings { scale: ScaleSetting::Absolute, ..settings.clone() };
            let mut order: Vec<usize> = (0..data.cells.len()).collect();
            break_ties(data, &[&[MetricId::Spent], later_metrics].concat(), &absolute, &mut order);
            order
        };
        // A race must drop half of its cells however weak the evidence is. So it makes no test of
        // equivalence, and no allowance for the drift of times or for resampled data.
        let spec = ContrastSpec::new(data, primary, data.unit(), settings);
        let spec = ContrastSpec { allows_for_drift: false, test_share: 0.0, ..spec };
        let rivals = Rivals::new(data, None, None);
        Some(PairwiseTests::new(spec, metric_values, settings, &rivals, tie_order).run().order)
    }
}

/// Returns the anytime score of each trial, as `scores[cell][unit]`.
fn anytime_scores(index: &Index<'_>, slots: &[Vec<usize>], meter: Meter) -> Result<Vec<Vec<f64>>> {
    let anytime = &index.plan.analysis.anytime;
    let (mut reader, mut scorer) = (index.reader(), Scorer::new(meter));
    let mut scores = vec![Vec::new(); slots.len()];
    for (unit, &slot) in slots[0].iter().enumerate() {
        let Series { problem, instance, .. } = index.trial(slot).0;
        let targets = anytime.targets(problem);
        let horizon = anytime.horizon(problem, instance, meter);
        for (units, of_cell) in slots.iter().zip(&mut scores) {
            let record = reader.get(units[unit])?.expect("the round is complete");
            scorer.read(index.trial(units[unit]).0, &record, &targets);
            of_cell.push(scorer.score(horizon));
        }
    }
    Ok(scores)
}

/// Whether a metric has the same scale on all instances by its definition.
fn has_common_unit(metric: &Metric) -> bool {
    metric.is_anytime() || metric.timing().is_some_and(|timing| timing.limit.is_finite())
}
