//! A file that an experiment names, such as an instance or a command's script.
//!
//! The planner makes an [`InputFile`] with a digest of the content, which enters the ids of trials.
//! During a run, [`InputFile::confirm`] checks that the file has not changed. It compares the
//! file's metadata, a [`FileStamp`], and reads the content again only if that leaves doubt.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use crate::rng::derive;
use crate::text::{python_code, unpack};

/// A file as it was when the experiment was planned.
#[derive(Debug)]
pub struct InputFile {
    /// The path as the experiment file spells it.
    pub name: String,
    pub path: PathBuf,
    /// Whether trialgrid reads the file itself. Then `bytes` holds the content, and the results
    /// directory keeps a copy. Otherwise only programs read it, and `bytes` is empty.
    pub kept: bool,
    pub bytes: Vec<u8>,
    /// Is `Some` for a copy in a results directory that may be of the older formats 1 or 2, which
    /// decoded text differently. It then caches the result of [`InputFile::migrated_text`].
    pub(crate) old_format_text: Option<OnceLock<Option<String>>>,
    /// Represents the file in ids. It is BLAKE3 in hexadecimal, of the bytes or of a Python file's
    /// code.
    pub digest: String,
    /// For a solver's Python file: the digest of its code without comments and docstrings. The file
    /// counts as unchanged while this digest stays the same.
    pub code: Option<String>,
    /// A stamp under which the file is known to be unchanged, and when that was last confirmed.
    trusted: Mutex<Option<(FileStamp, Instant)>>,
    /// The digest of another version that may stand in for it. See [`InputFile::accept_as_it_is`].
    accepted: OnceLock<String>,
}

impl PartialEq for InputFile {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, self.kept, &self.digest) == (&other.name, other.kept, &other.digest)
    }
}

impl InputFile {
    /// The prefix in the `name` of a command's executable.
    pub const PROGRAM: &str = "program:";

    /// Makes a file whose digest is known. `content` is given if trialgrid reads the file itself.
    pub fn new(name: &str, path: PathBuf, digest: String, content: Option<Vec<u8>>) -> Self {
        let (kept, bytes) = (content.is_some(), content.unwrap_or_default());
        Self {
            name: name.to_owned(),
            path,
            kept,
            bytes,
            old_format_text: None,
            digest,
            code: None,
            trusted: Mutex::default(),
            accepted: OnceLock::new(),
        }
    }

    /// Returns the text as formats 1 and 2 decoded it, if the current decoder might give another.
    /// Stored trials were run on that text.
    pub(crate) fn migrated_text(&self) -> Option<&str> {
        let read = || crate::older_formats::decode_input_file(&unpack(&self.bytes).ok()?);
        self.old_format_text.as_ref()?.get_or_init(read).as_deref()
    }

    /// Returns the bytes from which to decode the file's text.
    pub(crate) fn text_bytes(&self) -> &[u8] {
        self.migrated_text().map_or(&self.bytes, str::as_bytes)
    }

    /// Digests a file that only programs read, without keeping its content.
    pub fn digested(name: &str, path: PathBuf) -> io::Result<Self> {
        let (file, stamp) = open(&path)?;
        let trusted = Mutex::new(stamp.is_settled().then(|| (stamp, Instant::now())));
        Ok(Self { trusted, ..Self::new(name, path, digest_of(file)?, None) })
    }

    /// Digests a Python file's code, without its comments and docstrings.
    pub fn digest_of_code(&self) -> io::Result<String> {
        digest_of_code(open(&self.path)?.0)
    }

    /// Returns the name by which messages refer to the file.
    pub fn shown(&self) -> String {
        match self.name.strip_prefix(Self::PROGRAM) {
            Some(program) if program.contains('/') => program.to_owned(),
            Some(program) => format!("{program} ({})", self.path.display()),
            None => self.name.clone(),
        }
    }

    /// Whether the file seems to be a script or an executable. Such a file is unlikely to be a
    /// command's output, and to ignore it would hide every later edit.
    pub fn looks_like_code(&self) -> bool {
        // 0o100 is the owner's permission to execute.
        let is_executable = self.path.metadata().is_ok_and(|file| file.mode() & 0o100 != 0);
        has_ending_of_code(&self.path) || (self.path.extension().is_none() && is_executable)
    }

    /// Checks that the file is unchanged, and returns its current stamp. Returns `None` if the file
    /// is gone or has changed.
    pub fn confirm(&self) -> Option<FileStamp> {
        let checked_at = Instant::now();
        let (file, stamp) = open(&self.path).ok()?;
        let mut trusted = self.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        let (is_settled, has_trusted_stamp) =
            (stamp.is_settled(), trusted.is_some_and(|known| known.0 == stamp));
        let has_same_content = || match (self.accepted.get(), &self.code) {
            (None, Some(code)) => digest_of_code(file).is_ok_and(|now| now == *code),
            (accepted, _) => {
                digest_of(file).is_ok_and(|now| now == *accepted.unwrap_or(&self.digest))
            }
        };
        if !has_trusted_stamp && !has_same_content() {
            return None;
        }
        // A fresh stamp is not trusted, as a further write could still get the same timestamp.
        *trusted = (has_trusted_stamp || is_settled).then_some((stamp, checked_at));
        Some(stamp)
    }

    /// Lets trials run with the file that is there now, such as another build of a program. The
    /// ids of the trials stay. Returns false if there is no file.
    pub fn accept_as_it_is(&self) -> bool {
        let digest = open(&self.path).and_then(|(file, _)| digest_of(file));
        digest.map(|digest| self.accepted.get_or_init(|| digest)).is_ok()
    }

    /// Like [`InputFile::confirm`], but skips the check if one succeeded after `moment`.
    pub fn confirm_since(&self, moment: Instant) -> Option<FileStamp> {
        let trusted = *self.trusted.lock().unwrap_or_else(PoisonError::into_inner);
        let recent = trusted.filter(|(_, confirmed)| *confirmed > moment);
        recent.map(|(stamp, _)| stamp).or_else(|| self.confirm())
    }
}

/// The metadata that changes whenever a file is written, even if the change is undone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStamp {
    inode: u64,
    size: u64,
    /// The `mtime`, in seconds and nanoseconds.
    modified: (i64, i64),
    /// The `ctime`: the last change of any kind, including permissions and links. No program can
    /// set it.
    pub touched: Duration,
}

impl FileStamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            touched: Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32),
        }
    }

    /// Hashes the stamp to a number that is never zero.
    pub fn key(self) -> u64 {
        let (seconds, nanoseconds) = self.modified;
        let parts = [self.size, seconds as u64, nanoseconds as u64, self.touched.as_nanos() as u64];
        parts.into_iter().fold(self.inode, derive).max(1)
    }

    /// Whether `chmod` or a new link would explain all that differs.
    pub fn is_only_touched_since(self, earlier: Self) -> bool {
        Self { touched: earlier.touched, ..self } == earlier
    }

    /// Whether the last change is so old that any later write will get another timestamp. Some file
    /// systems count only whole seconds.
    pub fn is_settled(self) -> bool {
        let resolution =
            Duration::from_millis(if self.touched.subsec_nanos() == 0 { 2_000 } else { 20 });
        SystemTime::UNIX_EPOCH.elapsed().is_ok_and(|now| now.abs_diff(self.touched) > resolution)
    }
}

/// Opens a regular file and takes its stamp. Opening, unlike `stat`, makes NFS refresh its cache.
fn open(path: &Path) -> io::Result<(File, FileStamp)> {
    // Without `O_NONBLOCK`, opening a named pipe would wait for a writer.
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is no regular file"));
    }
    Ok((file, FileStamp::of(&metadata)))
}

fn digest_of(file: File) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(file)?.finalize().to_hex().to_string())
}

fn digest_of_code(file: File) -> io::Result<String> {
    Ok(blake3::hash(&code_of(file)?).to_hex().to_string())
}

/// The code of a Python file, without its comments and docstrings.
pub fn code_of(mut file: File) -> io::Result<Vec<u8>> {
    let mut source = Vec::new();
    file.read_to_end(&mut source).map(|_| python_code(&source))
}

pub fn is_python(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "py")
}

/// Whether `path` is named like `python` or `python3.12`.
pub fn is_python_interpreter(path: &Path) -> bool {
    let version = path.file_name().and_then(|name| name.to_str()?.strip_prefix("python"));
    version.is_some_and(|version| version.is_empty() || version.starts_with(['2', '3']))
        && !is_python(path)
}

pub fn has_ending_of_code(path: &Path) -> bool {
    const ENDINGS: [&str; 11] =
        ["py", "sh", "bash", "r", "jl", "rb", "pl", "js", "lua", "m", "jar"];
    let ending = path.extension().unwrap_or_default();
    ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

pub fn has_ending_of_settings(path: &Path) -> bool {
    has_ending(path, &["cfg", "conf", "env", "gin", "ini", "json", "toml", "yaml", "yml"])
}

/// Whether `path` is named like a library or another file that a build makes.
pub fn has_ending_of_product(path: &Path) -> bool {
    has_ending(path, &["a", "class", "dll", "dylib", "jar", "o", "pyc", "so", "wasm"])
}

pub fn has_ending(path: &Path, endings: &[&str]) -> bool {
    path.extension().is_some_and(|actual| endings.iter().any(|ending| actual == *ending))
}

/// Where the program with the bare `name` is found on PATH.
pub fn find_on_path(name: &Path) -> Option<PathBuf> {
    let search_path = std::env::var_os("PATH").filter(|_| name.parent() == Some(Path::new("")))?;
    let places = std::env::split_paths(&search_path).filter(|place| place.is_absolute());
    places.map(|place| place.join(name)).find(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}
