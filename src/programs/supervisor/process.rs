//! One running program, as the supervisor (the helper process that started it) holds it: its pipes
//! and its tree of processes. The process that was started is the "leader" of that tree.
//!
//! The loops for commands and for workers call [`Process::wait`] and [`Process::ending`] in turn
//! until a trial is over. Dropping a [`Process`] kills the whole tree.

use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::limits::LimitMonitor;
use super::messages::{Launch, ProgramEnd, SupervisorMessage};
use super::pipes::{Pipes, StdinPipe, Stream};
use super::spawn::spawn;
use super::tree::ProcessTree;
use super::{observer, stop_signal};

/// How long to wait for output from a process that could not be killed.
const DRAIN_LIMIT: Duration = Duration::from_millis(250);
/// The most reads for emptying the pipes. A full pipe takes several.
const DRAIN_READS: usize = 64;
/// How often to check for the program's exit when there is no descriptor to wait on.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A callback that gets each piece of a program's output.
pub type OutputHandler<'a> = &'a mut dyn FnMut(Stream, &[u8]);

/// The trial was abandoned: the thread has closed the channel, the supervisor has received a stop
/// signal, or the program cannot work while its file accesses are observed.
pub struct Aborted;

impl From<Aborted> for SupervisorMessage {
    fn from(Aborted: Aborted) -> Self {
        let obstacle = observer::obstacle().filter(|_| !stop_signal::is_signalled());
        obstacle.map_or(Self::Signalled, Self::Unobservable)
    }
}

/// Fails if a stop signal has arrived, or the program cannot work while it is observed. Whatever
/// the program does after that must not count as a result.
pub fn check_not_aborted() -> Result<(), Aborted> {
    if stop_signal::is_signalled() || observer::obstacle().is_some() {
        Err(Aborted)
    } else {
        Ok(())
    }
}

/// What a program's standard input is.
#[derive(Clone, Copy, PartialEq)]
pub enum StdinMode {
    /// It is /dev/null.
    Null,
    /// It is a pipe, on which a worker gets its requests.
    Pipe,
}

pub struct Process {
    pub tree: ProcessTree,
    pub pipes: Pipes,
    /// A pidfd that becomes readable when the leader exits, where the system has them.
    exit: Option<OwnedFd>,
    /// The program's ends of its two output pipes. While the supervisor holds them too, it is woken
    /// only for the exit, and not also for the closing of each pipe just before.
    held_open: Option<[PipeWriter; 2]>,
}

impl Process {
    pub fn start(launch: &Launch, stdin_mode: StdinMode) -> io::Result<Self> {
        let (input, stdin) =
            (stdin_mode == StdinMode::Pipe).then(StdinPipe::new).transpose()?.unzip();
        let ((output, stdout), (error, stderr)) = (io::pipe()?, io::pipe()?);
        let streams = [stdin.as_ref().map(AsFd::as_fd), Some(stdout.as_fd()), Some(stderr.as_fd())];
        let leader = spawn(launch, streams)?;
        let exit = exit_descriptor(leader);
        let held_open =
            (stdin_mode == StdinMode::Null && exit.is_some()).then_some([stdout, stderr]);
        Ok(Self {
            tree: ProcessTree::new(leader),
            pipes: Pipes::new([output, error], input),
            exit,
            held_open,
        })
    }

    pub fn send(&mut self, text: &str) {
        self.pipes.input.iter_mut().for_each(|input| input.send(text));
    }

    /// Waits up to `timeout` for output, or for the leader to exit. `channel` leads to the thread
    /// of trialgrid that asked for the trial; if it closes, the trial is aborted.
    pub fn wait(
        &mut self,
        channel: Option<BorrowedFd<'_>>,
        timeout: Duration,
        on_output: OutputHandler<'_>,
    ) -> Result<(), Aborted> {
        let exit = self.exit.as_ref().filter(|_| self.tree.leader_status.is_none());
        let nothing_signals_exit = exit.is_none() && !self.pipes.are_open();
        let timeout = if nothing_signals_exit { timeout.min(POLL_INTERVAL) } else { timeout };
        let pumped = self.pipes.pump([channel, exit.map(OwnedFd::as_fd)], timeout, on_output);
        let [thread_has_gone, leader_has_ended] = pumped.others;
        // Reaping costs a system call. It is skipped only while output flows and the pidfd shows no
        // exit.
        if leader_has_ended || exit.is_none() || !pumped.had_output {
            self.tree.reap();
        }
        if thread_has_gone { Err(Aborted) } else { check_not_aborted() }
    }

    /// Enforces the limits, and returns how the trial has ended, if it has. After SIGTERM at the
    /// time limit, all processes get the grace period to answer, even if the leader has exited.
    pub fn ending(&mut self, monitor: &mut LimitMonitor) -> Option<ProgramEnd> {
        match self.tree.leader_status {
            Some(status) if !monitor.is_out_of_time() || !self.tree.has_members => {
                Some(ProgramEnd::Exited(status))
            }
            _ => monitor.check(&mut self.tree),
        }
    }

    /// Reads the output that is already in the pipes, without waiting.
    pub fn take_waiting(&mut self, on_output: OutputHandler<'_>) {
        for _ in 0..DRAIN_READS {
            if !self.pipes.pump([None, None], Duration::ZERO, on_output).had_output {
                break;
            }
        }
    }

    /// Kills all processes of the program, and reads the rest of their output.
    pub fn end(&mut self, on_output: OutputHandler<'_>) {
        self.tree.end();
        self.held_open = None;
        let deadline = Instant::now() + DRAIN_LIMIT;
        // Some reads are allowed after the deadline, so that no output is lost if the supervisor
        // was held up.
        let mut spare_reads = 0..DRAIN_READS;
        while self.pipes.are_open() && (Instant::now() < deadline || spare_reads.next().is_some()) {
            self.pipes.pump(
                [None, None],
                deadline.saturating_duration_since(Instant::now()),
                on_output,
            );
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree.end();
    }
}

/// Returns a descriptor that becomes readable when the process ends, where the system has them.
fn exit_descriptor(_pid: Pid) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    return rustix::process::pidfd_open(_pid, rustix::process::PidfdFlags::empty()).ok();
    #[cfg(not(target_os = "linux"))]
    None
}
