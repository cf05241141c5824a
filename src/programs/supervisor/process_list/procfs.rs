//! Reads processes from Linux's /proc: their ancestry, their memory, and whether they are blocked
//! on their input. The supervisor uses this to measure and to end all processes of a user's
//! program.

use std::collections::HashMap;
use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::LazyLock;
use std::time::Duration;

use super::ProcessInfo;

impl ProcessInfo {
    fn read(pid: i32) -> Option<Self> {
        let stat = Stat::of(&pid.to_string())?;
        // In proc(5), field 3 is the state, 4 the parent, 6 the session, 16 and 17 the user and
        // system time of reaped children, and 24 the resident pages.
        let pages: u64 = stat.field(24)?;
        let resident = pages * rustix::param::page_size() as u64;
        let is_alive = stat.field::<char>(3)? != 'Z';
        let ticks = stat.field::<u32>(16)? + stat.field::<u32>(17)?;
        let children_cpu =
            Duration::from_secs(1) * ticks / rustix::param::clock_ticks_per_second() as u32;
        let (parent, session) = (stat.field(4)?, stat.field(6)?);
        Some(Self { pid, parent, session, is_alive, resident, children_cpu })
    }

    /// Returns the proportional set size (PSS) in bytes, which divides each shared page among the
    /// processes that map it.
    pub fn share_of_memory(&self) -> u64 {
        match std::fs::read_to_string(format!("/proc/{}/smaps_rollup", self.pid)) {
            Ok(sums) => bytes_under("Pss:", &sums),
            // The process has ended by now, or the kernel does not provide this file.
            Err(_) => Self::read(self.pid).map_or(0, |now| now.resident),
        }
    }
}

/// Returns the id of the process or thread that this machine has started last, if it says.
pub fn latest_pid() -> Option<u32> {
    static FILE: LazyLock<Option<File>> =
        LazyLock::new(|| File::open("/proc/sys/kernel/ns_last_pid").ok());
    let mut digits = [0; 16];
    let length = FILE.as_ref()?.read_at(&mut digits, 0).ok()?;
    std::str::from_utf8(&digits[..length]).ok()?.trim().parse().ok()
}

/// Returns the peak resident memory of a process, in bytes.
pub fn peak_memory_of(pid: i32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"));
    bytes_under("VmHWM:", &status.unwrap_or_default())
}

/// Returns the value of a line such as `Pss: 12 kB` in `table`, in bytes, or else zero.
fn bytes_under(label: &str, table: &str) -> u64 {
    let line = table.lines().find_map(|line| line.strip_prefix(label));
    let kib = line.and_then(|line| line.trim_end_matches("kB").trim().parse().ok());
    kib.map_or(0, |kib: u64| kib * 1024)
}

/// The fields of /proc/PID/stat after the process name, which may itself hold spaces and brackets.
struct Stat(String);

impl Stat {
    fn of(process: &str) -> Option<Self> {
        let bytes = std::fs::read(format!("/proc/{process}/stat")).ok()?;
        Some(Self(String::from_utf8_lossy(&bytes).rsplit_once(") ")?.1.to_owned()))
    }

    /// Parses a field by its `number` in proc(5), where the name is the second field.
    fn field<T: std::str::FromStr>(&self, number: usize) -> Option<T> {
        // The text starts with field 3.
        self.0.split_whitespace().nth(number - 3)?.parse().ok()
    }
}

pub fn all_processes() -> impl Iterator<Item = ProcessInfo> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| ProcessInfo::read(entry.file_name().to_str()?.parse().ok()?))
}

/// Lists the children of `pid`. Returns `None` if the kernel has no `children` files.
fn listed_children(pid: i32) -> Option<Vec<ProcessInfo>> {
    let mut children = Vec::new();
    for thread in std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten() {
        let Ok(list) = std::fs::read_to_string(thread.path().join("children")) else {
            // Another thread may have ended meanwhile, but the main thread's entry stays.
            match thread.file_name() == pid.to_string().as_str() {
                true => return None,
                false => continue,
            }
        };
        children
            .extend(list.split_whitespace().filter_map(|pid| ProcessInfo::read(pid.parse().ok()?)));
    }
    Some(children)
}

/// Lists the descendants of the calling process, each after its parent.
pub fn descendants() -> Vec<ProcessInfo> {
    let caller = rustix::process::getpid().as_raw_pid();
    if let Some(children) = listed_children(caller) {
        return with_descendants(children, |pid| listed_children(pid).unwrap_or_default());
    }
    // Without `children` files, all processes of the system have to be read.
    let mut by_parent: HashMap<i32, Vec<ProcessInfo>> = HashMap::new();
    for process in all_processes() {
        by_parent.entry(process.parent).or_default().push(process);
    }
    let children = by_parent.remove(&caller).unwrap_or_default();
    with_descendants(children, |pid| by_parent.remove(&pid).unwrap_or_default())
}

/// Appends the descendants of the processes in `found`, breadth first.
fn with_descendants(
    mut found: Vec<ProcessInfo>,
    mut children_of: impl FnMut(i32) -> Vec<ProcessInfo>,
) -> Vec<ProcessInfo> {
    let mut next = 0;
    while let Some(process) = found.get(next) {
        found.extend(children_of(process.pid));
        next += 1;
    }
    found
}

/// Whether every leaf of the process tree `members` is blocked reading from the pipe with the inode
/// `pipe`, and has no other thread that might still do something.
pub fn only_wait_for_input(members: &[ProcessInfo], pipe: u64) -> bool {
    let is_reading = |pid: i32| {
        let threads = std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.count();
        let call = std::fs::read_to_string(format!("/proc/{pid}/syscall")).ok()?;
        // The file has the number of the call in which the process is blocked, and then its
        // arguments in hex.
        let mut words = call.split(' ');
        let (number, first_argument) = (words.next()?.parse::<i64>().ok()?, words.next()?);
        let descriptor = u32::from_str_radix(first_argument.strip_prefix("0x")?, 16).ok()?;
        let file = std::fs::metadata(format!("/proc/{pid}/fd/{descriptor}")).ok()?;
        Some(threads == 1 && Some(number) == READ && file.ino() == pipe)
    };
    let is_leaf = |process: &&ProcessInfo| {
        process.is_alive && members.iter().all(|other| other.parent != process.pid)
    };
    let mut leaves = members.iter().filter(is_leaf).peekable();
    leaves.peek().is_some() && leaves.all(|leaf| is_reading(leaf.pid) == Some(true))
}

/// The number of the system call `read`.
#[cfg(target_os = "linux")]
const READ: Option<i64> = Some(libc::SYS_read as _);
#[cfg(not(target_os = "linux"))]
const READ: Option<i64> = None;
