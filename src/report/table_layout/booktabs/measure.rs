//! Measures a table for LaTeX, and divides it into parts and pieces that fit a page. The parent
//! module explains those terms. All lengths are in points.

use std::ops::Range;

use crate::report::table_layout::latex::{line_count, width};
use crate::report::table_layout::{ColumnContent, DAGGER, ReportColumn, ReportTable};

/// Numbers and their intervals are wrapped only if they are wider than this.
const WIDEST_NUMBER: f64 = 120.0;
/// The spacings that are tried, the most generous first.
const SPACINGS: [Spacing; 5] = [
    Spacing { gap: 8.0, widest_text: 120.0, widest_header: 120.0 },
    Spacing { gap: 5.0, widest_text: 120.0, widest_header: 120.0 },
    Spacing { gap: 5.0, widest_text: 120.0, widest_header: 35.0 },
    Spacing { gap: 5.0, widest_text: 85.0, widest_header: 35.0 },
    Spacing { gap: 5.0, widest_text: 60.0, widest_header: 35.0 },
];
/// The horizontal rules of a table take the height of this many lines.
const RULE_LINES: usize = 2;
const DAGGER_WIDTH: f64 = 4.3;

/// How tightly a table is set.
#[derive(Clone, Copy)]
pub struct Spacing {
    /// The space between two columns.
    pub gap: f64,
    /// Names that are wider than this are wrapped, within a word if need be.
    pub widest_text: f64,
    /// Headers that are wider than this and than their entries are wrapped between words.
    widest_header: f64,
}

/// A table with the measurements of its columns, and its division into parts.
pub struct FloatLayout<'a> {
    pub table: &'a ReportTable,
    pub spacing: Spacing,
    pub columns: Vec<ColumnMetrics>,
    parts: Vec<PartBlocks>,
}

/// What it takes to size one column, and to align its numbers on the decimal point.
pub struct ColumnMetrics {
    width: f64,
    /// An entry that is wider than this is wrapped.
    pub widest_entry: f64,
    /// A header that is wider than this is wrapped.
    pub widest_header: f64,
    /// The widest fraction of any number, with its decimal point.
    pub fraction: String,
    /// The widest text that follows any number, such as `%`.
    pub unit: String,
    /// Whether the numbers differ in the text that follows them.
    pub has_mixed_units: bool,
    /// Whether some entry ends in a dagger, for which all numbers then leave room.
    pub has_daggers: bool,
}

/// A number such as `-1,234.50 ms†`, in the parts by which it is aligned.
pub struct Number<'a> {
    pub whole: &'a str,
    pub fraction: &'a str,
    pub unit: &'a str,
    pub has_dagger: bool,
}

impl<'a> Number<'a> {
    /// Splits `cell`. Returns `None` for a word, or for a number with an exponent.
    pub fn parse(cell: &'a str) -> Option<Self> {
        let text = cell.trim_end_matches(DAGGER);
        let first = text.find(|c: char| c.is_ascii_digit())?;
        // Finds the end of a run of digits that may also hold the character `also`.
        let end = |from: usize, also: char| {
            text[from..]
                .find(|c: char| !c.is_ascii_digit() && c != also)
                .map_or(text.len(), |offset| from + offset)
        };
        let (point, has_dagger) = (end(first, ','), text.len() < cell.len());
        let (fraction, unit) = text[point..].split_at(end(point, '.') - point);
        let is_plain = !unit.contains(|c: char| c.is_ascii_digit());
        is_plain.then_some(Self { whole: &text[..point], fraction, unit, has_dagger })
    }
}

impl ColumnMetrics {
    fn of(table: &ReportTable, index: usize, spacing: Spacing) -> Self {
        let (column, cells) = (&table.columns[index], || table.rows.iter().map(|row| &*row[index]));
        let is_numeric = column.content == ColumnContent::Number;
        let numbers: Vec<Number<'_>> =
            cells().filter(|_| is_numeric).filter_map(Number::parse).collect();
        let widest = |part: for<'n> fn(&'n Number<'n>) -> &'n str| {
            let parts = numbers.iter().map(part);
            parts.max_by(|a, b| width(a).total_cmp(&width(b))).unwrap_or_default().to_owned()
        };
        let (fraction, unit) = (widest(|number| number.fraction), widest(|number| number.unit));
        let has_daggers = cells().any(|cell| cell.ends_with(DAGGER));
        let aligned = width(&widest(|number| number.whole)) + width(&fraction) + width(&unit);
        let contents = cells()
            .map(width)
            .fold(aligned + if has_daggers { DAGGER_WIDTH } else { 0.0 }, f64::max);
        let header = if table.spans_annotation(index) { 0.0 } else { width(&column.header) };
        let widest_entry = match column.content {
            ColumnContent::Text => spacing.widest_text,
            ColumnContent::Number | ColumnContent::Annotation => WIDEST_NUMBER,
        };
        let contents = contents.min(widest_entry);
        let words = column.header.split(' ').map(width).fold(spacing.widest_header, f64::max);
        let widest_header = match table.spans_annotation(index) {
            true => spacing.widest_text,
            false => words.min(spacing.widest_text).max(contents),
        };
        Self {
            width: contents.max(header.min(widest_header)),
            widest_entry,
            widest_header,
            has_mixed_units: numbers.iter().any(|number| number.unit != unit),
            fraction,
            unit,
            has_daggers,
        }
    }
}

impl ReportTable {
    /// Whether a column's header also spans the annotation in the next column.
    pub(super) fn spans_annotation(&self, index: usize) -> bool {
        let is_annotation = |next: &ReportColumn| next.content == ColumnContent::Annotation;
        self.columns[index].group.is_empty()
            && self.columns.get(index + 1).is_some_and(is_annotation)
    }
}

/// The blocks of one part: each block's index among all blocks, and its columns.
type PartBlocks = Vec<(usize, Range<usize>)>;

/// What one `tabular` holds.
pub struct TabularPiece<'a> {
    pub part: &'a PartBlocks,
    pub rows: Range<usize>,
}

impl<'a> FloatLayout<'a> {
    /// Lays out `table` for a page of `text_width`. It takes the most generous of the spacings that
    /// fit in the fewest parts.
    pub fn within(table: &'a ReportTable, text_width: f64) -> Self {
        let layout = |spacing: Spacing| {
            let measure = |index| ColumnMetrics::of(table, index, spacing);
            let columns = (0..table.columns.len()).map(measure).collect();
            let undivided = Self { table, spacing, columns, parts: Vec::new() };
            Self { parts: undivided.divide(text_width), ..undivided }
        };
        let faults = |layout: &Self| {
            let overflow = (layout.widest_part() - text_width).max(0.0).ceil() as u64;
            (overflow, layout.parts.len())
        };
        SPACINGS.into_iter().map(layout).min_by_key(faults).expect("there are several spacings")
    }

    pub fn widest_part(&self) -> f64 {
        self.parts.iter().map(|part| self.width(part)).fold(0.0, f64::max)
    }

    /// The width of `columns`, with a gap after each.
    fn span(&self, columns: Range<usize>) -> f64 {
        self.columns[columns].iter().map(|column| column.width + self.spacing.gap).sum()
    }

    /// The width of a block, widened if a header or a summary text that spans it needs more.
    fn block_width(&self, (block_index, block): &(usize, Range<usize>)) -> f64 {
        let ReportColumn { group, header, .. } = &self.table.columns[block.start];
        let header = width(header).min(self.columns[block.start].widest_header);
        let group = width(group).min(self.spacing.widest_text).max(header);
        let summary_texts =
            self.table.summary_rows.iter().filter_map(|row| row.texts.get(*block_index));
        let widest = summary_texts.map(|text| width(text)).fold(group, f64::max);
        self.span(block.clone()).max(widest + self.spacing.gap)
    }

    fn width(&self, part: &[(usize, Range<usize>)]) -> f64 {
        let captions =
            self.table.summary_rows.iter().map(|row| width(&row.caption) + self.spacing.gap);
        let keys = captions.fold(self.span(0..self.table.keys), f64::max);
        keys + part.iter().map(|block| self.block_width(block)).sum::<f64>() - self.spacing.gap
    }

    /// Divides the blocks into parts that each fit the width of the page.
    fn divide(&self, text_width: f64) -> Vec<PartBlocks> {
        let mut parts: Vec<PartBlocks> = vec![Vec::new()];
        for block in self.table.blocks().into_iter().enumerate() {
            let last = parts.last_mut().expect("there is one from the start");
            last.push(block);
            if last.len() > 1 && self.width(last) > text_width {
                let moved = last.split_off(last.len() - 1);
                parts.push(moved);
            }
        }
        parts
    }

    /// Divides the parts into pieces of at most `most_lines` lines, and returns the pieces of each
    /// float.
    pub fn floats(&self, most_lines: usize) -> Vec<Vec<TabularPiece<'_>>> {
        let (mut floats, mut used_lines) = (vec![Vec::new()], 0);
        for part in &self.parts {
            let tallest = |lines: &dyn Fn(usize) -> usize| {
                self.shown_columns(part).map(lines).max().unwrap_or(1)
            };
            let ReportTable { columns, rows, summary_rows, .. } = self.table;
            let lines = |row: usize| {
                tallest(&|index| line_count(&rows[row][index], self.columns[index].widest_entry))
            };
            let headers =
                tallest(&|index| line_count(&columns[index].group, self.spacing.widest_text))
                    + tallest(&|index| {
                        line_count(&columns[index].header, self.columns[index].widest_header)
                    });
            let fixed_lines = headers + RULE_LINES + summary_rows.len();
            let mut start = 0;
            while start < self.table.rows.len() {
                let (mut end, mut piece_lines) = (start + 1, fixed_lines + lines(start));
                while end < self.table.rows.len() && piece_lines + lines(end) <= most_lines {
                    (end, piece_lines) = (end + 1, piece_lines + lines(end));
                }
                if used_lines > 0 && used_lines + piece_lines > most_lines {
                    floats.push(Vec::new());
                    used_lines = 0;
                }
                floats
                    .last_mut()
                    .expect("there is one from the start")
                    .push(TabularPiece { part, rows: start..end });
                (start, used_lines) = (end, used_lines + piece_lines);
            }
        }
        floats
    }

    pub fn shown_columns(&self, part: &PartBlocks) -> impl Iterator<Item = usize> {
        (0..self.table.keys).chain(part.iter().flat_map(|(_, block)| block.clone()))
    }
}
