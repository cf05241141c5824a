//! Finds the results directory that a command line names, and unpacks it if it is in an archive.

use std::fs::{self, File};
use std::io::{BufReader, Seek};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{PROJECT, RESULTS};
use crate::archive::{self, Origin};
use crate::error::{Error, Result};
use crate::store::Manifest;
use crate::sweep::PARTS;
use crate::text::say;

/// This file in an unpacked folder has the digest of its archive.
const DIGEST_FILE: &str = ".archive";

/// Whether `path` is the archive of a study, or the folder that one has unpacked to.
pub fn is_archive(path: &Path) -> bool {
    is_zip_file(path) || is_unpacked(path)
}

fn is_zip_file(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("zip")) && !path.is_dir()
}

fn is_unpacked(folder: &Path) -> bool {
    folder.join(PROJECT).is_dir() && folder.join(RESULTS).join("manifest.json").is_file()
}

/// Returns the results directory of the study that is unpacked at `path`, or else `path` itself.
pub fn results_in(path: &Path) -> PathBuf {
    if is_unpacked(path) { path.join(RESULTS) } else { path.to_owned() }
}

/// The name of the folder to which `archive` unpacks.
pub(super) fn folder_name(archive: &Path) -> PathBuf {
    let stem = archive.file_stem().unwrap_or_default().to_string_lossy();
    Some(stem.trim_start_matches('.')).filter(|name| !name.is_empty()).unwrap_or("study").into()
}

pub struct OpenedResults {
    pub folder: PathBuf,
    /// The folder that is removed with this, if the results are in one.
    _temporary: Option<TempDir>,
}

impl OpenedResults {
    /// Opens `path` for a command that leaves nothing behind.
    pub fn temporarily(path: &Path) -> Result<Self> {
        if !is_zip_file(path) {
            return Ok(Self::on_disk(path));
        }
        let (temporary, study) = unpack(path, &mut open(path)?, &std::env::temp_dir())?;
        Ok(Self { folder: study.join(RESULTS), _temporary: Some(temporary) })
    }

    /// Opens `path` for a command that writes results. An archive is unpacked in the working
    /// directory, unless it has been before.
    pub fn lastingly(path: &Path) -> Result<Self> {
        if !is_zip_file(path) {
            return Ok(Self::on_disk(path));
        }
        let mut file = open(path)?;
        let digest =
            blake3::Hasher::new().update_reader(&mut file).map(|hasher| hasher.finalize().to_hex());
        let digest = digest
            .and_then(|digest| file.rewind().map(|()| digest))
            .map_err(|error| Error::reading(path, &error))?;
        let is_own = |folder: &Path| {
            fs::read(folder.join(DIGEST_FILE)).is_ok_and(|known| known == digest.as_bytes())
        };
        let name = folder_name(path);
        let numbered = (2..).map(|number| PathBuf::from(format!("{}-{number}", name.display())));
        let mut names = [name.clone()].into_iter().chain(numbered);
        let folder = names
            .find(|folder| folder.symlink_metadata().is_err() || is_own(folder))
            .expect("the names never end");
        if !is_own(&folder) {
            let (_temporary, study) = unpack(path, &mut file, Path::new("."))?;
            let moved = fs::write(study.join(DIGEST_FILE), digest.as_bytes())
                .and_then(|()| fs::rename(&study, &folder));
            moved.map_err(|error| Error::writing(&folder, &error))?;
            say(&format!("unpacked {} to {}/", path.display(), folder.display()));
        }
        Ok(Self::on_disk(&folder))
    }

    fn on_disk(path: &Path) -> Self {
        Self { folder: results_in(path), _temporary: None }
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| Error::reading(path, &error))
}

/// Unpacks the archive at `path` into a new folder in `parent`. Returns that, and the study in it.
fn unpack(path: &Path, file: &mut File, parent: &Path) -> Result<(TempDir, PathBuf)> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::Input(format!(
            "cannot open {}: {why}; use a file that `trialgrid pack` has made",
            path.display()
        ))
    };
    let temporary = TempDir::with_prefix_in("trialgrid-study-", parent)
        .map_err(|error| Error::writing(parent, &error))?;
    // The study gets a folder of its own even if the archive has none around it.
    let folder = temporary.path().join("archive");
    archive::unpack(BufReader::new(file), &folder, Origin::Anybody)
        .map_err(|error| refuse(&error))?;
    let inner = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let study = [folder.clone()].into_iter().chain(inner).find(|folder| is_unpacked(folder));
    let study = study.ok_or_else(|| refuse(&"it holds no study"))?;
    let project = study.join(PROJECT).canonicalize().map_err(|error| refuse(&error))?;
    for part in [""].into_iter().chain(PARTS) {
        let manifest =
            Manifest::read(&study.join(RESULTS).join(part)).map_err(|error| refuse(&error))?;
        if manifest
            .is_some_and(|manifest| !manifest.experiment.listing.folder.starts_with(&project))
        {
            return Err(refuse(&"its experiment's folder lies outside of it"));
        }
    }
    Ok((temporary, study))
}
