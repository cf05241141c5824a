//! Enumerates the half paths of a lizard puzzle, for counting solutions by meeting in the middle.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A *half* starts on step 0, makes `(steps - 1) / 2` presses and visits no step
//! twice. It is stored as two words: a bit set of the steps that it covers, and its uses, packed
//! with one bit field for each switch.

use crate::problems::lizard::ring::{Ring, advance};
use crate::rng::mix;

/// Halves are passed on about this many at a time, so that the caller's cache misses overlap.
const BATCH: usize = 512;

/// What is needed to enumerate and to join the halves of one ring.
pub struct Halves {
    /// The number of steps in the ring.
    pub steps: u32,
    /// For each switch: its counter-clockwise distance, the value 1 in its field, and its guard
    /// bit.
    switches: Vec<(u32, u64, u64)>,
    /// All guard bits. One lies on top of each field, and a subtraction clears it if the field goes
    /// below zero.
    pub guards: u64,
    /// The packed uses of all switches, with the guard bits set.
    budget: u64,
    /// For each press that can join two halves: its distance, and the budget that it leaves. On a
    /// ring of odd size the halves share a step instead, which is one entry with distance 0.
    pub middles: Vec<(u32, u64)>,
    /// The packed uses that a whole path may leave over: none if step 0 starts lit (counts as
    /// visited), and otherwise any one press.
    pub leftovers: Vec<u64>,
}

impl Halves {
    /// Returns `None` if the steps or the packed uses do not fit in a word.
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

    /// Returns the set of all steps.
    fn all(&self) -> u64 {
        u64::MAX >> (64 - self.steps)
    }

    /// Rotates the set `covered` around the ring by `shift`, which is at most a whole turn.
    pub fn rotated(&self, covered: u64, shift: u32) -> u64 {
        (covered.unbounded_shl(shift) | covered.unbounded_shr(self.steps - shift)) & self.all()
    }

    /// Returns the steps that the forward half must cover if the backward half covers `covered`.
    /// They are the complement of its mirror image, plus the shared step 0 on a ring of odd size.
    pub fn rest(&self, covered: u64) -> u64 {
        // Reversing the bits takes step i to size - 1 - i, and one more rotation to -i.
        let mirrored = self.rotated(covered.reverse_bits() >> (64 - self.steps), 1);
        !mirrored & self.all() | u64::from(self.steps % 2)
    }

    /// Hashes a set of steps such that rotating it does not change the hash. All halves that can
    /// complete a given half are rotations of one set, so they share a hash.
    pub fn rotation_invariant_hash(&self, covered: u64) -> usize {
        // How many steps a set shares with a rotation of itself does not depend on where it lies.
        // Ten such counts of six bits fit in a word.
        let overlaps =
            (1..=(self.steps / 2).min(10)).map(|shift| covered & self.rotated(covered, shift));
        mix(overlaps.fold(1, |code, overlap| code << 6 | u64::from(overlap.count_ones()))) as usize
    }

    /// Calls `visit` with batches of the steps and the uses of every half. If `visit` returns
    /// false, it stops and returns false.
    pub fn walk(&self, mut visit: impl FnMut(&[(u64, u64)]) -> bool) -> bool {
        let length = (self.steps - 1) / 2;
        // A buffer is emptied only between paths, so it needs room for the extensions of one more.
        let mut levels = vec![vec![(0, 0, 0); BATCH + self.switches.len()]; length as usize];
        let mut halves = Vec::new();
        // The empty path covers only step 0, and stands there.
        self.extend(&[(1, self.budget, 0)], &mut levels, &mut |paths| {
            halves.clear();
            halves.extend(paths.iter().map(|&(covered, left, _)| (covered, self.budget - left)));
            visit(&halves)
        })
    }

    /// Extends a batch of paths by one press for each buffer in `levels`, and visits the results.
    /// Every extension is written, but only a valid one advances `count`, which avoids a branch.
    fn extend(
        &self,
        paths: &[PartialPath],
        levels: &mut [Vec<PartialPath>],
        visit: &mut dyn FnMut(&[PartialPath]) -> bool,
    ) -> bool {
        let Some((longer, deeper)) = levels.split_first_mut() else { return visit(paths) };
        let mut count = 0;
        for &(covered, left, step) in paths {
            for &(shift, one, guard) in &self.switches {
                let next = advance(step, shift, self.steps);
                longer[count] = (covered | 1 << next, left - one, next);
                // It is valid if it lands on a new step, and the switch had a use left.
                count += usize::from((covered >> next & 1 == 0) & ((left - one) & guard != 0));
            }
            if count >= BATCH && !self.extend(&longer[..std::mem::take(&mut count)], deeper, visit)
            {
                return false;
            }
        }
        count == 0 || self.extend(&longer[..count], deeper, visit)
    }
}

/// The set of steps covered, the packed budget left, and the last step.
type PartialPath = (u64, u64, u32);
