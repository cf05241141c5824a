//! One task of a cluster job, which the hidden command `trialgrid task` runs on a node.
//!
//! The submitting command has stored the experiment and a list of trials in the results directory.
//! Task `i` of `n` runs every `n`-th trial of that list, and writes a journal of its own.

use std::path::Path;

use super::options::RunOptions;
use crate::error::{Error, Result};
use crate::runner::{NoControl, Slots};
use crate::store::{Index, Shard, Store};
use crate::text::{plural, warn};

pub struct ClusterTask {
    /// The scheduler's id of the job.
    pub job: u64,
    pub share: Shard,
    /// The name of the job's list of trials.
    pub trial_list: String,
}

pub fn run_task(folder: &Path, task: &ClusterTask, options: &RunOptions<'_>) -> Result<()> {
    let store = Store::at(folder);
    let (_, plan) = store.load(options.registry)?;
    plan.check_outside_files().map_err(|why| {
        Error::Input(format!("{why}; undo the edit, or let the job end, and submit again"))
    })?;
    options.with_restarts(|| {
        let (mut index, journal) = store.task_index(task.job, task.share.number, &plan)?;
        let ran = run_share(&store, &mut index, task, options);
        journal.end();
        ran
    })
}

fn run_share(
    store: &Store,
    index: &mut Index<'_>,
    task: &ClusterTask,
    options: &RunOptions<'_>,
) -> Result<()> {
    options.backend.continue_from(index);
    let listed = store.read_trial_list(&task.trial_list, index)?;
    let (mut wanted, mut unknown) = (vec![false; index.slots()], 0);
    for slot in listed.skip(task.share.number as usize - 1).step_by(task.share.count as usize) {
        match slot {
            Some(slot) => wanted[slot] = options.redo.wants(index, slot),
            None => unknown += 1,
        }
    }
    if unknown > 0 {
        let unknown = plural(unknown, "trial");
        warn(&format!("left out {unknown} that the directory's experiment no longer has"));
    }
    options.backend.run(store, index, Slots::Sweep(&wanted), &mut NoControl).map(drop)
}
