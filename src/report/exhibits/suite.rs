//! A suite of functions, such as BBOB: for each dimension, all functions, each group and each one.

use super::anytime::ecdf_plot;
use super::{Chart, Curator, Exhibit};
use crate::analysis::dataset::Cell;
use crate::analysis::{ProblemAnalysis, group_by};
use crate::model::{Meter, SuiteEntry};
use crate::report::plot::{Line, Point};
use crate::report::tables::{self, MOST_SOLVERS, Selection};
use crate::sorting::StableSort;
use crate::text::plural;

const MOST_DIMENSIONS: usize = 8;

impl<'a> Curator<'a> {
    pub(super) fn suites(&self) -> Vec<Exhibit> {
        let problems = self.analysis.problems.iter().filter(|own| !own.data.targets.is_empty());
        let placed = problems.filter(|own| !own.data.repeats).filter_map(|own| {
            let (entry, dimension) = (own.data.suite?, own.data.size? as u64);
            Some(((entry.suite, dimension), (entry, own)))
        });
        let mut dimensions = group_by(placed);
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
    ) -> Vec<Exhibit> {
        let problems: Vec<&ProblemAnalysis> = functions.iter().map(|own| own.1).collect();
        let (cells, whole) = (self.suite_cells(problems[0]), format!("{suite} in {dimension}-D"));
        let chart = |title: String, meter, problems: &[&ProblemAnalysis]| {
            let caption = format!(
                "The share of all pairs of a trial and a target that are hit within a budget, on \
                 {} with {}.",
                plural(problems.len(), "function"),
                plural(problems[0].data.targets.len(), "target")
            );
            let lines: Vec<Line> =
                cells.iter().filter_map(|cell| self.mean_ecdf(cell, meter, problems)).collect();
            (!lines.is_empty()).then(|| Chart::new(title, caption, ecdf_plot(meter, lines)))
        };
        let overall = Meter::ALL
            .map(|own| chart(format!("ECDF of {whole} over {}", own.name()), own, &problems));
        let mut all: Vec<Exhibit> = overall.into_iter().flatten().map(Exhibit::Chart).collect();
        let groups = group_by(functions.iter().map(|(entry, problem)| (entry.group, *problem)));
        if groups.len() > 1 && groups.len() < functions.len() {
            let of_group = |(group, problems): &(&str, Vec<&ProblemAnalysis>)| {
                chart(format!("ECDF of {whole}: {group}"), Meter::Evaluations, problems)
            };
            all.push(Exhibit::Panels(
                format!("{whole} by group"),
                groups.iter().filter_map(of_group).collect(),
            ));
        }
        if functions.len() > 1 {
            let of_function = |(entry, problem): &(SuiteEntry, &ProblemAnalysis)| {
                chart(
                    format!("ECDF of {whole}: f{}", entry.function),
                    Meter::Evaluations,
                    &[problem],
                )
            };
            all.push(Exhibit::Table(tables::suite_erts(&whole, &problems, &cells)));
            all.push(Exhibit::Panels(
                format!("{whole} by function"),
                functions.iter().filter_map(of_function).collect(),
            ));
        }
        all
    }

    /// All cells while they are few, and else those that rank best across the problems.
    fn suite_cells(&self, problem: &'a ProblemAnalysis) -> Vec<&'a Cell> {
        let cells = &problem.data.cells;
        match self.analysis.rankings.first() {
            _ if cells.len() <= MOST_SOLVERS => cells.iter().collect(),
            Some(ranking) => {
                let called = |label: &str| cells.iter().find(|cell| cell.label == label);
                ranking
                    .solvers
                    .iter()
                    .filter_map(|own| called(&own.label))
                    .take(MOST_SOLVERS)
                    .collect()
            }
            None => {
                Selection::of(problem, |_| true).cells.into_iter().map(|own| &cells[own]).collect()
            }
        }
    }

    /// Each problem counts alike. `None` unless the cell has an ECDF on all of them.
    fn mean_ecdf(&self, cell: &Cell, meter: Meter, problems: &[&ProblemAnalysis]) -> Option<Line> {
        let (mut budgets, mut ecdfs): (&[f64], _) = (&[], Vec::new());
        for problem in problems {
            let all = problem.anytime_by(meter)?;
            let own = problem.data.cells.iter().position(|own| own.label == cell.label)?;
            ecdfs.push(Some(&all.cells[own].ecdf).filter(|ecdf| !ecdf.is_empty())?);
            // All lists of budgets begin alike.
            if all.ecdf_budgets.len() > budgets.len() {
                budgets = &all.ecdf_budgets;
            }
        }
        let point = |(place, &budget): (usize, &f64)| {
            let shares = ecdfs.iter().map(|ecdf| ecdf[place.min(ecdf.len() - 1)]);
            Point::plain(budget, shares.sum::<f64>() / ecdfs.len() as f64)
        };
        let points = budgets.iter().enumerate().map(point).collect();
        Some(Line { label: cell.name.to_string(), colour: self.colour(cell), points })
    }
}
