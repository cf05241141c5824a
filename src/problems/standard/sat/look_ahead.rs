//! Chooses the variable on which backtracking branches at a node of a SAT search.
//!
//! The default rule is that of look-ahead solvers (Heule and van Maaren, 2009). It tries both
//! values of the most promising variables with unit propagation, keeps any value that turns out to
//! be forced, and picks the variable that shortens the most clauses, by weight, on both sides. A
//! literal is *open* while its variable is unassigned. Variable `v` has the literals `2 * v` and
//! `2 * v + 1`, so `literal ^ 1` is a literal's negation.

use super::super::lists::Lists;
use super::propagation::{Conflict, OPEN, PartialAssignment, TRUE};
use super::{Literal, Sat};

/// One in this many of the open variables is tried, within the limits of `TRIED_COUNT`.
const TRIED_DIVISOR: usize = 10;
const TRIED_COUNT: std::ops::RangeInclusive<usize> = 10..=200;
/// The most look-aheads at one node. On a huge formula, more would overrun a time limit.
const MOST_PASSES: usize = 20;
/// The iterations of the recursive weight heuristic (Mijnders, de Wilde and Heule, 2010).
const REFINEMENTS: usize = 2;
/// A clause weighs this many times as much as a clause with one more literal.
const SHORTNESS: f32 = 3.3;
/// The weights are scaled to a mean of 1, and then clamped to this minimum and maximum.
const LIGHTEST: f32 = 0.05;
const HEAVIEST: f32 = 20.0;

/// The rule that chooses the variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Branching {
    LookAhead,
    /// Takes the variable with the best weights, without trying any.
    Weights,
    /// Takes the first open literal of the first unsatisfied clause.
    First,
}

/// What the search does at a node.
#[derive(Clone, Copy)]
pub enum BranchDecision {
    Satisfied,
    Refuted,
    /// Branch on this literal's variable, and try this literal first.
    Branch(Literal),
}

pub struct BranchChooser {
    branching: Branching,
    /// The open literals of each clause that is not satisfied yet.
    reduced_clauses: Lists<Literal>,
    /// For each literal, how much the remaining clauses need it to be true.
    pub weights: Vec<f32>,
    /// Scratch space for the next iteration's weights.
    sums: Vec<f32>,
    /// The open variables of `reduced_clauses`. After `preselect`, only the most promising ones,
    /// the best first.
    variables: Vec<u32>,
}

impl BranchChooser {
    pub fn new(sat: &Sat, branching: Branching) -> Self {
        // The two extra entries are for the dummy variable with which propagation pads short
        // clauses.
        let weights = vec![1.0; 2 * sat.variables + 2];
        Self {
            branching,
            reduced_clauses: Lists::new(),
            sums: weights.clone(),
            weights,
            variables: Vec::new(),
        }
    }

    /// Decides what to do at the node `partial`. A look-ahead also assigns the literals that it
    /// finds to be forced.
    pub fn choose(
        &mut self,
        sat: &Sat,
        partial: &mut PartialAssignment,
    ) -> Result<BranchDecision, Conflict> {
        let mut passes = 0..MOST_PASSES;
        loop {
            self.reduce(sat, partial)?;
            let Some(&first) = self.reduced_clauses.iter().flatten().next() else {
                return Ok(BranchDecision::Satisfied);
            };
            if self.branching == Branching::First {
                return Ok(BranchDecision::Branch(first));
            }
            self.weigh();
            self.preselect();
            if self.branching == Branching::Weights || passes.next().is_none() {
                let positive = 2 * self.variables[0] as usize;
                // The literal that the clauses need more is tried first.
                let is_negated = self.weights[positive + 1] > self.weights[positive];
                return Ok(BranchDecision::Branch(positive as Literal + Literal::from(is_negated)));
            } else if let Some(literal) = self.look_ahead(sat, partial)? {
                return Ok(BranchDecision::Branch(literal));
            }
        }
    }

    /// Fills `reduced_clauses` from the unsatisfied clauses. Fails if all literals of a clause are
    /// false.
    fn reduce(&mut self, sat: &Sat, partial: &PartialAssignment) -> Result<(), Conflict> {
        self.reduced_clauses.clear();
        let mut open = Vec::new();
        for clause in sat.clauses.iter() {
            let state = |literal: &Literal| partial.states[*literal as usize];
            // `TRUE` has a bit that no other state has, so this skips the satisfied clauses.
            if clause.iter().fold(0, |all, literal| all | state(literal)) & TRUE != 0 {
                continue;
            }
            open.clear();
            open.extend(clause.iter().filter(|literal| state(literal) == OPEN));
            if open.is_empty() {
                return Err(Conflict);
            }
            self.reduced_clauses.push(&open);
        }
        Ok(())
    }

    /// Computes `weights` and `variables`. A literal weighs more, the more likely the other
    /// literals of its clauses are to be false.
    fn weigh(&mut self) {
        let Self { reduced_clauses, weights, sums, variables, .. } = self;
        weights.fill(1.0);
        for _ in 0..REFINEMENTS {
            sums.fill(0.0);
            for clause in reduced_clauses.iter() {
                let weight_of_negation = |literal: Literal| weights[literal as usize ^ 1];
                match *clause {
                    [a, b] => {
                        sums[a as usize] += SHORTNESS * weight_of_negation(b);
                        sums[b as usize] += SHORTNESS * weight_of_negation(a);
                    }
                    [a, b, c] => {
                        sums[a as usize] += weight_of_negation(b) * weight_of_negation(c);
                        sums[b as usize] += weight_of_negation(a) * weight_of_negation(c);
                        sums[c as usize] += weight_of_negation(a) * weight_of_negation(b);
                    }
                    _ => {
                        // Each literal gets the product of the other literals' factors, by dividing
                        // out its own. The floor keeps a long clause's product above 0, so that its
                        // variables count as open below.
                        let factor =
                            |&literal: &Literal| (weight_of_negation(literal) / SHORTNESS).min(1.0);
                        let product = clause.iter().map(factor).product::<f32>().max(1e-20);
                        let clause_weight = SHORTNESS * SHORTNESS * product;
                        clause.iter().for_each(|literal| {
                            sums[*literal as usize] += clause_weight / factor(literal)
                        });
                    }
                }
            }
            variables.clear();
            let pairs = (0..).zip(sums.as_chunks().0);
            variables.extend(
                pairs
                    .filter(|(_, [positive, negative])| positive + negative > 0.0)
                    .map(|(variable, _)| variable),
            );
            let scale = 2.0 * variables.len() as f32 / sums.iter().sum::<f32>();
            for (weight, sum) in weights.iter_mut().zip(&*sums) {
                *weight = (sum * scale).clamp(LIGHTEST, HEAVIEST);
            }
        }
    }

    /// Keeps the variables whose two literals have the highest product of weights, the best first.
    fn preselect(&mut self) {
        let Self { weights, variables, .. } = self;
        // Positive floats sort like their bits, so the inverted bits put the highest first.
        let rank = |&variable: &u32| {
            let promise = weights[2 * variable as usize] * weights[2 * variable as usize + 1];
            (!promise.to_bits(), variable)
        };
        let count =
            (variables.len() / TRIED_DIVISOR).clamp(*TRIED_COUNT.start(), *TRIED_COUNT.end());
        if count < variables.len() {
            variables.select_nth_unstable_by_key(count, rank);
            variables.truncate(count);
        }
        variables.sort_unstable_by_key(rank);
    }

    /// Tries both values of each preselected variable, and returns the literal to branch on.
    /// Returns `None` if it assigned a forced literal, because the weights are then out of date.
    fn look_ahead(
        &self,
        sat: &Sat,
        partial: &mut PartialAssignment,
    ) -> Result<Option<Literal>, Conflict> {
        let assigned_before = partial.assigned();
        let mut best = (-1.0, 0);
        for positive in self.variables.iter().map(|variable| 2 * variable) {
            if !partial.is_open(positive) {
                continue;
            }
            let mut attempt = |literal: Literal| {
                let assigned = partial.assigned();
                let tightening = partial.assume(sat, literal, &self.weights);
                partial.undo_to(assigned);
                // A conflict forces the opposite literal.
                tightening.map_err(|Conflict| literal ^ 1)
            };
            match attempt(positive).and_then(|if_true| Ok((if_true, attempt(positive + 1)?))) {
                Err(forced) => {
                    partial.assume(sat, forced, &self.weights)?;
                }
                Ok((if_true, if_false)) => {
                    // The product favours a variable that tightens the formula on both sides. The
                    // sum decides where the products are close or 0.
                    let score = 1024.0 * if_true * if_false + if_true + if_false;
                    if score > best.0 {
                        // The side that constrains the formula less is more likely to hold a
                        // solution.
                        best = (score, positive + Literal::from(if_false < if_true));
                    }
                }
            }
        }
        Ok((partial.assigned() == assigned_before).then_some(best.1))
    }
}
