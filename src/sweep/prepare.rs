//! What happens in a results directory before its trials run.
//!
//! A cluster job that an earlier command has left there must end first. Then the stored trials are
//! indexed, and either removed (`--fresh`) or completed with those from before an edit of the
//! experiment that can be *adopted*, as the edit cannot have altered their results.

use super::options::{Redo, RunOptions};
use super::{rebuilt, removal, reuse, upgrades};
use crate::error::Result;
use crate::experiment::Plan;
use crate::runner::EarlierJob;
use crate::runner::slurm::refuse_running_job;
use crate::store::{Index, Manifest, Store};
use crate::text::say;

/// Waits for a cluster job that is still running in `store`. Returns false if the job goes on.
pub fn wait_for_earlier_job(store: &Store, options: &RunOptions<'_>) -> Result<bool> {
    // A job that is one round of several does not show that the command has had its fresh start, so
    // `--fresh` cannot pick it up.
    if options.has_rounds && options.redo == Redo::Everything {
        refuse_running_job(store)?;
    }
    let earlier = options.backend.wait_for_earlier_job(store)?;
    if earlier == EarlierJob::Ended {
        // The user repeats a command to pick up its job. With `--fresh`, that job was the fresh
        // start.
        options.take_fresh_start(&store.folder);
    }
    Ok(earlier != EarlierJob::StillRunning)
}

/// Warns of what the index's plan will replace as it becomes the store's experiment, and saves a
/// copy of trials.csv if the journal has lost trials.
pub fn check_replaced_experiment(store: &Store, index: &Index<'_>) -> Result<()> {
    if let Some(manifest) = Manifest::read(&store.folder)? {
        store.save_from_loss(&manifest, index)?;
        reuse::warn_of_other_experiment(store, &manifest, index);
    }
    Ok(())
}

/// Returns the stored trials that a run of `plan` starts from, and tells the user of any that no
/// longer count.
pub fn reusable_trials<'a>(
    store: &Store,
    plan: &'a Plan,
    options: &RunOptions<'_>,
) -> Result<Index<'a>> {
    plan.secrets.notice().iter().for_each(|notice| say(notice));
    store.collect_tasks()?;
    let index = store.current_index(plan)?;
    check_replaced_experiment(store, &index)?;
    let mut index = if options.take_fresh_start(&store.folder) {
        removal::start_afresh(store, plan)?;
        store.current_index(plan)?
    } else {
        with_adopted_trials(store, index, options)?
    };
    if rebuilt::set_aside_if_changed(store, &index, options)? {
        index = store.current_index(plan)?;
    }
    options.backend.continue_from(&index);
    Ok(index)
}

fn with_adopted_trials<'a>(
    store: &Store,
    index: Index<'a>,
    options: &RunOptions<'_>,
) -> Result<Index<'a>> {
    index.warn_of_damage();
    let (index, reuse) = reuse::adopt(store, index, options.registry, options.edits)?;
    if index.plan.has_commands()
        && let Some(manifest) = Manifest::read(&store.folder)?
    {
        upgrades::warn_of_upgrade(&manifest, &index);
    }
    reuse.explanations.iter().for_each(|explanation| say(explanation));
    upgrades::note_on_unrecorded_inputs(&index).iter().for_each(|note| say(note));
    Ok(index)
}
