//! Computes the exact value of a blackjack strategy: `infinite` for an infinite deck, and `finite`
//! for a freshly shuffled shoe. This file has what the two share.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. A column's decisions affect only the
//! rounds in that column, so values are computed column by column, each weighted by its chance. A
//! card is its value from 1 (an ace) to 10.

mod finite;
mod infinite;

pub use finite::Finite;
pub use infinite::Infinite;

use super::rules::DEALER_NATURAL;
use super::table::PlayerMove;

/// A hand of the player or the dealer that a user has asked about.
pub struct GivenHand {
    /// The table's row for a hand of the player, or its column for one of the dealer.
    pub index: usize,
    /// The cards, unless only a total was given.
    pub cards: Option<Vec<u8>>,
}

/// A move for a hand, and its ev.
pub struct MoveValue {
    pub choice: PlayerMove,
    pub ev: f64,
}

/// Differences in value below this are rounding errors. Some decisions are worth exactly the same
/// either way.
pub const ROUNDING: f64 = 2e-14;

/// The ways in which the dealer's hand can end: a bust (zero), a total, or a natural.
const RESULTS: [u8; 7] = [0, 17, 18, 19, 20, 21, DEALER_NATURAL];
/// The chance of each of [`RESULTS`].
type DealerOdds = [f64; 7];

/// Returns the index of a dealer's result in [`RESULTS`].
fn result_place(result: u8) -> usize {
    // A natural is coded as 22, so it follows 21.
    usize::from(result.saturating_sub(16))
}

/// Returns the chance of drawing `card` from an infinite deck.
pub fn chance(card: u8) -> f64 {
    if card == 10 { 4.0 / 13.0 } else { 1.0 / 13.0 }
}

/// Yields all ordered pairs of card values.
pub fn two_cards() -> impl Iterator<Item = [u8; 2]> + Clone {
    (1..=10).flat_map(|first| (1..=10).map(move |second| [first, second]))
}

/// Yields each unordered pair of card values, with its chance from an infinite deck.
pub fn unordered_cards() -> impl Iterator<Item = ([u8; 2], f64)> {
    let weighted =
        |[a, b]: [u8; 2]| ([a, b], chance(a) * chance(b) * if a < b { 2.0 } else { 1.0 });
    two_cards().filter(|[a, b]| a <= b).map(weighted)
}
