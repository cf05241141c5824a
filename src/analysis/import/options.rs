//! What the user says about a results file.

use super::timing;
use crate::error::suggest;
use crate::model::metric::Direction;
use crate::model::{Clock, Successes};
use crate::text::{Column, Sheet};

#[derive(Default)]
pub struct Options {
    /// The title of the column for a role such as `solver`, where it is not the role's name.
    pub columns: Vec<(&'static str, String)>,
    /// Further numeric columns to read.
    pub measures: Vec<String>,
    /// A column for each solver.
    pub wide: bool,
    /// Higher costs, and higher values of further columns, are better.
    pub maximize: bool,
    /// Columns with their directions, in the order given.
    pub directions: Vec<(String, Direction)>,
    /// In seconds, for the times of `--seconds` or of a wide file.
    pub limit: Option<f64>,
    pub success: Option<Successes>,
    pub deterministic: Vec<String>,
    /// The columns in which trialgrid writes the size of an instance.
    pub size_columns: Vec<String>,
}

impl Options {
    fn title<'a>(&'a self, role: &'a str) -> &'a str {
        self.columns.iter().find(|column| column.0 == role).map_or(role, |column| &column.1)
    }

    /// The metric that the column `title` holds: one that `--cost` names is `cost`.
    pub(super) fn metric_name(&self, title: &str) -> String {
        let is_title = |role: &&str| Sheet::key(self.title(role)) == Sheet::key(title);
        ["cost", "success", "evaluations"].into_iter().find(is_title).unwrap_or(title).to_owned()
    }

    /// The name of the times that the flags ask to compare, if they do.
    pub(super) fn time_title(&self) -> Option<&str> {
        let named = self.columns.iter().find(|column| column.0 == timing::ROLE);
        let of_wide = (self.wide && self.limit.is_some()).then_some(timing::ROLE);
        named.map(|column| column.1.as_str()).or(of_wide)
    }

    /// Times of any other name are kept as processor times.
    pub(super) fn clock(&self) -> Option<Clock> {
        self.time_title().map(|title| Clock::named(title).unwrap_or(Clock::Cpu))
    }

    /// Whether a flag gives this column a role.
    pub(super) fn names(&self, title: &str) -> bool {
        self.columns.iter().any(|column| Sheet::key(&column.1) == Sheet::key(title))
    }

    pub(super) fn open<'a>(&self, name: &'a str, bytes: &'a [u8]) -> Result<Sheet<'a>, String> {
        let filled = |keys: &[String]| keys.iter().filter(|key| !key.is_empty()).count();
        if self.wide {
            return Sheet::open_free(name, bytes, "instance,first solver,second solver");
        }
        let solver = Sheet::key(self.title("solver"));
        let example = format!("{},success,cost", self.title("solver"));
        let is_header = |keys: &[String]| filled(keys) >= 2 && keys.contains(&solver);
        let advice = "name the solver column with --solver, or use --wide for a column a solver";
        let advised =
            |why: String| if why.contains("no header") { format!("{why}; {advice}") } else { why };
        Sheet::open(name, bytes, &example, is_header).map_err(advised)
    }

    /// The column of `role`. One that a flag names must be there.
    pub(super) fn column(&self, sheet: &Sheet<'_>, role: &str) -> Result<Column, String> {
        let title = self.title(role);
        let named = self.columns.iter().any(|column| column.0 == role);
        match sheet.column(title)? {
            None if named => {
                let advice = suggest(title, &sheet.titles);
                Err(format!("{} has no column `{title}` for --{role}; {advice}", sheet.name()))
            }
            // A column that a flag gives another role does not keep the role of its name.
            Some(_) if !named && self.names(role) => Ok(None),
            column => Ok(column),
        }
    }
}
