//! From values to positions, with round ticks.

use crate::math::{log10, pow};
use crate::report::numbers::rounded;
use crate::text::grouped;

#[derive(Clone)]
pub struct Axis {
    pub title: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Linear,
    /// Logarithmic if the values are positive and span more than a factor of ten.
    Wide,
    Share,
}

impl Axis {
    pub fn linear(title: &str) -> Self {
        Self { title: title.to_owned(), kind: Kind::Linear }
    }

    pub fn wide(title: &str) -> Self {
        Self { title: title.to_owned(), kind: Kind::Wide }
    }

    /// From 0% to 100%.
    pub fn share(title: &str) -> Self {
        Self { title: title.to_owned(), kind: Kind::Share }
    }

    /// A scale that holds the finite `values` between the positions `from` and `to`.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, from: f64, to: f64) -> Scale {
        let extremes = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
        let (low, high) =
            values.filter(|value| value.abs() < 1e300).fold((f64::MAX, f64::MIN), extremes);
        let (low, high) =
            if self.kind == Kind::Share || low > high { (0.0, 1.0) } else { (low, high) };
        let log = self.kind == Kind::Wide && low > 0.0 && high > 10.0 * low;
        let (low, high) = if log { (log10(low), log10(high)) } else { (low, high) };
        let margin = if high - low > 1e-12 * high.abs() {
            0.025 * (high - low)
        } else {
            0.1 * high.abs().max(1.0)
        };
        Scale {
            low: low - margin,
            high: high + margin,
            from,
            to,
            log,
            share: self.kind == Kind::Share,
        }
    }
}

pub struct Scale {
    low: f64,
    high: f64,
    from: f64,
    to: f64,
    log: bool,
    share: bool,
}

impl Scale {
    /// A value beyond the scale, or an infinite one, lands on its edge.
    pub fn place(&self, value: f64) -> f64 {
        let value = if self.log { log10(value.max(0.0)) } else { value };
        self.from
            + ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * (self.to - self.from)
    }

    pub fn ticks(&self) -> Vec<(f64, String)> {
        if self.log {
            let decades = self.high - self.low;
            let factors: &[f64] = if decades < 2.5 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers =
                (self.low.floor() as i32..=self.high as i32 + 1).step_by(1 + decades as usize / 9);
            let values = powers.flat_map(|power| {
                factors.iter().map(move |factor| factor * pow(10.0, power.into()))
            });
            let inside = values.filter(|&value| (self.low..=self.high).contains(&log10(value)));
            return inside.map(|value| (self.place(value), rounded(value, 1))).collect();
        }
        let rough = (self.high - self.low) / 7.0;
        let unit = pow(10.0, log10(rough).floor());
        let step = [1.0, 2.0, 5.0]
            .map(|factor| factor * unit)
            .into_iter()
            .find(|&step| step >= rough)
            .unwrap_or(10.0 * unit);
        let decimals = (-log10(step).floor()).max(0.0) as usize;
        let tick = |index: i64| {
            let value = index as f64 * step + 0.0;
            let text = match value {
                _ if self.share => format!("{:.0}%", 100.0 * value),
                _ if decimals > 7 || step > 1e10 => rounded(value, 3),
                1000.0.. if decimals == 0 => grouped(value as u64),
                _ => format!("{value:.decimals$}"),
            };
            (self.place(value), text)
        };
        ((self.low / step).ceil() as i64..=(self.high / step).floor() as i64)
            .take(12)
            .map(tick)
            .collect()
    }
}
