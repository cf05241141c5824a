//! Applies `--higher`, `--lower` and `--maximize` to the metrics of imported results.
//!
//! A metric's direction says whether higher or lower values are better. `declarations` calls these
//! functions once all trials are read. A problem's `measures` are its metrics, with the cost first.

use super::ImportOptions;
use crate::analysis::dataset::{MetricId, ProblemData};
use crate::experiment::AnalysisSettings;
use crate::model::metric::{Direction, DirectionSource, FROM_ANY_TRIAL, MetricRole};

/// Copies `--higher` and `--lower` into the settings, and returns the metrics that they name, in
/// order. `success` and `evaluations` have a fixed direction, which no flag may contradict.
pub fn add_directions(
    options: &ImportOptions,
    settings: &mut AnalysisSettings,
) -> Result<Vec<String>, String> {
    let mut directed = Vec::new();
    for (title, direction) in &options.directions {
        let name = options.metric_name(title);
        // These are `success`, `evaluations` and `failed`. The last is treated like any other name.
        if FROM_ANY_TRIAL.contains(&name.as_str()) && name != "failed" {
            let fixed = if name == "success" { Direction::Higher } else { Direction::Lower };
            if fixed == *direction {
                continue;
            }
            return Err(format!("{} is always better for `{name}`; remove it", fixed.name()));
        }
        if settings.direction(&name).is_some_and(|other| other != *direction) {
            return Err(format!("`{title}` is under both --higher and --lower; remove one"));
        }
        match direction {
            Direction::Higher => settings.maximize.push(name.clone()),
            Direction::Lower => settings.minimize.push(name.clone()),
        }
        directed.push(name);
    }
    Ok(directed)
}

/// Applies `--maximize`: makes higher better for the cost, and for each metric that has no
/// direction yet. Returns the names of those metrics.
pub fn maximize(problem: &mut ProblemData, settings: &AnalysisSettings) -> Vec<String> {
    let with_values =
        (0..problem.measures.len()).filter(|&index| problem.has(MetricId::Measure(index)));
    let (with_values, mut maximized): (Vec<usize>, _) = (with_values.collect(), Vec::new());
    for (index, measure) in problem.measures.iter_mut().enumerate() {
        // If only one metric has values, the flag overrides the direction that its name suggests.
        let is_sole = with_values == [index] && measure.direction_source == DirectionSource::Name;
        let may_change = index == 0 || is_sole || !measure.has_direction();
        if may_change && settings.direction(&measure.name).is_none() {
            (measure.direction, measure.direction_source) =
                (Direction::Higher, DirectionSource::Declared);
            maximized.push(measure.name.clone());
        }
    }
    maximized
}

/// Marks the `directed` metrics as compared, and the first of them as the one that ranks solvers.
pub fn lead_with(problem: &mut ProblemData, directed: &[String]) {
    let Some(first) = directed.first() else { return };
    for measure in &mut problem.measures {
        if measure.name == *first {
            measure.role = MetricRole::Primary;
        } else if measure.role == MetricRole::Primary || directed.contains(&measure.name) {
            measure.role = MetricRole::Compared;
        }
    }
}
