//! A genetic algorithm (Holland, 1975).
//!
//! Parents are picked from a population with a bias towards the fitter, a crossover mixes two into
//! a child, a mutation changes it a little, and children replace older individuals. The problem
//! supplies the genome and the operators. It may also improve each child by local search, which
//! makes this a memetic algorithm (Moscato, 1989). One evaluation of the budget is one individual's
//! fitness, or one step of its local search.
//!
//! This file has the parameters, and chooses the main loop:
//!
//! - `population` replaces a whole generation at a time, or one individual at a time (Whitley,
//!   1989).
//! - `brood` replaces each parent by the best of its many children.
//! - `duet` evolves only two individuals.
//! - `sampled` evolves under a noisy fitness, which is estimated by simulation.
//!
//! `selection` picks parents, and `history` records each generation.

mod brood;
mod duet;
mod history;
mod population;
mod sampled;
mod selection;

use population::Population;
use selection::ParentSelection;

use crate::model::{
    Breeding, Budget, BudgetUse, Energy, Invalid, Kind, Param, Params, Solver, SolverTraits, Trial,
    Value,
};
use crate::rng::Chance;

/// The most genes in a population: beyond it, memory runs out before the first generation ends.
const MAX_GENES: usize = 1 << 28;

/// The values of `replacement` that pair the individuals by a fixed rule and always cross them. The
/// parameters of selection, crossover rate and mutation rate do not apply to them.
const PAIRED: &[&str] = &["brood", "duet"];

/// With `population = "auto"`, a limit on time is taken to allow this many evaluations a second. It
/// is a constant, because the population must not depend on the machine.
const EVALUATIONS_A_SECOND: f64 = 200_000.0;

#[derive(Clone, Copy, PartialEq)]
enum Replacement {
    Generational,
    SteadyState,
    Brood,
    Duet,
}

/// A genetic algorithm, for a problem that offers [`Breeding`].
#[derive(Clone)]
pub struct Ga {
    /// The number of individuals.
    size: usize,
    replacement: Replacement,
    selection: ParentSelection,
    /// The number of the fittest individuals that pass into the next generation unchanged.
    elitism: usize,
    crossover: Chance,
    mutation: Chance,
    /// The evaluations without progress after which a new population starts, or 0 for never.
    restart: u64,
    /// Whether the fitness is the cost, a proxy for the cost, or a noisy estimate.
    energy: Energy,
    /// Whether each generation's fitness and diversity are recorded.
    records: bool,
    params: Params,
}

impl<P: Breeding> Solver<P> for Ga {
    const KIND: &'static str = "ga";
    const ABOUT: &'static str = "a genetic algorithm";

    fn params() -> Vec<Param> {
        let selections = Kind::Choice(&["tournament", "rank", "roulette"]);
        let replacements = Kind::Choice(&["generational", "steady-state", "brood", "duet"]);
        let rate = || Kind::Float(0.0, 1.0);
        let restart_help = "evaluations without progress before a new population; 0 for never";
        let basic = [
            Param::new("replacement", replacements, "which individuals the children replace")
                .default("generational"),
            Param::new("population", Kind::Int(2, 1_000_000), "individuals")
                .default(100)
                .unless("replacement", &["duet"]),
            Param::new("elitism", Kind::Int(0, 1_000_000), "best individuals kept unchanged")
                .default(1)
                .when("replacement", &["generational"]),
            Param::new("selection", selections, "how parents are chosen")
                .default("tournament")
                .unless("replacement", PAIRED),
            Param::new("tournament", Kind::Int(1, 1_000_000), "entrants, drawn with replacement")
                .default(4)
                .when("selection", &["tournament"]),
            Param::new("crossover_rate", rate(), "the share of children with two parents")
                .default(0.9)
                .unless("replacement", PAIRED),
            Param::new("mutation_rate", rate(), "the share of children that are mutated")
                .default(1.0)
                .unless("replacement", PAIRED),
        ];
        // `generations` applies only to a simulated fitness, whose main loop never restarts.
        let restart = Param::new("restart", Kind::Int(0, 1 << 50), restart_help)
            .default(0)
            .without("generations");
        let general = basic
            .into_iter()
            .chain(brood::params())
            .chain(duet::params())
            .chain(sampled::params())
            .chain([restart, Param::record("keep the best and mean fitness and the diversity")]);
        Param::merge(P::breeding_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let count = |key| params.count(key).unwrap_or(0) as usize;
        let chance = |key| Chance::new(params.number(key).unwrap_or(0.0));
        let elitism = count("elitism");
        let size = match params.get("population") {
            // This is the least that `auto` gives.
            Some(Value::Text(_)) => elitism.max(1) + 1,
            Some(_) => count("population"),
            // A duet has no parameter `population`, and always has two individuals.
            None => 2,
        };
        if elitism >= size {
            let message = format!("an elite of {elitism} leaves no room for children");
            return Err(Invalid::new("elitism", format!("{message}; keep it below {size}")));
        }
        let replacement = match params.text("replacement") {
            Some("steady-state") => Replacement::SteadyState,
            Some("brood") => Replacement::Brood,
            Some("duet") => Replacement::Duet,
            _ => Replacement::Generational,
        };
        let energy = P::breeding_energy(params);
        if replacement != Replacement::Generational && energy == Energy::Sampled {
            let message = "simulated fitness scores whole generations; use \"generational\"";
            return Err(Invalid::new("replacement", message));
        }
        let selection = match params.text("selection") {
            Some("rank") => ParentSelection::Rank,
            Some("roulette") => ParentSelection::Roulette,
            _ => ParentSelection::Tournament(count("tournament")),
        };
        Ok(Self {
            size,
            replacement,
            selection,
            elitism,
            crossover: chance("crossover_rate"),
            mutation: chance("mutation_rate"),
            restart: params.count("restart").unwrap_or(0),
            energy,
            records: params.flag("record"),
            params: params.clone(),
        })
    }

    fn check(&self, problem: &P) -> Result<(), Invalid> {
        let most = MAX_GENES / problem.genome_length().max(1);
        if self.size > most {
            let message = format!("this population is too large here; use at most {most}");
            return Err(Invalid::new("population", message));
        }
        Ok(())
    }

    fn traits(&self) -> SolverTraits {
        SolverTraits {
            budget_use: if self.energy == Energy::Sampled {
                BudgetUse::Samples
            } else {
                BudgetUse::Evaluations
            },
            records: self.records,
            ..SolverTraits::default()
        }
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let mut breeder = problem.breeder(&self.params);
        if self.records {
            trial.recorder = history::recorder(self.energy == Energy::Sampled);
        }
        // The problem has a sampler only if its fitness is simulated.
        if let Some(sampler) = problem.sampler(&self.params) {
            return sampled::evolve(self, problem, &mut breeder, sampler, trial);
        }
        // The only word that `population` can be is `auto`.
        let fitted = matches!(self.params.get("population"), Some(Value::Text(_))).then(|| {
            let size = problem.fit_population(&mut breeder, expected_evaluations(trial.budget()));
            Self { size: size.max(self.size), ..self.clone() }
        });
        let ga = fitted.as_ref().unwrap_or(self);
        // Each main loop returns when the trial is over or it needs a new population.
        while let Some(mut population) = Population::random(ga, problem, &mut breeder, trial) {
            match self.replacement {
                Replacement::Generational => population.evolve_in_generations(trial),
                Replacement::SteadyState => population.evolve_steadily(trial),
                Replacement::Duet => population.evolve_as_duet(trial),
                Replacement::Brood => population.evolve_in_broods(trial),
            }
            if trial.is_over() || self.params.text("converged") == Some("stop") {
                return population.record_last(trial);
            }
        }
    }
}

/// Returns about how many evaluations `budget` allows.
fn expected_evaluations(budget: Budget) -> u64 {
    let times = [budget.seconds, budget.cpu_seconds].into_iter().flatten();
    let in_time = times.map(|seconds| (seconds * EVALUATIONS_A_SECOND) as u64);
    in_time.chain(budget.evaluations).min().unwrap_or(u64::MAX)
}
