//! A plot of measurements with the curves that were fitted to them, in one colour for each solver.

use super::canvas::{Canvas, Medium};
use super::{LineChart, Plot, PlotPoint};
use crate::text::CsvLine;

/// More dots of one colour would only hide each other.
const MOST_DOTS: usize = 300;
/// Half the width of a cross.
const CROSS: f64 = 3.0;

pub struct Measurement {
    pub name: String,
    pub x: f64,
    pub y: f64,
    /// Whether the measurement was cut short. It is then drawn as a cross.
    pub is_censored: bool,
}

pub struct FittedDots {
    /// The axes, the legend and the curves. A line has no points where nothing was fitted.
    pub curves: LineChart,
    /// For each line, the name of its solver and its measurements.
    pub measurements: Vec<(String, Vec<Measurement>)>,
}

impl Plot for FittedDots {
    fn draw(&self, medium: Medium) -> Canvas {
        let all = self.measurements.iter().flat_map(|(_, measurements)| measurements);
        let points: Vec<PlotPoint> = all.map(|one| PlotPoint::plain(one.x, one.y)).collect();
        // The axes hold the measurements, and a wider band ends at their edge.
        let curves = self.curves.lines.iter().flat_map(|line| &line.points);
        let held = curves.map(|point| PlotPoint::plain(point.x, point.y)).chain(points.clone());
        let (mut canvas, frame) = self.curves.draw_around(&Vec::from_iter(held), medium);
        let radius = if points.len() > 100 { 1.8 } else { 2.8 };
        let lines = &self.curves.lines;
        for (index, (line, (_, measurements))) in lines.iter().zip(&self.measurements).enumerate() {
            // The dots of one size stand side by side, so that no solver's hide another's.
            let shift = radius * (index as f64 - (lines.len() - 1) as f64 / 2.0);
            let stride = measurements.len().div_ceil(MOST_DOTS).max(1);
            for one in measurements.iter().step_by(stride).filter(|one| one.y.is_finite()) {
                let (x, y) = frame.place(one.x, one.y);
                let x = x + shift;
                if one.is_censored {
                    for rise in [-CROSS, CROSS] {
                        canvas.segment(
                            (x - CROSS, y - rise),
                            (x + CROSS, y + rise),
                            line.colour,
                            1.2,
                        );
                    }
                } else {
                    canvas.dot((x, y), radius, line.colour);
                }
            }
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let LineChart { x, y, lines, .. } = &self.curves;
        let mut out =
            CsvLine::header(["solver", "mark", "instance", &x.title, &y.title, "low", "high"]);
        for (line, (solver, measurements)) in lines.iter().zip(&self.measurements) {
            for Measurement { name, x, y, is_censored } in measurements {
                out.text(solver)
                    .text(if *is_censored { "censored" } else { "measured" })
                    .text(name);
                out.compact(Some(*x)).compact(Some(*y)).compact(None).compact(None).end();
            }
            for PlotPoint { x, y, band } in &line.points {
                out.text(solver).text("fitted").text("").compact(Some(*x)).compact(Some(*y));
                out.compact(Some(band.low)).compact(Some(band.high)).end();
            }
        }
        out
    }
}
