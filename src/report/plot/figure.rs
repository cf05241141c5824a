//! A problem's drawing of a solution.

use super::canvas::{self, Canvas, Colour, FAINT, INK, Pen};
use super::text::shorten;
use super::{COLOURS, Hue, shade};
use crate::model::figure::{Figure, Paint, Point, Shape};

/// Lighter than the first colour, so that dots and text stand out from many lines.
const LINE: Colour = Colour::hex(0x73b1d5);

pub fn figure(figure: &Figure) -> Canvas {
    let mut canvas = Canvas { width: figure.size.x, height: figure.size.y, shapes: Vec::new() };
    let spot = |point: &Point| (point.x, point.y);
    for shape in &figure.shapes {
        match shape {
            Shape::Line { from, to, width } => canvas.segment(spot(from), spot(to), LINE, *width),
            Shape::Outline { corners, width } => {
                let points = corners.iter().chain(corners.first()).map(spot).collect();
                canvas
                    .shapes
                    .push(canvas::Shape::Line { points, pen: Pen::solid(COLOURS[0], *width) });
            }
            Shape::Dot { centre, radius, fill } => {
                let rim = radius / 26.0;
                canvas.dot(spot(centre), radius + rim, INK);
                canvas.dot(spot(centre), radius - rim, colour(*fill));
            }
            Shape::Tile { corner, size, fill, tip } => canvas.shapes.push(canvas::Shape::Tile {
                corner: spot(corner),
                size: spot(size),
                colour: colour(*fill),
                tip: tip.clone(),
            }),
            Shape::Text { at, anchor, paint, text } => {
                canvas.label(spot(at), *anchor, colour(*paint), &shorten(text, 120));
            }
        }
    }
    canvas
}

fn colour(paint: Paint) -> Colour {
    match paint {
        Paint::Ink => INK,
        Paint::Faint => FAINT,
        Paint::Highlight => Colour::hex(0xf7d774),
        Paint::Pale => Colour::hex(0xf5f7fa),
        Paint::Tinted => Colour::hex(0xd3e6f4),
        Paint::Fault(gravity) => shade(gravity, Hue::Vermilion),
    }
}
