//! Builds the figures of a benchmark suite such as BBOB, in which each problem is one function in
//! one dimension.
//!
//! Each dimension gets ECDFs (the share of targets hit within a budget) over all functions, over
//! each group of functions and for each function, and a table of expected running times. A cell is
//! a solver with one value for each of its parameters, on one problem.

use super::anytime::ecdf_plot;
use super::{FigureBuilder, ReportFigure, TitledChart, first_is_main};
use crate::analysis::dataset::Cell;
use crate::analysis::{ProblemAnalysis, group_by};
use crate::model::{Meter, SuiteEntry};
use crate::report::plot::{PlotLine, PlotPoint};
use crate::report::result_tables::{self, MOST_SOLVERS, ShownCells};
use crate::sorting::StableSort;
use crate::text::plural;

const MOST_DIMENSIONS: usize = 8;

impl<'a> FigureBuilder<'a> {
    /// The figures of all suites. A problem that repeats an earlier one's trials is left out.
    pub(super) fn suites(&self) -> Vec<ReportFigure> {
        let problems =
            self.analysis.problems.iter().filter(|problem| !problem.data.targets.is_empty());
        let keyed = problems.filter(|problem| !problem.data.repeats).filter_map(|problem| {
            let (entry, dimension) = (problem.data.suite?, problem.data.size? as u64);
            Some(((entry.suite, dimension), (entry, problem)))
        });
        let mut dimensions = group_by(keyed);
        dimensions.stable_sort_by_key(|(key, _)| *key);
        let of_dimension = |((suite, dimension), mut functions): (_, Vec<(SuiteEntry, _)>)| {
            functions.stable_sort_by_key(|(entry, _)| entry.function);
            self.of_dimension(suite, dimension, &functions)
        };
        dimensions.into_iter().take(MOST_DIMENSIONS).flat_map(of_dimension).collect()
    }

    fn of_dimension(
        &self,
        suite: &str,
        dimension: u64,
        functions: &[(SuiteEntry, &'a ProblemAnalysis)],
    ) -> Vec<ReportFigure> {
        let problems: Vec<&ProblemAnalysis> = functions.iter().map(|function| function.1).collect();
        let (cells, heading) = (self.suite_cells(problems[0]), format!("{suite} in {dimension}-D"));
        let chart = |title: String, meter, problems: &[&ProblemAnalysis]| {
            let caption = format!(
                "The share of all pairs of a trial and a target that are hit within a budget, on \
                 {} with {}.",
                plural(problems.len(), "function"),
                plural(problems[0].data.targets.len(), "target")
            );
            let lines: Vec<PlotLine> =
                cells.iter().filter_map(|cell| self.mean_ecdf(cell, meter, problems)).collect();
            (!lines.is_empty()).then(|| TitledChart::new(title, caption, ecdf_plot(meter, lines)))
        };
        let overall = Meter::ALL.map(|meter| {
            chart(format!("ECDF of {heading} over {}", meter.name()), meter, &problems)
        });
        let mut all: Vec<ReportFigure> =
            first_is_main(overall.into_iter().flatten().map(ReportFigure::Chart)).collect();
        let groups = group_by(functions.iter().map(|(entry, problem)| (entry.group, *problem)));
        // With one group, or one function in each, these charts would repeat the others.
        if groups.len() > 1 && groups.len() < functions.len() {
            let of_group = |(group, problems): &(&str, Vec<&ProblemAnalysis>)| {
                chart(format!("ECDF of {heading}: {group}"), Meter::Evaluations, problems)
            };
            all.push(ReportFigure::Panels(
                format!("{heading} by group"),
                groups.iter().filter_map(of_group).collect(),
            ));
        }
        if functions.len() > 1 {
            let of_function = |(entry, problem): &(SuiteEntry, &ProblemAnalysis)| {
                chart(
                    format!("ECDF of {heading}: f{}", entry.function),
                    Meter::Evaluations,
                    &[problem],
                )
            };
            let erts = result_tables::suite_erts(&heading, &problems, &cells);
            all.push(ReportFigure::Table(erts).main());
            all.push(ReportFigure::Panels(
                format!("{heading} by function"),
                functions.iter().filter_map(of_function).collect(),
            ));
        }
        all
    }

    /// The cells to draw: all if they are few, and otherwise those that rank best across problems,
    /// or on `problem` if there is no such ranking.
    fn suite_cells(&self, problem: &'a ProblemAnalysis) -> Vec<&'a Cell> {
        let cells = &problem.data.cells;
        match self.analysis.rankings.first() {
            _ if cells.len() <= MOST_SOLVERS => cells.iter().collect(),
            Some(ranking) => {
                let with_label = |label: &str| cells.iter().find(|cell| cell.label == label);
                ranking
                    .solvers
                    .iter()
                    .filter_map(|solver| with_label(&solver.label))
                    .take(MOST_SOLVERS)
                    .collect()
            }
            None => ShownCells::of(problem, |_| true)
                .cells
                .into_iter()
                .map(|index| &cells[index])
                .collect(),
        }
    }

    /// The mean of the cell's ECDFs on `problems`, with equal weights. Returns `None` unless the
    /// cell has an ECDF on all of them.
    fn mean_ecdf(
        &self,
        cell: &Cell,
        meter: Meter,
        problems: &[&ProblemAnalysis],
    ) -> Option<PlotLine> {
        let (mut budgets, mut ecdfs): (&[f64], _) = (&[], Vec::new());
        for problem in problems {
            let anytime = problem.anytime_by(meter)?;
            let index = problem.data.cells.iter().position(|other| other.label == cell.label)?;
            ecdfs.push(Some(&anytime.cells[index].ecdf).filter(|ecdf| !ecdf.is_empty())?);
            // Each list of budgets is a prefix of the longest. A shorter ECDF keeps its last value.
            if anytime.ecdf_budgets.len() > budgets.len() {
                budgets = &anytime.ecdf_budgets;
            }
        }
        let point = |(step, &budget): (usize, &f64)| {
            let shares = ecdfs.iter().map(|ecdf| ecdf[step.min(ecdf.len() - 1)]);
            PlotPoint::plain(budget, shares.sum::<f64>() / ecdfs.len() as f64)
        };
        let points = budgets.iter().enumerate().map(point).collect();
        Some(PlotLine { label: cell.name.to_string(), colour: self.colour(cell), points })
    }
}
