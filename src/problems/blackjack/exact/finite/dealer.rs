//! Computes the chances of a blackjack dealer's results when given cards are out of a finite shoe.
//!
//! All orders of the same cards are equally likely. So the ways in which the dealer can finish are
//! listed once as sets of cards, each with its number of orders, and the chance of a result is a
//! sum over a few hundred sets. This is the method of Eric Farmer's analyser. It is where the exact
//! values take most of their time, so it is done for many hands of the player at once. Half of the
//! sets are busts. These are left out, since a bust has whatever chance the other results leave.

use std::collections::BTreeMap;

use super::cards::{CardSet, Unseen};
use crate::problems::blackjack::exact::{DealerOdds, RESULTS, result_place};
use crate::problems::blackjack::hand::Hand;
use crate::problems::blackjack::rules::{DEALER_NATURAL, Rules};

/// More cards than a dealer can draw.
const MOST_DRAWN: usize = 14;
/// The index of a bust in `RESULTS`.
const BUST: usize = 0;
/// The number of hands that are computed at once, so that the compiler can use vector instructions.
const LANES: usize = 32;

/// One number for each of the hands that are computed at once.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Lanes([f64; LANES]);

impl Lanes {
    #[inline(always)]
    fn from_fn(value: impl Fn(usize) -> f64) -> Self {
        let mut lanes = [0.0; LANES];
        lanes.iter_mut().enumerate().for_each(|(lane, place)| *place = value(lane));
        Self(lanes)
    }
}

/// A set of drawn cards that ends the dealer's hand.
struct Ending {
    /// The index of the result in `RESULTS`.
    result: usize,
    /// The number of orders in which the dealer would draw all of the cards.
    orders: f64,
    /// The cards in rising order. Each is the index of its value, with the number of cards of that
    /// value before it.
    cards: Vec<(usize, usize)>,
    /// How many of the first cards are those of the previous ending too, not counting the last card
    /// of either. Their product need not be computed again.
    shared: usize,
}

/// All ways in which the dealer can finish one starting hand without a bust.
pub struct Dealer {
    endings: Vec<Ending>,
}

impl Dealer {
    pub fn new(rules: &Rules, shown: CardSet) -> Self {
        // The number of orders of each set of drawn cards, for the sets of one size at a time.
        let mut drawing = BTreeMap::from([(CardSet::default(), 1.0)]);
        let mut finished = BTreeMap::new();
        while !drawing.is_empty() {
            for (drawn, orders) in std::mem::take(&mut drawing) {
                let hand = drawn.cards().fold(shown.hand(), Hand::with);
                if rules.dealer_draws(hand) {
                    (1..=10).for_each(|card| {
                        *drawing.entry(drawn.with(card, 1)).or_default() += orders
                    });
                    continue;
                }
                let is_natural = shown.size() + drawn.size() == 2 && hand.total() == 21;
                let result = if is_natural { DEALER_NATURAL } else { hand.result() };
                finished.insert(drawn, (result_place(result), orders));
            }
        }
        finished.retain(|_, (result, _)| *result != BUST);
        let mut endings: Vec<Ending> = Vec::new();
        for (drawn, (result, orders)) in finished {
            let of_value = |index| (0..drawn.0[index]).map(move |before| (index, before.into()));
            let cards: Vec<(usize, usize)> = (0..10).flat_map(of_value).collect();
            let previous = endings.last().map_or(&[][..], |ending| &ending.cards);
            let pairs = all_but_last(previous).iter().zip(all_but_last(&cards));
            let shared = pairs.take_while(|(card, other)| card == other).count();
            endings.push(Ending { result, orders, cards, shared });
        }
        Self { endings }
    }

    /// Returns the dealer's odds for each of the sets `held`, if that set is taken out of `unseen`.
    /// Every instruction set does the same arithmetic, and so gives the same bits.
    pub fn odds(&self, unseen: &Unseen, held: &[CardSet]) -> Vec<DealerOdds> {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            #[target_feature(enable = "avx2")]
            fn with_avx2(dealer: &Dealer, unseen: &Unseen, held: &[CardSet]) -> Vec<DealerOdds> {
                dealer.odds_in_batches(unseen, held)
            }
            // SAFETY: AVX2 has just been detected.
            return unsafe { with_avx2(self, unseen, held) };
        }
        self.odds_in_batches(unseen, held)
    }

    #[inline(always)]
    fn odds_in_batches(&self, unseen: &Unseen, held: &[CardSet]) -> Vec<DealerOdds> {
        let mut odds = Vec::with_capacity(held.len());
        for batch in held.chunks(LANES) {
            let results = self.odds_of_batch(unseen, batch);
            odds.extend((0..batch.len()).map(|lane| results.each_ref().map(|of| of.0[lane])));
        }
        odds
    }

    #[inline(always)]
    fn odds_of_batch(&self, unseen: &Unseen, held: &[CardSet]) -> [Lanes; RESULTS.len()] {
        let mut left = unseen.counts.map(|count| Lanes([count; LANES]));
        for (lane, cards) in held.iter().enumerate() {
            for (left, count) in left.iter_mut().zip(cards.0) {
                left.0[lane] -= f64::from(count);
            }
        }
        let size = Lanes::from_fn(|lane| left.iter().map(|left| left.0[lane]).sum());
        // One over the number of ways to draw each number of cards in order.
        let mut inverse = [Lanes([1.0; LANES]); MOST_DRAWN];
        for count in 1..MOST_DRAWN {
            inverse[count] = Lanes::from_fn(|lane| {
                inverse[count - 1].0[lane] / (size.0[lane] + 1.0 - count as f64)
            });
        }
        // The number of ways to draw so many of the current ending's first cards.
        let mut ways = [Lanes([1.0; LANES]); MOST_DRAWN];
        let mut results = [Lanes([0.0; LANES]); RESULTS.len()];
        for Ending { result, orders, cards, shared } in &self.endings {
            let Some((&(last, before_last), first)) = cards.split_last() else {
                // The dealer stands on the two cards that are shown.
                results[*result] = Lanes([1.0; LANES]);
                continue;
            };
            for (depth, &(card, before)) in first.iter().enumerate().skip(*shared) {
                let (so_far, left, before) = (&ways[depth], &left[card], before as f64);
                ways[depth + 1] = Lanes::from_fn(|lane| so_far.0[lane] * (left.0[lane] - before));
            }
            let (so_far, left, before) = (&ways[first.len()], &left[last], before_last as f64);
            let (inverse, sum) = (&inverse[cards.len()], &mut results[*result]);
            for lane in 0..LANES {
                let ways = so_far.0[lane] * (left.0[lane] - before);
                sum.0[lane] += orders * ways * inverse.0[lane];
            }
        }
        results[BUST] =
            Lanes::from_fn(|lane| results.iter().fold(1.0, |rest, result| rest - result.0[lane]));
        results
    }
}

fn all_but_last<T>(items: &[T]) -> &[T] {
    &items[..items.len().saturating_sub(1)]
}
