//! A TSP tour that local search changes in place, and the nearest-neighbour construction of a tour.
//! A city's *place* is its index in the tour's array. Every change is made of reversals of segments
//! of that array.

use super::super::sparse_set::SparseSet;
use super::Tsp;
use super::nearest::MOST_NEIGHBOURS;
use crate::permutation;

/// A direction of travel along the tour.
#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Forward,
    Backward,
}

impl Way {
    pub const BOTH: [Self; 2] = [Self::Forward, Self::Backward];

    #[inline]
    pub fn opposite(self) -> Self {
        if self == Self::Forward { Self::Backward } else { Self::Forward }
    }
}

#[derive(Clone)]
pub struct Tour {
    /// The cities in the order in which they are visited.
    pub order: Vec<u32>,
    /// The index of each city in `order`.
    places: Vec<u32>,
    /// The start and the length of each reversal since [`Tour::keep_changes`], if that was called.
    reversals: Option<Vec<(usize, usize)>>,
}

impl Tour {
    pub fn new(order: Vec<u32>) -> Self {
        Self { places: permutation::inverse(&order), order, reversals: None }
    }

    /// Makes the present tour the one to which [`Tour::undo_changes`] goes back.
    pub fn keep_changes(&mut self) {
        self.reversals.get_or_insert_default().clear();
    }

    pub fn undo_changes(&mut self) {
        while let Some((start, length)) = self.reversals.as_mut().and_then(Vec::pop) {
            self.swap_pairs(start, length);
        }
    }

    /// Returns the order of the cities without the changes that may yet be undone.
    pub fn kept_order(&self) -> Vec<u32> {
        if self.reversals.as_ref().is_none_or(Vec::is_empty) {
            return self.order.clone();
        }
        let mut kept = self.clone();
        kept.undo_changes();
        kept.order
    }

    #[inline]
    pub fn place(&self, city: u32) -> usize {
        self.places[city as usize] as usize
    }

    /// Returns `place` modulo the number of cities. It must be below twice that number.
    #[inline]
    fn wrap(&self, place: usize) -> usize {
        // Below the number of cities, the subtraction wraps to a huge number, and `min` keeps
        // `place`.
        place.min(place.wrapping_sub(self.order.len()))
    }

    /// Returns the city that follows `city` in the direction `way`.
    #[inline]
    pub fn beside(&self, city: u32, way: Way) -> u32 {
        let step = if way == Way::Forward { 1 } else { self.order.len() - 1 };
        self.order[self.wrap(self.place(city) + step)]
    }

    /// Counts the steps forward from one city to another.
    #[inline]
    pub fn steps(&self, from: u32, to: u32) -> usize {
        self.wrap(self.place(to) + self.order.len() - self.place(from))
    }

    /// Reverses `length` cities from the place `start` on, which may wrap around.
    pub fn reverse(&mut self, start: usize, length: usize) {
        self.reversals.iter_mut().for_each(|reversals| reversals.push((start, length)));
        self.swap_pairs(start, length);
    }

    #[inline]
    fn swap_pairs(&mut self, start: usize, length: usize) {
        let start = self.wrap(start);
        for offset in 0..length / 2 {
            let (left, right) = (self.wrap(start + offset), self.wrap(start + length - 1 - offset));
            self.order.swap(left, right);
            self.places[self.order[left] as usize] = left as u32;
            self.places[self.order[right] as usize] = right as u32;
        }
    }

    /// Replaces the edges a-b and c-d, which point the same way, by a-c and b-d. It reverses the
    /// shorter side, so the tour may then run the other way.
    pub fn reconnect(&mut self, [a, b, c, d]: [u32; 4]) {
        let is_forward = self.beside(a, Way::Forward) == b;
        let (first, last, next) = if is_forward { (b, c, d) } else { (c, b, a) };
        let length = self.steps(first, last) + 1;
        match 2 * length <= self.order.len() {
            true => self.reverse(self.place(first), length),
            false => self.reverse(self.place(next), self.order.len() - length),
        }
    }

    /// Changes the cyclic order of the three segments that start at these cities, and reverses
    /// none. Exchanging any two of them gives the same tour, so the longest stays where it is.
    pub fn exchange(&mut self, starts: [u32; 3]) {
        let lengths =
            [0, 1, 2].map(|segment| self.steps(starts[segment], starts[(segment + 1) % 3]));
        let longest = (0..3).max_by_key(|&segment| lengths[segment]).expect("there are three");
        let (first, second) = ((longest + 1) % 3, (longest + 2) % 3);
        let start = self.place(starts[first]);
        // Reversing each of two adjacent segments, and then both together, exchanges them.
        self.reverse(start, lengths[first]);
        self.reverse(start + lengths[first], lengths[second]);
        self.reverse(start, lengths[first] + lengths[second]);
    }
}

/// Extends `path` to a whole tour, by always going to the nearest unvisited city.
pub fn complete_greedily(tsp: &Tsp, mut path: Vec<u32>) -> Vec<u32> {
    let mut is_unvisited = vec![true; tsp.cities];
    path.iter().for_each(|&city| is_unvisited[city as usize] = false);
    let mut unvisited = SparseSet::new(tsp.cities);
    (0..tsp.cities as u32)
        .filter(|&city| is_unvisited[city as usize])
        .for_each(|city| unvisited.insert(city));
    loop {
        let last = path[path.len() - 1];
        let mut close = tsp.nearest().to(last, MOST_NEIGHBOURS).iter().map(|near| near.city);
        let of_all =
            || unvisited.members().iter().copied().min_by_key(|&city| tsp.distance(last, city));
        // All unvisited cities are scanned only if the list of nearest neighbours has none.
        let Some(next) = close.find(|&city| is_unvisited[city as usize]).or_else(of_all) else {
            return path;
        };
        is_unvisited[next as usize] = false;
        unvisited.remove(next);
        path.push(next);
    }
}
