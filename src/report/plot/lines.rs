//! A line chart with a legend, in which each line may have a band or whiskers for its uncertainty.
//! It serves for convergence curves, ECDFs, cactus plots and the like.

use super::canvas::{Anchor, Canvas, CanvasPosition, CanvasShape, Colour, INK, Medium, Pen};
use super::frame::{AxisValues, Frame};
use super::text::{WrappedLabel, widest};
use super::{Plot, PlotAxis};
use crate::stats::Interval;
use crate::text::CsvLine;

const DASHES: [&[f64]; 5] = [&[], &[8.0, 3.0], &[2.0, 3.0], &[9.0, 3.0, 2.0, 3.0], &[4.0, 4.0]];
/// The length of the piece of line that stands before each label in the legend.
const LEGEND_LINE: f64 = 26.0;

#[derive(Clone, Copy)]
pub struct PlotPoint {
    pub x: f64,
    pub y: f64,
    /// The interval around `y`, or `Interval::UNKNOWN` if there is none.
    pub band: Interval,
}

impl PlotPoint {
    pub fn plain(x: f64, y: f64) -> Self {
        Self { x, y, band: Interval::UNKNOWN }
    }
}

pub struct PlotLine {
    pub label: String,
    pub colour: Colour,
    pub points: Vec<PlotPoint>,
}

impl PlotLine {
    fn finite(&self) -> impl DoubleEndedIterator<Item = &PlotPoint> {
        self.points.iter().filter(|point| point.y.is_finite())
    }
}

/// How the points of a line are joined.
#[derive(Clone, Copy, PartialEq)]
pub enum LineStyle {
    Straight,
    /// Each point's value holds up to the next point.
    Step,
    /// The points are separate measurements. They get dots and whiskers, and the line has no band.
    Dots,
}

pub struct LineChart {
    pub x: PlotAxis,
    pub y: PlotAxis,
    pub line_style: LineStyle,
    pub lines: Vec<PlotLine>,
}

impl Plot for LineChart {
    fn draw(&self, medium: Medium) -> Canvas {
        let points = self.lines.iter().flat_map(|line| line.points.iter().copied());
        self.draw_around(&Vec::from_iter(points), medium).0
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header(["line", &self.x.title, &self.y.title, "low", "high"]);
        for line in &self.lines {
            for PlotPoint { x, y, band } in &line.points {
                out.text(&line.label).compact(Some(*x)).compact(Some(*y));
                out.compact(Some(band.low)).compact(Some(band.high)).end();
            }
        }
        out
    }
}

impl LineChart {
    /// Draws the chart on axes that hold the points `held`, with their bands.
    pub(super) fn draw_around(&self, held: &[PlotPoint], medium: Medium) -> (Canvas, Frame) {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let points = || held.iter();
        let heights = points().flat_map(|point| [point.y, point.band.low, point.band.high]);
        let x = AxisValues { axis: &self.x, values: points().map(|point| point.x).collect() };
        let y = AxisValues { axis: &self.y, values: heights.collect() };
        let frame = Frame::draw(&mut canvas, x, y, medium.height());
        for line in self.lines.iter().filter(|_| self.line_style != LineStyle::Dots) {
            let banded = || line.finite().filter(|point| !point.band.low.is_nan());
            let upper = banded().rev().map(|point| frame.place(point.x, point.band.high));
            let lower = banded().map(|point| frame.place(point.x, point.band.low));
            let corners: Vec<CanvasPosition> = lower.chain(upper).collect();
            canvas.shapes.extend(
                (!corners.is_empty()).then_some(CanvasShape::Band { corners, colour: line.colour }),
            );
        }
        let pens = self.pens(medium);
        for (index, &pen) in pens.iter().enumerate() {
            self.draw_line(&mut canvas, &frame, index, pen);
        }
        let left = if medium == Medium::Page { frame.left } else { 4.0 };
        self.draw_legend(&mut canvas, left, &pens);
        (canvas, frame)
    }

    /// A pen for each line. Lines of one colour get different dashes, and in a paper all lines do,
    /// as it may be printed in grey.
    fn pens(&self, medium: Medium) -> Vec<Pen> {
        let pen = |(index, line): (usize, &PlotLine)| {
            let is_alike =
                |other: &&PlotLine| medium == Medium::Column || other.colour == line.colour;
            let alike = self.lines[..index].iter().filter(is_alike).count();
            Pen { colour: line.colour, width: 2.0, dashes: DASHES[alike % DASHES.len()] }
        };
        self.lines.iter().enumerate().map(pen).collect()
    }

    fn draw_line(&self, canvas: &mut Canvas, frame: &Frame, index: usize, pen: Pen) {
        // Dots of one x stand side by side, so that their whiskers do not hide each other.
        let shift = match self.line_style {
            LineStyle::Dots => 4.0 * (index as f64 - (self.lines.len() - 1) as f64 / 2.0),
            LineStyle::Straight | LineStyle::Step => 0.0,
        };
        let place = |x: f64, y: f64| (frame.place(x, y).0 + shift, frame.place(x, y).1);
        let mut points: Vec<CanvasPosition> = Vec::new();
        for point in self.lines[index].finite() {
            let position = place(point.x, point.y);
            if self.line_style == LineStyle::Dots {
                let Interval { low, high } = point.band;
                if low < high {
                    canvas.segment(place(point.x, low), place(point.x, high), pen.colour, 1.0);
                }
                canvas.dot(position, 3.5, pen.colour);
            }
            // A step first runs level to the new x, and then to the new y.
            let corner = points.last().map(|last| (position.0, last.1));
            for position in
                corner.filter(|_| self.line_style == LineStyle::Step).into_iter().chain([position])
            {
                // A level stretch needs only its ends.
                if matches!(points[..], [.., a, b] if a.1 == position.1 && b.1 == position.1) {
                    points.pop();
                }
                points.push(position);
            }
        }
        if let [only] = points[..] {
            canvas.dot(only, 2.5, pen.colour);
        }
        canvas.shapes.push(CanvasShape::Line { points, pen });
    }

    fn draw_legend(&self, canvas: &mut Canvas, left: f64, pens: &[Pen]) {
        let label_width = canvas.width - left - LEGEND_LINE - 8.0;
        let labels: Vec<WrappedLabel> =
            self.lines.iter().map(|line| WrappedLabel::within(&line.label, label_width)).collect();
        let entry_width = widest(&labels) + LEGEND_LINE + 20.0;
        // The last entry of a row needs no gap after it.
        let entries_per_row = (((canvas.width - left + 14.0) / entry_width) as usize).max(1);
        for (labels, pens) in labels.chunks(entries_per_row).zip(pens.chunks(entries_per_row)) {
            let extra_height = labels.iter().map(WrappedLabel::extra_height).fold(0.0, f64::max);
            let y = canvas.height + 8.0 + extra_height / 2.0;
            for (column, (label, &pen)) in labels.iter().zip(pens).enumerate() {
                let x = left + entry_width * column as f64;
                canvas
                    .shapes
                    .push(CanvasShape::Line { points: vec![(x, y), (x + LEGEND_LINE, y)], pen });
                canvas.lines((x + LEGEND_LINE + 6.0, y), Anchor::Start, INK, label);
            }
            canvas.height += 17.0 + extra_height;
        }
        canvas.height += 2.0;
    }
}
