//! Counting solutions by meeting in the middle.
//!
//! With the start unlit, the first press only turns the whole path round the ring. So in both
//! cases the count is that of the paths from a lit start through all other steps that use no
//! switch too often; an unlit start leaves one press over. Seen from its middle, such a path is
//! two halves: one runs forwards, and the other backwards, which mirrors it. One table of halves,
//! grouped by the steps that they cover, serves both.

mod halves;
mod table;

use self::halves::Halves;
use self::table::{SORTED_LENGTH, Table};
use super::encodings::Node;
use super::{Ring, order};
use crate::model::Tree;

/// If this many passes still need too much memory, a plain search does the job.
const MOST_PASSES: usize = 1 << 14;

/// The number of solutions, found with at most about `memory` bytes. Less memory takes more passes.
pub fn count(ring: &Ring, memory: usize) -> u64 {
    if ring.obstruction().is_some() {
        return 0;
    }
    let joined = Halves::new(ring).and_then(|halves| {
        // A pass takes the classes that leave `residue` modulo `modulus`, and splits if too large.
        let (mut passes, mut solutions) = (vec![(0, 1)], 0);
        while let Some((residue, modulus)) = passes.pop() {
            let in_pass = |steps| modulus == 1 || halves.class(steps) & (modulus - 1) == residue;
            match Table::new(&halves, |steps| in_pass(steps) || in_pass(halves.rest(steps)), memory)
            {
                Some(table) => solutions += join(&halves, &table, in_pass),
                None if modulus >= MOST_PASSES => return None,
                None => passes.extend([(residue, 2 * modulus), (residue + modulus, 2 * modulus)]),
            }
        }
        Some(solutions)
    });
    joined.unwrap_or_else(|| ring.count_solutions(&mut Node::Order(order::Node::root(ring, true))))
}

fn join(halves: &Halves, table: &Table, in_pass: impl Fn(u64) -> bool) -> u64 {
    let mut solutions = 0;
    let mut groups = table.groups().filter(|group| in_pass(halves.rest(group.0))).peekable();
    let (mut wanted, mut found) = (Vec::new(), Vec::new());
    // Each stage handles a batch, so that its cache misses overlap.
    while groups.peek().is_some() {
        for (steps, backward) in groups.by_ref().take(64) {
            let rest = halves.rest(steps);
            for &(shift, budget) in &halves.middles {
                let partner = halves.rotated(rest, halves.steps - shift);
                // A path read backwards is a path too, with its halves exchanged.
                if partner & 1 == 1 && partner >= steps {
                    wanted.push((partner, 1 + u64::from(partner > steps), budget, backward));
                }
            }
        }
        table.warm(wanted.iter().map(|entry| entry.0));
        found.extend(wanted.iter().map(|entry| table.group(entry.0)));
        std::hint::black_box(
            found.iter().flat_map(|uses| uses.iter().step_by(8)).fold(0, |a, b| a ^ b),
        );
        for ((_, ways, budget, backward), forward) in wanted.drain(..).zip(found.drain(..)) {
            solutions += ways * fitting_pairs(halves, budget, backward, forward);
        }
    }
    solutions
}

/// The pairs of uses, one from each list, that together stay within `budget`.
fn fitting_pairs(halves: &Halves, budget: u64, first: &[u64], second: &[u64]) -> u64 {
    let (short, long) = if first.len() < second.len() { (first, second) } else { (second, first) };
    let guards = halves.guards;
    let within = |left: &u64| left & guards == guards;
    if short.len() < SORTED_LENGTH * halves.leftovers.len() {
        // One where no guard is gone; written so that it vectorises.
        let fits = |left: u64| (!left & guards).wrapping_sub(1) >> 63;
        let partners = |left: u64| long.iter().map(|used| fits(left - used)).sum::<u64>();
        return short.iter().map(|used| budget - used).filter(within).map(partners).sum();
    }
    let exact_sums = |total: u64| {
        let (mut pairs, mut end) = (0, long.len());
        for run in short.chunk_by(|a, b| a == b).filter(|run| within(&(total - run[0]))) {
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
    halves.leftovers.iter().map(|leftover| budget - leftover).filter(within).map(exact_sums).sum()
}
