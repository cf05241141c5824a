//! Progress within a trial: the share solved, and the cost.

use std::collections::HashMap;

use super::{Chart, Curator};
use crate::analysis::dataset::{Cell, Trace};
use crate::analysis::{Class, Importance, Parameter, ProblemAnalysis, Scale, run};
use crate::math::pow;
use crate::report::plot::{Axis, COLOURS, Colour, Joint, Line, Lines, Point};
use crate::report::tables::Selection;
use crate::rng::Rng;
use crate::stats::Interval;
use crate::stats::mean::quantile;
use crate::stats::survival::Curve;

const MOST_TRACES: usize = 300;
pub const POINTS: usize = 160;

/// Evenly spaced on a logarithmic axis, both ends included.
fn grid(first: f64, last: f64) -> impl Iterator<Item = f64> {
    let point = move |index: usize| first * pow(last / first, index as f64 / POINTS as f64);
    (0..POINTS).map(point).chain([last])
}

fn longest(cell: &Cell) -> f64 {
    cell.evaluations.iter().copied().fold(1.0, f64::max)
}

fn has_traces(cell: &Cell) -> bool {
    cell.traces.iter().any(|trace| trace.points.len() > 1)
}

pub fn quartiles(x: f64, mut values: Vec<f64>) -> Point {
    values.sort_unstable_by(f64::total_cmp);
    let [low, y, high] = [0.25, 0.5, 0.75].map(|share| quantile(&values, share));
    Point { x, y, band: Interval { low, high } }
}

/// What a convergence plot shows of a cost, so that unequal instances can share it.
enum Yardstick {
    Cost,
    BestKnown,
    /// The best cost of any trial on each instance.
    BestFound(HashMap<u32, f64>),
}

impl Yardstick {
    fn of(problem: &ProblemAnalysis) -> Self {
        let data = &problem.data;
        let known = &data.known_instances;
        // With a target, only a solution may have a gap. A suite's costs are gaps already.
        let has_gaps = |gap| {
            problem.metrics.contains(&gap) && known.iter().all(|own| own.best_known.is_some())
        };
        if problem.instances == 1 || data.suite.is_some() {
            return Self::Cost;
        } else if data.gap_metric().is_some_and(has_gaps) {
            return Self::BestKnown;
        } else if problem.cost_scale != Scale::Relative {
            return Self::Cost;
        }
        let (direction, mut best) = (data.measures[0].direction, HashMap::new());
        for (&instance, &cost) in
            data.cells.iter().flat_map(|cell| cell.instances.iter().zip(&cell.values[0]))
        {
            let lowest = best.entry(instance).or_insert(f64::INFINITY);
            *lowest = direction.badness(cost).min(*lowest);
        }
        Self::BestFound(best)
    }

    /// NaN on an instance that has no such measure.
    fn read(&self, problem: &ProblemAnalysis, instance: u32, cost: f64) -> f64 {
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

    /// The quartiles of the answer so far, over a sample of the trials of `cells`.
    fn descent(&self, problem: &ProblemAnalysis, cells: &[&Cell]) -> Vec<Point> {
        let mut traces: Vec<&Trace> = cells.iter().flat_map(|cell| &cell.traces).collect();
        if traces.len() > MOST_TRACES {
            Rng::new(0).shuffle(&mut traces);
            traces.truncate(MOST_TRACES);
        }
        let counts = || traces.iter().flat_map(|own| &own.points).map(|point| point.0 as f64);
        let point = |x: f64| {
            let cost = |&&Trace { instance, ref points }: &&Trace| {
                let so_far = &points[..points.partition_point(|point| point.0 as f64 <= x)];
                so_far.last().map(|point| self.read(problem, instance, point.1))
            };
            let costs: Vec<f64> = traces.iter().filter_map(cost).collect();
            // The first few to have an answer are no fair sample.
            let is_fair = 2 * costs.len() >= traces.len();
            quartiles(x, costs.into_iter().filter(|cost| is_fair && !cost.is_nan()).collect())
        };
        let first = counts().fold(f64::MAX, f64::min).max(1.0);
        let last = cells.iter().map(|cell| longest(cell)).chain(counts()).fold(1.0, f64::max);
        grid(first, last).map(point).collect()
    }

    fn plot(&self, lines: Vec<Line>) -> Lines {
        Lines { x: Axis::wide("evaluations"), y: self.axis(), joint: Joint::Straight, lines }
    }

    fn axis(&self) -> Axis {
        match self {
            Self::Cost => Axis::wide("cost"),
            Self::BestKnown => Axis::excess("gap to the best known"),
            Self::BestFound(_) => Axis::excess("gap to the best found"),
        }
    }
}

impl Curator<'_> {
    /// A line for each of some cells that are usable, and a note if those are not all.
    pub(super) fn lines(
        &self,
        problem: &ProblemAnalysis,
        is_usable: impl Fn(&Cell) -> bool,
        points: impl Fn(&Cell) -> Vec<Point>,
    ) -> Option<(Vec<Line>, &'static str)> {
        let all = &problem.data.cells;
        let Selection { cells, note } = Selection::of(problem, |cell| is_usable(&all[cell]));
        // Where there is only one solver, its colour tells nothing.
        let is_alone = !self.colours_cells && self.coloured.len() == 1;
        let line = |(&cell, &own): (&usize, &Colour)| Line {
            label: all[cell].name.to_string(),
            colour: if is_alone { own } else { self.colour(&all[cell]) },
            points: points(&all[cell]),
        };
        let lines: Vec<Line> = cells.iter().zip(COLOURS.iter().cycle()).map(line).collect();
        (!lines.is_empty()).then_some((lines, note))
    }

    pub(super) fn success(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let counts = problem.data.cells.iter().flat_map(|cell| cell.evaluations.iter().copied());
        let first = (counts.fold(f64::MAX, f64::min) / 2.0).max(1.0);
        let points = |cell: &Cell| {
            let curve =
                Curve::new((0..cell.trials()).filter_map(|trial| run(cell, trial)).collect());
            let steps: Vec<(f64, f64)> = curve.points().collect();
            let solved = |effort: f64| {
                let so_far = &steps[..steps.partition_point(|step| step.0 <= effort)];
                so_far.last().map_or(0.0, |step| 1.0 - step.1)
            };
            grid(first, longest(cell)).map(|x| Point::plain(x, solved(x))).collect()
        };
        let is_counted = |cell: &Cell| {
            problem.data.has_success && cell.evaluations.iter().any(|count| !count.is_nan())
        };
        let (lines, note) = self.lines(problem, is_counted, points)?;
        let plot = Lines {
            x: Axis::wide("evaluations"),
            y: Axis::share("solved"),
            joint: Joint::Step,
            lines,
        };
        let caption = format!(
            "Kaplan-Meier curves: the share solved within a budget, with unfinished runs as \
             censored.{note}"
        );
        Some(Chart::new("Success against budget", caption, plot))
    }

    pub(super) fn convergence(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let yardstick = Yardstick::of(problem);
        let points = |cell: &Cell| yardstick.descent(problem, &[cell]);
        let (lines, note) = self.lines(problem, has_traces, points)?;
        let caption =
            format!("The answer so far: the median and quartiles of up to 200 trials.{note}");
        Some(Chart::new("Convergence", caption, yardstick.plot(lines)))
    }

    /// A curve for each value of `parameter`, or for each class of them.
    pub(super) fn convergence_by(
        &self,
        problem: &ProblemAnalysis,
        importance: &Importance,
        parameter: &Parameter,
    ) -> Option<Chart> {
        let yardstick = Yardstick::of(problem);
        let line = |(class, colour): (Class, Colour)| {
            let cells = class.cells.iter().map(|&own| &problem.data.cells[importance.cells[own]]);
            let cells: Vec<&Cell> = cells.collect();
            let median = |point: Point| Point::plain(point.x, point.y);
            let points = || yardstick.descent(problem, &cells).into_iter().map(median).collect();
            let has_any = cells.iter().any(|cell| has_traces(cell));
            has_any.then(|| Line { label: class.label, colour, points: points() })
        };
        let classes = parameter.classes(COLOURS.len()).into_iter();
        let lines: Vec<Line> = classes.zip(COLOURS).filter_map(line).collect();
        let title = format!("{}: convergence by {}", importance.solver, parameter.name);
        let caption = "The median answer so far, over the cells with each value.";
        (lines.len() > 1).then(|| Chart::new(title, caption, yardstick.plot(lines)))
    }
}
