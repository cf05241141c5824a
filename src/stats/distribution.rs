//! Tail probabilities and quantiles of the distributions that the statistical tests need.
//!
//! statrs supplies only distributions and special functions, over the ranges where they were
//! checked against SciPy. Its hypothesis tests are not used anywhere, because they give wrong
//! p-values on ordinary input. `stats/tests.rs` keeps such cases.

use std::f64::consts::{PI, SQRT_2};

use std::cell::Cell;

use statrs::distribution::{Continuous, StudentsT};
use statrs::function::{beta, gamma};

use crate::math::exp;

/// Beyond this many degrees of freedom, statrs is used only for the far tail of t.
const LARGE_DF: f64 = 2_000.0;

/// Returns the chance that a standard normal variable exceeds `z`.
pub fn normal_tail(z: f64) -> f64 {
    0.5 * libm::erfc(z / SQRT_2)
}

fn normal_density(z: f64) -> f64 {
    exp(-0.5 * z * z) / (2.0 * PI).sqrt()
}

/// Returns the chance that Student's t exceeds `t`, which must not be negative.
pub fn t_tail(t: f64, df: f64) -> f64 {
    if df.is_infinite() || t.is_infinite() {
        return normal_tail(t);
    }
    if df > LARGE_DF && t * t < df / 4.0 {
        // Hill (1970), Algorithm 395: a transformation to the normal. It loses digits further out.
        let a = df - 0.5;
        let (b, y) = (48.0 * a * a, a * libm::log1p(t * t / df));
        let inner = (((-0.4 * y - 3.3) * y - 24.0) * y - 85.5) / (0.8 * y * y + 100.0 + b);
        return normal_tail(((inner + y + 3.0) / b + 1.0) * y.sqrt());
    }
    // Near zero, df / (df + t^2) would round t away.
    let tail = if t < 1.0 {
        beta::checked_beta_reg(0.5, df / 2.0, t * t / (df + t * t)).map(|inside| 1.0 - inside)
    } else {
        beta::checked_beta_reg(df / 2.0, 0.5, df / (df + t * t))
    };
    // The incomplete beta function gives both tails together.
    tail.map_or(f64::NAN, |both| both / 2.0)
}

/// Returns the value that `|t|` exceeds with chance `alpha`. An infinite `df` gives the normal
/// distribution's value.
pub fn t_critical(alpha: f64, df: f64) -> f64 {
    thread_local! {
        // The search is slow, and the intervals of one table mostly need the same value, so the
        // latest result is cached.
        static LATEST: Cell<Option<([f64; 2], f64)>> = const { Cell::new(None) };
    }
    match LATEST.get() {
        Some((arguments, critical)) if arguments == [alpha, df] => critical,
        _ => {
            let critical = search_critical(alpha, df);
            LATEST.set(Some(([alpha, df], critical)));
            critical
        }
    }
}

fn search_critical(alpha: f64, df: f64) -> f64 {
    // The density sets only the size of the steps, so the normal one will do for a huge `df`.
    let student = StudentsT::new(0.0, 1.0, df).ok().filter(|_| df <= 1e6);
    let density = |t| student.map_or_else(|| normal_density(t), |student| student.pdf(t));
    // The tail is convex, so Newton's method closes in from below without overshooting.
    let mut t = 0.0;
    for _ in 0..200 {
        let step = (t_tail(t, df) - alpha / 2.0) / density(t);
        t += step;
        if step.is_nan() || step.abs() <= 1e-12 * t {
            break;
        }
    }
    t
}

/// Returns the value that a standard normal variable exceeds in size with chance `alpha`.
pub fn normal_critical(alpha: f64) -> f64 {
    search_critical(alpha, f64::INFINITY)
}

pub fn chi_squared_tail(statistic: f64, df: f64) -> f64 {
    gamma::checked_gamma_ur(df / 2.0, statistic / 2.0).unwrap_or(1.0)
}

/// Returns the chance that the range of `count` standard normal variables exceeds `range`.
pub fn range_tail(range: f64, count: usize) -> f64 {
    const STEP: f64 = 0.05;
    let others = (count - 1) as f64;
    // For a smaller range, all others must lie within `range` above the least one. If a bound on
    // that chance is negligible, the integral is not needed.
    let most_chance_in_range = 1.0 - 2.0 * normal_tail(range / 2.0);
    if count as f64 * crate::math::pow(most_chance_in_range, others) < 1e-17 {
        return 1.0;
    }
    // The maximum is at z, and not all others are within `range` of it. The trapezoid rule is
    // exact to rounding for an integrand this smooth.
    let integrand = |z: f64| {
        let (below, far_below) = (normal_tail(-z), normal_tail(range - z));
        let some_far = -libm::expm1(others * libm::log1p(-(far_below / below).min(1.0)));
        normal_density(z) * crate::math::pow(below, others) * some_far
    };
    // The grid runs from z = -10 to about 10 + `range`, with 1 / `STEP` = 20 points to a unit.
    let points =
        (0..(20.0 + range.min(80.0)) as usize * 20).map(|index| index as f64 * STEP - 10.0);
    (count as f64 * STEP * points.map(integrand).sum::<f64>()).min(1.0)
}

/// Returns the two-sided exact p-value of `observed` under a unimodal distribution on `low..=high`,
/// which is the total chance of all outcomes that are no likelier. `ratio(k)` is P(k + 1) / P(k).
pub fn exact_p(low: u64, high: u64, mode: u64, observed: u64, ratio: impl Fn(f64) -> f64) -> f64 {
    // Weights relative to the mode need no factorials, whose logarithms would cost digits.
    let side = |outcomes: &mut dyn Iterator<Item = (u64, f64)>| -> Vec<(u64, f64)> {
        let weights = outcomes.scan(1.0, |weight, (outcome, factor)| {
            *weight *= factor;
            (*weight >= f64::MIN_POSITIVE).then_some((outcome, *weight))
        });
        weights.collect()
    };
    let above = side(&mut (mode..high).map(|k| (k + 1, ratio(k as f64))));
    let below = side(&mut (low..mode).rev().map(|k| (k, 1.0 / ratio(k as f64))));
    // The last entry is the mode, whose weight is 1. Each side starts from its smallest weight.
    let all = || above.iter().rev().chain(below.iter().rev()).chain([&(u64::MAX, 1.0)]);
    let observed_weight =
        all().find(|(outcome, _)| *outcome == observed).map_or(0.0, |entry| entry.1);
    // The slack lets an equally likely outcome count even if rounding has raised its weight.
    let limit = if observed == mode { 1.0 } else { observed_weight } * (1.0 + 1e-10);
    let weights = || all().map(|entry| entry.1);
    // An empty sum is a negative zero, which adding zero makes positive.
    (weights().filter(|&weight| weight <= limit).sum::<f64>() + 0.0) / weights().sum::<f64>()
}
