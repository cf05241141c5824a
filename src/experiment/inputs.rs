//! The files that an experiment names. Those that trialgrid reads itself are kept whole; those
//! of commands are only digested.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::candidate::Searched;
use super::patterns::{instances, leave_out, matches};
use super::program;
use crate::model::{Calling, Function, InputFile, Invalid, Locator, Tracking};

const MAX_BYTES: u64 = 256 << 20;
/// For the files of one problem together.
const MAX_INSTANCE_BYTES: u64 = 2 << 30;
/// Unlike the rest of /dev, it holds ordinary files.
const SHARED_MEMORY: &str = "/dev/shm";

/// What a results directory knows of its experiment's files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Listing {
    /// The experiment file's folder, in which commands run.
    pub folder: PathBuf,
    /// The BLAKE3 digest of each file by its name; that of a program is under `program:NAME`.
    pub inputs: BTreeMap<String, String>,
    /// The files that each pattern matched; those of a Python module are under `module:NAME`.
    pub globs: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    pub tracking: Tracking,
    #[serde(default)]
    pub calling: Calling,
    /// The values of `--set`, which the stored text has already.
    #[serde(default, rename = "set", skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
    /// What Python has said about each function.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, Arc<Function>>,
    /// For the race of a search.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searched: Option<Searched>,
}

impl Listing {
    /// The versions that its functions run with. Where the experiment names an interpreter, that
    /// follows a package's name.
    pub fn packages(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        for function in self.functions.values() {
            let place = function.python.as_ref().map_or(String::new(), |own| format!(" in {own}"));
            let versions = function.packages.iter();
            all.extend(versions.map(|(name, version)| (format!("{name}{place}"), version.clone())));
        }
        all
    }
}

/// Finds files by the name that an experiment gives them, and remembers them.
pub struct Inputs {
    pub(super) listing: Listing,
    /// For a stored experiment: the folder of the copies. Nothing outside it is then read.
    copies: Option<PathBuf>,
    /// By name, and by what is kept of them.
    pub(super) files: BTreeMap<(String, Kept), Arc<InputFile>>,
    /// The words of commands that have turned out to be no files.
    no_files: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kept {
    /// Of a file that only a program reads.
    Digest,
    Content,
}

impl Inputs {
    /// Names are paths relative to `folder`.
    pub fn relative_to(folder: &Path) -> Self {
        let folder = std::path::absolute(Path::new(".").join(folder)).unwrap_or_default();
        let (tracking, calling) = (Tracking::Thorough, Calling::Exact);
        let listing = Listing { folder, tracking, calling, ..Listing::default() };
        Self { listing, copies: None, files: BTreeMap::new(), no_files: HashSet::new() }
    }

    pub fn stored(copies: PathBuf, listing: Listing) -> Self {
        Self { listing, copies: Some(copies), files: BTreeMap::new(), no_files: HashSet::new() }
    }

    /// Follows an experiment's `folder` key. A stored listing has followed it already.
    pub(super) fn move_to(&mut self, folder: &Path) {
        if self.copies.is_none() {
            self.listing.folder.push(folder);
        }
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        self.add(name, self.listing.folder.join(name), Kept::Content)
    }

    /// The files that match `patterns`, in the order of their names.
    pub(super) fn glob(&mut self, patterns: &str) -> Result<Vec<Arc<InputFile>>, String> {
        let mut names = BTreeSet::new();
        for pattern in patterns.lines() {
            names.extend(self.matching(pattern, pattern.to_owned(), matches)?);
        }
        names
            .iter()
            .map(|name| self.add(name, self.listing.folder.join(name), Kept::Digest))
            .collect()
    }

    /// The same for files that trialgrid reads. A folder stands for its files with `extensions`,
    /// and a pattern after `!` takes out files that earlier ones have brought.
    pub(super) fn instances(
        &mut self,
        patterns: &str,
        extensions: &[&str],
    ) -> Result<Vec<Arc<InputFile>>, String> {
        let mut names = BTreeSet::new();
        for pattern in patterns.lines() {
            match pattern.strip_prefix('!') {
                Some(unwanted) => leave_out(&mut names, unwanted)?,
                None => {
                    let key = format!("{}:{pattern}", extensions.join(","));
                    let find =
                        |folder: &Path, pattern: &str| instances(folder, pattern, extensions);
                    names.extend(self.matching(pattern, key, find)?);
                }
            }
        }
        let (mut files, mut bytes) = (Vec::new(), 0);
        for name in &names {
            let file = self.read(name)?;
            bytes += file.bytes.len() as u64;
            if bytes > MAX_INSTANCE_BYTES {
                let limit = MAX_INSTANCE_BYTES >> 30;
                return Err(format!("together they are over the limit of {limit} GiB; use fewer"));
            }
            files.push(file);
        }
        Ok(files)
    }

    /// What `find` makes of `pattern`, or has made of it when the listing noted that under `key`.
    fn matching(
        &mut self,
        pattern: &str,
        key: String,
        find: impl Fn(&Path, &str) -> Result<Vec<String>, String>,
    ) -> Result<Vec<String>, String> {
        if self.copies.is_none() && !self.listing.globs.contains_key(&key) {
            self.listing.globs.insert(key.clone(), find(&self.listing.folder, pattern)?);
        }
        self.listing.globs.get(&key).filter(|found| !found.is_empty()).cloned().ok_or_else(|| {
            format!("no file matches `{pattern}`; paths are relative to the experiment file")
        })
    }

    fn add(&mut self, name: &str, path: PathBuf, kept: Kept) -> Result<Arc<InputFile>, String> {
        let key = (name.to_owned(), kept);
        if let Some(file) = self.files.get(&key) {
            return Ok(file.clone());
        }
        let hash = |bytes: &[u8]| blake3::hash(bytes).to_hex().to_string();
        let file = if let Some(copies) = &self.copies {
            let digest =
                self.listing.inputs.get(name).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()));
            let digest =
                digest.ok_or("the manifest has no digest for it; run the experiment again")?;
            let copy = copies.join(digest);
            let bytes =
                (kept == Kept::Content).then(|| read_limited(&copy, MAX_BYTES).unwrap_or_default());
            if bytes.as_ref().is_some_and(|bytes| hash(bytes) != *digest) {
                return Err(format!(
                    "{} is missing or changed; run the experiment again",
                    copy.display()
                ));
            }
            InputFile::new(name, path, digest.clone(), bytes)
        } else {
            let file = match kept {
                Kept::Content => read_limited(&path, MAX_BYTES)
                    .map(|bytes| InputFile::new(name, path.clone(), hash(&bytes), Some(bytes))),
                Kept::Digest => InputFile::digested(name, path.clone()),
            };
            let file = file.map_err(|error| {
                format!("{}: {error}; paths are relative to the experiment file", path.display())
            })?;
            self.listing.inputs.insert(name.to_owned(), file.digest.clone());
            file
        };
        let file = Arc::new(file);
        self.files.insert(key, file.clone());
        Ok(file)
    }
}

impl Locator for Inputs {
    fn folder(&self) -> &Path {
        &self.listing.folder
    }

    fn tracking(&self) -> Tracking {
        self.listing.tracking
    }

    fn calling(&self) -> Calling {
        self.listing.calling
    }

    fn function(
        &mut self,
        key: &str,
        probe: &mut dyn FnMut() -> Result<Function, Invalid>,
    ) -> Result<Arc<Function>, Invalid> {
        if let Some(known) = self.listing.functions.get(key) {
            return Ok(known.clone());
        } else if self.copies.is_some() {
            let message = "the manifest does not describe it; run the experiment again";
            return Err(Invalid::new("function", message));
        }
        let function = Arc::new(probe()?);
        self.listing.functions.insert(key.to_owned(), function.clone());
        Ok(function)
    }

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        let key = (format!("{}{name}", InputFile::PROGRAM), Kept::Digest);
        if let Some(known) = self.files.get(&key) {
            return Ok(known.clone());
        }
        let path = program::locate(name, &self.listing.folder);
        if self.copies.is_none() {
            program::check(name, &path)?;
        }
        self.add(&key.0, path, Kept::Digest)
    }

    fn file(&mut self, name: &str) -> Option<Arc<InputFile>> {
        if self.no_files.contains(name) {
            return None;
        }
        let path = self.listing.folder.join(name);
        let is_special = ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root))
            && !path.starts_with(SHARED_MEMORY);
        let may_exist = self.copies.is_some() || !is_special && path.is_file();
        let file = may_exist.then(|| self.add(name, path, Kept::Digest).ok()).flatten();
        if file.is_none() {
            self.no_files.insert(name.to_owned());
        }
        file
    }

    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>> {
        let key = [&[format!("module:{name}")], subfolders].concat().join(" ");
        let Listing { folder, globs, .. } = &mut self.listing;
        if self.copies.is_none() && !globs.contains_key(&key) {
            let pattern = program::python_sources(name, folder, subfolders);
            let found = pattern.and_then(|pattern| matches(folder, &pattern).ok());
            globs.insert(key.clone(), found.unwrap_or_default());
        }
        let names = globs.get(&key).cloned().unwrap_or_default();
        names.iter().filter_map(|name| self.file(name)).collect()
    }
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
