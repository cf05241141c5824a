//! The solver of kind `command`: a command line that is started once for each trial, or is kept
//! alive as a worker that gets its trials as JSON lines.
//!
//! This file reads and checks the solver's keys. `template` parses the command line and its
//! `{placeholders}`, `line` fills them in, `irace` adds the arguments of an irace target runner,
//! and `trial` runs the result. `omission` removes the argument of a parameter that has no value.

mod irace;
mod line;
mod omission;
mod template;
mod trial;

use std::path::PathBuf;

use self::irace::Irace;
use self::template::Template;
pub use self::template::placeholders_of;
use super::reply::{ReplyFormat, ReplyReader};
use super::settings::{ProgramSettings, WorkingDirectory};
use super::worker::WorkerJob;
use super::{BUILT_IN, ParamDependencies, Program, Tracked, WorkerPool, json_of, reserved};
use crate::model::{
    Budget, BudgetUse, ExecutionMode, FileLocator, FinishedTrial, Impact, Invalid, Kind, Param,
    Params, SolverTraits, TrialAbort, TrialAssignment, Value,
};
use crate::older_formats::Calling;
use crate::programs::problem::ProgramProblem;

/// The solver's keys in the first release, which may not be used as names in `params`. Keys that
/// were added later may be.
const FIRST_RELEASE_KEYS: [&str; 8] =
    ["command", "params", "protocol", "patterns", "files", "ignore", "memory", "deterministic"];
/// The placeholders that differ from trial to trial, and so cannot be in a worker's command.
const PER_TRIAL_PLACEHOLDERS: [&str; 5] = ["seed", "instance", "trial", "repetition", "dir"];

/// How the command gets its trial.
enum Protocol {
    /// Everything is in the placeholders of its command line.
    Plain,
    /// It also gets the arguments of an irace target runner.
    Irace(Irace),
    /// It stays alive, and reads each trial from its standard input.
    Worker,
}

/// The command that runs before each trial.
struct Preparation {
    template: Template,
    program: PathBuf,
}

/// One configuration of a command.
pub struct CommandSolver {
    template: Template,
    preparation: Option<Preparation>,
    /// How often the command runs before the first trial of a series, to fill caches.
    warmup: u64,
    params: Vec<(String, Value)>,
    protocol: Protocol,
    reader: ReplyReader,
    /// The keys that commands share with Python functions.
    settings: ProgramSettings,
    /// The files whose digests are part of its trials' ids.
    tracked: Tracked,
    /// Which release's rules apply to passing arguments. Stored experiments keep their old rules.
    calling: Calling,
}

impl Program for CommandSolver {
    const KIND: &'static str = "command";
    const ABOUT: &'static str = "your own program, started for each trial or kept as a worker";

    fn params() -> Vec<Param> {
        let protocols = Kind::Choice(&["last-line", "irace", "dimacs", "worker", "none"]);
        let keys = [
            Param::new("command", Kind::Text, "the program and its arguments, with {placeholders}")
                .impact(Impact::Unknown),
            Param::new(
                "params",
                Kind::Table,
                "values for placeholders, such as { alpha = 0.5 }; arrays are axes",
            ),
            Param::new("protocol", protocols, "how it is called and answers").default("last-line"),
            Param::new(
                "patterns",
                Kind::Table,
                "regular expressions that find values, such as { cost = 'best: (\\S+)' }",
            ),
            Param::new(
                "result",
                Kind::Text,
                "a JSON file in the trial's folder that has the answer",
            ),
            Param::new("prepare", Kind::Text, "a command that runs before each trial, untimed")
                .impact(Impact::Unknown),
            Param::new(
                "warmup",
                Kind::Int(0, 1_000),
                "runs before a cell's first trial that do not count",
            )
            .outside_id(),
            Param::new(
                "exit",
                Kind::Table,
                "the status for each further exit code, such as { 3 = \"unsolvable\" }",
            ),
            Param::new(
                "statuses",
                Kind::Table,
                "the status for words that it prints, such as { INFEASIBLE = \"unsolvable\" }",
            ),
        ];
        keys.into_iter().chain(Irace::params()).chain(ProgramSettings::params()).collect()
    }

    fn new(params: &Params, locator: &mut dyn FileLocator) -> Result<Self, Invalid> {
        let refuse = |message| Invalid::new("command", message);
        let line = params
            .text("command")
            .ok_or_else(|| refuse("it has no command; add `command = \"...\"`".into()))?;
        let (template, solver_params) =
            (Template::parse(line).map_err(refuse)?, params.entries("params"));
        let refuse_preparation = |message| Invalid::new("prepare", message);
        let preparation =
            params.text("prepare").map(Template::parse).transpose().map_err(refuse_preparation)?;
        let is_used =
            |name: &str| preparation.iter().chain([&template]).any(|line| line.uses(name));
        let calling = locator.calling();
        let (protocol, format) = match params.text("protocol") {
            // The first release read only the last line of a runner's output.
            Some("irace") if calling == Calling::First => {
                (Protocol::Irace(Irace::new(params)), ReplyFormat::FirstIrace)
            }
            Some("irace") => (Protocol::Irace(Irace::new(params)), ReplyFormat::Irace),
            Some("dimacs") => (Protocol::Plain, ReplyFormat::Dimacs),
            Some("none") => (Protocol::Plain, ReplyFormat::None),
            Some("worker") => (Protocol::Worker, ReplyFormat::LastLine),
            _ => (Protocol::Plain, ReplyFormat::LastLine),
        };
        for (name, _) in &solver_params {
            if BUILT_IN.contains(&name.as_str()) || FIRST_RELEASE_KEYS.contains(&name.as_str()) {
                return Err(reserved("command", name));
            } else if matches!(protocol, Protocol::Plain) && !is_used(name) {
                return Err(refuse(format!(
                    "the command never uses `{name}`; add {{{name}}} to it"
                )));
            }
        }
        refuse_unused_keys(&protocol, params)?;
        let reader = ReplyReader::new(format, params)?;
        // In these words a NUL stands for each placeholder that the solver's `params` do not fill.
        let mut words = line::sketch(&template, &solver_params, &[]);
        if words[0].contains('\0') {
            let advice = "the program must not depend on the trial; name it directly";
            return Err(refuse(advice.into()));
        }
        // A worker and an irace runner get all parameters, so any value may name an input file.
        if !matches!(protocol, Protocol::Plain) {
            words.extend(solver_params.iter().map(|(_, value)| value.to_argument()));
        }
        let mut tracked = Tracked::find(&words, params, locator).map_err(refuse)?;
        let preparation = preparation.map(|template| {
            let words = line::sketch(&template, &solver_params, &[]);
            let program = locator.program(&words[0]).map_err(refuse_preparation)?;
            tracked.files.push(program.clone());
            Ok(Preparation { template, program: program.path.clone() })
        });
        let solver = Self {
            preparation: preparation.transpose()?,
            template,
            warmup: params.count("warmup").unwrap_or(0),
            params: solver_params,
            protocol,
            reader,
            settings: ProgramSettings::new(params, locator)?,
            tracked,
            calling,
        };
        if solver.reader.reads_file() && !solver.has_folder() {
            let advice = "pass it {dir} as its place for output, or run it there with `in_dir = true` (--in-dir)";
            let message = format!("the command does not know the trial's folder; {advice}");
            return Err(Invalid::new("result", message));
        }
        Ok(solver)
    }

    /// Removes the parameter `name` from `switches`, `argument_order` and the command line.
    fn leave_out(params: &mut Params, name: &str) {
        params.remove(&format!("switches.{name}"));
        if let Some(order) = params.text("argument_order") {
            let others: Vec<&str> = order.lines().filter(|other| *other != name).collect();
            match others.join("\n").as_str() {
                "" => params.remove("argument_order"),
                others => params.replace("argument_order", others.into()),
            }
        }
        for key in ["command", "prepare"] {
            if let Some(line) = params.text(key).and_then(|line| omission::without(line, name)) {
                params.replace(key, line.as_str().into());
            }
        }
    }

    fn traits(&self, checks_solutions: bool) -> SolverTraits {
        let mode = match self.protocol {
            Protocol::Worker => ExecutionMode::Worker,
            Protocol::Plain if !self.uses("seed") => ExecutionMode::UnseededCommand,
            _ => ExecutionMode::SeededCommand,
        };
        let budget_use = match mode {
            _ if self.uses("evaluations") => BudgetUse::Evaluations,
            // Such a worker could go on asking the problem for costs for ever, so it needs a
            // budget.
            ExecutionMode::Worker if checks_solutions => BudgetUse::Evaluations,
            ExecutionMode::Worker => BudgetUse::OptionalEvaluations,
            _ => BudgetUse::Time,
        };
        SolverTraits {
            deterministic: self.settings.deterministic,
            budget_use,
            execution_mode: mode,
            records: false,
        }
    }

    fn tracked(&self) -> &Tracked {
        &self.tracked
    }

    fn settings(&self) -> &ProgramSettings {
        &self.settings
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        self.reader.further_metrics()
    }

    fn param_dependencies(
        &self,
        params: &[(String, Value)],
        locator: &mut dyn FileLocator,
    ) -> ParamDependencies {
        // Here `params` are the problem's. Some protocols pass on even those that the command line
        // does not use.
        let gets_all_params = match self.protocol {
            Protocol::Plain => false,
            Protocol::Irace(_) => self.calling == Calling::Exact,
            Protocol::Worker => true,
        };
        let is_in_line = |(name, _): &&(String, Value)| self.uses(name);
        let passed_separately: Vec<_> =
            params.iter().filter(|param| gets_all_params && !is_in_line(param)).collect();
        if passed_separately.is_empty() && !params.iter().any(|param| is_in_line(&param)) {
            return ParamDependencies::default();
        }
        let mut words = line::sketch(&self.template, &self.params, params);
        words.extend(passed_separately.iter().map(|(_, value)| value.to_argument()));
        // An instance's identity has the values only as labels show them, where `1.0` is `1`. So it
        // does not determine how such a number is passed.
        let has_whole_float =
            params.iter().filter(is_in_line).any(|param| matches!(param.1, Value::WholeFloat(..)));
        let passed = || serde_json::Value::from(json_of(params)).to_string();
        ParamDependencies {
            files: self.tracked.further(&words, locator),
            passed_as: (has_whole_float || !passed_separately.is_empty()).then(passed),
        }
    }

    fn check(&self, problem: &dyn ProgramProblem, budget: Budget) -> Result<(), Invalid> {
        let is_param =
            |name: &str| self.params.iter().chain(problem.params()).any(|(key, _)| key == name);
        let per_trial_placeholder =
            PER_TRIAL_PLACEHOLDERS.iter().find(|name| self.template.needs(name) && !is_param(name));
        match (&self.protocol, per_trial_placeholder) {
            (Protocol::Worker, Some(name)) => Err(Invalid::new(
                "command",
                format!(
                    "a worker serves many trials, and gets `{name}` with each; remove {{{name}}}"
                ),
            )),
            _ => {
                let example = line::TrialArguments::example(problem, budget);
                self.preparing_words(problem, &example)?;
                self.words(problem, &example).map(drop)
            }
        }
    }

    fn job(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
    ) -> Option<WorkerJob<'_>> {
        matches!(self.protocol, Protocol::Worker).then(|| self.worker_job(problem, assignment))
    }

    fn run(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        match self.job(problem, assignment) {
            Some(job) => job.run(problem, assignment, pool),
            None => self.run_once(problem, assignment, pool),
        }
    }
}

impl CommandSolver {
    fn templates(&self) -> impl Iterator<Item = &Template> {
        self.preparation.iter().map(|preparation| &preparation.template).chain([&self.template])
    }

    fn uses(&self, name: &str) -> bool {
        self.templates().any(|template| template.uses(name))
    }

    /// Whether a trial gets a folder of its own.
    fn has_folder(&self) -> bool {
        self.runs_in_trial_folder() || self.templates().any(|template| template.needs("dir"))
    }

    fn runs_in_trial_folder(&self) -> bool {
        self.settings.runs_in == WorkingDirectory::TrialFolder
    }
}

/// Refuses a key that the protocol would ignore, since that is the user's mistake.
fn refuse_unused_keys(protocol: &Protocol, params: &Params) -> Result<(), Invalid> {
    let is_set = |key: &&str| params.get(key).is_some() || !params.entries(key).is_empty();
    let (keys, why): (&[&str], _) = match protocol {
        Protocol::Irace(_) => return Ok(()),
        Protocol::Plain => (
            &["switches", "capping", "bound", "argument_order"],
            "is only for `protocol = \"irace\"`",
        ),
        Protocol::Worker => (
            &[
                "patterns",
                "result",
                "prepare",
                "warmup",
                "exit",
                "in_dir",
                "switches",
                "capping",
                "bound",
                "argument_order",
            ],
            "is not for a worker",
        ),
    };
    match keys.iter().copied().find(is_set) {
        Some(key) => Err(Invalid::new("protocol", format!("`{key}` {why}; remove it"))),
        None => Ok(()),
    }
}
