//! Removes trials from a results directory in a way that can be undone.
//!
//! `--fresh` removes all trials, and `prune` those that the current experiment does not use.
//! Neither deletes anything. Each moves its trials to a new folder under store/removed, from which
//! `restore` takes them back, the latest removal first.

use std::collections::HashSet;
use std::fs;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use super::atomic::{self, AtomicFile};
use super::journal::{self, FrameContent};
use super::manifest::Manifest;
use super::tasks::{self, SHARDS};
use super::{Folders, INPUTS, Index, JOURNAL, Store};
use crate::error::{Error, Result};
use crate::model::TrialId;

pub const REMOVED: &str = "store/removed";
/// Beside a manifest, a removal's folder can hold a journal, the journals of cluster tasks, and
/// copies of input files.
const TRIALS: &str = "trials.journal";
const TASKS: &str = "shards";
pub(super) const COPIES: &str = "inputs";

/// A count of records, with the CPU time of their trials and their size on disk.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub trials: u64,
    pub damaged: u64,
    pub cpu: Duration,
    pub bytes: u64,
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.trials += other.trials;
        self.damaged += other.damaged;
        self.cpu += other.cpu;
        self.bytes += other.bytes;
    }
}

impl Amount {
    fn of_frame(content: &FrameContent, length: usize) -> Self {
        // The one further byte is the zero that ends a frame in the journal.
        let empty = Self { bytes: length as u64 + 1, ..Self::default() };
        match content {
            FrameContent::Header | FrameContent::InputSet(_) => empty,
            FrameContent::Damage => Self { damaged: u64::from(length > 0), ..empty },
            FrameContent::Trial(record) => {
                Self { trials: 1, cpu: Duration::from_nanos(record.cpu_nanos), ..empty }
            }
        }
    }

    pub(super) fn of_journals(paths: &[PathBuf]) -> Result<Self> {
        let mut amount = Self::default();
        for path in paths {
            journal::for_each_frame(path, |_, frame| {
                amount += Self::of_frame(&journal::read_whole(path, frame)?, frame.len());
                Ok(())
            })?;
        }
        Ok(amount)
    }

    pub fn records(self) -> u64 {
        self.trials + self.damaged
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Fresh,
    Prune,
}

impl Cause {
    fn name(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Prune => "prune",
        }
    }
}

/// The folder `NUMBER-CAUSE` of one removal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Removal {
    /// A later removal has a larger number. One command uses the same in all directories it clears.
    pub number: u64,
    pub cause: Cause,
    pub(super) folder: PathBuf,
}

impl Removal {
    fn at(folder: PathBuf) -> Option<Self> {
        let (number, cause) = folder.file_name()?.to_str()?.split_once('-')?;
        let cause = [Cause::Fresh, Cause::Prune].into_iter().find(|known| known.name() == cause)?;
        Some(Self { number: number.parse().ok()?, cause, folder })
    }

    pub(super) fn journals(&self) -> Vec<PathBuf> {
        let tasks = tasks::journals_in(&self.folder.join(TASKS)).into_iter().map(|task| task.path);
        tasks.chain([self.folder.join(TRIALS)]).filter(|path| path.exists()).collect()
    }
}

impl Store {
    pub fn removed_folder(&self) -> PathBuf {
        self.folder.join(REMOVED)
    }

    fn removals(&self) -> impl Iterator<Item = Removal> {
        let entries = fs::read_dir(self.removed_folder()).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| Removal::at(entry.path()))
            .filter(|removal| !removal.folder.is_symlink())
    }

    /// The latest removal. A folder that a crash has left without journals does not count.
    pub fn last_removal(&self) -> Option<Removal> {
        self.removals().filter(|removal| !removal.journals().is_empty()).max()
    }

    fn start_removal(&self, cause: Cause) -> Result<PathBuf> {
        static NOW: LazyLock<u64> = LazyLock::new(|| {
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
        });
        // The number is the time of this command's first removal, unless the clock has gone back.
        let after_all = self.removals().map(|removal| removal.number.saturating_add(1));
        let number = after_all.fold(*NOW, u64::max);
        let folder = self.removed_folder().join(format!("{number}-{}", cause.name()));
        atomic::create_folder(&folder).map(|()| folder)
    }

    /// What [`Store::remove_all`] would remove.
    pub fn amount(&self) -> Result<Amount> {
        let tasks = self.task_journals().into_iter().map(|task| task.path);
        Amount::of_journals(&tasks.chain([self.folder.join(JOURNAL)]).collect::<Vec<_>>())
    }

    pub fn remove_all(&self) -> Result<Amount> {
        let amount = self.amount()?;
        if amount.records() == 0 {
            return Ok(amount);
        }
        let removal = self.start_removal(Cause::Fresh)?;
        if let Some(manifest) = Manifest::read(&self.folder)? {
            manifest.write(&removal)?;
        }
        for (name_in_store, name_in_removal) in [(SHARDS, TASKS), (JOURNAL, TRIALS)] {
            move_if_present(&self.folder.join(name_in_store), &removal.join(name_in_removal))?;
        }
        self.folders().move_to(&Folders::inside(&removal), |_| true)?;
        Ok(amount)
    }

    /// What [`Store::prune`] would remove.
    pub fn spare(&self, index: &Index<'_>) -> Result<Amount> {
        self.classify_frames(index, |_, _| Ok(()))
    }

    /// Keeps only the trials and inputs of the index's plan.
    pub fn prune(&self, index: &Index<'_>) -> Result<Amount> {
        let amount = self.spare(index)?;
        if amount.records() == 0 {
            return Ok(amount);
        }
        let (path, removal) = (self.folder.join(JOURNAL), self.start_removal(Cause::Prune)?);
        let mut kept = AtomicFile::create(&path)?;
        let mut removed = AtomicFile::create(&removal.join(TRIALS))?;
        kept.put(&journal::header())?;
        removed.put(&journal::header())?;
        self.classify_frames(index, |fate, frame| {
            let put = |target: &mut AtomicFile| target.put(frame).and_then(|()| target.put(&[0]));
            match fate {
                Fate::Stays => put(&mut kept),
                Fate::Goes => put(&mut removed),
                Fate::IsNeededByBoth => put(&mut kept).and_then(|()| put(&mut removed)),
            }
        })?;
        removed.commit_durably()?;
        // If the journal has grown since it was indexed, replacing it would lose the new trials.
        if path.metadata().map_or(0, |file| file.len()) != index.extent.file {
            let _ = fs::remove_dir_all(&removal);
            return Err(journal::other_writer(&path));
        }
        self.write_off_damage(index)?;
        kept.commit_durably()?;
        if self.folders().path.exists() {
            let trials = (0..index.slots()).map(|slot| index.trial(slot));
            let planned: HashSet<TrialId> =
                trials.map(|(series, repetition)| series.id(repetition)).collect();
            self.folders()
                .move_to(&Folders::inside(&removal), |trial| !planned.contains(&trial))?;
        }
        for entry in fs::read_dir(self.folder.join(INPUTS)).into_iter().flatten().flatten() {
            if !index.plan.inputs.iter().any(|file| entry.file_name() == file.digest.as_str()) {
                atomic::create_folder(&removal.join(COPIES))?;
                move_if_present(&entry.path(), &removal.join(COPIES).join(entry.file_name()))?;
            }
        }
        Ok(amount)
    }

    /// Hands each record of the main journal to `visit`, and adds up those that `prune` removes.
    fn classify_frames(
        &self,
        index: &Index<'_>,
        mut visit: impl FnMut(Fate, &[u8]) -> Result<()>,
    ) -> Result<Amount> {
        let (path, mut amount) = (self.folder.join(JOURNAL), Amount::default());
        let marks = index.input_sets.marks().iter().map(|set| set.id);
        let needed = index.input_sets.with_ancestors(marks.chain(index.inputs_ids()));
        let needed: HashSet<u64> = needed.iter().map(|set| set.id).collect();
        journal::for_each_frame(&path, |offset, frame| match journal::read_whole(&path, frame)? {
            FrameContent::Header => Ok(()),
            FrameContent::Trial(record) if index.uses(&record, offset) => visit(Fate::Stays, frame),
            FrameContent::InputSet(id) if needed.contains(&id) => {
                visit(Fate::IsNeededByBoth, frame)
            }
            content => {
                amount += Amount::of_frame(&content, frame.len());
                visit(Fate::Goes, frame)
            }
        })?;
        Ok(amount)
    }
}

/// What `prune` does with a frame of the journal.
enum Fate {
    Stays,
    Goes,
    /// It is a set of inputs that kept trials refer to. Removed trials may refer to it too.
    IsNeededByBoth,
}

fn move_if_present(source: &Path, target: &Path) -> Result<()> {
    match fs::rename(source, target) {
        Err(error) if source.exists() => Err(Error::writing(target, &error)),
        _ => Ok(()),
    }
}
