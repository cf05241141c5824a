//! Cliff's delta within strata, such as instances: how much more often a value of the first
//! sample is the larger than the smaller. For equal solvers it averages zero whatever the sizes
//! of the two samples, which a difference of medians or the sign of one of means does not.
//!
//! The measure is that of Cliff (1993). Each stratum counts once.

use super::mean::Mean;
use super::rounding::tied;

/// The delta of one stratum.
#[derive(Clone, Copy)]
pub struct Dominance {
    pub delta: f64,
    /// Its variance, were the values dealt to the two samples at random.
    pub variance: f64,
    /// The same as if no values tied, which depends on the sizes alone.
    pub untied_variance: f64,
}

impl Dominance {
    /// Both samples are ascending and not empty.
    pub fn of(mut a: &[f64], mut b: &[f64]) -> Self {
        // One trial on each of very many instances is common, and worth a short cut.
        if let (&[a], &[b]) = (a, b) {
            let delta = if tied(a, b) { 0.0 } else { 1.0f64.copysign(a - b) };
            return Self { delta, variance: delta.abs(), untied_variance: 1.0 };
        }
        let (m, n) = (a.len() as f64, b.len() as f64);
        let (mut surplus, mut ties) = (0.0, 0.0);
        while let Some(lowest) = a.first().into_iter().chain(b.first()).copied().reduce(f64::min) {
            let run = |sample: &[f64]| sample.iter().take_while(|&&own| tied(own, lowest)).count();
            let (own, others) = (run(a), run(b));
            let (below, above) = (n - b.len() as f64, (b.len() - others) as f64);
            surplus += own as f64 * (below - above);
            let size = (own + others) as f64;
            ties += size * size * size - size;
            (a, b) = (&a[own..], &b[others..]);
        }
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
    /// Those whose delta is not zero.
    pub uneven: usize,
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
            all.uneven += usize::from(stratum.delta != 0.0);
            all.sum += stratum.delta;
            all.squares += stratum.delta * stratum.delta;
            all.variance += stratum.variance;
            all.untied_variance += stratum.untied_variance;
        }
        all
    }
}

impl Strata {
    /// All strata as one, for use among others. `None` if there are none.
    pub fn pooled(&self) -> Option<Dominance> {
        (self.count > 0.0).then(|| Dominance {
            delta: self.sum / self.count,
            variance: self.variance / (self.count * self.count),
            untied_variance: self.untied_variance / (self.count * self.count),
        })
    }

    /// The mean delta, for a t-test over the strata. Its error is at least what chance within
    /// the strata gives, as the spread of a few rare events says little.
    pub fn mean(&self) -> Mean {
        let (value, df) = (self.sum / self.count, self.count - 1.0);
        let between = (self.squares - self.sum * value) / (df * self.count);
        let within = self.variance / (self.count * self.count);
        let error = if df > 0.0 { between.max(within).sqrt() } else { f64::NAN };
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
