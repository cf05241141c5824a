//! What kind of cells each column of a table holds.

use std::ops::ControlFlow;

use super::status::ending_in_place_of_time;
use super::summaries::is_total;
use crate::model::TrialId;
use crate::text::{Row, Sheet, is_nan, is_number, mean_before_spread, parse_bool};

/// So many rows are always looked at, and further ones as long as some column is in doubt.
const LEAST_ROWS: usize = 1_000;
const MOST_EXAMPLES: usize = 24;

/// The counts are of the first cells that have a value.
#[derive(Clone, Default)]
pub struct Content {
    /// The first different values.
    pub examples: Vec<String>,
    pub filled: usize,
    numbers: usize,
    /// Such as `TO` among times.
    endings: usize,
    fractions: usize,
    zeros: usize,
    not_only_truths: bool,
    pub has_gaps: bool,
    has_nan: bool,
}

impl Content {
    pub fn is_empty(&self) -> bool {
        self.examples.is_empty()
    }

    pub fn varies(&self) -> bool {
        self.examples.len() > 1
    }

    /// Only yes and no, or 1 and 0.
    pub fn is_truths(&self) -> bool {
        !self.is_empty() && !self.not_only_truths
    }

    /// Most of its cells are numbers. Any other is then an error, and no reason to drop it.
    pub fn is_numbers(&self) -> bool {
        self.numbers > 0 && 2 * (self.numbers + self.endings) >= self.filled
    }

    /// Numbers, or results that are all lost.
    pub fn is_results(&self) -> bool {
        self.is_numbers() || self.is_empty() && self.has_nan
    }

    pub fn has_numbers(&self) -> bool {
        self.numbers > 0
    }

    pub fn is_words(&self) -> bool {
        self.not_only_truths && !self.is_numbers()
    }

    pub fn has_words(&self) -> bool {
        self.not_only_truths && self.numbers < self.filled
    }

    pub fn has_few_values(&self) -> bool {
        self.examples.len() < MOST_EXAMPLES && 2 * self.examples.len() <= self.filled
    }

    pub fn is_trial_ids(&self) -> bool {
        !self.is_empty() && self.examples.iter().all(|own| TrialId::parse(own).is_some())
    }

    /// Whether its values are 0, 1, 2 and so on, or begin with 1.
    pub fn counts_up(&self) -> bool {
        let numbers = self.examples.iter().filter_map(|own| own.parse::<f64>().ok());
        let mut numbers: Vec<f64> = numbers.collect();
        numbers.sort_by(f64::total_cmp);
        numbers.len() == self.examples.len()
            && numbers.first().is_some_and(|first| [0.0, 1.0].contains(first))
            && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
    }

    pub fn has_fractions(&self) -> bool {
        self.is_numbers() && self.fractions > 0
    }

    pub fn is_mostly_zero(&self) -> bool {
        2 * self.zeros > self.filled
    }

    fn is_settled(&self) -> bool {
        self.filled >= LEAST_ROWS && self.varies() && self.not_only_truths
    }

    fn add(&mut self, row: &Row<'_>, column: usize) {
        let Some(cell) = row.value(Some(column)) else {
            self.has_gaps = true;
            self.has_nan |= is_nan(row.text(Some(column)));
            return;
        };
        if self.examples.len() < MOST_EXAMPLES && !self.examples.iter().any(|own| own == cell) {
            self.examples.push(cell.to_owned());
            self.not_only_truths |= parse_bool(cell).is_none();
        }
        if self.filled < LEAST_ROWS {
            self.filled += 1;
            self.endings += usize::from(ending_in_place_of_time(cell).is_some());
            if is_number(mean_before_spread(cell).unwrap_or(cell)) {
                let number = row.number(Some(column)).ok().flatten();
                self.numbers += 1;
                self.fractions += usize::from(number.is_none_or(|own| own.fract() != 0.0));
                self.zeros += usize::from(number == Some(0.0));
            }
        }
    }
}

pub fn survey(sheet: &Sheet<'_>) -> Result<Vec<Content>, String> {
    let mut contents = vec![Content::default(); sheet.titles.len()];
    let mut open: Vec<usize> = (0..contents.len()).collect();
    sheet.scan(|row| {
        if !is_total(row) {
            open.retain(|&column| {
                contents[column].add(row, column);
                !contents[column].is_settled()
            });
        }
        Ok(if open.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(contents)
}
