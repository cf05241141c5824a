//! Exact win rates, by dynamic programming over the player's hands.

use std::sync::LazyLock;

use super::Table;
use super::hand::{COLUMNS, Hand, RANKS, ROWS};

/// Differences below this are rounding: some decisions are worth exactly the same either way.
const ROUNDING: f64 = 1e-14;

struct Odds {
    /// The chance of being dealt each row.
    dealt: [f64; ROWS],
    /// The chance to win by standing, by column and row.
    standing: [[f64; ROWS]; COLUMNS],
    /// The row after a card of each value, or `ROWS` for a bust.
    next: [[u8; 10]; ROWS],
    /// The rows, each after all that a card can lead to.
    order: Vec<usize>,
}

static ODDS: LazyLock<Odds> = LazyLock::new(|| {
    let mut dealt = [0.0; ROWS];
    for first in RANKS {
        for second in RANKS {
            dealt[Hand::default().with(first).with(second).row()] += 1.0;
        }
    }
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
    // Hard 21 to 11, soft 21 to 12, hard 10 to 4.
    let order = (7..18).rev().chain((18..ROWS).rev()).chain((0..7).rev()).collect();
    Odds { dealt: dealt.map(|count| count / 169.0), standing, next, order }
});

static OPTIMUM: LazyLock<(Table, f64)> = LazyLock::new(|| {
    let mut table = Table([0; COLUMNS]);
    for (column, hits) in table.0.iter_mut().enumerate() {
        values(column, |row, hitting, standing| {
            *hits |= u32::from(hitting > standing + ROUNDING) << row;
            *hits >> row & 1 == 1
        });
    }
    let best = win_rate(&table);
    (table, best)
});

/// The chance of each [`Hand::dealer_result`].
fn dealer_results(hand: Hand) -> [f64; 22] {
    let mut results = [0.0; 22];
    // A card always raises the sum with aces as 1, so rows in rising order see all their mass.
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

/// The chance to win from each row. `hits` gets a row and its chances by hitting and by standing.
#[inline]
fn values(column: usize, mut hits: impl FnMut(usize, f64, f64) -> bool) -> [f64; 32] {
    let odds = &*ODDS;
    let mut values = [0.0; 32];
    for &row in &odds.order {
        let after = odds.next[row].map(|next| values[usize::from(next) % 32]);
        let low = ((after[8] + after[7]) + (after[6] + after[5])) + (after[4] + after[3]);
        let hitting = (4.0 * after[9] + low + after[2] + after[1] + after[0]) * (1.0 / 13.0);
        let standing = odds.standing[column][row];
        values[row] =
            std::hint::select_unpredictable(hits(row, hitting, standing), hitting, standing);
    }
    values
}

/// The chance of being dealt `row` against `column`.
pub(super) fn chance_of_deal(column: usize, row: usize) -> f64 {
    ODDS.dealt[Hand::of_column(column).row()] * ODDS.dealt[row]
}

/// The part of the win rate that comes from one column.
pub(super) fn column_wins(column: usize, hits: u32) -> f64 {
    let values = values(column, |row, _, _| hits >> row & 1 == 1);
    let wins: f64 = ODDS.dealt.iter().zip(values).map(|(dealt, value)| dealt * value).sum();
    ODDS.dealt[Hand::of_column(column).row()] * wins
}

pub fn win_rate(table: &Table) -> f64 {
    table.0.iter().enumerate().map(|(column, &hits)| column_wins(column, hits)).sum()
}

pub fn optimum() -> &'static Table {
    &OPTIMUM.0
}

/// The ev that `table` gives away against the optimum.
pub fn regret(table: &Table) -> f64 {
    lost_ev(OPTIMUM.1 - win_rate(table))
}

/// The ev that the optimum would lose by making this one decision as `table` does.
pub(super) fn cell_regret(table: &Table, column: usize, row: usize) -> f64 {
    let best = optimum().0[column];
    let changed = best ^ ((best ^ table.0[column]) & 1 << row);
    lost_ev(column_wins(column, best) - column_wins(column, changed))
}

fn lost_ev(lost_wins: f64) -> f64 {
    if lost_wins < ROUNDING { 0.0 } else { 2.0 * lost_wins }
}
