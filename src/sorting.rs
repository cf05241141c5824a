//! A stable sort that is compiled once.
//!
//! The standard library's stable sort is compiled anew for each type and each closure, and a
//! hundred such copies made up a tenth of the program. This one sorts the positions of the items
//! with a single copy, and then moves the items. It is slower on long slices, so inner loops and
//! sorts of all trials call the standard library directly.

use std::cmp::Ordering;

/// Each method gives the same order as the standard library's method without `stable_`.
pub trait StableSort<T> {
    fn stable_sort_by(&mut self, compare: impl FnMut(&T, &T) -> Ordering);

    /// Works out the key of each item once.
    fn stable_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    fn stable_sort(&mut self)
    where
        T: Ord,
    {
        self.stable_sort_by(T::cmp);
    }
}

impl<T> StableSort<T> for [T] {
    fn stable_sort_by(&mut self, mut compare: impl FnMut(&T, &T) -> Ordering) {
        let swaps = sorting_swaps(self.len(), &mut |a, b| compare(&self[a], &self[b]));
        apply(&swaps, self);
    }

    fn stable_sort_by_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        apply(&sorting_swaps(keys.len(), &mut |a, b| keys[a].cmp(&keys[b])), self);
    }
}

/// For each position in turn, the position to swap it with so that `length` items end up in order.
/// The list is empty if they are in order already.
fn sorting_swaps(length: usize, compare: &mut dyn FnMut(usize, usize) -> Ordering) -> Vec<usize> {
    if (1..length).all(|position| compare(position - 1, position).is_le()) {
        return Vec::new();
    }
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|&a, &b| compare(a, b));
    for position in 0..length {
        // An item from an earlier position has been swapped away, so follow it to where it is now.
        while sources[position] < position {
            sources[position] = sources[sources[position]];
        }
    }
    sources
}

fn apply<T>(swaps: &[usize], items: &mut [T]) {
    for (position, &source) in swaps.iter().enumerate() {
        items.swap(position, source);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::StableSort;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn the_order_is_that_of_the_standard_library(items in vec((0..6u8, any::<u8>()), 0..60)) {
            let [mut expected, mut by_key, mut by_comparison] = [(); 3].map(|()| items.clone());
            expected.sort_by_key(|item| item.0);
            by_key.stable_sort_by_key(|item| item.0);
            by_comparison.stable_sort_by(|a, b| a.0.cmp(&b.0));
            prop_assert_eq!(&by_key, &expected);
            prop_assert_eq!(&by_comparison, &expected);
        }
    }
}
