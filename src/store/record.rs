//! A stored trial as the rest of the program sees it, whatever format it came from.

use super::machine::Machine;
use crate::experiment::Series;
use crate::model::{Clock, LONGEST_EXACT_TRACE, Outcome, PeakMemory};
use crate::older_formats::LONGEST_EXACT_TRACE_OF_FORMAT_1;

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The key of the trial's series: its solver configuration and its instance.
    pub series: u64,
    /// It counts from 1.
    pub repetition: u32,
    pub outcome: Outcome,
    pub cpu_nanos: u64,
    pub wall_nanos: u64,
    /// When each point of the outcome's trace (each improvement of the cost) was reached. A time is
    /// NaN where it is not known, and the list is empty if none was measured.
    pub trace_seconds: Vec<f64>,
    /// It is measured only for a user's program.
    pub peak_memory: Option<PeakMemory>,
    /// `None` for a trial that was stored before machines were recorded.
    pub machine: Option<Machine>,
    /// The id of the set of its observed inputs. Only the trial of a user's program has one, and
    /// only since format 3.
    pub inputs: Option<u64>,
    /// How often the trial was tried under its solver's `retries`. The record is of the last time.
    pub attempts: u32,
}

impl Record {
    /// Works out the gap to the best known value of `series`. The gap is not stored, so that a new
    /// best known value runs no trial again.
    pub fn fill_in_gap(&mut self, series: Series<'_>) {
        self.outcome.gap = series.instance.gap(self.outcome.cost);
    }

    pub fn seconds(&self, clock: Clock) -> f64 {
        let nanos = match clock {
            Clock::Cpu => self.cpu_nanos,
            Clock::Wall => self.wall_nanos,
        };
        nanos as f64 / 1e9
    }

    /// Whether the first release has stored it. Only that one recorded no machine.
    pub fn is_of_format_1(&self) -> bool {
        self.machine.is_none()
    }

    /// Whether the trace is known to have every improvement. Longer traces are thinned.
    pub fn has_exact_trace(&self) -> bool {
        let longest = match self.is_of_format_1() {
            true => LONGEST_EXACT_TRACE_OF_FORMAT_1,
            false => LONGEST_EXACT_TRACE,
        };
        self.outcome.trace.len() <= longest
    }
}
