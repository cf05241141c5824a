//! The worth of each move that a blackjack player can make with given cards from a finite shoe.
//!
//! A move's *worth* is its expected gain times the chance that the cards are dealt in one given
//! order and get played. Worths can therefore simply be added. Dividing one by
//! [`MoveWorths::played`] gives the ev of the move once play has begun.

use std::cell::{Cell, OnceCell};

use super::hands::{BUST, HeldCards, find};
use super::splits::SecondCard;
use super::start::{DealerStart, HandWeights};
use crate::problems::blackjack::hand::ROWS;
use crate::problems::blackjack::rules::Rules;
use crate::problems::blackjack::table::{PlayerMove, TableAction, first_move};

/// How a player decides between hitting and standing once a hand has three or more cards.
#[derive(Clone, Copy, PartialEq)]
pub enum LaterPlay {
    /// By the total. The number has a bit for each row of a table that hits.
    ByTotal(u32),
    /// By what is best for the very cards in the hand. A split hand is played as the same cards
    /// would be without a split.
    Best,
}

impl LaterPlay {
    /// Returns the play of a table's column.
    pub fn of(actions: &[TableAction]) -> Self {
        Self::ByTotal((0..ROWS).map(|row| u32::from(actions[row].hits()) << row).sum())
    }
}

/// The hands that share one set of weights: those that are not split, or those of one kind of split.
struct HandGroup<'a> {
    weights: &'a HandWeights,
    /// What each hand returns if it takes a card, or NaN until that has been asked for.
    after_hit: Vec<Cell<f64>>,
}

impl<'a> HandGroup<'a> {
    fn new(weights: &'a HandWeights) -> Self {
        Self { weights, after_hit: vec![Cell::new(f64::NAN); weights.returned.len()] }
    }
}

/// The worths of moves against one start of the dealer. They are computed when they are needed.
pub struct MoveWorths<'a> {
    rules: &'a Rules,
    hands: &'a [HeldCards],
    pub start: &'a DealerStart,
    later: LaterPlay,
    unsplit: HandGroup<'a>,
    split: [OnceCell<Vec<HandGroup<'a>>>; 10],
}

impl<'a> MoveWorths<'a> {
    pub fn new(
        rules: &'a Rules,
        hands: &'a [HeldCards],
        start: &'a DealerStart,
        later: LaterPlay,
    ) -> Self {
        let unsplit = HandGroup::new(&start.unsplit);
        Self { rules, hands, start, later, unsplit, split: Default::default() }
    }

    /// Returns the chance that the hand with this index is dealt in one given order and played.
    pub fn played(&self, hand: usize) -> f64 {
        self.start.unsplit.played[hand]
    }

    /// Returns the worth of `choice` for the hand with this index. The first move of each split
    /// hand follows `actions`, a column of a table, or without those is the best for its cards.
    pub fn of(&self, hand: usize, choice: PlayerMove, actions: Option<&[TableAction]>) -> f64 {
        let (PlayerMove::Split, Some([card, _])) = (choice, self.hands[hand].first_two) else {
            return self.in_group(&self.unsplit, hand, choice);
        };
        let place = usize::from(card) - 1;
        let groups = self.split[place]
            .get_or_init(|| self.start.split[place].iter().map(HandGroup::new).collect());
        let worth_with = |second: u8| {
            let hand = find(self.hands, &[card, second])?;
            let kind = if second == card { SecondCard::Pairs } else { SecondCard::Other };
            let choice = match actions {
                // With the most hands that the rules allow, a pair is not split again.
                Some(actions) => {
                    let hands = self.rules.split_hands;
                    first_move(self.rules, [card, second], hands, &mut |row| actions[row])
                }
                None => self.best_after_split(card, hand),
            };
            Some(self.in_group(groups.get(kind as usize).unwrap_or(&groups[0]), hand, choice))
        };
        (1..=10).filter_map(worth_with).sum()
    }

    /// Returns the first move for a hand from splitting a pair of `card`, under best play.
    fn best_after_split(&self, card: u8, hand: usize) -> PlayerMove {
        if card == 1 && !self.rules.hit_split_aces {
            return PlayerMove::Stand;
        }
        let may_double = self.rules.may_double(self.hands[hand].hand, true);
        let worth = |choice| self.in_group(&self.unsplit, hand, choice);
        let others = [PlayerMove::Hit].into_iter().chain(may_double.then_some(PlayerMove::Double));
        others.fold(
            PlayerMove::Stand,
            |best, next| if worth(next) > worth(best) { next } else { best },
        )
    }

    fn in_group(&self, group: &HandGroup<'_>, hand: usize, choice: PlayerMove) -> f64 {
        let HandWeights { returned, played } = group.weights;
        match choice {
            PlayerMove::Stand | PlayerMove::Split => returned[hand] - played[hand],
            PlayerMove::Hit => self.returned_by_hit(group, hand) - played[hand],
            PlayerMove::Double => {
                2.0 * (self.after(hand).map(|next| returned[next]).sum::<f64>() - played[hand])
            }
            PlayerMove::Surrender => -0.5 * played[hand],
        }
    }

    /// Yields the hands that one more card can make without a bust.
    #[inline]
    fn after(&self, hand: usize) -> impl Iterator<Item = usize> {
        self.hands[hand].next.iter().filter(|&&next| next != BUST).map(|&next| usize::from(next))
    }

    fn returned_by_hit(&self, group: &HandGroup<'_>, hand: usize) -> f64 {
        let known = &group.after_hit[hand];
        if known.get().is_nan() {
            let returned = |next: usize| match self.hits(next) {
                true => self.returned_by_hit(group, next),
                false => group.weights.returned[next],
            };
            known.set(self.after(hand).map(returned).sum());
        }
        known.get()
    }

    #[inline]
    fn hits(&self, hand: usize) -> bool {
        match self.later {
            LaterPlay::ByTotal(rows) => rows >> self.hands[hand].row & 1 == 1,
            LaterPlay::Best => {
                self.returned_by_hit(&self.unsplit, hand) > self.start.unsplit.returned[hand]
            }
        }
    }
}
