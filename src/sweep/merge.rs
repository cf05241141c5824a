//! `trialgrid merge`: joins the results directories of shards into one.
//!
//! A shard is the share of a sweep that `run --shard I/N` has done, often on another machine. All
//! directories must have the same experiment, and agree on any trial that several have. Their
//! records and trial folders are then copied to the target, whose result files are written as after
//! a run.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::prepare::check_replaced_experiment;
use super::{MetricNameCheck, Published, publish, upgrades};
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::model::{Outcome, Status};
use crate::observed::{InputKind, ObservedInput};
use crate::registry::Registry;
use crate::runner::slurm::refuse_running_job;
use crate::store::{Copied, Index, Intent, Manifest, Record, ShardAssignment, Store, result_bytes};
use crate::text::{plural, shell_word, tell};

pub fn merge(sources: &[PathBuf], folder: &Path, registry: &Registry) -> Result<Published> {
    let (first, plan) = Store::at(&sources[0]).load(registry)?;
    let conflict = |source: &Path, why: &str| {
        Error::Input(format!(
            "{} conflicts with {}: {why}; nothing was merged",
            source.display(),
            sources[0].display()
        ))
    };
    let mut merged_shards = BTreeSet::new();
    let mut manifests = Vec::new();
    for source in sources {
        let (manifest, other) = Store::at(source).load(registry)?;
        if other.fingerprint() != plan.fingerprint() {
            let why = match other.listing.tracking == plan.listing.tracking {
                true => {
                    "it has another experiment, seed or input (`trialgrid compare` takes different \
                     experiments)"
                }
                false => {
                    "it has another experiment, or one is from a release that tracked fewer files \
                     (its `run` command, repeated, brings that one up to date)"
                }
            };
            return Err(conflict(source, why));
        }
        merged_shards.extend(manifest.shard.map(|shard| (shard.count, shard.number)));
        if merged_shards.first().map(|(count, _)| count)
            != merged_shards.last().map(|(count, _)| count)
        {
            return Err(conflict(source, "it is one of a different number of shards"));
        }
        manifests.push(manifest);
    }
    let source_folders = || sources.iter().map(PathBuf::as_path);
    // This fails early if the target's manifest is damaged or from a later release.
    Store::at(folder).is_ours()?;
    check_agreement(source_folders().chain([folder]), &plan)?;

    let store = Store::create(folder)?;
    refuse_running_job(&store)?;
    let mut index = store.index(&plan)?;
    check_replaced_experiment(&store, &index)?;
    let mut manifest = store.begin(&index, None, Intent::AddTrials)?;
    // The manifest names the machines that ran the trials, and not the one that merges them.
    manifest.origin = first.origin;
    manifest.runs.pop();
    manifests.into_iter().for_each(|of_shard| manifest.credit(of_shard));
    upgrades::warn_of_mixture(&manifest);
    for source in source_folders() {
        let source = Store::at(source);
        let theirs = source.index(&plan)?;
        if let Some(manifest) = Manifest::read(&source.folder)? {
            source.warn_of_loss(&manifest, &theirs);
        }
        copy_missing(&theirs, &mut index)?;
    }
    if index.done() < index.slots() {
        tell(&what_is_missing(&index, &merged_shards, &first.shard_assignment, folder));
    }
    let published = publish(&store, index, manifest)?;
    MetricNameCheck::of(&plan)?.check_results(published, &plan)
}

/// Tells the user which shards are incomplete. `merged_shards` has the count and the number of each
/// shard that was merged.
fn what_is_missing(
    index: &Index<'_>,
    merged_shards: &BTreeSet<(u32, u32)>,
    shard_assignment: &ShardAssignment,
    folder: &Path,
) -> String {
    let finish_here = format!(
        "`trialgrid run` with --out {} does the rest",
        shell_word(&folder.to_string_lossy())
    );
    let Some(&(count, _)) = merged_shards.first() else {
        return format!("missing {}; {finish_here}", plural(index.missing(), "trial"));
    };
    let lacking = (0..index.slots()).filter(|&slot| !index.has(slot));
    let numbers: BTreeSet<u32> =
        lacking.map(|slot| shard_assignment.shard_of(index.trial(slot), count).number).collect();
    let name = |&number: &u32| {
        let state = if merged_shards.contains(&(count, number)) { " (unfinished)" } else { "" };
        format!("{number}/{count}{state}")
    };
    let names: Vec<String> = numbers.iter().take(200).map(name).collect();
    format!(
        "missing {}: {}; run them and merge again, or {finish_here}",
        plural(numbers.len(), "shard"),
        names.join(", ")
    )
}

/// Checksums of a trial's result.
#[derive(Clone, Copy)]
struct ResultChecksums {
    /// The checksum of the part that every format stores alike.
    plain: u32,
    /// The checksum with the trace and a program's texts as well. It is `None` where format 1 may
    /// have left some of them out. Curves are in neither checksum, since they may hold times.
    whole: Option<u32>,
}

impl ResultChecksums {
    fn of(record: Record) -> Self {
        let checksum = |outcome: &Outcome| crc32fast::hash(&result_bytes(outcome));
        let is_exact = record.has_exact_trace();
        let mut outcome = record.outcome;
        outcome.details.curves.clear();
        let (whole, plain) = (checksum(&outcome), checksum(&outcome.without_details()));
        Self { plain, whole: (is_exact && whole != plain).then_some(whole) }
    }

    fn agrees_with(self, other: Self) -> bool {
        self.plain == other.plain && self.whole.zip(other.whole).is_none_or(|(a, b)| a == b)
    }
}

/// Refuses two results for one trial, unless a clock or a crash explains them.
fn check_agreement<'a>(folders: impl Iterator<Item = &'a Path>, plan: &Plan) -> Result<()> {
    // This has, for each trial, a result that was found and the directory that has it.
    let mut seen: Vec<Option<(ResultChecksums, &Path)>> = Vec::new();
    let mut versions = HashMap::new();
    for place in folders {
        let index = Store::at(place).index(plan)?;
        index.warn_of_damage();
        // Installed programs and packages may differ from machine to machine.
        let is_shared =
            |input: &&ObservedInput| input.is_of_project() || input.kind == InputKind::Variable;
        for input in index.observed_inputs().filter(is_shared) {
            let (digest, other) =
                *versions.entry((input.kind, input.name.clone())).or_insert((input.digest, place));
            if digest != input.digest && other != place {
                let (name, place, other) = (input.shown(), place.display(), other.display());
                return Err(Error::Input(format!(
                    "{place} conflicts with {other}: their trials have had different versions of \
                     {name}; repeat the `run` command of the older one, and merge again"
                )));
            }
        }
        seen.resize(index.slots(), None);
        let mut reader = index.reader();
        for (slot, seen) in seen.iter_mut().enumerate() {
            let is_repeatable = |status| !matches!(status, Status::Timeout | Status::Failed);
            let Some(record) =
                reader.get(slot)?.filter(|record| is_repeatable(record.outcome.status))
            else {
                continue;
            };
            let (repetition, checksums) = (record.repetition, ResultChecksums::of(record));
            let (expected, other) = *seen.get_or_insert((checksums, place));
            // A later result may have the whole checksum, which allows a stricter comparison.
            if expected.whole.is_none() {
                *seen = Some((checksums, place));
            }
            if !checksums.agrees_with(expected) {
                let (trial, place, other) =
                    (index.trial(slot).0.describe(repetition), place.display(), other.display());
                return Err(Error::Input(format!(
                    "{place} conflicts with {other}: trial {trial} has two results; leave one out"
                )));
            }
        }
    }
    Ok(())
}

fn copy_missing(source: &Index<'_>, target: &mut Index<'_>) -> Result<()> {
    // The target may be one of the sources.
    let is_in_place = source.folders.is_same(&target.folders);
    let mut reader = source.reader();
    target.append_each(source, 0..source.slots(), |target, slot| {
        // A result is copied where the target has none, or has only a crash.
        let wanted = !target.has(slot) || (target.has_failed(slot) && !source.has_failed(slot));
        let record = if wanted { reader.get(slot)? } else { None };
        if record.is_some() && !is_in_place {
            target.copy_folder(slot, source, slot)?;
        }
        Ok(record.map(|record| Copied { slot, record, inputs: source.input_set(slot).cloned() }))
    })
}
