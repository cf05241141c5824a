//! The processes of a supervisor's program, and what they have used.

mod procfs;
mod session;

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

pub use self::procfs::only_wait_for_input;
pub use self::session::own_cpu;

/// A process may be another user's, or stuck in the kernel; it is waited for this long.
pub const END_LIMIT: Duration = Duration::from_secs(5);

/// Without it, only the processes that have stayed in the supervisor's session are found.
pub static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/stat").exists());

pub struct Member {
    pub pid: i32,
    parent: i32,
    session: i32,
    /// False for one that has ended, and waits to be collected.
    pub lives: bool,
    /// In bytes.
    pub resident: u64,
    /// The processor time of the children that it has collected.
    children_cpu: Duration,
}

impl Member {
    /// Its processor time, with that of the children that it has collected.
    pub fn cpu(&self) -> Duration {
        own_cpu(self.pid) + self.children_cpu
    }
}

/// Those of the calling process, each after its parent.
pub fn descendants() -> Vec<Member> {
    if *HAS_PROC { procfs::descendants() } else { session::members() }
}

/// Ends what can still be traced to a supervisor that was killed, and is not yet collected.
pub fn kill_session(supervisor: Pid) {
    let is_member = |process: &Member| process.session == supervisor.as_raw_pid() && process.lives;
    let started = Instant::now();
    while started.elapsed() < END_LIMIT {
        let members: Vec<Member> = procfs::all_processes().filter(is_member).collect();
        if members.is_empty() {
            break;
        }
        signal_all(&members, Signal::KILL);
    }
}

pub fn signal_all(processes: &[Member], signal: Signal) {
    for pid in processes.iter().filter_map(|process| Pid::from_raw(process.pid)) {
        let _ = kill_process(pid, signal);
    }
}
