//! Tells the user how imported result files were understood, so that a wrong guess is noticed. An
//! `Interpretation` names some files, the form in which they were read, and the role that each part
//! of them was given. It is shown as one line, as terminal text or as HTML.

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

/// Describes an interpretation on one line.
pub fn sentence(reading: &Interpretation) -> String {
    let parts: Vec<String> =
        reading.parts.iter().map(|part| format!(" {}: {}", part.role, part.text)).collect();
    format!("{}.{}", heading(reading), parts.join(";"))
}

/// Describes the interpretations for the terminal, each followed by an empty line.
pub fn text(interpretations: &[Interpretation]) -> String {
    let describe = |reading: &Interpretation| {
        let width = reading.parts.iter().map(|part| part.role.len()).max().unwrap_or(0);
        let lines = reading
            .parts
            .iter()
            .map(|part| wrapped(&part.text, &format!("  {:width$}  ", part.role)));
        let mark = if reading.parts.is_empty() { '.' } else { ':' };
        wrapped(&format!("{}{mark}", heading(reading)), "") + &lines.collect::<String>() + "\n"
    };
    interpretations.iter().map(describe).collect()
}

pub fn html(interpretations: &[Interpretation]) -> Markup {
    html! {
        @for reading in interpretations {
            p.note { (heading(reading)) (if reading.parts.is_empty() { "." } else { ":" }) }
            dl.note { @for part in &reading.parts { dt { (part.role) } dd { (part.text) } } }
        }
    }
}
