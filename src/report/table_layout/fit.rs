//! Fits a table into a width in characters, for the terminal and for HTML. A table is never simply
//! cut off. Instead its headers and text are wrapped, the least important columns are left out, and
//! as a last resort it is divided into *parts* that stand below each other.
//!
//! Each column's [`ColumnPriority`] says whether it must stay in the first part with the main
//! result (the *answer*), may move to a later part, or may be left out. Every part repeats the
//! *keys*, the columns that name the rows. A *block* is a run of columns that stay together.

use std::ops::Range;

use console::measure_text_width;

use super::{ColumnContent, ColumnPriority, DAGGER, ReportColumn, ReportTable};

/// The space between two columns.
pub const GAP: usize = 2;
/// The widths to which text may be wrapped, the most generous first.
const TEXT_WIDTHS: [usize; 5] = [usize::MAX, 40, 26, 18, 12];
/// Dividing a table further is better than wrapping its text to less than this width.
const READABLE: usize = 24;
/// A header up to this width is never wrapped.
const SHORT_HEADER: usize = 12;
/// A wrapped header asks for at most this width.
const LONGEST_HEADER_LINE: usize = 20;

/// Which columns may be left out, by their priorities. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Omission {
    Nothing,
    Extras,
    ExtrasAndDetails,
    AllButEssentials,
}

/// One way to lay out a table.
pub struct TableFit {
    /// The width of each column, in characters.
    pub widths: Vec<usize>,
    /// For each column, whether its cells are wider than it.
    pub wraps: Vec<bool>,
    /// The columns of each part, the keys first.
    pub parts: Vec<Vec<usize>>,
    /// The columns that are left out, in ascending order.
    pub omitted: Vec<usize>,
    headers: Headers,
}

/// The faults of a layout. Layouts are compared field by field, so the worst fault comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    /// The number of characters by which the widest part is too wide.
    overflow: usize,
    separates_parameters_from_answer: bool,
    /// Whether text is wrapped to less than `READABLE`.
    is_cramped: bool,
    /// Whether the columns with the priority `Support` are left out.
    lacks_support: bool,
    parts: usize,
}

#[derive(Clone, Copy)]
enum Headers {
    Whole,
    Wrapped,
    /// The short header is used where a column has one, and headers are wrapped too.
    Short,
}

impl TableFit {
    pub fn header<'a>(&self, column: &'a ReportColumn) -> &'a str {
        match (self.headers, &column.short_header) {
            (Headers::Short, Some(short)) => short,
            _ => &column.header,
        }
    }

    pub fn width(&self, columns: &[usize]) -> usize {
        columns.iter().map(|&column| self.widths[column] + GAP).sum::<usize>().saturating_sub(GAP)
    }

    /// The columns of `block` that are not left out.
    pub fn shown(&self, block: &Range<usize>) -> Vec<usize> {
        block.clone().filter(|column| self.omitted.binary_search(column).is_err()).collect()
    }

    /// Widens the column `grown` until `columns` together have the width `wanted`.
    fn widen(&mut self, columns: &[usize], grown: usize, wanted: usize) {
        self.widths[grown] += wanted.saturating_sub(self.width(columns));
    }
}

impl ReportTable {
    /// Tries all layouts that leave out no more than `most`, and returns the best for `room`
    /// characters.
    pub(super) fn fit(&self, room: usize, most: Omission) -> TableFit {
        let widest = |column: usize| {
            let texts = self.rows.iter().map(|row| row[column].trim_end_matches(DAGGER));
            texts.map(measure_text_width).max().unwrap_or(0) + usize::from(self.has_daggers(column))
        };
        let natural: Vec<usize> = (0..self.columns.len()).map(widest).collect();
        let omissions = [
            Omission::Nothing,
            Omission::Extras,
            Omission::ExtrasAndDetails,
            Omission::AllButEssentials,
        ];
        let is_parameter =
            |&column: &usize| self.columns[column].priority == ColumnPriority::Parameter;
        let mut candidates = Vec::new();
        for text_width in TEXT_WIDTHS {
            for omission in omissions.into_iter().filter(|&omission| omission <= most) {
                for headers in [Headers::Whole, Headers::Wrapped, Headers::Short] {
                    let mut fit = self.measured(&natural, text_width, headers, omission);
                    fit.parts = self.divided(&fit, room);
                    let widest_part = fit.parts.iter().map(|part| fit.width(part)).max();
                    let faults = Faults {
                        overflow: widest_part.unwrap_or(0).saturating_sub(room),
                        separates_parameters_from_answer: (0..self.columns.len())
                            .filter(is_parameter)
                            .any(|column| !fit.parts[0].contains(&column)),
                        is_cramped: text_width < READABLE,
                        lacks_support: omission == Omission::AllButEssentials,
                        parts: fit.parts.len(),
                    };
                    candidates.push((faults, fit));
                }
            }
        }
        // Among equals the first is taken, which wraps and leaves out the least.
        let best = candidates.into_iter().min_by(|(a, _), (b, _)| a.cmp(b));
        best.map(|(_, fit)| fit).expect("there is a candidate that omits nothing")
    }

    /// Works out the widths and the omitted columns of one layout, but not its parts. `natural` has
    /// the width of each column's widest entry, and `text_width` is the width to which text is
    /// wrapped.
    fn measured(
        &self,
        natural: &[usize],
        text_width: usize,
        headers: Headers,
        omission: Omission,
    ) -> TableFit {
        let header_width = |header: &str| match headers {
            Headers::Whole => measure_text_width(header),
            Headers::Wrapped | Headers::Short => wrapped_width(header),
        };
        let mut fit =
            TableFit { widths: vec![], wraps: vec![], parts: vec![], omitted: vec![], headers };
        for (index, (column, &natural)) in self.columns.iter().zip(natural).enumerate() {
            let entries_width = match (column.content, column.priority) {
                // A value that is cut in two reads as two values.
                (ColumnContent::Text, ColumnPriority::Parameter) => {
                    natural.min(text_width.max(READABLE))
                }
                (ColumnContent::Text, _) => natural.min(text_width),
                (ColumnContent::Number | ColumnContent::Annotation, _) => natural,
            };
            let width = entries_width.max(header_width(fit.header(column)));
            fit.widths.push(width);
            fit.wraps.push(natural > width);
            let needed_omission = match column.priority {
                ColumnPriority::Extra => Omission::Extras,
                ColumnPriority::Detail => Omission::ExtrasAndDetails,
                ColumnPriority::Support => Omission::AllButEssentials,
                ColumnPriority::Answer | ColumnPriority::Parameter | ColumnPriority::Usual => {
                    continue;
                }
            };
            fit.omitted.extend((omission >= needed_omission).then_some(index));
        }
        // The captions of the summary rows span the keys. Their texts, and the header of a group,
        // span a block.
        if let Some(last_key) = self.keys.checked_sub(1) {
            let captions = self.summary_rows.iter().map(|row| measure_text_width(&row.caption));
            fit.widen(&Vec::from_iter(0..self.keys), last_key, captions.max().unwrap_or(0));
        }
        for (number, block) in self.blocks().iter().enumerate() {
            let texts =
                self.summary_rows.iter().filter_map(|summary_row| summary_row.texts.get(number));
            let widest_text = texts.map(|text| measure_text_width(text)).max().unwrap_or(0);
            let group = header_width(&self.columns[block.start].group);
            fit.widen(&fit.shown(block), block.start, widest_text.max(group));
        }
        fit
    }

    /// Divides the columns into parts. The answer goes into the first part, and the parameters stay
    /// together if any part can hold them. They are repeated in every part if there is room.
    /// Otherwise the columns keep their order.
    fn divided(&self, fit: &TableFit, room: usize) -> Vec<Vec<usize>> {
        let keys: Vec<usize> = (0..self.keys).collect();
        let fits = |part: &[usize], more: &[usize]| fit.width(&[part, more].concat()) <= room;
        let with_priority = |wanted: &[ColumnPriority]| -> Vec<Vec<usize>> {
            let blocks = self.blocks().into_iter();
            let blocks =
                blocks.filter(|block| wanted.contains(&self.columns[block.start].priority));
            blocks.map(|block| fit.shown(&block)).filter(|shown| !shown.is_empty()).collect()
        };
        // Each new part begins with the columns of `opening`. A part that has only the keys takes
        // the next block even if that is too wide.
        let add_in_turn = |parts: &mut Vec<Vec<usize>>, blocks: Vec<Vec<usize>>, opening: &[_]| {
            for block in blocks {
                match parts.last_mut().filter(|last| **last == keys || fits(last, &block)) {
                    Some(last) => last.extend(block),
                    None => parts.push([opening, &block].concat()),
                }
            }
        };
        let mut parts = vec![keys.clone()];
        add_in_turn(&mut parts, with_priority(&[ColumnPriority::Answer]), &keys);
        let parameters = with_priority(&[ColumnPriority::Parameter]);
        let with_parameters = [keys.clone(), parameters.concat()].concat();
        let mut parameter_parts = Vec::new();
        if fits(&parts[0], &parameters.concat()) {
            parts[0].extend(parameters.concat());
        } else {
            add_in_turn(&mut parameter_parts, parameters, &keys);
        }
        let others =
            with_priority(&[ColumnPriority::Usual, ColumnPriority::Detail, ColumnPriority::Extra]);
        // The other columns are laid out twice, with and without the parameters in each new part.
        // The parameters are repeated if that takes no more parts.
        let mut repeating = parts.clone();
        add_in_turn(&mut repeating, others.clone(), &with_parameters);
        add_in_turn(&mut parts, others, &keys);
        let all_fit = repeating.iter().all(|part| fits(part, &[]));
        if parameter_parts.is_empty() && all_fit && repeating.len() == parts.len() {
            parts = repeating;
        }
        parts.splice(1..1, parameter_parts);
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }
}

/// The width that a header needs if it may take several lines.
fn wrapped_width(header: &str) -> usize {
    let whole = measure_text_width(header);
    if whole <= SHORT_HEADER {
        return whole;
    }
    let needed = |word: &str| match measure_text_width(word) {
        short @ ..=SHORT_HEADER => short,
        _ => word.split_inclusive(['_', ',', '[']).map(measure_text_width).max().unwrap_or(0),
    };
    let longest = header.split(' ').map(needed).max().unwrap_or(0);
    // The width holds the longest word, and half of the header so that about two lines suffice.
    longest.max(whole.div_ceil(2)).min(LONGEST_HEADER_LINE)
}
