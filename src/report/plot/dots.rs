//! A plot of a metric against one numeric parameter of a solver. It has a dot for each
//! configuration that was run, and a black line through the means.

use super::canvas::{Canvas, CanvasShape, Colour, INK, Medium, Pen};
use super::frame::{AxisValues, Frame};
use super::{Plot, PlotAxis};
use crate::text::CsvLine;

/// More dots would only hide each other.
const MOST_DOTS: usize = 600;

pub struct DotPlot {
    pub x: PlotAxis,
    pub y: PlotAxis,
    pub colour: Colour,
    /// The x and y of each configuration. The CSV data calls it a `cell`.
    pub dots: Vec<[f64; 2]>,
    /// The x and the mean y for each value of the parameter, or for each range of values.
    pub means: Vec<[f64; 2]>,
}

impl Plot for DotPlot {
    fn draw(&self, medium: Medium) -> Canvas {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let axis_values = |axis, coordinate: usize| AxisValues {
            axis,
            values: self.dots.iter().map(|dot| dot[coordinate]).collect(),
        };
        let frame = Frame::draw(
            &mut canvas,
            axis_values(&self.x, 0),
            axis_values(&self.y, 1),
            medium.height(),
        );
        let radius = if self.dots.len() > 100 { 1.6 } else { 2.6 };
        for &[x, y] in self.dots.iter().step_by(self.dots.len().div_ceil(MOST_DOTS).max(1)) {
            canvas.dot(frame.place(x, y), radius, self.colour);
        }
        let points: Vec<_> = self.means.iter().map(|&[x, y]| frame.place(x, y)).collect();
        points.iter().for_each(|&point| canvas.dot(point, 3.2, INK));
        canvas.shapes.push(CanvasShape::Line { points, pen: Pen::solid(INK, 1.8) });
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header(["mark", &self.x.title, &self.y.title]);
        for (mark, points) in [("cell", &self.dots), ("mean", &self.means)] {
            for &[x, y] in points {
                out.text(mark).number(Some(x)).number(Some(y)).end();
            }
        }
        out
    }
}
