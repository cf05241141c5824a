//! The files that an experiment names.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::InputFile;

const MAX_BYTES: u64 = 256 << 20;

/// Finds files by the name that an experiment gives them, and remembers those that it read.
pub struct Inputs {
    folder: PathBuf,
    /// For a stored experiment: each name's digest, which is its file name in `folder`.
    digests: Option<BTreeMap<String, String>>,
    pub(super) files: BTreeMap<String, Arc<InputFile>>,
}

impl Inputs {
    /// Names are paths relative to `folder`.
    pub fn relative_to(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), digests: None, files: BTreeMap::new() }
    }

    /// Names stand for the copies in a results directory, and for nothing outside it.
    pub fn stored(folder: PathBuf, digests: BTreeMap<String, String>) -> Self {
        Self { folder, digests: Some(digests), files: BTreeMap::new() }
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        if let Some(file) = self.files.get(name) {
            return Ok(file.clone());
        }
        let expected = self.digests.as_ref().map(|digests| {
            let digest = digests.get(name).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()));
            digest.ok_or("the manifest has no digest for it; run the experiment again")
        });
        let expected = expected.transpose()?;
        let path = self.folder.join(expected.map_or(name, String::as_str));
        let bytes = read_limited(&path, MAX_BYTES).map_err(|error| {
            let hint = match expected {
                Some(_) => "run the experiment again to restore it",
                None => "paths are relative to the experiment file",
            };
            format!("{}: {error}; {hint}", path.display())
        })?;
        let digest = blake3::hash(&bytes).to_hex().to_string();
        if expected.is_some_and(|expected| *expected != digest) {
            return Err(format!("{} was changed; run the experiment again", path.display()));
        }
        let file = Arc::new(InputFile { name: name.to_owned(), bytes, digest });
        self.files.insert(name.to_owned(), file.clone());
        Ok(file)
    }
}

/// Reads a file of at most `limit` bytes.
pub fn read_limited(path: &Path, limit: u64) -> std::io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(std::io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
