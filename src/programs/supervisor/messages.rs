//! What a thread and its supervisor say to each other.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Budget, Usage};
use crate::observed::Access;
use crate::programs::reply::{Dialect, Heard};

/// Python holds back what it prints to a pipe, and loses that when it is stopped. A supervisor has this
/// variable itself, so that most commands can simply inherit its environment.
pub const UNBUFFERED: (&str, &str) = ("PYTHONUNBUFFERED", "1");

/// How to start a program.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<String>,
    pub folder: OsString,
    /// Added to trialgrid's own. Of two values for one name the later counts.
    pub env: Vec<(String, Arc<str>)>,
    /// It is trialgrid's own Python worker, which knows the [shortcut](super::shortcut) and can
    /// replace the process that does its trials with a new fork.
    pub is_python: bool,
}

impl Launch {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        command.envs(self.env.iter().map(|(name, value)| (name, &**value)));
        command
    }
}

/// The first message to a supervisor.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The worker that it is to start whenever it has none. Without one, it runs commands.
    pub worker: Option<Launch>,
    pub observing: Observing,
}

#[derive(Serialize, Deserialize)]
pub enum Observing {
    /// With this number in the log of changed paths.
    As(u32),
    /// Its program cannot be observed, for this reason.
    NotSince(String),
}

/// Those of one trial.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub wall: Option<Duration>,
    pub cpu: Option<Duration>,
    /// In bytes, as is the next.
    pub memory: Option<u64>,
    pub log: usize,
}

impl Limits {
    pub fn new(budget: Budget, memory: Option<u64>, log: usize) -> Self {
        let [wall, cpu] =
            [budget.seconds, budget.cpu_seconds].map(|limit| limit.map(Duration::from_secs_f64));
        Self { wall, cpu, memory, log }
    }
}

#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Start a program, and follow it to its end.
    Run { launch: Launch, dialect: Dialect, limits: Limits },
    /// Have the worker do these trials, or the first of them.
    Ask(Vec<Request>),
}

/// One trial for a worker.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub line: String,
    /// Its id, which the reply must have.
    pub trial: String,
    pub limits: Limits,
    /// It must be done by a process that has done no other trial.
    pub is_isolated: bool,
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Question(Question),
    Finished(Report),
    NotStarted(String),
    /// The worker will never answer, for this reason.
    Stalled(String),
    /// The program has been ended, as it cannot work while it is observed, for this reason.
    Unobservable(String),
    Warning(String),
    Signalled,
}

/// The trials of an order that have ended since the last report.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub trials: Vec<Finished>,
    /// The next has started, and gets a report of its own. No other will start.
    pub is_one_running: bool,
}

impl Report {
    pub fn last(trials: Vec<Finished>) -> Self {
        Self { trials, is_one_running: false }
    }

    pub fn single(mut self) -> Finished {
        self.trials.pop().expect("the last report of an order has a trial")
    }
}

/// A worker asks for the cost of a solution.
#[derive(Serialize, Deserialize)]
pub struct Question {
    pub solution: String,
    /// Since the start of the trial.
    pub asked_after: Duration,
    pub is_out_of_time: bool,
    /// For so long, further questions need not pass the supervisor.
    pub lease: Duration,
}

/// What becomes of a [`Question`].
#[derive(Serialize, Deserialize)]
pub enum Verdict {
    WholeCost(i64),
    RealCost(f64),
    /// Any other line for the worker.
    Answer(String),
    /// The trial fails, for this reason.
    Fault(String),
}

#[derive(Serialize, Deserialize)]
pub enum Ending {
    /// With the status as `wait` gives it.
    Exited(i32),
    /// A worker has given its reply.
    Answered,
    OutOfTime,
    OutOfMemory,
    /// A worker has broken the protocol, in this way.
    Fault(String),
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub ending: Ending,
    pub heard: Heard,
    /// The end of each stream. Of a worker's output, only what is no part of the protocol.
    pub stdout: String,
    pub stderr: String,
    /// Both together.
    pub log: Vec<u8>,
    pub usage: Usage,
    /// The time for which the whole job stood still, which the limit and `usage` leave out.
    pub suspended: Duration,
    /// A worker has left processes of the trial running, and so has to start again.
    pub has_strays: bool,
    pub observation: Observation,
}

/// What is known of the process that has done a trial, and of the files that it has used.
#[derive(Default, Serialize, Deserialize)]
pub struct Observation {
    /// The id of the supervisor, if the trial ran on a worker.
    pub worker: Option<u32>,
    /// What a worker has used as it started, if this was its first trial.
    pub of_start: Option<Seen>,
    pub of_trial: Seen,
    /// The process had done other trials before this one.
    pub was_used: bool,
    /// How long a new process for a trial takes, if this trial has shown that.
    pub renewal: Option<Duration>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Seen {
    pub accesses: Vec<Access>,
    /// Why there may have been others.
    pub gap: Option<String>,
}
