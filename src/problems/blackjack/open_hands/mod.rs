//! Fast code for the default blackjack rules, which the general code can also play.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose. A decision is then one bit and a hand wins or loses one unit, which
//! allows a faster evaluator and simulator. A *table* is a strategy: it has a row for each hand of
//! the player, a column for each card or hand that the dealer can show, and an action in each cell.
//!
//! - `exact` computes exact win rates.
//! - `simulate` scores a table on seeded cards, with `player` for one hand at a time and `vector`
//!   for many at once.
//! - `sampler` gives the searches their simulated fitness.

pub mod exact;
mod player;
pub mod sampler;
pub mod simulate;
#[cfg(target_arch = "x86_64")]
mod vector;

use super::hand::{COLUMNS, Hand, ROWS};
use super::table::{DecisionTable, TableAction};

/// A table as bits. In each column's word, bit `row` is set if the player hits in that row.
pub struct Hits(pub [u32; COLUMNS]);

impl Hits {
    pub fn of(table: &DecisionTable) -> Self {
        Self(std::array::from_fn(|column| bits(table.column(column))))
    }
}

/// Packs one column into a word of [`Hits`]. An action such as "double, or else hit" counts as its
/// alternative, since only hitting and standing are allowed.
#[inline]
pub fn bits(actions: &[TableAction]) -> u32 {
    actions[..ROWS].iter().rev().fold(0, |bits, action| bits << 1 | u32::from(action.hits()))
}

/// Plays `hand` by the column `hits`, and returns the final total, or zero for a bust.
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
