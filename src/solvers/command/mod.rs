//! A solver that is another program, started once for each trial.

mod process;
mod reply;
mod template;
mod tree;

use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use process::child_cpu_nanos;

use self::process::{Ending, Finished, Limits};
use self::reply::Reader;
use self::template::Template;
use crate::model::{
    Budget, Exposed, InputFile, Invalid, Kind, Locator, Outcome, Param, Params, Reply, Status,
    Traits,
};

/// The characters of standard output that a failed trial keeps.
const OUTPUT_KEPT: usize = 1_000;
const BUILT_IN: [&str; 4] = ["seed", "instance", "evaluations", "seconds"];

pub struct Command {
    template: Template,
    params: Vec<(String, String)>,
    reader: Reader,
    memory: Option<u64>,
    deterministic: bool,
    folder: PathBuf,
    /// The program, then the files that the command names.
    pub files: Vec<Arc<InputFile>>,
}

impl Command {
    pub const ABOUT: &str = "your own program, started once for each trial";

    pub fn params() -> Vec<Param> {
        let protocols = Kind::Choice(&["last-line", "irace"]);
        vec![
            Param::new("command", Kind::Text, "the program and its arguments, with {placeholders}"),
            Param::new("params", Kind::Table, "values for placeholders; arrays are axes"),
            Param::new("protocol", protocols, "how it is called and answers").default("last-line"),
            Param::new("patterns", Kind::Table, "regular expressions that find cost and so on"),
            Param::new("files", Kind::Files, "further files whose change reruns the trials"),
            Param::new("ignore", Kind::Names, "files that the command names but only writes"),
            Param::new("memory", Kind::Int(1, 1 << 40), "MiB that its processes may hold together"),
            Param::new("deterministic", Kind::Bool, "it gives one result on an instance")
                .default(false),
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
        let mut words = template.sketch(&own).into_iter();
        let program = words.next().filter(|word| !word.contains('\0')).ok_or_else(|| {
            refuse("the program must not depend on the trial; name it outright".into())
        })?;
        let mut files = vec![locator.program(&program).map_err(refuse)?];
        let ignored: Vec<&str> = params.text("ignore").unwrap_or_default().lines().collect();
        let switches = own.iter().map(|param| param.1.clone()).filter(|_| irace);
        for word in words.chain(switches) {
            // A file may follow `--option=`, or stand in a script for `sh -c`.
            let names = [word.as_str()]
                .into_iter()
                .chain(word.split(['=', ' ', ';', '"', '\'', '\n']).filter(|part| *part != word));
            files.extend(
                names.filter(|name| !ignored.contains(name)).filter_map(|name| locator.file(name)),
            );
        }
        let memory = params.count("memory").map(|mib| mib << 20);
        let (deterministic, folder) = (params.flag("deterministic"), locator.folder().to_owned());
        Ok(Self { template, params: own, reader, memory, deterministic, folder, files })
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
        let mut command = std::process::Command::new(&self.files[0].path);
        command.args(&words[1..]).current_dir(&self.folder);
        let limits = Limits {
            time: budget.seconds.map(Duration::from_secs_f64),
            memory: self.memory,
            interrupt,
        };
        let finished = match process::run(command, &limits) {
            Ok(finished) => finished,
            Err(error) => {
                return Some(Outcome::failed(format!("cannot start `{}`: {error}", words[0])));
            }
        };
        let judged = |mut reply: Reply| problem.judge(&mut reply).map(|()| reply);
        let reply = match finished.ending {
            Ending::Interrupted => return None,
            Ending::Exited(status) if status.success() => {
                self.reader.read(&finished.stdout).and_then(|reply| match reply.status {
                    Some(Status::Failed) => Err("it reports that it failed".to_owned()),
                    _ => judged(reply),
                })
            }
            Ending::Exited(status) => {
                // A scheduler signals the whole job, and the program may hear it first.
                if status.signal() == Some(libc::SIGTERM)
                    || status.code() == Some(128 + libc::SIGTERM)
                {
                    std::thread::sleep(Duration::from_millis(300));
                }
                (!interrupt.load(Ordering::Relaxed))
                    .then_some(Err(format!("it ended with {status}")))?
            }
            Ending::OutOfMemory => Err("it went over its memory limit".to_owned()),
            Ending::OutOfTime => {
                // What it had printed in whole lines is its best so far.
                let printed = finished.stdout.rsplit_once('\n').map_or("", |(lines, _)| lines);
                let so_far = self.reader.read(printed).and_then(judged).unwrap_or_default();
                Ok(Reply { status: Some(Status::Timeout), ..so_far })
            }
        };
        Some(reply.map_or_else(|why| failure(&why, &finished), Outcome::of_reply))
    }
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
