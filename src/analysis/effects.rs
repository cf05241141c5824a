//! What each parameter of a sweep does. These are descriptions of the cells, not verdicts.

use std::collections::{HashMap, HashSet};

use super::contest::Reading;
use super::dataset::{Cell, MetricId, ProblemData};
use super::family::MetricResult;
use super::summary::Summary;
use super::values::{LOST, beyond_worst, entries, instances};
use crate::model::metric::Direction;
use crate::stats::mean::average;
use crate::stats::sensitivity::FEW_LEVELS;

pub struct Effect {
    pub solver: String,
    pub parameter: String,
    pub metric: MetricId,
    pub levels: Vec<Level>,
    /// The share of the variance between the cells that the parameter explains (eta squared).
    pub share: f64,
}

pub struct Level {
    pub value: String,
    pub cells: usize,
    /// The mean of the metric over the cells with this value.
    pub mean: f64,
}

/// Groups `items` by key, in order of first appearance.
pub fn group_by<K: Clone + Eq + std::hash::Hash, T>(
    items: impl IntoIterator<Item = (K, T)>,
) -> Vec<(K, Vec<T>)> {
    let mut places = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for (key, item) in items {
        let place = *places.entry(key.clone()).or_insert(groups.len());
        if place == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[place].1.push(item);
    }
    groups
}

/// Each cell's mean where a lost result counts as the worst value on its instance, plus the range
/// of the values there. The mean of the survivors would favour what crashes on the hard seeds.
/// `None` if nothing is lost, or the metric's own figure has a charge for it, as the ERT has.
pub fn means_with_losses(problem: &ProblemData, reading: &Reading) -> Option<Vec<f64>> {
    let has_lost = reading.cells.iter().any(|cell| cell.all().contains(&LOST));
    if !has_lost || reading.metric == MetricId::Effort {
        return None;
    }
    let direction = problem.direction(reading.metric);
    let mut means = vec![Vec::new(); reading.cells.len()];
    for instance in instances(&entries(&reading.cells)) {
        let all = instance.iter().flat_map(|entry| entry.values).filter(|value| value.is_finite());
        let best = all.clone().copied().fold(f64::NAN, f64::min);
        let worst = all.copied().fold(f64::NAN, f64::max);
        let mut charge = beyond_worst(best, worst);
        // An accuracy does not fall below zero.
        if direction == Direction::Higher && worst <= 0.0 {
            charge = charge.min(0.0);
        }
        for entry in instance.iter().filter(|_| !worst.is_nan()) {
            let charged: Vec<f64> = entry.values.iter().map(|value| value.min(charge)).collect();
            means[entry.cell].push(average(&charged));
        }
    }
    Some(means.iter().map(|of_cell| direction.badness(average(of_cell))).collect())
}

impl MetricResult {
    /// The figure of a cell by which the effects of parameters are described.
    pub fn effect_figure(&self, cell: usize, summaries: &[Summary]) -> f64 {
        let charged = self.charged_means.as_ref().map(|means| means[cell]);
        charged.unwrap_or_else(|| summaries[cell].estimate(self.metric).value)
    }
}

pub fn effects(
    problem: &ProblemData,
    summaries: &[Summary],
    results: &[MetricResult],
) -> Vec<Effect> {
    let mut effects = Vec::new();
    for result in results {
        let metric = result.metric;
        let observations = problem.cells.iter().enumerate().flat_map(|(place, cell)| {
            let observed = result.effect_figure(place, summaries);
            cell.axes.iter().map(move |(key, value)| ((&cell.solver, key), (value, observed)))
        });
        for ((solver, parameter), observations) in group_by(observations) {
            let cells = observations.len();
            let mut effect = Effect::of(solver, parameter, metric, observations);
            // Values that hardly repeat would explain everything, whatever they do.
            let is_drawn = |own: &&mut Effect| own.levels.len() > FEW_LEVELS.max(cells / 2);
            let has_others = |cell: &Cell| cell.solver == *solver && cell.axes.len() > 1;
            if let Some(drawn) = effect.as_mut().filter(is_drawn)
                && problem.cells.iter().any(has_others)
            {
                drawn.share = f64::NAN;
            }
            effects.extend(effect);
        }
    }
    effects
}

impl Effect {
    /// From each cell's value of the parameter and of the metric. `None` if the first never varies.
    pub fn of(
        solver: &str,
        parameter: &str,
        metric: MetricId,
        observations: Vec<(&String, f64)>,
    ) -> Option<Self> {
        let all: Vec<f64> = observations.iter().map(|observation| observation.1).collect();
        let level = |(value, observed): (&String, Vec<f64>)| Level {
            value: value.clone(),
            cells: observed.len(),
            mean: average(&observed),
        };
        let levels: Vec<Level> = group_by(observations).into_iter().map(level).collect();
        let centre = average(&all);
        let square = |value: f64| (value - centre) * (value - centre);
        let between: f64 = levels.iter().map(|level| level.cells as f64 * square(level.mean)).sum();
        let share = (between / all.into_iter().map(square).sum::<f64>()).clamp(0.0, 1.0);
        let (solver, parameter) = (solver.to_owned(), parameter.to_owned());
        (levels.len() > 1).then_some(Self { solver, parameter, metric, levels, share })
    }
}

/// Each of `items` once, in order of first appearance.
pub fn distinct<K: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = K>) -> Vec<K> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
