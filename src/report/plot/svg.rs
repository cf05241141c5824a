//! Writes a canvas as SVG, for report.html and for the files in `plots`. The `maud` templates
//! escape all text, and so also the names that users chose.

use maud::{Markup, html};

use super::canvas::{Anchor, BAND_OPACITY, Canvas, CanvasPosition, CanvasShape, Colour, INK};
use super::font::FONT_SIZE;
use super::text::shorten;

/// The start of every SVG that [`svg`] writes.
const SIGNATURE: &str = "<svg class=\"trialgrid\"";

/// Whether a file is a plot that an earlier report left.
pub fn is_ours(svg: &str) -> bool {
    svg.starts_with(SIGNATURE)
}

pub fn svg(title: &str, canvas: &Canvas) -> Markup {
    let (width, height) = (canvas.width.ceil(), canvas.height.ceil());
    html! {
        svg.trialgrid xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) }
            width=(width) height=(height) role="img" aria-label=(shorten(title, 200))
            font-family="system-ui, 'DejaVu Sans', sans-serif" font-size=(FONT_SIZE)
            fill=(hex_colour(INK)) stroke-linejoin="round" {
            rect width="100%" height="100%" fill="#fff" {}
            // Text lets the pointer through, so that the tip of a tile below it still shows.
            g pointer-events="none" { @for item in &canvas.shapes { (shape(item)) } }
        }
    }
}

fn shape(shape: &CanvasShape) -> Markup {
    match shape {
        CanvasShape::Line { points, pen } => {
            let dashes: Vec<String> = pen.dashes.iter().map(f64::to_string).collect();
            html! {
                polyline points=(point_list(points)) fill="none" stroke=(hex_colour(pen.colour))
                    stroke-width=(pen.width)
                    stroke-dasharray=[(!dashes.is_empty()).then(|| dashes.join(" "))] {}
            }
        }
        CanvasShape::Band { corners, colour } => html! {
            polygon points=(point_list(corners)) fill=(hex_colour(*colour))
                fill-opacity=(BAND_OPACITY) {}
        },
        CanvasShape::Dot { centre, radius, colour } => html! {
            circle cx=(rounded(centre.0)) cy=(rounded(centre.1)) r=(rounded(*radius))
                fill=(hex_colour(*colour)) {}
        },
        CanvasShape::Tile { corner, size, colour, tip } => html! {
            rect x=(rounded(corner.0)) y=(rounded(corner.1)) width=(rounded(size.0))
                height=(rounded(size.1)) fill=(hex_colour(*colour))
                pointer-events=[(!tip.is_empty()).then_some("all")] {
                @if !tip.is_empty() { title { (shorten(tip, 400)) } }
            }
        },
        CanvasShape::Text { at, anchor, colour, text } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            html! {
                text x=(rounded(at.0)) y=(rounded(at.1)) text-anchor=(anchor)
                    fill=[(*colour != INK).then(|| hex_colour(*colour))] { (text) }
            }
        }
        CanvasShape::UprightText { at, text } => html! {
            text transform={ "translate(" (rounded(at.0)) " " (rounded(at.1)) ") rotate(-90)" }
                text-anchor="middle" { (text) }
        },
    }
}

/// Rounds a coordinate to one decimal, which keeps the file small.
fn rounded(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

fn point_list(points: &[CanvasPosition]) -> String {
    let points = points.iter().map(|point| format!("{},{}", rounded(point.0), rounded(point.1)));
    points.collect::<Vec<_>>().join(" ")
}

fn hex_colour(Colour([red, green, blue]): Colour) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
