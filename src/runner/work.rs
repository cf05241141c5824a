//! What each thread does: it takes the next trial, runs it and times it.
//!
//! After a quick trial on a worker, a thread borrows the next slots from the schedule and has its
//! host run them ahead, as a batch. It keeps the slots of those that have started, and gives the
//! others back. Each kept trial then goes the usual way, in order, and finds its result waiting in
//! the host. A host that is dismissed forgets those results, and the trials simply run again.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::crew::Crew;
use super::execute::execute;
use super::feed::Order;
use super::guard::{Guard, HeadStart, stamps_before};
use super::lane::Lane;
use super::lock;
use super::schedule::Schedule;
use crate::clock::Readings;
use crate::error::Error;
use crate::experiment::Series;
use crate::model::{Assignment, Control, Done, Halt, Spent, Status, Usage};
use crate::solvers::outside::{Host, Lead};
use crate::store::{Machine, Record};

const BATCH_TIME: Duration = Duration::from_millis(2);
const LARGEST_BATCH: usize = 128;

/// What the slots of a schedule stand for.
#[derive(Clone, Copy)]
pub enum Trials<'w, 'a> {
    /// Those of an index.
    Planned { series: &'w [Series<'a>], repetitions: usize },
    /// These grow while the threads work.
    Ordered(&'w RwLock<Vec<Order<'a>>>),
}

pub struct Work<'a, 't> {
    pub trials: Trials<'a, 't>,
    pub schedule: &'a Schedule<'a>,
    pub guard: Guard,
    pub crew: &'a Crew,
    /// That of the trials' own folders.
    pub folders: &'a Path,
    pub machine: Machine,
    pub interrupt: &'a AtomicBool,
}

/// What a thread has to tell the one that stores.
pub enum Report {
    FailedTrial(String),
    Warning(String),
    /// The trial in this slot, for whoever has ordered it. It may not be stored yet.
    Finished(usize, Box<Record>),
    /// The run cannot go on.
    Objection(Error),
}

impl Work<'_, '_> {
    pub fn work(&self, thread: usize, lane: &Mutex<Lane>, reports: &Sender<Report>) {
        let mut host = self.crew.host(thread);
        if let Err(Halt::Unable(error)) = self.run_trials(&mut host, lane, reports) {
            let _ = reports.send(Report::Objection(error));
            host.dismiss();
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
        let mut readings = Readings::now();
        let (mut started, mut batch_size) = (VecDeque::new(), 0);
        while !self.interrupt.load(Ordering::Relaxed) {
            if started.is_empty() && batch_size > 1 {
                started = self.start_batch(batch_size, host);
            }
            let next = started.pop_front().map(|(slot, head_start)| (slot, Some(head_start)));
            let Some((slot, head_start)) = next.or_else(|| Some((self.schedule.take()?, None)))
            else {
                break;
            };
            let (series, assignment) = self.trial(slot);
            let (repetition, is_outside) =
                (assignment.repetition, series.solver.traits.is_external());
            let done = match is_outside {
                true => self.guard.execute(series, &assignment, head_start, host)?,
                false => {
                    readings = Readings::now();
                    execute(series, &assignment, host)?
                }
            };
            let usage = match done.spent {
                Spent::ByProgram(usage) => usage,
                Spent::ByThread { until } => {
                    let from = std::mem::replace(&mut readings, until);
                    let wall = until.wall.saturating_sub(from.wall);
                    Usage { cpu: until.cpu - from.cpu, wall, peak_memory: None }
                }
            };
            let is_on_worker =
                series.solver.traits.has_worker() && matches!(done.spent, Spent::ByProgram(_));
            batch_size = if is_on_worker { fitting_batch(usage.wall) } else { 0 };
            self.report(series, repetition, &done, reports);
            let record = Record {
                series: series.key(),
                repetition,
                outcome: done.outcome,
                cpu_nanos: usage.cpu.as_nanos() as u64,
                wall_nanos: usage.wall.as_nanos() as u64,
                trace_seconds: done.trace_seconds,
                peak_memory: usage.peak_memory,
                machine: Some(self.machine),
            };
            if let Trials::Ordered(_) = self.trials {
                let _ = reports.send(Report::Finished(slot, Box::new(record.as_stored())));
            }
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

    fn trial(&self, slot: usize) -> (Series<'_>, Assignment<'_>) {
        let (series, repetition) = match self.trials {
            Trials::Planned { series, repetitions } => {
                (series[slot / repetitions], (slot % repetitions) as u32 + 1)
            }
            Trials::Ordered(orders) => orders.read().unwrap_or_else(PoisonError::into_inner)[slot],
        };
        let control = Control { interrupt: self.interrupt, replay: None };
        (series, series.assignment(repetition, control, self.folders))
    }

    /// Hands the next trials to the worker that has just been quick, as far as they are its own.
    /// Returns the slots of those that it has started.
    fn start_batch(&self, size: usize, host: &mut Host) -> VecDeque<(usize, HeadStart)> {
        let (mut loan, mut stamps) = (self.schedule.lend(), Vec::new());
        while stamps.len() < size
            && let Some(slot) = loan.take()
        {
            let (series, assignment) = self.trial(slot);
            // A trial that runs alone says what is wrong with its files.
            let Ok(own) = stamps_before(series) else { break };
            if !series.solver.solver.queue(&*series.instance.problem, &assignment, host) {
                break;
            }
            stamps.push(own);
        }
        let Lead { finished, started } = host.run_ahead(self.interrupt);
        let now = Instant::now();
        let head_start =
            |(place, stamps)| HeadStart { stamps, ended: (place < finished).then_some(now) };
        loan.keep(started).into_iter().zip(stamps.into_iter().enumerate().map(head_start)).collect()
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

/// How many trials like one that took `wall` make a batch.
fn fitting_batch(wall: Duration) -> usize {
    (BATCH_TIME.div_duration_f64(wall) as usize).min(LARGEST_BATCH)
}
