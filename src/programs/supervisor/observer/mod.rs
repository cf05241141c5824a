//! Records which paths a supervisor's programs use, so that a trial can be rerun when one of its
//! inputs changes. The supervisor is the helper process that starts the programs, and it has one
//! global [`Observer`].
//!
//! On Linux, seccomp's user notification reports each system call with a path to a thread of the
//! supervisor, and lets the call continue once that thread has looked at it. This sees whole
//! process trees and C code, needs no privileges, and leaves the programs unchanged. `seccomp`
//! installs the filter, and `calls` decodes each call. On other systems nothing is observed.

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod seccomp;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::messages::SeenPaths;
use crate::observed::{
    Found, PathAccess, PathChange, is_of_system, note_change, source_of_bytecode, without_steps_up,
};

/// Programs that have their work done by a service, in a container or on another machine, where it
/// cannot be observed.
const DELEGATING: [&str; 7] =
    ["apptainer", "docker", "kubectl", "podman", "singularity", "srun", "ssh"];
/// A file that is written again within about this time may keep its modification time.
const TICK_OF_FILE_TIMES: Duration = Duration::from_millis(21);

/// What one system call does with a path.
#[derive(Clone, Copy, Default)]
struct Use {
    reads: bool,
    runs: bool,
    /// The call reads the target of a symbolic link.
    resolves: bool,
    makes_link: bool,
    change: Option<PathChange>,
    /// Whatever the file held before is lost.
    discards: bool,
}

#[derive(Default)]
struct Observer {
    /// The log of changed paths that all supervisors share, and this supervisor's number in it.
    log: Option<(File, u32)>,
    /// The supervisor runs a worker, a program that stays alive for many trials.
    is_of_worker: bool,
    accesses: HashMap<PathBuf, PathAccess>,
    /// The folders that each process has listed. A worker and its forks count as one.
    listed: HashSet<(u32, PathBuf)>,
    /// Why nothing is observed at all.
    failure: Option<String>,
    /// Why some accesses of the current trial were missed.
    gap: Option<String>,
    /// Why the program cannot work while it is observed. The trial is then aborted.
    obstacle: Option<String>,
    /// The program has created a symbolic link, so the paths that it reads are also resolved.
    has_made_links: bool,
    /// The program has started git, so each call is checked for whether git made it.
    has_run_git: bool,
}

fn observer() -> MutexGuard<'static, Observer> {
    static OBSERVER: LazyLock<Mutex<Observer>> = LazyLock::new(Mutex::default);
    OBSERVER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Observes all programs that the calling thread starts from now on. This cannot be undone.
pub fn start(log: File, writer: u32, is_of_worker: bool) {
    *observer() = Observer { log: Some((log, writer)), is_of_worker, ..Observer::default() };
    #[cfg(target_os = "linux")]
    let started = seccomp::start();
    #[cfg(not(target_os = "linux"))]
    let started: Result<(), String> = Err("that takes Linux".to_owned());
    observer().failure = started.err();
}

/// Records that this supervisor does not observe its programs, for the reason `why`.
pub fn disable(why: String) {
    observer().failure = Some(why);
}

/// Forgets the last program, before the next one starts.
pub fn reset() {
    let mut observer = observer();
    observer.accesses.clear();
    observer.listed.clear();
    (observer.has_made_links, observer.has_run_git) = (false, false);
}

/// Returns the accesses since the last call, and forgets them.
pub fn take() -> SeenPaths {
    let mut observer = observer();
    let accesses = std::mem::take(&mut observer.accesses).into_values().collect();
    SeenPaths { accesses, gap: observer.gap.take().or_else(|| observer.failure.clone()) }
}

/// Returns why the program cannot work while it is observed, once that has been detected.
pub fn obstacle() -> Option<String> {
    observer().obstacle.clone()
}

#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
impl Observer {
    /// Records one use of the absolute `path`. `was_relative` says that `process` gave it as a
    /// relative path.
    fn note(&mut self, process: u32, path: &Path, was_relative: bool, path_use: Use) {
        // Scripts run git to note their version, and git then looks at every file of the project.
        // None of those is an input.
        let is_git =
            || std::fs::read(format!("/proc/{process}/comm")).is_ok_and(|name| name == b"git\n");
        if self.has_run_git && is_git() {
            return;
        }
        self.has_run_git |= path_use.runs && path.ends_with("git");
        self.has_made_links |= path_use.makes_link;
        // A link that the trial made itself is not an input, but the file that it leads to is.
        let target =
            (self.has_made_links && path_use.reads).then(|| path.canonicalize().ok()).flatten();
        if let Some(target) = target.filter(|target| target != path) {
            self.note_exact_path(process, &target, was_relative, path_use);
        }
        self.note_exact_path(process, path, was_relative, path_use);
    }

    /// Records the use of `path` itself, without following links.
    fn note_exact_path(&mut self, process: u32, path: &Path, was_relative: bool, path_use: Use) {
        let path = without_steps_up(path);
        // Python opens only the bytecode of an unchanged module, but the real input is its source.
        let path = source_of_bytecode(&path).filter(|_| path_use.change.is_none()).unwrap_or(path);
        if is_of_system(&path) {
            return;
        }
        let access = self.accesses.entry(path.clone()).or_insert_with(|| PathAccess {
            found: found_when_settled(&path, path_use),
            path: path.clone().into(),
            is_read: false,
            is_read_first: false,
            is_run: false,
            is_resolved: false,
            is_listed_by_relative_path: false,
            is_listed_again: false,
            change: None,
            digest_before_change: None,
        });
        // Creating a folder that already exists changes nothing.
        let is_folder = matches!(access.found, Found::Folder(_));
        let change = path_use.change.filter(|&kind| !is_folder || kind == PathChange::Overwritten);
        access.is_read_first |= path_use.reads && !path_use.discards && access.change.is_none();
        access.is_read |= path_use.reads;
        access.is_run |= path_use.runs;
        access.is_resolved |= path_use.resolves;
        // Only a change that is more drastic than the earlier ones is recorded and logged.
        if change > access.change {
            access.add_change(change);
            let log = self.log.as_ref().zip(change);
            if let Some(Err(error)) =
                log.map(|((log, writer), kind)| note_change(log, *writer, &path, kind))
            {
                self.gap = Some(format!("a temporary file cannot be written ({error})"));
            }
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path_use.runs && access.found != Found::Nothing && DELEGATING.contains(&&*name) {
            self.gap = Some(format!("it has `{name}` do part of its work"));
        }
        if is_folder && path_use.reads {
            // All processes of a worker count as one, under the number 0.
            let process = if self.is_of_worker { 0 } else { process };
            access.is_listed_by_relative_path |= was_relative;
            access.is_listed_again |= !self.listed.insert((process, path));
        }
    }
}

/// Returns what is at `path`. If that is a file which is about to be read and was written only just
/// now, this first waits until a further write would change its stamp (the metadata by which edits
/// are noticed).
fn found_when_settled(path: &Path, path_use: Use) -> Found {
    /// A file that is written all the time never settles, and the trial must still go on.
    const MOST_WAITS: usize = 5;
    let mut found = Found::at(path);
    let reads_old_content = path_use.reads && !path_use.discards;
    let waits = if reads_old_content { MOST_WAITS } else { 0 };
    for _ in 0..waits {
        if !matches!(found, Found::File(stamp) if !stamp.is_settled()) {
            break;
        }
        std::thread::sleep(TICK_OF_FILE_TIMES);
        found = Found::at(path);
    }
    found
}
