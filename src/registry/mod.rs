//! The list of the problems and solvers that an experiment can name with `kind =`.
//!
//! Types that implement [`Problem`] and [`Solver`] go in, through [`Registry::add`]. The planner
//! gets out a [`ProblemKind`] and a [`SolverKind`], which build instances and configured solvers as
//! trait objects. Types are erased once for each pair of a problem and a solver, so a trial costs
//! one dynamic call and its inner loops are monomorphic.
//!
//! This is the only module that imports both `problems` and `solvers`. Read this file first;
//! `erased` has the trait objects, and `on_class` those for a problem that is a Python class. A
//! *program* is a solver that is a command or a Python function.

mod erased;
mod on_class;

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::Arc;

use self::erased::{AnyProblem, AnySolver, ProgramSolver, RustSolver};
use self::on_class::{ProgramOnClass, SearchOnClass};
use crate::model::{
    BestKnown, Breeding, Checkable, DeclaredParams, FileLocator, FirstParamMistake, Instance,
    Invalid, Kind, Metric, Neighbours, Param, Params, Problem, ProblemForPrograms, Samples,
    SharedKeys, Solver, Tree,
};
use crate::problems::blackjack::Blackjack;
use crate::problems::external::External;
use crate::problems::lizard::Ring;
use crate::problems::standard::{Bbob, Colouring, Qap, Sat, Tsp};
use crate::programs::{CommandSolver, Program, PythonProblem, PythonSolver};
use crate::solvers::{Annealing, Backtracking, Cmaes, Ga, StrategySolver, Tabu};

/// The problems and solvers that experiments can name.
pub struct Registry {
    pub(crate) problems: Vec<ProblemKind>,
}

impl Registry {
    /// The problems and solvers of the `trialgrid` program.
    pub fn builtin() -> Self {
        let mut registry = Self { problems: Vec::new() };
        registry.add::<Ring, Backtracking>().add::<Ring, Annealing>().add::<Ring, Ga>();
        registry.add::<Ring, Tabu>();
        registry
            .add::<Blackjack, StrategySolver>()
            .add::<Blackjack, Annealing>()
            .add::<Blackjack, Ga>();
        registry.add_program::<Ring, CommandSolver>().add_program::<External, CommandSolver>();
        registry.add_program::<Ring, PythonSolver>().add_program::<External, PythonSolver>();
        registry.add_program::<Blackjack, PythonSolver>();
        registry.add_discrete::<Tsp>();
        registry.add_discrete::<Qap>().add::<Qap, Tabu>();
        registry.add_discrete::<Sat>().add::<Sat, Tabu>();
        registry.add_discrete::<Colouring>().add::<Colouring, Tabu>();
        registry
            .add::<Bbob, Cmaes>()
            .add::<Bbob, Annealing>()
            .add::<Bbob, Ga>()
            .add_programs::<Bbob>();
        registry.add_python_problem();
        registry.problems.iter_mut().for_each(|problem| problem.is_built_in = true);
        registry
    }

    /// Lets the solver `S` work on the problem `P`, which is added too if it is new.
    pub fn add<P: Problem, S: Solver<P>>(&mut self) -> &mut Self {
        let params = S::params();
        let problem = self.entry::<P>();
        let owner = format!("the solver `{}`", S::KIND);
        let declared = DeclaredParams::new(owner, &params, problem.solver_keys.clone());
        problem.insert(SolverKind {
            name: S::KIND,
            about: S::ABOUT,
            params: Param::reachable(params),
            declared: Some(Arc::new(declared)),
            new: |params, _| Ok(Arc::new(RustSolver::<P, S>(S::new(params)?, PhantomData))),
            is_program: false,
            has_users_code: ![type_name::<P>(), type_name::<S>()]
                .iter()
                .all(|name| name.starts_with("trialgrid::")),
            leave_out: |_, _| {},
        });
        self
    }

    /// Lets commands and Python functions work on the problem `P`, which is added too if it is new.
    pub fn add_programs<P: Checkable>(&mut self) -> &mut Self {
        self.add_program::<P, CommandSolver>().add_program::<P, PythonSolver>()
    }

    /// Adds backtracking, annealing, the genetic algorithm and programs for the problem `P`.
    fn add_discrete<P: Tree + Neighbours + Breeding + Checkable>(&mut self) -> &mut Self {
        self.add::<P, Backtracking>().add::<P, Annealing>().add::<P, Ga>().add_programs::<P>()
    }

    /// Adds the problem that is a Python class. Each of its solvers is registered as usual, and
    /// then given a wrapper that starts the class for each trial.
    fn add_python_problem(&mut self) {
        self.add_on_class::<Backtracking>().add_on_class::<Annealing>().add_on_class::<Ga>();
        self.add_on_class::<Tabu>().add_on_class::<Cmaes>();
        let problem = self.entry::<PythonProblem>();
        problem.instances =
            |params, seed, locator| PythonProblem::examine(params, seed, locator).map(erased);
        problem.insert(SolverKind::of_program::<CommandSolver>(
            ProgramOnClass::<CommandSolver>::shared,
        ));
        problem
            .insert(SolverKind::of_program::<PythonSolver>(ProgramOnClass::<PythonSolver>::shared));
    }

    fn add_on_class<S: Solver<PythonProblem>>(&mut self) -> &mut Self {
        let solvers = &mut self.add::<PythonProblem, S>().entry::<PythonProblem>().solvers;
        solvers.last_mut().expect("it has just been added").new = SearchOnClass::<S>::shared;
        self
    }

    fn add_program<P: ProblemForPrograms, S: Program>(&mut self) -> &mut Self {
        self.entry::<P>().insert(SolverKind::of_program::<S>(|params, locator| {
            Ok(Arc::new(ProgramSolver::<P, S>(S::new(params, locator)?, PhantomData)))
        }));
        self
    }

    /// Returns the entry of the problem `P`, and makes it if there is none.
    fn entry<P: Problem>(&mut self) -> &mut ProblemKind {
        // A user's problem replaces a built-in one, so that a new built-in kind breaks no user.
        self.problems.retain(|problem| {
            problem.name != P::KIND || problem.type_id == TypeId::of::<P>() || !problem.is_built_in
        });
        if self.problems.iter().all(|problem| problem.name != P::KIND) {
            self.problems.push(ProblemKind::of::<P>());
        }
        let entry = self.problems.iter_mut().find(|problem| problem.name == P::KIND);
        entry.expect("it was there, or has just been added")
    }

    pub(crate) fn problem(&self, name: &str) -> Option<&ProblemKind> {
        let aliased = || self.problems.iter().find(|problem| problem.aliases.contains(&name));
        self.problems.iter().find(|problem| problem.name == name).or_else(aliased)
    }
}

/// One instance of a problem, with its type erased.
pub(crate) type SharedProblem = Arc<dyn AnyProblem>;
/// One configuration of a solver, with its type erased.
pub(crate) type SharedSolver = Arc<dyn AnySolver>;
type ErasedInstances = Result<Vec<Instance<SharedProblem>>, Invalid>;
/// Builds a solver for one combination of parameter values.
type Configure = fn(&Params, &mut dyn FileLocator) -> Result<SharedSolver, Invalid>;

fn erased<P: Problem>(instances: Vec<Instance<P>>) -> Vec<Instance<SharedProblem>> {
    let erase = |Instance { name, problem, origin, warnings }: Instance<P>| Instance {
        name,
        origin,
        warnings,
        problem: Arc::new(problem) as SharedProblem,
    };
    instances.into_iter().map(erase).collect()
}

/// A registered problem: what its [`Problem`] implementation declares, and its solvers.
pub(crate) struct ProblemKind {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    type_id: TypeId,
    /// Whether the problem comes with trialgrid. A user's problem of the same name then replaces
    /// it.
    is_built_in: bool,
    pub about: &'static str,
    /// The problem's parameters, with `best_known` and `target`, which every problem has.
    pub params: Vec<Param>,
    /// Whether the problem declares `best_known` itself. The planner then gives the key no meaning.
    pub declares_best_known: bool,
    /// Whether the problem declares `target` itself. The planner then makes no goal of its number.
    pub declares_target: bool,
    /// The problem's metrics, the cost first.
    pub metrics: Arc<[Metric]>,
    /// The random draws on which the problem judges a solution, if it is noisy.
    pub samples: Option<Samples>,
    /// The name of the fact about an instance that is its size.
    pub size_feature: Option<&'static str>,
    /// The declarations against which the problem's reads of its parameters are checked.
    declared: Arc<DeclaredParams>,
    /// The keys that any of the problem's solvers declares.
    solver_keys: SharedKeys,
    instances: fn(&Params, u64, &mut dyn FileLocator) -> ErasedInstances,
    /// The name of the parameter that says how many instances are generated, if there is one.
    pub instance_count_key: Option<&'static str>,
    pub solvers: Vec<SolverKind>,
}

impl ProblemKind {
    fn of<P: Problem>() -> Self {
        let declarations = P::params();
        let mut params = Param::reachable(declarations.clone());
        let declares = |name: &str| params.iter().any(|param| param.name == name);
        let (declares_best_known, declares_target) = (declares(BestKnown::KEY), declares("target"));
        let help = "a CSV of `name` and `value`, which adds the metric `gap`";
        // The gap is worked out on reading, so a new best known value need not change any id.
        let best_known = Param::new(BestKnown::KEY, Kind::File, help).outside_id();
        params.extend((!declares_best_known).then_some(best_known));
        params.extend((!declares_target).then(Param::target));
        // The code may also read a key whose declaration can never apply, which `params` lacks.
        let all = [declarations, params.clone()].concat();
        let owner = format!("the problem `{}`", P::KIND);
        Self {
            declared: Arc::new(DeclaredParams::new(owner, &all, SharedKeys::default())),
            solver_keys: SharedKeys::default(),
            name: P::KIND,
            aliases: P::ALIASES,
            type_id: TypeId::of::<P>(),
            is_built_in: false,
            about: P::ABOUT,
            params,
            declares_best_known,
            declares_target,
            metrics: Metric::with_cost_first(P::declared_metrics()).into(),
            samples: P::SAMPLES,
            size_feature: P::SIZE_FEATURE,
            instances: |params, seed, _| P::instances(params, seed).map(erased),
            instance_count_key: P::GENERATES,
            solvers: Vec::new(),
        }
    }

    /// Adds a solver, in place of any earlier one of the same name.
    fn insert(&mut self, solver: SolverKind) {
        self.solvers.retain(|earlier| earlier.name != solver.name);
        self.solvers.push(solver);
    }

    /// Builds the instances for `params`. If the problem misreads a parameter, now or later, that
    /// is noted in `mistake`, which the caller must check.
    pub fn instances(
        &self,
        params: &Params,
        seed: u64,
        locator: &mut dyn FileLocator,
        mistake: &FirstParamMistake,
    ) -> ErasedInstances {
        (self.instances)(&params.checked_against(&self.declared, mistake), seed, locator)
    }

    /// How many instances `params` will give, as far as that is known without making them.
    pub fn instance_count(&self, params: &Params) -> u64 {
        self.instance_count_key.and_then(|key| params.count(key)).unwrap_or(1)
    }

    pub fn solver(&self, name: &str) -> Option<&SolverKind> {
        self.solvers.iter().find(|solver| solver.name == name)
    }
}

/// A solver as it is registered for one problem.
pub(crate) struct SolverKind {
    pub name: &'static str,
    pub about: &'static str,
    pub params: Vec<Param>,
    /// The declarations against which the solver's reads of its parameters are checked. It is
    /// `None` for a program, since an experiment adds keys of its own choice to a program's tables.
    declared: Option<Arc<DeclaredParams>>,
    new: Configure,
    pub is_program: bool,
    /// Whether it is written in Rust, and it or its problem does not come with trialgrid.
    pub has_users_code: bool,
    /// Adjusts a program's other keys where the named parameter has no value. See
    /// [`Program::leave_out`].
    pub leave_out: fn(&mut Params, &str),
}

impl SolverKind {
    fn of_program<S: Program>(new: Configure) -> Self {
        Self {
            name: S::KIND,
            about: S::ABOUT,
            params: S::params(),
            declared: None,
            new,
            is_program: true,
            has_users_code: false,
            leave_out: S::leave_out,
        }
    }

    /// Builds the solver for `params`. If the solver misreads a parameter, now or in a trial, that
    /// is noted in `mistake`, which the caller must check.
    pub fn configure(
        &self,
        params: &Params,
        locator: &mut dyn FileLocator,
        mistake: &FirstParamMistake,
    ) -> Result<SharedSolver, Invalid> {
        match &self.declared {
            Some(declared) => (self.new)(&params.checked_against(declared, mistake), locator),
            None => (self.new)(params, locator),
        }
    }
}

#[cfg(test)]
mod tests;
