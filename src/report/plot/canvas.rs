//! A drawing as plain shapes, from which both the SVG and the PDF of a plot are made.

use super::font::text_width;
use super::text::{LINE_HEIGHT, Label, fitted, printable};
pub use crate::model::figure::Anchor;

/// A position, from the top left.
pub type Spot = (f64, f64);

/// Where a plot is to be seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    Page,
    /// One of several side by side on the page.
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

    /// That of the area between the axes.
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

pub enum Shape {
    Line {
        points: Vec<Spot>,
        pen: Pen,
    },
    /// A polygon that lets what lies below shine through.
    Band {
        corners: Vec<Spot>,
        colour: Colour,
    },
    Dot {
        centre: Spot,
        radius: f64,
        colour: Colour,
    },
    Tile {
        corner: Spot,
        size: Spot,
        colour: Colour,
        tip: String,
    },
    /// `at` lies on the baseline.
    Text {
        at: Spot,
        anchor: Anchor,
        colour: Colour,
        text: String,
    },
    /// Centred, and read from below.
    UprightText {
        at: Spot,
        text: String,
    },
}

pub const BAND_OPACITY: f64 = 0.13;
pub const FONT_SIZE: f64 = 12.0;

#[derive(Default)]
pub struct Canvas {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

impl Canvas {
    pub fn segment(&mut self, from: Spot, to: Spot, colour: Colour, width: f64) {
        self.shapes.push(Shape::Line { points: vec![from, to], pen: Pen::solid(colour, width) });
    }

    pub fn dot(&mut self, centre: Spot, radius: f64, colour: Colour) {
        self.shapes.push(Shape::Dot { centre, radius, colour });
    }

    /// The middle of the letters stands at the height of `at`.
    pub fn label(&mut self, at: Spot, anchor: Anchor, colour: Colour, text: &str) {
        let (at, text) = ((at.0, at.1 + FONT_SIZE / 3.0), printable(text).into_iter().collect());
        self.shapes.push(Shape::Text { at, anchor, colour, text });
    }

    /// The middle of all its lines stands at the height of `at`.
    pub fn lines(&mut self, (x, y): Spot, anchor: Anchor, colour: Colour, label: &Label) {
        let top = y - label.extra_height() / 2.0;
        for (number, line) in label.lines.iter().enumerate() {
            self.label((x, top + LINE_HEIGHT * number as f64), anchor, colour, line);
        }
    }

    pub fn has_text(&self) -> bool {
        self.shapes.iter().any(|shape| matches!(shape, Shape::Text { .. }))
    }

    /// A centred label, moved as far as it takes to stay on the canvas.
    pub fn label_within(&mut self, at: Spot, colour: Colour, text: &str) {
        let text = fitted(text, self.width - 2.0);
        let half = text_width(&text) / 2.0 + 1.0;
        self.label((at.0.min(self.width - half).max(half), at.1), Anchor::Middle, colour, &text);
    }
}
