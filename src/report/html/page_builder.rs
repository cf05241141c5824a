//! Turns figures into HTML for report.html. As it goes, [`PageBuilder`] collects each plot's SVG
//! for the `plots` directory, and each heading for the table of contents.

use maud::{Markup, html};

use crate::report::figures::{ReportFigure, TitledChart};
use crate::report::plot::{self, Canvas, Medium, slug};
use crate::report::table_layout::ReportTable;

/// A group with more small charts than this starts collapsed.
const OPEN_PANELS: usize = 6;
/// A drawing may shrink to this share of its size before its text is too small.
const LEAST_SCALE: f64 = 0.85;

/// A plot as a separate SVG file.
pub struct PlotFile {
    pub name: String,
    pub svg: String,
}

/// An entry of the table of contents.
pub struct Heading {
    pub id: String,
    pub text: String,
}

#[derive(Default)]
pub struct PageBuilder {
    /// The prefix of the current section's file names and element ids.
    prefix: String,
    pub plots: Vec<PlotFile>,
    /// The headings of the current section.
    headings: Vec<Heading>,
}

impl PageBuilder {
    pub fn begin_section(&mut self, prefix: String) {
        self.prefix = prefix;
    }

    /// Returns the headings that the section has collected.
    pub fn end_section(&mut self) -> Vec<Heading> {
        std::mem::take(&mut self.headings)
    }

    /// Adds `text` to the table of contents, and returns the id for the element that it links to.
    pub fn anchor(&mut self, text: &str) -> String {
        let id = format!("in-{}-{}", self.prefix, self.headings.len() + 1);
        self.headings.push(Heading { id: id.clone(), text: text.to_owned() });
        id
    }

    /// Returns `canvas` as SVG, and adds it to `plots` under a unique file name.
    fn add_plot(&mut self, title: &str, canvas: &Canvas) -> Markup {
        let svg = plot::svg(title, canvas);
        let mut name = format!("{}-{}.svg", self.prefix, slug(title));
        if self.plots.iter().any(|plot| plot.name == name) {
            name = format!("{}-{}-{}.svg", self.prefix, slug(title), self.plots.len());
        }
        self.plots.push(PlotFile { name, svg: svg.clone().into_string() });
        svg
    }

    /// Shows a problem's drawing of a solution. It is drawn at one size only, so a narrow window
    /// scrolls it.
    pub fn drawing(&mut self, title: &str, caption: &str, canvas: &Canvas) -> Markup {
        let min_width =
            canvas.has_text().then(|| format!("min-width:{:.0}px", LEAST_SCALE * canvas.width));
        html! {
            figure id=(self.anchor(title)) {
                h3 { (title) }
                figcaption { (caption) }
                div.drawing { div style=[min_width] { (self.add_plot(title, canvas)) } }
            }
        }
    }

    /// Shows a chart. A wide one is drawn a second time for narrow windows, and the style sheet
    /// shows one of the two.
    pub fn chart(&mut self, TitledChart { title, caption, plot }: &TitledChart) -> Markup {
        let wide = plot.draw(Medium::Page);
        let narrow = (wide.width > Medium::Panel.width()).then(|| plot.draw(Medium::Panel));
        html! {
            figure id=(self.anchor(title)) {
                h3 { (title) }
                figcaption { (caption) }
                div.wide[narrow.is_some()] { (self.add_plot(title, &wide)) }
                @if let Some(narrow) = narrow { div.narrow { (plot::svg(title, &narrow)) } }
            }
        }
    }

    fn panel(&mut self, TitledChart { title, caption, plot }: &TitledChart) -> Markup {
        let svg = self.add_plot(title, &plot.draw(Medium::Panel));
        html! { figure { h3 { (title) } figcaption { (caption) } (svg) } }
    }

    pub fn table(&mut self, table: &ReportTable) -> Markup {
        html! { h3 id=(self.anchor(&table.title)) { (table.title) } (table.html()) }
    }

    pub fn figure(&mut self, figure: &ReportFigure) -> Markup {
        match figure {
            ReportFigure::Table(table) => self.table(table),
            ReportFigure::Chart(chart) => self.chart(chart),
            ReportFigure::Panels(heading, charts) => html! {
                details id=(self.anchor(heading)) open[charts.len() <= OPEN_PANELS] {
                    summary { (heading) }
                    div.panels { @for chart in charts { (self.panel(chart)) } }
                }
            },
            ReportFigure::Note(note) => html! { p.note { (note) } },
            ReportFigure::Main(figure) => self.figure(figure),
        }
    }
}
