//! Escapes any text for LaTeX, so that pdflatex can print it without a package, and estimates how
//! wide it will be. Tables, captions and a paper's set-up paragraph all pass through here, since
//! they hold names that users chose.

use std::ops::Range;

/// In this list and the next, each word is a character followed by the name of its maths command.
const GREEK: &str = "αalpha βbeta γgamma δdelta εvarepsilon ϵepsilon ζzeta ηeta θtheta ϑvartheta \
    ιiota κkappa λlambda μmu µmu νnu ξxi πpi ρrho σsigma ςvarsigma τtau υupsilon φvarphi ϕphi χchi \
    ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega";
const SYMBOLS: &str = "≤leq ≥geq ≠neq ≈approx ±pm ×times ÷div ·cdot ∞infty →rightarrow ←leftarrow \
    ↔leftrightarrow ↑uparrow ↓downarrow √surd ∑Sigma ∂partial ∇nabla ∈in ∆Delta ∼sim ★star ∗ast \
    ℓell ¬neg ∧wedge ∨vee ∅emptyset";
/// Greek letters without a command, each followed by the Latin letter that looks the same.
const LOOKALIKES: &str = "ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX οo";
/// The accented letters that LaTeX's default encoding cannot compose.
const UNCOMPOSED: &str = "ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

fn look_up(table: &'static str, character: char) -> Option<&'static str> {
    table.split(' ').find_map(|entry| entry.strip_prefix(character))
}

/// The LaTeX for `character`, or `None` if pdflatex has no glyph for it.
fn spelling(character: char) -> Option<String> {
    // Writes a superscript or subscript digit, where `digits` has the ten of its kind in order.
    let script_digit = |digits: &str, mark: char| {
        digits.chars().position(|digit| digit == character).map(|digit| format!("${mark}{digit}$"))
    };
    Some(match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // After `\\`, a bare bracket or star would be read as its argument.
        '[' | ']' | '*' => format!("{{{character}}}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        '−' => "$-$".to_owned(),
        '–' => "--".to_owned(),
        '—' => "---".to_owned(),
        '‘' => "`".to_owned(),
        '’' => "'".to_owned(),
        '“' => "``".to_owned(),
        '”' | '"' => "''".to_owned(),
        '…' => "\\dots{}".to_owned(),
        '†' => "$^\\dagger$".to_owned(),
        '°' => "$^\\circ$".to_owned(),
        _ if character.is_control() || character.is_whitespace() => " ".to_owned(),
        ' '..='~' => character.to_string(),
        'À'..='ſ' if character.is_alphabetic() && !UNCOMPOSED.contains(character) => {
            character.to_string()
        }
        _ => {
            let command = look_up(GREEK, character).or(look_up(SYMBOLS, character));
            return (command.map(|name| format!("$\\{name}$")))
                .or_else(|| look_up(LOOKALIKES, character).map(str::to_owned))
                .or_else(|| script_digit("⁰¹²³⁴⁵⁶⁷⁸⁹", '^'))
                .or_else(|| script_digit("₀₁₂₃₄₅₆₇₈₉", '_'));
        }
    })
}

pub fn is_printable(character: char) -> bool {
    spelling(character).is_some()
}

/// The replacement for a character that cannot be printed, such as `(U+4E2D)`.
pub fn code_point(character: char) -> String {
    format!("(U+{:04X})", u32::from(character))
}

/// Escapes the `character` at byte `at` of `text`. A hyphen's spelling depends on its neighbours.
fn escape_at(text: &str, at: usize, character: char) -> String {
    let after = &text[at + character.len_utf8()..];
    let starts_word = at == 0 || text[..at].ends_with([' ', '[']);
    match character {
        // Before a number, it is a minus sign.
        '-' if starts_word && after.starts_with(|c: char| c.is_ascii_digit()) => "$-$".to_owned(),
        // Two hyphens would become one dash.
        '-' if after.starts_with('-') => "-{}".to_owned(),
        _ => spelling(character).unwrap_or_else(|| code_point(character)),
    }
}

pub fn escape(text: &str) -> String {
    text.char_indices().map(|(at, character)| escape_at(text, at, character)).collect()
}

/// Like [`escape`], but lets a line break inside a long word: after punctuation, or else anywhere.
pub fn escape_breakable(text: &str) -> String {
    escape_for_lines(text, f64::INFINITY)
}

/// Like [`escape_breakable`], and leaves no unbreakable piece wider than `line_width` points.
pub fn escape_for_lines(text: &str, line_width: f64) -> String {
    let word = |word: &str| {
        let escape_piece = |piece: Range<usize>| -> String {
            let characters = word[piece.clone()].char_indices();
            characters.map(|(at, character)| escape_at(word, piece.start + at, character)).collect()
        };
        pieces(word, line_width)
            .into_iter()
            .map(escape_piece)
            .collect::<Vec<_>>()
            .join("\\allowbreak{}")
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// The parts of a word between which a line may break.
fn pieces(word: &str, line_width: f64) -> Vec<Range<usize>> {
    // Both widths are in points.
    const WIDEST_WORD: f64 = 85.0;
    const WIDEST_PIECE: f64 = 50.0;
    let (mut pieces, mut start) = (Vec::new(), 0);
    let is_long = width(word) > WIDEST_WORD.min(line_width);
    for (at, next) in word.char_indices().filter(|_| is_long) {
        let piece = &word[start..at];
        let is_full = width(piece) > WIDEST_PIECE.min(line_width - character_width(next));
        if piece.ends_with(['[', ',', '=', '/', '_']) || is_full {
            pieces.push(start..at);
            start = at;
        }
    }
    pieces.push(start..word.len());
    pieces
}

/// How many lines of this width the result of [`escape_for_lines`] takes at most.
pub fn line_count(text: &str, line_width: f64) -> usize {
    let (mut lines, mut filled) = (1, 0.0);
    for word in text.split(' ') {
        for piece in pieces(word, line_width).into_iter().map(|piece| width(&word[piece])) {
            if filled + piece > line_width {
                (lines, filled) = (lines + 1, 0.0);
            }
            filled += piece;
        }
        filled += character_width(' ');
    }
    lines
}

/// The width of `text` in points, in 8 pt Computer Modern and rounded up. The fonts of most
/// journals are narrower.
pub fn width(text: &str) -> f64 {
    text.chars().map(character_width).sum()
}

fn character_width(character: char) -> f64 {
    match character {
        'i' | 'l' | '.' | ',' | ':' | ';' | '[' | ']' | '!' | '\'' => 2.4,
        'f' | 'j' | ' ' => 2.9,
        'r' | 's' | 't' | 'I' | '(' | ')' => 3.4,
        'c' | 'e' | 'z' => 3.8,
        '0'..='9' | 'a' | 'g' | 'o' | '/' | '_' | '†' => 4.3,
        'm' | '%' | '#' => 7.1,
        'M' => 7.8,
        'W' | '—' => 8.8,
        '…' => 11.4,
        'w' => 6.2,
        'a'..='z' | '-' => 4.8,
        _ if is_printable(character) => 6.7,
        _ => width(&code_point(character)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signs_and_foreign_letters_become_commands() {
        assert_eq!(escape("β-SA ≤5"), "$\\beta$-SA $\\leq$5");
        assert_eq!(escape("Müller's x² 中 [-1]"), "Müller's x$^2$ (U+4E2D) {[}$-$1{]}");
        assert_eq!(escape("\\input{a}--b"), "\\textbackslash{}input\\{a\\}-{}-b");
    }

    #[test]
    fn a_wide_word_breaks_however_few_its_characters() {
        assert_eq!(escape_breakable("a short_name"), "a short\\_name");
        assert_eq!(escape_breakable("中中中"), "(U+4E2D)(U+4E2D)\\allowbreak{}(U+4E2D)");
        // Six of these letters make a piece, and two pieces a line.
        assert_eq!(line_count(&"W".repeat(70), 120.0), 6);
        assert_eq!(escape_for_lines("中中", 60.0), "(U+4E2D)\\allowbreak{}(U+4E2D)");
    }
}
