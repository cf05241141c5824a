//! One trial on a worker: a program that stays alive, and gets its trials as JSON lines.

mod evaluations;

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value};

use self::evaluations::Evaluations;
pub use self::evaluations::refusal_to_evaluate;
use super::conclusion::{self, Conclusion, OUT_OF_MEMORY, RESTARTS, best_so_far, with_output};
use super::folder::{Access, Folder};
use super::reply::{NumberLists, QuotedNumbers, Reading};
use super::settings::Settings;
use super::supervisor::{Ending, Finished, Launch, Request, Unfinished};
use super::worker_pool::WorkerPool;
use crate::error::Error;
use crate::model::{Assignment, Done, Exposed, Halt, Outcome, Reply, Status};

const STRAYS: &str = "leaves processes running after a trial, such as a pool, so the next one waits \
                      for a new worker; end them within the trial to save that time";

/// How a solver uses its worker.
pub struct Job<'a> {
    pub launch: Cow<'a, Launch>,
    /// Names the worker in messages.
    pub name: Cow<'a, str>,
    pub settings: &'a Settings,
    pub statuses: &'a [(String, Status)],
    pub params: Cow<'a, Map<String, Value>>,
    pub instance: Option<Value>,
    pub access: Access,
}

/// What a worker gets for each trial.
#[derive(Serialize)]
struct Line<'a> {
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
}

/// The instance as a worker gets it: the path of a file, or a built-in problem's description.
pub fn instance_for(
    problem: &impl Exposed,
    assignment: &Assignment<'_>,
    settings: &Settings,
) -> Option<Value> {
    assignment.instance.handed_out.map(Value::from).or_else(|| problem.as_json()).map(|instance| {
        match instance {
            Value::String(path) => settings.reachable(&path).into(),
            description => description,
        }
    })
}

impl Job<'_> {
    /// Adds the trial to the pool's next batch, if that is for this worker. Returns whether it did.
    pub fn queue(&self, assignment: &Assignment<'_>, pool: &mut WorkerPool) -> bool {
        let folder = Folder::of(assignment, self.access, self.settings);
        let needs_folder =
            self.access == Access::Given || pool.may_meet_folders(assignment.folders);
        let is_ready =
            pool.has_just_used(&self.launch) && (!needs_folder || folder.prepare().is_ok());
        if is_ready {
            pool.queue(assignment.id, self.request(assignment, &folder, false));
        }
        is_ready
    }

    pub fn run<P: Exposed>(
        &self,
        problem: &P,
        assignment: &Assignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<Done, Halt> {
        let folder = Folder::of(assignment, self.access, self.settings);
        let limits = self.settings.limits(assignment.budget);
        let interrupt = assignment.control.interrupt;
        let mut restarts = 0..RESTARTS;
        let (finished, evaluations) = loop {
            let mut evaluations = Evaluations::new(problem, assignment);
            let mut judge = |question| evaluations.answer(&question);
            let finished = match pool.catch_up(assignment.id, &mut judge, interrupt) {
                Some(finished) => finished,
                None => {
                    folder.prepare()?;
                    let request = self.request(assignment, &folder, pool.next.is_isolated);
                    pool.ask_worker(&self.launch, request, &mut judge, interrupt)
                }
            };
            let mut finished = match finished {
                Ok(finished) => finished,
                Err(Unfinished::Unobservable(why)) => {
                    pool.stop_observing(why);
                    continue;
                }
                Err(Unfinished::Interrupted) => return Err(Halt::Interrupted),
                Err(Unfinished::NotStarted(why)) => return Err(self.halt("cannot start", &why)),
                Err(Unfinished::Stalled(why)) => return Err(self.halt("does not answer", &why)),
            };
            let was_used = finished.observation.was_used;
            pool.observations.push(std::mem::take(&mut finished.observation));
            // An earlier trial may be to blame, and which ones came before depends on the threads.
            let has_broken = !matches!(finished.ending, Ending::Answered | Ending::OutOfTime);
            let is_unsettled = has_broken && was_used
                || conclusion::is_in_doubt(&finished, limits) && restarts.next().is_some();
            if !is_unsettled {
                break (finished, evaluations);
            } else if let Ending::Exited(status) = finished.ending {
                conclusion::crash(status, interrupt)?;
            }
        };
        let warning = finished.has_strays.then(|| STRAYS.to_owned());
        let reply = self.reply(problem, assignment, &finished, evaluations)?;
        let conclusion =
            Conclusion { problem, assignment, settings: self.settings, folder: &folder };
        let failure = |why: String| Box::new(Outcome::failed(without_addresses(&why)));
        let mut done = conclusion.close(reply.map_err(failure), finished)?;
        done.remarks.extend(warning);
        Ok(done)
    }

    fn request(
        &self,
        assignment: &Assignment<'_>,
        folder: &Folder<'_>,
        is_isolated: bool,
    ) -> Request {
        let (trial, budget) = (assignment.id.to_string(), assignment.budget);
        let line = Line {
            trial: &trial,
            repetition: assignment.repetition,
            seed: assignment.seed,
            instance: self.instance.as_ref(),
            params: &self.params,
            evaluations: budget.evaluations,
            seconds: budget.seconds,
            cpu_seconds: budget.cpu_seconds,
            dir: folder.given_path(),
        };
        let mut line = serde_json::to_string(&line).expect("a request is plain data") + "\n";
        if let Cow::Owned(revealed) = self.settings.secrets.reveal_in_json(&line) {
            line = revealed;
        }
        Request { line, trial, limits: self.settings.limits(budget), is_isolated }
    }

    /// A worker that cannot start or answer says nothing about any trial, so none is stored as failed.
    fn halt(&self, fault: &str, why: &str) -> Halt {
        let why = self.settings.secrets.remove_all(why.trim_end().as_bytes());
        Halt::Unable(Error::Input(format!(
            "{} {fault}: {}\nThe run stops. Mend that, and the same command goes on.",
            self.name,
            String::from_utf8_lossy(&why)
        )))
    }

    /// The judged reply, or why the trial has failed.
    fn reply<P: Exposed>(
        &self,
        problem: &P,
        assignment: &Assignment<'_>,
        finished: &Finished,
        evaluations: Evaluations<'_, P>,
    ) -> Result<Result<Reply, String>, Halt> {
        let given = |name: &str| match name {
            "instance" => Some(self.instance.as_ref()?.as_str()?.to_owned()),
            _ => assignment.echo(name),
        };
        let reading = Reading {
            statuses: self.statuses,
            given: &given,
            number_lists: NumberLists::Words,
            quoted_numbers: QuotedNumbers::Text,
        };
        let heard = &finished.heard;
        let reply = match heard.reply.is_empty() {
            true => Ok(Reply::default()),
            false => read(&heard.reply, reading),
        };
        let report = if P::CHECKS_SOLUTIONS { &heard.with_solution } else { &heard.with_cost };
        let report = Reply::from(report.clone());
        let why = match &finished.ending {
            Ending::Answered => {
                let reply = reply.and_then(|reply| completed(reply, report));
                return Ok(reply.and_then(|reply| evaluations.settle(reply)));
            }
            Ending::OutOfTime => {
                let reply = reply.ok().filter(|reply| !reply.is_empty());
                let candidates = reply.into_iter().chain([report]);
                return Ok(Ok(evaluations.settle_stopped(best_so_far(
                    problem,
                    assignment.goal,
                    candidates,
                ))));
            }
            Ending::Exited(status) => conclusion::crash(*status, assignment.control.interrupt)?,
            Ending::OutOfMemory => OUT_OF_MEMORY.to_owned(),
            Ending::Fault(why) => why.clone(),
        };
        Ok(Err(with_output(&why, finished)))
    }
}

fn read(line: &str, reading: Reading<'_>) -> Result<Reply, String> {
    let fields: Map<String, Value> = serde_json::from_str(line)
        .map_err(|error| format!("its reply is not JSON, or holds NaN ({error})"))?;
    reading.reply(fields)
}

/// A reply without an answer of its own has that of the last report.
fn completed(mut reply: Reply, report: Reply) -> Result<Reply, String> {
    let error = reply.details.texts.iter().find(|(name, _)| name == "reported_error");
    if reply.status == Some(Status::Failed) || reply.is_empty() && error.is_some() {
        return Err(error.map_or("it reports that it failed", |(_, text)| text).to_owned());
    } else if reply.cost.is_none() && reply.solution.is_empty() {
        (reply.cost, reply.solution) = (report.cost, report.solution);
    }
    Ok(reply)
}

/// Tracebacks show addresses in memory, which differ from run to run.
fn without_addresses(text: &str) -> String {
    static ADDRESS: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
        regex::Regex::new(r"\b0x[0-9a-f]{9,16}\b").expect("the pattern is valid")
    });
    ADDRESS.replace_all(text, "0x…").into_owned()
}
