//! Tests the shares of variance that `shares` gives to factors and their pairs, on functions whose
//! true shares are known.

use std::f64::consts::PI;

use super::{Noise, VarianceFactor, VarianceShare, VarianceSource, shares};
use crate::rng::Rng;

/// Makes an ordered factor whose levels are the ranks of `values`.
fn continuous(values: &[f64]) -> VarianceFactor {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let levels = values.iter().map(|value| Some(sorted.partition_point(|other| other < value)));
    VarianceFactor { levels: levels.collect(), count: values.len(), is_ordered: true }
}

/// Estimates the shares of `function` from `count` random points with five coordinates between -pi
/// and pi. Normal noise with the standard deviation `deviation` is added to its values.
fn on_draws(
    seed: u64,
    count: usize,
    deviation: f64,
    function: fn(&[f64]) -> f64,
) -> Vec<VarianceShare> {
    let mut rng = Rng::new(seed);
    let mut draw = |_| Vec::from_iter((0..5).map(|_| PI * (2.0 * rng.unit() - 1.0)));
    let points: Vec<Vec<f64>> = (0..count).map(&mut draw).collect();
    let values =
        Vec::from_iter(points.iter().map(|point| function(point) + deviation * rng.normal()));
    let factor =
        |place: usize| continuous(&Vec::from_iter(points.iter().map(|point| point[place])));
    shares(&Vec::from_iter((0..5).map(factor)), &values, None, 0.05)
}

fn ishigami(x: &[f64]) -> f64 {
    libm::sin(x[0]) * (1.0 + 0.1 * libm::pow(x[2], 4.0)) + 7.0 * libm::pow(libm::sin(x[1]), 2.0)
}

/// Returns a source's true variance in Ishigami and Homma's (1990) function. The total is 13.8446.
fn ishigami_variance(source: VarianceSource) -> f64 {
    match source {
        VarianceSource::Alone(0) => 4.3459,
        VarianceSource::Alone(1) => 6.125,
        VarianceSource::Pair(0, 2) => 3.3737,
        _ => 0.0,
    }
}

#[test]
fn ishigamis_shares_are_found_from_a_thousand_draws() {
    for seed in 0..10 {
        for VarianceShare { source, value, .. } in on_draws(seed, 1000, 0.0, ishigami) {
            let expected = ishigami_variance(source) / 13.8446;
            assert!((value - expected).abs() < 0.05, "seed {seed}, {source:?}: {value}");
        }
    }
}

#[test]
fn intervals_cover_the_true_shares_under_noise() {
    let (mut covered, mut real, mut false_claims) = (0, 0, 0);
    for seed in 0..60 {
        for VarianceShare { source, interval, .. } in on_draws(seed, 400, 2.0, ishigami) {
            let truth = ishigami_variance(source) / (13.8446 + 4.0);
            real += u32::from(truth > 0.0);
            covered += u32::from(truth > 0.0 && interval.low <= truth && truth <= interval.high);
            false_claims += u32::from(truth == 0.0 && interval.low > 0.0);
        }
    }
    assert!(covered * 100 >= real * 90 && false_claims <= 9, "{covered} of {real}; {false_claims}");
}

#[test]
fn pure_noise_is_left_unexplained() {
    let rest = |seed| on_draws(seed, 40, 1.0, |_| 0.0).pop().unwrap().value;
    let all_unexplained = (0..100).filter(|&seed| rest(seed) == 1.0).count();
    assert!(all_unexplained >= 85, "{all_unexplained}");
}

#[test]
fn a_grid_has_the_sums_of_squares_of_the_textbook() {
    // 2a + b + ab on a, b = -1 and 1 has variances 4, 1 and 1.
    let factor = |levels: [usize; 4]| VarianceFactor {
        levels: levels.map(Some).into(),
        count: 2,
        is_ordered: false,
    };
    let (factors, values) = ([factor([0, 0, 1, 1]), factor([0, 1, 0, 1])], [-2.0, -2.0, 0.0, 4.0]);
    let found = |noise| {
        let all = shares(&factors, &values, noise, 0.05);
        Vec::from_iter(all.iter().map(|share| (24_000.0 * share.value).round() / 1000.0))
    };
    assert_eq!(found(None), [16.0, 4.0, 4.0, 0.0]);
    // Noise of variance 2 accounts for 2 in each of those three sums of squares.
    assert_eq!(found(Some(Noise { variance: 2.0, freedom: 100.0 })), [14.0, 2.0, 2.0, 6.0, 0.0]);
}

#[test]
fn a_threshold_gets_its_whole_share() {
    // A step of 2 at a fifth of the range has a variance of 0.64, and the line one of 1.
    let function = |x: &[f64]| 2.0 * f64::from(x[0] > -0.6 * PI) + x[1] * 3f64.sqrt() / PI;
    let share = on_draws(1, 1000, 0.0, function)[0].value;
    assert!((share - 0.64 / 1.64).abs() < 0.04, "{share}");
}

#[test]
fn few_draws_claim_little() {
    let is_wrong = |share: &VarianceShare| {
        let truth = ishigami_variance(share.source) / 13.8446;
        share.interval.low > truth || share.interval.high < truth
    };
    let wrong =
        (0..100).flat_map(|seed| on_draws(seed, 40, 0.0, ishigami)).filter(is_wrong).count();
    // There are 15 intervals for each seed, of which 3 are about real effects.
    assert!(wrong <= 30, "{wrong}");
}
