//! The flags with which the user tells `compare` and `diff` how to read files of results. The
//! command line fills in the options, and every part of the import consults them.

use crate::model::Successes;
use crate::model::metric::Direction;
use crate::text::Sheet;

/// What a column can stand for. Each role has a flag of the same name, such as `--solver`.
#[derive(Clone, Copy, PartialEq)]
pub enum ColumnRole {
    Solver,
    Problem,
    Instance,
    Seed,
    Success,
    Status,
    Cost,
    Evaluations,
    Seconds,
    /// In a table with one value in each row, the column that names the value's metric.
    Measure,
}

impl ColumnRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Solver => "solver",
            Self::Problem => "problem",
            Self::Instance => "instance",
            Self::Seed => "seed",
            Self::Success => "success",
            Self::Status => "status",
            Self::Cost => "cost",
            Self::Evaluations => "evaluations",
            Self::Seconds => "seconds",
            Self::Measure => "measure",
        }
    }
}

/// How a table is laid out, according to `--wide`, `--transposed` or `--repeated`.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TableShape {
    /// No flag is given, so the shape must be clear from the file.
    #[default]
    Unspecified,
    /// A column for each solver.
    Wide,
    /// A row for each solver, and a column for each instance.
    Transposed,
    /// A column for each repetition.
    Repeated,
}

/// What the results are read for.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ImportPurpose {
    #[default]
    Compare,
    /// `trialgrid diff`, which compares all metrics and does not name solvers after files.
    Diff,
}

#[derive(Clone, Default)]
pub struct ImportOptions {
    /// Each role that a flag gives, with the title of its column or several titles joined by
    /// commas.
    pub columns: Vec<(ColumnRole, String)>,
    /// The titles of the columns that `--ignore` leaves out.
    pub ignored: Vec<String>,
    /// The titles of the solvers in a wide file.
    pub solvers: Vec<String>,
    /// The metrics that `--metrics`, `--higher`, `--lower` and `--by-mean` name.
    pub measures: Vec<String>,
    /// Whether `--metrics` is given.
    pub chooses_metrics: bool,
    pub shape: TableShape,
    /// What the name of each file stands for, where no column does: an instance or a problem.
    pub each_file: Option<ColumnRole>,
    /// The sheet to read from a workbook.
    pub sheet: Option<String>,
    /// Higher is better for the cost, and for each metric that has no direction.
    pub maximize: bool,
    /// Columns with their directions, in the order given.
    pub directions: Vec<(String, Direction)>,
    /// The exit codes other than 0 that count as no crash in hyperfine's results.
    pub exit_codes: Vec<i64>,
    /// The time limit, in seconds.
    pub limit: Option<f64>,
    /// The statuses that count as a success.
    pub success: Option<Successes>,
    /// The solvers whose result on an instance is a known constant.
    pub deterministic: Vec<String>,
    /// The solver with which all others are compared.
    pub baseline: Option<String>,
    /// For IOHprofiler data, the costs for which to report how soon the runs reach them.
    pub targets: Vec<f64>,
    /// The columns in which trialgrid writes the size of an instance.
    pub size_columns: Vec<String>,
    pub purpose: ImportPurpose,
}

impl ImportOptions {
    /// Returns the value of the flag for `role`, if it is given.
    pub fn flag(&self, role: ColumnRole) -> Option<&str> {
        self.columns.iter().find(|column| column.0 == role).map(|column| column.1.as_str())
    }

    /// Returns the title of the column for `role`: the flag's value, or else the role's name.
    pub(super) fn title(&self, role: ColumnRole) -> &str {
        self.flag(role).unwrap_or(role.name())
    }

    /// Returns the name of the metric in the column `title`. That is the title itself, except that
    /// the column of `--cost` holds `cost`, and likewise for success and evaluations.
    pub fn metric_name(&self, title: &str) -> String {
        let is_title = |role: &ColumnRole| Sheet::key(self.title(*role)) == Sheet::key(title);
        let role = [ColumnRole::Cost, ColumnRole::Success, ColumnRole::Evaluations]
            .into_iter()
            .find(is_title);
        role.map_or(title, |role| role.name()).to_owned()
    }

    /// Whether `--wide` is given. `--solvers` sets the same shape, but does not count here.
    pub(super) fn says_wide(&self) -> bool {
        self.shape == TableShape::Wide && self.solvers.is_empty()
    }

    /// Returns the metric that the flags name, if they name exactly one. It becomes the name of
    /// values that have none in their file.
    pub(super) fn sole_metric(&self) -> Option<String> {
        let first = self.measures.first().filter(|first| self.measures.iter().all(|m| m == *first));
        first.map(|name| self.metric_name(name))
    }
}
