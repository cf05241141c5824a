//! One open hand at a time, by the plain rules.

use super::{Hits, player_result};
use crate::problems::blackjack::cards::{Cards, DEALER, Deal, PLAYER};
use crate::problems::blackjack::hand::Hand;

pub struct Player<'a> {
    pub table: &'a Hits,
    pub cards: Cards,
}

impl<'a> Player<'a> {
    pub fn new(table: &'a Hits, seed: u64) -> Self {
        Self { table, cards: Cards::new(seed) }
    }

    pub fn wins(&self, deal: &Deal, hand: u64) -> bool {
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
        player_result(self.table.0[dealer.column()], player, player_card)
            > dealer.dealer_result(dealer_card)
    }
}
