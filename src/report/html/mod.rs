//! report.html: one page without scripts or links to the network.

mod gallery;
mod problem;
mod solutions;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::gallery::{Gallery, Heading, PlotFile};
use super::exhibits::Curator;
use super::numbers::level;
use super::plot::slug;
use super::{Provenance, findings, sources};
use crate::analysis::dataset::Cell;
use crate::analysis::{Analysis, distinct};
use crate::text::plural;

/// The most rows of a table of instances or of problems.
const ROWS_SHOWN: usize = 60;
/// Problems that get a section. The CSV files have all.
const PROBLEMS_SHOWN: usize = 24;
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

pub struct Page {
    pub html: String,
    pub plots: Vec<PlotFile>,
}

struct Section {
    heading: Heading,
    /// What the table of contents lists under it.
    contents: Vec<Heading>,
    body: Markup,
}

impl Section {
    fn new(id: &str, text: &str, body: Markup) -> Self {
        let heading = Heading { id: id.to_owned(), text: text.to_owned() };
        Self { heading, contents: Vec::new(), body }
    }
}

pub fn page(analysis: &Analysis, provenance: &Provenance) -> Page {
    let mut gallery = Gallery::default();
    let sections = sections(analysis, provenance, &mut gallery);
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
                header { h1 { (analysis.title) } p { (extent(analysis)) } }
                @for note in &analysis.contradictions { p.warning { (note) } }
                (conclusion(analysis))
                @for note in &analysis.notes { p.warning { (note) } }
                (contents(&sections))
                @for Section { heading, body, .. } in &sections {
                    section id=(heading.id) { (body) }
                }
            }
        }
    };
    Page { html: page.into_string(), plots: gallery.plots }
}

fn extent(analysis: &Analysis) -> String {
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

fn contents(sections: &[Section]) -> Markup {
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

/// What answers the question comes first: with several problems that is their overview, and with
/// one its own verdicts, since its ranks only describe.
fn sections(analysis: &Analysis, provenance: &Provenance, gallery: &mut Gallery) -> Vec<Section> {
    let curator = Curator::new(analysis, ROWS_SHOWN);
    let shown = &analysis.problems[..analysis.problems.len().min(PROBLEMS_SHOWN)];
    let across = across(analysis, &curator, gallery);
    let mut sections = Vec::new();
    for (number, own) in (1..).zip(shown) {
        gallery.begin_section(format!("{number}-{}", slug(&own.data.label)));
        let exhibits = curator.of_problem(own);
        let body = problem::section(own, &exhibits, &analysis.settings, shown.len(), gallery);
        let mut section = Section::new(&format!("problem-{number}"), &own.data.label, body);
        let contents = gallery.end_section();
        if shown.len() == 1 {
            section.contents = contents;
        }
        sections.push(section);
    }
    if let Some(across) = across {
        sections.insert(usize::from(shown.len() == 1), across);
    }
    if !analysis.interpretations.is_empty() {
        let title = "How the sources were read";
        let body = html! { h2 { (title) } (sources::html(&analysis.interpretations)) };
        sections.push(Section::new("sources", title, body));
    }
    sections.push(reproduction(provenance));
    sections
}

fn across(analysis: &Analysis, curator: &Curator<'_>, gallery: &mut Gallery) -> Option<Section> {
    let exhibits = curator.across();
    let (first, rest) = exhibits.split_first()?;
    let is_on_instances = analysis.problems.len() == 1 && !analysis.rankings.is_empty();
    let title = if is_on_instances { "Across instances" } else { "Across problems" };
    gallery.begin_section("across".to_owned());
    let body = html! {
        h2 { (title) }
        (gallery.exhibit(first))
        ul.findings { @for line in findings::across(analysis) { li { (line) } } }
        @for exhibit in rest { (gallery.exhibit(exhibit)) }
    };
    Some(Section { contents: gallery.end_section(), ..Section::new("across", title, body) })
}

fn reproduction(provenance: &Provenance) -> Section {
    let title = "How to reproduce this";
    let body = html! {
        h2 { (title) }
        dl { @for (name, fact) in &provenance.facts { dt { (name) } dd { (fact) } } }
        pre { (provenance.commands.join("\n")) }
        @if let Some(text) = &provenance.experiment {
            details open[text.len() < 3_000] {
                summary { "The experiment file" }
                pre { (text) }
            }
        }
    };
    Section::new("reproduction", title, body)
}
