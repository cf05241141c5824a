//! Truth values together with what flipping each would change.

use super::super::pool::Pool;
use super::{Sat, holds};

#[derive(Clone, Copy, Default)]
struct Support {
    true_literals: u32,
    /// The exclusive or of their variables, which is the variable itself if there is only one.
    variables: u32,
}

pub struct Flips {
    pub values: Vec<bool>,
    /// For each variable, the clauses that its flip would break, less those that it would mend.
    pub deltas: Vec<i32>,
    pub broken: Pool,
    supports: Vec<Support>,
}

impl Flips {
    pub fn new(sat: &Sat, values: Vec<bool>) -> Self {
        let mut deltas = vec![0; sat.variables];
        let mut broken = Pool::new(sat.clauses.count());
        let mut supports = vec![Support::default(); sat.clauses.count()];
        for ((number, clause), support) in (0..).zip(sat.clauses.iter()).zip(&mut supports) {
            for literal in clause.iter().filter(|&&own| holds(own, &values)) {
                support.true_literals += 1;
                support.variables ^= literal / 2;
            }
            match support.true_literals {
                0 => {
                    broken.insert(number);
                    clause.iter().for_each(|&own| deltas[own as usize / 2] -= 1);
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

    #[inline]
    pub fn flip(&mut self, sat: &Sat, variable: u32) {
        let Self { values, deltas, broken, supports } = self;
        let own = variable as usize;
        let (now_true, old_delta) = (2 * variable + u32::from(values[own]), deltas[own]);
        values[own] ^= true;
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
        deltas[own] = -old_delta;
    }
}
