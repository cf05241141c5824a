//! Reports on a sweep while it is running.
//!
//! The journal is only ever appended to, so an index of it is one consistent state, whatever the
//! run adds meanwhile. All files of a snapshot are made from one such index. The manifest is left
//! as it is, and so goes on saying that the result files are not final.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use super::live::state_of_stored;
use super::provenance::provenance;
use super::publish::{Published, write_result_files};
use crate::analysis::adaptive::Follower;
use crate::analysis::{analyse, gather};
use crate::error::Result;
use crate::experiment::Plan;
use crate::report::{self, Provenance};
use crate::runner::count_in_words;
use crate::store::{Index, Manifest, Store};
use crate::text::{TERMINAL_WIDTH, local_time};

/// The report of a running sweep is written again at most this often.
const PERIOD: Duration = Duration::from_secs(5);
/// After that, the sweep goes on for this many times as long as the writing took.
const PAUSE_FACTOR: u32 = 50;
/// About the time that a report takes for each trial.
const TIME_FOR_TRIAL: Duration = Duration::from_micros(2);

/// Writes the result files of the trials in `index` into `folder`.
pub fn write(
    store: &Store,
    index: Index<'_>,
    manifest: &Manifest,
    folder: &Path,
) -> Result<Published> {
    let provenance = with_view(store, &index, manifest);
    write_result_files(index, manifest, provenance, folder)
}

/// Adds the view of the run to what the report says about it, if the run is going on.
fn with_view(store: &Store, index: &Index<'_>, manifest: &Manifest) -> Provenance {
    let view = || {
        let state = store.live_state().unwrap_or_else(|| state_of_stored(index));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let lines = report::live::lines(&state, TERMINAL_WIDTH, usize::MAX);
        format!("At {}: {}\n{}", local_time(now), count_in_words(state.count), lines.join("\n"))
    };
    Provenance { live_view: store.is_in_use().then(view), ..provenance(store, manifest, index) }
}

/// Does `work`, which runs trials of `plan`, and meanwhile keeps report.html up to date.
pub fn refreshing_report<T>(
    store: &Store,
    plan: &Plan,
    manifest: &Manifest,
    work: impl FnOnce() -> T,
) -> T {
    std::thread::scope(|scope| {
        // Nothing is sent: the thread ends when the sender is dropped.
        let (_working, work_ended) = mpsc::channel::<()>();
        // Writing a report would disturb trials that are timed one at a time.
        if !plan.runs_one_at_a_time() {
            scope.spawn(move || {
                let (mut last_written, mut cost) = (Instant::now(), Duration::ZERO);
                while work_ended.recv_timeout(PERIOD) == Err(RecvTimeoutError::Timeout) {
                    let trials = store.live_state().map_or(0, |state| state.count.done);
                    let expected_cost = cost.max(TIME_FOR_TRIAL.mul_f64(trials as f64));
                    if last_written.elapsed() >= PAUSE_FACTOR * expected_cost {
                        let began = Instant::now();
                        // The final report says what is wrong, if anything is.
                        let _ = write_page(store, plan, manifest);
                        (last_written, cost) = (Instant::now(), began.elapsed());
                    }
                }
            });
        }
        work()
    })
}

fn write_page(store: &Store, plan: &Plan, manifest: &Manifest) -> Result<()> {
    let _lock = store.lock_result_files();
    let mut index = store.index(plan)?;
    let provenance = with_view(store, &index, manifest);
    Follower::restrict(&mut index)?;
    let analysis = analyse(gather(&index, manifest)?);
    report::write_page(&analysis, &provenance, &store.folder)
}
