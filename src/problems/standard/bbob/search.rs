//! The moves of annealing, and the operators of the genetic algorithm.

use super::{BOUNDS, Bbob};
use crate::{Breeding, Budget, Kind, Neighbours, Param, Params, Rng};

const WIDTH: f64 = *BOUNDS.end() - *BOUNDS.start();
/// A step grows by this factor after a gain, and shrinks by its fourth root otherwise, so that one
/// move in five gains (Rechenberg, 1973).
const GROWTH: f64 = 1.2;
const SHORTEST_STEP: f64 = 1e-12;
/// The share of the typical rise that each new one makes up.
const RENEWAL: f64 = 0.1;

pub struct Walk {
    point: Vec<f64>,
    cost: f64,
    proposed: Vec<f64>,
    proposed_cost: f64,
    step: f64,
    is_adaptive: bool,
    /// Of the recent moves uphill.
    typical_rise: f64,
}

impl Neighbours for Bbob {
    type Walk = Walk;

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
            Param::default_for("temperature", 0.3).when("moves", &["adaptive"]),
            Param::default_for("stages", 1000).when("moves", &["adaptive"]),
            Param::default_for("cooling", 0.995).when("moves", &["adaptive"]),
        ]
    }

    fn walk(&self, params: &Params, _: Budget, rng: &mut Rng) -> Walk {
        let point = self.random_point(rng);
        let cost = self.cost_at(&point);
        Walk {
            proposed: point.clone(),
            point,
            cost,
            proposed_cost: cost,
            step: WIDTH * params.number("step").unwrap_or(0.1),
            is_adaptive: params.text("moves") != Some("fixed"),
            typical_rise: 0.0,
        }
    }

    fn energy(&self, walk: &Walk) -> f64 {
        walk.cost
    }

    fn known_energy(&self, walk: &Walk) -> Option<f64> {
        Some(walk.cost)
    }

    /// Costs fall by many orders of magnitude, so no fixed unit would do.
    fn temperature_unit(&self, walk: &Walk) -> f64 {
        if walk.is_adaptive { walk.typical_rise } else { 1.0 }
    }

    fn propose(&self, walk: &mut Walk, rng: &mut Rng) -> f64 {
        for (new, old) in walk.proposed.iter_mut().zip(&walk.point) {
            *new = within_bounds(old + walk.step * rng.normal());
        }
        walk.proposed_cost = self.cost_at(&walk.proposed);
        walk.proposed_cost - walk.cost
    }

    fn settle(&self, walk: &mut Walk, accepted: bool) {
        let rise = walk.proposed_cost - walk.cost;
        if walk.is_adaptive {
            let factor = if rise <= 0.0 { GROWTH } else { 1.0 / GROWTH.sqrt().sqrt() };
            walk.step = (factor * walk.step).clamp(SHORTEST_STEP, WIDTH);
        }
        if rise > 0.0 {
            walk.typical_rise += RENEWAL * (rise - walk.typical_rise);
        }
        if accepted {
            std::mem::swap(&mut walk.point, &mut walk.proposed);
            walk.cost = walk.proposed_cost;
        }
    }

    fn current(&self, walk: &Walk) -> Vec<f64> {
        walk.point.clone()
    }
}

#[derive(Clone, Copy)]
pub enum Crossover {
    Line,
    Blend,
    Uniform,
}

impl Breeding for Bbob {
    type Gene = f64;
    type Breeder = Crossover;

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

    fn breeder(&self, params: &Params) -> Crossover {
        match params.text("crossover") {
            Some("line") => Crossover::Line,
            Some("uniform") => Crossover::Uniform,
            _ => Crossover::Blend,
        }
    }

    fn genome(&self, _: &mut Crossover, rng: &mut Rng) -> Vec<f64> {
        self.random_point(rng)
    }

    /// A child may lie beyond a parent by half their distance (Eshelman and Schaffer, 1993).
    fn cross(
        &self,
        crossover: &mut Crossover,
        [first, second]: [&[f64]; 2],
        child: &mut [f64],
        rng: &mut Rng,
    ) {
        let common = 2.0 * rng.unit() - 0.5;
        for ((new, own), other) in child.iter_mut().zip(first).zip(second) {
            let share = match crossover {
                Crossover::Line => common,
                Crossover::Blend => 2.0 * rng.unit() - 0.5,
                Crossover::Uniform => rng.below(2) as f64,
            };
            *new = within_bounds(own + share * (other - own));
        }
    }

    /// One coordinate takes a step of any order of magnitude (Mühlenbein and Schlierkamp-Voosen, 1993).
    fn mutate(&self, _: &mut Crossover, genome: &mut [f64], rng: &mut Rng) {
        let coordinate = &mut genome[rng.below(self.dimension)];
        let step = WIDTH / f64::from(2u32 << rng.below(16));
        *coordinate = within_bounds(*coordinate + step * rng.normal());
    }

    fn decode(&self, _: &mut Crossover, genome: &[f64]) -> Vec<f64> {
        genome.to_vec()
    }

    fn fitness(&self, _: &mut Crossover, genome: &[f64]) -> f64 {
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
