//! Reproduces the random number generator from which the COCO platform builds the instances of the
//! BBOB functions. The instances match COCO's only if these numbers do.

use std::f64::consts::TAU;

/// Returns `count` uniform numbers between 0 and 1, from Park and Miller's generator with the
/// shuffle of Bays and Durham.
pub fn uniform(count: usize, seed: u64) -> Vec<f64> {
    const MODULUS: u64 = 2_147_483_647;
    const SLOTS: usize = 32;
    const DISCARDED: usize = 8;
    let mut state = seed.max(1);
    let mut next = || {
        state = 16_807 * state % MODULUS;
        state
    };
    // The table is filled backwards, so the first `DISCARDED` numbers land beyond the slots in use.
    let mut table = [0; SLOTS + DISCARDED];
    table.iter_mut().rev().for_each(|slot| *slot = next());
    let mut last = table[0];
    let draw = |_| {
        // The divisor, 2^26 + 1, maps the previous number to one of the 32 slots.
        last = std::mem::replace(&mut table[(last / 67_108_865) as usize], next());
        last as f64 / MODULUS as f64
    };
    (0..count).map(draw).collect()
}

/// Returns `count` standard normal numbers, by the Box-Muller method.
pub fn normal(count: usize, seed: u64) -> Vec<f64> {
    let draws = uniform(2 * count, seed);
    let deviate = |(&radius, &angle)| (-2.0 * libm::log(radius)).sqrt() * libm::cos(TAU * angle);
    draws[..count].iter().zip(&draws[count..]).map(deviate).collect()
}

/// Returns a random permutation: the indices of `count` uniform numbers, sorted by those numbers.
pub fn order(count: usize, seed: u64) -> Vec<usize> {
    let draws = uniform(count, seed);
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| draws[a].total_cmp(&draws[b]));
    order
}
