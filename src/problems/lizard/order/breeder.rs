//! Genetic operators and fitness on an order.

use super::random_order;
use crate::operators::sequence::{Moves, mapped_crossover, order_crossover, random_stretch};
use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::Rng;

/// Covers the distance of 64 presses on a ring of 64 steps.
const DISTANCES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Crossover {
    PartiallyMapped,
    Order,
}

pub struct Breeder {
    shifts: Vec<u32>,
    crossover: Crossover,
    moves: Moves,
    scratch: Vec<u32>,
    evaluator: Evaluator,
}

enum Evaluator {
    /// For up to 64 steps and switches: the shifts, and the bit of the step at each distance.
    Bits(Box<([u16; 64], [u64; DISTANCES])>),
    Marks(Vec<bool>),
}

impl Breeder {
    pub fn new(ring: &Ring, crossover: Crossover, moves: Moves) -> Self {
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
            Crossover::PartiallyMapped => mapped_crossover(parents, stretch, child),
            Crossover::Order => {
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
        let visited = match &mut self.evaluator {
            Evaluator::Bits(tables) => {
                let (shifts, bits) = &**tables;
                let (mut distance, mut visited) = (0, u64::from(ring.start_lit));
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
