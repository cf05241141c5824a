//! Records which files and other inputs a trial really used, so that a stored result is reused only
//! while they are unchanged.
//!
//! As in ccache, a trial's id covers what was planned, and its record lists what was read. What the
//! trial's processes open, run and list is known only afterwards. The supervisor (the helper
//! process that runs a user's program, see `programs`) reports each such path as a [`PathAccess`].
//! An [`InputSelection`] picks the inputs among them, and the trial's record refers to the
//! resulting [`InputSet`], which has a digest for each input. A later run compares those digests
//! with the [`CurrentInputs`]. Commands that only read results go by the list of outdated sets in
//! the results directory's manifest instead, and so need no file of the project.
//!
//! Read this file first, and then `selection`.
//!
//! - `access`: what a trial did with one path.
//! - `selection`: the rules for which accesses are inputs.
//! - `current`: the digest that an input has now.
//! - `places`: classifies paths, and stores them in a portable form.
//! - `digests`: hashes files, with a cache.
//! - `imports`, `variables`, `docstrings`: search code for what system calls do not show: Python
//!   imports, environment variables and the use of docstrings. `scan_cache` caches their results.
//! - `packages`: the versions of the installed packages among the inputs.
//! - `project`: all files of a project, for when no trial has shown which are needed.
//! - `write_log`: which paths the trials of all threads have changed.

mod access;
mod current;
mod digests;
mod docstrings;
mod imports;
mod packages;
mod places;
mod project;
mod scan_cache;
mod selection;
mod variables;
mod write_log;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::sorting::StableSort;

pub use access::{Found, PathAccess, PathChange};
pub use current::CurrentInputs;
pub use imports::in_file as imports_in_file;
pub use packages::{PYTHON, Package, PackageFinder};
pub use places::{
    from_portable, home, is_in_environment, is_installed, is_of_system, is_shared_library,
    source_of_bytecode, to_portable, without_steps_up,
};
pub use project::entries_of_project;
pub use selection::{InputSelection, UnstableInput};
pub use variables::{
    in_code as variables_in_code, in_file as variables_in_file,
    starting_with as variables_starting_with,
};
pub use write_log::{WriteLog, note_change};

/// The first half of a BLAKE3 digest.
pub type InputDigest = [u8; 16];

fn digest_of(bytes: &[u8]) -> InputDigest {
    shortened(blake3::hash(bytes))
}

fn shortened(hash: blake3::Hash) -> InputDigest {
    *hash.as_bytes().first_chunk().expect("a BLAKE3 digest has 32 bytes")
}

/// What the name of an [`ObservedInput`] stands for. Some kinds are not real inputs, but marks that
/// record a fact about the trial or its program. Journals (the files that hold finished trials)
/// store these variants by position, so a new one goes last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum InputKind {
    /// The content of a file.
    File,
    /// The names in a folder.
    Listing,
    /// The names in a folder that have one extension. The input's name is a pattern such as
    /// `data/*.csv`.
    Matches,
    /// Where a program is found on PATH.
    Program,
    /// The value of an environment variable.
    Variable,
    /// The Python environment that a solver's `python` setting selects.
    Interpreter,
    /// The name of an instance, for a trial that reads files which lie beside the instance's file.
    /// The input's name is the instance's key (a hash).
    InstanceName,
    /// A mark: the trial's file accesses could not be observed. The name is empty.
    Unobserved,
    /// A mark: the trial ran in a process that had already run other trials. The name is the key (a
    /// hash) of the program.
    SharedProcess,
    /// A mark: the program with this key turned out to keep state between trials. No trial has this
    /// input. It invalidates the program's trials that are marked `SharedProcess`.
    KeepsState,
    /// A mark: the program with this key gave two different results for one trial. No trial has
    /// this input either.
    Varies,
    /// A file whose metadata was read without opening it, as `make` does. The digest covers its
    /// content, or only the size of a large file.
    Status,
    /// The target of a symbolic link.
    Link,
    /// The names of the folders in a folder.
    Subfolders,
    /// The code of a Python file with its docstrings, for a trial whose code reads docstrings.
    Docstrings,
}

impl InputKind {
    /// Whether it stands for the names in a folder.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Listing | Self::Matches | Self::Subfolders)
    }

    pub fn is_path(self) -> bool {
        use InputKind::{File, Link, Listing, Matches, Status, Subfolders};
        matches!(self, File | Listing | Matches | Status | Link | Subfolders)
    }
}

/// One thing that a trial's result depends on, and its state when the trial ran.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObservedInput {
    pub kind: InputKind,
    /// What the input is called. A path is stored as [`to_portable`] writes it: relative to the
    /// experiment's folder if it lies in the project, and otherwise from `~` or from the root.
    pub name: OsString,
    /// `None` if the file, variable or program did not exist, if the file could not be read, or if
    /// this is a mark.
    pub digest: Option<InputDigest>,
    /// A hash of the file's metadata (its stamp). While the file has this stamp, `digest` is valid
    /// and the file need not be read again. Zero means that there is no stamp.
    pub stamp: u64,
}

impl ObservedInput {
    /// Returns the input which says that no file with this portable name exists.
    fn missing_file(name: PathBuf) -> Self {
        Self { kind: InputKind::File, name: name.into(), digest: None, stamp: 0 }
    }

    /// Returns a mark of `kind` for the program whose key is `program`.
    pub fn mark(kind: InputKind, program: u64) -> Self {
        Self { kind, name: name_of_key(program), digest: None, stamp: 0 }
    }

    /// Returns the key that [`ObservedInput::mark`] was given, if this input is a mark of `kind`.
    pub fn marked_program(&self, kind: InputKind) -> Option<u64> {
        u64::from_str_radix(self.name.to_str().filter(|_| self.kind == kind)?, 16).ok()
    }

    /// Whether the input is a file or a folder of the user's project, and not of an installed
    /// package.
    pub fn is_of_project(&self) -> bool {
        let name = Path::new(&self.name);
        let is_path = self.kind.is_path();
        is_path && name.is_relative() && !name.starts_with("~") && !places::is_installed(name)
    }

    /// Returns the input's name for messages. All files of one installed package get the same name.
    pub fn shown(&self) -> String {
        let name = self.name.to_string_lossy();
        match self.kind {
            InputKind::Listing => format!("the list of files in {name}"),
            InputKind::Subfolders => format!("the list of folders in {name}"),
            InputKind::Link => format!("the link {name}"),
            InputKind::Matches => format!("the list of files {name}"),
            InputKind::Program => format!("the `{name}` that is found on PATH"),
            InputKind::Docstrings => format!("the docstrings in {name}"),
            InputKind::Variable if variables::is_prefix(&name) => {
                format!("which environment variables start with {name}")
            }
            InputKind::Variable => format!("the environment variable {name}"),
            InputKind::Interpreter => "the Python environment".to_owned(),
            InputKind::InstanceName => "the name of an instance".to_owned(),
            _ => places::group_of(Path::new(&self.name)).unwrap_or_else(|| name.into_owned()),
        }
    }
}

fn name_of_key(key: u64) -> OsString {
    format!("{key:016x}").into()
}

/// The inputs of a trial: those in `inputs`, plus all those of the parent set. Trials share most of
/// their inputs, such as the files of a package, so a journal stores a shared parent only once.
#[derive(Debug)]
pub struct InputSet {
    /// A hash of the inputs and of the parent's id.
    pub id: u64,
    pub parent: Option<Arc<InputSet>>,
    pub inputs: Vec<ObservedInput>,
}

impl InputSet {
    pub fn new(parent: Option<Arc<Self>>, mut inputs: Vec<ObservedInput>) -> Arc<Self> {
        inputs.stable_sort();
        inputs.dedup();
        let mut hasher = blake3::Hasher::new();
        hasher.update(&parent.as_ref().map_or(0, |parent| parent.id).to_le_bytes());
        for ObservedInput { kind, name, digest, stamp } in &inputs {
            // The zero byte marks the end of the name.
            hasher.update(name.as_bytes()).update(&[0, *kind as u8]);
            hasher.update(&digest.unwrap_or_default()).update(&stamp.to_le_bytes());
        }
        let id = u128::from_le_bytes(shortened(hasher.finalize())) as u64;
        Arc::new(Self { id, parent, inputs })
    }

    /// Returns a descendant of this set that also has `inputs`. The files of installed packages go
    /// into a separate set in between, which more trials can share.
    pub fn extended(self: Arc<Self>, inputs: Vec<ObservedInput>) -> Arc<Self> {
        let is_installed = |input: &ObservedInput| places::is_installed(Path::new(&input.name));
        let (installed, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(is_installed);
        let parts = [installed, others].into_iter().filter(|part| !part.is_empty());
        parts.fold(self, |parent, part| Self::new(Some(parent), part))
    }

    /// Iterates over this set, its parent, and so on.
    pub fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |set| set.parent.as_ref())
    }
}

impl Drop for InputSet {
    /// Drops the ancestors in a loop. A worker (a program that stays alive) that reads a new file
    /// in each trial makes a chain of sets so long that dropping it recursively would overflow the
    /// stack.
    fn drop(&mut self) {
        let mut next = self.parent.take();
        while let Some(mut set) = next.and_then(Arc::into_inner) {
            next = set.parent.take();
        }
    }
}
