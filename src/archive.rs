//! Writes and unpacks zip archives: a packed study, the files that go to Dask's workers, and the
//! folders of trials that come back from them. Unpacking writes nothing outside its folder.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// An archive from somebody else may unpack to at most this many bytes and files.
pub const MOST_BYTES: u64 = 20_000_000_000;
pub const MOST_ENTRIES: usize = 1_000_000;

pub struct ArchiveWriter<W: Write + Seek> {
    zip: ZipWriter<W>,
    options: SimpleFileOptions,
}

impl<W: Write + Seek> ArchiveWriter<W> {
    pub fn compressing(out: W) -> Self {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Deflated);
        Self { zip: ZipWriter::new(out), options }
    }

    /// Makes a writer that compresses nothing, which is quicker.
    pub fn storing(out: W) -> Self {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        Self { zip: ZipWriter::new(out), options }
    }

    pub fn add(&mut self, name: &Path, content: &[u8], is_executable: bool) -> io::Result<()> {
        self.start(name, content.len() as u64, is_executable)?;
        self.zip.write_all(content)
    }

    /// Adds the file at `path`, and returns its size.
    pub fn add_file(&mut self, name: &Path, path: &Path) -> io::Result<u64> {
        let mut file = File::open(path)?;
        let metadata = file.metadata()?;
        self.start(name, metadata.len(), metadata.permissions().mode() & 0o100 != 0)?;
        io::copy(&mut file, &mut self.zip)
    }

    fn start(&mut self, name: &Path, size: u64, is_executable: bool) -> io::Result<()> {
        let options = self.options.unix_permissions(if is_executable { 0o755 } else { 0o644 });
        Ok(self.zip.start_file(name.to_string_lossy(), options.large_file(size >= 1 << 31))?)
    }

    pub fn add_folder(&mut self, name: &Path) -> io::Result<()> {
        Ok(self.zip.add_directory(name.to_string_lossy(), self.options.unix_permissions(0o755))?)
    }

    pub fn add_link(&mut self, name: &Path, target: &Path) -> io::Result<()> {
        Ok(self.zip.add_symlink(name.to_string_lossy(), target.to_string_lossy(), self.options)?)
    }

    /// Adds the folder at `path` with all that it holds. Links stay links.
    pub fn add_tree(&mut self, name: &Path, path: &Path) -> io::Result<()> {
        self.add_folder(name)?;
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let (kind, name, path) =
                (entry.file_type()?, name.join(entry.file_name()), entry.path());
            if kind.is_dir() {
                self.add_tree(&name, &path)?;
            } else if kind.is_symlink() {
                self.add_link(&name, &path.read_link()?)?;
            } else if kind.is_file() {
                self.add_file(&name, &path)?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.zip.finish()?)
    }
}

/// Whether the file at `path` is an archive with an entry whose name has this `ending`.
pub fn has_entry_ending_in(path: &Path, ending: &str) -> bool {
    let zip = File::open(path).ok().and_then(|file| ZipArchive::new(file).ok());
    zip.is_some_and(|zip| zip.file_names().flatten().any(|name| name.ends_with(ending)))
}

/// Who has made an archive.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// Another process of the same run.
    ThisRun,
    /// Anybody. Such an archive has limits, and may hold neither a link nor a git repository, whose
    /// settings could make git run a program.
    Anybody,
}

/// Writes the entries of an archive into `folder`. Each file appears whole, and replaces any other
/// of its name. Nothing is written if an entry is not allowed.
pub fn unpack(archive: impl Read + Seek, folder: &Path, origin: Origin) -> io::Result<()> {
    let mut zip = ZipArchive::new(archive)?;
    let mut links = Vec::new();
    for (number, name) in checked_names(&mut zip, origin)?.into_iter().enumerate() {
        let (mut entry, path) = (zip.by_index(number)?, folder.join(name));
        if entry.is_dir() {
            fs::create_dir_all(&path)?;
            continue;
        }
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent)?;
        if entry.is_symlink() {
            links.push((io::read_to_string(entry)?, path));
            continue;
        }
        let is_executable = entry.unix_mode().is_some_and(|mode| mode & 0o100 != 0);
        let permissions = Permissions::from_mode(if is_executable { 0o777 } else { 0o666 });
        let mut draft = tempfile::Builder::new().permissions(permissions).tempfile_in(parent)?;
        // The limits were checked against the size that the entry declares.
        let size = entry.size();
        if io::copy(&mut (&mut entry).take(size + 1), &mut draft)? != size {
            return Err(io::Error::other("a file in it has another size than it declares"));
        }
        draft.into_temp_path().persist(&path)?;
    }
    // Links come last, so that no file is written through one. They replace nothing.
    links.retain(|(_, path)| path.symlink_metadata().is_err());
    links.into_iter().try_for_each(|(target, path)| std::os::unix::fs::symlink(target, path))
}

fn checked_names(
    zip: &mut ZipArchive<impl Read + Seek>,
    origin: Origin,
) -> io::Result<Vec<PathBuf>> {
    let (mut names, mut bytes) = (Vec::new(), 0u64);
    for number in 0..zip.len() {
        let entry = zip.by_index_raw(number)?;
        let name = PathBuf::from(String::from_utf8_lossy(entry.name_raw()).into_owned());
        bytes = bytes.saturating_add(entry.size());
        let fault = if !name.components().all(|part| matches!(part, Component::Normal(_))) {
            format!("its entry {name:?} leads out of the archive's folder")
        } else if origin == Origin::ThisRun {
            String::new()
        } else if entry.is_symlink() || name.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            format!("its entry {name:?} is a link or part of a git repository")
        } else if bytes > MOST_BYTES || number >= MOST_ENTRIES {
            format!(
                "it is over the limit of {} GB or {MOST_ENTRIES} files",
                MOST_BYTES / 1_000_000_000
            )
        } else {
            String::new()
        };
        if !fault.is_empty() {
            return Err(io::Error::other(fault));
        }
        names.push(name);
    }
    Ok(names)
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    #[test]
    fn an_archive_with_a_forbidden_entry_writes_nothing() {
        let outer = tempfile::tempdir().unwrap();
        let whole_path = outer.path().join("x").display().to_string();
        for name in ["../x", "a/../../x", &whole_path, "a/.GIT/config", "link"] {
            let mut writer = ArchiveWriter::storing(Cursor::new(Vec::new()));
            writer.add(Path::new("harmless"), b"", false).unwrap();
            match name {
                "link" => writer.add_link(Path::new(name), Path::new("..")).unwrap(),
                _ => writer.add(Path::new(name), b"", false).unwrap(),
            }
            let result =
                unpack(writer.finish().unwrap(), &outer.path().join("in"), Origin::Anybody);
            assert!(result.unwrap_err().to_string().contains(name));
            assert_eq!(fs::read_dir(outer.path()).unwrap().count(), 0);
        }
    }
}
