//! What each thread does: it takes the next trial, runs it and times it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::execute::execute;
use super::guard::Guard;
use super::lane::Lane;
use super::schedule::Schedule;
use crate::clock;
use crate::error::{Error, Result};
use crate::experiment::Series;
use crate::model::{Control, Status};
use crate::solvers::command;
use crate::store::Record;

pub struct Work<'a> {
    pub series: &'a [Series<'a>],
    pub repetitions: usize,
    pub schedule: Schedule<'a>,
    pub guard: Guard,
    pub interrupt: &'a AtomicBool,
}

/// What a thread has to tell the one that stores.
pub enum Report {
    FailedTrial(String),
    /// The run cannot go on.
    Objection(Error),
}

pub fn lock(lane: &Mutex<Lane>) -> MutexGuard<'_, Lane> {
    lane.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Work<'_> {
    pub fn work(&self, lane: &Mutex<Lane>, reports: &Sender<Report>) {
        if let Err(error) = self.run_trials(lane, reports) {
            let _ = reports.send(Report::Objection(error));
        }
        command::dismiss_keeper();
    }

    fn run_trials(&self, lane: &Mutex<Lane>, reports: &Sender<Report>) -> Result<()> {
        let control = Control { interrupt: self.interrupt, replay: None };
        // One reading of each clock ends a trial and starts the next.
        let (mut cpu, mut wall) = (clock::cpu_time(), clock::now());
        let slots = std::iter::from_fn(|| self.schedule.take());
        for slot in slots.take_while(|_| !self.interrupt.load(Ordering::Relaxed)) {
            let series = self.series[slot / self.repetitions];
            let repetition = (slot % self.repetitions) as u32 + 1;
            let is_command = series.solver.traits.external;
            let outcome = match is_command {
                true => self.guard.execute(series, repetition, control)?,
                false => execute(series, repetition, control),
            };
            let Some(outcome) = outcome else { break };
            if outcome.status == Status::Failed {
                let failure = format!("failed: {}: {}", series.describe(repetition), outcome.error);
                let _ = reports.send(Report::FailedTrial(failure));
            }
            let (cpu_before, wall_before) = (cpu, wall);
            (cpu, wall) = (clock::cpu_time(), clock::now());
            let usage = command::take_usage().unwrap_or(command::Usage {
                cpu: cpu - cpu_before,
                wall: wall.saturating_sub(wall_before),
            });
            let record = Record {
                series: series.key(),
                repetition,
                outcome,
                cpu_nanos: usage.cpu.as_nanos() as u64,
                wall_nanos: usage.wall.as_nanos() as u64,
                trace_seconds: Vec::new(),
            };
            let mut lane = lock(lane);
            if is_command {
                lane.hold(slot, record);
                lane.release(self.interrupt);
            } else {
                lane.batch.push(slot, record);
            }
        }
        Ok(())
    }
}
