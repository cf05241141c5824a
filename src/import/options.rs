//! What the user says about files of results.

use crate::model::Successes;
use crate::model::metric::Direction;
use crate::text::Sheet;

/// What a column can stand for. Each has a flag of its name.
#[derive(Clone, Copy, PartialEq)]
#[deprecated = "rename:ColumnRole"]
pub enum Role {
    Solver,
    Problem,
    Instance,
    Seed,
    Success,
    Status,
    Cost,
    Evaluations,
    Seconds,
    /// It names the metric of which its row has a value.
    Measure,
}

impl Role {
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

#[derive(Clone, Copy, Default, PartialEq)]
#[deprecated = "rename:TableShape"]
pub enum Shape {
    /// The file must show it.
    #[default]
    #[deprecated = "rename:Unspecified"]
    Unsaid,
    /// A column for each solver.
    Wide,
    /// A row for each solver, and a column for each instance.
    Transposed,
    /// A column for each repetition.
    Repeated,
}

/// What the results are read for.
#[derive(Clone, Copy, Default, PartialEq)]
#[deprecated = "rename:ImportPurpose"]
pub enum Purpose {
    #[default]
    Compare,
    /// Every metric is watched, and a file's name is no solver's name.
    Diff,
}

#[derive(Clone, Default)]
#[deprecated = "rename:ImportOptions"]
pub struct Options {
    /// The title of the column for a role, or several titles with commas between.
    pub columns: Vec<(Role, String)>,
    /// The titles of columns that are to have no part.
    pub ignored: Vec<String>,
    /// The titles of the solvers in a wide file.
    pub solvers: Vec<String>,
    /// Further numeric columns to read.
    pub measures: Vec<String>,
    /// `--metrics` has said which are compared.
    pub chooses_metrics: bool,
    pub shape: Shape,
    /// What the name of each file stands for, where no column does: an instance or a problem.
    pub each_file: Option<Role>,
    /// Of a workbook.
    pub sheet: Option<String>,
    /// Higher costs, and higher values of further columns, are better.
    pub maximize: bool,
    /// Columns with their directions, in the order given.
    pub directions: Vec<(String, Direction)>,
    /// Those with which a command that hyperfine timed has ended well, beside 0.
    pub exit_codes: Vec<i64>,
    /// In seconds.
    pub limit: Option<f64>,
    pub success: Option<Successes>,
    pub deterministic: Vec<String>,
    pub baseline: Option<String>,
    /// The costs at which traces are read.
    pub targets: Vec<f64>,
    /// The columns in which trialgrid writes the size of an instance.
    pub size_columns: Vec<String>,
    pub purpose: Purpose,
}

impl Options {
    /// What the flag of `role` says.
    pub fn flag(&self, role: Role) -> Option<&str> {
        self.columns.iter().find(|column| column.0 == role).map(|column| column.1.as_str())
    }

    pub(super) fn title(&self, role: Role) -> &str {
        self.flag(role).unwrap_or(role.name())
    }

    /// The metric that the column `title` holds: one that `--cost` names is `cost`.
    pub fn metric_name(&self, title: &str) -> String {
        let is_title = |role: &Role| Sheet::key(self.title(*role)) == Sheet::key(title);
        let role = [Role::Cost, Role::Success, Role::Evaluations].into_iter().find(is_title);
        role.map_or(title, |role| role.name()).to_owned()
    }

    /// Whether `--wide` is given, and not `--solvers`.
    pub(super) fn says_wide(&self) -> bool {
        self.shape == Shape::Wide && self.solvers.is_empty()
    }

    /// The name that the flags give to values which have none in their file.
    pub(super) fn sole_metric(&self) -> Option<String> {
        let first = self.measures.first().filter(|first| self.measures.iter().all(|m| m == *first));
        first.map(|name| self.metric_name(name))
    }
}
