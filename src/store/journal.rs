//! The append-only file of finished trials, and where each trial of a plan lies in it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::format_1::{Entry, EntryStart};
use super::frame::{self, Unreadable};
use super::pages::Pages;
use super::record::Record;
use super::{FORMAT_VERSION, newer_format, newer_record};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Series};
use crate::model::Status;
use crate::text::{plural, warn};

const ABSENT: u64 = u64::MAX;
/// Set in the offset of a failed trial.
const FAILED: u64 = 1 << 62;

/// What a journal holds of one plan. Each distinct trial has a numbered *slot*.
pub struct Index<'a> {
    pub plan: &'a Plan,
    pub series: Arc<[Series<'a>]>,
    places: HashMap<u64, u32>,
    offsets: Vec<u64>,
    path: PathBuf,
    /// The end of the last whole frame.
    end: u64,
    /// The further metrics that the plan's commands have reported.
    pub extras: BTreeSet<String>,
    /// Under a stopping rule: the trials of the rounds that are under way.
    waiting: Option<usize>,
    pub damaged_frames: u64,
    /// Records of trials that the plan does not have, and records that later ones replace.
    pub spare_records: u64,
}

impl<'a> Index<'a> {
    /// Reads the journal at `path`, which need not exist.
    pub fn scan(path: &Path, plan: &'a Plan) -> Result<Self> {
        let (series, places) = plan.distinct_series();
        let offsets = vec![ABSENT; series.len() * plan.repetitions as usize];
        let mut index = Self {
            plan,
            series: series.into(),
            places,
            offsets,
            path: path.to_owned(),
            end: 0,
            waiting: None,
            extras: BTreeSet::new(),
            damaged_frames: 0,
            spare_records: 0,
        };
        for_each_frame(path, |frame| index.add_frame(frame))?;
        Ok(index)
    }

    fn add_frame(&mut self, frame: &mut [u8]) -> Result<()> {
        let length = frame.len() as u64;
        match frame::decode_start(frame) {
            Ok(EntryStart::Header { format_version }) => check_version(&self.path, format_version)?,
            Ok(EntryStart::Trial { series, repetition, status, extras }) => {
                let slot = self.slot(series, repetition);
                self.spare_records += u64::from(slot.is_none_or(|slot| self.has(slot)));
                if let Some(slot) = slot {
                    self.extras.extend(extras.iter().map(|extra| extra.0.to_owned()));
                    self.set(slot, self.end, status.into());
                }
            }
            Err(Unreadable::Damaged) => self.damaged_frames += u64::from(length > 0),
            Err(Unreadable::Newer) => return Err(newer_record(&self.path)),
        }
        self.end += length + 1;
        Ok(())
    }

    pub fn warn_of_damage(&self) {
        if self.damaged_frames > 0 {
            warn(&format!(
                "{} has {}. The rest is intact, and `run` does the trials that are missing; \
                 `trialgrid prune` removes the damage",
                self.path.display(),
                plural(self.damaged_frames, "damaged record")
            ));
        }
    }

    pub fn slots_of(&self, series: Series<'_>) -> std::ops::Range<usize> {
        let first = self.slot(series.key(), 1);
        first.map_or(0..0, |first| first..first + self.plan.repetitions as usize)
    }

    fn slot(&self, series_key: u64, repetition: u32) -> Option<usize> {
        let place = *self.places.get(&series_key)? as usize;
        let planned = (1..=self.plan.repetitions).contains(&repetition);
        planned.then(|| place * self.plan.repetitions as usize + repetition as usize - 1)
    }

    /// The series and the repetition of a slot.
    pub fn trial(&self, slot: usize) -> (Series<'a>, u32) {
        let repetitions = self.plan.repetitions as usize;
        (self.series[slot / repetitions], (slot % repetitions) as u32 + 1)
    }

    pub fn slots(&self) -> usize {
        self.offsets.len()
    }

    pub fn has(&self, slot: usize) -> bool {
        self.offsets[slot] != ABSENT
    }

    pub fn has_failed(&self, slot: usize) -> bool {
        self.has(slot) && self.offsets[slot] & FAILED != 0
    }

    pub fn done(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has(slot)).count()
    }

    /// Forgets the trials that a stopping rule does not use.
    pub fn keep_only(&mut self, used: &[bool], waiting: usize) {
        self.offsets
            .iter_mut()
            .zip(used)
            .filter(|entry| !entry.1)
            .for_each(|entry| *entry.0 = ABSENT);
        self.waiting = Some(waiting);
    }

    /// The trials that are known to be needed and are not done.
    pub fn missing(&self) -> usize {
        self.waiting.unwrap_or_else(|| self.slots() - self.done())
    }

    pub fn failed(&self) -> usize {
        (0..self.slots()).filter(|&slot| self.has_failed(slot)).count()
    }

    /// How many first repetitions every series has. A stopping rule keeps only complete rounds.
    pub fn complete_rounds(&self) -> u32 {
        if self.waiting.is_some() {
            return self.plan.repetitions;
        }
        let leading =
            |series: &[u64]| series.iter().take_while(|&&offset| offset != ABSENT).count();
        self.offsets.chunks(self.plan.repetitions as usize).map(leading).min().unwrap_or(0) as u32
    }

    fn set(&mut self, slot: usize, offset: u64, status: Status) {
        self.offsets[slot] = offset | if status == Status::Failed { FAILED } else { 0 };
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { index: self, pages: Pages::new(&self.path), frame: Vec::new() }
    }

    /// Opens the journal for more trials, and cuts off a frame that a crash left unfinished.
    pub fn appender(&self) -> Result<Appender> {
        let open = || {
            let mut file =
                File::options().create(true).truncate(false).write(true).open(&self.path)?;
            file.set_len(self.end)?;
            file.seek(SeekFrom::End(0))?;
            if self.end == 0 {
                file.write_all(&header())?;
            }
            Ok(Appender { end: file.stream_position()?, file, path: self.path.clone() })
        };
        open().map_err(|error: io::Error| Error::writing(&self.path, &error))
    }
}

/// Hands each whole frame of the journal at `path`, which need not exist, to `visit`.
fn for_each_frame(path: &Path, mut visit: impl FnMut(&mut [u8]) -> Result<()>) -> Result<()> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let mut file = match File::open(path) {
        Ok(file) => BufReader::with_capacity(1 << 18, file),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(()),
        Err(error) => return Err(Error::reading(path, &error)),
    };
    let mut frame = Vec::new();
    loop {
        frame.clear();
        file.read_until(0, &mut frame).map_err(|error| Error::reading(path, &error))?;
        if frame.pop() != Some(0) {
            return Ok(());
        }
        visit(&mut frame)?;
    }
}

fn check_version(path: &Path, format_version: u32) -> Result<()> {
    if format_version > FORMAT_VERSION {
        return Err(newer_format(path, format_version.into()));
    }
    Ok(())
}

/// Fails if any part of a journal is from a later release. Whatever deletes or moves records asks
/// this first: it reads every record to its end, which indexing does not.
pub fn refuse_newer(path: &Path) -> Result<()> {
    for_each_frame(path, |frame| match frame::decode(frame) {
        Ok(Entry::Header { format_version }) => check_version(path, format_version),
        Ok(Entry::Trial(_)) | Err(Unreadable::Damaged) => Ok(()),
        Err(Unreadable::Newer) => Err(newer_record(path)),
    })
}

pub fn header() -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::encode(&Entry::Header { format_version: FORMAT_VERSION }, &mut Vec::new(), &mut bytes);
    bytes
}

/// Frames on their way to the journal.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    /// The slot of each frame, where it starts in `bytes`, and its status.
    frames: Vec<(usize, usize, Status)>,
    extras: BTreeSet<String>,
    scratch: Vec<u8>,
}

impl Batch {
    pub fn push(&mut self, slot: usize, record: Record) {
        self.frames.push((slot, self.bytes.len(), record.outcome.status));
        self.extras.extend(record.outcome.extras.iter().map(|extra| extra.0.clone()));
        frame::encode(&Entry::Trial(Box::new(record.into())), &mut self.scratch, &mut self.bytes);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.frames.clear();
    }
}

pub struct Appender {
    file: File,
    path: PathBuf,
    end: u64,
}

impl Appender {
    /// Writes `batch`, and returns how many trials it had.
    pub fn append(&mut self, batch: &Batch, index: &mut Index<'_>) -> Result<usize> {
        self.file.write_all(&batch.bytes).map_err(|error| Error::writing(&self.path, &error))?;
        for &(slot, start, status) in &batch.frames {
            index.set(slot, self.end + start as u64, status);
        }
        index.extras.extend(batch.extras.iter().cloned());
        self.end += batch.bytes.len() as u64;
        index.end = self.end;
        Ok(batch.frames.len())
    }

    /// Makes what was written survive a loss of power.
    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(|error| Error::writing(&self.path, &error))
    }
}

/// Reads records in any order.
pub struct Reader<'a> {
    index: &'a Index<'a>,
    pages: Pages<'a>,
    frame: Vec<u8>,
}

impl Reader<'_> {
    pub fn get(&mut self, slot: usize) -> Result<Option<Record>> {
        if !self.index.has(slot) {
            return Ok(None);
        }
        let (path, offset) = (&self.index.path, self.index.offsets[slot] & !FAILED);
        self.pages.read_frame(offset, &mut self.frame).map_err(|e| Error::reading(path, &e))?;
        match frame::decode(&mut self.frame) {
            Ok(Entry::Trial(trial)) => Ok(Some((*trial).into())),
            Err(Unreadable::Newer) => Err(newer_record(path)),
            Ok(Entry::Header { .. }) | Err(Unreadable::Damaged) => Err(Error::Failed(format!(
                "{} changed while it was read; try again",
                path.display()
            ))),
        }
    }
}
