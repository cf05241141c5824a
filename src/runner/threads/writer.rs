//! The one thread of a local run that writes the journal and talks to the user.
//!
//! The threads that run trials never wait for the disk. They leave their records in their outboxes,
//! and this thread empties those ten times a second. It also prints their warnings, and passes
//! results to the run's controller, which may add further trials to the queue.

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::outbox::Outbox;
use super::trial_loop::ThreadEvent;
use crate::error::Result;
use crate::locking::lock;
use crate::runner::backend::Controller;
use crate::runner::progress::{Progress, Viewer};
use crate::runner::queue::Producer;
use crate::runner::trial::SharedState;
use crate::store::{Appender, Index, RecordBatch, Store};

/// The outboxes are emptied into the journal at least this often.
const WRITE_PERIOD: Duration = Duration::from_millis(100);
/// A flood of events must not keep the journal from being written.
const MOST_EVENTS_AT_ONCE: usize = 10_000;

pub struct JournalWriter<'w, 'a> {
    pub index: &'w mut Index<'a>,
    pub appender: Appender,
    pub controller: &'w mut dyn Controller<'a>,
    /// It is there while the controller may add trials, and makes idle threads wait for them.
    pub producer: Option<Producer<'w, 'a>>,
    pub outboxes: &'w [Mutex<Outbox>],
    /// One for each outbox.
    pub activities: Vec<ThreadActivity<'a>>,
    pub progress: &'w mut Progress,
    pub viewer: Option<(&'w dyn Viewer, &'w Store)>,
    pub shared: &'w SharedState,
    pub interrupt: &'w AtomicBool,
}

/// What the writer has seen of one thread.
#[derive(Default)]
pub struct ThreadActivity<'a> {
    /// The slot of its current trial, and when that was first seen.
    running: Option<(usize, Instant)>,
    /// The names of the solvers of which it has finished a trial, if they run the user's code.
    started_solvers: HashSet<&'a str>,
}

impl JournalWriter<'_, '_> {
    /// Stores trials until all threads have ended, and returns how many it has stored. An error of
    /// a thread or of the controller stops the threads, and is returned once their finished trials
    /// are stored.
    pub fn run(mut self, events: &Receiver<ThreadEvent>) -> Result<u64> {
        let (mut buffer, mut first_error) = (RecordBatch::default(), None);
        let done_before = self.progress.done();
        loop {
            let first_event = events.recv_timeout(WRITE_PERIOD);
            let threads_have_ended = matches!(first_event, Err(RecvTimeoutError::Disconnected));
            for event in first_event.into_iter().chain(events.try_iter().take(MOST_EVENTS_AT_ONCE))
            {
                match event {
                    ThreadEvent::Error(error) => first_error = first_error.or(Some(error)),
                    ThreadEvent::FailedTrial(failure) => self.progress.report(failure),
                    ThreadEvent::Finished(slot, record) => self.controller.receive(slot, *record),
                    ThreadEvent::Warning(text) => self.progress.say(&format!("warning: {text}")),
                }
            }
            if threads_have_ended {
                self.outboxes.iter().for_each(|outbox| lock(outbox).shorten_delay());
            }
            let last_due = self.empty_outboxes(&mut buffer)?;
            self.draw();
            self.appender.sync_if_due()?;
            // The flag is set before the poll too, so that no trials are added after an error.
            self.interrupt.fetch_or(first_error.is_some(), Ordering::Relaxed);
            first_error = first_error.or(self.poll_controller().err());
            self.interrupt.fetch_or(first_error.is_some(), Ordering::Relaxed);
            // Once the threads have ended, only the records that their outboxes delay are left to
            // store.
            match last_due {
                _ if !threads_have_ended => {}
                Some(due) => std::thread::sleep(due.saturating_duration_since(Instant::now())),
                None => {
                    self.appender.sync()?;
                    return first_error.map_or(Ok(self.progress.done() - done_before), Err);
                }
            }
        }
    }

    /// Stores the records that are ready. Returns when the last delayed record will be ready.
    fn empty_outboxes(&mut self, buffer: &mut RecordBatch) -> Result<Option<Instant>> {
        let mut last_due = None;
        for (thread, (outbox, activity)) in
            self.outboxes.iter().zip(&mut self.activities).enumerate()
        {
            buffer.clear();
            let mut outbox = lock(outbox);
            outbox.release_due(self.interrupt);
            last_due = last_due.max(outbox.last_due());
            std::mem::swap(&mut outbox.ready, buffer);
            let earlier = activity.running.filter(|&(slot, _)| Some(slot) == outbox.running);
            activity.running = earlier.or(outbox.running.map(|slot| (slot, Instant::now())));
            drop(outbox);
            let trials = self.index.append(buffer, &mut self.appender)?;
            let solvers_before = activity.started_solvers.len();
            // Only the trials of users' code have inputs.
            let of_programs =
                buffer.slots_with_inputs().map(|slot| self.index.trial(slot).0.solver);
            activity.started_solvers.extend(of_programs.map(|solver| solver.name.as_str()));
            self.progress.count(
                thread,
                trials as u64,
                activity.started_solvers.len() > solvers_before,
            );
        }
        Ok(last_due)
    }

    fn draw(&mut self) {
        self.progress.draw_if_due(|count, size| {
            let running = self.activities.iter().filter_map(|activity| activity.running);
            let running = Vec::from_iter(running.map(|(slot, since)| (slot, since.elapsed())));
            let view = |(viewer, store): (&dyn Viewer, _)| {
                viewer.view(store, self.index, count, &running, size)
            };
            self.viewer.map(view).unwrap_or_default()
        });
    }

    fn poll_controller(&mut self) -> Result<()> {
        // Every early return drops the producer, so that no thread waits for trials in vain.
        let producer = self.producer.take();
        if self.interrupt.load(Ordering::Relaxed) || self.shared.programs.must_restart() {
            return Ok(());
        }
        if let Some((slots, producer)) = self.controller.poll(self.index)?.zip(producer) {
            producer.add(self.index, &slots);
            self.progress.expect(self.controller.remaining());
            self.producer = Some(producer);
        }
        Ok(())
    }
}
