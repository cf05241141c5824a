//! The cells of a problem side by side: their intervals, their distributions and their profile.

use super::{Chart, Curator};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::report::headline::{Figure, Headline};
use crate::report::numbers::{Style, level};
use crate::report::plot::{Axis, Joint, Line, Lines, Mark, Point, Row, Rows};
use crate::report::tables::Selection;
use crate::text::plural;

pub const OPEN_ROWS: usize = 30;
const MOST_DISTRIBUTIONS: usize = 6;
const MOST_STEPS: usize = 400;

/// All cells of a small grid; of a large one, a few say as much as many.
pub fn open_rows(cells: usize) -> usize {
    if cells <= OPEN_ROWS { cells } else { OPEN_ROWS / 2 }
}

/// The best cells and the best of each solver, however far down.
fn shown_cells(problem: &ProblemAnalysis) -> Selection {
    let leaders = &problem.leaders[..problem.leaders.len().min(10)];
    let open = open_rows(problem.order.len());
    let kept = |&(place, cell): &(usize, &usize)| place < open || leaders.contains(cell);
    let cells: Vec<usize> =
        problem.order.iter().enumerate().filter(kept).map(|entry| *entry.1).collect();
    let note =
        if cells.len() < problem.order.len() { " Only the best cells are drawn." } else { "" };
    Selection { cells, note }
}

/// A point for each of the ascending `values`, with the count so far. Of many, only some get one.
pub fn counted(values: &[f64]) -> impl Iterator<Item = (f64, f64)> {
    let stride = values.len().div_ceil(MOST_STEPS).max(1);
    let is_kept = move |&place: &usize| place % stride == 0 || place + 1 == values.len();
    (0..values.len()).filter(is_kept).map(|place| (values[place], place as f64 + 1.0))
}

impl Curator<'_> {
    pub(super) fn intervals(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let headline = Headline::new(problem, *problem.metrics.first()?);
        let Selection { cells, note } = shown_cells(problem);
        let is_partial = |&cell: &usize| headline.partial(cell).is_some();
        let star = match cells.iter().any(is_partial) {
            true => " A star marks a figure that leaves out some trials or instances.",
            false => "",
        };
        let row = |&index: &usize| {
            let (cell, [note, _]) = (&problem.data.cells[index], headline.texts(index));
            let note = if is_partial(&index) && !note.is_empty() { note + "*" } else { note };
            let mark = Mark::Interval(headline.estimate(index));
            Row { label: cell.name.to_string(), colour: self.colour(cell), mark, note }
        };
        let plot = Rows { axis: headline.axis(), rows: cells.iter().map(row).collect() };
        let caption = format!(
            "Lines are {} intervals. Whether two differ is for the comparisons to say.{star}{note}",
            level(self.settings().alpha)
        );
        Some(Chart::new(plot.axis.title.clone(), caption, plot))
    }

    pub(super) fn distributions(&self, problem: &ProblemAnalysis) -> Vec<Chart> {
        // Values of unequal scales do not belong in one box, and a time has its cactus plot.
        let is_drawn = |&&metric: &&MetricId| {
            let figure = Headline::new(problem, metric).figure;
            matches!(figure, Figure::Mean | Figure::Ert) && problem.time(metric).is_none()
        };
        let metrics = problem.metrics.iter().filter(is_drawn).take(MOST_DISTRIBUTIONS);
        metrics.map(|&metric| self.distribution(problem, metric)).collect()
    }

    fn distribution(&self, problem: &ProblemAnalysis, metric: MetricId) -> Chart {
        let (Selection { cells, note }, style) =
            (shown_cells(problem), Style::of(&problem.data, metric));
        let row = |&index: &usize| {
            let (cell, summary) = (&problem.data.cells[index], &problem.summaries[index]);
            let quantiles = match metric {
                MetricId::Measure(measure) => summary.measures[measure].quantiles,
                _ => summary.evaluations.quantiles,
            };
            let (mark, note) = (Mark::Box(quantiles), style.show(quantiles[2]));
            Row { label: cell.name.to_string(), colour: self.colour(cell), mark, note }
        };
        let name = problem.data.metric_name(metric);
        let axis = if style == Style::Gap { Axis::percent(name) } else { Axis::wide(name) };
        let all = if metric == MetricId::Effort { ", successful or not" } else { " with a value" };
        let caption =
            format!("Range, quartiles and median (also at the right) of all trials{all}.{note}");
        Chart::new(
            format!("Distribution of {name}"),
            caption,
            Rows { axis, rows: cells.iter().map(row).collect() },
        )
    }

    pub(super) fn profile(&self, problem: &ProblemAnalysis) -> Option<Chart> {
        let metric =
            problem.instance_metric().filter(|own| !own.is_rate() && problem.instances > 1)?;
        let Selection { cells, note } = Selection::of(problem, |_| true);
        let profile = problem.profile(metric, &cells).filter(|_| cells.len() > 1)?;
        let worst = profile.ratios.iter().flatten().copied().fold(1.0, f64::max);
        let line = |(&cell, ratios): (&usize, &Vec<f64>)| {
            let (cell, instances) = (&problem.data.cells[cell], profile.instances as f64);
            let wins = ratios.partition_point(|&ratio| ratio <= 1.0);
            let others =
                counted(&ratios[wins..]).map(|(ratio, count)| (ratio, count + wins as f64));
            let steps = [(1.0, wins as f64)]
                .into_iter()
                .chain(others)
                .chain([(worst, ratios.len() as f64)]);
            let points =
                steps.map(|(ratio, count)| Point::plain(ratio, count / instances)).collect();
            Line { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let lines = cells.iter().zip(&profile.ratios).map(line).collect();
        let name = problem.data.metric_name(metric);
        let (x, y) = (Axis::wide("factor of the best solver"), Axis::share("instances"));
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
        let plot = Lines { x, y, joint: Joint::Step, lines };
        (worst > 1.0).then(|| Chart::new(format!("Performance profile of {name}"), caption, plot))
    }
}
