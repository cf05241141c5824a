//! Compares two cells on a rate: of successes, or of crashes. Outcomes of 0 and 1 get an exact
//! test, and rates per instance a t test or a test of ranks.
//!
//! A *cell* is one configuration of a solver on one problem. The [`TestDesign`] has the values of
//! both, and says whether they are paired. The result is a [`Contrast`]: the difference with its
//! p-value.

use super::design::{Pairing, TestDesign};
use super::measure;
use super::result::{Contrast, Levels, StatisticalTest};
use crate::model::metric::CompareBy;
use crate::stats::Interval;
use crate::stats::mean::Mean;
use crate::stats::proportion::{Count, difference, fair_coin, fisher, paired_difference};

/// Compares the rates of success.
pub fn contrast(design: &TestDesign, levels: Levels) -> Contrast {
    let TestDesign { a, b, .. } = design;
    if has_rates(design) {
        return of_rates(design, levels);
    }
    let (first, second) = (count(a), count(b));
    if !design.is_paired() {
        let (value, interval) =
            (first.rate() - second.rate(), |alpha| difference(first, second, alpha));
        return Contrast::new(
            StatisticalTest::Fisher,
            fisher(first, second),
            value,
            interval,
            levels,
        );
    }
    let value = (first.hits as f64 - second.hits as f64) / first.total as f64;
    if design.has_constant() {
        // The constant's rate is 0 or 1, so a single other outcome refutes equality.
        let interval = |alpha| match design.pairing {
            Pairing::FirstConstant => {
                let Interval { low, high } = second.wilson(alpha);
                Interval { low: a[0] - high, high: a[0] - low }
            }
            _ => {
                let Interval { low, high } = first.wilson(alpha);
                Interval { low: low - b[0], high: high - b[0] }
            }
        };
        return Contrast::new(
            StatisticalTest::Binomial,
            f64::from(value == 0.0),
            value,
            interval,
            levels,
        );
    }
    let only_in = |winner: &[f64], loser: &[f64]| {
        winner.iter().zip(loser).filter(|(w, l)| w > l).count() as u64
    };
    let (only_a, only_b) = (only_in(a, b), only_in(b, a));
    let interval = |alpha| paired_difference(only_a, only_b, first.total, alpha);
    Contrast::new(StatisticalTest::McNemar, fair_coin(only_a, only_b), value, interval, levels)
}

/// Compares the rates of crashes. Crashes are rare, so their rates on instances are far from normal
/// and call for ranks.
pub fn of_failures(design: &TestDesign, levels: Levels) -> Contrast {
    if has_rates(design) {
        return measure::contrast(design, CompareBy::Ranks, levels);
    }
    let mut contrast = contrast(design, levels);
    if !design.is_paired() {
        // This is the smallest p-value that these crashes could give, had they all fallen to one
        // side.
        let (first, second) = (count(&design.a), count(&design.b));
        let crashes = first.hits + second.hits;
        let p_if_all_in = |worse: Count, other: Count| {
            let hits = crashes.min(worse.total);
            fisher(Count { hits, ..worse }, Count { hits: crashes - hits, ..other })
        };
        contrast.least_p = p_if_all_in(first, second).min(p_if_all_in(second, first));
    }
    contrast
}

/// Whether some value is neither 0 nor 1, and so is the rate of several repetitions.
fn has_rates(design: &TestDesign) -> bool {
    design.a.iter().chain(&design.b).any(|&rate| rate != 0.0 && rate != 1.0)
}

fn count(outcomes: &[f64]) -> Count {
    Count { hits: outcomes.iter().sum::<f64>() as u64, total: outcomes.len() as u64 }
}

/// Makes a t test of the rates on the instances.
fn of_rates(rates: &TestDesign, levels: Levels) -> Contrast {
    let (test, mean) = match rates.is_paired() {
        true => (StatisticalTest::PairedRates, Mean::of(&rates.differences())),
        false => (StatisticalTest::WelchRates, Mean::of(&rates.a).minus(Mean::of(&rates.b))),
    };
    // The error allows for one made-up instance on which the two differ fully, since agreement on a
    // few instances is no proof of equality.
    let instances = rates.a.len().min(rates.b.len()) as f64;
    let variance_of_made_up = 1.0 / (instances * (instances - 1.0));
    let with_made_up =
        Mean { error: (mean.error * mean.error + variance_of_made_up).sqrt(), ..mean };
    let interval = |mean: Mean| move |alpha| mean.interval(alpha).clamped(-1.0, 1.0);
    // The interval that is shown has that allowance only if it would otherwise have no width.
    let shown = if mean.error > 1e-12 { mean } else { with_made_up };
    Contrast {
        bounds: Contrast::new(test, 1.0, mean.value, interval(with_made_up), levels).bounds,
        ..Contrast::new(test, mean.p().max(rates.least_p()), mean.value, interval(shown), levels)
    }
}
