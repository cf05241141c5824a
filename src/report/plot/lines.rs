//! Curves with optional bands.

use super::canvas::{Anchor, Canvas, Colour, INK, Medium, Pen, Shape, Spot};
use super::frame::{Frame, Span};
use super::text::{Label, widest};
use super::{Axis, Plot};
use crate::stats::Interval;
use crate::text::CsvLine;

const DASHES: [&[f64]; 5] = [&[], &[8.0, 3.0], &[2.0, 3.0], &[9.0, 3.0, 2.0, 3.0], &[4.0, 4.0]];
/// The length of a line's sample in the legend.
const SAMPLE: f64 = 26.0;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// Unknown for none.
    pub band: Interval,
}

impl Point {
    pub fn plain(x: f64, y: f64) -> Self {
        Self { x, y, band: Interval::UNKNOWN }
    }
}

pub struct Line {
    pub label: String,
    pub colour: Colour,
    pub points: Vec<Point>,
}

impl Line {
    fn finite(&self) -> impl DoubleEndedIterator<Item = &Point> {
        self.points.iter().filter(|point| point.y.is_finite())
    }
}

/// What lies between two points of a line.
#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    Straight,
    /// The first one's value holds up to the second.
    Step,
    /// Nothing that is known: the points are measurements, with dots and whiskers.
    Dots,
}

pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    pub joint: Joint,
    pub lines: Vec<Line>,
}

impl Plot for Lines {
    fn draw(&self, medium: Medium) -> Canvas {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let heights = points().flat_map(|point| [point.y, point.band.low, point.band.high]);
        let x = Span { axis: &self.x, values: points().map(|point| point.x).collect() };
        let y = Span { axis: &self.y, values: heights.collect() };
        let frame = Frame::draw(&mut canvas, x, y, medium.height());
        for line in self.lines.iter().filter(|_| self.joint != Joint::Dots) {
            let banded = || line.finite().filter(|point| !point.band.low.is_nan());
            let upper = banded().rev().map(|point| frame.place(point.x, point.band.high));
            let lower = banded().map(|point| frame.place(point.x, point.band.low));
            let corners: Vec<Spot> = lower.chain(upper).collect();
            canvas.shapes.extend(
                (!corners.is_empty()).then_some(Shape::Band { corners, colour: line.colour }),
            );
        }
        let pens = self.pens(medium);
        for (index, &pen) in pens.iter().enumerate() {
            self.draw_line(&mut canvas, &frame, index, pen);
        }
        let left = if medium == Medium::Page { frame.left } else { 4.0 };
        self.draw_legend(&mut canvas, left, &pens);
        canvas
    }

    fn data(&self) -> CsvLine {
        let mut out = CsvLine::header(["line", &self.x.title, &self.y.title, "low", "high"]);
        for line in &self.lines {
            for Point { x, y, band } in &line.points {
                out.text(&line.label).compact(Some(*x)).compact(Some(*y));
                out.compact(Some(band.low)).compact(Some(band.high)).end();
            }
        }
        out
    }
}

impl Lines {
    /// Dashes part the lines of one colour, and in print all of them.
    fn pens(&self, medium: Medium) -> Vec<Pen> {
        let pen = |(index, line): (usize, &Line)| {
            let is_alike = |other: &&Line| medium == Medium::Column || other.colour == line.colour;
            let alike = self.lines[..index].iter().filter(is_alike).count();
            Pen { colour: line.colour, width: 2.0, dashes: DASHES[alike % DASHES.len()] }
        };
        self.lines.iter().enumerate().map(pen).collect()
    }

    fn draw_line(&self, canvas: &mut Canvas, frame: &Frame, index: usize, pen: Pen) {
        // Dots of one x stand side by side, so that their whiskers do not hide each other.
        let shift = match self.joint {
            Joint::Dots => 4.0 * (index as f64 - (self.lines.len() - 1) as f64 / 2.0),
            Joint::Straight | Joint::Step => 0.0,
        };
        let place = |x: f64, y: f64| (frame.place(x, y).0 + shift, frame.place(x, y).1);
        let mut points: Vec<Spot> = Vec::new();
        for point in self.lines[index].finite() {
            let spot = place(point.x, point.y);
            if self.joint == Joint::Dots {
                let Interval { low, high } = point.band;
                if low < high {
                    canvas.segment(place(point.x, low), place(point.x, high), pen.colour, 1.0);
                }
                canvas.dot(spot, 3.5, pen.colour);
            }
            let corner = points.last().map(|last| (spot.0, last.1));
            for spot in corner.filter(|_| self.joint == Joint::Step).into_iter().chain([spot]) {
                // A level stretch needs only its ends.
                if matches!(points[..], [.., a, b] if a.1 == spot.1 && b.1 == spot.1) {
                    points.pop();
                }
                points.push(spot);
            }
        }
        if let [only] = points[..] {
            canvas.dot(only, 2.5, pen.colour);
        }
        canvas.shapes.push(Shape::Line { points, pen });
    }

    fn draw_legend(&self, canvas: &mut Canvas, left: f64, pens: &[Pen]) {
        let longest = canvas.width - left - SAMPLE - 8.0;
        let labels: Vec<Label> =
            self.lines.iter().map(|line| Label::within(&line.label, longest)).collect();
        let entry = widest(&labels) + SAMPLE + 20.0;
        let across = (((canvas.width - left + 14.0) / entry) as usize).max(1);
        for (labels, pens) in labels.chunks(across).zip(pens.chunks(across)) {
            let extra = labels.iter().map(Label::extra_height).fold(0.0, f64::max);
            let y = canvas.height + 8.0 + extra / 2.0;
            for (column, (label, &pen)) in labels.iter().zip(pens).enumerate() {
                let x = left + entry * column as f64;
                canvas.shapes.push(Shape::Line { points: vec![(x, y), (x + SAMPLE, y)], pen });
                canvas.lines((x + SAMPLE + 6.0, y), Anchor::Start, INK, label);
            }
            canvas.height += 17.0 + extra;
        }
        canvas.height += 2.0;
    }
}
