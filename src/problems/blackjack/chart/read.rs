//! Reading a chart. What is unambiguous loads; anything else names the cell and the way out.

use super::labels::{Legend, card, squeeze};
use super::{column_name, row_name};
use crate::problems::blackjack::hand::{COLUMNS, Hand, ROWS};
use crate::problems::blackjack::rules::{card_at, rank_place};
use crate::problems::blackjack::table::{Action, hand_of};
use crate::problems::blackjack::{Blackjack, Table};
use crate::text::Sheet;

/// The column that a title names, with one dealer card up or with both.
fn column(title: &str, both_cards_up: bool) -> Option<usize> {
    let title = squeeze(title);
    match both_cards_up {
        true => (0..COLUMNS).find(|&column| squeeze(&Hand::of_column(column).to_string()) == title),
        false => card(&title).map(rank_place),
    }
}

fn has_columns(titles: &[String], both_cards_up: bool) -> bool {
    titles.iter().filter(|title| column(title, both_cards_up).is_some()).count() >= 5
}

fn open<'a>(name: &'a str, bytes: &'a [u8]) -> Result<Sheet<'a>, String> {
    let is_header = |titles: &[String]| has_columns(titles, false) || has_columns(titles, true);
    Sheet::open(name, bytes, "hand,2,3,4,5,6,7,8,9,10,A", is_header).map_err(|why| {
        match why.contains("no header") {
            true => format!(
                "{why}, so the dealer's card of each column is unknown; add that header, and \
                 label each row as in hard 16, soft 18, pair 8"
            ),
            false => why,
        }
    })
}

/// The preset whose tables have the form of this chart.
pub fn likely_rules(bytes: &[u8]) -> &'static str {
    let Some(sheet) = open("", bytes).ok().filter(|sheet| has_columns(&sheet.titles, true)) else {
        return "casino";
    };
    let mut rows = 0;
    // A bad row is reported when the chart is read.
    let _ = sheet.for_each_row(|_| {
        rows += 1;
        Ok(())
    });
    if rows > ROWS { "double-exposure" } else { "open-hands" }
}

pub fn read(game: &Blackjack, name: &str, bytes: &[u8], legend: &str) -> Result<Table, String> {
    let (rules, legend, sheet) = (&game.rules, Legend::parse(legend)?, open(name, bytes)?);
    if !has_columns(&sheet.titles, rules.both_cards_up) {
        let (own, other) = if rules.both_cards_up {
            ("one dealer card", "casino")
        } else {
            ("both dealer cards", "open-hands")
        };
        return Err(format!(
            "{name} is a chart for {own} up, which these rules do not have; use rules such as \
             \"{other}\""
        ));
    }
    let places: Vec<Option<usize>> =
        sheet.titles.iter().map(|title| column(title, rules.both_cards_up)).collect();
    if let Some(missing) = (0..rules.columns()).find(|&column| !places.contains(&Some(column))) {
        return Err(format!("{name} has no column `{}`; add it", column_name(rules, missing)));
    }
    let label = Some(label_column(&sheet, &places, &legend)?);

    let mut rows: Vec<Option<Vec<Option<Action>>>> = vec![None; ROWS + 10];
    sheet.for_each_row(|line| {
        let Some(row) = legend.row(line.text(label)).map_err(|advice| line.error(label, advice))?
        else {
            return Ok(());
        };
        let mut actions = vec![None; rules.columns()];
        for (index, column) in
            places.iter().enumerate().filter_map(|(index, column)| Some((Some(index), (*column)?)))
        {
            let advice = "this is no action; write H, S, Dh, Ds, P, Ph, Rh, Rs or Rp, or say what \
                          it means in a legend, as in B=Ds";
            let action =
                legend.action(line.text(index), row).ok_or_else(|| line.error(index, advice))?;
            if action.splits() && row < ROWS {
                return Err(line.error(
                    index,
                    &format!("{} cannot split; label a pair as in pair 8", row_name(row)),
                ));
            } else if actions[column].replace(action).is_some_and(|other| other != action) {
                return Err(line.error(
                    index,
                    "another column for a card of this value differs; make them agree",
                ));
            }
        }
        match rows[row].replace(actions) {
            Some(_) => {
                Err(line.error(label, &format!("{} has a row already; remove one", row_name(row))))
            }
            None => Ok(()),
        }
    })?;
    let mut table = Table::hitting(rules, |_| false);
    for (row, given) in rows.iter().enumerate().take(rules.rows()) {
        for column in 0..rules.columns() {
            let given = given.as_ref().and_then(|actions| actions[column]);
            let action = given.or_else(|| obvious(row, table.column(column)));
            table.column_mut(column)[row] = action.ok_or_else(|| {
                format!(
                    "{name} has no row for {}, whose play is not obvious; add it",
                    row_name(row)
                )
            })?;
        }
    }
    Ok(table)
}

/// Of the columns that are not the dealer's, the one with the most hands in it.
fn label_column(
    sheet: &Sheet<'_>,
    places: &[Option<usize>],
    legend: &Legend,
) -> Result<usize, String> {
    let mut hands: Vec<(usize, usize)> = (0..places.len())
        .filter(|&index| places[index].is_none())
        .map(|index| (index, 0))
        .collect();
    sheet.for_each_row(|line| {
        hands.iter_mut().for_each(|(index, count)| {
            *count += usize::from(legend.row(line.text(Some(*index))).is_ok())
        });
        Ok(())
    })?;
    let most = hands.into_iter().rev().max_by_key(|entry| entry.1).map(|entry| entry.0);
    most.ok_or_else(|| {
        format!("{} has no column of hands; add one, with labels such as hard 16", sheet.name())
    })
}

/// The play in a row that charts often leave out. `above` has the rows before it.
fn obvious(row: usize, above: &[Action]) -> Option<Action> {
    let hand = hand_of(row);
    match (row.checked_sub(ROWS).map(card_at), hand.is_soft(), hand.total()) {
        (Some(5 | 10), ..) => Some(above[hand.row()]),
        (None, false, ..=8) | (None, true, 12) => Some(Action::Hit),
        (None, false, 18..) | (None, true, 20..) => Some(Action::Stand),
        _ => None,
    }
}
