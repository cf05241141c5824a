//! Random symmetric instances of the two classic kinds.

use super::Qap;
use crate::{Params, Rng};

pub const NAMES: &[&str] = &["uniform", "grid"];

pub fn instance(params: &Params, size: usize, rng: &mut Rng) -> Qap {
    if params.text("generate") == Some("grid") {
        // As with Nugent's: blocks of a city, and about a third of the flows are zero.
        let width = size.isqrt();
        let blocks =
            |a: usize, b: usize| (a / width).abs_diff(b / width) + (a % width).abs_diff(b % width);
        let flows = symmetric(size, |_, _| rng.below(15).saturating_sub(4));
        return Qap::new(size, flows, symmetric(size, blocks));
    }
    // As with Taillard's series a.
    let flows = symmetric(size, |_, _| rng.below(100));
    Qap::new(size, flows, symmetric(size, |_, _| rng.below(100)))
}

fn symmetric(size: usize, mut entry: impl FnMut(usize, usize) -> usize) -> Vec<i64> {
    let mut matrix = vec![0; size * size];
    for row in 0..size {
        for column in 0..row {
            matrix[row * size + column] = entry(row, column) as i64;
            matrix[column * size + row] = matrix[row * size + column];
        }
    }
    matrix
}
