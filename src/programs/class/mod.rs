//! The problem of kind `python`: a user's Python class with an encoding and a cost.
//!
//! While an experiment is planned, a script builds each instance once and tries the class's
//! methods. What it finds is stored with the results, so opening them runs no code. In a trial, a
//! *worker* (a Python process that stays alive) builds the instance again and runs its methods on
//! request. The solver is either a built-in one on trialgrid's own thread, or a *program* (a
//! command or a function) whose answer the class then scores.
//!
//! Solvers always minimise, so the cost of a maximised problem is negated throughout this module.
//!
//! - `examine`: the problem's keys, and the planned instance. Read this first. `recipe` lists the
//!   instances.
//! - `search`, `judged`: one trial of a built-in solver, and one of a program. `assessment` says
//!   which solutions are allowed, and completes the answer of either.
//! - `session`, `wire`: the connection to the worker during a trial. `calls` has the requests.
//! - `encoding`, `moves`, `crossover`: solutions as numbers, and the built-in operators on them.
//! - `walk` (with `temperature`), `breeding`, `tabu` and `tree`: what each built-in solver needs.
//! - The Python files are the other side: `trialgrid_class_checks.py` runs before a sweep, and
//!   `trialgrid_class_server.py` in each trial.

mod assessment;
mod breeding;
mod calls;
mod crossover;
mod encoding;
mod examine;
mod judged;
mod moves;
mod recipe;
mod search;
mod session;
mod tabu;
mod temperature;
mod tree;
mod walk;
mod wire;

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

pub use judged::{JudgedByClass, run_judged};
pub use search::run_search;

use self::calls::NewAnswer;
use self::encoding::{Encoding, Genes};
use self::examine::ClassInstance;
use self::session::Session;
use crate::model::{
    Continuous, Goal, InputFile, Instance, Invalid, Metric, Param, Params, Problem, minimised_cost,
};

/// One instance of a Python class. In a plan it has only facts; each trial makes a copy that is
/// connected to a worker.
pub struct PythonProblem {
    instance: Arc<ClassInstance>,
    /// The parameters of the trial's built-in solver.
    solver_params: Params,
    /// Only the trial's thread uses these three, but a [`Problem`] must be `Sync`.
    session: Mutex<Option<Session>>,
    /// The solution whose cost was asked for last, and that cost.
    latest_cost: Mutex<Option<(Genes, f64)>>,
    new_answer: Mutex<NewAnswer>,
    /// See [`PythonProblem::target_of_feasible`].
    target_of_feasible: Option<f64>,
}

impl PythonProblem {
    fn new(instance: Arc<ClassInstance>) -> Self {
        let (solver_params, session, latest_cost, new_answer, target_of_feasible) =
            Default::default();
        Self { instance, solver_params, session, latest_cost, new_answer, target_of_feasible }
    }

    /// Makes the copy for a trial that is solved at `goal`.
    fn for_trial(&self, goal: Goal, solver_params: Params) -> Self {
        let target_of_feasible = self.target_of_feasible(goal);
        Self { solver_params, target_of_feasible, ..Self::new(self.instance.clone()) }
    }

    /// The class's source files, and the files that its `params` name.
    pub fn files(&self) -> &[Arc<InputFile>] {
        &self.instance.class.files
    }

    fn has_method(&self, name: &str) -> bool {
        self.instance.facts.methods.iter().any(|method| method == name)
    }

    fn encoding(&self) -> &Encoding {
        self.instance.facts.encoding.as_ref().expect("`check_search` has made sure of it")
    }

    /// Refuses a built-in solver of this `kind`, or one of its operators, if the class lacks what
    /// it needs.
    pub fn check_search(&self, kind: &str, params: &Params) -> Result<(), Invalid> {
        let name = &self.instance.class.name;
        let refuse = |message: String| Err(Invalid::new("kind", message));
        let Some(encoding) = &self.instance.facts.encoding else {
            let example = "self.encoding = {\"permutation\": n}";
            return refuse(format!("`{name}` has no `encoding`; set one, as in `{example}`"));
        };
        let (is_real, encoded) = (encoding.is_real(), encoding.name());
        if !self.has_method("cost") {
            return refuse(format!("`{name}` has no `cost`; add `def cost(self, solution)`"));
        } else if is_real && ["backtracking", "tabu"].contains(&kind) {
            return refuse(format!(
                "it cannot search the reals of `{name}`; use annealing, ga or cmaes"
            ));
        } else if !is_real && kind == "cmaes" {
            let others = "annealing, ga, tabu or backtracking";
            return refuse(format!("it needs reals, and `{name}` has {encoded}; use {others}"));
        }
        if kind == "cmaes" && params.text("bounds") == Some("start") {
            let message =
                format!("`{name}` allows no point outside its intervals; remove `bounds`");
            return Err(Invalid::new("bounds", message));
        }
        for key in ["moves", "mutation"] {
            moves::check_choice(self, key, params)?;
        }
        crossover::check_choice(self, params)
    }
}

impl Problem for PythonProblem {
    const KIND: &'static str = "python";
    const ABOUT: &'static str = "your own problem, as a Python class with an encoding and a cost";

    const GENERATES: Option<&'static str> = Some("instances");
    const PICKS_ANSWER: bool = true;

    type Solution = Genes;
    type Cost = f64;

    fn params() -> Vec<Param> {
        examine::params()
    }

    fn declared_metrics() -> Vec<Metric> {
        vec![Metric::proved_optimal()]
    }

    /// The registry calls [`PythonProblem::examine`] in its place, which can find files.
    fn instances(_: &Params, _: u64) -> Result<Vec<Instance<Self>>, Invalid> {
        Err(Invalid::new("kind", "only an experiment can build a Python class; run one"))
    }

    fn identity(&self) -> String {
        self.instance.identity.clone()
    }

    fn seed_identity(&self) -> String {
        self.instance.seed_identity.clone()
    }

    fn size(&self) -> Option<f64> {
        self.instance.facts.size
    }

    fn cost(&self, genes: &Genes) -> f64 {
        self.ask_cost(genes)
    }

    fn take_answer(&self) -> Option<(f64, Genes)> {
        self.take_new_answer()
    }

    fn target(&self) -> Option<f64> {
        self.instance.facts.target.map(|target| minimised_cost(self, target))
    }

    fn best_known(&self) -> Option<f64> {
        self.instance.facts.best_known
    }

    fn maximizes(&self) -> bool {
        self.instance.facts.maximize
    }

    /// Returns the genes. The class's own text replaces this when it assesses the answer.
    fn describe(&self, genes: &Genes) -> String {
        genes.iter().map(f64::to_string).collect::<Vec<_>>().join(" ")
    }
}

impl Continuous for PythonProblem {
    fn bounds(&self) -> Vec<RangeInclusive<f64>> {
        let encoding = self.encoding();
        (0..encoding.length())
            .map(|place| encoding.interval(place))
            .map(|[low, high]| low..=high)
            .collect()
    }

    fn solution_at(&self, point: &[f64]) -> Genes {
        self.repaired(point.to_vec())
    }
}
