//! What a thread and its keeper say to each other.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Budget, Usage};
use crate::solvers::outside::reply::{Dialect, Heard};

/// How to start a program.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<String>,
    pub folder: OsString,
    /// Added to trialgrid's own. Of two values for one name the later counts.
    pub env: Vec<(String, Arc<str>)>,
    /// It is a worker that knows the [shortcut](super::shortcut).
    pub takes_shortcut: bool,
}

impl Launch {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).current_dir(&self.folder);
        command.envs(self.env.iter().map(|(name, value)| (name, &**value)));
        command
    }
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
}

#[derive(Serialize, Deserialize)]
pub enum News {
    Question(Question),
    Finished(Report),
    NotStarted(String),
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
    /// For so long, further questions need not pass the keeper.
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
    /// The program had done other trials before this one.
    pub was_used: bool,
    /// A worker has answered, but left processes of the trial running.
    pub has_strays: bool,
}
