//! Varies configurations at random, for the evolutionary search in `proposals`. A [`SearchPoint`]
//! is a configuration, with a coordinate from 0 to 1 for each parameter that applies in it.

use super::model::GaussianProcess;
use super::{Dimension, SearchPoint};
use crate::math::exp;
use crate::rng::Rng;

/// Makes new coordinates by varying a configuration. A parameter that does not apply there gets a
/// random coordinate, which matters if the change makes the parameter apply.
pub struct PointMutator<'m> {
    pub dimensions: Vec<Dimension>,
    pub model: &'m GaussianProcess,
}

impl PointMutator<'_> {
    pub fn random_coordinates(&self, rng: &mut Rng) -> Vec<f64> {
        self.dimensions.iter().map(|_| rng.unit()).collect()
    }

    /// Changes one, some or most coordinates, by steps of any size from the finest to the coarsest.
    pub fn change(&self, point: &SearchPoint, rng: &mut Rng) -> Vec<f64> {
        let count = self.dimensions.len();
        // Coordinate `forced` is always varied, and each other one with `change_chance`.
        let (forced, change_chance) = (rng.below(count), [0.0, 0.25, 0.7][rng.below(3)]);
        // The size of the change is log-uniform, from about 0.007 to 1.
        let reach = exp(-5.0 * rng.unit());
        let coordinate = |index: usize| {
            let Some(current) = point.position[index] else { return rng.unit() };
            if index != forced && rng.unit() >= change_chance {
                return current;
            }
            match self.dimensions[index] {
                Dimension::Choice(_) if index == forced || rng.unit() < reach => rng.unit(),
                Dimension::Choice(_) => current,
                Dimension::Ordered(levels) => {
                    // A parameter that matters more to the model gets shorter steps. But the forced
                    // one needs a step that can reach its next value, or rounding would undo it.
                    let step = (reach / self.model.weights()[index].sqrt()).min(0.4);
                    let to_next_level = if index == forced { 0.7 / levels } else { 0.0 };
                    into_range(current + step.max(to_next_level) * rng.normal(), rng)
                }
            }
        };
        (0..count).map(coordinate).collect()
    }

    /// Moves `point` parallel to the `line` between two leaders. That can follow a valley which no
    /// axis follows.
    pub fn shift(&self, point: &SearchPoint, line: [&SearchPoint; 2], rng: &mut Rng) -> Vec<f64> {
        let factor = 1.5 * rng.unit();
        let coordinate = |(index, dimension): (usize, &Dimension)| {
            let current = point.position[index].unwrap_or_else(|| rng.unit());
            match (dimension, line.map(|end| end.position[index])) {
                (Dimension::Ordered(_), [Some(from), Some(to)]) => {
                    into_range(current + factor * (to - from), rng)
                }
                _ => current,
            }
        };
        self.dimensions.iter().enumerate().map(coordinate).collect()
    }
}

/// Brings a coordinate back into the range from 0 to 1. Usually it is reflected at the edge,
/// because the model's high uncertainty in the corners already draws proposals there. Sometimes it
/// is clamped, because the best value may lie on the edge.
fn into_range(coordinate: f64, rng: &mut Rng) -> f64 {
    let mirrored = 1.0 - (1.0 - coordinate.abs()).abs();
    (if rng.unit() < 0.7 { mirrored } else { coordinate }).clamp(0.0, 1.0)
}
