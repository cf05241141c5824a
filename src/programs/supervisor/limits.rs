//! Enforces one trial's limits on wall time, CPU time and memory, and measures what it used.
//!
//! The supervisor (the helper process that runs a user's program) creates a [`LimitMonitor`] for
//! each trial, and calls `tick` and `check` whenever it wakes up, which is at least once in each
//! [`BEAT`] (25 ms). The stopwatch leaves out any time for which the job was suspended.

use std::time::{Duration, Instant};

use super::messages::{Limits, ProgramEnd};
use super::process_list::ProcessInfo;
use super::tree::ProcessTree;
use crate::clock::{self, BEAT, Stopwatch};
use crate::model::{PeakMemory, Usage};

/// The time between SIGTERM and SIGKILL, in which a program can give its best answer.
const GRACE: Duration = Duration::from_secs(1);

pub struct LimitMonitor {
    limits: Limits,
    stopwatch: Stopwatch,
    /// The last reading of the stopwatch.
    pub running: Duration,
    /// The reading at which the time was up, and SIGTERM was sent.
    stopped_at: Option<Duration>,
    /// The trial is pruned, and is to be stopped as if its time were up.
    pub is_pruned: bool,
    /// The CPU time that the program had used before this trial. A worker runs many trials.
    cpu_before: Duration,
    /// The CPU time that the problem's Python class has used to evaluate for the program. It counts
    /// as the program's, as it does for a built-in solver.
    pub cpu_of_class: Duration,
    next_snapshot: Instant,
    /// The most bytes that all processes together held in any snapshot.
    sampled_memory: Option<u64>,
}

impl LimitMonitor {
    pub fn start(limits: Limits, cpu_before: Duration) -> Self {
        Self {
            limits,
            stopwatch: Stopwatch::start(),
            running: Duration::ZERO,
            stopped_at: None,
            is_pruned: false,
            cpu_before,
            cpu_of_class: Duration::ZERO,
            next_snapshot: Instant::now() + BEAT,
            sampled_memory: None,
        }
    }

    /// Applies `limits` from now on, with the time counted afresh. `cpu` is the program's total CPU
    /// time by now.
    pub fn restart(&mut self, limits: Limits, cpu: Duration) {
        if !self.is_out_of_time() {
            *self = Self { sampled_memory: self.sampled_memory, ..Self::start(limits, cpu) };
        }
    }

    /// Updates `running` from the stopwatch.
    pub fn tick(&mut self) {
        self.running = self.stopwatch.read();
    }

    pub fn is_out_of_time(&self) -> bool {
        self.stopped_at.is_some()
    }

    /// Returns how long the caller may sleep before the next check.
    pub fn time_to_next_check(&self) -> Duration {
        let limit = self.limits.wall.filter(|_| !self.is_out_of_time());
        limit.map_or(BEAT, |limit| limit.saturating_sub(self.running).min(BEAT))
    }

    /// Sends SIGTERM when the wall or CPU time is up. Returns how the trial ends once it must be
    /// killed: after the grace period, or at once if it holds too much memory.
    pub fn check(&mut self, tree: &mut ProcessTree) -> Option<ProgramEnd> {
        let mut is_late =
            self.is_pruned || self.limits.wall.is_some_and(|limit| self.running >= limit);
        if Instant::now() >= self.next_snapshot {
            let own_cpu_before = clock::cpu_time();
            let snapshot = tree.snapshot();
            self.sample_memory(&snapshot.members);
            let is_too_large =
                self.limits.memory.is_some_and(|limit| self.sampled_memory > Some(limit));
            is_late |= self.is_over_cpu(snapshot.cpu);
            // With many processes or many pages a snapshot is slow, and must not become the main
            // work. The pause after it is at least 4 times its CPU time if a limit depends on
            // snapshots, and otherwise 100 times.
            let snapshot_cpu = clock::cpu_time() - own_cpu_before;
            let has_limit = self.limits.cpu.is_some() || self.limits.memory.is_some();
            self.next_snapshot =
                Instant::now() + BEAT.max(if has_limit { 4 } else { 100 } * snapshot_cpu);
            // Otherwise the stopwatch could take a slow snapshot for a suspension.
            self.stopwatch.count_work(snapshot_cpu);
            if is_too_large {
                return Some(ProgramEnd::OutOfMemory);
            }
        }
        match self.stopped_at {
            Some(stopped_at) => {
                (self.running >= stopped_at + GRACE).then_some(ProgramEnd::OutOfTime)
            }
            None if is_late => {
                self.stopped_at = Some(self.running);
                tree.terminate();
                None
            }
            None => None,
        }
    }

    fn sample_memory(&mut self, members: &[ProcessInfo]) {
        let sum = |bytes: fn(&ProcessInfo) -> u64| members.iter().map(bytes).sum::<u64>();
        // Resident bytes are cheap to read, but count a shared page once for each process. So they
        // are an upper bound, and the exact shares are read only if that bound is a new peak.
        let resident = sum(|member| member.resident);
        if resident > self.sampled_memory.unwrap_or(0) {
            let bytes =
                if members.len() > 1 { sum(ProcessInfo::share_of_memory) } else { resident };
            self.sampled_memory = self.sampled_memory.max(Some(bytes));
        }
    }

    fn is_over_cpu(&self, cpu: Duration) -> bool {
        self.limits.cpu.is_some_and(|limit| self.cpu_of_trial(cpu) >= limit)
    }

    /// Returns the trial's CPU time, given the program's `total`.
    fn cpu_of_trial(&self, total: Duration) -> Duration {
        total.saturating_sub(self.cpu_before) + self.cpu_of_class
    }

    /// Corrects `ending` for a trial that passed a limit between two checks. `cpu` is the program's
    /// total CPU time by now, and `peak` returns the most bytes that any one of its processes held.
    pub fn corrected_ending(
        &self,
        ending: ProgramEnd,
        cpu: Duration,
        peak: impl FnOnce() -> u64,
    ) -> ProgramEnd {
        match ending {
            ProgramEnd::OutOfMemory | ProgramEnd::Fault(_) => ending,
            _ if self.is_out_of_time() || self.is_over_cpu(cpu) => ProgramEnd::OutOfTime,
            _ if self.limits.memory.is_some_and(|limit| peak() > limit) => ProgramEnd::OutOfMemory,
            _ => ending,
        }
    }

    /// Returns what the trial used, given the program's total `cpu` time. The wall time leaves out
    /// the grace period.
    pub fn usage(&self, cpu: Duration) -> Usage {
        let wall = self.stopped_at.unwrap_or(self.running);
        Usage {
            cpu: self.cpu_of_trial(cpu),
            wall,
            peak_memory: self.sampled_memory.map(PeakMemory::Measured),
        }
    }

    pub fn suspended(&self) -> Duration {
        self.stopwatch.suspended()
    }
}
