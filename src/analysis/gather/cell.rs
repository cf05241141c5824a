//! Builds a [`Cell`], the trials of one solver configuration on one problem, from stored records.
//! `gather_with` makes a [`CellBuilder`] for each problem, and calls `begin`, `add` and `finish`
//! for each cell. All values are kept, but only a sample of the traces and one solution to show.
//!
//! A *series* is the trials of one cell on one instance. A *trace* lists a trial's cost at each
//! improvement. A *fixed strategy* is a given solution that is only scored, on blocks of random
//! samples.

use crate::analysis::anytime::AttainmentBuilder;
use crate::analysis::dataset::{Cell, Example, PlotTrace, ProblemData};
use crate::analysis::times::TrialTimes;
use crate::analysis::traced::Traced;
use crate::experiment::{Plan, ProblemCell, Series, SolverCell, Targets};
use crate::model::metric::OutcomeField;
use crate::model::{DRAWING, Problem};
use crate::model::{Meter, Outcome, RecordedCurve, Status};
use crate::programs::PythonProblem;
use crate::store::{Record, TrialColumns};

/// About this many traces are kept in all, and at most `TRACES_PER_CELL` of one cell.
const TRACES: usize = 30_000;
pub const TRACES_PER_CELL: usize = 200;
/// A plot cannot tell evaluations apart that differ by less than one part in so many.
const TRACE_RESOLUTION: u64 = 25;
/// For plots, a recorded curve keeps about this many points, and a trial this many curves.
const CURVE_POINTS: usize = 160;
const CURVES_PER_TRIAL: usize = 8;
/// Beyond this many cells the report shows no solutions.
const CELLS_WITH_EXAMPLES: usize = 5_000;
/// From this many trials on, a fixed strategy keeps no blocks, as the trials alone are enough
/// observations for its intervals.
const TRIALS_WITH_BLOCKS: usize = 10_000;

/// Builds the cells of one problem, one after another.
pub struct CellBuilder<'a> {
    plan: &'a Plan,
    /// The number of cells of the whole plan.
    cell_count: usize,
    problem: &'a ProblemCell,
    columns: &'a TrialColumns,
    /// Where the value of each measure is found in an outcome.
    fields: Vec<OutcomeField>,
    targets: Targets,
    /// Sums of the traces, for each meter (evaluations or seconds) on which they are read.
    attainment_builders: Vec<AttainmentBuilder>,
    /// The values of the problem's parameters. One is empty unless all instances agree on it.
    parameters: Vec<String>,
}

/// A cell to which trials are still being added.
pub struct PartialCell<'a> {
    cell: Cell,
    /// The number of measures whose blocks are kept.
    sampled_measures: usize,
    /// The trace of one trial in so many is kept for plots. Zero keeps none.
    trace_stride: usize,
    /// For a program that takes a seed: the instance and the outcome of its latest trial.
    latest_trial: Option<(u32, Outcome)>,
    /// False as long as the solver seems to ignore its seed. It turns true once two outcomes on one
    /// instance differ or a trial fails, and is true for a deterministic solver from the start.
    pub varies: bool,
    /// The trial whose solution the report shows: that of lowest cost where there is a target, or
    /// else the first, which is typical.
    shown: Option<(Series<'a>, Record)>,
    /// Whether there are several instances, and none so far could draw its solution.
    lacks_figure: bool,
}

impl<'a> CellBuilder<'a> {
    pub fn new(
        plan: &'a Plan,
        cell_count: usize,
        problem: &'a ProblemCell,
        data: &ProblemData,
        columns: &'a TrialColumns,
    ) -> Self {
        let fields = data
            .measures
            .iter()
            .map(|measure| OutcomeField::of(&measure.name, &problem.metrics))
            .collect();
        let targets = data.targets.clone();
        let builder =
            |meter| AttainmentBuilder::new(problem, &plan.analysis.anytime, &targets, meter);
        let attainment_builders = Meter::ALL.into_iter().filter_map(builder).collect();
        let common_values = |mut common_values: Vec<String>, other: Vec<String>| {
            common_values
                .iter_mut()
                .zip(other)
                .filter(|pair| *pair.0 != pair.1)
                .for_each(|pair| pair.0.clear());
            common_values
        };
        let values =
            problem.instances.iter().map(|instance| columns.problem_values(problem, instance));
        let parameters = values.reduce(common_values).unwrap_or_default();
        Self {
            plan,
            cell_count,
            problem,
            columns,
            fields,
            targets,
            attainment_builders,
            parameters,
        }
    }

    pub fn reads_traces(&self) -> bool {
        !self.attainment_builders.is_empty()
    }

    pub fn begin(&self, solver: &SolverCell, trials: usize) -> PartialCell<'a> {
        let (problem, measures) = (self.problem, self.fields.len());
        let budgets = || problem.series(solver).filter_map(|series| series.budget().evaluations);
        let largest = budgets().max();
        let smaller = (0..).zip(budgets()).filter(|&(_, budget)| Some(budget) < largest);
        let solver_parameters =
            self.columns.solver_values(solver, largest.filter(|_| budgets().min() == largest));
        let cell = Cell {
            label: solver.label.clone(),
            solver: solver.name.clone(),
            display: solver.display.clone(),
            axes: solver.axes.clone(),
            parameters: self
                .parameters
                .iter()
                .chain(&solver_parameters)
                .map(|value| value[..].into())
                .collect(),
            success: self.plan.analysis.success,
            deterministic: solver.traits.deterministic,
            budget: largest.map(|evaluations| evaluations as f64),
            instance_budgets: smaller.map(|(instance, budget)| (instance, budget as f64)).collect(),
            instances: Vec::with_capacity(trials),
            seeds: Vec::with_capacity(trials).into(),
            statuses: Vec::with_capacity(trials),
            evaluations: Vec::with_capacity(trials),
            values: (0..measures).map(|_| Vec::with_capacity(trials)).collect(),
            blocks: vec![Vec::new(); measures],
            times: TrialTimes {
                cpu: Vec::with_capacity(trials),
                wall: Vec::with_capacity(trials),
                ..TrialTimes::under(solver.budget)
            },
            attainments: self.attainment_builders.iter().map(AttainmentBuilder::begin).collect(),
            ..Cell::default()
        };
        // The measures that are estimated from samples come first.
        let sampled = problem.metrics.iter().take_while(|metric| metric.is_sampled).count();
        let traces = (TRACES / self.cell_count).min(TRACES_PER_CELL);
        PartialCell {
            cell,
            sampled_measures: if trials < TRIALS_WITH_BLOCKS { sampled } else { 0 },
            trace_stride: if traces == 0 { 0 } else { trials.div_ceil(traces) },
            latest_trial: None,
            varies: solver.traits.deterministic,
            shown: None,
            lacks_figure: problem.instances.len() > 1,
        }
    }

    /// Adds one trial. `instance_and_series` has the number of its instance, and its series.
    pub fn add(
        &mut self,
        partial: &mut PartialCell<'a>,
        instance_and_series: (u32, Series<'a>),
        record: &Record,
    ) {
        let ((instance, series), outcome) = (instance_and_series, &record.outcome);
        if partial.cell.trials().checked_rem(partial.trace_stride) == Some(0) {
            partial.keep_for_plots(instance_and_series, outcome);
        }
        let cell = &mut partial.cell;
        cell.push(instance, series.seed(record.repetition), outcome, &self.fields);
        cell.times.push(record);
        cell.claims.add(series, outcome);
        for (builder, attainment) in self.attainment_builders.iter_mut().zip(&mut cell.attainments)
        {
            builder.add(attainment, instance_and_series, record, &self.targets);
        }
        // An outcome has the blocks of its sampled measures one after another, equally many of
        // each.
        if let Some(length @ 1..) = outcome.blocks.len().checked_div(partial.sampled_measures) {
            let blocks = cell.blocks.iter_mut().zip(outcome.blocks.chunks(length));
            blocks.for_each(|(all, of_trial)| all.extend(of_trial));
        }
        if series.solver.traits.takes_seed() && !partial.varies {
            let differs = |latest_trial: &(u32, Outcome)| {
                latest_trial.0 == instance && latest_trial.1 != *outcome
            };
            partial.varies = matches!(outcome.status, Status::Failed | Status::Timeout)
                || partial.latest_trial.as_ref().is_some_and(differs);
            partial.latest_trial = Some((instance, outcome.clone()));
        }
        if self.cell_count <= CELLS_WITH_EXAMPLES {
            partial.consider_showing(series, record);
        }
    }

    /// Returns the finished cell, or `None` if it has no trials.
    pub fn finish(&mut self, PartialCell { mut cell, shown, .. }: PartialCell<'a>) -> Option<Cell> {
        for (builder, attainment) in self.attainment_builders.iter_mut().zip(&mut cell.attainments)
        {
            builder.close_unit(attainment);
        }
        cell.example = shown.map(|(series, record)| Example {
            trial: series.id(record.repetition).to_string(),
            instance_name: series.instance.name.clone(),
            is_of_class: series.problem.kind == PythonProblem::KIND,
            drawing: record.outcome.text(DRAWING).map(str::to_owned),
            solution: record.outcome.solution,
            instance: series.instance.problem.clone(),
        });
        (cell.trials() > 0).then_some(cell)
    }
}

impl<'a> PartialCell<'a> {
    fn keep_for_plots(&mut self, (instance, series): (u32, Series<'_>), outcome: &Outcome) {
        let has_searched = outcome.evaluations > Some(0) || series.solver.traits.is_program();
        let trace: Vec<(u64, f64)> = Traced::of(series, outcome).by_evaluations().collect();
        if has_searched && !trace.is_empty() {
            self.cell.traces.push(PlotTrace { instance, points: coarse(&trace) });
        }
        let thin = |curve: &RecordedCurve| RecordedCurve {
            name: curve.name.clone(),
            axis: curve.axis.clone(),
            points: thinned(&curve.means(), CURVE_POINTS),
        };
        // A curve of steps or evaluations shows only one count against another, which is not worth
        // a plot.
        let is_plotted = |curve: &&RecordedCurve| {
            curve.points.len() > 1 && !["step", "evaluations"].contains(&curve.name.as_str())
        };
        let curves = outcome.details.curves.iter().filter(is_plotted);
        self.cell.curves.extend(curves.take(CURVES_PER_TRIAL).map(thin));
    }

    fn consider_showing(&mut self, series: Series<'a>, record: &Record) {
        let outcome = &record.outcome;
        // `Finished` is the status of a trial without a target. The first of those stays, unless a
        // later instance is the first that can be drawn.
        let badness =
            |outcome: &Outcome| outcome.cost.map(|cost| series.problem.direction.badness(cost));
        let is_drawn = |outcome: &Outcome| outcome.text(DRAWING).is_some();
        let is_better = self.shown.as_ref().is_none_or(|(_, shown)| {
            // Only a few trials of a Python class store a drawing, and those come first.
            match (is_drawn(outcome), is_drawn(&shown.outcome)) {
                (true, false) => true,
                (false, true) => false,
                _ => {
                    outcome.status != Status::Finished && badness(outcome) < badness(&shown.outcome)
                }
            }
        });
        let is_first_figure = self.lacks_figure
            && (outcome.status, record.repetition) == (Status::Finished, 1)
            && series.instance.problem.draw(&outcome.solution).is_some();
        self.lacks_figure &= !is_first_figure;
        if (is_better || is_first_figure) && outcome.cost.is_some() {
            self.shown = Some((series, record.clone()));
        }
    }
}

/// Keeps about `most` of `points`, evenly spread, and the last.
fn thinned<T: Copy>(points: &[T], most: usize) -> Vec<T> {
    let Some((last, others)) = points.split_last() else { return Vec::new() };
    others.iter().step_by(points.len().div_ceil(most)).chain([last]).copied().collect()
}

/// Keeps as much of a trace as a logarithmic axis can show, with its first and its last point.
pub fn coarse(trace: &[(u64, f64)]) -> Vec<(u64, f64)> {
    let mut kept: Vec<(u64, f64)> = Vec::new();
    for &point in trace {
        // The last point kept is dropped if its two neighbours are too close to tell apart.
        if let [.., before, _] = kept[..]
            && point.0.saturating_sub(before.0) < before.0 / TRACE_RESOLUTION
        {
            kept.pop();
        }
        kept.push(point);
    }
    kept.shrink_to_fit();
    kept
}
