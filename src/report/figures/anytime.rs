//! Builds the tables and charts that show how a problem's solvers progress during a trial, from the
//! traces of their costs.
//!
//! A target is a cost to reach. The ERT (expected running time) is the effort spent for each trial
//! that hits a target, and the ECDF is the share of targets hit within a budget. A `Meter` says
//! whether effort is counted in evaluations or in seconds. A cell is a solver with one value for
//! each of its parameters, on one problem.

use super::{FigureBuilder, ReportFigure, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::anytime::AnytimeAnalysis;
use crate::analysis::dataset::Cell;
use crate::model::Meter;
use crate::model::metric::{Direction, GAP};
use crate::report::numbers::level;
use crate::report::plot::{LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint};
use crate::report::result_tables::{self, ShownCells};
use crate::text::plural;

/// With fewer targets than this, each is drawn as a dot with whiskers.
const MANY_TARGETS: usize = 13;

/// Plots `lines` as ECDFs, starting shortly before the first budget at which a target is hit.
pub fn ecdf_plot(meter: Meter, mut lines: Vec<PlotLine>) -> LineChart {
    let first_hit =
        |line: &PlotLine| line.points.iter().find(|point| point.y > 0.0).map(|point| point.x);
    if let Some(start) = lines.iter().filter_map(first_hit).reduce(f64::min) {
        lines.iter_mut().for_each(|line| line.points.retain(|point| point.x >= start / 1.5));
    }
    LineChart {
        x: PlotAxis::log_if_wide(meter.name()),
        y: PlotAxis::share("targets hit"),
        line_style: LineStyle::Straight,
        lines,
    }
}

impl FigureBuilder<'_> {
    /// The figures for each meter. Seconds get only an ECDF, unless time is compared or limited, or
    /// the experiment lists budgets in seconds.
    pub(super) fn of_traces(&self, problem: &ProblemAnalysis) -> Vec<ReportFigure> {
        let (settings, mut figures) = (self.settings(), Vec::new());
        let is_timed = problem.metrics.iter().any(|&metric| problem.data.is_timed(metric));
        let is_limited = |cell: &Cell| Meter::Seconds.limit(cell.times.limits).is_some();
        let time_matters = is_timed
            || problem.data.cells.iter().any(is_limited)
            || !settings.anytime.budgets(Meter::Seconds).is_empty();
        for anytime in &problem.anytime {
            let shows_all_figures = anytime.meter == Meter::Evaluations || time_matters;
            if shows_all_figures {
                figures.extend(
                    result_tables::targets(problem, anytime, settings).map(ReportFigure::Table),
                );
                figures.extend(self.ert_by_target(problem, anytime).map(ReportFigure::Chart));
            }
            // The ECDFs of a benchmark suite's functions are drawn together, in `suite.rs`.
            if problem.data.suite.is_none() {
                figures.extend(self.ecdf(problem, anytime).map(ReportFigure::Chart));
            }
            if shows_all_figures {
                figures.extend(
                    result_tables::budgets(problem, anytime, settings).map(ReportFigure::Table),
                );
            }
        }
        figures
    }

    /// A chart of the ERT against the cost targets, or against the gap targets if there are no cost
    /// targets. A gap is the relative distance from the best known cost. The chart needs at least
    /// two targets and one hit.
    fn ert_by_target(
        &self,
        problem: &ProblemAnalysis,
        anytime: &AnytimeAnalysis,
    ) -> Option<TitledChart> {
        let data = &problem.data;
        // The axis runs from the easiest target to the hardest. The first measure is always the
        // cost.
        let [cost, gap] = ["cost", GAP].map(|name| format!("target {}", data.title_of(name)));
        let (targets, x) = match (&data.targets.costs, data.measures[0].direction) {
            (costs, _) if costs.is_empty() => (&data.targets.gaps, PlotAxis::gap(&gap).reversed()),
            (costs, Direction::Lower) => (costs, PlotAxis::log_if_wide(&cost).reversed()),
            (costs, Direction::Higher) => (costs, PlotAxis::log_if_wide(&cost)),
        };
        // A cell is measured if all its trials say when they reached their costs.
        let ShownCells { cells, note } =
            ShownCells::of(problem, |cell| anytime.cells[cell].is_measured);
        let line = |&cell: &usize| {
            let summaries = targets.iter().zip(&anytime.cells[cell].targets);
            let points = summaries.map(|(&x, summary)| PlotPoint {
                x,
                y: summary.ert.value,
                band: summary.ert.interval,
            });
            let cell = &data.cells[cell];
            PlotLine {
                label: cell.name.to_string(),
                colour: self.colour(cell),
                points: points.collect(),
            }
        };
        let lines: Vec<PlotLine> = cells.iter().map(line).collect();
        let has_hits = lines.iter().flat_map(|line| &line.points).any(|point| point.y.is_finite());
        let line_style =
            if targets.len() < MANY_TARGETS { LineStyle::Dots } else { LineStyle::Straight };
        let caption = format!(
            "The {} spent for each trial that hits a target, with {} intervals. A line ends at \
             the last target that its solver hits.{note}",
            anytime.meter.name(),
            level(self.settings().alpha)
        );
        let plot = LineChart {
            x,
            y: PlotAxis::log_if_wide(&format!("ERT in {}", anytime.meter.name())),
            line_style,
            lines,
        };
        (has_hits && targets.len() > 1)
            .then(|| TitledChart::new(format!("{} by target", plot.y.title), caption, plot))
    }

    fn ecdf(&self, problem: &ProblemAnalysis, anytime: &AnytimeAnalysis) -> Option<TitledChart> {
        let data = &problem.data;
        let ShownCells { cells, note } =
            ShownCells::of(problem, |cell| !anytime.cells[cell].ecdf.is_empty());
        let line = |&cell: &usize| {
            let shares = anytime.ecdf_budgets.iter().zip(&anytime.cells[cell].ecdf);
            let (cell, points) =
                (&data.cells[cell], shares.map(|(&x, &y)| PlotPoint::plain(x, y)).collect());
            PlotLine { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let caption = format!(
            "The share of all pairs of a trial and a target that are hit within a budget, on {} \
             with {}.{note}",
            plural(problem.instances, "instance"),
            plural(data.targets.len(), "target")
        );
        let plot = ecdf_plot(anytime.meter, cells.iter().map(line).collect());
        (!cells.is_empty())
            .then(|| TitledChart::new(format!("ECDF over {}", anytime.meter.name()), caption, plot))
    }
}
