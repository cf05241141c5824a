//! The supervisor: a helper process that runs the commands of one thread, or one of its workers
//! (programs that stay alive for many trials).
//!
//! It starts each program, enforces its limits, observes which files it uses and kills whatever it
//! leaves behind. Only a separate process, in its own session, can go on doing so while trialgrid
//! is suspended or after it is killed. The session also means that programs have no terminal to
//! block on. On Linux the supervisor is a subreaper: without privileges it inherits every orphaned
//! descendant, so none escapes, and the CPU time of all is counted.
//!
//! This file has [`Supervisor`], the thread's handle to that process. These parts serve both sides:
//!
//! - `startup`: starts the process, and has its entry point.
//! - `channel`, `messages`: the socket between the two, and what is sent on it.
//! - `direct_socket`: a fast path from a Python worker to the thread.
//!
//! The other parts run in the supervisor:
//!
//! - `command_loop`, `worker_loop`: its two main loops. `worker`, `batch` and `hang` serve the
//!   second.
//! - `process`: one running program, which is built from `spawn`, `pipes` and `tree`.
//! - `process_list`: lists the program's processes. `limits` enforces the limits on them.
//! - `output`: keeps a bounded part of the output.
//! - `observer`: records file accesses.
//! - `stop_signal`: remembers a signal that asks the supervisor to stop.

mod batch;
mod channel;
mod command_loop;
mod direct_socket;
mod hang;
mod limits;
mod messages;
mod observer;
mod output;
mod pipes;
mod process;
mod process_list;
mod spawn;
mod startup;
mod stop_signal;
mod tree;
mod worker;
mod worker_loop;

use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, WaitOptions};

use self::channel::Channel;
use self::direct_socket::{DirectSocket, Lease};
pub use self::messages::{
    CommandTask, EvaluationAnswer, EvaluationRequest, Finished, Launch, Limits, Observing,
    ProcessObservation, ProgramEnd, Request, SEARCH_ENDS, SEARCH_STARTS, SeenPaths,
    SupervisorSetup, SupervisorTask, UNBUFFERED,
};
use self::messages::{SupervisorMessage, TaskReport};
use crate::clock::{self, BEAT};
use crate::signals;
use crate::text::warn;

/// A callback that evaluates a solution for a worker.
pub type EvaluationHandler<'a> = &'a mut dyn FnMut(EvaluationRequest) -> EvaluationAnswer;

/// What a thread does with the messages that come before a trial's report.
pub struct TrialListener<'a> {
    pub evaluate: EvaluationHandler<'a>,
    /// Gets the latest lines of a long trial.
    pub on_printed: &'a dyn Fn(&[u8]),
}

/// Why a trial has no [`Finished`].
pub enum Unfinished {
    /// The run is being stopped.
    Interrupted,
    /// The program could not be started, for this reason.
    NotStarted(String),
    /// The worker will never answer, for this reason.
    Hung(String),
    /// The program cannot work while it is observed, for this reason. The trial can run again under
    /// a supervisor that does not observe it.
    Unobservable(String),
}

/// A thread's handle to a supervisor process. Dropping it ends the process and waits for it.
pub struct Supervisor {
    pid: Pid,
    channel: Channel,
    /// Only the worker of a Python function has one.
    direct_socket: Option<DirectSocket>,
    /// The worker of a problem's Python class has this in its place. Reads and writes time out
    /// after one [`BEAT`].
    pub class_socket: Option<UnixStream>,
}

impl Supervisor {
    /// Starts a supervisor. If `setup` has a worker, it takes [`SupervisorTask::RunOnWorker`], and
    /// otherwise [`SupervisorTask::RunCommand`]. It appends the paths that its programs change to
    /// `log`.
    pub fn start(setup: &SupervisorSetup, log: &File) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        socket.set_read_timeout(Some(BEAT))?;
        let (direct_socket, class_socket, workers_end) = match &setup.worker {
            Some(launch) if launch.serves_class => {
                let (class_socket, workers_end) = UnixStream::pair()?;
                class_socket.set_read_timeout(Some(BEAT))?;
                class_socket.set_write_timeout(Some(BEAT))?;
                (None, Some(class_socket), workers_end.into())
            }
            worker => {
                let (direct_socket, workers_end) = DirectSocket::new()?;
                let is_used = worker.as_ref().is_some_and(|launch| launch.is_function_worker);
                (is_used.then_some(direct_socket), None, workers_end)
            }
        };
        let pid = startup::start([other_end.into(), log.try_clone()?.into(), workers_end])?;
        let mut supervisor =
            Self { pid, channel: Channel::new(socket), direct_socket, class_socket };
        // If a signal has already killed the supervisor, the first task finds that out.
        let _ = supervisor.channel.send(setup);
        Ok(supervisor)
    }

    /// Sends `task` without waiting for its report. That fails only if the supervisor is gone,
    /// which [`Supervisor::wait_for_report`] finds out later.
    pub fn begin(&mut self, task: &SupervisorTask) {
        let _ = self.channel.send(task);
    }

    /// Whether [`Supervisor::wait_for_report`] would find a message, or find the supervisor gone.
    pub fn has_report(&self) -> bool {
        let mut polled = [PollFd::from_borrowed_fd(self.channel.descriptor(), PollFlags::IN)];
        rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok_and(|ready| ready > 0)
    }

    /// Sends `task`, if there is one, and waits for the next report. After an error the supervisor
    /// cannot be used again.
    pub fn wait_for_report(
        &mut self,
        task: Option<&SupervisorTask>,
        TrialListener { evaluate, on_printed }: TrialListener<'_>,
        interrupt: &AtomicBool,
    ) -> Result<TaskReport, Unfinished> {
        let mut sent = task.map_or(Ok(()), |task| self.channel.send(task));
        // A request through the supervisor grants a lease: a short time in which the worker may use
        // the direct socket.
        let mut lease = None;
        let delegated_before = clock::delegated_cpu_time();
        while sent.is_ok() {
            let has_message = match self.direct_socket.as_mut().zip(lease) {
                Some((direct_socket, lease)) => {
                    direct_socket.serve(self.channel.descriptor(), lease, evaluate)
                }
                // Without the direct socket, `try_receive` does the waiting, for at most one
                // `BEAT`.
                None => true,
            };
            match if has_message { self.channel.try_receive() } else { Ok(None) } {
                Ok(None) if interrupt.load(Ordering::Relaxed) => {
                    return Err(Unfinished::Interrupted);
                }
                Ok(None) => {}
                Ok(Some(SupervisorMessage::Evaluate(request))) => {
                    // Whatever is still on the direct socket was left by a worker that has been
                    // killed.
                    self.direct_socket.iter_mut().for_each(DirectSocket::clear);
                    lease = Some(Lease::granted_with(&request));
                    let answer = evaluate(request);
                    let delegated = clock::delegated_cpu_time() - delegated_before;
                    sent = self.channel.send(&(answer, delegated));
                }
                Ok(Some(SupervisorMessage::Finished(report))) => return Ok(report),
                Ok(Some(SupervisorMessage::NotStarted(why))) => {
                    return Err(Unfinished::NotStarted(why));
                }
                Ok(Some(SupervisorMessage::Hung(why))) => return Err(Unfinished::Hung(why)),
                Ok(Some(SupervisorMessage::Unobservable(why))) => {
                    return Err(Unfinished::Unobservable(why));
                }
                Ok(Some(SupervisorMessage::Printed(lines))) => on_printed(&lines),
                Ok(Some(SupervisorMessage::Warning(warning))) => {
                    static ONCE: std::sync::Once = std::sync::Once::new();
                    ONCE.call_once(|| warn(&warning));
                }
                // A signal that reaches a supervisor was meant for the whole job.
                Ok(Some(SupervisorMessage::Signalled)) => break,
                Err(error) => sent = Err(error),
            }
        }
        if sent.is_err() {
            warn("the process that watches over a command was killed, so the run stops");
            process_list::kill_session(self.pid);
        }
        signals::note_end_of_job();
        interrupt.store(true, Ordering::SeqCst);
        Err(Unfinished::Interrupted)
    }

    /// Tells the supervisor to exit, without waiting. It sees its socket close, as it would if this
    /// process were killed.
    pub fn request_exit(&self) {
        self.channel.close();
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        self.request_exit();
        let wait = || rustix::process::waitpid(Some(self.pid), WaitOptions::empty());
        let ended = rustix::io::retry_on_intr(wait).ok().flatten();
        // The exit status says whether the supervisor got a signal. Ctrl-C does not reach its
        // session, so such a signal was sent to the whole job.
        if ended.is_some_and(|(_, status)| status.exit_status() != Some(0)) {
            signals::note_end_of_job();
        }
    }
}
