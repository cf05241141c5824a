//! A table within the columns of a terminal.

use std::collections::HashSet;

use console::{Alignment, pad_str};

use super::fit::{Fit, GAP, Omission};
use super::{Content, DAGGER, Table};
use crate::analysis::distinct;
use crate::text::{TERMINAL_WIDTH, lines_within, listed, wrapped};

const INDENT: &str = "  ";

/// Some text in one column, or across several.
struct Span<'a> {
    text: &'a str,
    width: usize,
    alignment: Alignment,
    /// The part of the width that stays free at the right.
    margin: usize,
}

/// Where the shorter texts of a row stand when one takes several lines.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Top,
    Bottom,
}

impl Table {
    /// For the terminal. Of its notes it has only the sentences that are not `printed` yet, and
    /// adds them to those.
    pub fn text_with_new_notes(&self, printed: &mut HashSet<String>) -> String {
        let fit = self.fit(TERMINAL_WIDTH - INDENT.len(), Omission::AllButEssentials);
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

    fn shows_intervals(&self, fit: &Fit) -> bool {
        (0..self.columns.len()).any(|column| {
            self.columns[column].content == Content::Addition && !fit.omitted.contains(&column)
        })
    }

    fn omissions(&self, fit: &Fit) -> String {
        let has_text = |&&column: &&usize| self.rows.iter().any(|row| !row[column].is_empty());
        let name = |&column: &usize| match self.columns[column].content {
            Content::Addition if self.shows_intervals(fit) => "some intervals",
            Content::Addition => "the intervals",
            Content::Text | Content::Number => &self.columns[column].header,
        };
        match &distinct(fit.omitted.iter().filter(has_text).map(name))[..] {
            [] => String::new(),
            names => format!("Left out for width: {}.", listed(names, "and")),
        }
    }

    fn part(&self, fit: &Fit, part: &[usize]) -> String {
        let own = |column: usize, text| {
            let is_number = self.columns[column].content == Content::Number;
            let alignment = if is_number { Alignment::Right } else { Alignment::Left };
            Span { text, width: fit.widths[column], alignment, margin: 0 }
        };
        let blocks = self.blocks().into_iter().enumerate();
        let blocks: Vec<_> = blocks.filter(|(_, block)| part.contains(&block.start)).collect();
        let keys = |text| Span {
            text,
            width: fit.width(&part[..self.keys]),
            alignment: Alignment::Left,
            margin: 0,
        };
        let across = |block, text| {
            let shown = fit.shown(block);
            let alignment =
                if let [only] = shown[..] { own(only, "").alignment } else { Alignment::Left };
            Span { text, width: fit.width(&shown), alignment, margin: 0 }
        };

        let mut text = String::new();
        if part.iter().any(|&column| !self.columns[column].group.is_empty()) {
            let groups =
                blocks.iter().map(|(_, block)| across(block, &self.columns[block.start].group));
            text += &line([keys("")].into_iter().chain(groups), Edge::Bottom);
        }
        text += &line(
            part.iter().map(|&column| own(column, fit.header(&self.columns[column]))),
            Edge::Bottom,
        );
        let daggered: Vec<usize> =
            part.iter().copied().filter(|&own| self.has_daggers(own)).collect();
        for row in &self.rows {
            // Digits stay above each other, whether or not a dagger follows them.
            let cell = |&column: &usize| {
                let leaves_room = daggered.contains(&column) && !row[column].ends_with(DAGGER);
                Span { margin: usize::from(leaves_room), ..own(column, &row[column]) }
            };
            text += &line(part.iter().map(cell), Edge::Top);
        }
        for summing in &self.summings {
            let said = |number: usize| summing.texts.get(number).map_or("", String::as_str);
            if blocks.iter().any(|(number, _)| !said(*number).is_empty()) {
                let texts = blocks.iter().map(|(number, block)| across(block, said(*number)));
                text += &line([keys(&summing.caption)].into_iter().chain(texts), Edge::Top);
            }
        }
        text
    }
}

/// One row, in as many lines as its longest text needs.
fn line<'a>(spans: impl Iterator<Item = Span<'a>>, edge: Edge) -> String {
    let spans: Vec<_> =
        spans.map(|span| (lines_within(span.text, span.width.max(1)), span)).collect();
    let height = spans.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0);
    let mut text = String::new();
    for number in 0..height {
        let padded = |(lines, span): &(Vec<&str>, Span<'_>)| {
            let above = if edge == Edge::Bottom { height - lines.len() } else { 0 };
            let own = number.checked_sub(above).and_then(|own| lines.get(own)).unwrap_or(&"");
            pad_str(own, span.width - span.margin, span.alignment, None).into_owned()
                + &" ".repeat(span.margin)
        };
        let cells: Vec<String> = spans.iter().map(padded).collect();
        text += &format!("{INDENT}{}\n", cells.join(&" ".repeat(GAP)).trim_end());
    }
    text
}
