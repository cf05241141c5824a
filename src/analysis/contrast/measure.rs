//! Comparing costs and other measured values.

use super::{Contrast, Design, Levels, least_p};
use crate::analysis::sample::{Matched, finite};
use crate::analysis::summary::Estimate;
use crate::math::pow;
use crate::stats::Interval;
use crate::stats::mean::{Mean, deviation, standardised};
use crate::stats::proportion::fair_coin;
use crate::stats::rank::{RankTest, dominance, mann_whitney, paired_dominance, signed_rank};
use crate::text::plural;

pub const SIGNED_RANK: &str = "Wilcoxon signed-rank";

pub fn contrast(design: &Design, by_mean: bool, levels: Levels) -> Contrast {
    let values = &design.values;
    let missing = values.a.iter().chain(&values.b).filter(|value| value.is_infinite()).count();
    // A mean over the survivors would reward crashing, so missing values call for ranks.
    let mut contrast =
        if by_mean && missing == 0 { by_means(design, levels) } else { by_ranks(design, levels) };
    if missing > 0 {
        let missing = plural(missing, "value");
        contrast
            .notes
            .push(format!("{missing} missing or infinite: ranked last, left out of the estimate"));
        contrast.bounds = Interval::UNKNOWN;
    }
    contrast
}

/// The difference of the means, with its intervals; the caller sets the test.
fn difference_of_means(values: &Matched, levels: Levels) -> (Mean, Contrast) {
    let mean = match values.paired {
        true => {
            let differences: Vec<f64> =
                values.a.iter().zip(&values.b).map(|(a, b)| a - b).collect();
            Mean::of(&finite(&differences))
        }
        false => Mean::of(&finite(&values.a)).minus(Mean::of(&finite(&values.b))),
    };
    let mut contrast =
        Contrast::new("", mean.p(), mean.value, |alpha| mean.interval(alpha), levels);
    // Without any spread, only the number of agreeing units speaks for equivalence.
    let chance = pow(0.5, values.a.len().min(values.b.len()) as f64);
    if mean.error == 0.0 && Some(chance) > levels.equivalence_alpha {
        contrast.bounds = Interval::UNKNOWN;
    }
    (mean, contrast)
}

fn by_means(design: &Design, levels: Levels) -> Contrast {
    let Matched { a, b, paired, .. } = &design.values;
    let (mean, contrast) = difference_of_means(&design.values, levels);
    let (m, n) = (a.len() as f64, b.len() as f64);
    let (test, spread, size, df) = if *paired {
        let test = if design.has_constant() { "one-sample t" } else { "paired t" };
        (test, mean.error * m.sqrt(), m, m - 1.0)
    } else {
        let squares =
            |values: &[f64]| (values.len() as f64 - 1.0) * deviation(values) * deviation(values);
        (
            "Welch t",
            ((squares(a) + squares(b)) / (m + n - 2.0)).sqrt(),
            m * n / (m + n),
            m + n - 2.0,
        )
    };
    let (value, interval) = standardised(mean.value, spread, size, df, levels.alpha);
    // A spread that is mere rounding gives t nothing to go by.
    let flat = mean.error <= 1e-12 * mean.value.abs();
    let p = if flat { least_p(&design.values).max(contrast.p) } else { contrast.p };
    Contrast { test, p, effect: Some(("Cohen's d", Estimate { value, interval })), ..contrast }
}

fn by_ranks(design: &Design, levels: Levels) -> Contrast {
    let Matched { a, b, paired, .. } = &design.values;
    let (test, RankTest { guarded: p, lean, .. }, (value, interval)) = if *paired {
        let differences = design.values.differences();
        let effect = paired_dominance(&differences, levels.alpha);
        // Differences from a constant need not be symmetric, which signed ranks assume.
        if design.has_constant() {
            ("one-sample sign", sign_test(&differences), effect)
        } else {
            (SIGNED_RANK, signed_rank(&differences), effect)
        }
    } else {
        ("Mann-Whitney", mann_whitney(a, b), dominance(a, b, levels.alpha))
    };
    let effect = Some(("Cliff's delta", Estimate { value, interval }));
    Contrast { test, p, lean, effect, ..difference_of_means(&design.values, levels).1 }
}

fn sign_test(differences: &[f64]) -> RankTest {
    let above = differences.iter().filter(|&&difference| difference > 0.0).count() as u64;
    let below = differences.iter().filter(|&&difference| difference < 0.0).count() as u64;
    RankTest::new(fair_coin(above, below), above as f64 - below as f64)
}
