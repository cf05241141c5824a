//! Parses IOHprofiler's trace files. Each run starts with a header, and has a line for each logged
//! evaluation.
//!
//! A *description* is the file that lists the runs of one algorithm on one function, and each of
//! its *scenarios* names the trace file for one dimension. A trace is reduced to its *descent*: the
//! evaluation count and the cost at each improvement. The *badness* of a cost is the cost with the
//! sign that makes lower better.

use std::path::{Component, Path};

use super::IohRun;
use super::description::{Description, IohScenario, RunOutline};
use crate::error::{Error, Result};
use crate::import::pool::Descent;
use crate::import::read_file;
use crate::model::metric::Direction;
use crate::text::{decode, plural};

/// Whether the best value of some run is below its first value, and that of no run is above it.
pub fn best_values_fall(description: &Description) -> Result<bool> {
    /// The traces are rounded, so a smaller relative change counts as none.
    const TOLERANCE: f64 = 1e-5;
    let (mut falls, mut rises) = (false, false);
    for scenario in &description.scenarios {
        let (_, descents) = read_traces(description, scenario, &mut blake3::Hasher::new())?;
        for (run, descent) in scenario.runs.iter().zip(descents) {
            let best = run.best.as_ref().and_then(|best| best.y.as_f64());
            if let Some((best, &(_, first))) = best.zip(descent.first()) {
                let change = (best - first) / first.abs().max(1.0);
                falls |= change < -TOLERANCE;
                rises |= change > TOLERANCE;
            }
        }
    }
    Ok(falls && !rises)
}

/// Returns the name of a scenario's trace file and the descent of each run. The file's bytes are
/// added to `digest`.
fn read_traces(
    description: &Description,
    scenario: &IohScenario,
    digest: &mut blake3::Hasher,
) -> Result<(String, Vec<Descent>)> {
    let relative = scenario.path.replace('\\', "/");
    let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !Path::new(&relative).components().all(is_inside) {
        return Err(Error::Input(format!(
            "{} names `{relative}`, which is outside its folder; move the traces there",
            description.path.display()
        )));
    }
    let path = description.path.with_file_name(relative);
    let (name, bytes) = (path.display().to_string(), read_file(&path)?);
    digest.update(&scenario.dimension.to_le_bytes()).update(&bytes);
    let text = decode(&name, &bytes).map_err(Error::Input)?;
    match parse(&text, description.direction()) {
        Ok(descents) => Ok((name, descents)),
        Err(why) => Err(Error::Input(format!("{name}, {why}"))),
    }
}

/// Returns the runs of a scenario, each with its descent. The bytes of the traces are added to
/// `digest`, and any warning to `notes`.
pub fn read(
    description: &Description,
    scenario: &IohScenario,
    digest: &mut blake3::Hasher,
    notes: &mut Vec<String>,
) -> Result<Vec<IohRun>> {
    let (name, descents) = read_traces(description, scenario, digest)?;
    let direction = description.direction();
    let (found, described) = (descents.len(), scenario.runs.len());
    // A run enters the description only when it ends. The `zip` below drops the extra trace.
    if found == described + 1 {
        notes.push(format!("{name}: the last run has not ended, and is left out."));
    } else if found != described {
        return Err(Error::Input(format!(
            "{name} has {}, but {} describes {described}; write both again",
            plural(found, "run"),
            description.path.display()
        )));
    }
    let run = |(outline, mut descent): (&RunOutline, Descent)| {
        if let Some((evaluation, cost)) =
            outline.best.as_ref().and_then(|best| Some((best.evals, best.y.as_f64()?)))
        {
            // The description has the best value exactly. It replaces the rounded points of the
            // trace that seem as good or better.
            descent.retain(|point| {
                point.0 < evaluation && direction.badness(point.1) > direction.badness(cost)
            });
            descent.push((evaluation, cost));
        }
        let evaluations = outline.evals.max(descent.last().map_or(0, |last| last.0)) as f64;
        IohRun { instance: outline.instance.0.clone(), evaluations, descent }
    };
    Ok(scenario.runs.iter().zip(descents).map(run).collect())
}

/// Returns the descent of each run in a trace file. An error message starts with the line number.
fn parse(text: &str, direction: Direction) -> Result<Vec<Descent>, String> {
    let (mut descents, mut column) = (Vec::<Descent>::new(), 1);
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.starts_with(|first: char| !first.is_ascii_digit()) {
            // The older formats have the best value so far in their third column.
            column = line.split_whitespace().position(|title| title == "raw_y").unwrap_or(2);
            descents.push(Vec::new());
            continue;
        }
        let mut cells = line.split_ascii_whitespace();
        let Some(count) = cells.next() else { continue };
        // The first cell has been taken already, so the column's index is one less.
        let cost = cells.nth(column.max(1) - 1).and_then(|cell| cell.parse::<f64>().ok());
        let (Some(descent), Ok(evaluation), Some(cost)) =
            (descents.last_mut(), count.parse::<f64>(), cost)
        else {
            return Err(format!(
                "line {number}: below a header, each line needs a count of evaluations and a \
                 value; write the file again"
            ));
        };
        let best = descent.last().map_or(f64::INFINITY, |best| direction.badness(best.1));
        if descent.last().is_some_and(|best| best.0 > evaluation as u64) {
            return Err(format!(
                "line {number}: the evaluations go back; start each run with a header"
            ));
        } else if direction.badness(cost) < best {
            descent.push((evaluation as u64, cost));
        }
    }
    Ok(descents)
}
