//! The parts of a plan: problem cells, their instances, and solver cells.
//!
//! A *cell* is one combination of the parameter values in a `[[problem]]` or `[[solver]]` table. A
//! [`Series`] is one solver cell on one instance, and gives each of its trials an id and a seed.
//! The numbers called *keys* here are hashes of content, from which those ids and seeds derive. A
//! *program* is a solver that is a command or a Python function.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::candidate::SearchedCandidate;
use super::{budget, display, identity};
use crate::model::checkout::REVISION;
use crate::model::metric::{Direction, MetricRole};
use crate::model::needs::TrialNeeds;
use crate::model::{
    Budget, Control, ExecutionMode, FileLocator, FirstParamMistake, Goal, InputFile,
    InstanceSource, Metric, Params, PruningRule, Samples, SolverTraits, TrialAssignment, TrialId,
    Value, has_ending_of_code,
};
use crate::programs::ParamDependencies;
use crate::registry::{SharedProblem, SharedSolver};
use crate::rng::derive;

/// One configuration of a problem, with its instances and the solver cells that run on them.
#[derive(Clone)]
pub struct ProblemCell {
    /// The name with the values of `axes`, such as `tsp[size=50]`.
    pub label: String,
    /// The `name` of the cell's table, or else its kind.
    pub name: String,
    /// The key and this cell's value for each parameter that was written as an array or a range.
    pub axes: Vec<(String, String)>,
    pub kind: &'static str,
    pub params: Params,
    /// The problem's metrics, the cost first.
    pub metrics: Arc<[Metric]>,
    /// The random draws on which the problem judges a solution, if it is noisy.
    pub samples: Option<Samples>,
    /// Whether the instances are generated from the experiment's seed, so another seed gives
    /// others.
    pub generated: bool,
    /// How many instances the file asks to generate, or else 1. A stopping rule may generate more.
    pub instances_as_written: usize,
    /// Whether a lower or a higher cost is better.
    pub direction: Direction,
    /// Whether an earlier problem cell has the same instances, and so the same trials.
    pub is_duplicate: bool,
    pub instances: Vec<InstanceCell>,
    /// If the problem is a Python class: its source files, and the files that its `params` name.
    pub class_files: Arc<[Arc<InputFile>]>,
    /// The solver cells, which all problem cells of one kind share.
    pub solvers: Arc<[SolverCell]>,
    /// What this cell's `params` and class add to the identity of each solver, by the key of the
    /// solver cell.
    pub files: BTreeMap<u64, ProblemFiles>,
}

/// What a problem adds to the identity of one solver: above all, the files that its `params` name
/// and those of its Python class.
#[derive(Clone)]
pub struct ProblemFiles {
    dependencies: ParamDependencies,
    /// A hash of `dependencies` and the solver cell's key.
    key: u64,
}

impl ProblemFiles {
    /// Returns `None` if the problem's `params` add nothing.
    fn new(solver: &SolverCell, dependencies: ParamDependencies) -> Option<Self> {
        let parts =
            dependencies.files.iter().map(|file| &file.digest).chain(&dependencies.passed_as);
        let has_parts = parts.clone().next().is_some();
        let key = has_parts.then(|| derive(solver.key, identity::key(parts)))?;
        Some(Self { dependencies, key })
    }
}

/// One instance of a problem cell.
#[derive(Clone)]
pub struct InstanceCell {
    pub name: String,
    pub problem: SharedProblem,
    /// The instance's file, if only programs read it.
    pub file: Option<Arc<InputFile>>,
    /// The instance's file, if trialgrid has read it.
    pub origin: Option<Arc<InputFile>>,
    pub best_known: Option<f64>,
    /// The cost that counts as solved.
    pub goal: Goal,
    /// A hash of the experiment's seed, the instance's content and its goal. Trial ids derive from
    /// it.
    pub key: u64,
    /// A hash of the experiment's seed and the instance's `seed_identity`. Trial seeds derive from
    /// it.
    pub seed_key: u64,
}

impl InstanceCell {
    /// Returns the share by which `cost` is worse than the best known value. Returns `None` if
    /// either is missing, or if the share is not finite, as when the best known value is 0.
    pub fn gap(&self, cost: Option<f64>) -> Option<f64> {
        self.problem.gap_of(cost?, self.best_known?).filter(|gap| gap.is_finite())
    }
}

/// One configuration of a solver, with its budget.
#[derive(Clone)]
pub struct SolverCell {
    /// The name with the values of `axes`, such as `ga[population=50]`.
    pub label: String,
    /// The cell's name in a paper's tables and figures, if that is not its label.
    pub display: Option<String>,
    pub name: String,
    pub kind: &'static str,
    /// The solver's parameters, and those of its budget with the prefix `budget.`.
    pub params: Params,
    /// The key and this cell's value for each parameter that was written as an array or a range.
    pub axes: Vec<(String, String)>,
    /// The limits that hold on every instance. [`SolverCell::budget_on`] adds a budget `per_size`.
    pub budget: Budget,
    pub needs: TrialNeeds,
    /// The rule by which a tuning stops this cell's trials once they are hopeless.
    pub pruning: Option<Arc<PruningRule>>,
    /// Where it lies in the space of a search, from which another machine can build it too.
    pub candidate: Option<Arc<SearchedCandidate>>,
    pub traits: SolverTraits,
    pub solver: SharedSolver,
    /// Where the plan's problems and solvers in Rust note that they have misread a parameter. The
    /// runner checks it after each trial.
    pub param_mistake: FirstParamMistake,
    /// A hash of the solver's kind, parameters, budget and files.
    pub key: u64,
}

impl SolverCell {
    /// Returns the evaluations for each unit of an instance's size, if the budget is given that
    /// way.
    pub(super) fn per_size(&self) -> Option<f64> {
        match self.params.get(budget::EVALUATIONS) {
            Some(Value::PerSize(factor)) => Some(*factor as f64),
            _ => None,
        }
    }

    /// The git revision in which a command or a function runs.
    pub fn revision(&self) -> Option<&str> {
        self.traits.is_program().then(|| self.params.text(REVISION))?
    }

    pub fn label_without_revision(&self) -> String {
        let axes = self.axes.iter().filter(|(key, _)| key != REVISION);
        display::with_axes(&self.name, &Vec::from_iter(axes.cloned()))
    }

    pub fn is_command(&self) -> bool {
        self.traits.is_program() && !self.is_function()
    }

    /// Whether the solver is a Python function.
    pub fn is_function(&self) -> bool {
        self.kind == "python"
    }

    /// Whether its trials run on trialgrid's own Python worker, which can fork: those of a
    /// function, and those of a built-in solver on a Python class.
    pub fn has_python_worker(&self) -> bool {
        self.is_function() || self.traits.execution_mode == ExecutionMode::BuiltInWithClass
    }

    /// Hashes the code that a command or a function runs, without its parameters.
    fn program_key(&self) -> u64 {
        let invocation = ["command", "function", "python"].map(|key| self.params.text(key));
        let files = self.solver.files().iter().enumerate();
        // The first file is the program itself, whatever its name ends in.
        let code = files.filter(|(index, file)| *index == 0 || has_ending_of_code(&file.path));
        identity::key(invocation.into_iter().flatten().chain(code.map(|(_, file)| &*file.digest)))
    }

    /// Returns a copy that is labelled as the solver's default configuration, such as `ga-default`.
    pub fn as_default(&self) -> Self {
        let name = format!("{}-default", self.name);
        Self { label: name.clone(), name, axes: Vec::new(), ..self.clone() }
    }

    /// Returns the limits on `instance`. A budget `per_size` is multiplied by the instance's size.
    pub fn budget_on(&self, instance: &InstanceCell) -> Budget {
        let scaled = self.per_size().and_then(|factor| Some(factor * instance.problem.scale()?));
        let scaled = scaled.map(|count| (count.ceil() as u64).clamp(1, budget::MOST as u64));
        Budget { evaluations: scaled.or(self.budget.evaluations), ..self.budget }
    }
}

/// The repetitions of one solver on one instance.
#[derive(Clone, Copy)]
pub struct Series<'a> {
    pub problem: &'a ProblemCell,
    pub solver: &'a SolverCell,
    pub instance: &'a InstanceCell,
}

impl<'a> Series<'a> {
    /// Hashes all that decides the series' trials. The id of each trial derives from this key.
    pub fn key(&self) -> u64 {
        derive(self.problem.key_of(self.solver), self.instance.key)
    }

    /// The program of a command, and the files that its command line names.
    pub fn command_files(self) -> impl Iterator<Item = &'a InputFile> {
        self.problem.command_files(self.solver)
    }

    /// All files that a command's trial depends on.
    pub fn files(self) -> impl Iterator<Item = &'a InputFile> {
        let others = self.solver.params.files("files").iter().chain(&self.instance.file);
        self.command_files().chain(others.map(Arc::as_ref))
    }

    pub fn budget(&self) -> Budget {
        self.solver.budget_on(self.instance)
    }

    pub fn seed(&self, repetition: u32) -> u32 {
        identity::seed(self.instance.seed_key, repetition)
    }

    pub fn id(&self, repetition: u32) -> TrialId {
        TrialId::new(self.key(), repetition)
    }

    /// Describes one repetition for the solver to run. `folders` is the directory that holds each
    /// trial's folder.
    pub fn assignment(
        self,
        repetition: u32,
        control: Control<'a>,
        folders: &'a Path,
    ) -> TrialAssignment<'a> {
        let (id, seed) = (self.id(repetition), self.seed(repetition).into());
        let InstanceCell { name, key, origin, goal, .. } = self.instance;
        let instance =
            InstanceSource { name, key: *key, origin: origin.as_deref(), handed_out: None };
        let (goal, budget) = (*goal, self.budget());
        let pruning = self.solver.pruning.as_deref();
        TrialAssignment {
            id,
            repetition,
            seed,
            instance,
            goal,
            budget,
            pruning,
            control,
            folders,
            slot_number: 0,
        }
    }

    /// Names a trial in messages.
    pub fn describe(&self, repetition: u32) -> String {
        let Self { problem, solver, instance } = self;
        let (id, solver, problem) = (self.id(repetition), &solver.label, &problem.label);
        format!("{id} ({solver} on {problem}, instance {}, repetition {repetition})", instance.name)
    }
}

impl ProblemCell {
    /// Sets the solver cells, and finds the files that this cell's `params` name for each program.
    pub(super) fn set_solvers(
        &mut self,
        solvers: Arc<[SolverCell]>,
        locator: &mut dyn FileLocator,
    ) {
        let problem_params = self.params.entries("params");
        let files = |solver: &SolverCell| {
            let mut dependencies = solver.solver.param_dependencies(&problem_params, locator);
            dependencies.files.extend(self.class_files.iter().cloned());
            ProblemFiles::new(solver, dependencies).map(|files| (solver.key, files))
        };
        self.files = solvers.iter().filter_map(files).collect();
        self.solvers = solvers;
    }

    pub(super) fn without_instances(&self) -> Self {
        Self {
            label: self.label.clone(),
            name: self.name.clone(),
            axes: self.axes.clone(),
            params: self.params.clone(),
            metrics: self.metrics.clone(),
            instances: Vec::new(),
            class_files: self.class_files.clone(),
            solvers: self.solvers.clone(),
            files: self.files.clone(),
            ..*self
        }
    }

    /// Returns the key of `solver`, combined with what this cell's `params` add to its identity.
    pub fn key_of(&self, solver: &SolverCell) -> u64 {
        self.files.get(&solver.key).map_or(solver.key, |files| files.key)
    }

    /// Hashes all of the user's code that the trials of `solver` run, without its parameters. The
    /// built-in solvers on one Python class share their processes, and so have the same key.
    pub fn program_key(&self, solver: &SolverCell) -> u64 {
        let code = self.class_files.iter().filter(|file| has_ending_of_code(&file.path));
        code.fold(solver.program_key(), |key, file| derive(key, identity::key([&file.digest])))
    }

    /// See [`Series::command_files`].
    pub fn command_files<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = &'a InputFile> {
        solver.solver.files().iter().chain(self.files_through_params(solver)).map(Arc::as_ref)
    }

    /// Returns those of the command's files that the first format of results directories did not
    /// look for, so that its trial ids do not cover them.
    pub fn thoroughly_found<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = &'a InputFile> {
        let of_solver = solver.solver.thoroughly_found().iter();
        of_solver.chain(self.files_through_params(solver)).map(Arc::as_ref)
    }

    fn files_through_params(&self, solver: &SolverCell) -> &[Arc<InputFile>] {
        self.files.get(&solver.key).map_or(&[], |files| &files.dependencies.files)
    }

    /// Describes how this cell's `params` are passed to `solver`, where that enters the trials'
    /// ids.
    pub fn params_as_passed(&self, solver: &SolverCell) -> Option<&String> {
        self.files.get(&solver.key)?.dependencies.passed_as.as_ref()
    }

    /// Whether trials can succeed on any instance, by the problem's own target or the key `target`.
    pub fn has_target(&self) -> bool {
        self.instances
            .iter()
            .any(|instance| instance.goal != Goal::ProblemTarget || instance.problem.has_target())
    }

    /// Whether any trial runs the user's code: a command, a Python function or a Python class.
    pub fn has_commands(&self) -> bool {
        self.solvers.iter().any(|solver| solver.traits.is_external())
    }

    /// The primary metric, by which solvers are ranked, as far as it is known before any trial.
    pub fn main_metric(&self) -> &str {
        let declared = self.metrics.iter().find(|metric| metric.role == MetricRole::Primary);
        if self.has_target() { "success" } else { &declared.unwrap_or(&self.metrics[0]).name }
    }

    pub fn series<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = Series<'a>> + Clone {
        self.instances.iter().map(move |instance| Series { problem: self, solver, instance })
    }
}
