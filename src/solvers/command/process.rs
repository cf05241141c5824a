//! Runs one program under limits, and leaves none of its processes behind.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::tree::Tree;

/// The bytes kept from the end of standard output and of standard error.
const CAPS: [usize; 2] = [8 << 20, 4 << 10];
/// How often the interrupt flag and the memory are looked at.
const TICK: Duration = Duration::from_millis(25);

thread_local! {
    static CHILD_NANOS: Cell<u64> = const { Cell::new(0) };
}

/// The processor time of all programs that this thread has run.
pub fn child_cpu_nanos() -> u64 {
    CHILD_NANOS.get()
}

pub struct Limits<'a> {
    pub time: Option<Duration>,
    pub memory: Option<u64>,
    pub interrupt: &'a AtomicBool,
}

pub enum Ending {
    Exited(ExitStatus),
    OutOfTime,
    OutOfMemory,
    Interrupted,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(mut command: Command, limits: &Limits<'_>) -> io::Result<Finished> {
    let mark = Tree::mark(&mut command);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let started = Instant::now();
    let mut child = command.spawn()?;
    let pid = child.id() as i32;
    let tree = Tree { leader: pid, mark };
    let pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)];
    let mut output =
        Output { pipes: pipes.map(|pipe| pipe.map(File::from)), tails: Default::default() };
    let exit = exit_signal(pid);
    let mut last_look = started;
    let stopped = loop {
        let left =
            limits.time.map_or(TICK, |limit| limit.saturating_sub(started.elapsed()).min(TICK));
        let blind = exit.is_none() && !output.is_open();
        output.pump(exit.as_ref(), if blind { Duration::from_millis(1) } else { left });
        if has_exited(pid) {
            break None;
        } else if limits.interrupt.load(Ordering::Relaxed) {
            break Some(Ending::Interrupted);
        } else if left.is_zero() {
            break Some(Ending::OutOfTime);
        } else if let Some(limit) = limits.memory.filter(|_| last_look.elapsed() >= TICK) {
            last_look = Instant::now();
            if tree.memory() > limit {
                break Some(Ending::OutOfMemory);
            }
        }
    };
    // The leader is not reaped yet, so its number still names this group and no other.
    if stopped.is_some() {
        tree.kill_all()
    } else {
        tree.kill_group()
    }
    let drained = Instant::now() + TICK;
    while output.is_open() && Instant::now() < drained {
        output.pump(None, TICK);
    }
    if output.is_open() {
        tree.kill_all();
        while output.pump(None, Duration::ZERO) && drained.elapsed() < 40 * TICK {}
    }
    let (status, peak) = reap(pid)?;
    let too_large = limits.memory.is_some_and(|limit| peak > limit);
    let ending =
        stopped.unwrap_or(if too_large { Ending::OutOfMemory } else { Ending::Exited(status) });
    let [stdout, stderr] = [0, 1].map(|index| output.text(index));
    Ok(Finished { ending, stdout, stderr })
}

struct Output {
    pipes: [Option<File>; 2],
    tails: [Vec<u8>; 2],
}

impl Output {
    fn is_open(&self) -> bool {
        self.pipes.iter().any(Option::is_some)
    }

    /// Waits for output, for `exit` or for `timeout`, and reads what came. False if nothing did.
    fn pump(&mut self, exit: Option<&OwnedFd>, timeout: Duration) -> bool {
        let [stdout, stderr] = self.pipes.each_ref().map(|pipe| pipe.as_ref().map(File::as_raw_fd));
        let descriptors = [stdout, stderr, exit.map(OwnedFd::as_raw_fd)];
        let mut polled = descriptors.map(|fd| libc::pollfd {
            fd: fd.unwrap_or(-1),
            events: libc::POLLIN,
            revents: 0,
        });
        // SAFETY: the array has the three entries that the call is told of.
        let ready = unsafe {
            libc::poll(polled.as_mut_ptr(), 3, timeout.as_micros().div_ceil(1000) as i32)
        };
        let mut buffer = [0; 16 << 10];
        for index in (0..2).filter(|&index| ready > 0 && polled[index].revents != 0) {
            let tail = &mut self.tails[index];
            match self.pipes[index].as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(length @ 1..)) => tail.extend(&buffer[..length]),
                Some(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {}
                _ => self.pipes[index] = None,
            }
            if tail.len() > 2 * CAPS[index] {
                tail.drain(..tail.len() - CAPS[index]);
            }
        }
        ready > 0
    }

    fn text(&self, index: usize) -> String {
        let tail = &self.tails[index];
        String::from_utf8_lossy(&tail[tail.len().saturating_sub(CAPS[index])..]).into_owned()
    }
}

/// A descriptor that becomes readable when the process ends, where the system has them.
fn exit_signal(_pid: i32) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    // SAFETY: the call takes no pointer, and a descriptor that it returns has no other owner.
    unsafe {
        let fd = libc::syscall(libc::SYS_pidfd_open, _pid, 0);
        (fd >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(fd as i32))
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// Asks without reaping.
fn has_exited(pid: i32) -> bool {
    // SAFETY: all zeros is a valid siginfo, and the call writes only to that one.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT;
        libc::waitid(libc::P_PID, pid as libc::id_t, &raw mut info, options) != 0
            || info.si_pid() != 0
    }
}

/// The exit status, and the peak memory in bytes where that says something about the program.
fn reap(pid: i32) -> io::Result<(ExitStatus, u64)> {
    let mut status = 0;
    // SAFETY: all zeros is a valid rusage, and the calls write only to these variables.
    let (usage, own) = unsafe {
        let (mut usage, mut own): (libc::rusage, libc::rusage) = std::mem::zeroed();
        if libc::wait4(pid, &raw mut status, 0, &raw mut usage) < 0 {
            return Err(io::Error::last_os_error());
        }
        libc::getrusage(libc::RUSAGE_SELF, &raw mut own);
        (usage, own)
    };
    let nanos =
        |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
    CHILD_NANOS.set(CHILD_NANOS.get() + nanos(usage.ru_utime) + nanos(usage.ru_stime));
    // A child inherits this process's peak, so only a higher one is its own.
    let telling = cfg!(target_os = "linux") && usage.ru_maxrss > own.ru_maxrss;
    Ok((ExitStatus::from_raw(status), if telling { usage.ru_maxrss as u64 * 1024 } else { 0 }))
}
