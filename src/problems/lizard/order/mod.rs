//! The order encoding of the lizard puzzle: a solution is the sequence of presses itself, each
//! given as the index of its switch.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. There is one file for each solver: `walk` for annealing, `position` for tabu
//! search, `breeder` for the genetic algorithm and `tree` for backtracking.

mod breeder;
mod position;
mod tree;
mod walk;

pub use breeder::{OrderBreeder, PressCrossover};
pub use position::{OrderPosition, exchange_count};
pub use tree::PrefixNode;
pub use walk::{OrderWalk, SmallOrderWalk};

use super::Ring;
use crate::rng::Rng;

/// Returns all presses of `ring` in a uniformly random order.
pub fn random_order(ring: &Ring, rng: &mut Rng) -> Vec<u32> {
    let mut presses = Ring::completed(&[], &ring.uses());
    rng.shuffle(&mut presses);
    presses
}
