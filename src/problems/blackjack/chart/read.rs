//! Reading a chart. What is unambiguous loads; anything else names the cell and the way out.

use super::labels::{Entry, HandKind, Label, Legend, PairNumbers, squeeze};
use super::layout::{Shown, label_column, open};
use super::{column_name, row_name};
use crate::problems::blackjack::hand::ROWS;
use crate::problems::blackjack::rules::{Rules, card_at};
use crate::problems::blackjack::table::{Action, hand_of};
use crate::problems::blackjack::{Blackjack, Table};
use crate::text::{Row, Sheet, listed};

const PAIRS: usize = 10;

/// A file with a whole chart, or with some of its rows.
#[derive(Clone, Copy)]
pub struct ChartFile<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    /// What a label that is only a number means, until a heading in the file says otherwise.
    pub kind: HandKind,
}

pub struct Loaded {
    pub table: Table,
    /// What had to be assumed.
    pub notes: Vec<String>,
}

/// The preset whose tables have the form of this chart.
pub fn likely_rules(bytes: &[u8]) -> &'static str {
    let Some(sheet) = open("", bytes).ok().filter(|sheet| Shown::BothCards.fits(&sheet.titles))
    else {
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

pub fn read(game: &Blackjack, files: &[ChartFile<'_>], legend: &str) -> Result<Loaded, String> {
    let legend = Legend::parse(legend)?;
    let mut given = GivenRows { rules: &game.rules, rows: vec![None; ROWS + PAIRS] };
    for file in files {
        let sheet = open(file.name, file.bytes)?;
        given.add(&Reader::new(&game.rules, &sheet, &legend)?, file.kind)?;
    }
    let names: Vec<&str> = files.iter().map(|file| file.name).collect();
    let subject = match names[..] {
        [only] => only.to_owned(),
        _ => format!("the chart in {}", listed(&names, "and")),
    };
    Ok(Loaded { table: given.table(&subject)?, notes: given.notes(&subject) })
}

/// One file, whose columns are known.
struct Reader<'a> {
    sheet: &'a Sheet<'a>,
    legend: &'a Legend,
    /// For each column of the table, those of the file: a ten may have four.
    columns: Vec<Vec<usize>>,
    labels: usize,
}

impl<'a> Reader<'a> {
    fn new(rules: &Rules, sheet: &'a Sheet<'a>, legend: &'a Legend) -> Result<Self, String> {
        let (name, shown) = (sheet.name(), Shown::under(rules));
        if !shown.fits(&sheet.titles) {
            let (own, preset) = match shown {
                Shown::BothCards => ("one dealer card", "casino"),
                Shown::OneCard => ("both dealer cards", "open-hands"),
            };
            return Err(format!(
                "{name} is a chart for {own} up, which these rules do not have; use rules such as \
                 \"{preset}\""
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

    /// Visits the lines that are no headings.
    fn for_each_hand(
        &self,
        kind: HandKind,
        mut visit: impl FnMut(&Row<'_>, Label) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut section = HandKind::mentioned_in(&self.sheet.titles[self.labels]).unwrap_or(kind);
        self.sheet.for_each_row(|line| {
            let text = line.text(Some(self.labels));
            let cells =
                || self.columns.iter().flatten().map(|&index| (index, line.text(Some(index))));
            let repeats_titles =
                cells().all(|(index, cell)| squeeze(cell) == squeeze(&self.sheet.titles[index]));
            let label = self.legend.label(text, section);
            let is_bare = label.is_err() && cells().all(|(_, cell)| cell.is_empty());
            match (HandKind::mentioned_in(text), label) {
                (Some(kind), _) if repeats_titles || is_bare => section = kind,
                _ if repeats_titles => {}
                (_, Ok(label)) => visit(line, label)?,
                (_, Err(advice)) => return Err(line.error(Some(self.labels), advice)),
            }
            Ok(())
        })
    }

    /// What `line`, which is for `row`, says under the file's columns `indices`.
    fn entry(&self, line: &Row<'_>, row: usize, indices: &[usize]) -> Result<Entry, String> {
        let mut found: Option<Entry> = None;
        for &index in indices {
            let refuse = |advice: &str| Err(line.error(Some(index), advice));
            let Some(entry) = self.legend.entry(line.text(Some(index)), row) else {
                return refuse(
                    "this is no action; write H, S, Dh, Ds, P, Ph, Rh, Rs or Rp, or say what it \
                     means in a legend, as in B=Ds",
                );
            };
            if row < ROWS && action(entry).is_none_or(Action::splits) {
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

/// `None` for a pair that plays as its total.
fn action(entry: Entry) -> Option<Action> {
    match entry {
        Entry::Action(action) => Some(action),
        Entry::BareDouble => Some(Action::DoubleOrHit),
        Entry::ByTotal => None,
    }
}

/// The rows that the files have, each with an entry for every column.
struct GivenRows<'a> {
    rules: &'a Rules,
    rows: Vec<Option<Vec<Entry>>>,
}

impl GivenRows<'_> {
    fn add(&mut self, reader: &Reader<'_>, kind: HandKind) -> Result<(), String> {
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

    fn table(&self, subject: &str) -> Result<Table, String> {
        let mut table = Table::hitting(self.rules, |_| false);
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
                actions[row] = action(entry).unwrap_or(actions[hand_of(row).row()]);
            }
        }
        Ok(table)
    }

    /// The play in a row that charts often leave out.
    fn obvious(&self, row: usize) -> Option<Entry> {
        if let Some(place) = row.checked_sub(ROWS) {
            let is_never_split = matches!(card_at(place), 5 | 10);
            return (is_never_split || !self.has_pairs()).then_some(Entry::ByTotal);
        }
        let hand = hand_of(row);
        match (hand.is_soft(), hand.total()) {
            (false, ..=8) | (true, 12) => Some(Entry::Action(Action::Hit)),
            (false, 18..) | (true, 20..) => Some(Entry::Action(Action::Stand)),
            _ => None,
        }
    }

    fn notes(&self, subject: &str) -> Vec<String> {
        let mut notes = Vec::new();
        if self.rules.rows() > ROWS && !self.has_pairs() {
            notes.push(format!("{subject} has no rows for pairs, so each is played as its total"));
        }
        // Below 18 nobody would stand on a hand that they would double.
        let is_doubtful = |&row: &usize| {
            let has_bare =
                self.rows[row].as_ref().is_some_and(|own| own.contains(&Entry::BareDouble));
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
