//! The expected running time: all effort spent, divided by the successes.

use super::Interval;
use super::distribution::{normal_tail, t_critical};
use super::mean::{Mean, quantile};
use super::proportion::{Count, clustered_interval};
use crate::math::exp;
use crate::rng::{Rng, scale};

const RESAMPLES: usize = 2_000;
/// More units than this are pooled at random into this many, which bounds the work and leaves
/// the distribution of the sums as it is.
const GROUPS: usize = 256;

/// The effort and the successes of one independent unit: a trial, or an instance.
pub type Unit = (f64, f64);

pub fn ert(units: &[Unit]) -> f64 {
    ratio(units.iter().copied().fold((0.0, 0.0), add))
}

fn add(a: Unit, b: Unit) -> Unit {
    (a.0 + b.0, a.1 + b.1)
}

fn ratio((effort, successes): Unit) -> f64 {
    if successes > 0.0 { effort / successes } else { f64::INFINITY }
}

/// A percentile bootstrap interval, widened for small samples as Hesterberg (2015) proposes.
/// The seed is fixed and the order of `units` does not matter.
pub fn interval(mut units: Vec<Unit>, alpha: f64) -> Interval {
    if units.len() < 2 || ert(&units).is_infinite() {
        return Interval::UNKNOWN;
    }
    let rng = &mut Rng::new(0);
    units.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    if units.len() > GROUPS {
        rng.shuffle(&mut units);
        for index in GROUPS..units.len() {
            units[index % GROUPS] = add(units[index % GROUPS], units[index]);
        }
        units.truncate(GROUPS);
    }
    let resample = |_| {
        let draws = (0..units.len()).map(|_| units[scale(rng.word() as u32, units.len())]);
        ratio(draws.fold((0.0, 0.0), add))
    };
    let mut estimates: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    estimates.sort_unstable_by(f64::total_cmp);
    let n = units.len() as f64;
    let tail = normal_tail((n / (n - 1.0)).sqrt() * t_critical(alpha, n - 1.0));
    Interval { low: quantile(&estimates, tail), high: quantile(&estimates, 1.0 - tail) }
}

/// Sums over units, from which an ERT and a success rate follow with their intervals. Unlike a
/// bootstrap they need no memory of the units, so there can be some for each of many targets.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    units: f64,
    effort: f64,
    successes: f64,
    effort_squares: f64,
    success_squares: f64,
    products: f64,
}

impl Sums {
    pub fn add(&mut self, (effort, successes): Unit) {
        self.units += 1.0;
        self.effort += effort;
        self.successes += successes;
        self.effort_squares += effort * effort;
        self.success_squares += successes * successes;
        self.products += effort * successes;
    }

    pub fn successes(&self) -> u64 {
        self.successes as u64
    }

    pub fn ert(&self) -> f64 {
        ratio((self.effort, self.successes))
    }

    /// The t interval of the logarithm of the ERT, whose error comes from the delta method. That
    /// error is too low on few units, and is enlarged as in MacKinnon and White's (1985) HC3.
    pub fn interval(&self, alpha: f64) -> Interval {
        let Self { units, effort, successes, .. } = *self;
        if units < 2.0 || !(successes > 0.0 && effort > 0.0) {
            return Interval::UNKNOWN;
        }
        let squares = self.effort_squares / (effort * effort)
            - 2.0 * self.products / (effort * successes)
            + self.success_squares / (successes * successes);
        let error = squares.max(0.0).sqrt() * units / (units - 1.0);
        let factor = exp(t_critical(alpha, units - 1.0) * error);
        Interval { low: self.ert() / factor, high: self.ert() * factor }
    }

    /// That of the success rate in these `trials`, of which each unit has equally many.
    pub fn rate_interval(&self, trials: u64, alpha: f64) -> Interval {
        let Self { units, successes, success_squares, .. } = *self;
        let each = trials as f64 / units;
        // One outcome a unit is Wilson's own case.
        if success_squares == each * successes {
            return Count { hits: (successes / each) as u64, total: units as u64 }.wilson(alpha);
        } else if units < 2.0 {
            return Interval::UNKNOWN;
        }
        let variance = (success_squares - successes * successes / units).max(0.0) / (units - 1.0);
        let error = (variance / units).sqrt() / each;
        let rates = Mean { value: successes / trials as f64, error, df: units - 1.0 };
        clustered_interval(rates, trials, alpha)
    }
}
