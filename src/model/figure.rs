//! A drawing of a solution, as shapes that any problem can make and the report can show.

/// What [`Problem::figure`](crate::Problem::figure) returns.
pub struct Figure {
    /// What is drawn, as the start of a title: `A path`.
    pub subject: &'static str,
    /// How to read it.
    pub key: String,
    /// Whose solutions are drawn.
    pub showing: Showing,
    /// In pixels, as are all coordinates. The origin is at the top left.
    pub size: Point,
    /// Later ones lie on top.
    pub shapes: Vec<Shape>,
}

/// Which solutions of a problem are worth a figure.
#[derive(Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Showing {
    /// The best cell's, with its text.
    Best,
    /// Those of the solvers that search, to be held against each other.
    Searches,
}

/// A place or a size.
#[derive(Clone, Copy)]
pub struct Point {
    /// To the right.
    pub x: f64,
    /// Downwards.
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
    /// One line, centred on the height of `at`.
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
    /// That of text.
    Ink,
    /// For what matters less.
    Faint,
    /// For what matters most.
    Highlight,
    /// A quiet background.
    Pale,
    /// Another, which can be told from that.
    Tinted,
    /// A fault, from slight at 0 to grave at 1.
    Fault(f64),
}
