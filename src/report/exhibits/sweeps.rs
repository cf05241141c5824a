//! The two strongest parameters of a solver against each other.

use std::collections::HashMap;

use super::Chart;
use crate::analysis::{Effect, ProblemAnalysis, group_by};
use crate::model::metric::Direction;
use crate::report::numbers::Style;
use crate::report::plot::{HeatMap, Hue, Tile, shade};
use crate::report::tables::shown_metric;
use crate::stats::mean::average;

const MOST_MAPS: usize = 4;
/// Values along one side of a heat map.
const MOST_LEVELS: usize = 40;

pub fn heat_maps(problem: &ProblemAnalysis) -> Vec<Chart> {
    let Some((metric, name)) = shown_metric(problem) else { return Vec::new() };
    let effects = problem.effects.iter().filter(|effect| effect.metric == metric);
    let mut maps = Vec::new();
    for (_, mut own) in group_by(effects.map(|effect| (&effect.solver, effect))) {
        own.sort_by(|a, b| b.share.total_cmp(&a.share));
        if own.len() > 1 && maps.len() < MOST_MAPS {
            maps.push(heat_map(problem, name, [own[0], own[1]]));
        }
    }
    maps
}

fn heat_map(problem: &ProblemAnalysis, name: &str, mut effects: [&Effect; 2]) -> Chart {
    // Rows are cheaper than columns.
    effects.sort_by_key(|effect| std::cmp::Reverse(effect.levels.len()));
    let (solver, metric) = (&effects[0].solver, effects[0].metric);
    let mut observed: HashMap<[&str; 2], Vec<f64>> = HashMap::new();
    for (cell, summary) in
        problem.data.cells.iter().zip(&problem.summaries).filter(|entry| entry.0.solver == *solver)
    {
        let value = |effect: &Effect| {
            cell.axes.iter().find(|axis| axis.0 == effect.parameter).map(|axis| axis.1.as_str())
        };
        if let [Some(row), Some(column)] = effects.map(value) {
            observed.entry([row, column]).or_default().push(summary.estimate(metric).value);
        }
    }
    let [rows, columns] = effects.map(|effect| -> Vec<String> {
        let levels = effect.levels.iter().step_by(effect.levels.len().div_ceil(MOST_LEVELS));
        levels.map(|level| level.value.clone()).collect()
    });
    let means = || observed.values().map(|values| average(values)).filter(|mean| mean.is_finite());
    let (low, high) = (means().fold(f64::MAX, f64::min), means().fold(f64::MIN, f64::max));
    let tile = |row: &String, column: &String| {
        let mean = average(observed.get(&[row.as_str(), column.as_str()])?);
        let share = if high > low { (mean - low) / (high - low) } else { 0.5 };
        let goodness = match problem.data.direction(metric) {
            Direction::Higher => share,
            Direction::Lower => 1.0 - share,
        };
        let text = Style::of(&problem.data, metric).show(mean);
        Some(Tile { tip: text.clone(), text, colour: shade(goodness, Hue::Blue) })
    };
    let tiles = rows.iter().map(|row| columns.iter().map(|own| tile(row, own)).collect()).collect();
    let axes = effects.map(|effect| effect.parameter.clone());
    let title = format!("{solver}: {name} by {} and {}", axes[0], axes[1]);
    let caption = "Deeper blue is better. Any other parameters are averaged over.";
    Chart::new(title, caption, HeatMap { axes, rows, columns, tiles })
}
