//! Runs the trials that a journal lacks, across cores, and stores each as it ends.

mod execute;
mod progress;
mod schedule;
pub mod verify;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use progress::Progress;

use self::execute::{cpu_nanos, execute};
use self::schedule::Schedule;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{Control, Status};
use crate::store::{Batch, Index, Record};

/// A finished trial waits at most this long for the journal, and then this long for the disk.
const WRITE_PERIOD: Duration = Duration::from_millis(100);
const SYNC_PERIOD: Duration = Duration::from_secs(1);
/// Later failures are only counted; trials.csv has them all.
const FAILURES_SHOWN: usize = 50;

/// Runs the `wanted` slots on as many threads as rayon has, until `interrupt` is set. Returns how
/// many ran. `watch` sees the stored trials now and then; its error ends the run as an interrupt
/// would, and is returned once every finished trial is stored.
pub fn run(
    index: &mut Index<'_>,
    wanted: &[bool],
    watch: &mut dyn FnMut(&Index<'_>) -> Result<()>,
    interrupt: &AtomicBool,
) -> Result<u64> {
    watch(index)?;
    let mut appender = index.appender()?;
    let series = index.series.clone();
    let repetitions = index.plan.repetitions as usize;
    let schedule = Schedule::new(series.len(), repetitions);
    let work = Work { series: &series, repetitions, schedule, wanted, interrupt };
    let batches: Vec<Mutex<Batch>> =
        (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
    let mut progress = Progress::new(wanted.iter().filter(|&&wanted| wanted).count() as u64);
    let (failures, reports) = mpsc::channel::<String>();

    let mut store_until_done = || -> Result<u64> {
        let (mut spare, mut shown) = (Batch::default(), 0);
        let (mut last_sync, mut unsynced) = (Instant::now(), 0);
        let mut objection = Ok(());
        loop {
            let report = reports.recv_timeout(WRITE_PERIOD);
            for batch in &batches {
                spare.clear();
                std::mem::swap(&mut *lock(batch), &mut spare);
                let trials = appender.append(&spare, index)?;
                unsynced += trials;
                progress.advance(trials as u64);
            }
            if unsynced > 0 && last_sync.elapsed() >= SYNC_PERIOD {
                appender.sync()?;
                (last_sync, unsynced) = (Instant::now(), 0);
            }
            if objection.is_ok() {
                objection = watch(index);
                interrupt.fetch_or(objection.is_err(), Ordering::Relaxed);
            }
            if report == Err(RecvTimeoutError::Disconnected) {
                return appender.sync().and(objection).map(|()| progress.done());
            }
            for failure in report.into_iter().chain(reports.try_iter().take(10_000)) {
                shown += 1;
                if shown <= FAILURES_SHOWN {
                    progress.say(&failure);
                }
            }
        }
    };
    // A pool of its own, as this thread waits and may itself belong to the caller's pool.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(batches.len()).build();
    let pool = pool.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))?;
    pool.in_place_scope(|scope| {
        for batch in &batches {
            let (work, failures) = (&work, failures.clone());
            scope.spawn(move |_| work.work(batch, &failures));
        }
        drop(failures);
        // Work that cannot be stored would be lost, so it stops.
        store_until_done().inspect_err(|_| interrupt.store(true, Ordering::Relaxed))
    })
}

fn lock(batch: &Mutex<Batch>) -> MutexGuard<'_, Batch> {
    batch.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Work<'a> {
    series: &'a [Series<'a>],
    repetitions: usize,
    schedule: Schedule,
    wanted: &'a [bool],
    interrupt: &'a AtomicBool,
}

impl Work<'_> {
    fn work(&self, batch: &Mutex<Batch>, failures: &Sender<String>) {
        let control = Control { interrupt: self.interrupt, replay: None };
        // One reading of each clock ends a trial and starts the next.
        let (mut cpu, mut wall) = (cpu_nanos(), Instant::now());
        let slots = std::iter::from_fn(|| self.schedule.take()).filter(|&slot| self.wanted[slot]);
        for slot in slots.take_while(|_| !self.interrupt.load(Ordering::Relaxed)) {
            let series = self.series[slot / self.repetitions];
            let repetition = (slot % self.repetitions) as u32 + 1;
            let Some(outcome) = execute(series, repetition, control) else { return };
            if outcome.status == Status::Failed {
                let _ = failures.send(format!(
                    "failed: {}: {}",
                    series.describe(repetition),
                    outcome.error
                ));
            }
            let started = (cpu, wall);
            (cpu, wall) = (cpu_nanos(), Instant::now());
            let (cpu_nanos, wall_nanos) = (cpu - started.0, (wall - started.1).as_nanos() as u64);
            let record =
                Record { series: series.key(), repetition, outcome, cpu_nanos, wall_nanos };
            lock(batch).push(slot, record);
        }
    }
}
