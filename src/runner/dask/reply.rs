//! Sorts the trials of one of Dask's tasks into those that may be stored and those that must run
//! again, and puts the folders of the first in their place.

use std::collections::HashMap;
use std::fs;
use std::io::Cursor;

use super::inputs::{InputCheck, Rejection};
use super::messages::Reply;
use crate::archive::{self, Origin};
use crate::error::{Error, Result};
use crate::model::{Status, remove_folder};
use crate::runner::progress::for_terminal;
use crate::runner::queue::QueuedTrial;
use crate::store::{Folders, Record, RecordBatch};

#[derive(Default)]
pub struct CheckedReply<'a> {
    pub passed: Vec<(QueuedTrial<'a>, Record)>,
    pub undone: Vec<QueuedTrial<'a>>,
    /// It has the sets of inputs of the trials that have passed, and the marks about their
    /// programs.
    pub batch: RecordBatch,
    pub rejections: Vec<Rejection>,
}

impl<'a> CheckedReply<'a> {
    /// Checks the `reply` to a task with these `trials`.
    pub fn of(reply: &mut Reply, trials: &[QueuedTrial<'a>], mut check: InputCheck<'_>) -> Self {
        let records = Record::all_in(&reply.records).unwrap_or_default().into_iter();
        let mut records: HashMap<_, _> =
            records.map(|record| ((record.series, record.repetition), record)).collect();
        let mut checked = Self::default();
        for &trial in trials {
            let record = records.remove(&(trial.series.key(), trial.repetition));
            match record.and_then(|record| checked.admit(record, &mut check)) {
                Some(record) => checked.passed.push((trial, record)),
                None => checked.undone.push(trial),
            }
        }
        for mark in reply.marks.iter().filter_map(|&id| check.counterpart(id).ok()) {
            checked.batch.add_inputs(&mark);
        }
        if let Some(error) = &reply.error {
            let of_worker = || Rejection::WorkerDiffers(for_terminal(error));
            checked.rejections.push(check.check_error(error).err().unwrap_or_else(of_worker));
        }
        checked
    }

    /// Returns `record` with this machine's inputs, or else notes why it is rejected.
    fn admit(&mut self, record: Record, check: &mut InputCheck<'_>) -> Option<Record> {
        let inputs = record.inputs.map(|id| check.counterpart(id)).transpose();
        let inputs = inputs.and_then(|inputs| match record.outcome.status {
            Status::Failed => check.check_error(&record.outcome.error).map(|()| inputs),
            _ => Ok(inputs),
        });
        let inputs = inputs.map_err(|rejection| self.rejections.push(rejection)).ok()?;
        inputs.iter().for_each(|set| self.batch.add_inputs(set));
        Some(Record { inputs: inputs.map(|set| set.id), ..record })
    }
}

/// Replaces the own folders of `trials` with those in `archive`, which may have others too.
pub fn store_folders(
    folders: &Folders,
    trials: &[(QueuedTrial<'_>, Record)],
    archive: &[u8],
) -> Result<()> {
    if archive.is_empty() && !folders.path.exists() {
        return Ok(());
    }
    let replace = || {
        fs::create_dir_all(&folders.path)?;
        let arrived = tempfile::tempdir_in(&folders.path)?;
        if !archive.is_empty() {
            archive::unpack(Cursor::new(archive), arrived.path(), Origin::ThisRun)?;
        }
        for (trial, _) in
            trials.iter().filter(|(trial, _)| trial.series.solver.traits.is_external())
        {
            let id = trial.series.id(trial.repetition);
            remove_folder(&folders.of(id))?;
            let new = arrived.path().join(id.to_string());
            if new.exists() {
                fs::rename(new, folders.of(id))?;
            }
        }
        Ok(())
    };
    replace().map_err(|error| Error::writing(&folders.path, &error))
}
