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
pub fn sentence(interpretation: &Interpretation) -> String {
    let parts: Vec<String> =
        interpretation.parts.iter().map(|part| format!(" {}: {}", part.role, part.text)).collect();
    format!("{}.{}", heading(interpretation), parts.join(";"))
}

/// Describes the interpretations for the terminal, each followed by an empty line.
pub fn text(interpretations: &[Interpretation]) -> String {
    let describe = |interpretation: &Interpretation| {
        let width = interpretation.parts.iter().map(|part| part.role.len()).max().unwrap_or(0);
        let lines = interpretation
            .parts
            .iter()
            .map(|part| wrapped(&part.text, &format!("  {:width$}  ", part.role)));
        let punctuation = if interpretation.parts.is_empty() { '.' } else { ':' };
        wrapped(&format!("{}{punctuation}", heading(interpretation)), "")
            + &lines.collect::<String>()
            + "\n"
    };
    interpretations.iter().map(describe).collect()
}

pub fn html(interpretations: &[Interpretation]) -> Markup {
    html! {
        @for interpretation in interpretations {
            p.note {
                (heading(interpretation)) (if interpretation.parts.is_empty() { "." } else { ":" })
            }
            dl.note { @for part in &interpretation.parts { dt { (part.role) } dd { (part.text) } } }
        }
    }
}
