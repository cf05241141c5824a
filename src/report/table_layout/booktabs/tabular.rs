//! Writes one `tabular` of a measured table, with its numbers aligned on the decimal point.

use std::ops::Range;

use super::measure::{FloatLayout, Number, TabularPiece};
use crate::report::table_layout::latex::{escape, escape_for_lines, width};
use crate::report::table_layout::{ColumnContent, DAGGER, SummaryRow};

impl FloatLayout<'_> {
    pub fn tabular(&self, TabularPiece { part, rows }: &TabularPiece<'_>) -> String {
        let (table, widest_text) = (self.table, self.spacing.widest_text);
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
            out += &spanning("", &|_, block| {
                wrapped(&table.columns[block.start].group, widest_text, "b")
            });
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
            let text =
                wrapped(&table.columns[index].header, self.columns[index].widest_header, "b");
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
        let has_text = |row: &SummaryRow| part.iter().any(|block| !row.texts[block.0].is_empty());
        if rows.end == table.rows.len() && table.summary_rows.iter().any(has_text) {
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
            && width(text) <= metrics.widest_entry;
        let Some(number) = Number::parse(text).filter(|_| is_numeric) else {
            return marked(wrapped(text, metrics.widest_entry, "t"));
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

/// Escapes `text`, and wraps it in a box if it is wider than `widest`. `anchor` says which line of
/// the box is level with the rest of the row: `t` for the top one, `b` for the bottom one.
fn wrapped(text: &str, widest: f64, anchor: &str) -> String {
    match width(text) <= widest {
        true => escape(text),
        false => format!(
            "\\parbox[{anchor}]{{{widest}pt}}{{\\raggedright\\strut {}\\strut}}",
            escape_for_lines(text, widest)
        ),
    }
}
