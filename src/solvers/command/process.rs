//! Runs one program under limits, and leaves none of its processes behind. This is the work of a
//! [keeper](super::keeper).

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rustix::process::Pid;
use serde::{Deserialize, Serialize};

use super::pipes::{Pipes, is_readable};
use super::tree::{self, Process, Tree};
use crate::clock::{self, BEAT, Stopwatch};

/// How long output is waited for from a process that could not be ended.
const DRAIN_LIMIT: Duration = Duration::from_millis(250);

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub program: OsString,
    pub arguments: Vec<String>,
    pub folder: OsString,
    pub time_limit: Option<Duration>,
    /// In bytes.
    pub memory_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub enum Ending {
    /// With the status as `wait` gives it.
    Exited(i32),
    OutOfTime,
    OutOfMemory,
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub usage: Usage,
    /// The time for which the whole job stood still, which the limit and `usage` leave out.
    pub suspended: Duration,
}

/// What all processes of a command took.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Usage {
    pub cpu: Duration,
    pub wall: Duration,
}

/// `None` if `parent` closed or `is_signalled` was set.
pub fn run(
    request: &Request,
    parent: BorrowedFd<'_>,
    is_signalled: &AtomicBool,
) -> io::Result<Option<Finished>> {
    let mut command = Command::new(&request.program);
    command.args(&request.arguments).current_dir(&request.folder).process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut stopwatch = Stopwatch::start();
    let mut child = command.spawn()?;
    let leader = Pid::from_child(&child);
    let (mut tree, mut pipes) = (Tree::new(leader), Pipes::of(&mut child));
    let exit = exit_signal(leader);
    let events: Vec<BorrowedFd<'_>> = exit.iter().map(OwnedFd::as_fd).chain([parent]).collect();
    let mut memory = request.memory_limit.map(MemoryWatch::new);
    let mut running = Duration::ZERO;
    let ending = loop {
        let left = request.time_limit.map_or(BEAT, |limit| limit.saturating_sub(running).min(BEAT));
        let is_blind = exit.is_none() && !pipes.are_open();
        pipes.pump(&events, if is_blind { Duration::from_millis(1) } else { left });
        running = stopwatch.read();
        tree.reap();
        if let Some(status) = tree.leader_status {
            break Some(Ending::Exited(status));
        } else if is_signalled.load(Ordering::Relaxed) || is_readable(parent, Duration::ZERO) {
            break None;
        } else if request.time_limit.is_some_and(|limit| running >= limit) {
            break Some(Ending::OutOfTime);
        } else if memory.as_mut().is_some_and(|memory| memory.is_exceeded(&mut stopwatch)) {
            break Some(Ending::OutOfMemory);
        }
    };
    tree.end();
    let Some(mut ending) = ending.filter(|_| !is_signalled.load(Ordering::Relaxed)) else {
        return Ok(None);
    };
    let drained = Instant::now() + DRAIN_LIMIT;
    // A full pipe takes several reads, and they must happen even if the keeper was held up.
    let mut reads = 0..64;
    while pipes.are_open() && (Instant::now() < drained || reads.next().is_some()) {
        pipes.pump(&[], drained.saturating_duration_since(Instant::now()));
    }
    let was_too_large = request.memory_limit.is_some_and(|limit| tree.peak_memory() > limit);
    if was_too_large && matches!(ending, Ending::Exited(_)) {
        ending = Ending::OutOfMemory;
    }
    Ok(Some(Finished {
        ending,
        stdout: pipes.stdout.text(),
        stderr: pipes.stderr.text(),
        usage: Usage { cpu: tree.cpu, wall: running },
        suspended: stopwatch.suspended(),
    }))
}

struct MemoryWatch {
    limit: u64,
    next_look: Instant,
}

impl MemoryWatch {
    fn new(limit: u64) -> Self {
        Self { limit, next_look: Instant::now() + BEAT }
    }

    fn is_exceeded(&mut self, stopwatch: &mut Stopwatch) -> bool {
        if Instant::now() < self.next_look {
            return false;
        }
        let cpu_before = clock::cpu_time();
        let members = tree::descendants();
        let sum = |bytes: fn(&Process) -> u64| members.iter().map(bytes).sum::<u64>();
        // Resident bytes are cheap to read, but count a shared page once for each process.
        let is_exceeded = sum(|member| member.resident) > self.limit
            && sum(Process::share_of_memory) > self.limit;
        // With many processes or many pages a look is slow, and must not become the main work.
        let work = clock::cpu_time() - cpu_before;
        self.next_look = Instant::now() + BEAT.max(4 * work);
        stopwatch.count_work(work);
        is_exceeded
    }
}

/// A descriptor that becomes readable when the process ends, where the system has them.
fn exit_signal(_pid: Pid) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    return rustix::process::pidfd_open(_pid, rustix::process::PidfdFlags::empty()).ok();
    #[cfg(not(target_os = "linux"))]
    None
}
