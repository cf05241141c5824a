//! Renders a table as aligned text within the width of a terminal. `fit` decides the widths, which
//! columns are left out, and whether the table is divided into parts that stand below each other.
//!
//! The *keys* are the first columns, which name the rows. A *block* is a run of other columns that
//! belong together, such as a number and its interval.

use std::collections::HashSet;

use console::{Alignment, pad_str};

use super::fit::{GAP, Omission, TableFit};
use super::{ColumnContent, DAGGER, ReportTable};
use crate::analysis::distinct;
use crate::text::{lines_within, listed, output_width, wrapped};

const INDENT: &str = "  ";

/// Some text in one column, or across several.
struct TextSpan<'a> {
    text: &'a str,
    width: usize,
    alignment: Alignment,
    /// The part of the width that stays free at the right.
    margin: usize,
}

/// Whether the shorter texts of a row stand at its top or bottom, when another takes several lines.
#[derive(Clone, Copy, PartialEq)]
enum VerticalAlignment {
    Top,
    Bottom,
}

impl ReportTable {
    /// Renders the table for the terminal. Its notes leave out the sentences that are in `printed`,
    /// and the others are added to that set, so that a series of tables gives each explanation
    /// once.
    pub fn text_with_new_notes(&self, printed: &mut HashSet<String>) -> String {
        let fit = self.fit(output_width() - INDENT.len(), Omission::AllButEssentials);
        let parts: Vec<String> = fit.parts.iter().map(|part| self.part(&fit, part)).collect();
        let notes = if self.shows_intervals(&fit) { self.notes() } else { self.footnote.clone() };
        let footnote = format!("{notes} {}", self.omissions(&fit));
        let sentences = footnote.split_inclusive(". ").map(str::trim);
        let new: Vec<&str> =
            sentences.filter(|&sentence| printed.insert(sentence.to_owned())).collect();
        let footnote = new.join(" ");
        let footnote = Some(footnote.trim()).filter(|text| !text.is_empty());
        let footnote = footnote.map(|text| wrapped(text, INDENT)).unwrap_or_default();
        wrapped(&self.title, "") + &parts.join("\n") + &footnote
    }

    fn shows_intervals(&self, fit: &TableFit) -> bool {
        (0..self.columns.len()).any(|column| {
            self.columns[column].content == ColumnContent::Annotation
                && !fit.omitted.contains(&column)
        })
    }

    /// A sentence that names the columns which were left out, or an empty string.
    fn omissions(&self, fit: &TableFit) -> String {
        let has_text = |&&column: &&usize| self.rows.iter().any(|row| !row[column].is_empty());
        let name = |&column: &usize| match self.columns[column].content {
            ColumnContent::Annotation if self.shows_intervals(fit) => "some intervals",
            ColumnContent::Annotation => "the intervals",
            ColumnContent::Text | ColumnContent::Number => &self.columns[column].header,
        };
        match &distinct(fit.omitted.iter().filter(has_text).map(name))[..] {
            [] => String::new(),
            names => format!("Left out for width: {}.", listed(names, "and")),
        }
    }

    /// Renders the columns of `part`: the headers, the rows and the summary rows.
    fn part(&self, fit: &TableFit, part: &[usize]) -> String {
        let in_column = |column: usize, text| {
            let is_number = self.columns[column].content == ColumnContent::Number;
            let alignment = if is_number { Alignment::Right } else { Alignment::Left };
            TextSpan { text, width: fit.widths[column], alignment, margin: 0 }
        };
        let blocks = self.blocks().into_iter().enumerate();
        let blocks: Vec<_> = blocks.filter(|(_, block)| part.contains(&block.start)).collect();
        let across_keys = |text| TextSpan {
            text,
            width: fit.width(&part[..self.keys]),
            alignment: Alignment::Left,
            margin: 0,
        };
        let across_block = |block, text| {
            let shown = fit.shown(block);
            let alignment = if let [only] = shown[..] {
                in_column(only, "").alignment
            } else {
                Alignment::Left
            };
            TextSpan { text, width: fit.width(&shown), alignment, margin: 0 }
        };

        let mut text = String::new();
        if part.iter().any(|&column| !self.columns[column].group.is_empty()) {
            let groups = blocks
                .iter()
                .map(|(_, block)| across_block(block, &self.columns[block.start].group));
            text += &line([across_keys("")].into_iter().chain(groups), VerticalAlignment::Bottom);
        }
        text += &line(
            part.iter().map(|&column| in_column(column, fit.header(&self.columns[column]))),
            VerticalAlignment::Bottom,
        );
        let daggered: Vec<usize> =
            part.iter().copied().filter(|&column| self.has_daggers(column)).collect();
        for row in &self.rows {
            // Digits stay above each other, whether or not a dagger follows them.
            let cell = |&column: &usize| {
                let leaves_room = daggered.contains(&column) && !row[column].ends_with(DAGGER);
                TextSpan { margin: usize::from(leaves_room), ..in_column(column, &row[column]) }
            };
            text += &line(part.iter().map(cell), VerticalAlignment::Top);
        }
        for summary_row in &self.summary_rows {
            let text_of = |number: usize| summary_row.texts.get(number).map_or("", String::as_str);
            if blocks.iter().any(|(number, _)| !text_of(*number).is_empty()) {
                let texts =
                    blocks.iter().map(|(number, block)| across_block(block, text_of(*number)));
                text += &line(
                    [across_keys(&summary_row.caption)].into_iter().chain(texts),
                    VerticalAlignment::Top,
                );
            }
        }
        text
    }
}

/// Renders one row, in as many lines as its longest text needs.
fn line<'a>(
    spans: impl Iterator<Item = TextSpan<'a>>,
    vertical_alignment: VerticalAlignment,
) -> String {
    let spans: Vec<_> =
        spans.map(|span| (lines_within(span.text, span.width.max(1)), span)).collect();
    let height = spans.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0);
    let mut text = String::new();
    for number in 0..height {
        let padded = |(lines, span): &(Vec<&str>, TextSpan<'_>)| {
            let above = if vertical_alignment == VerticalAlignment::Bottom {
                height - lines.len()
            } else {
                0
            };
            let line = number.checked_sub(above).and_then(|index| lines.get(index)).unwrap_or(&"");
            pad_str(line, span.width - span.margin, span.alignment, None).into_owned()
                + &" ".repeat(span.margin)
        };
        let cells: Vec<String> = spans.iter().map(padded).collect();
        text += &format!("{INDENT}{}\n", cells.join(&" ".repeat(GAP)).trim_end());
    }
    text
}
