//! A drawing of a solution, as shapes that any problem can make and the report can show.
//!
//! The report thus needs to know nothing about any particular problem.

/// What [`Problem::figure`](crate::Problem::figure) returns.
pub struct Figure {
    /// What is drawn, as the start of a title: `A path`.
    pub subject: &'static str,
    /// A legend that says how to read the figure.
    pub key: String,
    /// Whose solutions are drawn.
    pub showing: Showing,
    /// The width and height in pixels, the unit of all coordinates. The origin is at the top left.
    pub size: Point,
    /// What to draw. Later shapes lie on top of earlier ones.
    pub shapes: Vec<Shape>,
}

/// Which solutions of a problem are worth a figure.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Showing {
    /// The solution of the best solver configuration, together with its text.
    Best,
    /// The solutions of the solvers that search, for comparison with each other.
    Searches,
}

/// A place or a size.
#[derive(Clone, Copy)]
pub struct Point {
    /// The distance to the right.
    pub x: f64,
    /// The distance downwards.
    pub y: f64,
}

/// A part of a figure.
#[non_exhaustive]
#[expect(missing_docs, reason = "the names of the fields say it all")]
pub enum Shape {
    /// A straight line.
    Line { from: Point, to: Point, width: f64 },
    /// A line through all `corners`, and back to the first.
    Outline { corners: Vec<Point>, width: f64 },
    /// A filled circle.
    Dot { centre: Point, radius: f64, fill: Paint },
    /// A rectangle, whose `tip` is shown on hovering.
    Tile { corner: Point, size: Point, fill: Paint, tip: String },
    /// One line of text, centred vertically on `at`.
    Text { at: Point, anchor: Anchor, paint: Paint, text: String },
}

/// Which part of a text lies at its point.
#[derive(Clone, Copy)]
pub enum Anchor {
    /// Its left end.
    Start,
    /// Its middle.
    Middle,
    /// Its right end.
    End,
}

/// A colour by its purpose. The report chooses the colours.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Paint {
    /// The colour of text.
    Ink,
    /// For what matters less.
    Faint,
    /// For what matters most.
    Highlight,
    /// A quiet background.
    Pale,
    /// A second background, which can be told from `Pale`.
    Tinted,
    /// A fault, from slight at 0 to grave at 1.
    Fault(f64),
}

/// Whether the drawing that a problem's Python class has returned is an image, and not plain text.
pub(crate) fn is_svg(drawing: &str) -> bool {
    drawing.trim_start().starts_with('<') && drawing.contains("<svg")
}
