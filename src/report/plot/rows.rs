//! A row for each solver: an estimate with its interval, or a box of its distribution.

use super::canvas::{Anchor, Canvas, Colour, FAINT, INK, Medium};
use super::frame::draw_x_axis;
use super::scale::Scale;
use super::text::{Label, fitted, room, widest};
use super::{Axis, Plot};
use crate::stats::Estimate;
use crate::text::CsvLine;

const ROW: f64 = 22.0;

pub struct Rows {
    pub axis: Axis,
    /// All with one kind of mark.
    pub rows: Vec<Row>,
}

pub struct Row {
    pub label: String,
    pub colour: Colour,
    pub mark: Mark,
    /// Printed at the right.
    pub note: String,
}

pub enum Mark {
    Interval(Estimate),
    /// The minimum, the quartiles and the maximum.
    Box([f64; 5]),
}

impl Mark {
    fn values(&self) -> Vec<f64> {
        match self {
            Self::Interval(Estimate { value, interval }) => {
                vec![*value, interval.low, interval.high]
            }
            Self::Box(quantiles) => quantiles.to_vec(),
        }
    }
}

impl Row {
    fn draw_mark(&self, canvas: &mut Canvas, scale: &Scale, y: f64) {
        let mut span = |low: f64, high: f64, width| {
            if !low.is_nan() && !high.is_nan() {
                canvas.segment((scale.place(low), y), (scale.place(high), y), self.colour, width);
            }
        };
        match self.mark {
            Mark::Interval(Estimate { value, interval }) => {
                span(interval.low, interval.high, 2.5);
                if value.is_finite() {
                    canvas.dot((scale.place(value), y), 4.5, self.colour);
                }
            }
            Mark::Box([min, q1, median, q3, max]) => {
                span(min, max, 1.2);
                span(q1, q3, 12.0);
                if !median.is_nan() {
                    let x = scale.place(median);
                    canvas.segment((x, y - 8.0), (x, y + 8.0), INK, 2.5);
                }
            }
        }
    }
}

impl Plot for Rows {
    fn draw(&self, medium: Medium) -> Canvas {
        let (width, rows) = (medium.width(), &self.rows);
        let mut canvas = Canvas { width, ..Canvas::default() };
        let labels: Vec<Label> =
            rows.iter().map(|row| Label::within(&row.label, 0.45 * width)).collect();
        let left = widest(&labels) + 14.0;
        let right = width - room(rows.iter().map(|row| row.note.as_str()), 0.3 * width) - 14.0;
        let scale = self.axis.fit(rows.iter().flat_map(|row| row.mark.values()), left, right);
        let height: f64 = labels.iter().map(|label| ROW + label.extra_height()).sum();
        draw_x_axis(&mut canvas, &scale, &self.axis.title, (4.0, 8.0 + height));
        let mut top = 8.0;
        for (row, label) in rows.iter().zip(&labels) {
            let y = top + (ROW + label.extra_height()) / 2.0;
            canvas.lines((left - 10.0, y), Anchor::End, INK, label);
            row.draw_mark(&mut canvas, &scale, y);
            canvas.label((width - 2.0, y), Anchor::End, FAINT, &fitted(&row.note, 0.3 * width));
            top += ROW + label.extra_height();
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = match self.rows.first().map(|row| &row.mark) {
            Some(Mark::Box(_)) => CsvLine::header(["solver", "min", "q1", "median", "q3", "max"]),
            _ => CsvLine::header(["solver", &self.axis.title, "low", "high"]),
        };
        for row in &self.rows {
            out.text(&row.label);
            for value in row.mark.values() {
                out.number(Some(value));
            }
            out.end();
        }
        out
    }
}
