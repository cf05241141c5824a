//! Holds one trial against its limits.

use std::time::{Duration, Instant};

use super::census::Member;
use super::messages::{Ending, Limits};
use super::tree::ProcessTree;
use crate::clock::{self, BEAT, Stopwatch};
use crate::model::{PeakMemory, Usage};

/// The time between SIGTERM and SIGKILL, in which a program can give its best answer.
const GRACE: Duration = Duration::from_secs(1);

pub struct Watch {
    limits: Limits,
    stopwatch: Stopwatch,
    /// The last reading of the stopwatch.
    pub running: Duration,
    /// The reading at which the time was up.
    stopped_at: Option<Duration>,
    /// The processor time that the tree had used before this trial.
    cpu_before: Duration,
    next_census: Instant,
    /// The most bytes that a census has found all members to hold.
    sampled_memory: Option<u64>,
}

impl Watch {
    pub fn start(limits: Limits, cpu_before: Duration) -> Self {
        Self {
            limits,
            stopwatch: Stopwatch::start(),
            running: Duration::ZERO,
            stopped_at: None,
            cpu_before,
            next_census: Instant::now() + BEAT,
            sampled_memory: None,
        }
    }

    pub fn tick(&mut self) {
        self.running = self.stopwatch.read();
    }

    pub fn is_out_of_time(&self) -> bool {
        self.stopped_at.is_some()
    }

    /// How long nothing needs to be checked.
    pub fn patience(&self) -> Duration {
        let limit = self.limits.wall.filter(|_| !self.is_out_of_time());
        limit.map_or(BEAT, |limit| limit.saturating_sub(self.running).min(BEAT))
    }

    /// Sends SIGTERM when the time is up. Returns an ending once the trial must be killed.
    pub fn check(&mut self, tree: &mut ProcessTree) -> Option<Ending> {
        let mut is_late = self.limits.wall.is_some_and(|limit| self.running >= limit);
        if Instant::now() >= self.next_census {
            let work_before = clock::cpu_time();
            let census = tree.census();
            self.sample_memory(&census.members);
            let is_too_large =
                self.limits.memory.is_some_and(|own| self.sampled_memory > Some(own));
            is_late |= self.is_over_cpu(census.cpu);
            // With many processes or many pages a census is slow, and must not become the main work.
            let work = clock::cpu_time() - work_before;
            let has_limit = self.limits.cpu.is_some() || self.limits.memory.is_some();
            self.next_census = Instant::now() + BEAT.max(if has_limit { 4 } else { 100 } * work);
            self.stopwatch.count_work(work);
            if is_too_large {
                return Some(Ending::OutOfMemory);
            }
        }
        match self.stopped_at {
            Some(stopped_at) => (self.running >= stopped_at + GRACE).then_some(Ending::OutOfTime),
            None if is_late => {
                self.stopped_at = Some(self.running);
                tree.terminate();
                None
            }
            None => None,
        }
    }

    fn sample_memory(&mut self, members: &[Member]) {
        let sum = |bytes: fn(&Member) -> u64| members.iter().map(bytes).sum::<u64>();
        // Resident bytes are cheap to read, but count a shared page once for each process.
        let resident = sum(|member| member.resident);
        if resident > self.sampled_memory.unwrap_or(0) {
            let bytes = if members.len() > 1 { sum(Member::share_of_memory) } else { resident };
            self.sampled_memory = self.sampled_memory.max(Some(bytes));
        }
    }

    fn is_over_cpu(&self, cpu: Duration) -> bool {
        self.limits.cpu.is_some_and(|limit| cpu.saturating_sub(self.cpu_before) >= limit)
    }

    /// The true ending of a trial that may have passed a limit between two checks. `cpu` is that of
    /// the tree by now, and `peak` gives the most bytes that one of its members has held.
    pub fn settle(&self, ending: Ending, cpu: Duration, peak: impl FnOnce() -> u64) -> Ending {
        match ending {
            Ending::OutOfMemory | Ending::Fault(_) => ending,
            _ if self.is_out_of_time() || self.is_over_cpu(cpu) => Ending::OutOfTime,
            _ if self.limits.memory.is_some_and(|limit| peak() > limit) => Ending::OutOfMemory,
            _ => ending,
        }
    }

    /// The wall time leaves out the grace.
    pub fn usage(&self, cpu: Duration) -> Usage {
        let wall = self.stopped_at.unwrap_or(self.running);
        Usage {
            cpu: cpu.saturating_sub(self.cpu_before),
            wall,
            peak_memory: self.sampled_memory.map(PeakMemory::Measured),
        }
    }

    pub fn suspended(&self) -> Duration {
        self.stopwatch.suspended()
    }
}
