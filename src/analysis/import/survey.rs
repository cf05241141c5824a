//! What kind of cells each column of a table holds.

use std::ops::ControlFlow;

use super::status::ending_in_place_of_time;
use super::summaries::{is_caption, is_total};
use crate::model::TrialId;
use crate::text::{
    Figure, Row, Sheet, is_duration, is_nan, is_number, mean_before_spread, parse_bool, plural,
};

/// So many rows are always looked at, and further ones as long as some column is in doubt.
const LEAST_ROWS: usize = 1_000;
const MOST_EXAMPLES: usize = 24;
const SAMPLE_ROWS: usize = 200;
/// Columns whose typical values differ by more than this factor are not known to be of one kind.
const MOST_RATIO: f64 = 5.0;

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
    durations: usize,
    /// The numbers in the first rows, with NaN for any other cell.
    sample: Vec<f64>,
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

    /// Whether some value is there more than once.
    pub fn has_repeats(&self) -> bool {
        self.examples.len() < MOST_EXAMPLES.min(self.filled)
    }

    /// Times with their units.
    pub fn is_durations(&self) -> bool {
        self.is_numbers() && self.durations > 0
    }

    pub fn lacks_some_units(&self) -> bool {
        self.is_durations() && self.durations + self.zeros < self.numbers
    }

    /// Seconds or milliseconds since 1970, all within a year.
    pub fn is_time_stamps(&self) -> bool {
        let sizes = self.sizes();
        let [first, .., last] = sizes[..] else { return false };
        [1.0, 1e3]
            .iter()
            .any(|unit| (1.2e9..2.2e9).contains(&(first / unit)) && (last - first) / unit < 3.2e7)
    }

    /// What a message says of the column.
    pub fn description(&self) -> String {
        let kind = match self.examples.len() {
            0 => return "empty".to_owned(),
            _ if self.is_durations() => "times".to_owned(),
            _ if self.is_numbers() => "numbers".to_owned(),
            MOST_EXAMPLES => "many names".to_owned(),
            count => plural(count, "name"),
        };
        let shown = self.examples.iter().take(3).map(|example| example.chars().take(24).collect());
        let more = (self.examples.len() > 3).then(|| "...".to_owned());
        format!("{kind}: {}", shown.chain(more).collect::<Vec<String>>().join(", "))
    }

    /// The absolute values of the sample, in order.
    fn sizes(&self) -> Vec<f64> {
        let mut sizes: Vec<f64> =
            self.sample.iter().filter(|value| value.is_finite()).map(|value| value.abs()).collect();
        sizes.sort_by(f64::total_cmp);
        sizes
    }

    fn typical(&self) -> f64 {
        let sizes = self.sizes();
        sizes.get(sizes.len() / 2).copied().unwrap_or(0.0)
    }

    /// Whether each value of the sample is there equally often, and more than once.
    fn is_balanced(&self) -> bool {
        let sizes = self.sizes();
        let mut counts = sizes.chunk_by(|a, b| a == b).map(<[_]>::len);
        let first = counts.next().unwrap_or(0);
        sizes.len() > 3 && first > 1 && !self.is_truths() && counts.all(|count| count == first)
    }

    fn is_settled(&self) -> bool {
        self.filled >= LEAST_ROWS && self.varies() && self.not_only_truths
    }

    fn add(&mut self, row: &Row<'_>, column: usize, is_sampled: bool) {
        if is_sampled && self.sample.len() < SAMPLE_ROWS {
            self.sample.push(match row.figure(Some(column)) {
                Ok(Some(Figure::Plain(value) | Figure::Mean(value))) => value,
                _ => f64::NAN,
            });
        }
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
                self.durations +=
                    usize::from(is_duration(mean_before_spread(cell).unwrap_or(cell)));
                self.fractions += usize::from(number.is_none_or(|own| own.fract() != 0.0));
                self.zeros += usize::from(number == Some(0.0));
            }
        }
    }
}

pub struct Survey {
    pub contents: Vec<Content>,
    /// As many as were looked at.
    pub rows: usize,
    /// Some row sums up the columns, as `Average rank` does for solvers.
    pub has_summary_rows: bool,
}

impl Survey {
    pub fn of(sheet: &Sheet<'_>) -> Result<Self, String> {
        let mut contents = vec![Content::default(); sheet.titles.len()];
        let mut open: Vec<usize> = (0..contents.len()).collect();
        let (mut rows, mut has_summary_rows) = (0, false);
        sheet.scan(|row| {
            has_summary_rows |= rows > 1 && rows < LEAST_ROWS && is_caption(row.first());
            if !is_total(row) {
                rows += 1;
                open.retain(|&column| {
                    contents[column].add(row, column, !has_summary_rows);
                    !contents[column].is_settled()
                });
            }
            Ok(if open.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(Self { contents, rows, has_summary_rows })
    }

    /// Parts `columns` wherever the typical value of one is far from that of the next.
    pub fn by_size(&self, columns: Vec<usize>) -> Vec<Vec<usize>> {
        let sized = columns.into_iter().map(|column| (self.contents[column].typical(), column));
        let mut sized: Vec<(f64, usize)> = sized.collect();
        sized.sort_by(|a, b| a.0.total_cmp(&b.0));
        let sets = sized.chunk_by(|a, b| a.0 == 0.0 || b.0 <= MOST_RATIO * a.0);
        let in_order = |set: &[(f64, usize)]| {
            let mut columns: Vec<usize> = set.iter().map(|&(_, column)| column).collect();
            columns.sort_unstable();
            columns
        };
        sets.map(in_order).collect()
    }

    /// Whether a column looks like a part of the design, and some of the `others` do not: its values
    /// repeat equally often, or they are whole numbers beside fractions.
    pub fn looks_planned(&self, column: usize, others: &[usize]) -> bool {
        let content = &self.contents[column];
        let mut others = others.iter().map(|&other| &self.contents[other]);
        match content.is_balanced() {
            true => others.any(|other| !other.has_repeats()),
            false => {
                !content.has_fractions()
                    && others.filter(|other| other.has_fractions()).nth(1).is_some()
            }
        }
    }

    /// Whether the last of the `columns` is, in each row, the mean or the sum of the others. That
    /// holds in any language.
    pub fn ends_in_summary(&self, columns: &[usize]) -> bool {
        let [others @ .., last] = columns else { return false };
        let is_summary = |divisor: f64| {
            self.contents[*last].sample.iter().enumerate().all(|(row, summary)| {
                let values = others.iter().map(|&column| self.contents[column].sample[row]);
                let expected = values.clone().sum::<f64>() / divisor;
                let range =
                    values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min);
                (expected - summary).abs() <= 0.02 * range
            })
        };
        others.len() > 2 && self.rows > 1 && (is_summary(others.len() as f64) || is_summary(1.0))
    }
}
