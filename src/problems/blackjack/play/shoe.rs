//! Drawing without replacement.

use crate::rng::derive;

/// The cards left, as the number that are at most an ace, a 2, ... a 10. An infinite deck is
/// thirteen cards that never run out.
#[derive(Clone, Copy)]
pub struct Shoe {
    pub bounds: [u16; 10],
    decks: u8,
}

impl Shoe {
    pub fn new(decks: u8) -> Self {
        let each = (4 * u16::from(decks)).max(1);
        Self { bounds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 13].map(|ranks| ranks * each), decks }
    }

    pub fn size(&self) -> u16 {
        self.bounds[9]
    }

    #[inline]
    pub fn remove(&mut self, card: u8) {
        for (value, bound) in (1..).zip(&mut self.bounds) {
            *bound -= u16::from(value >= card && self.decks > 0);
        }
    }

    /// The card at the address `key`, `index`. With 64 bits, the bias is below 2^-55. A shoe that
    /// runs out within a round is replaced.
    #[inline]
    pub fn draw(&mut self, key: u64, index: u64) -> u8 {
        if self.size() == 0 {
            *self = Self::new(self.decks);
        }
        let place = ((u128::from(derive(key, index)) * u128::from(self.size())) >> 64) as u16;
        let card = 1 + self.bounds.iter().map(|&bound| u8::from(bound <= place)).sum::<u8>();
        self.remove(card);
        card
    }
}
