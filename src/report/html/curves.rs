//! Progress against evaluations: the share solved, and the cost.

use maud::Markup;

use super::Gallery;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{ProblemAnalysis, run};
use crate::math::pow;
use crate::report::plot::{Axis, Line, Lines, Point};
use crate::stats::mean::quantile;
use crate::stats::survival::Curve;

const MOST_LINES: usize = 8;
const POINTS: usize = 160;
const NO_BAND: (f64, f64) = (f64::NAN, f64::NAN);

/// The best cell of each solver, and further cells while there are few.
fn cells(problem: &ProblemAnalysis, usable: impl Fn(&Cell) -> bool) -> (Vec<&Cell>, &'static str) {
    let all =
        || problem.order.iter().map(|&cell| &problem.data.cells[cell]).filter(|cell| usable(cell));
    if all().count() <= MOST_LINES {
        return (all().collect(), "");
    }
    let leaders = problem.leaders.iter().map(|&cell| &problem.data.cells[cell]);
    (
        leaders.filter(|cell| usable(cell)).take(MOST_LINES).collect(),
        " Only the best cell of each solver is drawn.",
    )
}

/// Evenly spaced on a logarithmic axis, both ends included.
fn grid(first: f64, last: f64) -> impl Iterator<Item = f64> {
    let point = move |index: usize| first * pow(last / first, index as f64 / POINTS as f64);
    (0..POINTS).map(point).chain([last])
}

fn longest(cell: &Cell) -> f64 {
    cell.evaluations.iter().copied().fold(1.0, f64::max)
}

pub fn success(problem: &ProblemAnalysis, gallery: &mut Gallery<'_>) -> Markup {
    if !problem.data.has(MetricId::Effort) {
        return Markup::default();
    }
    let (cells, note) = cells(problem, |cell| cell.evaluations.iter().any(|count| !count.is_nan()));
    let counts = cells.iter().flat_map(|cell| cell.evaluations.iter().copied());
    let first = (counts.fold(f64::MAX, f64::min) / 2.0).max(1.0);
    let line = |cell: &&Cell| {
        let curve = Curve::new((0..cell.trials()).filter_map(|trial| run(cell, trial)).collect());
        let steps: Vec<(f64, f64)> = curve.points().collect();
        let solved = |effort: f64| {
            steps[..steps.partition_point(|step| step.0 <= effort)]
                .last()
                .map_or(0.0, |step| 1.0 - step.1)
        };
        let mut points: Vec<Point> = Vec::new();
        for x in grid(first, longest(cell)) {
            points.extend(points.last().map(|last| Point { x, ..*last }));
            points.push(Point { x, y: solved(x), band: NO_BAND });
        }
        Line { label: cell.label.clone(), colour: gallery.colour(cell), points }
    };
    let lines = cells.iter().map(line).collect();
    let plot = Lines { x: Axis::wide("evaluations"), y: Axis::share("solved"), dots: false, lines };
    let caption = format!(
        "Kaplan-Meier curves: the share solved within a budget, with unfinished runs as \
         censored.{note}"
    );
    gallery.show("Success against budget", &caption, |title| plot.draw(title))
}

pub fn convergence(problem: &ProblemAnalysis, gallery: &mut Gallery<'_>) -> Markup {
    let (cells, note) = cells(problem, |cell| cell.traces.iter().any(|trace| trace.len() > 1));
    if cells.is_empty() {
        return Markup::default();
    }
    let line = |cell: &&Cell| {
        let point = |x: f64| {
            let cost = |trace: &Vec<(u64, f64)>| {
                trace[..trace.partition_point(|point| point.0 as f64 <= x)]
                    .last()
                    .map(|point| point.1)
            };
            let mut costs: Vec<f64> = cell.traces.iter().filter_map(cost).collect();
            costs.sort_unstable_by(f64::total_cmp);
            Point {
                x,
                y: quantile(&costs, 0.5),
                band: (quantile(&costs, 0.25), quantile(&costs, 0.75)),
            }
        };
        Line {
            label: cell.label.clone(),
            colour: gallery.colour(cell),
            points: grid(1.0, longest(cell)).map(point).collect(),
        }
    };
    let lines = cells.iter().map(line).collect();
    let plot = Lines { x: Axis::wide("evaluations"), y: Axis::wide("cost"), dots: false, lines };
    let caption = format!(
        "The cost of the answer so far: the median and quartiles of up to 200 trials.{note}"
    );
    gallery.show("Convergence", &caption, |title| plot.draw(title))
}
