//! Reads the stored trials of a results directory into a [`Dataset`], with notes on anything that a
//! reader of the results should know. This file walks the plan, and `cell` builds each cell.
//!
//! A *cell* is one configuration of a solver on one problem. A *series* is the trials of one cell
//! on one instance. A *slot* is the position of a trial in the plan. A *round* is one repetition of
//! every series. A *monitor* holds the state of the stopping rule on one problem.

mod cell;

use std::collections::BTreeSet;

pub use cell::{TRACES_PER_CELL, coarse};

use self::cell::CellBuilder;
use super::adaptive::Follower;
use super::dataset::{Cell, Dataset, GapRule, KnownInstance, ProblemData};
use super::meaning::Declaration;
use super::metric_limit::{AnalysedExtras, MetricLimit, analysed_extras};
use super::monitor::Monitor;
use super::{anytime, conditions, meaning, times};
use crate::error::Result;
use crate::experiment::{AnalysisSettings, InstanceCell, ProblemCell, Series, Stop};
use crate::model::metric::GAP;
use crate::store::{Index, Manifest, Record, TrialColumns};
use crate::text::{grouped, listed, plural};

/// With more trials than this, the order in which they ended is kept only if the experiment is
/// about times.
const MOST_POSITIONS: usize = 100_000;

/// Reads the stored trials in plan order. The dataset gets only complete rounds of repetitions,
/// because in a broken-off round the quick successes are overrepresented.
pub fn gather(index: &Index<'_>, manifest: &Manifest) -> Result<Dataset> {
    gather_visiting(index, manifest, &mut |_, _| Ok(()))
}

/// Like [`gather`], and `visit` sees each trial, also those of a broken-off round.
pub fn gather_visiting<'a>(
    index: &Index<'a>,
    manifest: &Manifest,
    visit: &mut dyn FnMut(Series<'a>, &Record) -> Result<()>,
) -> Result<Dataset> {
    let mut dataset = with_tuning(read_trials(MetricLimit::Limited, index, visit)?, manifest);
    dataset.machines.add_manifest(manifest);
    dataset.warnings.splice(0..0, conditions::warnings(&dataset));
    let declared_in = Declaration::of(index.plan);
    let note = meaning::direction_note(&dataset.problems, &dataset.settings, declared_in);
    dataset.warnings.splice(0..0, note);
    dataset.title = manifest.experiment.file.trim_end_matches(".toml").to_owned();
    Ok(dataset)
}

/// Adds the summary of any tuning in `manifest` to `dataset`. For a finished search it replaces the
/// trials: results have decided which of them ran, so no test holds for them.
pub fn with_tuning(mut dataset: Dataset, manifest: &Manifest) -> Dataset {
    let tuning = manifest.tuning.clone();
    dataset.problems.iter_mut().for_each(|problem| problem.is_tuned = tuning.is_some());
    match manifest.is_finished_search() {
        true => Dataset { tuning, settings: dataset.settings, ..Dataset::default() },
        false => Dataset { tuning, ..dataset },
    }
}

/// Like [`gather`], but needs no manifest, and so adds no title and no warnings about times or
/// directions. `limit` says whether the number of metrics is limited.
pub fn gather_with(limit: MetricLimit, index: &Index<'_>) -> Result<Dataset> {
    read_trials(limit, index, &mut |_, _| Ok(()))
}

fn read_trials<'a>(
    limit: MetricLimit,
    index: &Index<'a>,
    visit: &mut dyn FnMut(Series<'a>, &Record) -> Result<()>,
) -> Result<Dataset> {
    let plan = index.plan;
    let rounds = index.complete_rounds();
    let (columns, cell_count) = (TrialColumns::of(index), plan.cell_count());
    let mut reader = index.reader();
    let mut dataset = Dataset { settings: plan.analysis.clone(), ..Dataset::default() };
    dataset.parameters = columns.parameter_names().collect();
    let AnalysedExtras { names: extras, note } = analysed_extras(index, limit)?;
    dataset.notes.extend(note);
    dataset.warnings.extend(hidden_gap_warning(index));
    dataset.notes.extend(note_on_varying_programs(index));
    let mut monitors = Vec::new();
    if let Some((stop, mut follower)) = plan.stop.as_ref().zip(Follower::new(index)) {
        follower.advance(index, |slot| index.has(slot))?;
        monitors = follower.monitors;
        dataset.settings.metrics = vec![stop.metric.clone()];
        // The findings of the rule `faster` explain it themselves.
        let needs_note = !stop.rule.is_faster() || index.missing() > 0;
        dataset.notes.extend(needs_note.then(|| stopping_note(stop, &monitors, index)));
    }
    // The order in which trials ended shows whether two cells were interleaved, so that their times
    // are comparable.
    let keeps_positions = plan.takes_turns() || index.slots() <= MOST_POSITIONS;
    let (mut monitors, mut thinned_count) = (monitors.into_iter(), 0);
    for problem in &plan.problems {
        let mut data = describe(problem, &extras, &plan.analysis);
        // A rule that cannot decide within its ceiling has run a fixed number of trials.
        let could_stop = |monitor: &Monitor| {
            monitor.needs_more_than_ceiling().is_none() || monitor.next_round().is_some()
        };
        data.monitor = monitors.next().filter(could_stop);
        let mut builder = CellBuilder::new(plan, cell_count, problem, &data, &columns);
        for solver in problem.solvers.iter() {
            let analysed = problem
                .series(solver)
                .flat_map(|series| index.slots_of(series).take(rounds as usize));
            let mut cell =
                builder.begin(solver, analysed.clone().filter(|&slot| index.has(slot)).count());
            for (instance, series) in (0..).zip(problem.series(solver)) {
                for slot in index.slots_of(series) {
                    let Some(record) = reader.get_for(series, slot)? else { continue };
                    visit(series, record)?;
                    if record.repetition <= rounds {
                        dataset.machines.of_trials.extend(record.machine);
                        thinned_count +=
                            usize::from(builder.reads_traces() && !record.has_exact_trace());
                        builder.add(&mut cell, (instance, series), record);
                    }
                }
            }
            // A parameter search notices an ignored seed by itself.
            let is_searched = plan.listing.searched.is_some();
            let gets_seed = solver.traits.is_program() && solver.traits.takes_seed();
            if gets_seed && rounds > 2 && !cell.varies && !is_searched {
                dataset.warnings.push(format!(
                    "{} gives the same result for every seed on {}. If it is meant to be random, \
                     check that it uses the seed. If not, set `deterministic` to true.",
                    solver.label, problem.label
                ));
            }
            let mut cell = builder.finish(cell);
            if let Some(cell) = cell.as_mut().filter(|_| keeps_positions) {
                cell.times.positions = analysed.filter_map(|slot| index.position(slot)).collect();
                cell.times.positions.sort_unstable();
            }
            data.cells.extend(cell);
        }
        data.has_success |= data.cells.iter().any(Cell::tells_success);
        meaning::settle_for_run(&mut data, &dataset.settings);
        anytime::add_measures(&mut data, &dataset.settings);
        times::add_measures(&mut data, &dataset.settings);
        if let Some(monitor) = &data.monitor {
            // The rule saw only the first round when it took its direction, and has kept to it.
            let followed = data.measures.iter_mut().find(|m| m.name == dataset.settings.metrics[0]);
            followed.into_iter().for_each(|measure| measure.direction = monitor.direction);
        }
        // A problem is left out until every solver has trials on it.
        dataset.problems.extend((data.cells.len() == problem.solvers.len()).then_some(data));
    }
    if thinned_count > 0 {
        dataset.notes.push(thinned_traces_note(thinned_count));
    }
    if rounds < plan.repetitions {
        dataset.notes.push(partial_results_note(index, rounds));
    }
    Ok(dataset)
}

fn thinned_traces_note(thinned_count: usize) -> String {
    format!(
        "{} stored with a thinned trace, so its hitting times may be up to 2% of the \
         evaluations late, and its costs at fixed budgets as much behind. `run --fresh` stores \
         traces whole, up to a million points.",
        match thinned_count {
            1 => "One trial is".to_owned(),
            _ => format!("Each of {} is", plural(thinned_count, "trial")),
        }
    )
}

fn partial_results_note(index: &Index<'_>, rounds: u32) -> String {
    format!(
        "Partial results: {} of {} are done. The analysis takes only repetitions that every \
         solver has finished on every instance: {}.",
        grouped(index.done() as u64),
        plural(index.slots(), "trial"),
        plural(rounds, "complete round"),
    )
}

fn note_on_varying_programs(index: &Index<'_>) -> Option<String> {
    let varying = index.input_sets.varying_programs();
    let solvers = index.plan.problems.iter().flat_map(|problem| {
        problem
            .solvers
            .iter()
            .filter(|solver| !varying.is_empty() && varying.contains(&problem.program_key(solver)))
    });
    let names = Vec::from_iter(solvers.map(|solver| &solver.name).collect::<BTreeSet<_>>());
    (!names.is_empty()).then(|| {
        format!(
            "The results of {} cannot be reproduced from their seeds: a trial that ran twice, each \
             time in a new process, gave different results. Look for a clock, for threads, or for \
             a generator that gets no seed.",
            listed(&names, "and")
        )
    })
}

/// Warns if a program reports a `gap`, which the gap to the best known value hides.
fn hidden_gap_warning(index: &Index<'_>) -> Option<String> {
    let has_best_known = |problem: &ProblemCell| {
        problem.has_commands()
            && problem.instances.iter().any(|instance| instance.best_known.is_some())
    };
    (index.extras.contains(GAP) && index.plan.problems.iter().any(has_best_known)).then(|| {
        "A program reports a `gap`, but the column has the one from `best_known`. To see the \
         program's, remove that key; nothing runs again."
            .to_owned()
    })
}

/// Says how many trials the stopping rule used, and what its results hold for.
fn stopping_note(stop: &Stop, monitors: &[Monitor], index: &Index<'_>) -> String {
    let (done, ceiling) = (index.done() as u64, index.slots() as u64);
    let spent = format!("{} of at most {}", grouped(done), plural(ceiling, "trial"));
    let state = match index.missing() {
        0 => format!("The stopping rule used {spent}, and saved {}.", grouped(ceiling - done)),
        _ => format!("Partial results: the stopping rule has looked at {spent}."),
    };
    if stop.rule.is_faster() {
        return state;
    } else if let Some(least) = monitors.iter().find_map(Monitor::needs_more_than_ceiling) {
        return format!(
            "{state} It cannot stop before {} of each cell, so that a bad run which comes once in \
             twenty has shown up. With a lower ceiling, the tests are those of a run without a \
             rule.",
            plural(least, "trial")
        );
    }
    let tails = " They allow for bad runs that come once in twenty, but not for rarer ones.";
    format!(
        "{state} Only {} has intervals and verdicts: confidence sequences, which hold wherever one \
         stops.{}",
        stop.metric,
        if stop.metric == "success" { "" } else { tails }
    )
}

/// Makes the data of a problem, without any cells yet.
fn describe(
    problem: &ProblemCell,
    extras: &BTreeSet<String>,
    settings: &AnalysisSettings,
) -> ProblemData {
    let size = |instance: &InstanceCell| instance.problem.scale();
    let first_size = problem.instances.first().and_then(size);
    let known = |instance: &InstanceCell| KnownInstance {
        name: instance.name.clone(),
        size: size(instance),
        best_known: instance
            .best_known
            .map(|value| (value, GapRule::Instance(instance.problem.clone()))),
    };
    ProblemData {
        label: problem.label.clone(),
        axes: problem.axes.clone(),
        suite: problem.instances.first().and_then(|first_size| first_size.problem.place_in_suite()),
        known_instances: problem.instances.iter().map(known).collect(),
        targets: settings.anytime.targets(problem),
        name: problem.name.clone(),
        repeats: problem.is_duplicate,
        size: first_size
            .filter(|_| problem.instances.iter().all(|instance| size(instance) == first_size)),
        has_success: problem.has_target(),
        samples: problem.samples,
        measures: meaning::metrics_of(problem, extras.iter()),
        ..ProblemData::default()
    }
}
