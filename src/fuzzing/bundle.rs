//! A fuzzer gives its target one string of bytes, but many targets need several files and some
//! flags. A *bundle* packs those in a form that people can read and a fuzzer can edit:
//!
//! ```text
//! a flag
//! another flag
//! ==> first/file
//! its content
//! ==> second
//! its content
//! ```
//!
//! The line break before a `==>` belongs to no file.

use std::fs;

use memchr::memmem;
use tempfile::TempDir;

use crate::error::{Error, Result};

const FILE_SEPARATOR: &[u8] = b"\n==> ";

pub struct Bundle<'a> {
    pub flags: Vec<String>,
    pub files: Vec<BundledFile<'a>>,
}

pub struct BundledFile<'a> {
    /// A relative path without `.` or `..`, so that it cannot lead out of a folder.
    pub name: &'a str,
    pub content: &'a [u8],
}

impl<'a> Bundle<'a> {
    /// Splits the input. It fails if there is no file, or if a file has no valid name.
    pub fn parse(input: &'a [u8]) -> Result<Self> {
        let mut parts = Vec::new();
        let mut rest = input;
        while let Some(end) = memmem::find(rest, FILE_SEPARATOR) {
            parts.push(&rest[..end]);
            rest = &rest[end + FILE_SEPARATOR.len()..];
        }
        parts.push(rest);

        let flags = String::from_utf8_lossy(parts[0]).lines().map(str::to_owned).collect();
        match parts[1..].iter().map(|part| BundledFile::parse(part)).collect::<Option<Vec<_>>>() {
            Some(files) if !files.is_empty() => Ok(Self { flags, files }),
            _ => Err(Error::Input("the input is not a bundle of files".to_owned())),
        }
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|given| given == flag)
    }

    /// Writes the files into a new temporary folder.
    pub fn unpack(&self) -> Result<TempDir> {
        let folder = tempfile::tempdir().expect("there is room for temporary files");
        for file in &self.files {
            let path = folder.path().join(file.name);
            let parent = path.parent().expect("it lies in the folder");
            let written = fs::create_dir_all(parent).and_then(|()| fs::write(&path, file.content));
            written.map_err(|error| Error::writing(&path, &error))?;
        }
        Ok(folder)
    }
}

impl<'a> BundledFile<'a> {
    /// Parses what follows a `==> `: a line with the name, and then the content.
    fn parse(part: &'a [u8]) -> Option<Self> {
        let end = memchr::memchr(b'\n', part)?;
        let name = std::str::from_utf8(&part[..end]).ok()?;
        let stays_inside = name.split('/').all(|step| !["", ".", ".."].contains(&step));
        stays_inside.then(|| Self { name, content: &part[end + 1..] })
    }
}
