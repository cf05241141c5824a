//! The cells of an experiment, and the identity of every trial.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{budget, identity};
use crate::model::metric::{Direction, Role};
use crate::model::{
    Assignment, Budget, Control, Goal, InputFile, InstanceSource, Locator, Metric, Params, Samples,
    Traits, TrialId, Value, has_ending_of_code,
};
use crate::programs::Through;
use crate::registry::{SharedProblem, SharedSolver};
use crate::rng::derive;

#[derive(Clone)]
pub struct ProblemCell {
    pub label: String,
    pub name: String,
    pub axes: Vec<(String, String)>,
    pub kind: &'static str,
    pub params: Params,
    /// As its kind declares them, the cost first.
    pub metrics: Arc<[Metric]>,
    pub samples: Option<Samples>,
    /// Its instances come from the master seed, so another seed brings others.
    pub generated: bool,
    /// How many the file asks for. A stopping rule may generate more.
    pub instances_as_written: usize,
    /// That of its cost.
    pub direction: Direction,
    /// An earlier problem has the same instances.
    pub repeats: bool,
    pub instances: Vec<InstanceCell>,
    /// Shared by all problems of a kind.
    pub solvers: Arc<[SolverCell]>,
    /// By the key of each solver that has any.
    pub files: BTreeMap<u64, ProblemFiles>,
}

/// What a problem's `params` bring to one program: above all, the files that they name.
#[derive(Clone)]
pub struct ProblemFiles {
    through: Through,
    /// Stands for that and the solver together.
    key: u64,
}

impl ProblemFiles {
    /// `None` if they bring nothing.
    fn new(solver: &SolverCell, through: Through) -> Option<Self> {
        let parts = through.files.iter().map(|file| &file.digest).chain(&through.passed_as);
        let key = parts.clone().next().map(|_| derive(solver.key, identity::key(parts)))?;
        Some(Self { through, key })
    }
}

#[derive(Clone)]
pub struct InstanceCell {
    pub name: String,
    pub problem: SharedProblem,
    /// Its file, if only programs read that.
    pub file: Option<Arc<InputFile>>,
    /// Its file, if trialgrid has read it.
    pub origin: Option<Arc<InputFile>>,
    pub best_known: Option<f64>,
    pub goal: Goal,
    /// Both stand for the master seed and for content: all of it, and the part that seeds use.
    pub key: u64,
    pub seed_key: u64,
}

impl InstanceCell {
    /// `None` also where the best known value is 0, of which no share can be taken.
    pub fn gap(&self, cost: Option<f64>) -> Option<f64> {
        self.problem.gap_of(cost?, self.best_known?).filter(|gap| gap.is_finite())
    }
}

#[derive(Clone)]
pub struct SolverCell {
    pub label: String,
    /// Its name in a paper, if that is not its label.
    pub display: Option<String>,
    pub name: String,
    pub kind: &'static str,
    /// With the budget, under `budget.`.
    pub params: Params,
    pub axes: Vec<(String, String)>,
    /// Without a budget `per_size`, which [`SolverCell::budget_on`] adds.
    pub budget: Budget,
    pub traits: Traits,
    pub solver: SharedSolver,
    pub key: u64,
}

impl SolverCell {
    /// The evaluations for each unit of an instance's size, if its budget is given so.
    pub(super) fn per_size(&self) -> Option<f64> {
        match self.params.get(budget::EVALUATIONS) {
            Some(Value::PerSize(factor)) => Some(*factor as f64),
            _ => None,
        }
    }

    /// Whether it calls a Python function.
    pub fn is_function(&self) -> bool {
        self.kind == "python"
    }

    /// Stands for the code that a command or a function runs, whatever its parameters are.
    pub fn program_key(&self) -> u64 {
        let named = ["command", "function", "python"].map(|key| self.params.text(key));
        let files = self.solver.files().iter().enumerate();
        let code = files.filter(|(place, file)| *place == 0 || has_ending_of_code(&file.path));
        identity::key(named.into_iter().flatten().chain(code.map(|(_, file)| &*file.digest)))
    }

    /// The same under a name that says that it is a default configuration.
    pub fn as_default(&self) -> Self {
        let name = format!("{}-default", self.name);
        Self { label: name.clone(), name, axes: Vec::new(), ..self.clone() }
    }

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

    /// `folders` is where the trial's own folder goes.
    pub fn assignment(
        self,
        repetition: u32,
        control: Control<'a>,
        folders: &'a Path,
    ) -> Assignment<'a> {
        let (id, seed) = (self.id(repetition), self.seed(repetition).into());
        let InstanceCell { name, key, origin, goal, .. } = self.instance;
        let instance =
            InstanceSource { name, key: *key, origin: origin.as_deref(), handed_out: None };
        let (goal, budget) = (*goal, self.budget());
        Assignment { id, repetition, seed, instance, goal, budget, control, folders }
    }

    /// Names a trial in messages.
    pub fn describe(&self, repetition: u32) -> String {
        let Self { problem, solver, instance } = self;
        let (id, solver, problem) = (self.id(repetition), &solver.label, &problem.label);
        format!("{id} ({solver} on {problem}, instance {}, repetition {repetition})", instance.name)
    }
}

impl ProblemCell {
    pub(super) fn set_solvers(&mut self, solvers: Arc<[SolverCell]>, locator: &mut dyn Locator) {
        let placeholders = self.params.entries("params");
        let files = |solver: &SolverCell| {
            let named = solver.solver.through(&placeholders, locator);
            ProblemFiles::new(solver, named).map(|own| (solver.key, own))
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
            solvers: self.solvers.clone(),
            files: self.files.clone(),
            ..*self
        }
    }

    /// Stands for a solver as it runs on this problem.
    pub fn key_of(&self, solver: &SolverCell) -> u64 {
        self.files.get(&solver.key).map_or(solver.key, |files| files.key)
    }

    /// See [`Series::command_files`].
    pub fn command_files<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = &'a InputFile> {
        solver.solver.files().iter().chain(self.files_through_params(solver)).map(Arc::as_ref)
    }

    /// Those of the command's files that only a thorough search finds.
    pub fn thoroughly_found<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = &'a InputFile> {
        let own = solver.solver.thoroughly_found().iter();
        own.chain(self.files_through_params(solver)).map(Arc::as_ref)
    }

    fn files_through_params(&self, solver: &SolverCell) -> &[Arc<InputFile>] {
        self.files.get(&solver.key).map_or(&[], |own| &own.through.files)
    }

    /// See [`Through::passed_as`].
    pub fn params_as_passed(&self, solver: &SolverCell) -> Option<&String> {
        self.files.get(&solver.key)?.through.passed_as.as_ref()
    }

    pub fn has_target(&self) -> bool {
        self.instances.iter().any(|own| own.goal != Goal::Own || own.problem.has_target())
    }

    pub fn has_commands(&self) -> bool {
        self.solvers.iter().any(|solver| solver.traits.is_external())
    }

    /// The primary metric, as far as it is known before any trial.
    pub fn main_metric(&self) -> &str {
        let declared = self.metrics.iter().find(|metric| metric.role == Role::Primary);
        if self.has_target() { "success" } else { &declared.unwrap_or(&self.metrics[0]).name }
    }

    pub fn series<'a>(
        &'a self,
        solver: &'a SolverCell,
    ) -> impl Iterator<Item = Series<'a>> + Clone {
        self.instances.iter().map(move |instance| Series { problem: self, solver, instance })
    }
}
