//! Edge assembly crossover (EAX) for the TSP (Nagata and Kobayashi, 1997 and 2013).
//!
//! The edges in which two parents differ split into cycles that alternate between an edge of the
//! first parent and an edge of the second (`cycles`). A child is the first parent with the edges of
//! one such cycle exchanged (`child`). That may leave several subtours, which are joined greedily
//! (`subtours`). `frequencies` measures what a child does to the population's diversity.
//!
//! The genetic algorithm calls [`Eax::pair`] for two parents, [`Eax::preview`] for several of their
//! children, and [`Eax::build`] for the child that it keeps.

mod child;
mod cycles;
mod frequencies;
mod subtours;

use self::child::Child;
use self::cycles::Cycles;
use self::frequencies::EdgeFrequencies;
use self::subtours::Subtours;
use super::Tsp;
use crate::{Prospect, Rng};

/// A city's two neighbours in a tour. On an asymmetric instance, the predecessor is always at
/// `BEFORE` and the successor at `AFTER`.
type Links = [u32; 2];
const BEFORE: usize = 0;
const AFTER: usize = 1;

pub struct Eax {
    pub frequencies: EdgeFrequencies,
    cycles: Cycles,
    child: Child,
    subtours: Subtours,
    second_parent: Vec<Links>,
}

impl Eax {
    pub fn new(tsp: &Tsp) -> Self {
        Self {
            frequencies: EdgeFrequencies::new(tsp),
            cycles: Cycles::new(tsp),
            child: Child::new(tsp),
            subtours: Subtours::new(tsp),
            second_parent: vec![[0; 2]; tsp.cities],
        }
    }

    /// Prepares the children of two parents, and returns how many there are. They are numbered in
    /// random order.
    pub fn pair(&mut self, [first, second]: [&[u32]; 2], rng: &mut Rng) -> usize {
        set_links(first, &mut self.child.links);
        set_links(second, &mut self.second_parent);
        self.subtours.set_parent(first);
        self.cycles.find([&self.child.links, &self.second_parent], rng)
    }

    /// Returns the changes in tour length and in the population's entropy if child `number`
    /// replaced the first parent.
    pub fn preview(&mut self, tsp: &Tsp, number: usize) -> Prospect<i64> {
        self.assemble(tsp, number);
        let prospect =
            Prospect::new(self.child.delta, self.frequencies.entropy_change(&self.child.edits));
        self.child.undo();
        prospect
    }

    /// Writes the tour of child `number` to `order`.
    pub fn build(&mut self, tsp: &Tsp, number: usize, order: &mut [u32]) {
        self.assemble(tsp, number);
        self.child.write(order);
        self.child.undo();
    }

    fn assemble(&mut self, tsp: &Tsp, number: usize) {
        let cycle = self.cycles.get(number);
        self.child.swap_in(tsp, cycle);
        self.subtours.join(tsp, cycle, &mut self.child);
    }
}

fn set_links(order: &[u32], links: &mut [Links]) {
    let mut before = order[order.len() - 1];
    for &city in order {
        links[before as usize][AFTER] = city;
        links[city as usize][BEFORE] = before;
        before = city;
    }
}
