//! Computes exact values and the optimal strategy for blackjack with an infinite deck, under any
//! rules, by dynamic programming over the player's hands.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. Its first `ROWS` rows are the totals,
//! and the pairs follow. The *ev* is the expected gain for a unit staked. "Once play has begun"
//! means: given that a dealer's natural has not ended the round before the player acts.

use super::{
    DealerOdds, GivenHand, MoveValue, RESULTS, ROUNDING, chance, result_place, two_cards,
    unordered_cards,
};
use crate::problems::blackjack::hand::{HARD_21, Hand, ROWS, rows_backwards};
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules, card_at};
use crate::problems::blackjack::table::{
    DecisionTable, PlayerMove, TableAction, first_move, hand_of,
};

/// The evaluator for one set of rules.
pub struct Infinite {
    rules: Rules,
    /// For each column, the joint chance of that column and of each dealer result.
    dealer: Vec<DealerOdds>,
}

impl Infinite {
    pub fn new(rules: &Rules) -> Self {
        fn draw(rules: &Rules, hand: Hand, weight: f64, results: &mut DealerOdds) {
            if rules.dealer_draws(hand) {
                return (1..=10)
                    .for_each(|card| draw(rules, hand.with(card), weight * chance(card), results));
            }
            results[result_place(hand.result())] += weight;
        }
        let mut dealer = vec![[0.0; 7]; rules.columns()];
        for [up, hole] in two_cards() {
            let (results, weight) =
                (&mut dealer[rules.column(up, hole)], chance(up) * chance(hole));
            match rules.is_natural(up, hole) {
                true => results[result_place(DEALER_NATURAL)] += weight,
                false => draw(rules, Hand::of(up, hole), weight, results),
            }
        }
        Self { rules: rules.clone(), dealer }
    }

    /// Returns the joint chance of `column` and of each dealer result.
    #[cfg(test)]
    pub fn dealer(&self, column: usize) -> DealerOdds {
        self.dealer[column]
    }

    #[cfg(test)]
    pub fn first_ev(&self, column: usize, actions: &[TableAction], cards: [u8; 2]) -> f64 {
        self.ev_hands(column, actions).first(cards, actions)
    }

    /// Returns the chances of the dealer's results in `column` once play has begun, and the chance
    /// that a round is in that column and gets that far.
    fn played(&self, column: usize) -> (DealerOdds, f64) {
        let mut results = self.dealer[column];
        if self.rules.natural_is_shown {
            results[result_place(DEALER_NATURAL)] = 0.0;
        }
        let weight: f64 = results.iter().sum();
        (results.map(|chance| if weight > 0.0 { chance / weight } else { 0.0 }), weight)
    }

    /// Returns the ev of standing on each total (zero for a bust), once play has begun.
    pub fn standing(&self, column: usize) -> [f64; 22] {
        let results = self.played(column).0;
        std::array::from_fn(|total| {
            RESULTS
                .iter()
                .zip(results)
                .map(|(&dealer, chance)| chance * f64::from(self.rules.settle(total as u8, dealer)))
                .sum()
        })
    }

    /// Computes the ev of the player's hands in a column that has these `actions`.
    fn ev_hands<'a>(&'a self, column: usize, actions: &[TableAction]) -> HandValues<'a, f64> {
        let standing = self.standing(column);
        // A double has twice the stake, and a surrender loses half of it.
        HandValues::new(&self.rules, standing, standing.map(|ev| 2.0 * ev), -0.5, actions)
    }

    /// Sums a quantity over a column's rounds, weighted by their chances. `played` gives its value
    /// for two cards that the player gets to play, and `decided` for a round that a natural ends.
    fn column_total(
        &self,
        column: usize,
        played: impl Fn([u8; 2]) -> f64,
        decided: impl Fn(Payoff) -> f64,
    ) -> f64 {
        let (all, weight) = (self.dealer[column], self.played(column).1);
        let chance_of_shown_natural =
            if self.rules.natural_is_shown { all[result_place(DEALER_NATURAL)] } else { 0.0 };
        let with_player_natural: f64 = RESULTS
            .iter()
            .zip(all)
            .map(|(&dealer, chance)| chance * decided(self.rules.settle_natural(dealer)))
            .sum();
        let round = |cards @ [first, second]: [u8; 2]| match self.rules.is_natural(first, second) {
            true => with_player_natural,
            // A dealer's natural that is shown takes the whole stake, which is two halves.
            false => weight * played(cards) + chance_of_shown_natural * decided(Payoff::Halves(-2)),
        };
        unordered_cards().map(|(cards, chance)| chance * round(cards)).sum()
    }

    /// Returns what a column with these `actions` contributes to the ev.
    pub fn column_ev(&self, column: usize, actions: &[TableAction]) -> f64 {
        let hands = self.ev_hands(column, actions);
        self.column_total(
            column,
            |cards| hands.first(cards, actions),
            |payoff| self.rules.units(payoff),
        )
    }

    /// Returns what a column contributes to the chance that a round ends with a net gain. Split
    /// hands share the dealer's result, so they are independent only given that result, and each
    /// result is evaluated separately.
    pub fn column_wins(&self, column: usize, actions: &[TableAction]) -> f64 {
        let given = RESULTS.map(|dealer| {
            let stakes = |stakes: i8| {
                std::array::from_fn(|total| {
                    NetGain::sure(stakes * self.rules.settle(total as u8, dealer))
                })
            };
            // A surrender counts as a whole stake lost. It ends the round, so only its sign
            // matters.
            HandValues::new(&self.rules, stakes(1), stakes(2), NetGain::sure(-1), actions)
        });
        let results = self.played(column).0;
        let wins = |cards| {
            given
                .iter()
                .zip(results)
                .map(|(hands, chance)| chance * hands.first(cards, actions).wins())
                .sum()
        };
        self.column_total(column, wins, |payoff| f64::from(self.rules.units(payoff) > 0.0))
    }

    /// Returns the ev of each move for `player`, once play has begun, if `actions` make all later
    /// decisions. There are no values for a column in which play never begins.
    pub fn move_values(
        &self,
        player: &GivenHand,
        column: usize,
        actions: &[TableAction],
    ) -> Vec<MoveValue> {
        let (hands, row) = (self.ev_hands(column, actions), player.index);
        let ev = |choice| match choice {
            PlayerMove::Split => {
                let mut splitting = actions.to_vec();
                splitting[row] = TableAction::Split;
                hands.first([card_at(row - ROWS); 2], &splitting)
            }
            _ => hands.worth(hand_of(row), choice),
        };
        let has_two_cards = player.cards.as_ref().map_or(row != HARD_21, |cards| cards.len() == 2);
        let choices = PlayerMove::offered(&self.rules, row, has_two_cards);
        let is_played = self.played(column).1 > 0.0;
        let value = |choice| MoveValue { choice, ev: ev(choice) };
        choices.into_iter().filter(|_| is_played).map(value).collect()
    }

    /// Computes the optimal table by backward induction: each total is decided after all that it
    /// can lead to, and the pairs last.
    pub fn optimum(&self) -> DecisionTable {
        let mut table = DecisionTable::hitting(&self.rules, |_| false);
        for column in 0..self.rules.columns() {
            let actions = table.column_mut(column);
            for row in rows_backwards() {
                let (hands, hand) = (self.ev_hands(column, actions), Hand::of_row(row));
                // Whether to hit or stand is decided first, since it also holds for hands of more
                // cards. The best first move is then chosen among the actions that fall back on
                // that.
                let hits = hands.worth(hand, PlayerMove::Hit)
                    > hands.worth(hand, PlayerMove::Stand) + ROUNDING;
                let first = |action: TableAction| match action {
                    TableAction::DoubleOrHit | TableAction::DoubleOrStand => {
                        hands.worth(hand, PlayerMove::Double)
                    }
                    TableAction::SurrenderOrHit | TableAction::SurrenderOrStand => {
                        hands.surrendered
                    }
                    _ => hands.worth(hand, if hits { PlayerMove::Hit } else { PlayerMove::Stand }),
                };
                actions[row] = best(
                    TableAction::legal(&self.rules, row)
                        .into_iter()
                        .filter(|action| action.hits() == hits),
                    first,
                );
            }
            let hands = self.ev_hands(column, actions);
            for row in ROWS..self.rules.rows() {
                let (pair, mut changed) = ([card_at(row - ROWS); 2], actions.to_vec());
                let of_total = actions[Hand::of(pair[0], pair[1]).row()];
                // The action of the pair's total comes first, so that it wins a tie.
                let candidates = [of_total].into_iter().chain(TableAction::legal(&self.rules, row));
                actions[row] = best(candidates, |action| {
                    changed[row] = action;
                    hands.first(pair, &changed)
                });
            }
        }
        table
    }
}

/// Returns the action that is worth most. Of those that are equal up to rounding, the first wins.
fn best(
    actions: impl Iterator<Item = TableAction>,
    mut worth: impl FnMut(TableAction) -> f64,
) -> TableAction {
    let valued = actions.map(|action| (action, worth(action)));
    valued
        .reduce(|best, next| if next.1 > best.1 + ROUNDING { next } else { best })
        .map_or(TableAction::Stand, |best| best.0)
}

/// What a hand is worth: its ev, or the distribution of what it wins.
trait Worth: Copy {
    /// Returns the worth of a hand that becomes each of `parts` with the given chance.
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self;
    /// Returns the worth of two independent hands together.
    fn and(self, other: Self) -> Self;
}

impl Worth for f64 {
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self {
        parts.map(|(chance, ev)| chance * ev).sum()
    }

    fn and(self, other: Self) -> Self {
        self + other
    }
}

/// The distribution of a round's net gain: the chance of each number of stakes from -8 to 8. Four
/// split hands, all doubled, reach those limits. Index 8 stands for no gain.
#[derive(Clone, Copy)]
struct NetGain([f64; 17]);

impl NetGain {
    /// Returns the distribution that always gains `stakes`.
    fn sure(stakes: i8) -> Self {
        Self(std::array::from_fn(|index| f64::from(index as i8 == stakes + 8)))
    }

    /// Returns the chance of a positive gain.
    fn wins(self) -> f64 {
        self.0[9..].iter().sum()
    }
}

impl Worth for NetGain {
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self {
        parts.fold(Self([0.0; 17]), |sum, (chance, part)| {
            Self(std::array::from_fn(|i| sum.0[i] + chance * part.0[i]))
        })
    }

    fn and(self, other: Self) -> Self {
        // This is a convolution. Both indices are offset by 8, but their sum must be so only once.
        let term = |sum: usize, index: usize| {
            Some(self.0[index] * other.0.get((sum + 8).checked_sub(index)?)?)
        };
        Self(std::array::from_fn(|sum| (0..17).filter_map(|index| term(sum, index)).sum()))
    }
}

/// The worth of the player's hands in one column.
struct HandValues<'a, W> {
    rules: &'a Rules,
    /// The worth of standing on each total, with a bust at index zero.
    standing: [W; 22],
    /// The same with a doubled stake.
    doubled: [W; 22],
    surrendered: W,
    /// The worth of a hand of three or more cards in each row. Such a hand can only hit or stand.
    later: [W; ROWS],
}

impl<'a, W: Worth> HandValues<'a, W> {
    fn new(
        rules: &'a Rules,
        standing: [W; 22],
        doubled: [W; 22],
        surrendered: W,
        actions: &[TableAction],
    ) -> Self {
        // `surrendered` only fills `later` for now. Each row is set before another one reads it.
        let mut hands = Self { rules, standing, doubled, surrendered, later: [surrendered; ROWS] };
        for row in rows_backwards() {
            hands.later[row] = hands.worth(
                Hand::of_row(row),
                if actions[row].hits() { PlayerMove::Hit } else { PlayerMove::Stand },
            );
        }
        hands
    }

    /// Returns the worth of making `choice` with `hand`. Splits are handled by `first`.
    fn worth(&self, hand: Hand, choice: PlayerMove) -> W {
        let after_card = |worth: &dyn Fn(Hand) -> W| {
            W::mixture((1..=10).map(|card| (chance(card), worth(hand.with(card)))))
        };
        match choice {
            PlayerMove::Hit => after_card(&|next| {
                if next.is_bust() { self.standing[0] } else { self.later[next.row()] }
            }),
            PlayerMove::Double => after_card(&|next| self.doubled[usize::from(next.result())]),
            PlayerMove::Surrender => self.surrendered,
            PlayerMove::Stand | PlayerMove::Split => self.standing[usize::from(hand.total())],
        }
    }

    /// Returns the worth of the player's first two `cards` when played by `actions`.
    fn first(&self, cards: [u8; 2], actions: &[TableAction]) -> W {
        let choose = |cards, hands| first_move(self.rules, cards, hands, &mut |row| actions[row]);
        let choice = choose(cards, 1);
        if choice != PlayerMove::Split {
            return self.worth(Hand::of(cards[0], cards[1]), choice);
        }
        let (card, chance_of_pair) = (cards[0], chance(cards[0]));
        // The worth of a split hand, given that its second card does not make another pair.
        let unpaired = W::mixture((1..=10).filter(|&next| next != card).map(|next| {
            (
                chance(next) / (1.0 - chance_of_pair),
                self.worth(Hand::of(card, next), choose([card, next], 2)),
            )
        }));
        // The first split makes two hands, which both wait for their second card.
        self.split(card, 2, 2, unpaired, &|hands| choose(cards, hands))
    }

    /// Returns the worth of `waiting` split hands, at least one, that each hold only `card` so far.
    /// The player has `hands` hands in all, and `choose` gives the move for another pair at that
    /// number of hands.
    fn split(
        &self,
        card: u8,
        waiting: u8,
        hands: u8,
        unpaired: W,
        choose: &dyn Fn(u8) -> PlayerMove,
    ) -> W {
        let rest = (waiting > 1).then(|| self.split(card, waiting - 1, hands, unpaired, choose));
        let with_rest = |hand: W| rest.map_or(hand, |rest| hand.and(rest));
        let paired = match choose(hands) {
            PlayerMove::Split => self.split(card, waiting + 1, hands + 1, unpaired, choose),
            choice => with_rest(self.worth(Hand::of(card, card), choice)),
        };
        W::mixture([(chance(card), paired), (1.0 - chance(card), with_rest(unpaired))].into_iter())
    }
}
