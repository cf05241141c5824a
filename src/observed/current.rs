//! Looks up the current state of a trial's inputs: files, folder listings, environment variables
//! and programs on PATH.
//!
//! Each planned experiment has one [`CurrentInputs`]. After a trial, it supplies the digests that
//! are stored with the result. Before a stored trial is reused, it checks that those digests still
//! hold. A path is stored under a portable "name", which is relative to the experiment's folder if
//! the path lies in the project (see `places.rs`). This file also converts between the two.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::places::{
    from_portable, is_cache, is_installed, is_of_results, is_temporary, to_portable,
    without_steps_up,
};
use super::{
    Found, InputDigest, InputKind, ObservedInput, digest_of, digests, name_of_key, variables,
};
use crate::model::{find_on_path, is_python};
use crate::secrets::{Secrets, is_secret_variable};
use crate::sorting::StableSort;
use crate::text::python_code_with_docstrings;

/// The largest file, in bytes, whose content is hashed when a trial only read its metadata. Asking
/// for the file sizes of a large data set must not cause all of it to be read.
const LARGEST_HASHED_UNOPENED: u64 = 1 << 20;

/// The files, the environment and the instances of one experiment, as they are now.
#[derive(Default)]
pub struct CurrentInputs {
    /// The experiment's folder, with links resolved.
    pub folder: PathBuf,
    /// The same folder as programs are given it, perhaps through links.
    folder_as_given: PathBuf,
    /// On a worker of a cluster, the folder that has copies of some of the user's files. Any file
    /// that a trial misses there may exist on the user's machine.
    pub partial_copy: Option<PathBuf>,
    /// The digests of the inputs that come from the plan and not from the system: interpreters and
    /// the names of instances.
    planned: HashMap<(InputKind, OsString), InputDigest>,
    /// The environment variables that the experiment lists as secrets.
    pub(super) secret_names: Vec<String>,
    /// A cache of where each program is found on PATH. Searching again for each trial would slow
    /// quick trials down.
    programs: Mutex<HashMap<OsString, Option<PathBuf>>>,
}

impl CurrentInputs {
    pub fn new(folder: &Path, secret_names: Vec<String>) -> Self {
        Self {
            folder: folder.canonicalize().unwrap_or_else(|_| folder.to_owned()),
            folder_as_given: folder.to_owned(),
            partial_copy: None,
            planned: HashMap::new(),
            secret_names,
            programs: Mutex::default(),
        }
    }

    /// Records that a solver's `python` key, which may be empty, selects `executable`.
    pub fn add_interpreter(&mut self, python: &str, executable: &Path) {
        // `python` and `python3` in one folder are the same environment.
        let folder_name = self.name_of(executable.parent().unwrap_or(executable));
        let digest = digest_of(folder_name.as_os_str().as_bytes());
        self.planned.insert((InputKind::Interpreter, python.into()), digest);
    }

    /// Records the name that the instance now has. `key` is the hash that identifies the instance.
    pub fn add_instance(&mut self, key: u64, name: &str) {
        self.planned
            .insert((InputKind::InstanceName, name_of_key(key)), digest_of(name.as_bytes()));
    }

    /// Returns the portable name under which the absolute `path` is stored.
    pub fn name_of(&self, path: &Path) -> PathBuf {
        // A path through the folder as it was given gets the same name as one through the real
        // folder.
        match path.strip_prefix(&self.folder_as_given) {
            Ok(inner) if !path.starts_with(&self.folder) => self.name_of(&self.folder.join(inner)),
            _ => to_portable(path, &self.folder),
        }
    }

    /// Like [`Self::name_of`], for a path that the experiment names, which may contain `..`.
    pub fn name_of_unresolved(&self, path: &Path) -> PathBuf {
        self.name_of(&without_steps_up(path))
    }

    /// Detects a Python module that was imported from another git checkout. If `input` is such a
    /// module and the experiment's checkout has a different file at the same relative path, returns
    /// the name of that file.
    pub fn local_version_of(&self, input: &ObservedInput) -> Option<PathBuf> {
        let name = Path::new(&input.name);
        let is_module = input.kind == InputKind::File && is_python(name) && !is_installed(name);
        let checkout_of = |path: &Path| {
            path.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned)
        };
        let path =
            Some(self.path_of(name)).filter(|path| is_module && !path.starts_with(&self.folder))?;
        let local = checkout_of(&self.folder)?.join(path.strip_prefix(checkout_of(&path)?).ok()?);
        let local = self.input(InputKind::File, self.name_of(&local));
        (local.digest.is_some() && local.digest != input.digest).then(|| local.name.into())
    }

    pub fn is_cache(&self, path: &Path) -> bool {
        is_cache(&self.name_of(path))
    }

    /// Returns the file or the folder that determines the digest of `input`, if there is one.
    pub fn place_of(&self, input: &ObservedInput) -> Option<PathBuf> {
        match input.kind {
            InputKind::Matches => self.path_of(&input.name).parent().map(Path::to_owned),
            kind => kind.is_path().then(|| self.path_of(&input.name)),
        }
    }

    /// Returns the files and folders whose names make up `input`, if that is a list of them.
    pub fn entries_of(&self, input: &ObservedInput) -> Vec<PathBuf> {
        let folder = self.place_of(input).filter(|_| input.kind.is_list());
        let entries =
            folder.and_then(|folder| entries_in(&folder, input.kind, Path::new(&input.name)));
        entries.unwrap_or_default()
    }

    pub fn path_of(&self, name: impl AsRef<Path>) -> PathBuf {
        from_portable(name.as_ref(), &self.folder)
    }

    /// Returns the input of this kind and name, with the digest that it has now.
    pub fn input(&self, kind: InputKind, name: impl Into<OsString>) -> ObservedInput {
        let (name, mut stamp) = (name.into(), 0);
        let digest = match kind {
            InputKind::File => {
                let (path, mut digest) = (self.path_of(&name), None);
                if let Found::File(found) = Found::at(&path) {
                    (digest, stamp) = digests::of_file(&path, found);
                }
                digest
            }
            // The trial read only this file's metadata. A large file counts by its size, and any
            // other by its content.
            InputKind::Status => match self.path_of(&name).metadata().map(|file| file.len()) {
                Ok(size) if size > LARGEST_HASHED_UNOPENED => Some(digest_of(&size.to_le_bytes())),
                _ => return ObservedInput { kind, ..self.input(InputKind::File, name) },
            },
            InputKind::Link => {
                self.path_of(&name).read_link().ok().map(|to| self.digest_of_value(to.as_os_str()))
            }
            InputKind::Listing | InputKind::Subfolders => {
                digest_of_names(&self.path_of(&name), kind, &name)
            }
            // The name is a pattern such as `data/*.csv`.
            InputKind::Matches => {
                self.path_of(&name).parent().and_then(|folder| digest_of_names(folder, kind, &name))
            }
            InputKind::Program => self
                .program_on_path(&name)
                .map(|path| digest_of(self.name_of(&path).as_os_str().as_bytes())),
            // Each variable with this prefix is an input of its own, so only their names count here.
            InputKind::Variable if variables::is_prefix(&name.to_string_lossy()) => {
                let mut names = variables::starting_with(&name.to_string_lossy());
                names.retain(|name| !is_secret_variable(name, &self.secret_names));
                (!names.is_empty()).then(|| digest_of(Vec::from_iter(names).join("=").as_bytes()))
            }
            InputKind::Docstrings => {
                let source = std::fs::read(self.path_of(&name)).ok();
                source.map(|source| digest_of(&python_code_with_docstrings(&source)))
            }
            InputKind::Variable => {
                std::env::var_os(&name).map(|value| self.digest_of_value(&value))
            }
            // The other kinds come from the plan, or are marks, which have no digest.
            _ => self.planned.get(&(kind, name.clone())).copied(),
        };
        ObservedInput { kind, name, digest, stamp }
    }

    pub(super) fn program_on_path(&self, name: &OsStr) -> Option<PathBuf> {
        let mut programs = self.programs.lock().unwrap_or_else(PoisonError::into_inner);
        programs.entry(name.to_owned()).or_insert_with(|| find_on_path(Path::new(name))).clone()
    }

    /// Hashes the value of a variable or the target of a link. The experiment's folder and whatever
    /// looks like a secret are masked first, so that neither copying the folder nor a new password
    /// in a URL changes the digest.
    fn digest_of_value(&self, value: &OsStr) -> InputDigest {
        let folder = self.folder.to_string_lossy();
        let value = value.to_string_lossy().replace(&*folder, "{folder}");
        digest_of(&Secrets::default().remove_all(value.as_bytes()))
    }

    /// Whether the input `stored`, as recorded with a trial, is unchanged.
    pub fn agrees_with(&self, stored: &ObservedInput) -> bool {
        // The stamp is a hash of a file's metadata, or zero if none was recorded. A file that still
        // has its stamp need not be read.
        if stored.stamp != 0 {
            let path = self.path_of(&stored.name);
            if matches!(Found::at(&path), Found::File(found) if found.key() == stored.stamp) {
                digests::remember(&path, stored.stamp, stored.digest);
                return true;
            }
        }
        let digest = self.input(stored.kind, &stored.name).digest;
        // The system deletes temporary files, and that does not invalidate a result.
        let name = Path::new(&stored.name);
        let is_deleted_temporary = digest.is_none() && name.is_absolute() && is_temporary(name);
        digest == stored.digest || is_deleted_temporary
    }
}

/// Returns the entries of `folder` that the list of this `kind` and `name` has, in order. The
/// hidden files and backups that editors and file managers leave behind do not count.
fn entries_in(folder: &Path, kind: InputKind, name: &Path) -> Option<Vec<PathBuf>> {
    let is_wanted = |path: &Path| match kind {
        InputKind::Subfolders => path.is_dir() && !is_of_results(path),
        InputKind::Matches => path.extension() == Some(name.extension().unwrap_or_default()),
        _ => true,
    };
    let is_counted = |name: &OsString| {
        let is_hidden_or_backup =
            name.as_bytes().starts_with(b".") || name.as_bytes().ends_with(b"~");
        !is_hidden_or_backup && name != "__pycache__" && is_wanted(&folder.join(name))
    };
    let entries = std::fs::read_dir(folder).ok()?.flatten();
    let mut names: Vec<OsString> =
        entries.map(|entry| entry.file_name()).filter(is_counted).collect();
    names.stable_sort();
    Some(names.into_iter().map(|name| folder.join(name)).collect())
}

fn digest_of_names(folder: &Path, kind: InputKind, name: &OsStr) -> Option<InputDigest> {
    let entries = entries_in(folder, kind, Path::new(name))?;
    let names = Vec::from_iter(entries.iter().filter_map(|path| path.file_name()));
    Some(digest_of(names.join(OsStr::new("/")).as_bytes()))
}
