//! Draws the two axes of a plot with their grid, ticks and titles. The resulting [`Frame`] converts
//! data values to positions on the canvas.

use super::canvas::{Anchor, Canvas, CanvasPosition, CanvasShape, FAINT, GRID, INK};
use super::scale::{AxisScale, PlotAxis};
use super::text::{LINE_HEIGHT, WrappedLabel, room};

/// The margin above the plotting area.
const TOP: f64 = 10.0;

/// An axis, and the values that it must hold.
pub struct AxisValues<'a> {
    pub axis: &'a PlotAxis,
    pub values: Vec<f64>,
}

pub struct Frame {
    x: AxisScale,
    y: AxisScale,
    /// The x of the plotting area's left edge.
    pub left: f64,
}

impl Frame {
    /// Draws the axes around a plotting area of the given `height`. The canvas must be empty and
    /// have its width set; this sets its height.
    pub fn draw(canvas: &mut Canvas, x: AxisValues<'_>, y: AxisValues<'_>, height: f64) -> Self {
        let bottom = TOP + height;
        let y_scale = y.axis.fit(y.values.into_iter(), bottom, TOP);
        // The ticks are at least this far apart, whatever their text.
        let y_ticks = y_scale.ticks(|_| 30.0);
        let y_title = WrappedLabel::within(&y.axis.title, height + 2.0 * TOP - 2.0);
        let ticks_width = room(y_ticks.iter().map(|tick| tick.text.as_str()), 120.0);
        // The title is turned upright, so its further lines take up width.
        let left = y_title.extra_height() + ticks_width + 30.0;
        let right = canvas.width - 12.0;
        let x_scale = x.axis.fit(x.values.into_iter(), left, right);
        draw_x_axis(canvas, &x_scale, &x.axis.title, (TOP, bottom));
        for tick in y_ticks {
            canvas.segment((left, tick.position), (right, tick.position), GRID, 1.0);
            canvas.label((left - 6.0, tick.position), Anchor::End, FAINT, &tick.text);
        }
        for (number, text) in y_title.lines.into_iter().enumerate() {
            let at = (13.0 + LINE_HEIGHT * number as f64, (TOP + bottom) / 2.0);
            canvas.shapes.push(CanvasShape::UprightText { at, text });
        }
        Self { x: x_scale, y: y_scale, left }
    }

    pub fn place(&self, x: f64, y: f64) -> CanvasPosition {
        (self.x.place(x), self.y.place(y))
    }
}

/// Draws vertical grid lines from `top` to `bottom`, with the ticks and the title below them, and
/// sets the canvas's height to end there.
pub fn draw_x_axis(canvas: &mut Canvas, scale: &AxisScale, title: &str, (top, bottom): (f64, f64)) {
    for tick in scale.ticks(|text| room([text], 120.0) + 14.0) {
        canvas.segment((tick.position, top), (tick.position, bottom), GRID, 1.0);
        canvas.label_within((tick.position, bottom + 14.0), FAINT, &tick.text);
    }
    let title = WrappedLabel::within(title, canvas.width - 4.0);
    for (number, line) in title.lines.iter().enumerate() {
        canvas.label_within(
            (scale.middle(), bottom + 30.0 + LINE_HEIGHT * number as f64),
            INK,
            line,
        );
    }
    canvas.height = bottom + 42.0 + title.extra_height();
}
