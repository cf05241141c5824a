//! report.html: one page without scripts or links to the network.

mod across;
mod curves;
mod problem;
mod solutions;
mod sweeps;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::plot::{COLOURS, slug};
use super::{Provenance, findings};
use crate::analysis::dataset::Cell;
use crate::analysis::{Analysis, ProblemAnalysis, group_by};
use crate::text::plural;

/// Problems that get a section. The CSV files have all.
const PROBLEMS_SHOWN: usize = 24;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub struct Page {
    pub html: String,
    /// Each plot's file name and SVG.
    pub plots: Vec<(String, String)>,
}

/// Collects the plots of a page, and keeps each colour's meaning throughout.
struct Gallery<'a> {
    /// A colour for each cell while the colours last, and else for each solver.
    coloured: Vec<&'a str>,
    by_cell: bool,
    prefix: String,
    plots: Vec<(String, String)>,
}

impl Gallery<'_> {
    fn colour(&self, cell: &Cell) -> &'static str {
        let name = if self.by_cell { &cell.label } else { &cell.solver };
        COLOURS[self.coloured.iter().position(|own| own == name).unwrap_or(0) % COLOURS.len()]
    }

    /// `draw` gets the title.
    fn show(&mut self, title: &str, caption: &str, draw: impl FnOnce(&str) -> Markup) -> Markup {
        let svg = draw(title);
        let mut name = format!("{}-{}.svg", self.prefix, slug(title));
        if self.plots.iter().any(|plot| plot.0 == name) {
            name = format!("{}-{}-{}.svg", self.prefix, slug(title), self.plots.len());
        }
        let figure = html! { figure { h3 { (title) } figcaption { (caption) } (svg) } };
        self.plots.push((name, svg.into_string()));
        figure
    }
}

pub fn page(analysis: &Analysis, provenance: &Provenance) -> Page {
    let cells = || analysis.problems.iter().flat_map(|problem| &problem.data.cells);
    let distinct = |name: fn(&Cell) -> &str| -> Vec<&str> {
        group_by(cells().map(|cell| (name(cell), ()))).into_iter().map(|group| group.0).collect()
    };
    let (solvers, labels) = (distinct(|cell| &cell.solver), distinct(|cell| &cell.label));
    let extent = format!(
        "{} of {}{} on {}",
        plural(cells().map(Cell::trials).sum::<usize>(), "trial"),
        plural(solvers.len(), "solver"),
        match labels.len() > solvers.len() {
            true => format!(" in {} (cells)", plural(labels.len(), "configuration")),
            false => String::new(),
        },
        plural(analysis.problems.len(), "problem")
    );
    let by_cell = labels.len() <= COLOURS.len();
    let coloured = if by_cell { labels } else { solvers };
    let mut gallery = Gallery { coloured, by_cell, prefix: "across".to_owned(), plots: Vec::new() };
    let shown = &analysis.problems[..analysis.problems.len().min(PROBLEMS_SHOWN)];
    let across = across::section(analysis, &mut gallery);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (analysis.title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (analysis.title) } p { (extent) } }
                @for note in &analysis.notes { p.warning { (note) } }
                @if !shown.is_empty() { (opening(analysis, shown)) }
                (across)
                @for (number, problem) in (1..).zip(shown) {
                    @let settings = &analysis.settings;
                    (problem::section(number, problem, settings, shown.len(), &mut gallery))
                }
                (reproduction(provenance))
            }
        }
    };
    Page { html: page.into_string(), plots: gallery.plots }
}

fn opening(analysis: &Analysis, shown: &[ProblemAnalysis]) -> Markup {
    let across = findings::across(analysis);
    let more = analysis.problems.len() - shown.len();
    html! {
        section.findings {
            h2 { "Findings" }
            @if !across.is_empty() {
                h3 { a href="#across" { "Across problems" } }
                ul { @for line in &across { li { (line) } } }
            }
            @for (number, problem) in (1..).zip(shown) {
                @if shown.len() > 1 {
                    h3 { a href={ "#problem-" (number) } { (problem.data.label) } }
                }
                ul {
                    @for (heading, statement) in findings::of_metrics(problem) {
                        li { b { (heading) ":" } " " (statement) }
                    }
                    @for line in findings::caveats(problem, &analysis.settings) { li { (line) } }
                }
            }
            @if more > 0 {
                p { "summary.csv and comparisons.csv have " (plural(more, "more problem")) "." }
            }
            p.note {
                "“Better” is a test's verdict, corrected for the number of comparisons. "
                "“Not shown to differ” does not mean equal."
            }
        }
    }
}

fn reproduction(provenance: &Provenance) -> Markup {
    html! {
        section {
            h2 { "How to reproduce this" }
            dl { @for (name, fact) in &provenance.facts { dt { (name) } dd { (fact) } } }
            pre { (provenance.commands.join("\n")) }
            @if let Some(text) = &provenance.experiment {
                details open[text.len() < 3_000] {
                    summary { "The experiment file" }
                    pre { (text) }
                }
            }
        }
    }
}
