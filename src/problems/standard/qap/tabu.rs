//! Robust tabu search (Taillard, 1991). An attribute is a facility at a location, and the deltas of
//! all swaps are kept in a table.

use super::Qap;
use super::layout::{Contrast, Layout};
use crate::{Attributes, Candidate, Candidates, Param, Params, Rng, permutation};

pub struct Position {
    layout: Layout,
    cost: i64,
    /// That of `r` and `s` stands at `r * size + s`, for `r` below `s`.
    deltas: Vec<f64>,
}

impl Attributes for Qap {
    type Position = Position;

    fn tabu_params() -> Vec<Param> {
        vec![Param::default_for("patience", 8.0)]
    }

    fn attribute_count(&self) -> usize {
        self.size * self.size
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<u32> {
        permutation::random(self.size, rng)
    }

    fn position(&self, _: &Params, locations: &Vec<u32>) -> Position {
        let layout = Layout::new(self, locations.clone());
        let delta = |place: usize| match (place / self.size, place % self.size) {
            (r, s) if r < s => layout.delta(self, r, s) as f64,
            _ => 0.0,
        };
        let deltas = (0..self.size * self.size).map(delta).collect();
        Position { layout, cost: self.total(locations), deltas }
    }

    fn solution_of(&self, position: &Position) -> Vec<u32> {
        position.layout.locations.clone()
    }

    fn cost_of(&self, position: &Position) -> i64 {
        position.cost
    }

    fn evaluations_per_iteration(&self) -> u64 {
        self.swaps() as u64
    }

    fn list_moves(&self, position: &Position, candidates: &mut Candidates<i64>, _: &mut Rng) {
        let locations = &position.layout.locations;
        let mut threshold = f64::MAX;
        for (r, row) in position.deltas.chunks_exact(self.size).enumerate() {
            for (s, &delta) in row.iter().enumerate().skip(r + 1) {
                if delta <= threshold {
                    let brings = [self.attribute(r, locations[s]), self.attribute(s, locations[r])];
                    let choice = (r * self.size + s) as u32;
                    candidates.add(Candidate { choice, delta: delta as i64, brings });
                    threshold = candidates.threshold().map_or(f64::MAX, |own| own as f64);
                }
            }
        }
    }

    fn make_move(&self, position: &mut Position, choice: u32) -> [usize; 2] {
        let Position { layout, cost, deltas } = position;
        let (r, s) = (choice as usize / self.size, choice as usize % self.size);
        let given_up = [r, s].map(|facility| self.attribute(facility, layout.locations[facility]));
        *cost += deltas[choice as usize] as i64;
        // The delta of two other facilities changes only in what they have to do with these two.
        for Contrast { flows, distances } in layout.contrasts(self, r, s) {
            for (u, row) in deltas.chunks_exact_mut(self.size).enumerate() {
                let later = flows[u + 1..].iter().zip(&distances[u + 1..]);
                let (own_flow, own_distance) = (flows[u], distances[u]);
                for (delta, (flow, distance)) in row[u + 1..].iter_mut().zip(later) {
                    *delta += (own_flow - flow) * (own_distance - distance);
                }
            }
        }
        layout.swap(r, s);
        for moved in [r, s] {
            for other in (0..self.size).filter(|&other| other != moved) {
                let place = moved.min(other) * self.size + moved.max(other);
                deltas[place] = layout.delta(self, moved, other) as f64;
            }
        }
        given_up
    }

    /// Mostly short, now and then long.
    fn tenure(&self, _: &Position, rng: &mut Rng) -> f64 {
        let draw = rng.unit();
        2.0 + 1.5 * self.size as f64 * draw * draw * draw
    }
}

impl Qap {
    fn attribute(&self, facility: usize, location: u32) -> usize {
        facility * self.size + location as usize
    }
}
