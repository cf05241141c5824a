//! The moves of annealing: two facilities swap their locations.

use super::Qap;
use super::layout::{Layout, Pair};
use crate::{Budget, Kind, Neighbours, Param, Params, Rng, permutation};

/// The swaps from which the unit of temperature is worked out.
const SAMPLED_SWAPS: usize = 200;

pub struct Walk {
    layout: Layout,
    pair: Pair,
    draws_pairs: bool,
    rounds: Option<u64>,
    temperature_unit: f64,
}

impl Neighbours for Qap {
    type Walk = Walk;

    fn walk_params() -> Vec<Param> {
        let moves = Kind::Choice(&["in-turn", "random"]);
        vec![
            Param::new("moves", moves, "the order in which swaps are proposed").default("in-turn"),
            Param::new(
                "rounds",
                Kind::IntOr(1, 1 << 30, "all"),
                "a run tries each swap at least so often, or takes the whole budget",
            )
            .default(1_500),
            Param::default_for("temperature", 1.6),
            Param::default_for("cooling", 0.978),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> Walk {
        Walk {
            layout: Layout::new(self, permutation::random(self.size, rng)),
            pair: Pair::FIRST,
            rounds: params.count("rounds"),
            draws_pairs: params.text("moves") == Some("random"),
            temperature_unit: self.typical_delta() / (self.size as f64).sqrt(),
        }
    }

    fn temperature_unit(&self, walk: &Walk) -> f64 {
        walk.temperature_unit
    }

    fn enough_moves(&self, walk: &Walk) -> Option<u64> {
        Some(walk.rounds? * self.swaps() as u64)
    }

    #[inline]
    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> i64 {
        walk.pair =
            if walk.draws_pairs { self.random_pair(rng) } else { walk.pair.next(self.size) };
        walk.layout.delta(self, walk.pair.low, walk.pair.high)
    }

    #[inline]
    fn settle(&self, walk: &mut Walk, accepted: bool) {
        if accepted {
            walk.layout.swap(walk.pair.low, walk.pair.high);
        }
    }

    fn current(&self, walk: &Walk) -> Vec<u32> {
        walk.layout.locations.clone()
    }
}

impl Qap {
    fn random_pair(&self, rng: &mut Rng) -> Pair {
        let one = rng.below(self.size);
        let other = (one + 1 + rng.below(self.size - 1)) % self.size;
        Pair { low: one.min(other), high: one.max(other) }
    }

    /// The mean size of a delta along a random walk. It is a property of the instance, so its
    /// stream is fixed.
    fn typical_delta(&self) -> f64 {
        let rng = &mut Rng::new(0);
        let mut layout = Layout::new(self, permutation::random(self.size, rng));
        let mut sum = 0.0;
        for _ in 0..SAMPLED_SWAPS {
            let Pair { low, high } = self.random_pair(rng);
            sum += layout.delta(self, low, high).abs() as f64;
            layout.swap(low, high);
        }
        (sum / SAMPLED_SWAPS as f64).max(1.0)
    }
}
