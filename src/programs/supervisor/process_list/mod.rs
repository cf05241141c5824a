//! Lists and signals the processes of a supervisor's program, and reads their CPU time and memory.
//!
//! The supervisor is the helper process that starts a user's program. `procfs` finds its
//! descendants in /proc. Where there is no /proc, `session` finds the processes in its session
//! instead.

mod procfs;
mod session;

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

pub use self::procfs::{latest_pid, only_wait_for_input, peak_memory_of};
pub use self::session::process_cpu;

/// How long to wait for killed processes to end. One may be another user's, or be stuck in the
/// kernel.
pub const END_LIMIT: Duration = Duration::from_secs(5);

/// Whether /proc exists. Without it, only the processes that have stayed in the supervisor's
/// session are found.
pub static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/stat").exists());

/// One process, at the moment when it was listed.
pub struct ProcessInfo {
    pub pid: i32,
    parent: i32,
    session: i32,
    /// False for a zombie.
    pub is_alive: bool,
    /// The resident memory, in bytes.
    pub resident: u64,
    /// The CPU time of the children that the process has reaped.
    children_cpu: Duration,
}

impl ProcessInfo {
    /// Returns the CPU time of the process, including the children that it has reaped.
    pub fn cpu(&self) -> Duration {
        process_cpu(self.pid) + self.children_cpu
    }
}

/// Lists the descendants of the calling process, each after its parent.
pub fn descendants() -> Vec<ProcessInfo> {
    if *HAS_PROC { procfs::descendants() } else { session::members() }
}

/// Kills the processes that remain in the session of a supervisor which was itself killed. The
/// supervisor must not have been reaped yet, so that its id cannot have been reused.
pub fn kill_session(supervisor: Pid) {
    let is_member =
        |process: &ProcessInfo| process.session == supervisor.as_raw_pid() && process.is_alive;
    let started = Instant::now();
    while started.elapsed() < END_LIMIT {
        let members: Vec<ProcessInfo> = procfs::all_processes().filter(is_member).collect();
        if members.is_empty() {
            break;
        }
        signal_all(&members, Signal::KILL);
    }
}

pub fn signal_all(processes: &[ProcessInfo], signal: Signal) {
    for pid in processes.iter().filter_map(|process| Pid::from_raw(process.pid)) {
        let _ = kill_process(pid, signal);
    }
}
