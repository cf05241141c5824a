//! Computes the digests of input files, with a cache for the whole process, so that each version of
//! a file is read once however many trials use it.
//!
//! A version is recognised by the file's [`FileStamp`], the metadata that changes when the file is
//! edited. The stamp's key is a hash of that metadata.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use super::{InputDigest, digest_of, shortened};
use crate::model::{FileStamp, code_of, is_python};
use crate::secrets::{Secrets, is_file_of_variables};

/// The cache's cell for one version of a file. A thread that needs a digest which another thread is
/// computing blocks on this cell, and not on the whole cache.
type DigestCell = Arc<OnceLock<Option<InputDigest>>>;

/// Returns the cell for the version of `path` whose stamp has the key `stamp`. It replaces the cell
/// of any other version.
fn entry(path: &Path, stamp: u64) -> DigestCell {
    static ALL: LazyLock<Mutex<HashMap<PathBuf, (u64, DigestCell)>>> =
        LazyLock::new(Mutex::default);
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    match all.get(path) {
        Some((known_stamp, known)) if *known_stamp == stamp => known.clone(),
        _ => {
            all.entry(path.to_owned()).insert_entry((stamp, DigestCell::default())).get().1.clone()
        }
    }
}

/// Puts a digest from stored results into the cache. It is trusted for as long as the file's stamp
/// has the key `stamp`.
pub fn remember(path: &Path, stamp: u64, digest: Option<InputDigest>) {
    entry(path, stamp).get_or_init(|| digest);
}

/// Returns the digest of the file, whose current stamp is `stamp`, and the key of that stamp. The
/// key is zero if the file was written so recently that another edit might leave the stamp
/// unchanged. A file that cannot be read has no digest.
pub fn of_file(path: &Path, stamp: FileStamp) -> (Option<InputDigest>, u64) {
    match stamp.is_settled() {
        true => (*entry(path, stamp.key()).get_or_init(|| read(path)), stamp.key()),
        false => (read(path), 0),
    }
}

/// Reads and hashes a file. Only the code of a Python file counts, and a `.env` file counts without
/// its secrets.
fn read(path: &Path) -> Option<InputDigest> {
    let file = File::open(path).ok()?;
    if is_python(path) {
        return code_of(file).ok().map(|code| digest_of(&code));
    }
    if is_file_of_variables(path) {
        return std::fs::read(path)
            .ok()
            .map(|text| digest_of(&Secrets::default().remove_all(&text)));
    }
    Some(shortened(blake3::Hasher::new().update_reader(file).ok()?.finalize()))
}
