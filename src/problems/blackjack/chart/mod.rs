//! Charts: blackjack strategies in the form in which people read and write them.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. This file converts between the
//! indices of rows and columns and their names, and writes a table as CSV. `read` reads a chart
//! file with the help of `layout` and `labels`, and `drawing` draws a table.

mod drawing;
mod labels;
mod layout;
mod read;

pub use drawing::MarkedChart;
pub use labels::HandKind;
pub use read::{ChartFile, Loaded, likely_rules, read};

use self::labels::{Legend, PairNumbers, card, normalise};
use self::layout::DealerShows;
use super::hand::{Hand, ROWS};
use super::rules::{Rules, card_at};
use super::table::{first_row, hand_of};
use super::{Blackjack, DecisionTable};

/// Names the card at `place` in the order 2 to 10, ace.
fn card_name(place: usize) -> String {
    if card_at(place) == 1 { "A".to_owned() } else { card_at(place).to_string() }
}

/// Names a row, as in `hard 16` or `pair 8`. The pairs come after the `ROWS` totals.
pub fn row_name(row: usize) -> String {
    row.checked_sub(ROWS)
        .map_or_else(|| Hand::of_row(row).to_string(), |place| format!("pair {}", card_name(place)))
}

pub fn column_name(rules: &Rules, column: usize) -> String {
    if rules.both_cards_up { Hand::of_column(column).to_string() } else { card_name(column) }
}

/// Names a cell, as in `hard 16 against 10`.
pub fn cell_name(game: &Blackjack, column: usize, row: usize) -> String {
    format!("{} against {}", row_name(row), column_name(&game.rules, column))
}

/// Returns the row that decides for a hand such as `hard 16`, `A7` or `10,6`. If the rules allow no
/// splitting, a pair gets the row of its total.
pub fn row_named(game: &Blackjack, hand: &str) -> Option<usize> {
    let value = |word: &str| card(&normalise(word));
    let two_cards = hand.split_once([',', '+']).and_then(|(a, b)| Some([value(a)?, value(b)?]));
    if let Some(cards) = two_cards {
        return Some(first_row(&game.rules, cards));
    }
    let label = Legend::default().label(hand, HandKind::Hard).ok()?;
    let row = label.row(PairNumbers::Cards).ok()??;
    Some(if row < game.rules.rows() { row } else { hand_of(row).row() })
}

/// Returns the column for the dealer's card, or for the dealer's hand if both cards are up.
pub fn column_named(game: &Blackjack, dealer: &str) -> Option<usize> {
    match DealerShows::under(&game.rules) {
        DealerShows::OneCard => DealerShows::OneCard.column(dealer),
        DealerShows::BothCards => {
            DealerShows::BothCards.column(&hand_of(row_named(game, dealer)?).to_string())
        }
    }
}

/// Names what the dealer can show, in the order of the columns.
pub fn column_names(game: &Blackjack) -> Vec<String> {
    (0..game.rules.columns()).map(|column| column_name(&game.rules, column)).collect()
}

/// Returns the action in one cell as charts write it, such as `H` or `Dh`.
pub fn action_name(table: &DecisionTable, column: usize, row: usize) -> &'static str {
    table.column(column)[row].name()
}

pub fn to_csv(game: &Blackjack, table: &DecisionTable) -> String {
    let line = |label: String, cell: &dyn Fn(usize) -> String| {
        (0..game.rules.columns()).fold(label, |line, column| line + "," + &cell(column)) + "\n"
    };
    let rows = (0..table.rows)
        .map(|row| line(row_name(row), &|column| table.column(column)[row].name().to_owned()));
    line("hand".to_owned(), &|column| column_name(&game.rules, column)) + &rows.collect::<String>()
}

#[cfg(test)]
mod tests;
