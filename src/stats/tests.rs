//! Tests each statistic against reference values from SciPy, statsmodels, lifelines and
//! scikit-posthocs, which `scripts/statistics_fixtures.py` writes to a JSON file.
//!
//! That file has a list of cases under each name. A case is a list of arguments, each a list of
//! numbers, and the list of expected results. The closures below get the arguments as `x`.

use std::sync::LazyLock;

use serde_json::Value;

use super::crossed::{Crossed, SeededObservation};
use super::distribution::{chi_squared_tail, normal_tail, range_tail, t_critical, t_tail};
use super::friedman::Friedman;
use super::growth::GrowthFit;
use super::mean::{Mean, deviation, quantile, ratio_interval, skewed_interval, standardised};
use super::permutation::PooledScores;
use super::proportion::{self, Count, fisher};
use super::survival::{CensoredRun, SurvivalCurve};
use super::{Interval, brunner_munzel, correction, ert, placements, rank};

static FIXTURES: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../tests/fixtures/statistics.json")).unwrap()
});

fn numbers(list: &Value) -> Vec<f64> {
    let number = |x: &Value| x.as_f64().unwrap_or_else(|| x.as_str().unwrap().parse().unwrap());
    list.as_array().unwrap().iter().map(number).collect()
}

fn close(found: f64, expected: f64) -> bool {
    found == expected
        || found.is_nan() && expected.is_nan()
        || expected.is_finite() && (found - expected).abs() <= 1e-9 * expected.abs()
        // Below the normal range a float has too few digits to compare.
        || found.abs().max(expected.abs()) < 1e-300
}

/// Asserts that `statistic` gives the expected results for every case under `name`. Two results
/// also agree if both are smaller than `noise`, since a result that is zero but for rounding has no
/// relative accuracy.
fn check_with(name: &str, noise: f64, statistic: impl Fn(&[Vec<f64>]) -> Vec<f64>) {
    let cases = FIXTURES[name].as_array().unwrap();
    assert!(cases.len() >= 10, "{name} has too few cases");
    let mut wrong = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let arguments: Vec<_> = case[0].as_array().unwrap().iter().map(numbers).collect();
        let (found, expected) = (statistic(&arguments), numbers(&case[1]));
        let agree = |(&a, &b): (&f64, &f64)| close(a, b) || a.abs() < noise && b.abs() < noise;
        if found.len() != expected.len() || !found.iter().zip(&expected).all(agree) {
            wrong.push(format!("{name}[{index}]: {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn check(name: &str, statistic: impl Fn(&[Vec<f64>]) -> Vec<f64>) {
    check_with(name, 0.0, statistic);
}

fn check_interval(name: &str, statistic: impl Fn(&[Vec<f64>]) -> Interval) {
    check_with(name, 1e-15, |x| with_bounds(&[], statistic(x)));
}

fn with_bounds(values: &[f64], interval: Interval) -> Vec<f64> {
    [values, &[interval.low, interval.high]].concat()
}

fn count(pair: &[f64]) -> Count {
    Count { hits: pair[0] as u64, total: pair[1] as u64 }
}

fn curve(efforts: &[f64], solved: &[f64]) -> SurvivalCurve {
    let run = |(&effort, &solved): (&f64, &f64)| CensoredRun { effort, solved: solved > 0.0 };
    SurvivalCurve::new(efforts.iter().zip(solved).map(run).collect())
}

#[test]
fn normal_and_t_tails() {
    check("normal_tail", |x| vec![normal_tail(x[0][0])]);
    check("t_tail", |x| vec![t_tail(x[0][0], x[0][1])]);
}

#[test]
fn t_quantiles() {
    check("t_critical", |x| vec![t_critical(x[0][0], x[0][1])]);
}

#[test]
fn chi_squared_and_range_tails() {
    check("chi_squared_tail", |x| vec![chi_squared_tail(x[0][0], x[0][1])]);
    check("range_tail", |x| vec![range_tail(x[0][0], x[0][1] as usize)]);
}

#[test]
fn exact_tests_of_rates() {
    check("fisher", |x| vec![fisher(count(&x[0]), count(&x[0][2..]))]);
    check("fair_coin", |x| vec![proportion::fair_coin(x[0][0] as u64, x[0][1] as u64)]);
}

#[test]
fn intervals_of_rates() {
    check_interval("wilson", |x| count(&x[0]).wilson(x[0][2]));
    check_interval("clustered", |x| {
        proportion::clustered_interval(super::mean::Mean::of(&x[0]), x[1][0] as u64, 0.05)
    });
    check_interval("difference", |x| {
        proportion::difference(count(&x[0]), count(&x[0][2..]), x[0][4])
    });
    check_interval("paired_difference", |x| {
        proportion::paired_difference(x[0][0] as u64, x[0][1] as u64, x[0][2] as u64, x[0][3])
    });
}

#[test]
fn means() {
    check("mean", |x| {
        let mean = Mean::of(&x[0]);
        with_bounds(&[mean.value, deviation(&x[0]), mean.p()], mean.interval(x[1][0]))
    });
    check_interval("skewed_interval", |x| skewed_interval(&x[0], x[1][0]));
    check("welch", |x| {
        let mean = Mean::of(&x[0]).minus(Mean::of(&x[1]));
        with_bounds(&[mean.p()], mean.interval(x[2][0]))
    });
    check("standardised", |x| {
        let (mean, size) = (Mean::of(&x[0]), x[0].len() as f64);
        let effect = standardised(mean.value, deviation(&x[0]), size, mean.df, x[1][0]);
        with_bounds(&[effect.value], effect.interval)
    });
}

#[test]
fn quantiles_and_ranks() {
    check("midranks", |x| rank::midranks(&x[0]).ranks);
    check("quantile", |x| {
        let mut sorted = x[0].clone();
        sorted.sort_by(f64::total_cmp);
        [0.0, 0.025, 0.25, 0.5, 0.9, 1.0].map(|share| quantile(&sorted, share)).to_vec()
    });
}

#[test]
fn rank_tests() {
    check("signed_rank", |x| vec![rank::signed_rank(&x[0]).p]);
    check("mann_whitney", |x| vec![rank::mann_whitney(&x[0], &x[1]).p]);
}

#[test]
fn permutation_moments() {
    check_with("permutation", 1e-12, |x| {
        let mut scores = PooledScores::default();
        for (index, score) in x[0].iter().enumerate() {
            let in_first = f64::from(index < x[1][0] as usize);
            scores.add(score - Mean::of(&x[0]).value, in_first, 1.0 - in_first);
        }
        let moments = scores.moments();
        vec![moments.variance, moments.skewness]
    });
}

#[test]
fn guarded_p_values() {
    check("guarded_mann_whitney", |x| vec![rank::mann_whitney(&x[0], &x[1]).guarded]);
    check("guarded_log_rank", |x| {
        vec![curve(&x[0], &x[1]).log_rank(&curve(&x[2], &x[3]), x[4][0]).guarded]
    });
}

#[test]
fn cliffs_delta() {
    let flat = |delta: super::Estimate| with_bounds(&[delta.value], delta.interval);
    check_with("paired_dominance", 1e-15, |x| flat(rank::paired_dominance(&x[0], x[1][0])));
    check_with("dominance", 1e-15, |x| flat(rank::dominance(&x[0], &x[1], x[2][0])));
}

#[test]
fn brunner_munzel_tests() {
    check("brunner_munzel", |x| vec![placements::delta(&x[0], &x[1]).p()]);
    check("paired_brunner_munzel", |x| vec![brunner_munzel::paired(&x[0], &x[1], &[]).p]);
}

#[test]
fn instances_and_seeds_both_random() {
    check("crossed", |instances| {
        let of_instance = |(instance, values): (u32, &Vec<f64>)| -> Vec<SeededObservation> {
            (0..)
                .zip(values)
                .map(|(seed, &value)| SeededObservation { instance, seed, value })
                .collect()
        };
        let observations: Vec<SeededObservation> =
            (0..).zip(instances).flat_map(of_instance).collect();
        let crossed = Crossed::of(&observations).unwrap();
        vec![crossed.by_seeds.p(), crossed.by_both().unwrap().p()]
    });
}

#[test]
fn the_interval_of_a_ratio() {
    check_interval("ratio_interval", |x| {
        let differences: Vec<f64> = x[0].iter().zip(&x[1]).map(|(a, b)| a - b).collect();
        let means = [&x[0], &x[1], &differences].map(|values| Mean::of(values));
        let half_widths = means.map(|mean| mean.interval(0.05).half_width());
        ratio_interval([means[0].value, means[1].value], half_widths)
    });
}

#[test]
fn holm() {
    check("holm", |x| correction::holm(&x[0], x[1][0]));
}

#[test]
fn survival() {
    check("kaplan_meier", |x| curve(&x[0], &x[1]).points().flat_map(<[f64; 2]>::from).collect());
    check("restricted_mean", |x| {
        let mean = curve(&x[0], &x[1]).restricted_mean(x[2][0]);
        vec![mean.value, mean.error]
    });
    check("log_rank", |x| vec![curve(&x[0], &x[1]).log_rank(&curve(&x[2], &x[3]), x[4][0]).p]);
}

#[test]
fn expected_running_time() {
    check("ert", |x| {
        vec![ert::ert(
            &x[0]
                .iter()
                .zip(&x[1])
                .map(|(&effort, &successes)| ert::EffortAndSuccesses { effort, successes })
                .collect::<Vec<_>>(),
        )]
    });
}

/// The expected running time (ERT) is 100 / 2. The units' shares of the effort minus their shares
/// of the successes are -0.4, -0.3, 0.3 and 0.4, whose squares add up to 0.5. The critical value of
/// Student's t with 3 degrees of freedom is 3.182446.
#[test]
fn the_interval_of_a_targets_ert() {
    let mut sums = ert::Sums::default();
    for (effort, successes) in [(10.0, 1.0), (20.0, 1.0), (30.0, 0.0), (40.0, 0.0)] {
        sums.add(ert::EffortAndSuccesses { effort, successes });
    }
    let reach = 3.182446305284263 * 0.5_f64.sqrt() * 4.0 / 3.0;
    let interval = sums.interval(0.05);
    assert!(close(interval.low, 50.0 * crate::math::exp(-reach)));
    assert!(close(interval.high, 50.0 * crate::math::exp(reach)));
}

/// If each unit has one success, the ERT is a mean, so the bootstrap must come near the t interval.
#[test]
fn the_ert_interval_is_near_the_t_interval_in_any_order() {
    for size in [40, 1000] {
        let efforts: Vec<f64> = (1..=size).map(f64::from).collect();
        let units: Vec<_> = efforts
            .iter()
            .map(|&effort| ert::EffortAndSuccesses { effort, successes: 1.0 })
            .collect();
        let (found, mean) = (ert::interval(units.clone(), 0.05), Mean::of(&efforts));
        let expected = mean.interval(0.05);
        let off = (found.low - expected.low).abs().max((found.high - expected.high).abs());
        assert!(off < 0.3 * mean.error, "{found:?}, not {expected:?}");
        assert_eq!(ert::interval(units.into_iter().rev().collect(), 0.05), found);
    }
}

#[test]
fn friedman_and_nemenyi() {
    check("friedman", |blocks| {
        let test = Friedman::test(blocks);
        let pair = test.nemenyi(test.mean_ranks[0] - test.mean_ranks[1]);
        [vec![test.p, pair, test.critical_difference(0.05)], test.mean_ranks].concat()
    });
}

#[test]
fn cases_that_statrs_gets_wrong() {
    let apart = rank::mann_whitney(&[1.0, 2.0, 3.0, 4.0, 5.0], &[6.0, 7.0, 8.0, 9.0, 10.0]);
    assert!(close(apart.p, 0.007936507936507936));
    let of = |a, b, total| fisher(Count { hits: a, total }, Count { hits: b, total });
    assert!(close(of(650, 200, 1000), 1.911148587054108e-95));
    assert!(close(of(0, 150, 500), 2.5729971593703312e-51));
    assert!(close(t_critical(0.05, 1e7), 1.959964221767205));
}

#[test]
fn power_laws_and_exponentials() {
    check("growth", |x| {
        let points = Vec::from_iter(x[0].iter().zip(&x[1]).map(|(&size, &value)| [size, value]));
        let fit = GrowthFit::of(&points, 0.05).unwrap();
        let mut results = Vec::new();
        for model in [fit.power_law, fit.exponential] {
            for estimate in [model.parameter(), model.at(50.0)] {
                results.extend(with_bounds(&[estimate.value], estimate.interval));
            }
            results.push(model.p);
        }
        results
    });
}
