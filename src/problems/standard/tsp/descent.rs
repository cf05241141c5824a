//! First-improvement local search for the TSP. It makes moves between near cities while they
//! shorten the tour: 2-opt and Or-opt on a symmetric instance, and the exchange of two segments on
//! an asymmetric one. The genetic algorithm and branch and bound use it to improve their tours.

use std::collections::VecDeque;

use super::Tsp;
use super::moves::{LONGEST_SEGMENT, TourMove};
use super::tour::{Tour, Way};

/// The number of nearest cities that are tried as a city's new neighbour.
const NEIGHBOURS: usize = 10;

/// Improves `tour` until no improving move is found. It calls `may_move` before each move, and
/// stops if that returns false. A city is examined again only after one of its edges has changed
/// (the "don't look bits" of Bentley, 1992).
pub fn descend(tsp: &Tsp, tour: &mut Tour, mut may_move: impl FnMut() -> bool) {
    let mut waiting: VecDeque<u32> = tour.order.iter().copied().collect();
    let mut is_waiting = vec![true; tsp.cities];
    while let Some(city) = waiting.pop_front() {
        is_waiting[city as usize] = false;
        let Some(found) = improving_move(tsp, tour, city) else { continue };
        if !may_move() {
            return;
        }
        for city in found.cities(tour) {
            if !std::mem::replace(&mut is_waiting[city as usize], true) {
                waiting.push_back(city);
            }
        }
        found.make(tour);
    }
}

/// Returns the first move found that gives `city` a new edge and shortens the tour.
fn improving_move(tsp: &Tsp, tour: &Tour, city: u32) -> Option<TourMove> {
    let if_improving = |candidate: Option<TourMove>| candidate.filter(|found| found.delta < 0);
    // The exchange of segments always replaces the edge to the city's successor.
    let ways = if tsp.is_directed { &Way::BOTH[..1] } else { &Way::BOTH };
    for &way in ways {
        // Every improving move replaces some edge by a shorter one at the same city, so farther
        // cities need not be tried.
        let old_distance = tsp.distance(city, tour.beside(city, way));
        for near in tsp
            .nearest()
            .to(city, NEIGHBOURS)
            .iter()
            .take_while(|near| near.distance < old_distance)
        {
            let pair = [city, near.city];
            let found = if tsp.is_directed {
                // The near city loses its predecessor, which then needs a new successor.
                let thirds = tsp.nearest().to(tour.beside(near.city, Way::Backward), NEIGHBOURS);
                thirds.iter().find_map(|third| {
                    if_improving(TourMove::exchange(tsp, tour, [city, near.city, third.city]))
                })
            } else {
                let mut segments =
                    (1..=LONGEST_SEGMENT).flat_map(|length| Way::BOTH.map(|side| (length, side)));
                if_improving(TourMove::two_opt(tsp, tour, pair, way)).or_else(|| {
                    segments.find_map(|(length, side)| {
                        if_improving(TourMove::or_opt(
                            tsp,
                            tour,
                            pair,
                            length,
                            [way.opposite(), side],
                        ))
                    })
                })
            };
            if found.is_some() {
                return found;
            }
        }
    }
    None
}
