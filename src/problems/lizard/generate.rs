//! Generates seeded instances of the lizard puzzle, for a problem's `generate` parameter.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A *random* ring gets random distances and uses, and may be unsolvable. A *planted*
//! ring takes its uses from a path that visits every step, so it is solvable.

use std::collections::HashSet;

use super::Ring;
use super::assignment::{MatchingSearch, RingGraph};
use crate::model::{Invalid, Problem};
use crate::rng::{Rng, derive};

/// The generator gives up after this many draws in a row that fail or repeat an earlier ring.
const MAX_FAILED_DRAWS: usize = 300;

/// How the step sizes and the uses of the switches are drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum RingFamily {
    /// Step sizes go up to half the ring.
    Wide,
    /// Step sizes go up to 11, or up to the number of switches on a side if that is more.
    Short,
    /// Like `Short`, but some switches get far more uses than others.
    Skewed,
}

pub struct Generator {
    pub planted: bool,
    pub family: RingFamily,
    pub steps: usize,
    /// The number of switches on each side. A ring may end up with fewer.
    pub switches: usize,
    /// Whether step 0 counts as visited from the start.
    pub start_lit: bool,
}

impl Generator {
    /// Returns the first `count` different rings of `seed`. A larger count extends the same list.
    pub fn rings(&self, seed: u64, count: usize) -> Result<Vec<Ring>, Invalid> {
        // Each combination of settings gets a random stream of its own.
        let settings = [self.planted.into(), self.family as usize, self.steps, self.switches];
        let key = settings.into_iter().fold(seed, |key, word| derive(key, word as u64));
        let rng = &mut Rng::new(derive(key, self.start_lit.into()));
        let mut seen = HashSet::new();
        let mut rings = Vec::new();
        while rings.len() < count {
            let mut draws = (0..MAX_FAILED_DRAWS).filter_map(|_| self.draw(rng));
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

    /// Draws one ring. Returns `None` if it should be planted but no path was found.
    fn draw(&self, rng: &mut Rng) -> Option<Ring> {
        let longest = match self.family {
            RingFamily::Wide => self.steps / 2,
            RingFamily::Short | RingFamily::Skewed => (self.steps / 2).min(11.max(self.switches)),
        };
        let [left, right] = [(); 2].map(|()| step_sizes(self.switches.min(longest), longest, rng));
        let weight = |rng: &mut Rng| match self.family {
            RingFamily::Skewed => 1 << rng.below(6),
            RingFamily::Wide | RingFamily::Short => 1,
        };
        // Each switch appears as often as its weight, and each press is drawn from this list.
        let weighted_switches: Vec<usize> =
            (0..2 * left.len()).flat_map(|switch| vec![switch; weight(rng)]).collect();
        let mut uses = vec![0; 2 * left.len()];
        // There is one press for each step that must be landed on.
        for _ in usize::from(self.start_lit)..self.steps {
            uses[weighted_switches[rng.below(weighted_switches.len())]] += 1;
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
        // The drawn uses only guide the search for a path. The path then sets the real uses.
        let draft = ring(&uses);
        // Simple arithmetic may already show that the draft has no solution.
        if draft.obstruction().is_some() {
            return None;
        }
        let graph = RingGraph::new(&draft);
        let path = MatchingSearch::any_path(&graph, rng)?;
        // The draft lacks the switches without uses. This maps its indices back to those of `uses`.
        let kept: Vec<usize> = (0..uses.len()).filter(|&switch| uses[switch] > 0).collect();
        uses.fill(0);
        for way in path {
            // A *way* stands for all switches that move the lizard alike, so pick one of them.
            let alike = &graph.switches[way as usize];
            uses[kept[alike[rng.below(alike.len())] as usize]] += 1;
        }
        Some(ring(&uses))
    }
}

/// Draws `count` different sizes in `1..=longest`, and returns them in ascending order.
fn step_sizes(count: usize, longest: usize, rng: &mut Rng) -> Vec<u32> {
    let mut sizes = std::collections::BTreeSet::new();
    while sizes.len() < count {
        sizes.insert(1 + rng.below(longest) as u32);
    }
    sizes.into_iter().collect()
}
