//! One solver against another, with a dot for each instance.

use super::canvas::{Canvas, FAINT, Medium, Pen, Shape};
use super::frame::{Frame, Span};
use super::{Axis, COLOURS, Plot};
use crate::text::CsvLine;

pub struct Scatter {
    pub x: Axis,
    pub y: Axis,
    /// Each with its name.
    pub dots: Vec<(String, [f64; 2])>,
    /// Marked on both axes, if it is finite.
    pub limit: f64,
}

impl Plot for Scatter {
    fn draw(&self, medium: Medium) -> Canvas {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let values = self.dots.iter().flat_map(|dot| dot.1).chain([self.limit]);
        let values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let [x, y] = [&self.x, &self.y].map(|axis| Span { axis, values: vec![low, high] });
        let frame = Frame::draw(&mut canvas, x, y, medium.width() - 80.0);
        canvas.segment(frame.place(low, low), frame.place(high, high), FAINT, 1.0);
        if self.limit.is_finite() {
            let limit = self.limit;
            let corners = [(low, limit), (limit, limit), (limit, low)];
            let points = corners.map(|(x, y)| frame.place(x, y)).into();
            let pen = Pen { colour: FAINT, width: 1.0, dashes: &[4.0, 3.0] };
            canvas.shapes.push(Shape::Line { points, pen });
        }
        let radius = if self.dots.len() > 200 { 1.8 } else { 3.0 };
        for (_, [x, y]) in &self.dots {
            canvas.dot(frame.place(*x, *y), radius, COLOURS[0]);
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header(["name", &self.x.title, &self.y.title]);
        for (name, [x, y]) in &self.dots {
            out.text(name).number(Some(*x)).number(Some(*y)).end();
        }
        out
    }
}
