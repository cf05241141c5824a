//! What the flags of `compare` say about the metrics of imported results.

use std::collections::BTreeSet;

use super::Options;
use crate::analysis::dataset::ProblemData;
use crate::analysis::meaning;
use crate::error::suggest;
use crate::experiment::Settings;
use crate::model::metric::{Authority, Direction, FROM_ANY_TRIAL, Role};
use crate::text::listed;

/// Gives each metric its meaning, and returns notes on directions that may not be the user's.
pub fn apply(
    problems: &mut [ProblemData],
    titles: &[String],
    options: &Options,
    settings: &mut Settings,
) -> Result<Vec<String>, String> {
    let directed = add_directions(options, settings)?;
    let margins = settings.margins.iter_mut().map(|margin| &mut margin.0);
    for name in settings.metrics.iter_mut().chain(&mut settings.by_mean).chain(margins) {
        *name = options.metric_name(name);
    }
    check_names(problems, titles, settings)?;
    let mut notes = Vec::new();
    for problem in problems {
        let turned = if options.maximize { maximize(problem, settings) } else { Vec::new() };
        meaning::declare(&mut problem.measures, settings);
        meaning::assign_roles(problem);
        lead_with(problem, &directed);
        let compared = problem.metrics(&settings.metrics);
        let names = compared.iter().map(|&metric| problem.metric_name(metric));
        let turned: Vec<&str> = names.filter(|name| turned.iter().any(|own| own == name)).collect();
        if turned.len() > 1 {
            notes.push(format!(
                "--maximize makes higher better for {}; --higher and --lower give each metric a \
                 direction of its own.",
                listed(&turned, "and")
            ));
        }
        let doubtful = meaning::doubtful_directions(problem, settings);
        if !doubtful.is_empty() {
            notes.push(format!(
                "Lower is taken to be better for {}; --higher or --lower says which is.",
                listed(&doubtful, "and")
            ));
        }
    }
    notes.sort();
    notes.dedup();
    Ok(notes)
}

/// Moves `--higher` and `--lower` into the settings, and returns their metrics in order.
fn add_directions(options: &Options, settings: &mut Settings) -> Result<Vec<String>, String> {
    let mut directed = Vec::new();
    for (title, direction) in &options.directions {
        let name = options.metric_name(title);
        if FROM_ANY_TRIAL.contains(&name.as_str()) && name != "failed" {
            let own = if name == "success" { Direction::Higher } else { Direction::Lower };
            if own == *direction {
                continue;
            }
            return Err(format!("{} is always better for `{name}`; remove it", own.name()));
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

fn check_names(
    problems: &[ProblemData],
    titles: &[String],
    settings: &Settings,
) -> Result<(), String> {
    let mut known: Vec<&str> = Vec::new();
    for problem in problems {
        known.extend(problem.all_metrics().into_iter().map(|metric| problem.metric_name(metric)));
    }
    known.sort_unstable();
    known.dedup();
    let lists = [&settings.metrics, &settings.maximize, &settings.minimize, &settings.by_mean];
    let mut named = lists.into_iter().flatten().chain(settings.margins.iter().map(|m| &m.0));
    if let Some(name) = named.find(|name| !known.contains(&name.as_str())) {
        // A column that no flag has named was not read, but may be the one that is meant.
        let unread = titles.iter().map(String::as_str).filter(|title| title != name);
        let known: BTreeSet<&str> = known.into_iter().chain(unread).collect();
        let known = Vec::from_iter(known);
        return Err(format!("these results have no metric `{name}`; {}", suggest(name, &known)));
    }
    match settings.by_mean.iter().find(|name| FROM_ANY_TRIAL.contains(&name.as_str())) {
        Some(name) => Err(format!("`{name}` has tests of its own; remove it from --by-mean")),
        None => Ok(()),
    }
}

/// `--maximize` turns the cost, and each metric that has no direction yet. Returns their names.
fn maximize(problem: &mut ProblemData, settings: &Settings) -> Vec<String> {
    let mut turned = Vec::new();
    for (index, measure) in problem.measures.iter_mut().enumerate() {
        let is_open = index == 0 || measure.authority == Authority::Assumed;
        if is_open && settings.direction(&measure.name).is_none() {
            (measure.direction, measure.authority) = (Direction::Higher, Authority::Declared);
            turned.push(measure.name.clone());
        }
    }
    turned
}

/// The metrics that were given a direction are compared, and the first of them ranks the solvers.
fn lead_with(problem: &mut ProblemData, directed: &[String]) {
    let Some(first) = directed.first() else { return };
    for measure in &mut problem.measures {
        if measure.name == *first {
            measure.role = Role::Primary;
        } else if measure.role == Role::Primary || directed.contains(&measure.name) {
            measure.role = Role::Compared;
        }
    }
}
