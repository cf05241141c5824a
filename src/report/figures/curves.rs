//! Builds the charts of progress within a trial: the share of trials solved, and the cost so far,
//! both against the evaluations spent.
//!
//! A cell is a solver with one value for each of its parameters, on one problem. A trace lists a
//! trial's cost after each improvement. `recorded.rs` uses the helpers here too.

use std::collections::HashMap;

use super::{FigureBuilder, TitledChart};
use crate::analysis::dataset::{Cell, PlotTrace};
use crate::analysis::{Class, DifferenceScale, Importance, ProblemAnalysis, SweptParameter, run};
use crate::math::pow;
use crate::report::plot::{COLOURS, Colour, LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint};
use crate::report::result_tables::ShownCells;
use crate::rng::Rng;
use crate::stats::Interval;
use crate::stats::mean::quantile;
use crate::stats::survival::SurvivalCurve;

/// A curve is made from a random sample of at most this many traces. The analysis keeps at most 200
/// of one cell, as the caption says, so this limits only a curve over several cells.
const MOST_TRACES: usize = 300;
/// The number of steps in which a curve is drawn.
pub const POINTS: usize = 160;

/// Values from `first` to `last`, both included, that are evenly spaced on a logarithmic axis.
fn log_spaced(first: f64, last: f64) -> impl Iterator<Item = f64> {
    let point = move |index: usize| first * pow(last / first, index as f64 / POINTS as f64);
    (0..POINTS).map(point).chain([last])
}

/// The most evaluations that a trial of `cell` has spent, and at least 1.
fn most_evaluations(cell: &Cell) -> f64 {
    cell.evaluations.iter().copied().fold(1.0, f64::max)
}

fn has_traces(cell: &Cell) -> bool {
    cell.traces.iter().any(|trace| trace.points.len() > 1)
}

/// The point at `x` with the median of `values`, and with their quartiles as its band.
pub fn quartiles(x: f64, mut values: Vec<f64>) -> PlotPoint {
    values.sort_unstable_by(f64::total_cmp);
    let [low, y, high] = [0.25, 0.5, 0.75].map(|share| quantile(&values, share));
    PlotPoint { x, y, band: Interval { low, high } }
}

/// How a convergence plot shows a cost, so that instances with unequal costs can share one plot.
enum CostReference {
    /// The cost as it is.
    Cost,
    /// The relative gap to the instance's best known value.
    BestKnown,
    /// The relative gap to the best cost of any trial. The map has that cost for each instance,
    /// with its sign set so that lower is better.
    BestFound(HashMap<u32, f64>),
}

impl CostReference {
    fn of(problem: &ProblemAnalysis) -> Self {
        let data = &problem.data;
        let known = &data.known_instances;
        // The gap is used only if it is a compared metric. On a problem with a target, it may be
        // defined only for a final solution, and not for the costs on the way to it.
        let has_gaps = |gap| {
            problem.metrics.contains(&gap)
                && known.iter().all(|instance| instance.best_known.is_some())
        };
        // The costs of a benchmark suite are distances from the optimum already. `cost_scale` is
        // relative if differences of cost count as shares, because the instances differ in scale.
        if problem.instances == 1 || data.suite.is_some() {
            return Self::Cost;
        } else if data.gap_metric().is_some_and(has_gaps) {
            return Self::BestKnown;
        } else if problem.cost_scale != DifferenceScale::Relative {
            return Self::Cost;
        }
        // The first measure is always the cost. `badness` sets a cost's sign so that lower is
        // better.
        let (direction, mut best) = (data.measures[0].direction, HashMap::new());
        for (&instance, &cost) in
            data.cells.iter().flat_map(|cell| cell.instances.iter().zip(&cell.values[0]))
        {
            let lowest = best.entry(instance).or_insert(f64::INFINITY);
            *lowest = direction.badness(cost).min(*lowest);
        }
        Self::BestFound(best)
    }

    /// Converts `cost` to the plotted value. That is NaN if the instance has no usable reference.
    fn convert(&self, problem: &ProblemAnalysis, instance: u32, cost: f64) -> f64 {
        match self {
            Self::Cost => cost,
            Self::BestKnown => problem.data.gap(instance, cost),
            Self::BestFound(best) => {
                let best =
                    best.get(&instance).copied().filter(|&best| best != 0.0).unwrap_or(f64::NAN);
                (problem.data.measures[0].direction.badness(cost) - best) / best.abs()
            }
        }
    }

    /// The median and quartiles of the cost so far, over a sample of the trials of `cells`.
    fn convergence_points(&self, problem: &ProblemAnalysis, cells: &[&Cell]) -> Vec<PlotPoint> {
        let mut traces: Vec<&PlotTrace> = cells.iter().flat_map(|cell| &cell.traces).collect();
        if traces.len() > MOST_TRACES {
            Rng::new(0).shuffle(&mut traces);
            traces.truncate(MOST_TRACES);
        }
        let evaluation_counts =
            || traces.iter().flat_map(|trace| &trace.points).map(|point| point.0 as f64);
        let point = |x: f64| {
            let cost = |&&PlotTrace { instance, ref points }: &&PlotTrace| {
                let so_far = &points[..points.partition_point(|point| point.0 as f64 <= x)];
                so_far.last().map(|point| self.convert(problem, instance, point.1))
            };
            let costs: Vec<f64> = traces.iter().filter_map(cost).collect();
            // While fewer than half of the trials have a cost, those are no fair sample, and the
            // point gets no values.
            let is_fair = 2 * costs.len() >= traces.len();
            quartiles(x, costs.into_iter().filter(|cost| is_fair && !cost.is_nan()).collect())
        };
        let first_x = evaluation_counts().fold(f64::MAX, f64::min).max(1.0);
        let last_x = cells
            .iter()
            .map(|cell| most_evaluations(cell))
            .chain(evaluation_counts())
            .fold(1.0, f64::max);
        log_spaced(first_x, last_x).map(point).collect()
    }

    fn plot(&self, problem: &ProblemAnalysis, lines: Vec<PlotLine>) -> LineChart {
        LineChart {
            x: PlotAxis::log_if_wide("evaluations"),
            y: self.axis(problem),
            line_style: LineStyle::Straight,
            lines,
        }
    }

    fn axis(&self, problem: &ProblemAnalysis) -> PlotAxis {
        match self {
            Self::Cost => PlotAxis::log_if_wide(problem.data.title_of("cost")),
            Self::BestKnown => PlotAxis::gap("gap to the best known"),
            Self::BestFound(_) => PlotAxis::gap("gap to the best found"),
        }
    }
}

impl FigureBuilder<'_> {
    /// Makes a line for each usable cell, or for the best ones if they are many. Also returns a
    /// note for the caption if cells were left out. Returns `None` if no cell is usable.
    pub(super) fn lines(
        &self,
        problem: &ProblemAnalysis,
        is_usable: impl Fn(&Cell) -> bool,
        points: impl Fn(&Cell) -> Vec<PlotPoint>,
    ) -> Option<(Vec<PlotLine>, &'static str)> {
        let all_cells = &problem.data.cells;
        let ShownCells { cells, note } =
            ShownCells::of(problem, |cell| is_usable(&all_cells[cell]));
        // If all lines belong to one solver, each takes a different colour instead of the solver's.
        let has_one_solver = !self.colours_cells && self.coloured.len() == 1;
        let line = |(&cell, &line_colour): (&usize, &Colour)| PlotLine {
            label: all_cells[cell].name.to_string(),
            colour: if has_one_solver { line_colour } else { self.colour(&all_cells[cell]) },
            points: points(&all_cells[cell]),
        };
        let lines: Vec<PlotLine> = cells.iter().zip(COLOURS.iter().cycle()).map(line).collect();
        (!lines.is_empty()).then_some((lines, note))
    }

    /// The share of trials solved against the evaluations spent.
    pub(super) fn success(&self, problem: &ProblemAnalysis) -> Option<TitledChart> {
        let counts = problem.data.cells.iter().flat_map(|cell| cell.evaluations.iter().copied());
        // The curves begin before the quickest trial ends, so that its step shows.
        let first = (counts.fold(f64::MAX, f64::min) / 2.0).max(1.0);
        let points = |cell: &Cell| {
            let curve = SurvivalCurve::new(
                (0..cell.trials()).filter_map(|trial| run(cell, trial)).collect(),
            );
            // Each step has a number of evaluations, and the estimated share that is still unsolved
            // then. `run` marks a trial that stopped without success as censored: it might yet have
            // succeeded.
            let steps: Vec<(f64, f64)> = curve.points().collect();
            let solved = |effort: f64| {
                let so_far = &steps[..steps.partition_point(|step| step.0 <= effort)];
                so_far.last().map_or(0.0, |step| 1.0 - step.1)
            };
            log_spaced(first, most_evaluations(cell))
                .map(|x| PlotPoint::plain(x, solved(x)))
                .collect()
        };
        let is_counted = |cell: &Cell| {
            problem.data.has_success && cell.evaluations.iter().any(|count| !count.is_nan())
        };
        let (lines, note) = self.lines(problem, is_counted, points)?;
        let plot = LineChart {
            x: PlotAxis::log_if_wide("evaluations"),
            y: PlotAxis::share("solved"),
            line_style: LineStyle::Step,
            lines,
        };
        let caption = format!(
            "Kaplan-Meier curves: the share solved within a budget, with unfinished runs as \
             censored.{note}"
        );
        Some(TitledChart::new("Success against budget", caption, plot))
    }

    pub(super) fn convergence(&self, problem: &ProblemAnalysis) -> Option<TitledChart> {
        let reference = CostReference::of(problem);
        let points = |cell: &Cell| reference.convergence_points(problem, &[cell]);
        let (lines, note) = self.lines(problem, has_traces, points)?;
        let caption =
            format!("The answer so far: the median and quartiles of up to 200 trials.{note}");
        Some(TitledChart::new("Convergence", caption, reference.plot(problem, lines)))
    }

    /// A convergence chart with a line for each value of `parameter`, or for each range of values
    /// if they are many.
    pub(super) fn convergence_by(
        &self,
        problem: &ProblemAnalysis,
        importance: &Importance,
        parameter: &SweptParameter,
    ) -> Option<TitledChart> {
        let reference = CostReference::of(problem);
        // A class is one such value or range. Its members are indices into `importance.cells`, the
        // cells of the solver that varies the parameter.
        let line = |(class, colour): (Class, Colour)| {
            let cells =
                class.cells.iter().map(|&member| &problem.data.cells[importance.cells[member]]);
            let cells: Vec<&Cell> = cells.collect();
            let median = |point: PlotPoint| PlotPoint::plain(point.x, point.y);
            let points =
                || reference.convergence_points(problem, &cells).into_iter().map(median).collect();
            let has_any = cells.iter().any(|cell| has_traces(cell));
            has_any.then(|| PlotLine { label: class.label, colour, points: points() })
        };
        let classes = parameter.classes(COLOURS.len()).into_iter();
        let lines: Vec<PlotLine> = classes.zip(COLOURS).filter_map(line).collect();
        let title = format!("{}: convergence by {}", importance.solver, parameter.name);
        let caption = "The median answer so far, over the cells with each value.";
        (lines.len() > 1).then(|| TitledChart::new(title, caption, reference.plot(problem, lines)))
    }
}
