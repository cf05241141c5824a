//! Makes every result file from the stored trials.

use std::collections::BTreeSet;
use std::path::Path;

use crate::analysis::adaptive::Follower;
use crate::analysis::{self, Analysis};
use crate::error::Result;
use crate::experiment::Plan;
use crate::report::{self, Provenance, Setting};
use crate::store::{Columns, Index, Manifest, Reason, RowFile, Store, TIMINGS_COLUMNS};
use crate::text::{CsvLine, plural, shell_word, warn};

pub struct Published {
    pub analysis: Analysis,
    pub provenance: Provenance,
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

pub fn publish(store: &Store, mut index: Index<'_>, mut manifest: Manifest) -> Result<Published> {
    manifest.stored = Some(index.done() as u64);
    manifest.outdated_inputs = index.input_sets.outdated();
    Follower::restrict(&mut index)?;
    let columns = Columns::of(&index);
    let create = |name, header| RowFile::create(&store.folder.join(name), header);
    let mut trials = create("trials.csv", CsvLine::header(columns.names()))?;
    let mut timings = create("timings.csv", CsvLine::header(TIMINGS_COLUMNS))?;
    let mut current = None;
    let dataset = analysis::gather(&index, &manifest, |series, record| {
        current.take_if(|rows: &mut crate::store::Rows<'_>| !rows.are_of(series));
        let rows = current.get_or_insert_with(|| columns.rows(series));
        trials.add(|line| rows.trial(record, line))?;
        timings.add(|line| rows.timing(record, line))
    })?;
    trials.commit()?;
    timings.commit()?;
    let (stored, failed, missing) = (index.done(), index.failed(), index.missing());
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
            Reason::Harmless => "which needs no rerun",
            Reason::Keep => "which --keep called harmless",
        };
        let (trials, changes) = (plural(adoption.trials, "trial"), adoption.changes.join(", "));
        ("adopted", format!("{trials} from before this change, {why}: {changes}"))
    }));
    let settings = manifest.experiment.listing.settings.iter();
    let flags: String = settings.map(|own| format!(" --set {}", shell_word(own))).collect();
    let leave = if plan.has_commands() { " --run-commands" } else { "" };
    let commands = vec![
        format!("trialgrid run {}{flags}", shell_word(&manifest.experiment.file)),
        format!(
            "trialgrid verify .{leave}    # in this directory: runs the trials again and compares"
        ),
    ];
    let setting = Setting {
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
    Provenance { facts, commands, experiment, setting: Some(setting) }
}
