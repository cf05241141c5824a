//! The hidden file that a writer fills before it takes the place of its target.
//!
//! Each writer has a draft of its own, and holds a lock on it. The system releases that lock when
//! the writer dies, so a draft without a lock can be removed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use crate::rng::derive;

const PREFIX: &str = ".trialgrid-";
const SUFFIX: &str = ".draft";
/// A directory is searched for abandoned drafts at most once in this time. Otherwise, to write
/// thousands of files would list it thousands of times.
const SEARCH_PERIOD: Duration = Duration::from_secs(1);
/// A shared file system may hide other machines' locks, so their drafts are removed only at this
/// age.
const FOREIGN_AGE: Duration = Duration::from_secs(24 * 60 * 60);

/// How the names of this machine's drafts begin.
static OWN_PREFIX: LazyLock<String> = LazyLock::new(|| {
    let mut name = [0u8; 256];
    // SAFETY: the call writes no more than the length that it is given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    format!("{PREFIX}{:08x}-", crc32fast::hash(&name))
});

/// Makes a new draft in `folder`. It is locked for as long as the file stays open.
pub fn create(folder: &Path) -> io::Result<(File, PathBuf)> {
    loop {
        let path = folder.join(new_name());
        let file = match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            other => other?,
        };
        // Until the file is locked, another process may take it for abandoned and remove it. That
        // cannot happen where the file system has no locks.
        let is_taken = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        if !is_taken && path.try_exists()? {
            return Ok((file, path));
        }
        let _ = fs::remove_file(&path);
    }
}

fn new_name() -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    // Processes in different containers may have the same id.
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let writer = derive(now, std::process::id().into());
    format!("{}{:016x}{SUFFIX}", *OWN_PREFIX, derive(writer, COUNT.fetch_add(1, Ordering::Relaxed)))
}

/// Removes the drafts of dead writers from `folder`. A draft that cannot be removed does no harm.
pub fn remove_abandoned(folder: &Path) {
    if !is_due(folder) {
        return;
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) {
            let _ = remove_if_abandoned(&entry.path(), name.starts_with(&*OWN_PREFIX));
        }
    }
}

fn is_due(folder: &Path) -> bool {
    static SEARCHED: Mutex<Vec<(PathBuf, Instant)>> = Mutex::new(Vec::new());
    let mut searched = SEARCHED.lock().unwrap_or_else(PoisonError::into_inner);
    searched.retain(|(_, when)| when.elapsed() < SEARCH_PERIOD);
    let is_due = searched.iter().all(|(path, _)| path != folder);
    searched.extend(is_due.then(|| (folder.to_owned(), Instant::now())));
    is_due
}

fn remove_if_abandoned(path: &Path, is_of_this_machine: bool) -> io::Result<()> {
    // Something else may have the name of a draft, so no link is followed and no pipe waited for.
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    let age = file.metadata()?.modified()?.elapsed().unwrap_or_default();
    if (is_of_this_machine || age > FOREIGN_AGE) && file.try_lock_shared().is_ok() {
        fs::remove_file(path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_drafts_of_dead_writers_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let (_lock, living) = create(folder.path()).unwrap();
        let plant = |name: &str, age: Duration| {
            let path = folder.path().join(name);
            File::create(&path).unwrap().set_modified(SystemTime::now() - age).unwrap();
            path
        };
        let dead = plant(&new_name(), Duration::ZERO);
        let foreign = plant(".trialgrid-elsewhere-1.draft", Duration::ZERO);
        let old_and_foreign = plant(".trialgrid-elsewhere-2.draft", 2 * FOREIGN_AGE);
        let users_own = plant(".notes.draft", 2 * FOREIGN_AGE);
        remove_abandoned(folder.path());
        let paths = [living, dead, foreign, old_and_foreign, users_own];
        assert_eq!(paths.map(|path| path.exists()), [true, false, true, false, true]);
    }
}
