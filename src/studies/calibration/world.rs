//! Simulates solvers for the calibration study. A [`World`] describes an experiment, and draws its
//! trials as one *cell* for each solver.
//!
//! A trial has three independent normal scores, of which lower is better. They become a log-normal
//! number of evaluations (a success if it is within the budget), a skewed whole-number cost, and a
//! normal `ev` (expected value), of which higher is better.

use std::f64::consts::TAU;

use crate::analysis::dataset::{Cell, Dataset, NO_SEED, ProblemData};
use crate::analysis::{ProblemAnalysis, analyse};
use crate::experiment::AnalysisSettings;
use crate::math::{exp, ln, pow};
use crate::model::{Metric, Status};
use crate::rng::Rng;

pub const BUDGET: f64 = 1_000.0;

/// The design of a simulated experiment, and the truth about its solvers.
#[derive(Clone, Copy)]
pub struct World {
    pub solvers: usize,
    pub instances: usize,
    pub repetitions: usize,
    /// The first solver's repetitions, if it has fewer.
    pub first_repetitions: Option<usize>,
    /// Whether the trials carry seeds, and so can be paired.
    pub seeded: bool,
    /// The number of the first seed. As in a real run, each instance has seeds of its own.
    pub first_seed: u32,
    /// The correlation of two solvers' scores on one seed.
    pub correlation: f64,
    /// The standard deviation of the instances' scores. That of a trial's own noise is 1.
    pub difficulty: f64,
    /// The standard deviation of how well an instance suits one solver, as a share of `difficulty`.
    pub suitability: f64,
    /// How far the median score lies below the budget's: 0 gives 50% success, 1.28 gives 90%.
    pub ease: f64,
    /// How much lower, and so better, the first solver's scores are.
    pub advantage: f64,
    /// Whether half of all trials have a time limit, at a uniform point of the budget.
    pub timeouts: bool,
    /// The chance that a trial crashes.
    pub crashes: f64,
    /// The share of the trials that are simply absent.
    pub absences: f64,
    /// If not zero, costs are log-normal, in units that differ by up to this many powers of ten.
    pub decades: f64,
    /// Whether evaluations are recorded.
    pub counted: bool,
}

pub const PAIRED: World = World {
    solvers: 2,
    instances: 1,
    repetitions: 30,
    first_repetitions: None,
    seeded: true,
    first_seed: 0,
    correlation: 0.0,
    difficulty: 0.0,
    suitability: 0.25,
    ease: 0.0,
    advantage: 0.0,
    timeouts: false,
    crashes: 0.0,
    absences: 0.0,
    decades: 0.0,
    counted: true,
};
pub const UNPAIRED: World = World { seeded: false, ..PAIRED };
pub const INSTANCES: World = World { instances: 20, repetitions: 5, difficulty: 2.0, ..PAIRED };
pub const UNEVEN: World =
    World { instances: 50, repetitions: 8, first_repetitions: Some(1), crashes: 0.03, ..INSTANCES };

/// Draws three independent standard normal numbers, by the Box-Muller method.
pub fn normals(rng: &mut Rng) -> [f64; 3] {
    let mut pair = || {
        let radius = (-2.0 * ln(1.0 - rng.unit())).sqrt();
        let (sine, cosine) = libm::sincos(TAU * rng.unit());
        [radius * sine, radius * cosine]
    };
    let ([a, b], [c, _]) = (pair(), pair());
    [a, b, c]
}

impl World {
    pub fn problem(&self, rng: &mut Rng) -> ProblemData {
        let mut cells: Vec<Cell> = (0..self.solvers).map(empty_cell).collect();
        // These weights mix the noise of the seed with the solver's own so that the variance is 1.
        let (common, separate) = (self.correlation.sqrt(), (1.0 - self.correlation).sqrt());
        for instance in 0..self.instances as u32 {
            let hardness = normals(rng);
            let cost_unit = (self.decades > 0.0).then(|| pow(10.0, self.decades * rng.unit()));
            let seed_noise: Vec<_> = (0..self.repetitions).map(|_| normals(rng)).collect();
            for (solver, cell) in cells.iter_mut().enumerate() {
                let suitability = normals(rng);
                let (advantage, repetitions) = match solver {
                    0 => (self.advantage, self.first_repetitions.unwrap_or(self.repetitions)),
                    _ => (0.0, self.repetitions),
                };
                let first_seed = self.first_seed + instance * self.repetitions as u32;
                for (seed, shared) in (first_seed..).zip(&seed_noise[..repetitions]) {
                    if self.absences > 0.0 && rng.unit() < self.absences {
                        continue;
                    }
                    let noise = normals(rng);
                    let scores = std::array::from_fn(|k| {
                        let level =
                            self.difficulty * (hardness[k] + self.suitability * suitability[k]);
                        level + common * shared[k] + separate * noise[k] - advantage - self.ease
                    });
                    cell.instances.push(instance);
                    cell.seeds.push(if self.seeded { seed } else { NO_SEED });
                    self.record(cell, scores, cost_unit, rng);
                }
            }
        }
        ProblemData {
            has_success: true,
            measures: vec![Metric::lower("cost"), Metric::higher("ev").by_mean().sampled()],
            cells,
            ..ProblemData::default()
        }
    }

    /// Adds the trial with these three scores to `cell`. `cost_unit` is the instance's unit of
    /// cost, if any.
    fn record(
        &self,
        cell: &mut Cell,
        [effort, cost, ev]: [f64; 3],
        cost_unit: Option<f64>,
        rng: &mut Rng,
    ) {
        let needed = (BUDGET * exp(effort)).ceil();
        // The clock stops at up to twice the budget, so it matters in half of the trials.
        let clock = if self.timeouts { (2.0 * BUDGET * rng.unit()).ceil() } else { BUDGET };
        let limit = clock.min(BUDGET);
        let status = match needed <= limit {
            _ if rng.unit() < self.crashes => Status::Failed,
            true => Status::Solved,
            false if limit < BUDGET => Status::Timeout,
            false => Status::Exhausted,
        };
        let unless_crashed = |value: f64| if status == Status::Failed { f64::NAN } else { value };
        cell.statuses.push(status);
        cell.evaluations.push(if self.counted {
            unless_crashed(needed.min(limit))
        } else {
            f64::NAN
        });
        // Like a count of conflicts: often zero, with many ties and a tail to the right.
        let count = (2.0 * cost + 2.0).max(0.0).floor();
        cell.values[0]
            .push(unless_crashed(cost_unit.map_or(count, |cost_unit| cost_unit * exp(cost / 4.0))));
        cell.values[1].push(unless_crashed(-ev));
    }

    pub fn analysed(&self, rng: &mut Rng) -> ProblemAnalysis {
        analysed(self.problem(rng), AnalysisSettings::default())
    }
}

pub fn empty_cell(solver: usize) -> Cell {
    Cell {
        label: format!("s{solver}"),
        solver: format!("s{solver}"),
        budget: Some(BUDGET),
        values: vec![Vec::new(); 2],
        blocks: vec![Vec::new(); 2],
        ..Cell::default()
    }
}

pub fn analysed(problem: ProblemData, settings: AnalysisSettings) -> ProblemAnalysis {
    analyse(Dataset { problems: vec![problem], settings, ..Dataset::default() }).problems.remove(0)
}
