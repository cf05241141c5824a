//! Builds the charts that put a problem's cells side by side: their estimates with confidence
//! intervals, box plots of their trials, and a performance profile. A cell is a solver with one
//! value for each of its parameters, on one problem.

use super::{FigureBuilder, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::report::numbers::{Style, level};
use crate::report::plot::{
    LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint, PlotRow, RowChart, RowMark,
};
use crate::report::result_tables::ShownCells;
use crate::report::statistic::{StatisticKind, SummaryStatistic, plain_axis};
use crate::text::plural;

/// Up to this many cells are all listed in a table or chart without folding any away.
pub const OPEN_ROWS: usize = 30;
/// The most metrics that get a box plot.
const MOST_DISTRIBUTIONS: usize = 6;
/// A step curve is thinned out to about this many points.
const MOST_STEPS: usize = 400;

/// How many of `cells` cells to list: all if they are few, and otherwise only the top ones.
pub fn open_rows(cells: usize) -> usize {
    if cells <= OPEN_ROWS { cells } else { OPEN_ROWS / 2 }
}

/// The best cells, and the best cell of up to ten solvers, however low it ranks.
fn shown_cells(problem: &ProblemAnalysis) -> ShownCells {
    let leaders = &problem.leaders[..problem.leaders.len().min(10)];
    let listed_rows = open_rows(problem.order.len());
    let is_kept =
        |&(position, cell): &(usize, &usize)| position < listed_rows || leaders.contains(cell);
    let cells: Vec<usize> =
        problem.order.iter().enumerate().filter(is_kept).map(|entry| *entry.1).collect();
    let note =
        if cells.len() < problem.order.len() { " Only the best cells are drawn." } else { "" };
    ShownCells { cells, note }
}

/// Pairs each of the ascending `values` with the count so far. Many values are thinned out.
pub fn cumulative_counts(values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    let stride = values.len().div_ceil(MOST_STEPS).max(1);
    let is_kept = move |&index: &usize| index % stride == 0 || index + 1 == values.len();
    (0..values.len()).filter(is_kept).map(|index| (values[index], index as f64 + 1.0))
}

impl FigureBuilder<'_> {
    /// Each cell's estimate of `metric`, with its confidence interval.
    pub(super) fn intervals(&self, problem: &ProblemAnalysis, metric: MetricId) -> TitledChart {
        let statistic = SummaryStatistic::new(problem, metric);
        let ShownCells { cells, note } = shown_cells(problem);
        let is_partial = |&cell: &usize| statistic.partial(cell).is_some();
        let star = match cells.iter().any(is_partial) {
            true => " A star marks a figure that leaves out some trials or instances.",
            false => "",
        };
        let row = |&index: &usize| {
            let (cell, [note, _]) = (&problem.data.cells[index], statistic.texts(index));
            let note = if is_partial(&index) && !note.is_empty() { note + "*" } else { note };
            let mark = RowMark::Interval(statistic.estimate(index));
            PlotRow { label: cell.name.to_string(), colour: self.colour(cell), mark, note }
        };
        let plot = RowChart { axis: statistic.axis(), rows: cells.iter().map(row).collect() };
        let caption = format!(
            "Lines are {} intervals. Whether two differ is for the comparisons to say.{star}{note}",
            level(self.settings().alpha)
        );
        TitledChart::new(plot.axis.title.clone(), caption, plot)
    }

    /// A box plot for each metric for which one makes sense.
    pub(super) fn distributions(&self, problem: &ProblemAnalysis) -> Vec<TitledChart> {
        // A rate has only the values 0 and 1. A ratio is shown where the instances differ in scale,
        // and such values do not belong in one box. A time has its own chart, in `times.rs`.
        let is_drawn = |&&metric: &&MetricId| {
            let kind = SummaryStatistic::new(problem, metric).kind;
            matches!(kind, StatisticKind::Mean | StatisticKind::Ert)
                && problem.time(metric).is_none()
        };
        let metrics = problem.metrics.iter().filter(is_drawn).take(MOST_DISTRIBUTIONS);
        metrics.map(|&metric| self.distribution(problem, metric)).collect()
    }

    fn distribution(&self, problem: &ProblemAnalysis, metric: MetricId) -> TitledChart {
        let (ShownCells { cells, note }, style) =
            (shown_cells(problem), Style::of(&problem.data, metric));
        let row = |&index: &usize| {
            let (cell, summary) = (&problem.data.cells[index], &problem.summaries[index]);
            // These are the minimum, the three quartiles and the maximum. `Effort` is the
            // evaluations until success.
            let quantiles = match metric {
                MetricId::Measure(measure) => summary.measures[measure].quantiles,
                _ => summary.evaluations.quantiles,
            };
            let (mark, note) = (RowMark::Box(quantiles), style.show(quantiles[2]));
            PlotRow { label: cell.name.to_string(), colour: self.colour(cell), mark, note }
        };
        let name = problem.data.metric_title(metric);
        let axis = if style == Style::Gap {
            PlotAxis::percent(name)
        } else {
            plain_axis(problem, metric, name)
        };
        let which_trials =
            if metric == MetricId::Effort { ", successful or not" } else { " with a value" };
        let caption = format!(
            "Range, quartiles and median (also at the right) of all trials{which_trials}.{note}"
        );
        TitledChart::new(
            format!("Distribution of {name}"),
            caption,
            RowChart { axis, rows: cells.iter().map(row).collect() },
        )
    }

    /// The performance profile: the share of instances on which a cell is within a factor of the
    /// best. It needs several cells and instances, and some difference between the cells.
    pub(super) fn profile(&self, problem: &ProblemAnalysis) -> Option<TitledChart> {
        let metric = problem
            .instance_metric()
            .filter(|metric| !metric.is_rate() && problem.instances > 1)?;
        let ShownCells { cells, note } = ShownCells::of(problem, |_| true);
        let profile = problem.profile(metric, &cells).filter(|_| cells.len() > 1)?;
        let worst = profile.ratios.iter().flatten().copied().fold(1.0, f64::max);
        let line = |(&cell, ratios): (&usize, &Vec<f64>)| {
            let (cell, instances) = (&problem.data.cells[cell], profile.instances as f64);
            // The ratios ascend, and the best cell of an instance has the ratio 1. An instance
            // without a result has none, so a line may end below 100%.
            let wins = ratios.partition_point(|&ratio| ratio <= 1.0);
            let others = cumulative_counts(&ratios[wins..])
                .map(|(ratio, count)| (ratio, count + wins as f64));
            let steps = [(1.0, wins as f64)]
                .into_iter()
                .chain(others)
                .chain([(worst, ratios.len() as f64)]);
            let points =
                steps.map(|(ratio, count)| PlotPoint::plain(ratio, count / instances)).collect();
            PlotLine { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let lines = cells.iter().zip(&profile.ratios).map(line).collect();
        let name = problem.data.metric_title(metric);
        let (x, y) =
            (PlotAxis::log_if_wide("factor of the best solver"), PlotAxis::share("instances"));
        let left_out = match problem.instances - profile.instances {
            0 => String::new(),
            count => format!(
                " It leaves out {} where a zero or a change of sign allows no ratio.",
                plural(count, "instance")
            ),
        };
        let caption = format!(
            "The share of the instances on which a solver's mean {name} is within a factor of the \
             best solver's.{left_out}{note}"
        );
        let plot = LineChart { x, y, line_style: LineStyle::Step, lines };
        (worst > 1.0)
            .then(|| TitledChart::new(format!("Performance profile of {name}"), caption, plot))
    }
}
