//! The game as other programs meet it. They give a table, and trialgrid plays it.

use serde_json::json;

use super::chart::{column_name, row_name};
use super::table::Action;
use super::{Blackjack, Table};
use crate::model::{Exposed, Goal, Problem, Reply, Status};

impl Exposed for Blackjack {
    fn placeholders(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    fn as_json(&self) -> Option<serde_json::Value> {
        let letters =
            |actions: &Vec<Action>| String::from_iter(actions.iter().map(|own| own.letter()));
        let rules = &self.rules;
        Some(json!({
            "columns": Vec::from_iter((0..rules.columns()).map(|column| column_name(rules, column))),
            "rows": Vec::from_iter((0..rules.rows()).map(row_name)),
            "actions": Vec::from_iter(self.legal.iter().map(letters)),
        }))
    }

    fn read_solution(&self, text: &str) -> Result<Table, String> {
        let (columns, rows) = (self.rules.columns(), self.rules.rows());
        let table = self.table(text).ok_or_else(|| {
            format!("its solution is no table; give {columns} words of {rows} letters each")
        })?;
        let is_legal = |(cell, action): (usize, &Action)| self.legal[cell % rows].contains(action);
        match table.actions.iter().enumerate().position(|entry| !is_legal(entry)) {
            Some(cell) => Err(format!(
                "its solution has `{}` for {}, which the rules do not offer",
                table.actions[cell].letter(),
                super::chart::cell_name(self, cell / rows, cell % rows)
            )),
            None => Ok(table),
        }
    }

    /// The cost comes from playing the table, so there is no claim that could be checked.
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
