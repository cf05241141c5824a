//! The commands that work on a results directory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::Args;

use super::details::details;
use super::flags::positive;
use super::show::show;
use super::{Exit, interrupt_flag};
use crate::analysis::{Breadth, REVISION, analyse, best_trial, gather_with};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Series};
use crate::model::{Halt, TrialId};
use crate::registry::Registry;
use crate::report::{self, Author};
use crate::runner::{verify, verify_table};
use crate::store::{Index, Record, Store};
use crate::sweep::{publish, used_trials};
use crate::text::{listed, plural, print, printable, say, warn};

#[derive(Args)]
pub struct Report {
    /// A results directory
    dir: PathBuf,
}

impl Report {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let (store, manifest, plan) = Store::edit(&self.dir, registry)?;
        let index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        index.warn_of_damage();
        show(&publish(&store, index, manifest)?, &self.dir).map(|_| Exit::Done)
    }
}

#[derive(Args)]
pub struct Verify {
    /// A results directory
    dir: PathBuf,
    /// Run only this many trials again; trials.csv is still checked in full
    #[arg(long, value_name = "N", value_parser = positive())]
    sample: Option<u32>,
    #[command(flatten)]
    commands: Commands,
}

/// A directory may be anybody's, so its commands run only by leave.
#[derive(Args)]
struct Commands {
    /// Run the experiment's commands and functions too, if their files have the stored digests
    #[arg(long)]
    run_commands: bool,
    /// Where those files are now [default: the folder that the experiment file was in]
    #[arg(long, value_name = "DIR", requires = "run_commands")]
    files: Option<PathBuf>,
}

impl Commands {
    /// Why the plan's commands may not run, if so.
    fn refusal(&self, plan: &Plan) -> Option<String> {
        match self.run_commands {
            true => plan.check_outside_files().err().map(|why| match plan.secrets.lacking() {
                Some(_) => why,
                None => format!("{why}; --files says where the experiment's folder is now"),
            }),
            false => Some("commands and functions run only with --run-commands".to_owned()),
        }
    }
}

impl Verify {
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
        if manifest.stored.is_some_and(|reported| reported < index.done() as u64) {
            return Err(Error::Input(format!(
                "{} has gained trials since its files were written; run `trialgrid report` first",
                self.dir.display()
            )));
        }
        index.warn_of_damage();
        let table_remark = verify_table::check_table(&index, &self.dir.join("trials.csv"))?;
        let (author, breadth) = match manifest.analysis_revision {
            REVISION => (Author::ThisAnalysis, Breadth::Limited),
            _ => (Author::OtherAnalysis, Breadth::Unlimited),
        };
        // The stopping rule of another release may have been content with fewer trials.
        let has_other_rule = plan.stop.is_some() && manifest.analysis_revision != REVISION;
        if !manifest.partial && !has_other_rule && index.missing() > 0 {
            let missing = plural(index.missing(), "trial");
            return Err(Error::Failed(format!(
                "the manifest says that all trials are done, but the store lacks {missing}"
            )));
        }
        let analysis = analyse(gather_with(breadth, &index, |_, _| Ok(()))?);
        let remarks = report::check(&analysis, &self.dir, author)?;
        let remarks: Vec<String> = table_remark.into_iter().chain(remarks).collect();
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

/// A line that names the observed inputs which are no longer the same, or nothing.
fn note_on_changed_inputs(index: &Index<'_>) -> String {
    const NAMES_SHOWN: usize = 10;
    let present = index.plan.present();
    let changed = index.observed_inputs().filter(|input| !present.agrees_with(input));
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
pub struct Replay {
    /// A results directory
    dir: PathBuf,
    /// An id from the `trial` column of trials.csv, or `best`
    #[arg(default_value = BEST)]
    trial: String,
    #[command(flatten)]
    commands: Commands,
}

/// Stands in place of a trial's id.
pub const BEST: &str = "best";

/// The stored trial with the id `text`, or the best one.
pub fn find<'a>(index: &Index<'a>, text: &str, dir: &Path) -> Result<(Series<'a>, Record)> {
    let id = TrialId::parse(text);
    let has_id = |&slot: &usize| {
        let (series, repetition) = index.trial(slot);
        Some(series.id(repetition)) == id
    };
    let slot = if text == BEST { best(index)? } else { (0..index.slots()).find(has_id) };
    let record = slot.map(|slot| index.reader().get(slot)).transpose()?.flatten();
    slot.map(|slot| index.trial(slot).0).zip(record).ok_or_else(|| {
        Error::Input(format!(
            "{} has no trial `{text}`; take an id from the first column of its trials.csv",
            dir.display()
        ))
    })
}

/// Says how the trial was chosen.
fn best(index: &Index<'_>) -> Result<Option<usize>> {
    let Some(best) = best_trial(index)? else { return Ok(None) };
    let (series, repetition) = index.trial(best.slot);
    let instances: usize = index.plan.problems.iter().map(|own| own.instances.len()).sum();
    let place = match instances {
        1 => String::new(),
        _ => format!(" on the first of {}", plural(instances, "instance")),
    };
    let (field, trial) = (plural(best.field, "trial"), series.describe(repetition));
    say(&format!("{} of {field}{place} is that of {trial}", best.reason));
    Ok(Some(best.slot))
}

impl Replay {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let store = Store::at(&self.dir);
        let (_, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        let index = store.index(&plan)?;
        let (series, stored) = find(&index, &self.trial, &self.dir)?;
        print(&details(series, &stored, &index.folders))?;
        if let Some(why) =
            self.commands.refusal(&plan).filter(|_| series.solver.traits.is_external())
        {
            warn(&format!("not verified: {why}"));
            return Ok(if self.commands.run_commands { Exit::Failed } else { Exit::Done });
        }
        match verify::Rerunner::new(&index, &*interrupt_flag()?).check(series, &stored) {
            Err(Halt::Interrupted) => Ok(Exit::Interrupted),
            Err(Halt::Unable(error)) => Err(error),
            Ok(()) => {
                say("running it again gave the same result");
                Ok(Exit::Done)
            }
        }
    }
}
