//! Makes report.html, a single page without scripts or links to the network. `report::write` calls
//! [`page`], and saves the HTML and the plots that it returns.
//!
//! This file lays out the page: the conclusion, the table of contents and the sections. `problem`
//! makes the section of one problem, `solutions` draws its best solutions, and `page_builder` turns
//! figures into HTML. A cell is a solver with one value for each of its parameters, on one problem.

mod page_builder;
mod problem;
mod solutions;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::page_builder::{Heading, PageBuilder, PlotFile};
use super::figures::FigureBuilder;
use super::numbers::level;
use super::plot::slug;
use super::{Provenance, findings, sources};
use crate::analysis::dataset::Cell;
use crate::analysis::{Analysis, distinct};
use crate::text::plural;

/// The most rows of a table of instances or of problems.
const ROWS_SHOWN: usize = 60;
/// The most problems that get a section. The CSV files have all.
const PROBLEMS_SHOWN: usize = 24;
/// The content security policy, which lets the page run no script and load nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

const STILL_RUNNING: &str = "The sweep is still running, and this page reloads itself. All of it \
    is provisional: the tests hold for the finished sweep, and not for one that is stopped because \
    they look good. To stop early, use --until-decided.";

pub struct Page {
    pub html: String,
    pub plots: Vec<PlotFile>,
}

struct PageSection {
    heading: Heading,
    /// The headings that the table of contents lists under this section.
    contents: Vec<Heading>,
    body: Markup,
}

impl PageSection {
    fn new(id: &str, text: &str, body: Markup) -> Self {
        let heading = Heading { id: id.to_owned(), text: text.to_owned() };
        Self { heading, contents: Vec::new(), body }
    }
}

pub fn page(analysis: &Analysis, provenance: &Provenance) -> Page {
    let mut builder = PageBuilder::default();
    let sections = sections(analysis, provenance, &mut builder);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                @if provenance.live_view.is_some() { meta http-equiv="refresh" content="5"; }
                title { (analysis.title) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { h1 { (analysis.title) } p { (extent(analysis)) } }
                @if let Some(view) = &provenance.live_view {
                    p.warning { (STILL_RUNNING) }
                    pre { (view) }
                }
                @for note in &analysis.contradictions { p.warning { (note) } }
                (conclusion(analysis))
                @for note in &analysis.notes { p.warning { (note) } }
                (contents(&sections))
                @for PageSection { heading, body, .. } in &sections {
                    section id=(heading.id) { (body) }
                }
            }
        }
    };
    Page { html: page.into_string(), plots: builder.plots }
}

/// The subtitle, which counts the trials, solvers and problems.
fn extent(analysis: &Analysis) -> String {
    if let Some(searches) = analysis.searches() {
        let trials: usize = searches.iter().map(|search| search.counts.trials).sum();
        return format!("The search of a tuning, with {}", plural(trials, "trial"));
    }
    let cells = || analysis.problems.iter().flat_map(|problem| &problem.data.cells);
    let solvers = distinct(cells().map(|cell| &cell.solver)).len();
    let labels = distinct(cells().map(|cell| &cell.label)).len();
    let configurations = if labels > solvers {
        format!(" in {} (cells)", plural(labels, "configuration"))
    } else {
        String::new()
    };
    format!(
        "{} of {}{configurations} on {}",
        plural(cells().map(Cell::trials).sum::<usize>(), "trial"),
        plural(solvers, "solver"),
        plural(analysis.problems.len(), "problem")
    )
}

fn conclusion(analysis: &Analysis) -> Markup {
    let more = analysis.problems.len().saturating_sub(PROBLEMS_SHOWN);
    html! {
        @if !analysis.problems.is_empty() {
            section.conclusion {
                h2 { "Conclusion" }
                @for paragraph in findings::conclusion(analysis) { p { (paragraph) } }
                p.note {
                    "A winner has beaten each of its rivals in a test. Brackets are "
                    (level(analysis.settings.alpha)) " intervals. “Not shown” does not mean equal."
                    @for line in findings::on_names(analysis) { " " (line) }
                    @if more > 0 {
                        " summary.csv and comparisons.csv have " (plural(more, "more problem")) "."
                    }
                }
            }
        }
    }
}

fn contents(sections: &[PageSection]) -> Markup {
    let link = |heading: &Heading| html! { a href={ "#" (heading.id) } { (heading.text) } };
    html! {
        nav aria-label="Contents" {
            b { "Contents" }
            ul {
                @for section in sections {
                    li.nested[!section.contents.is_empty()] {
                        (link(&section.heading))
                        @if !section.contents.is_empty() {
                            ul { @for heading in &section.contents { li { (link(heading)) } } }
                        }
                    }
                }
            }
        }
    }
}

/// Makes all sections, the most informative first. With several problems, that is the overview
/// across them. With one, it is the problem's section, since ranks across instances give no
/// verdicts.
fn sections(
    analysis: &Analysis,
    provenance: &Provenance,
    builder: &mut PageBuilder,
) -> Vec<PageSection> {
    let figure_builder = FigureBuilder::new(analysis, ROWS_SHOWN);
    let shown = &analysis.problems[..analysis.problems.len().min(PROBLEMS_SHOWN)];
    let across = across(analysis, &figure_builder, builder);
    let mut sections = Vec::new();
    for (number, problem) in (1..).zip(shown) {
        builder.begin_section(format!("{number}-{}", slug(&problem.data.label)));
        let figures = figure_builder.of_problem(problem);
        let body = problem::section(problem, &figures, &analysis.settings, shown.len(), builder);
        let mut section = PageSection::new(&format!("problem-{number}"), &problem.data.label, body);
        // With several problems, the table of contents does not list each one's figures.
        let contents = builder.end_section();
        if shown.len() == 1 {
            section.contents = contents;
        }
        sections.push(section);
    }
    if let Some(across) = across {
        // This puts it after a single problem, and before several.
        sections.insert(usize::from(shown.len() == 1), across);
    }
    sections.extend(search(analysis, &figure_builder, builder));
    if !analysis.interpretations.is_empty() {
        let title = "How the sources were read";
        let body = html! { h2 { (title) } (sources::html(&analysis.interpretations)) };
        sections.push(PageSection::new("sources", title, body));
    }
    sections.push(reproduction(provenance, &analysis.machines));
    sections
}

/// The section with the figures across problems or instances, if there are any.
fn across(
    analysis: &Analysis,
    figure_builder: &FigureBuilder<'_>,
    builder: &mut PageBuilder,
) -> Option<PageSection> {
    let figures = figure_builder.across();
    let (first, rest) = figures.split_first()?;
    let is_on_instances = analysis.problems.len() == 1 && !analysis.rankings.is_empty();
    let title = if is_on_instances { "Across instances" } else { "Across problems" };
    builder.begin_section("across".to_owned());
    let body = html! {
        h2 { (title) }
        // The findings follow the first figure.
        (builder.figure(first))
        ul.findings { @for line in findings::across(analysis) { li { (line) } } }
        @for item in rest { (builder.figure(item)) }
    };
    Some(PageSection { contents: builder.end_section(), ..PageSection::new("across", title, body) })
}

/// The section on the search, if the results are those of a tuning.
fn search(
    analysis: &Analysis,
    figure_builder: &FigureBuilder<'_>,
    builder: &mut PageBuilder,
) -> Option<PageSection> {
    let (tuning, title) = (analysis.tuning.as_ref()?, "The search");
    builder.begin_section("search".to_owned());
    let body = html! {
        h2 { (title) }
        p { (findings::of_tuning(tuning)) }
        @for item in figure_builder.of_searches() { (builder.figure(&item)) }
    };
    Some(PageSection { contents: builder.end_section(), ..PageSection::new("search", title, body) })
}

fn reproduction(provenance: &Provenance, machines: &str) -> PageSection {
    let title = "How to reproduce this";
    let body = html! {
        h2 { (title) }
        dl {
            @if !machines.is_empty() { dt { "machine" } dd { (machines) } }
            @for (name, fact) in &provenance.facts { dt { (name) } dd { (fact) } }
        }
        pre { (provenance.commands.join("\n")) }
        @if let Some(text) = &provenance.experiment {
            // A long file starts collapsed.
            details open[text.len() < 3_000] {
                summary { "The experiment file" }
                pre { (text) }
            }
        }
    };
    PageSection::new("reproduction", title, body)
}
