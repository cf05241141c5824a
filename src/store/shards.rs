//! The journals that the tasks of a cluster job write, each its own, until they join the main one.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;

use super::{Index, JOURNAL, Store, atomic, journal};
use crate::error::{Error, Result};
use crate::experiment::Plan;

pub const SHARDS: &str = "store/shards";

impl Store {
    /// A task's journal, and a lock that keeps it from being collected while the task lives.
    pub fn task_index<'a>(&self, name: &str, plan: &'a Plan) -> Result<(Index<'a>, File)> {
        atomic::create_folder(&self.folder.join(SHARDS))?;
        let path = self.folder.join(SHARDS).join(format!("{name}.journal"));
        let lock = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .map_err(|e| Error::writing(&path, &e))?;
        // Some cluster file systems have no locks; the job's state then is the only guard.
        let _ = lock.try_lock();
        Ok((Index::scan(&path, plan)?, lock))
    }

    pub fn task_journals(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.folder.join(SHARDS)).into_iter().flatten().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        paths.sort();
        paths
    }

    /// Moves the whole frames of ended tasks into the main journal.
    pub fn collect_tasks(&self, plan: &Plan) -> Result<()> {
        let paths = self.task_journals();
        if paths.is_empty() {
            return Ok(());
        }
        paths.iter().try_for_each(|path| journal::refuse_newer(path))?;
        // This cuts off a torn frame, which would spoil the first one added.
        drop(self.index(plan)?.appender()?);
        let main = self.folder.join(JOURNAL);
        for path in paths {
            let collect = || -> std::io::Result<()> {
                let task = File::options().read(true).write(true).open(&path)?;
                if matches!(task.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                    return Ok(());
                }
                let (mut task, mut frame) = (BufReader::new(task), Vec::new());
                let mut journal =
                    std::io::BufWriter::new(File::options().append(true).open(&main)?);
                while task.read_until(0, &mut frame)? > 0 && frame.ends_with(&[0]) {
                    journal.write_all(&frame)?;
                    frame.clear();
                }
                journal.into_inner()?.sync_data()?;
                fs::remove_file(&path)
            };
            collect().map_err(|error| Error::writing(&main, &error))?;
        }
        Ok(())
    }
}
