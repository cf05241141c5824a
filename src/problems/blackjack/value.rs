//! The exact value of a blackjack strategy. This file chooses the evaluator that suits the rules,
//! and derives the optimum, the regret and a strategy's mistakes from it.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked. The *regret* is the ev that a table loses against the optimum. *Open hands* are the
//! default rules, under which every hand wins or loses one unit, and which have a faster evaluator.

use super::Blackjack;
use super::exact::{Finite, GivenHand, Infinite, MoveValue, ROUNDING};
use super::open_hands::{self, bits};
use super::table::{DecisionTable, TableAction};
use crate::text::plural;

/// The exact values of a table.
pub struct Exact {
    /// This is NaN for a table that splits pairs from a finite shoe.
    pub win_rate: f64,
    pub ev: f64,
    pub regret: f64,
}

/// A decision that differs from that of [`Blackjack::best`], and is worth less.
pub struct Mistake {
    pub column: usize,
    pub row: usize,
    pub played: TableAction,
    pub best: TableAction,
    /// The ev that the best table would lose by this one decision.
    pub cost: f64,
}

impl Blackjack {
    pub(super) fn infinite(&self) -> &Infinite {
        self.infinite.get_or_init(|| Infinite::new(&self.rules))
    }

    /// Returns the evaluator for the shoe, unless the deck is infinite. It takes the shoe to be
    /// shuffled before every round, even if the game has a cut card.
    pub(super) fn finite(&self) -> Option<&Finite> {
        // Zero decks stand for an infinite deck.
        (self.rules.decks > 0).then(|| self.finite.get_or_init(|| Finite::new(&self.rules)))
    }

    /// Returns whether the shoe is dealt down to a cut card. No value is then exact, and `value`
    /// gives that of the same shoe shuffled before every round.
    pub(crate) fn has_cut_card(&self) -> bool {
        self.rules.penetration > 0.0
    }

    /// Returns what a column with these `actions` contributes to [`Blackjack::total_ev`].
    pub(super) fn column_value(&self, column: usize, actions: &[TableAction]) -> f64 {
        if self.rules.is_open_hands() {
            return 2.0 * open_hands::exact::column_wins(column, bits(actions));
        }
        match (!self.has_costs_of_infinite_deck).then(|| self.finite()).flatten() {
            Some(finite) => finite.column(column, actions).ev,
            None => self.infinite().column_ev(column, actions),
        }
    }

    /// Adds up the values of the columns. For open hands they sum to twice the win rate, so the ev
    /// is one less.
    pub(super) fn total_ev(&self, columns: impl Iterator<Item = f64>) -> f64 {
        columns.sum::<f64>() - f64::from(self.rules.is_open_hands())
    }

    pub(super) fn value(&self, table: &DecisionTable) -> f64 {
        self.total_ev(table.columns().map(|(column, actions)| self.column_value(column, actions)))
    }

    /// Returns basic strategy, which is the optimum for an infinite deck.
    pub(super) fn basic(&self) -> &DecisionTable {
        self.basic.get_or_init(|| self.infinite().optimum())
    }

    /// Returns the best table for the shoe, if that is shuffled before every round.
    pub(crate) fn best(&self) -> &DecisionTable {
        match self.finite() {
            Some(finite) => self.optimum.get_or_init(|| finite.improve(self.basic().clone())),
            None => self.basic(),
        }
    }

    /// Computes the exact values of `table`. Returns `None` with a cut card.
    pub(crate) fn exact(&self, table: &DecisionTable) -> Option<Exact> {
        if self.has_cut_card() {
            return None;
        }
        let [ev, win_rate] = match self.finite() {
            Some(finite) => {
                let parts = table.columns().map(|(column, actions)| finite.column(column, actions));
                parts.fold([0.0; 2], |[ev, wins], part| [ev + part.ev, wins + part.wins])
            }
            None => {
                let wins = |(column, actions)| match self.rules.is_open_hands() {
                    true => open_hands::exact::column_wins(column, bits(actions)),
                    false => self.infinite().column_wins(column, actions),
                };
                [self.value(table), table.columns().map(wins).sum()]
            }
        };
        Some(Exact { win_rate, ev, regret: loss(self.value(self.best()) - ev) })
    }

    /// Returns the ev of a player who decides by the very cards in the hand, and not by their total.
    /// Returns `None` for an infinite deck, where that gains nothing, and with a cut card.
    pub(crate) fn ev_by_cards(&self) -> Option<f64> {
        let finite = self.finite().filter(|_| !self.has_cut_card())?;
        let gains =
            self.best().columns().map(|(column, actions)| finite.gain_by_cards(column, actions));
        Some(self.value(self.best()) + gains.sum::<f64>())
    }

    /// Describes the shoe in words, such as `1 deck`.
    pub(crate) fn shoe(&self) -> String {
        let decks = self.decks();
        if self.has_cut_card() { format!("{decks} and a cut card") } else { decks }
    }

    /// Describes the shoe to which the values of tables and moves belong.
    pub(crate) fn valued_shoe(&self) -> String {
        let decks = self.decks();
        if self.has_cut_card() { format!("{decks} and no cut card") } else { decks }
    }

    fn decks(&self) -> String {
        match self.rules.decks {
            0 => "an infinite deck".to_owned(),
            decks => plural(decks, "deck"),
        }
    }

    pub(crate) fn has_infinite_deck(&self) -> bool {
        self.rules.decks == 0
    }

    /// Returns the ev of each move for the hand `player` against `dealer`. Later decisions follow
    /// `table`, or without one are the best for the cards. There are no values if the player never
    /// gets to decide there.
    pub(crate) fn move_values(
        &self,
        player: &GivenHand,
        dealer: &GivenHand,
        table: Option<&DecisionTable>,
    ) -> Vec<MoveValue> {
        let actions = table.map(|table| table.column(dealer.index));
        match self.finite() {
            Some(finite) => finite.move_values(player, dealer, actions),
            None => {
                let actions = actions.unwrap_or_else(|| self.basic().column(dealer.index));
                self.infinite().move_values(player, dealer.index, actions)
            }
        }
    }

    /// Lists the decisions of `table` that are worse than those of the best table, costliest first.
    pub(crate) fn mistakes(&self, table: &DecisionTable) -> Vec<Mistake> {
        let mut mistakes = Vec::new();
        for (column, optimal) in self.best().columns() {
            let best_value = self.column_value(column, optimal);
            for (row, (&played, &best)) in table.column(column).iter().zip(optimal).enumerate() {
                if played != best {
                    let mut changed = optimal.to_vec();
                    changed[row] = played;
                    let cost = loss(best_value - self.column_value(column, &changed));
                    mistakes.push(Mistake { column, row, played, best, cost });
                }
            }
        }
        mistakes.retain(|mistake| mistake.cost > 0.0);
        mistakes.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        mistakes
    }
}

/// Returns a difference of values as a loss, or zero if it is negative or only a rounding error.
fn loss(difference: f64) -> f64 {
    if difference < ROUNDING { 0.0 } else { difference }
}
