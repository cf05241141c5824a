//! Builds the figures on a problem's running times: their table, the cactus plot, and scatter plots
//! of the leading cells against each other. A cell is a solver with one value for each of its
//! parameters, on one problem. The virtual best is an imagined solver that takes the best cell's
//! result on each instance.

use std::collections::BTreeMap;

use super::estimates::cumulative_counts;
use super::{FigureBuilder, OPEN_ROWS, ReportFigure, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::{Cell, MetricId};
use crate::analysis::times::TimeAnalysis;
use crate::report::plot::{GREY, LineChart, LineStyle, PlotAxis, PlotLine, PlotPoint, Scatter};
use crate::report::result_tables::{self, ShownCells};
use crate::stats::mean::average;

/// Each pair among this many leading cells gets a scatter plot.
const LEADING: usize = 3;
const MOST_DOTS: usize = 2_000;
/// A shorter time is drawn as this many seconds, since a logarithmic axis has no place for zero.
const SHORTEST: f64 = 1e-6;

impl FigureBuilder<'_> {
    /// The figures for one clock. There are none unless its time is a compared metric.
    pub(super) fn of_time(
        &self,
        problem: &ProblemAnalysis,
        time: &TimeAnalysis,
    ) -> Vec<ReportFigure> {
        let Some(metric) = time.metric else { return Vec::new() };
        let is_primary = problem.metrics.first() == Some(&metric);
        let table = result_tables::times(problem, time, OPEN_ROWS);
        let mut all =
            Vec::from_iter(table.map(|table| ReportFigure::Table(table).main_if(is_primary)));
        // Without any success there are no times to plot.
        if time.virtual_best.solved == 0 {
            return all;
        }
        all.push(ReportFigure::Chart(self.cactus(problem, time)).main_if(is_primary));
        let mut leading = ShownCells::of(problem, |_| true).cells;
        leading.truncate(LEADING);
        let mut scatters = Vec::new();
        for (position, &a) in leading.iter().enumerate() {
            let pairs = leading[position + 1..].iter().map(|&b| [a, b]);
            scatters.extend(pairs.filter_map(|pair| scatter(problem, time, metric, pair)));
        }
        all.extend(
            (!scatters.is_empty())
                .then(|| ReportFigure::Panels("The leading pairs".to_owned(), scatters)),
        );
        all
    }

    /// The cactus plot: the times of each cell's successes, in ascending order.
    fn cactus(&self, problem: &ProblemAnalysis, time: &TimeAnalysis) -> TitledChart {
        let (data, ShownCells { cells, note }) = (&problem.data, ShownCells::of(problem, |_| true));
        let points = |mut times: Vec<f64>| {
            times.sort_unstable_by(f64::total_cmp);
            cumulative_counts(&times)
                .map(|(seconds, count)| PlotPoint::plain(count, seconds.max(SHORTEST)))
                .collect()
        };
        let line = |cell: &Cell| PlotLine {
            label: cell.name.to_string(),
            colour: self.colour(cell),
            points: points(time.solved_times(data, cell)),
        };
        let mut lines: Vec<PlotLine> = cells.iter().map(|&cell| line(&data.cells[cell])).collect();
        if data.cells.len() > 1 && problem.instances > 1 {
            let points = points(time.virtual_best_times.clone());
            lines.push(PlotLine { label: "virtual best".to_owned(), colour: GREY, points });
        }
        let name = data.title_of(data.clock_name(time.clock));
        let has_one_trial_per_instance =
            data.cells.iter().all(|cell| cell.trials() == cell.by_instance().count());
        let x = PlotAxis::linear(if has_one_trial_per_instance {
            "instances solved"
        } else {
            "trials solved"
        });
        let caption = format!(
            "Each solver's successes, from its quickest to its slowest. Lower and further right is \
             better.{note}"
        );
        TitledChart::new(
            format!("Cactus plot of {name}"),
            caption,
            LineChart { x, y: PlotAxis::log_if_wide(name), line_style: LineStyle::Straight, lines },
        )
    }
}

/// Plots the times of two cells against each other, with a dot for each instance, or for each seed
/// if there is only one instance. Returns `None` if that gives fewer than two dots.
fn scatter(
    problem: &ProblemAnalysis,
    time: &TimeAnalysis,
    metric: MetricId,
    pair: [usize; 2],
) -> Option<TitledChart> {
    let (data, MetricId::Measure(measure)) = (&problem.data, metric) else { return None };
    let [a, b] = pair.map(|cell| &data.cells[cell]);
    // Both cells are held to the smaller of their time limits. Without a limit, it is infinite.
    let limit = a.times.limit(time.clock).min(b.times.limit(time.clock));
    let seconds = |cell: &Cell, trial: usize| match data.is_in_time(cell, trial) {
        true => cell.values[measure][trial].clamp(SHORTEST, limit.max(SHORTEST)),
        false => limit,
    };
    let times_by_key = |cell: &Cell| -> BTreeMap<u32, f64> {
        if problem.instances == 1 {
            return (0..cell.trials())
                .map(|trial| (cell.seeds[trial], seconds(cell, trial)))
                .collect();
        }
        let mean = |trials: std::ops::Range<usize>| {
            average(&trials.map(|trial| seconds(cell, trial)).collect::<Vec<_>>())
        };
        cell.by_instance().map(|(instance, trials)| (instance, mean(trials))).collect()
    };
    let (times_of_a, times_of_b) = (times_by_key(a), times_by_key(b));
    let dot = |(&key, &x): (&u32, &f64)| {
        let name = if problem.instances == 1 {
            format!("seed {key}")
        } else {
            data.instance_name(key).to_owned()
        };
        Some((name, [x, *times_of_b.get(&key)?]))
            .filter(|dot| !dot.1.iter().any(|value| value.is_nan()))
    };
    let stride = times_of_a.len().div_ceil(MOST_DOTS);
    let dots: Vec<_> = times_of_a.iter().step_by(stride).filter_map(dot).collect();
    let sentences = [
        Some(
            if problem.instances == 1 { "A dot is a seed." } else { "A dot is an instance." }
                .to_owned(),
        ),
        Some(format!("Above the diagonal, {} is quicker.", a.name)),
        Some(match limit.is_finite() {
            true => "A trial without success counts as the limit, which is dashed.".to_owned(),
            false => "A dot on the edge has trials without success.".to_owned(),
        }),
        (stride > 1).then(|| format!("One in {stride} is drawn.")),
    ];
    let caption = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let [x, y] = [a, b].map(|cell| PlotAxis::log_if_wide(&format!("{} (s)", cell.name)));
    let title =
        format!("{} of {} and {}", data.title_of(data.clock_name(time.clock)), a.name, b.name);
    (dots.len() > 1).then(|| TitledChart::new(title, caption, Scatter { x, y, dots, limit }))
}
