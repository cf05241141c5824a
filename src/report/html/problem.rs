//! The section of one problem.

use maud::{Markup, html};

use super::{Gallery, curves, solutions, sweeps};
use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, Scheme, Spread, Verdict};
use crate::experiment::Settings;
use crate::report::numbers::{estimate, level, p_phrase, rounded};
use crate::report::plot::{self, Axis, Mark, Row, Tile, slug};
use crate::report::{findings, tables};

const OPEN_ROWS: usize = 30;
/// Table rows on the whole page, which its problems share.
const TABLE_ROWS: usize = 2_400;
const MATRICES: usize = 3;
const FIGURES: usize = 4;

pub fn section(
    number: usize,
    problem: &ProblemAnalysis,
    settings: &Settings,
    problems: usize,
    gallery: &mut Gallery<'_>,
) -> Markup {
    gallery.prefix = format!("{number}-{}", slug(&problem.data.label));
    let (cells, limit) = (problem.data.cells.len(), (TABLE_ROWS / problems).min(1_000));
    let crowded = problems > 4;
    // With two cells, a matrix would only repeat the table.
    let matrices = match problem.family.scheme {
        Scheme::AllPairs if cells > 2 => {
            if crowded {
                1
            } else {
                MATRICES
            }
        }
        _ => 0,
    };
    html! {
        section id={ "problem-" (number) } {
            h2 { (findings::title(problem)) }
            (tables::ranking(problem, settings, open_rows(cells)).html())
            @if cells > OPEN_ROWS {
                details {
                    summary { "More cells" }
                    (tables::ranking(problem, settings, limit).html())
                }
            }
            @if let Some(best) = findings::best_cells(problem) { p.note { (best) } }
            @for line in findings::methods(problem, settings) { p.note { (line) } }
            @if let Some(&metric) = problem.metrics.first() {
                (intervals(problem, metric, settings, gallery))
            }
            (curves::success(problem, gallery))
            (curves::convergence(problem, gallery))
            (curves::named(problem, gallery))
            (sweeps::section(problem, gallery))
            @for &metric in problem.metrics.iter().take(6) {
                (distribution(problem, metric, gallery))
            }
            div.beside {
                @for &metric in problem.metrics.iter().take(matrices) {
                    (matrix(problem, metric, gallery))
                }
            }
            @if cells > 1 {
                details open[problem.family.comparisons.len() <= 12] {
                    summary { "The comparisons" }
                    (tables::comparisons(problem, limit).html())
                }
            }
            (solutions::section(problem, if crowded { 1 } else { FIGURES }, gallery))
        }
    }
}

/// All cells of a small grid; of a large one, a few say as much as many.
fn open_rows(cells: usize) -> usize {
    if cells <= OPEN_ROWS { cells } else { OPEN_ROWS / 2 }
}

/// The best cells and the best of each solver, however far down; and a note if that is not all.
fn shown_cells(problem: &ProblemAnalysis) -> (Vec<usize>, &'static str) {
    let leaders = &problem.leaders[..problem.leaders.len().min(10)];
    let open = open_rows(problem.order.len());
    let kept = |&(place, cell): &(usize, &usize)| place < open || leaders.contains(cell);
    let cells: Vec<usize> =
        problem.order.iter().enumerate().filter(kept).map(|entry| *entry.1).collect();
    let note =
        if cells.len() < problem.order.len() { " Only the best cells are drawn." } else { "" };
    (cells, note)
}

fn intervals(
    problem: &ProblemAnalysis,
    metric: MetricId,
    settings: &Settings,
    gallery: &mut Gallery<'_>,
) -> Markup {
    let (cells, note) = shown_cells(problem);
    let is_partial = |&cell: &usize| findings::partial(problem, cell, metric).is_some();
    let star = match cells.iter().any(is_partial) {
        true => " A star marks a figure that leaves out some trials or instances.",
        false => "",
    };
    let row = |&index: &usize| {
        let (cell, value) = (&problem.data.cells[index], problem.summaries[index].estimate(metric));
        let [note, _] = estimate(value, metric);
        let note = if is_partial(&index) && !note.is_empty() { note + "*" } else { note };
        Row { label: &cell.label, colour: gallery.colour(cell), mark: Mark::Interval(value), note }
    };
    let rows: Vec<Row<'_>> = cells.iter().map(row).collect();
    let axis = super::across::axis(problem, metric);
    let caption = format!(
        "Lines are {} intervals. Whether two differ is for the comparisons to say.{star}{note}",
        level(settings.alpha)
    );
    gallery.show(&capitalised(&axis.title), &caption, |title| plot::rows(title, &axis, &rows))
}

pub fn capitalised(text: &str) -> String {
    text.chars().take(1).flat_map(char::to_uppercase).chain(text.chars().skip(1)).collect()
}

fn distribution(problem: &ProblemAnalysis, metric: MetricId, gallery: &mut Gallery<'_>) -> Markup {
    let (cells, note) = shown_cells(problem);
    let spread = |index: usize| -> Option<&Spread> {
        match metric {
            MetricId::Success | MetricId::Failed => None,
            MetricId::Effort | MetricId::Spent => Some(&problem.summaries[index].evaluations),
            MetricId::Measure(measure) => Some(&problem.summaries[index].measures[measure]),
        }
    };
    let row = |&index: &usize| {
        let (cell, quantiles) = (&problem.data.cells[index], spread(index)?.quantiles);
        Some(Row {
            label: &cell.label,
            colour: gallery.colour(cell),
            mark: Mark::Box(quantiles),
            note: rounded(quantiles[2], 4),
        })
    };
    let rows: Vec<Row<'_>> = cells.iter().filter_map(row).collect();
    if rows.is_empty() {
        return Markup::default();
    }
    let name = problem.data.metric_name(metric);
    let all = if metric == MetricId::Effort { ", successful or not" } else { " with a value" };
    let caption =
        format!("Range, quartiles and median (also at the right) of all trials{all}.{note}");
    gallery.show(&format!("Distribution of {name}"), &caption, |title| {
        plot::rows(title, &Axis::wide(name), &rows)
    })
}

fn matrix(problem: &ProblemAnalysis, metric: MetricId, gallery: &mut Gallery<'_>) -> Markup {
    let (order, cells) = (&problem.order, &problem.data.cells);
    let rows: Vec<String> =
        (1..).zip(order).map(|(place, &cell)| format!("{} ({place})", cells[cell].label)).collect();
    let columns: Vec<String> = (1..=order.len()).map(|place| place.to_string()).collect();
    let tile = |row: usize, column: usize| {
        let (verdict, comparison) = problem.verdict(metric, order[row], order[column])?;
        let (text, colour) = match verdict {
            Verdict::A => ("+", plot::shade(0.8, true)),
            Verdict::B => ("−", plot::shade(0.6, false)),
            Verdict::Equivalent => ("=", "#9fdcc8".to_owned()),
            Verdict::Undecided => ("·", "#eef0f2".to_owned()),
        };
        let tip = format!(
            "{}, adjusted {}",
            comparison.contrast.test.name(),
            p_phrase(comparison.p_adjusted)
        );
        Some(Tile { text: text.to_owned(), colour, tip })
    };
    let title = format!("Verdicts on {}", problem.data.metric_name(metric));
    let caption = "Row against column: + better, − worse, = equivalent, · undecided.";
    gallery.show(&title, caption, |title| plot::heat_map(title, ["", ""], &rows, &columns, tile))
}
