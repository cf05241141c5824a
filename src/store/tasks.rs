//! The files through which the tasks of a cluster job share a results directory.
//!
//! The job has one fixed list of trials, from which each task takes its share. Each task appends
//! its records to a journal of its own. A lock may not reach other machines, so none is used.
//! Instead, a task's journal is read where it lies, and is moved into the main journal only once a
//! mark file beside it says that the task has ended.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::format_2::EntryStart;
use super::frame;
use super::journal::{self, Appender};
use super::slots::SlotTable;
use super::{Index, JOURNAL, Store, atomic};
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::sorting::StableSort;

/// The folder of the tasks' journals.
pub const SHARDS: &str = "store/shards";
/// The folder of the jobs' lists of trials.
pub const WORK: &str = "store/work";

/// An entry of a list of trials: consecutive repetitions of one series (solver and instance).
#[derive(Serialize, Deserialize)]
struct Stretch {
    series: u64,
    repetitions: std::ops::Range<u32>,
}

/// The journal of one start of one task: `JOB-TASK.journal`, then `JOB-TASK-2.journal` and so on.
pub struct TaskJournal {
    pub path: PathBuf,
}

impl TaskJournal {
    /// Part 0 of the file's name is the job, part 1 the task, and part 2 the number of a restart.
    fn name_part(&self, place: usize) -> Option<&str> {
        self.path.file_stem()?.to_str()?.split('-').nth(place)
    }

    pub fn is_of_job(&self, job: &str) -> bool {
        self.name_part(0) == Some(job)
    }

    /// Whether its task has started before, and so may have stored a trial twice.
    pub fn is_of_restart(&self) -> bool {
        self.name_part(2).is_some()
    }

    fn mark(&self) -> PathBuf {
        self.path.with_extension("ended")
    }

    pub fn has_ended(&self) -> bool {
        self.mark().exists()
    }

    /// Counts the trials whose frames start at `offset` or later, and moves `offset` past the last
    /// whole frame. The task may still be writing.
    pub fn count_trials_from(&self, offset: &mut u64) -> u64 {
        let mut bytes = Vec::new();
        // A journal that cannot be read now is read at the next call.
        let _ = File::open(&self.path).and_then(|mut file| {
            file.seek(SeekFrom::Start(*offset)).and_then(|_| file.read_to_end(&mut bytes))
        });
        let whole_frames = memchr::memrchr(0, &bytes).map_or(0, |last_zero| last_zero + 1);
        *offset += whole_frames as u64;
        let is_trial = |frame: &[u8]| {
            use EntryStart::{Header, InputSet};
            let mut scratch = Vec::new();
            !matches!(
                frame::decode_start(frame, &mut scratch),
                Ok(Header { .. } | InputSet(_)) | Err(_)
            )
        };
        let frames = bytes[..whole_frames].split(|&byte| byte == 0);
        frames.map(|frame| u64::from(is_trial(frame))).sum()
    }

    /// Marks the journal as complete. If that fails, it is merely not moved into the main one.
    pub fn end(&self) {
        if self.path.exists() {
            let _ = File::create_new(self.mark());
        }
    }
}

pub(super) fn journals_in(folder: &Path) -> Vec<TaskJournal> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "journal"));
    paths.stable_sort();
    paths.into_iter().map(|path| TaskJournal { path }).collect()
}

impl Store {
    /// Stores the list of the trials in the `wanted` slots, and returns its name. The tasks divide
    /// this list, so their shares do not depend on when each starts.
    pub fn write_trial_list(&self, index: &Index<'_>, wanted: &[usize]) -> Result<String> {
        let mut stretches: Vec<Stretch> = Vec::new();
        for &slot in wanted {
            let (series, repetition) = index.trial(slot);
            match stretches.last_mut() {
                Some(last) if last.series == series.key() && last.repetitions.end == repetition => {
                    last.repetitions.end += 1;
                }
                _ => stretches.push(Stretch {
                    series: series.key(),
                    repetitions: repetition..repetition + 1,
                }),
            }
        }
        let text = serde_json::to_vec(&stretches).expect("numbers can be written as JSON");
        let name = blake3::hash(&text).to_hex()[..16].to_owned();
        atomic::create_folder(&self.folder.join(WORK))?;
        atomic::write_durably(&self.folder.join(WORK).join(&name), &text)?;
        Ok(name)
    }

    /// The slot of each trial in a list, in order; `None` for one that the plan no longer has.
    pub fn read_trial_list<'i>(
        &self,
        name: &str,
        index: &'i Index<'_>,
    ) -> Result<impl Iterator<Item = Option<usize>> + use<'i>> {
        let path = self.folder.join(WORK).join(name);
        let text = fs::read(&path).unwrap_or_default();
        let stretches: Vec<Stretch> = serde_json::from_slice(&text).map_err(|_| {
            Error::Input(format!("{} is missing or damaged; submit again", path.display()))
        })?;
        Ok(stretches.into_iter().flat_map(move |Stretch { series, repetitions }| {
            repetitions.map(move |repetition| index.slot(series, repetition))
        }))
    }

    /// A new journal for a task. Its index also knows the main journal, and those of earlier
    /// tasks with this number, which may have had the same share.
    pub fn task_index<'a>(
        &self,
        job: u64,
        task: u32,
        plan: &'a Plan,
    ) -> Result<(Index<'a>, TaskJournal)> {
        let folder = self.folder.join(SHARDS);
        atomic::create_folder(&folder)?;
        let mut earlier = self.task_journals();
        earlier.retain(|journal| journal.name_part(1) == Some(&task.to_string()));
        let others = earlier.into_iter().map(|journal| journal.path);
        let others = others.chain([self.folder.join(JOURNAL)]);
        let mut path = folder.join(format!("{job}-{task}.journal"));
        for start in 2.. {
            match File::create_new(&path) {
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    path = folder.join(format!("{job}-{task}-{start}.journal"));
                }
                Err(error) => return Err(Error::writing(&path, &error)),
            }
        }
        let input_check = self.input_check_of_last_run()?;
        let journals = [path.clone()].into_iter().chain(others).collect();
        let index =
            Index::scan(journals, self.folders(), plan, SlotTable::planned(plan), input_check);
        Ok((index?, TaskJournal { path }))
    }

    pub fn task_journals(&self) -> Vec<TaskJournal> {
        journals_in(&self.folder.join(SHARDS))
    }

    /// Moves the trials of the tasks that have ended into the main journal.
    pub fn collect_tasks(&self) -> Result<()> {
        let mut ended = self.task_journals();
        ended.retain(TaskJournal::has_ended);
        if ended.is_empty() {
            return Ok(());
        }
        ended.iter().try_for_each(|task| journal::refuse_newer(&task.path).map(drop))?;
        let mut main = self.main_appender()?;
        ended.iter().try_for_each(|task| main.copy_from(&task.path))?;
        main.sync()?;
        // The mark is removed first. After a crash it would otherwise mark the next journal of
        // that name as complete.
        for path in ended.iter().flat_map(|task| [task.mark(), task.path.clone()]) {
            fs::remove_file(&path).map_err(|error| Error::writing(&path, &error))?;
        }
        Ok(())
    }

    pub(super) fn main_appender(&self) -> Result<Appender> {
        let path = self.folder.join(JOURNAL);
        Appender::open(&path, journal::refuse_newer(&path)?)
    }
}
