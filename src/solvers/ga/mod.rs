//! A genetic algorithm (Holland, 1975).
//!
//! A population of genomes breeds: parents are picked with a bias towards the fitter, a crossover
//! mixes two into a child, a mutation changes it a little, and children replace older individuals.
//! They do so a whole generation at a time, one by one (Whitley, 1989), or as in `brood` and `duet`.
//! A problem may improve each child by local search, which makes it a memetic algorithm (Moscato,
//! 1989).
//!
//! One evaluation is one individual's fitness, or one step of the local search inside it.

mod brood;
mod duet;
mod history;
mod population;
mod sampled;
mod selection;

use population::Population;
use selection::Selection;

use crate::model::{Breeding, Energy, Invalid, Kind, Param, Params, Solver, Traits, Trial, Work};
use crate::rng::Chance;

/// The most genes in a population: beyond it, memory runs out before the first generation ends.
const MAX_GENES: usize = 1 << 28;

/// The replacements that pair the individuals by a rule of their own, and always cross them.
const PAIRED: &[&str] = &["brood", "duet"];

#[derive(Clone, Copy, PartialEq)]
enum Replacement {
    Generational,
    SteadyState,
    Brood,
    Duet,
}

/// A genetic algorithm, for a problem that offers [`Breeding`].
pub struct Ga {
    size: usize,
    replacement: Replacement,
    selection: Selection,
    elitism: usize,
    crossover: Chance,
    mutation: Chance,
    restart: u64,
    energy: Energy,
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
        let restart = "evaluations without progress before a new population; 0 for never";
        let own = [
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
        let restart =
            Param::new("restart", Kind::Int(0, 1 << 50), restart).default(0).without("generations");
        let general = own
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
        let (size, elitism) =
            (params.count("population").map_or(2, |size| size as usize), count("elitism"));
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
            Some("rank") => Selection::Rank,
            Some("roulette") => Selection::Roulette,
            _ => Selection::Tournament(count("tournament")),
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

    fn traits(&self) -> Traits {
        Traits {
            work: if self.energy == Energy::Sampled { Work::Samples } else { Work::Evaluations },
            records: self.records,
            ..Traits::default()
        }
    }

    fn solve(&self, problem: &P, trial: &mut Trial<'_, P>) {
        let mut breeder = problem.breeder(&self.params);
        if self.records {
            trial.recorder = history::recorder();
        }
        if let Some(sampler) = problem.sampler(&self.params) {
            return sampled::evolve(self, problem, &mut breeder, sampler, trial);
        }
        while let Some(population) = Population::random(self, problem, &mut breeder, trial) {
            match self.replacement {
                Replacement::Generational => population.evolve_in_generations(trial),
                Replacement::SteadyState => population.evolve_steadily(trial),
                Replacement::Duet => population.evolve_as_duet(trial),
                Replacement::Brood => {
                    population.evolve_in_broods(trial);
                    if self.params.text("converged") == Some("stop") {
                        return;
                    }
                }
            }
        }
    }
}
