//! Defines [`ReportTable`], a table of ready-made strings, and renders it in several markups. Each
//! markup escapes the text, which may hold names that users chose. This module knows nothing about
//! results; `result_tables` and some commands fill the tables.
//!
//! Markdown and CSV are written here. `terminal` and `html` render within a width, which `fit`
//! works out. `booktabs` lays out LaTeX floats, with the escaping of `latex` and the labels of
//! `label`.

mod booktabs;
mod fit;
mod html;
mod label;
pub mod latex;
mod terminal;

use std::collections::HashSet;

pub use booktabs::{LATEX_OPENING, LatexFloats, latex_file};
pub use label::{FloatLabel, LabelPrefix};

use crate::text::CsvLine;

/// The mark after a value that is not shown to be worse than the best.
pub const DAGGER: char = '†';

#[derive(Clone, Copy)]
pub enum TableMarkup {
    /// Aligned text for the terminal.
    Text,
    Markdown,
    /// Floats that fit a page, and need the `booktabs` package.
    Latex,
}

/// What a column holds, which decides its alignment.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnContent {
    Text,
    Number,
    /// Text that belongs to the number in the column before, such as its interval. It has no
    /// header.
    Annotation,
}

/// What becomes of a column when its table is too wide.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnPriority {
    /// The main result, which stays in the first part of a divided table.
    Answer,
    /// A solver's parameter, which stays with the other parameters.
    Parameter,
    /// A column that is always shown, but may move to a later part.
    Usual,
    /// The terminal leaves the column out only to keep the parameters beside the main result.
    Support,
    /// The terminal leaves the column out if leaving out the extras is not enough.
    Detail,
    /// The terminal leaves the column out first.
    Extra,
}

#[derive(Clone)]
pub struct ReportColumn {
    pub header: String,
    /// An abbreviation for use if the header is too wide. The reader is told elsewhere what it
    /// means.
    pub short_header: Option<String>,
    pub content: ColumnContent,
    pub priority: ColumnPriority,
    /// A second header above this one, which neighbouring columns share. It is empty if there is
    /// none.
    pub group: String,
    /// The name by which users choose the column. It is the header in lower case, unless set.
    pub name: String,
    /// A sentence of the table's notes that is needless without this column, or else empty.
    pub explanation: String,
}

impl ReportColumn {
    fn new(header: &str, content: ColumnContent) -> Self {
        Self {
            header: header.to_owned(),
            short_header: None,
            content,
            priority: ColumnPriority::Usual,
            group: String::new(),
            name: header.to_lowercase(),
            explanation: String::new(),
        }
    }

    pub fn text(header: &str) -> Self {
        Self::new(header, ColumnContent::Text)
    }

    pub fn number(header: &str) -> Self {
        Self::new(header, ColumnContent::Number)
    }

    pub fn annotation() -> Self {
        Self::new("", ColumnContent::Annotation)
    }

    pub fn with(self, priority: ColumnPriority) -> Self {
        Self { priority, ..self }
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    pub fn explained_by(self, sentence: &str) -> Self {
        Self { explanation: sentence.to_owned(), ..self }
    }

    /// Puts the column under the shared header `group`.
    pub fn under(self, group: &str) -> Self {
        Self { group: group.to_owned(), ..self }
    }

    /// The group and the header in one text, for a markup that has a single line of headers.
    fn full_header(&self) -> String {
        match (self.group.as_str(), self.header.as_str()) {
            ("", header) | (_, header @ "") => header.to_owned(),
            (group, header) => format!("{group}: {header}"),
        }
    }
}

/// A row at the foot of a table, such as mean ranks. Its caption spans the key columns, and it has
/// one text for each of the table's `blocks`.
pub struct SummaryRow {
    pub caption: String,
    pub texts: Vec<String>,
}

#[derive(Default)]
pub struct ReportTable {
    /// The name by which users choose the columns of such tables, or else empty.
    pub kind: &'static str,
    pub title: String,
    pub columns: Vec<ReportColumn>,
    /// How many of the first columns name a row. Each part of a divided table repeats them.
    pub keys: usize,
    pub rows: Vec<Vec<String>>,
    /// The row and the column of each entry that is printed in bold.
    pub bold: HashSet<(usize, usize)>,
    pub summary_rows: Vec<SummaryRow>,
    /// A note on what the intervals mean. It precedes the footnote whenever intervals are shown.
    pub interval_note: String,
    pub footnote: String,
    /// The name by which `\ref` finds the table. It must be set before rendering LaTeX.
    pub latex_label: FloatLabel,
}

impl ReportTable {
    /// Makes a table whose first column names the rows.
    pub fn new(title: String, columns: Vec<ReportColumn>, rows: Vec<Vec<String>>) -> Self {
        Self { title, columns, rows, keys: 1, ..Self::default() }
    }

    /// Drops the column with this `header`, and any empty columns.
    pub fn without(mut self, header: &str) -> Self {
        if let Some(index) = self.columns.iter().position(|column| column.header == header) {
            self.rows.iter_mut().for_each(|row| row[index].clear());
        }
        self.without_empty_columns()
    }

    /// Drops the columns in which every cell is empty, but never a whole group.
    pub fn without_empty_columns(mut self) -> Self {
        for index in (0..self.columns.len()).rev() {
            let group = &self.columns[index].group;
            // A summary row has a text for each group, so a group must keep one column.
            let is_last_of_group = !group.is_empty()
                && self.columns.iter().filter(|column| column.group == *group).count() == 1;
            if !is_last_of_group && self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.keys -= usize::from(index < self.keys);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
                let kept = self.bold.into_iter().filter(|entry| entry.1 != index);
                self.bold =
                    kept.map(|(row, column)| (row, column - usize::from(column > index))).collect();
            }
        }
        self
    }

    /// The notes below a table that is shown with all its columns.
    fn notes(&self) -> String {
        format!("{} {}", self.interval_note, self.footnote).trim().to_owned()
    }

    fn has_daggers(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].ends_with(DAGGER))
    }

    /// The columns after the keys, in runs that belong together: a group, or a number with its
    /// annotations.
    pub fn blocks(&self) -> Vec<std::ops::Range<usize>> {
        let together = |a: &ReportColumn, b: &ReportColumn| match b.group.is_empty() {
            true => b.content == ColumnContent::Annotation,
            false => a.group == b.group,
        };
        let runs = self.columns[self.keys..].chunk_by(together);
        runs.scan(self.keys, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
        .collect()
    }

    /// The headers, the rows and the summary rows, for a markup in which no entry spans columns.
    fn lines(&self) -> Vec<Vec<String>> {
        let summary_line = |summary_row: &SummaryRow| {
            let mut line = vec![String::new(); self.columns.len()];
            line[0].clone_from(&summary_row.caption);
            for (block, text) in self.blocks().into_iter().zip(&summary_row.texts) {
                line[block.start].clone_from(text);
            }
            line
        };
        let header = self.columns.iter().map(ReportColumn::full_header).collect();
        [header]
            .into_iter()
            .chain(self.rows.clone())
            .chain(self.summary_rows.iter().map(summary_line))
            .collect()
    }

    pub fn render(&self, format: TableMarkup) -> String {
        match format {
            TableMarkup::Text => self.text_with_new_notes(&mut HashSet::new()),
            TableMarkup::Markdown => self.as_markdown(),
            TableMarkup::Latex => self.latex_floats().text,
        }
    }

    fn as_markdown(&self) -> String {
        let escaped = |line: &Vec<String>| line.iter().map(|text| markdown(text)).collect();
        let mut lines: Vec<Vec<String>> = self.lines().iter().map(escaped).collect();
        let alignment = |column: &ReportColumn| match column.content {
            ColumnContent::Number => "--:".to_owned(),
            ColumnContent::Text | ColumnContent::Annotation => ":--".to_owned(),
        };
        lines.insert(1, self.columns.iter().map(alignment).collect());
        let body: String = lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect();
        format!("**{}**\n\n{body}\n{}\n", markdown(&self.title), markdown(&self.notes()))
    }

    pub fn csv(&self) -> CsvLine {
        let (mut out, mut lines) = (CsvLine::default(), self.lines());
        for index in 1..self.columns.len() {
            if self.columns[index].content == ColumnContent::Annotation {
                lines[0][index] = format!("{} (interval)", lines[0][index - 1]);
            }
        }
        for line in lines {
            for cell in &line {
                out.text(cell);
            }
            out.end();
        }
        out
    }
}

/// Escapes `text` for Markdown.
pub fn markdown(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '|' | '*' | '_' | '`' | '[' | ']' | '~' | '$' => format!("\\{c}"),
        _ if c.is_control() => " ".to_owned(),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
