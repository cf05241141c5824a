//! The standing of the cells in a race, from the trials that they have run so far.

use crate::analysis::anytime::Scorer;
use crate::analysis::contest::{Contest, Reading, Rivals, break_ties};
use crate::analysis::contrast::Question;
use crate::analysis::dataset::{Cell, MetricId, ProblemData};
use crate::analysis::meaning;
use crate::analysis::standing::Basis;
use crate::analysis::times::{self, Times};
use crate::error::Result;
use crate::experiment::{ScaleSetting, Series, Settings};
use crate::model::metric::{Authority, Field};
use crate::model::{Meter, Metric, Status};
use crate::store::Index;

/// Whether a race goes over one instance or several, of one problem or several.
#[derive(Clone, Copy, PartialEq)]
pub enum Course {
    OneInstance,
    SeveralInstances,
}

/// The cells that are left, as the cells of one problem.
pub struct Runners {
    data: ProblemData,
    course: Course,
    /// For each cell, whether one of its trials has ruled it out.
    rejected: Vec<bool>,
}

impl Runners {
    /// `slots[cell][unit]`: each unit is one seed on one instance, the same for all cells.
    pub fn gather(index: &Index<'_>, slots: &[Vec<usize>], course: Course) -> Result<Self> {
        let first = &index.plan.problems[0];
        let measures = meaning::metrics_of(first, index.extras.iter());
        let fields: Vec<Field> =
            measures.iter().map(|own| Field::of(&own.name, &first.metrics)).collect();
        let mut data =
            ProblemData { measures, has_success: first.has_target(), ..ProblemData::default() };
        let mut reader = index.reader();
        let mut rejected = vec![false; slots.len()];
        let settings = &index.plan.analysis;
        for (units, is_rejected) in slots.iter().zip(&mut rejected) {
            let columns = vec![Vec::new(); fields.len()];
            let mut cell = Cell {
                success: settings.success,
                values: columns.clone(),
                blocks: columns,
                times: Times::under(index.trial(units[0]).0.solver.budget),
                ..Cell::default()
            };
            for (unit, &slot) in (0..).zip(units) {
                let record = reader.get(slot)?.expect("a round is judged only when it is complete");
                // Early rounds have few trials on many instances, so each unit stands for itself.
                let instance = if course == Course::SeveralInstances { unit } else { 0 };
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
            if data.measures.iter().all(|own| own.name != meter.score_name()) {
                let mut scores = anytime_scores(index, slots, meter)?.into_iter();
                let next = |_: &mut Cell| scores.next().expect("there is one for each cell");
                data.add_measure(Metric::anytime(meter), next);
            }
        }
        let mut runners = Self { data, course, rejected };
        for (unit, &slot) in slots[0].iter().enumerate() {
            if index.trial(slot).0.problem.direction != first.direction {
                runners.turn(unit);
            }
        }
        Ok(runners)
    }

    /// Negates what follows the problem's direction, for a unit whose problem has the other one.
    fn turn(&mut self, unit: usize) {
        for (index, measure) in self.data.measures.iter().enumerate() {
            if index == 0 || measure.authority == Authority::Sole {
                self.data.cells.iter_mut().for_each(|cell| cell.values[index][unit] *= -1.0);
            }
        }
    }

    pub fn is_rejected(&self, cell: usize) -> bool {
        self.rejected[cell]
    }

    /// The name of the primary metric, if nothing says which of its values are better.
    pub fn primary_without_direction(&self, settings: &Settings) -> Option<&str> {
        let primary = *self.data.metrics(&settings.metrics).first()?;
        (!self.data.has_direction(primary)).then(|| self.data.metric_name(primary))
    }

    /// Whether some trial ran to its end, and so has reported what it has to report.
    pub fn has_answers(&self) -> bool {
        let mut statuses = self.data.cells.iter().flat_map(|cell| &cell.statuses);
        statuses.any(|status| !matches!(status, Status::Failed | Status::Timeout))
    }

    /// The cells from best to worst, ties in the order given. `None` if no trial has a value of
    /// the primary metric.
    pub fn order(&self, settings: &Settings) -> Option<Vec<usize>> {
        let data = &self.data;
        let metrics = data.metrics(&settings.metrics);
        let is_first_named = |&&metric: &&MetricId| {
            settings.metrics.first().is_none_or(|name| name == data.metric_name(metric))
        };
        let primary = *metrics.first().filter(is_first_named)?;
        let mut reading = Reading::of(data, primary, settings);
        // A few trials cannot show whether the instances differ in scale, so they are taken to.
        if self.course == Course::SeveralInstances
            && !primary.is_rate()
            && !data.measure(primary).is_some_and(has_common_unit)
            && settings.scale == ScaleSetting::Auto
            && !settings.by_mean.iter().any(|name| name == data.metric_name(primary))
        {
            reading.basis = Basis::Ranks;
        }
        let tie_order = || {
            let cost = MetricId::Measure(0);
            let last = if data.has(cost) { &[cost][..] } else { &metrics[1..] };
            let absolute = Settings { scale: ScaleSetting::Absolute, ..settings.clone() };
            let mut order: Vec<usize> = (0..data.cells.len()).collect();
            break_ties(data, &[&[MetricId::Spent], last].concat(), &absolute, &mut order);
            order
        };
        // A race has no use for equivalence: it must drop half of its cells either way.
        let question = Question::new(data, primary, data.unit(), settings);
        let question = Question { allows_for_drift: false, test_share: 0.0, ..question };
        let rivals = Rivals::new(data, None, None);
        Some(Contest::new(question, reading, settings, &rivals, tie_order).hold().order)
    }
}

/// `scores[cell][unit]`.
fn anytime_scores(index: &Index<'_>, slots: &[Vec<usize>], meter: Meter) -> Result<Vec<Vec<f64>>> {
    let milestones = &index.plan.analysis.milestones;
    let (mut reader, mut scorer) = (index.reader(), Scorer::new(meter));
    let mut scores = vec![Vec::new(); slots.len()];
    for (unit, &first) in slots[0].iter().enumerate() {
        let Series { problem, instance, .. } = index.trial(first).0;
        let targets = milestones.targets(problem);
        let horizon = milestones.horizon(problem, instance, meter);
        for (units, own) in slots.iter().zip(&mut scores) {
            let record = reader.get(units[unit])?.expect("the round is complete");
            scorer.read(index.trial(units[unit]).0, &record, &targets);
            own.push(scorer.score(horizon));
        }
    }
    Ok(scores)
}

/// Whether a metric is on one scale on all instances, by its very making.
fn has_common_unit(metric: &Metric) -> bool {
    metric.is_anytime() || metric.timing().is_some_and(|timing| timing.limit.is_finite())
}
