//! Proposes new candidates (configurations of a solver) for one round of the parameter search. A
//! small evolutionary search varies the leading candidates, and ranks the variants by the lower
//! confidence bound of a Gaussian process (Srinivas, Krause, Kakade and Seeger, 2010). Lower scores
//! are better. No trial is run here: only the model is evaluated.
//!
//! A [`SearchPoint`] is a configuration, with a coordinate from 0 to 1 for each parameter that
//! applies in it.

use super::model::{Belief, GaussianProcess};
use super::{CandidateSpace, Dimension, SearchPoint};
use crate::math::exp;
use crate::rng::Rng;
use crate::sorting::StableSort;

/// The number of proposals in each generation of the evolutionary search.
const GENERATION_SIZE: usize = 48;
/// Each generation after the first is bred from this many of the best proposals so far.
const PARENTS: usize = 6;
const GENERATIONS: usize = 4;
/// The first generation is bred from this many of the best candidates, the *leaders*. In a niche,
/// its centre is the only leader.
const LEADERS: usize = 10;
/// The confidence bound lies this many standard deviations below the mean, on average. The number
/// is drawn anew for each round.
const EXPLORATION: f64 = 2.2;
/// The share of rounds that stay in a *niche*: the surroundings of a good candidate that is far
/// from the better niches, and may be near a better optimum.
const NICHE_SHARE: f64 = 0.2;
/// The most niches besides that of the best candidate.
const NICHES: usize = 3;
/// The radius of a niche, as [`GaussianProcess::distance`] measures it.
const NICHE_WIDTH: f64 = 0.5;

struct Proposal {
    point: SearchPoint,
    belief: Belief,
}

/// The proposals of one round that have not been taken yet.
pub struct Proposals<'m> {
    all: Vec<Proposal>,
    model: &'m GaussianProcess,
    /// How many standard deviations this round's bound lies below the mean.
    exploration: f64,
}

impl<'m> Proposals<'m> {
    /// Runs the evolutionary search. `ranked` lists the candidates, the best first, and must not be
    /// empty.
    pub fn new(
        ranked: &[&SearchPoint],
        model: &'m GaussianProcess,
        space: &mut impl CandidateSpace,
        rng: &mut Rng,
    ) -> Self {
        let exploration = EXPLORATION * (0.2 + 1.6 * rng.unit());
        let niche = (rng.unit() < NICHE_SHARE).then(|| pick_niche(ranked, model, rng)).flatten();
        let leaders = if niche.is_some() { niche.as_slice() } else { ranked };
        let leaders = &leaders[..leaders.len().min(LEADERS)];
        let mutator = PointMutator { dimensions: space.dimensions().to_vec(), model };
        let mut all: Vec<Proposal> = Vec::new();
        for _ in 0..GENERATIONS {
            let parent_count = all.len().min(PARENTS);
            for number in 0..GENERATION_SIZE {
                let leader = |rng: &mut Rng| leaders[rng.below(leaders.len())];
                // Outside a niche, every fourth proposal is a wide jump: to a random point while
                // there are no parents yet, and later along the line between two leaders.
                let coordinates = match parent_count {
                    0 if number % 4 == 0 && niche.is_none() => mutator.random_coordinates(rng),
                    0 => mutator.change(leader(rng), rng),
                    _ if number % 4 == 0 && niche.is_none() => {
                        let line = [leader(rng), leader(rng)];
                        mutator.shift(&all[rng.below(parent_count)].point, line, rng)
                    }
                    _ => mutator.change(&all[rng.below(parent_count)].point, rng),
                };
                let point = SearchPoint::of(&coordinates, space);
                if niche.is_none_or(|centre| are_near(centre, &point, model)) {
                    all.push(Proposal { belief: model.predict(&point.features), point });
                }
            }
            all.stable_sort_by(|a, b| {
                a.belief.bound(-exploration).total_cmp(&b.belief.bound(-exploration))
            });
        }
        Self { all, model, exploration }
    }

    /// Removes and returns the proposal with the lowest bound. It also shrinks the uncertainty of
    /// the proposals nearby, since trying this one will tell something about them.
    pub fn take(&mut self) -> Option<SearchPoint> {
        let bound = |index: &usize| self.all[*index].belief.bound(-self.exploration);
        let best = (0..self.all.len()).min_by(|a, b| bound(a).total_cmp(&bound(b)))?;
        let taken = self.all.remove(best).point;
        for Proposal { point, belief } in &mut self.all {
            let distance = self.model.distance(&taken.features, &point.features);
            // This halves the deviation at a distance of 0, and fades quickly farther away.
            belief.deviation *= 1.0 - 0.5 / (1.0 + 100.0 * distance);
        }
        Some(taken)
    }
}

fn are_near(first: &SearchPoint, second: &SearchPoint, model: &GaussianProcess) -> bool {
    model.distance(&first.features, &second.features) <= NICHE_WIDTH
}

/// Returns the centre of a random niche other than the best candidate's, if there is one.
fn pick_niche<'p>(
    ranked: &[&'p SearchPoint],
    model: &GaussianProcess,
    rng: &mut Rng,
) -> Option<&'p SearchPoint> {
    let mut centres: Vec<&SearchPoint> = Vec::new();
    for &point in ranked {
        if centres.len() <= NICHES && !centres.iter().any(|centre| are_near(centre, point, model)) {
            centres.push(point);
        }
    }
    (centres.len() > 1).then(|| centres[1 + rng.below(centres.len() - 1)])
}

/// Makes new coordinates by varying a configuration. A parameter that does not apply there gets a
/// random coordinate, which matters if the change makes the parameter apply.
struct PointMutator<'m> {
    dimensions: Vec<Dimension>,
    model: &'m GaussianProcess,
}

impl PointMutator<'_> {
    fn random_coordinates(&self, rng: &mut Rng) -> Vec<f64> {
        self.dimensions.iter().map(|_| rng.unit()).collect()
    }

    /// Changes one, some or most coordinates, by steps of any size from the finest to the coarsest.
    fn change(&self, point: &SearchPoint, rng: &mut Rng) -> Vec<f64> {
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
    fn shift(&self, point: &SearchPoint, line: [&SearchPoint; 2], rng: &mut Rng) -> Vec<f64> {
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
    (if rng.unit() < 0.8 { mirrored } else { coordinate }).clamp(0.0, 1.0)
}
