//! Makes a report's section "How to reproduce this" from the manifest of a results directory.
//!
//! Its commands use only what the directory holds. So they are the same for an experiment from a
//! file, from a command line and from a notebook, and stay true when that file is edited or gone.

use std::path::Path;

use super::RACE;
use crate::report::{Provenance, RunEnvironment};
use crate::store::{AdoptionReason, EXPERIMENT_FILE, Index, Manifest, RunNote, Store, TuningStage};
use crate::text::plural;

/// The report lists at most this many inputs, and as many copies of source files.
const FILES_LISTED: usize = 50;
const RUNS_LISTED: usize = 10;

pub fn provenance(store: &Store, manifest: &Manifest, index: &Index<'_>) -> Provenance {
    let (origin, hardware) = (&manifest.origin, &manifest.origin.hardware);
    let packages =
        Vec::from_iter(origin.packages.iter().map(|(name, version)| format!("{name} {version}")));
    let mut facts = runs(&manifest.runs);
    facts.push((
        "harness",
        format!(
            "trialgrid {} (build {}) for {} {}",
            origin.program_version, origin.commit, hardware.architecture, hardware.system
        ),
    ));
    facts.extend((!packages.is_empty()).then(|| ("packages", packages.join(", "))));
    let sources = store.kept_sources(index).into_iter().take(FILES_LISTED);
    facts.extend(
        sources.map(|(name, copy)| {
            ("source", format!("{}, kept as {}", name.display(), copy.display()))
        }),
    );
    let inputs = manifest.experiment.listing.for_storing_in(Path::new(".")).inputs;
    let input = |(name, digest)| ("input", format!("{name} (BLAKE3 {digest})"));
    facts.extend(inputs.iter().take(FILES_LISTED).map(input));
    facts.extend(manifest.adopted.iter().map(|adoption| {
        let why = match adoption.reason {
            AdoptionReason::Harmless => "which needs no rerun",
            AdoptionReason::Keep => "which --keep called harmless",
        };
        let (trials, changes) = (plural(adoption.trials, "trial"), adoption.changes.join(", "));
        ("adopted", format!("{trials} from before this change, {why}: {changes}"))
    }));
    let environment = RunEnvironment { seed: index.plan.seed, packages };
    Provenance {
        facts,
        commands: commands(store, manifest, index.plan.has_commands()),
        experiment: Some(manifest.experiment.text.clone()),
        setting: Some(environment),
        live_view: None,
    }
}

/// Describes the last runs that have added trials.
fn runs(runs: &[RunNote]) -> Vec<(&'static str, String)> {
    let (earlier, last) = runs.split_at(runs.len().saturating_sub(RUNS_LISTED));
    let count = |first: &RunNote| {
        format!("{} from {} on", plural(earlier.len(), "earlier run"), first.started)
    };
    let mut facts = Vec::from_iter(earlier.first().map(|first| ("runs", count(first))));
    for (number, run) in last.iter().enumerate() {
        let code = match (&run.commit, run.modified) {
            (Some(commit), true) => format!("at commit {commit}, modified"),
            (Some(commit), false) => format!("at commit {commit}"),
            (None, _) => "outside any git repository".to_owned(),
        };
        facts.push(("run", format!("{}, {code}", run.started)));
        let is_repeated = last.get(number + 1).is_some_and(|next| next.command == run.command);
        facts.extend(run.command.clone().filter(|_| !is_repeated).map(|line| ("command", line)));
    }
    facts
}

fn commands(store: &Store, manifest: &Manifest, runs_code: bool) -> Vec<String> {
    let listing = &manifest.experiment.listing;
    let search_file = Path::new(RACE).join(EXPERIMENT_FILE);
    let repeat = match &manifest.tuning {
        _ if listing.invocation.tuning.is_some() => {
            format!("tune {EXPERIMENT_FILE} --out repeated")
        }
        // An earlier release has not recorded the flags.
        Some(tuning) if tuning.stage == TuningStage::Search => {
            format!("tune {EXPERIMENT_FILE} --out repeated  # with a budget of {}", tuning.budget)
        }
        Some(_) if store.folder.join(&search_file).exists() => {
            format!("tune {} --out repeated", search_file.display())
        }
        _ => format!("run {EXPERIMENT_FILE} --out repeated"),
    };
    let (permission, files) = match runs_code {
        true => (" --run-commands", ", with your code as it is now"),
        false => ("", ""),
    };
    vec![
        "# In the folder of this report, run the stored trials again and compare them:".to_owned(),
        format!("trialgrid verify .{permission}"),
        format!("# Repeat the whole study{files}:"),
        format!("trialgrid {repeat}"),
        "# Put the results, and the code that gave them, into one file for somebody else:"
            .to_owned(),
        "trialgrid pack . study.zip".to_owned(),
    ]
}
