//! The exact value of a blackjack strategy. This file chooses the evaluator that suits the rules,
//! and derives the optimum, the regret and a strategy's mistakes from it.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. The *ev* is the expected gain for a
//! unit staked. The *regret* is the ev that a table loses against the optimum. *Open hands* are the
//! default rules, under which every hand wins or loses one unit, and which have a faster evaluator.

use super::Blackjack;
use super::exact::{Finite, Infinite, MoveValue, ROUNDING, two_cards};
use super::open_hands::{self, bits};
use super::table::{DecisionTable, PlayerMove, TableAction, first_move};
use crate::text::plural;

/// The exact values of a table.
pub struct Exact {
    pub win_rate: f64,
    pub ev: f64,
    /// The regret, if the optimum is known.
    pub regret: Option<f64>,
}

/// A decision that differs from that of [`Blackjack::best`], and is worth less.
pub struct Departure {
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

    fn finite(&self) -> &Finite {
        self.finite.get_or_init(|| Finite::new(&self.rules))
    }

    /// Returns whether the shoe is finite, and shuffled before every hand instead of at a cut card.
    /// Zero decks stand for an infinite deck.
    fn has_fresh_shoe(&self) -> bool {
        self.rules.decks > 0 && self.rules.penetration == 0.0
    }

    /// Returns whether every table has an exact value in this game. If not, `value` gives the value
    /// with an infinite deck instead.
    pub(crate) fn is_exactly_known(&self) -> bool {
        self.rules.decks == 0 || self.has_fresh_shoe() && self.rules.is_hit_or_stand()
    }

    /// Returns what a column with these `actions` contributes to [`Blackjack::total_ev`].
    pub(super) fn column_value(&self, column: usize, actions: &[TableAction]) -> f64 {
        if self.rules.is_open_hands() {
            2.0 * open_hands::exact::column_wins(column, bits(actions))
        } else if self.rules.decks > 0 && self.is_exactly_known() {
            // The first of the two values is the ev, and the second the win rate.
            self.finite().column(column, actions)[0]
        } else {
            self.infinite().column_ev(column, actions)
        }
    }

    /// Adds up the values of the columns. For open hands they sum to twice the win rate, so the ev
    /// is one less.
    pub(super) fn total_ev(&self, columns: impl Iterator<Item = f64>) -> f64 {
        columns.sum::<f64>() - f64::from(self.rules.is_open_hands())
    }

    pub(super) fn value(&self, table: &DecisionTable) -> f64 {
        self.total_ev(
            table
                .actions
                .chunks(table.rows)
                .enumerate()
                .map(|(column, actions)| self.column_value(column, actions)),
        )
    }

    /// Returns basic strategy, which is the optimum for an infinite deck.
    pub(super) fn basic(&self) -> &DecisionTable {
        self.basic.get_or_init(|| self.infinite().optimum())
    }

    /// Returns the optimum if the game is exactly known, and otherwise basic strategy.
    pub(super) fn best(&self) -> &DecisionTable {
        if self.rules.decks == 0 || !self.is_exactly_known() {
            return self.basic();
        }
        self.optimum.get_or_init(|| self.finite().improve(self.basic().clone()))
    }

    /// Computes the exact values of `table`. Returns `None` with a cut card, or on a finite shoe if
    /// the table ever doubles, splits or surrenders.
    pub(crate) fn exact(&self, table: &DecisionTable) -> Option<Exact> {
        let columns = || table.actions.chunks(table.rows).enumerate();
        let only_hits_or_stands = |(_, actions): (usize, &[TableAction])| {
            two_cards().all(|cards| {
                matches!(
                    first_move(&self.rules, cards, 1, &mut |row| actions[row]),
                    PlayerMove::Hit | PlayerMove::Stand
                )
            }) && actions.iter().all(|action| !action.splits())
        };
        let [ev, win_rate] = if self.rules.is_open_hands() {
            [
                self.value(table),
                columns()
                    .map(|(column, actions)| open_hands::exact::column_wins(column, bits(actions)))
                    .sum(),
            ]
        } else if self.rules.decks == 0 {
            [
                self.value(table),
                columns()
                    .map(|(column, actions)| self.infinite().column_wins(column, actions))
                    .sum(),
            ]
        } else if self.has_fresh_shoe() && columns().all(only_hits_or_stands) {
            let parts = columns().map(|(column, actions)| self.finite().column(column, actions));
            parts.fold([0.0; 2], |sum, part| [sum[0] + part[0], sum[1] + part[1]])
        } else {
            return None;
        };
        Some(Exact {
            win_rate,
            ev,
            regret: self.is_exactly_known().then(|| loss(self.value(self.best()) - ev)),
        })
    }

    /// Describes the shoe in words, such as `1 deck`.
    pub(crate) fn shoe(&self) -> String {
        match (self.rules.decks, self.has_fresh_shoe()) {
            (0, _) => "an infinite deck".to_owned(),
            (decks, true) => plural(decks, "deck"),
            (decks, false) => format!("{} and a cut card", plural(decks, "deck")),
        }
    }

    pub(crate) fn has_infinite_deck(&self) -> bool {
        self.rules.decks == 0
    }

    /// Returns the ev of each first move in a cell. It is always for an infinite deck, whatever the
    /// game's shoe.
    pub(crate) fn move_values(
        &self,
        table: &DecisionTable,
        column: usize,
        row: usize,
    ) -> Vec<MoveValue> {
        self.infinite().move_values(column, table.column(column), row)
    }

    /// Lists the decisions of `table` that are worse than those of the best table, costliest first.
    /// They are mistakes only if the game is exactly known. Otherwise they are measured with an
    /// infinite deck, and may well be right for the real shoe.
    pub(crate) fn departures(&self, table: &DecisionTable) -> Vec<Departure> {
        let departure = |cell: usize| {
            let (column, row) = (cell / table.rows, cell % table.rows);
            let (played, best) = (table.actions[cell], self.best().actions[cell]);
            let mut changed = (played != best).then(|| self.best().column(column).to_vec())?;
            changed[row] = played;
            let cost = loss(
                self.column_value(column, self.best().column(column))
                    - self.column_value(column, &changed),
            );
            (cost > 0.0).then_some(Departure { column, row, played, best, cost })
        };
        let mut departures: Vec<_> = (0..table.actions.len()).filter_map(departure).collect();
        departures.sort_by(|a, b| b.cost.total_cmp(&a.cost));
        departures
    }
}

/// Returns a difference of values as a loss, or zero if it is negative or only a rounding error.
fn loss(difference: f64) -> f64 {
    if difference < ROUNDING { 0.0 } else { difference }
}
