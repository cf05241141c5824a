//! The connection to the worker that serves a Python class, for the length of one trial.
//!
//! The worker is the one that runs Python functions, under a *supervisor*: a helper process that
//! enforces limits and observes which files are read. To the supervisor, a session is one trial on
//! that worker. Meanwhile the thread sends its requests on a socket that bypasses the supervisor.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::json;

use super::PythonProblem;
use super::wire::{ClassAnswer, ClassRequest};
use crate::clock;
use crate::error::Error;
use crate::locking::lock;
use crate::model::{TrialAbort, TrialAssignment};
use crate::programs::WorkerPool;
use crate::programs::finish::{self, OUT_OF_MEMORY, with_output};
use crate::programs::supervisor::{
    Finished, Launch, Limits, ProgramEnd, Request, Supervisor, SupervisorTask, TrialListener,
    Unfinished,
};
use crate::programs::worker::{fatal_error, refusal_to_evaluate, without_addresses};

const READ_SIZE: usize = 16 << 10;

/// The session is over, so a request has no answer. [`PythonProblem::serve`] finds out why.
pub struct SessionEnded;

pub struct Session {
    launch: Launch,
    supervisor: Supervisor,
    interrupt: &'static AtomicBool,
    state: SessionState,
    /// The worker's CPU time at its latest answer.
    cpu_time: Option<Duration>,
    /// The buffer for one read.
    chunk: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum SessionState {
    Open,
    /// The class has raised an exception. The worker can still serve another trial.
    Raised,
    /// The worker was stopped or has died, perhaps in the middle of a message.
    Broken,
}

/// How a session went.
pub struct Served<T> {
    /// What the work has returned; `None` if the instance could not even be built.
    pub result: Option<T>,
    /// Why the class has not served until the end, if it has not.
    pub fault: Option<ClassFault>,
    pub finished: Finished,
}

pub enum ClassFault {
    OutOfTime,
    /// The class has raised an exception, or its process has ended. The text says how.
    Failed(String),
}

impl Session {
    fn call(&mut self, request: ClassRequest) -> Result<ClassAnswer, SessionEnded> {
        let bytes = request.into_bytes();
        let mut unsent = &bytes[..];
        while !unsent.is_empty() {
            unsent = &unsent[self.transfer(|mut socket, _| socket.write(unsent))?..];
        }
        self.receive()
    }

    fn receive(&mut self) -> Result<ClassAnswer, SessionEnded> {
        let mut answer = ClassAnswer::default();
        while !answer.is_complete() {
            let length = self.transfer(|mut socket, chunk| socket.read(chunk))?;
            answer.0.extend(&self.chunk[..length]);
        }
        // The first answer has the time for building the instance, which does not count.
        let earlier = self.cpu_time.replace(answer.cpu_time()).unwrap_or(answer.cpu_time());
        clock::add_cpu_time(answer.cpu_time().saturating_sub(earlier));
        if answer.lists().next().is_none() {
            self.state = SessionState::Raised;
            return Err(SessionEnded);
        }
        Ok(answer)
    }

    /// Tries a read or a write until it has moved some bytes. Each time that the socket times out,
    /// it checks that the worker is still at work and that the run goes on.
    fn transfer(
        &mut self,
        mut attempt: impl FnMut(&UnixStream, &mut [u8]) -> io::Result<usize>,
    ) -> Result<usize, SessionEnded> {
        use ErrorKind::{Interrupted, TimedOut, WouldBlock};
        let socket = self.supervisor.class_socket.as_ref().expect("the launch has asked for one");
        while self.state == SessionState::Open {
            let may_go_on = match attempt(socket, &mut self.chunk) {
                Ok(length @ 1..) => return Ok(length),
                Ok(_) => false,
                Err(error) => matches!(error.kind(), Interrupted | TimedOut | WouldBlock),
            };
            if !may_go_on || self.supervisor.has_report() || self.interrupt.load(Ordering::Relaxed)
            {
                self.state = SessionState::Broken;
            }
        }
        Err(SessionEnded)
    }

    /// Ends the worker's trial, and returns the supervisor's report of it.
    fn close(mut self, pool: &mut WorkerPool) -> Result<Finished, Unfinished> {
        let bytes = ClassRequest::new("close").into_bytes();
        let _ = self.transfer(|mut socket, _| socket.write(&bytes));
        let evaluate = &mut |_| refusal_to_evaluate();
        let listener = TrialListener { evaluate, on_printed: &|_| {} };
        let finished = self.supervisor.wait_for_report(None, listener, self.interrupt)?.single();
        // Otherwise a part of a message may be left on the socket.
        if self.state != SessionState::Broken && matches!(finished.ending, ProgramEnd::Answered) {
            pool.return_worker((self.launch, self.supervisor));
        }
        Ok(finished)
    }
}

/// Takes the session out of its problem when dropped, even after a panic.
struct SessionGuard<'a>(&'a PythonProblem);

impl Drop for SessionGuard<'_> {
    fn drop(&mut self) {
        lock(&self.0.session).take();
    }
}

impl PythonProblem {
    pub(super) fn try_call(&self, request: ClassRequest) -> Result<ClassAnswer, SessionEnded> {
        lock(&self.session).as_mut().ok_or(SessionEnded)?.call(request)
    }

    /// Has a worker build the instance, and answer this problem's requests while `work` runs. The
    /// limits on time hold only from when `work` has the worker print `SEARCH_STARTS` to its
    /// supervisor, until it prints `SEARCH_ENDS`.
    ///
    /// Everything is done again if the worker cannot be observed, or if it has broken down after
    /// other trials, which may be to blame.
    pub(super) fn serve<T>(
        &self,
        assignment: &TrialAssignment<'_>,
        (limits, is_isolated): (Limits, bool),
        pool: &mut WorkerPool,
        mut work: impl FnMut(&mut WorkerPool) -> T,
    ) -> Result<Served<T>, TrialAbort> {
        let (class, interrupt) = (&self.instance.class, assignment.control.interrupt);
        let fatal = |fault, why: &str| {
            fatal_error(&format!("the class `{}`", class.name), &class.settings, fault, why)
        };
        if let Some(why) = class.settings.secrets.missing_value_error() {
            return Err(Error::Input(why).into());
        }
        loop {
            let request = self.request(assignment, limits, is_isolated);
            let (result, mut finished) = match self.serve_once(request, interrupt, pool, &mut work)
            {
                Ok(served) => served,
                Err(Unfinished::Unobservable(why)) => {
                    pool.stop_observing(why);
                    continue;
                }
                Err(Unfinished::Interrupted) => return Err(TrialAbort::Interrupted),
                Err(Unfinished::NotStarted(why)) => return Err(fatal("cannot start", &why)),
                Err(Unfinished::Hung(why)) => return Err(fatal("does not answer", &why)),
            };
            let was_used = finished.observation.was_used;
            pool.observations.push(std::mem::take(&mut finished.observation));
            let why = match &finished.ending {
                ProgramEnd::Answered => {
                    let reply = serde_json::from_str(&finished.parsed.reply).unwrap_or(json!({}));
                    let fault =
                        reply["error"].as_str().map(without_addresses).map(ClassFault::Failed);
                    return Ok(Served { result, fault, finished });
                }
                ProgramEnd::OutOfTime => {
                    return Ok(Served { result, fault: Some(ClassFault::OutOfTime), finished });
                }
                ProgramEnd::Exited(status) => finish::crash(*status, interrupt)?,
                ProgramEnd::OutOfMemory => OUT_OF_MEMORY.to_owned(),
                ProgramEnd::Fault(why) => why.clone(),
            };
            if !was_used {
                let why = with_output(&format!("the class's process has failed: {why}"), &finished);
                let fault = Some(ClassFault::Failed(without_addresses(&why)));
                return Ok(Served { result, fault, finished });
            }
        }
    }

    fn serve_once<T>(
        &self,
        request: Request,
        interrupt: &AtomicBool,
        pool: &mut WorkerPool,
        work: &mut impl FnMut(&mut WorkerPool) -> T,
    ) -> Result<(Option<T>, Finished), Unfinished> {
        let (launch, mut supervisor) = pool.take_worker(&self.instance.class.launch)?;
        supervisor.begin(&SupervisorTask::RunOnWorker(vec![request]));
        // SAFETY: a `Problem` can hold no shorter reference. Only the session gets this one, and
        // the guard below drops the session before this function returns.
        let interrupt: &'static AtomicBool = unsafe { &*std::ptr::from_ref(interrupt) };
        let (state, chunk) = (SessionState::Open, vec![0; READ_SIZE]);
        let mut session = Session { launch, supervisor, interrupt, state, cpu_time: None, chunk };
        // The worker's first message says that it has built the instance.
        let is_built = session.receive().is_ok();
        let _guard = SessionGuard(self);
        *lock(&self.session) = Some(session);
        let result = is_built.then(|| work(pool));
        let session = lock(&self.session).take().expect("nothing else takes it");
        Ok((result, session.close(pool)?))
    }

    /// Returns the trial as the worker gets it. Its `params` are the arguments of the Python
    /// server.
    fn request(
        &self,
        assignment: &TrialAssignment<'_>,
        limits: Limits,
        is_isolated: bool,
    ) -> Request {
        let (trial, instance) = (assignment.id.to_string(), &self.instance);
        let params = json!({
            "instance": instance.recipe,
            "moves_of_delta": instance.facts.moves_of_delta,
            "target_of_feasible": self.target_of_feasible,
        });
        let line =
            format!("{}\n", json!({ "trial": trial, "seed": assignment.seed, "params": params }));
        let line = instance.class.settings.secrets.reveal_in_json(&line).into_owned();
        Request { line, trial, limits, pruning: None, is_isolated }
    }
}
