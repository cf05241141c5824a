//! Tabu search's state and moves for the lizard puzzle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. The state is an order of the presses, and its cost is the number of steps never
//! landed on. A move exchanges two presses that are close together. The tabu attributes are the
//! places in the order: two places that have just changed are *tabu*, and may not be exchanged for
//! a while.

use crate::model::{Candidate, Candidates};
use crate::problems::lizard::ring::{Ring, advance};

/// The greatest distance in the order between two presses that a move exchanges.
const REACH: usize = 5;

/// An order of presses, with what is needed to evaluate a move quickly.
pub struct OrderPosition {
    steps: u32,
    /// The counter-clockwise distance of each switch.
    shifts: Vec<u32>,
    /// The switch of each press.
    pub presses: Vec<u32>,
    /// The step on which the lizard stands before each press, and at the end.
    positions: Vec<u32>,
    /// How often the lizard lands on each step. A start that is already lit counts as a landing.
    landings: Vec<u32>,
    pub cost: i64,
}

/// A move, given by the places in the order of the two presses that it exchanges.
#[derive(Clone, Copy)]
struct Exchange {
    first: usize,
    last: usize,
}

impl Exchange {
    /// Encodes the move as one number, which `of` decodes.
    fn choice(self) -> u32 {
        (self.first * REACH + self.last - self.first - 1) as u32
    }

    fn of(choice: u32) -> Self {
        let first = choice as usize / REACH;
        Self { first, last: first + choice as usize % REACH + 1 }
    }
}

/// Returns the number of possible exchanges in an order of `presses` presses.
pub fn exchange_count(presses: usize) -> u64 {
    (1..=REACH).map(|distance| presses.saturating_sub(distance) as u64).sum()
}

impl OrderPosition {
    pub fn new(ring: &Ring, presses: &[u32]) -> Self {
        let landed = ring.landings(presses).map(|step| step as u32);
        let positions: Vec<u32> = [0].into_iter().chain(landed).collect();
        let mut landings = vec![0; ring.steps];
        // The first position is the start, which is no landing unless it is lit.
        for &step in &positions[usize::from(!ring.start_lit)..] {
            landings[step as usize] += 1;
        }
        Self {
            steps: ring.steps as u32,
            shifts: ring.shifts(),
            presses: presses.to_vec(),
            cost: landings.iter().filter(|&&count| count == 0).count() as i64,
            positions,
            landings,
        }
    }

    /// Adds every exchange of two different switches to `candidates`.
    pub fn list_moves(&self, candidates: &mut Candidates<i64>) {
        for first in 0..self.presses.len() {
            for last in (first + 1..self.presses.len()).take(REACH) {
                if self.presses[first] != self.presses[last] {
                    let exchange = Exchange { first, last };
                    let (choice, delta) = (exchange.choice(), self.delta(exchange));
                    candidates.add(Candidate { choice, delta, brings: [first, last] });
                }
            }
        }
    }

    /// Returns the distance by which an exchange shifts the landings between its two presses. All
    /// other landings stay where they are.
    fn displacement(&self, Exchange { first, last }: Exchange) -> u32 {
        let shift = |place: usize| self.shifts[self.presses[place] as usize];
        (shift(last) + self.steps - shift(first)) % self.steps
    }

    /// Returns the change in cost that an exchange would make.
    fn delta(&self, exchange: Exchange) -> i64 {
        let vacated = &self.positions[exchange.first + 1..=exchange.last];
        let displacement = self.displacement(exchange);
        let mut reached = [0; REACH];
        for (new, &old) in reached.iter_mut().zip(vacated) {
            *new = advance(old, displacement, self.steps);
        }
        let reached = &reached[..vacated.len()];
        let count = |steps: &[u32], step: u32| steps.iter().filter(|&&other| other == step).count();
        let mut delta = 0;
        // A step may occur several times in these lists, and only its first occurrence counts.
        for (index, (&old, &new)) in vacated.iter().zip(reached).enumerate() {
            // A step loses its light if all its landings move away and none moves onto it.
            let goes_dark = self.landings[old as usize] as usize == count(vacated, old)
                && !reached.contains(&old);
            let lights_up = self.landings[new as usize] == 0;
            delta += i64::from(goes_dark && !vacated[..index].contains(&old));
            delta -= i64::from(lights_up && !reached[..index].contains(&new));
        }
        delta
    }

    /// Makes the exchange `choice`, and returns the two places that have changed.
    pub fn make_move(&mut self, choice: u32) -> [usize; 2] {
        let exchange @ Exchange { first, last } = Exchange::of(choice);
        let displacement = self.displacement(exchange);
        self.cost += self.delta(exchange);
        for step in &mut self.positions[first + 1..=last] {
            self.landings[*step as usize] -= 1;
            *step = advance(*step, displacement, self.steps);
            self.landings[*step as usize] += 1;
        }
        self.presses.swap(first, last);
        [first, last]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Params, Problem};
    use crate::problems::lizard::order::random_order;
    use crate::rng::Rng;

    #[test]
    fn the_kept_cost_is_that_of_the_whole_order_after_every_move() {
        let lit = Params::default().with("ring", 6).with("start_lit", true).with("left", "1x2 3x3");
        for params in [Params::default(), lit] {
            let params = params.with_defaults(&Ring::params());
            let ring = Ring::instances(&params, 0).unwrap().remove(0).into_problem();
            let mut rng = Rng::new(7);
            let mut position = OrderPosition::new(&ring, &random_order(&ring, &mut rng));
            for _ in 0..2_000 {
                let first = rng.below(ring.presses() - 1);
                let last = first + 1 + rng.below(REACH.min(ring.presses() - 1 - first));
                position.make_move(Exchange { first, last }.choice());
                assert_eq!(position.cost, ring.cost(&position.presses));
            }
        }
    }
}
