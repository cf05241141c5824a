//! A blackjack hand, and its index in a strategy table.
//!
//! A table has a row for each total of the player. If both dealer cards are up, it has a column for
//! each total of the dealer. A card is its value from 1 (an ace) to 10, and a hand is *soft* if it
//! counts an ace as 11.

use std::fmt;

/// The number of rows for the player's totals: hard 4 to 21, then soft 12 to 21.
pub const ROWS: usize = 28;
/// The number of columns for the dealer's two cards. They are like the rows, but lack hard 21.
pub const COLUMNS: usize = 27;
/// The row of hard 21, which is the last hard one.
pub const HARD_21: usize = 17;

/// The value of each of the thirteen ranks, an ace as 1.
pub const RANKS: [u8; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hand {
    /// The sum with every ace as 1.
    low: u8,
    has_ace: bool,
}

/// Yields the rows such that each comes after all rows that another card can lead to: hard 21 to
/// 11, soft 21 to 12, hard 10 to 4.
pub fn rows_backwards() -> impl Iterator<Item = usize> {
    (7..18).rev().chain((18..ROWS).rev()).chain((0..7).rev())
}

impl Hand {
    #[inline]
    pub fn of(first: u8, second: u8) -> Self {
        Self::default().with(first).with(second)
    }

    /// Returns the total, or zero for a bust.
    #[inline]
    pub fn result(self) -> u8 {
        if self.is_bust() { 0 } else { self.total() }
    }

    #[inline]
    pub fn with(self, card: u8) -> Self {
        Self { low: self.low + card, has_ace: self.has_ace | (card == 1) }
    }

    #[inline]
    pub fn is_soft(self) -> bool {
        self.has_ace & (self.low <= 11)
    }

    #[inline]
    pub fn total(self) -> u8 {
        self.low + 10 * u8::from(self.is_soft())
    }

    #[inline]
    pub fn is_bust(self) -> bool {
        self.low > 21
    }

    /// Returns the row of a hand of two or more cards that is not bust.
    #[inline]
    pub fn row(self) -> usize {
        // Hard 4 is row 0. Soft 12 has a `low` of 2, and is row 18.
        usize::from(self.low + 20 * u8::from(self.is_soft()) - 4)
    }

    /// Returns the column of a dealer's hand of two cards.
    #[inline]
    pub fn column(self) -> usize {
        // Two cards cannot make hard 21, so the soft hands move up by one.
        self.row() - usize::from(self.is_soft())
    }

    #[inline]
    pub fn of_row(row: usize) -> Self {
        let has_ace = row > HARD_21;
        Self { low: row as u8 + 4 - 20 * u8::from(has_ace), has_ace }
    }

    #[inline]
    pub fn of_column(column: usize) -> Self {
        Self::of_row(column + usize::from(column >= HARD_21))
    }

    /// Plays the hand as a dealer who stands on every 17, and returns the total, or zero for a
    /// bust.
    #[inline]
    pub fn dealer_result(mut self, mut draw: impl FnMut() -> u8) -> u8 {
        while self.total() < 17 {
            self = self.with(draw());
        }
        self.result()
    }
}

impl fmt::Display for Hand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", if self.is_soft() { "soft" } else { "hard" }, self.total())
    }
}
