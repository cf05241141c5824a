//! The hash table in which `count` looks up half paths of the lizard puzzle.
//!
//! A *half* is one half of a path that visits every step of a ring once. The key is the bit set of
//! the steps that a half covers. Its *group* lists, for every half with those steps, how often it
//! uses each switch, packed into one word.

use super::halves::Halves;

/// Groups of at least this many halves are sorted, so that two of them can be merged.
pub const SORTED_LENGTH: usize = 24;

/// A set of steps (zero if the slot is free), and the range of `uses` that holds its group. No real
/// set is zero, because every half covers step 0.
#[derive(Clone, Copy, Default)]
struct Slot {
    steps: u64,
    start: u32,
    length: u32,
}

/// An open-addressed hash table. Unlike a `HashMap` its size is known exactly, so it can keep to a
/// memory limit.
pub struct HalfTable {
    slots: Vec<Slot>,
    /// All groups, one after another.
    uses: Vec<u64>,
}

impl HalfTable {
    /// Builds the table of the halves whose steps are `wanted`. Returns `None` if that needs more
    /// than `memory` bytes. One enumeration measures the groups, and a second fills them.
    pub fn new(halves: &Halves, wanted: impl Fn(u64) -> bool, memory: usize) -> Option<Self> {
        let mut table = Self { slots: vec![Slot::default(); 4], uses: Vec::new() };
        let (mut groups, mut total) = (0, 0);
        let fits = halves.walk(|batch| {
            table.prefetch(batch.iter().map(|half| half.0));
            for &(steps, _) in batch.iter().filter(|half| wanted(half.0)) {
                let slot = table.slot(steps);
                groups += usize::from(slot.steps == 0);
                (slot.steps, slot.length, total) = (steps, slot.length + 1, total + 1);
                // The table is kept at most half full.
                if 2 * groups > table.slots.len() {
                    // While the table grows, the old slots and twice as many new ones both exist.
                    if 3 * size_of_val(&table.slots[..]) > memory {
                        return false;
                    }
                    table.grow();
                }
            }
            // The second limit keeps every index into `uses` within a `u32`.
            size_of_val(&table.slots[..]) + total * size_of::<u64>()
                <= memory.min(u32::MAX as usize)
        });
        fits.then_some(())?;
        // Point each slot at the end of its group. Filling the group moves it back to the start.
        let mut end = 0;
        for slot in &mut table.slots {
            end += slot.length;
            slot.start = end;
        }
        table.uses = vec![0; total];
        halves.walk(|batch| {
            table.prefetch(batch.iter().map(|half| half.0));
            for &(steps, used) in batch.iter().filter(|half| wanted(half.0)) {
                let slot = table.slot(steps);
                slot.start -= 1;
                let index = slot.start as usize;
                table.uses[index] = used;
            }
            true
        });
        for slot in table.slots.iter().filter(|slot| slot.length as usize >= SORTED_LENGTH) {
            table.uses[slot.start as usize..][..slot.length as usize].sort_unstable();
        }
        Some(table)
    }

    /// Yields each set of steps with its group.
    pub fn groups(&self) -> impl Iterator<Item = (u64, &[u64])> {
        self.slots
            .iter()
            .filter(|slot| slot.steps != 0)
            .map(|slot| (slot.steps, self.uses_of(slot)))
    }

    /// Returns the group of `steps`, which is empty if no half covers them.
    pub fn group(&self, steps: u64) -> &[u64] {
        self.uses_of(&self.slots[self.slot_index(steps)])
    }

    /// Loads the first slot of each set into the cache. It has no branch, so the misses overlap.
    pub fn prefetch(&self, sets: impl Iterator<Item = u64>) {
        std::hint::black_box(sets.fold(0, |all, steps| all ^ self.slots[self.home(steps)].steps));
    }

    /// Returns the slot at which probing for `steps` starts, by Fibonacci hashing. The number of
    /// slots is always a power of two.
    #[inline]
    fn home(&self, steps: u64) -> usize {
        (steps.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - self.slots.len().ilog2())) as usize
    }

    fn uses_of(&self, slot: &Slot) -> &[u64] {
        &self.uses[slot.start as usize..][..slot.length as usize]
    }

    /// Returns the slot that holds `steps`, or else the free slot where they belong.
    #[inline]
    fn slot_index(&self, steps: u64) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot_index = self.home(steps);
        // The minimum is zero both for a match and for a free slot, so there is only one branch,
        // and it is predictable.
        while self.slots[slot_index].steps.min(self.slots[slot_index].steps ^ steps) != 0 {
            slot_index = (slot_index + 1) & mask;
        }
        slot_index
    }

    #[inline]
    fn slot(&mut self, steps: u64) -> &mut Slot {
        let slot_index = self.slot_index(steps);
        &mut self.slots[slot_index]
    }

    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        for slot in
            std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.steps != 0)
        {
            *self.slot(slot.steps) = slot;
        }
    }
}
