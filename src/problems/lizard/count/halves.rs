//! Half paths from step 0, as two words: the steps covered, and a field of uses for each switch.

use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::mix;

/// Halves are handed over this many at a time, so that the cache misses of their use overlap.
const BATCH: usize = 512;

pub struct Halves {
    pub steps: u32,
    /// The shift of each switch, a one in its field, and its guard bit.
    switches: Vec<(u32, u64, u64)>,
    /// A bit on top of each field, which a subtraction clears if the field goes below zero.
    pub guards: u64,
    /// All uses, and the guards.
    budget: u64,
    /// The shift of each press that can join the halves, and the budget that it leaves. On an
    /// odd ring the halves share a step instead.
    pub middles: Vec<(u32, u64)>,
    /// What a whole path may leave over: nothing, or any one press.
    pub leftovers: Vec<u64>,
}

impl Halves {
    /// `None` if the steps or the uses do not fit in a word.
    pub fn new(ring: &Ring) -> Option<Self> {
        let (mut switches, mut budget, mut guards, mut offset) = (Vec::new(), 0, 0, 0);
        for switch in ring.switches.iter().filter(|switch| switch.uses > 0) {
            let width = switch.uses.ilog2() + 1;
            let guard = (offset + width < 63).then(|| 1 << (offset + width))?;
            switches.push((switch.shift, 1 << offset, guard));
            budget |= u64::from(switch.uses) << offset | guard;
            guards |= guard;
            offset += width + 1;
        }
        let middles = match ring.steps % 2 {
            0 => switches.iter().map(|&(shift, one, _)| (shift, budget - one)).collect(),
            _ => vec![(0, budget)],
        };
        let leftovers =
            if ring.start_lit { vec![0] } else { switches.iter().map(|switch| switch.1).collect() };
        (ring.steps <= 64).then_some(Self {
            steps: ring.steps as u32,
            switches,
            guards,
            budget,
            middles,
            leftovers,
        })
    }

    fn all(&self) -> u64 {
        u64::MAX >> (64 - self.steps)
    }

    /// `steps` turned by `shift`, which is at most a whole turn.
    pub fn rotated(&self, steps: u64, shift: u32) -> u64 {
        (steps.unbounded_shl(shift) | steps.unbounded_shr(self.steps - shift)) & self.all()
    }

    /// The steps that a backward half leaves to the forward one.
    pub fn rest(&self, steps: u64) -> u64 {
        let mirrored = self.rotated(steps.reverse_bits() >> (64 - self.steps), 1);
        !mirrored & self.all() | u64::from(self.steps % 2)
    }

    /// A hash that turning a set does not change, so that all partners of a half share one.
    pub fn class(&self, steps: u64) -> usize {
        let overlaps =
            (1..=(self.steps / 2).min(10)).map(|shift| steps & self.rotated(steps, shift));
        mix(overlaps.fold(1, |code, overlap| code << 6 | u64::from(overlap.count_ones()))) as usize
    }

    /// Hands the steps and the uses of every half to `visit`, until that returns false.
    pub fn walk(&self, mut visit: impl FnMut(&[(u64, u64)]) -> bool) -> bool {
        let length = (self.steps - 1) / 2;
        let mut levels = vec![vec![(0, 0, 0); BATCH + self.switches.len()]; length as usize];
        let mut halves = Vec::new();
        self.extend(&[(1, self.budget, 0)], &mut levels, &mut |paths| {
            halves.clear();
            halves.extend(paths.iter().map(|&(steps, left, _)| (steps, self.budget - left)));
            visit(&halves)
        })
    }

    /// Lengthens a batch of paths by a press at a time, without a branch on what is possible.
    fn extend(
        &self,
        paths: &[Path],
        levels: &mut [Vec<Path>],
        visit: &mut dyn FnMut(&[Path]) -> bool,
    ) -> bool {
        let Some((longer, deeper)) = levels.split_first_mut() else { return visit(paths) };
        let mut count = 0;
        for &(steps, left, step) in paths {
            for &(shift, one, guard) in &self.switches {
                let next = advance(step, shift, self.steps);
                longer[count] = (steps | 1 << next, left - one, next);
                count += usize::from((steps >> next & 1 == 0) & ((left - one) & guard != 0));
            }
            if count >= BATCH && !self.extend(&longer[..std::mem::take(&mut count)], deeper, visit)
            {
                return false;
            }
        }
        count == 0 || self.extend(&longer[..count], deeper, visit)
    }
}

/// The steps covered, the budget left, and the last step.
type Path = (u64, u64, u32);
