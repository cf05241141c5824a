//! Halton's (1960) space-filling sequence, with randomly scrambled digits. The parameter search and
//! the sampling of parameter ranges draw their points from it. Every prefix of the sequence covers
//! the unit cube evenly, so a larger sample can keep the points of a smaller one.
//!
//! Each dimension has a prime base. A coordinate is the point's number written in that base and
//! mirrored at the radix point, with each digit `d` replaced by `(factor * d + shift) % base`. The
//! scrambling is nested: `factor` and `shift` are pseudo-random functions of the seed, the base and
//! all the digits before `d`. Only these affine maps are used, and not all permutations of the
//! digits.

use crate::rng::derive;

/// Digits are generated until one has a place value of at most this.
const RESOLUTION: f64 = 1e-12;

pub struct Halton {
    /// A prime and a scrambling key for each dimension.
    dimensions: Vec<(u64, u64)>,
}

impl Halton {
    pub fn new(dimensions: usize, seed: u64) -> Self {
        let is_prime = |&n: &u64| (2..).take_while(|d| d * d <= n).all(|d| n % d != 0);
        let primes = (2..).filter(is_prime).take(dimensions);
        Self { dimensions: primes.map(|prime| (prime, derive(seed, prime))).collect() }
    }

    /// Returns point `number` of the sequence. Each coordinate lies in `[0, 1)`.
    pub fn point(&self, number: u64) -> Vec<f64> {
        self.dimensions.iter().map(|&(base, key)| radical_inverse(number, base, key)).collect()
    }
}

/// Mirrors the digits of `number` at the radix point, and scrambles each by a map that `key` and
/// the earlier digits determine.
fn radical_inverse(mut number: u64, base: u64, mut key: u64) -> f64 {
    let (mut coordinate, mut weight) = (0.0, 1.0);
    while weight > RESOLUTION {
        let digit = number % base;
        // The base is prime and the factor is not zero, so this map permutes the digits.
        let (factor, shift) = (1 + derive(key, 0) % (base - 1), derive(key, 1) % base);
        weight /= base as f64;
        coordinate += weight * ((factor * digit + shift) % base) as f64;
        // The numbers 0 and 1 have served for `factor` and `shift`, so the digits start at 2.
        (number, key) = (number / base, derive(key, 2 + digit));
    }
    coordinate
}

#[cfg(test)]
mod tests {
    use super::Halton;

    #[test]
    fn every_box_of_the_first_bases_gets_exactly_one_point() {
        let halton = Halton::new(3, 7);
        let box_of = |number| {
            let point = halton.point(number);
            [(point[0] * 8.0) as u8, (point[1] * 9.0) as u8, (point[2] * 5.0) as u8]
        };
        let boxes: std::collections::BTreeSet<[u8; 3]> = (0..8 * 9 * 5).map(box_of).collect();
        assert_eq!(boxes.len(), 8 * 9 * 5);
    }
}
