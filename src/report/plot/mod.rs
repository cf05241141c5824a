//! Plots, as SVG for the report and as PDF for a paper. They are drawn here because few kinds are
//! needed, with one look at two widths.

mod canvas;
mod cloud;
mod figure;
mod font;
mod frame;
mod heat;
mod lines;
mod pdf;
mod ranks;
mod rows;
mod scale;
mod scatter;
mod svg;
mod text;

pub use canvas::{Colour, Medium};
pub use cloud::Cloud;
pub use figure::figure;
pub use heat::{HeatMap, Hue, Tile, shade};
pub use lines::{Joint, Line, Lines, Point};
pub use pdf::pdf;
pub use ranks::MeanRanks;
pub use rows::{Mark, Row, Rows};
pub use scale::Axis;
pub use scatter::Scatter;
pub use svg::{is_ours, svg};

pub use self::canvas::Canvas;
use crate::text::CsvLine;

/// Okabe and Ito's colours, which stay apart under colour blindness. Dashes tell lines apart too.
pub const COLOURS: [Colour; 7] = [
    Colour::hex(0x0072b2),
    Colour::hex(0xd55e00),
    Colour::hex(0x009e73),
    Colour::hex(0xcc79a7),
    Colour::hex(0xe69f00),
    Colour::hex(0x56b4e9),
    Colour::hex(0x333333),
];
/// For a line that is no solver's.
pub const GREY: Colour = Colour::hex(0x8a94a0);

pub trait Plot {
    fn draw(&self, medium: Medium) -> Canvas;
    /// The numbers that it shows, as a CSV file.
    fn data(&self) -> CsvLine;
}

/// A label as part of a file name.
pub fn slug(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}
