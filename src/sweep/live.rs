//! Works out the state of a run that is going on. The run shows it on its terminal, and saves it
//! for `trialgrid status` and for the report.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use crate::analysis::provisional::Tally;
use crate::model::running_log;
use crate::report::live;
use crate::runner::{Backend, Threads, View, Viewer};
use crate::store::{Index, LiveState, RunningTrial, Store, TrialCount};
use crate::text::shown_lines;

/// The time for reading new trials, each time that a run draws its view.
const READING_TIME: Duration = Duration::from_millis(2);
/// The time for reading the trials of a run that keeps no state of its own.
const READING_TIME_OF_STORED: Duration = Duration::from_secs(1);
/// A log's last line is sought in this many bytes.
const END_OF_LOG: i64 = 2_000;

/// The backend that runs trials on this machine, and shows the view meanwhile.
pub fn viewed_threads(interrupt: &AtomicBool) -> Box<dyn Backend + '_> {
    Box::new(Threads::new(interrupt).viewed_by(LiveViewer::default()))
}

#[derive(Default)]
pub struct LiveViewer {
    /// The results directory that is being run, which changes as a tuning goes on, and its trials.
    tally: RefCell<(PathBuf, Tally)>,
}

impl Viewer for LiveViewer {
    fn view(
        &self,
        store: &Store,
        index: &Index<'_>,
        count: TrialCount,
        running: &[(usize, Duration)],
        (width, height): (usize, usize),
    ) -> View {
        let (folder, tally) = &mut *self.tally.borrow_mut();
        if *folder != store.folder {
            (*folder, *tally) = (store.folder.clone(), Tally::default());
        }
        tally.update(index, READING_TIME);
        let describe = |&(slot, time): &(usize, Duration)| {
            let (series, repetition) = index.trial(slot);
            let (id, solver) = (series.id(repetition), series.solver);
            let mut label = solver.display.clone().unwrap_or_else(|| solver.label.clone());
            if series.problem.instances.len() > 1 {
                label += &format!(" on {}", series.instance.name);
            } else if index.plan.problems.len() > 1 {
                label += &format!(" on {}", series.problem.label);
            }
            let last_line = last_line(&running_log(&index.folders.path, id)).unwrap_or_default();
            RunningTrial { id: id.to_string(), label, seconds: time.as_secs_f64(), last_line }
        };
        let state = LiveState {
            count,
            running: running.iter().map(describe).collect(),
            ..tally.state(index)
        };
        store.write_live_state(&state);
        View { lines: live::lines(&state, width, height), summary: live::leader(&state) }
    }
}

fn last_line(log: &Path) -> Option<String> {
    let (mut file, mut end) = (File::open(log).ok()?, Vec::new());
    // This fails for a shorter file, which is then read from its start.
    let _ = file.seek(SeekFrom::End(-END_OF_LOG));
    file.read_to_end(&mut end).ok()?;
    let end = String::from_utf8_lossy(&end);
    shown_lines(&console::strip_ansi_codes(&end)).last().map(|line| line.trim().to_owned())
}

/// Works out the state from the stored trials alone, as for a run on a cluster or one that has
/// stopped.
pub fn state_of_stored(index: &Index<'_>) -> LiveState {
    let mut tally = Tally::default();
    tally.update(index, READING_TIME_OF_STORED);
    // A stopping rule and a search run only a part of their plan.
    let has_total = index.plan.stop.is_none() && index.plan.listing.searched.is_none();
    let total = has_total.then(|| index.slots() as u64);
    LiveState {
        count: TrialCount { done: index.done() as u64, total, seconds_left: None },
        ..tally.state(index)
    }
}
