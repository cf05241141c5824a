//! Draws a solution, such as a tour, for the HTML report. A problem describes the picture as a
//! `Figure` of abstract shapes and paints, and this file gives those their colours on a canvas. The
//! report thus needs to know no problem.

use super::canvas::{Canvas, CanvasShape, Colour, FAINT, INK, Pen};
use super::text::shorten;
use super::{COLOURS, Hue, shade};
use crate::model::figure::{Figure, Paint, Point, Shape};

/// The colour of lines. It is light, so that dots and text stand out from many of them.
const LINE: Colour = Colour::hex(0x73b1d5);

pub fn draw_solution(figure: &Figure) -> Canvas {
    let mut canvas = Canvas { width: figure.size.x, height: figure.size.y, shapes: Vec::new() };
    let position = |point: &Point| (point.x, point.y);
    for shape in &figure.shapes {
        match shape {
            Shape::Line { from, to, width } => {
                canvas.segment(position(from), position(to), LINE, *width)
            }
            Shape::Outline { corners, width } => {
                let points = corners.iter().chain(corners.first()).map(position).collect();
                canvas
                    .shapes
                    .push(CanvasShape::Line { points, pen: Pen::solid(COLOURS[0], *width) });
            }
            Shape::Dot { centre, radius, fill } => {
                // A slightly larger dark dot under the coloured one gives it an outline.
                let rim = radius / 26.0;
                canvas.dot(position(centre), radius + rim, INK);
                canvas.dot(position(centre), radius - rim, colour(*fill));
            }
            Shape::Tile { corner, size, fill, tip } => canvas.shapes.push(CanvasShape::Tile {
                corner: position(corner),
                size: position(size),
                colour: colour(*fill),
                tip: tip.clone(),
            }),
            Shape::Text { at, anchor, paint, text } => {
                canvas.label(position(at), *anchor, colour(*paint), &shorten(text, 120));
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
        Paint::Fault(severity) => shade(severity, Hue::Vermilion),
    }
}
