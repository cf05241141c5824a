//! Reads how a trial ended from the row of an imported table: solved, timed out, crashed and so on.
//! It knows the words that other tools use for each [`Status`].

use crate::model::Status;
use crate::text::{OptionalColumn, SheetRow, parse_bool};

/// The vocabulary that a column of statuses uses.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum StatusDialect {
    #[default]
    Common,
    /// In Optuna, `FAIL` means a crash, and not a search without success.
    Optuna,
}

/// The columns that tell how a trial ended.
#[derive(Default)]
pub struct OutcomeColumns {
    pub success: OptionalColumn,
    pub status: OptionalColumn,
    pub dialect: StatusDialect,
    /// A row without values counts as a crash if this column is filled, as by an error message.
    pub sign_of_crash: OptionalColumn,
}

impl OutcomeColumns {
    /// Returns the status of the trial in `row`, or `None` if it is still running or waiting. The
    /// success column decides whether it is solved, and the status column says how else it ended.
    pub fn read(&self, row: &SheetRow<'_>) -> Result<Option<Status>, String> {
        let word = row.value(self.status);
        if word.is_some_and(is_unfinished) {
            return Ok(None);
        }
        let from_status_column = word.map(|word| self.dialect.parse(word));
        let Some(word) = row.value(self.success) else {
            return match from_status_column {
                // The status column has a word that is not known.
                Some(None) => {
                    let advice = "write solved, exhausted, timeout, unsolvable, finished, pruned \
                                  or failed, or name a column of true and false with --success";
                    Err(row.error(self.status, advice))
                }
                Some(status) => Ok(status),
                // A trial without an outcome must not vanish from the success rate.
                None if self.success.or(self.status).is_some() => Ok(Some(Status::Failed)),
                None => Ok(Some(Status::Finished)),
            };
        };
        let unclear = || row.error(self.success, "write true or false");
        Ok(Some(match self.dialect.parse(word).ok_or_else(unclear)? {
            Status::Solved => Status::Solved,
            other => {
                let unsolved =
                    |status: &Status| !matches!(status, Status::Solved | Status::Finished);
                from_status_column.flatten().filter(unsolved).unwrap_or(other)
            }
        }))
    }
}

/// Returns the status that a cell such as `TO`, `>3600` or `memout` stands for in a table of times.
pub fn ending_in_place_of_time(cell: &str) -> Option<Status> {
    if cell.starts_with('>') {
        return Some(Status::Timeout);
    }
    let status = cell.starts_with(char::is_alphabetic).then(|| StatusDialect::Common.parse(cell));
    status?.filter(|status| matches!(status, Status::Timeout | Status::Failed))
}

pub fn is_unfinished(word: &str) -> bool {
    ["running", "waiting", "pending"].iter().any(|listed| word.eq_ignore_ascii_case(listed))
}

impl StatusDialect {
    /// Returns the status that `word` stands for, in any letter case.
    pub fn parse(self, word: &str) -> Option<Status> {
        const SYNONYMS: [(Status, &[&str]); 6] = [
            (Status::Finished, &["ok", "complete", "completed", "done"]),
            (Status::Solved, &["success", "succeeded", "optimal", "sat", "satisfiable"]),
            (
                Status::Exhausted,
                &["unsolved", "failure", "fail", "not solved", "unknown", "feasible"],
            ),
            (
                Status::Timeout,
                &["timed out", "time limit", "time_limit", "time-out", "timelimit", "to", "tle"],
            ),
            (Status::Unsolvable, &["infeasible", "unsat", "unsatisfiable"]),
            // The last two are ASlib's.
            (
                Status::Failed,
                &[
                    "crash",
                    "crashed",
                    "error",
                    "killed",
                    "oom",
                    "mo",
                    "memout",
                    "not_applicable",
                    "other",
                ],
            ),
        ];
        let word = word.strip_prefix("TrialState.").unwrap_or(word);
        let is = |name: &&str| word.eq_ignore_ascii_case(name);
        if self == Self::Optuna && is(&"fail") {
            return Some(Status::Failed);
        }
        // A competition's checker marks a wrong answer with a word such as `WRONGSAT`.
        let starts = |start: &str| {
            word.get(..start.len()).is_some_and(|first| first.eq_ignore_ascii_case(start))
        };
        if starts("wrong") || starts("incorrect") {
            return Some(Status::Failed);
        }
        // `Exhausted` is a trial that ran to its end without success.
        let of_truth = |solved| if solved { Status::Solved } else { Status::Exhausted };
        let synonym = || SYNONYMS.iter().find(|entry| entry.1.iter().any(is)).map(|entry| entry.0);
        Status::named(word).or_else(synonym).or_else(|| parse_bool(word).map(of_truth))
    }
}
