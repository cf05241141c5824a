//! Making a table fit a width: by wrapping headers and text, by leaving out what matters least,
//! and at last by dividing it into parts, of which the first has the answer.

use std::ops::Range;

use console::measure_text_width;

use super::{Column, Content, DAGGER, Role, Table};

/// The space between two columns.
pub const GAP: usize = 2;
/// The widths to which text may be wrapped, the most generous first.
const TEXT_WIDTHS: [usize; 5] = [usize::MAX, 40, 26, 18, 12];
/// Another part is better than text that is narrower than this.
const READABLE: usize = 24;
/// A header of this width is never wrapped, and a longer one to no more than the next.
const SHORT_HEADER: usize = 12;
const LONGEST_HEADER_LINE: usize = 20;

/// What a table may do without.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Omission {
    Nothing,
    Extras,
    ExtrasAndDetails,
    AllButEssentials,
}

pub struct Fit {
    /// One for each column, in characters.
    pub widths: Vec<usize>,
    /// For each column, whether its cells are wider than it.
    pub wraps: Vec<bool>,
    /// The columns of each part, the keys first.
    pub parts: Vec<Vec<usize>>,
    /// In ascending order.
    pub omitted: Vec<usize>,
    headers: Headers,
}

/// How badly a fit reads, the worst fault first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Faults {
    overflow: usize,
    parts_parameters_from_answer: bool,
    is_cramped: bool,
    lacks_support: bool,
    parts: usize,
}

#[derive(Clone, Copy)]
enum Headers {
    Whole,
    Wrapped,
    /// Wrapped too, where a column has no short header.
    Short,
}

impl Fit {
    pub fn header<'a>(&self, column: &'a Column) -> &'a str {
        match (self.headers, &column.short_header) {
            (Headers::Short, Some(short)) => short,
            _ => &column.header,
        }
    }

    pub fn width(&self, columns: &[usize]) -> usize {
        columns.iter().map(|&column| self.widths[column] + GAP).sum::<usize>().saturating_sub(GAP)
    }

    /// Those of `block` that are shown.
    pub fn shown(&self, block: &Range<usize>) -> Vec<usize> {
        block.clone().filter(|column| self.omitted.binary_search(column).is_err()).collect()
    }

    /// Widens the column `grown` until `columns` together have `wanted`.
    fn widen(&mut self, columns: &[usize], grown: usize, wanted: usize) {
        self.widths[grown] += wanted.saturating_sub(self.width(columns));
    }
}

impl Table {
    /// The best fit into `room` characters that leaves out no more than `most`.
    pub(super) fn fit(&self, room: usize, most: Omission) -> Fit {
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
        let is_parameter = |&column: &usize| self.columns[column].role == Role::Parameter;
        let mut candidates = Vec::new();
        for text_width in TEXT_WIDTHS {
            for omission in omissions.into_iter().filter(|&omission| omission <= most) {
                for headers in [Headers::Whole, Headers::Wrapped, Headers::Short] {
                    let mut fit = self.measured(&natural, text_width, headers, omission);
                    fit.parts = self.divided(&fit, room);
                    let widest_part = fit.parts.iter().map(|part| fit.width(part)).max();
                    let faults = Faults {
                        overflow: widest_part.unwrap_or(0).saturating_sub(room),
                        parts_parameters_from_answer: (0..self.columns.len())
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
        let best = candidates.into_iter().min_by(|(a, _), (b, _)| a.cmp(b));
        best.map(|(_, fit)| fit).expect("there is a candidate that omits nothing")
    }

    fn measured(
        &self,
        natural: &[usize],
        text: usize,
        headers: Headers,
        omission: Omission,
    ) -> Fit {
        let header_width = |header: &str| match headers {
            Headers::Whole => measure_text_width(header),
            Headers::Wrapped | Headers::Short => wrapped_width(header),
        };
        let mut fit =
            Fit { widths: vec![], wraps: vec![], parts: vec![], omitted: vec![], headers };
        for (index, (column, &natural)) in self.columns.iter().zip(natural).enumerate() {
            let cells = match (column.content, column.role) {
                // A value that is cut in two reads as two values.
                (Content::Text, Role::Parameter) => natural.min(text.max(READABLE)),
                (Content::Text, _) => natural.min(text),
                (Content::Number | Content::Addition, _) => natural,
            };
            let width = cells.max(header_width(fit.header(column)));
            fit.widths.push(width);
            fit.wraps.push(natural > width);
            let needed_omission = match column.role {
                Role::Extra => Omission::Extras,
                Role::Detail => Omission::ExtrasAndDetails,
                Role::Support => Omission::AllButEssentials,
                Role::Answer | Role::Parameter | Role::Usual => continue,
            };
            fit.omitted.extend((omission >= needed_omission).then_some(index));
        }
        if let Some(last_key) = self.keys.checked_sub(1) {
            let captions = self.summings.iter().map(|own| measure_text_width(&own.caption));
            fit.widen(&Vec::from_iter(0..self.keys), last_key, captions.max().unwrap_or(0));
        }
        for (number, block) in self.blocks().iter().enumerate() {
            let texts = self.summings.iter().filter_map(|summing| summing.texts.get(number));
            let widest_text = texts.map(|text| measure_text_width(text)).max().unwrap_or(0);
            let group = header_width(&self.columns[block.start].group);
            fit.widen(&fit.shown(block), block.start, widest_text.max(group));
        }
        fit
    }

    /// The answer goes into the first part, and the parameters stay together if any part can hold
    /// them. They come again in every part if there is room. Otherwise the columns keep their order.
    fn divided(&self, fit: &Fit, room: usize) -> Vec<Vec<usize>> {
        let keys: Vec<usize> = (0..self.keys).collect();
        let fits = |part: &[usize], more: &[usize]| fit.width(&[part, more].concat()) <= room;
        let with_role = |wanted: &[Role]| -> Vec<Vec<usize>> {
            let blocks = self.blocks().into_iter();
            let blocks = blocks.filter(|block| wanted.contains(&self.columns[block.start].role));
            blocks.map(|block| fit.shown(&block)).filter(|shown| !shown.is_empty()).collect()
        };
        // Each new part begins with the columns of `opening`.
        let add_in_turn = |parts: &mut Vec<Vec<usize>>, blocks: Vec<Vec<usize>>, opening: &[_]| {
            for block in blocks {
                match parts.last_mut().filter(|last| **last == keys || fits(last, &block)) {
                    Some(last) => last.extend(block),
                    None => parts.push([opening, &block].concat()),
                }
            }
        };
        let mut parts = vec![keys.clone()];
        add_in_turn(&mut parts, with_role(&[Role::Answer]), &keys);
        let parameters = with_role(&[Role::Parameter]);
        let with_parameters = [keys.clone(), parameters.concat()].concat();
        let mut apart = Vec::new();
        if fits(&parts[0], &parameters.concat()) {
            parts[0].extend(parameters.concat());
        } else {
            add_in_turn(&mut apart, parameters, &keys);
        }
        let others = with_role(&[Role::Usual, Role::Detail, Role::Extra]);
        let mut repeating = parts.clone();
        add_in_turn(&mut repeating, others.clone(), &with_parameters);
        add_in_turn(&mut parts, others, &keys);
        let all_fit = repeating.iter().all(|part| fits(part, &[]));
        if apart.is_empty() && all_fit && repeating.len() == parts.len() {
            parts = repeating;
        }
        parts.splice(1..1, apart);
        parts.iter_mut().for_each(|part| part.sort_unstable());
        parts
    }
}

/// What a header needs if it may take several lines.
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
    longest.max(whole.div_ceil(2)).min(LONGEST_HEADER_LINE)
}
