//! An order as tabu search sees it. A move exchanges two presses that are close together, and an
//! attribute is a place in the order: one that has just changed is left alone for a while.

use crate::model::{Candidate, Candidates};
use crate::problems::lizard::ring::{Ring, advance};

/// The furthest that a move carries a press.
const REACH: usize = 5;

pub struct Position {
    steps: u32,
    shifts: Vec<u32>,
    pub presses: Vec<u32>,
    /// Where the lizard stands before each press, and at the end.
    stands: Vec<u32>,
    /// How often it lands on each step.
    landings: Vec<u32>,
    pub cost: i64,
}

/// The places of the two presses.
#[derive(Clone, Copy)]
struct Exchange {
    first: usize,
    last: usize,
}

impl Exchange {
    fn choice(self) -> u32 {
        (self.first * REACH + self.last - self.first - 1) as u32
    }

    fn of(choice: u32) -> Self {
        let first = choice as usize / REACH;
        Self { first, last: first + choice as usize % REACH + 1 }
    }
}

/// How many exchanges an order of `presses` has.
pub fn exchange_count(presses: usize) -> u64 {
    (1..=REACH).map(|distance| presses.saturating_sub(distance) as u64).sum()
}

impl Position {
    pub fn new(ring: &Ring, presses: &[u32]) -> Self {
        let landed = ring.landings(presses).map(|step| step as u32);
        let stands: Vec<u32> = [0].into_iter().chain(landed).collect();
        let mut landings = vec![0; ring.steps];
        for &step in &stands[usize::from(!ring.start_lit)..] {
            landings[step as usize] += 1;
        }
        Self {
            steps: ring.steps as u32,
            shifts: ring.shifts(),
            presses: presses.to_vec(),
            cost: landings.iter().filter(|&&count| count == 0).count() as i64,
            stands,
            landings,
        }
    }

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

    /// The landings between the two presses all turn by this many steps; the others stay.
    fn turn(&self, Exchange { first, last }: Exchange) -> u32 {
        let shift = |place: usize| self.shifts[self.presses[place] as usize];
        (shift(last) + self.steps - shift(first)) % self.steps
    }

    fn delta(&self, exchange: Exchange) -> i64 {
        let left = &self.stands[exchange.first + 1..=exchange.last];
        let turn = self.turn(exchange);
        let mut reached = [0; REACH];
        for (new, &old) in reached.iter_mut().zip(left) {
            *new = advance(old, turn, self.steps);
        }
        let reached = &reached[..left.len()];
        let count = |steps: &[u32], step: u32| steps.iter().filter(|&&own| own == step).count();
        let mut delta = 0;
        // Each step counts once, where it first comes.
        for (index, (&old, &new)) in left.iter().zip(reached).enumerate() {
            let goes_dark =
                self.landings[old as usize] as usize == count(left, old) && !reached.contains(&old);
            let lights_up = self.landings[new as usize] == 0;
            delta += i64::from(goes_dark && !left[..index].contains(&old));
            delta -= i64::from(lights_up && !reached[..index].contains(&new));
        }
        delta
    }

    /// Returns the places that have changed.
    pub fn make_move(&mut self, choice: u32) -> [usize; 2] {
        let exchange @ Exchange { first, last } = Exchange::of(choice);
        let turn = self.turn(exchange);
        self.cost += self.delta(exchange);
        for step in &mut self.stands[first + 1..=last] {
            self.landings[*step as usize] -= 1;
            *step = advance(*step, turn, self.steps);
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
            let mut position = Position::new(&ring, &random_order(&ring, &mut rng));
            for _ in 0..2_000 {
                let first = rng.below(ring.presses() - 1);
                let last = first + 1 + rng.below(REACH.min(ring.presses() - 1 - first));
                position.make_move(Exchange { first, last }.choice());
                assert_eq!(position.cost, ring.cost(&position.presses));
            }
        }
    }
}
