//! All processes of one program, which the supervisor (the helper process that started it) reaps,
//! measures and kills together.
//!
//! Where there is a /proc, the members of the tree are the supervisor's descendants. Elsewhere they
//! are the other processes in its session. The leader is the process that the supervisor started.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::process_list::{self, END_LIMIT, HAS_PROC, ProcessInfo, descendants, signal_all};
use crate::model::PeakMemory;

/// The members of a tree at one moment.
pub struct TreeSnapshot {
    pub members: Vec<ProcessInfo>,
    /// The CPU time so far, including that of members which have ended.
    pub cpu: Duration,
    /// The id and the CPU time of the last member in the list, which is the process that runs a
    /// worker's trials.
    last_member: (i32, Duration),
    latest_pid: Option<u32>,
}

impl TreeSnapshot {
    /// Whether the tree is sure to have no further member, as no process at all has started since.
    pub fn is_complete(&self) -> bool {
        self.latest_pid.is_some() && self.latest_pid == process_list::latest_pid()
    }
}

pub struct ProcessTree {
    leader: Pid,
    /// The status from `wait`, once the leader has ended.
    pub leader_status: Option<i32>,
    /// The CPU time of the processes that have been reaped.
    pub cpu: Duration,
    /// The highest peak memory of any reaped process, in KiB.
    peak_kib: libc::c_long,
    /// The supervisor still had children when it last reaped.
    pub has_members: bool,
    /// The CPU time of each process when it was last seen. It is used only without /proc.
    last_seen: HashMap<i32, Duration>,
}

impl ProcessTree {
    pub fn new(leader: Pid) -> Self {
        let (cpu, peak_kib, last_seen) = Default::default();
        Self { leader, leader_status: None, cpu, peak_kib, has_members: true, last_seen }
    }

    /// Reaps the children that have ended. The usage of each includes the children that it reaped
    /// itself.
    pub fn reap(&mut self) {
        loop {
            let mut status = 0;
            // SAFETY: all zeros is a valid rusage, and the call writes only to these variables.
            let (pid, usage) = unsafe {
                let mut usage: libc::rusage = std::mem::zeroed();
                (libc::wait4(-1, &raw mut status, libc::WNOHANG, &raw mut usage), usage)
            };
            if pid <= 0 {
                // Zero means that there are children, and that all of them are still running.
                self.has_members = pid == 0;
                return;
            } else if pid == self.leader.as_raw_pid() {
                self.leader_status = Some(status);
            }
            for time in [usage.ru_utime, usage.ru_stime] {
                self.cpu += Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
            }
            self.peak_kib = self.peak_kib.max(usage.ru_maxrss);
        }
    }

    pub fn snapshot(&mut self) -> TreeSnapshot {
        let latest_pid = process_list::latest_pid();
        self.reap();
        let members = descendants();
        let last_pid = members.last().map_or(self.leader.as_raw_pid(), |member| member.pid);
        let last_member = (last_pid, process_list::process_cpu(last_pid));
        let mut cpu = self.cpu + members.iter().map(ProcessInfo::cpu).sum::<Duration>();
        if !*HAS_PROC {
            // Without /proc, the CPU time of a member's children is lost once it has reaped them.
            self.last_seen.extend(members.iter().map(|member| (member.pid, member.cpu())));
            cpu = cpu.max(self.last_seen.values().sum());
        }
        TreeSnapshot { members, cpu, last_member, latest_pid }
    }

    /// Returns the CPU time so far, assuming that only the last member has run since `snapshot`.
    /// This is much quicker than a new snapshot.
    pub fn cpu_after(&self, snapshot: &TreeSnapshot) -> Duration {
        let (pid, cpu_at_snapshot) = snapshot.last_member;
        snapshot.cpu + process_list::process_cpu(pid).saturating_sub(cpu_at_snapshot)
    }

    /// Ends the members that are among `pids`: with SIGTERM, and after a moment with SIGKILL.
    pub fn end_some(&mut self, pids: &[i32]) {
        const MOMENT: Duration = Duration::from_millis(100);
        let started = Instant::now();
        while !pids.is_empty() && started.elapsed() < 2 * MOMENT {
            let mut remaining = self.snapshot().members;
            remaining.retain(|member| member.is_alive && pids.contains(&member.pid));
            if remaining.is_empty() {
                break;
            }
            signal_all(
                &remaining,
                if started.elapsed() < MOMENT { Signal::TERM } else { Signal::KILL },
            );
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    /// Sends SIGTERM to every member. Each gets it only once, as a second signal may cut its answer
    /// short.
    pub fn terminate(&self) {
        let members = descendants();
        signal_all(&members, Signal::TERM);
        if members.is_empty() {
            let _ = kill_process_group(self.leader, Signal::TERM);
        }
    }

    /// Kills and reaps every member.
    pub fn end(&mut self) {
        // Only on Linux does the supervisor inherit orphans. Elsewhere members may remain although
        // it has no children.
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

    /// Returns the highest peak memory of any reaped member. Only Linux provides it.
    pub fn peak_memory(&self) -> Option<PeakMemory> {
        let bytes = self.peak_kib as u64 * 1024;
        cfg!(target_os = "linux").then(|| match is_above_own_peak(bytes) {
            true => PeakMemory::Measured(bytes),
            false => PeakMemory::AtMost(bytes),
        })
    }
}

/// Whether `bytes` is more than the supervisor has ever held. A child inherits that peak, so only a
/// higher one is really the child's.
fn is_above_own_peak(bytes: u64) -> bool {
    /// The kernel counts both only roughly.
    const ROUGHNESS: u64 = 1 << 20;
    /// A peak never falls, so most small commands need no new reading.
    static LAST_READING: AtomicU64 = AtomicU64::new(0);
    let is_above = || bytes > LAST_READING.load(Ordering::Relaxed) + ROUGHNESS;
    if is_above() {
        LAST_READING.store(own_peak(), Ordering::Relaxed);
    }
    is_above()
}

fn own_peak() -> u64 {
    if *HAS_PROC {
        return process_list::peak_memory_of(rustix::process::getpid().as_raw_pid());
    }
    // This figure may be far too high, as it includes the peak of the trialgrid that has started
    // the supervisor.
    // SAFETY: all zeros is a valid rusage, and the call writes only to that one.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &raw mut usage);
        usage.ru_maxrss as u64 * 1024
    }
}
