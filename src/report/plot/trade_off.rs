//! A plot of one metric against another, with a dot and two whiskers for each solver configuration.

use super::canvas::{Anchor, Canvas, CanvasPosition, CanvasShape, Colour, FAINT, INK, Medium, Pen};
use super::frame::{AxisValues, Frame};
use super::{GREY, Plot, PlotAxis};
use crate::stats::Estimate;
use crate::text::CsvLine;

/// With more dots than this, those off the front are smaller and have no whiskers.
const FEW_DOTS: usize = 40;
/// A number is left out if it would come nearer to another than this, across and down.
const NUMBER_ROOM: (f64, f64) = (18.0, 12.0);

pub struct TradeOff {
    pub axes: [PlotAxis; 2],
    pub dots: Vec<TradeOffDot>,
    /// The corners of the line that joins the best estimates.
    pub line: Vec<[f64; 2]>,
}

pub struct TradeOffDot {
    pub name: String,
    /// The dot's number and colour if it is on the front. Other dots are grey.
    pub on_front: Option<(usize, Colour)>,
    pub estimates: [Estimate; 2],
}

impl Plot for TradeOff {
    fn draw(&self, medium: Medium) -> Canvas {
        let mut canvas = Canvas { width: medium.width(), ..Canvas::default() };
        let is_prominent =
            |dot: &TradeOffDot| dot.on_front.is_some() || self.dots.len() <= FEW_DOTS;
        let [x, y] = [0, 1].map(|side| {
            let ends = |dot: &TradeOffDot| {
                let Estimate { value, interval } = dot.estimates[side];
                if is_prominent(dot) { [value, interval.low, interval.high] } else { [value; 3] }
            };
            AxisValues { axis: &self.axes[side], values: self.dots.iter().flat_map(ends).collect() }
        });
        let frame = Frame::draw(&mut canvas, x, y, 1.2 * medium.height());
        let points = self.line.iter().map(|&[x, y]| frame.place(x, y)).collect();
        let pen = Pen { colour: FAINT, width: 1.0, dashes: &[4.0, 3.0] };
        canvas.shapes.push(CanvasShape::Line { points, pen });
        let (on_front, others): (Vec<_>, Vec<_>) =
            self.dots.iter().partition(|dot| dot.on_front.is_some());
        for dot in others.into_iter().chain(on_front.iter().copied()) {
            let ([x, y], colour) = (dot.estimates, dot.on_front.map_or(GREY, |(_, colour)| colour));
            let across = [(x.interval.low, y.value), (x.interval.high, y.value)];
            let upright = [(x.value, y.interval.low), (x.value, y.interval.high)];
            for [from, to] in [across, upright] {
                if is_prominent(dot) && from < to {
                    canvas.segment(
                        frame.place(from.0, from.1),
                        frame.place(to.0, to.1),
                        colour,
                        1.0,
                    );
                }
            }
            canvas.dot(
                frame.place(x.value, y.value),
                if is_prominent(dot) { 3.5 } else { 2.0 },
                colour,
            );
        }
        let mut numbered: Vec<CanvasPosition> = Vec::new();
        for TradeOffDot { on_front, estimates: [x, y], .. } in on_front {
            let (x, y) = frame.place(x.value, y.value);
            let at = ((x - 5.0).max(frame.left + 14.0), (y - 9.0).max(7.0));
            let is_apart = |other: &CanvasPosition| {
                (other.0 - at.0).abs() > NUMBER_ROOM.0 || (other.1 - at.1).abs() > NUMBER_ROOM.1
            };
            if let Some((number, _)) = on_front.filter(|_| numbered.iter().all(is_apart)) {
                canvas.label(at, Anchor::End, INK, &number.to_string());
                numbered.push(at);
            }
        }
        canvas
    }

    fn data(&self) -> CsvLine {
        let of_axis =
            |axis: &PlotAxis| ["", " low", " high"].map(|end| format!("{}{end}", axis.title));
        let fixed = ["name", "on_front"].map(str::to_owned);
        let mut out = CsvLine::header(fixed.into_iter().chain(self.axes.iter().flat_map(of_axis)));
        for dot in &self.dots {
            out.text(&dot.name).text(&dot.on_front.is_some().to_string());
            for Estimate { value, interval } in dot.estimates {
                out.number(Some(value)).number(Some(interval.low)).number(Some(interval.high));
            }
            out.end();
        }
        out
    }
}
