//! One thread's finished trials, on their way to the journal.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::signals;
use crate::store::{Batch, Record};

/// A quick command is held back for this many times its own length, so that little is at stake.
const HOLD_FACTOR: u32 = 5;
const SHORTEST_HOLD: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Lane {
    pub batch: Batch,
    held: VecDeque<Held>,
}

struct Held {
    until: Instant,
    slot: usize,
    record: Record,
}

impl Lane {
    /// Holds a command's trial back for a moment. When a scheduler ends the whole job, the command
    /// may get the signal first, print its best so far and exit as if it had finished.
    pub fn hold(&mut self, slot: usize, record: Record) {
        let hold = Duration::from_nanos(record.wall_nanos) * HOLD_FACTOR;
        let until = Instant::now() + hold.clamp(SHORTEST_HOLD, signals::SPREAD);
        self.held.push_back(Held { until, slot, record });
    }

    /// Moves the held trials that are beyond doubt to the batch.
    pub fn release(&mut self, interrupt: &AtomicBool) {
        let is_interrupted = interrupt.load(Ordering::SeqCst);
        if is_interrupted && signals::job_is_ending() {
            self.held.clear();
        }
        let now = Instant::now();
        while let Some(held) = self.held.pop_front_if(|held| is_interrupted || held.until <= now) {
            self.batch.push(held.slot, held.record);
        }
    }

    /// When the next held trial is due.
    pub fn next_release(&self) -> Option<Instant> {
        self.held.front().map(|held| held.until)
    }
}
