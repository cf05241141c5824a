//! A stored trial as the program sees it, whatever format it came from.

use super::format_2::Entry;
use super::machine::Machine;
use crate::model::{Clock, LONGEST_EXACT_TRACE, Outcome, PeakMemory};

/// After this many changes, the first release merged those that were less than 2% apart.
const FIRST_RELEASE_EXACT_TRACE: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub series: u64,
    pub repetition: u32,
    pub outcome: Outcome,
    pub cpu_nanos: u64,
    pub wall_nanos: u64,
    /// When each point of the trace was reached, NaN where that is not known; or empty.
    pub trace_seconds: Vec<f64>,
    /// Only a program has one.
    pub peak_memory: Option<PeakMemory>,
    /// `None` for a trial of an earlier release.
    pub machine: Option<Machine>,
    /// The id of the set of its observed inputs. Only a program's trial has one, and none from an
    /// earlier release.
    pub inputs: Option<u64>,
}

impl Record {
    /// As a later run will read it, with its times rounded.
    pub fn as_stored(&self) -> Self {
        Entry::from(self.clone()).into_record().expect("it was made from a record")
    }

    pub fn seconds(&self, clock: Clock) -> f64 {
        let nanos = match clock {
            Clock::Cpu => self.cpu_nanos,
            Clock::Wall => self.wall_nanos,
        };
        nanos as f64 / 1e9
    }

    /// Whether the trace is known to have every improvement.
    pub fn has_exact_trace(&self) -> bool {
        let most =
            if self.machine.is_some() { LONGEST_EXACT_TRACE } else { FIRST_RELEASE_EXACT_TRACE };
        self.outcome.trace.len() <= most
    }

    /// Whether an earlier release could have stored this trace for a trial whose whole trace is
    /// `whole`.
    pub fn has_thinned_trace_of(&self, whole: &[(u64, f64)]) -> bool {
        let (own, mut rest) = (&self.outcome.trace, whole.iter());
        self.machine.is_none()
            && !self.has_exact_trace()
            && whole.starts_with(&own[..FIRST_RELEASE_EXACT_TRACE])
            && whole.last() == own.last()
            && own.iter().all(|point| rest.any(|other| other == point))
    }
}
