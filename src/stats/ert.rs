//! The expected running time: all effort spent, divided by the successes.

use super::Interval;
use super::distribution::{normal_tail, t_critical};
use super::mean::quantile;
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
