//! A drawing as a list of plain shapes. Every plot draws itself on a [`Canvas`], from which `svg`
//! and `pdf` make the two file formats. Lengths are in the SVG's pixels.

use super::font::{FONT_SIZE, text_width};
use super::text::{LINE_HEIGHT, WrappedLabel, fitted, printable};
pub use crate::model::figure::Anchor;

/// The x and y of a position, measured from the top left.
pub type CanvasPosition = (f64, f64);

/// Where a plot will be shown, which decides its size.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// A full-width plot in the HTML report.
    Page,
    /// One of several small plots side by side in the HTML report.
    Panel,
    /// A column of a paper, which may be printed in grey.
    Column,
}

impl Medium {
    pub fn width(self) -> f64 {
        match self {
            Self::Page => 900.0,
            Self::Panel => 360.0,
            Self::Column => 380.0,
        }
    }

    /// The height of the plotting area, without axis labels and legend.
    pub fn height(self) -> f64 {
        match self {
            Self::Page => 280.0,
            Self::Panel | Self::Column => 200.0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    pub const fn hex(code: u32) -> Self {
        let [_, red, green, blue] = code.to_be_bytes();
        Self([red, green, blue])
    }
}

/// The colours of normal text, of secondary text and of grid lines.
pub const INK: Colour = Colour::hex(0x1f2933);
pub const FAINT: Colour = Colour::hex(0x616e7c);
pub const GRID: Colour = Colour::hex(0xe4e7eb);

#[derive(Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// The lengths of strokes and gaps in turn.
    pub dashes: &'static [f64],
}

impl Pen {
    pub fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: &[] }
    }
}

pub enum CanvasShape {
    Line {
        points: Vec<CanvasPosition>,
        pen: Pen,
    },
    /// A translucent polygon, such as a confidence band.
    Band {
        corners: Vec<CanvasPosition>,
        colour: Colour,
    },
    Dot {
        centre: CanvasPosition,
        radius: f64,
        colour: Colour,
    },
    /// A filled rectangle. An SVG shows `tip` when the pointer is over it.
    Tile {
        corner: CanvasPosition,
        size: CanvasPosition,
        colour: Colour,
        tip: String,
    },
    /// A line of text, with `at` on its baseline.
    Text {
        at: CanvasPosition,
        anchor: Anchor,
        colour: Colour,
        text: String,
    },
    /// Centred text that runs from bottom to top, for the title of a y axis.
    UprightText {
        at: CanvasPosition,
        text: String,
    },
}

pub const BAND_OPACITY: f64 = 0.13;

#[derive(Default)]
pub struct Canvas {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<CanvasShape>,
}

impl Canvas {
    pub fn segment(
        &mut self,
        from: CanvasPosition,
        to: CanvasPosition,
        colour: Colour,
        width: f64,
    ) {
        self.shapes
            .push(CanvasShape::Line { points: vec![from, to], pen: Pen::solid(colour, width) });
    }

    pub fn dot(&mut self, centre: CanvasPosition, radius: f64, colour: Colour) {
        self.shapes.push(CanvasShape::Dot { centre, radius, colour });
    }

    /// Draws one line of text, centred vertically on `at`.
    pub fn label(&mut self, at: CanvasPosition, anchor: Anchor, colour: Colour, text: &str) {
        // The baseline lies about a third of the font's size below the middle of the letters.
        let (at, text) = ((at.0, at.1 + FONT_SIZE / 3.0), printable(text).into_iter().collect());
        self.shapes.push(CanvasShape::Text { at, anchor, colour, text });
    }

    /// Draws all lines of `label`, centred vertically on the given position.
    pub fn lines(
        &mut self,
        (x, y): CanvasPosition,
        anchor: Anchor,
        colour: Colour,
        label: &WrappedLabel,
    ) {
        let top = y - label.extra_height() / 2.0;
        for (number, line) in label.lines.iter().enumerate() {
            self.label((x, top + LINE_HEIGHT * number as f64), anchor, colour, line);
        }
    }

    pub fn has_text(&self) -> bool {
        self.shapes.iter().any(|shape| matches!(shape, CanvasShape::Text { .. }))
    }

    /// Draws centred text, moved sideways or shortened as far as it takes to stay on the canvas.
    pub fn label_within(&mut self, at: CanvasPosition, colour: Colour, text: &str) {
        let text = fitted(text, self.width - 2.0);
        let half = text_width(&text) / 2.0 + 1.0;
        self.label((at.0.min(self.width - half).max(half), at.1), Anchor::Middle, colour, &text);
    }
}
