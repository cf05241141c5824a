//! The messages between a thread of trialgrid and its supervisor, the helper process that runs the
//! thread's programs.
//!
//! The thread sends one [`SupervisorSetup`], and then a [`SupervisorTask`] for each trial or batch
//! of trials. The supervisor answers with [`SupervisorMessage`]s. A supervisor runs either
//! commands, which are started once for each trial, or one worker, which stays alive and gets each
//! trial as a line of JSON.

use std::ffi::OsString;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{Budget, PruningRule, Usage};
use crate::observed::PathAccess;
use crate::programs::reply::{LineFormat, LiveOutput};

/// Python buffers what it prints to a pipe, and loses that when it is killed. The supervisor has
/// this variable set itself, so that most commands can simply inherit its environment.
pub const UNBUFFERED: (&str, &str) = ("PYTHONUNBUFFERED", "1");

/// The lines with which the worker of a problem's class marks a search. Building the instance
/// before it, and scoring the answer after it, do not count against a trial's time.
pub const SEARCH_STARTS: &str = "search starts";
pub const SEARCH_ENDS: &str = "search ends";

/// The line with which the Python worker asks whether its last report has pruned the trial. It
/// waits for `true` or `false`, and so stops at that very report and can go on with other trials.
pub const IS_PRUNED: &str = "is the trial pruned?";

/// How to start a program.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    pub arguments: Vec<String>,
    /// The working directory.
    pub folder: OsString,
    /// Variables to add to trialgrid's environment. If a name occurs twice, the later value counts.
    pub env: Vec<(String, Arc<str>)>,
    /// The program is trialgrid's own Python worker, which can use the [direct
    /// socket](super::direct_socket) and can replace the process that runs its trials with a new
    /// fork.
    pub is_function_worker: bool,
    /// That worker serves a problem's class. Its socket to the thread is then a stream, and its
    /// limits on time hold only between the lines [`SEARCH_STARTS`] and [`SEARCH_ENDS`].
    pub serves_class: bool,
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
pub struct SupervisorSetup {
    /// The worker to start whenever none is running. If this is `None`, the supervisor runs
    /// commands.
    pub worker: Option<Launch>,
    pub observing: Observing,
}

/// Whether the supervisor observes which files its programs use.
#[derive(Serialize, Deserialize)]
pub enum Observing {
    /// It does, and signs its entries in the shared log of changed paths with this number.
    On(u32),
    /// It does not, for this reason.
    Off(String),
    /// It does not, as the solver ignores all files.
    Unwanted,
}

/// The limits of one trial.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Limits {
    pub wall: Option<Duration>,
    pub cpu: Option<Duration>,
    /// The most memory, in bytes.
    pub memory: Option<u64>,
    /// The most bytes of output to keep in the log.
    pub log: usize,
}

impl Limits {
    pub fn new(budget: Budget, memory: Option<u64>, log: usize) -> Self {
        let [wall, cpu] =
            [budget.seconds, budget.cpu_seconds].map(|limit| limit.map(Duration::from_secs_f64));
        Self { wall, cpu, memory, log }
    }

    pub fn without_time(self) -> Self {
        Self { wall: None, cpu: None, ..self }
    }
}

/// What a thread asks its supervisor to do.
#[derive(Serialize, Deserialize)]
pub enum SupervisorTask {
    /// Start a command, and wait for its end.
    RunCommand(Box<CommandTask>),
    /// Have the worker run these trials in order. The supervisor may stop before the last one.
    RunOnWorker(Vec<Request>),
}

/// One trial of a command.
#[derive(Serialize, Deserialize)]
pub struct CommandTask {
    /// A command that runs first, without being timed. If it fails, so does the trial.
    pub preparation: Option<Launch>,
    pub launch: Launch,
    pub line_format: LineFormat,
    /// Whether the answer is sought on standard output, and whether on standard error.
    pub is_searched: [bool; 2],
    pub limits: Limits,
    pub pruning: Option<PruningRule>,
}

/// One trial for a worker.
#[derive(Serialize, Deserialize)]
pub struct Request {
    /// The JSON line to write to the worker.
    pub line: String,
    /// The trial's id, which the reply must repeat.
    pub trial: String,
    pub limits: Limits,
    pub pruning: Option<PruningRule>,
    /// The trial needs a process that has run no other trial.
    pub is_isolated: bool,
}

/// What a supervisor sends to its thread.
#[derive(Serialize, Deserialize)]
pub enum SupervisorMessage {
    /// The worker wants a solution evaluated. The thread sends back an [`EvaluationAnswer`], and
    /// the CPU time that the problem's Python class has used for this trial's evaluations.
    Evaluate(EvaluationRequest),
    Finished(TaskReport),
    /// The program could not be started, for this reason.
    NotStarted(String),
    /// The worker will never answer, for this reason.
    Hung(String),
    /// The program was killed because it cannot work while it is observed, for this reason.
    Unobservable(String),
    /// The latest lines of a trial that is still running.
    Printed(Vec<u8>),
    /// A warning for the user. The trial goes on.
    Warning(String),
    /// The supervisor received a stop signal, such as SIGTERM.
    Signalled,
}

/// The trials of a task that have ended since the last report.
#[derive(Serialize, Deserialize)]
pub struct TaskReport {
    pub trials: Vec<Finished>,
    /// One more trial is running, and will get its own report. No other trial of the task will
    /// start.
    pub is_one_running: bool,
}

impl TaskReport {
    /// Returns the final report of a task.
    pub fn last(trials: Vec<Finished>) -> Self {
        Self { trials, is_one_running: false }
    }

    /// Returns the trial of a report that has just one.
    pub fn single(mut self) -> Finished {
        self.trials.pop().expect("the last report of an order has a trial")
    }
}

/// A worker asks for the cost of a solution.
#[derive(Serialize, Deserialize)]
pub struct EvaluationRequest {
    pub solution: String,
    /// The time since the start of the trial.
    pub asked_after: Duration,
    /// The trial has passed its time limit.
    pub is_out_of_time: bool,
    /// For this long, further requests may bypass the supervisor on the direct socket, which leads
    /// from a Python worker straight to the thread.
    pub lease: Duration,
}

/// The thread's answer to an [`EvaluationRequest`].
#[derive(Serialize, Deserialize)]
pub enum EvaluationAnswer {
    WholeCost(i64),
    RealCost(f64),
    /// Any other line for the worker.
    Line(String),
    /// The trial fails, for this reason.
    Fault(String),
}

/// How a trial ended.
#[derive(Serialize, Deserialize)]
pub enum ProgramEnd {
    /// The program exited, with this status from `wait`.
    Exited(i32),
    /// A worker has given its reply.
    Answered,
    OutOfTime,
    OutOfMemory,
    /// A worker violated the protocol, or a command's preparation failed, in this way.
    Fault(String),
}

/// Everything that the supervisor knows about a trial that has ended.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub ending: ProgramEnd,
    /// What was parsed from standard output while the trial ran.
    pub parsed: LiveOutput,
    /// The end of standard output. For a worker, it has only the lines that are not part of the
    /// protocol.
    pub stdout: String,
    /// The end of standard error.
    pub stderr: String,
    /// Both streams together, cut to the limit on logs.
    pub log: Vec<u8>,
    pub usage: Usage,
    /// The time for which the whole job was suspended, which the time limit and `usage` leave out.
    pub suspended: Duration,
    /// A worker left processes of the trial running, and so has to be restarted.
    pub has_strays: bool,
    pub observation: ProcessObservation,
}

/// What is known about the process that ran a trial, and about the files that it used.
#[derive(Default, Serialize, Deserialize)]
pub struct ProcessObservation {
    /// The process id of the supervisor, which identifies the worker, if the trial ran on one.
    pub worker: Option<u32>,
    /// The paths that a worker used as it started, if this was its first trial.
    pub of_start: Option<SeenPaths>,
    /// The paths that were used during the trial.
    pub of_trial: SeenPaths,
    /// The process had run other trials before this one.
    pub was_used: bool,
    /// How long it takes to get a fresh process for a trial, if that was measured for this trial.
    pub renewal: Option<Duration>,
    /// The process ran the problem's Python class, and not the solver.
    pub is_of_class: bool,
}

/// The paths that a program was seen to use.
#[derive(Default, Serialize, Deserialize)]
pub struct SeenPaths {
    pub accesses: Vec<PathAccess>,
    /// Why the list may be incomplete, if it may be.
    pub gap: Option<String>,
}
