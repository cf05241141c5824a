//! Compares the result files of a directory with its stored trials, for `verify` and `report`.

use std::path::Path;

use crate::analysis::{MetricLimit, REVISION, analyse, gather_with, with_tuning};
use crate::error::{Error, Result};
use crate::report::{self, Author};
use crate::runner::verify_table::{TrialFile, check_table};
use crate::store::{Index, Manifest};
use crate::text::plural;

/// Fails if the CSV files in `dir` or the manifest disagree with the stored trials. Returns notes
/// on what could not be checked.
pub(super) fn check_result_files(
    index: &Index<'_>,
    manifest: &Manifest,
    dir: &Path,
) -> Result<Vec<String>> {
    let table_remark = check_table(index, dir, TrialFile::Trials)?;
    if manifest.analysis_revision == REVISION && dir.join(TrialFile::Timings.name()).exists() {
        check_table(index, dir, TrialFile::Timings)?;
    }
    // Files that another revision of the analysis wrote are checked less strictly.
    let (author, metric_limit) = match manifest.analysis_revision {
        REVISION => (Author::ThisAnalysis, MetricLimit::Limited),
        _ => (Author::OtherAnalysis, MetricLimit::Unlimited),
    };
    // The stopping rule of another release may have stopped after fewer trials than this one.
    let has_other_rule = index.plan.stop.is_some() && manifest.analysis_revision != REVISION;
    let needs_all = !manifest.partial && !has_other_rule && !manifest.is_finished_search();
    if needs_all && index.missing() > 0 {
        let missing = plural(index.missing(), "trial");
        return Err(Error::Failed(format!(
            "the manifest says that all trials are done, but the store lacks {missing}"
        )));
    }
    let dataset = gather_with(metric_limit, index)?;
    let analysis = analyse(with_tuning(dataset, manifest));
    let remarks = report::check(&analysis, dir, author)?;
    Ok(table_remark.into_iter().chain(remarks).collect())
}
