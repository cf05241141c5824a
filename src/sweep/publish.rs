//! Writes every result file of a directory from its stored trials.
//!
//! One pass over the records writes trials.csv and timings.csv, and gathers the data for the
//! analysis. The report then writes the other CSV files and report.html. `run`, `merge` and
//! `report` all end here, so the files do not depend on how the trials came to be stored.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Map, Value};

use super::failures::WithoutAnswer;
use super::provenance::provenance;
use crate::analysis::adaptive::Follower;
use crate::analysis::{self, Analysis, Declaration, ask_direction};
use crate::error::Result;
use crate::experiment::Plan;
use crate::model::ParamKey;
use crate::report::{self, Provenance};
use crate::sorting::StableSort;
use crate::store::{Index, Manifest, RowFile, RunStatus, Store, TrialColumns};
use crate::text::{CsvLine, listed_up_to, plural};

pub struct Published {
    pub analysis: Analysis,
    pub provenance: Provenance,
    /// Warnings about the stored trials, which are also among the notes of the analysis.
    pub warnings: Vec<String>,
    /// How many of the plan's trials are stored, how many of those have failed, and how many are
    /// still to run.
    pub stored: usize,
    pub failed: usize,
    pub missing: usize,
    /// The further metrics that commands have reported.
    pub reported: BTreeSet<String>,
    pub without_answer: Option<WithoutAnswer>,
    /// A sentence on the trials that have had several attempts.
    pub retries: Option<String>,
}

/// The names of the files that [`publish`] replaces.
pub fn written_files<'a>() -> impl Iterator<Item = &'a str> {
    ["trials.csv", "timings.csv", "manifest.json"].into_iter().chain(report::files())
}

/// The stored trials that count as results. Under a stopping rule, those are the ones that it uses.
pub fn used_trials<'a>(store: &Store, manifest: &Manifest, plan: &'a Plan) -> Result<Index<'a>> {
    let mut index = store.index(plan)?;
    store.warn_of_loss(manifest, &index);
    Follower::restrict(&mut index)?;
    Ok(index)
}

pub fn publish(store: &Store, index: Index<'_>, mut manifest: Manifest) -> Result<Published> {
    manifest.stored = Some(index.done() as u64);
    manifest.outdated_inputs = index.input_sets.outdated();
    index.folders.drop_if_empty();
    // A later `report` would find other files than those of the run.
    if !manifest.reported {
        store.keep_sources(&index)?;
        manifest.add_observed_packages(&index);
    }
    store.save_experiment_file(&manifest)?;
    let (_lock, plan) = (store.lock_result_files(), index.plan);
    let provenance = provenance(store, &manifest, &index);
    let published = write_result_files(index, &manifest, provenance, &store.folder)?;
    store.write_status(&published.status(store.status(), plan));
    store.remove_live_state();
    (manifest.partial, manifest.reported) = (published.missing > 0, true);
    manifest.analysis_revision = analysis::REVISION;
    manifest.write(&store.folder)?;
    Ok(published)
}

/// Writes the CSV files and the report of the trials in `index` into `folder`.
pub(super) fn write_result_files(
    mut index: Index<'_>,
    manifest: &Manifest,
    mut provenance: Provenance,
    folder: &Path,
) -> Result<Published> {
    // The stored trials that a stopping rule does not use are left out of the files.
    Follower::restrict(&mut index)?;
    let columns = TrialColumns::of(&index);
    let create = |name, header| RowFile::create(&folder.join(name), header);
    let mut trials = create("trials.csv", CsvLine::header(columns.names()))?;
    let mut timings = create("timings.csv", CsvLine::header(columns.names_of_timings()))?;
    // The records come series by series (one solver configuration on one instance), so what the
    // rows of a series share is prepared once.
    let mut rows_of_series = None;
    let mut retried = BTreeMap::<String, u64>::new();
    let dataset = analysis::gather_visiting(&index, manifest, &mut |series, record| {
        rows_of_series.take_if(|rows: &mut crate::store::SeriesRows<'_>| !rows.are_of(series));
        let rows = rows_of_series.get_or_insert_with(|| columns.rows(series));
        if record.attempts > 1 {
            *retried.entry(series.solver.label.clone()).or_default() += 1;
        }
        trials.add(|line| rows.trial(record, line))?;
        timings.add(|line| rows.timing(record, line))
    })?;
    trials.commit()?;
    timings.commit()?;
    let (stored, failed) = (index.done(), index.failed());
    let missing = if manifest.is_finished_search() { 0 } else { index.missing() };
    let reported = std::mem::take(&mut index.extras);
    let without_answer = WithoutAnswer::among(&index);
    drop(index);

    let warnings = Vec::from_iter(dataset.warnings.iter().take(10).cloned());
    let analysis = analysis::analyse(dataset);
    let retries = retries_in_words(&retried);
    provenance.facts.extend(retries.clone().map(|words| ("retries", words)));
    report::write(&analysis, &provenance, folder)?;
    Ok(Published {
        analysis,
        provenance,
        warnings,
        stored,
        failed,
        missing,
        reported,
        without_answer,
        retries,
    })
}

/// Says how many trials of each cell have had several attempts, if any have. A cell that fails more
/// often than others may be at fault itself.
fn retries_in_words(by_label: &BTreeMap<String, u64>) -> Option<String> {
    const CELLS_SHOWN: usize = 5;
    let mut cells = Vec::from_iter(by_label);
    cells.stable_sort_by_key(|&(_, count)| std::cmp::Reverse(*count));
    let shown =
        listed_up_to(cells.iter().map(|(label, count)| format!("{label} ({count})")), CELLS_SHOWN);
    let total = plural(by_label.values().sum::<u64>(), "trial");
    (!cells.is_empty())
        .then(|| format!("{total} had several attempts, in {shown}; timings.csv counts them"))
}

impl Published {
    /// Adds the conclusion and the best parameters to the `earlier` status of the run of `plan`.
    pub fn status(&self, earlier: RunStatus, plan: &Plan) -> RunStatus {
        let best = best_parameters(&self.analysis, plan);
        RunStatus {
            failed: self.failed,
            conclusion: report::conclusion(&self.analysis),
            why_no_best: best.clone().err().unwrap_or_default(),
            best: best.ok(),
            ..earlier
        }
    }
}

/// Returns the `params` and the other swept values of the cell that stands first, on the only
/// problem or over all of them, or else why there is none.
fn best_parameters(analysis: &Analysis, plan: &Plan) -> Result<Map<String, Value>, String> {
    let no_results = || "no solver has results that can be ranked".to_owned();
    let problem = analysis.problems.first().ok_or_else(no_results)?;
    let metric = *problem.metrics.first().ok_or_else(no_results)?;
    if !problem.data.has_direction(metric) {
        return Err(ask_direction(&[problem.data.metric_name(metric)], Declaration::of(plan)));
    }
    let overall = analysis.rankings.first().and_then(|ranking| ranking.solvers.first());
    let label = overall.map_or(&problem.data.cells[problem.order[0]].label, |solver| &solver.label);
    let mut solvers = plan.problems.iter().flat_map(|problem| problem.solvers.iter());
    let solver = solvers.find(|solver| solver.label == *label).ok_or_else(no_results)?;
    let parameters = solver.params.iter().map(|(key, value)| (ParamKey::of(key), value));
    let is_wanted = |key: ParamKey<'_>| {
        key.is_of_program() || solver.axes.iter().any(|(name, _)| name == key.name())
    };
    let wanted = parameters.filter(|(key, _)| is_wanted(*key));
    Ok(wanted.map(|(key, value)| (key.name().to_owned(), value.to_json())).collect())
}
