//! Finds the AB-cycles of edge assembly crossover for the TSP. The edges that only one of two
//! parent tours has are split at random into cycles, whose edges alternate between the first parent
//! (number 0) and the second (number 1). Each cycle gives one child. A tour comes as `Links`: the
//! two neighbours of each city.

use super::super::super::lists::Lists;
use super::super::Tsp;
use super::{AFTER, BEFORE, Links};
use crate::{Rng, permutation};

/// Marks an empty entry of `unused` or `on_path`.
const NONE: u32 = u32::MAX;

pub struct Cycles {
    is_directed: bool,
    /// The cities of each cycle. The edge from its first city to its second is the first parent's.
    cycles: Lists,
    /// A random order of the cycles.
    order: Vec<u32>,
    /// For each parent and city, the edges that the other parent lacks and that are in no cycle
    /// yet. Directed edges of the second parent are followed backwards.
    unused: [Vec<Links>; 2],
    /// For each parent and city, the index at which the current path leaves that city by an edge of
    /// that parent.
    on_path: [Vec<u32>; 2],
}

impl Cycles {
    pub fn new(tsp: &Tsp) -> Self {
        Self {
            is_directed: tsp.is_directed,
            cycles: Lists::new(),
            order: Vec::new(),
            unused: [0, 1].map(|_| vec![[NONE; 2]; tsp.cities]),
            on_path: [0, 1].map(|_| vec![NONE; tsp.cities]),
        }
    }

    /// Returns the cities of cycle `number`, in the random order of the cycles.
    pub fn get(&self, number: usize) -> &[u32] {
        self.cycles.of(self.order[number])
    }

    /// Splits the edges into cycles at random, and returns their number.
    pub fn find(&mut self, [first, second]: [&[Links]; 2], rng: &mut Rng) -> usize {
        let mut starts = Vec::new();
        for (city, (&links, &other)) in first.iter().zip(second).enumerate() {
            let is_mirrored = links == [other[AFTER], other[BEFORE]];
            if links == other || (is_mirrored && !self.is_directed) {
                continue;
            }
            self.unused[0][city] = self.lacking(links, other, AFTER);
            self.unused[1][city] = self.lacking(other, links, BEFORE);
            starts.push(city as u32);
        }
        rng.shuffle(&mut starts);
        self.cycles.clear();
        let mut path = Vec::new();
        for start in starts {
            self.walk_from(start, &mut path, rng);
        }
        self.order = permutation::random(self.cycles.count(), rng);
        self.order.len()
    }

    /// Returns `links` with `NONE` for each neighbour that `other` has too. On an asymmetric
    /// instance, only the neighbour on `side` counts.
    fn lacking(&self, links: Links, other: Links, side: usize) -> Links {
        match self.is_directed {
            true => [if links[side] == other[side] { NONE } else { links[side] }, NONE],
            false => links.map(|city| if other.contains(&city) { NONE } else { city }),
        }
    }

    /// Follows unused edges of the two parents in turn, and cuts off a cycle whenever the path
    /// meets itself. Each city has as many unused edges of one parent as of the other, so the path
    /// gets stuck only when nothing but `start` is left of it.
    fn walk_from(&mut self, start: u32, path: &mut Vec<u32>, rng: &mut Rng) {
        path.clear();
        path.push(start);
        self.on_path[0][start as usize] = 0;
        while let Some(city) = self.leave(path[path.len() - 1], (path.len() - 1) % 2, rng) {
            // The path leaves the cities at even indices by an edge of the first parent, and the
            // others by one of the second. A cycle closes only at a city that it left by the parent
            // whose turn is next.
            let parent = path.len() % 2;
            let earlier = self.on_path[parent][city as usize];
            if earlier == NONE {
                self.on_path[parent][city as usize] = path.len() as u32;
                path.push(city);
                continue;
            }
            let earlier = earlier as usize;
            for (place, &passed) in path.iter().enumerate().skip(earlier + 1) {
                self.on_path[place % 2][passed as usize] = NONE;
            }
            path.push(city);
            // A stored cycle starts with an edge of the first parent, so one that closed at an odd
            // index is shifted by one city.
            let first = earlier + parent;
            self.cycles.push(&path[first..path.len() - 1 + parent]);
            path.truncate(earlier + 1);
        }
        self.on_path[0][start as usize] = NONE;
    }

    /// Uses up a random edge of `parent` at `city`, and returns its other end.
    fn leave(&mut self, city: u32, parent: usize, rng: &mut Rng) -> Option<u32> {
        let unused = &mut self.unused[parent];
        let slot = match unused[city as usize] {
            [NONE, NONE] => return None,
            [_, NONE] => 0,
            [NONE, _] => 1,
            _ => rng.below(2),
        };
        let other = std::mem::replace(&mut unused[city as usize][slot], NONE);
        if !self.is_directed {
            // An undirected edge is listed at both its ends.
            let back = &mut unused[other as usize];
            back[usize::from(back[0] != city)] = NONE;
        }
        Some(other)
    }
}
