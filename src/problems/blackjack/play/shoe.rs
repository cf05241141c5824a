//! A blackjack shoe, from which the simulators draw cards without replacement. A card is its value
//! from 1 (an ace) to 10.

use crate::rng::derive;

/// The cards that are left. An infinite deck is thirteen cards that are never removed.
#[derive(Clone, Copy)]
pub struct Shoe {
    /// Cumulative counts: `bounds[i]` is the number of cards with a value of at most `i + 1`.
    pub bounds: [u16; 10],
    /// The number of decks, or zero for an infinite deck.
    decks: u8,
}

impl Shoe {
    pub fn new(decks: u8) -> Self {
        let cards_per_rank = (4 * u16::from(decks)).max(1);
        // Four of the 13 ranks are worth ten.
        Self { bounds: [1, 2, 3, 4, 5, 6, 7, 8, 9, 13].map(|ranks| ranks * cards_per_rank), decks }
    }

    pub fn size(&self) -> u16 {
        self.bounds[9]
    }

    /// Returns the chance that the next card is `card`.
    pub fn chance(&self, card: u8) -> f64 {
        let below = usize::from(card).checked_sub(2).map_or(0, |index| self.bounds[index]);
        f64::from(self.bounds[usize::from(card) - 1] - below) / f64::from(self.size())
    }

    #[inline]
    pub fn remove(&mut self, card: u8) {
        for (value, bound) in (1..).zip(&mut self.bounds) {
            *bound -= u16::from(value >= card && self.decks > 0);
        }
    }

    /// Draws and removes a card, chosen by random word number `index` of the stream `key`. With 64
    /// bits, the bias is below 2^-55. A shoe that runs out within a round is replaced by a full
    /// one.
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
