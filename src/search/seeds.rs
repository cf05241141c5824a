//! Finds out whether a solver's results depend on its seed, so that the parameter search spends
//! trials on repetitions only if they tell something. A *repeat* is a trial of a candidate (one
//! configuration) on an instance that it has had with another seed.

use std::collections::{HashMap, HashSet};

use super::TrialObservation;

/// Where results take fewer different values than this, as successes do, repeats agree by chance
/// and prove nothing.
const LEAST_VARIETY: usize = 5;
/// One equal repeat is enough if all candidates' results differ. The more of them tie, the more
/// repeats are needed, up to this many more. They are all needed once a trial has crashed, since a
/// crash that depends on the seed may leave the other results as they are.
const REPEATS_FOR_TIES: usize = 12;

#[derive(Default)]
pub struct SeedEffect {
    /// Whether some repeat has given another result.
    is_shown: bool,
    /// The first result of each pair of a candidate and an instance.
    results: HashMap<(usize, usize), Vec<u64>>,
    /// The different results on the first instance, and the number of its candidates.
    distinct: HashSet<Vec<u64>>,
    candidates: usize,
    has_crashes: bool,
    /// The number of repeats that have given the very same result.
    equal_repeats: usize,
}

impl SeedEffect {
    /// Adds the result of a trial, which has an observation for each goal.
    pub fn add(&mut self, candidate: usize, instance: usize, observations: &[TrialObservation]) {
        if self.is_shown {
            return;
        }
        let numbers = observations.iter().flat_map(|one| [one.badness, one.tie_break]);
        let result: Vec<u64> = numbers.map(f64::to_bits).collect();
        let has_value = observations.iter().all(|one| one.badness.is_finite());
        self.has_crashes |= observations.iter().any(|one| one.has_crashed);
        match self.results.insert((candidate, instance), result.clone()) {
            Some(earlier) if earlier != result => {
                *self = Self { is_shown: true, ..Self::default() }
            }
            Some(_) => self.equal_repeats += usize::from(has_value),
            None if instance == 0 && has_value => {
                self.candidates += 1;
                self.distinct.insert(result);
            }
            None => {}
        }
    }

    /// Whether a repeat has given another result.
    pub fn is_shown(&self) -> bool {
        self.is_shown
    }

    /// Whether some repeat has agreed though results are varied, and none has differed.
    pub fn is_unseen(&self) -> bool {
        self.equal_repeats > 0 && self.distinct.len() >= LEAST_VARIETY
    }

    /// Whether enough repeats have agreed, and none has differed, to go on without repetitions.
    pub fn seems_absent(&self) -> bool {
        let ties = self.candidates - if self.has_crashes { 0 } else { self.distinct.len() };
        self.is_unseen() && self.equal_repeats > REPEATS_FOR_TIES * ties / self.candidates
    }
}
