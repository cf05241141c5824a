//! The supervisor: a process that stands between one thread and its commands, or one of its workers.
//!
//! It starts each program, enforces its limits and ends whatever it leaves behind. As a process
//! of its own, in a session of its own, it goes on doing so when trialgrid is suspended or killed,
//! and its programs have no terminal to wait for. On Linux it also inherits every process whose
//! parent ends, so none can slip away, and the processor time of all is counted.
//!
//! It also observes which files they use. This file is the thread's side, and the others run in the
//! supervisor.

mod batch;
mod birth;
mod census;
mod channel;
mod messages;
mod observer;
mod once;
mod output;
mod pipes;
mod process;
mod resident;
mod shortcut;
mod spawn;
mod stall;
mod tree;
mod watch;
mod worker;

use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, WaitOptions};

use self::channel::Channel;
pub use self::messages::{
    Ending, Finished, Launch, Limits, Observation, Observing, Order, Question, Request, Seen,
    Setup, UNBUFFERED, Verdict,
};
use self::messages::{News, Report};
use self::shortcut::{Lease, Shortcut};
use crate::clock::BEAT;
use crate::signals;
use crate::text::warn;

/// Answers the questions of a worker.
pub type Judge<'a> = &'a mut dyn FnMut(Question) -> Verdict;

/// Why a trial has no [`Finished`].
pub enum Unfinished {
    Interrupted,
    NotStarted(String),
    Stalled(String),
    /// It can run again under a supervisor that does not observe it.
    Unobservable(String),
}

pub struct Supervisor {
    pid: Pid,
    channel: Channel,
    shortcut: Option<Shortcut>,
}

impl Supervisor {
    /// One with a worker takes [`Order::Ask`], and any other takes [`Order::Run`]. It notes the paths
    /// that its programs change in `log`.
    pub fn start(setup: &Setup, log: &File) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(BEAT))?;
        let (shortcut, workers_end) = Shortcut::new()?;
        let shortcut = setup.worker.as_ref().is_some_and(|own| own.is_python).then_some(shortcut);
        let pid = birth::start([other_end.into(), log.try_clone()?.into(), workers_end])?;
        let mut supervisor = Self { pid, channel: Channel::new(socket), shortcut };
        // If a signal has ended it already, the first order finds that out.
        let _ = supervisor.channel.send(setup);
        Ok(supervisor)
    }

    /// Gives an order, if there is one, and waits for the next report. After an error the supervisor is
    /// of no further use.
    pub fn follow(
        &mut self,
        order: Option<&Order>,
        judge: Judge<'_>,
        interrupt: &AtomicBool,
    ) -> Result<Report, Unfinished> {
        let mut sent = order.map_or(Ok(()), |order| self.channel.send(order));
        let mut lease = None;
        while sent.is_ok() {
            let has_news = match self.shortcut.as_mut().zip(lease) {
                Some((shortcut, lease)) => shortcut.serve(self.channel.descriptor(), lease, judge),
                None => true,
            };
            match if has_news { self.channel.try_receive() } else { Ok(None) } {
                Ok(None) if interrupt.load(Ordering::Relaxed) => {
                    return Err(Unfinished::Interrupted);
                }
                Ok(None) => {}
                Ok(Some(News::Question(question))) => {
                    self.shortcut.iter_mut().for_each(Shortcut::clear);
                    lease = Some(Lease::after(&question));
                    sent = self.channel.send(&judge(question));
                }
                Ok(Some(News::Finished(report))) => return Ok(report),
                Ok(Some(News::NotStarted(why))) => return Err(Unfinished::NotStarted(why)),
                Ok(Some(News::Stalled(why))) => return Err(Unfinished::Stalled(why)),
                Ok(Some(News::Unobservable(why))) => return Err(Unfinished::Unobservable(why)),
                Ok(Some(News::Warning(warning))) => {
                    static ONCE: std::sync::Once = std::sync::Once::new();
                    ONCE.call_once(|| warn(&warning));
                }
                // A signal that reaches a supervisor was meant for the whole job.
                Ok(Some(News::Signalled)) => break,
                Err(error) => sent = Err(error),
            }
        }
        if sent.is_err() {
            warn("the process that watches over a command was killed, so the run stops");
            census::kill_session(self.pid);
        }
        signals::note_end_of_job();
        interrupt.store(true, Ordering::SeqCst);
        Err(Unfinished::Interrupted)
    }

    /// The supervisor sees its socket close, as it would if this process were killed.
    pub fn give_notice(&self) {
        self.channel.close();
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.give_notice();
        let wait = || rustix::process::waitpid(Some(self.pid), WaitOptions::empty());
        let ended = rustix::io::retry_on_intr(wait).ok().flatten();
        // Its exit status says whether it has got a signal, which Ctrl-C alone would not give it.
        if ended.is_some_and(|(_, status)| status.exit_status() != Some(0)) {
            signals::note_end_of_job();
        }
    }
}
