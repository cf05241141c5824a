//! A solver that is a command line: started once for each trial, or kept as a worker.

mod irace;
mod line;
mod omission;
mod template;
mod trial;

use self::irace::Irace;
use self::template::Template;
use super::reply::{Format, Reader};
use super::settings::{Settings, Workplace};
use super::worker::Job;
use super::{BUILT_IN, Program, Through, Tracked, WorkerPool, json_of, reserved};
use crate::model::{
    Assignment, Budget, Done, Exposed, Halt, Impact, Invalid, Kind, Locator, Param, Params, Traits,
    Value, Venue, Work,
};
use crate::older_formats::Calling;

/// The keys of the first release, which it refused as names in `params`. Later keys are free.
const FIRST_KEYS: [&str; 8] =
    ["command", "params", "protocol", "patterns", "files", "ignore", "memory", "deterministic"];
/// The placeholders that differ from trial to trial, and so cannot be in a worker's command.
const OF_ONE_TRIAL: [&str; 5] = ["seed", "instance", "trial", "repetition", "dir"];

enum Protocol {
    /// All that it needs is in its command line.
    Plain,
    Irace(Irace),
    Worker,
}

pub struct Command {
    template: Template,
    params: Vec<(String, Value)>,
    protocol: Protocol,
    reader: Reader,
    settings: Settings,
    tracked: Tracked,
    calling: Calling,
}

impl Program for Command {
    const KIND: &'static str = "command";
    const ABOUT: &'static str = "your own program, started for each trial or kept as a worker";

    fn params() -> Vec<Param> {
        let protocols = Kind::Choice(&["last-line", "irace", "dimacs", "worker"]);
        let own = [
            Param::new("command", Kind::Text, "the program and its arguments, with {placeholders}")
                .impact(Impact::Unknown),
            Param::new("params", Kind::Table, "values for placeholders; arrays are axes"),
            Param::new("protocol", protocols, "how it is called and answers").default("last-line"),
            Param::new("patterns", Kind::Table, "regular expressions that find cost and so on"),
            Param::new("exit", Kind::Table, "further exit codes, and the status that each means"),
            Param::new("statuses", Kind::Table, "its own words, and the status that each means"),
        ];
        own.into_iter().chain(Irace::params()).chain(Settings::params()).collect()
    }

    fn new(params: &Params, locator: &mut dyn Locator) -> Result<Self, Invalid> {
        let refuse = |message| Invalid::new("command", message);
        let line = params
            .text("command")
            .ok_or_else(|| refuse("it has no command; add `command = \"...\"`".into()))?;
        let (template, own) = (Template::parse(line).map_err(refuse)?, params.entries("params"));
        let calling = locator.calling();
        let (protocol, format) = match params.text("protocol") {
            Some("irace") if calling == Calling::First => {
                (Protocol::Irace(Irace::new(params)), Format::FirstIrace)
            }
            Some("irace") => (Protocol::Irace(Irace::new(params)), Format::Irace),
            Some("dimacs") => (Protocol::Plain, Format::Dimacs),
            Some("worker") => (Protocol::Worker, Format::LastLine),
            _ => (Protocol::Plain, Format::LastLine),
        };
        for (name, _) in &own {
            if BUILT_IN.contains(&name.as_str()) || FIRST_KEYS.contains(&name.as_str()) {
                return Err(reserved("command", name));
            } else if matches!(protocol, Protocol::Plain) && !template.uses(name) {
                return Err(refuse(format!(
                    "the command never uses `{name}`; add {{{name}}} to it"
                )));
            }
        }
        refuse_idle_keys(&protocol, params)?;
        let reader = Reader::new(format, params)?;
        let mut words = line::sketch(&template, &own, &[]);
        if words[0].contains('\0') {
            let advice = "the program must not depend on the trial; name it outright";
            return Err(refuse(advice.into()));
        }
        if !matches!(protocol, Protocol::Plain) {
            words.extend(own.iter().map(|(_, value)| value.spelt()));
        }
        let tracked = Tracked::find(&words, params, locator).map_err(refuse)?;
        let settings = Settings::new(params, locator)?;
        Ok(Self { template, params: own, protocol, reader, settings, tracked, calling })
    }

    fn leave_out(params: &mut Params, name: &str) {
        params.remove(&format!("switches.{name}"));
        if let Some(order) = params.text("argument_order") {
            let others: Vec<&str> = order.lines().filter(|own| *own != name).collect();
            match others.join("\n").as_str() {
                "" => params.remove("argument_order"),
                others => params.replace("argument_order", others.into()),
            }
        }
        if let Some(line) = params.text("command").and_then(|line| omission::without(line, name)) {
            params.replace("command", line.as_str().into());
        }
    }

    fn traits<P: Exposed>(&self) -> Traits {
        let venue = match self.protocol {
            Protocol::Worker => Venue::Worker,
            Protocol::Plain if !self.template.uses("seed") => Venue::UnseededCommand,
            _ => Venue::SeededCommand,
        };
        let work = match venue {
            _ if self.template.uses("evaluations") => Work::Evaluations,
            // It can ask the problem for costs without end.
            Venue::Worker if P::CHECKS_SOLUTIONS => Work::Evaluations,
            Venue::Worker => Work::OptionalEvaluations,
            _ => Work::Time,
        };
        Traits { deterministic: self.settings.deterministic, work, venue, records: false }
    }

    fn tracked(&self) -> &Tracked {
        &self.tracked
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        self.reader.further_metrics()
    }

    fn through(&self, params: &[(String, Value)], locator: &mut dyn Locator) -> Through {
        let takes_all = match self.protocol {
            Protocol::Plain => false,
            Protocol::Irace(_) => self.calling == Calling::Exact,
            Protocol::Worker => true,
        };
        let in_line = |(name, _): &&(String, Value)| self.template.uses(name);
        let apart: Vec<_> = params.iter().filter(|own| takes_all && !in_line(own)).collect();
        if apart.is_empty() && !params.iter().any(|own| in_line(&own)) {
            return Through::default();
        }
        let mut words = line::sketch(&self.template, &self.params, params);
        words.extend(apart.iter().map(|(_, value)| value.spelt()));
        // An instance's identity has only the values, as labels show them.
        let has_point =
            params.iter().filter(in_line).any(|own| matches!(own.1, Value::Pointed(..)));
        let passed = || serde_json::Value::from(json_of(params)).to_string();
        Through {
            files: self.tracked.further(&words, locator),
            passed_as: (has_point || !apart.is_empty()).then(passed),
        }
    }

    fn check(&self, problem: &impl Exposed, budget: Budget) -> Result<(), Invalid> {
        let is_param =
            |name: &str| self.params.iter().chain(problem.own_params()).any(|(own, _)| own == name);
        let of_one_trial =
            OF_ONE_TRIAL.iter().find(|name| self.template.needs(name) && !is_param(name));
        match (&self.protocol, of_one_trial) {
            (Protocol::Worker, Some(name)) => Err(Invalid::new(
                "command",
                format!(
                    "a worker serves many trials, and gets `{name}` with each; remove {{{name}}}"
                ),
            )),
            _ => self.words(problem, &line::Call::example(problem, budget)).map(drop),
        }
    }

    fn job(&self, problem: &impl Exposed, assignment: &Assignment<'_>) -> Option<Job<'_>> {
        matches!(self.protocol, Protocol::Worker).then(|| self.worker_job(problem, assignment))
    }

    fn run(
        &self,
        problem: &impl Exposed,
        assignment: &Assignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<Done, Halt> {
        match self.job(problem, assignment) {
            Some(job) => job.run(problem, assignment, pool),
            None => self.run_once(problem, assignment, pool),
        }
    }
}

impl Command {
    fn runs_in_own_folder(&self) -> bool {
        self.settings.workplace == Workplace::OwnFolder
    }
}

/// A key that its protocol would pass over is a mistake.
fn refuse_idle_keys(protocol: &Protocol, params: &Params) -> Result<(), Invalid> {
    let is_set = |key: &&str| params.get(key).is_some() || !params.entries(key).is_empty();
    let (keys, why): (&[&str], _) = match protocol {
        Protocol::Irace(_) => return Ok(()),
        Protocol::Plain => {
            (&["switches", "capping", "argument_order"], "is only for `protocol = \"irace\"`")
        }
        Protocol::Worker => (
            &["patterns", "exit", "in_dir", "switches", "capping", "argument_order"],
            "is not for a worker",
        ),
    };
    match keys.iter().copied().find(is_set) {
        Some(key) => Err(Invalid::new("protocol", format!("`{key}` {why}; remove it"))),
        None => Ok(()),
    }
}
