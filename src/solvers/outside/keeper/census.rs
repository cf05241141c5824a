//! The processes that there are, as /proc shows them. Outside Linux none is seen.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

/// A process may be another user's, or stuck in the kernel; it is waited for this long.
pub const END_LIMIT: Duration = Duration::from_secs(5);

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
    fn read(pid: i32) -> Option<Self> {
        let stat = Stat::of(&pid.to_string())?;
        let pages: u64 = stat.field(24)?;
        let resident = pages * rustix::param::page_size() as u64;
        let lives = stat.field::<char>(3)? != 'Z';
        let ticks = stat.field::<u32>(16)? + stat.field::<u32>(17)?;
        let children_cpu =
            Duration::from_secs(1) * ticks / rustix::param::clock_ticks_per_second() as u32;
        let (parent, session) = (stat.field(4)?, stat.field(6)?);
        Some(Self { pid, parent, session, lives, resident, children_cpu })
    }

    /// Its processor time, with that of the children that it has collected.
    pub fn cpu(&self) -> Duration {
        own_cpu(self.pid) + self.children_cpu
    }

    /// The most bytes that it has held.
    pub fn peak_memory(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid));
        bytes_under("VmHWM:", &status.unwrap_or_default())
    }

    /// Its bytes, with each shared page divided among the processes that hold it (PSS).
    pub fn share_of_memory(&self) -> u64 {
        match std::fs::read_to_string(format!("/proc/{}/smaps_rollup", self.pid)) {
            Ok(sums) => bytes_under("Pss:", &sums),
            // It has ended by now, or the system does not tell.
            Err(_) => Self::read(self.pid).map_or(0, |now| now.resident),
        }
    }
}

fn bytes_under(label: &str, table: &str) -> u64 {
    let line = table.lines().find_map(|line| line.strip_prefix(label));
    let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
    kib.map_or(0, |kib: u64| kib * 1024)
}

/// The processor time of all threads of a process; zero where the system does not tell.
pub fn own_cpu(_pid: i32) -> Duration {
    #[cfg(target_os = "linux")]
    // SAFETY: all zeros is a valid timespec, and the calls write only to these variables.
    unsafe {
        // This is the id that clock_getcpuclockid gives, without the system call that it spends.
        let clock = (!_pid << 3) | 2;
        let mut time: libc::timespec = std::mem::zeroed();
        libc::clock_gettime(clock, &raw mut time);
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
    #[cfg(not(target_os = "linux"))]
    Duration::ZERO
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

fn all_processes() -> impl Iterator<Item = Member> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| Member::read(entry.file_name().to_str()?.parse().ok()?))
}

/// `None` where the system keeps no such list.
fn listed_children(pid: i32) -> Option<Vec<Member>> {
    let mut children = Vec::new();
    for thread in std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten() {
        let Ok(list) = std::fs::read_to_string(thread.path().join("children")) else {
            // A thread may have ended meanwhile, but not the first.
            match thread.file_name() == pid.to_string().as_str() {
                true => return None,
                false => continue,
            }
        };
        children.extend(list.split_whitespace().filter_map(|pid| Member::read(pid.parse().ok()?)));
    }
    Some(children)
}

/// Those of the calling process, each after its parent.
pub fn descendants() -> Vec<Member> {
    let own = rustix::process::getpid().as_raw_pid();
    if let Some(children) = listed_children(own) {
        return with_descendants(children, |pid| listed_children(pid).unwrap_or_default());
    }
    let mut by_parent: HashMap<i32, Vec<Member>> = HashMap::new();
    for process in all_processes() {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let children = by_parent.remove(&own).unwrap_or_default();
    with_descendants(children, |pid| by_parent.remove(&pid).unwrap_or_default())
}

fn with_descendants(
    mut found: Vec<Member>,
    mut children_of: impl FnMut(i32) -> Vec<Member>,
) -> Vec<Member> {
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children_of(process.pid));
        next += 1;
    }
    found
}

/// Ends what can still be traced to a keeper that was killed, and is not yet collected.
pub fn kill_session(keeper: Pid) {
    let is_member = |process: &Member| process.session == keeper.as_raw_pid() && process.lives;
    let started = Instant::now();
    while started.elapsed() < END_LIMIT {
        let members: Vec<Member> = all_processes().filter(is_member).collect();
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
