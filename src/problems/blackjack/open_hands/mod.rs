//! The open-hands rules with an infinite deck. A decision is one bit there and a hand wins or
//! loses one unit, which allows a faster evaluator and simulator than the general ones.

pub mod exact;
mod player;
pub mod sampler;
pub mod simulate;
#[cfg(target_arch = "x86_64")]
mod vector;

use super::hand::{COLUMNS, Hand, ROWS};
use super::table::{Action, Table};

/// For each column, a bit for each row in which the player hits.
pub struct Hits(pub [u32; COLUMNS]);

impl Hits {
    pub fn of(table: &Table) -> Self {
        Self(std::array::from_fn(|column| bits(table.column(column))))
    }
}

/// One column. Where only hitting and standing are allowed, an action is what it falls back on.
#[inline]
pub fn bits(actions: &[Action]) -> u32 {
    actions[..ROWS].iter().rev().fold(0, |bits, action| bits << 1 | u32::from(action.hits()))
}

/// The total on which the player stands, or zero for a bust.
#[inline]
fn player_result(hits: u32, mut hand: Hand, mut draw: impl FnMut() -> u8) -> u8 {
    while !hand.is_bust() {
        if hits >> hand.row() & 1 == 0 {
            return hand.total();
        }
        hand = hand.with(draw());
    }
    0
}

#[cfg(test)]
mod tests;
