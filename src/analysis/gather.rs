//! From stored trials to a [`Dataset`].

use std::collections::BTreeSet;

use super::adaptive::Follower;
use super::breadth::{Breadth, analysed_extras};
use super::dataset::{Cell, Dataset, Example, ProblemData};
use super::meaning;
use crate::error::Result;
use crate::experiment::{InstanceCell, ProblemCell, Series, Settings, SolverCell, Stop};
use crate::model::metric::{Field, GAP};
use crate::model::{Curve, Metric, Outcome, Status};
use crate::store::{Index, Record};
use crate::text::{grouped, listed, plural};

/// About this many traces are kept in all, and at most `TRACES_PER_CELL` of one cell.
const TRACES: usize = 50_000;
const TRACES_PER_CELL: usize = 200;
/// A plot cannot show more points than these.
const TRACE_POINTS: usize = 4_000;
const CURVE_POINTS: usize = 160;
const CURVES_PER_TRIAL: usize = 8;
/// Beyond this many cells the report shows no solutions.
const CELLS_WITH_EXAMPLES: usize = 5_000;
/// A fixed strategy with this many trials needs no blocks: its trials are blocks enough.
const TRIALS_WITH_BLOCKS: usize = 10_000;

/// Reads the stored trials in plan order. `visit` sees each one; the dataset gets only complete
/// rounds of repetitions, because in a broken-off round the quick successes are overrepresented.
pub fn gather<'a>(
    index: &Index<'a>,
    visit: impl FnMut(Series<'a>, &Record) -> Result<()>,
) -> Result<Dataset> {
    gather_with(Breadth::Limited, index, visit)
}

pub fn gather_with<'a>(
    breadth: Breadth,
    index: &Index<'a>,
    mut visit: impl FnMut(Series<'a>, &Record) -> Result<()>,
) -> Result<Dataset> {
    let plan = index.plan;
    let rounds = index.complete_rounds();
    let traces = (TRACES / plan.cell_count()).min(TRACES_PER_CELL);
    let mut reader = index.reader();
    let mut dataset = Dataset { settings: plan.analysis.clone(), ..Dataset::default() };
    let (extras, limit_note) = analysed_extras(index, breadth)?;
    dataset.notes.extend(limit_note);
    dataset.warnings.extend(hidden_gap_warning(index));
    let mut monitors = Vec::new();
    if let Some((stop, mut follower)) = plan.stop.as_ref().zip(Follower::new(index)) {
        follower.advance(index, |slot| index.has(slot))?;
        monitors = follower.monitors;
        dataset.settings.metrics = vec![stop.metric.clone()];
        dataset.notes.push(stopping_note(stop, index));
    }
    let mut monitors = monitors.into_iter();
    for problem in &plan.problems {
        let mut data = ProblemData { monitor: monitors.next(), ..describe(problem, &extras) };
        for solver in problem.solvers.iter() {
            let analysed = problem
                .series(solver)
                .flat_map(|series| index.slots_of(series).take(rounds as usize));
            let trials = analysed.filter(|&slot| index.has(slot)).count();
            let mut cell = Gathering::new(problem, solver, &data.measures, trials, traces);
            for (instance, series) in (0..).zip(problem.series(solver)) {
                for slot in index.slots_of(series) {
                    let Some(mut record) = reader.get(slot)? else { continue };
                    // Problems that share a trial may differ in their best known values.
                    record.outcome.gap = series.instance.gap(record.outcome.cost);
                    visit(series, &record)?;
                    if record.repetition <= rounds {
                        cell.add(series, instance, record);
                    }
                }
            }
            if solver.traits.takes_seed && rounds > 2 && !cell.varies {
                dataset.warnings.push(format!(
                    "{} takes a seed but gives the same result for every one on {}. Check that it \
                     uses the seed, or set `deterministic = true`.",
                    solver.label, problem.label
                ));
            }
            cell.shown.take_if(|_| plan.cell_count() > CELLS_WITH_EXAMPLES);
            data.cells.extend((cell.cell.trials() > 0).then(|| cell.finish()));
        }
        data.has_success |= data.cells.iter().any(Cell::tells_success);
        meaning::settle_for_run(&mut data, &dataset.settings);
        if let Some(monitor) = &data.monitor {
            // The rule saw only the first round when it took its direction, and has kept to it.
            let followed = data.measures.iter_mut().find(|m| m.name == dataset.settings.metrics[0]);
            followed.into_iter().for_each(|measure| measure.direction = monitor.direction);
        }
        let warning = direction_warning(&data, &dataset.settings);
        if warning.as_ref().is_some_and(|new| !dataset.warnings.contains(new)) {
            dataset.warnings.splice(0..0, warning);
        }
        dataset.problems.extend((data.cells.len() == problem.solvers.len()).then_some(data));
    }
    if rounds < plan.repetitions {
        dataset.notes.push(format!(
            "Partial results: {} of {} are done. The analysis takes only repetitions that every \
             solver has finished on every instance: {}.",
            grouped(index.done() as u64),
            plural(index.slots(), "trial"),
            plural(rounds, "complete round"),
        ));
    }
    Ok(dataset)
}

fn hidden_gap_warning(index: &Index<'_>) -> Option<String> {
    let has_table = |problem: &ProblemCell| {
        problem.has_commands() && problem.instances.iter().any(|own| own.best_known.is_some())
    };
    (index.extras.contains(GAP) && index.plan.problems.iter().any(has_table)).then(|| {
        "A program reports a `gap`, but the column has the one from `best_known`. To see the \
         program's, remove that key; nothing runs again."
            .to_owned()
    })
}

fn direction_warning(problem: &ProblemData, settings: &Settings) -> Option<String> {
    let doubtful = meaning::doubtful_directions(problem, settings);
    (!doubtful.is_empty()).then(|| {
        format!(
            "The problem's `maximize` is about the cost, so lower is taken to be better for {}. To \
             say which is, list each under `maximize` or `minimize` in [analysis].",
            listed(&doubtful, "and")
        )
    })
}

fn stopping_note(stop: &Stop, index: &Index<'_>) -> String {
    let (done, ceiling) = (index.done() as u64, index.slots() as u64);
    let spent = format!("{} of at most {}", grouped(done), plural(ceiling, "trial"));
    let state = match index.missing() {
        0 => format!("The stopping rule used {spent}, and saved {}.", grouped(ceiling - done)),
        _ => format!("Partial results: the stopping rule has looked at {spent}."),
    };
    let is_listed = !stop.adds_instances
        && index.plan.problems.iter().any(|problem| problem.instances.len() > 1);
    let listing = "The conclusions are about these very instances, not about others like them.";
    let tails = "They assume nearly normal values; rare extreme ones that have not come yet would \
                 spoil them.";
    let method = format!(
        "Only {} has intervals and verdicts: confidence sequences, which hold wherever one stops.",
        stop.metric
    );
    let caveats = [(stop.metric != "success").then_some(tails), is_listed.then_some(listing)];
    [state.as_str(), &method]
        .into_iter()
        .chain(caveats.into_iter().flatten())
        .collect::<Vec<_>>()
        .join(" ")
}

fn describe(problem: &ProblemCell, extras: &BTreeSet<String>) -> ProblemData {
    let size = |instance: &InstanceCell| instance.problem.scale();
    let first = problem.instances.first().and_then(size);
    ProblemData {
        label: problem.label.clone(),
        name: problem.name.clone(),
        repeats: problem.repeats,
        size: first.filter(|_| problem.instances.iter().all(|instance| size(instance) == first)),
        has_success: problem.has_target(),
        samples: problem.samples,
        measures: meaning::metrics_of(problem, extras.iter()),
        ..ProblemData::default()
    }
}

/// About `most` of `points`, evenly spread, and the last.
fn thinned<T: Copy>(points: &[T], most: usize) -> Vec<T> {
    let Some((last, others)) = points.split_last() else { return Vec::new() };
    others.iter().step_by(points.len().div_ceil(most)).chain([last]).copied().collect()
}

struct Gathering<'a> {
    cell: Cell,
    sampled_measures: usize,
    trace_stride: usize,
    fields: Vec<Field>,
    /// For a command: its latest outcome, and whether two on one instance have differed.
    latest: Option<(u32, Outcome)>,
    varies: bool,
    cpu_nanos: u128,
    /// The trial of lowest cost where there is a target; or else the first, which is typical.
    shown: Option<(Series<'a>, Record)>,
    /// No trial so far has been on an instance that can draw it.
    lacks_figure: bool,
}

impl<'a> Gathering<'a> {
    fn new(
        problem: &ProblemCell,
        solver: &SolverCell,
        measures: &[Metric],
        trials: usize,
        traces: usize,
    ) -> Self {
        let field = |measure: &Metric| Field::of(&measure.name, &problem.metrics);
        let fields: Vec<Field> = measures.iter().map(field).collect();
        let measures = fields.len();
        let budgets = || problem.series(solver).filter_map(|series| series.budget().evaluations);
        let largest = budgets().max();
        let smaller = (0..).zip(budgets()).filter(|&(_, own)| Some(own) < largest);
        let cell = Cell {
            label: solver.label.clone(),
            solver: solver.name.clone(),
            axes: solver.axes.clone(),
            deterministic: solver.traits.deterministic,
            budget: largest.map(|evaluations| evaluations as f64),
            instance_budgets: smaller.map(|(instance, own)| (instance, own as f64)).collect(),
            instances: Vec::with_capacity(trials),
            seeds: Vec::with_capacity(trials),
            statuses: Vec::with_capacity(trials),
            evaluations: Vec::with_capacity(trials),
            values: (0..measures).map(|_| Vec::with_capacity(trials)).collect(),
            blocks: vec![Vec::new(); measures],
            ..Cell::default()
        };
        let sampled = problem.metrics.iter().take_while(|metric| metric.is_sampled).count();
        let sampled_measures = if trials < TRIALS_WITH_BLOCKS { sampled } else { 0 };
        let trace_stride = if traces == 0 { 0 } else { trials.div_ceil(traces) };
        Self {
            cell,
            sampled_measures,
            trace_stride,
            fields,
            latest: None,
            varies: solver.traits.deterministic,
            cpu_nanos: 0,
            shown: None,
            lacks_figure: problem.instances.len() > 1,
        }
    }

    fn add(&mut self, series: Series<'a>, instance: u32, record: Record) {
        let (cell, outcome) = (&mut self.cell, &record.outcome);
        if cell.trials().checked_rem(self.trace_stride) == Some(0) {
            let has_searched = outcome.evaluations > Some(0) || series.solver.traits.external;
            if has_searched && !outcome.trace.is_empty() {
                cell.traces.push(thinned(&outcome.trace, TRACE_POINTS));
            }
            let thin = |curve: &Curve| Curve {
                name: curve.name.clone(),
                axis: curve.axis.clone(),
                points: thinned(&curve.means(), CURVE_POINTS),
            };
            // One count against another is not worth a plot.
            let is_drawn = |curve: &&Curve| {
                curve.points.len() > 1 && !["step", "evaluations"].contains(&curve.name.as_str())
            };
            let curves = outcome.details.curves.iter().filter(is_drawn);
            cell.curves.extend(curves.take(CURVES_PER_TRIAL).map(thin));
        }
        cell.push(instance, series.seed(record.repetition), outcome, &self.fields);
        if let Some(length @ 1..) = outcome.blocks.len().checked_div(self.sampled_measures) {
            cell.blocks
                .iter_mut()
                .zip(outcome.blocks.chunks(length))
                .for_each(|(all, own)| all.extend(own));
        }
        if series.solver.traits.takes_seed && !self.varies {
            let differs = |latest: &(u32, Outcome)| latest.0 == instance && latest.1 != *outcome;
            self.varies = matches!(outcome.status, Status::Failed | Status::Timeout)
                || self.latest.as_ref().is_some_and(differs);
            self.latest = Some((instance, outcome.clone()));
        }
        self.cpu_nanos += u128::from(record.cpu_nanos);
        let better = self.shown.as_ref().is_none_or(|(_, shown)| {
            outcome.status != Status::Finished && outcome.cost < shown.outcome.cost
        });
        let is_first_figure = self.lacks_figure
            && (outcome.status, record.repetition) == (Status::Finished, 1)
            && series.instance.problem.draw(&outcome.solution).is_some();
        self.lacks_figure &= !is_first_figure;
        if (better || is_first_figure) && outcome.cost.is_some() {
            self.shown = Some((series, record));
        }
    }

    fn finish(mut self) -> Cell {
        self.cell.cpu_seconds = Some(self.cpu_nanos as f64 / 1e9 / self.cell.trials() as f64);
        self.cell.example = self.shown.map(|(series, record)| Example {
            trial: series.id(record.repetition).to_string(),
            instance_name: series.instance.name.clone(),
            solution: record.outcome.solution,
            instance: series.instance.problem.clone(),
        });
        self.cell
    }
}
