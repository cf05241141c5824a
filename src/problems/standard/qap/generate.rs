//! Generates random symmetric instances of the quadratic assignment problem. `uniform` draws both
//! flows and distances, and `grid` draws only the flows.

use super::Qap;
use crate::{Params, Rng};

/// The values of the parameter `generate`.
pub const NAMES: &[&str] = &["uniform", "grid"];

pub fn instance(params: &Params, size: usize, rng: &mut Rng) -> Qap {
    if params.text("generate") == Some("grid") {
        // As in Nugent's instances, distances are Manhattan distances on a grid, and about a third
        // of the flows are zero.
        let width = size.isqrt();
        let manhattan =
            |a: usize, b: usize| (a / width).abs_diff(b / width) + (a % width).abs_diff(b % width);
        // Five of the 15 draws give 0, and the others give 1 to 10.
        let flows = symmetric(size, |_, _| rng.below(15).saturating_sub(4));
        return Qap::new(size, flows, symmetric(size, manhattan));
    }
    // As in Taillard's `tai*a` instances, all entries are uniform from 0 to 99.
    let flows = symmetric(size, |_, _| rng.below(100));
    Qap::new(size, flows, symmetric(size, |_, _| rng.below(100)))
}

/// Builds a symmetric matrix with a zero diagonal, by calling `entry` for each place below it.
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
