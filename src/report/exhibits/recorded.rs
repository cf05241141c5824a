//! The curves that programs report, and that built-in solvers record.

use std::collections::BTreeSet;

use super::curves::{POINTS, quartiles};
use super::{Chart, Curator, Exhibit};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::Cell;
use crate::model::Curve;
use crate::report::plot::{Axis, Joint, Line, Lines, Point};

const MOST_CURVES: usize = 8;
/// Up to this many cells, the two curves of their fitness share a chart.
const MOST_IN_PAIRS: usize = 3;
const FITNESS: [Kind<'static>; 2] = [
    Kind { name: "best_fitness", axis: "generation" },
    Kind { name: "mean_fitness", axis: "generation" },
];
const METHOD: &str = "The median and quartiles of up to 200 trials. One that ends early keeps its \
                      last value, and several values at one place count as their mean.";

/// What a curve shows, and against what.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Kind<'a> {
    name: &'a str,
    axis: &'a str,
}

impl<'a> Kind<'a> {
    fn of(curve: &'a Curve) -> Self {
        Self { name: &curve.name, axis: &curve.axis }
    }

    fn curves(self, cell: &'a Cell) -> impl Iterator<Item = &'a Curve> {
        cell.curves.iter().filter(move |curve| Kind::of(curve) == self)
    }

    fn points(self, cell: &'a Cell) -> Vec<Point> {
        let curves: Vec<&Curve> = self.curves(cell).collect();
        let all_points = curves.iter().flat_map(|curve| &curve.points);
        let mut places: Vec<f64> = all_points.map(|&(place, _)| place).collect();
        places.sort_unstable_by(f64::total_cmp);
        places.dedup();
        let last = places.pop();
        let point = |x: f64| {
            let value = |curve: &&Curve| {
                let so_far = curve.points.partition_point(|&(place, _)| place <= x);
                curve.points[..so_far].last().map(|&(_, value)| value)
            };
            quartiles(x, curves.iter().filter_map(value).collect())
        };
        let spread = places.iter().copied().step_by(places.len() / POINTS + 1);
        spread.chain(last).map(point).collect()
    }
}

impl Curator<'_> {
    /// A chart for each name under which a curve was reported or recorded.
    pub(super) fn named_curves(&self, problem: &ProblemAnalysis) -> Vec<Exhibit> {
        let curves = problem.data.cells.iter().flat_map(|cell| &cell.curves);
        let mut kinds: BTreeSet<Kind<'_>> = curves.map(Kind::of).collect();
        let note = format!("At most {MOST_CURVES} curves are drawn; `export --curves` has all.");
        let note = (kinds.len() >= MOST_CURVES).then_some(Exhibit::Note(note));
        let fitness = self.fitness(problem);
        if fitness.is_some() {
            kinds.retain(|kind| !FITNESS.contains(kind));
        }
        let others = kinds.into_iter().filter_map(|kind| self.named(problem, kind));
        fitness
            .into_iter()
            .chain(others)
            .take(MOST_CURVES)
            .map(Exhibit::Chart)
            .chain(note)
            .collect()
    }

    fn lines_of(&self, problem: &ProblemAnalysis, kind: Kind<'_>) -> Option<(Vec<Line>, &str)> {
        self.lines(problem, |cell| kind.curves(cell).next().is_some(), |cell| kind.points(cell))
    }

    fn named(&self, problem: &ProblemAnalysis, kind: Kind<'_>) -> Option<Chart> {
        let (lines, note) = self.lines_of(problem, kind)?;
        let Kind { name, axis } = kind;
        let x = if axis == "evaluations" { Axis::wide(axis) } else { Axis::linear(axis) };
        let plot = Box::new(Lines { x, y: Axis::wide(name), joint: Joint::Straight, lines });
        Some(Chart { title: format!("{name} by {axis}"), caption: format!("{METHOD}{note}"), plot })
    }

    /// The gap between the two shows how much variety a population has left.
    fn fitness(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let [best, mean] = FITNESS.map(|kind| self.lines_of(problem, kind));
        let ((best, note), (mean, _)) = (best?, mean?);
        if best.len() > MOST_IN_PAIRS || best.len() != mean.len() {
            return None;
        }
        let mut lines = Vec::new();
        for (best, mean) in best.into_iter().zip(mean) {
            lines.push(Line { label: format!("{}: best", best.label), ..best });
            lines.push(Line { label: format!("{}: mean", mean.label), ..mean });
        }
        let (x, y) = (Axis::linear("generation"), Axis::linear("fitness (lower is better)"));
        let plot = Lines { x, y, joint: Joint::Straight, lines };
        Some(Chart::new("Best and mean fitness by generation", format!("{METHOD}{note}"), plot))
    }
}
