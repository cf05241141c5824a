//! A table of text, in several markups. Each escapes what users wrote.

mod booktabs;
mod fit;
mod html;
pub mod latex;
mod terminal;

use std::collections::HashSet;

use crate::text::CsvLine;

/// Follows a figure that is not shown to be worse than the best.
pub const DAGGER: char = '†';

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Markdown,
    /// Without any package.
    Latex,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Text,
    Number,
    /// It belongs to the number before it, as an interval does, and has no header.
    Addition,
}

/// What becomes of a column when its table is too wide.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It stays in the first part.
    Answer,
    /// It stays with the other parameters.
    Parameter,
    Usual,
    /// The terminal leaves it out only to keep the parameters beside the answer.
    Support,
    /// The terminal leaves it out if leaving out the extras is not enough.
    Detail,
    /// The terminal leaves it out first.
    Extra,
}

#[derive(Clone)]
pub struct Column {
    pub header: String,
    /// For where the header is too wide; the reader is told elsewhere what it means.
    pub short_header: Option<String>,
    pub content: Content,
    pub role: Role,
    /// The header above its own that it shares with its neighbours; or empty.
    pub group: String,
}

impl Column {
    fn new(header: &str, content: Content) -> Self {
        Self {
            header: header.to_owned(),
            short_header: None,
            content,
            role: Role::Usual,
            group: String::new(),
        }
    }

    pub fn text(header: &str) -> Self {
        Self::new(header, Content::Text)
    }

    pub fn number(header: &str) -> Self {
        Self::new(header, Content::Number)
    }

    pub fn addition() -> Self {
        Self::new("", Content::Addition)
    }

    pub fn with(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn under(self, group: &str) -> Self {
        Self { group: group.to_owned(), ..self }
    }

    /// For a markup with one line of headers.
    fn full_header(&self) -> String {
        match (self.group.as_str(), self.header.as_str()) {
            ("", header) | (_, header @ "") => header.to_owned(),
            (group, header) => format!("{group}: {header}"),
        }
    }
}

/// A row below the others that sums them up, with one text for each group of columns.
pub struct Summing {
    pub caption: String,
    pub texts: Vec<String>,
}

#[derive(Default)]
pub struct Table {
    pub title: String,
    pub columns: Vec<Column>,
    /// How many of the first columns name a row. Each part of a divided table repeats them.
    pub keys: usize,
    pub rows: Vec<Vec<String>>,
    /// The row and the column of each best figure.
    pub bold: HashSet<(usize, usize)>,
    pub summings: Vec<Summing>,
    /// What the intervals mean. It stands before the footnote wherever they are shown.
    pub interval_note: String,
    pub footnote: String,
}

impl Table {
    /// The first column names the rows.
    pub fn new(title: String, columns: Vec<Column>, rows: Vec<Vec<String>>) -> Self {
        Self { title, columns, rows, keys: 1, ..Self::default() }
    }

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
            let is_last = !group.is_empty()
                && self.columns.iter().filter(|own| own.group == *group).count() == 1;
            if !is_last && self.rows.iter().all(|row| row[index].is_empty()) {
                self.columns.remove(index);
                self.keys -= usize::from(index < self.keys);
                self.rows.iter_mut().for_each(|row| drop(row.remove(index)));
                let kept = self.bold.into_iter().filter(|own| own.1 != index);
                self.bold = kept.map(|(row, own)| (row, own - usize::from(own > index))).collect();
            }
        }
        self
    }

    /// All that stands below a table that is shown whole.
    fn notes(&self) -> String {
        format!("{} {}", self.interval_note, self.footnote).trim().to_owned()
    }

    fn has_daggers(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].ends_with(DAGGER))
    }

    /// The columns after the keys, in runs that belong together: a group, or a number with its
    /// additions.
    fn blocks(&self) -> Vec<std::ops::Range<usize>> {
        let together = |a: &Column, b: &Column| match b.group.is_empty() {
            true => b.content == Content::Addition,
            false => a.group == b.group,
        };
        let runs = self.columns[self.keys..].chunk_by(together);
        runs.scan(self.keys, |end, run| {
            *end += run.len();
            Some(*end - run.len()..*end)
        })
        .collect()
    }

    /// The headers, the rows and the summings, for a markup in which no cell spans columns.
    fn lines(&self) -> Vec<Vec<String>> {
        let spread = |summing: &Summing| {
            let mut line = vec![String::new(); self.columns.len()];
            line[0].clone_from(&summing.caption);
            for (block, text) in self.blocks().into_iter().zip(&summing.texts) {
                line[block.start].clone_from(text);
            }
            line
        };
        let header = self.columns.iter().map(Column::full_header).collect();
        [header]
            .into_iter()
            .chain(self.rows.clone())
            .chain(self.summings.iter().map(spread))
            .collect()
    }

    pub fn render(&self, format: Format) -> String {
        let lines = self.lines();
        let joined = |escape: fn(&str) -> String, separator: &str| -> Vec<String> {
            let join = |line: &Vec<String>| {
                line.iter().map(|own| escape(own)).collect::<Vec<_>>().join(separator)
            };
            lines.iter().map(join).collect()
        };
        let alignments = |left, right| {
            self.columns
                .iter()
                .map(move |own| if own.content == Content::Number { right } else { left })
        };
        match format {
            Format::Text => self.text_with_new_notes(&mut HashSet::new()),
            Format::Markdown => {
                let mut lines = joined(markdown, " | ");
                lines.insert(1, alignments(":--", "--:").collect::<Vec<_>>().join(" | "));
                let body: String = lines.iter().map(|line| format!("| {line} |\n")).collect();
                format!("**{}**\n\n{body}\n{}\n", markdown(&self.title), markdown(&self.notes()))
            }
            Format::Latex => {
                let lines = joined(latex::escape, " & ");
                let body: String = lines[1..].iter().map(|line| format!("{line} \\\\\n")).collect();
                let caption = latex::escape(&format!("{}. {}", self.title, self.notes()));
                let columns: String = alignments("l", "r").collect();
                format!(
                    "\\begin{{table}}\n\\centering\n\\caption{{{caption}}}\n\\\
                     begin{{tabular}}{{{columns}}}\n\\hline\n{} \
                     \\\\\n\\hline\n{body}\\hline\n\\end{{tabular}}\n\\end{{table}}\n",
                    lines[0]
                )
            }
        }
    }

    pub fn csv(&self) -> CsvLine {
        let (mut out, mut lines) = (CsvLine::default(), self.lines());
        for index in 1..self.columns.len() {
            if self.columns[index].content == Content::Addition {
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
