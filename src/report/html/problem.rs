//! Makes the section of report.html on one problem: its ranking, findings, figures, comparisons and
//! drawn solutions. A cell is a solver with one value for each of its parameters, on one problem.

use maud::{Markup, html};

use super::page_builder::PageBuilder;
use super::solutions;
use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, Scheme, Verdict};
use crate::experiment::AnalysisSettings;
use crate::report::figures::{OPEN_ROWS, ReportFigure, TitledChart, open_rows};
use crate::report::numbers::p_phrase;
use crate::report::plot::{Colour, HeatMap, Hue, Tile, shade};
use crate::report::{findings, result_tables};

/// The problems share this many rows, which limits each ranking and each table of comparisons.
const TABLE_ROWS: usize = 2_400;
/// The most rows of one such table, however few the problems are.
const MOST_ROWS: usize = 1_000;
/// The most metrics that get a matrix of verdicts.
const MOST_MATRICES: usize = 3;
/// The most solutions that are drawn.
const MOST_SOLUTIONS: usize = 4;
/// A table with more comparisons than this starts collapsed.
const OPEN_COMPARISONS: usize = 12;
/// With more problems than this, each gets only one matrix and one drawn solution.
const FEW_PROBLEMS: usize = 4;

/// Makes the section. `problems` is the number of problems that have one on the page.
pub fn section(
    problem: &ProblemAnalysis,
    figures: &[ReportFigure],
    settings: &AnalysisSettings,
    problems: usize,
    builder: &mut PageBuilder,
) -> Markup {
    let (cells, limit) = (problem.data.cells.len(), (TABLE_ROWS / problems).min(MOST_ROWS));
    let is_crowded = problems > FEW_PROBLEMS;
    // A matrix needs a verdict on every pair. With two cells, it would only repeat the table.
    let matrices = match problem.family.rivals.scheme {
        Scheme::AllPairs if cells > 2 && is_crowded => 1,
        Scheme::AllPairs if cells > 2 => MOST_MATRICES,
        _ => 0,
    };
    html! {
        h2 { (findings::title(problem)) }
        // With a single problem, this conclusion is already at the top of the page.
        @if problems > 1 {
            @for paragraph in findings::conclusion_of_problem(problem, settings) {
                p { (paragraph) }
            }
        }
        (ranking_tables(problem, settings, limit, builder))
        ul.findings {
            @for finding in findings::of_metrics(problem) {
                li { b { (finding.heading) ":" } " " (finding.statement) }
            }
            @for line in findings::caveats(problem, settings) { li { (line) } }
            @for line in findings::of_parameters(problem) { li { (line) } }
        }
        @if let Some(best) = findings::best_cells(problem) { p.note { (best) } }
        @for line in findings::methods(problem, settings) { p.note { (line) } }
        @for item in figures { (builder.figure(item)) }
        div.beside {
            @for &metric in problem.metrics.iter().take(matrices) {
                (builder.chart(&matrix(problem, metric)))
            }
        }
        @if cells > 1 {
            @let is_short = problem.family.comparisons.len() <= OPEN_COMPARISONS;
            details id=(builder.anchor("The comparisons")) open[is_short] {
                summary { "The comparisons" }
                (result_tables::comparisons(problem, limit).html())
            }
        }
        (solutions::section(problem, if is_crowded { 1 } else { MOST_SOLUTIONS }, builder))
    }
}

/// The ranking of at most `limit` cells, and the tables by budget if there are several budgets.
fn ranking_tables(
    problem: &ProblemAnalysis,
    settings: &AnalysisSettings,
    limit: usize,
    builder: &mut PageBuilder,
) -> Markup {
    let cells = problem.data.cells.len();
    let by_budget = result_tables::by_budget(problem, settings, OPEN_ROWS);
    let ranking = |rows: usize| result_tables::ranking(problem, settings, rows).html();
    html! {
        // Where each budget has its own winner, the single order of all cells is folded away.
        @if problem.is_read_by_budget() {
            @for table in &by_budget { (builder.table(table)) }
            details {
                summary { "All cells in one order, whatever their budgets" }
                (ranking(limit))
            }
        } @else {
            (ranking(open_rows(cells)))
            @if cells > OPEN_ROWS { details { summary { "More cells" } (ranking(limit)) } }
            @for table in &by_budget { (builder.table(table)) }
        }
    }
}

/// A matrix with the verdict on `metric` for each pair of cells.
fn matrix(problem: &ProblemAnalysis, metric: MetricId) -> TitledChart {
    let (order, cells) = (&problem.order, &problem.data.cells);
    let rows: Vec<String> =
        (1..).zip(order).map(|(rank, &cell)| format!("{} ({rank})", cells[cell].name)).collect();
    let columns: Vec<String> = (1..=order.len()).map(|rank| rank.to_string()).collect();
    let tile = |row: usize, column: usize| {
        let (verdict, comparison) = problem.verdict(metric, order[row], order[column])?;
        // `A` means that the row's cell is better, and `B` that the column's is.
        let (text, colour) = match verdict {
            Verdict::A => ("+", shade(0.8, Hue::Blue)),
            Verdict::B => ("−", shade(0.6, Hue::Vermilion)),
            Verdict::Higher => (">", Colour::hex(0xd5d9de)),
            Verdict::Lower => ("<", Colour::hex(0xd5d9de)),
            Verdict::SplitA | Verdict::SplitB => ("±", Colour::hex(0xf3dfa2)),
            Verdict::Equivalent => ("=", Colour::hex(0x9fdcc8)),
            Verdict::Undecided => ("·", Colour::hex(0xeef0f2)),
        };
        let tip = format!(
            "{}, adjusted {}",
            comparison.contrast.test.name(),
            p_phrase(comparison.p_adjusted)
        );
        Some(Tile { text: text.to_owned(), colour, tip })
    };
    let title = format!("Verdicts on {}", problem.data.metric_name(metric));
    let signs = if problem.data.has_direction(metric) {
        "+ better, − worse"
    } else {
        "> higher, < lower"
    };
    let caption = format!("Row against column: {signs}, ± split, = equivalent, · undecided.");
    let positions = || 0..order.len();
    let tiles =
        positions().map(|row| positions().map(|column| tile(row, column)).collect()).collect();
    TitledChart::new(title, caption, HeatMap { axes: Default::default(), rows, columns, tiles })
}
