//! What the processes of one trial have done with one path.
//!
//! The supervisor (the helper process that runs a user's program) watches system calls and fills in
//! a [`PathAccess`] for each path. `selection.rs` then decides which of these paths are inputs of
//! the trial.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::InputDigest;
use super::digests::hash_file;
use crate::model::FileStamp;

/// The largest file, in bytes, that is hashed before a trial changes it. The trial waits for that.
const LARGEST_COMPARED: u64 = 1 << 20;

/// Everything that a trial's processes did with one path, merged over all their system calls.
#[derive(Serialize, Deserialize)]
pub struct PathAccess {
    /// The absolute path. It may lead through symbolic links.
    pub path: OsString,
    /// What was at the path when the trial first used it.
    pub found: Found,
    /// The trial opened the path to read or list it, or executed it. If this is false and there is
    /// no `change`, the trial only asked about the path, as `stat` does.
    pub is_read: bool,
    /// The trial read the path before it made any change to it.
    pub is_read_first: bool,
    /// The trial executed the path.
    pub is_run: bool,
    /// The trial called `readlink` on the path.
    pub is_resolved: bool,
    /// The trial listed this folder by a relative path. Python's import system lists each folder
    /// once, by its absolute path, so this field and the next reveal a listing that the program's
    /// own code asked for.
    pub is_listed_by_relative_path: bool,
    /// One process listed this folder more than once.
    pub is_listed_again: bool,
    /// The most drastic change that the trial made to the path.
    pub change: Option<PathChange>,
    /// What a small file held that the trial read and then changed. A program that loads its
    /// settings and saves them again leaves the same content, and the file is then an input.
    pub digest_before_change: Option<InputDigest>,
}

impl PathAccess {
    /// Notes a change that is about to be made, and is more drastic than any before.
    pub fn add_change(&mut self, change: Option<PathChange>) {
        let is_small = || self.path().metadata().is_ok_and(|file| file.len() <= LARGEST_COMPARED);
        let is_file = matches!(self.found, Found::File(_));
        if self.change.is_none() && self.is_read_first && is_file && is_small() {
            self.digest_before_change = hash_file(self.path());
        }
        self.change = change;
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

/// What is at a path, after following links. A [`FileStamp`] is the metadata by which a later edit
/// is noticed without reading the file.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    File(FileStamp),
    Folder(FileStamp),
    /// Something else, such as a pipe or a device.
    Other,
}

impl Found {
    pub fn at(path: &Path) -> Self {
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => Self::File(FileStamp::of(&metadata)),
            Ok(metadata) if metadata.is_dir() => Self::Folder(FileStamp::of(&metadata)),
            Ok(_) => Self::Other,
            Err(_) => Self::Nothing,
        }
    }
}

/// How a trial changed a path. The more drastic variant compares as greater.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PathChange {
    /// A change that several programs can safely make at once: creating a folder or an entry in it,
    /// or opening a file for both reading and writing, as a database does under its own locks.
    Coordinated,
    /// The file was written, appended to, replaced or removed.
    Overwritten,
}
