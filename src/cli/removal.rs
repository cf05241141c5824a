//! The commands `prune` and `restore`, and the dry run of `--fresh`.
//!
//! `prune` removes the stored trials that a results directory's experiment no longer has, and
//! `--fresh` removes all of them. Both only set the trials aside within the directory, as a
//! numbered *removal*, and `restore` undoes the latest removal.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::registry::Registry;
use crate::runner::slurm::refuse_running_job;
use crate::store::{Cause, Manifest, Store};
use crate::sweep::removal::{describe, how_to_undo};
use crate::sweep::{self, publish, reuse, tune};
use crate::text::{plural, print, printable, say};

#[derive(Args)]
pub struct PruneArgs {
    /// A results directory
    dir: PathBuf,
    /// Say what would be removed, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl PruneArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (store, manifest, plan) = if self.dry_run {
            let store = Store::at(&self.dir);
            let (manifest, plan) = store.load(registry)?;
            (store, manifest, plan)
        } else {
            Store::edit(&self.dir, registry)?
        };
        // The manifest of a tuning's search lists its candidates, but lags behind until the search
        // ends.
        if plan.listing.searched.is_some() && !manifest.reported {
            return Err(Error::Input(format!(
                "the search in {} has not ended, so its latest trials would look unused; run the \
                 same `tune` first",
                self.dir.display()
            )));
        }
        let index = store.index(&plan)?;
        store.warn_of_loss(&manifest, &index);
        let kept = plural(index.done(), "trial");
        let text = if self.dry_run {
            format!("would remove {}, and keep {kept}\n", describe(store.spare(&index)?))
        } else {
            let amount = store.prune(&index)?;
            let counts = format!("removed {}, kept {kept}\n", plural(amount.records(), "record"));
            match amount.records() {
                0 => counts,
                _ => {
                    let advice = how_to_undo(&store, &self.dir, amount);
                    format!("{counts}  removed: {}\n  {advice}\n", describe(amount))
                }
            }
        };
        print(&printable(&text)).map(|()| Exit::Done)
    }
}

/// Says what `--fresh` would remove from `folders` to run `plan` in the first of them.
pub(super) fn preview_fresh(plan: &Plan, folders: &[PathBuf]) -> Result<Exit> {
    let first = Store::at(&folders[0]);
    if let Some(manifest) = Manifest::read(&first.folder)? {
        reuse::warn_of_other_experiment(&first, &manifest, &first.index(plan)?);
    }
    for folder in folders {
        let amount = describe(Store::at(folder).amount()?);
        print(&printable(&format!("--fresh would remove {amount} from {}\n", folder.display())))?;
    }
    Ok(Exit::Done)
}

#[derive(Args)]
pub struct RestoreArgs {
    /// A results directory
    dir: PathBuf,
}

impl RestoreArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        // `tune` keeps further results directories inside its own. One `--fresh` gives its removals
        // from all of them the same number, so they are restored together.
        let parts = sweep::PARTS.map(|part| self.dir.join(part));
        let folders = || [&self.dir].into_iter().chain(&parts);
        let last_number =
            |folder: &Path| Store::at(folder).last_removal().map(|removal| removal.number);
        let Some(latest) = folders().filter_map(|folder| last_number(folder)).max() else {
            let why = match Store::at(&self.dir).is_ours()? {
                true => "has nothing to restore; only `--fresh` and `prune` set trials aside",
                false => "is not a trialgrid results directory; name one that `trialgrid run` made",
            };
            return Err(Error::Input(format!("{} {why}", self.dir.display())));
        };
        for folder in folders().filter(|folder| last_number(folder) == Some(latest)) {
            restore_last(folder, registry)?;
        }
        if folders().any(|folder| last_number(folder).is_some()) {
            say("there is an earlier removal too; `restore` again brings that back");
        }
        Ok(Exit::Done)
    }
}

/// Undoes the latest removal from `folder`, and brings its result files up to date.
fn restore_last(folder: &Path, registry: &Registry) -> Result<()> {
    let store = Store::create(folder)?;
    refuse_running_job(&store)?;
    let Some(removal) = store.last_removal() else { return Ok(()) };
    store.collect_tasks()?;
    // This is the experiment from before the restore, which undoing `--fresh` replaces.
    let replaced = store.load(registry).ok();
    if let Some((manifest, plan)) = &replaced {
        store.save_from_loss(manifest, &store.index(plan)?)?;
    }
    let amount = describe(store.restore(&removal)?);
    print(&printable(&format!("restored {amount} to {}\n", folder.display())))?;
    let (manifest, plan) = store.load(registry)?;
    if let Some((replaced, _)) = replaced {
        tune::restore_winners(folder, &replaced.experiment, &manifest.experiment)?;
    }
    let index = store.index(&plan)?;
    if removal.cause == Cause::Prune {
        say("`run` reuses them as soon as the experiment has them again");
        // The result files are still right if the experiment uses none of the restored trials.
        if manifest.stored == Some(index.done() as u64) {
            return Ok(());
        }
    }
    publish(&store, index, manifest)?;
    if removal.cause == Cause::Fresh {
        say(
            "the directory has its experiment from before --fresh again, and result files to match",
        );
    }
    Ok(())
}
