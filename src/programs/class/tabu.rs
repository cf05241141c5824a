//! What tabu search needs of a Python class ([`Attributes`]).
//!
//! Each iteration evaluates a random sample of moves, since a whole neighbourhood would take too
//! long in Python. An *attribute* is a value in a place. A move gives up the values in the first
//! and the last place that it changes, and may not bring both back for a while.

use std::cell::RefCell;

use super::PythonProblem;
use super::encoding::Genes;
use super::moves::{self, Move, MoveKind, MoveMixture};
use super::wire::ClassRequest;
use crate::model::{Attributes, Candidate, Candidates, Kind, Param, Params};
use crate::rng::{Rng, derive};

/// Attributes are hashed to numbers below this. Only a few are forbidden at a time, so it is rare
/// that two of those share a number.
const ATTRIBUTE_COUNT: usize = 1 << 16;
/// A move that changes nothing is drawn again, at most this often.
const ATTEMPTS: usize = 10;
/// The bounds on the automatic number of candidates, which is otherwise the solution's length.
const FEWEST_CANDIDATES: u64 = 4;
const MOST_CANDIDATES: u64 = 100;

pub struct ClassPosition {
    genes: Genes,
    cost: f64,
    mixture: MoveMixture,
    /// The solutions that the latest iteration has chosen from, each with its cost.
    neighbours: RefCell<Vec<(Genes, f64)>>,
}

impl Attributes for PythonProblem {
    type Position = ClassPosition;

    fn tabu_params() -> Vec<Param> {
        let help = "moves that an iteration evaluates; \"auto\" for one per value, from 4 to 100";
        vec![
            moves::param("moves"),
            Param::new("candidates", Kind::IntOr(1, 100_000, "auto"), help).default("auto"),
        ]
    }

    fn attribute_count(&self) -> usize {
        ATTRIBUTE_COUNT
    }

    fn random_solution(&self, rng: &mut Rng) -> Genes {
        self.repaired(self.start(rng))
    }

    fn position(&self, params: &Params, genes: &Genes) -> ClassPosition {
        ClassPosition {
            genes: genes.clone(),
            cost: self.ask_cost(genes),
            mixture: MoveMixture::new(self, "moves", params),
            neighbours: RefCell::default(),
        }
    }

    fn solution_of(&self, position: &ClassPosition) -> Genes {
        position.genes.clone()
    }

    fn cost_of(&self, position: &ClassPosition) -> f64 {
        position.cost
    }

    fn evaluations_per_iteration(&self) -> u64 {
        let by_length =
            || (self.encoding().length() as u64).clamp(FEWEST_CANDIDATES, MOST_CANDIDATES);
        self.solver_params.count("candidates").unwrap_or_else(by_length)
    }

    fn list_moves(
        &self,
        position: &ClassPosition,
        candidates: &mut Candidates<f64>,
        rng: &mut Rng,
    ) {
        let (moves, mut solutions): (Vec<Move>, Vec<Genes>) = (0..self.evaluations_per_iteration())
            .map(|_| self.draw_neighbour(position, rng))
            .unzip();
        let request = self.with_genes(ClassRequest::new("try_moves"), &position.genes);
        let request = self.with_moves(request.floats([position.cost]), &moves);
        let [costs, made_by_class] = self.call(request).floats();
        if !made_by_class.is_empty() {
            solutions = made_by_class.chunks(position.genes.len()).map(<[f64]>::to_vec).collect();
        }
        for (choice, (genes, &cost)) in (0..).zip(solutions.iter().zip(&costs)) {
            // A move to the same solution would be the best one in every local optimum.
            if let Some(places) = changed_places(&position.genes, genes) {
                // The difference of two infinite costs would be NaN.
                let delta = if cost == position.cost { 0.0 } else { cost - position.cost };
                candidates.add(Candidate { choice, delta, brings: attributes(genes, places) });
            }
        }
        position.neighbours.replace(solutions.into_iter().zip(costs).collect());
    }

    fn make_move(&self, position: &mut ClassPosition, choice: u32) -> [usize; 2] {
        let (genes, mut cost) = position.neighbours.get_mut().swap_remove(choice as usize);
        if self.has_method("delta") {
            let request = self.with_genes(ClassRequest::new("confirm_move"), &genes);
            cost = self.call(request.floats([cost])).floats::<1>()[0][0];
        }
        let places = changed_places(&position.genes, &genes).expect("it was a candidate");
        let given_up = attributes(&position.genes, places);
        (position.genes, position.cost) = (genes, cost);
        given_up
    }

    /// Draws from a range around the square root of the length, which avoids fixed cycles.
    fn tenure(&self, position: &ClassPosition, rng: &mut Rng) -> f64 {
        (position.genes.len() as f64).sqrt() * (0.5 + rng.unit())
    }
}

impl PythonProblem {
    /// Draws a move, and returns it with its result. The class's own move has no result yet.
    fn draw_neighbour(&self, position: &ClassPosition, rng: &mut Rng) -> (Move, Genes) {
        let mut genes = position.genes.clone();
        for attempt in 1.. {
            let (_, drawn) = position.mixture.draw(self.encoding(), rng);
            if drawn.kind == MoveKind::Own
                || drawn.apply(self.encoding(), &mut genes)
                || attempt == ATTEMPTS
            {
                return (drawn, genes);
            }
        }
        unreachable!("the last attempt returns")
    }
}

/// Returns the first and the last place in which two solutions differ, if they do.
fn changed_places(before: &[f64], after: &[f64]) -> Option<[usize; 2]> {
    let mut places = (0..before.len()).filter(|&place| before[place] != after[place]);
    let first = places.next()?;
    Some([first, places.next_back().unwrap_or(first)])
}

fn attributes(genes: &[f64], places: [usize; 2]) -> [usize; 2] {
    places.map(|place| {
        (derive(genes[place].to_bits(), place as u64) % ATTRIBUTE_COUNT as u64) as usize
    })
}
