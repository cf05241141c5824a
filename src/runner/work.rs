//! What each thread does: it takes the next trial, runs it and times it.
//!
//! After a quick trial on a worker, a thread borrows the next slots from the schedule and has its
//! pool run them ahead, as a batch. It keeps the slots of those that have started, and gives the
//! others back. Each kept trial then goes the usual way, in order, and finds its result waiting in
//! the pool. A pool that is dismissed forgets those results, and the trials simply run again.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, PoisonError, RwLock};
use std::time::{Duration, Instant};

use super::crew::{Crew, ThreadState};
use super::execute::execute;
use super::feed::Order;
use super::guard::{self, HeadStart, Start, stamps_before};
use super::lane::Lane;
use super::lock;
use super::schedule::Schedule;
use super::spot_checks::{Sample, SpotChecks};
use crate::clock::Readings;
use crate::error::Error;
use crate::experiment::Series;
use crate::model::{Assignment, Control, Done, Halt, Spent, Status, Usage};
use crate::programs::Lead;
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
    /// About how many trials each thread will run.
    pub expected_of_each: u64,
    pub crew: &'a Crew,
    /// The directory that holds each trial's own folder.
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
    pub fn work(&self, number: usize, lane: &Mutex<Lane>, reports: &Sender<Report>) {
        let mut thread = self.crew.thread(number);
        thread.sharing.decide_again(&self.crew.programs);
        let mut checks = SpotChecks::new(self.crew, self.interrupt);
        let mut ran = self.run_trials(&mut thread, &mut checks, lane, reports);
        if ran.is_ok() && !self.is_ending() {
            ran = checks.finish(&mut thread);
        }
        self.pass_on_discoveries(&mut checks, lane, reports);
        if let Err(Halt::Unable(error)) = ran {
            let _ = reports.send(Report::Objection(error));
            thread.pool.dismiss();
        }
        // An idle supervisor reports a signal only when it exits, so stop it now to find out.
        if self.is_ending() {
            thread.pool.dismiss();
        }
    }

    fn is_ending(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.crew.programs.must_start_again()
    }

    fn run_trials<'s>(
        &'s self,
        thread: &mut ThreadState,
        checks: &mut SpotChecks<'s>,
        lane: &Mutex<Lane>,
        reports: &Sender<Report>,
    ) -> Result<(), Halt> {
        let mut readings = Readings::now();
        let (mut started, mut batch_size) = (VecDeque::new(), 0);
        while !self.is_ending() {
            if started.is_empty() && batch_size > 1 {
                started = self.start_batch(batch_size, thread);
            }
            let next = started.pop_front().map(|(slot, head_start)| (slot, Some(head_start)));
            let Some((slot, head_start)) = next.or_else(|| Some((self.schedule.take()?, None)))
            else {
                break;
            };
            let (series, assignment) = self.trial(slot);
            let (repetition, is_outside) =
                (assignment.repetition, series.solver.traits.is_external());
            let (done, findings) = match is_outside {
                true => {
                    let start =
                        head_start.map_or_else(|| self.start_of(series, thread), Start::Ahead);
                    let (done, findings) =
                        guard::run(series, &assignment, start, thread, self.crew)?;
                    (done, Some(findings))
                }
                false => {
                    readings = Readings::now();
                    (execute(series, &assignment, &mut thread.pool)?, None)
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
            let sample = is_on_worker.then(|| Sample {
                series,
                repetition,
                outcome: done.outcome.clone(),
                wall: usage.wall,
            });
            let inputs = findings.as_ref().and_then(|findings| findings.inputs.clone());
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
                inputs: inputs.as_ref().map(|set| set.id),
            };
            if let Trials::Ordered(_) = self.trials {
                let _ = reports.send(Report::Finished(slot, Box::new(record.as_stored())));
            }
            batch_size = 0;
            if !is_outside {
                lock(lane).batch.push(slot, record);
                continue;
            }
            let mut held = lock(lane);
            held.hold(slot, record, inputs);
            held.release(self.interrupt);
            drop(held);
            if let Some((sample, findings)) = sample.zip(findings) {
                batch_size = if findings.was_used { fitting_batch(usage.wall) } else { 0 };
                checks.after_trial(sample, &findings, started.is_empty(), thread)?;
                self.pass_on_discoveries(checks, lane, reports);
            }
        }
        Ok(())
    }

    fn start_of(&self, series: Series<'_>, thread: &mut ThreadState) -> Start {
        let (program, programs) = (thread.tracker.program_of(series), &self.crew.programs);
        let is_isolated = series.solver.traits.has_worker()
            && thread.sharing.isolates(series, program, self.expected_of_each, programs);
        if is_isolated { Start::InNewProcess } else { Start::Now }
    }

    fn pass_on_discoveries(
        &self,
        checks: &mut SpotChecks<'_>,
        lane: &Mutex<Lane>,
        reports: &Sender<Report>,
    ) {
        for discovery in checks.discoveries.drain(..) {
            lock(lane).batch.add_inputs(&discovery.mark);
            if let Some(warning) = discovery.warning.filter(|own| self.crew.is_news(own)) {
                let _ = reports.send(Report::Warning(warning));
            }
        }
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
    fn start_batch(&self, size: usize, thread: &mut ThreadState) -> VecDeque<(usize, HeadStart)> {
        let (program, pool) = (thread.pool.next.program, &mut thread.pool);
        if !thread.sharing.of(program).is_shared || self.crew.shared_files.must_run_alone(program) {
            return VecDeque::new();
        }
        let _turn = self.crew.shared_files.wait_for_turn(false);
        let (mut loan, mut stamps) = (self.schedule.lend(), Vec::new());
        while stamps.len() < size
            && let Some(slot) = loan.take()
        {
            let (series, assignment) = self.trial(slot);
            // A trial that runs alone says what is wrong with its files.
            let Ok(own) = stamps_before(series) else { break };
            if !series.solver.solver.queue(&*series.instance.problem, &assignment, pool) {
                break;
            }
            stamps.push(own);
        }
        let begun = Instant::now();
        let Lead { finished, started } = pool.run_ahead(self.interrupt);
        let now = Instant::now();
        let head_start = |(place, stamps)| HeadStart {
            stamps,
            started: begun,
            ended: (place < finished).then_some(now),
        };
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
