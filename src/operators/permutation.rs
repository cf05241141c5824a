//! Moves and crossovers for permutations of the numbers from 0. They help to implement
//! [`Breeding`](crate::Breeding) and [`Neighbours`](crate::Neighbours). What they draw from an
//! [`Rng`] stays the same in every release.
//!
//! ```
//! use trialgrid::{Rng, permutation};
//!
//! let rng = &mut Rng::new(1);
//! let parents = [permutation::random(6, rng), permutation::random(6, rng)];
//! let mut child = [0; 6];
//! permutation::order_crossover([&parents[0], &parents[1]], &mut child, rng);
//! child.sort();
//! assert_eq!(child, [0, 1, 2, 3, 4, 5]);
//! ```

use super::sequence::{self, random_stretch};
use crate::rng::Rng;

/// Returns a uniformly random permutation.
pub fn random(length: usize, rng: &mut Rng) -> Vec<u32> {
    let mut items: Vec<u32> = (0..length as u32).collect();
    rng.shuffle(&mut items);
    items
}

/// Returns the inverse permutation, which has the index of each item.
pub fn inverse(items: &[u32]) -> Vec<u32> {
    let mut places = vec![0; items.len()];
    for (place, &item) in (0..).zip(items) {
        places[item as usize] = place;
    }
    places
}

/// Exchanges the items at two different random places.
pub fn swap(items: &mut [u32], rng: &mut Rng) {
    if items.len() > 1 {
        let first = rng.below(items.len());
        // The offset is from 1 to `items.len() - 1`, so the second place differs from the first.
        items.swap(first, (first + 1 + rng.below(items.len() - 1)) % items.len());
    }
}

/// Reverses a random segment.
pub fn reverse(items: &mut [u32], rng: &mut Rng) {
    if items.len() > 1 {
        let segment = random_stretch(items.len(), rng);
        items[segment].reverse();
    }
}

/// Moves a random item to a random place.
pub fn insert(items: &mut [u32], rng: &mut Rng) {
    if items.len() > 1 {
        let (from, to) = (rng.below(items.len()), rng.below(items.len()));
        match from < to {
            true => items[from..=to].rotate_left(1),
            false => items[to..=from].rotate_right(1),
        }
    }
}

/// Fills `child` by order crossover (Davis, 1985). A random segment of the first parent stays in
/// place, and the other items follow the second parent's order.
pub fn order_crossover(parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
    if !child.is_empty() {
        let segment = random_stretch(child.len(), rng);
        sequence::order_crossover(parents, segment, child.len(), child, &mut Vec::new());
    }
}

/// Fills `child` by partially mapped crossover (Goldberg and Lingle, 1985). The child is the first
/// parent, after swaps that make a random segment equal to the second parent's.
pub fn mapped_crossover([first, second]: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
    child.copy_from_slice(first);
    if child.is_empty() {
        return;
    }
    // The place of each item in `child`. An item that the loop has put into the segment is never
    // looked up again, so only the displaced item's entry is updated.
    let mut places = inverse(child);
    for place in random_stretch(child.len(), rng) {
        let other = places[second[place] as usize];
        places[child[place] as usize] = other;
        child.swap(place, other as usize);
    }
}

/// Fills `child` by uniform crossover, after Tate and Smith (1995). Each place gets the item of a
/// random parent, or the other parent's if that item is taken. The items that are left fill the
/// gaps. An item that both parents have in the same place stays there.
pub fn uniform_crossover(parents: [&[u32]; 2], child: &mut [u32], rng: &mut Rng) {
    let mut is_used = vec![false; child.len()];
    let mut gaps = Vec::new();
    for place in random(child.len(), rng).into_iter().map(|place| place as usize) {
        let side = rng.below(2);
        let items = [parents[side][place], parents[1 - side][place]];
        match items.into_iter().find(|&item| !is_used[item as usize]) {
            Some(item) => (child[place], is_used[item as usize]) = (item, true),
            None => gaps.push(place),
        }
    }
    let unused = (0..).zip(&is_used).filter(|(_, is_used)| !**is_used);
    for (place, (item, _)) in gaps.into_iter().zip(unused) {
        child[place] = item;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_operator_gives_a_permutation_and_keeps_what_the_parents_share() {
        let rng = &mut Rng::new(4);
        for length in (0..40).cycle().take(400) {
            let first = random(length, rng);
            let mut second = first.clone();
            for change in [swap, reverse, insert, swap] {
                change(&mut second, rng);
            }
            let check = |child: &[u32]| {
                assert!((0..length as u32).all(|item| child.contains(&item)));
                assert_eq!(inverse(&inverse(child)), child);
            };
            let mut child = vec![0; length];
            order_crossover([&first, &second], &mut child, rng);
            check(&child);
            for cross in [mapped_crossover, uniform_crossover] {
                cross([&first, &second], &mut child, rng);
                check(&child);
                assert!((0..length).all(|at| first[at] != second[at] || child[at] == first[at]));
            }
        }
    }
}
