//! A partial assignment, and unit propagation on it. Nothing is kept about the clauses, so to take
//! literals back is as cheap as can be: a look-ahead does it hundreds of times in a node.

use super::super::lists::Lists;
use super::{Literal, Sat};

/// The states of a literal. The sum of two tells what is left of a clause.
pub const OPEN: u8 = 0;
const FALSE: u8 = 1;
pub const TRUE: u8 = 4;

/// Some clause has only false literals.
pub struct Conflict;

pub struct Partial {
    pub states: Vec<u8>,
    /// The true literals, in the order in which they became so.
    trail: Vec<Literal>,
    /// For each literal, the other two of its clauses of up to three. A literal beyond the
    /// formula's, which is always false, fills up the shorter ones.
    short: Lists<[Literal; 2]>,
    /// For each literal, its other clauses.
    long: Lists,
}

impl Partial {
    pub fn new(sat: &Sat) -> Self {
        let literals = 2 * sat.variables;
        let never = literals as Literal;
        let (mut short, mut long) = (Lists::new(), Lists::new());
        for literal in 0..never {
            let (few, many): (Vec<u32>, Vec<u32>) = sat
                .occurrences()
                .of(literal)
                .iter()
                .partition(|&&own| sat.clauses.of(own).len() <= 3);
            let others = |clause: u32| {
                let mut others =
                    sat.clauses.of(clause).iter().copied().filter(|&own| own != literal);
                [others.next().unwrap_or(never), others.next().unwrap_or(never)]
            };
            short.push(&few.into_iter().map(others).collect::<Vec<_>>());
            long.push(&many);
        }
        let mut states = vec![OPEN; literals];
        states.extend([FALSE, TRUE]);
        Self { states, trail: Vec::new(), short, long }
    }

    pub fn assigned(&self) -> usize {
        self.trail.len()
    }

    #[inline]
    pub fn is_open(&self, literal: Literal) -> bool {
        self.states[literal as usize] == OPEN
    }

    /// Makes an open literal true, and draws no conclusions.
    pub fn set(&mut self, literal: Literal) {
        set(&mut self.states, &mut self.trail, literal);
    }

    /// Takes back all but the first `assigned` literals.
    #[inline]
    pub fn undo_to(&mut self, assigned: usize) {
        for literal in self.trail.drain(assigned..) {
            self.states[literal as usize] = OPEN;
            self.states[literal as usize ^ 1] = OPEN;
        }
    }

    /// Makes an open literal true, with all that follows. Returns how much tighter that makes the
    /// formula: a shortened clause counts by the `weights` of the literals that would falsify it.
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
        while let Some(falsified) = trail.get(next).map(|own| own ^ 1) {
            next += 1;
            for &[a, b] in short.of(falsified) {
                let (first, second) = (states[a as usize], states[b as usize]);
                let weight = weights[a as usize ^ 1] * weights[b as usize ^ 1];
                tightening += weight * f32::from(u8::from(first + second == OPEN));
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

/// The same step for a long clause, of which a literal has become false.
fn shorten(
    clause: &[Literal],
    states: &mut [u8],
    trail: &mut Vec<Literal>,
    weights: &[f32],
) -> Result<f32, Conflict> {
    /// A clause counts for this share of one that has a literal less.
    const DISCOUNT: f32 = 0.2;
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
