//! Describes where the trials are in a table: which columns name the solver, the instance and the
//! seed, and which hold results.
//!
//! `table_shapes` works out a [`TableLayout`], and `rows` reads the table by it. Columns are given
//! by their indices, and an `OptionalColumn` is `None` if the table lacks that column.

use super::status::OutcomeColumns;
use super::timing::TimeColumns;
use crate::model::Metric;
use crate::text::{OptionalColumn, SheetRow};

pub struct TableLayout {
    pub keys: KeyColumns,
    /// The columns of parameters that summary.csv repeats, each with the title that it has there.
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
    /// A column that numbers the trials. Unlike a seed, it does not pair them across solvers.
    pub repetition: OptionalColumn,
    /// Where the seeds are resamples of a data set: the share of it that each tests on.
    pub test_share: Option<f64>,
    /// A column and a number. Only the rows that have this number in this column are read, such as
    /// those of the last round of a search.
    pub only: Option<(usize, f64)>,
    /// In a table with several trials in each row, the line from which on rows are summaries.
    pub first_summary: Option<u64>,
}

impl KeyColumns {
    /// Returns the columns of the solver, the problem and the instance. Rows that agree in all of
    /// them are repetitions of each other.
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

/// The columns from which a row's name for something is built, such as `ga[population=50]`.
#[derive(Default)]
pub struct NameColumns {
    /// The part before the brackets, where there is no column for it.
    pub fixed: String,
    /// The column that holds the part before the brackets.
    pub column: OptionalColumn,
    /// The columns that give the `title=value` pairs in the brackets.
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

/// The columns of a table in which a row holds one trial, or one value of a trial.
#[derive(Default)]
pub struct LongLayout {
    /// The trial's id, in a file that trialgrid wrote.
    pub trial: OptionalColumn,
    pub outcome: OutcomeColumns,
    pub evaluations: OptionalColumn,
    pub budget: OptionalColumn,
    /// The size of the instance.
    pub size: OptionalColumn,
    /// A column of true and false that says whether a higher cost is better.
    pub maximize: OptionalColumn,
    pub times: TimeColumns,
    /// The column of each metric in [`TableLayout::metrics`].
    pub values: Vec<usize>,
    /// Where a row has one value: the column that names its metric.
    pub measure: OptionalColumn,
    /// Columns of losses. The first metric is negated in each row where it equals one of them, as
    /// the AutoML Benchmark's `result` mixes scores and losses.
    pub losses: Vec<usize>,
}

/// The columns of a table in which each row holds several trials.
pub struct GridLayout {
    pub across: Across,
    /// The columns of each trial in a row.
    pub groups: Vec<GridTrialColumns>,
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
pub struct GridTrialColumns {
    /// The solver, instance or seed that the columns stand for; see [`Across`].
    pub name: String,
    /// The column of each metric in [`TableLayout::metrics`].
    pub values: Vec<usize>,
    /// The column of the running time, if `--limit` is given.
    pub time: OptionalColumn,
}

/// What the cells of a [`GridLayout`] hold.
#[derive(Clone, Copy, PartialEq)]
pub enum GridCells {
    /// Numbers. An empty cell means that there was no trial.
    Values,
    /// scikit-learn's scores. An empty cell means that the trial crashed.
    Scores,
    /// Yes and no, or 1 and 0.
    Successes,
    /// Running times under a limit, or words such as `TO` in their place.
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

    /// Returns the name in `row`, and fails if its cell is empty. A name of several parts is put
    /// together in `buffer`.
    pub fn read<'r>(
        &'r self,
        row: &'r SheetRow<'_>,
        buffer: &'r mut String,
    ) -> Result<&'r str, String> {
        let stem = match row.text(self.column) {
            _ if self.column.is_none() => &self.fixed,
            "" => return Err(row.error(self.column, "fill it in, or remove the line")),
            stem => stem,
        };
        Ok(self.with_axes(stem, row, buffer))
    }

    /// Like [`Self::read`], but returns `None` if the row has no name.
    pub fn read_if_there<'r>(
        &'r self,
        row: &'r SheetRow<'_>,
        buffer: &'r mut String,
    ) -> Option<&'r str> {
        let stem = row.value(self.column).unwrap_or(&self.fixed);
        Some(self.with_axes(stem, row, buffer)).filter(|name| !name.is_empty())
    }

    fn with_axes<'r>(&self, stem: &'r str, row: &SheetRow<'_>, buffer: &'r mut String) -> &'r str {
        buffer.clear();
        for TitledColumn { title, column } in &self.axes {
            let value = row.text(Some(*column));
            // Many parameters can have the value `None`, so only an empty cell is left out.
            if !value.is_empty() {
                let opening = if stem.is_empty() { ["", ""] } else { [stem, "["] };
                // The first pair follows `stem[`, and each further one a comma.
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
