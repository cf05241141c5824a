//! Reduces the value of splitting a pair in a finite shoe to the values of single hands.
//!
//! A split hand is played without regard to the other hands. The cards that those draw are then as
//! good as unseen, and do not change its expected value, with one exception. Whether a second card
//! pairs again decides how many hands there are, and tells something about the cards that are left.
//!
//! Let `t` stand for "one more card of the pair's value is out of the shoe". A second card that is
//! known to pair is `t`, and one that is known not to is `1 - t`, since that is any card less the
//! pairing ones. Summing over all ways in which the splitting can go gives a polynomial in `t`. The
//! value of the split is the sum of its coefficients, each times the value of one hand with so many
//! more cards of the pair's value removed.

use std::collections::HashMap;

use super::cards::CardSet;
use super::hands::HeldCards;
use crate::problems::blackjack::rules::Rules;

/// The number of coefficients. With four hands, no term is higher than `t^2 (1 - t)^2`.
const TERMS: usize = 5;

/// The coefficients of `t^0`, `t^1` and so on.
type Polynomial = [f64; TERMS];

/// The two kinds of split hand, which have different polynomials.
#[derive(Clone, Copy)]
pub enum SecondCard {
    Other,
    /// The hand has paired again, but may not be split.
    Pairs,
}

impl SecondCard {
    pub const ALL: [Self; 2] = [Self::Other, Self::Pairs];
}

/// One term of the value of a split hand.
pub struct Term {
    /// The index of the hand among all hands.
    pub hand: usize,
    /// The index in [`Splits::removed`] of the cards that are out of the shoe.
    pub removed: usize,
    pub coefficient: f64,
}

pub struct Splits {
    /// The sets of cards for which the dealer's odds are needed. The first are those of all hands,
    /// in their order.
    pub removed: Vec<CardSet>,
    /// The terms for each pair from aces to tens, and for each kind of second card. The first
    /// kind serves for both if a pair is split only once. There are none if the rules allow no
    /// splitting.
    pub terms: Vec<Vec<Vec<Term>>>,
}

impl Splits {
    pub fn new(rules: &Rules, hands: &[HeldCards]) -> Self {
        let shoe = CardSet::shoe(rules.decks);
        let mut removed: Vec<CardSet> = hands.iter().map(|hand| hand.cards).collect();
        let mut index_of_set: HashMap<CardSet, usize> = removed.iter().copied().zip(0..).collect();
        let mut terms_of = |card: u8, second: SecondCard| {
            let polynomial = polynomials(rules, card)[second as usize];
            let draws = card != 1 || rules.hit_split_aces;
            let can_arise = |held: &HeldCards| {
                held.cards.count(card) > second as u8 && (held.size == 2 || held.size > 2 && draws)
            };
            let mut terms = Vec::new();
            for (hand, held) in hands.iter().enumerate().filter(|(_, held)| can_arise(held)) {
                // The other card of the original pair is always out too.
                for (copies, coefficient) in (1..).zip(polynomial) {
                    let cards = held.cards.with(card, copies);
                    if coefficient != 0.0 && cards.count(card) <= shoe.count(card) {
                        let removed = *index_of_set.entry(cards).or_insert_with(|| {
                            removed.push(cards);
                            removed.len() - 1
                        });
                        terms.push(Term { hand, removed, coefficient });
                    }
                }
            }
            terms
        };
        let of_pair = |card| {
            let kinds = if rules.may_split(card, 2) { 2 } else { 1 };
            SecondCard::ALL[..kinds].iter().map(|&second| terms_of(card, second)).collect()
        };
        let terms = (1..=10).filter(|&card| rules.may_split(card, 1)).map(of_pair).collect();
        Self { removed, terms }
    }
}

/// Returns the polynomial for each kind of second card, if a pair of `card` is split as often as
/// the rules allow.
fn polynomials(rules: &Rules, card: u8) -> [Polynomial; 2] {
    let mut sums = [[0.0; TERMS]; 2];
    // Each entry is the number of second cards so far that have paired, and that have not.
    let mut ways = vec![(0, 0)];
    while let Some((paired, unpaired)) = ways.pop() {
        let hands = 2 + paired;
        let waiting = hands - unpaired;
        if waiting > 0 && rules.may_split(card, hands) {
            ways.extend([(paired + 1, unpaired), (paired, unpaired + 1)]);
            continue;
        }
        // A hand that is still waiting takes any second card.
        for sum in &mut sums {
            add_power(sum, waiting, paired, unpaired);
        }
        // For a hand that has not paired, its own second card is part of the hand.
        if unpaired > 0 {
            add_power(&mut sums[SecondCard::Other as usize], unpaired, paired, unpaired - 1);
        }
    }
    sums
}

/// Adds `factor * t^paired * (1 - t)^unpaired` to `sum`.
fn add_power(sum: &mut Polynomial, factor: u8, paired: u8, unpaired: u8) {
    if factor == 0 {
        return;
    }
    let mut coefficient = f64::from(factor);
    for power in 0..=unpaired {
        sum[usize::from(paired + power)] += coefficient;
        coefficient *= -f64::from(unpaired - power) / f64::from(power + 1);
    }
}
