//! The order encoding: a solution is the sequence of presses itself.

mod breeder;
mod position;
mod tree;
mod walk;

pub use breeder::{Breeder, Crossover};
pub use position::{Position, exchange_count};
pub use tree::Node;
pub use walk::{SmallWalk, Walk};

use super::Ring;
use crate::rng::Rng;

pub fn random_order(ring: &Ring, rng: &mut Rng) -> Vec<u32> {
    let mut presses = Ring::completed(&[], &ring.uses());
    rng.shuffle(&mut presses);
    presses
}
