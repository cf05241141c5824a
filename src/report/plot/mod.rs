//! Plots as SVG. They are written here because the report needs few kinds, one look, and users'
//! labels escaped by the same engine as the page.

mod figure;
mod heat;
mod lines;
mod ranks;
mod rows;
mod scale;

use maud::{Markup, html};

pub use figure::figure;
pub use heat::{Tile, heat_map, shade};
pub use lines::{Line, Lines, Point};
pub use ranks::mean_ranks;
pub use rows::{Mark, Row, rows};
pub use scale::Axis;

const WIDTH: f64 = 900.0;
const INK: &str = "#1f2933";
const FAINT: &str = "#616e7c";
const GRID: &str = "#e4e7eb";
/// The average width of a character at the plots' font size.
const CHARACTER: f64 = 7.1;
const SIGNATURE: &str = "<svg class=\"trialgrid\"";

/// Okabe and Ito's colours, which stay apart under colour blindness. Dashes tell lines apart too.
pub const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];

fn svg(title: &str, width: f64, height: f64, content: &Markup) -> Markup {
    let (width, height) = (width.ceil(), height.ceil());
    html! {
        svg.trialgrid xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) }
            width=(width) height=(height) role="img" aria-label=(shorten(title, 200))
            font-family="system-ui, 'DejaVu Sans', sans-serif" font-size="12" fill=(INK) {
            rect width="100%" height="100%" fill="#fff" {}
            (content)
        }
    }
}

/// Whether a file is a plot that an earlier report left.
pub fn is_ours(svg: &str) -> bool {
    svg.starts_with(SIGNATURE)
}

/// A coordinate, short.
fn at(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

fn label(x: f64, y: f64, anchor: &str, colour: &str, text: &str) -> Markup {
    html! {
        text x=(at(x)) y=(at(y + 4.0)) text-anchor=(anchor) fill=(colour) { (shorten(text, 120)) }
    }
}

fn segment(from: (f64, f64), to: (f64, f64), colour: &str, width: f64) -> Markup {
    html! {
        line x1=(at(from.0)) y1=(at(from.1)) x2=(at(to.0)) y2=(at(to.1))
            stroke=(colour) stroke-width=(width) {}
    }
}

/// At most `length` characters, cut in the middle, and none that XML forbids.
fn shorten(text: &str, length: usize) -> String {
    let allowed = |c: char| match c {
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if c.is_control() => ' ',
        _ => c,
    };
    let characters: Vec<char> = text.chars().map(allowed).collect();
    if characters.len() <= length {
        return characters.into_iter().collect();
    }
    let (head, tail) =
        (&characters[..length / 3], &characters[characters.len() - (length - length / 3 - 1)..]);
    head.iter().chain(&['…']).chain(tail).collect()
}

/// The room that the longest of `names` takes, once shortened to `length`.
fn room<'a>(names: impl Iterator<Item = &'a str>, length: usize) -> f64 {
    names.map(|name| name.chars().count().min(length)).max().unwrap_or(0) as f64 * CHARACTER
}

/// A label as part of a file name.
pub fn slug(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}
