//! Writes a CSV file with a row for each trial, which can have gigabytes.
//!
//! Most of the time goes to system calls, so a separate thread does the writing. That thread first
//! compares the rows with the existing file, and leaves the file alone if every byte is the same.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use super::atomic::AtomicFile;
use crate::error::{Error, Result};
use crate::text::CsvLine;

/// Rows are handed over about this many bytes at a time.
const PIECE: usize = 1 << 18;
/// This many pieces may wait for the disk.
const WAITING_PIECES: usize = 8;

enum WriterRequest {
    Write(CsvLine),
    /// Without this, the rows are thrown away and the file stays as it was.
    Commit,
}

pub struct RowFile {
    pending: CsvLine,
    requests: SyncSender<WriterRequest>,
    /// The writing thread. It is `None` once it has been joined.
    writer: Option<JoinHandle<Result<()>>>,
}

impl RowFile {
    pub fn create(target: &Path, header: CsvLine) -> Result<Self> {
        let (requests, received) = mpsc::sync_channel(WAITING_PIECES);
        let path = target.to_owned();
        let writer = thread::Builder::new().spawn(move || write_requests(&received, path));
        let writer = writer.map_err(|error| Error::writing(target, &error))?;
        Ok(Self { pending: header, requests, writer: Some(writer) })
    }

    /// Adds the row whose cells `fill` writes.
    pub fn add(&mut self, fill: impl FnOnce(&mut CsvLine)) -> Result<()> {
        fill(&mut self.pending);
        if self.pending.end().bytes().len() < PIECE {
            return Ok(());
        }
        let piece = std::mem::replace(&mut self.pending, CsvLine::with_capacity(2 * PIECE));
        // The writer leaves early only with an error.
        self.requests.send(WriterRequest::Write(piece)).or_else(|_| self.wait())
    }

    pub fn commit(mut self) -> Result<()> {
        for request in
            [WriterRequest::Write(std::mem::take(&mut self.pending)), WriterRequest::Commit]
        {
            // If the writer has left, waiting for it says why.
            let _ = self.requests.send(request);
        }
        self.wait()
    }

    fn wait(&mut self) -> Result<()> {
        // Closing the channel ends a writer that still expects rows.
        self.requests = mpsc::sync_channel(0).0;
        match self.writer.take() {
            Some(writer) => writer.join().expect("writing a file does not panic"),
            None => Ok(()),
        }
    }
}

impl Drop for RowFile {
    /// Gives the writer the time to remove its draft.
    fn drop(&mut self) {
        let _ = self.wait();
    }
}

fn write_requests(requests: &Receiver<WriterRequest>, target: PathBuf) -> Result<()> {
    let mut version = NewVersion::begin(target)?;
    for request in requests {
        match request {
            WriterRequest::Write(rows) => version = version.put(rows.bytes())?,
            WriterRequest::Commit => return version.commit(),
        }
    }
    Ok(())
}

/// The new version of a file.
enum NewVersion {
    SameSoFar(OldFile),
    Different(AtomicFile),
}

impl NewVersion {
    fn begin(target: PathBuf) -> Result<Self> {
        // A link or a pipe in its place is replaced, and not read.
        let is_plain = target.symlink_metadata().is_ok_and(|metadata| metadata.is_file());
        match is_plain.then(|| File::open(&target)) {
            Some(Ok(file)) => {
                Ok(Self::SameSoFar(OldFile { file, path: target, matched: 0, read: Vec::new() }))
            }
            _ => AtomicFile::create(&target).map(Self::Different),
        }
    }

    fn put(self, bytes: &[u8]) -> Result<Self> {
        let mut draft = match self {
            Self::Different(draft) => draft,
            Self::SameSoFar(mut old) => match old.goes_on_with(bytes) {
                true => return Ok(Self::SameSoFar(old)),
                false => old.into_draft()?,
            },
        };
        draft.put(bytes)?;
        Ok(Self::Different(draft))
    }

    fn commit(self) -> Result<()> {
        match self {
            Self::SameSoFar(old) if old.has_ended() => Ok(()),
            Self::SameSoFar(old) => old.into_draft()?.commit(),
            Self::Different(draft) => draft.commit(),
        }
    }
}

struct OldFile {
    file: File,
    path: PathBuf,
    /// How many of its bytes the new version shares.
    matched: u64,
    read: Vec<u8>,
}

impl OldFile {
    /// Whether the next bytes of the file are `bytes`.
    fn goes_on_with(&mut self, bytes: &[u8]) -> bool {
        self.read.resize(bytes.len(), 0);
        let is_same = self.file.read_exact(&mut self.read).is_ok() && self.read == bytes;
        if is_same {
            self.matched += bytes.len() as u64;
        }
        is_same
    }

    fn has_ended(&self) -> bool {
        self.file.metadata().is_ok_and(|metadata| metadata.len() == self.matched)
    }

    /// A draft that starts with the shared bytes.
    fn into_draft(mut self) -> Result<AtomicFile> {
        let unreadable = |error| Error::reading(&self.path, &error);
        let mut draft = AtomicFile::create(&self.path)?;
        self.file.rewind().map_err(unreadable)?;
        while self.matched > 0 {
            self.read.resize(self.matched.min(PIECE as u64) as usize, 0);
            self.file.read_exact(&mut self.read).map_err(unreadable)?;
            draft.put(&self.read)?;
            self.matched -= self.read.len() as u64;
        }
        Ok(draft)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    /// Enough for several pieces.
    const ROWS: u64 = 150_000;

    fn filled(path: &Path) -> RowFile {
        let mut file = RowFile::create(path, CsvLine::header(["n"])).unwrap();
        for number in 0..ROWS {
            file.add(|line| _ = line.whole(Some(number))).unwrap();
        }
        file
    }

    fn expected() -> String {
        let rows = (0..ROWS).map(|number| format!("{number}\n"));
        std::iter::once("n\n".to_owned()).chain(rows).collect()
    }

    #[test]
    fn the_file_gets_its_rows_whatever_it_had() {
        let folder = tempfile::tempdir().unwrap();
        let (path, whole) = (folder.path().join("rows.csv"), expected());
        let before = [
            String::new(),
            whole[..whole.len() - 1].to_owned(),
            format!("{whole}1\n"),
            whole.replace("\n7\n", "\n8\n"),
            whole.replace("\n140000\n", "\n140001\n"),
        ];
        for text in before {
            fs::write(&path, text).unwrap();
            filled(&path).commit().unwrap();
            assert!(fs::read_to_string(&path).unwrap() == whole);
        }
    }

    #[test]
    fn a_file_that_has_its_rows_is_not_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        fs::write(&path, expected()).unwrap();
        let inode = path.metadata().unwrap().ino();
        filled(&path).commit().unwrap();
        assert_eq!(path.metadata().unwrap().ino(), inode);
    }

    #[test]
    fn rows_that_are_not_committed_leave_no_trace() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("rows.csv");
        fs::write(&path, "old").unwrap();
        drop(filled(&path));
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_cannot_be_written_is_an_error() {
        let folder = tempfile::tempdir().unwrap();
        let file = RowFile::create(&folder.path().join("missing/rows.csv"), CsvLine::default());
        let error = file.and_then(RowFile::commit).unwrap_err();
        assert!(error.to_string().contains("missing/rows.csv"), "{error}");
    }
}
