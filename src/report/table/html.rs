//! A table on the page. Where the window is too narrow for it, each row becomes a card.

use std::ops::Range;

use maud::{Markup, html};

use super::fit::{Fit, GAP, Omission};
use super::{Content, Table};

/// The characters that the page's full width holds, and the pixels of one in the widest usual font.
const ROOM: usize = 141;
const CHARACTER: f64 = 7.9;

impl Table {
    pub fn html(&self) -> Markup {
        let fit = self.fit(ROOM, Omission::Nothing);
        let (notes, blocks) = (self.notes(), self.blocks());
        html! {
            @for part in &fit.parts { (self.part_in_html(&fit, part, &blocks)) }
            @if !notes.is_empty() { p.note { (notes) } }
        }
    }

    fn part_in_html(&self, fit: &Fit, part: &[usize], all_blocks: &[Range<usize>]) -> Markup {
        let starting_at =
            |column: &usize| all_blocks.binary_search_by_key(column, |block| block.start).ok();
        let blocks: Vec<(usize, Range<usize>)> = part
            .iter()
            .filter_map(starting_at)
            .map(|number| (number, all_blocks[number].clone()))
            .collect();
        let is = |column: usize, content| self.columns[column].content == content;
        let opens_group = |column: usize| {
            !self.columns[column].group.is_empty()
                && blocks.iter().any(|(_, own)| own.start == column)
        };
        let label = |column: usize| {
            // A name explains itself, but a size or a target does not.
            let is_numeric =
                || self.rows.iter().any(|row| row[column].starts_with(char::is_numeric));
            let is_name =
                column < self.keys && (self.columns[column].header == "#" || !is_numeric());
            let is_labelled = !is_name && !is(column, Content::Addition);
            // A group is named once, where its line begins.
            is_labelled.then(|| match &self.columns[column] {
                own if opens_group(column) => format!("{}, {}", own.group, own.header),
                own => own.header.clone(),
            })
        };
        let labels: Vec<Option<String>> = part.iter().copied().map(label).collect();
        let begins_line = |column: usize| {
            let has_interval = column + 1 < self.columns.len() && is(column + 1, Content::Addition);
            has_interval || opens_group(column)
        };
        // The style sheet turns to cards below ten times this size, so one rule serves all widths.
        let needed = (fit.width(part) + GAP) as f64 * CHARACTER;
        let yardstick = format!("font-size:{:.1}px", needed / 10.0);
        let summings = self.summings.iter().filter(|summing| {
            blocks
                .iter()
                .any(|(number, _)| summing.texts.get(*number).is_some_and(|own| !own.is_empty()))
        });
        html! {
            div.table style=(yardstick) { table {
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
                        th.number[is(column, Content::Number)].opens[opens_group(column)] {
                            (breakable(fit.header(&self.columns[column])))
                        }
                    } }
                }
                tbody { @for (number, row) in self.rows.iter().enumerate() { tr {
                    @for (&column, label) in part.iter().zip(&labels) {
                        @let text = &row[column];
                        td.key[column < self.keys].wraps[fit.wraps[column]]
                            .number[is(column, Content::Number)].opens[opens_group(column)]
                            .interval[is(column, Content::Addition)].begins[begins_line(column)]
                            data-label=[label.as_ref().filter(|_| !text.is_empty())] {
                            @if self.bold.contains(&(number, column)) { b { (text) } } @else { (text) }
                        }
                    }
                } } }
                tfoot { @for summing in summings { tr {
                    td.key colspan=(self.keys) { (summing.caption) }
                    @for (number, block) in &blocks {
                        @let column = &self.columns[block.start];
                        @let label = if column.group.is_empty() { &column.header } else { &column.group };
                        td.group.opens[opens_group(block.start)] colspan=(block.len()) data-label=(label) {
                            (summing.texts.get(*number).map_or("", String::as_str))
                        }
                    }
                } } }
            } }
        }
    }
}

/// A header that the browser may break where the terminal would.
fn breakable(header: &str) -> Markup {
    /// A shorter one is seldom wider than its numbers.
    const SHORT: usize = 8;
    const LONGEST_WORD: usize = 20;
    if header.len() <= SHORT {
        return html! { (header) };
    }
    let words: Vec<&str> = header.split_inclusive(['_', ',', '[']).collect();
    let is_long = |word: &str| word.split(' ').any(|own| own.len() > LONGEST_WORD);
    html! {
        @for (number, word) in words.iter().enumerate() {
            @if number > 0 { wbr; }
            @if is_long(word) { span.wraps { (word) } } @else { (word) }
        }
    }
}
