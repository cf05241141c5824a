//! What the client sends to trialgrid on a Dask worker, and what comes back. The two are the same
//! build, so these types can change freely.
//!
//! Between trialgrid and Python, a message is a line of JSON with the key `size`, followed by so
//! many bytes. Python passes those bytes on without reading them.

use std::ffi::OsString;
use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::experiment::InputListing;
use crate::observed::{InputDigest, InputKind};
use crate::store::Versions;

/// The folders in a worker's directory. The first has copies of the user's files under their whole
/// paths, the second a [`SentExperiment`] under each name, and the third the files that trialgrid
/// reads itself under their digests.
pub const FILES: &str = "files";
pub const EXPERIMENTS: &str = "experiments";
pub const COPIES: &str = "inputs";

/// Where the client's absolute `path` lies in a worker's directory.
pub fn name_of_copy(path: &Path) -> PathBuf {
    Path::new(FILES).iter().chain(path.iter().skip(1)).collect()
}

#[derive(Serialize, Deserialize)]
pub struct SentExperiment {
    pub file: String,
    pub text: String,
    /// Its folder is relative to the worker's directory.
    pub listing: InputListing,
    /// The directory that holds each trial's own folder, likewise.
    pub trial_folders: PathBuf,
    /// The Python packages that its commands import.
    pub packages: Versions,
}

/// The trials of one task.
#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The name of their [`SentExperiment`].
    pub experiment: String,
    /// The candidates of a search among their solvers, each as JSON.
    pub candidates: Vec<String>,
    /// The key of the series and the repetition of each.
    pub trials: Vec<(u64, u32)>,
    /// The keys of the programs that are known to keep state between trials.
    pub keeping_state: Vec<u64>,
    /// About how many trials each thread of the cluster will run.
    pub expected_per_thread: u64,
}

/// The trials of a [`Request`] that have finished, which need not be all.
#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    /// Their records, as frames of a journal.
    pub records: Vec<u8>,
    /// The sets of inputs that the records refer to, with their ancestors.
    pub input_sets: Vec<SeenSet>,
    /// The ids of those sets that say something about a program, and not about one trial.
    pub marks: Vec<u64>,
    /// An archive of the trials' own folders, or nothing if there are none.
    pub folders: Vec<u8>,
    pub warnings: Vec<String>,
    /// Why the worker cannot go on, if it cannot.
    pub error: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SeenSet {
    pub id: u64,
    pub parent: Option<u64>,
    pub inputs: Vec<SeenInput>,
}

/// An input of a trial on a worker, in a form that the client can compare with its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SeenInput {
    /// A file or folder among the copies, by the path of the original.
    Copied {
        kind: InputKind,
        path: OsString,
        digest: Option<InputDigest>,
    },
    /// Data that the worker has elsewhere, by its path from `~` or from the root.
    Outside {
        kind: InputKind,
        name: OsString,
        digest: Option<InputDigest>,
    },
    /// A program on PATH, with the digest of its file unless any build of it will do.
    Program {
        name: OsString,
        digest: Option<InputDigest>,
    },
    Package {
        name: String,
        version: String,
    },
    /// A variable, or an input that follows from the experiment.
    Other {
        kind: InputKind,
        name: OsString,
        digest: Option<InputDigest>,
    },
}

/// The start of a message.
#[derive(Serialize, Deserialize)]
struct Header<T> {
    size: usize,
    #[serde(flatten)]
    fields: T,
}

pub fn write_message(out: &mut impl Write, fields: impl Serialize, body: &[u8]) -> io::Result<()> {
    let mut line = serde_json::to_vec(&Header { size: body.len(), fields })?;
    line.push(b'\n');
    out.write_all(&line).and_then(|()| out.write_all(body))
}

pub fn read_message<T: DeserializeOwned>(input: &mut impl BufRead) -> io::Result<(T, Vec<u8>)> {
    let mut line = String::new();
    input.read_line(&mut line)?;
    let Header { size, fields } = serde_json::from_str(&line)?;
    let mut body = vec![0; size];
    input.read_exact(&mut body).map(|()| (fields, body))
}

/// Tells builds of this program apart. A commit identifies trialgrid itself on any platform. One
/// with local changes, or with a user's own solvers, is known only by its bytes.
pub fn build() -> io::Result<String> {
    let (version, commit) = (env!("CARGO_PKG_VERSION"), env!("TRIALGRID_COMMIT"));
    let program = std::env::current_exe()?;
    if program.ends_with("trialgrid") && commit.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(format!("{version} (build {})", crate::git::abbreviated(commit)));
    }
    let digest = blake3::Hasher::new().update_reader(std::fs::File::open(program)?)?.finalize();
    Ok(format!("{version} (file {})", &digest.to_hex()[..16]))
}
