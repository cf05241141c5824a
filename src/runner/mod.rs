//! Runs the trials that a journal lacks, across cores, and stores each as it ends.

mod crew;
mod execute;
mod guard;
mod lane;
mod progress;
mod schedule;
pub mod verify;
pub mod verify_table;
mod work;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use crew::Crew;
pub use progress::Progress;
pub use schedule::Wanted;

use self::lane::Lane;
use self::schedule::Schedule;
use self::work::{Report, Work};
use crate::error::{Error, Result};
use crate::store::{Appender, Batch, Index, Machine};

/// A finished trial waits at most this long for the journal, and then this long for the disk.
const WRITE_PERIOD: Duration = Duration::from_millis(100);
const SYNC_PERIOD: Duration = Duration::from_secs(1);
/// Later failures are only counted; trials.csv has them all.
const FAILURES_SHOWN: usize = 50;

/// Sees the stored trials now and then. Its error ends the run as an interrupt would.
pub type Watch<'w> = &'w mut dyn FnMut(&Index<'_>) -> Result<()>;

/// Runs the `wanted` slots on as many threads as `crew` is made for, until `interrupt` is set.
/// Returns how many ran. An error of `watch`, or about a changed input, is returned once every
/// finished trial is stored.
pub fn run(
    index: &mut Index<'_>,
    wanted: Wanted<'_>,
    watch: Watch<'_>,
    crew: &Crew,
    interrupt: &AtomicBool,
) -> Result<u64> {
    watch(index)?;
    let count = wanted.count();
    if count == 0 {
        return Ok(0);
    }
    let series = index.series.clone();
    let repetitions = index.plan.repetitions as usize;
    let schedule = Schedule::new(wanted, repetitions);
    let (guard, folders) = (Default::default(), &index.folders.resolved());
    let lanes: Vec<Mutex<Lane>> =
        (0..crew.size().min(count)).map(|_| Mutex::new(Lane::new(wanted))).collect();
    let (series, machine) = (&series, Machine::here(lanes.len()));
    let work = Work { series, repetitions, schedule, guard, crew, folders, machine, interrupt };
    let (reporter, reports) = mpsc::channel();
    let storer = Storer {
        appender: index.appender()?,
        index,
        lanes: &lanes,
        progress: Progress::new(count as u64),
        interrupt,
    };
    // A pool of its own, as this thread waits and may itself belong to the caller's pool.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(lanes.len()).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
    pool.in_place_scope(|scope| {
        for (thread, lane) in lanes.iter().enumerate() {
            let (work, reporter) = (&work, reporter.clone());
            scope.spawn(move |_| work.work(thread, lane, &reporter));
        }
        drop(reporter);
        // Work that cannot be stored would be lost, so it stops.
        let stored = storer.store_until_done(&reports, watch);
        stored.inspect_err(|_| interrupt.store(true, Ordering::Relaxed))
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The thread that writes the journal and talks to the user.
struct Storer<'s, 'a> {
    index: &'s mut Index<'a>,
    appender: Appender,
    lanes: &'s [Mutex<Lane>],
    progress: Progress,
    interrupt: &'s AtomicBool,
}

impl Storer<'_, '_> {
    fn store_until_done(mut self, reports: &Receiver<Report>, watch: Watch<'_>) -> Result<u64> {
        let (mut spare, mut failures, mut objection) = (Batch::default(), 0, None);
        let mut last_sync = Instant::now();
        loop {
            let first = reports.recv_timeout(WRITE_PERIOD);
            let threads_have_ended = matches!(first, Err(RecvTimeoutError::Disconnected));
            for report in first.into_iter().chain(reports.try_iter().take(10_000)) {
                match report {
                    Report::Objection(error) => objection = objection.or(Some(error)),
                    Report::FailedTrial(failure) if failures < FAILURES_SHOWN => {
                        failures += 1;
                        self.progress.say(&failure);
                    }
                    Report::FailedTrial(_) => {}
                    Report::Warning(warning) => self.progress.say(&format!("warning: {warning}")),
                }
            }
            let next_release = self.store_finished(&mut spare)?;
            if last_sync.elapsed() >= SYNC_PERIOD {
                self.appender.sync()?;
                last_sync = Instant::now();
            }
            objection = objection.or_else(|| watch(self.index).err());
            self.interrupt.fetch_or(objection.is_some(), Ordering::Relaxed);
            match next_release {
                _ if !threads_have_ended => {}
                Some(due) => std::thread::sleep(due.saturating_duration_since(Instant::now())),
                None => {
                    self.appender.sync()?;
                    return objection.map_or(Ok(self.progress.done()), Err);
                }
            }
        }
    }

    /// Returns when the next trial that is held back will be due.
    fn store_finished(&mut self, spare: &mut Batch) -> Result<Option<Instant>> {
        let mut due = Vec::new();
        for lane in self.lanes {
            spare.clear();
            let mut lane = lock(lane);
            lane.release(self.interrupt);
            due.extend(lane.next_release());
            std::mem::swap(&mut lane.batch, spare);
            drop(lane);
            let trials = self.index.append(spare, &mut self.appender)?;
            self.progress.advance(trials as u64);
        }
        Ok(due.into_iter().min())
    }
}
