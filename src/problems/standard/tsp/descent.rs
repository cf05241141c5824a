//! Local search to the first tour that no move among near cities shortens.

use std::collections::VecDeque;

use super::Tsp;
use super::moves::{LONGEST_STRETCH, Move};
use super::tour::{Tour, Way};

const NEIGHBOURS: usize = 10;

/// Asks `may_move` before each move, and stops if that says no. A city is looked at again only
/// after one of its edges has changed (Bentley, 1992).
pub fn descend(tsp: &Tsp, tour: &mut Tour, mut may_move: impl FnMut() -> bool) {
    let mut waiting: VecDeque<u32> = tour.order.iter().copied().collect();
    let mut is_waiting = vec![true; tsp.cities];
    while let Some(city) = waiting.pop_front() {
        is_waiting[city as usize] = false;
        let Some(found) = gain_at(tsp, tour, city) else { continue };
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

fn gain_at(tsp: &Tsp, tour: &Tour, city: u32) -> Option<Move> {
    let gains = |candidate: Option<Move>| candidate.filter(|own| own.delta < 0);
    let ways = if tsp.is_directed { &Way::BOTH[..1] } else { &Way::BOTH };
    for &way in ways {
        // A move that gains has some new edge that is shorter than the old one beside it.
        let old = tsp.distance(city, tour.beside(city, way));
        for near in tsp.nearest().to(city, NEIGHBOURS).iter().take_while(|own| own.distance < old) {
            let pair = [city, near.city];
            let found = if tsp.is_directed {
                let thirds = tsp.nearest().to(tour.beside(near.city, Way::Backward), NEIGHBOURS);
                thirds.iter().find_map(|third| {
                    gains(Move::exchange(tsp, tour, [city, near.city, third.city]))
                })
            } else {
                let mut stretches =
                    (1..=LONGEST_STRETCH).flat_map(|length| Way::BOTH.map(|side| (length, side)));
                gains(Move::two_opt(tsp, tour, pair, way)).or_else(|| {
                    stretches.find_map(|(length, side)| {
                        gains(Move::or_opt(tsp, tour, pair, length, [way.opposite(), side]))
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
