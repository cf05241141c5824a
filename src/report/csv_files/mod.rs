//! The CSV files of an analysis. Whatever a clock has a part in goes to files of its own, whose
//! names begin with `time_`, so that the same seed gives the same bytes in all others.

mod anytime;
mod effects;
mod importance;
mod instances;
mod summary;
mod verdicts;

use std::path::Path;

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::stats::Estimate;
use crate::store::atomic;
use crate::text::{CsvLine, FIRST_LINE_BYTES, read_start};

/// Which of the results a file holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Untimed,
    Timed,
}

impl Part {
    fn takes(self, is_timed: bool) -> bool {
        is_timed == (self == Self::Timed)
    }
}

/// When a directory has a file.
#[derive(Clone, Copy, PartialEq)]
pub enum Presence {
    /// In every release.
    Ever,
    /// In this release.
    Always,
    WithRows,
}

pub struct CsvFile {
    pub name: &'static str,
    pub presence: Presence,
    part: Part,
    make: fn(&Analysis, Part) -> CsvLine,
}

impl CsvFile {
    /// `None` if the directory is to have no such file.
    pub fn content(&self, analysis: &Analysis) -> Option<CsvLine> {
        Some((self.make)(analysis, self.part)).filter(|content| self.is_wanted(content))
    }

    fn is_wanted(&self, content: &CsvLine) -> bool {
        let header_end = content.bytes().iter().position(|&byte| byte == b'\n');
        let has_rows = header_end.is_some_and(|end| end + 1 < content.bytes().len());
        has_rows || self.presence != Presence::WithRows
    }

    /// Writes it, or removes what an earlier analysis has left in its place.
    pub fn write(&self, analysis: &Analysis, folder: &Path) -> Result<()> {
        let (content, path) = ((self.make)(analysis, self.part), folder.join(self.name));
        let parent = path.parent().unwrap_or(folder);
        if self.is_wanted(&content) {
            atomic::create_folder(parent)?;
            return atomic::write(&path, content.bytes());
        }
        let start = path.is_file().then(|| read_start(&path, FIRST_LINE_BYTES).ok()).flatten();
        if start.is_some_and(|start| start.as_bytes().starts_with(content.bytes())) {
            std::fs::remove_file(&path).map_err(|error| Error::writing(&path, &error))?;
        }
        Ok(())
    }
}

const fn file(
    name: &'static str,
    presence: Presence,
    part: Part,
    make: fn(&Analysis, Part) -> CsvLine,
) -> CsvFile {
    CsvFile { name, presence, part, make }
}

pub const ALL: [CsvFile; 20] = {
    use Part::{Timed, Untimed};
    use Presence::{Always, Ever, WithRows};
    [
        file("summary.csv", Ever, Untimed, summary::summary),
        file("comparisons.csv", Ever, Untimed, verdicts::comparisons),
        file("effects.csv", Ever, Untimed, effects::effects),
        file("ranks.csv", Ever, Untimed, verdicts::ranks),
        file("rank_comparisons.csv", Ever, Untimed, verdicts::rank_comparisons),
        file("instances.csv", Always, Untimed, instances::instances),
        file("importance.csv", Always, Untimed, importance::importance),
        file("targets.csv", Always, Untimed, anytime::targets),
        file("ecdf.csv", WithRows, Untimed, anytime::ecdf),
        file("budgets.csv", WithRows, Untimed, anytime::budgets),
        file("time_summary.csv", Always, Timed, summary::time_summary),
        file("time_comparisons.csv", Always, Timed, verdicts::comparisons),
        file("times/time_effects.csv", WithRows, Timed, effects::effects),
        file("times/time_importance.csv", WithRows, Timed, importance::importance),
        file("times/time_ranks.csv", WithRows, Timed, verdicts::ranks),
        file("times/time_rank_comparisons.csv", WithRows, Timed, verdicts::rank_comparisons),
        file("times/time_instances.csv", WithRows, Timed, instances::time_instances),
        file("times/time_targets.csv", WithRows, Timed, anytime::targets),
        file("times/time_ecdf.csv", WithRows, Timed, anytime::ecdf),
        file("times/time_budgets.csv", WithRows, Timed, anytime::budgets),
    ]
};

fn header(names: &str) -> CsvLine {
    CsvLine::header(names.split(' '))
}

fn estimate(line: &mut CsvLine, estimate: Estimate) -> &mut CsvLine {
    line.number(Some(estimate.value))
        .number(Some(estimate.interval.low))
        .number(Some(estimate.interval.high))
}
