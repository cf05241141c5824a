//! argmin's annealer at a constant temperature: swap, reverse or rotate within 8 places.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, State};
use argmin::solver::simulatedannealing::{Anneal, SATempFunc, SimulatedAnnealing};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::ring::Ring;

struct Puzzle {
    ring: Ring,
    rng: RefCell<Xoshiro256PlusPlus>,
}

impl CostFunction for Puzzle {
    type Param = Vec<u8>;
    type Output = f64;

    fn cost(&self, presses: &Vec<u8>) -> Result<f64, Error> {
        Ok(self.ring.cost(presses).into())
    }
}

impl Anneal for Puzzle {
    type Param = Vec<u8>;
    type Output = Vec<u8>;
    type Float = f64;

    fn anneal(&self, presses: &Vec<u8>, _: f64) -> Result<Vec<u8>, Error> {
        let (mut presses, mut rng) = (presses.clone(), self.rng.borrow_mut());
        let length = rng.random_range(2..=8);
        let start = rng.random_range(0..=presses.len() - length);
        let stretch = &mut presses[start..start + length];
        match rng.random_range(0..4) {
            0 => stretch.swap(0, length - 1),
            1 => stretch.reverse(),
            2 => stretch.rotate_left(1),
            _ => stretch.rotate_right(1),
        }
        Ok(presses)
    }
}

pub fn moves(ring: Ring) -> u64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut presses = ring.presses();
    presses.shuffle(&mut rng);
    let solver = SimulatedAnnealing::new_with_rng(0.2, Xoshiro256PlusPlus::seed_from_u64(2))
        .unwrap()
        .with_temp_func(SATempFunc::Exponential(1.0));
    let executor = Executor::new(Puzzle { ring, rng: RefCell::new(rng) }, solver);
    let result = executor.configure(|state| state.param(presses).max_iters(3_000_000)).run();
    result.unwrap().state().get_iter()
}
