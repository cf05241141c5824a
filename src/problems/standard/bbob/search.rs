//! The moves of annealing ([`Neighbours`]) and the operators of the genetic algorithm
//! ([`Breeding`]) for the BBOB functions. Both work on a point's real coordinates, and keep them
//! within the bounds.

use super::{BOUNDS, Bbob};
use crate::{Breeding, Budget, Kind, Neighbours, Param, Params, Rng};

const WIDTH: f64 = *BOUNDS.end() - *BOUNDS.start();
/// The step size grows by this factor after a move that is no worse, and otherwise shrinks by its
/// fourth root. It thus settles where one move in five succeeds (Rechenberg, 1973).
const GROWTH: f64 = 1.2;
const SHORTEST_STEP: f64 = 1e-12;
/// The weight of the newest value in the moving average `typical_rise`.
const NEWEST_WEIGHT: f64 = 0.1;

/// The state of one annealing run.
pub struct BbobWalk {
    point: Vec<f64>,
    cost: f64,
    proposed: Vec<f64>,
    proposed_cost: f64,
    /// The standard deviation of a move in each coordinate.
    step: f64,
    is_adaptive: bool,
    /// An exponential moving average of the rise in cost over the proposed uphill moves.
    typical_rise: f64,
}

impl Neighbours for Bbob {
    type Walk = BbobWalk;

    fn walk_params() -> Vec<Param> {
        let help = "the step and the unit of temperature follow the search, or stay as they are";
        vec![
            Param::new("moves", Kind::Choice(&["adaptive", "fixed"]), help).default("adaptive"),
            Param::new(
                "step",
                Kind::Float(SHORTEST_STEP, 10.0),
                "the first step, as a share of the bounds",
            )
            .default(0.1),
            // `default_for` changes the default of one of the solver's parameters for this problem.
            Param::default_for("temperature", 0.3).when("moves", &["adaptive"]),
            Param::default_for("stages", 1000).when("moves", &["adaptive"]),
            Param::default_for("cooling", 0.995).when("moves", &["adaptive"]),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> BbobWalk {
        let point = self.random_point(rng);
        let cost = self.cost_at(&point);
        BbobWalk {
            proposed: point.clone(),
            point,
            cost,
            proposed_cost: cost,
            // The parameter is a share of the width of the bounds.
            step: WIDTH * params.number("step").unwrap_or(0.1),
            is_adaptive: params.text("moves") != Some("fixed"),
            typical_rise: 0.0,
        }
    }

    fn energy(&self, walk: &BbobWalk) -> f64 {
        walk.cost
    }

    /// Spares the annealer from summing up the changes in cost, which would drift by rounding.
    fn known_energy(&self, walk: &BbobWalk) -> Option<f64> {
        Some(walk.cost)
    }

    /// Returns the factor by which the annealer multiplies its temperature. If the walk is
    /// adaptive, it follows the recent uphill moves. Costs fall by many orders of magnitude, so no
    /// fixed unit would suit a whole run. The annealer asks only at the start of each stage, and
    /// `typical_rise` starts at 0, so the first stage accepts no uphill move.
    fn temperature_unit(&self, walk: &BbobWalk) -> f64 {
        if walk.is_adaptive { walk.typical_rise } else { 1.0 }
    }

    fn propose(&self, walk: &mut BbobWalk, rng: &mut Rng) -> f64 {
        for (new, old) in walk.proposed.iter_mut().zip(&walk.point) {
            *new = within_bounds(old + walk.step * rng.normal());
        }
        walk.proposed_cost = self.cost_at(&walk.proposed);
        walk.proposed_cost - walk.cost
    }

    /// Ends the move that was proposed last. The step adapts to whether the move was downhill, and
    /// not to whether it was accepted.
    fn settle(&self, walk: &mut BbobWalk, accepted: bool) {
        let rise = walk.proposed_cost - walk.cost;
        if walk.is_adaptive {
            let factor = if rise <= 0.0 { GROWTH } else { 1.0 / GROWTH.sqrt().sqrt() };
            walk.step = (factor * walk.step).clamp(SHORTEST_STEP, WIDTH);
        }
        if rise > 0.0 {
            walk.typical_rise += NEWEST_WEIGHT * (rise - walk.typical_rise);
        }
        if accepted {
            std::mem::swap(&mut walk.point, &mut walk.proposed);
            walk.cost = walk.proposed_cost;
        }
    }

    fn current(&self, walk: &BbobWalk) -> Vec<f64> {
        walk.point.clone()
    }
}

#[derive(Clone, Copy)]
pub enum BbobCrossover {
    /// The child lies on the line through its parents.
    Line,
    /// Each coordinate is drawn independently, between or near those of the parents.
    Blend,
    /// Each coordinate is copied from a random parent.
    Uniform,
}

impl Breeding for Bbob {
    type Gene = f64;
    type Breeder = BbobCrossover;

    fn breeding_params() -> Vec<Param> {
        let help =
            "a point in the box around the parents, one on their line, or a parent's coordinates";
        vec![
            Param::new("crossover", Kind::Choice(&["blend", "line", "uniform"]), help)
                .default("blend"),
            Param::default_for("replacement", "steady-state"),
            Param::default_for("population", 50),
            Param::default_for("tournament", 2),
            Param::default_for("mutation_rate", 0.5),
        ]
    }

    fn genome_length(&self) -> usize {
        self.dimension
    }

    fn breeder(&self, params: &Params) -> BbobCrossover {
        match params.text("crossover") {
            Some("line") => BbobCrossover::Line,
            Some("uniform") => BbobCrossover::Uniform,
            _ => BbobCrossover::Blend,
        }
    }

    fn genome(&self, _: &mut BbobCrossover, rng: &mut Rng) -> Vec<f64> {
        self.random_point(rng)
    }

    /// Fills `child`. With `Line` and `Blend`, it may lie beyond a parent by half the distance
    /// between the parents, as in BLX-0.5 (Eshelman and Schaffer, 1993).
    fn cross(
        &self,
        crossover: &mut BbobCrossover,
        [first, second]: [&[f64]; 2],
        child: &mut [f64],
        rng: &mut Rng,
    ) {
        // A share of 0 gives the first parent's coordinate, and a share of 1 the second's.
        let line_share = 2.0 * rng.unit() - 0.5;
        for ((new, from), to) in child.iter_mut().zip(first).zip(second) {
            let share = match crossover {
                BbobCrossover::Line => line_share,
                BbobCrossover::Blend => 2.0 * rng.unit() - 0.5,
                BbobCrossover::Uniform => rng.below(2) as f64,
            };
            *new = within_bounds(from + share * (to - from));
        }
    }

    /// Moves one coordinate by a normal step, whose scale is one of 16 powers of two. Those scales
    /// follow Mühlenbein and Schlierkamp-Voosen (1993).
    fn mutate(&self, _: &mut BbobCrossover, genome: &mut [f64], rng: &mut Rng) {
        let coordinate = &mut genome[rng.below(self.dimension)];
        let step = WIDTH / f64::from(2u32 << rng.below(16));
        *coordinate = within_bounds(*coordinate + step * rng.normal());
    }

    fn decode(&self, _: &mut BbobCrossover, genome: &[f64]) -> Vec<f64> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut BbobCrossover, genome: &[f64]) -> f64 {
        self.cost_at(genome)
    }
}

impl Bbob {
    fn random_point(&self, rng: &mut Rng) -> Vec<f64> {
        (0..self.dimension).map(|_| BOUNDS.start() + WIDTH * rng.unit()).collect()
    }
}

fn within_bounds(coordinate: f64) -> f64 {
    coordinate.clamp(*BOUNDS.start(), *BOUNDS.end())
}
