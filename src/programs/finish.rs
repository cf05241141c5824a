//! Turns the end of a program's trial into its outcome. Commands and workers share this code.
//!
//! The caller has a [`Reply`] (the status, cost, solution and metrics that the program reported) or
//! a failure. [`TrialFinisher`] merges in the progress that was reported along the way, applies the
//! budget of evaluations, scores the solution and writes the log. The free functions deal with
//! trials that crashed, ran out of time or were suspended.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::folder::Folder;
use super::problem::ProgramProblem;
use super::reply::{ReportedProgress, cut_again, cut_to_budget, metric_name};
use super::settings::ProgramSettings;
use super::supervisor::{Finished, Limits, ProgramEnd};
use crate::model::{
    FinishedTrial, Goal, Outcome, RecordedCurve, Reply, Spent, Status, TracePoint, TrialAbort,
    TrialAssignment,
};
use crate::signals;
use crate::sorting::StableSort;
use crate::text::end_of;

/// How many characters from the end of standard output a failed trial keeps.
const OUTPUT_KEPT: usize = 1_000;
/// The same for standard error.
const ERRORS_KEPT: usize = 4_100;
/// How often a trial is restarted at most because [`is_in_doubt`] holds for it.
pub const RESTARTS: usize = 2;
/// Less CPU time than this may be mere start-up, and is cheap to spend again.
const LONG_WORK: Duration = Duration::from_secs(10);

/// Whether a program may have finished within its time limit only because the job was suspended.
/// The limit leaves a suspension out, but a timer or another machine that the program waited for
/// went on meanwhile, so the program may have gained time. A program that was busy computing has
/// gained nothing.
pub fn is_in_doubt(finished: &Finished, limits: Limits) -> bool {
    let Finished { ending, usage, suspended, .. } = finished;
    let is_late_by_real_time = limits.wall.is_some_and(|limit| usage.wall + *suspended > limit);
    // A program counts as busy if it computed for at least half of its time, and for longer than a
    // start-up takes.
    let was_busy = usage.cpu >= (usage.wall / 2).max(LONG_WORK);
    let has_ended = matches!(ending, ProgramEnd::Exited(_) | ProgramEnd::Answered);
    has_ended && !suspended.is_zero() && is_late_by_real_time && !was_busy
}

/// Describes how a program crashed. Returns [`TrialAbort::Interrupted`] instead if the whole run is
/// being stopped, since the program is then not to blame.
pub fn crash(wait_status: i32, interrupt: &AtomicBool) -> Result<String, TrialAbort> {
    let status = ExitStatus::from_raw(wait_status);
    // Shells add 128 to the number of a signal.
    let signal = status.signal().or(status.code().map(|code| code - 128));
    // A scheduler signals the whole job, and the signal may reach the program before this process.
    if matches!(signal, Some(libc::SIGTERM | libc::SIGHUP | libc::SIGINT | libc::SIGKILL)) {
        std::thread::sleep(signals::DELIVERY_TIME);
    }
    match interrupt.load(Ordering::Relaxed) {
        true => Err(TrialAbort::Interrupted),
        false => Ok(format!("it ended with {status}")),
    }
}

pub const OUT_OF_MEMORY: &str = "it went over its memory limit";

/// Returns `why`, followed by the end of what the program printed.
pub fn with_output(why: &str, finished: &Finished) -> String {
    let streams = [
        ("output", end_of(&finished.stdout, OUTPUT_KEPT)),
        ("error", end_of(&finished.stderr, ERRORS_KEPT)),
    ];
    let non_empty = streams.into_iter().filter(|(_, tail)| !tail.trim().is_empty());
    non_empty.fold(why.to_owned(), |text, (name, tail)| {
        format!("{text}\nstandard {name}: {}", tail.trim().replace('\0', ""))
    })
}

/// Returns the reply of a trial that was stopped at its time limit: the first of `candidates` that
/// the problem accepts, with the status `Timeout`.
pub fn best_so_far(
    problem: &dyn ProgramProblem,
    goal: Goal,
    candidates: impl IntoIterator<Item = Reply>,
) -> Reply {
    let accepted = |mut reply: Reply| problem.judge(goal, &mut reply).ok().map(|()| reply);
    let usable = candidates.into_iter().filter(|reply| reply.status != Some(Status::Failed));
    let so_far = usable.filter_map(accepted).next().unwrap_or_default();
    Reply { status: Some(Status::Timeout), ..so_far }
}

/// Returns the reply of a pruned trial. It keeps the curves and texts of `reply`, but no number,
/// since one from halfway through a training could pass for a result.
pub fn pruned(reply: Reply) -> Reply {
    Reply { status: Some(Status::Pruned), details: reply.details, ..Reply::default() }
}

/// What is needed to turn a reply into the trial's outcome.
pub struct TrialFinisher<'a> {
    pub problem: &'a dyn ProgramProblem,
    pub assignment: &'a TrialAssignment<'a>,
    pub settings: &'a ProgramSettings,
    pub folder: &'a Folder<'a>,
}

impl TrialFinisher<'_> {
    /// Builds the trial's outcome, and writes its log if that is to be kept. `reply` is either one
    /// that the problem has checked, or the outcome of a failure.
    pub fn finish(
        &self,
        reply: Result<Reply, Box<Outcome>>,
        finished: Finished,
    ) -> Result<FinishedTrial, TrialAbort> {
        let Finished { parsed, log, usage, .. } = finished;
        let mut progress = parsed.progress;
        let remarks = std::mem::take(&mut progress.remarks).into_iter();
        let mut remarks: Vec<String> =
            remarks.map(|remark| format!("{remark}; that is left out")).collect();
        let reply = match reply {
            Ok(reply) => self.merge_and_cut(reply, progress, &mut remarks),
            // The curves show how far the trial got before it failed.
            Err(mut failure) => {
                failure.details.curves = progress.curves;
                // A failed trial has no trace, which would pass for a result.
                let costs =
                    progress.trace.iter().map(|point| (point.evaluations as f64, point.cost));
                let axis = if progress.is_counted { "evaluations" } else { RecordedCurve::REPORTS };
                let costs = RecordedCurve {
                    name: "cost".into(),
                    axis: axis.into(),
                    points: costs.collect(),
                };
                failure.details.curves.extend(Some(costs).filter(|curve| !curve.points.is_empty()));
                failure.details.curves.stable_sort_by(in_order_of_names);
                Err(failure)
            }
        };
        let (mut outcome, trace_seconds) = match reply {
            Ok(reply) => {
                let seconds = reply.trace.iter().map(|point| point.seconds).collect();
                let mut outcome = Outcome::of_reply(reply);
                self.problem.score(&mut outcome, self.assignment)?;
                (outcome, seconds)
            }
            Err(failure) => (*failure, Vec::new()),
        };
        // Local paths are replaced, so that a trial has the same bytes in any results directory.
        if let Some(path) = self.folder.given_path() {
            replace_text(&mut outcome, &path, "{dir}");
        }
        if let Some(path) = self.assignment.instance.handed_out {
            let given = self.settings.reachable(path);
            replace_text(&mut outcome, &given, self.assignment.instance.name);
        }
        self.folder.close(self.settings.kept_log(&log, outcome.status))?;
        Ok(FinishedTrial { outcome, spent: Spent::ByProgram(usage), trace_seconds, remarks })
    }

    /// Adds the reported `progress` to `reply`, and cuts the result back to the budget of
    /// evaluations.
    fn merge_and_cut(
        &self,
        mut reply: Reply,
        progress: ReportedProgress,
        remarks: &mut Vec<String>,
    ) -> Result<Reply, Box<Outcome>> {
        // A trace in the reply, which includes one made by `trial.evaluate`, replaces the reported
        // trace.
        let (is_counted, progress_evaluations) = match reply.trace.last() {
            Some(last) => (true, Some(last.evaluations)),
            None => (progress.is_counted, progress.evaluations),
        };
        remarks.extend(add_progress(&mut reply, progress));
        // A trace (the series of reported costs) without counts of evaluations only numbers its
        // costs 1, 2, and so on. It is set aside, so that those numbers are not compared with the
        // budget.
        let numbered = if is_counted { Vec::new() } else { std::mem::take(&mut reply.trace) };
        let TrialAssignment { goal, budget, .. } = *self.assignment;
        if let (Some(spent), Some(budget)) =
            (reply.evaluations.max(progress_evaluations), budget.evaluations)
            && spent > budget
        {
            // Nothing says which of the numbered costs came within the budget, so none is kept.
            cut_to_budget(self.problem, goal, &mut reply, spent, budget)
                .map_err(Outcome::failed)?;
        } else if !numbered.is_empty() {
            let points = numbered.iter().map(|point| (point.evaluations as f64, point.cost));
            reply.details.curves.push(RecordedCurve::of_numbered_costs(points.collect()));
            reply.trace = numbered;
        }
        reply.details.curves.stable_sort_by(in_order_of_names);
        Ok(reply)
    }
}

fn in_order_of_names(a: &RecordedCurve, b: &RecordedCurve) -> std::cmp::Ordering {
    (&a.name, &a.axis).cmp(&(&b.name, &b.axis))
}

fn replace_text(outcome: &mut Outcome, old: &str, new: &str) {
    let texts = outcome.details.texts.iter_mut().map(|(_, text)| text);
    for text in texts.chain([&mut outcome.error, &mut outcome.solution]) {
        *text = text.replace(old, new);
    }
}

/// Merges the trace and the curves that were reported while the program ran into its reply. Returns
/// a remark for the user if the reported trace had to be dropped.
fn add_progress(reply: &mut Reply, progress: ReportedProgress) -> Option<String> {
    let ReportedProgress { mut trace, mut curves, .. } = progress;
    // A final reply with `evaluations` was also parsed as a progress line. That line alone must not
    // create a trace or a curve.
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
        // The last point came from the final reply if it has the reply's value, and either stands
        // alone or repeats the point before it.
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
    let has_two_traces = !reply.trace.is_empty() && !trace.is_empty();
    if reply.trace.is_empty() {
        reply.trace = trace;
    }
    reply.details.curves.extend(curves);
    has_two_traces
        .then(|| "reports points and also returns a `trace`; only that is kept".to_owned())
}

/// Recomputes the status of a stored outcome after the target or the direction of `problem` has
/// changed.
pub fn judge_again(problem: &dyn ProgramProblem, goal: Goal, outcome: &mut Outcome) {
    cut_again(problem, outcome);
    let mut reply = Reply { status: Some(outcome.status), cost: outcome.cost, ..Reply::default() };
    // A trial that was stopped keeps its status whatever it had reached.
    let can_change =
        problem.has_target() && !matches!(outcome.status, Status::Timeout | Status::Pruned);
    if can_change && problem.judge(goal, &mut reply).is_ok() {
        outcome.status = reply.status.unwrap_or(outcome.status);
    }
    problem.apply_goal(goal, outcome);
}
