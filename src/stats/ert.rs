//! The expected running time (ERT) of a solver, and its intervals. It is all effort spent, such as
//! evaluations or seconds, divided by the number of successes.
//!
//! It is what a solver would spend until its first success if it were restarted after each failure
//! (Auger and Hansen, 2005), and is the measure of COCO's benchmarks. A *unit* is one independent
//! observation: a trial, or all trials on one instance.

use super::Interval;
use super::distribution::{normal_tail, t_critical};
use super::mean::{Mean, quantile};
use super::proportion::{Count, clustered_interval};
use crate::math::exp;
use crate::rng::{Rng, scale};

const RESAMPLES: usize = 2_000;
/// More units than this are pooled at random into this many groups. That bounds the bootstrap's
/// work, and leaves the distribution of the sums as it is.
const GROUPS: usize = 256;

/// The effort that one unit has spent, and its number of successes.
#[derive(Clone, Copy, Default)]
pub struct EffortAndSuccesses {
    pub effort: f64,
    pub successes: f64,
}

impl EffortAndSuccesses {
    pub fn plus(self, other: Self) -> Self {
        Self { effort: self.effort + other.effort, successes: self.successes + other.successes }
    }

    pub fn total(parts: impl Iterator<Item = Self>) -> Self {
        parts.fold(Self::default(), Self::plus)
    }

    fn ert(self) -> f64 {
        if self.successes > 0.0 { self.effort / self.successes } else { f64::INFINITY }
    }
}

/// Returns the ERT, which is infinite without a success.
pub fn ert(units: &[EffortAndSuccesses]) -> f64 {
    EffortAndSuccesses::total(units.iter().copied()).ert()
}

/// Returns a percentile bootstrap interval of the ERT, widened for small samples as Hesterberg
/// (2015) proposes. The seed is fixed, and the order of `units` does not matter.
pub fn interval(mut units: Vec<EffortAndSuccesses>, alpha: f64) -> Interval {
    if units.len() < 2 || ert(&units).is_infinite() {
        return Interval::UNKNOWN;
    }
    let rng = &mut Rng::new(0);
    units.sort_unstable_by(|a, b| {
        a.effort.total_cmp(&b.effort).then(a.successes.total_cmp(&b.successes))
    });
    if units.len() > GROUPS {
        rng.shuffle(&mut units);
        for index in GROUPS..units.len() {
            units[index % GROUPS] = units[index % GROUPS].plus(units[index]);
        }
        units.truncate(GROUPS);
    }
    let resample = |_| {
        let draws = (0..units.len()).map(|_| units[scale(rng.word() as u32, units.len())]);
        EffortAndSuccesses::total(draws).ert()
    };
    let mut estimates: Vec<f64> = (0..RESAMPLES).map(resample).collect();
    estimates.sort_unstable_by(f64::total_cmp);
    let n = units.len() as f64;
    // This is less than `alpha / 2`, by as much as makes the interval as wide as a t interval for
    // normal values.
    let tail = normal_tail((n / (n - 1.0)).sqrt() * t_critical(alpha, n - 1.0));
    Interval { low: quantile(&estimates, tail), high: quantile(&estimates, 1.0 - tail) }
}

/// Running sums over units, which give an ERT and a success rate with their intervals. Unlike the
/// bootstrap they do not store the units, so they can be kept for each of many target costs.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    units: f64,
    effort: f64,
    successes: f64,
    effort_squares: f64,
    success_squares: f64,
    /// The sum of each unit's effort times its successes.
    products: f64,
}

impl Sums {
    pub fn add(&mut self, EffortAndSuccesses { effort, successes }: EffortAndSuccesses) {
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
        EffortAndSuccesses { effort: self.effort, successes: self.successes }.ert()
    }

    /// Returns an interval of the ERT, from a t interval of its logarithm. The error comes from the
    /// delta method. It is too low on few units, so it is enlarged as in MacKinnon and White's
    /// (1985) HC3.
    pub fn interval(&self, alpha: f64) -> Interval {
        let Self { units, effort, successes, .. } = *self;
        if units < 2.0 || !(successes > 0.0 && effort > 0.0) {
            return Interval::UNKNOWN;
        }
        // This is the sum over the units of (share of the effort - share of the successes)^2,
        // multiplied out.
        let squares = self.effort_squares / (effort * effort)
            - 2.0 * self.products / (effort * successes)
            + self.success_squares / (successes * successes);
        let error = squares.max(0.0).sqrt() * units / (units - 1.0);
        let factor = exp(t_critical(alpha, units - 1.0) * error);
        Interval { low: self.ert() / factor, high: self.ert() * factor }
    }

    /// Returns an interval of the success rate. `trials` is the total number of trials, of which
    /// each unit has equally many.
    pub fn rate_interval(&self, trials: u64, alpha: f64) -> Interval {
        let Self { units, successes, success_squares, .. } = *self;
        let trials_per_unit = trials as f64 / units;
        // If the trials of each unit all succeed or all fail, a unit is one binary outcome, and
        // Wilson's interval applies as it is.
        if success_squares == trials_per_unit * successes {
            return Count { hits: (successes / trials_per_unit) as u64, total: units as u64 }
                .wilson(alpha);
        } else if units < 2.0 {
            return Interval::UNKNOWN;
        }
        let variance = (success_squares - successes * successes / units).max(0.0) / (units - 1.0);
        let error = (variance / units).sqrt() / trials_per_unit;
        let rates = Mean { value: successes / trials as f64, error, df: units - 1.0 };
        clustered_interval(rates, trials, alpha)
    }
}
