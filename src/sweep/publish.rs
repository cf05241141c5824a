//! Writes every result file of a directory from its stored trials.
//!
//! One pass over the records writes trials.csv and timings.csv, and gathers the data for the
//! analysis. The report then writes the other CSV files and report.html. `run`, `merge` and
//! `report` all end here, so the files do not depend on how the trials came to be stored.

use std::collections::BTreeSet;
use std::path::Path;

use crate::analysis::adaptive::Follower;
use crate::analysis::{self, Analysis};
use crate::error::Result;
use crate::experiment::Plan;
use crate::report::{self, Provenance, RunEnvironment};
use crate::store::{
    AdoptionReason, Index, Manifest, RowFile, Store, TIMINGS_COLUMNS, TrialColumns,
};
use crate::text::{CsvLine, plural, shell_word, warn};

pub struct Published {
    pub analysis: Analysis,
    pub provenance: Provenance,
    /// How many of the plan's trials are stored, how many of those have failed, and how many are
    /// still to run.
    pub stored: usize,
    pub failed: usize,
    pub missing: usize,
    /// The further metrics that commands have reported.
    pub reported: BTreeSet<String>,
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

pub fn publish(store: &Store, mut index: Index<'_>, mut manifest: Manifest) -> Result<Published> {
    manifest.stored = Some(index.done() as u64);
    manifest.outdated_inputs = index.input_sets.outdated();
    // The stored trials that a stopping rule does not use are left out of the files.
    Follower::restrict(&mut index)?;
    let columns = TrialColumns::of(&index);
    let create = |name, header| RowFile::create(&store.folder.join(name), header);
    let mut trials = create("trials.csv", CsvLine::header(columns.names()))?;
    let mut timings = create("timings.csv", CsvLine::header(TIMINGS_COLUMNS))?;
    // The records come series by series (one solver configuration on one instance), so what the
    // rows of a series share is prepared once.
    let mut rows_of_series = None;
    let dataset = analysis::gather(&index, &manifest, &mut |series, record| {
        rows_of_series.take_if(|rows: &mut crate::store::SeriesRows<'_>| !rows.are_of(series));
        let rows = rows_of_series.get_or_insert_with(|| columns.rows(series));
        trials.add(|line| rows.trial(record, line))?;
        timings.add(|line| rows.timing(record, line))
    })?;
    trials.commit()?;
    timings.commit()?;
    let (stored, failed) = (index.done(), index.failed());
    let missing = if manifest.is_finished_search() { 0 } else { index.missing() };
    let reported = std::mem::take(&mut index.extras);
    let plan = index.plan;
    index.folders.drop_if_empty();
    drop(index);

    dataset.warnings.iter().take(10).for_each(|warning| warn(warning));
    let analysis = analysis::analyse(dataset);
    let provenance = provenance(&manifest, plan);
    report::write(&analysis, &provenance, &store.folder)?;
    (manifest.partial, manifest.reported) = (missing > 0, true);
    manifest.analysis_revision = analysis::REVISION;
    manifest.write(&store.folder)?;
    Ok(Published { analysis, provenance, stored, failed, missing, reported })
}

/// What a report says about where its results come from, and how to reproduce them.
pub fn provenance(manifest: &Manifest, plan: &Plan) -> Provenance {
    let (origin, hardware) = (&manifest.origin, &manifest.origin.hardware);
    let machine = format!(
        "{}, {} cores, {} {}",
        hardware.processor, hardware.cores, hardware.architecture, hardware.system
    );
    let mut facts = vec![
        ("program", format!("trialgrid {}, commit {}", origin.program_version, origin.commit)),
        ("machine", machine),
    ];
    if !origin.packages.is_empty() {
        let versions = origin.packages.iter().map(|(name, version)| format!("{name} {version}"));
        facts.push(("packages", Vec::from_iter(versions).join(", ")));
    }
    let inputs = manifest.experiment.listing.for_storing_in(Path::new(".")).inputs;
    let input = |(name, digest)| ("input", format!("{name} (BLAKE3 {digest})"));
    facts.extend(inputs.iter().take(50).map(input));
    facts.extend(manifest.adopted.iter().map(|adoption| {
        let why = match adoption.reason {
            AdoptionReason::Harmless => "which needs no rerun",
            AdoptionReason::Keep => "which --keep called harmless",
        };
        let (trials, changes) = (plural(adoption.trials, "trial"), adoption.changes.join(", "));
        ("adopted", format!("{trials} from before this change, {why}: {changes}"))
    }));
    let settings = manifest.experiment.listing.settings.iter();
    let flags: String = settings.map(|setting| format!(" --set {}", shell_word(setting))).collect();
    let permission = if plan.has_commands() { " --run-commands" } else { "" };
    let file = shell_word(&manifest.experiment.file);
    let commands = vec![
        match manifest.tuning.as_ref().filter(|_| manifest.is_finished_search()) {
            Some(tuning) => {
                format!("trialgrid tune {file}{flags}    # with a budget of {}", tuning.budget)
            }
            None => format!("trialgrid run {file}{flags}"),
        },
        format!(
            "trialgrid verify .{permission}    # in this directory: runs the trials again and \
             compares"
        ),
    ];
    let environment = RunEnvironment {
        seed: plan.seed,
        processors: manifest.processors().into_iter().map(str::to_owned).collect(),
        cores: hardware.cores,
        packages: origin
            .packages
            .iter()
            .map(|(name, version)| format!("{name} {version}"))
            .collect(),
    };
    let experiment = Some(manifest.experiment.text.clone());
    Provenance { facts, commands, experiment, setting: Some(environment) }
}
