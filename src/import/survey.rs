//! Scans the first rows of an imported table to find out what each column holds: words, whole
//! numbers, fractions, times and so on.
//!
//! `table_shapes` uses the resulting [`TableSurvey`] to decide which columns are solvers, instances
//! and results. The survey looks only at values, and not at the titles of columns.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::status::ending_in_place_of_time;
use super::summary_rows::{is_caption, is_extreme, is_total};
use crate::model::TrialId;
use crate::sorting::StableSort;
use crate::text::{
    CellNumber, Sheet, SheetRow, is_duration, is_nan, is_number, mean_before_spread, parse_bool,
    plural,
};

/// This many rows are always scanned. The scan goes on while some column has too few values, only
/// one value, or only truth values.
const MIN_ROWS: usize = 1_000;
/// The number of distinct values that are kept of each column.
const MAX_EXAMPLES: usize = 24;
/// The number of rows whose numbers are kept.
const SAMPLE_ROWS: usize = 200;
/// A value counts as a mean or a sum only of at least this many others, as fewer match by chance.
const MIN_SUMMED: usize = 4;
/// A row of means or sums must be among this many last rows.
const MAX_SUMMARY_ROWS: usize = 4;
/// Columns whose typical values differ by more than this factor are not known to be of one kind.
const MAX_RATIO: f64 = 5.0;

/// What one column holds. The counts cover its first [`MIN_ROWS`] cells that have a value, and
/// `filled` is the number of those.
#[derive(Clone, Default)]
pub struct ColumnProfile {
    /// The first distinct values.
    pub examples: Vec<String>,
    pub filled: usize,
    numbers: usize,
    /// Cells such as `TO` or `memout`, which stand in the place of a time.
    status_words: usize,
    fractions: usize,
    zeros: usize,
    /// Times with a unit, such as `21 ms`.
    durations: usize,
    /// The numbers in the first rows, with NaN for any other cell.
    sample: Vec<f64>,
    /// Some value is no truth value such as `yes` or `0`.
    not_only_truths: bool,
    /// Some cell has no value.
    pub has_gaps: bool,
    has_nan: bool,
}

impl ColumnProfile {
    pub fn is_empty(&self) -> bool {
        self.examples.is_empty()
    }

    pub fn varies(&self) -> bool {
        self.examples.len() > 1
    }

    /// Whether the column holds only yes and no, or 1 and 0.
    pub fn is_truths(&self) -> bool {
        !self.is_empty() && !self.not_only_truths
    }

    /// Whether at least half of the cells are numbers, or words such as `TO` in their place. A
    /// stray word among them is then reported as an error, and is no reason to drop the column.
    pub fn is_numbers(&self) -> bool {
        self.numbers > 0 && 2 * (self.numbers + self.status_words) >= self.filled
    }

    /// Whether the column holds numbers, or `NaN` and no other value.
    pub fn is_results(&self) -> bool {
        self.is_numbers() || self.is_empty() && self.has_nan
    }

    pub fn has_numbers(&self) -> bool {
        self.numbers > 0
    }

    /// Whether the column is neither numbers nor truth values.
    pub fn is_words(&self) -> bool {
        self.not_only_truths && !self.is_numbers()
    }

    /// Whether some cell is not a number, in a column that is not only truth values.
    pub fn has_words(&self) -> bool {
        self.not_only_truths && self.numbers < self.filled
    }

    /// Whether the column has few distinct values, which on average occur at least twice.
    pub fn has_few_values(&self) -> bool {
        self.examples.len() < MAX_EXAMPLES && 2 * self.examples.len() <= self.filled
    }

    pub fn is_trial_ids(&self) -> bool {
        !self.is_empty() && self.examples.iter().all(|example| TrialId::parse(example).is_some())
    }

    /// Whether the distinct values are consecutive numbers that start at 0 or 1.
    pub fn counts_up(&self) -> bool {
        let numbers = self.examples.iter().filter_map(|example| example.parse::<f64>().ok());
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
        self.examples.len() < MAX_EXAMPLES.min(self.filled)
    }

    /// Whether the column holds times with units.
    pub fn is_durations(&self) -> bool {
        self.is_numbers() && self.durations > 0
    }

    /// Whether some times have a unit and others, apart from zeros, have none.
    pub fn lacks_some_units(&self) -> bool {
        self.is_durations() && self.durations + self.zeros < self.numbers
    }

    /// Whether the values look like seconds or milliseconds since 1970, all within a year.
    pub fn is_time_stamps(&self) -> bool {
        let magnitudes = self.magnitudes();
        let [first, .., last] = magnitudes[..] else { return false };
        // The range covers the years 2008 to 2039, and 3.2e7 seconds are about a year.
        [1.0, 1e3]
            .iter()
            .any(|unit| (1.2e9..2.2e9).contains(&(first / unit)) && (last - first) / unit < 3.2e7)
    }

    /// Describes the column for the user, as in `2 names: ga, tabu`.
    pub fn description(&self) -> String {
        let kind = match self.examples.len() {
            0 => return "empty".to_owned(),
            _ if self.is_durations() => "times".to_owned(),
            _ if self.is_numbers() => "numbers".to_owned(),
            MAX_EXAMPLES => "many names".to_owned(),
            count => plural(count, "name"),
        };
        let shown = self.examples.iter().take(3).map(|example| example.chars().take(24).collect());
        let more = (self.examples.len() > 3).then(|| "...".to_owned());
        format!("{kind}: {}", shown.chain(more).collect::<Vec<String>>().join(", "))
    }

    /// Returns the absolute values of the sample, sorted.
    fn magnitudes(&self) -> Vec<f64> {
        let mut magnitudes: Vec<f64> =
            self.sample.iter().filter(|value| value.is_finite()).map(|value| value.abs()).collect();
        magnitudes.sort_by(f64::total_cmp);
        magnitudes
    }

    /// Returns the median of the absolute values.
    pub fn median_magnitude(&self) -> f64 {
        let magnitudes = self.magnitudes();
        magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(0.0)
    }

    /// Whether each value of the sample is there equally often, and more than once. Truth values,
    /// and samples of up to three, do not count.
    fn is_balanced(&self) -> bool {
        let magnitudes = self.magnitudes();
        let mut counts = magnitudes.chunk_by(|a, b| a == b).map(<[_]>::len);
        let first = counts.next().unwrap_or(0);
        magnitudes.len() > 3 && first > 1 && !self.is_truths() && counts.all(|count| count == first)
    }

    /// Whether the scan has seen enough of this column.
    fn is_settled(&self) -> bool {
        self.filled >= MIN_ROWS && self.varies() && self.not_only_truths
    }

    /// Takes in the cell of `row` in `column`. It enters the sample only if `is_sampled`.
    fn add(&mut self, row: &SheetRow<'_>, column: usize, is_sampled: bool) {
        if is_sampled && self.sample.len() < SAMPLE_ROWS {
            self.sample.push(match row.figure(Some(column)) {
                Ok(Some(CellNumber::Plain(value) | CellNumber::Mean(value))) => value,
                _ => f64::NAN,
            });
        }
        let Some(cell) = row.value(Some(column)) else {
            self.has_gaps = true;
            self.has_nan |= is_nan(row.text(Some(column)));
            return;
        };
        if self.examples.len() < MAX_EXAMPLES
            && !self.examples.iter().any(|example| example == cell)
        {
            self.examples.push(cell.to_owned());
            self.not_only_truths |= parse_bool(cell).is_none();
        }
        if self.filled < MIN_ROWS {
            self.filled += 1;
            self.status_words += usize::from(ending_in_place_of_time(cell).is_some());
            if is_number(mean_before_spread(cell).unwrap_or(cell)) {
                let number = row.number(Some(column)).ok().flatten();
                self.numbers += 1;
                self.durations +=
                    usize::from(is_duration(mean_before_spread(cell).unwrap_or(cell)));
                self.fractions += usize::from(number.is_none_or(|number| number.fract() != 0.0));
                self.zeros += usize::from(number == Some(0.0));
            }
        }
    }
}

pub struct TableSurvey {
    /// One profile for each column.
    pub profiles: Vec<ColumnProfile>,
    /// The number of rows that were scanned.
    pub rows: usize,
    /// The table ends in rows that sum up the columns, as `Average rank` does for solvers. A row
    /// called `mean` further up does not count, since that may be the name of a method.
    pub has_summary_rows: bool,
    /// The line of a row near the end that holds the means or the sums of the rows above it.
    pub first_summary: Option<u64>,
}

impl TableSurvey {
    pub fn of(sheet: &Sheet<'_>) -> Result<Self, String> {
        let mut profiles = vec![ColumnProfile::default(); sheet.titles.len()];
        let mut unsettled: Vec<usize> = (0..profiles.len()).collect();
        // `captions` has the index and the line of each row whose name could be that of a summary.
        let (mut rows, mut has_summary_rows, mut captions) = (0, false, Vec::new());
        let mut is_sampling = true;
        sheet.scan(|row| {
            // A summary needs two rows above it. Once one is seen, the flag stays set only while
            // all further rows are summaries too.
            has_summary_rows = match has_summary_rows {
                true => is_caption(row.first()) || is_extreme(row.first()),
                false => (2..MIN_ROWS).contains(&rows) && is_caption(row.first()),
            };
            // Summaries must not enter the samples, so sampling ends at the first one.
            is_sampling &= !has_summary_rows;
            if !is_total(row) {
                if (MIN_SUMMED..SAMPLE_ROWS).contains(&rows)
                    && !row.first().contains(char::is_numeric)
                {
                    captions.push((rows, row.line()));
                }
                rows += 1;
                unsettled.retain(|&column| {
                    profiles[column].add(row, column, is_sampling);
                    !profiles[column].is_settled()
                });
            }
            let is_done = unsettled.is_empty() && !has_summary_rows;
            Ok(if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let results = || profiles.iter().filter(|profile| profile.is_numbers() && profile.varies());
        // A row near the end is a summary if it holds the mean or the sum in every varying column
        // of numbers, and there are at least two such columns.
        let is_summary = |&(row, _): &(usize, u64)| {
            let sums = |profile: &ColumnProfile| {
                profile.sample.get(..=row).and_then(sums_up) == Some(true)
            };
            row + MAX_SUMMARY_ROWS >= rows && results().count() > 1 && results().all(sums)
        };
        let first_summary = captions.into_iter().find(is_summary).map(|(_, line)| line);
        has_summary_rows |= first_summary.is_some();
        Ok(Self { profiles, rows, has_summary_rows, first_summary })
    }

    /// Splits `columns` into sets of similar magnitude. A new set starts where a column's values
    /// are far larger than those of the next smaller column, in most rows.
    pub fn by_magnitude(&self, columns: Vec<usize>) -> Vec<Vec<usize>> {
        let sized =
            columns.into_iter().map(|column| (self.profiles[column].median_magnitude(), column));
        let mut sized: Vec<(f64, usize)> = sized.collect();
        sized.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        let are_alike = |&(small, a): &(f64, usize), &(large, b): &(f64, usize)| {
            let pairs = self.profiles[a].sample.iter().zip(&self.profiles[b].sample);
            let close = pairs.clone().filter(|(a, b)| b.abs() <= 2.0 * a.abs()).count();
            // A median of 0 gives no ratio. Columns whose medians are far apart are still alike if
            // the larger is at most twice the smaller in over a fifth of the rows.
            small == 0.0 || large <= MAX_RATIO * small || 5 * close > pairs.len()
        };
        let in_order = |set: &[(f64, usize)]| {
            Vec::from_iter(BTreeSet::from_iter(set.iter().map(|&(_, column)| column)))
        };
        sized.chunk_by(are_alike).map(in_order).collect()
    }

    /// Returns the `columns` that look like settings of the experiment and not like results: their
    /// values repeat equally often while another column's never do, or they hold whole numbers
    /// while at least two others hold fractions.
    pub fn planned(&self, columns: &[usize]) -> Vec<usize> {
        let profiles = || columns.iter().map(|&column| &self.profiles[column]);
        let some_never_repeat = profiles().any(|profile| !profile.has_repeats());
        let some_have_fractions = profiles().filter(|profile| profile.has_fractions()).count() > 1;
        let is_planned = |&column: &usize| {
            let profile = &self.profiles[column];
            // In up to five rows, small whole numbers are too weak a sign.
            profile.is_balanced() && some_never_repeat
                || some_have_fractions
                    && !profile.has_fractions()
                    && (self.rows > 5 || profile.median_magnitude() > 10.0)
        };
        columns.iter().copied().filter(is_planned).collect()
    }

    /// Returns the `columns` that hold several whole numbers, each equally often, as a planned size
    /// does. If all varying columns repeat their values so evenly, none stands out.
    pub fn evenly_repeated(&self, columns: &[usize]) -> Vec<usize> {
        let varying = columns.iter().copied().filter(|&column| self.profiles[column].varies());
        let (mut even, uneven): (Vec<_>, Vec<_>) =
            varying.partition(|&column| self.profiles[column].is_balanced());
        even.retain(|&column| !uneven.is_empty() && !self.profiles[column].has_fractions());
        even
    }

    /// Whether the last of the `columns` sums up the others in each row, whatever its title.
    pub fn ends_in_summary(&self, columns: &[usize]) -> bool {
        let sample = |column: usize| &self.profiles[column].sample;
        let Some(&last) = columns.last().filter(|_| columns.len() >= MIN_SUMMED) else {
            return false;
        };
        let of_row = |row| sums_up(&Vec::from_iter(columns.iter().map(|&c| sample(c)[row])));
        let mut answers = (0..sample(last).len()).filter_map(of_row);
        // At least two rows must be able to tell, and all those must agree.
        answers.clone().nth(1).is_some() && answers.all(|is_summary| is_summary)
    }
}

/// Whether the last value is the mean or the sum of the others, up to rounding. Returns `None` if
/// the others lie too close together to tell.
fn sums_up(values: &[f64]) -> Option<bool> {
    let (&last, others) = values.split_last()?;
    let is_multiple = |value: f64, step: f64| (value / step - (value / step).round()).abs() < 1e-6;
    // `last_digit` is the precision to which all values seem to be rounded.
    let mut steps = [1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5, 1e-6].into_iter();
    let last_digit =
        steps.find(|&step| values.iter().all(|&value| is_multiple(value, step))).unwrap_or(1e-6);
    let (low, high) = others.iter().fold((f64::MAX, f64::MIN), |(a, b), &v| (a.min(v), b.max(v)));
    let sum: f64 = others.iter().sum();
    // Rounding moves a value by up to half of the last digit. The rest allows for floating point.
    let is_near = |expected: f64| (expected - last).abs() <= 0.51 * last_digit;
    (high - low > 3.5 * last_digit).then(|| is_near(sum) || is_near(sum / others.len() as f64))
}
