//! Runs the trials that a journal lacks, across cores, and stores each as it ends.

mod crew;
mod execute;
mod feed;
mod guard;
mod isolation;
mod lane;
mod observing;
mod progress;
mod schedule;
mod shared_files;
mod spot_checks;
pub mod verify;
pub mod verify_table;
mod work;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use crew::Crew;
pub use execute::show_only_the_first_panic;
pub use feed::{Feeder, Order, run_fed};
pub use progress::Progress;
pub use schedule::Wanted;

use self::lane::Lane;
use self::schedule::Schedule;
use self::work::{Report, Trials, Work};
use crate::error::{Error, Result};
use crate::store::{Appender, Batch, Index, Machine, Record};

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
    let turns = index.plan.takes_turns().then(|| schedule::in_turns(index, wanted));
    let wanted = match (wanted, &turns) {
        (_, None) => wanted,
        (Wanted::Listed(_), Some(slots)) => Wanted::Listed(slots),
        (_, Some(slots)) => Wanted::InTurns(slots),
    };
    let (series, repetitions) = (&index.series.clone(), index.plan.repetitions as usize);
    let shift = Shift {
        trials: Trials::Planned { series, repetitions },
        schedule: &Schedule::new(wanted, repetitions),
        threads: crew.size().min(count),
        expected: count as u64,
        folders: &index.folders.resolved(),
        crew,
        interrupt,
    };
    let appender = index.appender()?;
    shift.run(Watched { index, watch }, appender)
}

/// Where finished trials go.
trait Ledger {
    /// Returns how many trials `batch` has.
    fn store(&mut self, batch: &Batch, appender: &mut Appender) -> Result<usize>;

    /// Called now and then. Its error ends the run as an interrupt would.
    fn look(&mut self, progress: &mut Progress) -> Result<()>;

    /// For a trial that was ordered, as soon as it has finished.
    fn note(&mut self, _slot: usize, _record: Record) {}
}

struct Watched<'i, 'w, 'a> {
    index: &'i mut Index<'a>,
    watch: Watch<'w>,
}

impl Ledger for Watched<'_, '_, '_> {
    fn store(&mut self, batch: &Batch, appender: &mut Appender) -> Result<usize> {
        self.index.append(batch, appender)
    }

    fn look(&mut self, _: &mut Progress) -> Result<()> {
        (self.watch)(self.index)
    }
}

/// Some threads, from their first trial to their last.
struct Shift<'w, 'a> {
    trials: Trials<'w, 'a>,
    schedule: &'w Schedule<'w>,
    threads: usize,
    /// About how many trials they will run.
    expected: u64,
    folders: &'w Path,
    crew: &'w Crew,
    interrupt: &'w AtomicBool,
}

impl Shift<'_, '_> {
    fn run(self, ledger: impl Ledger, appender: Appender) -> Result<u64> {
        let Self { trials, schedule, threads, expected, folders, crew, interrupt } = self;
        let lanes: Vec<Mutex<Lane>> =
            (0..threads).map(|_| Mutex::new(Lane::new(schedule.wanted()))).collect();
        let (machine, expected_of_each) = (Machine::here(threads), expected / threads as u64);
        let work = Work { trials, schedule, expected_of_each, crew, folders, machine, interrupt };
        let (reporter, reports) = mpsc::channel();
        let progress = Progress::new(expected);
        let storer = Storer { ledger, appender, lanes: &lanes, progress, interrupt };
        // A pool of its own, as this thread waits and may itself belong to the caller's pool.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
        let ran = pool.in_place_scope(|scope| {
            for (thread, lane) in lanes.iter().enumerate() {
                let (work, reporter) = (&work, reporter.clone());
                scope.spawn(move |_| work.work(thread, lane, &reporter));
            }
            drop(reporter);
            // Work that cannot be stored would be lost, so it stops.
            let stored = storer.store_until_done(&reports);
            stored.inspect_err(|_| interrupt.store(true, Ordering::Relaxed))
        })?;
        match crew.programs.must_start_again() {
            true => {
                Err(Error::Failed("some stored trials must run again; repeat the command".into()))
            }
            false => Ok(ran),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The thread that writes the journal and talks to the user.
struct Storer<'s, L> {
    ledger: L,
    appender: Appender,
    lanes: &'s [Mutex<Lane>],
    progress: Progress,
    interrupt: &'s AtomicBool,
}

impl<L: Ledger> Storer<'_, L> {
    fn store_until_done(mut self, reports: &Receiver<Report>) -> Result<u64> {
        let (mut spare, mut failures, mut objection) = (Batch::default(), 0, None);
        // The first look comes at once, as it may be what gives the threads their work.
        let (mut last_sync, mut patience) = (Instant::now(), Duration::ZERO);
        loop {
            let first = reports.recv_timeout(patience);
            let threads_have_ended = matches!(first, Err(RecvTimeoutError::Disconnected));
            for report in first.into_iter().chain(reports.try_iter().take(10_000)) {
                match report {
                    Report::Objection(error) => objection = objection.or(Some(error)),
                    Report::FailedTrial(failure) if failures < FAILURES_SHOWN => {
                        failures += 1;
                        self.progress.say(&failure);
                    }
                    Report::FailedTrial(_) => {}
                    Report::Finished(slot, record) => self.ledger.note(slot, *record),
                    Report::Warning(warning) => self.progress.say(&format!("warning: {warning}")),
                }
            }
            if threads_have_ended {
                self.lanes.iter().for_each(|lane| lock(lane).shorten_hold());
            }
            let last_release = self.store_finished(&mut spare)?;
            if last_sync.elapsed() >= SYNC_PERIOD {
                self.appender.sync()?;
                last_sync = Instant::now();
            }
            self.interrupt.fetch_or(objection.is_some(), Ordering::Relaxed);
            objection = objection.or(self.ledger.look(&mut self.progress).err());
            self.interrupt.fetch_or(objection.is_some(), Ordering::Relaxed);
            patience = WRITE_PERIOD;
            match last_release {
                _ if !threads_have_ended => {}
                Some(due) => std::thread::sleep(due.saturating_duration_since(Instant::now())),
                None => {
                    self.appender.sync()?;
                    return objection.map_or(Ok(self.progress.done()), Err);
                }
            }
        }
    }

    /// Returns when the last trial that is held back will be due.
    fn store_finished(&mut self, spare: &mut Batch) -> Result<Option<Instant>> {
        let mut due = Vec::new();
        for lane in self.lanes {
            spare.clear();
            let mut lane = lock(lane);
            lane.release(self.interrupt);
            due.extend(lane.last_release());
            std::mem::swap(&mut lane.batch, spare);
            drop(lane);
            let trials = self.ledger.store(spare, &mut self.appender)?;
            self.progress.advance(trials as u64);
        }
        Ok(due.into_iter().max())
    }
}
