//! Adds files to the archive of a study, and notes what it has taken and what it has left out.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::ResultsPart;
use super::contents::{Contents, Omission, PackedFile, Role};
use crate::archive::{self, ArchiveWriter};
use crate::error::{Error, Result};
use crate::secrets::{FileSyntax, Secrets, marks_removed_secret};

pub struct Packer<'a> {
    writer: ArchiveWriter<BufWriter<File>>,
    archive: &'a Path,
    /// The archive's one folder.
    top: PathBuf,
    /// How many more bytes of data it may take.
    room: u64,
    secrets: Vec<Secrets>,
    pub contents: Contents,
}

/// One of the user's files, which may hold secrets.
pub struct UsersFile<'f> {
    /// Its name in the archive, and the one under which the user knows it.
    pub name: &'f Path,
    pub shown: &'f Path,
    pub role: Role,
    pub syntax: FileSyntax,
    pub is_executable: bool,
}

impl<'a> Packer<'a> {
    pub fn new(
        out: BufWriter<File>,
        archive: &'a Path,
        most_data: u64,
        secrets: Vec<Secrets>,
    ) -> Self {
        let top = super::open::folder_name(archive);
        let contents = Contents::new(archive, most_data);
        Self {
            writer: ArchiveWriter::compressing(out),
            archive,
            top,
            room: most_data,
            secrets,
            contents,
        }
    }

    fn written<T>(&self, result: io::Result<T>) -> Result<T> {
        result.map_err(|error| Error::writing(self.archive, &error))
    }

    /// Adds a file that trialgrid has made.
    pub fn add(&mut self, name: &Path, role: Role, content: &[u8]) -> Result<()> {
        self.contents.taken.push(PackedFile {
            name: name.to_owned(),
            role,
            size: content.len() as u64,
        });
        let added = self.writer.add(&self.top.join(name), content, false);
        self.written(added)
    }

    /// Adds the file of a results directory at `path`, if there is one.
    pub fn copy(&mut self, name: &Path, path: &Path) -> Result<()> {
        if path.is_file() && !path.is_symlink() {
            let added = self.writer.add_file(&self.top.join(name), path);
            let size = self.written(added)?;
            self.contents.taken.push(PackedFile {
                name: name.to_owned(),
                role: Role::Results,
                size,
            });
        }
        Ok(())
    }

    pub fn add_folder(&mut self, name: &Path) -> Result<()> {
        let added = self.writer.add_folder(&self.top.join(name));
        self.written(added)
    }

    /// Makes the secrets that `code` spells out known, so that other files with them are noticed.
    pub fn learn_secrets(&mut self, code: &[u8], syntax: FileSyntax) {
        self.secrets[0].learn_from(code, syntax);
    }

    pub fn leave_out(&mut self, shown: &Path, why: Omission) {
        self.contents.left_out.push((why, shown.to_owned()));
    }

    /// Adds a `file` of this `size` if there is room for it, and if `read` gives its content. Code
    /// needs no room.
    pub fn offer(
        &mut self,
        file: &UsersFile<'_>,
        size: u64,
        read: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Result<()> {
        let needed = if file.role == Role::Code { 0 } else { size };
        let content = (needed <= self.room).then(read).ok_or(Omission::OverLimit);
        let cleaned =
            content.and_then(|content| content.ok_or(Omission::Changed)).and_then(|content| {
                let clean = |text: Vec<u8>, secrets: &Secrets| {
                    secrets.cleaned_copy(file.shown, &text, file.syntax)
                };
                self.secrets.iter().try_fold(content, clean).ok_or(Omission::Secret)
            });
        let content = match cleaned {
            Ok(content) => content,
            Err(why) => {
                self.leave_out(file.shown, why);
                return Ok(());
            }
        };
        self.room -= needed;
        if file.role != Role::TrialFiles && marks_removed_secret(&content) {
            self.contents.without_secrets.push(file.shown.to_owned());
        }
        let size = content.len() as u64;
        self.contents.taken.push(PackedFile { name: file.name.to_owned(), role: file.role, size });
        let added = self.writer.add(&self.top.join(file.name), &content, file.is_executable);
        self.written(added)
    }

    /// Adds the list of packages and the README, and closes the archive.
    pub fn finish(mut self, parts: &[ResultsPart<'_>]) -> Result<Contents> {
        self.contents.describe(parts);
        if let Some(text) = self.contents.requirements() {
            self.add(Path::new("requirements.txt"), Role::Description, text.as_bytes())?;
        }
        self.add(Path::new("README.txt"), Role::Description, self.contents.readme().as_bytes())?;
        let bytes: u64 = self.contents.taken.iter().map(|file| file.size).sum();
        if bytes > archive::MOST_BYTES || self.contents.taken.len() > archive::MOST_ENTRIES {
            let message = "the archive would be too large to be opened again; lower --max-data";
            return Err(Error::Input(message.into()));
        }
        let archive = self.archive;
        let close = |out: BufWriter<File>| {
            out.into_inner()?.metadata().map(|file: fs::Metadata| file.len())
        };
        self.contents.archive_size = self
            .writer
            .finish()
            .and_then(close)
            .map_err(|error| Error::writing(archive, &error))?;
        Ok(self.contents)
    }
}
