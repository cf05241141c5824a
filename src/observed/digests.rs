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

/// The cache's slot for one version of a file. A thread that needs a digest which another thread is
/// computing blocks on this slot, and not on the whole cache.
type DigestSlot = Arc<OnceLock<Option<InputDigest>>>;

/// Returns the slot for the version of `path` whose stamp has the key `stamp_key`. It replaces the
/// slot of any other version.
fn slot_for(path: &Path, stamp_key: u64) -> DigestSlot {
    static SLOTS: LazyLock<Mutex<HashMap<PathBuf, (u64, DigestSlot)>>> =
        LazyLock::new(Mutex::default);
    let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    match slots.get(path) {
        Some((known_key, slot)) if *known_key == stamp_key => slot.clone(),
        _ => slots
            .entry(path.to_owned())
            .insert_entry((stamp_key, DigestSlot::default()))
            .get()
            .1
            .clone(),
    }
}

/// Puts a digest from stored results into the cache. It is trusted for as long as the file's stamp
/// has the key `stamp_key`.
pub fn remember(path: &Path, stamp_key: u64, digest: Option<InputDigest>) {
    slot_for(path, stamp_key).get_or_init(|| digest);
}

/// Returns the digest of the file, whose current stamp is `stamp`, and the key of that stamp. The
/// key is zero if the file was written so recently that another edit might leave the stamp
/// unchanged. A file that cannot be read has no digest.
pub fn of_file(path: &Path, stamp: FileStamp) -> (Option<InputDigest>, u64) {
    match stamp.is_settled() {
        true => (*slot_for(path, stamp.key()).get_or_init(|| hash_file(path)), stamp.key()),
        false => (hash_file(path), 0),
    }
}

/// Reads and hashes a file. Only the code of a Python file counts, and a `.env` file counts without
/// its secrets, so that neither an edited comment nor a new password reruns a trial.
pub(super) fn hash_file(path: &Path) -> Option<InputDigest> {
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
