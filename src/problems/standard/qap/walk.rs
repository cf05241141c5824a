//! The moves of annealing for the quadratic assignment problem. A move swaps the locations of two
//! facilities, and its *delta* is the change in cost.

use super::Qap;
use super::layout::{FacilityPair, QapLayout};
use crate::{Budget, Kind, Neighbours, Param, Params, Rng, permutation};

/// The number of random swaps from which the unit of temperature is estimated.
const SAMPLED_SWAPS: usize = 200;

/// The state of one annealing run.
pub struct QapWalk {
    layout: QapLayout,
    /// The swap that was proposed last.
    pair: FacilityPair,
    /// Whether swaps are drawn at random, and not taken in turn.
    draws_pairs: bool,
    /// How many times a run should try each swap, or `None` if one run takes the whole budget.
    tries_per_swap: Option<u64>,
    /// The factor by which the annealer multiplies its temperature, so that one setting suits
    /// instances of any scale.
    temperature_unit: f64,
}

impl Neighbours for Qap {
    type Walk = QapWalk;

    fn walk_params() -> Vec<Param> {
        let moves = Kind::Choice(&["in-turn", "random"]);
        vec![
            Param::new("moves", moves, "the order in which swaps are proposed").default("in-turn"),
            Param::new(
                "rounds",
                Kind::IntOr(1, 1 << 30, "all"),
                "the fewest times that a run tries each swap; \"all\" for a single run",
            )
            .default(1_500),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("temperature", 1.6),
            Param::default_for("cooling", 0.978),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> QapWalk {
        QapWalk {
            layout: QapLayout::new(self, permutation::random(self.size, rng)),
            pair: FacilityPair::FIRST,
            tries_per_swap: params.count("rounds"),
            draws_pairs: params.text("moves") == Some("random"),
            temperature_unit: self.typical_delta() / (self.size as f64).sqrt(),
        }
    }

    fn temperature_unit(&self, walk: &QapWalk) -> f64 {
        walk.temperature_unit
    }

    /// Returns the least length of a run. The annealer splits a longer budget into several runs.
    fn enough_moves(&self, walk: &QapWalk) -> Option<u64> {
        Some(walk.tries_per_swap? * self.swaps() as u64)
    }

    #[inline]
    fn propose(&self, walk: &mut QapWalk, rng: &mut Rng) -> i64 {
        walk.pair =
            if walk.draws_pairs { self.random_pair(rng) } else { walk.pair.next(self.size) };
        walk.layout.delta(self, walk.pair.low, walk.pair.high)
    }

    #[inline]
    fn settle(&self, walk: &mut QapWalk, accepted: bool) {
        if accepted {
            walk.layout.swap(walk.pair.low, walk.pair.high);
        }
    }

    fn current(&self, walk: &QapWalk) -> Vec<u32> {
        walk.layout.locations.clone()
    }
}

impl Qap {
    fn random_pair(&self, rng: &mut Rng) -> FacilityPair {
        let one = rng.below(self.size);
        // The offset is from 1 to `size - 1`, so the two facilities differ.
        let other = (one + 1 + rng.below(self.size - 1)) % self.size;
        FacilityPair { low: one.min(other), high: one.max(other) }
    }

    /// Returns the mean magnitude of a delta along a random walk, but at least 1. This is a
    /// property of the instance, so the seed is fixed.
    fn typical_delta(&self) -> f64 {
        let rng = &mut Rng::new(0);
        let mut layout = QapLayout::new(self, permutation::random(self.size, rng));
        let mut sum = 0.0;
        for _ in 0..SAMPLED_SWAPS {
            let FacilityPair { low, high } = self.random_pair(rng);
            sum += layout.delta(self, low, high).abs() as f64;
            layout.swap(low, high);
        }
        (sum / SAMPLED_SWAPS as f64).max(1.0)
    }
}
