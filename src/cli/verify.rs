//! The commands `verify` and `replay`. `verify` checks the result files against the stored trials,
//! and runs the trials again. `replay` prints one trial and reruns it.
//!
//! A *slot* is a trial's position in the plan of all trials, and the *index* finds its stored
//! record.

use std::path::{Path, PathBuf};

use clap::Args;

use super::file_check::check_result_files;
use super::flags::positive;
use super::results::{BEST, find};
use super::trial_details::trial_details;
use super::{Exit, interrupt_flag};
use crate::error::{Error, Result};
use crate::model::TrialAbort;
use crate::pack::{OpenedResults, is_archive};
use crate::registry::Registry;
use crate::runner::{verify, verify_inputs};
use crate::store::{Index, Manifest, Store};
use crate::sweep::{PARTS, used_trials};
use crate::text::{plural, print, printable, say, shell_word, warn, wrapped};

#[derive(Args)]
pub struct VerifyArgs {
    /// A results directory, or a packed study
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
    /// Also run the experiment's commands and Python code
    #[arg(long)]
    run_commands: bool,
    /// The folder that holds those files now [default: the folder that the experiment file was in]
    #[arg(long, value_name = "DIR", requires = "run_commands")]
    files: Option<PathBuf>,
}

impl RunCommandsFlags {
    /// Returns the reason why the commands and functions of `index` may not run. If they may, this
    /// prints how they differ from those that gave the stored trials.
    fn refusal(&self, index: &Index<'_>, manifest: &Manifest) -> Result<Option<String>> {
        if !self.run_commands {
            return Ok(Some("commands and Python code run only with --run-commands".to_owned()));
        }
        match verify_inputs::differences(index, manifest) {
            Ok(differences) => {
                let note = |text: &String| printable(&wrapped(text, "note: "));
                print(&String::from_iter(differences.iter().map(note))).map(|()| None)
            }
            Err(why) => Ok(Some(why)),
        }
    }
}

impl VerifyArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let opened = OpenedResults::temporarily(&self.dir)?;
        let mut exit = self.verify(&opened.folder, "", registry)?;
        for part in PARTS.into_iter().filter(|part| opened.folder.join(part).is_dir()) {
            // A part of a directory can be verified by its own path, but not one of an archive.
            if !is_archive(&self.dir) {
                let path = shell_word(&self.dir.join(part).to_string_lossy());
                say(&format!("`trialgrid verify {path}` checks the further trials in there"));
            } else if exit == Exit::Done {
                exit = self.verify(&opened.folder.join(part), &format!(" in {part}/"), registry)?;
            }
        }
        if exit == Exit::Done && is_archive(&self.dir) {
            say("report.html and the plots were not checked; `trialgrid report` draws them again");
        }
        Ok(exit)
    }

    /// Verifies one results directory. `place` says which part of a study that is, if it is one.
    fn verify(&self, folder: &Path, place: &str, registry: &Registry) -> Result<Exit> {
        let store = Store::at(folder);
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
        let remarks = check_result_files(&index, &manifest, &store.folder)?;
        for remark in &remarks {
            print(&printable(&format!("note: {remark}\n")))?;
        }
        let files = if remarks.is_empty() { "the CSV files" } else { "the rest of the CSV files" };
        let sample = self.sample.map(|sample| sample as usize);
        let refusal = self.commands.refusal(&index, &manifest)?;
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
            "verified: {checked} of {}{place} ran again with the same result, and {files} match \
             the store{partial}\n",
            plural(index.done(), "trial")
        ))?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub struct ReplayArgs {
    /// A results directory, or a packed study
    dir: PathBuf,
    /// An id from the `trial` column of trials.csv, or `best`
    #[arg(default_value = BEST)]
    trial: String,
    #[command(flatten)]
    commands: RunCommandsFlags,
}

impl ReplayArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let opened = OpenedResults::temporarily(&self.dir)?;
        let store = Store::at(&opened.folder);
        let (manifest, plan) = store.load_beside(self.commands.files.as_deref(), registry)?;
        let index = store.index(&plan)?;
        let (series, stored) = find(&index, &self.trial, &self.dir)?;
        print(&trial_details(series, &stored, &index.folders))?;
        if series.solver.traits.is_external()
            && let Some(why) = self.commands.refusal(&index, &manifest)?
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
