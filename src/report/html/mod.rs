//! report.html: one page without scripts or links to the network.

mod across;
mod curves;
mod problem;
mod sweeps;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::plot::{COLOURS, slug};
use super::{Provenance, findings};
use crate::analysis::dataset::Cell;
use crate::analysis::{Analysis, group_by};
use crate::text::plural;

/// Problems that get a section. The CSV files have all.
const PROBLEMS_SHOWN: usize = 24;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub struct Page {
    pub html: String,
    /// Each plot's file name and SVG.
    pub plots: Vec<(String, String)>,
}

/// Collects the plots of a page, and gives each solver one colour throughout.
struct Gallery<'a> {
    solvers: Vec<&'a str>,
    prefix: String,
    plots: Vec<(String, String)>,
}

impl Gallery<'_> {
    fn colour(&self, cell: &Cell) -> &'static str {
        COLOURS[self.solvers.iter().position(|&solver| solver == cell.solver).unwrap_or(0)
            % COLOURS.len()]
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
    let solvers =
        group_by(cells().map(|cell| (cell.solver.as_str(), ()))).into_iter().map(|group| group.0);
    let mut gallery =
        Gallery { solvers: solvers.collect(), prefix: "across".to_owned(), plots: Vec::new() };
    let shown = &analysis.problems[..analysis.problems.len().min(PROBLEMS_SHOWN)];
    let across = across::section(analysis, &mut gallery);
    let across_findings = findings::across(analysis);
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
                header {
                    h1 { (analysis.title) }
                    p {
                        (plural(cells().map(Cell::trials).sum::<usize>(), "trial")) " of "
                        (plural(gallery.solvers.len(), "solver")) " on " (plural(analysis.problems.len(), "problem"))
                    }
                }
                @for note in &analysis.notes { p.warning { (note) } }
                section.findings {
                    h2 { "Findings" }
                    @if !across_findings.is_empty() {
                        h3 { a href="#across" { "Across problems" } }
                        ul { @for line in &across_findings { li { (line) } } }
                    }
                    @for (number, problem) in (1..).zip(shown) {
                        h3 { a href={ "#problem-" (number) } { (problem.data.label) } }
                        ul { @for line in findings::of_problem(problem, &analysis.settings) { li { (line) } } }
                    }
                    @if shown.len() < analysis.problems.len() {
                        p { "summary.csv and comparisons.csv have " (plural(analysis.problems.len() - shown.len(), "more problem")) "." }
                    }
                }
                (across)
                @for (number, problem) in (1..).zip(shown) {
                    (problem::section(number, problem, &analysis.settings, shown.len(), &mut gallery))
                }
                (reproduction(provenance))
            }
        }
    };
    Page { html: page.into_string(), plots: gallery.plots }
}

fn reproduction(provenance: &Provenance) -> Markup {
    html! {
        section {
            h2 { "How to reproduce this" }
            dl { @for (name, fact) in &provenance.facts { dt { (name) } dd { (fact) } } }
            pre { (provenance.commands.join("\n")) }
            @if let Some(text) = &provenance.experiment {
                details open[text.len() < 3_000] { summary { "The experiment file" } pre { (text) } }
            }
        }
    }
}
