//! Computes exact values of a blackjack strategy on a freshly shuffled finite shoe, for strategies
//! that only hit or stand. The cards that the player holds change the dealer's odds, so every set
//! of cards is a separate state.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked.

use std::collections::BTreeMap;

use super::{DealerOdds, RESULTS, ROUNDING, result_place, unordered_cards};
use crate::problems::blackjack::hand::{Hand, rows_backwards};
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules};
use crate::problems::blackjack::table::{DecisionTable, TableAction, first_row};

/// The number of cards of each value, from the ace to the ten.
type CardCounts = [u8; 10];
/// Stands for the state after a card that busts the player.
const BUST: u16 = u16::MAX;

/// A set of cards that the player can hold.
struct State {
    cards: CardCounts,
    /// The number of cards.
    size: usize,
    /// The row of the table that decides for these cards.
    row: usize,
    total: u8,
    natural: bool,
    /// The index of the state after one more card of each value, or `BUST`.
    next: [u16; 10],
}

/// One card or pair of cards that the dealer can show.
struct DealerStart {
    column: usize,
    chance: f64,
    /// The number of cards of each value that are left without the dealer's.
    shoe: [f64; 10],
    /// For each state: the ev and the chance of a win by standing.
    standing: Vec<[f64; 2]>,
}

/// The evaluator for one set of rules. All that does not depend on the strategy is precomputed.
pub struct Finite {
    /// All states in order of size, so each comes before those that it leads to. The first is the
    /// empty hand.
    states: Vec<State>,
    starts: Vec<DealerStart>,
}

impl Finite {
    pub fn new(rules: &Rules) -> Self {
        let states = states(rules);
        let shown: Vec<Vec<u8>> = match rules.both_cards_up {
            true => unordered_cards().map(|(cards, _)| cards.into()).collect(),
            false => (1..=10).map(|card| vec![card]).collect(),
        };
        let start = |cards: &Vec<u8>| {
            let mut shoe: [f64; 10] = std::array::from_fn(|index| {
                // A deck has four cards of each value, but sixteen that are worth ten.
                f64::from(rules.decks) * if index == 9 { 16.0 } else { 4.0 }
            });
            // Two different cards can come in either order.
            let mut chance = if cards.len() == 2 && cards[0] != cards[1] { 2.0 } else { 1.0 };
            for &card in cards {
                chance *= shoe[usize::from(card) - 1] / shoe.iter().sum::<f64>();
                shoe[usize::from(card) - 1] -= 1.0;
            }
            let endings = dealer_endings(rules, cards);
            let standing = states
                .iter()
                .map(|state| stand(rules, state, &dealer_results(&endings, shoe, &state.cards)))
                .collect();
            DealerStart {
                column: rules.column(cards[0], cards[cards.len() - 1]),
                chance,
                shoe,
                standing,
            }
        };
        Self { starts: shown.iter().map(start).collect(), states }
    }

    /// Returns what a column with these `actions` contributes to the ev and to the win rate.
    pub fn column(&self, column: usize, actions: &[TableAction]) -> [f64; 2] {
        let mut total = [0.0; 2];
        for start in self.starts.iter().filter(|start| start.column == column) {
            let size: f64 = start.shoe.iter().sum();
            // The chance of reaching each state, which is pushed forward to larger hands.
            let mut reach = vec![0.0; self.states.len()];
            reach[0] = start.chance;
            for (index, state) in self.states.iter().enumerate() {
                let chance_here = reach[index];
                // The first two cards are always drawn. After that the player stands on a natural,
                // or where the table says so.
                if chance_here == 0.0 {
                    continue;
                } else if state.size >= 2 && (state.natural || !actions[state.row].hits()) {
                    total =
                        [0, 1].map(|part| total[part] + chance_here * start.standing[index][part]);
                    continue;
                }
                for (card, &next) in state.next.iter().enumerate() {
                    let chance = chance_here * (start.shoe[card] - f64::from(state.cards[card]))
                        / (size - state.size as f64);
                    if next == BUST {
                        // A bust loses the stake, and adds nothing to the win rate.
                        total[0] -= chance
                    } else {
                        reach[usize::from(next)] += chance
                    }
                }
            }
        }
        total
    }

    /// Flips single decisions of `table` between hit and stand until no flip raises the ev.
    pub fn improve(&self, mut table: DecisionTable) -> DecisionTable {
        for column in 0..table.actions.len() / table.rows {
            let actions = table.column_mut(column);
            let mut best = self.column(column, actions)[0];
            let mut improves = |row: usize| {
                let before = actions[row];
                actions[row] = if before.hits() { TableAction::Stand } else { TableAction::Hit };
                let value = self.column(column, actions)[0];
                let gains = value > best + ROUNDING;
                if gains {
                    best = value
                } else {
                    actions[row] = before
                }
                gains
            };
            while rows_backwards().filter(|&row| improves(row)).count() > 0 {}
        }
        table
    }
}

/// Lists every set of cards that is not bust, breadth first. It ignores how many the shoe holds.
fn states(rules: &Rules) -> Vec<State> {
    let mut held: Vec<(CardCounts, Vec<u8>)> = vec![([0; 10], Vec::new())];
    let (mut index_of_cards, mut states) = (BTreeMap::new(), Vec::new());
    while let Some((cards, list)) = held.get(states.len()).cloned() {
        let hand = list.iter().copied().fold(Hand::default(), Hand::with);
        let next = std::array::from_fn(|index| {
            let (mut more, card) = (cards, index as u8 + 1);
            more[index] += 1;
            if hand.with(card).is_bust() {
                return BUST;
            }
            *index_of_cards.entry(more).or_insert_with(|| {
                held.push((more, [&list[..], &[card]].concat()));
                held.len() as u16 - 1
            })
        });
        let (row, natural) = match list[..] {
            // No decision is made on fewer than two cards, so the row is never read.
            [] | [_] => (0, false),
            [first, second] => (first_row(rules, [first, second]), rules.is_natural(first, second)),
            _ => (hand.row(), false),
        };
        states.push(State { cards, size: list.len(), row, total: hand.total(), natural, next });
    }
    states
}

/// A set of drawn cards that ends the dealer's hand. It consists of the index of the result in
/// `RESULTS`, the number of orders in which the cards can be drawn, and the cards. Each card is the
/// index of its value, with the number of cards of that value listed before it.
type DealerEnding = (usize, f64, Vec<(usize, f64)>);

/// Lists all sets of cards with which the dealer can finish a hand that starts with `shown`.
fn dealer_endings(rules: &Rules, shown: &[u8]) -> Vec<DealerEnding> {
    fn draw(
        rules: &Rules,
        hand: Hand,
        size: usize,
        drawn: CardCounts,
        found: &mut BTreeMap<CardCounts, (usize, f64)>,
    ) {
        if rules.dealer_draws(hand) {
            for card in 0..10 {
                let mut more = drawn;
                more[card] += 1;
                draw(rules, hand.with(card as u8 + 1), size + 1, more, found);
            }
            return;
        }
        let result = if size == 2 && hand.total() == 21 { DEALER_NATURAL } else { hand.result() };
        found.entry(drawn).or_insert((result_place(result), 0.0)).1 += 1.0;
    }
    let mut found = BTreeMap::new();
    draw(
        rules,
        shown.iter().copied().fold(Hand::default(), Hand::with),
        shown.len(),
        [0; 10],
        &mut found,
    );
    let listed = |drawn: CardCounts| {
        (0..10).flat_map(|card| (0..drawn[card]).map(move |before| (card, before.into()))).collect()
    };
    found.into_iter().map(|(drawn, (place, orders))| (place, orders, listed(drawn))).collect()
}

/// Returns the chance of each dealer result when the player's cards `held` are out of `shoe`.
fn dealer_results(endings: &[DealerEnding], shoe: [f64; 10], held: &CardCounts) -> DealerOdds {
    let left: [f64; 10] = std::array::from_fn(|card| shoe[card] - f64::from(held[card]));
    let size: f64 = left.iter().sum();
    // One over the number of ways to draw each number of cards in order.
    let mut inverse = [1.0; 16];
    for count in 1..inverse.len() {
        inverse[count] = inverse[count - 1] / (size + 1.0 - count as f64);
    }
    let mut results = [0.0; 7];
    for (place, orders, cards) in endings {
        let ways: f64 = cards.iter().map(|&(card, before)| left[card] - before).product();
        results[*place] += orders * ways * inverse[cards.len()];
    }
    results
}

/// Returns the ev and the chance of a win if the player stands in `state`.
fn stand(rules: &Rules, state: &State, results: &DealerOdds) -> [f64; 2] {
    RESULTS.iter().zip(results).fold([0.0; 2], |[ev, wins], (&dealer, chance)| {
        let payoff = if state.natural {
            rules.settle_natural(dealer)
        } else {
            // `settle` gives whole stakes.
            Payoff::Halves(2 * rules.settle(state.total, dealer))
        };
        [ev + chance * rules.units(payoff), wins + chance * f64::from(rules.units(payoff) > 0.0)]
    })
}
