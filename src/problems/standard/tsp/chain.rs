//! Chained local optimisation for the TSP (Martin, Otto and Felten, 1991), which is annealing with
//! `moves = "chained"`.
//!
//! A *chain* begins with a *kick*, a random exchange of two segments, and goes on with a descent.
//! The annealer accepts or rejects the chain as a whole. It thus moves from one local optimum to
//! another, and can change the order of clusters, which single moves cannot do at a temperature
//! that is low enough for the cities within them.
//!
//! One evaluation of the budget is a kick, or one city that the descent examines.

use super::Tsp;
use super::descent::{Descent, Reach};
use super::moves::TourMove;
use super::tour::{Tour, Way};
use crate::Rng;

/// A kick cuts the tour at a random city, and at two others that are so many steps between near
/// cities away from it.
const KICK_STEPS: usize = 6;

pub struct Chain {
    descent: Descent,
    /// Whether the first descent is over. It has no kick, and each of its moves counts at once.
    has_kicked: bool,
    /// The change in length since the last decision.
    delta: i64,
}

impl Chain {
    pub fn new(tour: &mut Tour) -> Self {
        tour.keep_changes();
        Self { descent: Descent::new(tour, Reach::Surrounding), has_kicked: false, delta: 0 }
    }

    /// Does the work of one evaluation. Returns the change in length if a decision is now due, and
    /// otherwise zero.
    pub fn step(&mut self, tsp: &Tsp, tour: &mut Tour, rng: &mut Rng) -> i64 {
        let chosen = if self.descent.is_finished() {
            self.has_kicked = true;
            kick(tsp, tour, rng)
        } else {
            self.descent.examine_next(tsp, tour)
        };
        if let Some(chosen) = chosen {
            self.descent.make(chosen, tour);
            self.delta += chosen.delta;
        }
        if self.awaits_decision() { self.delta } else { 0 }
    }

    pub fn awaits_decision(&self) -> bool {
        !self.has_kicked || self.descent.is_finished()
    }

    /// Keeps or undoes the chain, if it has ended.
    pub fn settle(&mut self, tour: &mut Tour, accepted: bool) {
        if self.awaits_decision() {
            if !accepted {
                tour.undo_changes();
            }
            tour.keep_changes();
            self.delta = 0;
        }
    }
}

fn kick(tsp: &Tsp, tour: &Tour, rng: &mut Rng) -> Option<TourMove> {
    let city = rng.below(tsp.cities) as u32;
    let step = |from: u32, rng: &mut Rng| {
        let candidates = Reach::Surrounding.candidates(tsp, from);
        candidates[rng.below(candidates.len())].city
    };
    let mut cuts = [(); 2].map(|()| (0..KICK_STEPS).fold(city, |from, _| step(from, rng)));
    let start = tour.beside(city, Way::Forward);
    cuts.sort_unstable_by_key(|&cut| tour.steps(start, cut));
    TourMove::exchange(tsp, tour, [city, cuts[0], cuts[1]])
}
