//! Reads a blackjack strategy from one to three chart files, for the `strategy` solver and the
//! `blackjack` commands. Anything unambiguous is accepted. Otherwise the error names the cell and
//! says how to fix it.
//!
//! A *table* is a strategy: it has a row for each hand of the player, a column for each card or
//! hand that the dealer can show, and an action in each cell. Its first `ROWS` rows are the hard
//! and soft totals, and the pairs follow. A *legend* is the user's explanation of non-standard
//! letters.

use super::labels::{ChartEntry, HandKind, HandLabel, Legend, PairNumbers, normalise};
use super::layout::{DealerShows, label_column, open};
use super::{column_name, row_name};
use crate::problems::blackjack::hand::ROWS;
use crate::problems::blackjack::rules::{Rules, card_at};
use crate::problems::blackjack::table::{TableAction, hand_of};
use crate::problems::blackjack::{Blackjack, DecisionTable};
use crate::text::{Sheet, SheetRow, listed};

const PAIRS: usize = 10;

/// A file with a whole chart, or with some of its rows.
#[derive(Clone, Copy)]
pub struct ChartFile<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// What a label that is only a number means, until a heading in the file says otherwise.
    pub kind: HandKind,
}

/// The result of reading a chart.
pub struct Loaded {
    pub table: DecisionTable,
    /// Warnings about what had to be assumed where the chart is silent.
    pub notes: Vec<String>,
}

/// Guesses the preset of rules that a chart is meant for, from its columns and number of rows.
pub fn likely_rules(bytes: &[u8]) -> &'static str {
    let Some(sheet) =
        open("", bytes).ok().filter(|sheet| DealerShows::BothCards.fits(&sheet.titles))
    else {
        return "casino";
    };
    let mut rows = 0;
    // A bad row is reported when the chart is read.
    let _ = sheet.for_each_row(|_| {
        rows += 1;
        Ok(())
    });
    // Both presets show both dealer cards, but only double exposure has rows for pairs.
    if rows > ROWS { "double-exposure" } else { "open-hands" }
}

/// Reads `files` as the parts of one chart, and makes a table for the rules of `game`.
pub fn read(game: &Blackjack, files: &[ChartFile<'_>], legend: &str) -> Result<Loaded, String> {
    let legend = Legend::parse(legend)?;
    let mut given = GivenRows { rules: &game.rules, rows: vec![None; ROWS + PAIRS] };
    for file in files {
        let sheet = open(file.name, file.bytes)?;
        given.add(&ChartReader::new(&game.rules, &sheet, &legend)?, file.kind)?;
    }
    let names: Vec<&str> = files.iter().map(|file| file.name).collect();
    let subject = match names[..] {
        [only] => only.to_owned(),
        _ => format!("the chart in {}", listed(&names, "and")),
    };
    Ok(Loaded { table: given.table(&subject)?, notes: given.notes(&subject) })
}

/// Reads the rows of one file, whose header has been matched to the table's columns.
struct ChartReader<'a> {
    sheet: &'a Sheet<'a>,
    legend: &'a Legend,
    /// For each column of the table, the matching columns of the file. A ten may have four: ten,
    /// jack, queen and king.
    columns: Vec<Vec<usize>>,
    /// The column of the file that holds the row labels.
    labels: usize,
}

impl<'a> ChartReader<'a> {
    fn new(rules: &Rules, sheet: &'a Sheet<'a>, legend: &'a Legend) -> Result<Self, String> {
        let (name, shown) = (sheet.name(), DealerShows::under(rules));
        if !shown.fits(&sheet.titles) {
            let (cards_in_chart, preset) = match shown {
                DealerShows::BothCards => ("one dealer card", "casino"),
                DealerShows::OneCard => ("both dealer cards", "open-hands"),
            };
            return Err(format!(
                "{name} is a chart for {cards_in_chart} up, which these rules do not have; use \
                 rules such as \"{preset}\""
            ));
        }
        let mut columns = vec![Vec::new(); rules.columns()];
        for (index, title) in sheet.titles.iter().enumerate() {
            if let Some(column) = shown.column(title) {
                columns[column].push(index);
            }
        }
        if let Some(missing) = columns.iter().position(Vec::is_empty) {
            return Err(format!("{name} has no column `{}`; add it", column_name(rules, missing)));
        }
        Ok(Self { sheet, legend, columns, labels: label_column(sheet, shown, legend)? })
    }

    /// Calls `visit` for each line that is a hand, skipping headings and repeated headers. A label
    /// that is only a number is of the given `kind`, until a heading names another.
    fn for_each_hand(
        &self,
        kind: HandKind,
        mut visit: impl FnMut(&SheetRow<'_>, HandLabel) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut section = HandKind::mentioned_in(&self.sheet.titles[self.labels]).unwrap_or(kind);
        self.sheet.for_each_row(|line| {
            let text = line.text(Some(self.labels));
            let cells =
                || self.columns.iter().flatten().map(|&index| (index, line.text(Some(index))));
            let repeats_titles = cells()
                .all(|(index, cell)| normalise(cell) == normalise(&self.sheet.titles[index]));
            let label = self.legend.label(text, section);
            let is_heading = label.is_err() && cells().all(|(_, cell)| cell.is_empty());
            match (HandKind::mentioned_in(text), label) {
                (Some(kind), _) if repeats_titles || is_heading => section = kind,
                _ if repeats_titles => {}
                (_, Ok(label)) => visit(line, label)?,
                (_, Err(advice)) => return Err(line.error(Some(self.labels), advice)),
            }
            Ok(())
        })
    }

    /// Parses the cells of `line` in the file's columns `indices`, which must agree. `row` is the
    /// table's row for that line.
    fn entry(
        &self,
        line: &SheetRow<'_>,
        row: usize,
        indices: &[usize],
    ) -> Result<ChartEntry, String> {
        let mut found: Option<ChartEntry> = None;
        for &index in indices {
            let refuse = |advice: &str| Err(line.error(Some(index), advice));
            let Some(entry) = self.legend.entry(line.text(Some(index)), row) else {
                return refuse(
                    "this is not an action; write H, S, Dh, Ds, P, Ph, Rh, Rs or Rp, or say what \
                     it means in a legend, as in B=Ds",
                );
            };
            if row < ROWS && action(entry).is_none_or(TableAction::splits) {
                let hand = row_name(row);
                return refuse(&format!("{hand} cannot split; label a pair as in pair 8"));
            }
            if found.replace(entry).is_some_and(|other| action(other) != action(entry)) {
                return refuse("another column for a card of this value differs; make them agree");
            }
        }
        Ok(found.expect("each column of the table has one in the file"))
    }
}

/// Returns the action of an entry, or `None` for a pair that is played as its total.
fn action(entry: ChartEntry) -> Option<TableAction> {
    match entry {
        ChartEntry::Action(action) => Some(action),
        ChartEntry::BareDouble => Some(TableAction::DoubleOrHit),
        ChartEntry::ByTotal => None,
    }
}

/// The rows that the files have, each with an entry for every column.
struct GivenRows<'a> {
    rules: &'a Rules,
    rows: Vec<Option<Vec<ChartEntry>>>,
}

impl GivenRows<'_> {
    /// Adds the rows of one file. A first pass over the labels finds out whether pairs are numbered
    /// by their card or by their total.
    fn add(&mut self, reader: &ChartReader<'_>, kind: HandKind) -> Result<(), String> {
        let mut labels = Vec::new();
        reader.for_each_hand(kind, |_, label| {
            labels.push(label);
            Ok(())
        })?;
        let numbers = PairNumbers::of(labels.into_iter());
        reader.for_each_hand(kind, |line, label| {
            let refuse = |advice: &str| line.error(Some(reader.labels), advice);
            let Some(row) = label.row(numbers).map_err(refuse)? else { return Ok(()) };
            let entries = reader.columns.iter().map(|indices| reader.entry(line, row, indices));
            match self.rows[row].replace(entries.collect::<Result<_, _>>()?) {
                Some(_) => Err(refuse(&format!("{} has a row already; remove one", row_name(row)))),
                None => Ok(()),
            }
        })
    }

    fn has_pairs(&self) -> bool {
        self.rows[ROWS..].iter().any(Option::is_some)
    }

    /// Builds the table, filling in missing rows whose play is obvious. `subject` names the chart
    /// in errors.
    fn table(&self, subject: &str) -> Result<DecisionTable, String> {
        // This table only gives the shape. Every cell is overwritten.
        let mut table = DecisionTable::hitting(self.rules, |_| false);
        for (row, given) in self.rows.iter().enumerate().take(self.rules.rows()) {
            for column in 0..self.rules.columns() {
                let entry = given.as_ref().map(|entries| entries[column]);
                let Some(entry) = entry.or_else(|| self.obvious(row)) else {
                    return Err(format!(
                        "{subject} has no row for {}, whose play is not obvious; add it, or name \
                         its file too (in an experiment, as `soft_chart` or `pair_chart`)",
                        row_name(row)
                    ));
                };
                let actions = table.column_mut(column);
                // A pair that is played as its total copies that total's row, which is already
                // filled.
                actions[row] = action(entry).unwrap_or(actions[hand_of(row).row()]);
            }
        }
        Ok(table)
    }

    /// Returns the play for a row that charts often leave out, or `None` if the row is required.
    fn obvious(&self, row: usize) -> Option<ChartEntry> {
        if let Some(place) = row.checked_sub(ROWS) {
            let is_never_split = matches!(card_at(place), 5 | 10);
            return (is_never_split || !self.has_pairs()).then_some(ChartEntry::ByTotal);
        }
        let hand = hand_of(row);
        match (hand.is_soft(), hand.total()) {
            (false, ..=8) | (true, 12) => Some(ChartEntry::Action(TableAction::Hit)),
            (false, 18..) | (true, 20..) => Some(ChartEntry::Action(TableAction::Stand)),
            _ => None,
        }
    }

    /// Returns warnings about what had to be assumed.
    fn notes(&self, subject: &str) -> Vec<String> {
        let mut notes = Vec::new();
        if self.rules.rows() > ROWS && !self.has_pairs() {
            notes.push(format!("{subject} has no rows for pairs, so each is played as its total"));
        }
        // A bare `D` is read as "double, or else hit". That is only in doubt from 18, since nobody
        // would stand on a lower hand that they would double.
        let is_doubtful = |&row: &usize| {
            let has_bare = self.rows[row]
                .as_ref()
                .is_some_and(|entries| entries.contains(&ChartEntry::BareDouble));
            has_bare && hand_of(row).total() >= 18
        };
        let doubtful: Vec<String> = (0..ROWS).filter(is_doubtful).map(row_name).collect();
        if !doubtful.is_empty() {
            notes.push(format!(
                "{subject} doubles {} without saying what else to do, so a hand that may not \
                 double hits; write Ds there to stand",
                listed(&doubtful, "and")
            ));
        }
        notes
    }
}
