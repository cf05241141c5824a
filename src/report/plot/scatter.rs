//! A scatter plot of one solver's times against another's, with a dot for each instance or seed.
//! Both axes have the same range, and a diagonal marks equal times.

use super::canvas::{Canvas, CanvasShape, FAINT, Medium, Pen};
use super::frame::{AxisValues, Frame};
use super::{COLOURS, Plot, PlotAxis};
use crate::text::CsvLine;

pub struct Scatter {
    pub x: PlotAxis,
    pub y: PlotAxis,
    /// The name of each dot, with its x and y.
    pub dots: Vec<(String, [f64; 2])>,
    /// The time limit, which is drawn as a dashed line on both axes if it is finite.
    pub limit: f64,
}

impl Plot for Scatter {
    fn draw(&self, medium: Medium) -> Canvas {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let values = self.dots.iter().flat_map(|dot| dot.1).chain([self.limit]);
        let values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let [x, y] = [&self.x, &self.y].map(|axis| AxisValues { axis, values: vec![low, high] });
        // The height is the width less the usual margins, which makes the plot about square.
        let frame = Frame::draw(&mut canvas, x, y, medium.width() - 80.0);
        canvas.segment(frame.place(low, low), frame.place(high, high), FAINT, 1.0);
        if self.limit.is_finite() {
            let limit = self.limit;
            let corners = [(low, limit), (limit, limit), (limit, low)];
            let points = corners.map(|(x, y)| frame.place(x, y)).into();
            let pen = Pen { colour: FAINT, width: 1.0, dashes: &[4.0, 3.0] };
            canvas.shapes.push(CanvasShape::Line { points, pen });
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
