//! A results directory on disk.
//!
//! What comes in is a plan (the validated experiment) and a [`Record`] for each finished trial. The
//! records are appended to a *journal*, and the experiment is kept in manifest.json. What goes out
//! is an [`Index`], which says which of a plan's trials are stored and reads their records. Every
//! result file is made from the journal, also after an unbroken run. Resuming, merging and `report`
//! are therefore the same code, and no result depends on the order in which threads finish.
//!
//! Read `index.rs` first, and then `journal.rs`. docs/reference/storage.md describes the files.
//!
//! - `frame` and `format_1` to `format_3` define the bytes of a journal. `slots`, `pages` and
//!   `reader` find records in it, and `input_sets` decides whether a record's input files have
//!   changed.
//! - `manifest` and `history` keep the current experiment and the earlier ones. A manifest may
//!   have a `tuning_summary`, and has a `run_note` for each run.
//! - `used_files` lists the user's files that trials depend on, and keeps copies of their code.
//! - `status` keeps what `trialgrid status` shows.
//! - `tasks` and `shard` divide the trials between machines.
//! - `removal`, `restoration` and `loss` make sure that no trial is lost unnoticed.
//! - `columns` and `row_file` write trials.csv and timings.csv, and `folders` looks after the
//!   trials' own folders. `atomic` replaces files whole.
//!
//! Safety does not rest on a lock, since a lock may not reach the other nodes of a cluster. A
//! journal is only appended to, or replaced whole after a check that nobody has added to it. The
//! directory's lock merely gives a second run an early message.

pub mod atomic;
mod columns;
mod folders;
mod format_1;
mod format_2;
mod format_3;
mod frame;
mod history;
mod index;
mod input_sets;
mod journal;
mod loss;
mod machine;
mod manifest;
mod pages;
mod reader;
mod record;
mod removal;
mod restoration;
mod row_file;
mod run_note;
mod shard;
mod slots;
mod status;
mod tasks;
mod tuning_summary;
mod used_files;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

pub use columns::{SeriesRows, TrialColumns};
pub use folders::Folders;
pub use frame::result_bytes;
#[cfg(any(feature = "fuzzing", test))]
pub use frame::{stuff, unstuff};
pub use index::{Copied, Index};
pub use input_sets::{InputCheck, InputSets};
pub use journal::{Appender, RecordBatch};
pub use machine::Machine;
pub use manifest::{
    Adoption, AdoptionReason, Intent, Manifest, RunOrigin, StoredExperiment, Versions,
};
pub use reader::RecordReader;
pub use record::Record;
pub use removal::{Amount, Cause};
pub use row_file::RowFile;
pub use run_note::RunNote;
pub use shard::{Shard, ShardAssignment};
pub use status::{CellSoFar, LiveState, RunStatus, RunningTrial, Standing, TrialCount};
pub use tasks::TaskJournal;
pub use tuning_summary::{
    CandidateMerit, Leader, SearchGoal, SearchSummary, TrialCounts, TuningStage, TuningSummary,
};
pub use used_files::{LARGEST_SOURCE, UsedFile, syntax_of, used_files};

use self::slots::SlotTable;
use crate::error::{Error, Result};
use crate::experiment::{self, ExperimentSource, Inputs, Plan};
use crate::registry::Registry;
use crate::secrets::{Secrets, has_placeholder};
use crate::text::warn;

/// The storage formats are numbered. Each adds kinds of record to those before it.
const FIRST_FORMAT: u32 = 1;
/// The first format that holds all of a built-in solver's trial, with its times and its machine.
const TIMED_FORMAT: u32 = 2;
const FORMAT_VERSION: u32 = 3;
const JOURNAL: &str = "store/trials.journal";
const INPUTS: &str = "store/inputs";
pub const EXPERIMENT_FILE: &str = "store/experiment.toml";
/// The lock file. It is made first, so it also marks a directory as trialgrid's.
const LOCK: &str = "store/trialgrid.lock";

fn newer_format(path: &Path, version: u64) -> Error {
    Error::Input(format!(
        "{} has format version {version}, which is newer than this program's {FORMAT_VERSION}; \
         upgrade trialgrid to open it",
        path.display()
    ))
}

fn newer_record(path: &Path) -> Error {
    Error::Input(format!(
        "{} holds a record that is newer than this program; upgrade trialgrid to open it",
        path.display()
    ))
}

pub struct Store {
    pub folder: PathBuf,
    /// The open lock file. The system unlocks it when the process ends, however that happens.
    lock: Option<File>,
}

impl Store {
    /// Opens a directory for reading. It need not exist.
    pub fn at(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), lock: None }
    }

    /// Opens a directory for writing: makes it if need be, and keeps other runs out.
    pub fn create(folder: &Path) -> Result<Self> {
        let mut store = Self::at(folder);
        if !store.is_ours()? && !is_vacant(folder) {
            return Err(Error::Input(format!(
                "{} exists and is not a trialgrid results directory; choose a new or empty \
                 directory with --out",
                folder.display()
            )));
        }
        store.lock()?;
        Ok(store)
    }

    /// Opens an existing directory for writing, and loads its experiment.
    pub fn edit(folder: &Path, registry: &Registry) -> Result<(Self, Manifest, Plan)> {
        let mut store = Self::at(folder);
        if store.is_ours()? {
            store.lock()?;
        }
        let (manifest, plan) = store.load(registry)?;
        store.collect_tasks()?;
        Ok((store, manifest, plan))
    }

    /// Whether trialgrid has made this directory.
    pub fn is_ours(&self) -> Result<bool> {
        Ok(Manifest::read(&self.folder)?.is_some() || self.folder.join(LOCK).exists())
    }

    fn lock(&mut self) -> Result<()> {
        let names = ["store", INPUTS, JOURNAL, LOCK, tasks::SHARDS, tasks::WORK, removal::REMOVED];
        let paths = names.map(|name| self.folder.join(name));
        if let Some(link) = paths.iter().find(|path| path.is_symlink()) {
            return Err(Error::Input(format!(
                "{} is a link; replace it with what it points to",
                link.display()
            )));
        }
        let path = self.folder.join(LOCK);
        atomic::create_folder(path.parent().unwrap_or(&self.folder))?;
        let file = File::options().create(true).append(true).open(&path);
        let file = file.map_err(|error| Error::writing(&path, &error))?;
        // `Store::is_in_use` holds the lock for a moment.
        let mut retries = 0..5;
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && retries.next().is_some() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        match file.try_lock() {
            Ok(()) => self.lock = Some(file),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Input(format!(
                    "another trialgrid is running in {}; wait for it, or use another --out",
                    self.folder.display()
                )));
            }
            Err(TryLockError::Error(error)) => {
                warn(&format!(
                    "cannot lock {} ({error}); start no second run there",
                    path.display()
                ));
            }
        }
        Ok(())
    }

    /// Plans the stored experiment again, from the directory alone.
    pub fn load(&self, registry: &Registry) -> Result<(Manifest, Plan)> {
        self.load_beside(None, registry)
    }

    /// Like [`Store::load`], but looks for the files of commands in `folder` if that is given.
    pub fn load_beside(
        &self,
        folder: Option<&Path>,
        registry: &Registry,
    ) -> Result<(Manifest, Plan)> {
        let Some(manifest) = Manifest::read(&self.folder)? else {
            let problem = match self.is_ours()? {
                true if self.folder.join("race").is_dir() => {
                    "has only the race/ of a tuning that has not ended; the same `tune` goes on"
                }
                true => {
                    "has no readable manifest.json; run the experiment again, which reuses its \
                     trials"
                }
                false if self.folder.is_file() => {
                    "is a file; if `trialgrid pack` has made it, `trialgrid report` unpacks it"
                }
                false => "is not a trialgrid results directory; name one that `trialgrid run` made",
            };
            return Err(Error::Input(format!("{} {problem}", self.folder.display())));
        };
        let plan = self.plan_of(&manifest.experiment, folder, registry)?;
        Ok((manifest, plan))
    }

    /// Plans an experiment that the directory has, or had.
    pub fn plan_of(
        &self,
        stored: &StoredExperiment,
        folder: Option<&Path>,
        registry: &Registry,
    ) -> Result<Plan> {
        let source = ExperimentSource { name: stored.file.clone(), text: stored.text.clone() };
        let mut listing = stored.listing.clone();
        listing.folder =
            folder.and_then(|folder| std::path::absolute(folder).ok()).unwrap_or(listing.folder);
        let secrets = secrets_in(&listing.folder.join(&stored.file), &stored.text);
        let inputs = Inputs::stored(self.input_copies(), listing).with_secrets(secrets.into());
        let plan = experiment::plan(source, inputs, registry)?;
        if plan.fingerprint() != stored.fingerprint {
            return Err(Error::Input(format!(
                "the experiment in {} does not give the trials that were planned, so its manifest \
                 or a solver's parameters have changed; use the program that made it, or run the \
                 experiment again",
                self.folder.display()
            )));
        }
        Ok(plan)
    }

    /// Indexes the stored trials of `plan` that counted at the end of the last run. They are in the
    /// main journal, or in the journals of cluster tasks that have not been collected yet.
    pub fn index<'a>(&self, plan: &'a Plan) -> Result<Index<'a>> {
        let input_check =
            if plan.has_commands() { self.input_check_of_last_run()? } else { InputCheck::Any };
        self.index_by(input_check, plan)
    }

    /// Indexes the stored trials whose input files are still the same today. A run starts from
    /// this.
    pub fn current_index<'a>(&self, plan: &'a Plan) -> Result<Index<'a>> {
        self.index_by(InputCheck::Present(plan.current_inputs()), plan)
    }

    pub fn index_by<'a>(&self, input_check: InputCheck, plan: &'a Plan) -> Result<Index<'a>> {
        self.scan(plan, SlotTable::planned(plan), input_check)
    }

    /// Indexes all trials that counted at the end of the last run, for a search. The search adds
    /// its trials one by one, with [`Index::request`].
    pub fn growing_index<'a>(&self, plan: &'a Plan) -> Result<Index<'a>> {
        self.scan(plan, SlotTable::growing(), self.input_check_of_last_run()?)
    }

    /// Reads the journals again after other processes have added trials. The slots stay the same.
    pub fn reload(&self, index: &mut Index<'_>) -> Result<()> {
        let input_check = InputCheck::Present(index.plan.current_inputs());
        *index = self.scan(index.plan, index.slot_table.clone(), input_check)?;
        Ok(())
    }

    fn scan<'a>(
        &self,
        plan: &'a Plan,
        slots: SlotTable<'a>,
        input_check: InputCheck,
    ) -> Result<Index<'a>> {
        let tasks = self.task_journals().into_iter().map(|task| task.path);
        let journals = [self.folder.join(JOURNAL)].into_iter().chain(tasks).collect();
        Index::scan(journals, self.folders(), plan, slots, input_check)
    }

    fn input_check_of_last_run(&self) -> Result<InputCheck> {
        let outdated = Manifest::read(&self.folder)?.map(|manifest| manifest.outdated_inputs);
        Ok(InputCheck::LastRun(outdated.unwrap_or_default()))
    }

    /// The files, apart from the manifest, from which the stored trials of `plan` are read.
    pub fn files_of_trials(&self, plan: &Plan) -> Vec<PathBuf> {
        let inputs = plan.inputs.iter().filter(|file| file.kept);
        let copies = inputs.map(|file| self.input_copies().join(&file.digest));
        let own = [JOURNAL, LOCK, status::STATUS].map(|name| self.folder.join(name));
        own.into_iter()
            .chain(copies)
            .chain(self.task_journals().into_iter().map(|task| task.path))
            .collect()
    }

    /// The folder of the copies of the files that trialgrid reads itself.
    pub fn input_copies(&self) -> PathBuf {
        self.folder.join(INPUTS)
    }

    pub fn folders(&self) -> Folders {
        Folders::inside(&self.folder)
    }

    /// Stores the index's plan and copies of its inputs as the directory's experiment.
    pub fn begin(
        &self,
        index: &Index<'_>,
        shard: Option<Shard>,
        intent: Intent,
    ) -> Result<Manifest> {
        let previous = Manifest::read(&self.folder)?;
        if let Some(previous) = &previous {
            self.remember(&previous.experiment, &index.plan.fingerprint())?;
        }
        let mut manifest = self.manifest_with_inputs(index, shard, previous, intent)?;
        if intent == Intent::AddTrials {
            let run = RunNote::of(index.plan);
            self.note_start(index.plan, &run);
            manifest.runs.push(run);
        }
        self.keep_sources(index)?;
        self.save_experiment_file(&manifest)?;
        manifest.write(&self.folder).map(|()| manifest)
    }

    /// Like [`Store::begin`], for a search that has gained candidates and is the same experiment.
    pub fn amend(&self, index: &Index<'_>) -> Result<Manifest> {
        let previous = Manifest::read(&self.folder)?;
        let mut manifest =
            self.manifest_with_inputs(index, None, previous.clone(), Intent::AddTrials)?;
        // The run goes on, even if it has stored no trial yet.
        manifest.runs = previous.map(|previous| previous.runs).unwrap_or_default();
        manifest.write(&self.folder).map(|()| manifest)
    }

    /// Saves the directory's experiment as a file that can be run from where it lies.
    pub fn save_experiment_file(&self, manifest: &Manifest) -> Result<()> {
        let (StoredExperiment { text, listing, .. }, path) =
            (&manifest.experiment, self.folder.join(EXPERIMENT_FILE));
        let folder = listing.for_storing_in(&self.folder.join("store")).folder;
        atomic::write(&path, experiment::standalone(text, listing, &folder))
    }

    /// Stores copies of the files that trialgrid reads itself, and makes the manifest of a run.
    fn manifest_with_inputs(
        &self,
        index: &Index<'_>,
        shard: Option<Shard>,
        previous: Option<Manifest>,
        intent: Intent,
    ) -> Result<Manifest> {
        for file in index.plan.inputs.iter().filter(|file| file.kept) {
            let path = self.folder.join(INPUTS).join(&file.digest);
            if fs::read(&path).ok().as_ref() != Some(&file.bytes) {
                atomic::create_folder(&self.folder.join(INPUTS))?;
                atomic::write_durably(&path, &file.bytes)?;
            }
        }
        // Without any stored trial, the machines and adoptions of the previous manifest are void.
        let has_trials = index.done() > 0 || index.spare_records + index.outdated_records > 0;
        Ok(Manifest::starting(index, shard, previous.filter(|_| has_trials), intent))
    }
}

/// A stored experiment `text` has placeholders for its secrets. This finds their values in the
/// original `file`, as far as that still has them.
fn secrets_in(file: &Path, text: &str) -> Secrets {
    let original = (has_placeholder(text) && file.is_file()).then(|| fs::read_to_string(file).ok());
    Secrets::take_from(&mut original.flatten().unwrap_or_default())
}

/// Whether `folder` is missing or empty. An empty `store` is what a crash at the very start leaves.
pub fn is_vacant(folder: &Path) -> bool {
    let only_store = |entry: fs::DirEntry| entry.file_name() == "store" && is_vacant(&entry.path());
    !folder.exists() || fs::read_dir(folder).is_ok_and(|entries| entries.flatten().all(only_store))
}

#[cfg(test)]
mod tests;
