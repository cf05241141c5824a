//! Lists the CSV files of a results directory in [`ALL`], and writes those that have rows from
//! an analysis. Each submodule makes the content of a few files.
//!
//! Every result that depends on a clock goes to a separate file whose name begins with `time_`. No
//! time flows into any other result, so the same seed gives the same bytes in all other files. The
//! one exception is a front.csv whose metrics the user has chosen to include a measured time.

mod anytime;
mod effects;
mod front;
mod importance;
mod instances;
mod search;
mod summary;
mod verdicts;

use std::path::Path;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::stats::Estimate;
use crate::store::atomic;
use crate::text::{CsvLine, FIRST_LINE_BYTES, read_start};

/// Whether a file holds the results that depend on a clock, or all the others.
#[derive(Clone, Copy, PartialEq)]
pub enum ResultKind {
    Untimed,
    Timed,
}

impl ResultKind {
    /// Whether a result belongs in this kind of file.
    fn takes(self, is_timed: bool) -> bool {
        is_timed == (self == Self::Timed)
    }
}

/// The one file that is written even if it has no rows.
pub const SUMMARY: &str = "summary.csv";

pub struct CsvFile {
    pub name: &'static str,
    result_kind: ResultKind,
    make: fn(&Analysis, ResultKind) -> CsvLine,
}

impl CsvFile {
    /// The file's content, or `None` if the directory should not have this file.
    pub fn content(&self, analysis: &Analysis) -> Option<CsvLine> {
        Some((self.make)(analysis, self.result_kind)).filter(|content| self.is_wanted(content))
    }

    /// Whether the directory should have the file, if this is its content.
    fn is_wanted(&self, content: &CsvLine) -> bool {
        let header_end = content.bytes().iter().position(|&byte| byte == b'\n');
        let has_rows = header_end.is_some_and(|end| end + 1 < content.bytes().len());
        has_rows || self.name == SUMMARY
    }

    /// Writes the file into `folder`. If it should not exist, removes a file of that name and whose
    /// header starts alike, which an earlier analysis has left.
    pub fn write(&self, analysis: &Analysis, folder: &Path) -> Result<()> {
        let (content, path) = ((self.make)(analysis, self.result_kind), folder.join(self.name));
        let parent = path.parent().unwrap_or(folder);
        if self.is_wanted(&content) {
            atomic::create_folder(parent)?;
            return atomic::write(&path, content.bytes());
        }
        // Without rows, `content` is only the header. An earlier file may have had more columns, for
        // other metrics, or fewer, if it is from an earlier release.
        let first_columns = |header: &[u8]| {
            Vec::from_iter(header.split(|&byte| byte == b',').take(3).map(<[u8]>::to_vec))
        };
        let start = path.is_file().then(|| read_start(&path, FIRST_LINE_BYTES).ok()).flatten();
        if start
            .is_some_and(|start| first_columns(start.as_bytes()) == first_columns(content.bytes()))
        {
            std::fs::remove_file(&path).map_err(|error| Error::writing(&path, &error))?;
        }
        Ok(())
    }
}

const fn file(
    name: &'static str,
    result_kind: ResultKind,
    make: fn(&Analysis, ResultKind) -> CsvLine,
) -> CsvFile {
    CsvFile { name, result_kind, make }
}

pub const ALL: [CsvFile; 21] = {
    use ResultKind::{Timed, Untimed};
    [
        file(SUMMARY, Untimed, summary::summary),
        file("comparisons.csv", Untimed, verdicts::comparisons),
        file("effects.csv", Untimed, effects::effects),
        file("ranks.csv", Untimed, verdicts::ranks),
        file("rank_comparisons.csv", Untimed, verdicts::rank_comparisons),
        file("instances.csv", Untimed, instances::instances),
        file("importance.csv", Untimed, importance::importance),
        file("targets.csv", Untimed, anytime::targets),
        file("ecdf.csv", Untimed, anytime::ecdf),
        file("budgets.csv", Untimed, anytime::budgets),
        file("front.csv", Untimed, front::front),
        file("time_summary.csv", Timed, summary::time_summary),
        file("time_comparisons.csv", Timed, verdicts::comparisons),
        file("times/time_effects.csv", Timed, effects::effects),
        file("times/time_importance.csv", Timed, importance::importance),
        file("times/time_ranks.csv", Timed, verdicts::ranks),
        file("times/time_rank_comparisons.csv", Timed, verdicts::rank_comparisons),
        file("times/time_instances.csv", Timed, instances::time_instances),
        file("times/time_targets.csv", Timed, anytime::targets),
        file("times/time_ecdf.csv", Timed, anytime::ecdf),
        file("times/time_budgets.csv", Timed, anytime::budgets),
    ]
};

/// Starts a file with the space-separated column `names`.
fn header(names: &str) -> CsvLine {
    CsvLine::header(names.split(' '))
}

/// Appends three fields: the value, and the two ends of its interval.
fn estimate(line: &mut CsvLine, estimate: Estimate) -> &mut CsvLine {
    line.number(Some(estimate.value))
        .number(Some(estimate.interval.low))
        .number(Some(estimate.interval.high))
}
