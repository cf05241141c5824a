//! What the parameters of a sweep do.

use std::collections::HashMap;

use maud::{Markup, html};

use super::Gallery;
use crate::analysis::dataset::MetricId;
use crate::analysis::{Effect, ProblemAnalysis, group_by};
use crate::model::metric::Direction;
use crate::report::Table;
use crate::report::numbers::{percent, rounded};
use crate::report::plot::{self, Tile};
use crate::stats::mean::average;

const MOST_MAPS: usize = 4;
const MOST_EFFECTS: usize = 40;
/// Values along one side of a heat map.
const MOST_LEVELS: usize = 40;

fn show(metric: MetricId, value: f64) -> String {
    if metric.is_rate() { percent(value) } else { rounded(value, 4) }
}

pub fn section(problem: &ProblemAnalysis, gallery: &mut Gallery<'_>) -> Markup {
    // The first metric on which any parameter makes a measurable difference.
    let Some(metric) =
        problem.effects.iter().find(|effect| effect.share > 0.0).map(|effect| effect.metric)
    else {
        return Markup::default();
    };
    let effects = || problem.effects.iter().filter(move |effect| effect.metric == metric);
    let name = if metric == MetricId::Effort { "ERT" } else { problem.data.metric_name(metric) };
    let row = |effect: &Effect| {
        let levels = effect.levels.iter().step_by(effect.levels.len().div_ceil(8));
        let level = |value: &str, mean: f64| format!("{value} → {}", show(metric, mean));
        let levels: Vec<String> = levels.map(|own| level(&own.value, own.mean)).collect();
        // A solver's only parameter explains everything, which is no news.
        let alone = effects().filter(|other| other.solver == effect.solver).count() == 1;
        vec![
            effect.solver.clone(),
            effect.parameter.clone(),
            if alone { String::new() } else { percent(effect.share) },
            levels.join(";  "),
        ]
    };
    let headers = [
        ("solver", false),
        ("parameter", false),
        ("variance explained", true),
        (&format!("mean {name} at each value"), false),
    ];
    let table = Table {
        columns: headers.map(|(header, numeric)| (header.to_owned(), numeric)).into(),
        rows: effects().take(MOST_EFFECTS).map(row).collect(),
        footnote: "These describe the cells and are no verdicts. effects.csv has every value and \
                   metric."
            .to_owned(),
        ..Table::default()
    };
    let mut maps = Vec::new();
    for (_, mut own) in group_by(effects().map(|effect| (&effect.solver, effect))) {
        own.sort_by(|a, b| b.share.total_cmp(&a.share));
        if own.len() > 1 && maps.len() < MOST_MAPS {
            maps.push(heat_map(problem, name, [own[0], own[1]], gallery));
        }
    }
    html! {
        h3 { "Effects of the parameters" }
        (table.without_empty_columns().html())
        @for map in maps { (map) }
    }
}

fn heat_map(
    problem: &ProblemAnalysis,
    name: &str,
    mut effects: [&Effect; 2],
    gallery: &mut Gallery<'_>,
) -> Markup {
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
    let tile = |row: usize, column: usize| {
        let mean = average(observed.get(&[rows[row].as_str(), columns[column].as_str()])?);
        let share = if high > low { (mean - low) / (high - low) } else { 0.5 };
        let goodness = match problem.data.direction(metric) {
            Direction::Higher => share,
            Direction::Lower => 1.0 - share,
        };
        let colour = plot::shade(goodness, true);
        Some(Tile { text: show(metric, mean), colour, tip: show(metric, mean) })
    };
    let axes = effects.map(|effect| effect.parameter.as_str());
    let title = format!("{solver}: {name} by {} and {}", axes[0], axes[1]);
    let caption = "Deeper blue is better. Any other parameters are averaged over.";
    gallery.show(&title, caption, |title| plot::heat_map(title, axes, &rows, &columns, tile))
}
