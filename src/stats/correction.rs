//! Adjusts p-values for multiple testing. A *family* is a set of tests that are judged together.
//!
//! Holm's (1979) step-down method multiplies the smallest of m p-values by m, the next by m - 1,
//! and so on, and lets none fall below the one before. The chance of any false rejection then stays
//! within the significance level, however the tests depend on each other.

use crate::sorting::StableSort;

/// Returns the adjusted p-values in the order of `p`. `family_size` is the number of tests, and may
/// exceed `p.len()`. The tests that were not made then count as having p = 1, which can only raise
/// the result.
pub fn holm(p: &[f64], family_size: f64) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).collect();
    order.stable_sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let (mut adjusted, mut highest) = (vec![1.0; p.len()], 0.0f64);
    for (smaller_count, index) in order.into_iter().enumerate() {
        highest = highest.max(p[index] * (family_size - smaller_count as f64));
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}
