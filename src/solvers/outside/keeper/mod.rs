//! The keeper: a process that stands between one thread and its commands, or one of its workers.
//!
//! It starts each program, enforces its limits and ends whatever it leaves behind. As a process
//! of its own, in a session of its own, it goes on doing so when trialgrid is suspended or killed,
//! and its programs have no terminal to wait for. On Linux it also inherits every process whose
//! parent ends, so none can slip away, and the processor time of all is counted.
//!
//! This file is the thread's side. The others run in the keeper, which is a fork of a process with
//! threads, and so must take no lock that another thread may have held: they print nothing.

mod batch;
mod birth;
mod census;
mod channel;
mod messages;
mod once;
mod output;
mod pipes;
mod process;
mod resident;
mod shortcut;
mod tree;
mod watch;

use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, WaitOptions};

use self::channel::Channel;
pub use self::messages::{Ending, Finished, Launch, Limits, Order, Question, Request, Verdict};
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
}

pub struct Keeper {
    pid: Pid,
    channel: Channel,
    shortcut: Option<Shortcut>,
}

impl Keeper {
    /// One that takes [`Order::Run`].
    pub fn of_commands() -> io::Result<Self> {
        Self::start(|| Ok(()), |(), channel| once::serve(channel))
    }

    /// One that takes [`Order::Ask`], and starts its worker whenever there is none.
    pub fn of_worker(launch: &Launch) -> io::Result<Self> {
        let (shortcut, other_end) = launch.takes_shortcut.then(Shortcut::new).transpose()?.unzip();
        let prepare = || {
            let mut launch = launch.clone();
            other_end.as_ref().map_or(Ok(()), |end| end.hand_down(&mut launch)).map(|()| launch)
        };
        let mut keeper = Self::start(prepare, |launch, channel| resident::serve(&launch, channel))?;
        keeper.shortcut = shortcut;
        Ok(keeper)
    }

    /// Forks, as a program that uses this library cannot be started again to serve as a keeper.
    /// `prepare` runs in the fork while that still has all files.
    fn start<T>(
        prepare: impl FnOnce() -> io::Result<T>,
        serve: impl FnOnce(T, &mut Channel) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(BEAT))?;
        // SAFETY: the child has this thread alone. It takes no lock that another thread may have
        // held, but for the allocator's, which the C library frees in a child; and it never
        // returns to the caller.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let live = || {
                    let prepared = prepare()?;
                    birth::become_keeper(&other_end)?;
                    serve(prepared, &mut Channel::new(other_end))
                };
                let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(live));
                // SAFETY: this ends the child without running the parent's exit handlers.
                unsafe { libc::_exit(birth::is_signalled().into()) }
            }
            pid => {
                let pid = Pid::from_raw(pid).expect("a child has an id");
                Ok(Self { pid, channel: Channel::new(socket), shortcut: None })
            }
        }
    }

    /// Gives an order, if there is one, and waits for the next report. After an error the keeper is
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
                // A signal that reaches a keeper was meant for the whole job.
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

    /// The keeper sees its socket close, as it would if this process were killed.
    pub fn give_notice(&self) {
        self.channel.close();
    }
}

impl Drop for Keeper {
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
