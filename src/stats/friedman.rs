//! Compares several solvers by their ranks within each of several problems (Demšar, 2006).
//!
//! Friedman's (1937) test asks whether the mean ranks differ more than they would if each problem
//! ranked the solvers at random. A pair's difference of mean ranks is then judged by Nemenyi's
//! (1963) studentised range, or against a baseline by Dunn's (1961) normal test.

use std::f64::consts::SQRT_2;

use super::distribution::{chi_squared_tail, normal_tail, range_tail};
use super::rank::midranks;

pub struct Friedman {
    /// Each solver's mean rank. Rank 1 goes to the lowest value.
    pub mean_ranks: Vec<f64>,
    /// Friedman's chi-squared statistic, corrected for ties.
    pub statistic: f64,
    pub p: f64,
    problems: usize,
    /// The standard error of a difference of mean ranks.
    error: f64,
}

impl Friedman {
    /// Tests the values `blocks[problem][solver]`. There must be at least two problems and two
    /// solvers.
    pub fn test(blocks: &[Vec<f64>]) -> Self {
        let (n, k) = (blocks.len() as f64, blocks[0].len() as f64);
        let (mut sums, mut ties) = (vec![0.0; blocks[0].len()], 0.0);
        for ranked in blocks.iter().map(|block| midranks(block)) {
            sums.iter_mut().zip(ranked.ranks).for_each(|(sum, rank)| *sum += rank);
            ties += ranked.ties;
        }
        // With `n` problems and `k` solvers, this is each solver's expected sum of ranks.
        let expected = n * (k + 1.0) / 2.0;
        let squares: f64 = sums.iter().map(|sum| (sum - expected) * (sum - expected)).sum();
        let statistic = 12.0 * squares / (n * k * (k + 1.0) - ties / (k - 1.0));
        Self {
            mean_ranks: sums.iter().map(|sum| sum / n).collect(),
            statistic: if squares > 0.0 { statistic } else { 0.0 },
            problems: blocks.len(),
            p: if squares > 0.0 { chi_squared_tail(statistic, k - 1.0) } else { 1.0 },
            error: (k * (k + 1.0) / (6.0 * n)).sqrt(),
        }
    }

    /// Returns `p`, but at least the chance that all problems rank the solvers alike. `p` is an
    /// approximation, and no ranks can be stronger evidence than full agreement.
    pub fn guarded_p(&self) -> f64 {
        // k solvers have k! orders. Stopping at 20 can only raise the result.
        let orders: f64 = (2..=self.mean_ranks.len().min(20)).map(|k| k as f64).product();
        self.p.max((1..self.problems).fold(1.0, |p, _| p / orders))
    }

    /// Returns the p-value of one difference of mean ranks, not adjusted for other pairs (Dunn,
    /// 1961).
    pub fn dunn(&self, difference: f64) -> f64 {
        2.0 * normal_tail(difference.abs() / self.error)
    }

    /// Returns Nemenyi's p-value of a difference of mean ranks, which is adjusted for all pairs.
    pub fn nemenyi(&self, difference: f64) -> f64 {
        // The range is measured in errors of one mean rank, and that of a difference is √2 times as
        // large.
        range_tail(difference.abs() / self.error * SQRT_2, self.mean_ranks.len())
    }

    /// Finds by bisection the smallest difference of mean ranks that is significant at `alpha` in
    /// Nemenyi's test.
    pub fn critical_difference(&self, alpha: f64) -> f64 {
        let (mut low, mut high) = (0.0, 20.0 * self.error);
        for _ in 0..50 {
            let middle = (low + high) / 2.0;
            *(if self.nemenyi(middle) > alpha { &mut low } else { &mut high }) = middle;
        }
        high
    }
}
