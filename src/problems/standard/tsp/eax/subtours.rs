//! The repair step of edge assembly crossover for the TSP. After a child has exchanged some edges
//! of its first parent, it may consist of several subtours. This file finds them and joins them
//! into one tour.
//!
//! For speed it works on *segments*: the paths of the first parent between the removed edges. A
//! *bridge* joins two subtours, by removing one edge from each and adding two edges between them.

use super::super::Tsp;
use super::child::Child;
use super::{AFTER, BEFORE};

/// The number of nearest cities to which a bridge is tried from each city.
const NEIGHBOURS: usize = 10;
/// If no near city lies outside a subtour, up to this many of its cities are tried with all cities.
const TRIED_WITH_ALL: usize = 4;
/// Marks a segment whose subtour is not known yet.
const UNKNOWN: usize = usize::MAX;

pub struct Subtours {
    /// The first parent's cities twice over, so that no segment wraps around.
    order: Vec<u32>,
    /// The index of each city in the first half of `order`.
    places: Vec<u32>,
    /// The index in `order` at which each segment starts, ascending.
    starts: Vec<usize>,
    /// The subtour to which each segment belongs.
    owners: Vec<usize>,
    /// The number of cities in each subtour, or 0 once it has been joined to another.
    sizes: Vec<usize>,
    /// The cities of the subtour that is being joined.
    members: Vec<u32>,
    is_member: Vec<bool>,
}

/// A bridge's change in length, and its four cities as [`Child::swap_in`] takes them.
type Bridge = (i64, [u32; 4]);

impl Subtours {
    pub fn new(tsp: &Tsp) -> Self {
        Self {
            order: vec![0; 2 * tsp.cities],
            places: vec![0; tsp.cities],
            starts: Vec::new(),
            owners: Vec::new(),
            sizes: Vec::new(),
            members: Vec::new(),
            is_member: vec![false; tsp.cities],
        }
    }

    pub fn set_parent(&mut self, order: &[u32]) {
        self.order
            .chunks_exact_mut(order.len())
            .for_each(|partial_delta| partial_delta.copy_from_slice(order));
        (0..).zip(order).for_each(|(place, &city)| self.places[city as usize] = place);
    }

    /// Joins the smallest subtour to another until one tour is left. `cycle` holds the edges that
    /// `child` has just exchanged.
    pub fn join(&mut self, tsp: &Tsp, cycle: &[u32], child: &mut Child) {
        self.find(cycle, child);
        for _ in 1..self.sizes.len() {
            let unjoined = (0..self.sizes.len()).filter(|&subtour| self.sizes[subtour] > 0);
            let smallest =
                unjoined.min_by_key(|&subtour| self.sizes[subtour]).expect("two are left");
            let bridge = self.cheapest_bridge(tsp, smallest, child);
            child.swap_in(tsp, &bridge);
            // The bridge's last city lies in the other subtour.
            let other = self.owners[self.segment_of(bridge[3])];
            self.owners
                .iter_mut()
                .filter(|owner| **owner == smallest)
                .for_each(|owner| *owner = other);
            self.sizes[other] += std::mem::take(&mut self.sizes[smallest]);
        }
    }

    /// Cuts the first parent into segments at the edges that `cycle` removed, and finds the subtour
    /// of each segment.
    fn find(&mut self, cycle: &[u32], child: &Child) {
        self.starts.clear();
        for &[a, b] in cycle.as_chunks().0 {
            let [a, b] = [a, b].map(|city| self.places[city as usize] as usize);
            // A segment starts at the later end of a removed edge. If the ends are not adjacent in
            // `order`, the edge is the one from the last city back to the first.
            self.starts.push(if a.abs_diff(b) == 1 { a.max(b) } else { 0 });
        }
        self.starts.sort_unstable();
        self.owners.clear();
        self.owners.resize(self.starts.len(), UNKNOWN);
        self.sizes.clear();
        for first in 0..self.starts.len() {
            if self.owners[first] == UNKNOWN {
                let size = self.follow(first, child);
                self.sizes.push(size);
            }
        }
    }

    /// Follows the subtour through `segment`, records it as the owner of its segments, and returns
    /// its number of cities.
    fn follow(&mut self, mut segment: usize, child: &Child) -> usize {
        let mut entry = self.order[self.starts[segment]];
        let mut from = child.links[entry as usize][BEFORE];
        let mut size = 0;
        while self.owners[segment] == UNKNOWN {
            self.owners[segment] = self.sizes.len();
            let cities = self.cities(segment);
            size += cities.len();
            // The subtour leaves by the end at which it did not enter, and `inner` is the city just
            // before that. The arms are for a segment run backwards, one run forwards, and a single
            // city.
            let (inner, exit) = match *cities {
                [first, second, ..] if first != entry => (second, first),
                [.., inner, last] => (inner, last),
                _ => (from, entry),
            };
            (from, entry) = (exit, child.onward(inner, exit));
            segment = self.segment_of(entry);
        }
        size
    }

    fn cities(&self, segment: usize) -> &[u32] {
        let wrapped = self.starts[0] + self.places.len();
        &self.order[self.starts[segment]..*self.starts.get(segment + 1).unwrap_or(&wrapped)]
    }

    fn segment_of(&self, city: u32) -> usize {
        let place = self.places[city as usize] as usize;
        let later = self.starts.partition_point(|&start| start <= place);
        // A city before the first start belongs to the last segment, which wraps around.
        later.checked_sub(1).unwrap_or(self.starts.len() - 1)
    }

    fn cheapest_bridge(&mut self, tsp: &Tsp, subtour: usize, child: &Child) -> [u32; 4] {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        for segment in (0..self.starts.len()).filter(|&index| self.owners[index] == subtour) {
            members.extend(self.cities(segment));
        }
        members.iter().for_each(|&city| self.is_member[city as usize] = true);
        let is_outside = |city: u32| !self.is_member[city as usize];
        let mut best = (i64::MAX, [0; 4]);
        let nearest = tsp.nearest();
        for &city in &members {
            for near in nearest.to(city, NEIGHBOURS).iter().filter(|near| is_outside(near.city)) {
                try_bridges(tsp, child, [city, near.city], near.distance, &mut best);
            }
        }
        if best.0 == i64::MAX {
            for &city in members.iter().step_by(members.len().div_ceil(TRIED_WITH_ALL)) {
                for other in (0..tsp.cities as u32).filter(|&other| is_outside(other)) {
                    try_bridges(tsp, child, [city, other], tsp.distance(city, other), &mut best);
                }
            }
        }
        members.iter().for_each(|&city| self.is_member[city as usize] = false);
        self.members = members;
        best.1
    }
}

/// Tries each bridge that adds the edge from `city` to `other`, whose length is `length`, and keeps
/// the cheapest in `best`.
#[inline]
fn try_bridges(tsp: &Tsp, child: &Child, [city, other]: [u32; 2], length: i64, best: &mut Bridge) {
    let (links, others) = (&child.links[city as usize], &child.links[other as usize]);
    // A bridge removes the edges from `city` to `next` and from `previous` to `other`. If edges are
    // directed, those can only be the successor and the predecessor.
    let (links, others) = match tsp.is_directed {
        true => (&links[AFTER..], &others[..AFTER]),
        false => (&links[..], &others[..]),
    };
    for &previous in others {
        let partial_delta = length - tsp.distance(previous, other);
        for &next in links {
            let delta = partial_delta + tsp.distance(previous, next) - tsp.distance(city, next);
            if delta < best.0 {
                *best = (delta, [city, next, previous, other]);
            }
        }
    }
}
