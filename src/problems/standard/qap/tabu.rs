//! The moves of tabu search for the quadratic assignment problem, after robust tabu search
//! (Taillard, 1991). A move swaps the locations of two facilities. A tabu attribute is a facility
//! at a location, so a facility may not soon return to where it was. The delta (change in cost) of
//! every swap is kept in a table.

use super::Qap;
use super::layout::{QapLayout, RowDifference};
use crate::{Attributes, Candidate, Candidates, Param, Params, Rng, permutation};

/// The current assignment of a tabu search.
pub struct QapTabuPosition {
    layout: QapLayout,
    cost: i64,
    /// The delta of swapping the facilities `r < s` is at `r * size + s`, which is also the number
    /// of that move.
    deltas: Vec<f64>,
}

impl Attributes for Qap {
    type Position = QapTabuPosition;

    fn tabu_params() -> Vec<Param> {
        // `default_for` changes the default of one of the solver's parameters for this problem.
        vec![Param::default_for("patience", 8.0)]
    }

    fn attribute_count(&self) -> usize {
        self.size * self.size
    }

    fn random_solution(&self, rng: &mut Rng) -> Vec<u32> {
        permutation::random(self.size, rng)
    }

    fn position(&self, _: &Params, locations: &Vec<u32>) -> QapTabuPosition {
        let layout = QapLayout::new(self, locations.clone());
        let delta = |index: usize| match (index / self.size, index % self.size) {
            (r, s) if r < s => layout.delta(self, r, s) as f64,
            _ => 0.0,
        };
        let deltas = (0..self.size * self.size).map(delta).collect();
        QapTabuPosition { layout, cost: self.full_cost(locations), deltas }
    }

    fn solution_of(&self, position: &QapTabuPosition) -> Vec<u32> {
        position.layout.locations.clone()
    }

    fn cost_of(&self, position: &QapTabuPosition) -> i64 {
        position.cost
    }

    /// Charges an iteration for every swap, since it looks at the deltas of all of them.
    fn evaluations_per_iteration(&self) -> u64 {
        self.swaps() as u64
    }

    fn list_moves(
        &self,
        position: &QapTabuPosition,
        candidates: &mut Candidates<i64>,
        _: &mut Rng,
    ) {
        let locations = &position.layout.locations;
        // A swap whose delta exceeds `threshold`, that of the best allowed swap so far, is skipped.
        let mut threshold = f64::MAX;
        for (r, row) in position.deltas.chunks_exact(self.size).enumerate() {
            for (s, &delta) in row.iter().enumerate().skip(r + 1) {
                if delta <= threshold {
                    // The swap is tabu only while both of these attributes are forbidden.
                    let brings = [self.attribute(r, locations[s]), self.attribute(s, locations[r])];
                    let choice = (r * self.size + s) as u32;
                    candidates.add(Candidate { choice, delta: delta as i64, brings });
                    threshold = candidates.threshold().map_or(f64::MAX, |lowest| lowest as f64);
                }
            }
        }
    }

    fn make_move(&self, position: &mut QapTabuPosition, choice: u32) -> [usize; 2] {
        let QapTabuPosition { layout, cost, deltas } = position;
        let (r, s) = (choice as usize / self.size, choice as usize % self.size);
        let given_up = [r, s].map(|facility| self.attribute(facility, layout.locations[facility]));
        *cost += deltas[choice as usize] as i64;
        // For a swap of two other facilities, only the terms that involve `r` and `s` change, which
        // takes constant time for each swap (Taillard's update). The row differences must be those
        // from before the swap.
        for RowDifference { flows, distances } in layout.row_differences(self, r, s) {
            for (u, row) in deltas.chunks_exact_mut(self.size).enumerate() {
                let later = flows[u + 1..].iter().zip(&distances[u + 1..]);
                let (flow_u, distance_u) = (flows[u], distances[u]);
                for (delta, (flow, distance)) in row[u + 1..].iter_mut().zip(later) {
                    *delta += (flow_u - flow) * (distance_u - distance);
                }
            }
        }
        layout.swap(r, s);
        // The swaps that involve `r` or `s` are computed afresh.
        for moved in [r, s] {
            for other in (0..self.size).filter(|&other| other != moved) {
                let index = moved.min(other) * self.size + moved.max(other);
                deltas[index] = layout.delta(self, moved, other) as f64;
            }
        }
        given_up
    }

    /// Draws a tenure from 2 to `2 + 1.5 * size`. Cubing the draw makes most tenures short.
    fn tenure(&self, _: &QapTabuPosition, rng: &mut Rng) -> f64 {
        let draw = rng.unit();
        2.0 + 1.5 * self.size as f64 * draw * draw * draw
    }
}

impl Qap {
    fn attribute(&self, facility: usize, location: u32) -> usize {
        facility * self.size + location as usize
    }
}
