//! The choice of the variable to branch on, as look-ahead solvers make it (Heule and van Maaren,
//! 2009): try both values of the most promising ones, keep what is forced, and take the variable
//! that tightens the formula most on both sides.

use super::super::lists::Lists;
use super::propagation::{Conflict, OPEN, Partial, TRUE};
use super::{Literal, Sat};

/// The share of the open variables that is tried, and the least and the most of them.
const TRIED_SHARE: usize = 10;
const TRIED: std::ops::RangeInclusive<usize> = 10..=200;
/// The look-aheads in one node. On a huge formula more would outlast a limit on time.
const MOST_PASSES: usize = 20;
/// How often the weights are refined (Mijnders, de Wilde and Heule, 2010).
const REFINEMENTS: usize = 2;
/// A clause counts this many times as much as one with a literal more.
const SHORTNESS: f32 = 3.3;
/// Weights average 1, and stay between these.
const LIGHTEST: f32 = 0.05;
const HEAVIEST: f32 = 20.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Branching {
    LookAhead,
    Weights,
    First,
}

/// What comes next at a node.
#[derive(Clone, Copy)]
pub enum Verdict {
    Satisfied,
    Refuted,
    /// On this literal's variable, with this literal first.
    Branch(Literal),
}

pub struct Chooser {
    branching: Branching,
    /// The open literals of the clauses that are not satisfied yet.
    rest: Lists<Literal>,
    /// How much each literal is needed.
    pub weights: Vec<f32>,
    sums: Vec<f32>,
    variables: Vec<u32>,
}

impl Chooser {
    pub fn new(sat: &Sat, branching: Branching) -> Self {
        let weights = vec![1.0; 2 * sat.variables + 2];
        Self {
            branching,
            rest: Lists::new(),
            sums: weights.clone(),
            weights,
            variables: Vec::new(),
        }
    }

    /// A look-ahead adds what it finds to be forced to `partial`.
    pub fn choose(&mut self, sat: &Sat, partial: &mut Partial) -> Result<Verdict, Conflict> {
        let mut passes = 0..MOST_PASSES;
        loop {
            self.reduce(sat, partial)?;
            let Some(&first) = self.rest.iter().flatten().next() else {
                return Ok(Verdict::Satisfied);
            };
            if self.branching == Branching::First {
                return Ok(Verdict::Branch(first));
            }
            self.weigh();
            self.preselect();
            if self.branching == Branching::Weights || passes.next().is_none() {
                let positive = 2 * self.variables[0] as usize;
                let is_negated = self.weights[positive + 1] > self.weights[positive];
                return Ok(Verdict::Branch(positive as Literal + Literal::from(is_negated)));
            } else if let Some(literal) = self.look_ahead(sat, partial)? {
                return Ok(Verdict::Branch(literal));
            }
        }
    }

    fn reduce(&mut self, sat: &Sat, partial: &Partial) -> Result<(), Conflict> {
        self.rest.clear();
        let mut open = Vec::new();
        for clause in sat.clauses.iter() {
            let state = |literal: &Literal| partial.states[*literal as usize];
            if clause.iter().fold(0, |all, literal| all | state(literal)) & TRUE != 0 {
                continue;
            }
            open.clear();
            open.extend(clause.iter().filter(|literal| state(literal) == OPEN));
            if open.is_empty() {
                return Err(Conflict);
            }
            self.rest.push(&open);
        }
        Ok(())
    }

    /// A literal is needed as far as the other literals of its clauses are likely to be false.
    fn weigh(&mut self) {
        let Self { rest, weights, sums, variables, .. } = self;
        weights.fill(1.0);
        for _ in 0..REFINEMENTS {
            sums.fill(0.0);
            for clause in rest.iter() {
                let against = |literal: Literal| weights[literal as usize ^ 1];
                match *clause {
                    [a, b] => {
                        sums[a as usize] += SHORTNESS * against(b);
                        sums[b as usize] += SHORTNESS * against(a);
                    }
                    [a, b, c] => {
                        sums[a as usize] += against(b) * against(c);
                        sums[b as usize] += against(a) * against(c);
                        sums[c as usize] += against(a) * against(b);
                    }
                    _ => {
                        let factor = |&own: &Literal| (against(own) / SHORTNESS).min(1.0);
                        let product = clause.iter().map(factor).product::<f32>().max(1e-20);
                        let all = SHORTNESS * SHORTNESS * product;
                        clause.iter().for_each(|own| sums[*own as usize] += all / factor(own));
                    }
                }
            }
            variables.clear();
            let pairs = (0..).zip(sums.as_chunks().0);
            variables
                .extend(pairs.filter(|(_, [own, other])| own + other > 0.0).map(|(own, _)| own));
            let scale = 2.0 * variables.len() as f32 / sums.iter().sum::<f32>();
            for (weight, sum) in weights.iter_mut().zip(&*sums) {
                *weight = (sum * scale).clamp(LIGHTEST, HEAVIEST);
            }
        }
    }

    /// Keeps the variables that are needed most both ways, the best first.
    fn preselect(&mut self) {
        let Self { weights, variables, .. } = self;
        // Positive floats are in the order of their bits.
        let rank = |&own: &u32| {
            let promise = weights[2 * own as usize] * weights[2 * own as usize + 1];
            (!promise.to_bits(), own)
        };
        let count = (variables.len() / TRIED_SHARE).clamp(*TRIED.start(), *TRIED.end());
        if count < variables.len() {
            variables.select_nth_unstable_by_key(count, rank);
            variables.truncate(count);
        }
        variables.sort_unstable_by_key(rank);
    }

    /// `None` if any literal was forced, so that the formula is now another.
    fn look_ahead(&self, sat: &Sat, partial: &mut Partial) -> Result<Option<Literal>, Conflict> {
        let before = partial.assigned();
        let mut best = (-1.0, 0);
        for positive in self.variables.iter().map(|variable| 2 * variable) {
            if !partial.is_open(positive) {
                continue;
            }
            let mut attempt = |literal: Literal| {
                let assigned = partial.assigned();
                let tightening = partial.assume(sat, literal, &self.weights);
                partial.undo_to(assigned);
                tightening.map_err(|Conflict| literal ^ 1)
            };
            match attempt(positive).and_then(|own| Ok((own, attempt(positive + 1)?))) {
                Err(forced) => {
                    partial.assume(sat, forced, &self.weights)?;
                }
                Ok((own, other)) => {
                    let score = 1024.0 * own * other + own + other;
                    if score > best.0 {
                        // The looser side is more likely to hold a solution.
                        best = (score, positive + Literal::from(other < own));
                    }
                }
            }
        }
        Ok((partial.assigned() == before).then_some(best.1))
    }
}
