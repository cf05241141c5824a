//! A running program, of which no process is left behind.

use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::process::Pid;

use super::messages::{Ending, Launch, News};
use super::pipes::{Input, Pipes, Stream};
use super::spawn::spawn;
use super::tree::ProcessTree;
use super::watch::Watch;
use super::{birth, observer};

/// How long output is waited for from a process that could not be ended.
const DRAIN_LIMIT: Duration = Duration::from_millis(250);
/// A full pipe takes several reads.
const DRAIN_READS: usize = 64;
/// How often an ending is looked for where no descriptor announces it.
const BLIND_WAIT: Duration = Duration::from_millis(1);

/// Gets each piece of a program's output.
pub type Take<'a> = &'a mut dyn FnMut(Stream, &[u8]);

/// The thread has gone or given up, the supervisor has got a stopping signal, or the program cannot be
/// observed.
pub struct Dismissed;

impl From<Dismissed> for News {
    fn from(Dismissed: Dismissed) -> Self {
        let obstacle = observer::obstacle().filter(|_| !birth::is_signalled());
        obstacle.map_or(Self::Signalled, Self::Unobservable)
    }
}

/// Fails if what the program does from here on cannot count.
pub fn check_dismissal() -> Result<(), Dismissed> {
    if birth::is_signalled() || observer::obstacle().is_some() { Err(Dismissed) } else { Ok(()) }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Nothing,
    Lines,
}

pub struct Process {
    pub tree: ProcessTree,
    pub pipes: Pipes,
    exit: Option<OwnedFd>,
    /// The program's ends of its two pipes. While the supervisor has them too, it is not woken once for
    /// the closing of each, just before it is woken for the exit.
    held_open: Option<[PipeWriter; 2]>,
}

impl Process {
    pub fn start(launch: &Launch, feed: Feed) -> io::Result<Self> {
        let (input, stdin) = (feed == Feed::Lines).then(Input::new).transpose()?.unzip();
        let ((output, stdout), (error, stderr)) = (io::pipe()?, io::pipe()?);
        observer::reset();
        let streams = [stdin.as_ref().map(AsFd::as_fd), Some(stdout.as_fd()), Some(stderr.as_fd())];
        let leader = spawn(launch, streams)?;
        let exit = exit_signal(leader);
        let held_open = (feed == Feed::Nothing && exit.is_some()).then_some([stdout, stderr]);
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

    /// Waits up to `timeout` for output, or for the leader to end. `parent` leads to the thread.
    pub fn wait(
        &mut self,
        parent: Option<BorrowedFd<'_>>,
        timeout: Duration,
        take: Take<'_>,
    ) -> Result<(), Dismissed> {
        let exit = self.exit.as_ref().filter(|_| self.tree.leader_status.is_none());
        let is_blind = exit.is_none() && !self.pipes.are_open();
        let timeout = if is_blind { timeout.min(BLIND_WAIT) } else { timeout };
        let pumped = self.pipes.pump([parent, exit.map(OwnedFd::as_fd)], timeout, take);
        let [parent_has_gone, leader_has_ended] = pumped.others;
        if leader_has_ended || exit.is_none() || !pumped.had_output {
            self.tree.reap();
        }
        if parent_has_gone { Err(Dismissed) } else { check_dismissal() }
    }

    /// How the trial has ended, if it has. After SIGTERM, all members get their time to answer.
    pub fn ending(&mut self, watch: &mut Watch) -> Option<Ending> {
        match self.tree.leader_status {
            Some(status) if !watch.is_out_of_time() || !self.tree.has_members => {
                Some(Ending::Exited(status))
            }
            _ => watch.check(&mut self.tree),
        }
    }

    /// Takes the output that is there already.
    pub fn take_waiting(&mut self, take: Take<'_>) {
        for _ in 0..DRAIN_READS {
            if !self.pipes.pump([None, None], Duration::ZERO, take).had_output {
                break;
            }
        }
    }

    /// Kills all members, and takes the rest of their output.
    pub fn end(&mut self, take: Take<'_>) {
        self.tree.end();
        self.held_open = None;
        let drained = Instant::now() + DRAIN_LIMIT;
        // The reads must happen even if the supervisor was held up.
        let mut reads = 0..DRAIN_READS;
        while self.pipes.are_open() && (Instant::now() < drained || reads.next().is_some()) {
            self.pipes.pump([None, None], drained.saturating_duration_since(Instant::now()), take);
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.tree.end();
    }
}

/// A descriptor that becomes readable when the process ends, where the system has them.
fn exit_signal(_pid: Pid) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    return rustix::process::pidfd_open(_pid, rustix::process::PidfdFlags::empty()).ok();
    #[cfg(not(target_os = "linux"))]
    None
}
