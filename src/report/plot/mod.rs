//! Draws plots, as SVG for the HTML report and as PDF for a paper. No plotting library is used,
//! because only a few kinds are needed, with one look at two widths.
//!
//! Each kind of plot implements [`Plot`], and draws itself on a [`Canvas`] for a screen or for a
//! paper's column. [`svg()`] or [`pdf()`] then writes the canvas out.
//!
//! - `lines`, `rows`, `dots`, `fitted`, `scatter`, `trade_off`, `heat` and `ranks` are the kinds of
//!   plot.
//! - `solution` draws a problem's picture of a solution.
//! - `scale` and `frame` make the axes, and `text` and `font` measure and wrap the labels.

mod canvas;
mod dots;
mod fitted;
mod font;
mod frame;
mod heat;
mod lines;
mod pdf;
mod ranks;
mod rows;
mod scale;
mod scatter;
mod solution;
mod svg;
mod text;
mod trade_off;

pub use canvas::{Canvas, Colour, Medium};
pub use dots::DotPlot;
pub use fitted::{FittedDots, Measurement};
pub use heat::{HeatMap, Hue, Tile, shade};
pub use lines::{LineChart, LineStyle, PlotLine, PlotPoint};
pub use pdf::pdf;
pub use ranks::MeanRanks;
pub use rows::{PlotRow, RowChart, RowMark};
pub use scale::PlotAxis;
pub use scatter::Scatter;
pub use solution::draw_solution;
pub use svg::{is_ours, svg};
pub use trade_off::{TradeOff, TradeOffDot};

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
/// The colour of a line or mark that belongs to no solver.
pub const GREY: Colour = Colour::hex(0x8a94a0);

pub trait Plot {
    fn draw(&self, medium: Medium) -> Canvas;
    /// The numbers that the plot shows, as a CSV file.
    fn data(&self) -> CsvLine;
}

/// Reduces a label to at most 60 lower-case letters, digits and hyphens, for use in a file name.
pub fn slug(label: &str) -> String {
    let words = label.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(60).collect()
}
