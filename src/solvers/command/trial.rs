//! One trial of a command: from how its program ended to an outcome.

use std::cell::Cell;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::Command;
use super::keeper::{self, Unfinished};
use super::process::{Ending, Finished, Request, Usage};
use crate::model::{Budget, Exposed, Outcome, Reply, Status};
use crate::signals;

/// The characters of standard output that a failed trial keeps.
const OUTPUT_KEPT: usize = 1_000;
/// How often a trial starts again because a suspension has left its ending in doubt.
const RESTARTS: usize = 2;
/// Less processor time than this may be a mere start-up, and is cheap to spend again.
const LONG_WORK: Duration = Duration::from_secs(10);

thread_local! {
    static USAGE: Cell<Option<Usage>> = const { Cell::new(None) };
}

/// What the command that this thread has just run took; `None` if it ran none.
pub fn take_usage() -> Option<Usage> {
    USAGE.take()
}

impl Command {
    /// `None` if the trial was interrupted.
    pub fn run(
        &self,
        problem: &impl Exposed,
        seed: u64,
        budget: Budget,
        interrupt: &AtomicBool,
    ) -> Option<Outcome> {
        let words = match self.words(problem, seed, budget) {
            Ok(words) => words,
            Err(invalid) => return Some(Outcome::failed(invalid.message)),
        };
        let request = Request {
            program: self.tracked.files[0].path.clone().into(),
            arguments: words[1..].to_vec(),
            folder: self.folder.clone().into(),
            time_limit: budget.seconds.map(Duration::from_secs_f64),
            memory_limit: self.memory,
        };
        let mut result = keeper::run(&request, interrupt);
        for _ in 0..RESTARTS {
            if result.as_ref().is_ok_and(|finished| is_in_doubt(finished, &request)) {
                result = keeper::run(&request, interrupt);
            }
        }
        let finished = match result {
            Ok(finished) => finished,
            Err(Unfinished::Interrupted) => return None,
            Err(Unfinished::NotStarted(why)) => {
                return Some(Outcome::failed(format!("cannot start `{}`: {why}", words[0])));
            }
        };
        USAGE.set(Some(finished.usage));
        let judged = |mut reply: Reply| problem.judge(&mut reply).map(|()| reply);
        let reply = match finished.ending {
            Ending::Exited(0) => {
                self.reader.read(&finished.stdout).and_then(|reply| match reply.status {
                    Some(Status::Failed) => Err("it reports that it failed".to_owned()),
                    _ => judged(reply),
                })
            }
            Ending::Exited(status) => {
                let status = ExitStatus::from_raw(status);
                // A scheduler signals the whole job, and the program may hear it first.
                if is_signalled(status) {
                    std::thread::sleep(signals::SPREAD);
                }
                (!interrupt.load(Ordering::Relaxed))
                    .then_some(Err(format!("it ended with {status}")))?
            }
            Ending::OutOfMemory => Err("it went over its memory limit".to_owned()),
            Ending::OutOfTime => {
                // What it had printed in whole lines is its best so far.
                let printed =
                    finished.stdout.rsplit_once(['\n', '\r']).map_or("", |(lines, _)| lines);
                let so_far = self.reader.read(printed).and_then(judged).unwrap_or_default();
                Ok(Reply { status: Some(Status::Timeout), ..so_far })
            }
        };
        let fail = |why: String| match self.tracked.script_with_crlf() {
            Some(script) => {
                let hint = "has Windows line ends, which a shell misreads; use dos2unix";
                failure(&format!("{why} ({script} {hint})"), &finished)
            }
            None => failure(&why, &finished),
        };
        Some(reply.map_or_else(fail, Outcome::of_reply))
    }
}

/// Gives a stored outcome the status that it has on `problem`, whose target or direction is new.
pub fn judge_again(problem: &impl Exposed, outcome: &mut Outcome, budget: Budget, wall: Duration) {
    let was_stopped = budget.seconds.is_some_and(|limit| wall.as_secs_f64() >= limit);
    let status = match outcome.status {
        // Reaching the old target has hidden how it ended.
        Status::Solved if was_stopped => Status::Timeout,
        status => status,
    };
    let mut reply = Reply { status: Some(status), cost: outcome.cost, ..Reply::default() };
    if problem.target().is_some() && problem.judge(&mut reply).is_ok() {
        outcome.status = reply.status.unwrap_or(status);
    }
}

/// Whether a program that ended by itself may have been in time only because it was suspended:
/// what it waited for, a timer or another machine, went on meanwhile. One that was busy computing
/// has gained nothing.
fn is_in_doubt(finished: &Finished, request: &Request) -> bool {
    let Finished { ending, usage, suspended, .. } = finished;
    let is_late = request.time_limit.is_some_and(|limit| usage.wall + *suspended > limit);
    let was_busy = usage.cpu >= (usage.wall / 2).max(LONG_WORK);
    matches!(ending, Ending::Exited(_)) && !suspended.is_zero() && is_late && !was_busy
}

/// Whether it ended by a signal that is used to end jobs. Shells add 128 to its number.
fn is_signalled(status: ExitStatus) -> bool {
    let signal = status.signal().or(status.code().map(|code| code - 128));
    matches!(signal, Some(libc::SIGTERM | libc::SIGHUP | libc::SIGINT | libc::SIGKILL))
}

fn failure(why: &str, finished: &Finished) -> Outcome {
    let start =
        finished.stdout.ceil_char_boundary(finished.stdout.len().saturating_sub(OUTPUT_KEPT));
    let streams = [("output", &finished.stdout[start..]), ("error", &finished.stderr)];
    let shown = streams.into_iter().filter(|stream| !stream.1.trim().is_empty());
    Outcome::failed(shown.fold(why.to_owned(), |text, (name, tail)| {
        format!("{text}\nstandard {name}: {}", tail.trim().replace('\0', ""))
    }))
}
