//! What can end a trial before its solver is done: the [`Budget`], and an interruption.
//!
//! [`Trial`](super::Trial) enforces these limits for solvers in Rust.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::clock;

/// The limits of one trial. The first one reached ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// The most evaluations.
    pub evaluations: Option<u64>,
    /// The most random samples, such as hands of blackjack, that a search may draw to estimate
    /// noisy costs.
    pub(crate) samples: Option<u64>,
    /// The longest wall time, without the time for which the process is suspended.
    pub seconds: Option<f64>,
    /// The most processor time. Of a solver in Rust, only that of the trial's own thread counts.
    pub cpu_seconds: Option<f64>,
}

/// The ways in which the runner can end a trial, apart from its budget.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    /// Is set when the whole run is to stop, as after Ctrl-C.
    pub interrupt: &'a AtomicBool,
    /// Replaces the clock when a stored trial runs again.
    pub replay: Option<ReplayClock>,
}

/// Stands in for the clock when a stored trial is run again, so that it ends at the same point on a
/// faster or slower machine.
#[derive(Clone, Copy)]
pub struct ReplayClock {
    /// The number of evaluations after which the stored trial ran out of time, if it did.
    pub timeout_at: Option<u64>,
}

/// The readings of the wall clock and of the thread's CPU clock at which a trial is out of time.
#[derive(Clone, Copy, Default)]
pub(super) struct Deadlines {
    wall: Option<Duration>,
    cpu: Option<Duration>,
}

impl Deadlines {
    pub(super) fn from_now(budget: Budget) -> Self {
        Self {
            wall: budget.seconds.map(|limit| clock::now() + Duration::from_secs_f64(limit)),
            cpu: budget.cpu_seconds.map(|limit| clock::cpu_time() + Duration::from_secs_f64(limit)),
        }
    }

    pub(super) fn have_passed(self) -> bool {
        self.wall.is_some_and(|deadline| clock::now() >= deadline)
            || self.cpu.is_some_and(|deadline| clock::cpu_time() >= deadline)
    }
}

/// Tells a long step of a solver that it should give up.
#[derive(Clone, Copy)]
pub struct Alarm<'a> {
    pub(super) deadlines: Deadlines,
    pub(super) interrupt: &'a AtomicBool,
}

impl Alarm<'_> {
    /// A loop whose iterations take nanoseconds should check the alarm once in this many.
    pub(crate) const STRIDE: u64 = 1 << 14;

    #[cfg(test)]
    pub(crate) fn never() -> Self {
        static UNSET: AtomicBool = AtomicBool::new(false);
        Self { deadlines: Deadlines::default(), interrupt: &UNSET }
    }

    /// Whether the trial is interrupted or out of time. Once true, it stays true.
    pub(crate) fn should_stop(self) -> bool {
        self.interrupt.load(Ordering::Relaxed) || self.deadlines.have_passed()
    }
}
