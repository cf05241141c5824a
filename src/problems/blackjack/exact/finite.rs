//! A freshly shuffled shoe, for tables that only hit or stand. The cards that the player holds
//! change the dealer's odds, so every set of cards is a state of its own.

use std::collections::BTreeMap;

use super::{RESULTS, ROUNDING, Results, result_place, unordered_cards};
use crate::problems::blackjack::hand::{Hand, rows_backwards};
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules};
use crate::problems::blackjack::table::{Action, Table, first_row};

/// How many cards of each value, from the ace.
type Cards = [u8; 10];
const BUST: u16 = u16::MAX;

/// A set of cards that the player can hold.
struct State {
    cards: Cards,
    size: usize,
    /// The row that decides for it.
    row: usize,
    total: u8,
    natural: bool,
    /// The state after each further card.
    next: [u16; 10],
}

/// What the dealer shows: one card, or two.
struct Start {
    column: usize,
    chance: f64,
    /// The shoe without those cards.
    shoe: [f64; 10],
    /// For each state: the ev and the chance of a win by standing.
    standing: Vec<[f64; 2]>,
}

pub struct Finite {
    /// By size, the empty hand first.
    states: Vec<State>,
    starts: Vec<Start>,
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
                f64::from(rules.decks) * if index == 9 { 16.0 } else { 4.0 }
            });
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
            Start { column: rules.column(cards[0], cards[cards.len() - 1]), chance, shoe, standing }
        };
        Self { starts: shown.iter().map(start).collect(), states }
    }

    /// A column's part of the ev and of the win rate.
    pub fn column(&self, column: usize, actions: &[Action]) -> [f64; 2] {
        let mut total = [0.0; 2];
        for start in self.starts.iter().filter(|start| start.column == column) {
            let size: f64 = start.shoe.iter().sum();
            let mut reach = vec![0.0; self.states.len()];
            reach[0] = start.chance;
            for (index, state) in self.states.iter().enumerate() {
                let here = reach[index];
                if here == 0.0 {
                    continue;
                } else if state.size >= 2 && (state.natural || !actions[state.row].hits()) {
                    total = [0, 1].map(|part| total[part] + here * start.standing[index][part]);
                    continue;
                }
                for (card, &next) in state.next.iter().enumerate() {
                    let chance = here * (start.shoe[card] - f64::from(state.cards[card]))
                        / (size - state.size as f64);
                    if next == BUST {
                        total[0] -= chance
                    } else {
                        reach[usize::from(next)] += chance
                    }
                }
            }
        }
        total
    }

    /// Changes single decisions of `table` while any change gains.
    pub fn improve(&self, mut table: Table) -> Table {
        for column in 0..table.actions.len() / table.rows {
            let actions = table.column_mut(column);
            let mut best = self.column(column, actions)[0];
            let mut improves = |row: usize| {
                let before = actions[row];
                actions[row] = if before.hits() { Action::Stand } else { Action::Hit };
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

fn states(rules: &Rules) -> Vec<State> {
    let mut held: Vec<(Cards, Vec<u8>)> = vec![([0; 10], Vec::new())];
    let (mut places, mut states) = (BTreeMap::new(), Vec::new());
    while let Some((cards, list)) = held.get(states.len()).cloned() {
        let hand = list.iter().copied().fold(Hand::default(), Hand::with);
        let next = std::array::from_fn(|index| {
            let (mut more, card) = (cards, index as u8 + 1);
            more[index] += 1;
            if hand.with(card).is_bust() {
                return BUST;
            }
            *places.entry(more).or_insert_with(|| {
                held.push((more, [&list[..], &[card]].concat()));
                held.len() as u16 - 1
            })
        });
        let (row, natural) = match list[..] {
            [] | [_] => (0, false),
            [first, second] => (first_row(rules, [first, second]), rules.is_natural(first, second)),
            _ => (hand.row(), false),
        };
        states.push(State { cards, size: list.len(), row, total: hand.total(), natural, next });
    }
    states
}

/// A set of cards that ends the dealer's hand: the place of its result, the orders in which it
/// can come, and each card with the number of its like before it.
type Ending = (usize, f64, Vec<(usize, f64)>);

fn dealer_endings(rules: &Rules, shown: &[u8]) -> Vec<Ending> {
    fn draw(
        rules: &Rules,
        hand: Hand,
        size: usize,
        drawn: Cards,
        found: &mut BTreeMap<Cards, (usize, f64)>,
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
    let listed = |drawn: Cards| {
        (0..10).flat_map(|card| (0..drawn[card]).map(move |before| (card, before.into()))).collect()
    };
    found.into_iter().map(|(drawn, (place, orders))| (place, orders, listed(drawn))).collect()
}

fn dealer_results(endings: &[Ending], shoe: [f64; 10], held: &Cards) -> Results {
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

fn stand(rules: &Rules, state: &State, results: &Results) -> [f64; 2] {
    RESULTS.iter().zip(results).fold([0.0; 2], |[ev, wins], (&dealer, chance)| {
        let payoff = if state.natural {
            rules.settle_natural(dealer)
        } else {
            Payoff::Halves(2 * rules.settle(state.total, dealer))
        };
        [ev + chance * rules.units(payoff), wins + chance * f64::from(rules.units(payoff) > 0.0)]
    })
}
