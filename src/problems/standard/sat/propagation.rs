//! A partial assignment of a SAT formula, with unit propagation, for the backtracking search. It
//! keeps no state for the clauses, so undoing assignments is very cheap. That matters because a
//! look-ahead (trying a value to see what follows) does so hundreds of times at each node.
//!
//! Variable `v` has the literals `2 * v` and `2 * v + 1`, so `literal ^ 1` is a literal's negation.

use super::super::lists::Lists;
use super::{Literal, Sat};

/// The states of a literal: unassigned, false and true. The values are chosen so that the sum of
/// two states tells which two they are.
pub const OPEN: u8 = 0;
const FALSE: u8 = 1;
pub const TRUE: u8 = 4;

/// Some clause has only false literals.
pub struct Conflict;

pub struct PartialAssignment {
    /// The state of each literal.
    pub states: Vec<u8>,
    /// The true literals, in the order in which they were assigned.
    trail: Vec<Literal>,
    /// For each literal, the other two literals of each of its clauses with at most three. A dummy
    /// literal, which is always false, pads the shorter clauses.
    short: Lists<[Literal; 2]>,
    /// For each literal, the numbers of its clauses with more than three literals.
    long: Lists,
}

impl PartialAssignment {
    pub fn new(sat: &Sat) -> Self {
        let literals = 2 * sat.variables;
        let dummy = literals as Literal;
        let (mut short, mut long) = (Lists::new(), Lists::new());
        for literal in 0..dummy {
            let (short_clauses, long_clauses): (Vec<u32>, Vec<u32>) = sat
                .occurrences()
                .of(literal)
                .iter()
                .partition(|&&clause| sat.clauses.of(clause).len() <= 3);
            let others = |clause: u32| {
                let mut others =
                    sat.clauses.of(clause).iter().copied().filter(|&other| other != literal);
                [others.next().unwrap_or(dummy), others.next().unwrap_or(dummy)]
            };
            short.push(&short_clauses.into_iter().map(others).collect::<Vec<_>>());
            long.push(&long_clauses);
        }
        let mut states = vec![OPEN; literals];
        // These are the states of the dummy literal and of its negation.
        states.extend([FALSE, TRUE]);
        Self { states, trail: Vec::new(), short, long }
    }

    /// Returns the number of assigned variables.
    pub fn assigned(&self) -> usize {
        self.trail.len()
    }

    #[inline]
    pub fn is_open(&self, literal: Literal) -> bool {
        self.states[literal as usize] == OPEN
    }

    /// Makes an open literal true, without propagation.
    pub fn set(&mut self, literal: Literal) {
        set(&mut self.states, &mut self.trail, literal);
    }

    /// Unassigns all but the first `assigned` literals.
    #[inline]
    pub fn undo_to(&mut self, assigned: usize) {
        for literal in self.trail.drain(assigned..) {
            self.states[literal as usize] = OPEN;
            self.states[literal as usize ^ 1] = OPEN;
        }
    }

    /// Makes an open literal true, and propagates. Returns how much tighter that makes the formula:
    /// each shortened clause adds the product of the `weights` of the literals that would falsify
    /// it. After a conflict, the caller must undo the assignments.
    #[inline]
    pub fn assume(
        &mut self,
        sat: &Sat,
        literal: Literal,
        weights: &[f32],
    ) -> Result<f32, Conflict> {
        let Self { states, trail, short, long } = self;
        let mut next = trail.len();
        set(states, trail, literal);
        let mut tightening = 0.0;
        while let Some(falsified) = trail.get(next).map(|assigned| assigned ^ 1) {
            next += 1;
            for &[a, b] in short.of(falsified) {
                let (first, second) = (states[a as usize], states[b as usize]);
                let weight = weights[a as usize ^ 1] * weights[b as usize ^ 1];
                // The clause counts only if both its other literals are open. Multiplying by 0 or 1
                // avoids a branch.
                tightening += weight * f32::from(u8::from(first + second == OPEN));
                // The sum is 1 or 2: one literal is false, and the other is open or false.
                if (first + second).wrapping_sub(FALSE) <= FALSE {
                    if first == second {
                        return Err(Conflict);
                    }
                    set(states, trail, if first == OPEN { a } else { b });
                }
            }
            for &clause in long.of(falsified) {
                tightening += shorten(sat.clauses.of(clause), states, trail, weights)?;
            }
        }
        Ok(tightening)
    }
}

#[inline]
fn set(states: &mut [u8], trail: &mut Vec<Literal>, literal: Literal) {
    states[literal as usize] = TRUE;
    states[literal as usize ^ 1] = FALSE;
    trail.push(literal);
}

/// Propagates a long clause in which a literal has just become false, and returns what the clause
/// adds to the tightening.
fn shorten(
    clause: &[Literal],
    states: &mut [u8],
    trail: &mut Vec<Literal>,
    weights: &[f32],
) -> Result<f32, Conflict> {
    /// A clause weighs this share of a clause with one literal fewer.
    const DISCOUNT: f32 = 0.2;
    // The starting weight cancels two discounts, so a clause with two open literals left weighs
    // like a short one.
    let (mut open, mut last, mut weight) = (0, 0, 1.0 / (DISCOUNT * DISCOUNT));
    for &literal in clause {
        match states[literal as usize] {
            TRUE => return Ok(0.0),
            OPEN => {
                (open, last) = (open + 1, literal);
                weight *= (DISCOUNT * weights[literal as usize ^ 1]).min(1.0);
            }
            _ => {}
        }
    }
    match open {
        0 => Err(Conflict),
        1 => {
            set(states, trail, last);
            Ok(0.0)
        }
        _ => Ok(weight),
    }
}
