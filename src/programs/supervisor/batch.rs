//! The trials of one order to a worker's supervisor. Quick trials come several at a time, as a message
//! for each would take longer than they do. The worker still gets one after the other.

use std::time::{Duration, Instant};

use super::channel::Channel;
use super::messages::{Finished, News, Report, Request};
use super::process::Dismissed;

/// A batch that has taken this long starts no further trial, which another thread can then have.
const SPAN: Duration = Duration::from_millis(10);

pub struct Batch {
    waiting: std::vec::IntoIter<Request>,
    pub finished: Vec<Finished>,
    started: Instant,
}

impl Batch {
    pub fn new(requests: Vec<Request>) -> Self {
        let finished = Vec::with_capacity(requests.len());
        Self { waiting: requests.into_iter(), finished, started: Instant::now() }
    }

    pub fn next_request(&mut self) -> Option<Request> {
        let is_due = self.finished.is_empty() || self.started.elapsed() < SPAN;
        self.waiting.next().filter(|_| is_due)
    }

    /// For while a trial runs. If that is slow, the others must not wait for it.
    pub fn break_off_if_slow(&mut self, channel: &mut Channel) -> Result<(), Dismissed> {
        let has_others = !self.finished.is_empty() || self.waiting.len() > 0;
        if has_others && self.started.elapsed() >= SPAN {
            self.waiting = Vec::new().into_iter();
            let trials = std::mem::take(&mut self.finished);
            channel
                .send(&News::Finished(Report { trials, is_one_running: true }))
                .map_err(|_| Dismissed)?;
        }
        Ok(())
    }
}
