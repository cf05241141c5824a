//! A table as a chart: a row for each of the player's hands, a column for what the dealer shows.

mod drawing;
mod labels;
mod read;

pub use drawing::Chart;
pub use read::{likely_rules, read};

use super::hand::{Hand, ROWS};
use super::rules::{Rules, card_at};
use super::{Blackjack, Table};

fn card_name(place: usize) -> String {
    if card_at(place) == 1 { "A".to_owned() } else { card_at(place).to_string() }
}

pub fn row_name(row: usize) -> String {
    row.checked_sub(ROWS)
        .map_or_else(|| Hand::of_row(row).to_string(), |place| format!("pair {}", card_name(place)))
}

pub fn column_name(rules: &Rules, column: usize) -> String {
    if rules.both_cards_up { Hand::of_column(column).to_string() } else { card_name(column) }
}

/// Such as `hard 16 against 10`.
pub fn cell_name(game: &Blackjack, column: usize, row: usize) -> String {
    format!("{} against {}", row_name(row), column_name(&game.rules, column))
}

pub fn to_csv(game: &Blackjack, table: &Table) -> String {
    let line = |label: String, cell: &dyn Fn(usize) -> String| {
        (0..game.rules.columns()).fold(label, |line, column| line + "," + &cell(column)) + "\n"
    };
    let rows = (0..table.rows)
        .map(|row| line(row_name(row), &|column| table.column(column)[row].name().to_owned()));
    line("hand".to_owned(), &|column| column_name(&game.rules, column)) + &rows.collect::<String>()
}

#[cfg(test)]
mod tests;
