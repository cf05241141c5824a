//! A solver that is a Python function. It runs on a worker whose code is part of this program, so
//! nothing has to be installed.

mod interpreter;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::json;

use self::interpreter::Script;
use super::folder::Access;
use super::settings::{Settings, Workplace};
use super::supervisor::Launch;
use super::worker::{Job, instance_for};
use super::{BUILT_IN, Program, Through, Tracked, WorkerPool, json_of, reserved};
use crate::error::suggest;
use crate::model::{
    Assignment, Budget, Done, Exposed, Function, Halt, Impact, Invalid, Kind, Locator, Param,
    Params, Traits, Value, Venue, Work,
};

/// What a function gets if its signature names it, and no parameter has that name.
const OFFERED: [&str; 6] = ["seed", "instance", "evaluations", "seconds", "cpu_seconds", "trial"];

pub struct Python {
    /// Such as "the function `train.py:fit`".
    name: String,
    function: Arc<Function>,
    params: Vec<(String, Value)>,
    /// The same, as the worker gets them.
    arguments: serde_json::Map<String, serde_json::Value>,
    launch: Launch,
    isolates: bool,
    settings: Settings,
    tracked: Tracked,
}

impl Program for Python {
    const KIND: &'static str = "python";
    const ABOUT: &'static str = "your own Python function, on a worker that stays alive";

    fn params() -> Vec<Param> {
        let own = [
            Param::new("function", Kind::Text, "as in \"train.py:fit\" or \"package.module:fit\"")
                .impact(Impact::Unknown),
            Param::new("params", Kind::Table, "its keyword arguments; arrays are axes"),
            Param::new(
                "python",
                Kind::Text,
                "the interpreter (the active environment's, unless set)",
            )
            .impact(Impact::Unknown),
            Param::new("isolate", Kind::Bool, "each trial gets a new process, however short it is")
                .default(false),
        ];
        own.into_iter().chain(Settings::params()).collect()
    }

    fn new(params: &Params, locator: &mut dyn Locator) -> Result<Self, Invalid> {
        let refuse = |message: &str| Invalid::new("function", message);
        let form = "write `function = \"train.py:fit\"` or \"package.module:fit\"";
        let spec = params.text("function").ok_or(refuse(&format!("it has no function; {form}")))?;
        if spec.rsplit_once(':').is_none_or(|(place, name)| place.is_empty() || name.is_empty()) {
            return Err(refuse(&format!("`{spec}` names no function; {form}")));
        }
        let (settings, own) = (Settings::new(params, locator)?, params.entries("params"));
        let chosen = params.text("python");
        let function = interpreter::function(spec, chosen, &settings, locator)?;
        for (name, _) in &own {
            if BUILT_IN.contains(&name.as_str()) {
                return Err(reserved("function", name));
            } else if !function.takes(name) {
                let free = function.arguments.iter().filter(|own| !OFFERED.contains(&own.as_str()));
                let advice = match Vec::from_iter(free)[..] {
                    [] => "add it to the signature, or remove it from `params`".to_owned(),
                    ref free => suggest(name, free),
                };
                return Err(refuse(&format!("the function has no argument `{name}`; {advice}")));
            }
        }
        let source = |name: &String| {
            locator.file(name).ok_or_else(|| refuse(&format!("cannot read {name}; check it")))
        };
        let sources = function.files.iter().map(source).collect::<Result<_, _>>()?;
        let mut tracked = Tracked::new(sources, params);
        tracked.files.extend(tracked.named_by(&own, locator));
        tracked.plainly_found = tracked.files.len();

        let isolates = params.flag("isolate");
        let configuration = json!({
            "function": spec,
            "names_python": chosen.is_some(),
            "roots": function.roots,
            "offered": Vec::from_iter(OFFERED.into_iter().filter(|name| function.names(name))),
            "required": function.required,
            // Isolated cells get workers of their own, and do not end the process that others share.
            "isolate": isolates,
            "in_dir": settings.workplace == Workplace::OwnFolder,
        });
        let program = interpreter::to_run(&function, chosen, &settings);
        let launch = Script::Worker.launch(program, &configuration, &settings);
        let name = format!("the function `{spec}`");
        Ok(Self {
            name,
            function,
            arguments: json_of(&own),
            params: own,
            launch,
            isolates,
            settings,
            tracked,
        })
    }

    fn traits<P: Exposed>(&self) -> Traits {
        let evaluates = P::CHECKS_SOLUTIONS && self.gets("trial");
        let requires_count = self.function.required.iter().any(|name| name == "evaluations");
        let work = if evaluates || requires_count {
            Work::Evaluations
        } else if self.gets("evaluations") {
            Work::OptionalEvaluations
        } else {
            Work::Time
        };
        let venue = if self.isolates { Venue::IsolatingWorker } else { Venue::Worker };
        Traits { deterministic: self.settings.deterministic, work, venue, records: false }
    }

    fn tracked(&self) -> &Tracked {
        &self.tracked
    }

    fn settings(&self) -> &Settings {
        &self.settings
    }

    fn further_metrics(&self) -> Option<Vec<String>> {
        None
    }

    fn through(&self, params: &[(String, Value)], locator: &mut dyn Locator) -> Through {
        let passed: Vec<_> = self.taken_of(params).cloned().collect();
        let as_json = || serde_json::Value::from(json_of(&passed)).to_string();
        Through {
            files: self.tracked.named_by(&passed, locator),
            passed_as: (!passed.is_empty()).then(as_json),
        }
    }

    fn check(&self, problem: &impl Exposed, _: Budget) -> Result<(), Invalid> {
        let is_given = |name: &&String| {
            let mut params = self.params.iter().chain(problem.own_params());
            let is_fact = problem.facts().iter().any(|(own, _)| own == name);
            is_fact || OFFERED.contains(&name.as_str()) || params.any(|(own, _)| own == *name)
        };
        match self.function.required.iter().find(|name| !is_given(name)) {
            Some(name) => Err(Invalid::new(
                "function",
                format!(
                    "nothing fills the argument `{name}`; add it to `params`, or give it a default"
                ),
            )),
            None => Ok(()),
        }
    }

    fn job(&self, problem: &impl Exposed, assignment: &Assignment<'_>) -> Option<Job<'_>> {
        let has_folder = self.gets("trial") || self.settings.workplace == Workplace::OwnFolder;
        let mut params = Cow::Borrowed(&self.arguments);
        if !problem.own_params().is_empty() {
            params =
                Cow::Owned(json_of(self.params.iter().chain(self.taken_of(problem.own_params()))));
        }
        for (name, value) in problem.facts().into_iter().filter(|(name, _)| self.gets(name)) {
            params.to_mut().insert(name.to_owned(), value.into());
        }
        if self.settings.workplace == Workplace::OwnFolder {
            params.to_mut().values_mut().for_each(|value| self.reach_file(value));
        }
        Some(Job {
            launch: Cow::Borrowed(&self.launch),
            name: Cow::Borrowed(&self.name),
            settings: &self.settings,
            statuses: &[],
            params,
            instance: self
                .gets("instance")
                .then(|| instance_for(problem, assignment, &self.settings))
                .flatten(),
            access: if has_folder { Access::Given } else { Access::None },
        })
    }

    fn run(
        &self,
        problem: &impl Exposed,
        assignment: &Assignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<Done, Halt> {
        let job = self.job(problem, assignment).expect("a function always runs on a worker");
        job.run(problem, assignment, pool)
    }
}

impl Python {
    /// Whether it gets `name`, one of [`OFFERED`] or a fact of the instance, from trialgrid.
    fn gets(&self, name: &str) -> bool {
        self.function.names(name) && self.params.iter().all(|(own, _)| own != name)
    }

    /// A problem's `params` are for all solvers, and each gets those that it can take.
    fn taken_of<'a>(
        &'a self,
        params: &'a [(String, Value)],
    ) -> impl Iterator<Item = &'a (String, Value)> {
        params.iter().filter(|(name, _)| self.function.takes(name))
    }

    /// Gives the name of an input file its whole path.
    fn reach_file(&self, value: &mut serde_json::Value) {
        let whole_path = |name| self.settings.reachable_input(name, &self.tracked);
        if let Some(path) = value.as_str().and_then(whole_path) {
            *value = path.into();
        }
    }
}
