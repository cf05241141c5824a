//! Runs one trial on a worker: a program that stays alive, gets each trial as a line of JSON, and
//! answers with one. docs/reference/programs.md has the protocol.
//!
//! Python solvers and commands with `protocol = "worker"` build a [`WorkerJob`] for each trial. It
//! writes the request, sends it through the thread's [`WorkerPool`], and turns the reply into an
//! outcome. `evaluations` answers the worker's requests to evaluate solutions meanwhile.

mod evaluations;

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use self::evaluations::Evaluations;
pub use self::evaluations::refusal_to_evaluate;
use super::finish::{
    self, OUT_OF_MEMORY, RESTARTS, TrialFinisher, best_so_far, pruned, with_output,
};
use super::folder::{Folder, FolderAccess};
use super::reply::{NumberLists, QuotedNumbers, ReplyContext};
use super::settings::ProgramSettings;
use super::supervisor::{Finished, Launch, ProgramEnd, Request, TrialListener, Unfinished};
use super::worker_pool::WorkerPool;
use crate::error::Error;
use crate::model::{FinishedTrial, Outcome, Reply, Status, TrialAbort, TrialAssignment};
use crate::programs::problem::ProgramProblem;

const STRAYS: &str = "leaves processes running after a trial, such as a pool, so the next one \
                      waits for a new worker; end them within the trial to save that time";

/// What a solver sends to its worker for one trial, and how it reads the reply.
pub struct WorkerJob<'a> {
    /// How to start the worker. Trials with equal launches share a worker.
    pub launch: Cow<'a, Launch>,
    /// The worker's name in messages.
    pub name: Cow<'a, str>,
    pub settings: &'a ProgramSettings,
    /// The worker's own words, and the status that each means.
    pub statuses: &'a [(String, Status)],
    pub params: Cow<'a, Map<String, Value>>,
    pub instance: Option<Value>,
    /// Whether the worker is told the path of the trial's own folder.
    pub access: FolderAccess,
}

/// The JSON line that a worker gets for each trial.
#[derive(Serialize)]
struct RequestLine<'a> {
    trial: &'a str,
    repetition: u32,
    seed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    instance: Option<&'a Value>,
    params: &'a Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    evaluations: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cpu_seconds: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dir: Option<String>,
    /// Only the Python worker gets this, and then asks after each report.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    may_be_pruned: bool,
}

/// Returns the instance as a worker gets it: the path of a file, or a built-in problem's
/// description.
pub fn instance_for(
    problem: &dyn ProgramProblem,
    assignment: &TrialAssignment<'_>,
    settings: &ProgramSettings,
) -> Option<Value> {
    assignment.instance.handed_out.map(Value::from).or_else(|| problem.as_json()).map(|instance| {
        match instance {
            Value::String(path) => settings.reachable(&path).into(),
            description => description,
        }
    })
}

impl WorkerJob<'_> {
    /// Adds the trial to the pool's next batch of quick trials, if that batch is for this worker.
    /// Returns whether it did.
    pub fn queue(&self, assignment: &TrialAssignment<'_>, pool: &mut WorkerPool) -> bool {
        let folder = Folder::of(assignment, self.access, self.settings);
        // Even a worker that gets no folder may have a log there from an earlier attempt.
        let must_prepare_folder =
            self.access == FolderAccess::Given || pool.may_find_old_folders(assignment.folders);
        let is_ready =
            pool.has_just_used(&self.launch) && (!must_prepare_folder || folder.prepare().is_ok());
        if is_ready {
            pool.queue(assignment.id, self.request(assignment, &folder, false));
        }
        is_ready
    }

    /// Runs the trial, or collects its result if a batch has already started it.
    ///
    /// The trial is repeated if the worker cannot work while its file accesses are observed, if a
    /// reused worker broke down, or if it may have finished in time only because the job was
    /// suspended meanwhile.
    pub fn run(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        let folder = Folder::of(assignment, self.access, self.settings);
        let limits = self.settings.limits(assignment.budget);
        let interrupt = assignment.control.interrupt;
        let mut restarts = 0..RESTARTS;
        let (finished, evaluations) = loop {
            let mut evaluations = Evaluations::new(problem, assignment);
            let mut evaluate = |request| evaluations.answer(&request);
            let on_printed = &|lines: &[u8]| folder.show(lines);
            let listener = TrialListener { evaluate: &mut evaluate, on_printed };
            let finished = match pool.take_batched_result(assignment.id, listener, interrupt) {
                Some(finished) => finished,
                None => {
                    folder.prepare()?;
                    let request = self.request(assignment, &folder, pool.next.is_isolated);
                    let listener = TrialListener { evaluate: &mut evaluate, on_printed };
                    pool.ask_worker(&self.launch, request, listener, interrupt)
                }
            };
            let mut finished = match finished {
                Ok(finished) => finished,
                Err(Unfinished::Unobservable(why)) => {
                    pool.stop_observing(why);
                    continue;
                }
                Err(Unfinished::Interrupted) => return Err(TrialAbort::Interrupted),
                Err(Unfinished::NotStarted(why)) => {
                    return Err(fatal_error(&self.name, self.settings, "cannot start", &why));
                }
                Err(Unfinished::Hung(why)) => {
                    return Err(fatal_error(&self.name, self.settings, "does not answer", &why));
                }
            };
            let was_used = finished.observation.was_used;
            pool.observations.push(std::mem::take(&mut finished.observation));
            // If a reused worker breaks down, an earlier trial may be to blame, and which trials
            // came before depends on the threads. So only a failure in a fresh process counts.
            let has_broken_down =
                !matches!(finished.ending, ProgramEnd::Answered | ProgramEnd::OutOfTime);
            let must_repeat = (has_broken_down && was_used)
                || (finish::is_in_doubt(&finished, limits) && restarts.next().is_some());
            if !must_repeat {
                break (finished, evaluations);
            } else if let ProgramEnd::Exited(status) = finished.ending {
                // This returns early if the worker died because the whole run is being stopped.
                finish::crash(status, interrupt)?;
            }
        };
        let warning = finished.has_strays.then(|| STRAYS.to_owned());
        let reply = self.reply(problem, assignment, &finished, evaluations)?;
        let finisher =
            TrialFinisher { problem, assignment, settings: self.settings, folder: &folder };
        let failure = |why: String| Box::new(Outcome::failed(without_addresses(&why)));
        let mut finished_trial = finisher.finish(reply.map_err(failure), finished)?;
        finished_trial.remarks.extend(warning);
        Ok(finished_trial)
    }

    fn request(
        &self,
        assignment: &TrialAssignment<'_>,
        folder: &Folder<'_>,
        is_isolated: bool,
    ) -> Request {
        let (trial, budget) = (assignment.id.to_string(), assignment.budget);
        let line = RequestLine {
            trial: &trial,
            repetition: assignment.repetition,
            seed: assignment.seed,
            instance: self.instance.as_ref(),
            params: &self.params,
            evaluations: budget.evaluations,
            seconds: budget.seconds,
            cpu_seconds: budget.cpu_seconds,
            dir: folder.given_path(),
            may_be_pruned: self.launch.is_function_worker && assignment.pruning.is_some(),
        };
        let mut line = serde_json::to_string(&line).expect("a request is plain data") + "\n";
        if let Cow::Owned(revealed) = self.settings.secrets.reveal_in_json(&line) {
            line = revealed;
        }
        Request {
            line,
            trial,
            limits: self.settings.limits(budget),
            pruning: assignment.pruning.cloned(),
            is_isolated,
        }
    }

    /// Returns the worker's reply after the problem has checked it, or else why the trial failed.
    /// The outer error stops the whole run.
    fn reply(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        finished: &Finished,
        evaluations: Evaluations<'_>,
    ) -> Result<Result<Reply, String>, TrialAbort> {
        // This tells which reported values merely echo what the worker was given.
        let given = |name: &str| match name {
            "instance" => Some(self.instance.as_ref()?.as_str()?.to_owned()),
            _ => assignment.column_value(name),
        };
        let context = ReplyContext {
            statuses: self.statuses,
            given: &given,
            number_lists: NumberLists::Words,
            quoted_numbers: QuotedNumbers::Text,
        };
        let parsed = &finished.parsed;
        if parsed.progress.is_pruned() {
            return Ok(Ok(pruned(Reply::default())));
        }
        let reply = match parsed.reply.is_empty() {
            true => Ok(Reply::default()),
            false => parse_reply(&parsed.reply, context),
        };
        // Of the progress reports, the last solution counts if the problem can compute its cost,
        // and otherwise the last cost.
        let report =
            if problem.checks_solutions() { &parsed.with_solution } else { &parsed.with_cost };
        let report = Reply::from(report.clone());
        let why = match &finished.ending {
            ProgramEnd::Answered => {
                return Ok(reply.and_then(|reply| match reply.status {
                    Some(Status::Pruned) => Ok(pruned(reply)),
                    _ => evaluations.finish(with_last_report(reply, report)?),
                }));
            }
            ProgramEnd::OutOfTime => {
                let reply = reply.ok().filter(|reply| !reply.is_empty());
                let candidates = reply.into_iter().chain([report]);
                return Ok(Ok(evaluations.finish_stopped(best_so_far(
                    problem,
                    assignment.goal,
                    candidates,
                ))));
            }
            ProgramEnd::Exited(status) => finish::crash(*status, assignment.control.interrupt)?,
            ProgramEnd::OutOfMemory => OUT_OF_MEMORY.to_owned(),
            ProgramEnd::Fault(why) => why.clone(),
        };
        Ok(Err(with_output(&why, finished)))
    }
}

/// Returns the error that stops the run. A worker that cannot start or answer says nothing about
/// any trial, so no trial is stored as failed. `name` is the worker's name in messages.
pub fn fatal_error(name: &str, settings: &ProgramSettings, fault: &str, why: &str) -> TrialAbort {
    let why = settings.secrets.remove_all(why.trim_end().as_bytes());
    TrialAbort::Fatal(Error::Input(format!(
        "{name} {fault}: {}\nThe run stops. Fix that, then run the same command to resume.",
        String::from_utf8_lossy(&why)
    )))
}

fn parse_reply(line: &str, context: ReplyContext<'_>) -> Result<Reply, String> {
    let fields: Map<String, Value> = serde_json::from_str(line)
        .map_err(|error| format!("its reply is not JSON, or holds NaN ({error})"))?;
    context.reply(fields)
}

/// Fills in the cost and the solution from the last progress `report` if the reply has neither.
/// Returns the worker's error text if the reply says that the trial failed, or has an error and no
/// result.
fn with_last_report(mut reply: Reply, report: Reply) -> Result<Reply, String> {
    // A reply's `error` is stored under this name, since `error` is a column of the results.
    let error = reply.details.texts.iter().find(|(name, _)| name == "reported_error");
    let has_only_error = reply.is_empty() && error.is_some();
    if reply.status == Some(Status::Failed) || has_only_error {
        return Err(error.map_or("it reports that it failed", |(_, text)| text).to_owned());
    } else if reply.cost.is_none() && reply.solution.is_empty() {
        (reply.cost, reply.solution) = (report.cost, report.solution);
    }
    Ok(reply)
}

/// Masks the memory addresses in a traceback, which differ from run to run.
pub fn without_addresses(text: &str) -> String {
    static ADDRESS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"\b0x[0-9a-f]{9,16}\b").expect("the pattern is valid")
    });
    ADDRESS.replace_all(text, "0x…").into_owned()
}
