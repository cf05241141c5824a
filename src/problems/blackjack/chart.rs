//! A table as a chart: a row for each of the player's hands, a column for each of the dealer's.

use super::hand::{COLUMNS, Hand, ROWS};
use super::{Table, exact};
use crate::model::Figure;
use crate::text::Sheet;

fn row_names() -> Vec<String> {
    (0..ROWS).map(|row| Hand::of_row(row).to_string()).collect()
}

fn column_names() -> Vec<String> {
    (0..COLUMNS).map(|column| Hand::of_column(column).to_string()).collect()
}

pub fn figure(table: &Table) -> Figure {
    let cell = |row, column| {
        (table.letter(column, row).to_string(), exact::cell_regret(table, column, row))
    };
    let cells = (0..ROWS).flat_map(|row| (0..COLUMNS).map(move |column| cell(row, column)));
    Figure::Chart { rows: row_names(), columns: column_names(), cells: cells.collect() }
}

pub fn to_csv(table: &Table) -> String {
    let mut text = format!("hand,{}\n", column_names().join(","));
    for (row, name) in row_names().iter().enumerate() {
        text.push_str(name);
        text.extend((0..COLUMNS).flat_map(|column| [',', table.letter(column, row)]));
        text.push('\n');
    }
    text
}

pub fn read(name: &str, bytes: &[u8]) -> Result<Table, String> {
    let is_header =
        |keys: &[String]| keys.iter().filter(|key| key.starts_with("hard_")).count() > 1;
    let sheet = Sheet::open(name, bytes, "hand,hard 4,hard 5,...,soft 21", is_header)?;
    let mut columns = Vec::new();
    for title in column_names() {
        let missing = || format!("{name} has no column `{title}`; add it");
        columns.push(Some(sheet.column(&title)?.ok_or_else(missing)?));
    }
    let first_unnamed = (0..sheet.titles.len()).map(Some).find(|index| !columns.contains(index));
    let label = sheet.column("hand")?.or(first_unnamed.flatten());
    let names = row_names();
    let mut table = Table([0; COLUMNS]);
    let mut seen = [false; ROWS];
    sheet.for_each_row(|line| {
        let key = Sheet::key(line.text(label));
        let row = names.iter().position(|name| Sheet::key(name) == key);
        let row = row.ok_or_else(|| line.error(label, "write hard 4 to 21, or soft 12 to 21"))?;
        if std::mem::replace(&mut seen[row], true) {
            return Err(line.error(label, "this hand has a row already; remove one"));
        }
        for (hits, &column) in table.0.iter_mut().zip(&columns) {
            match line.text(column).to_lowercase().as_str() {
                "h" | "hit" => *hits |= 1 << row,
                "s" | "stand" => {}
                _ => return Err(line.error(column, "write H or S")),
            }
        }
        Ok(())
    })?;
    match seen.iter().position(|seen| !seen) {
        Some(row) => Err(format!("{name} has no row `{}`; add it", names[row])),
        None => Ok(table),
    }
}
