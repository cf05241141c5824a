//! The append-only file of finished trials, and where each trial of a plan lies in it.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::frame::{self, Entry, Record, Summary};
use super::{FORMAT_VERSION, newer_format};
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
    pub series: Vec<Series<'a>>,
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
        let path = path.to_owned();
        let mut index = Self {
            plan,
            series,
            places,
            offsets,
            path,
            end: 0,
            waiting: None,
            extras: BTreeSet::new(),
            damaged_frames: 0,
            spare_records: 0,
        };
        match File::open(&index.path) {
            Ok(file) => index.read_frames(BufReader::with_capacity(1 << 18, file))?,
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) => {}
            Err(error) => return Err(Error::reading(&index.path, &error)),
        }
        Ok(index)
    }

    fn read_frames(&mut self, mut file: impl BufRead) -> Result<()> {
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            let length =
                file.read_until(0, &mut bytes).map_err(|e| Error::reading(&self.path, &e))?;
            if bytes.pop() != Some(0) {
                return Ok(());
            }
            match frame::decode(&mut bytes) {
                Some(Summary::Header { format_version }) if format_version > FORMAT_VERSION => {
                    return Err(newer_format(&self.path, format_version.into()));
                }
                Some(Summary::Header { .. }) => {}
                Some(Summary::Trial { series, repetition, status, extras }) => {
                    let slot = self.slot(series, repetition);
                    self.extras.extend(
                        extras.iter().filter(|_| slot.is_some()).map(|extra| extra.0.to_owned()),
                    );
                    self.spare_records += u64::from(slot.is_none_or(|slot| self.has(slot)));
                    slot.into_iter().for_each(|slot| self.set(slot, self.end, status));
                }
                None => self.damaged_frames += u64::from(length > 1),
            }
            self.end += length as u64;
        }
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
        Reader {
            index: self,
            file: None,
            pages: vec![(ABSENT, Vec::new()); PAGES],
            frame: Vec::new(),
        }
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
        frame::encode(&Entry::Trial(Box::new(record)), &mut self.scratch, &mut self.bytes);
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

const PAGE: u64 = 8192;
const PAGES: usize = 1021;

/// Reads records in any order. Trials are stored round by round and read series by series, so
/// it keeps some pages of the file.
pub struct Reader<'a> {
    index: &'a Index<'a>,
    file: Option<File>,
    pages: Vec<(u64, Vec<u8>)>,
    frame: Vec<u8>,
}

impl Reader<'_> {
    pub fn get(&mut self, slot: usize) -> Result<Option<Record>> {
        if !self.index.has(slot) {
            return Ok(None);
        }
        let path = &self.index.path;
        self.read_frame(self.index.offsets[slot] & !FAILED)
            .map_err(|e| Error::reading(path, &e))?;
        match frame::decode(&mut self.frame) {
            Some(Entry::Trial(record)) => Ok(Some(*record)),
            _ => Err(Error::Failed(format!(
                "{} changed while it was read; try again",
                path.display()
            ))),
        }
    }

    fn read_frame(&mut self, mut offset: u64) -> io::Result<()> {
        self.frame.clear();
        loop {
            let (number, page) = &mut self.pages[(offset / PAGE % PAGES as u64) as usize];
            if *number != offset / PAGE {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(File::open(&self.index.path)?),
                };
                file.seek(SeekFrom::Start(offset / PAGE * PAGE))?;
                page.clear();
                page.reserve_exact(PAGE as usize);
                file.take(PAGE).read_to_end(page)?;
                *number = offset / PAGE;
            }
            let mut rest = page.get((offset % PAGE) as usize..).unwrap_or_default();
            let length = rest.read_until(0, &mut self.frame)?;
            if length == 0 || self.frame.pop_if(|last| *last == 0).is_some() {
                return Ok(());
            }
            offset += length as u64;
        }
    }
}
