//! The trials that a thread has sent to a worker's supervisor in one message. This code runs in the
//! supervisor, the helper process that stands between the thread and the worker.
//!
//! Quick trials are sent several at a time, because a message for each would take longer than the
//! trials do. The worker still gets one request at a time, so limits and failures belong to a
//! single trial. The thread reschedules the trials that a batch does not start.

use std::time::{Duration, Instant};

use super::channel::Channel;
use super::messages::{Finished, Request, SupervisorMessage, TaskReport};
use super::process::Aborted;

/// A batch that has taken this long starts no further trial, which another thread can then have.
const TIME_LIMIT: Duration = Duration::from_millis(10);

pub struct WorkerBatch {
    waiting: std::vec::IntoIter<Request>,
    pub finished: Vec<Finished>,
    started: Instant,
}

impl WorkerBatch {
    pub fn new(requests: Vec<Request>) -> Self {
        let finished = Vec::with_capacity(requests.len());
        Self { waiting: requests.into_iter(), finished, started: Instant::now() }
    }

    /// Returns the next trial to start, unless the batch has used up its time.
    pub fn next_request(&mut self) -> Option<Request> {
        // While no result is waiting to be reported, a trial starts whatever the time, so that each
        // batch runs at least one.
        let may_start = self.finished.is_empty() || self.started.elapsed() < TIME_LIMIT;
        self.waiting.next().filter(|_| may_start)
    }

    /// Call this while a trial runs. Once the batch has used up its time, this reports the finished
    /// trials and drops the waiting ones, so that none of them waits for a slow trial.
    pub fn break_off_if_slow(&mut self, channel: &mut Channel) -> Result<(), Aborted> {
        let has_others = !self.finished.is_empty() || self.waiting.len() > 0;
        if has_others && self.started.elapsed() >= TIME_LIMIT {
            self.waiting = Vec::new().into_iter();
            let trials = std::mem::take(&mut self.finished);
            channel
                .send(&SupervisorMessage::Finished(TaskReport { trials, is_one_running: true }))
                .map_err(|_| Aborted)?;
        }
        Ok(())
    }
}
