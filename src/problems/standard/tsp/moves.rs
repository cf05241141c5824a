//! The local moves on a TSP tour: 2-opt, Or-opt, and the 3-opt move that exchanges two segments.
//! Annealing and the descent choose a city and a partner, usually a near one, and ask here for a
//! move that makes the two adjacent. A constructor only evaluates the move, and returns `None` if
//! it is impossible or would change nothing. [`TourMove::make`] applies it. A `Way` is a direction
//! along the tour.

use super::Tsp;
use super::tour::{Tour, Way};

/// The most cities that an Or-opt move relocates.
pub const LONGEST_SEGMENT: usize = 3;

#[derive(Clone, Copy)]
pub struct TourMove {
    /// The change in the tour's length.
    pub delta: i64,
    change: TourChange,
}

#[derive(Clone, Copy)]
enum TourChange {
    /// A 2-opt move on a symmetric instance. See [`Tour::reconnect`].
    Reconnect([u32; 4]),
    /// A 2-opt move on an asymmetric instance, which reverses the path from the second city to the
    /// third.
    Reverse([u32; 4]),
    /// An Or-opt move. The segment from `first` to `last` leaves its place between `before` and
    /// `after`, and goes between the ends of `edge`, which points the same way as the segment.
    Insert { before: u32, first: u32, last: u32, after: u32, edge: [u32; 2], is_reversed: bool },
    /// A 3-opt move. See [`Tour::exchange`].
    Exchange([u32; 3]),
}

impl TourMove {
    /// Evaluates the 2-opt move that joins `a` to `c`, and joins the cities that follow them along
    /// `way` to each other.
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
            return Some(Self { delta, change: TourChange::Reconnect([a, b, c, d]) });
        }
        // On an asymmetric instance, the reversed path changes its length too.
        let mut city = b;
        while city != c {
            let next = tour.beside(city, way);
            delta += tsp.distance(next, city) - tsp.distance(city, next);
            city = next;
        }
        Some(Self { delta, change: TourChange::Reverse([a, b, c, d]) })
    }

    /// Evaluates an Or-opt move, on a symmetric instance only. It takes `length` cities, from
    /// `first` on along `way`, and puts them on one `side` of `target`, with `first` next to
    /// `target`.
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
        let change = TourChange::Insert { before, first, last, after, edge, is_reversed };
        Some(Self { delta: added - removed, change })
    }

    /// Evaluates the 3-opt move that reverses nothing. After it, `a` leads to `b`, and the former
    /// predecessor of `b` leads to `c`.
    #[inline]
    pub fn exchange(tsp: &Tsp, tour: &Tour, [a, b, c]: [u32; 3]) -> Option<Self> {
        let start = tour.beside(a, Way::Forward);
        // The cities must come in the order `a`, `b`, `c`, with no empty segment between the cuts.
        if b == start || tour.steps(start, c) <= tour.steps(start, b) {
            return None;
        }
        let (before_b, before_c) = (tour.beside(b, Way::Backward), tour.beside(c, Way::Backward));
        let added = tsp.distance(a, b) + tsp.distance(before_b, c) + tsp.distance(before_c, start);
        let removed =
            tsp.distance(a, start) + tsp.distance(before_b, b) + tsp.distance(before_c, c);
        Some(Self { delta: added - removed, change: TourChange::Exchange([start, b, c]) })
    }

    pub fn make(self, tour: &mut Tour) {
        match self.change {
            TourChange::Reconnect(cities) => tour.reconnect(cities),
            TourChange::Reverse([_, b, c, _]) => tour.reverse(tour.place(b), tour.steps(b, c) + 1),
            TourChange::Insert { before, first, last, after, edge: [from, to], is_reversed } => {
                // Two 2-opt moves put the segment between `from` and `to` in reverse, and a third
                // turns it round.
                tour.reconnect([before, first, from, to]);
                tour.reconnect([before, from, after, last]);
                if !is_reversed {
                    tour.reconnect([from, last, first, to]);
                }
            }
            TourChange::Exchange(starts) => tour.exchange(starts),
        }
    }

    /// Returns the cities whose edges the move would change in `tour`. Some may be repeated.
    pub fn cities(self, tour: &Tour) -> [u32; 6] {
        match self.change {
            TourChange::Reconnect([a, b, c, d]) | TourChange::Reverse([a, b, c, d]) => {
                [a, b, c, d, d, d]
            }
            TourChange::Insert { before, first, last, after, edge: [from, to], .. } => {
                [before, first, last, after, from, to]
            }
            TourChange::Exchange([a, b, c]) => {
                let before = |city| tour.beside(city, Way::Backward);
                [a, b, c, before(a), before(b), before(c)]
            }
        }
    }
}
