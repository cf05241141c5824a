//! Two small files from which `trialgrid status` answers without reading any trial.
//!
//! store/status.json says when the last run began, and what it has concluded. store/live.json says
//! what a run is doing right now. No result depends on either, so one that is missing or unreadable
//! is simply passed over.

use std::fs::{self, File};
use std::time::SystemTime;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{LOCK, RunNote, Store, atomic, manifest};
use crate::experiment::Plan;
use crate::git::abbreviated;

pub(super) const STATUS: &str = "store/status.json";
const LIVE: &str = "store/live.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunStatus {
    /// When the last run that added trials began, in seconds since 1970.
    pub started: u64,
    /// The experiment's revisions, or else the commit that its folder had then, with a `+` if files
    /// had been changed since.
    pub revision: String,
    pub failed: usize,
    /// The paragraphs of the conclusion, once the result files are written.
    pub conclusion: Vec<String>,
    /// The parameters of the cell that stands first, for the Python package.
    pub best: Option<serde_json::Map<String, serde_json::Value>>,
    /// Why no cell stands first, if none does.
    pub why_no_best: String,
}

/// A run as it stands at one moment.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LiveState {
    pub count: TrialCount,
    pub standings: Vec<Standing>,
    pub failed: usize,
    /// The cell of the trial that has failed last, and why it has.
    pub last_failure: Option<String>,
    pub running: Vec<RunningTrial>,
}

/// How far a run has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct TrialCount {
    pub done: u64,
    /// It is unknown while results decide how many trials run.
    pub total: Option<u64>,
    pub seconds_left: Option<f64>,
}

/// The first few cells of one problem, by their means so far.
#[derive(Clone, Serialize, Deserialize)]
pub struct Standing {
    pub problem: String,
    pub metric: String,
    /// Whether it is known which values are better. If not, the highest come first.
    pub has_direction: bool,
    pub cells: Vec<CellSoFar>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CellSoFar {
    pub label: String,
    pub mean: f64,
    /// The trials that make the mean, and those that have no value.
    pub trials: u64,
    pub without_value: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RunningTrial {
    pub id: String,
    pub label: String,
    pub seconds: f64,
    /// The last line of its log.
    pub last_line: String,
}

fn seconds_since_1970(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
}

impl Store {
    fn read_json<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(name)).ok()?).ok()
    }

    fn write_json(&self, name: &str, value: &impl Serialize) {
        let text = serde_json::to_string(value).expect("it is plain data");
        let _ = atomic::write(&self.folder.join(name), text);
    }

    /// For a directory of an earlier release, only the date is known, which is its manifest's.
    pub fn status(&self) -> RunStatus {
        self.read_json(STATUS).unwrap_or_else(|| {
            let written =
                self.folder.join(manifest::FILE).metadata().and_then(|file| file.modified());
            RunStatus { started: written.map_or(0, seconds_since_1970), ..RunStatus::default() }
        })
    }

    pub fn write_status(&self, status: &RunStatus) {
        self.write_json(STATUS, status);
    }

    /// Notes that a run of `plan` begins, and removes what a killed one has left.
    pub(super) fn note_start(&self, plan: &Plan, run: &RunNote) {
        let of_folder = |commit: &String| {
            format!("{}{}", abbreviated(commit), if run.modified { "+" } else { "" })
        };
        let revision = match plan.revisions().join(",") {
            names if names.is_empty() => run.commit.as_ref().map(of_folder).unwrap_or_default(),
            names => names,
        };
        let started = seconds_since_1970(SystemTime::now());
        self.write_status(&RunStatus { started, revision, ..RunStatus::default() });
        self.remove_live_state();
        self.folders().remove_running_logs();
    }

    pub fn live_state(&self) -> Option<LiveState> {
        self.read_json(LIVE)
    }

    pub fn write_live_state(&self, state: &LiveState) {
        self.write_json(LIVE, state);
    }

    pub fn remove_live_state(&self) {
        let _ = fs::remove_file(self.folder.join(LIVE));
    }

    /// Whether some trialgrid has opened the directory for writing.
    pub fn is_in_use(&self) -> bool {
        let is_locked =
            |lock: File| matches!(lock.try_lock_shared(), Err(fs::TryLockError::WouldBlock));
        File::open(self.folder.join(LOCK)).is_ok_and(is_locked)
    }

    /// Waits until nobody else is writing the result files, and keeps others from doing so while
    /// the returned file is open. A report of a running sweep then cannot replace the final one.
    pub fn lock_result_files(&self) -> Option<File> {
        File::open(self.folder.join("store")).ok().filter(|folder| folder.lock().is_ok())
    }
}
