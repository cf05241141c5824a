//! A child of edge assembly crossover for the TSP, held as undoable edits to its first parent.
//! Evaluating a child thus takes time only for the edges that change.

use super::super::Tsp;
use super::{AFTER, BEFORE, Links};

/// The replacement of the edge from `from` to `old` by the edge from `from` to `new`.
#[derive(Clone, Copy)]
pub struct Edit {
    pub from: u32,
    pub old: u32,
    pub new: u32,
}

pub struct Child {
    is_directed: bool,
    /// The two neighbours of each city. Without any edits, they describe the first parent.
    pub links: Vec<Links>,
    pub edits: Vec<Edit>,
    /// The child's length minus the first parent's.
    pub delta: i64,
    /// Each changed city, with the links that it had before.
    saved: Vec<(u32, Links)>,
}

impl Child {
    pub fn new(tsp: &Tsp) -> Self {
        Self {
            is_directed: tsp.is_directed,
            links: vec![[0; 2]; tsp.cities],
            edits: Vec::new(),
            delta: 0,
            saved: Vec::new(),
        }
    }

    /// Exchanges the edges of `cycle`, a list of cities. It removes the first, third, ... edge of
    /// the cycle, and adds the others in the opposite direction.
    pub fn swap_in(&mut self, tsp: &Tsp, cycle: &[u32]) {
        // In each pair, `from` loses its edge to `old`, and gains one to the city before it in the
        // cycle.
        let mut new = cycle[cycle.len() - 1];
        for (place, &[from, old]) in cycle.as_chunks().0.iter().enumerate() {
            let next = cycle.get(2 * place + 2).unwrap_or(&cycle[0]);
            self.relink(from, AFTER, old, new);
            self.relink(old, BEFORE, from, *next);
            self.delta += tsp.distance(from, new) - tsp.distance(from, old);
            self.edits.push(Edit { from, old, new });
            new = old;
        }
    }

    /// Replaces the neighbour `old` of `city` by `new`. On an asymmetric instance, `side` says
    /// which link that is. On a symmetric one the links have no order, so it is the one that holds
    /// `old`.
    fn relink(&mut self, city: u32, side: usize, old: u32, new: u32) {
        let links = &mut self.links[city as usize];
        self.saved.push((city, *links));
        links[if self.is_directed { side } else { usize::from(links[0] != old) }] = new;
    }

    /// Returns the city that comes after `city` when `city` is reached from `from`.
    #[inline]
    pub fn onward(&self, from: u32, city: u32) -> u32 {
        let links = self.links[city as usize];
        if self.is_directed || links[BEFORE] == from { links[AFTER] } else { links[BEFORE] }
    }

    /// Writes the cities to `order`, starting from city 0. The links must form a single tour.
    pub fn write(&self, order: &mut [u32]) {
        let (mut from, mut city) = (self.links[0][BEFORE], 0);
        for place in order {
            *place = city;
            (from, city) = (city, self.onward(from, city));
        }
    }

    /// Undoes all edits, which restores the first parent.
    pub fn undo(&mut self) {
        while let Some((city, links)) = self.saved.pop() {
            self.links[city as usize] = links;
        }
        self.edits.clear();
        self.delta = 0;
    }
}
