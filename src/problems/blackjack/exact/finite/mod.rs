//! Computes exact values of blackjack on a finite shoe that is shuffled before every round, under
//! any rules.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked.
//!
//! - `cards` has sets of cards, and `hands` lists those that the player can hold.
//! - `dealer` gives the dealer's odds when such a set is out of the shoe, and `splits` says which
//!   further sets are needed for split hands.
//! - `start` turns the odds into the worth of standing, and `moves` derives that of other moves.
//! - `optimum` finds the best table.

mod cards;
mod dealer;
mod hands;
mod moves;
mod optimum;
mod splits;
mod start;

use self::cards::CardSet;
use self::hands::{BUST, HeldCards, all_hands, find};
use self::moves::{LaterPlay, MoveWorths};
use self::splits::Splits;
use self::start::DealerStart;
use super::{GivenHand, MoveValue, unordered_cards};
use crate::problems::blackjack::rules::Rules;
use crate::problems::blackjack::table::{PlayerMove, TableAction, first_move, hand_of};

/// What some rounds contribute to the ev and to the win rate.
#[derive(Clone, Copy, Default)]
pub struct Contribution {
    pub ev: f64,
    /// This is NaN if pairs are split. Whether such a round ends with a gain depends on the cards
    /// of all its hands together, and there are too many combinations to count.
    pub wins: f64,
}

impl Contribution {
    fn add(&mut self, chance: f64, [ev, wins]: [f64; 2]) {
        self.ev += chance * ev;
        self.wins += chance * wins;
    }
}

/// The evaluator for one set of rules. All that does not depend on the strategy is precomputed.
pub struct Finite {
    rules: Rules,
    hands: Vec<HeldCards>,
    starts: Vec<DealerStart>,
}

impl Finite {
    pub fn new(rules: &Rules) -> Self {
        let hands = all_hands(rules);
        let splits = Splits::new(rules, &hands);
        let shown: Vec<Vec<u8>> = match rules.both_cards_up {
            true => unordered_cards().map(|(cards, _)| cards.into()).collect(),
            false => (1..=10).map(|card| vec![card]).collect(),
        };
        let start = |cards: &Vec<u8>| DealerStart::new(rules, &hands, &splits, cards);
        Self { rules: rules.clone(), starts: shown.iter().map(start).collect(), hands }
    }

    /// Returns the worths of moves against each start of the dealer that belongs to `column`.
    fn move_worths(&self, column: usize, later: LaterPlay) -> Vec<MoveWorths<'_>> {
        let starts = self.starts.iter().filter(|start| start.column == column);
        starts.map(|start| MoveWorths::new(&self.rules, &self.hands, start, later)).collect()
    }

    /// Sums `worth` over the dealer's starts and the player's first two cards, except naturals. It
    /// is called with the index of the hand and its cards, and gives the worth of one order of them.
    fn sum_over_first_hands(
        &self,
        worths: &[MoveWorths<'_>],
        worth: impl Fn(&MoveWorths<'_>, usize, [u8; 2]) -> f64,
    ) -> f64 {
        let mut sum = 0.0;
        for (hand, held) in self.hands.iter().enumerate().take_while(|(_, held)| held.size <= 2) {
            let Some(cards) = held.first_two.filter(|_| !held.is_natural) else { continue };
            let orders = if cards[0] == cards[1] { 1.0 } else { 2.0 };
            for worths in worths {
                sum += orders * worths.start.chance * worth(worths, hand, cards);
            }
        }
        sum
    }

    /// Returns what a column with these `actions` contributes to the ev and to the win rate.
    pub fn column(&self, column: usize, actions: &[TableAction]) -> Contribution {
        let mut total = Contribution::default();
        for worths in self.move_worths(column, LaterPlay::of(actions)) {
            self.add_rounds(&worths, actions, &mut total);
        }
        total
    }

    /// Adds the rounds against one start of the dealer to `total`.
    fn add_rounds(
        &self,
        worths: &MoveWorths<'_>,
        actions: &[TableAction],
        total: &mut Contribution,
    ) {
        const LOSS: [f64; 2] = [-1.0, 0.0];
        let start = worths.start;
        // The chance of reaching each hand, which is pushed forward to larger hands.
        let mut reach = vec![0.0; self.hands.len()];
        reach[0] = start.chance;
        for (hand, held) in self.hands.iter().enumerate() {
            let chance = reach[hand];
            let choice = match held.first_two {
                _ if chance == 0.0 => continue,
                _ if held.is_natural => PlayerMove::Stand,
                Some(cards) => first_move(&self.rules, cards, 1, &mut |row| actions[row]),
                // The first two cards are always drawn.
                None if held.size < 2 || actions[held.row].hits() => PlayerMove::Hit,
                None => PlayerMove::Stand,
            };
            if choice == PlayerMove::Stand {
                total.add(chance, start.standing[hand]);
                continue;
            }
            let cards_left = start.unseen.size - held.size as f64;
            let draws = held.next.iter().enumerate().map(|(card, &next)| {
                let left = start.unseen.counts[card] - f64::from(held.cards.0[card]);
                (chance * left / cards_left, (next != BUST).then_some(usize::from(next)))
            });
            if choice == PlayerMove::Hit {
                draws.for_each(|(chance, next)| match next {
                    Some(next) => reach[next] += chance,
                    None => total.add(chance, LOSS),
                });
                continue;
            }
            // The other moves are not made if the dealer shows a natural, which takes one stake.
            let orders = held.cards.orders() * start.chance;
            total.add(chance - orders * worths.played(hand), LOSS);
            total.ev += orders * worths.of(hand, choice, Some(actions));
            total.wins += match choice {
                PlayerMove::Double => {
                    draws.filter_map(|(chance, next)| Some(chance * start.standing[next?][1])).sum()
                }
                PlayerMove::Split => f64::NAN,
                _ => 0.0,
            };
        }
    }

    /// Returns how much more ev there is in always making the best move for the very cards that are
    /// held than in playing a column by its `actions`.
    pub fn gain_by_cards(&self, column: usize, actions: &[TableAction]) -> f64 {
        let best = |worths: &MoveWorths<'_>, hand: usize, _| {
            let held = &self.hands[hand];
            let choices = PlayerMove::offered(&self.rules, held.row, true);
            choices.iter().map(|&choice| worths.of(hand, choice, None)).fold(f64::MIN, f64::max)
        };
        self.sum_over_first_hands(&self.move_worths(column, LaterPlay::Best), best)
            - self.worth_of_decisions(&self.move_worths(column, LaterPlay::of(actions)), actions)
    }

    /// Returns the ev of each move for `player` against `dealer`, whose index is a column. Later
    /// decisions follow `actions`, or without those are the best for the cards. There are no values
    /// if the player never gets to decide there.
    pub fn move_values(
        &self,
        player: &GivenHand,
        dealer: &GivenHand,
        actions: Option<&[TableAction]>,
    ) -> Vec<MoveValue> {
        let mut worths =
            self.move_worths(dealer.index, actions.map_or(LaterPlay::Best, LaterPlay::of));
        if let Some(cards) = &dealer.cards {
            worths.retain(|worths| worths.start.shown == CardSet::of(cards));
        }
        let hands = match &player.cards {
            Some(cards) => Vec::from_iter(find(&self.hands, cards)),
            None => self.hands_of_row(player.index),
        };
        let sum = |worth: &dyn Fn(&MoveWorths<'_>, usize) -> f64| -> f64 {
            let weighted = |worths: &MoveWorths<'_>, hand: usize| {
                worths.start.chance * self.hands[hand].cards.orders() * worth(worths, hand)
            };
            hands.iter().flat_map(|&hand| worths.iter().map(move |of| weighted(of, hand))).sum()
        };
        let played = sum(&|worths, hand| worths.played(hand));
        let value = |choice| MoveValue {
            choice,
            ev: sum(&|worths, hand| worths.of(hand, choice, actions)) / played,
        };
        let has_two_cards = hands.iter().all(|&hand| self.hands[hand].size == 2);
        let choices = PlayerMove::offered(&self.rules, player.index, has_two_cards);
        choices.into_iter().filter(|_| played > 0.0).map(value).collect()
    }

    /// Returns the hands that stand for a row: those of two cards that it decides for, or else the
    /// shortest ones with its total. Hard 4 has only a pair, and hard 21 takes three cards.
    fn hands_of_row(&self, row: usize) -> Vec<usize> {
        let distance = |held: &HeldCards| (held.size, held.row != row);
        let has_total = |held: &&HeldCards| {
            let (hand, wanted) = (held.hand, hand_of(row));
            let is_same = hand.total() == wanted.total() && hand.is_soft() == wanted.is_soft();
            held.size >= 2 && !held.is_natural && is_same
        };
        let least = self.hands.iter().filter(has_total).map(distance).min();
        let is_nearest = |held: &HeldCards| has_total(&held) && Some(distance(held)) == least;
        (0..self.hands.len()).filter(|&hand| is_nearest(&self.hands[hand])).collect()
    }
}

#[cfg(test)]
mod tests;
