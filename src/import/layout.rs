//! Where the trials stand in a table.

use super::status::OutcomeColumns;
use super::timing::TimeColumns;
use crate::model::Metric;
use crate::text::{OptionalColumn, Row};

pub struct TableLayout {
    pub keys: KeyColumns,
    /// The columns that summary.csv repeats, each under its name there.
    pub parameters: Vec<TitledColumn>,
    /// The metrics whose values the table has, as far as it says what they mean.
    pub metrics: Vec<Metric>,
    pub form: RowForm,
}

/// The columns that say which trial a value belongs to.
#[derive(Default)]
pub struct KeyColumns {
    pub solver: NameColumns,
    pub problem: NameColumns,
    pub instance: NameColumns,
    pub seed: NameColumns,
    /// It numbers the trials without pairing them.
    pub repetition: OptionalColumn,
    /// Where the seeds are resamples of a data set: the share of it that each tests on.
    pub test_share: Option<f64>,
    /// Only the rows that have this number in this column are read.
    pub only: Option<(usize, f64)>,
    /// Where rows have several trials, those from this line on only sum up the others.
    pub first_summary: Option<u64>,
}

impl KeyColumns {
    /// The columns of the solver, the problem and the instance. Rows that agree in all of them are
    /// repetitions of each other.
    pub fn group(&self) -> Vec<usize> {
        [&self.solver, &self.problem, &self.instance]
            .into_iter()
            .flat_map(NameColumns::columns)
            .collect()
    }

    /// Whether some column tells the repetitions of a trial apart.
    pub fn numbers_repetitions(&self) -> bool {
        self.seed.has_columns() || self.repetition.is_some()
    }
}

/// A name from the cells of a row, such as `ga[population=50]`.
#[derive(Default)]
pub struct NameColumns {
    /// The part before the brackets, where there is no column for it.
    pub fixed: String,
    pub column: OptionalColumn,
    pub axes: Vec<TitledColumn>,
}

#[derive(Clone)]
pub struct TitledColumn {
    pub title: String,
    pub column: usize,
}

pub enum RowForm {
    /// A row for each trial, or for each of its values.
    Long(Box<LongLayout>),
    /// Several trials in a row.
    Grid(GridLayout),
}

#[derive(Default)]
pub struct LongLayout {
    pub trial: OptionalColumn,
    pub ending: OutcomeColumns,
    pub evaluations: OptionalColumn,
    pub budget: OptionalColumn,
    pub size: OptionalColumn,
    pub maximize: OptionalColumn,
    pub times: TimeColumns,
    /// One for each of the layout's metrics.
    pub values: Vec<usize>,
    /// Where a row has one value: the column that names its metric.
    pub measure: OptionalColumn,
    /// The first value changes its sign where it is a copy of one of these.
    pub losses: Vec<usize>,
}

pub struct GridLayout {
    pub across: Across,
    pub groups: Vec<TrialColumns>,
    pub cells: GridCells,
}

/// What differs between the trials of a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Across {
    Solvers,
    Instances,
    Seeds,
    Repetitions,
}

/// The columns of one trial.
pub struct TrialColumns {
    pub name: String,
    /// One for each of the layout's metrics.
    pub values: Vec<usize>,
    /// Under a limit, its running time.
    pub time: OptionalColumn,
}

#[derive(Clone, Copy, PartialEq)]
pub enum GridCells {
    /// An empty cell is no trial.
    Values,
    /// An empty cell is a crash.
    Scores,
    Successes,
    Seconds,
}

impl NameColumns {
    pub fn fixed(name: &str) -> Self {
        Self { fixed: name.to_owned(), ..Self::default() }
    }

    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.column.into_iter().chain(self.axes.iter().map(|axis| axis.column))
    }

    pub fn has_columns(&self) -> bool {
        self.columns().next().is_some()
    }

    /// A name of several parts is put together in `buffer`.
    pub fn read<'r>(&'r self, row: &'r Row<'_>, buffer: &'r mut String) -> Result<&'r str, String> {
        let stem = match row.text(self.column) {
            _ if self.column.is_none() => &self.fixed,
            "" => return Err(row.error(self.column, "fill it in, or remove the line")),
            stem => stem,
        };
        Ok(self.with_axes(stem, row, buffer))
    }

    /// For a name that a row may lack.
    pub fn read_if_there<'r>(
        &'r self,
        row: &'r Row<'_>,
        buffer: &'r mut String,
    ) -> Option<&'r str> {
        let stem = row.value(self.column).unwrap_or(&self.fixed);
        Some(self.with_axes(stem, row, buffer)).filter(|name| !name.is_empty())
    }

    fn with_axes<'r>(&self, stem: &'r str, row: &Row<'_>, buffer: &'r mut String) -> &'r str {
        buffer.clear();
        for TitledColumn { title, column } in &self.axes {
            let value = row.text(Some(*column));
            // `None` is a value of many a parameter, so only an empty cell is none.
            if !value.is_empty() {
                let opening = if stem.is_empty() { ["", ""] } else { [stem, "["] };
                buffer.extend(if buffer.is_empty() { opening } else { ["", ","] });
                // pandas writes 7 as 7.0 in a column that has a gap.
                buffer.extend([title, "=", value.strip_suffix(".0").unwrap_or(value)]);
            }
        }
        if buffer.is_empty() {
            return stem;
        } else if !stem.is_empty() {
            buffer.push(']');
        }
        buffer
    }
}
