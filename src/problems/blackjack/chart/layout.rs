//! Finds the structure of a file with a blackjack chart: its header, which names what the dealer
//! shows in each column, and the column with the labels of the player's hands. `read` then parses
//! the rows.

use std::borrow::Cow;

use super::labels::{HandKind, Legend, card, normalise};
use crate::problems::blackjack::hand::{COLUMNS, Hand};
use crate::problems::blackjack::rules::{Rules, rank_place};
use crate::text::{Sheet, SheetHeader, decode};

/// A line is a header if at least this many of its cells name a card or hand of the dealer.
const LEAST_COLUMNS: usize = 5;

/// What the dealer shows, and so what a column stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum DealerShows {
    OneCard,
    BothCards,
}

impl DealerShows {
    pub fn under(rules: &Rules) -> Self {
        if rules.both_cards_up { Self::BothCards } else { Self::OneCard }
    }

    /// Returns the column of the strategy table that a title in the header names.
    pub fn column(self, title: &str) -> Option<usize> {
        let title = normalise(title);
        let is_named = |&column: &usize| normalise(&Hand::of_column(column).to_string()) == title;
        match self {
            Self::OneCard => card(&title).map(rank_place),
            Self::BothCards => (0..COLUMNS).find(is_named),
        }
    }

    /// Returns whether `titles` are the header of a chart of this kind.
    pub fn fits(self, titles: &[String]) -> bool {
        titles.iter().filter(|title| self.column(title).is_some()).count() >= LEAST_COLUMNS
    }
}

/// Decodes a chart file and finds its header. The file may be CSV, or have spaces between columns.
pub fn open<'a>(name: &'a str, bytes: &'a [u8]) -> Result<Sheet<'a>, String> {
    let is_header = |titles: &[String]| {
        DealerShows::OneCard.fits(titles) || DealerShows::BothCards.fits(titles)
    };
    let text = decode(name, bytes)?;
    if let Some(header) = SheetHeader::find(&text, is_header) {
        return Ok(Sheet::new(name, text, header));
    }
    let as_csv = with_commas(&text);
    if let Some(header) = SheetHeader::find(&as_csv, is_header) {
        return Ok(Sheet::new(name, Cow::Owned(as_csv), header));
    }
    let lack = SheetHeader::not_found_message(name, &text, "hand,2,3,4,5,6,7,8,9,10,A");
    if text.trim().is_empty() {
        return Err(lack);
    }
    Err(format!(
        "{lack}, so the dealer's card of each column is unknown; add that header, and label each \
         row as in hard 16, soft 18, pair 8"
    ))
}

/// Converts a chart whose columns are separated by spaces to CSV, keeping the line numbers. A label
/// may contain spaces too, so the cells are counted from the end of the line.
fn with_commas(text: &str) -> String {
    let mut csv = String::new();
    let mut columns = 0;
    for line in text.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        let is_card = |word: &&&str| DealerShows::OneCard.column(word).is_some();
        let cards = words.iter().rev().take_while(is_card).count();
        let is_header = cards >= LEAST_COLUMNS;
        let is_comment = line.trim_start().starts_with('#');
        // A heading such as "Soft totals" starts a section, and becomes a row with empty cells.
        let is_heading = !line.contains(|c: char| c.is_ascii_digit())
            && words.len() < columns
            && HandKind::mentioned_in(line).is_some();
        if is_header {
            columns = cards;
        }
        let quoted = |cell: &str| format!("\"{}\"", cell.replace('"', "\"\""));
        if is_heading {
            csv += &(quoted(line) + &",".repeat(columns));
        } else if is_header || columns > 0 && !is_comment && !words.is_empty() {
            // Only the header may lack a label.
            let label_words = words.len().saturating_sub(columns).max(usize::from(!is_header));
            let (label, cells) = words.split_at(label_words);
            csv += &quoted(&label.join(" "));
            csv.extend(cells.iter().map(|cell| format!(",{}", quoted(cell))));
        }
        csv.push('\n');
    }
    csv
}

/// Finds the column of row labels. Among the columns that are not the dealer's, it is the first one
/// in which the most cells can be read as hands.
pub fn label_column(
    sheet: &Sheet<'_>,
    shown: DealerShows,
    legend: &Legend,
) -> Result<usize, String> {
    let is_candidate = |&index: &usize| shown.column(&sheet.titles[index]).is_none();
    let candidates: Vec<usize> = (0..sheet.titles.len()).filter(is_candidate).collect();
    let mut hands = vec![0_usize; sheet.titles.len()];
    sheet.for_each_row(|line| {
        for &index in &candidates {
            hands[index] +=
                usize::from(legend.label(line.text(Some(index)), HandKind::Hard).is_ok());
        }
        Ok(())
    })?;
    // `max_by_key` returns the last of equals, so the order is reversed.
    candidates.into_iter().rev().max_by_key(|&index| hands[index]).ok_or_else(|| {
        format!("{} has no column of hands; add one, with labels such as hard 16", sheet.name())
    })
}
