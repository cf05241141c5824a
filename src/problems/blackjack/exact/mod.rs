//! Exact values of a table. A column's decisions affect only that column, so all is done column
//! by column, each weighted by its chance.

mod finite;
mod infinite;

pub use finite::Finite;
pub use infinite::{Infinite, MoveValue};

use super::rules::DEALER_NATURAL;

/// Differences below this are rounding: some decisions are worth exactly the same either way.
pub const ROUNDING: f64 = 2e-14;

/// The ways in which the dealer's hand ends. The first is a bust.
const RESULTS: [u8; 7] = [0, 17, 18, 19, 20, 21, DEALER_NATURAL];
/// The chance of each of [`RESULTS`].
type Results = [f64; 7];

fn result_place(result: u8) -> usize {
    usize::from(result.saturating_sub(16))
}

/// The chance of a card from an infinite deck.
pub fn chance(card: u8) -> f64 {
    if card == 10 { 4.0 / 13.0 } else { 1.0 / 13.0 }
}

/// All ordered pairs of card values.
pub fn two_cards() -> impl Iterator<Item = [u8; 2]> + Clone {
    (1..=10).flat_map(|first| (1..=10).map(move |second| [first, second]))
}

/// Each pair of card values once, with its chance in either order from an infinite deck.
pub fn unordered_cards() -> impl Iterator<Item = ([u8; 2], f64)> {
    let weighted =
        |[a, b]: [u8; 2]| ([a, b], chance(a) * chance(b) * if a < b { 2.0 } else { 1.0 });
    two_cards().filter(|[a, b]| a <= b).map(weighted)
}
