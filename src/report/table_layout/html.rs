//! Renders a table as HTML for report.html. A table that is too wide for the page is divided into
//! parts, each of which repeats the key columns that name the rows. In a narrow window, style.css
//! turns each row into a card, in which every value follows its `data-label`.

use std::ops::Range;

use maud::{Markup, html};

use super::fit::{GAP, Omission, TableFit};
use super::{ColumnContent, ReportTable};

/// The number of characters that fit across the page.
const ROOM: usize = 141;
/// The width of a character in pixels, in the widest common font.
const CHARACTER: f64 = 7.9;

impl ReportTable {
    pub fn html(&self) -> Markup {
        let fit = self.fit(ROOM, Omission::Nothing);
        let (notes, blocks) = (self.notes(), self.blocks());
        html! {
            @for part in &fit.parts { (self.part_in_html(&fit, part, &blocks)) }
            @if !notes.is_empty() { p.note { (notes) } }
        }
    }

    /// Renders the columns of `part` as one `<table>`. `all_blocks` are the runs of columns that
    /// belong together, in the whole table.
    fn part_in_html(&self, fit: &TableFit, part: &[usize], all_blocks: &[Range<usize>]) -> Markup {
        let starting_at =
            |column: &usize| all_blocks.binary_search_by_key(column, |block| block.start).ok();
        let blocks: Vec<(usize, Range<usize>)> = part
            .iter()
            .filter_map(starting_at)
            .map(|number| (number, all_blocks[number].clone()))
            .collect();
        let holds = |column: usize, content| self.columns[column].content == content;
        let opens_group = |column: usize| {
            !self.columns[column].group.is_empty()
                && blocks.iter().any(|(_, block)| block.start == column)
        };
        // The text that precedes a column's value on a card.
        let label = |column: usize| {
            // A name explains itself, but a size or a target does not.
            let is_numeric =
                || self.rows.iter().any(|row| row[column].starts_with(char::is_numeric));
            let is_name =
                column < self.keys && (self.columns[column].header == "#" || !is_numeric());
            let is_labelled = !is_name && !holds(column, ColumnContent::Annotation);
            // A group is named once, where its line begins.
            is_labelled.then(|| match &self.columns[column] {
                labelled if opens_group(column) => {
                    format!("{}, {}", labelled.group, labelled.header)
                }
                labelled => labelled.header.clone(),
            })
        };
        let labels: Vec<Option<String>> = part.iter().copied().map(label).collect();
        let begins_line = |column: usize| {
            let has_interval =
                column + 1 < self.columns.len() && holds(column + 1, ColumnContent::Annotation);
            has_interval || opens_group(column)
        };
        // The style sheet switches to cards below a width of 10 em. Setting the font size to a
        // tenth of the needed width lets that one rule serve every table.
        let needed = (fit.width(part) + GAP) as f64 * CHARACTER;
        let font_size = format!("font-size:{:.1}px", needed / 10.0);
        let summary_rows = self.summary_rows.iter().filter(|summary_row| {
            blocks.iter().any(|(number, _)| {
                summary_row.texts.get(*number).is_some_and(|text| !text.is_empty())
            })
        });
        html! {
            div.table style=(font_size) { table {
                thead {
                    @if part.iter().any(|&column| !self.columns[column].group.is_empty()) {
                        tr {
                            td.group colspan=(self.keys) {}
                            @for (_, block) in &blocks {
                                th.group.opens colspan=(block.len()) {
                                    (breakable(&self.columns[block.start].group))
                                }
                            }
                        }
                    }
                    tr { @for &column in part {
                        th.number[holds(column, ColumnContent::Number)].opens[opens_group(column)] {
                            (breakable(fit.header(&self.columns[column])))
                        }
                    } }
                }
                tbody { @for (number, row) in self.rows.iter().enumerate() { tr {
                    @for (&column, label) in part.iter().zip(&labels) {
                        @let text = &row[column];
                        td.key[column < self.keys].wraps[fit.wraps[column]]
                            .number[holds(column, ColumnContent::Number)].opens[opens_group(column)]
                            .interval[holds(column, ColumnContent::Annotation)]
                            .begins[begins_line(column)]
                            data-label=[label.as_ref().filter(|_| !text.is_empty())] {
                            @let is_bold = self.bold.contains(&(number, column));
                            @if is_bold { b { (text) } } @else { (text) }
                        }
                    }
                } } }
                tfoot { @for summary_row in summary_rows { tr {
                    td.key colspan=(self.keys) { (summary_row.caption) }
                    @for (number, block) in &blocks {
                        @let column = &self.columns[block.start];
                        @let has_group = !column.group.is_empty();
                        @let label = if has_group { &column.group } else { &column.header };
                        td.group.opens[opens_group(block.start)] colspan=(block.len())
                            data-label=(label) {
                            (summary_row.texts.get(*number).map_or("", String::as_str))
                        }
                    }
                } } }
            } }
        }
    }
}

/// A header that the browser may break where the terminal would.
fn breakable(header: &str) -> Markup {
    /// A header up to this length is never broken, as it is seldom wider than its numbers.
    const SHORT: usize = 8;
    const LONGEST_WORD: usize = 20;
    if header.len() <= SHORT {
        return html! { (header) };
    }
    let words: Vec<&str> = header.split_inclusive(['_', ',', '[']).collect();
    let is_long = |word: &str| word.split(' ').any(|piece| piece.len() > LONGEST_WORD);
    html! {
        @for (number, word) in words.iter().enumerate() {
            @if number > 0 { wbr; }
            @if is_long(word) { span.wraps { (word) } } @else { (word) }
        }
    }
}
