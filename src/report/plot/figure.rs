//! A problem's drawing of a solution, as SVG.

use maud::{Markup, html};

use super::{COLOURS, FAINT, INK, at, label, segment, shade, shorten, svg};
use crate::model::figure::{Anchor, Figure, Paint, Shape};

pub fn figure(title: &str, figure: &Figure) -> Markup {
    // Text lets the pointer through, so that the tip of a tile below it still shows.
    let content = html! {
        g pointer-events="none" { @for own in &figure.shapes { (shape(own)) } }
    };
    svg(title, figure.size.x, figure.size.y, &content)
}

fn shape(shape: &Shape) -> Markup {
    match shape {
        Shape::Line { from, to, width } => html! {
            g stroke-opacity="0.55" {
                (segment((from.x, from.y), (to.x, to.y), COLOURS[0], *width))
            }
        },
        Shape::Outline { corners, width } => {
            let points: String = corners
                .iter()
                .map(|corner| format!("{},{} ", at(corner.x), at(corner.y)))
                .collect();
            html! {
                polygon points=(points.trim_end()) fill="none" stroke=(COLOURS[0])
                    stroke-width=(width) stroke-linejoin="round" {}
            }
        }
        Shape::Dot { centre, radius, fill } => html! {
            circle cx=(at(centre.x)) cy=(at(centre.y)) r=(radius) fill=(colour(*fill))
                stroke=(INK) stroke-width=(at(radius / 13.0)) {}
        },
        Shape::Tile { corner, size, fill, tip } => html! {
            rect x=(at(corner.x)) y=(at(corner.y)) width=(at(size.x)) height=(at(size.y))
                fill=(colour(*fill)) pointer-events=[(!tip.is_empty()).then_some("all")] {
                @if !tip.is_empty() { title { (shorten(tip, 400)) } }
            }
        },
        Shape::Text { at, anchor, paint, text } => {
            let anchor = match anchor {
                Anchor::Start => "start",
                Anchor::Middle => "middle",
                Anchor::End => "end",
            };
            label(at.x, at.y, anchor, &colour(*paint), text)
        }
    }
}

fn colour(paint: Paint) -> String {
    match paint {
        Paint::Ink => INK.to_owned(),
        Paint::Faint => FAINT.to_owned(),
        Paint::Highlight => "#f7d774".to_owned(),
        Paint::Pale => "#f5f7fa".to_owned(),
        Paint::Tinted => "#d3e6f4".to_owned(),
        Paint::Fault(gravity) => shade(gravity, false),
    }
}
