//! Plays one blackjack hand at a time under the open-hands rules. The portable simulator uses it
//! for every hand, and the vector simulator for those that it cannot finish.
//!
//! In *open hands*, the deck is infinite, both dealer cards are face up, the player only hits or
//! stands, and ties lose.

use super::{Hits, player_result};
use crate::problems::blackjack::cards::{DEALER, Deal, PLAYER, SeededCards};
use crate::problems::blackjack::hand::Hand;

/// A strategy, and the seeded cards that it plays.
pub struct OpenHandsPlayer<'a> {
    /// For each hand of the dealer, a bit for each total on which the player hits.
    pub table: &'a Hits,
    pub cards: SeededCards,
}

impl<'a> OpenHandsPlayer<'a> {
    pub fn new(table: &'a Hits, seed: u64) -> Self {
        Self { table, cards: SeededCards::new(seed) }
    }

    /// Plays hand number `hand`, and returns whether the player wins. `deal` holds the cards that
    /// were dealt in advance for the hand's batch.
    pub fn wins(&self, deal: &Deal, hand: u64) -> bool {
        // Makes a function that draws the next card of the dealer or of the player.
        let seat = |seat| {
            let mut draws = 0;
            move || {
                draws += 1;
                self.cards.card(deal, hand, seat, draws - 1)
            }
        };
        let (mut dealer_card, mut player_card) = (seat(DEALER), seat(PLAYER));
        let dealer = Hand::default().with(dealer_card()).with(dealer_card());
        let player = Hand::default().with(player_card()).with(player_card());
        // A bust is a result of zero, so a player who busts loses even if the dealer does too.
        player_result(self.table.0[dealer.column()], player, player_card)
            > dealer.dealer_result(dealer_card)
    }
}
