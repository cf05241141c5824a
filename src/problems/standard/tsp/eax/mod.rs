//! Edge assembly crossover (Nagata and Kobayashi, 1997 and 2013).
//!
//! The edges in which two parents differ fall into cycles that take turns between the first
//! parent's and the second's. A child is the first parent with one such cycle swapped in. That
//! leaves subtours, which are joined at the least cost.

mod census;
mod child;
mod cycles;
mod subtours;

use self::census::Census;
use self::child::Child;
use self::cycles::Cycles;
use self::subtours::Subtours;
use super::Tsp;
use crate::{Prospect, Rng};

/// The two cities beside one: that before it and that after it, where direction matters.
type Links = [u32; 2];
const BEFORE: usize = 0;
const AFTER: usize = 1;

pub struct Eax {
    pub census: Census,
    cycles: Cycles,
    child: Child,
    subtours: Subtours,
    second_parent: Vec<Links>,
}

impl Eax {
    pub fn new(tsp: &Tsp) -> Self {
        Self {
            census: Census::new(tsp),
            cycles: Cycles::new(tsp),
            child: Child::new(tsp),
            subtours: Subtours::new(tsp),
            second_parent: vec![[0; 2]; tsp.cities],
        }
    }

    /// Returns the number of children, which are in random order.
    pub fn pair(&mut self, [first, second]: [&[u32]; 2], rng: &mut Rng) -> usize {
        set_links(first, &mut self.child.links);
        set_links(second, &mut self.second_parent);
        self.subtours.set_parent(first);
        self.cycles.find([&self.child.links, &self.second_parent], rng)
    }

    pub fn preview(&mut self, tsp: &Tsp, number: usize) -> Prospect<i64> {
        self.assemble(tsp, number);
        let prospect =
            Prospect::new(self.child.delta, self.census.entropy_change(&self.child.edits));
        self.child.undo();
        prospect
    }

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
