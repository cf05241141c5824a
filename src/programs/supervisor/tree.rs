//! All processes of one program. On Linux these are the supervisor's descendants; elsewhere they are the
//! members of its session.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::census::{self, END_LIMIT, HAS_PROC, Member, descendants, signal_all};
use crate::model::PeakMemory;

/// The members of a tree at one moment.
pub struct Census {
    pub members: Vec<Member>,
    /// The processor time so far, also of those that have ended.
    pub cpu: Duration,
    /// The latest member, which is the one that does a worker's trials, and its own part of that.
    latest: (i32, Duration),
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
    /// Without /proc: the processor time of each process when it was last seen.
    last_seen: HashMap<i32, Duration>,
}

impl ProcessTree {
    pub fn new(leader: Pid) -> Self {
        let (cpu, peak, last_seen) = Default::default();
        Self { leader, leader_status: None, cpu, peak, has_members: true, last_seen }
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
        let latest = members.last().map_or(self.leader.as_raw_pid(), |member| member.pid);
        let latest = (latest, census::own_cpu(latest));
        let mut cpu = self.cpu + members.iter().map(Member::cpu).sum::<Duration>();
        if !*HAS_PROC {
            // Nothing tells what a member's children have used once it has collected them.
            self.last_seen.extend(members.iter().map(|member| (member.pid, member.cpu())));
            cpu = cpu.max(self.last_seen.values().sum());
        }
        Census { members, cpu, latest }
    }

    /// The processor time so far, if only the latest member has worked since `census`. This is much
    /// quicker than another one.
    pub fn cpu_after(&self, census: &Census) -> Duration {
        census.cpu + census::own_cpu(census.latest.0).saturating_sub(census.latest.1)
    }

    /// Ends those of the members that are among `pids`. They get a moment to clean up.
    pub fn end_some(&mut self, pids: &[i32]) {
        const MOMENT: Duration = Duration::from_millis(100);
        let started = Instant::now();
        while !pids.is_empty() && started.elapsed() < 2 * MOMENT {
            let mut left = self.census().members;
            left.retain(|member| member.lives && pids.contains(&member.pid));
            if left.is_empty() {
                break;
            }
            signal_all(&left, if started.elapsed() < MOMENT { Signal::TERM } else { Signal::KILL });
            std::thread::sleep(Duration::from_millis(1));
        }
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
        // A child inherits the supervisor's peak, so only a higher one is its own. The kernel counts
        // both only roughly.
        const ROUGHNESS_KIB: libc::c_long = 1024;
        let bytes = self.peak as u64 * 1024;
        cfg!(target_os = "linux").then_some(match self.peak > own.ru_maxrss + ROUGHNESS_KIB {
            true => PeakMemory::Measured(bytes),
            false => PeakMemory::AtMost(bytes),
        })
    }
}
