//! Seeded rings.

use std::collections::HashSet;

use super::Ring;
use super::assignment::{Graph, Search};
use crate::model::{Invalid, Problem};
use crate::rng::{Rng, derive};

/// Draws in a row that may fail or repeat before the generator gives up.
const PATIENCE: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Wide,
    Short,
    Skewed,
}

pub struct Generator {
    pub planted: bool,
    pub family: Family,
    pub steps: usize,
    /// On each side.
    pub switches: usize,
    pub start_lit: bool,
}

impl Generator {
    /// The first `count` different rings of `seed`. A larger count extends the same list.
    pub fn rings(&self, seed: u64, count: usize) -> Result<Vec<Ring>, Invalid> {
        let traits = [self.planted.into(), self.family as usize, self.steps, self.switches];
        let key = traits.into_iter().fold(seed, |key, word| derive(key, word as u64));
        let rng = &mut Rng::new(derive(key, self.start_lit.into()));
        let mut seen = HashSet::new();
        let mut rings = Vec::new();
        while rings.len() < count {
            let mut draws = (0..PATIENCE).filter_map(|_| self.draw(rng));
            let Some(ring) = draws.find(|ring| seen.insert(ring.identity())) else {
                let message = format!(
                    "only {} different rings of this kind were found; ask for fewer instances, a \
                     larger ring or more switches",
                    rings.len()
                );
                return Err(Invalid::new("instances", message));
            };
            rings.push(ring);
        }
        Ok(rings)
    }

    fn draw(&self, rng: &mut Rng) -> Option<Ring> {
        let longest = match self.family {
            Family::Wide => self.steps / 2,
            Family::Short | Family::Skewed => (self.steps / 2).min(11.max(self.switches)),
        };
        let [left, right] = [(); 2].map(|()| step_sizes(self.switches.min(longest), longest, rng));
        let weight = |rng: &mut Rng| match self.family {
            Family::Skewed => 1 << rng.below(6),
            Family::Wide | Family::Short => 1,
        };
        let lottery: Vec<usize> =
            (0..2 * left.len()).flat_map(|switch| vec![switch; weight(rng)]).collect();
        let mut uses = vec![0; 2 * left.len()];
        for _ in usize::from(self.start_lit)..self.steps {
            uses[lottery[rng.below(lottery.len())]] += 1;
        }
        let ring = |uses: &[u32]| {
            let used = |sizes: &[u32], uses: &[u32]| -> Vec<(u32, u32)> {
                sizes.iter().copied().zip(uses.iter().copied()).filter(|pair| pair.1 > 0).collect()
            };
            let right = used(&right, &uses[left.len()..]);
            Ring::new(self.steps, &used(&left, uses), &right, self.start_lit)
        };
        if !self.planted {
            return Some(ring(&uses));
        }
        // The drawn uses only guide the start; the path that is found sets the real ones.
        let sketch = ring(&uses);
        if sketch.obstruction().is_some() {
            return None;
        }
        let graph = Graph::new(&sketch);
        let path = Search::any_path(&graph, rng)?;
        let kept: Vec<usize> = (0..uses.len()).filter(|&switch| uses[switch] > 0).collect();
        uses.fill(0);
        for way in path {
            let twins = &graph.switches[way as usize];
            uses[kept[twins[rng.below(twins.len())] as usize]] += 1;
        }
        Some(ring(&uses))
    }
}

/// `count` different sizes in `1..=longest`, ascending.
fn step_sizes(count: usize, longest: usize, rng: &mut Rng) -> Vec<u32> {
    let mut sizes = std::collections::BTreeSet::new();
    while sizes.len() < count {
        sizes.insert(1 + rng.below(longest) as u32);
    }
    sizes.into_iter().collect()
}
