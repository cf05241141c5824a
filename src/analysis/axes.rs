//! Describes how the axes of a problem, such as its size, change each solver's results. An *axis*
//! is a parameter to which the experiment gives several values. Each combination of values is
//! analysed as a problem of its own, and those problems share a name. A *cell* is one configuration
//! of a solver on one problem.
//!
//! `analyse` calls [`effects`] once all problems are analysed. The results are descriptions and not
//! verdicts: their intervals are not corrected for multiple comparisons.

use super::dataset::{Cell, MetricId, NO_SEED, ProblemData};
use super::effects::Effect;
use super::lists::group_by;
use super::problem::ProblemAnalysis;
use super::sample::UnitSample;
use super::unit::SamplingUnit;
use crate::stats::mean::Mean;
use crate::stats::{Estimate, Interval};

/// The effect of one axis of the problems named `problem` on the cell labelled `effect.solver`.
pub struct AxisEffect {
    pub problem: String,
    pub metric: String,
    /// Whether the metric is a measured time, which differs from run to run.
    pub is_timed: bool,
    /// Whether it is the metric that ranks the solvers on the first of the problems.
    pub is_primary: bool,
    /// The index of the first of the problems in the analysis. `effect.metric` is one of its
    /// metrics.
    pub first: usize,
    pub effect: Effect,
    /// For each level (value of the axis) after the first, its mean minus that of the first.
    pub differences: Vec<LevelDifference>,
}

/// The difference between the means at two levels of an axis.
pub struct LevelDifference {
    pub estimate: Estimate,
    /// Whether some problems at the two levels share their seeds, and so are compared in pairs.
    pub is_paired: bool,
}

/// One cell's metric on one problem.
struct CellOnProblem<'a> {
    /// The index of the problem in the analysis.
    problem_index: usize,
    problem: &'a ProblemAnalysis,
    cell: usize,
    metric: MetricId,
}

/// Returns one effect for each cell label, metric and axis that has several values.
pub fn effects(problems: &[ProblemAnalysis], alpha: f64) -> Vec<AxisEffect> {
    let mut observations = Vec::new();
    for (problem_index, problem) in
        problems.iter().enumerate().filter(|numbered| !numbered.1.data.axes.is_empty())
    {
        for &metric in &problem.metrics {
            for (cell, cell_data) in problem.data.cells.iter().enumerate() {
                let subject =
                    (&problem.data.name, problem.data.metric_name(metric), &cell_data.label);
                observations
                    .push((subject, CellOnProblem { problem_index, problem, cell, metric }));
            }
        }
    }
    let of_subject = |(_, observations): (_, Vec<CellOnProblem<'_>>)| of_cell(&observations, alpha);
    group_by(observations).into_iter().flat_map(of_subject).collect()
}

/// Returns the effect of each axis. All `observations` are of one cell label and one metric, on the
/// problems of one name.
fn of_cell(observations: &[CellOnProblem<'_>], alpha: f64) -> Vec<AxisEffect> {
    let CellOnProblem { problem_index, problem, cell, metric } = observations[0];
    let samples: Vec<Option<UnitSample>> = observations.iter().map(CellOnProblem::sample).collect();
    let values = observations.iter().enumerate().flat_map(|(number, observation)| {
        observation.problem.data.axes.iter().map(move |(key, value)| (key, (value, number)))
    });
    let of_axis = |(parameter, values): (&String, Vec<(&String, usize)>)| {
        let observed = |&(value, number): &(_, usize)| {
            let CellOnProblem { problem, cell, metric, .. } = observations[number];
            (value, problem.effect_figure(cell, metric))
        };
        let label = &problem.data.cells[cell].label;
        let effect = Effect::of(label, parameter, metric, values.iter().map(observed).collect())?;
        let levels = group_by(values);
        let difference = |level: usize| {
            let term = |level: usize, sign: f64| {
                let weight = sign / levels[level].1.len() as f64;
                let samples = &samples;
                levels[level].1.iter().map(move |&number| DifferenceTerm {
                    weight,
                    seeds: &observations[number].cell().seeds,
                    sample: samples[number].as_ref(),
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
            first: problem_index,
            differences: (1..levels.len()).map(difference).collect(),
            effect,
        })
    };
    group_by(values).into_iter().filter_map(of_axis).collect()
}

impl CellOnProblem<'_> {
    fn cell(&self) -> &Cell {
        &self.problem.data.cells[self.cell]
    }

    /// Returns the independent values whose mean is the cell's estimate, or `None` if the estimate
    /// is no plain mean or has no interval.
    fn sample(&self) -> Option<UnitSample> {
        let (data, cell): (&ProblemData, _) = (&self.problem.data, self.cell());
        let has_penalties = self.problem.result(self.metric)?.charged_means.is_some();
        if self.metric == MetricId::Effort || data.monitor.is_some() || has_penalties {
            return None;
        }
        let unit =
            if cell.has_several_instances() { SamplingUnit::Instance } else { SamplingUnit::Trial };
        let sample = UnitSample::of_blocks(cell, self.metric)
            .unwrap_or_else(|| UnitSample::of(data, cell, self.metric, unit));
        sample.values.iter().all(|value| value.is_finite()).then_some(sample)
    }
}

/// One problem's term in the difference of two levels.
struct DifferenceTerm<'a> {
    /// One over the number of problems at the level, negated for the level that is subtracted.
    weight: f64,
    seeds: &'a [u32],
    sample: Option<&'a UnitSample>,
}

/// Gives the difference `value` a confidence interval. Problems with the same seeds are summed unit
/// by unit (trial by trial, or instance by instance). Such groups are independent of each other, so
/// their variances add up.
fn difference(value: f64, terms: Vec<DifferenceTerm<'_>>, alpha: f64) -> LevelDifference {
    let mut keyed = Vec::new();
    for (number, term) in terms.iter().enumerate() {
        let Some(sample) = term.sample else {
            let estimate = Estimate { value, interval: Interval::UNKNOWN };
            return LevelDifference { estimate, is_paired: false };
        };
        let is_pairable =
            sample.keys.len() == sample.values.len() && !term.seeds.contains(&NO_SEED);
        // A term that cannot be paired gets a key that no other term has.
        let own_group = (!is_pairable).then_some(number);
        // A known constant adds no variance.
        if sample.unit != SamplingUnit::Constant {
            keyed.push(((own_group, term.seeds, &sample.keys), (term.weight, &sample.values)));
        }
    }
    let (mut total, mut is_paired) = (None, false);
    for (_, group) in group_by(keyed) {
        is_paired |= group.iter().any(|term| term.0 > 0.0) && group.iter().any(|term| term.0 < 0.0);
        let sum = |unit: usize| group.iter().map(|(weight, values)| weight * values[unit]).sum();
        let mean = Mean::of(&(0..group[0].1.len()).map(sum).collect::<Vec<f64>>());
        // Only the error of the total is used, and that of a difference is that of a sum.
        total = Some(total.map_or(mean, |others: Mean| others.minus(mean)));
    }
    let estimate = match total {
        Some(total) => Estimate { value, interval: Mean { value, ..total }.interval(alpha) },
        None => Estimate::exact(value),
    };
    LevelDifference { estimate, is_paired }
}
