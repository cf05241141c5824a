//! Finds, reads and digests the files that an experiment names, while it is planned.
//!
//! Files that trialgrid reads itself, such as instances, are kept whole. Files that only commands
//! read are merely digested. All findings go into an [`InputListing`], which the results directory
//! stores. A stored experiment is planned again from that listing and from the stored copies, so it
//! does not need the original files.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::listing::{Code, InputListing, without_links};
use super::patterns::{instances, leave_out, matches};
use super::program_lookup;
use crate::model::{
    FileLocator, FunctionInfo, InputFile, Invalid, find_on_path, is_python, is_python_interpreter,
};
use crate::observed::from_portable;
use crate::older_formats::{Calling, Tracking};
use crate::secrets::Secrets;

/// The largest file that trialgrid reads itself.
const MAX_BYTES: u64 = 256 << 20;
/// The most bytes in all instance files of one problem together.
const MAX_INSTANCE_BYTES: u64 = 2 << 30;
/// The one folder in /dev that holds ordinary files.
const SHARED_MEMORY: &str = "/dev/shm";

/// Finds files by the name that an experiment gives them, and remembers them.
pub struct Inputs {
    pub(super) listing: InputListing,
    /// For a stored experiment: the folder of the copies. Nothing outside it is then read.
    copies: Option<PathBuf>,
    /// The files found so far, by name and by what is kept of them.
    pub(super) files: BTreeMap<(String, Kept), Arc<InputFile>>,
    /// The words of commands that have turned out not to name a file.
    no_files: HashSet<String>,
    /// Maps the digest of a Python file's bytes or code to the digest that stored ids have for that
    /// file. They differ for trials from a release that hashed Python files by their bytes.
    earlier_digests: HashMap<String, String>,
    pub(super) secrets: Arc<Secrets>,
    /// The builds that have run in the experiment's own folder.
    pub(super) built_in_place: HashSet<String>,
    /// The name and the commit of each revision so far, in order.
    pub(super) revisions: Vec<(String, String)>,
}

/// What is kept of a file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kept {
    /// Only the digest of its bytes, for a file that only programs read.
    Digest,
    /// Like `Digest`, but a Python file is digested without its comments and docstrings.
    Code,
    /// The digest and the bytes.
    Content,
}

impl Inputs {
    /// Makes the inputs of a new experiment, whose paths are relative to `folder`.
    pub fn relative_to(folder: &Path) -> Self {
        let folder = std::path::absolute(Path::new(".").join(folder)).unwrap_or_default();
        let (tracking, calling) = (Tracking::Thorough, Calling::Exact);
        let listing = InputListing { folder, tracking, calling, ..InputListing::default() };
        Self::new(listing, None)
    }

    /// Makes the inputs of a stored experiment, from its `listing` and the folder of its `copies`.
    pub fn stored(copies: PathBuf, listing: InputListing) -> Self {
        Self::new(listing, Some(copies))
    }

    fn new(listing: InputListing, copies: Option<PathBuf>) -> Self {
        let (files, no_files, earlier_digests, secrets) = Default::default();
        let (built_in_place, revisions) = Default::default();
        Self {
            listing,
            copies,
            files,
            no_files,
            earlier_digests,
            secrets,
            built_in_place,
            revisions,
        }
    }

    /// Whether the experiment is a stored one, for which no code may run.
    pub(super) fn is_stored(&self) -> bool {
        self.copies.is_some()
    }

    /// Supplies the secrets, such as passwords, that placeholders in the experiment's text stand
    /// for.
    pub fn with_secrets(self, secrets: Arc<Secrets>) -> Self {
        Self { secrets, ..self }
    }

    /// Takes over what an experiment of this very command has found out about its Python functions.
    /// Asking Python again would take longer than many searches do.
    pub fn with_functions_of(mut self, listing: &InputListing) -> Self {
        self.listing.functions.clone_from(&listing.functions);
        self.listing.invocation.line.clone_from(&listing.invocation.line);
        self.listing.packed_packages.clone_from(&listing.packed_packages);
        // A branch may have moved on meanwhile.
        self.listing.checkouts.clone_from(&listing.checkouts);
        self
    }

    /// Takes over the digests of Python files from the `earlier` experiments of a results
    /// directory, so that its trials keep their ids. An unpacked study also keeps its own packages.
    pub fn continuing(mut self, earlier: &[InputListing]) -> Self {
        let folder = without_links(&self.listing.folder);
        if let Some(last) = earlier.iter().find(|listing| listing.folder == folder) {
            self.listing.packed_packages.clone_from(&last.packed_packages);
        }
        for InputListing { inputs, code, .. } in earlier {
            for (name, byte_digest) in inputs.iter().filter(|(name, _)| is_python(Path::new(name)))
            {
                self.earlier_digests.extend(match code.get(name) {
                    Some(Code { digest, in_ids }) => {
                        in_ids.clone().map(|old| (digest.clone(), old))
                    }
                    // That experiment's ids have the digest of the file's bytes.
                    None => Some((byte_digest.clone(), byte_digest.clone())),
                });
            }
        }
        self
    }

    /// Applies an experiment's `folder` key, from which its paths start. A stored listing has it
    /// applied already.
    pub(super) fn move_to(&mut self, folder: &Path) {
        if self.copies.is_none() {
            self.listing.folder = from_portable(folder, &without_links(&self.listing.folder));
        }
    }

    pub(super) fn read(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        self.add(name, self.listing.folder.join(name), Kept::Content)
    }

    /// The files that match `patterns`, in the order of their names.
    pub(super) fn glob(
        &mut self,
        patterns: &str,
        kept: Kept,
    ) -> Result<Vec<Arc<InputFile>>, String> {
        let mut names = BTreeSet::new();
        for pattern in patterns.lines() {
            names.extend(self.matching(pattern, pattern.to_owned(), matches)?);
        }
        names.iter().map(|name| self.add(name, self.listing.folder.join(name), kept)).collect()
    }

    /// Like [`Inputs::glob`], but reads the files. A folder stands for its files with `extensions`,
    /// and a pattern after `!` takes out files that earlier patterns have matched.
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
                    // What a folder stands for depends on the extensions, so they are part of the
                    // key.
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

    /// Returns the names that `find` gives for `pattern`, and caches them in the listing under
    /// `key`. A stored experiment uses only that cache.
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

    /// Loads the file `name`, from `path` or from the stored copies, unless it is already loaded.
    fn add(&mut self, name: &str, path: PathBuf, kept: Kept) -> Result<Arc<InputFile>, String> {
        let key = (name.to_owned(), kept);
        if let Some(file) = self.files.get(&key) {
            return Ok(file.clone());
        }
        let hash = |bytes: &[u8]| blake3::hash(bytes).to_hex().to_string();
        let mut file = if let Some(copies) = &self.copies {
            // The digest becomes a file name, so it must not lead out of the folder of copies.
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
            let mut file = InputFile::new(name, path, digest.clone(), bytes);
            // The listing may be from an older format, whose way of decoding text must then be
            // kept, or the instances could change.
            file.old_format_text = (!self.listing.detects_encodings).then(Default::default);
            file
        } else {
            let file = match kept {
                Kept::Content => read_limited(&path, MAX_BYTES)
                    .map(|bytes| InputFile::new(name, path.clone(), hash(&bytes), Some(bytes))),
                Kept::Digest | Kept::Code => InputFile::digested(name, path.clone()),
            };
            let file = file.map_err(|error| {
                format!("{}: {error}; paths are relative to the experiment file", path.display())
            })?;
            self.listing.inputs.insert(name.to_owned(), file.digest.clone());
            self.listing.detects_encodings |= std::str::from_utf8(&file.bytes).is_err();
            file
        };
        if kept == Kept::Code && is_python(&file.path) {
            self.use_digest_of_code(&mut file).map_err(|error| format!("{name}: {error}"))?;
        }
        let file = Arc::new(file);
        self.files.insert(key, file.clone());
        Ok(file)
    }

    /// Gives a Python file the digest of its code, so that editing a comment or a docstring reruns
    /// no trial.
    fn use_digest_of_code(&mut self, file: &mut InputFile) -> io::Result<()> {
        if self.copies.is_none() {
            let digest = file.digest_of_code()?;
            let earlier = |digest| self.earlier_digests.get(digest).cloned();
            let in_ids = earlier(&digest).or_else(|| earlier(&file.digest));
            self.listing.code.insert(file.name.clone(), Code { digest, in_ids });
        }
        if let Some(Code { digest, in_ids }) = self.listing.code.get(&file.name).cloned() {
            (file.digest, file.code) = (in_ids.unwrap_or_else(|| digest.clone()), Some(digest));
        }
        Ok(())
    }
}

impl FileLocator for Inputs {
    fn folder(&self) -> &Path {
        &self.listing.folder
    }

    fn python_path(&self, is_for_command: bool) -> &[String] {
        if is_for_command { &self.listing.packed_packages } else { &self.listing.python_path }
    }

    fn tracking(&self) -> Tracking {
        self.listing.tracking
    }

    fn calling(&self) -> Calling {
        self.listing.calling
    }

    fn secrets(&self) -> Arc<Secrets> {
        self.secrets.clone()
    }

    fn function(
        &mut self,
        key: &str,
        probe: &mut dyn FnMut() -> Result<FunctionInfo, Invalid>,
    ) -> Result<Arc<FunctionInfo>, Invalid> {
        cached(&mut self.listing.functions, key, self.copies.is_none().then_some(probe))
    }

    fn class_facts(
        &mut self,
        key: &str,
        examine: &mut dyn FnMut() -> Result<serde_json::Value, Invalid>,
    ) -> Result<Arc<serde_json::Value>, Invalid> {
        cached(&mut self.listing.classes, key, self.copies.is_none().then_some(examine))
    }

    fn program(&mut self, name: &str) -> Result<Arc<InputFile>, String> {
        let key = (format!("{}{name}", InputFile::PROGRAM), Kept::Code);
        if let Some(known) = self.files.get(&key) {
            return Ok(known.clone());
        }
        let mut path = program_lookup::locate(name, &self.listing.folder);
        if self.copies.is_none() {
            program_lookup::check(name, &path)?;
        } else if is_python_interpreter(&path) && !path.exists() {
            // Another machine has no `.venv/bin/python`. Its own has another digest, which shows.
            path = find_on_path(Path::new("python3")).unwrap_or(path);
        }
        self.add(&key.0, path, Kept::Code)
    }

    fn file(&mut self, name: &str) -> Option<Arc<InputFile>> {
        if self.no_files.contains(name) {
            return None;
        }
        let path = self.listing.folder.join(name);
        let is_special = ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root))
            && !path.starts_with(SHARED_MEMORY);
        // A stored experiment asks only its listing, which `add` does.
        let may_exist = self.copies.is_some() || (!is_special && path.is_file());
        let file = may_exist.then(|| self.add(name, path, Kept::Code).ok()).flatten();
        if file.is_none() {
            self.no_files.insert(name.to_owned());
        }
        file
    }

    fn python_module(&mut self, name: &str, subfolders: &[String]) -> Vec<Arc<InputFile>> {
        let key = [&[format!("module:{name}")], subfolders].concat().join(" ");
        let InputListing { folder, globs, .. } = &mut self.listing;
        if self.copies.is_none() && !globs.contains_key(&key) {
            let pattern = program_lookup::python_sources(name, folder, subfolders);
            let found = pattern.and_then(|pattern| matches(folder, &pattern).ok());
            globs.insert(key.clone(), found.unwrap_or_default());
        }
        let names = globs.get(&key).cloned().unwrap_or_default();
        names.iter().filter_map(|name| self.file(name)).collect()
    }
}

/// Returns what `known` has under `key`, or else asks Python. A stored experiment must run no code,
/// and so has no `ask`.
fn cached<T>(
    known: &mut BTreeMap<String, Arc<T>>,
    key: &str,
    ask: Option<&mut dyn FnMut() -> Result<T, Invalid>>,
) -> Result<Arc<T>, Invalid> {
    if let Some(found) = known.get(key) {
        return Ok(found.clone());
    }
    let message = "the manifest does not describe it; run the experiment again";
    let found = Arc::new(ask.ok_or_else(|| Invalid::new("function", message))?()?);
    known.insert(key.to_owned(), found.clone());
    Ok(found)
}

/// Reads a file of at most `limit` bytes.
pub fn read_limited(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let mut bytes = Vec::new();
    // A pipe has no length, so the reading is limited too. One byte more shows an excess.
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::Error::other(format!("it is over the limit of {} MiB", limit >> 20)));
    }
    Ok(bytes)
}
