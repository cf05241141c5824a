//! Builds the charts that span several problems: the solvers' mean ranks, and how their results
//! scale with the size of the problem. A cell is a solver with one value for each of its
//! parameters, on one problem.

use super::{FigureBuilder, TitledChart};
use crate::analysis::across::{OverallRanking, PairTest};
use crate::analysis::dataset::MetricId;
use crate::analysis::sizes::size_count;
use crate::analysis::{ProblemAnalysis, group_by};
use crate::report::plot::{LineChart, LineStyle, MeanRanks, PlotAxis, PlotLine, PlotPoint};
use crate::report::result_tables::ShownCells;
use crate::report::statistic::SummaryStatistic;
use crate::sorting::StableSort;
use crate::stats::growth::LEAST_SIZES;
use crate::stats::{Estimate, Interval};

/// The most rankings, and the most kinds of problem, that get charts.
pub(super) const MOST_PLOTS: usize = 6;
/// The most points on a line of a scaling chart.
const MOST_SIZES: usize = 200;

impl FigureBuilder<'_> {
    /// A critical-difference diagram for each metric on which the solvers are ranked. It shows the
    /// mean ranks on an axis, with bars that join solvers which are not shown to differ.
    pub(super) fn mean_ranks(&self) -> Vec<TitledChart> {
        let chart = |ranking: &OverallRanking| {
            let cd_note = match ranking.test {
                PairTest::Nemenyi => " CD is the critical difference.",
                PairTest::SignedRank | PairTest::Dunn | PairTest::OfProblem => "",
            };
            // The hub is the one solver that all others were tested against, if not all pairs were.
            let bar = match ranking.hub() {
                Some(hub) => {
                    let name = self.analysis.name_of(&ranking.solvers[hub].label);
                    format!("solvers that are not shown to differ from {name}")
                }
                None => "solvers that are not shown to differ".to_owned(),
            };
            let order = if ranking.has_direction {
                "Lower ranks are better"
            } else {
                "Lower values have lower ranks"
            };
            let caption = format!("{order}. A bar joins {bar}.{cd_note}");
            TitledChart::new(
                format!("Mean ranks on {}", self.analysis.title_of(&ranking.metric)),
                caption,
                MeanRanks::of(ranking, self.analysis),
            )
        };
        self.analysis.rankings.iter().take(MOST_PLOTS).map(chart).collect()
    }

    /// Charts of the first two metrics against the problem's size, for each group of problems that
    /// share a name and differ in size. If there is no such group, all problems with a size form
    /// one.
    pub(super) fn scalings(&self) -> Vec<TitledChart> {
        let sized = || self.analysis.problems.iter().filter(|problem| problem.data.size.is_some());
        let mut families = group_by(sized().map(|problem| (problem.data.name.as_str(), problem)));
        families.retain(|(_, problems)| sizes_differ(problems));
        if families.is_empty() {
            let all = ("the problems", sized().collect::<Vec<_>>());
            families.extend(Some(all).filter(|all| sizes_differ(&all.1)));
        }
        let mut charts = Vec::new();
        for (name, problems) in families.iter().take(MOST_PLOTS) {
            charts.extend(
                problems[0]
                    .metrics
                    .iter()
                    .take(2)
                    .map(|&metric| self.scaling(name, problems, metric)),
            );
        }
        charts
    }

    /// A chart of `metric` against size, with a line for each cell that is shown for the largest of
    /// the `problems`.
    fn scaling(
        &self,
        family_name: &str,
        problems: &[&ProblemAnalysis],
        metric: MetricId,
    ) -> TitledChart {
        let statistic_name = SummaryStatistic::new(problems[0], metric).name();
        // One metric may be shown as a mean on one problem and as a ratio on another, and those
        // cannot share an axis.
        let has_same_statistic = |problem: &&ProblemAnalysis| {
            problem.metrics.contains(&metric)
                && SummaryStatistic::new(problem, metric).name() == statistic_name
        };
        let mut problems: Vec<_> = problems.iter().copied().filter(has_same_statistic).collect();
        problems.stable_sort_by(|a, b| {
            a.data.size.unwrap_or(0.0).total_cmp(&b.data.size.unwrap_or(0.0))
        });
        let largest = problems[problems.len() - 1];
        let line = |&cell: &usize| {
            let cell = &largest.data.cells[cell];
            // A label identifies a cell across problems. Sizes are grouped by their bits, as a
            // float cannot be a key.
            let estimates = problems.iter().filter_map(|problem| {
                let index =
                    problem.data.cells.iter().position(|other| other.label == cell.label)?;
                Some((
                    problem.data.size?.to_bits(),
                    SummaryStatistic::new(problem, metric).estimate(index),
                ))
            });
            let point = |(size, estimates): (u64, Vec<Estimate>)| {
                let y = estimates.iter().map(|estimate| estimate.value).sum::<f64>()
                    / estimates.len() as f64;
                let band =
                    if let [only] = estimates[..] { only.interval } else { Interval::UNKNOWN };
                PlotPoint { x: f64::from_bits(size), y, band }
            };
            let points = group_by(estimates).into_iter().take(MOST_SIZES).map(point).collect();
            PlotLine { label: cell.name.to_string(), colour: self.colour(cell), points }
        };
        let ShownCells { cells, note } = ShownCells::of(largest, |_| true);
        let (y, lines) =
            (SummaryStatistic::new(largest, metric).axis(), cells.iter().map(line).collect());
        let title = format!("Scaling of {family_name}: {}", y.title);
        let is_too_few = largest.data.may_grow(metric) && size_count(&problems) < LEAST_SIZES;
        let no_fit = if is_too_few { " There are too few sizes to fit a curve." } else { "" };
        let caption = format!(
            "Whiskers are intervals. Problems of one size are averaged; infinite ERTs are left \
             out.{no_fit}{note}"
        );
        TitledChart::new(
            title,
            caption,
            LineChart { x: PlotAxis::log_if_wide("size"), y, line_style: LineStyle::Dots, lines },
        )
    }
}

fn sizes_differ(problems: &[&ProblemAnalysis]) -> bool {
    problems.iter().any(|problem| problem.data.size != problems[0].data.size)
}
