//! Finding the subtours of a child, and joining them. Both work on the stretches of the first
//! parent that the child has kept.

use super::super::Tsp;
use super::child::Child;
use super::{AFTER, BEFORE};

const NEIGHBOURS: usize = 10;
/// Where no near city lies outside a subtour, this many of its own are tried with all cities.
const TRIED_WITH_ALL: usize = 4;
const UNKNOWN: usize = usize::MAX;

pub struct Subtours {
    /// The first parent's cities twice over, so that no stretch wraps around.
    order: Vec<u32>,
    places: Vec<u32>,
    /// The place at which each stretch starts, in order.
    starts: Vec<usize>,
    /// The subtour of each stretch, and the cities in each subtour.
    owners: Vec<usize>,
    sizes: Vec<usize>,
    /// The cities of the subtour that is being joined.
    members: Vec<u32>,
    is_member: Vec<bool>,
}

/// The change in length, and four cities as [`Child::swap_in`] takes them.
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
        self.order.chunks_exact_mut(order.len()).for_each(|half| half.copy_from_slice(order));
        (0..).zip(order).for_each(|(place, &city)| self.places[city as usize] = place);
    }

    /// Joins the smallest subtour to another until one is left. `child` has just got `cycle`.
    pub fn join(&mut self, tsp: &Tsp, cycle: &[u32], child: &mut Child) {
        self.find(cycle, child);
        for _ in 1..self.sizes.len() {
            let unjoined = (0..self.sizes.len()).filter(|&subtour| self.sizes[subtour] > 0);
            let smallest = unjoined.min_by_key(|&own| self.sizes[own]).expect("two are left");
            let bridge = self.cheapest_bridge(tsp, smallest, child);
            child.swap_in(tsp, &bridge);
            let other = self.owners[self.stretch_of(bridge[3])];
            self.owners.iter_mut().filter(|own| **own == smallest).for_each(|own| *own = other);
            self.sizes[other] += std::mem::take(&mut self.sizes[smallest]);
        }
    }

    fn find(&mut self, cycle: &[u32], child: &Child) {
        self.starts.clear();
        for &[a, b] in cycle.as_chunks().0 {
            let [a, b] = [a, b].map(|city| self.places[city as usize] as usize);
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

    /// Gives the stretches of one subtour their owner, and returns its size.
    fn follow(&mut self, mut stretch: usize, child: &Child) -> usize {
        let mut entry = self.order[self.starts[stretch]];
        let mut from = child.links[entry as usize][BEFORE];
        let mut size = 0;
        while self.owners[stretch] == UNKNOWN {
            self.owners[stretch] = self.sizes.len();
            let cities = self.cities(stretch);
            size += cities.len();
            let (inner, exit) = match *cities {
                [first, second, ..] if first != entry => (second, first),
                [.., inner, last] => (inner, last),
                _ => (from, entry),
            };
            (from, entry) = (exit, child.onward(inner, exit));
            stretch = self.stretch_of(entry);
        }
        size
    }

    fn cities(&self, stretch: usize) -> &[u32] {
        let wrapped = self.starts[0] + self.places.len();
        &self.order[self.starts[stretch]..*self.starts.get(stretch + 1).unwrap_or(&wrapped)]
    }

    fn stretch_of(&self, city: u32) -> usize {
        let place = self.places[city as usize] as usize;
        let later = self.starts.partition_point(|&start| start <= place);
        later.checked_sub(1).unwrap_or(self.starts.len() - 1)
    }

    fn cheapest_bridge(&mut self, tsp: &Tsp, subtour: usize, child: &Child) -> [u32; 4] {
        let mut members = std::mem::take(&mut self.members);
        members.clear();
        for stretch in (0..self.starts.len()).filter(|&own| self.owners[own] == subtour) {
            members.extend(self.cities(stretch));
        }
        members.iter().for_each(|&city| self.is_member[city as usize] = true);
        let is_outside = |city: u32| !self.is_member[city as usize];
        let mut best = (i64::MAX, [0; 4]);
        let nearest = tsp.nearest();
        for &city in &members {
            for near in nearest.to(city, NEIGHBOURS).iter().filter(|own| is_outside(own.city)) {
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

/// Tries the ways to join two subtours by an edge of this `length` from `city` to `other`.
#[inline]
fn try_bridges(tsp: &Tsp, child: &Child, [city, other]: [u32; 2], length: i64, best: &mut Bridge) {
    let (own, others) = (&child.links[city as usize], &child.links[other as usize]);
    let (own, others) = match tsp.is_directed {
        true => (&own[AFTER..], &others[..AFTER]),
        false => (&own[..], &others[..]),
    };
    for &previous in others {
        let half = length - tsp.distance(previous, other);
        for &next in own {
            let delta = half + tsp.distance(previous, next) - tsp.distance(city, next);
            if delta < best.0 {
                *best = (delta, [city, next, previous, other]);
            }
        }
    }
}
