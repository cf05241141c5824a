//! One thread's finished trials, on their way to the journal.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::schedule::Wanted;
use crate::observed::InputSet;
use crate::signals;
use crate::store::{Batch, Record};

const SHORTEST_HOLD: Duration = Duration::from_millis(10);

pub struct Lane {
    pub batch: Batch,
    /// A quick command is held back for this many times its own length, so that little is at stake.
    hold_factor: u32,
    held: VecDeque<Held>,
}

struct Held {
    until: Instant,
    slot: usize,
    record: Record,
    inputs: Option<Arc<InputSet>>,
}

impl Lane {
    pub fn new(wanted: Wanted<'_>) -> Self {
        let hold_factor = match wanted {
            Wanted::Marked(_) | Wanted::InTurns(_) => 5,
            // This is one round of many, and after each the threads wait for the last hold.
            Wanted::Listed(_) => 1,
        };
        Self { batch: Batch::default(), hold_factor, held: VecDeque::new() }
    }

    /// Holds a command's trial back for a moment. When a scheduler ends the whole job, the command
    /// may get the signal first, print its best so far and exit as if it had finished.
    pub fn hold(&mut self, slot: usize, record: Record, inputs: Option<Arc<InputSet>>) {
        let hold = Duration::from_nanos(record.wall_nanos) * self.hold_factor;
        let until = Instant::now() + hold.clamp(SHORTEST_HOLD, signals::SPREAD);
        self.held.push_back(Held { until, slot, record, inputs });
    }

    /// Moves the held trials that are beyond doubt to the batch.
    pub fn release(&mut self, interrupt: &AtomicBool) {
        if interrupt.load(Ordering::SeqCst) && signals::job_is_ending() {
            self.held.clear();
        }
        let now = Instant::now();
        while let Some(held) = self.held.pop_front_if(|held| held.until <= now) {
            held.inputs.iter().for_each(|set| self.batch.add_inputs(set));
            self.batch.push(held.slot, held.record);
        }
    }

    /// When the next held trial is due.
    pub fn next_release(&self) -> Option<Instant> {
        self.held.front().map(|held| held.until)
    }
}
