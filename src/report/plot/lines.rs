//! Curves with optional bands.

use maud::{Markup, html};

use super::{Axis, FAINT, GRID, INK, WIDTH, at, label, room, segment, shorten, svg};

const DASHES: [&str; 4] = ["none", "8 3", "2 3", "9 3 2 3"];
const BOTTOM: f64 = 290.0;
const LONGEST_LABEL: usize = 110;

#[derive(Clone, Copy)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The lower and upper edge of the band; NaN for none.
    pub band: (f64, f64),
}

pub struct Line {
    pub label: String,
    pub colour: &'static str,
    pub points: Vec<Point>,
}

impl Line {
    fn finite(&self) -> impl DoubleEndedIterator<Item = &Point> {
        self.points.iter().filter(|point| point.y.is_finite())
    }
}

pub struct Lines {
    pub x: Axis,
    pub y: Axis,
    /// The points are measurements, and get dots and whiskers in place of bands.
    pub dots: bool,
    pub lines: Vec<Line>,
}

impl Lines {
    pub fn draw(&self, title: &str) -> Markup {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let y = self.y.fit(
            points().flat_map(|point| [point.y, point.band.0, point.band.1]),
            BOTTOM,
            10.0,
        );
        let y_ticks = y.ticks();
        let left = room(y_ticks.iter().map(|tick| tick.1.as_str()), 16) + 40.0;
        let x = self.x.fit(points().map(|point| point.x), left, WIDTH - 30.0);
        let path = |points: &mut dyn Iterator<Item = (f64, f64)>, shift: f64| -> String {
            points
                .map(|point| format!("{},{} ", at(x.place(point.0) + shift), at(y.place(point.1))))
                .collect()
        };
        let entry = room(self.lines.iter().map(|line| line.label.as_str()), LONGEST_LABEL) + 50.0;
        let across = (((WIDTH - left) / entry) as usize).max(1);
        // Dots of one x stand side by side, so that their whiskers do not hide each other.
        let shift = |index: usize| match self.dots {
            true => 4.0 * (index as f64 - (self.lines.len() - 1) as f64 / 2.0),
            false => 0.0,
        };
        let content = html! {
            @for (position, text) in x.ticks() {
                (segment((position, 10.0), (position, BOTTOM), GRID, 1.0))
                (label(position, BOTTOM + 12.0, "middle", FAINT, &text))
            }
            @for (position, text) in &y_ticks {
                (segment((left, *position), (WIDTH - 30.0, *position), GRID, 1.0))
                (label(left - 6.0, *position, "end", FAINT, text))
            }
            (label((left + WIDTH) / 2.0, BOTTOM + 32.0, "middle", INK, &self.x.title))
            g transform={ "translate(12 " (BOTTOM / 2.0) ") rotate(-90)" } {
                (label(0.0, 0.0, "middle", INK, &self.y.title))
            }
            @for line in self.lines.iter().filter(|_| !self.dots) {
                @let banded = || line.finite().filter(|point| !point.band.0.is_nan());
                @let upper = banded().rev().map(|point| (point.x, point.band.1));
                @let mut edge = banded().map(|point| (point.x, point.band.0)).chain(upper);
                polygon points=(path(&mut edge, 0.0)) fill=(line.colour) fill-opacity="0.13" {}
            }
            @for (index, line) in self.lines.iter().enumerate() {
                @let alike = self.lines[..index].iter().filter(|l| l.colour == line.colour).count();
                @let (column, row) = ((index % across) as f64, (index / across) as f64);
                @let corner = (left + entry * column, BOTTOM + 58.0 + 20.0 * row);
                @let dashes = DASHES[alike % DASHES.len()];
                @let points = path(&mut line.finite().map(|p| (p.x, p.y)), shift(index));
                g stroke=(line.colour) stroke-width="2" stroke-dasharray=(dashes) fill="none" {
                    polyline points=(points) stroke-linejoin="round" {}
                    path d={ "M" (at(corner.0)) " " (corner.1) "h30" } {}
                }
                @for point in line.finite().filter(|_| self.dots) {
                    @let (across, (low, high)) = (x.place(point.x) + shift(index), point.band);
                    @if low < high {
                        (segment((across, y.place(low)), (across, y.place(high)), line.colour, 1.0))
                    }
                    circle cx=(at(across)) cy=(at(y.place(point.y))) r="3.5" fill=(line.colour) {}
                }
                @let name = shorten(&line.label, LONGEST_LABEL);
                (label(corner.0 + 36.0, corner.1, "start", INK, &name))
            }
        };
        svg(title, WIDTH, BOTTOM + 54.0 + 20.0 * self.lines.len().div_ceil(across) as f64, &content)
    }
}
