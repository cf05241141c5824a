//! Prepares text for a plot: it replaces the characters that XML forbids, and wraps or shortens
//! labels to fit a width. Widths are in the units of the canvas.

use super::font::text_width;
use crate::text::break_lines;

/// The distance from one line of a label to the next.
pub const LINE_HEIGHT: f64 = 14.5;
/// A label is shortened only if it has more lines than this, or more characters than `LONGEST`.
const MOST_LINES: usize = 6;
const LONGEST: usize = 160;

/// A label in as many lines as it needs.
#[derive(Clone)]
pub struct WrappedLabel {
    pub lines: Vec<String>,
}

impl WrappedLabel {
    /// Wraps `text` into lines of at most `width`.
    pub fn within(text: &str, width: f64) -> Self {
        let text = shorten(text, LONGEST);
        let lines = break_lines(&text, |line| text_width(line) <= width);
        let mut lines: Vec<String> = lines.into_iter().map(str::to_owned).collect();
        if lines.len() > MOST_LINES {
            let rest = lines.split_off(MOST_LINES - 1).concat();
            lines.push(fitted(&rest, width));
        }
        Self { lines }
    }

    pub fn width(&self) -> f64 {
        self.lines.iter().map(|line| text_width(line)).fold(0.0, f64::max)
    }

    /// The height that the label needs beyond that of one line.
    pub fn extra_height(&self) -> f64 {
        LINE_HEIGHT * (self.lines.len() - 1) as f64
    }
}

pub fn widest<'a>(labels: impl IntoIterator<Item = &'a WrappedLabel>) -> f64 {
    labels.into_iter().map(WrappedLabel::width).fold(0.0, f64::max)
}

/// The characters of `text`, with those that XML forbids replaced.
pub fn printable(text: &str) -> Vec<char> {
    let allowed = |c: char| match c {
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => ' ',
        _ => c,
    };
    text.chars().map(allowed).collect()
}

/// Shortens `text` to at most `length` characters, by putting an ellipsis in its middle.
pub fn shorten(text: &str, length: usize) -> String {
    let characters = printable(text);
    if characters.len() <= length {
        return characters.into_iter().collect();
    }
    // A third comes from the start, and the rest, less one for the ellipsis, from the end.
    let head = &characters[..length / 3];
    let tail = &characters[characters.len() - (length - head.len() - 1)..];
    head.iter().chain(&['…']).chain(tail).collect()
}

/// As much of `text` as fits into `width` on one line.
pub fn fitted(text: &str, width: f64) -> String {
    let whole = shorten(text, LONGEST);
    let mut shorter = (1..=whole.chars().count()).rev().map(|length| shorten(&whole, length));
    shorter.find(|text| text_width(text) <= width).unwrap_or_default()
}

/// The width of the widest of `texts` on one line, but no more than `most`.
pub fn room<'a>(texts: impl IntoIterator<Item = &'a str>, most: f64) -> f64 {
    texts.into_iter().map(|text| text_width(&fitted(text, most))).fold(0.0, f64::max)
}
