//! Compares two cells on a cost or another measured number, by a t test of means or by a test of
//! ranks. The [`TestDesign`] has the values, and says whether they are paired.
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: a trial, or an instance if there are several. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. A result is *lost* if its trial crashed or
//! gave up without a value.

use super::design::TestDesign;
use super::result::{Contrast, Levels, StatisticalTest};
use crate::analysis::lists::finite;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::unit::SamplingUnit;
use crate::math::pow;
use crate::model::metric::CompareBy;
use crate::stats::mean::{Mean, deviation, standardised};
use crate::stats::proportion::fair_coin;
use crate::stats::rank::{RankTest, dominance, paired_dominance, signed_rank};
use crate::stats::rare::with_another_extreme;
use crate::stats::{Estimate, Interval, brunner_munzel};
use crate::text::plural;

/// Makes the test that `method` asks for. Lost results count as the worst in the test, and are left
/// out of the estimate.
pub fn contrast(design: &TestDesign, method: CompareBy, levels: Levels) -> Contrast {
    if design.lost == 0 {
        return match method {
            CompareBy::Mean => by_means(design, levels),
            CompareBy::Ranks => by_ranks(design, levels),
        };
    }
    // A test of the other results alone would reward crashing.
    let contrast = match (method == CompareBy::Mean).then(|| design.with_finite_values()).flatten()
    {
        Some(finite) => {
            let Contrast { test, p, lean, effect, .. } = by_means(&finite, levels);
            let p = p.max(design.least_p());
            Contrast { test, p, lean, effect, ..difference_of_means(design, levels).1 }
        }
        None => by_ranks(design, levels),
    };
    let lost = plural(design.lost, "value");
    let note = format!("{lost} missing or infinite: counted as worst, left out of the estimate");
    Contrast { notes: vec![note], bounds: Interval::UNKNOWN, ..contrast }
}

/// Returns the bounds of a mean difference over `units` units, for two one-sided tests at `alpha`.
/// `extremes` are that mean with one more of the lowest difference, and with one more of the
/// highest.
pub fn equivalence_bounds(extremes: [Mean; 2], units: usize, alpha: f64) -> Interval {
    // Without any spread, only the number of agreeing units speaks for equivalence.
    if extremes[0].error == 0.0 && pow(0.5, units as f64) > alpha {
        return Interval::UNKNOWN;
    }
    // Each end of a two-sided interval at twice `alpha` is a one-sided bound at `alpha`.
    extremes[0].interval(2.0 * alpha).covering(extremes[1].interval(2.0 * alpha))
}

/// Returns the mean difference on the design's scale, and a contrast that has the estimates but no
/// test yet.
fn difference_of_means(design: &TestDesign, levels: Levels) -> (Mean, Contrast) {
    let of_pairs = |scale: DifferenceScale| -> Vec<f64> {
        design.finite_pairs().map(|(a, b)| scale.difference(a, b)).collect()
    };
    let widened = |mean: Mean| Mean { error: design.error_factor * mean.error, ..mean };
    let absolute = widened(match design.is_paired() {
        true => Mean::of(&of_pairs(DifferenceScale::Absolute)),
        false => Mean::of(&finite(&design.a)).minus(Mean::of(&finite(&design.b))),
    });
    let shown = Levels { equivalence_alpha: None, ..levels };
    let mut contrast = Contrast::new(
        StatisticalTest::None,
        1.0,
        absolute.value,
        |alpha| absolute.interval(alpha),
        shown,
    );
    let mut mean = absolute;
    if design.scale == DifferenceScale::Relative {
        mean = widened(Mean::of(&of_pairs(DifferenceScale::Relative)));
        let interval = mean.interval(levels.alpha).clamped(-1.0, 1.0);
        (contrast.scale, contrast.relative) =
            (DifferenceScale::Relative, Estimate { value: mean.value, interval });
    }
    if let Some(alpha) = levels.equivalence_alpha {
        let extremes = if design.is_paired() {
            with_another_extreme(&of_pairs(design.scale))
        } else {
            // The difference is lowest with a low a and a high b, and highest the other way round.
            let [a, b] = [&design.a, &design.b].map(|values| with_another_extreme(&finite(values)));
            [a[0].minus(b[1]), a[1].minus(b[0])]
        };
        let units = design.a.len().min(design.b.len());
        contrast.bounds = equivalence_bounds(extremes.map(widened), units, alpha);
    }
    (mean, contrast)
}

fn by_means(design: &TestDesign, levels: Levels) -> Contrast {
    let TestDesign { a, b, .. } = design;
    let (mean, contrast) = difference_of_means(design, levels);
    let (m, n) = (a.len() as f64, b.len() as f64);
    // Cohen's d is the difference in standard deviations: of the pairs' differences, which is
    // recovered from their standard error, or else pooled from both samples.
    let (test, standard_deviation, effective_size, freedom) = if design.is_paired() {
        let test = if design.has_constant() {
            StatisticalTest::OneSampleT
        } else {
            StatisticalTest::PairedT
        };
        (test, mean.error / design.error_factor * m.sqrt(), m, m - 1.0)
    } else {
        let squares =
            |values: &[f64]| (values.len() as f64 - 1.0) * deviation(values) * deviation(values);
        let standard_deviation = ((squares(a) + squares(b)) / (m + n - 2.0)).sqrt();
        (StatisticalTest::WelchT, standard_deviation, m * n / (m + n), m + n - 2.0)
    };
    let mut effect =
        standardised(mean.value, standard_deviation, effective_size, freedom, levels.alpha);
    let test = if design.error_factor > 1.0 {
        effect.stretch(design.error_factor);
        StatisticalTest::ResampledT
    } else {
        test
    };
    // A spread that is mere rounding gives t nothing to go by.
    let is_flat = mean.error <= 1e-12 * mean.value.abs();
    let p = if is_flat { design.least_p_of_gap().max(mean.p()) } else { mean.p() };
    let effect = Some(("Cohen's d", effect));
    Contrast { test, p, lean: mean.value, effect, ..contrast }
}

fn by_ranks(design: &TestDesign, levels: Levels) -> Contrast {
    let ([a, b], (mean, estimates)) = (design.tested(), difference_of_means(design, levels));
    // The `lean` of a test is positive if it finds a's values larger.
    let (test, RankTest { guarded: mut p, lean, .. }, effect) = if design.is_paired() {
        let effect = paired_dominance(&design.differences(), levels.alpha);
        let (test, result) = match design.unit {
            _ if design.has_constant() => (StatisticalTest::Sign, sign_test(&design.differences())),
            // Instances differ too much for the values of one to be ranked among those of another.
            SamplingUnit::Instance => {
                (StatisticalTest::SignedRank, signed_rank(&design.differences()))
            }
            _ => (
                StatisticalTest::PairedBrunnerMunzel,
                brunner_munzel::paired(a, b, &design.instances),
            ),
        };
        (test, result, effect)
    } else {
        (
            StatisticalTest::BrunnerMunzel,
            brunner_munzel::independent(a, b),
            dominance(a, b, levels.alpha),
        )
    };
    // If one side wins everywhere, ranks cannot tell a narrow lead from a wide one, so the size of
    // the gap is tested too.
    if design.is_unanimous() {
        let by_gap = if design.lost == 0 { mean.p() } else { 1.0 };
        let by_signs = if design.is_paired() { design.least_p() } else { p };
        p = by_signs.min(by_gap.max(design.least_p_of_gap()));
    }
    Contrast { test, p, lean, effect: Some(("Cliff's delta", effect)), ..estimates }
}

fn sign_test(differences: &[f64]) -> RankTest {
    let above = differences.iter().filter(|&&difference| difference > 0.0).count() as u64;
    let below = differences.iter().filter(|&&difference| difference < 0.0).count() as u64;
    RankTest::new(fair_coin(above, below), above as f64 - below as f64)
}
