//! A set of small integers with insertion, removal and a uniform random draw in constant time.
//! Local searches keep their unsatisfied clauses, clashing vertices or unvisited cities in it.

use crate::Rng;

pub struct SparseSet {
    members: Vec<u32>,
    /// The index in `members` of each number in the set. The entries of other numbers are stale.
    places: Vec<u32>,
}

impl SparseSet {
    /// Creates an empty set that can hold the numbers below `bound`.
    pub fn new(bound: usize) -> Self {
        Self { members: Vec::new(), places: vec![0; bound] }
    }

    pub fn members(&self) -> &[u32] {
        &self.members
    }

    /// Adds `number`, which must not be a member yet.
    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.places[number as usize] = self.members.len() as u32;
        self.members.push(number);
    }

    /// Removes `number`, which must be a member.
    #[inline]
    pub fn remove(&mut self, number: u32) {
        let place = self.places[number as usize];
        // The last member moves into the gap.
        self.places[self.members[self.members.len() - 1] as usize] = place;
        self.members.swap_remove(place as usize);
    }

    /// Returns a random member, which stays in the set, or `None` if the set is empty.
    #[inline]
    pub fn draw(&self, rng: &mut Rng) -> Option<u32> {
        (!self.members.is_empty()).then(|| self.members[rng.below(self.members.len())])
    }
}
