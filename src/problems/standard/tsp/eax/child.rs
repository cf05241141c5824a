//! A child as changes to its first parent, so that trying it takes no time for the rest of the tour.

use super::super::Tsp;
use super::{AFTER, BEFORE, Links};

/// One edge from a city that gives way to another.
#[derive(Clone, Copy)]
pub struct Edit {
    pub from: u32,
    pub old: u32,
    pub new: u32,
}

pub struct Child {
    is_directed: bool,
    pub links: Vec<Links>,
    pub edits: Vec<Edit>,
    /// The change in length.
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

    /// Takes out the first, third, ... edge of `cycle`, and puts in the others, backwards.
    pub fn swap_in(&mut self, tsp: &Tsp, cycle: &[u32]) {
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

    fn relink(&mut self, city: u32, side: usize, old: u32, new: u32) {
        let links = &mut self.links[city as usize];
        self.saved.push((city, *links));
        links[if self.is_directed { side } else { usize::from(links[0] != old) }] = new;
    }

    /// The city after `city`, for a traveller who has come `from` another.
    #[inline]
    pub fn onward(&self, from: u32, city: u32) -> u32 {
        let links = self.links[city as usize];
        if self.is_directed || links[BEFORE] == from { links[AFTER] } else { links[BEFORE] }
    }

    pub fn write(&self, order: &mut [u32]) {
        let (mut from, mut city) = (self.links[0][BEFORE], 0);
        for place in order {
            *place = city;
            (from, city) = (city, self.onward(from, city));
        }
    }

    /// Makes it the first parent again.
    pub fn undo(&mut self) {
        while let Some((city, links)) = self.saved.pop() {
            self.links[city as usize] = links;
        }
        self.edits.clear();
        self.delta = 0;
    }
}
