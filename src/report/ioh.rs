//! Stored trials as IOHprofiler files: a folder for each solver, and in it a description and a
//! data file for each problem.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde_json::json;

use super::plot::slug;
use crate::analysis::dataset::Dataset;
use crate::analysis::traced::Traced;
use crate::analysis::{Breadth, gather_with, group_by};
use crate::error::Result;
use crate::experiment::{Plan, ProblemCell, Series, SolverCell};
use crate::import::Supplement;
use crate::model::metric::Direction;
use crate::model::{Outcome, SuiteEntry};
use crate::store::atomic::{self, AtomicFile};
use crate::store::{Index, Reader, Record};

/// How many trials went which way.
#[derive(Default)]
pub struct Exported {
    pub written: usize,
    /// Left out, as the format cannot hold them.
    pub without_cost: usize,
    /// Commands that are written without having said how many evaluations they made.
    pub uncounted: usize,
}

/// Exports the complete rounds.
pub fn export(index: &Index<'_>, folder: &Path) -> Result<Exported> {
    let mut exporter = Exporter {
        index,
        reader: index.reader(),
        rounds: index.complete_rounds() as usize,
        exported: Exported::default(),
        written: HashMap::new(),
    };
    let dataset = gather_with(Breadth::Limited, index, |_, _| Ok(()))?;
    let mut numbers = HashMap::new();
    for function in functions(index.plan) {
        let name = format!("f{}_{}", function.number, slug(&function.name));
        // The problems of a function are of one kind, and so share their solvers.
        for solver in function.problems[0].solvers.iter() {
            let next = numbers.len() + 1;
            let number = *numbers.entry(&solver.label).or_insert(next);
            let folder = folder.join(format!("{number}-{}", slug(&solver.label)));
            atomic::create_folder(&folder.join(format!("data_{name}")))?;
            let mut scenarios = Vec::new();
            exporter.written.clear();
            for (dimension, instances) in function.by_size(solver) {
                let path =
                    format!("data_{name}/IOHprofiler_f{}_DIM{dimension}.dat", function.number);
                let runs = exporter.write_runs(&instances, scenarios.len(), &folder.join(&path))?;
                if !runs.is_empty() {
                    scenarios.push(json!({ "dimension": dimension, "path": path, "runs": runs }));
                }
            }
            if !scenarios.is_empty() {
                let path = folder.join(format!("IOHprofiler_{name}.json"));
                let mut supplement = Supplement::new(number, &dataset.settings);
                exporter.describe(&function, solver, &dataset, &mut supplement);
                atomic::write(&path, description(&function, solver, scenarios, &supplement))?;
            }
        }
    }
    Ok(exporter.exported)
}

/// What IOHprofiler calls so: a problem, or one function of a suite in all its dimensions.
struct Function<'a> {
    suite: &'static str,
    number: u32,
    name: String,
    problems: Vec<&'a ProblemCell>,
}

/// A suite keeps its own numbers. Other problems are numbered by their place, after those.
fn functions(plan: &Plan) -> Vec<Function<'_>> {
    let entry = |problem: &ProblemCell| problem.instances.first()?.problem.place_in_suite();
    let taken = plan.problems.iter().filter_map(entry).map(|own| own.function).max().unwrap_or(0);
    let keyed = (1..).zip(&plan.problems).map(|(place, problem)| match entry(problem) {
        Some(SuiteEntry { suite, function, .. }) => {
            ((suite, function, format!("{suite} f{function}")), problem)
        }
        None => (("trialgrid", taken + place, problem.label.clone()), problem),
    });
    let function = |((suite, number, name), problems)| Function { suite, number, name, problems };
    group_by(keyed).into_iter().map(function).collect()
}

impl<'a> Function<'a> {
    /// The series of `solver`, each once and with the number of its instance.
    fn by_size(&self, solver: &'a SolverCell) -> BTreeMap<u64, Vec<(u32, Series<'a>)>> {
        let (mut by_size, mut seen) = (BTreeMap::<u64, Vec<_>>::new(), HashSet::new());
        let numbered = self.problems.iter().flat_map(|problem| (1..).zip(problem.series(solver)));
        for (place, series) in numbered.filter(|own| seen.insert(own.1.key())) {
            let instance = &series.instance.problem;
            let number = instance.place_in_suite().map_or(place, |entry| entry.instance);
            by_size
                .entry(instance.scale().unwrap_or(1.0) as u64)
                .or_default()
                .push((number, series));
        }
        by_size
    }
}

struct Exporter<'a> {
    index: &'a Index<'a>,
    reader: Reader<'a>,
    rounds: usize,
    exported: Exported,
    /// By the key of a series: the scenario and the place of each of its trials that has a run.
    written: HashMap<u64, Vec<Option<[usize; 2]>>>,
}

impl Exporter<'_> {
    /// Adds the cells of `solver`, whose runs have just been written.
    fn describe(
        &self,
        function: &Function<'_>,
        solver: &SolverCell,
        dataset: &Dataset,
        supplement: &mut Supplement,
    ) {
        for &problem in function.problems.iter().filter(|problem| !problem.repeats) {
            let place = dataset.problems.iter().position(|own| own.label == problem.label);
            let Some((place, data)) = place.map(|own| (own, &dataset.problems[own])) else {
                continue;
            };
            let runs = problem.series(solver).filter_map(|series| self.written.get(&series.key()));
            let runs: Vec<_> = runs.flatten().copied().collect();
            for cell in data.cells.iter().filter(|cell| cell.label == solver.label) {
                supplement.describe(
                    (place, problem, data),
                    cell,
                    &dataset.settings.milestones,
                    &runs,
                );
            }
        }
    }

    /// Writes the trials on these numbered instances, if there are any, and describes each.
    fn write_runs(
        &mut self,
        instances: &[(u32, Series<'_>)],
        scenario: usize,
        path: &Path,
    ) -> Result<Vec<serde_json::Value>> {
        let Self { index, reader, rounds, exported, written } = self;
        let mut data = AtomicFile::create(path)?;
        let mut runs = Vec::new();
        for &(instance, series) in instances {
            let Series { problem, solver, .. } = series;
            let source =
                if solver.traits.is_external() { Source::Program } else { Source::BuiltIn };
            let places = written.entry(series.key()).or_default();
            for slot in index.slots_of(series).take(*rounds).filter(|&slot| index.has(slot)) {
                let Some(Record { mut outcome, .. }) = reader.get(slot)? else { continue };
                let traced = Traced::of(series, &outcome);
                let (trace, counted) = (traced.by_evaluations().collect(), traced.evaluations());
                outcome.trace = trace;
                let is_uncounted = solver.traits.is_external() && outcome.evaluations.is_none();
                if is_uncounted {
                    outcome.evaluations = series.budget().evaluations;
                }
                outcome.evaluations = outcome.evaluations.max(counted);
                let Some(points) = improvements(&outcome, problem.direction, source) else {
                    exported.without_cost += 1;
                    places.push(None);
                    continue;
                };
                places.push(Some([scenario, runs.len()]));
                exported.uncounted += usize::from(is_uncounted);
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
        exported.written += runs.len();
        if !runs.is_empty() {
            data.commit()?;
        }
        Ok(runs)
    }
}

fn description(
    function: &Function<'_>,
    solver: &SolverCell,
    scenarios: Vec<serde_json::Value>,
    supplement: &Supplement,
) -> String {
    let description = json!({
        "version": "0.3.3",
        "suite": function.suite,
        "function_id": function.number,
        "function_name": function.name,
        "maximization": function.problems[0].direction == Direction::Higher,
        "algorithm": { "name": solver.label, "info": solver.kind },
        "attributes": ["evaluations", "raw_y"],
        "scenarios": scenarios,
        "trialgrid": supplement,
    });
    description.to_string()
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    BuiltIn,
    Program,
}

/// The best cost so far, from evaluation 1 to the last. Readers tell runs apart by that 1, so a
/// run whose first known cost comes later starts with the worst cost that there is.
fn improvements(
    outcome: &Outcome,
    direction: Direction,
    source: Source,
) -> Option<Vec<(u64, f64)>> {
    let untraced = outcome.cost.map(|cost| (outcome.evaluations.unwrap_or(1), cost));
    let (first_at, first_cost) = outcome.trace.first().copied().or(untraced)?;
    let worst = if direction == Direction::Higher { f64::NEG_INFINITY } else { f64::INFINITY };
    let mut points = match first_at {
        0 | 1 => vec![(1, first_cost)],
        _ => vec![(1, worst), (first_at, first_cost)],
    };
    let is_better = |cost: f64, best: f64| direction.badness(cost) < direction.badness(best);
    // A program's reply may improve on its last report. A built-in trace ends with the answer.
    let last_cost = outcome.cost.filter(|_| source == Source::Program).unwrap_or(worst);
    let end = outcome.evaluations.map(|last| (last, last_cost));
    for (at, cost) in outcome.trace.iter().copied().chain(end) {
        let (previous, best) = points[points.len() - 1];
        let point = (at.max(1), if is_better(cost, best) { cost } else { best });
        if at > previous && (point.1 != best || Some(at) == outcome.evaluations) {
            points.push(point);
        } else if point.0 == previous && source == Source::Program {
            points.pop();
            points.push(point);
        }
    }
    Some(points)
}
