//! A genetic algorithm, generational or steady-state. One evaluation is one individual's fitness.

mod population;
mod sampled;
mod selection;

use population::Population;
use selection::Selection;

use crate::model::{Breeding, Energy, Invalid, Kind, Param, Params, Solver, Traits, Trial};
use crate::rng::Chance;

/// The most genes in a population: beyond it, memory runs out before the first generation ends.
const MAX_GENES: usize = 1 << 28;

/// A genetic algorithm, for a problem that offers [`Breeding`].
pub struct Ga {
    size: usize,
    steady: bool,
    selection: Selection,
    elitism: usize,
    crossover: Chance,
    mutation: Chance,
    restart: u64,
    energy: Energy,
    params: Params,
}

impl<P: Breeding> Solver<P> for Ga {
    const KIND: &'static str = "ga";
    const ABOUT: &'static str = "a genetic algorithm";

    fn params() -> Vec<Param> {
        let selections = Kind::Choice(&["tournament", "rank", "roulette"]);
        let replacements = Kind::Choice(&["generational", "steady-state"]);
        let rate = || Kind::Float(0.0, 1.0);
        let restart = "evaluations without progress before a new population; 0 for never";
        let own = [
            Param::new("population", Kind::Int(2, 1_000_000), "individuals").default(100),
            Param::new("replacement", replacements, "all at once, or each child for the worst")
                .default("generational"),
            Param::new("elitism", Kind::Int(0, 1_000_000), "best individuals kept unchanged")
                .default(1)
                .when("replacement", &["generational"]),
            Param::new("selection", selections, "how parents are chosen").default("tournament"),
            Param::new("tournament", Kind::Int(1, 1_000_000), "entrants, drawn with replacement")
                .default(4)
                .when("selection", &["tournament"]),
            Param::new("crossover_rate", rate(), "the share of children with two parents")
                .default(0.9),
            Param::new("mutation_rate", rate(), "the share of children that are mutated")
                .default(1.0),
        ];
        let restart =
            Param::new("restart", Kind::Int(0, 1 << 50), restart).default(0).without("generations");
        let general = own.into_iter().chain(sampled::params()).chain([restart]);
        Param::merge(P::breeding_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let count = |key| params.count(key).unwrap_or(0) as usize;
        let chance = |key| Chance::new(params.number(key).unwrap_or(0.0));
        let (size, elitism) = (count("population"), count("elitism"));
        if elitism >= size {
            let message = format!("an elite of {elitism} leaves no room for children");
            return Err(Invalid::new("elitism", format!("{message}; keep it below {size}")));
        }
        let steady = params.text("replacement") == Some("steady-state");
        let energy = P::breeding_energy(params);
        if steady && energy == Energy::Sampled {
            let message = "simulated fitness scores whole generations; use \"generational\"";
            return Err(Invalid::new("replacement", message));
        }
        let selection = match params.text("selection") {
            Some("rank") => Selection::Rank,
            Some("roulette") => Selection::Roulette,
            _ => Selection::Tournament(count("tournament")),
        };
        Ok(Self {
            size,
            steady,
            selection,
            elitism,
            crossover: chance("crossover_rate"),
            mutation: chance("mutation_rate"),
            restart: params.count("restart").unwrap_or(0),
            energy,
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

    fn traits(&self) -> Traits {
        Traits { samples: self.energy == Energy::Sampled, ..Traits::default() }
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let mut breeder = problem.breeder(&self.params);
        if let Some(sampler) = problem.sampler(&self.params) {
            return sampled::evolve(self, problem, &mut breeder, sampler, trial);
        }
        while let Some(population) = Population::random(self, problem, &mut breeder, trial) {
            if self.steady {
                population.evolve_steadily(trial);
            } else {
                population.evolve_in_generations(trial);
            }
        }
    }
}
