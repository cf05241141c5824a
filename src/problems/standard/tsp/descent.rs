//! First-improvement local search for the TSP. It makes moves between near cities while they
//! shorten the tour: 2-opt and Or-opt on a symmetric instance, and the exchange of two segments on
//! an asymmetric one. The genetic algorithm, branch and bound and chained annealing use it.
//!
//! A city is examined again only after one of its edges has changed (the "don't look bits" of
//! Bentley, 1992).

use std::collections::VecDeque;

use super::Tsp;
use super::moves::{LONGEST_SEGMENT, TourMove};
use super::nearest::Neighbour;
use super::tour::{Tour, Way};

/// The number of cities that are tried as a city's new neighbour.
const NEIGHBOURS: usize = 10;

/// Which moves a descent tries.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// Those that join a city to one of its nearest.
    Nearest,
    /// Those that join a city to a near one in any direction, which links the clusters of a map.
    /// Segments of any length are exchanged on a symmetric instance too.
    Surrounding,
}

impl Reach {
    #[inline]
    pub fn candidates(self, tsp: &Tsp, city: u32) -> &[Neighbour] {
        match self {
            Self::Nearest => tsp.nearest().to(city, NEIGHBOURS),
            Self::Surrounding => tsp.surrounding().to(city, NEIGHBOURS),
        }
    }
}

/// The cities that a descent has yet to examine.
pub struct Descent {
    reach: Reach,
    waiting: VecDeque<u32>,
    is_waiting: Vec<bool>,
}

impl Descent {
    /// Starts a descent that examines all cities of `tour`.
    pub fn new(tour: &Tour, reach: Reach) -> Self {
        let waiting = tour.order.iter().copied().collect();
        Self { reach, waiting, is_waiting: vec![true; tour.order.len()] }
    }

    pub fn is_finished(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Examines the next city, and returns a move that shortens the tour there, if there is one.
    #[inline]
    pub fn examine_next(&mut self, tsp: &Tsp, tour: &Tour) -> Option<TourMove> {
        let city = self.waiting.pop_front()?;
        self.is_waiting[city as usize] = false;
        improving_move(tsp, tour, city, self.reach)
    }

    /// Makes a move, after which the cities whose edges it changes are to be examined again.
    #[inline]
    pub fn make(&mut self, chosen: TourMove, tour: &mut Tour) {
        for city in chosen.cities(tour) {
            if !std::mem::replace(&mut self.is_waiting[city as usize], true) {
                self.waiting.push_back(city);
            }
        }
        chosen.make(tour);
    }
}

/// Improves `tour` until no improving move is found. It calls `may_move` before each move, and
/// stops if that returns false.
pub fn descend(tsp: &Tsp, tour: &mut Tour, reach: Reach, mut may_move: impl FnMut() -> bool) {
    let mut descent = Descent::new(tour, reach);
    while !descent.is_finished() {
        match descent.examine_next(tsp, tour) {
            Some(found) if may_move() => descent.make(found, tour),
            Some(_) => return,
            None => {}
        }
    }
}

/// Returns the first move found that gives `city` a new edge and shortens the tour.
fn improving_move(tsp: &Tsp, tour: &Tour, city: u32, reach: Reach) -> Option<TourMove> {
    let if_improving = |candidate: Option<TourMove>| candidate.filter(|found| found.delta < 0);
    // The exchange of segments always replaces the edge to the city's successor.
    let ways = if tsp.is_directed { &Way::BOTH[..1] } else { &Way::BOTH };
    for &way in ways {
        // Every improving move replaces some edge by a shorter one at the same city, so farther
        // cities need not be tried.
        let old_distance = tsp.distance(city, tour.beside(city, way));
        let is_nearer = |near: &&Neighbour| near.distance < old_distance;
        for near in reach.candidates(tsp, city).iter().take_while(is_nearer) {
            let pair = [city, near.city];
            let short_move = || {
                let mut segments =
                    (1..=LONGEST_SEGMENT).flat_map(|length| Way::BOTH.map(|side| (length, side)));
                let or_opt = |(length, side)| {
                    if_improving(TourMove::or_opt(tsp, tour, pair, length, [way.opposite(), side]))
                };
                if_improving(TourMove::two_opt(tsp, tour, pair, way))
                    .or_else(|| segments.find_map(or_opt))
            };
            // The near city loses its predecessor, which then needs a new successor.
            let exchange = || {
                let predecessor = tour.beside(near.city, Way::Backward);
                let gain = old_distance - near.distance + tsp.distance(predecessor, near.city);
                let may_gain =
                    |third: &&Neighbour| reach == Reach::Nearest || third.distance < gain;
                reach.candidates(tsp, predecessor).iter().take_while(may_gain).find_map(|third| {
                    if_improving(TourMove::exchange(tsp, tour, [city, near.city, third.city]))
                })
            };
            let found = if tsp.is_directed {
                exchange()
            } else if reach == Reach::Surrounding && way == Way::Forward {
                short_move().or_else(exchange)
            } else {
                short_move()
            };
            if found.is_some() {
                return found;
            }
        }
    }
    None
}
