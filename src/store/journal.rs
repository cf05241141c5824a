//! A journal: the append-only file that holds the records of finished trials.
//!
//! It is a sequence of frames (see `frame.rs`), each ended by a zero byte. A frame holds the
//! header, a trial, or the set of input files that some trials of a user's program have read. This
//! file reads the frames in order, and appends new ones.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::format_2::JournalEntry;
use super::format_3::StoredSet;
use super::frame::{self, Unreadable};
use super::record::Record;
use super::{FIRST_FORMAT, FORMAT_VERSION, newer_format, newer_record};
use crate::error::{Error, Result};
use crate::model::Status;
use crate::observed::InputSet;

/// Records that are copied are written about this many bytes at a time.
pub const WRITE_SIZE: usize = 1 << 20;
/// During a run, the journal is synced to the disk this often.
const SYNC_PERIOD: Duration = Duration::from_secs(1);

/// How far a journal went when it was read.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// The end of the last whole frame.
    pub frames: u64,
    /// The end of the file, which a crash can leave in the middle of a frame.
    pub file: u64,
}

/// Hands the offset and the bytes of each whole frame, without its zero, to `visit`. The journal
/// need not exist.
pub fn for_each_frame(
    path: &Path,
    mut visit: impl FnMut(u64, &[u8]) -> Result<()>,
) -> Result<Extent> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let mut extent = Extent::default();
    let mut file = match File::open(path) {
        Ok(file) => BufReader::with_capacity(1 << 18, file),
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => return Ok(extent),
        Err(error) => return Err(Error::reading(path, &error)),
    };
    let mut frame = Vec::new();
    loop {
        frame.clear();
        file.read_until(0, &mut frame).map_err(|error| Error::reading(path, &error))?;
        extent.file += frame.len() as u64;
        if frame.pop() != Some(0) {
            return Ok(extent);
        }
        visit(extent.frames, &frame)?;
        extent.frames = extent.file;
    }
}

pub fn check_version(path: &Path, format_version: u32) -> Result<()> {
    if format_version > FORMAT_VERSION {
        return Err(newer_format(path, format_version.into()));
    }
    Ok(())
}

/// What a frame holds.
pub enum FrameContent {
    Header,
    Trial(Box<Record>),
    /// A set of inputs, with its id.
    InputSet(u64),
    Damage,
}

/// Decodes all of a frame of the journal at `path`, where indexing reads only its start. Code that
/// deletes or moves records does this first, so that nothing from a later release is touched.
pub fn read_whole(path: &Path, frame: &[u8]) -> Result<FrameContent> {
    match frame::decode(frame, &mut Vec::new()) {
        Ok(JournalEntry::Header { format_version }) => {
            check_version(path, format_version).map(|()| FrameContent::Header)
        }
        Ok(JournalEntry::InputSet(set)) => Ok(FrameContent::InputSet(set.id)),
        Ok(entry) => {
            Ok(entry.into_record().map(Box::new).map_or(FrameContent::Header, FrameContent::Trial))
        }
        Err(Unreadable::Damaged) => Ok(FrameContent::Damage),
        Err(Unreadable::Newer) => Err(newer_record(path)),
    }
}

/// Fails if any part of a journal is from a later release.
pub fn refuse_newer(path: &Path) -> Result<Extent> {
    for_each_frame(path, |_, frame| read_whole(path, frame).map(drop))
}

/// The first frame of a journal. It names format 1, since the journal may never get a newer entry.
pub fn header() -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::encode(
        &JournalEntry::Header { format_version: FIRST_FORMAT },
        &mut Vec::new(),
        &mut bytes,
    );
    bytes
}

/// Encoded records that are to be appended together.
#[derive(Default)]
pub struct RecordBatch {
    pub(super) bytes: Vec<u8>,
    pub(super) trials: Vec<BatchedRecord>,
    /// The names of the further metrics in the records, and those of their texts.
    pub(super) extras: BTreeSet<String>,
    pub(super) texts: BTreeSet<String>,
    /// The sets that the records refer to. They are written first, unless the journal has them.
    pub(super) input_sets: Vec<Arc<InputSet>>,
    scratch: Vec<u8>,
}

/// What an index needs to know about one record of a batch.
pub(super) struct BatchedRecord {
    pub slot: usize,
    /// Where its frame starts in the batch.
    pub start: u64,
    pub status: Status,
    pub inputs: Option<u64>,
}

impl RecordBatch {
    pub fn slots_with_inputs(&self) -> impl Iterator<Item = usize> {
        self.trials.iter().filter(|trial| trial.inputs.is_some()).map(|trial| trial.slot)
    }

    /// The sets of inputs, and the records in the form that [`Record::all_in`] reads.
    pub fn into_parts(self) -> (Vec<Arc<InputSet>>, Vec<u8>) {
        (self.input_sets, self.bytes)
    }

    #[inline]
    pub fn push(&mut self, slot: usize, record: Record) {
        let start = self.bytes.len() as u64;
        self.trials.push(BatchedRecord {
            slot,
            start,
            status: record.outcome.status,
            inputs: record.inputs,
        });
        self.extras.extend(record.outcome.extra_names().cloned());
        self.texts.extend(record.outcome.details.texts.iter().map(|text| text.0.clone()));
        frame::encode(&JournalEntry::from(record), &mut self.scratch, &mut self.bytes);
    }

    /// Adds a set of inputs. The caller does this for each set that a record refers to.
    pub fn add_inputs(&mut self, set: &Arc<InputSet>) {
        if self.input_sets.last().is_none_or(|last| last.id != set.id) {
            self.input_sets.push(set.clone());
        }
    }

    pub fn clear(&mut self) {
        self.input_sets.clear();
        self.bytes.clear();
        self.trials.clear();
        self.extras.clear();
        self.texts.clear();
    }
}

/// Adds to a journal. A lock may not reach other machines, so this relies on none: it only ever
/// appends, and stops at the first sign of another writer.
pub struct Appender {
    file: File,
    path: PathBuf,
    end: u64,
    is_synced: bool,
    last_sync: Instant,
    /// The ids of the sets of inputs that the journal is known to have.
    pub(super) written_sets: HashSet<u64>,
}

impl Appender {
    /// Opens a journal that was read up to `extent`, and cuts off an unfinished frame.
    pub fn open(path: &Path, extent: Extent) -> Result<Self> {
        let failed = |error: io::Error| Error::writing(path, &error);
        let file = File::options().create(true).append(true).open(path).map_err(failed)?;
        if file.metadata().map_err(failed)?.len() != extent.file {
            return Err(other_writer(path));
        } else if extent.frames < extent.file {
            file.set_len(extent.frames).map_err(failed)?;
        }
        let mut appender = Self {
            file,
            path: path.to_owned(),
            end: extent.frames,
            is_synced: true,
            last_sync: Instant::now(),
            written_sets: HashSet::new(),
        };
        if extent.frames == 0 {
            appender.write(&header())?;
        }
        Ok(appender)
    }

    /// Writes whole frames, and returns where they start.
    fn write(&mut self, frames: &[u8]) -> Result<u64> {
        let start = self.end;
        if !frames.is_empty() {
            let written = self.file.write_all(frames).and_then(|()| self.file.stream_position());
            self.end = written.map_err(|error| Error::writing(&self.path, &error))?;
            self.is_synced = false;
            if self.end != start + frames.len() as u64 {
                return Err(other_writer(&self.path));
            }
        }
        Ok(start)
    }

    /// Appends `batch`, and returns the offset at which its records start.
    pub(super) fn write_batch(&mut self, batch: &RecordBatch) -> Result<u64> {
        let mut frames = Vec::new();
        for set in &batch.input_sets {
            let new: Vec<_> =
                set.lineage().take_while(|set| self.written_sets.insert(set.id)).collect();
            for set in new.into_iter().rev() {
                frame::encode(
                    &JournalEntry::InputSet(StoredSet::of(set)),
                    &mut Vec::new(),
                    &mut frames,
                );
            }
        }
        self.write(&frames)?;
        self.write(&batch.bytes)
    }

    /// Adds all whole frames of the journal at `source`.
    pub(super) fn copy_from(&mut self, source: &Path) -> Result<()> {
        let mut frames = Vec::new();
        for_each_frame(source, |_, frame| {
            frames.extend(frame.iter().chain(&[0]));
            if frames.len() >= WRITE_SIZE {
                self.write(&std::mem::take(&mut frames))?;
            }
            Ok(())
        })?;
        self.write(&frames).map(drop)
    }

    pub(super) fn extent(&self) -> Extent {
        Extent { frames: self.end, file: self.end }
    }

    /// Syncs the journal, unless that was done a moment ago.
    pub fn sync_if_due(&mut self) -> Result<()> {
        if self.last_sync.elapsed() >= SYNC_PERIOD {
            self.sync()?;
            self.last_sync = Instant::now();
        }
        Ok(())
    }

    /// Makes what was written survive a loss of power. Fails if the journal is no longer in its
    /// place, as all further trials would then be lost.
    pub fn sync(&mut self) -> Result<()> {
        let inode = |metadata: io::Result<fs::Metadata>| metadata.ok().map(|file| file.ino());
        let in_place = inode(fs::metadata(&self.path));
        if in_place.is_none() || in_place != inode(self.file.metadata()) {
            return Err(Error::Failed(format!(
                "{} was deleted, moved or replaced during the run, so the run stops. If the \
                 directory was moved, its trials moved with it; name it with --out to go on",
                self.path.display()
            )));
        } else if !self.is_synced {
            self.file.sync_data().map_err(|error| Error::writing(&self.path, &error))?;
            self.is_synced = true;
        }
        Ok(())
    }
}

pub fn other_writer(path: &Path) -> Error {
    Error::Failed(format!(
        "{} was changed by another process, perhaps a trialgrid on another machine; let that one \
         end, and repeat the command. What is stored is kept",
        path.display()
    ))
}
