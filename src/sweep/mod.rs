//! The main job from end to end: plan, store, runner, analysis, report.

mod publish;
mod shard;
pub mod slurm;
pub mod tune;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

pub use publish::{Published, publish};
pub use shard::merge;

use crate::analysis::adaptive::Follower;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::runner;
use crate::store::{Index, Manifest, Shard, Store};
use crate::text::{plural, say};

/// Which stored trials run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Redo {
    Nothing,
    Failed,
    Everything,
}

impl Redo {
    fn wants(self, index: &Index<'_>, slot: usize) -> bool {
        !index.has(slot) || self == Self::Failed && index.has_failed(slot)
    }
}

/// Runs what `folder` lacks of `plan`, or of one shard of it, and writes its results.
pub fn run(
    plan: &Plan,
    folder: &Path,
    redo: Redo,
    shard: Option<Shard>,
    interrupt: &AtomicBool,
) -> Result<Published> {
    let store = Store::create(folder)?;
    if let Some((id, _)) = slurm::living_job(&store)? {
        let folder = folder.display();
        return Err(Error::Input(format!(
            "Slurm job {id} is at work in {folder}; add --slurm to wait for it"
        )));
    }
    let (mut index, wanted, manifest) = prepare(&store, plan, redo, shard)?;
    if let Some(follower) = Follower::new(&index) {
        run_in_rounds(&mut index, follower, wanted.clone(), interrupt)?;
    } else if wanted.contains(&true) {
        let started = Instant::now();
        let ran = runner::run(&mut index, &wanted, interrupt)?;
        let (seconds, threads) =
            (started.elapsed().as_secs_f64(), plural(rayon::current_num_threads(), "thread"));
        say(&format!("ran {} in {seconds:.1} s on {threads}", plural(ran, "trial")));
    }
    drop(wanted);
    publish(&store, index, manifest)
}

/// The stored trials that count as results: under a stopping rule, only those that it uses.
pub fn used_trials<'a>(store: &Store, plan: &'a Plan) -> Result<Index<'a>> {
    let mut index = store.index(plan)?;
    Follower::restrict(&mut index)?;
    Ok(index)
}

/// Runs each round that the stopping rule asks for. `lacking` marks the slots that would run.
fn run_in_rounds(
    index: &mut Index<'_>,
    mut follower: Follower<'_>,
    mut lacking: Vec<bool>,
    interrupt: &AtomicBool,
) -> Result<()> {
    let mut ran = 0;
    while !interrupt.load(Ordering::Relaxed) {
        let round = follower.advance(index, |slot| !lacking[slot])?;
        if round.is_empty() {
            break;
        }
        let mut wanted = vec![false; lacking.len()];
        round.into_iter().for_each(|slot| wanted[slot] |= std::mem::take(&mut lacking[slot]));
        ran += runner::run(index, &wanted, interrupt)?;
    }
    say(&format!("ran {}", plural(ran, "trial")));
    Ok(())
}

/// Makes `plan` the store's experiment, and finds the slots to run.
fn prepare<'a>(
    store: &Store,
    plan: &'a Plan,
    redo: Redo,
    shard: Option<Shard>,
) -> Result<(Index<'a>, Vec<bool>, Manifest)> {
    store.collect_tasks(plan)?;
    let mut index = store.index(plan)?;
    if redo == Redo::Everything {
        store.discard_trials()?;
        index = store.index(plan)?;
    }
    index.warn_of_damage();
    let mine = |slot| shard.is_none_or(|shard| Shard::of(index.trial(slot), shard.count) == shard);
    let wanted: Vec<bool> =
        (0..index.slots()).map(|slot| mine(slot) && redo.wants(&index, slot)).collect();
    let planned = (0..index.slots()).filter(|&slot| mine(slot)).count();
    let count = wanted.iter().filter(|&&wanted| wanted).count();
    let manifest =
        store.begin(plan, shard, index.done() > 0 || index.spare_records > 0, count > 0)?;
    let bound = if plan.stop.is_some() { "at most " } else { "" };
    say(&format!(
        "{}: {} reused, {bound}{count} to run",
        plural(planned, "trial"),
        planned - count
    ));
    Ok((index, wanted, manifest))
}
