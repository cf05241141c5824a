//! Computes the exact win rate of a blackjack strategy under the open-hands rules, by dynamic
//! programming over the player's hands.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose. A strategy has a *column* for each hand of the dealer and a *row* for
//! each total of the player. `hits` is one column, with a bit set for each row in which the player
//! hits.

use std::sync::LazyLock;

use crate::problems::blackjack::hand::{COLUMNS, Hand, RANKS, ROWS, rows_backwards};

/// The precomputed chances that do not depend on the strategy.
struct Odds {
    /// The chance of being dealt each row.
    dealt: [f64; ROWS],
    /// The chance to win by standing, by column and row.
    standing: [[f64; ROWS]; COLUMNS],
    /// The row after a card of each value, or `ROWS` for a bust.
    next: [[u8; 10]; ROWS],
    /// The rows, each after all rows that another card can lead to.
    order: Vec<usize>,
}

static ODDS: LazyLock<Odds> = LazyLock::new(|| {
    let mut dealt = [0.0; ROWS];
    for first in RANKS {
        for second in RANKS {
            dealt[Hand::default().with(first).with(second).row()] += 1.0;
        }
    }
    // Standing wins against a bust, at index zero, and against every lower total.
    let standing = std::array::from_fn(|column| {
        let results = dealer_results(Hand::of_column(column));
        std::array::from_fn(|row| results[..Hand::of_row(row).total().into()].iter().sum())
    });
    let next = std::array::from_fn(|row| {
        std::array::from_fn(|card| match Hand::of_row(row).with(card as u8 + 1) {
            hand if hand.is_bust() => ROWS as u8,
            hand => hand.row() as u8,
        })
    });
    let order = rows_backwards().collect();
    // There are 13 times 13 pairs of ranks.
    Odds { dealt: dealt.map(|count| count / 169.0), standing, next, order }
});

/// Returns the chance of each final total of a dealer who starts with `hand`. Index zero is a bust.
fn dealer_results(hand: Hand) -> [f64; 22] {
    let mut results = [0.0; 22];
    // `pending` is the chance of reaching each row. The rows are visited such that each comes after
    // all that lead to it: hard 4 to 10, the soft hands, hard 11 to 21.
    let mut pending = [0.0; ROWS];
    pending[hand.row()] = 1.0;
    for row in (0..7).chain(18..ROWS).chain(7..18) {
        let (hand, chance) = (Hand::of_row(row), pending[row]);
        if hand.total() >= 17 {
            results[usize::from(hand.total())] += chance;
            continue;
        }
        for next in RANKS.map(|card| hand.with(card)) {
            *(if next.is_bust() { &mut results[0] } else { &mut pending[next.row()] }) +=
                chance / 13.0;
        }
    }
    results
}

/// Returns the chance to win from each row. The entry at `ROWS`, for a bust, stays zero.
#[inline]
fn values(column: usize, hits: u32) -> [f64; 32] {
    let odds = &*ODDS;
    let mut values = [0.0; 32];
    for &row in &odds.order {
        // The remainder changes nothing, but lets the compiler drop the bounds check.
        let after = odds.next[row].map(|next| values[usize::from(next) % 32]);
        // `after[i]` follows a card of value i + 1. Four of the 13 ranks are worth ten.
        let fours_to_nines =
            ((after[8] + after[7]) + (after[6] + after[5])) + (after[4] + after[3]);
        let hitting =
            (4.0 * after[9] + fours_to_nines + after[2] + after[1] + after[0]) * (1.0 / 13.0);
        let standing = odds.standing[column][row];
        values[row] = std::hint::select_unpredictable(hits >> row & 1 == 1, hitting, standing);
    }
    values
}

/// Returns the chance that a round starts in `row` and `column`.
pub fn chance_of_deal(column: usize, row: usize) -> f64 {
    ODDS.dealt[Hand::of_column(column).row()] * ODDS.dealt[row]
}

/// Returns what one column contributes to the win rate.
pub fn column_wins(column: usize, hits: u32) -> f64 {
    let values = values(column, hits);
    let wins: f64 = ODDS.dealt.iter().zip(values).map(|(dealt, value)| dealt * value).sum();
    ODDS.dealt[Hand::of_column(column).row()] * wins
}
