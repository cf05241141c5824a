//! The genetic algorithm's operators and fitness for the order encoding of the lizard puzzle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A genome lists the switch of each press. The operators only rearrange it, so every
//! switch keeps its number of uses. The cost is the number of steps that the lizard never lands on.

use super::random_order;
use crate::operators::sequence::{Moves, mapped_crossover, order_crossover, random_stretch};
use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::Rng;

/// A bound on the total distance of 64 presses on a ring of 64 steps.
const DISTANCES: usize = 4096;

#[derive(Clone, Copy)]
pub enum PressCrossover {
    PartiallyMapped,
    Order,
}

pub struct OrderBreeder {
    /// The counter-clockwise distance of each switch.
    shifts: Vec<u32>,
    crossover: PressCrossover,
    /// The rearrangements from which a mutation is drawn.
    moves: Moves,
    scratch: Vec<u32>,
    evaluator: Evaluator,
}

/// The tables or the scratch space with which the visited steps are counted.
enum Evaluator {
    /// For up to 64 steps and switches, the visited steps are a bit set. The tables hold each
    /// switch's distance, and the bit of the step that each total distance leads to.
    Bits(Box<([u16; 64], [u64; DISTANCES])>),
    /// Larger rings have a flag for each step.
    Marks(Vec<bool>),
}

impl OrderBreeder {
    pub fn new(ring: &Ring, crossover: PressCrossover, moves: Moves) -> Self {
        let evaluator = if ring.steps <= 64 && ring.switches.len() <= 64 {
            let mut tables = Box::new(([0; 64], [0; DISTANCES]));
            for (slot, switch) in tables.0.iter_mut().zip(&ring.switches) {
                *slot = switch.shift as u16;
            }
            for (bit, step) in tables.1.iter_mut().zip((0..ring.steps).cycle()) {
                *bit = 1 << step;
            }
            Evaluator::Bits(tables)
        } else {
            Evaluator::Marks(vec![false; ring.steps])
        };
        Self { shifts: ring.shifts(), crossover, moves, scratch: Vec::new(), evaluator }
    }

    pub fn genome(ring: &Ring, rng: &mut Rng) -> Vec<u32> {
        random_order(ring, rng)
    }

    #[inline]
    pub fn cross(&mut self, parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
        let stretch = random_stretch(child.len(), rng);
        match self.crossover {
            PressCrossover::PartiallyMapped => mapped_crossover(parents, stretch, child),
            PressCrossover::Order => {
                order_crossover(parents, stretch, self.shifts.len(), child, &mut self.scratch);
            }
        }
    }

    #[inline]
    pub fn mutate(&self, genome: &mut [u32], rng: &mut Rng) {
        let (shape, stretch) = self.moves.draw(rng);
        shape.apply(&mut genome[stretch]);
    }

    #[inline]
    pub fn cost(&mut self, ring: &Ring, presses: &[u32]) -> i64 {
        // A lit start counts as visited, without a landing.
        let visited = match &mut self.evaluator {
            Evaluator::Bits(tables) => {
                let (shifts, bits) = &**tables;
                let (mut distance, mut visited) = (0, u64::from(ring.start_lit));
                // The remainders change nothing, but let the compiler drop the bounds checks.
                for &switch in presses {
                    distance += usize::from(shifts[switch as usize % 64]);
                    visited |= bits[distance % DISTANCES];
                }
                visited.count_ones() as usize
            }
            Evaluator::Marks(marks) => {
                marks.fill(false);
                marks[0] = ring.start_lit;
                let mut step = 0;
                for &switch in presses {
                    step = advance(step, self.shifts[switch as usize], ring.steps as u32);
                    marks[step as usize] = true;
                }
                marks.iter().map(|&mark| usize::from(mark)).sum()
            }
        };
        (ring.steps - visited) as i64
    }
}
