//! Puts exhibits on the page, and keeps their plots and their headings for later.

use maud::{Markup, html};

use crate::report::exhibits::{Chart, Exhibit};
use crate::report::plot::{self, Canvas, Medium, slug};
use crate::report::table::Table;

/// More panels than these are folded away.
const OPEN_PANELS: usize = 6;
/// A drawing may shrink to this share of its size before its text is too small.
const LEAST_SCALE: f64 = 0.85;

/// A plot as a file of its own.
pub struct PlotFile {
    pub name: String,
    pub svg: String,
}

/// What the table of contents can lead to.
pub struct Heading {
    pub id: String,
    pub text: String,
}

#[derive(Default)]
pub struct Gallery {
    /// What the names of the present section's files and headings start with.
    prefix: String,
    pub plots: Vec<PlotFile>,
    /// Those of the present section.
    headings: Vec<Heading>,
}

impl Gallery {
    pub fn begin_section(&mut self, prefix: String) {
        self.prefix = prefix;
    }

    pub fn end_section(&mut self) -> Vec<Heading> {
        std::mem::take(&mut self.headings)
    }

    /// The id for an element that the table of contents lists as `text`.
    pub fn anchor(&mut self, text: &str) -> String {
        let id = format!("in-{}-{}", self.prefix, self.headings.len() + 1);
        self.headings.push(Heading { id: id.clone(), text: text.to_owned() });
        id
    }

    fn keep(&mut self, title: &str, canvas: &Canvas) -> Markup {
        let svg = plot::svg(title, canvas);
        let mut name = format!("{}-{}.svg", self.prefix, slug(title));
        if self.plots.iter().any(|plot| plot.name == name) {
            name = format!("{}-{}-{}.svg", self.prefix, slug(title), self.plots.len());
        }
        self.plots.push(PlotFile { name, svg: svg.clone().into_string() });
        svg
    }

    /// A problem's own drawing has one size, so a narrow window scrolls it.
    pub fn drawing(&mut self, title: &str, caption: &str, canvas: &Canvas) -> Markup {
        let least =
            canvas.has_text().then(|| format!("min-width:{:.0}px", LEAST_SCALE * canvas.width));
        html! {
            figure id=(self.anchor(title)) {
                h3 { (title) }
                figcaption { (caption) }
                div.drawing { div style=[least] { (self.keep(title, canvas)) } }
            }
        }
    }

    /// A wide plot is drawn a second time, for narrow windows.
    pub fn chart(&mut self, Chart { title, caption, plot }: &Chart) -> Markup {
        let wide = plot.draw(Medium::Page);
        let narrow = (wide.width > Medium::Panel.width()).then(|| plot.draw(Medium::Panel));
        html! {
            figure id=(self.anchor(title)) {
                h3 { (title) }
                figcaption { (caption) }
                div.wide[narrow.is_some()] { (self.keep(title, &wide)) }
                @if let Some(narrow) = narrow { div.narrow { (plot::svg(title, &narrow)) } }
            }
        }
    }

    fn panel(&mut self, Chart { title, caption, plot }: &Chart) -> Markup {
        let svg = self.keep(title, &plot.draw(Medium::Panel));
        html! { figure { h3 { (title) } figcaption { (caption) } (svg) } }
    }

    pub fn table(&mut self, table: &Table) -> Markup {
        html! { h3 id=(self.anchor(&table.title)) { (table.title) } (table.html()) }
    }

    pub fn exhibit(&mut self, exhibit: &Exhibit) -> Markup {
        match exhibit {
            Exhibit::Table(table) => self.table(table),
            Exhibit::Chart(chart) => self.chart(chart),
            Exhibit::Panels(heading, charts) => html! {
                details id=(self.anchor(heading)) open[charts.len() <= OPEN_PANELS] {
                    summary { (heading) }
                    div.panels { @for chart in charts { (self.panel(chart)) } }
                }
            },
            Exhibit::Note(note) => html! { p.note { (note) } },
        }
    }
}
