//! A table as a chart: a row for each of the player's hands, a column for what the dealer shows.

mod drawing;
mod labels;
mod layout;
mod read;

pub use drawing::Chart;
pub use labels::HandKind;
pub use read::{ChartFile, Loaded, likely_rules, read};

use self::labels::{Legend, PairNumbers, card, squeeze};
use self::layout::Shown;
use super::hand::{Hand, ROWS};
use super::rules::{Rules, card_at};
use super::table::{first_row, hand_of};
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

/// The row that decides for a hand such as `hard 16`, `A7` or `10,6`.
pub fn row_named(game: &Blackjack, hand: &str) -> Option<usize> {
    let value = |word: &str| card(&squeeze(word));
    let two_cards = hand.split_once([',', '+']).and_then(|(a, b)| Some([value(a)?, value(b)?]));
    if let Some(cards) = two_cards {
        return Some(first_row(&game.rules, cards));
    }
    let label = Legend::default().label(hand, HandKind::Hard).ok()?;
    let row = label.row(PairNumbers::Cards).ok()??;
    Some(if row < game.rules.rows() { row } else { hand_of(row).row() })
}

/// The column of a dealer's card, or with both cards up of a hand.
pub fn column_named(game: &Blackjack, dealer: &str) -> Option<usize> {
    match Shown::under(&game.rules) {
        Shown::OneCard => Shown::OneCard.column(dealer),
        Shown::BothCards => Shown::BothCards.column(&hand_of(row_named(game, dealer)?).to_string()),
    }
}

/// What the dealer can show, in the order of the columns.
pub fn column_names(game: &Blackjack) -> Vec<String> {
    (0..game.rules.columns()).map(|column| column_name(&game.rules, column)).collect()
}

/// What `table` does in one cell, as a chart has it.
pub fn action_name(table: &Table, column: usize, row: usize) -> &'static str {
    table.column(column)[row].name()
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
