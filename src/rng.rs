//! The seeded random numbers that solvers, instance generators and the bootstrap use.
//!
//! A seeded result must be the same in every release, but `rand` may change its sampled values in a
//! minor release. So only raw 64-bit words come from `rand_xoshiro`. Seeding and sampling are
//! defined here, and known-answer tests pin them.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

/// The increment of SplitMix64.
const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// Applies the SplitMix64 finaliser, a bijection in which every input bit affects every output bit.
#[inline]
pub(crate) fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

/// Returns word number `index` of the SplitMix64 stream that starts at `key`. It serves to derive
/// independent seeds from one.
#[inline]
pub(crate) fn derive(key: u64, index: u64) -> u64 {
    mix(key.wrapping_add(index.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA)))
}

/// Returns the xoshiro256++ state that [`Rng::new`] starts from.
pub(crate) fn initial_state(seed: u64) -> [u64; 4] {
    [0, 1, 2, 3].map(|index| derive(seed, index))
}

/// Maps 32 random bits to `0..bound`. The result is off from uniform by at most `bound` / 2^32,
/// which is good enough to choose a search's move, but not to deal a card.
#[inline]
pub(crate) fn scale(bits: u32, bound: usize) -> usize {
    ((u64::from(bits) * bound as u64) >> 32) as usize
}

/// A probability, stored as a 53-bit threshold so that sampling it is one integer comparison.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance(u64);

impl Chance {
    pub fn new(probability: f64) -> Self {
        Self((probability * (1u64 << 53) as f64) as u64)
    }

    #[inline]
    pub fn happens(self, rng: &mut Rng) -> bool {
        // The shift leaves the top 53 bits.
        rng.word() >> 11 < self.0
    }
}

/// A random stream whose values are the same on every platform and in every release.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// Starts the stream of `seed`.
    pub fn new(seed: u64) -> Self {
        let mut bytes = [0; 32];
        for (chunk, word) in bytes.chunks_exact_mut(8).zip(initial_state(seed)) {
            chunk.copy_from_slice(&word.to_le_bytes());
        }
        Self(Xoshiro256PlusPlus::from_seed(bytes))
    }

    /// Draws 64 random bits.
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Draws a uniform number in `0..bound`, by Lemire's method. `bound` must not be zero.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        let bound = bound as u64;
        loop {
            let product = u128::from(self.word()) * u128::from(bound);
            let low = product as u64;
            // Rejecting a `low` below 2^64 modulo `bound` makes all results equally likely. That
            // remainder is below `bound`, so the first test nearly always saves the division.
            if low >= bound || low >= bound.wrapping_neg() % bound {
                return (product >> 64) as usize;
            }
        }
    }

    /// Draws a uniform number in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        // The top 53 bits are as many as an `f64` holds exactly.
        (self.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Draws a standard normal deviate, by Marsaglia's polar method.
    #[inline]
    pub fn normal(&mut self) -> f64 {
        loop {
            let (x, y) = (2.0 * self.unit() - 1.0, 2.0 * self.unit() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * (-2.0 * crate::math::ln(square) / square).sqrt();
            }
        }
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn derive_is_splitmix64() {
        // The first outputs of Vigna's splitmix64.c for the seed 1234567.
        let expected = [6457827717110365317, 3203168211198807973, 9817491932198370423];
        assert_eq!([0, 1, 2].map(|index| derive(1234567, index)), expected);
    }

    #[test]
    fn sampling_is_pinned() {
        let mut rng = Rng::new(2011);
        let mut items = [0, 1, 2, 3, 4, 5];
        rng.shuffle(&mut items);
        let drawn = format!("{items:?} {} {} {}", rng.below(1000), rng.unit(), rng.word());
        assert_eq!(drawn, "[1, 4, 2, 5, 3, 0] 859 0.06586156117696507 9378042555086248204");
    }

    #[test]
    fn normal_deviates_have_the_published_quantiles() {
        let mut rng = Rng::new(3);
        let deviates: Vec<f64> = (0..100_000).map(|_| rng.normal()).collect();
        for (bound, share) in [(-1.959964, 0.025), (0.0, 0.5), (1.0, 0.841345)] {
            let below = deviates.iter().filter(|&&deviate| deviate < bound).count();
            assert!((below as f64 / 1e5 - share).abs() < 0.005, "{below} below {bound}");
        }
    }

    #[test]
    fn every_order_is_about_equally_likely() {
        let mut rng = Rng::new(1);
        let mut seen = std::collections::BTreeMap::new();
        for _ in 0..60_000 {
            let mut items = [0, 1, 2];
            rng.shuffle(&mut items);
            *seen.entry(items).or_insert(0) += 1;
        }
        assert_eq!(seen.len(), 6);
        assert!(seen.values().all(|count| (9_600..10_400).contains(count)), "{seen:?}");
    }
}
