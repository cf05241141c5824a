//! Cliff's (1993) delta within strata, such as the instances on which two solvers both ran.
//!
//! Delta is the chance that a value of the first sample exceeds one of the second, minus the chance
//! of the opposite. For two samples of one distribution it averages zero whatever the sizes of the
//! two samples, which is not true of a difference of medians or of the sign of a difference of
//! means. [`Dominance`] is the delta of one stratum, and [`Strata`] averages several, each counting
//! once.

use super::mean::Mean;
use super::rounding::tied;

/// The delta of one stratum.
#[derive(Clone, Copy)]
pub struct Dominance {
    pub delta: f64,
    /// The variance of delta if the values were assigned to the two samples at random.
    pub variance: f64,
    /// That variance if no values tied. It depends only on the sizes of the samples, so an error
    /// taken from it stays the same when a result turns into a crash.
    pub untied_variance: f64,
}

impl Dominance {
    /// Computes delta by merging two samples, which must be sorted in ascending order and not
    /// empty. Values that differ only by rounding count as tied.
    pub fn of(mut a: &[f64], mut b: &[f64]) -> Self {
        // One trial on each of very many instances is common, and worth a short cut.
        if let (&[a], &[b]) = (a, b) {
            let delta = if tied(a, b) { 0.0 } else { 1.0f64.copysign(a - b) };
            return Self { delta, variance: delta.abs(), untied_variance: 1.0 };
        }
        let (m, n) = (a.len() as f64, b.len() as f64);
        // `surplus` is the number of pairs in which `a` has the larger value, minus those in which
        // `b` has. `ties` is the sum of t^3 - t over the runs of t tied values.
        let (mut surplus, mut ties) = (0.0, 0.0);
        while let Some(lowest) = a.first().into_iter().chain(b.first()).copied().reduce(f64::min) {
            let run =
                |sample: &[f64]| sample.iter().take_while(|&&value| tied(value, lowest)).count();
            let (tied_in_a, tied_in_b) = (run(a), run(b));
            let (below, above) = (n - b.len() as f64, (b.len() - tied_in_b) as f64);
            surplus += tied_in_a as f64 * (below - above);
            let size = (tied_in_a + tied_in_b) as f64;
            ties += size * size * size - size;
            (a, b) = (&a[tied_in_a..], &b[tied_in_b..]);
        }
        // The variances are that of the Mann-Whitney statistic, with and without its correction for
        // ties, rescaled to delta.
        let total = m + n;
        Self {
            delta: surplus / (m * n),
            variance: (total + 1.0 - ties / (total * (total - 1.0))) / (3.0 * m * n),
            untied_variance: (total + 1.0) / (3.0 * m * n),
        }
    }
}

/// The deltas of several strata, each counting once.
#[derive(Default)]
pub struct Strata {
    count: f64,
    /// The number of strata whose delta is not zero. As in a sign test, it limits how small a
    /// p-value can be.
    pub nonzero_deltas: usize,
    /// The sums over the strata of the deltas, of their squares, and of their two variances.
    sum: f64,
    squares: f64,
    variance: f64,
    untied_variance: f64,
}

impl FromIterator<Dominance> for Strata {
    fn from_iter<I: IntoIterator<Item = Dominance>>(strata: I) -> Self {
        let mut all = Self::default();
        for stratum in strata {
            all.count += 1.0;
            all.nonzero_deltas += usize::from(stratum.delta != 0.0);
            all.sum += stratum.delta;
            all.squares += stratum.delta * stratum.delta;
            all.variance += stratum.variance;
            all.untied_variance += stratum.untied_variance;
        }
        all
    }
}

impl Strata {
    /// Returns the mean delta with its variances, so that these strata can count as one among
    /// others. Returns `None` if there are no strata.
    pub fn pooled(&self) -> Option<Dominance> {
        (self.count > 0.0).then(|| Dominance {
            delta: self.sum / self.count,
            variance: self.variance / (self.count * self.count),
            untied_variance: self.untied_variance / (self.count * self.count),
        })
    }

    /// Returns the mean delta for a t-test over the strata. Its error is at least what chance
    /// within the strata would give. If nearly all deltas are the same, as when successes are rare,
    /// their spread would understate it.
    pub fn mean(&self) -> Mean {
        let (value, df) = (self.sum / self.count, self.count - 1.0);
        let variance_between = (self.squares - self.sum * value) / (df * self.count);
        let variance_within = self.variance / (self.count * self.count);
        let error = if df > 0.0 { variance_between.max(variance_within).sqrt() } else { f64::NAN };
        Mean { value, error, df }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Dominance;

    fn counted(a: &[f64], b: &[f64]) -> f64 {
        let sign = |x: f64, y: f64| f64::from(x > y) - f64::from(x < y);
        let surplus: f64 = a.iter().flat_map(|&x| b.iter().map(move |&y| sign(x, y))).sum();
        surplus / (a.len() * b.len()) as f64
    }

    fn sorted_sample() -> impl Strategy<Value = Vec<f64>> {
        let value = prop_oneof![4 => (0..4).prop_map(f64::from), 1 => Just(f64::INFINITY)];
        prop::collection::vec(value, 1..6).prop_map(|mut values| {
            values.sort_by(f64::total_cmp);
            values
        })
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn delta_and_variance_are_those_of_brute_force(a in sorted_sample(), b in sorted_sample()) {
            let all = [&a[..], &b].concat();
            let deal = |mask: u32, bit: u32| -> Vec<f64> {
                (0..all.len()).filter(|&i| mask >> i & 1 == bit).map(|i| all[i]).collect()
            };
            let masks = (0..1u32 << all.len()).filter(|mask| mask.count_ones() as usize == a.len());
            let delta = |mask| counted(&deal(mask, 1), &deal(mask, 0));
            let deltas: Vec<f64> = masks.map(delta).collect();
            let variance = deltas.iter().map(|d| d * d).sum::<f64>() / deltas.len() as f64;
            let found = Dominance::of(&a, &b);
            prop_assert_eq!(found.delta, counted(&a, &b));
            prop_assert!((found.variance - variance).abs() < 1e-12);
        }
    }
}
