//! The end of a trial of another program: from its reply to an outcome.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::folder::Folder;
use super::reply::{Progress, cut_again, cut_to_budget, metric_name};
use super::settings::{Logs, Settings};
use super::supervisor::{Ending, Finished, Limits};
use crate::model::{
    Assignment, Curve, Done, Exposed, Goal, Halt, Outcome, Reply, Spent, Status, TracePoint,
};
use crate::signals;
use crate::sorting::StableSort;
use crate::text::end_of;

/// The characters of standard output that a failed trial keeps.
const OUTPUT_KEPT: usize = 1_000;
/// How often a trial starts again because a suspension has left its ending in doubt.
pub const RESTARTS: usize = 2;
/// Less processor time than this may be a mere start-up, and is cheap to spend again.
const LONG_WORK: Duration = Duration::from_secs(10);

/// Whether a program that ended by itself may have been in time only because it was suspended:
/// what it waited for, a timer or another machine, went on meanwhile. One that was busy computing
/// has gained nothing.
pub fn is_in_doubt(finished: &Finished, limits: Limits) -> bool {
    let Finished { ending, usage, suspended, .. } = finished;
    let is_late = limits.wall.is_some_and(|limit| usage.wall + *suspended > limit);
    let was_busy = usage.cpu >= (usage.wall / 2).max(LONG_WORK);
    let has_ended = matches!(ending, Ending::Exited(_) | Ending::Answered);
    has_ended && !suspended.is_zero() && is_late && !was_busy
}

/// Says how a program has crashed, unless that was part of the end of the whole job.
pub fn crash(wait_status: i32, interrupt: &AtomicBool) -> Result<String, Halt> {
    let status = ExitStatus::from_raw(wait_status);
    // Shells add 128 to the number of a signal.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    // A scheduler signals the whole job, and the program may hear it first.
    if matches!(signal, Some(libc::SIGTERM | libc::SIGHUP | libc::SIGINT | libc::SIGKILL)) {
        std::thread::sleep(signals::SPREAD);
    }
    match interrupt.load(Ordering::Relaxed) {
        true => Err(Halt::Interrupted),
        false => Ok(format!("it ended with {status}")),
    }
}

pub const OUT_OF_MEMORY: &str = "it went over its memory limit";

/// `why`, followed by the end of what the program printed.
pub fn with_output(why: &str, finished: &Finished) -> String {
    let streams = [("output", end_of(&finished.stdout, OUTPUT_KEPT)), ("error", &finished.stderr)];
    let shown = streams.into_iter().filter(|stream| !stream.1.trim().is_empty());
    shown.fold(why.to_owned(), |text, (name, tail)| {
        format!("{text}\nstandard {name}: {}", tail.trim().replace('\0', ""))
    })
}

/// The first of `candidates` that the problem accepts, as the reply of a trial that was stopped.
pub fn best_so_far(
    problem: &impl Exposed,
    goal: Goal,
    candidates: impl IntoIterator<Item = Reply>,
) -> Reply {
    let accepted = |mut reply: Reply| problem.judge(goal, &mut reply).ok().map(|()| reply);
    let usable = candidates.into_iter().filter(|reply| reply.status != Some(Status::Failed));
    let so_far = usable.filter_map(accepted).next().unwrap_or_default();
    Reply { status: Some(Status::Timeout), ..so_far }
}

/// What is needed to close a trial.
pub struct Conclusion<'a, P> {
    pub problem: &'a P,
    pub assignment: &'a Assignment<'a>,
    pub settings: &'a Settings,
    pub folder: &'a Folder<'a>,
}

impl<P: Exposed> Conclusion<'_, P> {
    /// `reply` has been judged, and `Err` is the outcome of a failure.
    pub fn close(
        &self,
        reply: Result<Reply, Box<Outcome>>,
        finished: Finished,
    ) -> Result<Done, Halt> {
        let Finished { heard, log, usage, .. } = finished;
        let mut progress = heard.progress;
        let remarks = std::mem::take(&mut progress.remarks).into_iter();
        let mut remarks: Vec<String> =
            remarks.map(|own| format!("{own}; that is left out")).collect();
        let reply = reply.and_then(|reply| self.completed(reply, progress, &mut remarks));
        let (mut outcome, trace_seconds) = match reply {
            Ok(reply) => {
                let seconds = reply.trace.iter().map(|point| point.seconds).collect();
                (self.scored(Outcome::of_reply(reply))?, seconds)
            }
            Err(failure) => (*failure, Vec::new()),
        };
        // The same trial has the same bytes in any results directory.
        if let Some(path) = self.folder.given_path() {
            replace_text(&mut outcome, &path, "{dir}");
        }
        if let Some(path) = self.assignment.instance.handed_out {
            let given = self.settings.reachable(path);
            replace_text(&mut outcome, &given, self.assignment.instance.name);
        }
        let keeps_log = self.settings.logs == Logs::All || outcome.status == Status::Failed;
        self.folder.close(if keeps_log { &log } else { &[] })?;
        Ok(Done { outcome, spent: Spent::ByProgram(usage), trace_seconds, remarks })
    }

    /// The reply with its progress, and within its budget of evaluations.
    fn completed(
        &self,
        mut reply: Reply,
        progress: Progress,
        remarks: &mut Vec<String>,
    ) -> Result<Reply, Box<Outcome>> {
        // A reply's own trace, and so that of `trial.evaluate`, takes the place of all reports.
        let (is_counted, traced) = match reply.trace.last() {
            Some(last) => (true, Some(last.evaluations)),
            None => (progress.is_counted, progress.evaluations),
        };
        remarks.extend(add_progress(&mut reply, progress));
        let numbered = if is_counted { Vec::new() } else { std::mem::take(&mut reply.trace) };
        let Assignment { goal, budget, .. } = *self.assignment;
        if let (Some(spent), Some(budget)) = (reply.evaluations.max(traced), budget.evaluations)
            && spent > budget
        {
            // Nothing says which of the numbered costs came within the budget, so none is kept.
            cut_to_budget(self.problem, goal, &mut reply, spent, budget)
                .map_err(Outcome::failed)?;
        } else if !numbered.is_empty() {
            let points = numbered.iter().map(|point| (point.evaluations as f64, point.cost));
            reply.details.curves.push(Curve::of_numbered_costs(points.collect()));
            reply.trace = numbered;
        }
        reply.details.curves.stable_sort_by(|a, b| (&a.name, &a.axis).cmp(&(&b.name, &b.axis)));
        Ok(reply)
    }

    /// A built-in problem marks a program's solution as it would that of any solver.
    fn scored(&self, mut outcome: Outcome) -> Result<Outcome, Halt> {
        let solution =
            Some(&outcome.solution).filter(|text| P::CHECKS_SOLUTIONS && !text.is_empty());
        if let Some(solution) = solution.and_then(|text| self.problem.read_solution(text).ok()) {
            let Assignment { seed, control, .. } = *self.assignment;
            let score = self.problem.score(&solution, seed, control.interrupt);
            let score = score.ok_or(Halt::Interrupted)?;
            (outcome.cost, outcome.metrics) = (Some(score.cost), score.metrics);
            outcome.blocks = score.blocks;
        }
        Ok(outcome)
    }
}

fn replace_text(outcome: &mut Outcome, old: &str, new: &str) {
    let texts = outcome.details.texts.iter_mut().map(|(_, text)| text);
    for text in texts.chain([&mut outcome.error, &mut outcome.solution]) {
        *text = text.replace(old, new);
    }
}

/// Joins what came while the program ran to its reply, and returns a remark on what gave way.
fn add_progress(reply: &mut Reply, progress: Progress) -> Option<String> {
    let Progress { mut trace, mut curves, .. } = progress;
    // A reply with `evaluations` was heard as progress too, and that alone makes no trace or curve.
    let is_reply = |point: &TracePoint| {
        (Some(point.evaluations), Some(point.cost)) == (reply.evaluations, reply.cost)
    };
    if matches!(&trace[..], [only] if is_reply(only)) {
        trace.clear();
    }
    let is_in_reply = |name: &str, value: f64| match name {
        "cost" => reply.cost == Some(value),
        "evaluations" => reply.evaluations == Some(value as u64),
        _ => reply.extras.contains(&(metric_name(name), value)),
    };
    for curve in &mut curves {
        let is_echo = match curve.points[..] {
            [(_, only)] => is_in_reply(&curve.name, only),
            [.., before, last] => before == last && is_in_reply(&curve.name, last.1),
            [] => false,
        };
        if is_echo {
            curve.points.pop();
        }
    }
    curves.retain(|curve| !curve.points.is_empty());
    let is_replaced = !reply.trace.is_empty() && !trace.is_empty();
    if reply.trace.is_empty() {
        reply.trace = trace;
    }
    reply.details.curves.extend(curves);
    is_replaced.then(|| "reports points and also returns a `trace`; only that is kept".to_owned())
}

/// Gives a stored outcome the status that it has on `problem`, whose target or direction is new.
pub fn judge_again(problem: &impl Exposed, goal: Goal, outcome: &mut Outcome) {
    cut_again(problem, outcome);
    let mut reply = Reply { status: Some(outcome.status), cost: outcome.cost, ..Reply::default() };
    // A trial that was stopped is a timeout whatever it had reached.
    let is_open = problem.target().is_some() && outcome.status != Status::Timeout;
    if is_open && problem.judge(goal, &mut reply).is_ok() {
        outcome.status = reply.status.unwrap_or(outcome.status);
    }
    goal.mark(problem, outcome);
}
