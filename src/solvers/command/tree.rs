//! All processes of one trial. On Linux these are the keeper's descendants, as /proc shows them;
//! elsewhere only the command's process group is known.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// A process may be another user's, or stuck in the kernel; it is waited for this long.
const END_LIMIT: Duration = Duration::from_secs(5);

pub struct Tree {
    leader: Pid,
    /// As `wait` gives it, once the leader has ended.
    pub leader_status: Option<i32>,
    /// The processor time of the processes that have ended.
    pub cpu: Duration,
    /// The most KiB that one of them held.
    peak: libc::c_long,
    has_members: bool,
}

impl Tree {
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

    /// Kills and collects every member.
    pub fn end(&mut self) {
        if self.has_members || !cfg!(target_os = "linux") {
            let _ = kill_process_group(self.leader, Signal::KILL);
        }
        let started = Instant::now();
        // A member may fork between being listed and being killed.
        while self.has_members && started.elapsed() < END_LIMIT {
            kill_all(&descendants());
            std::thread::sleep(Duration::from_millis(1));
            self.reap();
        }
    }

    /// The most bytes that one member held, where that can be told; or else zero.
    pub fn peak_memory(&self) -> u64 {
        // SAFETY: all zeros is a valid rusage, and the call writes only to that one.
        let own = unsafe {
            let mut own: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_SELF, &raw mut own);
            own
        };
        // A child inherits the keeper's peak, so only a higher one is its own.
        let is_telling = cfg!(target_os = "linux") && self.peak > own.ru_maxrss;
        if is_telling { self.peak as u64 * 1024 } else { 0 }
    }
}

pub struct Process {
    pid: i32,
    parent: i32,
    session: i32,
    /// False for one that has ended, and waits to be collected.
    lives: bool,
    /// In bytes.
    pub resident: u64,
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = Stat::of(&pid.to_string())?;
        let pages: u64 = stat.field(24)?;
        let resident = pages * rustix::param::page_size() as u64;
        let lives = stat.field::<char>(3)? != 'Z';
        Some(Self { pid, parent: stat.field(4)?, session: stat.field(6)?, lives, resident })
    }

    /// Its bytes, with each shared page divided among the processes that hold it (PSS).
    pub fn share_of_memory(&self) -> u64 {
        match std::fs::read_to_string(format!("/proc/{}/smaps_rollup", self.pid)) {
            Ok(sums) => {
                let line = sums.lines().find_map(|line| line.strip_prefix("Pss:"));
                let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
                kib.map_or(0, |kib: u64| kib * 1024)
            }
            // It has ended by now, or the system does not tell.
            Err(_) => Self::read(self.pid).map_or(0, |now| now.resident),
        }
    }
}

/// What /proc/PID/stat has after the name, which may itself hold spaces and brackets.
struct Stat(String);

impl Stat {
    fn of(process: &str) -> Option<Self> {
        let bytes = std::fs::read(format!("/proc/{process}/stat")).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).rsplit_once(") ")?.1.to_owned()))
    }

    /// `number` is that in proc(5), where the name is the second field.
    fn field<T: std::str::FromStr>(&self, number: usize) -> Option<T> {
        self.0.split_whitespace().nth(number - 3)?.parse().ok()
    }
}

/// The addresses at which this process holds its command line.
#[cfg(target_os = "linux")]
pub fn own_command_line() -> Option<std::ops::Range<u64>> {
    let stat = Stat::of("self")?;
    Some(stat.field(48)?..stat.field(49)?).filter(|place| !place.is_empty())
}

fn all_processes() -> impl Iterator<Item = Process> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?))
}

/// Those of the calling process.
pub fn descendants() -> Vec<Process> {
    let mut children: HashMap<i32, Vec<Process>> = HashMap::new();
    for process in all_processes() {
        children.entry(process.parent).or_default().push(process);
    }
    let mut found = children.remove(&rustix::process::getpid().as_raw_pid()).unwrap_or_default();
    let mut next = 0;
    while let Some(process) = found.get(next) {
        let own = children.remove(&process.pid).unwrap_or_default();
        found.extend(own);
        next += 1;
    }
    found
}

/// Ends what can still be traced to a keeper that was killed, and is not yet collected.
pub fn kill_session(keeper: Pid) {
    let is_member = |process: &Process| process.session == keeper.as_raw_pid() && process.lives;
    let started = Instant::now();
    while started.elapsed() < END_LIMIT {
        let members: Vec<Process> = all_processes().filter(is_member).collect();
        if members.is_empty() {
            break;
        }
        kill_all(&members);
    }
}

fn kill_all(processes: &[Process]) {
    for pid in processes.iter().filter_map(|process| Pid::from_raw(process.pid)) {
        let _ = kill_process(pid, Signal::KILL);
    }
}
