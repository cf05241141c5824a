//! Decides where the figures open with the gaps to the best known values, and builds the chart of
//! the gaps on all problems. Unlike costs, gaps can be read without knowing the instances. A cell
//! is a solver with one value for each of its parameters, on one problem.

use super::{FigureBuilder, TitledChart};
use crate::analysis::ProblemAnalysis;
use crate::analysis::dataset::MetricId;
use crate::analysis::instances::TrialStatistics;
use crate::model::metric::GAP;
use crate::report::numbers::Style;
use crate::report::plot::{PlotAxis, PlotRow, RowChart, RowMark};
use crate::report::result_tables::ShownCells;
use crate::stats::mean::quantile;
use crate::text::plural;

/// Returns the gap if it is compared, or if the cost ranks the cells and some trials have a gap.
/// Where a trial must reach a target, only the successes may have one, and it would mislead.
pub fn leading_gap(problem: &ProblemAnalysis) -> Option<MetricId> {
    let gap = problem.data.gap_metric().filter(|&gap| problem.data.has(gap))?;
    let is_ranked_by_cost = problem.metrics.first() == Some(&MetricId::Measure(0));
    (is_ranked_by_cost || problem.metrics.contains(&gap)).then_some(gap)
}

impl FigureBuilder<'_> {
    /// A box plot of each cell's gaps, over the instances of all problems that have any.
    pub(super) fn gaps(&self) -> Option<TitledChart> {
        let all = self.analysis.problems.iter().filter(|problem| !problem.data.repeats);
        let problems: Vec<_> = all.filter_map(|one| Some((one, leading_gap(one)?))).collect();
        let (first, _) = problems.first()?;
        let instances: usize = problems.iter().map(|(problem, _)| problem.instances).sum();
        let ShownCells { cells, note } = ShownCells::of(first, |_| true);
        let row = |&index: &usize| {
            let (shown, mut gaps) = (&first.data.cells[index], Vec::new());
            let mut is_partial = false;
            for &(ProblemAnalysis { data, .. }, gap) in &problems {
                let Some(cell) = data.cells.iter().find(|cell| cell.label == shown.label) else {
                    continue;
                };
                for (_, trials) in cell.by_instance() {
                    let statistics = TrialStatistics::of(data, cell, gap, trials.clone());
                    is_partial |= statistics.trials < trials.len();
                    gaps.extend((statistics.trials > 0).then_some(statistics.mean));
                }
            }
            gaps.sort_unstable_by(f64::total_cmp);
            let quantiles = [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&gaps, share));
            let star = if is_partial || gaps.len() < instances { "*" } else { "" };
            PlotRow {
                label: shown.name.to_string(),
                colour: self.colour(shown),
                mark: RowMark::Box(quantiles),
                note: Style::Gap.show(quantiles[2]) + star,
            }
        };
        let rows: Vec<PlotRow> = cells.iter().map(row).collect();
        let star = match rows.iter().any(|row| row.note.ends_with('*')) {
            true => " A star marks a figure that leaves out some trials or instances.",
            false => "",
        };
        let note = match note.is_empty() {
            true => String::new(),
            false => format!(" Only the solvers that do best on {} are drawn.", first.data.label),
        };
        let caption = format!(
            "Range, quartiles and median (also at the right) over {}, each with the mean of its \
             trials.{star}{note}",
            plural(instances, "instance")
        );
        let name = self.analysis.title_of(GAP);
        let plot = RowChart { axis: PlotAxis::percent(name), rows };
        Some(TitledChart::new(format!("{name} on all instances"), caption, plot))
    }
}
