//! The inputs that trials are seen to use.
//!
//! A trial's id names what was planned. What its processes then open, run and list is known only
//! afterwards, so its record refers to an [`InputSet`], which has a digest for each such input. A
//! stored trial is reused only while the [`Present`] agrees with all of them.
//!
//! The supervisor of a program reports each path that was used as an [`Access`]. A [`Selection`] decides
//! which of those are inputs.

mod access;
mod digests;
mod imports;
mod places;
mod present;
mod searches;
mod selection;
mod variables;
mod write_log;

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::sorting::StableSort;

pub use access::{Access, Change, Found};
pub use places::{
    from_portable, home, is_of_system, source_of_bytecode, to_portable, without_steps_up,
};
pub use present::Present;
pub use selection::{Selection, Unsteady};
pub use write_log::{WriteLog, note_change};

/// The first half of a BLAKE3 digest.
pub type Digest = [u8; 16];

fn digest_of(bytes: &[u8]) -> Digest {
    shortened(blake3::hash(bytes))
}

fn shortened(hash: blake3::Hash) -> Digest {
    *hash.as_bytes().first_chunk().expect("a BLAKE3 digest has 32 bytes")
}

/// What the name of an [`Input`] stands for. Journals hold these variants by their positions, so a
/// new one goes last.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
pub enum Kind {
    /// The content of a file.
    File,
    /// The names in a folder.
    Listing,
    /// Those names that have one ending. The input's name is such as `data/*.csv`.
    Matches,
    /// Where a program is found on PATH.
    Program,
    /// The value of an environment variable.
    Variable,
    /// The environment that a solver's `python` leads to.
    Interpreter,
    /// The name of the instance with this key, for a trial that reads files which lie beside it.
    InstanceName,
    /// The trial's files could not be observed. The name is empty.
    Unobserved,
    /// The trial ran in a process that had done other trials of the program with this key.
    SharedProcess,
    /// That program has turned out to keep state between trials. No trial has this input: it marks
    /// those that have shared a process as wrong.
    KeepsState,
    /// That program has given two results for one trial. No trial has this input either.
    Varies,
    /// A file that was looked at but not opened, as `make` does: its content, or the size of a large one.
    Status,
    /// Where a link leads.
    Link,
    /// The names of the folders in a folder.
    Subfolders,
}

impl Kind {
    fn is_path(self) -> bool {
        use Kind::{File, Link, Listing, Matches, Status, Subfolders};
        matches!(self, File | Listing | Matches | Status | Link | Subfolders)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    pub kind: Kind,
    /// A path is given as [`to_portable`] writes it, from the experiment's folder.
    pub name: OsString,
    /// `None` for what does not exist.
    pub digest: Option<Digest>,
    /// While a file has the stamp with this key, it need not be read to know its digest. Zero for
    /// no stamp.
    pub stamp: u64,
}

impl Input {
    /// The absence of the file with this portable name.
    fn missing_file(name: PathBuf) -> Self {
        Self { kind: Kind::File, name: name.into(), digest: None, stamp: 0 }
    }

    /// One of the kinds that only say something about a program.
    pub fn mark(kind: Kind, program: u64) -> Self {
        Self { kind, name: name_of_key(program), digest: None, stamp: 0 }
    }

    /// The program that [`Input::mark`] was given, if this is a mark of `kind`.
    pub fn marked_program(&self, kind: Kind) -> Option<u64> {
        u64::from_str_radix(self.name.to_str().filter(|_| self.kind == kind)?, 16).ok()
    }

    /// Whether it is a file or a folder of the user's project, and not of an installed package.
    pub fn is_of_project(&self) -> bool {
        let name = Path::new(&self.name);
        let is_path = self.kind.is_path();
        is_path && name.is_relative() && !name.starts_with("~") && !places::is_installed(name)
    }

    /// Names it in messages. All files of one installed package have the same name there.
    pub fn shown(&self) -> String {
        let name = self.name.to_string_lossy();
        match self.kind {
            Kind::Listing => format!("the list of files in {name}"),
            Kind::Subfolders => format!("the list of folders in {name}"),
            Kind::Link => format!("the link {name}"),
            Kind::Matches => format!("the list of files {name}"),
            Kind::Program => format!("the `{name}` that is found on PATH"),
            Kind::Variable => format!("the environment variable {name}"),
            Kind::Interpreter => "the Python environment".to_owned(),
            Kind::InstanceName => "the name of an instance".to_owned(),
            _ => places::group_of(Path::new(&self.name)).unwrap_or_else(|| name.into_owned()),
        }
    }
}

fn name_of_key(key: u64) -> OsString {
    format!("{key:016x}").into()
}

/// Some inputs, on top of those of another set. Trials share most of theirs, such as the files of
/// a package, and so a journal holds those only once.
#[derive(Debug)]
pub struct InputSet {
    /// Derives from all that it holds.
    pub id: u64,
    pub parent: Option<Arc<InputSet>>,
    pub inputs: Vec<Input>,
}

impl InputSet {
    pub fn new(parent: Option<Arc<Self>>, mut inputs: Vec<Input>) -> Arc<Self> {
        inputs.stable_sort();
        inputs.dedup();
        let mut hasher = blake3::Hasher::new();
        hasher.update(&parent.as_ref().map_or(0, |parent| parent.id).to_le_bytes());
        for Input { kind, name, digest, stamp } in &inputs {
            hasher.update(name.as_bytes()).update(&[0, *kind as u8]);
            hasher.update(&digest.unwrap_or_default()).update(&stamp.to_le_bytes());
        }
        let id = u128::from_le_bytes(shortened(hasher.finalize())) as u64;
        Arc::new(Self { id, parent, inputs })
    }

    /// This set with further inputs. Those of installed packages get a set of their own.
    pub fn extended(self: Arc<Self>, inputs: Vec<Input>) -> Arc<Self> {
        let is_installed = |input: &Input| places::is_installed(Path::new(&input.name));
        let (installed, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(is_installed);
        let parts = [installed, others].into_iter().filter(|part| !part.is_empty());
        parts.fold(self, |parent, part| Self::new(Some(parent), part))
    }

    /// This set, its parent, and so on.
    pub fn lineage(self: &Arc<Self>) -> impl Iterator<Item = &Arc<Self>> {
        std::iter::successors(Some(self), |set| set.parent.as_ref())
    }
}

impl Drop for InputSet {
    /// A worker that reads a new file in each trial makes a line of sets so long that to drop it by
    /// recursion would overflow the stack.
    fn drop(&mut self) {
        let mut next = self.parent.take();
        while let Some(mut set) = next.and_then(Arc::into_inner) {
            next = set.parent.take();
        }
    }
}
