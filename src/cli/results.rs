//! The command `report`, which writes the result files of a directory again from its stored trials,
//! and the search for the trial that a user names.
//!
//! The directory's *manifest* holds its experiment, from which the *plan* of all trials is made
//! again. A *slot* is a trial's position in that plan, and the *index* finds the stored record of
//! each slot. A *series* is the repetitions of one solver configuration on one instance.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::file_check::check_result_files;
use super::show::show;
use crate::analysis::{analyse, best_trial, gather};
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::TrialId;
use crate::pack::{OpenedResults, is_archive};
use crate::registry::Registry;
use crate::report;
use crate::store::{Index, Record, Store};
use crate::sweep::{publish, snapshot, used_trials};
use crate::text::{plural, print, say, warn};

#[derive(Args)]
pub struct ReportArgs {
    /// A results directory, or a packed study, which is unpacked here
    dir: PathBuf,
}

impl ReportArgs {
    pub(super) fn run(mut self, registry: &Registry) -> Result<Exit> {
        let is_packed = is_archive(&self.dir);
        self.dir = OpenedResults::lastingly(&self.dir)?.folder;
        if Store::at(&self.dir).is_in_use() {
            return self.report_so_far(registry);
        }
        let (store, manifest, plan) = Store::edit(&self.dir, registry)?;
        let index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        index.warn_of_damage();
        // The files of somebody else's study must not be corrected in silence.
        if is_packed && manifest.reported {
            let used = used_trials(&store, &manifest, &plan)?;
            if let Err(error) = check_result_files(&used, &manifest, &self.dir) {
                warn(&format!("the study's files did not match its stored trials: {error}"));
            }
        }
        show(&publish(&store, index, manifest)?, &self.dir).map(|_| Exit::Done)
    }

    /// Reports on the trials that a running sweep has stored.
    fn report_so_far(&self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let _lock = store.lock_result_files();
        let (manifest, plan) = store.load(registry)?;
        let index = store.index(&plan)?;
        // The run has just ended, or has not begun, and the final files must stay.
        if manifest.reported {
            let dataset = gather(&used_trials(&store, &manifest, &plan)?, &manifest)?;
            return print(&report::text(&analyse(dataset))).map(|()| Exit::Done);
        }
        show(&snapshot::write(&store, index, &manifest, &self.dir)?, &self.dir).map(|_| Exit::Done)
    }
}

/// The word that users give in place of a trial's id to ask for the best trial.
pub const BEST: &str = "best";

/// Finds the stored trial whose id is `text`, or the best trial if `text` is [`BEST`]. `dir` is
/// only for the error message.
pub fn find<'a>(index: &Index<'a>, text: &str, dir: &Path) -> Result<(Series<'a>, Record)> {
    let id = TrialId::parse(text);
    let has_id = |&slot: &usize| {
        let (series, repetition) = index.trial(slot);
        Some(series.id(repetition)) == id
    };
    let slot = if text == BEST { best_slot(index)? } else { (0..index.slots()).find(has_id) };
    let record = slot.map(|slot| index.reader().get(slot)).transpose()?.flatten();
    slot.map(|slot| index.trial(slot).0).zip(record).ok_or_else(|| {
        Error::Input(format!(
            "{} has no trial `{text}`; take an id from the first column of its trials.csv",
            dir.display()
        ))
    })
}

/// Finds the slot of the best trial, and tells the user how that trial was chosen.
fn best_slot(index: &Index<'_>) -> Result<Option<usize>> {
    let Some(best) = best_trial(index)? else { return Ok(None) };
    let (series, repetition) = index.trial(best.slot);
    let instances: usize = index.plan.problems.iter().map(|problem| problem.instances.len()).sum();
    let place = match instances {
        1 => String::new(),
        _ => format!(" on the first of {}", plural(instances, "instance")),
    };
    let (candidates, trial) = (plural(best.candidates, "trial"), series.describe(repetition));
    say(&format!("{} of {candidates}{place} is that of {trial}", best.reason));
    Ok(Some(best.slot))
}
