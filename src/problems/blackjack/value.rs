//! Which exact evaluator serves a game, and what follows from it: the optimum and regret.

use super::Blackjack;
use super::exact::{Finite, Infinite, MoveValue, ROUNDING, two_cards};
use super::open_hands::{self, bits};
use super::table::{Action, Move, Table, first_move};
use crate::text::plural;

/// The exact values of a table.
pub struct Exact {
    pub win_rate: f64,
    pub ev: f64,
    /// Where the optimum is known.
    pub regret: Option<f64>,
}

/// A decision that differs from that of [`Blackjack::best`], and is worth less.
pub struct Departure {
    pub column: usize,
    pub row: usize,
    pub played: Action,
    pub best: Action,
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

    fn has_fresh_shoe(&self) -> bool {
        self.rules.decks > 0 && self.rules.penetration == 0.0
    }

    /// Whether every table has an exact value. If not, the infinite deck stands in.
    pub(crate) fn is_exactly_known(&self) -> bool {
        self.rules.decks == 0 || self.has_fresh_shoe() && self.rules.is_hit_or_stand()
    }

    /// A column's part of [`Blackjack::total_ev`].
    pub(super) fn column_value(&self, column: usize, actions: &[Action]) -> f64 {
        if self.rules.is_open_hands() {
            2.0 * open_hands::exact::column_wins(column, bits(actions))
        } else if self.rules.decks > 0 && self.is_exactly_known() {
            self.finite().column(column, actions)[0]
        } else {
            self.infinite().column_ev(column, actions)
        }
    }

    pub(super) fn total_ev(&self, columns: impl Iterator<Item = f64>) -> f64 {
        columns.sum::<f64>() - f64::from(self.rules.is_open_hands())
    }

    pub(super) fn value(&self, table: &Table) -> f64 {
        self.total_ev(
            table
                .actions
                .chunks(table.rows)
                .enumerate()
                .map(|(column, actions)| self.column_value(column, actions)),
        )
    }

    pub(super) fn basic(&self) -> &Table {
        self.basic.get_or_init(|| self.infinite().optimum())
    }

    /// The optimum where the game is exactly known, and else basic strategy.
    pub(super) fn best(&self) -> &Table {
        if self.rules.decks == 0 || !self.is_exactly_known() {
            return self.basic();
        }
        self.optimum.get_or_init(|| self.finite().improve(self.basic().clone()))
    }

    pub(crate) fn exact(&self, table: &Table) -> Option<Exact> {
        let columns = || table.actions.chunks(table.rows).enumerate();
        let plain = |(_, actions): (usize, &[Action])| {
            two_cards().all(|cards| {
                matches!(
                    first_move(&self.rules, cards, 1, &mut |row| actions[row]),
                    Move::Hit | Move::Stand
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
        } else if self.has_fresh_shoe() && columns().all(plain) {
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

    /// The cards that are played with, such as `1 deck`.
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

    /// With an infinite deck, whatever the shoe.
    pub(crate) fn move_values(&self, table: &Table, column: usize, row: usize) -> Vec<MoveValue> {
        self.infinite().move_values(column, table.column(column), row)
    }

    /// The costliest first. They are mistakes only where the game is exactly known: with another
    /// shoe, a departure from the infinite deck's optimum may well be right.
    pub(crate) fn departures(&self, table: &Table) -> Vec<Departure> {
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

fn loss(difference: f64) -> f64 {
    if difference < ROUNDING { 0.0 } else { difference }
}
