//! The moves of a tour. Each is made to join a city to another, as a rule a near one.

use super::Tsp;
use super::tour::{Tour, Way};

pub const LONGEST_STRETCH: usize = 3;

#[derive(Clone, Copy)]
pub struct Move {
    pub delta: i64,
    change: Change,
}

#[derive(Clone, Copy)]
enum Change {
    /// See [`Tour::reconnect`].
    Reconnect([u32; 4]),
    /// The same where the direction of travel matters: from the second city to the third.
    Reverse([u32; 4]),
    /// The stretch from `first` to `last` goes into an edge, which points the same way.
    Insert { before: u32, first: u32, last: u32, after: u32, edge: [u32; 2], is_reversed: bool },
    /// See [`Tour::exchange`].
    Exchange([u32; 3]),
}

impl Move {
    /// 2-opt: joins `a` to `c`, and the cities beside them to each other.
    #[inline]
    pub fn two_opt(tsp: &Tsp, tour: &Tour, [a, c]: [u32; 2], way: Way) -> Option<Self> {
        let way = if tsp.is_directed { Way::Forward } else { way };
        let (b, d) = (tour.beside(a, way), tour.beside(c, way));
        if c == b || d == a {
            return None;
        }
        let mut delta =
            tsp.distance(a, c) + tsp.distance(b, d) - tsp.distance(a, b) - tsp.distance(c, d);
        if !tsp.is_directed {
            return Some(Self { delta, change: Change::Reconnect([a, b, c, d]) });
        }
        let mut city = b;
        while city != c {
            let next = tour.beside(city, way);
            delta += tsp.distance(next, city) - tsp.distance(city, next);
            city = next;
        }
        Some(Self { delta, change: Change::Reverse([a, b, c, d]) })
    }

    /// Or-opt, for symmetric distances: takes `length` cities from `first` on along `way`, and puts
    /// them on one `side` of `target`, with `first` next to it.
    #[inline]
    pub fn or_opt(
        tsp: &Tsp,
        tour: &Tour,
        [first, target]: [u32; 2],
        length: usize,
        [way, side]: [Way; 2],
    ) -> Option<Self> {
        let other = tour.beside(target, side);
        let mut last = first;
        for step in 0..length {
            last = if step == 0 { first } else { tour.beside(last, way) };
            if last == target || last == other {
                return None;
            }
        }
        let (before, after) = (tour.beside(first, way.opposite()), tour.beside(last, way));
        let added =
            tsp.distance(before, after) + tsp.distance(target, first) + tsp.distance(last, other);
        let removed =
            tsp.distance(before, first) + tsp.distance(last, after) + tsp.distance(target, other);
        let is_reversed = side != way;
        let edge = if is_reversed { [other, target] } else { [target, other] };
        let change = Change::Insert { before, first, last, after, edge, is_reversed };
        Some(Self { delta: added - removed, change })
    }

    /// The 3-opt move that reverses nothing: `a` leads to `b`, and the city that did so, to `c`.
    #[inline]
    pub fn exchange(tsp: &Tsp, tour: &Tour, [a, b, c]: [u32; 3]) -> Option<Self> {
        let start = tour.beside(a, Way::Forward);
        if b == start || tour.steps(start, c) <= tour.steps(start, b) {
            return None;
        }
        let (before_b, before_c) = (tour.beside(b, Way::Backward), tour.beside(c, Way::Backward));
        let added = tsp.distance(a, b) + tsp.distance(before_b, c) + tsp.distance(before_c, start);
        let removed =
            tsp.distance(a, start) + tsp.distance(before_b, b) + tsp.distance(before_c, c);
        Some(Self { delta: added - removed, change: Change::Exchange([start, b, c]) })
    }

    pub fn make(self, tour: &mut Tour) {
        match self.change {
            Change::Reconnect(cities) => tour.reconnect(cities),
            Change::Reverse([_, b, c, _]) => tour.reverse(tour.place(b), tour.steps(b, c) + 1),
            Change::Insert { before, first, last, after, edge: [from, to], is_reversed } => {
                tour.reconnect([before, first, from, to]);
                tour.reconnect([before, from, after, last]);
                if !is_reversed {
                    tour.reconnect([from, last, first, to]);
                }
            }
            Change::Exchange(starts) => tour.exchange(starts),
        }
    }

    /// The cities whose edges it would change in `tour`. Some may come twice.
    pub fn cities(self, tour: &Tour) -> [u32; 6] {
        match self.change {
            Change::Reconnect([a, b, c, d]) | Change::Reverse([a, b, c, d]) => [a, b, c, d, d, d],
            Change::Insert { before, first, last, after, edge: [from, to], .. } => {
                [before, first, last, after, from, to]
            }
            Change::Exchange([a, b, c]) => {
                let before = |city| tour.beside(city, Way::Backward);
                [a, b, c, before(a), before(b), before(c)]
            }
        }
    }
}
