//! Comparing success rates.

use super::{Contrast, Design, Levels, least_p};
use crate::analysis::sample::Matched;
use crate::stats::Interval;
use crate::stats::mean::Mean;
use crate::stats::proportion::{Count, difference, fair_coin, fisher, paired_difference};

pub fn contrast(design: &Design, levels: Levels) -> Contrast {
    let Matched { a, b, paired, .. } = &design.values;
    if a.iter().chain(b).any(|&rate| rate != 0.0 && rate != 1.0) {
        return of_rates(&design.values, levels);
    }
    let count = |values: &[f64]| Count {
        hits: values.iter().sum::<f64>() as u64,
        total: values.len() as u64,
    };
    let (first, second) = (count(a), count(b));
    if !paired {
        let (value, interval) =
            (first.rate() - second.rate(), |alpha| difference(first, second, alpha));
        return Contrast::new("Fisher exact", fisher(first, second), value, interval, levels);
    }
    let value = (first.hits as f64 - second.hits as f64) / first.total as f64;
    if design.has_constant() {
        // The constant's rate is 0 or 1, so a single other outcome refutes equality.
        let interval = |alpha| match design.constants {
            [true, _] => {
                let Interval { low, high } = second.wilson(alpha);
                Interval { low: a[0] - high, high: a[0] - low }
            }
            _ => {
                let Interval { low, high } = first.wilson(alpha);
                Interval { low: low - b[0], high: high - b[0] }
            }
        };
        return Contrast::new(
            "one-sample exact binomial",
            f64::from(value == 0.0),
            value,
            interval,
            levels,
        );
    }
    let only = |winner: &[f64], loser: &[f64]| {
        winner.iter().zip(loser).filter(|(w, l)| w > l).count() as u64
    };
    let (only_a, only_b) = (only(a, b), only(b, a));
    let interval = |alpha| paired_difference(only_a, only_b, first.total, alpha);
    Contrast::new("McNemar exact", fair_coin(only_a, only_b), value, interval, levels)
}

/// Per-instance rates from several repetitions.
fn of_rates(rates: &Matched, levels: Levels) -> Contrast {
    let (test, mean) = match rates.paired {
        true => ("paired t on rates", Mean::of(&rates.differences())),
        false => ("Welch t on rates", Mean::of(&rates.a).minus(Mean::of(&rates.b))),
    };
    // One made-up instance on which the two differ fully: agreement on a few is no proof of it.
    let instances = rates.a.len().min(rates.b.len()) as f64;
    let unseen = 1.0 / (instances * (instances - 1.0));
    let guarded = Mean { error: (mean.error * mean.error + unseen).sqrt(), ..mean };
    let interval = |mean: Mean| move |alpha| mean.interval(alpha).clamped(-1.0, 1.0);
    let shown = if mean.error > 1e-12 { mean } else { guarded };
    Contrast {
        bounds: Contrast::new(test, 1.0, mean.value, interval(guarded), levels).bounds,
        ..Contrast::new(test, mean.p().max(least_p(rates)), mean.value, interval(shown), levels)
    }
}
