//! How the sources of imported results were read.

use maud::{Markup, html};

use crate::analysis::dataset::Interpretation;
use crate::text::{listed, plural, wrapped};

const MOST_NAMED: usize = 3;

fn heading(Interpretation { sources, form, .. }: &Interpretation) -> String {
    let names = match sources.len() {
        ..=MOST_NAMED => listed(sources, "and"),
        count => format!("{} and {}", sources[0], plural(count - 1, "more file")),
    };
    format!("Read {names} as {form}")
}

/// On one line.
pub fn sentence(own: &Interpretation) -> String {
    let parts: Vec<String> =
        own.parts.iter().map(|part| format!(" {}: {}", part.role, part.text)).collect();
    format!("{}.{}", heading(own), parts.join(";"))
}

/// It ends in an empty line, unless it is empty.
pub fn text(interpretations: &[Interpretation]) -> String {
    let describe = |own: &Interpretation| {
        let width = own.parts.iter().map(|part| part.role.len()).max().unwrap_or(0);
        let lines =
            own.parts.iter().map(|part| wrapped(&part.text, &format!("  {:width$}  ", part.role)));
        let mark = if own.parts.is_empty() { '.' } else { ':' };
        wrapped(&format!("{}{mark}", heading(own)), "") + &lines.collect::<String>() + "\n"
    };
    interpretations.iter().map(describe).collect()
}

pub fn html(interpretations: &[Interpretation]) -> Markup {
    html! {
        @for own in interpretations {
            p.note { (heading(own)) (if own.parts.is_empty() { "." } else { ":" }) }
            dl.note { @for part in &own.parts { dt { (part.role) } dd { (part.text) } } }
        }
    }
}
