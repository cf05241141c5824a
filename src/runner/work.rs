//! What each thread does: it takes the next trial, runs it and times it.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::crew::Crew;
use super::execute::execute;
use super::guard::Guard;
use super::lane::Lane;
use super::schedule::Schedule;
use crate::clock;
use crate::error::Error;
use crate::experiment::Series;
use crate::model::{Control, Done, Halt, Status, Usage};
use crate::solvers::outside::Host;
use crate::store::Record;

pub struct Work<'a> {
    pub series: &'a [Series<'a>],
    pub repetitions: usize,
    pub schedule: Schedule<'a>,
    pub guard: Guard,
    pub crew: &'a Crew,
    /// That of the trials' own folders.
    pub folders: &'a Path,
    pub interrupt: &'a AtomicBool,
}

/// What a thread has to tell the one that stores.
pub enum Report {
    FailedTrial(String),
    Warning(String),
    /// The run cannot go on.
    Objection(Error),
}

pub fn lock(lane: &Mutex<Lane>) -> MutexGuard<'_, Lane> {
    lane.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Work<'_> {
    pub fn work(&self, thread: usize, lane: &Mutex<Lane>, reports: &Sender<Report>) {
        let mut host = self.crew.host(thread);
        if let Err(Halt::Unable(error)) = self.run_trials(&mut host, lane, reports) {
            let _ = reports.send(Report::Objection(error));
        }
        // Only as it ends does an idle keeper tell whether the signal has reached it too.
        if self.interrupt.load(Ordering::Relaxed) {
            host.dismiss();
        }
    }

    fn run_trials(
        &self,
        host: &mut Host,
        lane: &Mutex<Lane>,
        reports: &Sender<Report>,
    ) -> Result<(), Halt> {
        let control = Control { interrupt: self.interrupt, replay: None };
        // One reading of each clock ends a trial and starts the next.
        let (mut cpu, mut wall) = (clock::cpu_time(), clock::now());
        let slots = std::iter::from_fn(|| self.schedule.take());
        for slot in slots.take_while(|_| !self.interrupt.load(Ordering::Relaxed)) {
            let series = self.series[slot / self.repetitions];
            let repetition = (slot % self.repetitions) as u32 + 1;
            let assignment = series.assignment(repetition, control, self.folders);
            let is_outside = series.solver.traits.external;
            let done = match is_outside {
                true => self.guard.execute(series, &assignment, host)?,
                false => execute(series, &assignment, host)?,
            };
            let (cpu_before, wall_before) = (cpu, wall);
            (cpu, wall) = (clock::cpu_time(), clock::now());
            self.report(series, repetition, &done, reports);
            let own = Usage { cpu: cpu - cpu_before, wall: wall.saturating_sub(wall_before) };
            let usage = done.usage.unwrap_or(own);
            let record = Record {
                series: series.key(),
                repetition,
                outcome: done.outcome,
                cpu_nanos: usage.cpu.as_nanos() as u64,
                wall_nanos: usage.wall.as_nanos() as u64,
                trace_seconds: done.trace_seconds,
            };
            let mut lane = lock(lane);
            if is_outside {
                lane.hold(slot, record);
                lane.release(self.interrupt);
            } else {
                lane.batch.push(slot, record);
            }
        }
        Ok(())
    }

    fn report(&self, series: Series<'_>, repetition: u32, done: &Done, reports: &Sender<Report>) {
        if done.outcome.status == Status::Failed {
            let (trial, error) = (series.describe(repetition), &done.outcome.error);
            let _ = reports.send(Report::FailedTrial(format!("failed: {trial}: {error}")));
        }
        let warnings = done.remarks.iter().map(|own| format!("{} {own}", series.solver.name));
        for warning in warnings.filter(|warning| self.crew.is_news(warning)) {
            let _ = reports.send(Report::Warning(warning));
        }
    }
}
