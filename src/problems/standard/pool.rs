//! A set of small numbers from which a random one can be drawn at once.

use crate::Rng;

pub struct Pool {
    members: Vec<u32>,
    /// That of each member. The others' are stale.
    places: Vec<u32>,
}

impl Pool {
    /// An empty one for the numbers below `bound`.
    pub fn new(bound: usize) -> Self {
        Self { members: Vec::new(), places: vec![0; bound] }
    }

    pub fn members(&self) -> &[u32] {
        &self.members
    }

    /// `number` must not be a member yet.
    #[inline]
    pub fn insert(&mut self, number: u32) {
        self.places[number as usize] = self.members.len() as u32;
        self.members.push(number);
    }

    /// `number` must be a member.
    #[inline]
    pub fn remove(&mut self, number: u32) {
        let place = self.places[number as usize];
        self.places[self.members[self.members.len() - 1] as usize] = place;
        self.members.swap_remove(place as usize);
    }

    #[inline]
    pub fn draw(&self, rng: &mut Rng) -> Option<u32> {
        (!self.members.is_empty()).then(|| self.members[rng.below(self.members.len())])
    }
}
