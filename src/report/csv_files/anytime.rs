//! Makes the CSV files that show how solvers progress during a trial: targets.csv (the effort to
//! reach each target cost), ecdf.csv (the share of targets hit within a budget) and budgets.csv
//! (the cost at fixed budgets).
//!
//! Each exists twice: measured in evaluations, and with the prefix `time_` in seconds. A cell is a
//! solver with one value for each of its parameters, on one problem. The `solver` column holds the
//! cell's label.

use super::{ResultKind, estimate, header};
use crate::analysis::Analysis;
use crate::analysis::anytime::{AnytimeAnalysis, AnytimeSummary};
use crate::analysis::dataset::{Cell, ProblemData};
use crate::model::Meter;
use crate::stats::Estimate;
use crate::text::CsvLine;

impl ResultKind {
    /// The unit in which this kind of file measures progress.
    fn meter(self) -> Meter {
        match self {
            Self::Untimed => Meter::Evaluations,
            Self::Timed => Meter::Seconds,
        }
    }
}

/// The progress of one cell, measured either in evaluations or in seconds.
struct CellProgress<'a> {
    problem: &'a ProblemData,
    cell: &'a Cell,
    /// The analysis of all the problem's cells, which has the budgets that they share.
    anytime: &'a AnytimeAnalysis,
    progress: &'a AnytimeSummary,
}

impl CellProgress<'_> {
    /// Starts a row with the `problem` and `solver` columns.
    fn begin<'l>(&self, line: &'l mut CsvLine) -> &'l mut CsvLine {
        line.text(&self.problem.label).text(&self.cell.label)
    }
}

fn progress_of_cells(
    analysis: &Analysis,
    result_kind: ResultKind,
) -> impl Iterator<Item = CellProgress<'_>> {
    analysis.problems.iter().flat_map(move |problem| {
        let (anytime, problem) = (problem.anytime_by(result_kind.meter()), &problem.data);
        anytime.into_iter().flat_map(move |anytime| {
            let cells = problem.cells.iter().zip(&anytime.cells);
            cells.map(move |(cell, progress)| CellProgress { problem, cell, anytime, progress })
        })
    })
}

/// Makes targets.csv. `ert` is the expected running time: all effort spent, divided by the trials
/// that hit the target. `metric` says whether the target is a cost or a gap.
pub fn targets(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header(
        "problem solver target trials successes ert ert_low ert_high success_rate success_low \
         success_high metric",
    );
    for entry in progress_of_cells(analysis, result_kind) {
        for ((metric, target), summary) in
            entry.problem.targets.named().zip(&entry.progress.targets)
        {
            entry.begin(&mut out).compact(Some(target));
            out.whole(Some(summary.trials)).whole(Some(summary.successes));
            estimate(estimate(&mut out, summary.ert), summary.rate).text(metric).end();
        }
    }
    out
}

pub fn ecdf(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = CsvLine::header(["problem", "solver", result_kind.meter().name(), "share"]);
    for entry in progress_of_cells(analysis, result_kind) {
        for (&budget, &share) in entry.anytime.ecdf_budgets.iter().zip(&entry.progress.ecdf) {
            entry.begin(&mut out).compact(Some(budget)).number(Some(share)).end();
        }
    }
    out
}

/// Makes budgets.csv. `gap` is the relative distance from the best known cost, and `cost_ratio` is
/// the ratio to the best cell on each instance.
pub fn budgets(analysis: &Analysis, result_kind: ResultKind) -> CsvLine {
    let mut out = header(&format!(
        "problem solver {} trials cost cost_low cost_high cost_q1 cost_median cost_q3 gap gap_low \
         gap_high cost_ratio cost_ratio_low cost_ratio_high",
        result_kind.meter().name()
    ));
    for entry in progress_of_cells(analysis, result_kind) {
        for (&budget, summary) in entry.anytime.fixed_budgets.iter().zip(&entry.progress.at_budgets)
        {
            entry
                .begin(&mut out)
                .compact(Some(budget))
                .whole(Some(summary.cost.coverage.trials as u64));
            estimate(&mut out, summary.cost.mean);
            // The quantiles are the minimum, the three quartiles and the maximum.
            for &quartile in &summary.cost.quantiles[1..4] {
                out.number(Some(quartile));
            }
            let ratio = summary.ratio.map_or(Estimate::NONE, |ratio| ratio.mean);
            estimate(estimate(&mut out, summary.gap), ratio).end();
        }
    }
    out
}
