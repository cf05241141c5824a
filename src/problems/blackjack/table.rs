//! A strategy: hit or stand, for each hand against each dealer hand.

use std::fmt;

use super::exact;
use super::hand::{COLUMNS, Hand, ROWS};

/// For each column, a bit for each row in which the player hits.
#[derive(Clone, Debug, PartialEq)]
pub struct Table(pub(super) [u32; COLUMNS]);

impl Table {
    pub const NAMES: &[&str] = &["optimal", "basic", "mimic-dealer", "never-bust", "always-stand"];

    pub fn named(name: &str) -> Option<Self> {
        let hits: fn(Hand) -> bool = match name {
            // With an infinite deck, basic strategy is the optimum.
            "optimal" | "basic" => return Some(exact::optimum().clone()),
            "mimic-dealer" => |hand| hand.total() < 17,
            "never-bust" => |hand| hand.total() < if hand.is_soft() { 18 } else { 12 },
            "always-stand" => |_| false,
            _ => return None,
        };
        Some(Self::from_fn(|_, row| hits(Hand::of_row(row))))
    }

    pub(super) fn from_fn(mut hits: impl FnMut(usize, usize) -> bool) -> Self {
        Self(std::array::from_fn(|column| {
            (0..ROWS).fold(0, |bits, row| bits | u32::from(hits(column, row)) << row)
        }))
    }

    #[inline]
    pub(super) fn hits(&self, column: usize, row: usize) -> bool {
        self.0[column] >> row & 1 == 1
    }

    pub(super) fn letter(&self, column: usize, row: usize) -> char {
        if self.hits(column, row) { 'H' } else { 'S' }
    }

    /// Reads what `Display` writes.
    pub fn parse(text: &str) -> Option<Self> {
        let words: Vec<&[u8]> = text.split_whitespace().map(str::as_bytes).collect();
        let valid = |word: &&[u8]| word.len() == ROWS && word.iter().all(|c| b"HS".contains(c));
        (words.len() == COLUMNS && words.iter().all(valid))
            .then(|| Self::from_fn(|column, row| words[column][row] == b'H'))
    }
}

/// A word for each dealer hand, with a letter for each of the player's.
impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |column| (0..ROWS).map(|row| self.letter(column, row)).collect::<String>();
        out.write_str(&(0..COLUMNS).map(word).collect::<Vec<_>>().join(" "))
    }
}

/// The total on which the player stands, or zero for a bust.
#[inline]
pub(super) fn player_result(hits: u32, mut hand: Hand, mut draw: impl FnMut() -> u8) -> u8 {
    while !hand.is_bust() {
        if hits >> hand.row() & 1 == 0 {
            return hand.total();
        }
        hand = hand.with(draw());
    }
    0
}
