//! The section of one problem.

use maud::{Markup, html};

use super::gallery::Gallery;
use super::solutions;
use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, Scheme, Verdict};
use crate::experiment::Settings;
use crate::report::exhibits::{Chart, Exhibit, OPEN_ROWS, open_rows};
use crate::report::numbers::p_phrase;
use crate::report::plot::{Colour, HeatMap, Hue, Tile, shade};
use crate::report::{findings, tables};

/// Table rows on the whole page, which its problems share.
const TABLE_ROWS: usize = 2_400;
const MATRICES: usize = 3;
const FIGURES: usize = 4;
const OPEN_COMPARISONS: usize = 12;
/// Among more problems, each gets one matrix and one figure.
const FEW_PROBLEMS: usize = 4;

/// `problems` is how many have a section.
pub fn section(
    problem: &ProblemAnalysis,
    exhibits: &[Exhibit],
    settings: &Settings,
    problems: usize,
    gallery: &mut Gallery,
) -> Markup {
    let (cells, limit) = (problem.data.cells.len(), (TABLE_ROWS / problems).min(1_000));
    let is_crowded = problems > FEW_PROBLEMS;
    // With two cells, a matrix would only repeat the table.
    let matrices = match problem.family.rivals.scheme {
        Scheme::AllPairs if cells > 2 && is_crowded => 1,
        Scheme::AllPairs if cells > 2 => MATRICES,
        _ => 0,
    };
    html! {
        h2 { (findings::title(problem)) }
        // The page's own conclusion has said it for a single problem.
        @if problems > 1 {
            @for paragraph in findings::conclusion_of_problem(problem, settings) { p { (paragraph) } }
        }
        (standings(problem, settings, limit, gallery))
        ul.findings {
            @for finding in findings::of_metrics(problem) {
                li { b { (finding.heading) ":" } " " (finding.statement) }
            }
            @for line in findings::caveats(problem, settings) { li { (line) } }
            @for line in findings::of_parameters(problem) { li { (line) } }
        }
        @if let Some(best) = findings::best_cells(problem) { p.note { (best) } }
        @for line in findings::methods(problem, settings) { p.note { (line) } }
        @for exhibit in exhibits { (gallery.exhibit(exhibit)) }
        div.beside {
            @for &metric in problem.metrics.iter().take(matrices) {
                (gallery.chart(&matrix(problem, metric)))
            }
        }
        @if cells > 1 {
            @let is_short = problem.family.comparisons.len() <= OPEN_COMPARISONS;
            details id=(gallery.anchor("The comparisons")) open[is_short] {
                summary { "The comparisons" }
                (tables::comparisons(problem, limit).html())
            }
        }
        (solutions::section(problem, if is_crowded { 1 } else { FIGURES }, gallery))
    }
}

/// The tables that answer the question. At most `limit` cells are listed.
fn standings(
    problem: &ProblemAnalysis,
    settings: &Settings,
    limit: usize,
    gallery: &mut Gallery,
) -> Markup {
    let cells = problem.data.cells.len();
    let by_budget = tables::by_budget(problem, settings, OPEN_ROWS);
    let ranking = |rows: usize| tables::ranking(problem, settings, rows).html();
    html! {
        @if problem.is_read_by_budget() {
            @for table in &by_budget { (gallery.table(table)) }
            details { summary { "All cells in one order, whatever their budgets" } (ranking(limit)) }
        } @else {
            (ranking(open_rows(cells)))
            @if cells > OPEN_ROWS { details { summary { "More cells" } (ranking(limit)) } }
            @for table in &by_budget { (gallery.table(table)) }
        }
    }
}

fn matrix(problem: &ProblemAnalysis, metric: MetricId) -> Chart {
    let (order, cells) = (&problem.order, &problem.data.cells);
    let rows: Vec<String> =
        (1..).zip(order).map(|(place, &cell)| format!("{} ({place})", cells[cell].name)).collect();
    let columns: Vec<String> = (1..=order.len()).map(|place| place.to_string()).collect();
    let tile = |row: usize, column: usize| {
        let (verdict, comparison) = problem.verdict(metric, order[row], order[column])?;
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
    let places = || 0..order.len();
    let tiles = places().map(|row| places().map(|column| tile(row, column)).collect()).collect();
    Chart::new(title, caption, HeatMap { axes: Default::default(), rows, columns, tiles })
}
