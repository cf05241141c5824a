//! Lets external programs search for a blackjack strategy. A program is told the table's rows and
//! columns and the legal actions, and replies with a table, which trialgrid then scores.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. A reply writes it as one word for
//! each column, with one letter for each row.

use serde_json::json;

use super::chart::{column_name, row_name};
use super::table::TableAction;
use super::{Blackjack, DecisionTable};
use crate::model::{Goal, Problem, ProblemForPrograms, Reply, Status};

impl ProblemForPrograms for Blackjack {
    fn placeholders(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        let letters = |actions: &Vec<TableAction>| {
            String::from_iter(actions.iter().map(|action| action.letter()))
        };
        let rules = &self.rules;
        let columns = (0..rules.columns()).map(|column| column_name(rules, column));
        Some(json!({
            "columns": Vec::from_iter(columns),
            "rows": Vec::from_iter((0..rules.rows()).map(row_name)),
            "actions": Vec::from_iter(self.legal.iter().map(letters)),
        }))
    }

    fn read_solution(&self, text: &str) -> Result<DecisionTable, String> {
        let (columns, rows) = (self.rules.columns(), self.rules.rows());
        let table = self.table(text).ok_or_else(|| {
            format!("its solution is not a table; give {columns} words of {rows} letters each")
        })?;
        // The cells are listed column after column, and the legal actions depend only on the row.
        let is_legal =
            |(cell, action): (usize, &TableAction)| self.legal[cell % rows].contains(action);
        match table.actions.iter().enumerate().position(|entry| !is_legal(entry)) {
            Some(cell) => Err(format!(
                "its solution has `{}` for {}, which the rules do not offer",
                table.actions[cell].letter(),
                super::chart::cell_name(self, cell / rows, cell % rows)
            )),
            None => Ok(table),
        }
    }

    /// Checks that the reply has a legal table. The trial's cost comes from playing that table, so
    /// a cost that the program claims is only recorded, as `reported_cost`.
    fn judge(&self, _: Goal, reply: &mut Reply) -> Result<(), String> {
        if reply.solution.is_empty() {
            return Err("it gives no `solution`".into());
        }
        let claim = reply.cost.take().map(|cost| ("reported_cost".to_owned(), cost.to_string()));
        reply.details.texts.extend(claim);
        reply.solution = self.describe(&self.read_solution(&reply.solution)?);
        reply.status = Some(Status::Finished);
        Ok(())
    }
}
