//! A solver that is another program, started once for each trial.

mod keeper;
mod mentions;
mod pipes;
mod process;
mod reply;
mod template;
mod tracked;
mod tree;

use std::cell::Cell;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use keeper::dismiss as dismiss_keeper;
pub use process::Usage;

use self::keeper::Unfinished;
use self::process::{Ending, Finished, Request};
use self::reply::Reader;
use self::template::{Template, Values};
use self::tracked::Tracked;
use crate::model::{
    Budget, Exposed, Impact, InputFile, Invalid, Kind, Locator, Outcome, Param, Params, Reply,
    Status, Traits,
};
use crate::signals;

/// The characters of standard output that a failed trial keeps.
const OUTPUT_KEPT: usize = 1_000;
const BUILT_IN: [&str; 4] = ["seed", "instance", "evaluations", "seconds"];

/// How often a trial starts again because a suspension has left its ending in doubt.
const RESTARTS: usize = 2;

thread_local! {
    static USAGE: Cell<Option<Usage>> = const { Cell::new(None) };
}

/// What the command that this thread has just run took; `None` if it ran none.
pub fn take_usage() -> Option<Usage> {
    USAGE.take()
}

pub struct Command {
    template: Template,
    params: Vec<(String, String)>,
    reader: Reader,
    memory: Option<u64>,
    deterministic: bool,
    folder: PathBuf,
    pub tracked: Tracked,
}

impl Command {
    pub const ABOUT: &str = "your own program, started once for each trial";

    pub fn params() -> Vec<Param> {
        let protocols = Kind::Choice(&["last-line", "irace"]);
        vec![
            Param::new("command", Kind::Text, "the program and its arguments, with {placeholders}")
                .impact(Impact::Unknown),
            Param::new("params", Kind::Table, "values for placeholders; arrays are axes"),
            Param::new("protocol", protocols, "how it is called and answers").default("last-line"),
            Param::new("patterns", Kind::Table, "regular expressions that find cost and so on"),
            // What counts is the files that it matches, and not how they are spelt.
            Param::new("files", Kind::Files, "further files whose change reruns the trials")
                .impact(Impact::Harmless),
            Param::new("ignore", Kind::Names, "files or patterns that it names but only writes")
                .impact(Impact::Harmless),
            Param::new("memory", Kind::Int(1, 1 << 40), "MiB that its processes may hold together")
                .impact(Impact::Unknown),
            Param::new("deterministic", Kind::Bool, "it gives one result on an instance")
                .default(false)
                .impact(Impact::Harmless),
        ]
    }

    pub fn new(params: &Params, locator: &mut dyn Locator) -> Result<Self, Invalid> {
        let refuse = |message| Invalid::new("command", message);
        let line = params
            .text("command")
            .ok_or_else(|| refuse("it has no command; add `command = \"...\"`".into()))?;
        let (template, own) = (Template::parse(line).map_err(refuse)?, params.table("params"));
        let irace = params.text("protocol") == Some("irace");
        for (name, _) in &own {
            if BUILT_IN.contains(&name.as_str())
                || Self::params().iter().any(|param| param.name == name)
            {
                return Err(refuse(format!(
                    "`{name}` in `params` is a name that trialgrid uses; rename it"
                )));
            } else if !irace && !template.uses(name) {
                return Err(refuse(format!(
                    "the command never uses `{name}`; add {{{name}}} to it"
                )));
            }
        }
        let compile = |(name, pattern): (String, String)| match regex::RegexBuilder::new(&pattern)
            .multi_line(true)
            .crlf(true)
            .build()
        {
            Ok(pattern) => Ok((name, pattern)),
            Err(error) => {
                let cause =
                    error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
                Err(Invalid::new(
                    "patterns",
                    format!("the pattern for `{name}` is invalid ({cause}); correct it"),
                ))
            }
        };
        let patterns =
            params.table("patterns").into_iter().map(compile).collect::<Result<Vec<_>, _>>()?;
        let reader = match (irace, patterns.is_empty()) {
            (true, true) => Reader::Irace,
            (false, true) => Reader::LastLine,
            (false, false) => Reader::Patterns(patterns),
            (true, false) => {
                return Err(Invalid::new(
                    "protocol",
                    "irace has its own output; remove `patterns`",
                ));
            }
        };
        let mut words = template.sketch(&own);
        if words[0].contains('\0') {
            return Err(refuse(
                "the program must not depend on the trial; name it outright".into(),
            ));
        }
        words.extend(own.iter().map(|param| param.1.clone()).filter(|_| irace));
        let tracked = Tracked::find(&words, params, locator).map_err(refuse)?;
        let memory = params.count("memory").map(|mib| mib << 20);
        let (deterministic, folder) = (params.flag("deterministic"), locator.folder().to_owned());
        Ok(Self { template, params: own, reader, memory, deterministic, folder, tracked })
    }

    /// The files that the command names only once a problem's `params` are filled in.
    pub fn files_through(&self, params: &Values, locator: &mut dyn Locator) -> Vec<Arc<InputFile>> {
        if !params.iter().any(|(name, _)| self.template.uses(name)) {
            return Vec::new();
        }
        self.tracked.further(&self.template.sketch(&[&self.params, params].concat()), locator)
    }

    pub fn traits(&self) -> Traits {
        Traits {
            deterministic: self.deterministic,
            counts: self.template.uses("evaluations"),
            takes_seed: self.template.uses("seed") || matches!(self.reader, Reader::Irace),
            external: true,
            ..Traits::default()
        }
    }

    pub fn further_metrics(&self) -> Option<Vec<String>> {
        self.reader.further_metrics()
    }

    pub fn words(
        &self,
        problem: &impl Exposed,
        seed: u64,
        budget: Budget,
    ) -> Result<Vec<String>, Invalid> {
        let limits = [
            ("evaluations", budget.evaluations.map(|n| n.to_string())),
            ("seconds", budget.seconds.map(|s| s.to_string())),
        ];
        let mut values = [self.params.clone(), problem.placeholders()].concat();
        values.push(("seed".into(), seed.to_string()));
        values
            .extend(limits.into_iter().filter_map(|(name, limit)| Some((name.to_owned(), limit?))));
        let mut words = self
            .template
            .fill(&values)
            .collect::<Result<Vec<_>, _>>()
            .map_err(|why| Invalid::new("command", why))?;
        if matches!(self.reader, Reader::Irace) {
            // Runners name their scratch files by these two numbers and the seed.
            let number = |text: String| (crc32fast::hash(text.as_bytes()) >> 1).to_string();
            let instance = values
                .iter()
                .find(|value| value.0 == "instance")
                .map_or("default", |value| &value.1);
            let configuration = number(format!("{words:?}{:?}", self.params));
            words.extend([
                configuration,
                number(problem.identity()),
                seed.to_string(),
                instance.to_owned(),
            ]);
            for (name, value) in self.params.iter().filter(|param| !self.template.uses(&param.0)) {
                let switch = if name.starts_with('-') { name.clone() } else { format!("--{name}") };
                words.extend(if name.ends_with('=') {
                    vec![switch + value]
                } else {
                    vec![switch, value.clone()]
                });
            }
        }
        Ok(words)
    }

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
    let was_busy = 2 * usage.cpu >= usage.wall;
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
