//! What each thread of a local run does: it takes the next trial from the queue, runs and times it,
//! and puts the record into its outbox.
//!
//! A *worker* is a user's program that stays alive and does one trial after another. Handing it
//! very quick trials one by one would take longer than the trials. So after a quick trial, the
//! thread reserves the next few and sends them to the worker as a batch. It keeps those that the
//! worker has started within the batch's time, and gives the others back. Each kept trial then goes
//! the usual way, in order, and finds its result waiting in the thread's worker pool. If the pool's
//! processes are stopped meanwhile, those results are forgotten and the trials simply run again.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use super::outbox::Outbox;
use crate::clock::Readings;
use crate::error::Error;
use crate::experiment::Series;
use crate::locking::lock;
use crate::model::needs::TrialNeeds;
use crate::model::{Control, FinishedTrial, Spent, TrialAbort, TrialAssignment, Usage};
use crate::programs::BatchProgress;
use crate::runner::progress::Failure;
use crate::runner::queue::{QueuedTrial, TrialQueue};
use crate::runner::trial::{
    BatchStart, MachineResources, RepeatableTrial, SharedState, SpotChecks, StartMode, ThreadState,
    execute, run_program, stamps_before,
};
use crate::store::{Machine, Record};

/// A batch has about as many trials as fit into this time.
const BATCH_TIME: Duration = Duration::from_millis(2);
const LARGEST_BATCH: usize = 128;

/// What all threads of one run work with.
pub struct TrialLoop<'r, 'a> {
    pub queue: &'r TrialQueue<'a>,
    /// About how many trials each thread will run.
    pub expected_per_thread: u64,
    /// Whether the run's controller waits for each result.
    pub sends_results: bool,
    /// The share of the trials' time that spot checks may add.
    pub share_of_checks: f64,
    pub shared: &'r SharedState,
    /// The directory that holds each trial's own folder.
    pub folders: &'r Path,
    pub machine: Machine,
    pub interrupt: &'r AtomicBool,
}

/// A message to the thread that writes the journal.
pub enum ThreadEvent {
    FailedTrial(Failure),
    Warning(String),
    /// The result of the trial in this slot, for the controller. A search need not wait until the
    /// record leaves the outbox: if the record is dropped there, the run is ending anyway.
    Finished(usize, Box<Record>),
    /// The run cannot go on.
    Error(Error),
}

impl<'a> TrialLoop<'_, 'a> {
    /// Runs trials on the thread with this `number`, until none is left or the run is stopped.
    pub fn run(&self, number: usize, outbox: &Mutex<Outbox>, events: &Sender<ThreadEvent>) {
        let mut thread = self.shared.thread(number);
        thread.isolation.reconsider(&self.shared.programs);
        let mut checks = SpotChecks::new(self.shared, self.interrupt, self.share_of_checks);
        let mut ran = self.run_trials(&mut thread, &mut checks, outbox, events);
        if ran.is_ok() && !self.is_ending() {
            ran = checks.finish(&mut thread);
        }
        self.pass_on_discoveries(&mut checks, outbox, events);
        if let Err(TrialAbort::Fatal(error)) = ran {
            let _ = events.send(ThreadEvent::Error(error));
            thread.pool.shut_down();
        }
        // A supervisor is the process that watches a user's program. An idle one reports a signal
        // only when it exits, so stop it now to find out.
        if self.is_ending() {
            thread.pool.shut_down();
        }
    }

    fn is_ending(&self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.shared.programs.must_restart()
    }

    fn run_trials<'s>(
        &'s self,
        thread: &mut ThreadState,
        checks: &mut SpotChecks<'s>,
        outbox: &Mutex<Outbox>,
        events: &Sender<ThreadEvent>,
    ) -> Result<(), TrialAbort> {
        let mut clocks = Readings::now();
        let (mut batch, mut batch_size) = (VecDeque::new(), 0);
        let mut usual_wall = Duration::MAX;
        while !self.is_ending() {
            if batch.is_empty() && batch_size > 1 {
                batch = self.start_batch(batch_size, thread);
            }
            let from_batch = batch.pop_front().map(|(trial, start)| (trial, Some(start)));
            let next = from_batch.or_else(|| Some((self.queue.take()?, None)));
            let Some((trial, batch_start)) = next else { break };
            let QueuedTrial { slot, series, repetition } = trial;
            lock(outbox).running = Some(slot);
            let assignment = self.assignment(trial);
            let is_program = series.solver.traits.is_external();
            let (finished, findings) = if is_program {
                let start =
                    batch_start.map_or_else(|| self.start_mode(series, thread), StartMode::Batched);
                let (finished, findings) =
                    run_program(series, &assignment, start, thread, self.shared)?;
                (finished, Some(findings))
            } else {
                let resources = Some(&self.shared.resources).filter(|all| all.is_contended());
                let take_core = |all: &'s MachineResources| {
                    all.take(series, thread.pool.number, self.interrupt)
                };
                let _core = resources.map(take_core).transpose()?;
                clocks = Readings::now();
                (execute(series, &assignment, &mut thread.pool)?, None)
            };
            let usage = match finished.spent {
                Spent::ByProgram(usage) => usage,
                Spent::ByThread { until } => {
                    let from = std::mem::replace(&mut clocks, until);
                    let wall = until.wall.saturating_sub(from.wall);
                    Usage { cpu: until.cpu - from.cpu, wall, peak_memory: None }
                }
            };
            let is_on_worker =
                series.solver.traits.has_worker() && matches!(finished.spent, Spent::ByProgram(_));
            let to_check = is_on_worker.then(|| RepeatableTrial {
                series,
                repetition,
                outcome: finished.outcome.clone(),
                wall: usage.wall,
            });
            let inputs = findings.as_ref().and_then(|findings| findings.inputs.clone());
            self.send_messages(trial, &finished, events);
            let record = Record {
                series: series.key(),
                repetition,
                outcome: finished.outcome,
                cpu_nanos: usage.cpu.as_nanos() as u64,
                wall_nanos: usage.wall.as_nanos() as u64,
                trace_seconds: finished.trace_seconds,
                peak_memory: usage.peak_memory,
                machine: Some(self.machine),
                inputs: inputs.as_ref().map(|set| set.id),
                attempts: findings.as_ref().map_or(1, |findings| findings.attempts),
            };
            if self.sends_results {
                let result = Box::new(record.as_stored());
                let _ = events.send(ThreadEvent::Finished(slot, result));
            }
            batch_size = 0;
            let mut locked = lock(outbox);
            locked.running = None;
            if !is_program {
                locked.ready.push(slot, record);
                continue;
            }
            locked.push_delayed(slot, record, inputs);
            locked.release_due(self.interrupt);
            drop(locked);
            if let Some((repeatable, findings)) = to_check.zip(findings) {
                // Only trials that share a process are batched, and this one shows how long they
                // take there.
                // One slow trial says little, since it may only have waited for a processor.
                usual_wall = usage.wall.min(usual_wall.saturating_mul(2));
                let may_batch = findings.was_used && series.solver.needs == TrialNeeds::default();
                batch_size = if may_batch { batch_size_for(usual_wall) } else { 0 };
                checks.after_trial(repeatable, &findings, batch.is_empty(), thread)?;
                self.pass_on_discoveries(checks, outbox, events);
            }
        }
        Ok(())
    }

    fn assignment(&self, trial: QueuedTrial<'a>) -> TrialAssignment<'_> {
        let control = Control { interrupt: self.interrupt, replay: None };
        trial.series.assignment(trial.repetition, control, self.folders)
    }

    fn start_mode(&self, series: Series<'_>, thread: &mut ThreadState) -> StartMode {
        let (program, programs) = (thread.inputs.program_of(series), &self.shared.programs);
        let is_isolated = series.solver.traits.has_worker()
            && thread.isolation.isolates(series, program, self.expected_per_thread, programs);
        if is_isolated { StartMode::NewProcess } else { StartMode::AnyProcess }
    }

    /// Stores what the spot checks (which run a few trials twice) have found out about programs,
    /// and warns the user.
    fn pass_on_discoveries(
        &self,
        checks: &mut SpotChecks<'_>,
        outbox: &Mutex<Outbox>,
        events: &Sender<ThreadEvent>,
    ) {
        for discovery in checks.discoveries.drain(..) {
            lock(outbox).ready.add_inputs(&discovery.mark);
            if let Some(warning) = discovery.warning.filter(|text| self.shared.is_new_warning(text))
            {
                let _ = events.send(ThreadEvent::Warning(warning));
            }
        }
    }

    /// Sends up to `size` of the next trials to the worker that has just done a quick one, as far
    /// as they are trials of that worker. Returns those that the worker has started.
    fn start_batch(
        &self,
        size: usize,
        thread: &mut ThreadState,
    ) -> VecDeque<(QueuedTrial<'a>, BatchStart)> {
        let (program, pool) = (thread.pool.next.program, &mut thread.pool);
        let shared_files = &self.shared.shared_files;
        if !thread.isolation.costs_of(program).is_shared || shared_files.must_run_alone(program) {
            return VecDeque::new();
        }
        // The batch may run beside other trials, but not beside one that has to run alone.
        let _permit = shared_files.wait_for_permit(false);
        let (mut reservation, mut stamps) = (self.queue.reserve(), Vec::new());
        while stamps.len() < size
            && let Some(trial) = reservation.take()
        {
            let Series { solver, instance, .. } = trial.series;
            if solver.needs != TrialNeeds::default() {
                break;
            }
            // A changed file is reported when this trial runs outside a batch.
            let Ok(stamps_of_trial) = stamps_before(trial.series) else { break };
            // This refuses a trial that is not for this worker.
            if !solver.solver.queue(&*instance.problem, &self.assignment(trial), pool) {
                break;
            }
            stamps.push(stamps_of_trial);
        }
        let before = Instant::now();
        let BatchProgress { finished, started } = pool.run_batch(self.interrupt);
        let after = Instant::now();
        let starts = stamps.into_iter().enumerate().map(|(position, stamps)| BatchStart {
            stamps,
            started: before,
            ended: (position < finished).then_some(after),
        });
        reservation.keep(started).into_iter().zip(starts).collect()
    }

    /// Tells the user of a trial's failure, and of its warnings unless they are repeats.
    fn send_messages(
        &self,
        trial: QueuedTrial<'_>,
        finished: &FinishedTrial,
        events: &Sender<ThreadEvent>,
    ) {
        if let Some(failure) = Failure::of(trial.series, trial.repetition, &finished.outcome) {
            let _ = events.send(ThreadEvent::FailedTrial(failure));
        }
        let solver = &trial.series.solver.name;
        let warnings = finished.remarks.iter().map(|remark| format!("{solver} {remark}"));
        for warning in warnings.filter(|warning| self.shared.is_new_warning(warning)) {
            let _ = events.send(ThreadEvent::Warning(warning));
        }
    }
}

/// The size of a batch of trials that each take about `wall`.
fn batch_size_for(wall: Duration) -> usize {
    (BATCH_TIME.div_duration_f64(wall) as usize).min(LARGEST_BATCH)
}
