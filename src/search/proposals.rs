//! Where to look next: changes of the leading candidates, ranked by the model's optimistic bound
//! (Srinivas, Krause, Kakade and Seeger, 2010).

use super::model::{Belief, Model};
use super::{Dimension, Place, Space};
use crate::math::exp;
use crate::rng::Rng;
use crate::sorting::StableSort;

/// The model is searched by a small evolution: so many proposals in a generation, bred from so many
/// of the best so far. The first generation comes from the leaders.
const BROOD: usize = 48;
const PARENTS: usize = 6;
const GENERATIONS: usize = 4;
const LEADERS: usize = 10;
/// By how many deviations the model is optimistic, on average. It differs from round to round.
const BOLDNESS: f64 = 2.2;
/// This share of the rounds stays in a *niche*: around a good candidate that is far from all better
/// ones, and may stand at the foot of a higher peak.
const NICHE_SHARE: f64 = 0.2;
const NICHES: usize = 3;
/// By [`Model::distance`].
const NICHE_WIDTH: f64 = 0.5;

struct Proposal {
    place: Place,
    belief: Belief,
}

/// Those that the model finds promising for one round.
pub struct Proposals<'m> {
    all: Vec<Proposal>,
    model: &'m Model,
    boldness: f64,
}

impl<'m> Proposals<'m> {
    /// `standing` has the candidates from the best down, and is not empty.
    pub fn new(
        standing: &[&Place],
        model: &'m Model,
        space: &mut impl Space,
        rng: &mut Rng,
    ) -> Self {
        let boldness = BOLDNESS * (0.2 + 1.6 * rng.unit());
        let niche = (rng.unit() < NICHE_SHARE).then(|| pick_niche(standing, model, rng)).flatten();
        let leaders = if niche.is_some() { niche.as_slice() } else { standing };
        let leaders = &leaders[..leaders.len().min(LEADERS)];
        let breeder = Breeder { dimensions: space.dimensions().to_vec(), model };
        let mut all: Vec<Proposal> = Vec::new();
        for _ in 0..GENERATIONS {
            let parents = all.len().min(PARENTS);
            for number in 0..BROOD {
                let leader = |rng: &mut Rng| leaders[rng.below(leaders.len())];
                let coordinates = match parents {
                    0 if number % 4 == 0 && niche.is_none() => breeder.anywhere(rng),
                    0 => breeder.change(leader(rng), rng),
                    _ if number % 4 == 0 && niche.is_none() => {
                        let line = [leader(rng), leader(rng)];
                        breeder.shift(&all[rng.below(parents)].place, line, rng)
                    }
                    _ => breeder.change(&all[rng.below(parents)].place, rng),
                };
                let place = Place::of(&coordinates, space);
                if niche.is_none_or(|centre| are_near(centre, &place, model)) {
                    all.push(Proposal { belief: model.predict(&place.features), place });
                }
            }
            all.stable_sort_by(|a, b| {
                a.belief.bound(-boldness).total_cmp(&b.belief.bound(-boldness))
            });
        }
        Self { all, model, boldness }
    }

    /// Takes out the best one. Its neighbours lose some of their appeal, which was in part that
    /// nothing is known about them.
    pub fn take(&mut self) -> Option<Place> {
        let bound = |index: &usize| self.all[*index].belief.bound(-self.boldness);
        let best = (0..self.all.len()).min_by(|a, b| bound(a).total_cmp(&bound(b)))?;
        let taken = self.all.remove(best).place;
        for Proposal { place, belief } in &mut self.all {
            let distance = self.model.distance(&taken.features, &place.features);
            belief.deviation *= 1.0 - 0.5 / (1.0 + 100.0 * distance);
        }
        Some(taken)
    }
}

fn are_near(first: &Place, second: &Place, model: &Model) -> bool {
    model.distance(&first.features, &second.features) <= NICHE_WIDTH
}

/// The centre of any niche but that of the best candidate.
fn pick_niche<'p>(standing: &[&'p Place], model: &Model, rng: &mut Rng) -> Option<&'p Place> {
    let mut centres: Vec<&Place> = Vec::new();
    for &place in standing {
        if centres.len() <= NICHES && !centres.iter().any(|own| are_near(own, place, model)) {
            centres.push(place);
        }
    }
    (centres.len() > 1).then(|| centres[1 + rng.below(centres.len() - 1)])
}

/// Makes coordinates from places. A parameter without a value gets a random one, which counts if
/// the parameter that it depends on changes.
struct Breeder<'m> {
    dimensions: Vec<Dimension>,
    model: &'m Model,
}

impl Breeder<'_> {
    fn anywhere(&self, rng: &mut Rng) -> Vec<f64> {
        self.dimensions.iter().map(|_| rng.unit()).collect()
    }

    /// Changes one, some or most coordinates, by steps of any size from the finest to the coarsest.
    fn change(&self, place: &Place, rng: &mut Rng) -> Vec<f64> {
        let count = self.dimensions.len();
        let (surely, share) = (rng.below(count), [0.0, 0.25, 0.7][rng.below(3)]);
        let reach = exp(-5.0 * rng.unit());
        let coordinate = |index: usize| {
            let Some(own) = place.position[index] else { return rng.unit() };
            if index != surely && rng.unit() >= share {
                return own;
            }
            match self.dimensions[index] {
                Dimension::Choice(_) if index == surely || rng.unit() < reach => rng.unit(),
                Dimension::Choice(_) => own,
                Dimension::Ordered(levels) => {
                    let step = (reach / self.model.weights()[index].sqrt()).min(0.4);
                    let to_next_level = if index == surely { 0.7 / levels } else { 0.0 };
                    inside(own + step.max(to_next_level) * rng.normal(), rng)
                }
            }
        };
        (0..count).map(coordinate).collect()
    }

    /// Moves along the `line` between two leaders, which follows a valley that no axis does.
    fn shift(&self, place: &Place, line: [&Place; 2], rng: &mut Rng) -> Vec<f64> {
        let factor = 1.5 * rng.unit();
        let coordinate = |(index, dimension): (usize, &Dimension)| {
            let own = place.position[index].unwrap_or_else(|| rng.unit());
            match (dimension, line.map(|end| end.position[index])) {
                (Dimension::Ordered(_), [Some(from), Some(to)]) => {
                    inside(own + factor * (to - from), rng)
                }
                _ => own,
            }
        };
        self.dimensions.iter().enumerate().map(coordinate).collect()
    }
}

/// A step over the edge is mostly mirrored, as the model is always curious about corners. Some stop
/// right on it, where the best value may be.
fn inside(coordinate: f64, rng: &mut Rng) -> f64 {
    let mirrored = 1.0 - (1.0 - coordinate.abs()).abs();
    (if rng.unit() < 0.8 { mirrored } else { coordinate }).clamp(0.0, 1.0)
}
