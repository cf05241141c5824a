//! Two axes with their grid, ticks and titles.

use super::canvas::{Anchor, Canvas, FAINT, GRID, INK, Shape, Spot};
use super::scale::{Axis, Scale};
use super::text::{LINE_HEIGHT, Label, room};

const TOP: f64 = 10.0;

/// An axis, and the values that it must hold.
pub struct Span<'a> {
    pub axis: &'a Axis,
    pub values: Vec<f64>,
}

pub struct Frame {
    x: Scale,
    y: Scale,
    pub left: f64,
}

impl Frame {
    /// Draws it on an empty canvas that has its width, and gives that its height.
    pub fn draw(canvas: &mut Canvas, x: Span<'_>, y: Span<'_>, height: f64) -> Self {
        let bottom = TOP + height;
        let y_scale = y.axis.fit(y.values.into_iter(), bottom, TOP);
        let y_ticks = y_scale.ticks(|_| 30.0);
        let title = Label::within(&y.axis.title, height + 2.0 * TOP - 2.0);
        let ticks_width = room(y_ticks.iter().map(|tick| tick.text.as_str()), 120.0);
        let left = title.extra_height() + ticks_width + 30.0;
        let right = canvas.width - 12.0;
        let x_scale = x.axis.fit(x.values.into_iter(), left, right);
        draw_x_axis(canvas, &x_scale, &x.axis.title, (TOP, bottom));
        for tick in y_ticks {
            canvas.segment((left, tick.position), (right, tick.position), GRID, 1.0);
            canvas.label((left - 6.0, tick.position), Anchor::End, FAINT, &tick.text);
        }
        for (number, text) in title.lines.into_iter().enumerate() {
            let at = (13.0 + LINE_HEIGHT * number as f64, (TOP + bottom) / 2.0);
            canvas.shapes.push(Shape::UprightText { at, text });
        }
        Self { x: x_scale, y: y_scale, left }
    }

    pub fn place(&self, x: f64, y: f64) -> Spot {
        (self.x.place(x), self.y.place(y))
    }
}

/// Grid lines from `top` to `bottom`, with the ticks and the title below. The canvas ends there.
pub fn draw_x_axis(canvas: &mut Canvas, scale: &Scale, title: &str, (top, bottom): (f64, f64)) {
    for tick in scale.ticks(|text| room([text], 120.0) + 14.0) {
        canvas.segment((tick.position, top), (tick.position, bottom), GRID, 1.0);
        canvas.label_within((tick.position, bottom + 14.0), FAINT, &tick.text);
    }
    let title = Label::within(title, canvas.width - 4.0);
    for (number, line) in title.lines.iter().enumerate() {
        canvas.label_within(
            (scale.middle(), bottom + 30.0 + LINE_HEIGHT * number as f64),
            INK,
            line,
        );
    }
    canvas.height = bottom + 42.0 + title.extra_height();
}
