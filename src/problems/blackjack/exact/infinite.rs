//! The infinite deck, under any rules, by dynamic programming over the player's hands.

use super::{RESULTS, ROUNDING, Results, chance, result_place, two_cards, unordered_cards};
use crate::problems::blackjack::hand::{Hand, ROWS, rows_backwards};
use crate::problems::blackjack::rules::{DEALER_NATURAL, Payoff, Rules, card_at};
use crate::problems::blackjack::table::{Action, Move, Table, first_move, hand_of};

pub struct MoveValue {
    pub choice: Move,
    pub ev: f64,
}

pub struct Infinite {
    rules: Rules,
    /// For each column: the chance of meeting it and of each dealer result, together.
    dealer: Vec<Results>,
}

impl Infinite {
    pub fn new(rules: &Rules) -> Self {
        fn draw(rules: &Rules, hand: Hand, weight: f64, results: &mut Results) {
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

    /// The chance of a column, split by how the dealer ends.
    #[cfg(test)]
    pub fn dealer(&self, column: usize) -> Results {
        self.dealer[column]
    }

    #[cfg(test)]
    pub fn first_ev(&self, column: usize, actions: &[Action], cards: [u8; 2]) -> f64 {
        self.ev_hands(column, actions).first(cards, actions)
    }

    /// The dealer's results in the rounds that the player gets to play, and the chance of those.
    fn played(&self, column: usize) -> (Results, f64) {
        let mut results = self.dealer[column];
        if self.rules.natural_is_shown {
            results[result_place(DEALER_NATURAL)] = 0.0;
        }
        let weight: f64 = results.iter().sum();
        (results.map(|chance| if weight > 0.0 { chance / weight } else { 0.0 }), weight)
    }

    /// The ev of standing on each total (zero for a bust), once play has begun.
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

    fn ev_hands<'a>(&'a self, column: usize, actions: &[Action]) -> Hands<'a, f64> {
        let standing = self.standing(column);
        Hands::new(&self.rules, standing, standing.map(|ev| 2.0 * ev), -0.5, actions)
    }

    /// The sum over a column's rounds, given the worth of those that are played and of the others.
    fn column_total(
        &self,
        column: usize,
        played: impl Fn([u8; 2]) -> f64,
        decided: impl Fn(Payoff) -> f64,
    ) -> f64 {
        let (all, weight) = (self.dealer[column], self.played(column).1);
        let shown =
            if self.rules.natural_is_shown { all[result_place(DEALER_NATURAL)] } else { 0.0 };
        let natural: f64 = RESULTS
            .iter()
            .zip(all)
            .map(|(&dealer, chance)| chance * decided(self.rules.settle_natural(dealer)))
            .sum();
        let round = |cards @ [first, second]: [u8; 2]| match self.rules.is_natural(first, second) {
            true => natural,
            false => weight * played(cards) + shown * decided(Payoff::Halves(-2)),
        };
        unordered_cards().map(|(cards, chance)| chance * round(cards)).sum()
    }

    pub fn column_ev(&self, column: usize, actions: &[Action]) -> f64 {
        let hands = self.ev_hands(column, actions);
        self.column_total(
            column,
            |cards| hands.first(cards, actions),
            |payoff| self.rules.units(payoff),
        )
    }

    /// Split hands share the dealer's result, and are independent only once that is given.
    pub fn column_wins(&self, column: usize, actions: &[Action]) -> f64 {
        let given = RESULTS.map(|dealer| {
            let stakes = |stakes: i8| {
                std::array::from_fn(|total| {
                    Net::sure(stakes * self.rules.settle(total as u8, dealer))
                })
            };
            Hands::new(&self.rules, stakes(1), stakes(2), Net::sure(-1), actions)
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

    /// The ev of each first move that the rules offer in `row`, once play has begun, if `actions`
    /// decide all that follows.
    pub fn move_values(&self, column: usize, actions: &[Action], row: usize) -> Vec<MoveValue> {
        let (hands, hand) = (self.ev_hands(column, actions), hand_of(row));
        let mut choices = vec![Move::Stand, Move::Hit];
        choices.extend(self.rules.may_double(hand, false).then_some(Move::Double));
        choices.extend(self.rules.surrender.then_some(Move::Surrender));
        let valued = |choice| MoveValue { choice, ev: hands.worth(hand, choice) };
        let mut values: Vec<MoveValue> = choices.into_iter().map(valued).collect();
        if let Some(place) = row.checked_sub(ROWS) {
            let mut splitting = actions.to_vec();
            splitting[row] = Action::Split;
            let ev = hands.first([card_at(place); 2], &splitting);
            values.push(MoveValue { choice: Move::Split, ev });
        }
        values
    }

    pub fn optimum(&self) -> Table {
        let mut table = Table::hitting(&self.rules, |_| false);
        for column in 0..self.rules.columns() {
            let actions = table.column_mut(column);
            for row in rows_backwards() {
                let (hands, hand) = (self.ev_hands(column, actions), Hand::of_row(row));
                let hits = hands.worth(hand, Move::Hit) > hands.worth(hand, Move::Stand) + ROUNDING;
                let first = |action: Action| match action {
                    Action::DoubleOrHit | Action::DoubleOrStand => hands.worth(hand, Move::Double),
                    Action::SurrenderOrHit | Action::SurrenderOrStand => hands.surrendered,
                    _ => hands.worth(hand, if hits { Move::Hit } else { Move::Stand }),
                };
                actions[row] = best(
                    Action::legal(&self.rules, row)
                        .into_iter()
                        .filter(|action| action.hits() == hits),
                    first,
                );
            }
            let hands = self.ev_hands(column, actions);
            for row in ROWS..self.rules.rows() {
                let (pair, mut trial) = ([card_at(row - ROWS); 2], actions.to_vec());
                let own = actions[Hand::of(pair[0], pair[1]).row()];
                let candidates = [own].into_iter().chain(Action::legal(&self.rules, row));
                actions[row] = best(candidates, |action| {
                    trial[row] = action;
                    hands.first(pair, &trial)
                });
            }
        }
        table
    }
}

/// The first of the actions that are worth most.
fn best(actions: impl Iterator<Item = Action>, mut worth: impl FnMut(Action) -> f64) -> Action {
    let valued = actions.map(|action| (action, worth(action)));
    valued
        .reduce(|best, next| if next.1 > best.1 + ROUNDING { next } else { best })
        .map_or(Action::Stand, |best| best.0)
}

/// What a hand is worth: its ev, or the distribution of what it wins.
trait Worth: Copy {
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self;
    /// The worth of two independent hands together.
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

/// The chance of winning -8 to 8 stakes.
#[derive(Clone, Copy)]
struct Net([f64; 17]);

impl Net {
    fn sure(stakes: i8) -> Self {
        Self(std::array::from_fn(|index| f64::from(index as i8 == stakes + 8)))
    }

    fn wins(self) -> f64 {
        self.0[9..].iter().sum()
    }
}

impl Worth for Net {
    fn mixture(parts: impl Iterator<Item = (f64, Self)>) -> Self {
        parts.fold(Self([0.0; 17]), |sum, (chance, part)| {
            Self(std::array::from_fn(|i| sum.0[i] + chance * part.0[i]))
        })
    }

    fn and(self, other: Self) -> Self {
        let term =
            |sum: usize, own: usize| Some(self.0[own] * other.0.get((sum + 8).checked_sub(own)?)?);
        Self(std::array::from_fn(|sum| (0..17).filter_map(|own| term(sum, own)).sum()))
    }
}

/// The worth of the player's hands in one column.
struct Hands<'a, W> {
    rules: &'a Rules,
    /// By total, zero being a bust.
    standing: [W; 22],
    doubled: [W; 22],
    surrendered: W,
    /// By row, for a hand of three or more cards.
    later: [W; ROWS],
}

impl<'a, W: Worth> Hands<'a, W> {
    fn new(
        rules: &'a Rules,
        standing: [W; 22],
        doubled: [W; 22],
        surrendered: W,
        actions: &[Action],
    ) -> Self {
        let mut hands = Self { rules, standing, doubled, surrendered, later: [surrendered; ROWS] };
        for row in rows_backwards() {
            hands.later[row] = hands.worth(
                Hand::of_row(row),
                if actions[row].hits() { Move::Hit } else { Move::Stand },
            );
        }
        hands
    }

    fn worth(&self, hand: Hand, choice: Move) -> W {
        let after_card = |worth: &dyn Fn(Hand) -> W| {
            W::mixture((1..=10).map(|card| (chance(card), worth(hand.with(card)))))
        };
        match choice {
            Move::Hit => after_card(&|next| {
                if next.is_bust() { self.standing[0] } else { self.later[next.row()] }
            }),
            Move::Double => after_card(&|next| self.doubled[usize::from(next.result())]),
            Move::Surrender => self.surrendered,
            Move::Stand | Move::Split => self.standing[usize::from(hand.total())],
        }
    }

    fn first(&self, cards: [u8; 2], actions: &[Action]) -> W {
        let choose = |cards, hands| first_move(self.rules, cards, hands, &mut |row| actions[row]);
        let choice = choose(cards, 1);
        if choice != Move::Split {
            return self.worth(Hand::of(cards[0], cards[1]), choice);
        }
        let (card, again) = (cards[0], chance(cards[0]));
        let unpaired = W::mixture((1..=10).filter(|&next| next != card).map(|next| {
            (
                chance(next) / (1.0 - again),
                self.worth(Hand::of(card, next), choose([card, next], 2)),
            )
        }));
        self.split(card, 2, 2, unpaired, &|hands| choose(cards, hands))
    }

    /// The worth of `waiting` single cards, at least one, when the player has `hands` hands.
    fn split(
        &self,
        card: u8,
        waiting: u8,
        hands: u8,
        unpaired: W,
        choose: &dyn Fn(u8) -> Move,
    ) -> W {
        let rest = (waiting > 1).then(|| self.split(card, waiting - 1, hands, unpaired, choose));
        let with_rest = |own: W| rest.map_or(own, |rest| own.and(rest));
        let paired = match choose(hands) {
            Move::Split => self.split(card, waiting + 1, hands + 1, unpaired, choose),
            choice => with_rest(self.worth(Hand::of(card, card), choice)),
        };
        W::mixture([(chance(card), paired), (1.0 - chance(card), with_rest(unpaired))].into_iter())
    }
}
