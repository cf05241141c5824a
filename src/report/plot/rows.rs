//! A row for each solver: an estimate with its interval, or a box of its distribution.

use maud::{Markup, html};

use super::{Axis, FAINT, GRID, INK, WIDTH, at, label, room, segment, shorten, svg};
use crate::analysis::Estimate;

const ROW: f64 = 24.0;
const LONGEST_LABEL: usize = 56;

pub struct Row<'a> {
    pub label: &'a str,
    pub colour: &'static str,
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

pub fn rows(title: &str, axis: &Axis, rows: &[Row<'_>]) -> Markup {
    let left = room(rows.iter().map(|row| row.label), LONGEST_LABEL) + 20.0;
    let right = WIDTH - room(rows.iter().map(|row| row.note.as_str()), 20).max(20.0) - 20.0;
    let scale = axis.fit(rows.iter().flat_map(|row| row.mark.values()), left, right);
    let bottom = 8.0 + ROW * rows.len() as f64;
    let mark = |row: &Row<'_>, y: f64| {
        let span = |low: f64, high: f64, width| {
            let known = !low.is_nan() && !high.is_nan();
            known.then(|| segment((scale.place(low), y), (scale.place(high), y), row.colour, width))
        };
        match row.mark {
            Mark::Interval(Estimate { value, interval }) => html! {
                (span(interval.low, interval.high, 2.5).unwrap_or_default())
                @if value.is_finite() {
                    circle cx=(at(scale.place(value))) cy=(y) r="4.5" fill=(row.colour) {}
                }
            },
            Mark::Box([min, q1, median, q3, max]) => html! {
                (span(min, max, 1.2).unwrap_or_default())
                (span(q1, q3, 12.0).unwrap_or_default())
                @let x = scale.place(median);
                @if !median.is_nan() { (segment((x, y - 8.0), (x, y + 8.0), INK, 2.5)) }
            },
        }
    };
    let content = html! {
        @for (x, text) in scale.ticks() {
            (segment((x, 4.0), (x, bottom), GRID, 1.0))
            (label(x, bottom + 12.0, "middle", FAINT, &text))
        }
        @for (index, row) in rows.iter().enumerate() {
            @let y = 8.0 + ROW * (index as f64 + 0.5);
            (label(left - 10.0, y, "end", INK, &shorten(row.label, LONGEST_LABEL)))
            (mark(row, y))
            (label(WIDTH - 6.0, y, "end", FAINT, &row.note))
        }
        (label((left + right) / 2.0, bottom + 32.0, "middle", INK, &axis.title))
    };
    svg(title, WIDTH, bottom + 46.0, &content)
}
