//! Finds the best table of decisions for a finite blackjack shoe.
//!
//! A table decides by the total, and what is best for a total depends on the cards that make it,
//! and so on the other decisions that lead there. Backward induction is therefore not enough. The
//! search starts from a good table and changes one decision at a time, until no change gains.

use super::Finite;
use super::moves::{LaterPlay, MoveWorths};
use crate::problems::blackjack::exact::ROUNDING;
use crate::problems::blackjack::hand::{ROWS, rows_backwards};
use crate::problems::blackjack::table::{DecisionTable, TableAction, first_move};
use crate::sorting::StableSort;

impl Finite {
    /// Changes single decisions of `table` until no change raises the ev.
    pub fn improve(&self, mut table: DecisionTable) -> DecisionTable {
        let rows: Vec<usize> = rows_backwards().chain(ROWS..table.rows).collect();
        for column in 0..self.rules.columns() {
            let actions = table.column_mut(column);
            let mut worths = self.move_worths(column, LaterPlay::of(actions));
            let mut best = self.worth_of_decisions(&worths, actions);
            let mut rows_since_change = 0;
            for &row in rows.iter().cycle() {
                let before = actions[row];
                if let Some(better) = self.improve_row(column, row, actions, &worths, &mut best) {
                    worths = better;
                }
                rows_since_change = if actions[row] == before { rows_since_change + 1 } else { 1 };
                if rows_since_change == rows.len() {
                    break;
                }
            }
        }
        table
    }

    /// Puts the best action in `row`, and raises `best` to the worth of the column. `worths` belong
    /// to the column as it is. Returns new ones if the row has changed between hitting and standing.
    fn improve_row<'a>(
        &'a self,
        column: usize,
        row: usize,
        actions: &mut [TableAction],
        worths: &[MoveWorths<'a>],
        best: &mut f64,
    ) -> Option<Vec<MoveWorths<'a>>> {
        let (before, play_before) = (actions[row], LaterPlay::of(actions));
        let (mut chosen, mut other_worths) = (before, None);
        // Of equal actions the first wins. A row that longer hands never reach thus keeps its play
        // for them, and gets "double or hit" and not "double or stand".
        let mut candidates = TableAction::legal(&self.rules, row);
        candidates.stable_sort_by_key(|action| action.hits() != before.hits());
        for action in candidates {
            actions[row] = action;
            let play = LaterPlay::of(actions);
            let worths: &[MoveWorths<'_>] = match play == play_before {
                true => worths,
                false => other_worths.get_or_insert_with(|| self.move_worths(column, play)),
            };
            let worth = self.worth_of_decisions(worths, actions);
            if worth > *best + ROUNDING {
                (chosen, *best) = (action, worth);
            }
        }
        actions[row] = chosen;
        other_worths.filter(|_| LaterPlay::of(actions) != play_before)
    }

    /// Returns the part of a column's ev that comes from rounds in which the player has a choice.
    pub(super) fn worth_of_decisions(
        &self,
        worths: &[MoveWorths<'_>],
        actions: &[TableAction],
    ) -> f64 {
        self.sum_over_first_hands(worths, |worths, hand, cards| {
            let choice = first_move(&self.rules, cards, 1, &mut |row| actions[row]);
            worths.of(hand, choice, Some(actions))
        })
    }
}
