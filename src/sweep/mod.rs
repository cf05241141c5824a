//! The main job from end to end: plan, store, runner, analysis, report.

mod names;
mod publish;
pub mod removal;
pub mod reuse;
mod shard;
pub mod slurm;
pub mod tune;
pub mod until_decided;
pub mod upgrades;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use names::Names;
pub use publish::{Published, provenance, publish, written_files};
pub use reuse::Edits;
pub use shard::merge;

use crate::analysis::adaptive::Follower;
use crate::error::{Error, Result};
use crate::experiment::{Listing, Plan, Slurm};
use crate::registry::Registry;
use crate::runner::{self, Crew, Wanted};
use crate::store::{Dealing, Index, Intent, Manifest, Shard, Store};
use crate::text::{grouped, plural, say};

/// Which stored trials run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Redo {
    Nothing,
    Failed,
    Everything,
}

impl Redo {
    fn wants(self, index: &Index<'_>, slot: usize) -> bool {
        !index.has(slot)
            || self == Self::Failed && index.has_failed(slot)
            || index.lacks_curves(slot)
    }
}

/// What every way of running trials is given.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub registry: &'a Registry,
    pub redo: Redo,
    pub edits: Edits,
    pub crew: &'a Crew,
    pub interrupt: &'a AtomicBool,
    /// Where trials run round by round, if not on this machine.
    pub cluster: Option<&'a Slurm>,
}

/// Runs what `folder` lacks of `plan`, or of one shard of it, and writes its results.
pub fn run(
    plan: &Plan,
    folder: &Path,
    shard: Option<Shard>,
    options: Options<'_>,
) -> Result<Published> {
    let mut names = Names::of(plan)?;
    let published = run_watching(plan, folder, shard, &mut names, options)?;
    checked(published, plan, &mut names)
}

/// Once all trials are done, it is known whether they report the metrics that the plan names.
fn checked(published: Published, plan: &Plan, names: &mut Names) -> Result<Published> {
    if published.missing == 0 && published.failed < published.stored {
        names.conclude(&published.reported)?;
        names::check_compared(plan, &published.analysis)?;
    }
    Ok(published)
}

fn run_watching(
    plan: &Plan,
    folder: &Path,
    shard: Option<Shard>,
    names: &mut Names,
    options: Options<'_>,
) -> Result<Published> {
    until_settled(options, || run_once(plan, folder, shard, names, options))
}

/// Does `work` again whenever it has ended because a spot check has shown stored trials to be wrong.
/// That happens at most once for each program.
pub fn until_settled<T>(options: Options<'_>, mut work: impl FnMut() -> Result<T>) -> Result<T> {
    loop {
        let result = work();
        if !options.crew.take_need_to_start_again() || !matches!(result, Err(Error::Failed(_))) {
            return result;
        }
    }
}

/// What the directory `folder` and its parts know of the files of their experiments.
pub fn earlier_listings(folder: &Path) -> Vec<Listing> {
    let folders = tune::PARTS.map(|part| folder.join(part)).into_iter().chain([folder.to_owned()]);
    // What cannot be read is reported when the directory is opened.
    let experiments = folders.flat_map(|own| Store::at(&own).experiments().unwrap_or_default());
    experiments.map(|experiment| experiment.listing).collect()
}

fn run_once(
    plan: &Plan,
    folder: &Path,
    shard: Option<Shard>,
    names: &mut Names,
    options: Options<'_>,
) -> Result<Published> {
    let store = Store::create(folder)?;
    slurm::settle_job(&store, options)?;
    let Prepared { mut index, wanted, manifest } = prepare(&store, plan, shard, options)?;
    let ran = match Follower::new(&index) {
        Some(follower) => run_in_rounds(&store, &mut index, follower, wanted, names, options),
        None => run_at_once(&store, &mut index, wanted, names, options),
    };
    // A wrong name or a changed input is no reason to withhold the trials that have run.
    if let Err(error @ Error::Failed(_)) = ran {
        return Err(error);
    }
    let published = publish(&store, index, manifest)?;
    ran.map(|()| published)
}

fn run_at_once(
    store: &Store,
    index: &mut Index<'_>,
    wanted: Vec<bool>,
    names: &mut Names,
    options: Options<'_>,
) -> Result<()> {
    let Options { crew, interrupt, .. } = options;
    if options.cluster.is_some() {
        let slots: Vec<usize> = (0..wanted.len()).filter(|&slot| wanted[slot]).collect();
        run_round(store, index, &slots, names, options)?;
    } else if wanted.contains(&true) {
        let started = Instant::now();
        let ran = runner::run(
            index,
            Wanted::Marked(&wanted),
            &mut |index| names.watch(index),
            crew,
            interrupt,
        )?;
        let (seconds, threads) =
            (started.elapsed().as_secs_f64(), plural(rayon::current_num_threads(), "thread"));
        say(&format!("ran {} in {seconds:.1} s on {threads}", plural(ran, "trial")));
    }
    Ok(())
}

/// The stored trials that count as results: under a stopping rule, only those that it uses.
pub fn used_trials<'a>(store: &Store, manifest: &Manifest, plan: &'a Plan) -> Result<Index<'a>> {
    let mut index = store.index(plan)?;
    store.warn_of_loss(manifest, &index);
    Follower::restrict(&mut index)?;
    Ok(index)
}

/// Runs each round that the stopping rule asks for. `lacking` marks the slots that would run.
fn run_in_rounds(
    store: &Store,
    index: &mut Index<'_>,
    mut follower: Follower<'_>,
    mut lacking: Vec<bool>,
    names: &mut Names,
    options: Options<'_>,
) -> Result<()> {
    let mut ran = 0;
    while !options.interrupt.load(Ordering::Relaxed) {
        let mut round = follower.advance(index, |slot| !lacking[slot])?;
        if round.is_empty() {
            break;
        } else if follower.has_nothing_to_follow() && index.failed() < index.done() {
            // The rule would go on to its ceiling without ever deciding.
            names.conclude(&index.extras)?;
            return Err(names::unfollowable(index));
        }
        round.retain(|&slot| std::mem::take(&mut lacking[slot]));
        ran += run_round(store, index, &round, names, options)?;
    }
    say(&format!("ran {}", plural(ran, "trial")));
    Ok(())
}

/// Runs `slots` to their end, unless it is interrupted. Returns how many ran.
fn run_round(
    store: &Store,
    index: &mut Index<'_>,
    slots: &[usize],
    names: &mut Names,
    options: Options<'_>,
) -> Result<u64> {
    let Options { crew, interrupt, cluster, .. } = options;
    let Some(cluster) = cluster else {
        let watch = &mut |index: &Index<'_>| names.watch(index);
        return runner::run(index, Wanted::Listed(slots), watch, crew, interrupt);
    };
    names.watch(index)?;
    slurm::run_round(store, index, slots, cluster, options)?;
    names.watch(index).map(|()| slots.len() as u64)
}

/// For when the index's plan is about to become the store's experiment, and replace its files.
fn prepare_takeover(store: &Store, index: &Index<'_>) -> Result<()> {
    if let Some(manifest) = Manifest::read(&store.folder)? {
        store.save_from_loss(&manifest, index)?;
        reuse::warn_of_other_experiment(store, &manifest, index);
    }
    Ok(())
}

/// The stored trials that a run of `plan` starts from.
fn take_stock<'a>(store: &Store, plan: &'a Plan, options: Options<'_>) -> Result<Index<'a>> {
    plan.secrets.notice().iter().for_each(|notice| say(notice));
    store.collect_tasks()?;
    let index = store.current_index(plan)?;
    prepare_takeover(store, &index)?;
    if options.redo == Redo::Everything && options.crew.is_yet_to_empty(&store.folder) {
        removal::start_afresh(store)?;
        let index = store.current_index(plan)?;
        options.crew.continue_from(&index);
        return Ok(index);
    }
    index.warn_of_damage();
    let (index, reuse) = reuse::adopt(store, index, options.registry, options.edits)?;
    if plan.has_commands()
        && let Some(manifest) = Manifest::read(&store.folder)?
    {
        upgrades::warn_of_upgrade(&manifest, &index);
    }
    reuse.explanations.iter().for_each(|explanation| say(explanation));
    upgrades::note_on_unrecorded_inputs(&index).iter().for_each(|note| say(note));
    options.crew.continue_from(&index);
    Ok(index)
}

struct Prepared<'a> {
    index: Index<'a>,
    /// For each slot, whether it is to run.
    wanted: Vec<bool>,
    manifest: Manifest,
}

/// Makes `plan` the store's experiment, and finds the slots to run.
fn prepare<'a>(
    store: &Store,
    plan: &'a Plan,
    shard: Option<Shard>,
    options: Options<'_>,
) -> Result<Prepared<'a>> {
    let (index, redo) = (take_stock(store, plan, options)?, options.redo);
    let dealing = match shard.is_some() && redo != Redo::Everything {
        true => Manifest::read(&store.folder)?.map(|own| own.dealing).unwrap_or_default(),
        false => Dealing::default(),
    };
    let mine = |slot| shard.is_none_or(|own| dealing.shard_of(index.trial(slot), own.count) == own);
    let wanted: Vec<bool> =
        (0..index.slots()).map(|slot| mine(slot) && redo.wants(&index, slot)).collect();
    let planned = (0..index.slots()).filter(|&slot| mine(slot)).count();
    let count = Wanted::Marked(&wanted).count();
    let intent = if count > 0 { Intent::AddTrials } else { Intent::Reuse };
    let manifest = store.begin(&index, shard, intent)?;
    let bound = if plan.stop.is_some() { "at most " } else { "" };
    say(&format!(
        "{}: {} reused, {bound}{} to run",
        plural(planned, "trial"),
        grouped((planned - count) as u64),
        grouped(count as u64),
    ));
    Ok(Prepared { index, wanted, manifest })
}
