//! Declares the keys of a `[budget]` table, and turns their values into the limits of a trial.
//!
//! A budget's keys are kept among a solver's parameters, with the prefix `budget.`. Which of them
//! apply depends on the solver: one that does not count evaluations has no limit on them.

use crate::model::{Budget, BudgetUse, Kind, Param, Params, Samples, SolverTraits};
use crate::registry::Registry;

const DEFAULT_EVALUATIONS: i64 = 100_000;
pub const EVALUATIONS: &str = "budget.evaluations";
/// The key in `evaluations = { per_size = n }`, which allows n evaluations for each unit of an
/// instance's size.
pub const PER_SIZE: &str = "per_size";
pub const SECONDS: &str = "budget.seconds";
pub const CPU_SECONDS: &str = "budget.cpu_seconds";
/// The digest of a tuning's rule of pruning. No experiment file can set this key.
pub const PRUNING: &str = "budget.pruning";
/// The largest count that result files hold exactly, as an `f64` has 53 significant bits.
pub const MOST: i64 = 1 << 53;
pub const COUNT: Kind = Kind::Int(1, MOST);

fn evaluations() -> Param {
    let help = "evaluations in a trial, or { per_size = n } (100,000 if no other limit applies)";
    Param::new(EVALUATIONS, COUNT, help)
}

fn samples(samples: Samples) -> Param {
    Param::new(samples.budget_key, COUNT, samples.help)
}

fn seconds() -> Param {
    Param::new(SECONDS, Kind::Float(1e-6, 1e9), "wall time for a search")
}

fn cpu_seconds() -> Param {
    Param::new(CPU_SECONDS, Kind::Float(1e-6, 1e9), "processor time, of all a trial's processes")
}

/// Declares every key that a budget may have. Each noisy problem adds a key for its *samples*, the
/// random draws on which it judges a solution, such as hands of blackjack.
pub fn budget_params(registry: &Registry) -> Vec<Param> {
    let sampled = registry.problems.iter().filter_map(|problem| problem.samples).map(samples);
    let times = [seconds(), cpu_seconds()];
    // This drops a key that an earlier problem has already added.
    Param::reachable([evaluations()].into_iter().chain(sampled).chain(times).collect())
}

/// Declares the keys that limit a solver with `traits`, on a problem with `problem_samples`.
pub fn applicable_params(traits: SolverTraits, problem_samples: Option<Samples>) -> Vec<Param> {
    let keys = [
        traits.counts_evaluations().then(evaluations),
        problem_samples.filter(|_| traits.budget_use == BudgetUse::Samples).map(samples),
        traits.is_timed().then(seconds),
        traits.is_timed().then(cpu_seconds),
    ];
    keys.into_iter().flatten().collect()
}

/// Reads the limits from `params`. A solver that needs a limit and has none gets the default number
/// of evaluations, which is then also added to `params`.
pub fn limits_or_default(
    params: &mut Params,
    traits: SolverTraits,
    problem_samples: Option<Samples>,
) -> Budget {
    let mut budget = Budget {
        evaluations: params.count(EVALUATIONS),
        samples: problem_samples.and_then(|samples| params.count(samples.budget_key)),
        seconds: params.number(SECONDS),
        cpu_seconds: params.number(CPU_SECONDS),
    };
    // A budget `per_size` is a limit too, but is no plain count and so is not in `budget`.
    let has_limit = budget != Budget::default() || params.get(EVALUATIONS).is_some();
    if traits.needs_limit() && !has_limit {
        params.set(EVALUATIONS, DEFAULT_EVALUATIONS.into());
        budget.evaluations = params.count(EVALUATIONS);
    }
    budget
}
