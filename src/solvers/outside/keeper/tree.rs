//! All processes of one program. On Linux these are the keeper's descendants; elsewhere only the
//! program's process group is known.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::census::{self, END_LIMIT, Member, descendants, signal_all};
use crate::model::PeakMemory;

/// The members of a tree at one moment.
pub struct Census {
    pub members: Vec<Member>,
    /// The processor time so far, also of those that have ended.
    pub cpu: Duration,
    /// The leader's own part of that.
    leader_cpu: Duration,
}

pub struct ProcessTree {
    leader: Pid,
    /// As `wait` gives it, once the leader has ended.
    pub leader_status: Option<i32>,
    /// The processor time of the processes that have ended.
    pub cpu: Duration,
    /// The most KiB that one of them held.
    peak: libc::c_long,
    pub has_members: bool,
}

impl ProcessTree {
    pub fn new(leader: Pid) -> Self {
        Self { leader, leader_status: None, cpu: Duration::ZERO, peak: 0, has_members: true }
    }

    /// Collects the children that have ended. Each brings the usage of those that it collected.
    pub fn reap(&mut self) {
        loop {
            let mut status = 0;
            // SAFETY: all zeros is a valid rusage, and the call writes only to these variables.
            let (pid, usage) = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                (libc::wait4(-1, &raw mut status, libc::WNOHANG, &raw mut usage), usage)
            };
            if pid <= 0 {
                // Zero says that there are children, and that all of them live.
                self.has_members = pid == 0;
                return;
            } else if pid == self.leader.as_raw_pid() {
                self.leader_status = Some(status);
            }
            for time in [usage.ru_utime, usage.ru_stime] {
                self.cpu += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            }
            self.peak = self.peak.max(usage.ru_maxrss);
        }
    }

    pub fn census(&mut self) -> Census {
        self.reap();
        let members = descendants();
        let leader_cpu = census::own_cpu(self.leader.as_raw_pid());
        let cpu = self.cpu + members.iter().map(Member::cpu).sum::<Duration>();
        Census { members, cpu, leader_cpu }
    }

    /// The processor time so far, if only the leader has worked since `census`. This is much
    /// quicker than another one.
    pub fn cpu_after(&self, census: &Census) -> Duration {
        census.cpu + census::own_cpu(self.leader.as_raw_pid()).saturating_sub(census.leader_cpu)
    }

    /// Asks every member to end. Each gets the signal once, as a second may cut its answer short.
    pub fn terminate(&self) {
        let members = descendants();
        signal_all(&members, Signal::TERM);
        if members.is_empty() {
            let _ = kill_process_group(self.leader, Signal::TERM);
        }
    }

    /// Kills and collects every member.
    pub fn end(&mut self) {
        if self.has_members || !cfg!(target_os = "linux") {
            let _ = kill_process_group(self.leader, Signal::KILL);
        }
        let started = Instant::now();
        // A member may fork between being listed and being killed.
        while self.has_members && started.elapsed() < END_LIMIT {
            signal_all(&descendants(), Signal::KILL);
            std::thread::sleep(Duration::from_millis(1));
            self.reap();
        }
    }

    /// The most that one member held, where the system tells.
    pub fn peak_memory(&self) -> Option<PeakMemory> {
        // SAFETY: all zeros is a valid rusage, and the call writes only to that one.
        let own = unsafe {
            let mut own: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &raw mut own);
            own
        };
        // A child inherits the keeper's peak, so only a higher one is its own. The kernel counts
        // both only roughly.
        const ROUGHNESS_KIB: libc::c_long = 1024;
        let bytes = self.peak as u64 * 1024;
        cfg!(target_os = "linux").then_some(match self.peak > own.ru_maxrss + ROUGHNESS_KIB {
            true => PeakMemory::Measured(bytes),
            false => PeakMemory::AtMost(bytes),
        })
    }
}
