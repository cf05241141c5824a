//! The one place that names both problems and solvers. It erases their types once for each
//! pair, so that a trial costs one dynamic call and its loops are monomorphic.

mod erased;

use std::any::TypeId;
use std::marker::PhantomData;
use std::sync::Arc;

use self::erased::{AnyProblem, AnySolver, Outside, Pair};
use crate::model::{
    BestKnown, Breeding, Checkable, Declared, Exposed, Instance, Invalid, Kind, KnownKeys, Locator,
    Metric, Neighbours, Param, Params, Problem, Samples, Solver, Tree,
};
use crate::problems::blackjack::Blackjack;
use crate::problems::external::External;
use crate::problems::lizard::Ring;
use crate::problems::standard::{Bbob, Colouring, Qap, Sat, Tsp};
use crate::programs::{Command, Program, Python};
use crate::solvers::{Annealing, Backtracking, Cmaes, Ga, Strategy, Tabu};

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
        registry.add::<Blackjack, Strategy>().add::<Blackjack, Annealing>().add::<Blackjack, Ga>();
        registry.add_program::<Ring, Command>().add_program::<External, Command>();
        registry.add_program::<Ring, Python>().add_program::<External, Python>();
        registry.add_program::<Blackjack, Python>();
        registry.add_discrete::<Tsp>();
        registry.add_discrete::<Qap>().add::<Qap, Tabu>();
        registry.add_discrete::<Sat>().add::<Sat, Tabu>();
        registry.add_discrete::<Colouring>().add::<Colouring, Tabu>();
        registry
            .add::<Bbob, Cmaes>()
            .add::<Bbob, Annealing>()
            .add::<Bbob, Ga>()
            .add_programs::<Bbob>();
        registry.problems.iter_mut().for_each(|problem| problem.gives_way = true);
        registry
    }

    /// Lets the solver `S` work on the problem `P`, which is added too if it is new.
    pub fn add<P: Problem, S: Solver<P>>(&mut self) -> &mut Self {
        let params = S::params();
        let problem = self.entry::<P>();
        let owner = format!("the solver `{}`", S::KIND);
        let declared = Declared::new(owner, &params, problem.solver_keys.clone());
        problem.insert(SolverKind {
            name: S::KIND,
            about: S::ABOUT,
            params: Param::reachable(params),
            declared: Some(Arc::new(declared)),
            new: |params, _| Ok(Arc::new(Pair::<P, S>(S::new(params)?, PhantomData))),
            is_program: false,
            leave_out: |_, _| {},
        });
        self
    }

    /// Lets commands and Python functions work on the problem `P`, which is added too if it is new.
    pub fn add_programs<P: Checkable>(&mut self) -> &mut Self {
        self.add_program::<P, Command>().add_program::<P, Python>()
    }

    fn add_discrete<P: Tree + Neighbours + Breeding + Checkable>(&mut self) -> &mut Self {
        self.add::<P, Backtracking>().add::<P, Annealing>().add::<P, Ga>().add_programs::<P>()
    }

    fn add_program<P: Exposed, S: Program>(&mut self) -> &mut Self {
        self.entry::<P>().insert(SolverKind {
            name: S::KIND,
            about: S::ABOUT,
            params: S::params(),
            declared: None,
            new: |params, locator| {
                Ok(Arc::new(Outside::<P, S>(S::new(params, locator)?, PhantomData)))
            },
            is_program: true,
            leave_out: S::leave_out,
        });
        self
    }

    /// The entry of the problem `P`, which is made if there is none.
    fn entry<P: Problem>(&mut self) -> &mut ProblemKind {
        // A program written before a kind was built in keeps its own problem of that name.
        self.problems.retain(|own| {
            own.name != P::KIND || own.type_id == TypeId::of::<P>() || !own.gives_way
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

pub(crate) type SharedProblem = Arc<dyn AnyProblem>;
pub(crate) type SharedSolver = Arc<dyn AnySolver>;
type Instances = Result<Vec<Instance<SharedProblem>>, Invalid>;

pub(crate) struct ProblemKind {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    type_id: TypeId,
    /// Another type that is added under its name replaces it.
    gives_way: bool,
    pub about: &'static str,
    pub params: Vec<Param>,
    /// It declares `best_known`, or `target`, itself, and the word keeps the meaning that it gives.
    pub reads_own_table: bool,
    pub reads_own_target: bool,
    /// The cost first.
    pub metrics: Arc<[Metric]>,
    pub samples: Option<Samples>,
    pub size_feature: Option<&'static str>,
    declared: Arc<Declared>,
    solver_keys: KnownKeys,
    instances: fn(&Params, u64) -> Instances,
    pub generates: Option<&'static str>,
    pub solvers: Vec<SolverKind>,
}

impl ProblemKind {
    fn of<P: Problem>() -> Self {
        let own = P::params();
        let mut params = Param::reachable(own.clone());
        let declares = |name: &str| params.iter().any(|param| param.name == name);
        let (own_table, own_target) = (declares(BestKnown::KEY), declares("target"));
        let help = "a CSV of `name` and `value`, which adds the metric `gap`";
        let table = Param::new(BestKnown::KEY, Kind::File, help).outside_id();
        params.extend((!own_table).then_some(table));
        params.extend((!own_target).then(Param::target));
        let all = [own, params.clone()].concat();
        let owner = format!("the problem `{}`", P::KIND);
        Self {
            declared: Arc::new(Declared::new(owner, &all, KnownKeys::default())),
            solver_keys: KnownKeys::default(),
            name: P::KIND,
            aliases: P::ALIASES,
            type_id: TypeId::of::<P>(),
            gives_way: false,
            about: P::ABOUT,
            params,
            reads_own_table: own_table,
            reads_own_target: own_target,
            metrics: Metric::with_cost_first(P::declared_metrics()).into(),
            samples: P::SAMPLES,
            size_feature: P::SIZE_FEATURE,
            instances: |params, seed| {
                let erase = |Instance { name, problem, origin, warnings }: Instance<P>| Instance {
                    name,
                    origin,
                    warnings,
                    problem: Arc::new(problem) as SharedProblem,
                };
                Ok(P::instances(params, seed)?.into_iter().map(erase).collect())
            },
            generates: P::GENERATES,
            solvers: Vec::new(),
        }
    }

    /// It replaces a solver of the same name.
    fn insert(&mut self, solver: SolverKind) {
        self.solvers.retain(|earlier| earlier.name != solver.name);
        self.solvers.push(solver);
    }

    /// The instances of the cell with `params`.
    pub fn instances(&self, params: &Params, seed: u64) -> Instances {
        (self.instances)(&params.checked_against(&self.declared), seed)
    }

    /// How many instances a cell will have, as far as that is known without making them.
    pub fn instance_count(&self, params: &Params) -> u64 {
        self.generates.and_then(|key| params.count(key)).unwrap_or(1)
    }

    pub fn solver(&self, name: &str) -> Option<&SolverKind> {
        self.solvers.iter().find(|solver| solver.name == name)
    }
}

pub(crate) struct SolverKind {
    pub name: &'static str,
    pub about: &'static str,
    pub params: Vec<Param>,
    /// `None` for a program, whose keys the experiment's tables add to.
    declared: Option<Arc<Declared>>,
    new: fn(&Params, &mut dyn Locator) -> Result<SharedSolver, Invalid>,
    pub is_program: bool,
    /// See [`Program::leave_out`].
    pub leave_out: fn(&mut Params, &str),
}

impl SolverKind {
    /// The solver of the cell with `params`.
    pub fn configure(
        &self,
        params: &Params,
        locator: &mut dyn Locator,
    ) -> Result<SharedSolver, Invalid> {
        match &self.declared {
            Some(declared) => (self.new)(&params.checked_against(declared), locator),
            None => (self.new)(params, locator),
        }
    }
}

#[cfg(test)]
mod tests;
