//! What the axes of a problem do to each solver's results. Like the effects of a solver's own
//! parameters these are descriptions; their intervals are not corrected for their number.

use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use super::effects::{Effect, group_by};
use super::problem::ProblemAnalysis;
use super::sample::{Sample, Unit};
use crate::stats::mean::Mean;
use crate::stats::{Estimate, Interval};

/// The effect of one axis of the problems called `problem` on the cell `effect.solver`.
pub struct AxisEffect {
    pub problem: String,
    pub metric: String,
    pub is_timed: bool,
    /// Whether it is the metric that ranks the solvers on the first of the problems.
    pub is_primary: bool,
    /// The place of that problem in the analysis. `effect.metric` is one of its metrics.
    pub first: usize,
    pub effect: Effect,
    /// For each level after the first: its mean less that of the first.
    pub differences: Vec<Difference>,
}

pub struct Difference {
    pub estimate: Estimate,
    /// Some problems at the two levels share their seeds, and are compared unit by unit.
    pub is_paired: bool,
}

/// One cell's metric on one problem.
struct Observation<'a> {
    place: usize,
    problem: &'a ProblemAnalysis,
    cell: usize,
    metric: MetricId,
}

pub fn effects(problems: &[ProblemAnalysis], alpha: f64) -> Vec<AxisEffect> {
    let mut observations = Vec::new();
    for (place, problem) in problems.iter().enumerate().filter(|own| !own.1.data.axes.is_empty()) {
        for &metric in &problem.metrics {
            for (cell, own) in problem.data.cells.iter().enumerate() {
                let subject = (&problem.data.name, problem.data.metric_name(metric), &own.label);
                observations.push((subject, Observation { place, problem, cell, metric }));
            }
        }
    }
    let of_subject = |(_, observations): (_, Vec<Observation<'_>>)| of_cell(&observations, alpha);
    group_by(observations).into_iter().flat_map(of_subject).collect()
}

/// `observations` are of one cell and one metric, on the problems of one name.
fn of_cell(observations: &[Observation<'_>], alpha: f64) -> Vec<AxisEffect> {
    let Observation { place, problem, cell, metric } = observations[0];
    let samples: Vec<Option<Sample>> = observations.iter().map(Observation::sample).collect();
    let values = observations.iter().enumerate().flat_map(|(number, own)| {
        own.problem.data.axes.iter().map(move |(key, value)| (key, (value, number)))
    });
    let of_axis = |(parameter, values): (&String, Vec<(&String, usize)>)| {
        let observed = |&(value, number): &(_, usize)| {
            let Observation { problem, cell, metric, .. } = observations[number];
            (value, problem.effect_figure(cell, metric))
        };
        let label = &problem.data.cells[cell].label;
        let effect = Effect::of(label, parameter, metric, values.iter().map(observed).collect())?;
        let levels = group_by(values);
        let difference = |level: usize| {
            let term = |level: usize, sign: f64| {
                let weight = sign / levels[level].1.len() as f64;
                let samples = &samples;
                levels[level].1.iter().map(move |&own| Term {
                    weight,
                    seeds: &observations[own].cell().seeds,
                    sample: samples[own].as_ref(),
                })
            };
            let value = effect.levels[level].mean - effect.levels[0].mean;
            difference(value, term(level, 1.0).chain(term(0, -1.0)).collect(), alpha)
        };
        Some(AxisEffect {
            problem: problem.data.name.clone(),
            metric: problem.data.metric_name(metric).to_owned(),
            is_timed: problem.data.is_timed(metric),
            is_primary: problem.metrics.first() == Some(&metric),
            first: place,
            differences: (1..levels.len()).map(difference).collect(),
            effect,
        })
    };
    group_by(values).into_iter().filter_map(of_axis).collect()
}

impl Observation<'_> {
    fn cell(&self) -> &Cell {
        &self.problem.data.cells[self.cell]
    }

    /// The units whose mean the estimate is. `None` where it is no such mean, or has no interval.
    fn sample(&self) -> Option<Sample> {
        let (data, cell): (&ProblemData, _) = (&self.problem.data, self.cell());
        let is_charged = self.problem.result(self.metric)?.charged_means.is_some();
        if self.metric == MetricId::Effort || data.monitor.is_some() || is_charged {
            return None;
        }
        let unit = if cell.has_several_instances() { Unit::Instance } else { Unit::Trial };
        let sample = Sample::of_blocks(cell, self.metric)
            .unwrap_or_else(|| Sample::of(data, cell, self.metric, unit));
        sample.values.iter().all(|value| value.is_finite()).then_some(sample)
    }
}

/// One problem's part in a difference of two levels.
struct Term<'a> {
    weight: f64,
    seeds: &'a [u32],
    sample: Option<&'a Sample>,
}

/// Problems with the same seeds are summed unit by unit. Such groups are independent of each other,
/// so their variances add up.
fn difference(value: f64, terms: Vec<Term<'_>>, alpha: f64) -> Difference {
    let mut keyed = Vec::new();
    for (number, term) in terms.iter().enumerate() {
        let Some(sample) = term.sample else {
            let estimate = Estimate { value, interval: Interval::UNKNOWN };
            return Difference { estimate, is_paired: false };
        };
        let is_pairable =
            sample.keys.len() == sample.values.len() && !term.seeds.contains(&NO_SEED);
        let alone = (!is_pairable).then_some(number);
        if sample.unit != Unit::Constant {
            keyed.push(((alone, term.seeds, &sample.keys), (term.weight, &sample.values)));
        }
    }
    let (mut total, mut is_paired) = (None, false);
    for (_, group) in group_by(keyed) {
        is_paired |= group.iter().any(|own| own.0 > 0.0) && group.iter().any(|own| own.0 < 0.0);
        let sum = |unit: usize| group.iter().map(|(weight, values)| weight * values[unit]).sum();
        let mean = Mean::of(&(0..group[0].1.len()).map(sum).collect::<Vec<f64>>());
        total = Some(total.map_or(mean, |others: Mean| others.minus(mean)));
    }
    let estimate = match total {
        Some(total) => Estimate { value, interval: Mean { value, ..total }.interval(alpha) },
        None => Estimate::exact(value),
    };
    Difference { estimate, is_paired }
}
