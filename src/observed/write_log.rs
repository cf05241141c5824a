//! A shared log of the paths that trials change. The runner uses it to tell outputs from inputs,
//! and to notice that one trial overwrote a file while another was reading it.
//!
//! Each thread runs its programs under supervisors (helper processes that watch system calls), and
//! has a number as a "writer". A supervisor appends an entry to one shared file before it lets a
//! change go ahead. So when a trial ends, the file has every change that the trial can have seen,
//! including those of trials that are still running.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use rustix::fs::OFlags;

use super::{PathChange, digest_of};

/// The hash of the path, the number of the writer, and the kind of change.
type WriteLogEntry = (u64, u32, PathChange);
/// An entry has 8 bytes for the hash, 4 for the writer and 1 for the kind of change.
const ENTRY_BYTES: usize = 13;

fn hash_of(path: &Path) -> u64 {
    u128::from_le_bytes(digest_of(path.as_os_str().as_bytes())) as u64
}

/// Logs that a trial of `writer` is about to change `path`, and with it the listing of its folder.
/// A supervisor calls this.
pub fn note_change(mut log: &File, writer: u32, path: &Path, change: PathChange) -> io::Result<()> {
    let changes = [(path, change), (path.parent().unwrap_or(path), PathChange::Coordinated)];
    let bytes = changes.map(|(path, change)| {
        [&hash_of(path).to_le_bytes()[..], &writer.to_le_bytes(), &[change as u8]].concat()
    });
    log.write_all(&bytes.concat())
}

fn decoded(bytes: &[u8; ENTRY_BYTES]) -> WriteLogEntry {
    let [path_hash @ .., a, b, c, d, change] = *bytes;
    let is_overwritten = change == PathChange::Overwritten as u8;
    let change = if is_overwritten { PathChange::Overwritten } else { PathChange::Coordinated };
    (u64::from_le_bytes(path_hash), u32::from_le_bytes([a, b, c, d]), change)
}

/// The log as the main process holds it: the shared file, and what has been read from it.
#[derive(Default)]
pub struct WriteLog {
    /// The shared file, which is created when the first supervisor starts.
    file: OnceLock<File>,
    changes: Mutex<Changes>,
}

/// The entries that have been read so far.
#[derive(Default)]
pub struct Changes {
    bytes_read: u64,
    /// For the hash of each changed path: the writers that have overwritten it, each with the time
    /// at which its last such trial ended. `None` stands for a trial that is still running. The
    /// list is empty if the path had only coordinated changes, which several programs can safely
    /// make at once.
    overwritten_by: HashMap<u64, Vec<(u32, Option<Instant>)>>,
    /// For each writer, the hashes of the paths that its running trial has overwritten.
    by_running_trials: HashMap<u32, Vec<u64>>,
}

impl WriteLog {
    pub fn file(&self) -> io::Result<&File> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        // A file in memory works even without a writable temporary folder.
        #[cfg(target_os = "linux")]
        let file = rustix::fs::memfd_create("changes", rustix::fs::MemfdFlags::CLOEXEC)?.into();
        #[cfg(not(target_os = "linux"))]
        let file = tempfile::tempfile()?;
        rustix::fs::fcntl_setfl(&file, OFlags::APPEND)?;
        Ok(self.file.get_or_init(|| file))
    }

    /// Reads the new entries, records that the trial of `writer` has just ended, and returns all
    /// changes so far.
    pub fn note_end_of_trial(&self, writer: u32) -> MutexGuard<'_, Changes> {
        let mut changes = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = [0; 256 * ENTRY_BYTES];
        while let Some(file) = self.file.get()
            && let Ok(length @ ENTRY_BYTES..) = file.read_at(&mut buffer, changes.bytes_read)
        {
            // Only whole entries are taken. `add` advances `bytes_read`, so a partial one is read
            // again.
            buffer[..length].as_chunks().0.iter().for_each(|entry| changes.add(decoded(entry)));
        }
        let ended = Some(Instant::now());
        for path_hash in changes.by_running_trials.remove(&writer).unwrap_or_default() {
            let writers = changes.overwritten_by.entry(path_hash).or_default().iter_mut();
            writers.filter(|(other, _)| *other == writer).for_each(|(_, end)| *end = ended);
        }
        changes
    }

    /// Whether any trial had changed `path` when the log was last read.
    pub fn has_change_of(&self, path: &Path) -> bool {
        let changes = self.changes.lock().unwrap_or_else(PoisonError::into_inner);
        changes.overwritten_by.contains_key(&hash_of(path))
    }
}

impl Changes {
    fn add(&mut self, (path_hash, writer, change): WriteLogEntry) {
        self.bytes_read += ENTRY_BYTES as u64;
        let writers = self.overwritten_by.entry(path_hash).or_default();
        if change == PathChange::Overwritten {
            writers.retain(|(other, _)| *other != writer);
            writers.push((writer, None));
            self.by_running_trials.entry(writer).or_default().push(path_hash);
        }
    }

    /// Whether another thread's trial overwrote `path` while running at the same time as the trial
    /// that the thread `reader` began at `started`.
    pub fn was_overwritten_concurrently(&self, path: &Path, reader: u32, started: Instant) -> bool {
        let overlaps = |&(writer, ended): &(u32, Option<Instant>)| {
            writer != reader && ended.is_none_or(|ended| ended > started)
        };
        !self.overwritten_by.is_empty()
            && self.overwritten_by.get(&hash_of(path)).is_some_and(|all| all.iter().any(overlaps))
    }
}
