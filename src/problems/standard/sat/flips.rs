//! An assignment of a SAT formula with incremental counts, for annealing and tabu search. It keeps
//! the change in cost from flipping each variable. The cost is the number of unsatisfied ("broken")
//! clauses. Variable `v` has the literals `2 * v` and, negated, `2 * v + 1`.

use super::super::sparse_set::SparseSet;
use super::{Sat, holds};

/// The true literals of one clause.
#[derive(Clone, Copy, Default)]
struct Support {
    true_literals: u32,
    /// The XOR of the true literals' variables. If only one literal is true, this is its variable.
    variables: u32,
}

pub struct Flips {
    pub values: Vec<bool>,
    /// For each variable, the number of clauses that flipping it would break, minus the number that
    /// it would satisfy.
    pub deltas: Vec<i32>,
    /// The numbers of the unsatisfied clauses.
    pub broken: SparseSet,
    /// The true literals of each clause.
    supports: Vec<Support>,
}

impl Flips {
    pub fn new(sat: &Sat, values: Vec<bool>) -> Self {
        let mut deltas = vec![0; sat.variables];
        let mut broken = SparseSet::new(sat.clauses.count());
        let mut supports = vec![Support::default(); sat.clauses.count()];
        for ((number, clause), support) in (0..).zip(sat.clauses.iter()).zip(&mut supports) {
            for literal in clause.iter().filter(|&&literal| holds(literal, &values)) {
                support.true_literals += 1;
                support.variables ^= literal / 2;
            }
            match support.true_literals {
                0 => {
                    broken.insert(number);
                    clause.iter().for_each(|&literal| deltas[literal as usize / 2] -= 1);
                }
                1 => deltas[support.variables as usize] += 1,
                _ => {}
            }
        }
        Self { values, deltas, broken, supports }
    }

    pub fn cost(&self) -> i64 {
        self.broken.members().len() as i64
    }

    /// Flips `variable`, and updates the counts of every clause in which it occurs.
    #[inline]
    pub fn flip(&mut self, sat: &Sat, variable: u32) {
        let Self { values, deltas, broken, supports } = self;
        let index = variable as usize;
        // If the variable was true, its negated literal is the one that becomes true.
        let (now_true, old_delta) = (2 * variable + u32::from(values[index]), deltas[index]);
        values[index] ^= true;
        // These clauses gain a true literal. No flip can then repair one that was broken, and the
        // former only true literal of one can no longer break it.
        for &clause in sat.occurrences().of(now_true) {
            let support = &mut supports[clause as usize];
            if support.true_literals == 0 {
                broken.remove(clause);
                sat.clauses.of(clause).iter().for_each(|&other| deltas[other as usize / 2] += 1);
            } else if support.true_literals == 1 {
                deltas[support.variables as usize] -= 1;
            }
            support.true_literals += 1;
            support.variables ^= variable;
        }
        // These clauses lose a true literal, with the opposite effects.
        for &clause in sat.occurrences().of(now_true ^ 1) {
            let support = &mut supports[clause as usize];
            support.true_literals -= 1;
            support.variables ^= variable;
            if support.true_literals == 0 {
                broken.insert(clause);
                sat.clauses.of(clause).iter().for_each(|&other| deltas[other as usize / 2] -= 1);
            } else if support.true_literals == 1 {
                deltas[support.variables as usize] += 1;
            }
        }
        // Flipping back would undo the change exactly. This overwrites what the loops did to the
        // variable's own entry.
        deltas[index] = -old_delta;
    }
}
