//! Stored trials as IOHprofiler files: a folder for each solver, and in it a description and a
//! data file for each problem.

use std::collections::HashMap;
use std::path::Path;

use serde_json::json;

use super::plot::slug;
use crate::error::Result;
use crate::experiment::{ProblemCell, SolverCell};
use crate::model::Outcome;
use crate::model::metric::Direction;
use crate::store::Index;
use crate::store::atomic::{self, AtomicFile};

/// Exports the complete rounds. Returns the runs written, and the trials that have no cost.
pub fn export(index: &Index<'_>, folder: &Path) -> Result<(usize, usize)> {
    let (mut written, mut skipped) = (0, 0);
    let mut numbers = HashMap::new();
    let (mut reader, rounds) = (index.reader(), index.complete_rounds() as usize);
    for (function, problem) in (1..).zip(&index.plan.problems) {
        for solver in problem.solvers.iter() {
            let next = numbers.len() + 1;
            let number = *numbers.entry(&solver.label).or_insert(next);
            let folder = folder.join(format!("{number}-{}", slug(&solver.label)));
            let name = format!("f{function}_{}", slug(&problem.label));
            let dimension = problem.instances[0].problem.scale().unwrap_or(1.0) as u64;
            let path = format!("data_{name}/IOHprofiler_f{function}_DIM{dimension}.dat");
            atomic::create_folder(&folder.join(format!("data_{name}")))?;
            let mut data = AtomicFile::create(&folder.join(&path))?;
            let mut runs = Vec::new();
            for (instance, series) in (1..).zip(problem.series(solver)) {
                for slot in index.slots_of(series).take(rounds).filter(|&slot| index.has(slot)) {
                    let Some(points) =
                        reader.get(slot)?.and_then(|record| improvements(&record.outcome))
                    else {
                        skipped += 1;
                        continue;
                    };
                    let lines: String =
                        points.iter().map(|(at, cost)| format!("{at} {cost}\n")).collect();
                    data.put(format!("evaluations raw_y\n{lines}").as_bytes())?;
                    let (last, lowest) = points[points.len() - 1];
                    let found =
                        points.iter().find(|point| point.1 == lowest).map_or(last, |point| point.0);
                    let best = json!({ "evals": found, "y": lowest, "x": [] });
                    runs.push(json!({ "instance": instance, "evals": last, "best": best }));
                }
            }
            written += runs.len();
            if !runs.is_empty() {
                data.commit(false)?;
                let scenario = json!({ "dimension": dimension, "path": path, "runs": runs });
                atomic::write(
                    &folder.join(format!("IOHprofiler_{name}.json")),
                    description(function, problem, solver, scenario),
                )?;
            }
        }
    }
    Ok((written, skipped))
}

fn description(
    function: u32,
    problem: &ProblemCell,
    solver: &SolverCell,
    scenario: serde_json::Value,
) -> String {
    let description = json!({
        "version": "0.3.3",
        "suite": "trialgrid",
        "function_id": function,
        "function_name": problem.label,
        "maximization": problem.direction == Direction::Higher,
        "algorithm": { "name": solver.label, "info": solver.kind },
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [scenario],
    });
    description.to_string()
}

/// The lowest cost so far, from evaluation 1 to the last. Readers tell runs apart by that 1.
fn improvements(outcome: &Outcome) -> Option<Vec<(u64, f64)>> {
    let mut points = vec![(1, outcome.trace.first().map(|point| point.1).or(outcome.cost)?)];
    let end = outcome.evaluations.map(|last| (last, f64::INFINITY));
    for (at, cost) in outcome.trace.iter().copied().chain(end) {
        let (previous, lowest) = points[points.len() - 1];
        if at > previous && (cost < lowest || Some(at) == outcome.evaluations) {
            points.push((at, cost.min(lowest)));
        }
    }
    Some(points)
}
