//! Moves and crossovers for a sequence in which items may repeat. Each only rearranges the items,
//! so the multiset stays the same. A *stretch* is a contiguous range of the sequence. The lizard
//! problem, a built-in puzzle, searches with these operators, and `permutation` builds on them.

use std::ops::Range;

use crate::rng::{Rng, scale};

/// A way to rearrange a stretch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveShape {
    /// Exchanges the first and the last item.
    Swap,
    Reverse,
    /// Moves the first item to the end.
    RotateLeft,
    RotateRight,
}

impl MoveShape {
    #[inline]
    pub fn inverse(self) -> Self {
        match self {
            Self::RotateLeft => Self::RotateRight,
            Self::RotateRight => Self::RotateLeft,
            symmetric => symmetric,
        }
    }

    #[inline]
    pub fn apply<T>(self, stretch: &mut [T]) {
        match self {
            Self::Swap => stretch.swap(0, stretch.len() - 1),
            Self::Reverse => stretch.reverse(),
            Self::RotateLeft => stretch.rotate_left(1),
            Self::RotateRight => stretch.rotate_right(1),
        }
    }
}

/// A neighbourhood: each of some shapes, applied to any stretch from two items up to a maximum
/// length.
#[derive(Clone, Debug)]
pub struct Moves {
    shapes: &'static [MoveShape],
    /// The number of different lengths that a stretch can have.
    length_count: usize,
    /// The length of the sequence.
    item_count: usize,
}

impl Moves {
    pub const NAMES: &[&str] = &["mixed", "swap", "reverse", "rotate"];

    /// Creates the moves called `name`, one of `NAMES`, on stretches of up to `window` items in a
    /// sequence of `item_count` items. A name that is not in `NAMES` counts as `mixed`.
    pub fn new(name: &str, window: usize, item_count: usize) -> Self {
        use MoveShape::{Reverse, RotateLeft, RotateRight, Swap};
        let shapes: &[MoveShape] = match name {
            "swap" => &[Swap],
            "reverse" => &[Reverse],
            "rotate" => &[RotateLeft, RotateRight],
            _ => &[Swap, Reverse, RotateLeft, RotateRight],
        };
        Self { shapes, length_count: window.min(item_count).max(2) - 1, item_count }
    }

    /// Returns the number of patterns, which are the pairs of a shape and a length.
    #[inline]
    pub fn patterns(&self) -> usize {
        self.shapes.len() * self.length_count
    }

    /// Returns the shape and the length of pattern number `index`.
    #[inline]
    pub fn pattern(&self, index: usize) -> (MoveShape, usize) {
        // The number of shapes is a power of two, so the low bits of `index` give the shape, and
        // the others the length above 2. The cap matters only in a sequence too short for a stretch
        // of two.
        let shape = self.shapes[index & (self.shapes.len() - 1)];
        (shape, ((index >> self.shapes.len().trailing_zeros()) + 2).min(self.item_count))
    }

    /// Draws a pattern and a position for it, both from one random word. `scale` maps each half of
    /// the word to a number below a bound.
    #[inline]
    pub fn draw(&self, rng: &mut Rng) -> (MoveShape, Range<usize>) {
        let word = rng.word();
        let (shape, length) = self.pattern(scale(word as u32, self.patterns()));
        let start = scale((word >> 32) as u32, self.item_count - length + 1);
        (shape, start..start + length)
    }
}

/// Draws two of `item_count` places, and returns the stretch from one to the other, inclusive.
#[inline]
pub fn random_stretch(item_count: usize, rng: &mut Rng) -> Range<usize> {
    let word = rng.word();
    let (a, b) = (scale(word as u32, item_count), scale((word >> 32) as u32, item_count));
    a.min(b)..a.max(b) + 1
}

/// Fills `child` by order crossover: keeps `stretch` of the first parent in place, and fills the
/// rest with the remaining items in the second parent's order. Every item must be below
/// `symbol_count`. `scratch` grows as needed.
pub fn order_crossover(
    [first, second]: [&[u32]; 2],
    stretch: Range<usize>,
    symbol_count: usize,
    child: &mut [u32],
    scratch: &mut Vec<u32>,
) {
    // Both subtractions write each item before they decide whether to keep it, which avoids a
    // branch. So `rest` has a spare slot.
    scratch.resize(child.len() + 1 + symbol_count, 0);
    let (rest, counts) = scratch.split_at_mut(child.len() + 1);
    let kept = &first[stretch.clone()];
    let filled = if symbol_count <= 8 && child.len() < 128 {
        subtract_small(second, kept, rest)
    } else {
        subtract(second, kept, counts, rest)
    };
    child[..stretch.start].copy_from_slice(&rest[..stretch.start]);
    child[stretch.end..].copy_from_slice(&rest[stretch.start..filled]);
    child[stretch.clone()].copy_from_slice(&first[stretch]);
}

/// Copies `items` to `rest` without the first occurrences of the items in `removed`, and returns
/// how many it copied. `counts` is scratch space with an entry for each symbol. `rest` must be
/// longer than the result, as a skipped item is written too.
fn subtract(items: &[u32], removed: &[u32], counts: &mut [u32], rest: &mut [u32]) -> usize {
    counts.fill(0);
    for &item in removed {
        counts[item as usize] += 1;
    }
    let mut filled = 0;
    for &item in items {
        let skipped = u32::from(counts[item as usize] > 0);
        counts[item as usize] -= skipped;
        rest[filled] = item;
        filled += 1 - skipped as usize;
    }
    filled
}

/// Does what `subtract` does, faster, for at most 8 symbols and fewer than 128 items. Each symbol's
/// count is one byte of a `u64`. It starts at 128 minus the number to remove, so its top bit says
/// whether an occurrence stays.
#[inline]
fn subtract_small(items: &[u32], removed: &[u32], rest: &mut [u32]) -> usize {
    const ONES: [u64; 8] = [1, 1 << 8, 1 << 16, 1 << 24, 1 << 32, 1 << 40, 1 << 48, 1 << 56];
    let one = |item: u32| ONES[item as usize % 8];
    let mut counts = removed.iter().fold(0x8080_8080_8080_8080, |all, &item| all - one(item));
    let mut filled = 0;
    for &item in items {
        rest[filled] = item;
        filled += usize::from((counts >> 7) & one(item) != 0);
        counts += one(item);
    }
    filled
}

/// Fills `child` by partially mapped crossover: starts from the first parent, and swaps items until
/// `stretch` equals the second parent's. Each swap takes the nearest copy of the wanted item that
/// is not already where the second parent has it.
pub fn mapped_crossover([first, second]: [&[u32]; 2], stretch: Range<usize>, child: &mut [u32]) {
    child.copy_from_slice(first);
    for place in stretch.clone() {
        let wanted = second[place];
        if child[place] == wanted {
            continue;
        }
        let misplaced = |&other: &usize| child[other] == wanted && second[other] != wanted;
        let after = (place + 1..child.len()).find(misplaced);
        // A copy before `place` is taken only if it is no farther away than `after`. The places
        // from the start of the stretch up to `place` are final, so they are skipped.
        let earliest = after.map_or(0, |after| (2 * place).saturating_sub(after));
        let before = (earliest..stretch.start).rev().find(misplaced);
        if let Some(partner) = before.or(after) {
            child.swap(place, partner);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rng::Rng;

    fn sorted(items: &[u32]) -> Vec<u32> {
        let mut items = items.to_vec();
        items.sort_unstable();
        items
    }

    #[test]
    fn order_crossover_keeps_the_stretch_and_the_other_parents_order() {
        let mut child = [0; 6];
        let parents: [&[u32]; 2] = [&[0, 1, 2, 3, 4, 5], &[5, 3, 1, 4, 2, 0]];
        order_crossover(parents, 2..4, 6, &mut child, &mut Vec::new());
        assert_eq!(child, [5, 1, 2, 3, 4, 0]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn counts_in_a_register_subtract_alike(
            items in prop::collection::vec(0u32..8, 1..128),
            share in 0.0..1.0,
        ) {
            let removed = &items[(share * items.len() as f64) as usize..];
            let (mut plain, mut packed) = ([0; 128], [0; 128]);
            let length = subtract(&items, removed, &mut [0; 8], &mut plain);
            prop_assert_eq!(subtract_small(&items, removed, &mut packed), length);
            prop_assert_eq!(&plain[..length], &packed[..length]);
        }

        #[test]
        fn operators_keep_the_multiset(first in prop::collection::vec(0u32..12, 1..80), seed: u64) {
            let rng = &mut Rng::new(seed);
            let mut second = first.clone();
            rng.shuffle(&mut second);
            let stretch = random_stretch(first.len(), rng);
            let mut child = vec![0; first.len()];

            order_crossover([&first, &second], stretch.clone(), 12, &mut child, &mut Vec::new());
            prop_assert_eq!(sorted(&child), sorted(&first));
            prop_assert_eq!(&child[stretch.clone()], &first[stretch.clone()]);

            mapped_crossover([&first, &second], stretch.clone(), &mut child);
            prop_assert_eq!(sorted(&child), sorted(&first));
            prop_assert_eq!(&child[stretch.clone()], &second[stretch]);

            for name in Moves::NAMES {
                let (shape, stretch) = Moves::new(name, 2 + rng.below(20), child.len()).draw(rng);
                shape.apply(&mut child[stretch]);
                prop_assert_eq!(sorted(&child), sorted(&first));
            }
        }
    }
}
