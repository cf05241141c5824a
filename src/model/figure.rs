//! A drawing of a solution, as shapes that any problem can make and the report can show.

pub struct Figure {
    /// What is drawn, as the start of a title: `A path`.
    pub subject: &'static str,
    /// How to read it.
    pub key: &'static str,
    pub showing: Showing,
    /// In pixels, as are all coordinates. The origin is at the top left.
    pub size: Point,
    /// Later ones lie on top.
    pub shapes: Vec<Shape>,
}

/// Which solutions of a problem are worth a figure.
#[derive(Clone, Copy, PartialEq)]
pub enum Showing {
    /// The best cell's, with its text.
    Best,
    /// Those of the solvers that search, to be held against each other.
    Searches,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

pub enum Shape {
    Line {
        from: Point,
        to: Point,
        width: f64,
    },
    Dot {
        centre: Point,
        radius: f64,
        fill: Paint,
    },
    /// `tip` is shown on hovering.
    Tile {
        corner: Point,
        size: Point,
        fill: Paint,
        tip: String,
    },
    /// One line, centred on the height of `at`.
    Text {
        at: Point,
        anchor: Anchor,
        paint: Paint,
        text: String,
    },
}

/// Which part of a text lies at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

/// A colour by its purpose. The report chooses the colours.
#[derive(Clone, Copy)]
pub enum Paint {
    Ink,
    Faint,
    Highlight,
    /// Two quiet backgrounds that can be told apart.
    Pale,
    Tinted,
    /// A fault, from slight at 0 to grave at 1.
    Fault(f64),
}
