//! Simulated annealing (Kirkpatrick, Gelatt and Vecchi, 1983).
//!
//! One solution changes by random moves. A move that makes it no worse is always accepted, and one
//! that raises its energy by d is accepted with the probability exp(-d / T), the rule of Metropolis
//! and others (1953). The temperature T falls in stages, unless the schedule is constant. A *run*
//! is one such cooling from a new start, and a trial (one seeded call of the solver) makes runs
//! until its budget is spent.
//!
//! The problem supplies the moves and the current state, which is called a *walk*. Its [`Energy`]
//! says whether the *deltas*, the changes in energy, measure the cost, a proxy for the cost, or a
//! noisy estimate from samples. One evaluation is one proposed move, or the solution that starts a
//! run.

use crate::math::exp;
use crate::model::{
    BudgetUse, Cost, Energy, Invalid, Kind, Neighbours, Param, Params, Recorder, Solver,
    SolverTraits, Stage, Trial,
};
use crate::rng::{Chance, Rng};

/// A sum of floating-point deltas may be off by this share of the largest energy in the run.
const DRIFT: f64 = 1e-9;
/// With `record = true`, a run is measured about this many times, and at least once in each stage.
const RECORDED_INTERVALS: u64 = 100;

#[derive(Clone, Copy)]
enum CoolingSchedule {
    Geometric { cooling: f64 },
    Linear,
    Constant,
}

/// Simulated annealing, for a problem that has [`Neighbours`].
pub struct Annealing {
    temperature: f64,
    schedule: CoolingSchedule,
    stages: u64,
    /// The evaluations in one run, or 0 to derive that from the budget and the problem.
    restart: u64,
    energy: Energy,
    /// Whether the temperature and the acceptance rate are recorded over time.
    records: bool,
    params: Params,
}

impl<P: Neighbours> Solver<P> for Annealing {
    const KIND: &'static str = "annealing";
    const ABOUT: &'static str = "simulated annealing with delta evaluation";

    fn params() -> Vec<Param> {
        let schedules = Kind::Choice(&["geometric", "linear", "constant"]);
        let general = [
            Param::new("temperature", Kind::Float(0.0, 1e12), "the starting temperature")
                .default(1.0),
            Param::new("schedule", schedules, "how the temperature falls").default("geometric"),
            Param::new("cooling", Kind::Float(0.0, 1.0), "the factor from one stage to the next")
                .default(0.95)
                .when("schedule", &["geometric"]),
            Param::new("stages", Kind::Int(1, 1_000_000), "temperatures in one run")
                .default(100)
                .when("schedule", &["geometric", "linear"]),
            Param::new(
                "restart",
                Kind::Int(0, 1 << 50),
                "evaluations in a run; 0 for no such limit",
            )
            .default(0),
            Param::record("keep the temperature and the acceptance rate"),
        ];
        Param::merge(P::walk_params(), general)
    }

    fn new(params: &Params) -> Result<Self, Invalid> {
        let schedule = match (params.number("cooling"), params.text("schedule")) {
            (_, Some("linear")) => CoolingSchedule::Linear,
            (Some(cooling), Some("geometric")) => CoolingSchedule::Geometric { cooling },
            _ => CoolingSchedule::Constant,
        };
        Ok(Self {
            // Where the temperature is "auto", the problem supplies all of it as the unit.
            temperature: params.number("temperature").unwrap_or(1.0),
            schedule,
            stages: params.count("stages").unwrap_or(1),
            restart: params.count("restart").unwrap_or(0),
            energy: P::walk_energy(params),
            records: params.flag("record"),
            params: params.clone(),
        })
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
        let budget = trial.budget();
        if self.records {
            trial.recorder = Recorder::new("evaluations", &["temperature", "acceptance_rate"]);
        }
        let mut open_length = P::FIRST_OPEN_LENGTH;
        while trial.spend() {
            let walk = problem.walk(&self.params, budget, &mut trial.rng);
            let samples = problem.samples_per_move(&walk);
            // There is no such limit if moves draw no samples.
            let affordable_moves = budget.samples.and_then(|limit| limit.checked_div(samples));
            // The starting solution is one more evaluation, and draws no samples.
            let evaluation_limits = [budget.evaluations, affordable_moves.map(|moves| moves + 1)];
            let length = match self.restart {
                // The budget is split into equal runs that are long enough for the problem.
                0 => {
                    match (
                        evaluation_limits.into_iter().flatten().min(),
                        problem.enough_moves(&walk),
                    ) {
                        (Some(all), Some(enough)) => all / (all / enough.max(1)).max(1),
                        (None, Some(enough)) => open_length.min(enough.max(1)),
                        (all, None) => all.unwrap_or(open_length),
                    }
                }
                restart => restart,
            };
            open_length = open_length.saturating_mul(2);
            // The starting solution has taken the run's first evaluation.
            self.anneal(problem, walk, length - 1, trial);
            // A run with sampled energy replaces the previous run's answer, since the two cannot be
            // compared. So no run starts that the budget would cut short.
            let spent = trial.evaluations();
            let fits = evaluation_limits.into_iter().flatten().all(|limit| spent + length <= limit);
            if self.energy == Energy::Sampled && !fits {
                return;
            }
        }
    }
}

impl Annealing {
    /// Makes one run of at most `moves` proposals, starting from `walk`.
    fn anneal<P: Neighbours>(
        &self,
        problem: &P,
        mut walk: P::Walk,
        moves: u64,
        trial: &mut Trial<'_, P>,
    ) {
        let sampled = self.energy == Energy::Sampled;
        let samples = problem.samples_per_move(&walk);
        let mut energy = if sampled { P::Cost::default() } else { problem.energy(&walk) };
        let mut lowest = energy;
        let mut largest_magnitude = energy.to_f64().abs();
        self.report(problem, &walk, energy, trial);
        let mut temperature = self.temperature;
        let stages = self.stages.min(moves);
        let longest_interval =
            if self.records { moves.div_ceil(RECORDED_INTERVALS) } else { moves };
        'cooling: for stage in 0..stages {
            let metropolis = Metropolis::new(temperature * problem.temperature_unit(&walk));
            // The moves are split evenly, and the first stages take the remainder.
            let mut moves_left = moves / stages + u64::from(stage < moves % stages);
            let affordable = trial.evaluations_left().min(moves_left);
            problem.begin_stage(
                &mut walk,
                Stage { temperature, moves: affordable, moves_in_run: moves },
            );
            while moves_left > 0 {
                let (interval, mut acceptances) = (moves_left.min(longest_interval), 0u64);
                for _ in 0..interval {
                    if !(if sampled { trial.spend_samples(1, samples) } else { trial.spend() }) {
                        self.report_sampled(problem, &walk, trial);
                        break 'cooling;
                    }
                    let delta = problem.propose(&mut walk, &mut trial.rng);
                    let accepted = problem
                        .was_accepted(&walk)
                        .unwrap_or_else(|| metropolis.accepts(delta, &mut trial.rng));
                    problem.settle(&mut walk, accepted);
                    if accepted {
                        acceptances += 1;
                        energy = problem.known_energy(&walk).unwrap_or(energy + delta);
                        // Only floating-point deltas drift, so only they need this measure.
                        if delta.whole().is_none() {
                            largest_magnitude = largest_magnitude.max(energy.to_f64().abs());
                        }
                        if energy < lowest && !sampled {
                            lowest = energy;
                            self.report(problem, &walk, energy, trial);
                        }
                    }
                }
                moves_left -= interval;
                if self.records && trial.recorder.tick().is_some() {
                    let temperature = problem.actual_temperature(&walk).unwrap_or(temperature);
                    let values = [temperature, acceptances as f64 / interval as f64];
                    trial.recorder.add(trial.evaluations() as f64, &values);
                }
            }
            self.report_sampled(problem, &walk, trial);
            temperature = match self.schedule {
                CoolingSchedule::Geometric { cooling } => temperature * cooling,
                CoolingSchedule::Linear => {
                    self.temperature * (1.0 - (stage + 1) as f64 / stages as f64)
                }
                CoolingSchedule::Constant => temperature,
            };
        }
        // The reported cost may be a sum of floating-point deltas. The trial replaces it by the
        // true cost if the two differ only by rounding.
        if self.energy == Energy::Cost && energy.whole().is_none() {
            trial.correct_drift(DRIFT * largest_magnitude);
        }
    }

    /// Reports the walk's current solution to the trial. The trial keeps it if it is the best so
    /// far, and always if the energy is sampled.
    fn report<P: Neighbours>(
        &self,
        problem: &P,
        walk: &P::Walk,
        energy: P::Cost,
        trial: &mut Trial<'_, P>,
    ) {
        match self.energy {
            Energy::Cost => trial.offer(energy, || problem.current(walk)),
            Energy::Proxy => {
                let solution = problem.current(walk);
                trial.offer(problem.cost(&solution), || solution);
            }
            Energy::Sampled => trial.recommend(problem.current(walk)),
        }
    }

    /// Makes the current solution the trial's answer if the energy is sampled. Under noise, the
    /// solution with the lowest measured energy would merely be the luckiest.
    fn report_sampled<P: Neighbours>(&self, problem: &P, walk: &P::Walk, trial: &mut Trial<'_, P>) {
        if self.energy == Energy::Sampled {
            trial.recommend(problem.current(walk));
        }
    }
}

/// The Metropolis rule at one temperature.
struct Metropolis {
    temperature: f64,
    /// `1 / temperature`.
    inverse_temperature: f64,
    /// The probability of accepting each integer delta from 0 to 15.
    chances: [Chance; 16],
}

impl Metropolis {
    fn new(temperature: f64) -> Self {
        let factor = exp(-1.0 / temperature);
        let mut probability = 1.0;
        let chances = std::array::from_fn(|_| {
            let chance = Chance::new(probability);
            probability *= factor;
            chance
        });
        Self { temperature, inverse_temperature: 1.0 / temperature, chances }
    }

    #[inline]
    fn accepts<C: Cost>(&self, delta: C, rng: &mut Rng) -> bool {
        match delta.whole() {
            Some(delta) if delta < 16 => self.chances[delta.max(0) as usize].happens(rng),
            _ => delta <= C::default() || self.allows(delta.to_f64(), rng.unit()),
        }
    }

    /// Returns whether `draw` is below exp(-rise / temperature). The first terms of the Taylor
    /// series reject most moves without calling `exp`. A margin for rounding ensures that the
    /// answer is always the one that `exp` would give.
    #[inline]
    fn allows(&self, rise: f64, draw: f64) -> bool {
        let x = rise * self.inverse_temperature;
        // The series is a lower bound on exp(x), so a product above 1 puts `draw` above exp(-x).
        let is_far_above = draw * (1.0 + x * (1.0 + x * (0.5 + x * (1.0 / 6.0)))) > 1.000_001;
        !is_far_above && draw < exp(-rise / self.temperature)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn acceptance_follows_the_boltzmann_factor() {
        let rng = &mut Rng::new(5);
        let metropolis = Metropolis::new(2.0);
        let whole = (0..100_000).filter(|_| metropolis.accepts(3i64, rng)).count();
        let real = (0..100_000).filter(|_| metropolis.accepts(3.0, rng)).count();
        // exp(-1.5) is 0.2231; the bounds are four standard errors away.
        assert!((21_780..22_840).contains(&whole) && (21_780..22_840).contains(&real));
        let frozen = Metropolis::new(0.0);
        assert!(frozen.accepts(0i64, rng) && frozen.accepts(-1.0, rng));
        assert!(!frozen.accepts(1i64, rng) && !frozen.accepts(1e-9, rng));
    }
}
