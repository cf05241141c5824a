//! The record of an experiment's input files, which the manifest of a results directory stores.
//!
//! `inputs` fills it while an experiment is planned. With it, the stored experiment can be planned
//! again, with the same trial ids, even if the original files have changed or are gone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::candidate::Searched;
use super::invocation::Invocation;
use crate::model::{Checkout, FunctionInfo};
use crate::observed::{from_portable, home, to_portable};
use crate::older_formats::{Calling, Tracking};

/// All that planning found out from the file system and from Python.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct InputListing {
    /// The experiment file's folder, in which commands run.
    pub folder: PathBuf,
    /// The BLAKE3 digest of each file by its name; that of a program is under `program:NAME`.
    pub inputs: BTreeMap<String, String>,
    /// The digests of each Python file of a solver. A file that is not here counts by its bytes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub code: BTreeMap<String, Code>,
    /// The files that each pattern matched; those of a Python module are under `module:NAME`.
    pub globs: BTreeMap<String, Vec<String>>,
    /// The rule by which command lines were searched for files.
    #[serde(default)]
    pub tracking: Tracking,
    /// The rule by which commands get their parameters.
    #[serde(default)]
    pub calling: Calling,
    /// Whether some file that trialgrid reads itself is not plain UTF-8, and its encoding was
    /// detected. Results directories of the older formats 1 and 2 took such a file for UTF-16 or
    /// Windows-1252.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub detects_encodings: bool,
    /// The values of `--set`, and the rule of `--until-decided` in the same form. They are already
    /// applied to the stored text.
    #[serde(default, rename = "set", skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
    /// Whether the text was made from the command line of `sweep` or `time`, and is in no file.
    #[serde(default, rename = "one_line", skip_serializing_if = "std::ops::Not::not")]
    pub is_of_line: bool,
    #[serde(default)]
    pub invocation: Invocation,
    /// The experiment's key `python_path`: the folders in which functions' modules are sought
    /// first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub python_path: Vec<String>,
    /// In a packed study, the folders that hold the packages which its commands have imported. The
    /// commands get those before any installed copy.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packed_packages: Vec<String>,
    /// The signature, files and packages of each Python function.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, Arc<FunctionInfo>>,
    /// The facts about the instances of each problem cell with a Python class, by a hash of what
    /// its constructor gets. The class's files and packages are under `functions`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub classes: BTreeMap<String, Arc<serde_json::Value>>,
    /// Where each revision was checked out, by its name and a hash of the solver's command and
    /// build.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub checkouts: BTreeMap<String, Checkout>,
    /// The configurations that were tried, if the directory holds a search of `trialgrid tune`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub searched: Option<Searched>,
}

/// The digest of a Python file without its comments and docstrings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Code {
    pub(super) digest: String,
    /// The digest that ids have instead, if the directory's trials were made when a file counted by
    /// its bytes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) in_ids: Option<String>,
}

impl InputListing {
    /// Returns a copy with the paths as the directory `results` stores them. They do not reveal the
    /// home directory, and are relative where possible, so that a copied project refers to its own
    /// files.
    pub fn for_storing_in(&self, results: &Path) -> Self {
        let folder = without_links(&self.folder);
        let mut stored = self.with_executables(|path| to_portable(path, &folder));
        stored.rename_modules(|path| to_portable(path, Path::new("/")), home());
        stored.folder = to_portable(&folder, &without_links(results));
        stored
    }

    /// Like [`InputListing::for_storing_in`], for a copy of the project at `folder` on another
    /// machine. Functions then run on the Python of that machine.
    pub fn for_other_machine(&self, folder: &Path) -> Self {
        let stored = self.for_storing_in(&self.folder).with_executables(|_| PathBuf::new());
        Self { folder: folder.to_owned(), ..stored }
    }

    /// Undoes [`InputListing::for_storing_in`].
    pub fn as_stored_in(&self, results: &Path) -> Self {
        let folder = from_portable(&self.folder, &without_links(results));
        let mut listing = self.with_executables(|path| from_portable(path, &folder));
        listing.rename_modules(|name| from_portable(name, &folder), Some(Path::new("~")));
        Self { folder, ..listing }
    }

    /// Applies `convert` to each path of a Python module that starts with `prefix`. Only paths that
    /// trialgrid found itself are changed. Those that the experiment spells out must stay, as it is
    /// planned from them again.
    fn rename_modules(&mut self, convert: impl Fn(&Path) -> PathBuf, prefix: Option<&Path>) {
        let of_functions =
            self.functions.values_mut().flat_map(|function| &mut Arc::make_mut(function).files);
        let of_commands = self.globs.iter_mut().filter(|(key, _)| key.starts_with("module:"));
        let names = of_functions.chain(of_commands.flat_map(|(_, names)| names));
        for name in
            names.filter(|name| prefix.is_some_and(|prefix| Path::new(name).starts_with(prefix)))
        {
            let new = convert(Path::new(name)).to_string_lossy().into_owned();
            let old = std::mem::replace(name, new.clone());
            let (bytes, code) = (self.inputs.remove(&old), self.code.remove(&old));
            self.inputs.extend(bytes.map(|digest| (new.clone(), digest)));
            self.code.extend(code.map(|code| (new, code)));
        }
    }

    /// Returns a copy in which `convert` is applied to the path of each Python interpreter.
    fn with_executables(&self, convert: impl Fn(&Path) -> PathBuf) -> Self {
        let mut listing = self.clone();
        for function in listing.functions.values_mut().map(Arc::make_mut) {
            if function.executable != Path::new("") {
                function.executable = convert(&function.executable);
            }
        }
        listing
    }

    /// The folders beside the experiment's own from which Python has imported, without the solvers'
    /// naming them.
    pub fn folders_of_modules(&self) -> Vec<&str> {
        let functions =
            self.functions.iter().filter(|(key, _)| !key.contains(FunctionInfo::OWN_PATH));
        let roots = functions.flat_map(|(_, function)| &function.roots).map(String::as_str);
        let mut seen = BTreeSet::from(["."]);
        let folders = self.python_path.iter().map(String::as_str).chain(roots);
        folders.filter(|&folder| self.checkouts.is_empty() && seen.insert(folder)).collect()
    }

    /// Returns the version of each package that the Python functions run with. Where the experiment
    /// names an interpreter, the key has the form `PACKAGE in INTERPRETER`.
    pub fn packages(&self) -> BTreeMap<String, String> {
        let mut all = BTreeMap::new();
        for function in self.functions.values() {
            let suffix =
                function.python.as_ref().map_or(String::new(), |name| format!(" in {name}"));
            let versions = function.packages.iter();
            all.extend(
                versions.map(|(name, version)| (format!("{name}{suffix}"), version.clone())),
            );
        }
        all
    }
}

/// Returns the absolute path of a folder, with symbolic links resolved if the folder exists.
pub(super) fn without_links(folder: &Path) -> PathBuf {
    let absolute = || std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
    folder.canonicalize().unwrap_or_else(|_| absolute())
}
