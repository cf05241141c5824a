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
    /// How long each trial of a command or function is held back.
    hold: Duration,
    /// The length of the longest such trial so far.
    longest: Duration,
    /// At the end, the last trials are held for this many times `longest`.
    last_hold_factor: u32,
    held: VecDeque<Held>,
}

struct Held {
    since: Instant,
    slot: usize,
    record: Record,
    inputs: Option<Arc<InputSet>>,
}

impl Lane {
    pub fn new(wanted: Wanted<'_>) -> Self {
        let last_hold_factor = match wanted {
            Wanted::Marked(_) | Wanted::InTurns(_) => 5,
            // This is one round of many, and after each the threads wait for the last hold.
            Wanted::Listed(_) => 1,
        };
        Self {
            batch: Batch::default(),
            hold: signals::SPREAD,
            longest: Duration::ZERO,
            last_hold_factor,
            held: VecDeque::new(),
        }
    }

    /// Holds a command's trial back for a moment. When a scheduler ends the whole job, the command
    /// may get the signal first, print its best so far and exit as if it had finished.
    pub fn hold(&mut self, slot: usize, record: Record, inputs: Option<Arc<InputSet>>) {
        self.longest = self.longest.max(Duration::from_nanos(record.wall_nanos));
        self.held.push_back(Held { since: Instant::now(), slot, record, inputs });
    }

    /// Once no trial is left to run, the hold is pure waiting, so quick trials get a shorter one.
    /// A trial's own length cannot decide it, since a signal makes a trial short.
    pub fn shorten_hold(&mut self) {
        self.hold = (self.longest * self.last_hold_factor).clamp(SHORTEST_HOLD, signals::SPREAD);
    }

    /// Moves the held trials that are beyond doubt to the batch.
    pub fn release(&mut self, interrupt: &AtomicBool) {
        if interrupt.load(Ordering::SeqCst) && signals::job_is_ending() {
            self.held.clear();
        }
        let now = Instant::now();
        while let Some(held) = self.held.pop_front_if(|held| held.since + self.hold <= now) {
            held.inputs.iter().for_each(|set| self.batch.add_inputs(set));
            self.batch.push(held.slot, held.record);
        }
    }

    /// When the last held trial is due.
    pub fn last_release(&self) -> Option<Instant> {
        self.held.back().map(|held| held.since + self.hold)
    }
}
