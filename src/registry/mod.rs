//! The one place that names both problems and solvers. It erases their types once for each
//! pair, so that a trial costs one dynamic call and its loops are monomorphic.

mod erased;

use std::marker::PhantomData;
use std::sync::Arc;

use self::erased::{AnyProblem, AnySolver, Outside, Pair};
use crate::model::{
    Exposed, Instance, Invalid, Locator, Metric, Param, Params, Problem, Samples, Solver,
};
use crate::problems::blackjack::Blackjack;
use crate::problems::external::External;
use crate::problems::lizard::Ring;
use crate::solvers::outside::{Command, Program, Python};
use crate::solvers::{Annealing, Backtracking, Ga, Strategy};

/// The problems and solvers that experiments can name.
pub struct Registry {
    pub(crate) problems: Vec<ProblemKind>,
}

impl Registry {
    /// The problems and solvers of the `trialgrid` program.
    pub fn builtin() -> Self {
        let mut registry = Self { problems: Vec::new() };
        registry.add::<Ring, Backtracking>().add::<Ring, Annealing>().add::<Ring, Ga>();
        registry.add::<Blackjack, Strategy>().add::<Blackjack, Annealing>().add::<Blackjack, Ga>();
        registry.add_program::<Ring, Command>().add_program::<External, Command>();
        registry.add_program::<Ring, Python>().add_program::<External, Python>();
        registry.add_program::<Blackjack, Python>();
        registry
    }

    /// Lets the solver `S` work on the problem `P`, which is added too if it is new.
    pub fn add<P: Problem, S: Solver<P>>(&mut self) -> &mut Self {
        self.insert::<P>(SolverKind {
            name: S::KIND,
            about: S::ABOUT,
            params: Param::reachable(S::params()),
            configure: |params, _| Ok(Arc::new(Pair::<P, S>(S::new(params)?, PhantomData))),
        })
    }

    fn add_program<P: Exposed, S: Program>(&mut self) -> &mut Self {
        self.insert::<P>(SolverKind {
            name: S::KIND,
            about: S::ABOUT,
            params: S::params(),
            configure: |params, locator| {
                Ok(Arc::new(Outside::<P, S>(S::new(params, locator)?, PhantomData)))
            },
        })
    }

    fn insert<P: Problem>(&mut self, solver: SolverKind) -> &mut Self {
        if self.problem(P::KIND).is_none() {
            self.problems.push(ProblemKind::of::<P>());
        }
        if let Some(problem) = self.problems.iter_mut().find(|problem| problem.name == P::KIND) {
            problem.solvers.retain(|earlier| earlier.name != solver.name);
            problem.solvers.push(solver);
        }
        self
    }

    pub(crate) fn problem(&self, name: &str) -> Option<&ProblemKind> {
        self.problems.iter().find(|problem| problem.name == name)
    }
}

pub(crate) type SharedProblem = Arc<dyn AnyProblem>;
pub(crate) type SharedSolver = Arc<dyn AnySolver>;
type Instances = Result<Vec<Instance<SharedProblem>>, Invalid>;

pub(crate) struct ProblemKind {
    pub name: &'static str,
    pub about: &'static str,
    pub params: Vec<Param>,
    /// The cost first.
    pub metrics: Arc<[Metric]>,
    pub samples: Option<Samples>,
    pub size_feature: Option<&'static str>,
    pub instances: fn(&Params, u64) -> Instances,
    pub generates: Option<&'static str>,
    pub solvers: Vec<SolverKind>,
}

impl ProblemKind {
    fn of<P: Problem>() -> Self {
        Self {
            name: P::KIND,
            about: P::ABOUT,
            params: Param::reachable(P::params()),
            metrics: Metric::with_cost_first(P::declared_metrics()).into(),
            samples: P::SAMPLES,
            size_feature: P::SIZE_FEATURE,
            instances: |params, seed| {
                let erase = |Instance { name, problem }: Instance<P>| Instance {
                    name,
                    problem: Arc::new(problem) as SharedProblem,
                };
                Ok(P::instances(params, seed)?.into_iter().map(erase).collect())
            },
            generates: P::GENERATES,
            solvers: Vec::new(),
        }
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
    pub configure: fn(&Params, &mut dyn Locator) -> Result<SharedSolver, Invalid>,
}

#[cfg(test)]
mod tests;
