//! Lists the hands that a blackjack player can hold. In a finite shoe the cards in a hand change
//! the odds of all later ones, so each set of cards is a hand of its own, even if another has the
//! same total. There are about 3,000.

use std::collections::HashMap;

use super::cards::CardSet;
use crate::problems::blackjack::hand::Hand;
use crate::problems::blackjack::rules::Rules;
use crate::problems::blackjack::table::first_row;

/// Stands for the hand after a card that busts the player, or that the shoe does not have.
pub const BUST: u16 = u16::MAX;

pub struct HeldCards {
    pub cards: CardSet,
    /// The number of cards.
    pub size: usize,
    pub hand: Hand,
    /// The two cards, if there are just two.
    pub first_two: Option<[u8; 2]>,
    /// The row of a strategy's table that decides for these cards.
    pub row: usize,
    pub is_natural: bool,
    /// The index of the hand after one more card of each value, or `BUST`.
    pub next: [u16; 10],
}

/// Lists every set of cards from the shoe that is not bust, in order of size. So each comes before
/// those that it leads to, and the first is the empty hand.
pub fn all_hands(rules: &Rules) -> Vec<HeldCards> {
    let shoe = CardSet::shoe(rules.decks);
    let mut found = vec![CardSet::default()];
    let (mut index_of_cards, mut hands) = (HashMap::new(), Vec::new());
    while let Some(&cards) = found.get(hands.len()) {
        let (hand, size) = (cards.hand(), cards.size());
        let next = std::array::from_fn(|index| {
            let card = index as u8 + 1;
            if hand.with(card).is_bust() || cards.count(card) == shoe.count(card) {
                return BUST;
            }
            *index_of_cards.entry(cards.with(card, 1)).or_insert_with_key(|&more| {
                found.push(more);
                found.len() as u16 - 1
            })
        });
        let first_two = <[u8; 2]>::try_from(Vec::from_iter(cards.cards())).ok();
        let row = match first_two {
            Some(two) => first_row(rules, two),
            // No decision is made on fewer than two cards, so the row is never read.
            None if size < 2 => 0,
            None => hand.row(),
        };
        let is_natural = first_two.is_some_and(|[first, second]| rules.is_natural(first, second));
        hands.push(HeldCards { cards, size, hand, first_two, row, is_natural, next });
    }
    hands
}

/// Returns the index of the hand with these `cards`, unless it is bust or the shoe lacks them.
#[inline]
pub fn find(hands: &[HeldCards], cards: &[u8]) -> Option<usize> {
    cards.iter().try_fold(0, |index: usize, &card| {
        let next = hands[index].next[usize::from(card) - 1];
        (next != BUST).then_some(usize::from(next))
    })
}
