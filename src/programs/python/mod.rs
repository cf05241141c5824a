//! The solver of kind `python`: a user's Python function, which is called once for each trial.
//!
//! The function runs on a worker, a Python process that stays alive between trials. The worker's
//! code (the `.py` files in this folder) is compiled into trialgrid, so nothing has to be
//! installed. This file checks the solver's keys against the function's signature, and decides
//! which arguments a trial passes. `interpreter` finds Python and starts the scripts.
//!
//! The signature and the imports come from reading the function's source (`trialgrid_probe.py`).
//! Importing it can take seconds, and would miss the imports inside functions.

pub(super) mod installed;
pub(super) mod interpreter;

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::json;

use self::interpreter::PythonScript;
use super::folder::FolderAccess;
use super::settings::{ProgramSettings, WorkingDirectory};
use super::supervisor::Launch;
use super::worker::{WorkerJob, instance_for};
use super::{BUILT_IN, ParamDependencies, Program, Tracked, WorkerPool, json_of, reserved};
use crate::error::suggest;
use crate::model::{
    Budget, BudgetUse, ExecutionMode, FileLocator, FinishedTrial, FunctionInfo, Impact, Invalid,
    Kind, Param, Params, SolverTraits, TrialAbort, TrialAssignment, Value,
};
use crate::programs::problem::ProgramProblem;

/// The arguments that trialgrid fills in if the signature names them and `params` does not.
const OFFERED: [&str; 6] = ["seed", "instance", "evaluations", "seconds", "cpu_seconds", "trial"];

/// One configuration of a Python function.
pub struct PythonSolver {
    /// The name for messages, such as "the function `train.py:fit`".
    name: String,
    function: Arc<FunctionInfo>,
    params: Vec<(String, Value)>,
    /// `params` as JSON, which is how the worker gets them.
    arguments: serde_json::Map<String, serde_json::Value>,
    launch: Launch,
    /// Each trial gets a new process.
    isolates: bool,
    settings: ProgramSettings,
    tracked: Tracked,
}

impl Program for PythonSolver {
    const KIND: &'static str = "python";
    const ABOUT: &'static str = "your own Python function, on a worker that stays alive";

    fn params() -> Vec<Param> {
        let keys = [
            Param::new("function", Kind::Text, "as in \"train.py:fit\" or \"package.module:fit\"")
                .impact(Impact::Unknown),
            Param::new(
                "params",
                Kind::Table,
                "its keyword arguments, such as { alpha = 0.5 }; arrays are axes",
            ),
            Param::new(
                "python",
                Kind::Text,
                "the interpreter (the active environment's, unless set)",
            )
            .impact(Impact::Unknown),
            Param::new("isolate", Kind::Bool, "each trial gets a new process, however short it is")
                .default(false),
        ];
        keys.into_iter().chain(ProgramSettings::params()).collect()
    }

    fn new(params: &Params, locator: &mut dyn FileLocator) -> Result<Self, Invalid> {
        let refuse = |message: &str| Invalid::new("function", message);
        let form = "write `function = \"train.py:fit\"` or \"package.module:fit\"";
        let spec = params.text("function").ok_or(refuse(&format!("it has no function; {form}")))?;
        if spec
            .rsplit_once(':')
            .is_none_or(|(file_or_module, name)| file_or_module.is_empty() || name.is_empty())
        {
            return Err(refuse(&format!("`{spec}` names no function; {form}")));
        }
        let (settings, solver_params) =
            (ProgramSettings::new(params, locator)?, params.entries("params"));
        let python_key = params.text("python");
        let function = interpreter::function(spec, python_key, &settings, locator)?;
        for (name, _) in &solver_params {
            if BUILT_IN.contains(&name.as_str()) {
                return Err(reserved("function", name));
            } else if !function.takes(name) {
                let settable =
                    function.arguments.iter().filter(|arg| !OFFERED.contains(&arg.as_str()));
                let advice = match Vec::from_iter(settable)[..] {
                    [] => "add it to the signature, or remove it from `params`".to_owned(),
                    ref settable => suggest(name, settable),
                };
                return Err(refuse(&format!("the function has no argument `{name}`; {advice}")));
            }
        }
        let tracked = Tracked::of_python(&function, &solver_params, params, locator)
            .map_err(|message| refuse(&message))?;

        let isolates = params.flag("isolate");
        let configuration = json!({
            "function": spec,
            "names_python": python_key.is_some(),
            "roots": function.roots,
            "offered": Vec::from_iter(OFFERED.into_iter().filter(|name| function.names(name))),
            "required": function.required,
            // The worker does not read this key. It makes the launch differ, so that isolated
            // configurations get separate workers and do not end a process that others share.
            "isolate": isolates,
            "in_dir": settings.runs_in == WorkingDirectory::TrialFolder,
        });
        let program = interpreter::interpreter_of(&function, python_key, &settings.folder);
        let launch = PythonScript::Worker.launch(program, &configuration, &settings);
        let name = format!("the function `{spec}`");
        Ok(Self {
            name,
            function,
            arguments: json_of(&solver_params),
            params: solver_params,
            launch,
            isolates,
            settings,
            tracked,
        })
    }

    fn traits(&self, checks_solutions: bool) -> SolverTraits {
        // Through its `trial` argument a function can have solutions evaluated, and might go on for
        // ever without a budget.
        let can_ask_for_costs = checks_solutions && self.is_filled_in("trial");
        let requires_evaluations = self.function.required.iter().any(|name| name == "evaluations");
        let budget_use = if can_ask_for_costs || requires_evaluations {
            BudgetUse::Evaluations
        } else if self.is_filled_in("evaluations") {
            BudgetUse::OptionalEvaluations
        } else {
            BudgetUse::Time
        };
        let mode =
            if self.isolates { ExecutionMode::IsolatingWorker } else { ExecutionMode::Worker };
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
        None
    }

    fn declares(&self, name: &str) -> bool {
        self.function.names(name)
    }

    fn param_dependencies(
        &self,
        params: &[(String, Value)],
        locator: &mut dyn FileLocator,
    ) -> ParamDependencies {
        let passed: Vec<_> = self.accepted_among(params).cloned().collect();
        let as_json = || serde_json::Value::from(json_of(&passed)).to_string();
        ParamDependencies {
            files: self.tracked.named_by(&passed, locator),
            passed_as: (!passed.is_empty()).then(as_json),
        }
    }

    fn check(&self, problem: &dyn ProgramProblem, _: Budget) -> Result<(), Invalid> {
        let is_given = |name: &&String| {
            let mut params = self.params.iter().chain(problem.params());
            let is_fact = problem.facts().iter().any(|(key, _)| key == name);
            is_fact || OFFERED.contains(&name.as_str()) || params.any(|(key, _)| key == *name)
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

    fn job(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
    ) -> Option<WorkerJob<'_>> {
        // The `trial` argument gives the function the path of the trial's own folder.
        let has_folder =
            self.is_filled_in("trial") || self.settings.runs_in == WorkingDirectory::TrialFolder;
        let mut params = Cow::Borrowed(&self.arguments);
        if !problem.params().is_empty() {
            params = Cow::Owned(json_of(
                self.params.iter().chain(self.accepted_among(problem.params())),
            ));
        }
        for (name, value) in problem.facts().into_iter().filter(|(name, _)| self.is_filled_in(name))
        {
            params.to_mut().insert(name.to_owned(), value.into());
        }
        if self.settings.runs_in == WorkingDirectory::TrialFolder {
            params.to_mut().values_mut().for_each(|value| self.make_path_absolute(value));
        }
        Some(WorkerJob {
            launch: Cow::Borrowed(&self.launch),
            name: Cow::Borrowed(&self.name),
            settings: &self.settings,
            statuses: &[],
            params,
            instance: self
                .is_filled_in("instance")
                .then(|| instance_for(problem, assignment, &self.settings))
                .flatten(),
            access: if has_folder { FolderAccess::Given } else { FolderAccess::None },
        })
    }

    fn run(
        &self,
        problem: &dyn ProgramProblem,
        assignment: &TrialAssignment<'_>,
        pool: &mut WorkerPool,
    ) -> Result<FinishedTrial, TrialAbort> {
        let job = self.job(problem, assignment).expect("a function always runs on a worker");
        job.run(problem, assignment, pool)
    }
}

impl PythonSolver {
    /// Whether trialgrid fills in the argument `name`, which is one of [`OFFERED`] or a fact about
    /// the instance (a named whole number that the problem provides).
    fn is_filled_in(&self, name: &str) -> bool {
        self.function.names(name) && self.params.iter().all(|(key, _)| key != name)
    }

    /// Returns those of a problem's `params` that the function accepts. They are meant for all
    /// solvers, so the others are not an error.
    fn accepted_among<'a>(
        &'a self,
        params: &'a [(String, Value)],
    ) -> impl Iterator<Item = &'a (String, Value)> {
        params.iter().filter(|(name, _)| self.function.takes(name))
    }

    /// Makes `value` an absolute path if it is the name of an input file.
    fn make_path_absolute(&self, value: &mut serde_json::Value) {
        let absolute_path = |name| self.settings.reachable_input(name, &self.tracked);
        if let Some(path) = value.as_str().and_then(absolute_path) {
            *value = path.into();
        }
    }
}
