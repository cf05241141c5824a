//! Lays out a table as LaTeX floats that fit the page of a two-column paper, for `--paper` and
//! `--latex`. The floats need the `booktabs` package.
//!
//! A table that is too wide for one column spans both. It is never scaled down. If it is still too
//! wide, it is divided into *parts*, each of which repeats the key columns that name the rows. A
//! part that is too long is divided by rows into *pieces*, each of which is one `tabular`. Columns
//! that must stay together, such as a number and its interval, form a *block*.

use std::ops::Range;

use super::latex::{escape, escape_breakable, line_count, width};
use super::{ColumnContent, DAGGER, ReportColumn, ReportTable};

/// The widths of a column and of the whole text in points, as LaTeX's `article` has them. Those of
/// journals are wider.
const COLUMN_WIDTH: f64 = 229.0;
const TEXT_WIDTH: f64 = 468.0;
const COLUMN_GAP: f64 = 8.0;
/// Text that is wider than this many points is wrapped.
const WIDEST_TEXT: f64 = 120.0;
/// The height of a page's text in points, less the space around a caption.
const PAGE_HEIGHT: f64 = 520.0;
/// The height of a line in a table, in points.
const LINE_HEIGHT: f64 = 9.5;
const CAPTION_LINE_HEIGHT: f64 = 12.0;
/// The horizontal rules of a table take the height of this many lines.
const RULE_LINES: usize = 2;
/// LaTeX fails if too many floats wait for a page, so a `\clearpage` must follow this many.
pub const MOST_WAITING_FLOATS: usize = 24;
/// The first line of a file of tables. `cli::output` recognises an earlier export by it.
pub const LATEX_OPENING: &str = "% Tables by trialgrid. They need \\usepackage{booktabs}.\n";

/// The width of a dagger in points.
const DAGGER_WIDTH: f64 = 4.3;

/// A table with the measurements of its columns.
struct FloatLayout<'a> {
    table: &'a ReportTable,
    columns: Vec<ColumnMetrics>,
}

/// What it takes to size one column, and to align its numbers on the decimal point.
struct ColumnMetrics {
    width: f64,
    /// The widest fraction of any number, with its decimal point.
    fraction: String,
    /// The widest text that follows any number, such as `%`.
    unit: String,
    /// Whether the numbers differ in the text that follows them.
    has_mixed_units: bool,
    /// Whether some entry ends in a dagger, for which all numbers then leave room.
    has_daggers: bool,
}

/// A number such as `-1,234.50 ms†`, in the parts by which it is aligned.
struct Number<'a> {
    whole: &'a str,
    fraction: &'a str,
    unit: &'a str,
    has_dagger: bool,
}

impl<'a> Number<'a> {
    /// Splits `cell`. Returns `None` for a word, or for a number with an exponent.
    fn parse(cell: &'a str) -> Option<Self> {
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
    fn of(table: &ReportTable, index: usize) -> Self {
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
        Self {
            width: contents.max(header).min(WIDEST_TEXT),
            has_mixed_units: numbers.iter().any(|number| number.unit != unit),
            fraction,
            unit,
            has_daggers,
        }
    }
}

impl ReportTable {
    /// Whether a column's header also spans the annotation in the next column.
    fn spans_annotation(&self, index: usize) -> bool {
        let is_annotation = |next: &ReportColumn| next.content == ColumnContent::Annotation;
        self.columns[index].group.is_empty()
            && self.columns.get(index + 1).is_some_and(is_annotation)
    }

    /// The table's floats. The first has the table's `latex_label`, and the others add `-2`, `-3`
    /// and so on to it.
    pub(super) fn latex_floats(&self) -> Vec<String> {
        let label = &self.latex_label;
        let columns = (0..self.columns.len()).map(|index| ColumnMetrics::of(self, index)).collect();
        let layout = FloatLayout { table: self, columns };
        let parts = layout.parts();
        let is_wide = parts.iter().any(|part| layout.width(part) > COLUMN_WIDTH);
        let float = if is_wide { "table*" } else { "table" };
        // A caption's letters are a quarter larger, and its lines are not full.
        let caption_width = 1.4 * (width(&self.title) + width(&self.notes()));
        let caption_lines =
            (caption_width / if is_wide { TEXT_WIDTH } else { COLUMN_WIDTH }).ceil();
        let most_lines =
            ((PAGE_HEIGHT - CAPTION_LINE_HEIGHT * caption_lines) / LINE_HEIGHT) as usize;
        let mut floats = Vec::new();
        for (number, pieces) in layout.floats(&parts, most_lines).into_iter().enumerate() {
            let (caption, label) = match number {
                0 => (format!("{}. {}", self.title, self.notes()), label.to_owned()),
                _ => (format!("{} (continued).", self.title), format!("{label}-{}", number + 1)),
            };
            let opening = format!(
                "\\begin{{{float}}}[tp]\n\\setlength{{\\belowcaptionskip}}{{4pt}}\n\
                 \\caption{{{}}}\n\\label{{{label}}}\n\\centering\n\
                 \\fontsize{{8}}{{9.5}}\\selectfont\n\\setlength{{\\tabcolsep}}{{{}pt}}\n\
                 \\renewcommand{{\\bfdefault}}{{b}}% bold digits as wide as the others\n",
                escape_breakable(caption.trim_end()),
                COLUMN_GAP / 2.0
            );
            let tabulars: Vec<String> = pieces.iter().map(|piece| layout.tabular(piece)).collect();
            let body = tabulars.join("\\par\\medskip\n");
            floats.push(format!("{opening}{body}\\end{{{float}}}\n"));
        }
        floats
    }
}

/// Puts all `tables` into one file for `\input`. Their labels must differ.
pub fn latex_file(tables: &[ReportTable]) -> String {
    let floats: Vec<String> = tables.iter().flat_map(ReportTable::latex_floats).collect();
    let batches: Vec<String> = floats.chunks(MOST_WAITING_FLOATS).map(<[_]>::concat).collect();
    format!("{LATEX_OPENING}{}", batches.join("\\clearpage\n"))
}

/// The blocks of one part: each block's index among all blocks, and its columns.
type PartBlocks = Vec<(usize, Range<usize>)>;

/// What one `tabular` holds.
struct TabularPiece<'a> {
    part: &'a PartBlocks,
    rows: Range<usize>,
}

impl<'a> FloatLayout<'a> {
    /// The width of `columns`, with a gap after each.
    fn span(&self, columns: Range<usize>) -> f64 {
        self.columns[columns].iter().map(|column| column.width + COLUMN_GAP).sum()
    }

    /// The width of a block, widened if a header or a summary text that spans it needs more.
    fn block_width(&self, (block_index, block): &(usize, Range<usize>)) -> f64 {
        let ReportColumn { group, header, .. } = &self.table.columns[block.start];
        let group = width(group).max(width(header)).min(WIDEST_TEXT);
        let summary_texts =
            self.table.summary_rows.iter().filter_map(|row| row.texts.get(*block_index));
        let widest = summary_texts.map(|text| width(text)).fold(group, f64::max);
        self.span(block.clone()).max(widest + COLUMN_GAP)
    }

    fn width(&self, part: &[(usize, Range<usize>)]) -> f64 {
        let captions = self.table.summary_rows.iter().map(|row| width(&row.caption) + COLUMN_GAP);
        let keys = captions.fold(self.span(0..self.table.keys), f64::max);
        keys + part.iter().map(|block| self.block_width(block)).sum::<f64>() - COLUMN_GAP
    }

    /// Divides the blocks into parts that each fit the width of the page.
    fn parts(&self) -> Vec<PartBlocks> {
        let mut parts: Vec<PartBlocks> = vec![Vec::new()];
        for block in self.table.blocks().into_iter().enumerate() {
            let last = parts.last_mut().expect("there is one from the start");
            last.push(block);
            if last.len() > 1 && self.width(last) > TEXT_WIDTH {
                let moved = last.split_off(last.len() - 1);
                parts.push(moved);
            }
        }
        parts
    }

    /// Divides the parts into pieces of at most `most_lines` lines, and returns the pieces of each
    /// float.
    fn floats<'p>(&self, parts: &'p [PartBlocks], most_lines: usize) -> Vec<Vec<TabularPiece<'p>>> {
        let (mut floats, mut used_lines) = (vec![Vec::new()], 0);
        for part in parts {
            let tallest = |text: &dyn Fn(usize) -> &'a str| {
                let texts = self.shown_columns(part).map(text);
                texts.map(|text| line_count(text, WIDEST_TEXT)).max().unwrap_or(1)
            };
            let ReportTable { columns, rows, summary_rows, .. } = self.table;
            let lines = |row: usize| tallest(&|index| &rows[row][index]);
            let headers =
                tallest(&|index| &columns[index].group) + tallest(&|index| &columns[index].header);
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

    fn shown_columns(&self, part: &PartBlocks) -> impl Iterator<Item = usize> {
        (0..self.table.keys).chain(part.iter().flat_map(|(_, block)| block.clone()))
    }

    fn tabular(&self, TabularPiece { part, rows }: &TabularPiece<'_>) -> String {
        let table = self.table;
        let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
        let alignment = |index: usize| match table.columns[index].content {
            ColumnContent::Number => "r",
            ColumnContent::Text => "l",
            ColumnContent::Annotation => "@{\\,\\,}l",
        };
        let alignments: String = self.shown_columns(part).map(alignment).collect();
        let mut out = format!("\\begin{{tabular}}{{@{{}}{alignments}@{{}}}}\n\\toprule\n");
        // Makes a row with one text across the keys, and one across each block.
        let spanning = |first: &str, text: &dyn Fn(usize, &Range<usize>) -> String| {
            let first = format!("\\multicolumn{{{}}}{{@{{}}l}}{{{}}}", table.keys, escape(first));
            let others = part.iter().map(|(block_index, block)| {
                let alignment = if table.columns[block.start].group.is_empty() { "r" } else { "c" };
                // The last column has no space after it.
                let end =
                    if part.last().is_some_and(|last| last.0 == *block_index) { "@{}" } else { "" };
                format!(
                    "\\multicolumn{{{}}}{{{alignment}{end}}}{{{}}}",
                    block.len(),
                    text(*block_index, block)
                )
            });
            line([first].into_iter().chain(others).collect())
        };
        if part.iter().any(|(_, block)| !table.columns[block.start].group.is_empty()) {
            out += &spanning("", &|_, block| wrapped(&table.columns[block.start].group, "b"));
            // LaTeX counts columns from 1.
            let mut first = table.keys + 1;
            for (_, block) in part.iter() {
                out += &format!("\\cmidrule(l){{{first}-{}}}", first + block.len() - 1);
                first += block.len();
            }
            out.push('\n');
        }
        let last = self.shown_columns(part).last();
        let header = |index: usize| {
            let text = wrapped(&table.columns[index].header, "b");
            let end = if last == Some(index + 1) { "@{}" } else { "" };
            match table.spans_annotation(index) {
                true => Some(format!("\\multicolumn{{2}}{{c{end}}}{{{text}}}")),
                false => (index == 0 || !table.spans_annotation(index - 1)).then_some(text),
            }
        };
        out += &line(self.shown_columns(part).filter_map(header).collect());
        out += "\\midrule\n";
        for row in rows.clone() {
            out += &line(self.shown_columns(part).map(|index| self.cell(row, index)).collect());
        }
        if rows.end == table.rows.len() && !table.summary_rows.is_empty() {
            out += "\\midrule\n";
            for summary_row in &table.summary_rows {
                out += &spanning(&summary_row.caption, &|block_index, _| {
                    escape(&summary_row.texts[block_index])
                });
            }
        }
        out + "\\bottomrule\n\\end{tabular}\n"
    }

    /// Writes one entry. Invisible padding after a number aligns it on the decimal point.
    fn cell(&self, row: usize, index: usize) -> String {
        let (text, metrics) = (&self.table.rows[row][index], &self.columns[index]);
        let marked = |text: String| match self.table.bold.contains(&(row, index)) {
            true => format!("\\textbf{{{text}}}"),
            false => text,
        };
        let is_numeric = self.table.columns[index].content == ColumnContent::Number
            && width(text) <= WIDEST_TEXT;
        let Some(number) = Number::parse(text).filter(|_| is_numeric) else {
            return marked(wrapped(text, "t"));
        };
        let Number { whole, fraction, unit, has_dagger } = number;
        let dagger = DAGGER.to_string();
        let (digits, unit) = (escape(&format!("{whole}{fraction}")), escape(unit));
        let mut padding = metrics.fraction[fraction.len().min(metrics.fraction.len())..].to_owned();
        // `\rlap` gives a unit no width, and the padding then leaves room for the widest one.
        let mut out = if metrics.has_mixed_units && !unit.is_empty() {
            marked(format!("{digits}\\rlap{{{unit}}}"))
        } else {
            marked(format!("{digits}{unit}"))
        };
        if metrics.has_mixed_units {
            padding += &metrics.unit;
        }
        if has_dagger {
            out += &escape(&dagger);
        } else if metrics.has_daggers {
            padding += &dagger;
        }
        if padding.is_empty() { out } else { format!("{out}\\phantom{{{}}}", escape(&padding)) }
    }
}

/// Escapes `text`, and wraps it in a box if it is too wide. `anchor` says which line of the box is
/// level with the rest of the row: `t` for the top one, `b` for the bottom one.
fn wrapped(text: &str, anchor: &str) -> String {
    match width(text) <= WIDEST_TEXT {
        true => escape(text),
        false => format!(
            "\\parbox[{anchor}]{{{WIDEST_TEXT}pt}}{{\\raggedright\\strut {}\\strut}}",
            escape_breakable(text)
        ),
    }
}
