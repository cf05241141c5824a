//! Maps data values to positions along an axis, and chooses round ticks.
//!
//! A [`PlotAxis`] says what kind of values a plot shows. Fitting it to the data and to a stretch of
//! the canvas gives an [`AxisScale`], which places values and makes the ticks.

use crate::math::{log10, pow};
use crate::report::numbers::rounded;
use crate::text::grouped;

/// The lowest value that an axis of gaps tells apart from zero.
const LEAST_GAP: f64 = 1e-5;
const MOST_TICKS: usize = 11;

#[derive(Clone)]
pub struct PlotAxis {
    pub title: String,
    kind: AxisKind,
    is_reversed: bool,
}

/// The constructors of [`PlotAxis`] describe each kind.
#[derive(Clone, Copy, PartialEq)]
enum AxisKind {
    Linear,
    LogIfWide,
    Effort,
    Share,
    Percent,
    Gap,
}

impl PlotAxis {
    fn new(title: &str, kind: AxisKind) -> Self {
        Self { title: title.to_owned(), kind, is_reversed: false }
    }

    pub fn linear(title: &str) -> Self {
        Self::new(title, AxisKind::Linear)
    }

    /// An axis that is logarithmic if the values are positive and span more than a factor of ten.
    pub fn log_if_wide(title: &str) -> Self {
        Self::new(title, AxisKind::LogIfWide)
    }

    /// An axis of times or counts, which is logarithmic if the positive ones span more than a
    /// factor of ten. Its lowest tick may then also stand for all values below it, such as a time
    /// of zero or the end of an interval that reaches below zero.
    pub fn effort(title: &str) -> Self {
        Self::new(title, AxisKind::Effort)
    }

    /// An axis of shares, fixed from 0% to 100%.
    pub fn share(title: &str) -> Self {
        Self::new(title, AxisKind::Share)
    }

    /// A linear axis of percentages of any size.
    pub fn percent(title: &str) -> Self {
        Self::new(title, AxisKind::Percent)
    }

    /// An axis of gaps (relative distances from the best cost) in percent, which is logarithmic if
    /// they span a wide range. Its lowest tick may then also stand for all values below it, such as
    /// zero.
    pub fn gap(title: &str) -> Self {
        Self::new(title, AxisKind::Gap)
    }

    pub fn reversed(self) -> Self {
        Self { is_reversed: true, ..self }
    }

    /// A scale that holds the finite `values` between the positions `from` and `to`.
    pub(super) fn fit(&self, values: impl Iterator<Item = f64>, from: f64, to: f64) -> AxisScale {
        let (mut low, mut high, mut least_positive) = (f64::MAX, f64::MIN, f64::MAX);
        for value in values.filter(|value| value.abs() < 1e300) {
            (low, high) = (low.min(value), high.max(value));
            least_positive = least_positive.min(if value > 0.0 { value } else { f64::MAX });
        }
        // Without any value, `low` is still above `high`.
        if self.kind == AxisKind::Share || low > high {
            (low, high) = (0.0, 1.0);
        }
        // A logarithmic axis has no place for zero. It is put at a floor: a power of ten below the
        // least positive value, but for gaps no less than `LEAST_GAP`.
        let below_positives = pow(10.0, log10(least_positive / 2.0).floor());
        let floor = match self.kind {
            AxisKind::Gap if low < LEAST_GAP && high > 100.0 * LEAST_GAP => {
                Some(below_positives.max(LEAST_GAP))
            }
            AxisKind::Effort if low <= 0.0 && high > 10.0 * least_positive => {
                Some(below_positives.max(f64::MIN_POSITIVE))
            }
            _ => None,
        };
        low = floor.unwrap_or(low);
        let may_be_log =
            matches!(self.kind, AxisKind::LogIfWide | AxisKind::Effort | AxisKind::Gap);
        let is_wide = low > 0.0 && high > 10.0 * low;
        let is_log = floor.is_some() || (may_be_log && is_wide);
        let (low, high) = if is_log { (log10(low), log10(high)) } else { (low, high) };
        // If all values are equal, the margin alone gives the axis its length.
        let margin = match high - low > 1e-12 * high.abs() {
            true => 0.025 * (high - low),
            false => 0.1 * high.abs().max(1.0),
        };
        let (from, to) = if self.is_reversed { (to, from) } else { (from, to) };
        let is_percent = matches!(self.kind, AxisKind::Share | AxisKind::Percent | AxisKind::Gap);
        AxisScale { low: low - margin, high: high + margin, from, to, is_log, is_percent, floor }
    }
}

pub struct AxisScale {
    /// The values at the two ends, or their decimal logarithms if `is_log` is set.
    low: f64,
    high: f64,
    /// The positions of the two ends on the canvas.
    from: f64,
    to: f64,
    is_log: bool,
    is_percent: bool,
    /// The value at which all smaller values are placed.
    floor: Option<f64>,
}

pub struct Tick {
    pub position: f64,
    pub text: String,
}

impl AxisScale {
    /// The position of `value`. A value beyond the scale, or an infinite one, lands on its edge.
    pub fn place(&self, value: f64) -> f64 {
        let value = if self.is_log { log10(value.max(self.floor.unwrap_or(0.0))) } else { value };
        self.from
            + ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * (self.to - self.from)
    }

    pub fn middle(&self) -> f64 {
        (self.from + self.to) / 2.0
    }

    /// The densest round ticks that leave each tick the `room` that its text needs.
    pub fn ticks(&self, room: impl Fn(&str) -> f64) -> Vec<Tick> {
        let have_room = |ticks: &Vec<Tick>| {
            let apart = |pair: &[Tick]| {
                let needed = (room(&pair[0].text) + room(&pair[1].text)) / 2.0;
                (pair[1].position - pair[0].position).abs() >= needed
            };
            ticks.len() <= MOST_TICKS && ticks.windows(2).all(apart)
        };
        let candidate = |coarseness| match self.is_log {
            true => self.log_ticks(coarseness),
            false => self.linear_ticks(coarseness),
        };
        (0..100).map(candidate).find(have_room).unwrap_or_default()
    }

    /// With rising `coarseness`, ticks at 1, 2 and 5 of each decade, at every decade, at every
    /// other decade, and so on.
    fn log_ticks(&self, coarseness: usize) -> Vec<Tick> {
        let factors: &[f64] = if coarseness == 0 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let powers = (self.low.floor() as i32..=self.high as i32 + 1).collect::<Vec<_>>();
        // Decades are counted from the floor, so that it always gets a tick.
        let origin = self.floor.map_or(0, |floor| log10(floor).round() as i32);
        let stride = coarseness.max(1) as i32;
        // Ticks are written as powers of ten only if they are whole decades, no percentages, and
        // would otherwise have many zeros.
        let is_plain = self.is_percent || self.low > -4.0 && self.high < 5.0 || coarseness == 0;
        let mut ticks = Vec::new();
        for power in powers.into_iter().filter(|power| (power - origin) % stride == 0) {
            for value in factors.iter().map(|factor| factor * pow(10.0, power.into())) {
                let text = match is_plain {
                    true if self.is_percent => rounded(100.0 * value, 1) + "%",
                    true => rounded(value, 1),
                    false => power_of_ten(power),
                };
                // The factor allows for rounding, and stays below the next tick at twice the floor.
                let is_floor = self.floor.is_some_and(|floor| value < 1.5 * floor);
                let text = if is_floor { format!("≤{text}") } else { text };
                let is_inside = (self.low..=self.high).contains(&log10(value));
                ticks.extend(is_inside.then(|| Tick { position: self.place(value), text }));
            }
        }
        ticks
    }

    /// With rising `coarseness`, ticks in steps of 1, 2, 5, 10, 20 and so on, times a power of ten.
    fn linear_ticks(&self, coarseness: usize) -> Vec<Tick> {
        // The finest step gives at least twelve intervals, which is too many, so the search misses
        // no step that fits.
        let unit =
            pow(10.0, (log10((self.high - self.low) / 12.0)).floor() + (coarseness / 3) as f64);
        let step = [1.0, 2.0, 5.0][coarseness % 3] * unit;
        let (factor, sign) = if self.is_percent { (100.0, "%") } else { (1.0, "") };
        // The small factor keeps a rounding error from adding a decimal to a step such as 0.1.
        let decimals = (-log10(factor * step * 1.001).floor()).max(0.0) as usize;
        let tick = |index: i64| {
            let value = index as f64 * step + 0.0;
            let text = match factor * value {
                shown if decimals > 7 || step > 1e10 => rounded(shown, 3),
                shown @ 1000.0.. if decimals == 0 => grouped(shown.round() as u64),
                shown => format!("{shown:.decimals$}"),
            };
            Tick { position: self.place(value), text: text + sign }
        };
        let indices = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        // One tick too many is enough for `ticks` to reject this step.
        indices.take(MOST_TICKS + 1).map(tick).collect()
    }
}

/// Such as `10⁻³`.
fn power_of_ten(power: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raised =
        |character: char| character.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    "10".chars().chain(power.to_string().chars().map(raised)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(axis: PlotAxis, values: [f64; 3], length: f64) -> Vec<String> {
        let ticks = axis.fit(values.into_iter(), 0.0, length).ticks(|_| 50.0);
        ticks.into_iter().map(|tick| tick.text).collect()
    }

    #[test]
    fn ticks_thin_out_until_they_fit() {
        assert_eq!(
            texts(PlotAxis::linear(""), [0.0, 3.0, 10.0], 300.0),
            ["0", "2", "4", "6", "8", "10"]
        );
        assert_eq!(texts(PlotAxis::linear(""), [0.0, 3.0, 10.0], 150.0), ["0", "5", "10"]);
        assert_eq!(
            texts(PlotAxis::log_if_wide(""), [1e-8, 1.0, 100.0], 200.0),
            ["10⁻⁶", "10⁻³", "10⁰"]
        );
    }

    #[test]
    fn times_stay_logarithmic_when_an_interval_reaches_below_zero() {
        assert_eq!(
            texts(PlotAxis::effort(""), [-0.5, 0.03, 20.0], 200.0),
            ["≤0.01", "0.1", "1", "10"]
        );
        assert_eq!(texts(PlotAxis::effort(""), [0.0, 3.0, 10.0], 150.0), ["0", "5", "10"]);
    }

    #[test]
    fn a_gap_of_zero_has_a_tick_below_all_others() {
        assert_eq!(
            texts(PlotAxis::gap(""), [0.0, 0.001, 0.1], 200.0),
            ["≤0.01%", "0.1%", "1%", "10%"]
        );
    }
}
