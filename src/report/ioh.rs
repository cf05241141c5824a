//! Writes stored trials in the format of IOHprofiler, for `trialgrid export --ioh`. Each solver
//! configuration gets a folder. In it, each problem has a JSON description, and a data file for
//! each dimension (a "scenario"), in which each trial is a "run".
//!
//! A series is all trials of one solver configuration on one instance, and a slot is a trial's
//! position in the store's index. The `Supplement` in a description holds what trialgrid needs to
//! read the files back, and the format has no place for.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use serde_json::json;

use super::plot::slug;
use crate::analysis::dataset::Dataset;
use crate::analysis::traced::Traced;
use crate::analysis::{MetricLimit, gather_with, group_by};
use crate::error::Result;
use crate::experiment::{Plan, ProblemCell, Series, SolverCell};
use crate::import::Supplement;
use crate::model::metric::Direction;
use crate::model::{Outcome, SuiteEntry};
use crate::store::atomic::{self, AtomicFile};
use crate::store::{Index, Record, RecordReader};

/// Counts of the exported trials, for the messages to the user.
#[derive(Default)]
pub struct Exported {
    pub written: usize,
    /// The trials that were left out, as the format cannot hold a run without a cost.
    pub without_cost: usize,
    /// The written trials of external programs that did not report their evaluations.
    pub uncounted: usize,
}

/// Writes the trials into `folder`, but only the repetitions that every series has completed.
pub fn export(index: &Index<'_>, folder: &Path) -> Result<Exported> {
    let mut exporter = Exporter {
        index,
        reader: index.reader(),
        repetitions: index.complete_rounds() as usize,
        exported: Exported::default(),
        written: HashMap::new(),
    };
    let dataset = gather_with(MetricLimit::Limited, index)?;
    let mut solver_numbers = HashMap::new();
    for function in functions(index.plan) {
        let name = format!("f{}_{}", function.number, slug(&function.name));
        // The problems of a function are of one kind, and so share their solvers.
        for solver in function.problems[0].solvers.iter() {
            let next_number = solver_numbers.len() + 1;
            let solver_number = *solver_numbers.entry(&solver.label).or_insert(next_number);
            let folder = folder.join(format!("{solver_number}-{}", slug(&solver.label)));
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
                let mut supplement = Supplement::new(solver_number, &dataset.settings);
                exporter.describe(&function, solver, &dataset, &mut supplement);
                atomic::write(&path, description(&function, solver, scenarios, &supplement))?;
            }
        }
    }
    Ok(exporter.exported)
}

/// A function in IOHprofiler's sense: a problem, or one function of a suite in all its dimensions.
struct IohFunction<'a> {
    suite: &'static str,
    number: u32,
    name: String,
    problems: Vec<&'a ProblemCell>,
}

/// Groups the problems into functions. The functions of a suite keep their numbers, and other
/// problems are numbered after those, by their position in the plan.
fn functions(plan: &Plan) -> Vec<IohFunction<'_>> {
    let entry = |problem: &ProblemCell| problem.instances.first()?.problem.place_in_suite();
    let highest_in_suites =
        plan.problems.iter().filter_map(entry).map(|entry| entry.function).max().unwrap_or(0);
    let keyed = (1..).zip(&plan.problems).map(|(position, problem)| match entry(problem) {
        Some(SuiteEntry { suite, function, .. }) => {
            ((suite, function, format!("{suite} f{function}")), problem)
        }
        None => (("trialgrid", highest_in_suites + position, problem.label.clone()), problem),
    });
    let function =
        |((suite, number, name), problems)| IohFunction { suite, number, name, problems };
    group_by(keyed).into_iter().map(function).collect()
}

impl<'a> IohFunction<'a> {
    /// The distinct series of `solver`, each with its instance's number, grouped by the instance's
    /// size.
    fn by_size(&self, solver: &'a SolverCell) -> BTreeMap<u64, Vec<(u32, Series<'a>)>> {
        let (mut by_size, mut seen) = (BTreeMap::<u64, Vec<_>>::new(), HashSet::new());
        let numbered = self.problems.iter().flat_map(|problem| (1..).zip(problem.series(solver)));
        for (position, series) in numbered.filter(|numbered| seen.insert(numbered.1.key())) {
            let instance = &series.instance.problem;
            let number = instance.place_in_suite().map_or(position, |entry| entry.instance);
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
    reader: RecordReader<'a>,
    /// The number of repetitions to export of each series.
    repetitions: usize,
    exported: Exported,
    /// Maps the key of a series to where each of its trials was written: the index of the scenario
    /// and of the run in it, or `None` for a trial that was left out.
    written: HashMap<u64, Vec<Option<[usize; 2]>>>,
}

impl Exporter<'_> {
    /// Adds to `supplement` what is known of `solver` on each problem of `function`. The runs must
    /// have just been written.
    fn describe(
        &self,
        function: &IohFunction<'_>,
        solver: &SolverCell,
        dataset: &Dataset,
        supplement: &mut Supplement,
    ) {
        // A problem `repeats` if an earlier one has the very same trials.
        for &problem in function.problems.iter().filter(|problem| !problem.is_duplicate) {
            let problem_index =
                dataset.problems.iter().position(|data| data.label == problem.label);
            let Some((problem_index, data)) =
                problem_index.map(|index| (index, &dataset.problems[index]))
            else {
                continue;
            };
            let runs = problem.series(solver).filter_map(|series| self.written.get(&series.key()));
            let runs: Vec<_> = runs.flatten().copied().collect();
            for cell in data.cells.iter().filter(|cell| cell.label == solver.label) {
                supplement.describe(
                    (problem_index, problem, data),
                    cell,
                    &dataset.settings.anytime,
                    &runs,
                );
            }
        }
    }

    /// Writes the trials on `instances` to the data file at `path`, and returns the JSON
    /// description of each run. It makes no file if there are no runs.
    fn write_runs(
        &mut self,
        instances: &[(u32, Series<'_>)],
        scenario: usize,
        path: &Path,
    ) -> Result<Vec<serde_json::Value>> {
        let Self { index, reader, repetitions, exported, written } = self;
        let mut data = AtomicFile::create(path)?;
        let mut runs = Vec::new();
        for &(instance, series) in instances {
            let Series { problem, solver, .. } = series;
            let origin = if solver.traits.is_program() {
                TraceOrigin::Program
            } else {
                TraceOrigin::BuiltIn
            };
            let run_positions = written.entry(series.key()).or_default();
            for slot in index.slots_of(series).take(*repetitions).filter(|&slot| index.has(slot)) {
                let Some(Record { mut outcome, .. }) = reader.get(slot)? else { continue };
                let traced = Traced::of(series, &outcome);
                let (trace, counted) = (traced.by_evaluations().collect(), traced.evaluations());
                outcome.trace = trace;
                let is_uncounted = solver.traits.is_program() && outcome.evaluations.is_none();
                // A program that gave no count is taken to have spent its budget. In any case, the
                // count is no less than the trace shows.
                if is_uncounted {
                    outcome.evaluations = series.budget().evaluations;
                }
                outcome.evaluations = outcome.evaluations.max(counted);
                let Some(points) = improvements(&outcome, problem.direction, origin) else {
                    exported.without_cost += 1;
                    run_positions.push(None);
                    continue;
                };
                run_positions.push(Some([scenario, runs.len()]));
                exported.uncounted += usize::from(is_uncounted);
                let lines: String =
                    points.iter().map(|(at, cost)| format!("{at} {cost}\n")).collect();
                data.put(format!("evaluations raw_y\n{lines}").as_bytes())?;
                let (last, best_cost) = points[points.len() - 1];
                let best_at =
                    points.iter().find(|point| point.1 == best_cost).map_or(last, |point| point.0);
                let best = json!({ "evals": best_at, "y": best_cost, "x": [] });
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
    function: &IohFunction<'_>,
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

/// What kind of solver has made a trace.
#[derive(Clone, Copy, PartialEq)]
enum TraceOrigin {
    BuiltIn,
    Program,
}

/// The best cost so far at each improvement, from evaluation 1 to the last, or `None` for a trial
/// without a cost. Readers of the format tell runs apart by that 1, so a run whose first cost comes
/// later starts with the worst possible cost.
fn improvements(
    outcome: &Outcome,
    direction: Direction,
    origin: TraceOrigin,
) -> Option<Vec<(u64, f64)>> {
    let untraced = outcome.cost.map(|cost| (outcome.evaluations.unwrap_or(1), cost));
    let (first_at, first_cost) = outcome.trace.first().copied().or(untraced)?;
    let worst = if direction == Direction::Higher { f64::NEG_INFINITY } else { f64::INFINITY };
    let mut points = match first_at {
        0 | 1 => vec![(1, first_cost)],
        _ => vec![(1, worst), (first_at, first_cost)],
    };
    // `badness` sets a cost's sign so that lower is better.
    let is_better = |cost: f64, best: f64| direction.badness(cost) < direction.badness(best);
    // A program's final answer may improve on its trace. The trace of a built-in solver ends with
    // its answer, so its last point only repeats the best cost.
    let last_cost = outcome.cost.filter(|_| origin == TraceOrigin::Program).unwrap_or(worst);
    let end = outcome.evaluations.map(|last| (last, last_cost));
    for (at, cost) in outcome.trace.iter().copied().chain(end) {
        let (previous, best) = points[points.len() - 1];
        let point = (at.max(1), if is_better(cost, best) { cost } else { best });
        // A later point is kept if it improves or ends the run. A program may report several costs
        // at one count of evaluations, and the best of them is kept.
        if at > previous && (point.1 != best || Some(at) == outcome.evaluations) {
            points.push(point);
        } else if point.0 == previous && origin == TraceOrigin::Program {
            points.pop();
            points.push(point);
        }
    }
    Some(points)
}
