//! The commands `report`, `verify` and `replay`, which work on an existing results directory.
//!
//! `report` writes the result files again from the stored trials. `verify` checks those files
//! against the stored trials, and runs the trials again. `replay` prints one trial and reruns it.
//!
//! The directory's *manifest* holds its experiment, from which the *plan* of all trials is made
//! again. A *slot* is a trial's position in that plan, and the *index* finds the stored record of
//! each slot. A *series* is the repetitions of one solver configuration on one instance.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::positive;
use super::show::show;
use super::trial_details::trial_details;
use super::{Exit, interrupt_flag};
use crate::analysis::{
    MetricLimit, REVISION, analyse, best_trial, gather, gather_with, with_tuning,
};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Series};
use crate::model::{TrialAbort, TrialId};
use crate::registry::Registry;
use crate::report::{self, Author};
use crate::runner::{verify, verify_table};
use crate::store::{Index, Manifest, Record, Store};
use crate::sweep::{publish, snapshot, used_trials};
use crate::text::{listed, plural, print, printable, say, warn};

#[derive(Args)]
pub struct ReportArgs {
    /// A results directory
    dir: PathBuf,
}

impl ReportArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        if Store::at(&self.dir).is_in_use() {
            return self.report_so_far(registry);
        }
        let (store, manifest, plan) = Store::edit(&self.dir, registry)?;
        let index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        index.warn_of_damage();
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

#[derive(Args)]
pub struct VerifyArgs {
    /// A results directory
    dir: PathBuf,
    /// Run only this many trials again; trials.csv is still checked in full
    #[arg(long, value_name = "N", value_parser = positive())]
    sample: Option<u32>,
    #[command(flatten)]
    commands: RunCommandsFlags,
}

/// The flags that let `verify` and `replay` run the programs that an experiment names. A results
/// directory may come from anybody, so they never run without the user's permission.
#[derive(Args)]
struct RunCommandsFlags {
    /// Also run the experiment's commands and Python code, if their files are unchanged
    #[arg(long)]
    run_commands: bool,
    /// The folder that holds those files now [default: the folder that the experiment file was in]
    #[arg(long, value_name = "DIR", requires = "run_commands")]
    files: Option<PathBuf>,
}

impl RunCommandsFlags {
    /// Returns the reason why the plan's commands and functions may not run, or `None` if they may.
    fn refusal(&self, plan: &Plan) -> Option<String> {
        match self.run_commands {
            true => plan.check_outside_files().err().map(|why| {
                match plan.secrets.missing_value_error() {
                    Some(_) => why,
                    None => format!("{why}; --files says where the experiment's folder is now"),
                }
            }),
            false => Some("commands and Python code run only with --run-commands".to_owned()),
        }
    }
}

impl VerifyArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (manifest, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        if !manifest.reported {
            let dir = self.dir.display();
            return Err(Error::Input(format!(
                "the last run in {dir} did not finish writing; resume it, or run `trialgrid \
                 report` first"
            )));
        }
        let index = used_trials(&store, &manifest, &plan)?;
        if manifest.stored.is_some_and(|stored_then| stored_then < index.done() as u64) {
            return Err(Error::Input(format!(
                "{} has gained trials since its files were written; run `trialgrid report` first",
                self.dir.display()
            )));
        }
        index.warn_of_damage();
        let remarks = check_result_files(&index, &manifest, &self.dir)?;
        for remark in &remarks {
            print(&printable(&format!("note: {remark}\n")))?;
        }
        let files = if remarks.is_empty() { "the CSV files" } else { "the rest of the CSV files" };
        let sample = self.sample.map(|sample| sample as usize);
        let refusal = self.commands.refusal(&plan);
        if refusal.is_none() {
            print(&printable(&note_on_changed_inputs(&index)))?;
        }
        let eligible = |slot| refusal.is_none() || !index.trial(slot).0.solver.traits.is_external();
        let Some(checked) = verify::check_trials(&index, eligible, sample, &*interrupt_flag()?)?
        else {
            return Ok(Exit::Interrupted);
        };
        let skipped = (0..index.slots()).filter(|&slot| index.has(slot) && !eligible(slot)).count();
        if let Some(why) = refusal.as_ref().filter(|_| skipped > 0) {
            print(&printable(&format!("not verified: {} ({why})\n", plural(skipped, "trial"))))?;
            if self.commands.run_commands {
                return Ok(Exit::Failed);
            }
        }
        if checked == 0 {
            return print(&format!("{files} match the store, but no trial ran again\n"))
                .map(|()| Exit::Failed);
        }
        let partial = if manifest.partial { "; the results are partial" } else { "" };
        print(&format!(
            "verified: {checked} of {} ran again with the same result, and {files} match \
             the store{partial}\n",
            plural(index.done(), "trial")
        ))?;
        Ok(Exit::Done)
    }
}

/// Fails if the CSV files in `dir` or the manifest disagree with the stored trials. Returns notes
/// on what could not be checked.
fn check_result_files(index: &Index<'_>, manifest: &Manifest, dir: &Path) -> Result<Vec<String>> {
    let table_remark = verify_table::check_table(index, &dir.join("trials.csv"))?;
    // Files that another revision of the analysis wrote are checked less strictly.
    let (author, metric_limit) = match manifest.analysis_revision {
        REVISION => (Author::ThisAnalysis, MetricLimit::Limited),
        _ => (Author::OtherAnalysis, MetricLimit::Unlimited),
    };
    // The stopping rule of another release may have stopped after fewer trials than this one.
    let has_other_rule = index.plan.stop.is_some() && manifest.analysis_revision != REVISION;
    let needs_all = !manifest.partial && !has_other_rule && !manifest.is_finished_search();
    if needs_all && index.missing() > 0 {
        let missing = plural(index.missing(), "trial");
        return Err(Error::Failed(format!(
            "the manifest says that all trials are done, but the store lacks {missing}"
        )));
    }
    let dataset = gather_with(metric_limit, index)?;
    let analysis = analyse(with_tuning(dataset, manifest));
    let remarks = report::check(&analysis, dir, author)?;
    Ok(table_remark.into_iter().chain(remarks).collect())
}

/// Returns a line that names the inputs which the trials read and which have changed since. The
/// text is empty if none has changed.
fn note_on_changed_inputs(index: &Index<'_>) -> String {
    const NAMES_SHOWN: usize = 10;
    let inputs_now = index.plan.current_inputs();
    let changed = index.observed_inputs().filter(|input| !inputs_now.agrees_with(input));
    let names: BTreeSet<String> = changed.map(|input| input.shown()).collect();
    let mut shown: Vec<String> = names.iter().take(NAMES_SHOWN).cloned().collect();
    shown
        .extend((names.len() > NAMES_SHOWN).then(|| format!("{} more", names.len() - NAMES_SHOWN)));
    match shown.is_empty() {
        true => String::new(),
        false => format!("note: changed since the trials ran: {}\n", listed(&shown, "and")),
    }
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A results directory
    dir: PathBuf,
    /// An id from the `trial` column of trials.csv, or `best`
    #[arg(default_value = BEST)]
    trial: String,
    #[command(flatten)]
    commands: RunCommandsFlags,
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

impl ReplayArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (_, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        let index = store.index(&plan)?;
        let (series, stored) = find(&index, &self.trial, &self.dir)?;
        print(&trial_details(series, &stored, &index.folders))?;
        if let Some(why) =
            self.commands.refusal(&plan).filter(|_| series.solver.traits.is_external())
        {
            warn(&format!("not verified: {why}"));
            return Ok(if self.commands.run_commands { Exit::Failed } else { Exit::Done });
        }
        match verify::Rerunner::new(&index, &*interrupt_flag()?).check(series, &stored) {
            Err(TrialAbort::Interrupted) => Ok(Exit::Interrupted),
            Err(TrialAbort::Fatal(error)) => Err(error),
            Ok(()) => {
                say("running it again gave the same result");
                Ok(Exit::Done)
            }
        }
    }
}
