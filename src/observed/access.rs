//! What the processes of one trial have done with one path.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::model::Stamp;

#[derive(Serialize, Deserialize)]
pub struct Access {
    /// It is absolute, and may lead through links.
    pub path: OsString,
    /// What was there when they first used it.
    pub found: Found,
    /// They have opened it to read or to list it, or have run it. Without that and without a change,
    /// they have only asked whether it exists.
    pub is_read: bool,
    /// They did so before they changed it.
    pub is_read_first: bool,
    pub is_run: bool,
    /// They have asked where it leads, as a link.
    pub is_resolved: bool,
    /// Python lists the folders in which it looks for modules once, by their absolute paths. So either
    /// of these shows a listing that the program's own code has asked for.
    pub is_listed_by_relative_path: bool,
    pub is_listed_again: bool,
    pub change: Option<Change>,
}

impl Access {
    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    File(Stamp),
    Folder(Stamp),
    /// Such as a pipe or a device.
    Other,
}

impl Found {
    pub fn at(path: &Path) -> Self {
        match path.metadata() {
            Ok(metadata) if metadata.is_file() => Self::File(Stamp::of(&metadata)),
            Ok(metadata) if metadata.is_dir() => Self::Folder(Stamp::of(&metadata)),
            Ok(_) => Self::Other,
            Err(_) => Self::Nothing,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Change {
    /// A change that several programs can make at once: to make a folder or a name in it, or to open
    /// a file for both reading and writing, as a database does under its own locks.
    Coordinated,
    /// It was written, appended to, replaced or removed.
    Overwritten,
}
