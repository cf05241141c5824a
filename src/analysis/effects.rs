//! Describes what each swept parameter of a solver does: the mean of a metric at each of its
//! values, and the share of the variance that it explains. These are descriptions, not verdicts.
//!
//! A *cell* is one configuration of a solver on one problem. Its *axes* are the parameters to which
//! the experiment gives several values.

use super::dataset::{Cell, MetricId, ProblemData};
use super::lists::group_by;
use super::metric_result::MetricResult;
use super::summary::CellSummary;
use crate::stats::mean::average;
use crate::stats::sensitivity::FEW_LEVELS;

/// The main effect of one parameter of one solver on one metric.
pub struct Effect {
    pub solver: String,
    pub parameter: String,
    pub metric: MetricId,
    pub levels: Vec<EffectLevel>,
    /// The share of the variance between the cells that the parameter explains (eta squared).
    pub share: f64,
}

/// One value of a parameter.
pub struct EffectLevel {
    pub value: String,
    /// The number of cells with this value.
    pub cells: usize,
    /// The mean of the metric over the cells with this value.
    pub mean: f64,
}

/// Returns the effect of each parameter that has several values, for each solver and metric.
pub fn effects(
    problem: &ProblemData,
    summaries: &[CellSummary],
    results: &[MetricResult],
) -> Vec<Effect> {
    let mut effects = Vec::new();
    for result in results {
        let metric = result.metric;
        let observations = problem.cells.iter().enumerate().flat_map(|(index, cell)| {
            let observed = result.effect_figure(index, summaries);
            cell.axes.iter().map(move |(key, value)| ((&cell.solver, key), (value, observed)))
        });
        for ((solver, parameter), observations) in group_by(observations) {
            let cells = observations.len();
            let mut effect = Effect::of(solver, parameter, metric, observations);
            // Values that hardly repeat, such as random draws, would explain all the variance
            // whatever they do. So they get no share if the solver has other axes.
            let is_drawn = |effect: &&mut Effect| effect.levels.len() > FEW_LEVELS.max(cells / 2);
            let has_other_axes = |cell: &Cell| cell.solver == *solver && cell.axes.len() > 1;
            if let Some(drawn) = effect.as_mut().filter(is_drawn)
                && problem.cells.iter().any(has_other_axes)
            {
                drawn.share = f64::NAN;
            }
            effects.extend(effect);
        }
    }
    effects
}

impl Effect {
    /// Works out the effect from `observations`, which hold each cell's value of the parameter and
    /// of the metric. Returns `None` if the parameter never varies.
    pub fn of(
        solver: &str,
        parameter: &str,
        metric: MetricId,
        observations: Vec<(&String, f64)>,
    ) -> Option<Self> {
        let all: Vec<f64> = observations.iter().map(|observation| observation.1).collect();
        let level = |(value, observed): (&String, Vec<f64>)| EffectLevel {
            value: value.clone(),
            cells: observed.len(),
            mean: average(&observed),
        };
        let levels: Vec<EffectLevel> = group_by(observations).into_iter().map(level).collect();
        let centre = average(&all);
        let square = |value: f64| (value - centre) * (value - centre);
        let between_levels: f64 =
            levels.iter().map(|level| level.cells as f64 * square(level.mean)).sum();
        let share = (between_levels / all.into_iter().map(square).sum::<f64>()).clamp(0.0, 1.0);
        let (solver, parameter) = (solver.to_owned(), parameter.to_owned());
        (levels.len() > 1).then_some(Self { solver, parameter, metric, levels, share })
    }
}
