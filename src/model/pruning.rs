//! The rule by which a tuning stops, or *prunes*, a hopeless training.
//!
//! The search makes a [`PruningRule`] for a trial before it starts, from the curve of the best
//! trial so far. The trial's supervisor then applies it to each reported point. So whether and
//! where a trial is pruned depends only on the rule and on its own curve, and never on the clock.
//!
//! Curves are judged at *rungs*, the positions 1, 2, 4 and so on. A curve's *level* at a rung is
//! its best value up to its first point at or after the rung. Levels are negated where higher is
//! better.

use serde::{Deserialize, Serialize};

use super::metric::Direction;
use crate::math::ln;

/// No trial is pruned before this share of the best trial's length, where curves say little, or
/// after the second, where little is left to save.
const EARLIEST_SHARE: f64 = 1.0 / 32.0;
const LATEST_SHARE: f64 = 0.75;
/// A trial is allowed to gain this many times as much as the best trial did from the same rung on.
const GAIN_FACTOR: f64 = 2.0;
const MOST_RUNGS: usize = 60;

/// The levels of one curve.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CurveLevels {
    /// The level at each rung that the curve has reached.
    levels: Vec<f64>,
    /// The best value so far.
    best: Option<f64>,
    /// The farthest position.
    length: f64,
}

impl CurveLevels {
    /// `points` are pairs of a position and a value, in the order in which they were reported.
    pub fn of(points: &[(f64, f64)], direction: Direction) -> Self {
        let mut curve = Self::default();
        points.iter().for_each(|&(position, value)| curve.add(position, direction.badness(value)));
        curve
    }

    fn add(&mut self, position: f64, badness: f64) {
        let best = *self.best.insert(self.best.map_or(badness, |best| best.min(badness)));
        self.length = self.length.max(position);
        while self.levels.len() < MOST_RUNGS && position >= (1u64 << self.levels.len()) as f64 {
            self.levels.push(best);
        }
    }

    /// Returns the level at each rung that the curve has reached.
    pub fn levels(&self) -> &[f64] {
        &self.levels
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PruningRule {
    /// The name of the curve.
    pub curve: String,
    pub direction: Direction,
    /// The curve of the best trial so far on the same instance.
    pub rival: CurveLevels,
}

impl PruningRule {
    /// Adds a point to a running trial's `curve`, and returns whether the trial is now hopeless. It
    /// is if it would not reach the rival's best value by either of two generous forecasts: that it
    /// gains twice as much as the rival did from here, or that each further doubling of its
    /// position gains as much as the last one. The first spares a warm-up, and the second a slow
    /// starter. A value that is not finite counts as no gain.
    pub fn prunes_at(&self, curve: &mut CurveLevels, (position, value): (f64, f64)) -> bool {
        let (rungs_before, earlier) = (curve.levels.len(), curve.levels.last().copied());
        curve.add(
            position,
            if value.is_finite() { self.direction.badness(value) } else { f64::MAX },
        );
        let share = position / self.rival.length;
        if curve.levels.len() == rungs_before || !(EARLIEST_SHARE..=LATEST_SHARE).contains(&share) {
            return false;
        }
        let rung = curve.levels.len() - 1;
        let (Some(earlier), Some(rival_level), Some(target)) =
            (earlier, self.rival.levels.get(rung), self.rival.best)
        else {
            return false;
        };
        let level = curve.levels[rung];
        let by_rival = GAIN_FACTOR * (rival_level - target);
        let by_pace = (earlier - level) * ln(share) / ln(0.5);
        level - by_rival.max(by_pace) > target
    }
}

#[cfg(test)]
mod tests {
    use super::{CurveLevels, Direction, PruningRule};

    /// Returns the epoch, of 64, at which `curve` is pruned against `rival`.
    fn pruned_at(rival: fn(f64) -> f64, curve: fn(f64) -> f64) -> Option<u8> {
        let at = |epoch: u8, curve: fn(f64) -> f64| (f64::from(epoch), curve(epoch.into()));
        let points = Vec::from_iter((1..=64).map(|epoch| at(epoch, rival)));
        let rival = CurveLevels::of(&points, Direction::Lower);
        let rule = PruningRule { curve: "loss".into(), direction: Direction::Lower, rival };
        let mut levels = CurveLevels::default();
        (1..=64).find(|&epoch| rule.prunes_at(&mut levels, at(epoch, curve)))
    }

    #[test]
    fn only_a_curve_that_cannot_catch_up_is_pruned() {
        let quick = |epoch: f64| 10.0 + 8.0 / epoch;
        assert_eq!(pruned_at(quick, quick), None);
        assert_eq!(pruned_at(quick, |_| 50.0), Some(2));
        assert_eq!(pruned_at(quick, |_| f64::NAN), Some(2));
        // At epoch 16 it is 1.5 behind the target of 10.125, and two more doublings would give 1.
        assert_eq!(pruned_at(quick, |epoch| 11.125 + 8.0 / epoch), Some(16));
        // This one is far behind for most of its way, but gains 8 with each doubling.
        assert_eq!(pruned_at(quick, |epoch| 57.0 - 8.0 * libm::log2(epoch)), None);
        // Nothing is judged during a warm-up that the rival has had too.
        let warming = |epoch: f64| if epoch < 20.0 { 50.0 } else { 10.0 };
        assert_eq!(pruned_at(warming, |_| 55.0), Some(32));
    }
}
