//! The files that an experiment names. Those that trialgrid reads itself are kept whole; those
//! of commands are only digested.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{InputFile, Locator};

const MAX_BYTES: u64 = 256 << 20;
const MAX_MATCHES: usize = 1_000_000;

/// What a results directory knows of its experiment's files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    /// The experiment file's folder, in which commands run.
    pub folder: PathBuf,
    /// The BLAKE3 digest of each file by its name; that of a program is under `program:NAME`.
    pub inputs: BTreeMap<String, String>,
    /// The files that each pattern matched.
    pub globs: BTreeMap<String, Vec<String>>,
}

/// Finds files by the name that an experiment gives them, and remembers them.
pub struct Inputs {
    pub(super) listing: Listing,
    /// For a stored experiment: the folder of the copies. Nothing outside it is then read.
    copies: Option<PathBuf>,
    /// By name, and by whether the content is kept.
    pub(super) files: BTreeMap<(String, bool), Arc<InputFile>>,
}

impl Inputs {
    /// Names are paths relative to `folder`.
    pub fn relative_to(folder: &Path) -> Self {
        let folder = std::path::absolute(Path::new(".").join(folder)).unwrap_or_default();
        Self {
            listing: Listing { folder, ..Listing::default() },
            copies: None,
            files: BTreeMap::new(),
        }
    }

    pub fn stored(copies: PathBuf, listing: Listing) -> Self {
        Self { listing, copies: Some(copies), files: BTreeMap::new() }
    }

    /// Follows an experiment's `folder` key. A stored listing has followed it already.
    pub(super) fn move_to(&mut self, folder: &Path) {
        if self.copies.is_none() {
            self.listing.folder.push(folder);
        }
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        self.add(name, self.listing.folder.join(name), true)
    }

    /// The files that match `patterns`, in the order of their names.
    pub(super) fn glob(&mut self, patterns: &str) -> Result<Vec<Arc<InputFile>>, String> {
        let mut names = Vec::new();
        for pattern in patterns.lines() {
            if self.copies.is_none() && !self.listing.globs.contains_key(pattern) {
                self.listing
                    .globs
                    .insert(pattern.to_owned(), matches(&self.listing.folder, pattern)?);
            }
            match self.listing.globs.get(pattern) {
                Some(found) if !found.is_empty() => names.extend(found.iter().cloned()),
                _ => {
                    return Err(format!(
                        "no file matches `{pattern}`; paths are relative to the experiment file"
                    ));
                }
            }
        }
        names.sort();
        names.dedup();
        names.iter().map(|name| self.add(name, self.listing.folder.join(name), false)).collect()
    }

    fn add(&mut self, name: &str, path: PathBuf, kept: bool) -> Result<Arc<InputFile>, String> {
        let key = (name.to_owned(), kept);
        if let Some(file) = self.files.get(&key) {
            return Ok(file.clone());
        }
        let hash = |bytes: &[u8]| blake3::hash(bytes).to_hex().to_string();
        let (bytes, digest) = if let Some(copies) = &self.copies {
            let digest =
                self.listing.inputs.get(name).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()));
            let digest =
                digest.ok_or("the manifest has no digest for it; run the experiment again")?;
            let copy = copies.join(digest);
            let bytes = kept.then(|| read_limited(&copy, MAX_BYTES).unwrap_or_default());
            if bytes.as_ref().is_some_and(|bytes| hash(bytes) != *digest) {
                return Err(format!(
                    "{} is missing or changed; run the experiment again",
                    copy.display()
                ));
            }
            (bytes, digest.clone())
        } else {
            let explain = |error| {
                format!("{}: {error}; paths are relative to the experiment file", path.display())
            };
            let bytes =
                kept.then(|| read_limited(&path, MAX_BYTES)).transpose().map_err(explain)?;
            let digest = bytes
                .as_deref()
                .map_or_else(|| digest_of(&path), |bytes| Ok(hash(bytes)))
                .map_err(explain)?;
            self.listing.inputs.insert(name.to_owned(), digest.clone());
            (bytes, digest)
        };
        let file = Arc::new(InputFile {
            name: name.to_owned(),
            path,
            kept,
            bytes: bytes.unwrap_or_default(),
            digest,
        });
        self.files.insert(key, file.clone());
        Ok(file)
    }
}

impl Locator for Inputs {
    fn folder(&self) -> &Path {
        &self.listing.folder
    }

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        let local = self.listing.folder.join(name);
        let on_path = std::env::var_os("PATH").filter(|_| !name.contains('/')).unwrap_or_default();
        let mut places = std::env::split_paths(&on_path)
            .filter(|place| place.is_absolute())
            .map(|place| place.join(name));
        let runs = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let path = places.find(runs).unwrap_or(local);
        if self.copies.is_none() && !runs(&path) {
            return Err(match path.is_file() {
                true => format!(
                    "the program `{name}` is not executable; use chmod +x, or name its interpreter"
                ),
                false => format!(
                    "the program `{name}` is not found on PATH or beside the experiment file; \
                     install it or correct the name"
                ),
            });
        }
        self.add(&format!("program:{name}"), path, false)
    }

    fn file(&mut self, name: &str) -> Option<Arc<InputFile>> {
        let path = self.listing.folder.join(name);
        let special = ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root));
        (self.copies.is_some() || !special && path.is_file())
            .then(|| self.add(name, path, false).ok())?
    }
}

fn matches(folder: &Path, pattern: &str) -> Result<Vec<String>, String> {
    let rooted = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&rooted.to_string_lossy(), options)
        .map_err(|error| format!("`{pattern}`: {}; correct it", error.msg))?;
    let name =
        |path: PathBuf| path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
    let names: Vec<String> =
        found.flatten().filter(|path| path.is_file()).take(MAX_MATCHES + 1).map(name).collect();
    if names.len() > MAX_MATCHES {
        return Err(format!("`{pattern}` matches over {MAX_MATCHES} files; narrow it"));
    }
    Ok(names)
}

pub fn digest_of(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new()
        .update_reader(std::fs::File::open(path)?)?
        .finalize()
        .to_hex()
        .to_string())
}

/// Reads a file of at most `limit` bytes.
pub fn read_limited(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
