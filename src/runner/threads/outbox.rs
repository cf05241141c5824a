//! The records of one thread's finished trials, until the writer moves them to the journal.
//!
//! The record of a user's program is delayed for a moment first. When a scheduler ends a whole job,
//! the program may get the signal before trialgrid does, print its best result so far, and exit as
//! if it had finished. If the signal reaches trialgrid during the delay, such records are dropped,
//! and their trials run again next time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use crate::observed::InputSet;
use crate::runner::backend::Slots;
use crate::signals;
use crate::store::{Record, RecordBatch};

const SHORTEST_DELAY: Duration = Duration::from_millis(10);
/// See [`Outbox::release_all`].
const IDLE_SHARE: f64 = 0.02;

pub struct Outbox {
    /// The records that the writer may store.
    pub ready: RecordBatch,
    /// The slot of the trial that the thread is running.
    pub running: Option<usize>,
    delayed: VecDeque<DelayedRecord>,
    delay: Duration,
    /// The wall time of the longest delayed trial so far.
    longest_trial: Duration,
    /// When no trial is left to run, the delay shrinks to this many times `longest_trial`, though
    /// not below `SHORTEST_DELAY`.
    final_delay_factor: u32,
}

struct DelayedRecord {
    since: Instant,
    slot: usize,
    record: Record,
    inputs: Option<Arc<InputSet>>,
}

impl Outbox {
    pub fn new(slots: Slots<'_>) -> Self {
        let final_delay_factor = match slots {
            Slots::Sweep(_) => 5,
            // The threads are idle during the final delay of every round, so it is kept shorter.
            Slots::Round(_) => 1,
        };
        Self {
            ready: RecordBatch::default(),
            running: None,
            delayed: VecDeque::new(),
            delay: signals::DELIVERY_TIME,
            longest_trial: Duration::ZERO,
            final_delay_factor,
        }
    }

    /// Adds the record of a user's program, with the `inputs` that the program was seen to read.
    pub fn push_delayed(&mut self, slot: usize, record: Record, inputs: Option<Arc<InputSet>>) {
        self.longest_trial = self.longest_trial.max(Duration::from_nanos(record.wall_nanos));
        self.delayed.push_back(DelayedRecord { since: Instant::now(), slot, record, inputs });
    }

    /// Once no trial is left to run, the user waits for the delay, so a run of quick trials gets a
    /// shorter one. The longest trial decides, because a signal can make any single trial short.
    pub fn shorten_delay(&mut self) {
        let wanted = self.longest_trial * self.final_delay_factor;
        self.delay = wanted.clamp(SHORTEST_DELAY, signals::DELIVERY_TIME);
    }

    /// Makes the records ready whose delay is over, or drops all if the job is being ended.
    pub fn release_due(&mut self, interrupt: &AtomicBool) {
        if interrupt.load(Ordering::SeqCst) && signals::job_is_ending() {
            self.delayed.clear();
        }
        let now = Instant::now();
        while let Some(due) = self.delayed.pop_front_if(|first| first.since + self.delay <= now) {
            due.inputs.iter().for_each(|set| self.ready.add_inputs(set));
            self.ready.push(due.slot, due.record);
        }
    }

    /// Waits for the delayed records as on a worker of a cluster, whose thread is idle meanwhile.
    /// The delay is then a small share of the `longest` trial so far, which this brings up to date.
    pub fn release_all(&mut self, longest: &mut Duration, interrupt: &AtomicBool) {
        *longest = self.longest_trial.max(*longest);
        self.delay = longest.mul_f64(IDLE_SHARE).min(signals::DELIVERY_TIME);
        if let Some(due) = self.last_due() {
            std::thread::sleep(due.saturating_duration_since(Instant::now()));
        }
        self.release_due(interrupt);
    }

    /// When the delay of the last delayed record is over.
    pub fn last_due(&self) -> Option<Instant> {
        self.delayed.back().map(|last| last.since + self.delay)
    }
}
