//! Builds the charts of named curves: series of values that a program reports or a built-in solver
//! records during a trial, such as the mean fitness by generation. Each chart has a line for each
//! cell. A cell is a solver with one value for each of its parameters, on one problem.

use std::collections::BTreeSet;

use super::curves::{POINTS, quartiles};
use super::{FigureBuilder, ReportFigure, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::Cell;
use crate::model::RecordedCurve;
use crate::model::metric::Direction;
use crate::report::plot::{LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint};

const MOST_CURVES: usize = 8;
/// Up to this many cells, the curves of the best and the mean fitness share one chart.
const MOST_IN_PAIRS: usize = 3;
const FITNESS: [CurveKind<'static>; 2] = [
    CurveKind { name: "best_fitness", axis: "generation" },
    CurveKind { name: "mean_fitness", axis: "generation" },
];
const EXACT_FITNESS: CurveKind<'static> =
    CurveKind { name: RecordedCurve::EXACT_FITNESS, axis: "generation" };
/// The caption of every chart here. The analysis keeps the curves of at most 200 trials of a cell.
const CAPTION: &str = "The median and quartiles of up to 200 trials, on all of the problem's \
                       instances. A trial that ends early keeps its last value.";

/// The name of a curve and the name of its x axis. Curves that agree in both share a chart.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CurveKind<'a> {
    name: &'a str,
    axis: &'a str,
}

impl<'a> CurveKind<'a> {
    fn of(curve: &'a RecordedCurve) -> Self {
        Self { name: &curve.name, axis: &curve.axis }
    }

    fn curves(self, cell: &'a Cell) -> impl Iterator<Item = &'a RecordedCurve> {
        cell.curves.iter().filter(move |curve| CurveKind::of(curve) == self)
    }

    /// The median and quartiles over the trials of `cell`, at about `POINTS` of the recorded x
    /// values, which always include the last. A trial counts with its latest value up to each x.
    fn points(self, cell: &'a Cell) -> Vec<PlotPoint> {
        let curves: Vec<&RecordedCurve> = self.curves(cell).collect();
        let all_points = curves.iter().flat_map(|curve| &curve.points);
        let mut xs: Vec<f64> = all_points.map(|&(at, _)| at).collect();
        xs.sort_unstable_by(f64::total_cmp);
        xs.dedup();
        let last = xs.pop();
        let point = |x: f64| {
            let value = |curve: &&RecordedCurve| {
                let so_far = curve.points.partition_point(|&(at, _)| at <= x);
                curve.points[..so_far].last().map(|&(_, value)| value)
            };
            quartiles(x, curves.iter().filter_map(value).collect())
        };
        let thinned = xs.iter().copied().step_by(xs.len() / POINTS + 1);
        thinned.chain(last).map(point).collect()
    }
}

impl FigureBuilder<'_> {
    /// A chart for each name under which a curve was reported or recorded.
    pub(super) fn named_curves(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        let curves = problem.data.cells.iter().flat_map(|cell| &cell.curves);
        let mut kinds: BTreeSet<CurveKind<'_>> = curves.map(CurveKind::of).collect();
        let note = format!("At most {MOST_CURVES} curves are drawn; `export --curves` has all.");
        // The analysis keeps no more curves of one trial than this, so some may be missing as soon
        // as the limit is reached.
        let note = (kinds.len() >= MOST_CURVES).then_some(ReportFigure::Note(note));
        let fitness = self.fitness(problem);
        if fitness.is_some() {
            kinds.retain(|kind| !FITNESS.contains(kind) && *kind != EXACT_FITNESS);
        }
        let others = kinds.into_iter().filter_map(|kind| self.curve_chart(problem, kind));
        fitness
            .into_iter()
            .chain(others)
            .take(MOST_CURVES)
            .map(ReportFigure::Chart)
            .chain(note)
            .collect()
    }

    fn lines_of(
        &self,
        problem: &ProblemAnalysis,
        kind: CurveKind<'_>,
    ) -> Option<(Vec<PlotLine>, &str)> {
        self.lines(problem, |cell| kind.curves(cell).next().is_some(), |cell| kind.points(cell))
    }

    fn curve_chart(&self, problem: &ProblemAnalysis, kind: CurveKind<'_>) -> Option<TitledChart> {
        let (lines, note) = self.lines_of(problem, kind)?;
        let (name, axis) = (problem.data.title_of(kind.name), kind.axis);
        let x = if axis == "evaluations" {
            PlotAxis::log_if_wide(axis)
        } else {
            PlotAxis::linear(axis)
        };
        let plot = Box::new(LineChart {
            x,
            y: PlotAxis::log_if_wide(name),
            line_style: LineStyle::Straight,
            lines,
        });
        Some(TitledChart {
            title: format!("{name} by {axis}"),
            caption: format!("{CAPTION}{note}"),
            plot,
        })
    }

    /// One chart of both the best and the mean fitness, whose gap shows how much variety a
    /// population has left. Returns `None` if a curve is missing or the cells are too many.
    fn fitness(&self, problem: &ProblemAnalysis) -> Option<TitledChart> {
        let [best, mean] = FITNESS.map(|kind| self.lines_of(problem, kind));
        let ((best, note), (mean, _)) = (best?, mean?);
        if best.len() > MOST_IN_PAIRS || best.len() != mean.len() {
            return None;
        }
        let mut lines = Vec::new();
        for (best, mean) in best.into_iter().zip(mean) {
            lines.push(PlotLine { label: format!("{}: best", best.label), ..best });
            lines.push(PlotLine { label: format!("{}: mean", mean.label), ..mean });
        }
        let mut caption = format!("{CAPTION}{note}");
        if let Some((exact, _)) = self.lines_of(problem, EXACT_FITNESS) {
            let label = |line: PlotLine| PlotLine {
                label: format!("{}: best, exact value", line.label),
                ..line
            };
            lines.extend(exact.into_iter().map(label));
            caption += " A simulated fitness is shown as the mean loss in a hand, on fresh hands \
                        that are dealt as in the game.";
        }
        // The fitness is recorded in the direction of the cost.
        let mut measures = problem.data.measures.iter();
        let is_maximised = measures
            .any(|measure| measure.name == "cost" && measure.direction == Direction::Higher);
        let better = if is_maximised { "higher" } else { "lower" };
        let x = PlotAxis::linear("generation");
        let y = PlotAxis::linear(&format!("fitness ({better} is better)"));
        let plot = LineChart { x, y, line_style: LineStyle::Straight, lines };
        Some(TitledChart::new("Best and mean fitness by generation", caption, plot))
    }
}
