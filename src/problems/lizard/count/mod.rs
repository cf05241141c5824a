//! Counts the solutions of a lizard puzzle by meeting in the middle, for `lizard count`.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. If step 0 starts lit (counts as visited), the solutions are the paths from step 0
//! through all other steps that use no switch too often. If it starts unlit, the first press only
//! rotates the whole path around the ring. So the same paths are counted, and they leave one press
//! over.
//!
//! Seen from its middle, such a path is two *halves*: one runs forwards, and the other backwards,
//! which mirrors it. So one table of halves, grouped by the set of steps that they cover, serves
//! for both. `halves` enumerates them, `table` stores them, and this file counts the pairs that
//! fit. A set of steps is a bit set, and the uses of all switches are packed into one word.

mod halves;
mod table;

use self::halves::Halves;
use self::table::{HalfTable, SORTED_LENGTH};
use super::encodings::LizardNode;
use super::{Ring, order};
use crate::model::Tree;

/// If the halves need too much memory even when split into this many passes, plain backtracking
/// counts the solutions instead.
const MOST_PASSES: usize = 1 << 14;

/// Returns the number of solutions, using at most about `memory` bytes. Less memory takes more
/// passes. A ring whose steps or uses do not fit in a word is counted by backtracking.
pub fn count(ring: &Ring, memory: usize) -> u64 {
    if ring.obstruction().is_some() {
        return 0;
    }
    let joined = Halves::new(ring).and_then(|halves| {
        // A pass takes the sets of steps whose hash is `residue` modulo `modulus`. A pass that does
        // not fit in memory is split in two.
        let (mut passes, mut solutions) = (vec![(0, 1)], 0);
        while let Some((residue, modulus)) = passes.pop() {
            let in_pass = |steps| {
                modulus == 1 || halves.rotation_invariant_hash(steps) & (modulus - 1) == residue
            };
            match HalfTable::new(
                &halves,
                // The table needs the forward halves of this pass, and the backward halves that
                // they complete.
                |steps| in_pass(steps) || in_pass(halves.rest(steps)),
                memory,
            ) {
                Some(table) => solutions += join(&halves, &table, in_pass),
                None if modulus >= MOST_PASSES => return None,
                None => passes.extend([(residue, 2 * modulus), (residue + modulus, 2 * modulus)]),
            }
        }
        Some(solutions)
    });
    joined.unwrap_or_else(|| {
        ring.count_solutions(&mut LizardNode::Order(order::PrefixNode::root(ring, true)))
    })
}

/// Counts the whole paths whose forward half belongs to this pass. For each group of backward
/// halves and each middle press, it looks up the group that covers the remaining steps.
fn join(halves: &Halves, table: &HalfTable, in_pass: impl Fn(u64) -> bool) -> u64 {
    let mut solutions = 0;
    let mut groups = table.groups().filter(|group| in_pass(halves.rest(group.0))).peekable();
    let (mut wanted, mut found) = (Vec::new(), Vec::new());
    // Each stage handles a whole batch, so that its cache misses overlap.
    while groups.peek().is_some() {
        for (steps, backward) in groups.by_ref().take(64) {
            let rest = halves.rest(steps);
            for &(shift, budget) in &halves.middles {
                // The forward half starts where the middle press lands. Stored halves start on step
                // 0, so its set is rotated back by that press, and must then contain step 0.
                let partner = halves.rotated(rest, halves.steps - shift);
                // A path read backwards is a path too, with its halves exchanged. So each pair of
                // different sets is looked up once and counted twice.
                if partner & 1 == 1 && partner >= steps {
                    wanted.push((partner, 1 + u64::from(partner > steps), budget, backward));
                }
            }
        }
        table.prefetch(wanted.iter().map(|entry| entry.0));
        found.extend(wanted.iter().map(|entry| table.group(entry.0)));
        // Touch each cache line of the groups that were found, to prefetch them.
        std::hint::black_box(
            found.iter().flat_map(|uses| uses.iter().step_by(8)).fold(0, |a, b| a ^ b),
        );
        for ((_, multiplicity, budget, backward), forward) in wanted.drain(..).zip(found.drain(..))
        {
            solutions += multiplicity * fitting_pairs(halves, budget, backward, forward);
        }
    }
    solutions
}

/// Counts the pairs of packed uses, one from each list, that together stay within `budget`.
///
/// Each switch's field in `budget` has a guard bit on top, which a subtraction clears if the switch
/// is overused. Short lists are compared pair by pair. Long lists are sorted, and are merged to
/// find the pairs with exactly the right sum.
fn fitting_pairs(halves: &Halves, budget: u64, first: &[u64], second: &[u64]) -> u64 {
    let (short, long) = if first.len() < second.len() { (first, second) } else { (second, first) };
    let guards = halves.guards;
    let is_within_budget = |left: &u64| left & guards == guards;
    if short.len() < SORTED_LENGTH * halves.leftovers.len() {
        // This is 1 if all guard bits are left, and else 0. It is written so that it vectorises.
        let fits = |left: u64| (!left & guards).wrapping_sub(1) >> 63;
        let partners = |left: u64| long.iter().map(|used| fits(left - used)).sum::<u64>();
        return short.iter().map(|used| budget - used).filter(is_within_budget).map(partners).sum();
    }
    // As the uses in `short` rise, the partner that they need falls, so `end` only moves down.
    let exact_sums = |total: u64| {
        let (mut pairs, mut end) = (0, long.len());
        for run in short.chunk_by(|a, b| a == b).filter(|run| is_within_budget(&(total - run[0]))) {
            let wanted = total - guards - run[0];
            while end > 0 && long[end - 1] > wanted {
                end -= 1;
            }
            pairs += (run.len()
                * long[..end].iter().rev().take_while(|&&used| used == wanted).count())
                as u64;
        }
        pairs
    };
    halves
        .leftovers
        .iter()
        .map(|leftover| budget - leftover)
        .filter(is_within_budget)
        .map(exact_sums)
        .sum()
}
