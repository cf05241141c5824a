//! Progress within a trial: the share solved, the cost, and the curves that programs report.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::Gallery;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::{ProblemAnalysis, run};
use crate::math::pow;
use crate::model;
use crate::report::plot::{Axis, Line, Lines, Point};
use crate::stats::mean::quantile;
use crate::stats::survival::Curve;

const MOST_LINES: usize = 8;
const MOST_CURVES: usize = 8;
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
            quartiles(x, cell.traces.iter().filter_map(cost).collect())
        };
        let counts = || cell.traces.iter().flatten().map(|point| point.0 as f64);
        let first = counts().fold(f64::MAX, f64::min).max(1.0);
        let points = grid(first, counts().fold(longest(cell), f64::max)).map(point).collect();
        Line { label: cell.label.clone(), colour: gallery.colour(cell), points }
    };
    let lines = cells.iter().map(line).collect();
    let plot = Lines { x: Axis::wide("evaluations"), y: Axis::wide("cost"), dots: false, lines };
    let caption = format!(
        "The cost of the answer so far: the median and quartiles of up to 200 trials.{note}"
    );
    gallery.show("Convergence", &caption, |title| plot.draw(title))
}

fn quartiles(x: f64, mut values: Vec<f64>) -> Point {
    values.sort_unstable_by(f64::total_cmp);
    let [low, y, high] = [0.25, 0.5, 0.75].map(|share| quantile(&values, share));
    Point { x, y, band: (low, high) }
}

/// A plot for each name under which programs have reported a curve.
pub fn named(problem: &ProblemAnalysis, gallery: &mut Gallery<'_>) -> Markup {
    let curves = problem.data.cells.iter().flat_map(|cell| &cell.curves);
    let kinds: BTreeSet<(&str, &str)> = curves.map(|own| (&*own.name, &*own.axis)).collect();
    html! {
        @for &(name, axis) in kinds.iter().take(MOST_CURVES) {
            (one_named(problem, name, axis, gallery))
        }
        @if kinds.len() >= MOST_CURVES {
            p.note { "At most " (MOST_CURVES) " curves are drawn; `export --curves` has all." }
        }
    }
}

fn one_named(
    problem: &ProblemAnalysis,
    name: &str,
    axis: &str,
    gallery: &mut Gallery<'_>,
) -> Markup {
    let is_wanted = |curve: &&model::Curve| curve.name == name && curve.axis == axis;
    let (cells, note) = cells(problem, |cell| cell.curves.iter().any(|own| is_wanted(&own)));
    if cells.is_empty() {
        return Markup::default();
    }
    let line = |cell: &&Cell| {
        let curves: Vec<&model::Curve> = cell.curves.iter().filter(is_wanted).collect();
        let mut places: Vec<f64> =
            curves.iter().flat_map(|own| &own.points).map(|at| at.0).collect();
        places.sort_unstable_by(f64::total_cmp);
        places.dedup();
        let last = places.pop();
        let point = |x: f64| {
            let value = |curve: &&model::Curve| {
                let so_far = curve.points.partition_point(|point| point.0 <= x);
                curve.points[..so_far].last().map(|point| point.1)
            };
            quartiles(x, curves.iter().filter_map(value).collect())
        };
        let drawn = places.iter().step_by(places.len() / POINTS + 1).copied().chain(last);
        Line {
            label: cell.label.clone(),
            colour: gallery.colour(cell),
            points: drawn.map(point).collect(),
        }
    };
    let lines = cells.iter().map(line).collect();
    let x = if axis == "evaluations" { Axis::wide(axis) } else { Axis::linear(axis) };
    let plot = Lines { x, y: Axis::wide(name), dots: false, lines };
    let caption = format!(
        "The median and quartiles of up to 200 trials. One that ends early keeps its last value, \
         and several values at one place count as their mean.{note}"
    );
    gallery.show(&format!("{name} by {axis}"), &caption, |title| plot.draw(title))
}
