//! The digests of files. Each version of a file is read once, however many trials use it.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use super::{Digest, digest_of, shortened};
use crate::model::{Stamp, code_of, is_python};
use crate::secrets::{Secrets, is_file_of_variables};

/// A thread that needs a digest which another is working out waits for that one alone.
type Known = Arc<OnceLock<Option<Digest>>>;

fn entry(path: &Path, stamp: u64) -> Known {
    static ALL: LazyLock<Mutex<HashMap<PathBuf, (u64, Known)>>> = LazyLock::new(Mutex::default);
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    match all.get(path) {
        Some((known_stamp, known)) if *known_stamp == stamp => known.clone(),
        _ => all.entry(path.to_owned()).insert_entry((stamp, Known::default())).get().1.clone(),
    }
}

/// Takes a stored digest for true while the file has the stamp with that key.
pub fn remember(path: &Path, stamp: u64, digest: Option<Digest>) {
    entry(path, stamp).get_or_init(|| digest);
}

/// The digest of the file that has `stamp`, and the key of that stamp if a later edit is sure to
/// change it. A file that cannot be read has no digest.
pub fn of_file(path: &Path, stamp: Stamp) -> (Option<Digest>, u64) {
    match stamp.is_settled() {
        true => (*entry(path, stamp.key()).get_or_init(|| read(path)), stamp.key()),
        false => (read(path), 0),
    }
}

fn read(path: &Path) -> Option<Digest> {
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
