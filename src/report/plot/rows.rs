//! A chart with labelled rows over one horizontal axis, usually a row for each solver. A row shows
//! either an estimate with its interval, or a box plot.

use super::canvas::{Anchor, Canvas, Colour, FAINT, INK, Medium};
use super::frame::draw_x_axis;
use super::scale::AxisScale;
use super::text::{WrappedLabel, fitted, room, widest};
use super::{Plot, PlotAxis};
use crate::stats::Estimate;
use crate::text::CsvLine;

/// The height of a row whose label has one line.
const ROW: f64 = 22.0;

pub struct RowChart {
    pub axis: PlotAxis,
    /// The rows, which must all have the same kind of mark.
    pub rows: Vec<PlotRow>,
}

pub struct PlotRow {
    pub label: String,
    pub colour: Colour,
    pub mark: RowMark,
    /// The text at the right end of the row.
    pub note: String,
}

pub enum RowMark {
    Interval(Estimate),
    /// The minimum, the quartiles and the maximum.
    Box([f64; 5]),
}

impl RowMark {
    fn values(&self) -> Vec<f64> {
        match self {
            Self::Interval(Estimate { value, interval }) => {
                vec![*value, interval.low, interval.high]
            }
            Self::Box(quantiles) => quantiles.to_vec(),
        }
    }
}

impl PlotRow {
    fn draw_mark(&self, canvas: &mut Canvas, scale: &AxisScale, y: f64) {
        let mut draw_span = |low: f64, high: f64, width| {
            if !low.is_nan() && !high.is_nan() {
                canvas.segment((scale.place(low), y), (scale.place(high), y), self.colour, width);
            }
        };
        match self.mark {
            RowMark::Interval(Estimate { value, interval }) => {
                draw_span(interval.low, interval.high, 2.5);
                if value.is_finite() {
                    canvas.dot((scale.place(value), y), 4.5, self.colour);
                }
            }
            RowMark::Box([min, q1, median, q3, max]) => {
                draw_span(min, max, 1.2);
                draw_span(q1, q3, 12.0);
                if !median.is_nan() {
                    let x = scale.place(median);
                    canvas.segment((x, y - 8.0), (x, y + 8.0), INK, 2.5);
                }
            }
        }
    }
}

impl Plot for RowChart {
    fn draw(&self, medium: Medium) -> Canvas {
        let (width, rows) = (medium.width(), &self.rows);
        let mut canvas = Canvas { width, ..Canvas::default() };
        let labels: Vec<WrappedLabel> =
            rows.iter().map(|row| WrappedLabel::within(&row.label, 0.45 * width)).collect();
        // The axis takes what the labels on the left and the notes on the right leave free.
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
            Some(RowMark::Box(_)) => {
                CsvLine::header(["solver", "min", "q1", "median", "q3", "max"])
            }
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
