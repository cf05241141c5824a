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
use super::rules::{Rules, card_at, rank_place};
use super::table::{first_row, hand_of};
use super::{Blackjack, DecisionTable, GivenHand};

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

/// Reads a hand of the player: cards such as `10,6`, `A7` or `5,4,7`, or a total such as `hard 16`.
pub fn player_hand(game: &Blackjack, text: &str) -> Result<GivenHand, &'static str> {
    let (rules, cards) = (&game.rules, cards_named(text));
    let index = match cards.as_deref() {
        Some(&[first, second]) if rules.is_natural(first, second) => {
            return Err("a natural always stands, so there is nothing to decide");
        }
        Some(&[first, second]) => first_row(rules, [first, second]),
        Some(cards) => {
            let unbust = |hand: Hand, &card| Some(hand.with(card)).filter(|hand| !hand.is_bust());
            cards.iter().try_fold(Hand::default(), unbust).ok_or("this hand is bust")?.row()
        }
        None => {
            let row = row_named(text).ok_or("write cards such as 10,6 or A7, or \"hard 16\"")?;
            // If the rules allow no splitting, a pair gets the row of its total.
            if row < rules.rows() { row } else { hand_of(row).row() }
        }
    };
    Ok(GivenHand { index, cards })
}

/// Reads what the dealer shows: a card, or with both cards up those two or their total.
pub fn dealer_hand(game: &Blackjack, text: &str) -> Option<GivenHand> {
    let shows = DealerShows::under(&game.rules);
    match (shows, cards_named(text)) {
        (DealerShows::OneCard, _) => Some(GivenHand { index: shows.column(text)?, cards: None }),
        (DealerShows::BothCards, Some(cards)) => {
            let [up, hole] = cards[..].try_into().ok()?;
            Some(GivenHand { index: game.rules.column(up, hole), cards: Some(cards) })
        }
        (DealerShows::BothCards, None) => {
            let index = shows.column(&hand_of(row_named(text)?).to_string())?;
            Some(GivenHand { index, cards: None })
        }
    }
}

/// Reads two or more cards with commas between them, an ace with a card such as `A7`, or a pair.
fn cards_named(text: &str) -> Option<Vec<u8>> {
    let listed: Option<Vec<u8>> =
        text.split([',', '+']).map(|word| card(&normalise(word))).collect();
    let pair = || Some(vec![card_at(row_named(text)?.checked_sub(ROWS)?); 2]);
    let with_ace = || Some(vec![1, card(normalise(text).strip_prefix('a')?)?]);
    listed.filter(|cards| cards.len() >= 2).or_else(pair).or_else(with_ace)
}

/// Returns the row that a label of a chart names, whether or not the rules have rows for pairs.
fn row_named(label: &str) -> Option<usize> {
    // A chart's label may have a comma anywhere, but here one only parts cards.
    let is_card = |word| card(&normalise(word)).is_some();
    if label.contains(',') && !label.split(',').all(is_card) {
        return None;
    }
    Legend::default().label(label, HandKind::Hard).ok()?.row(PairNumbers::Cards).ok()?
}

/// Names cards, as in `10,6`.
pub fn card_names(cards: &[u8]) -> String {
    Vec::from_iter(cards.iter().map(|&card| card_name(rank_place(card)))).join(",")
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
