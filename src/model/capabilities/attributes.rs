//! What tabu search needs of a problem: the trait [`Attributes`], and [`Candidates`], to which the
//! problem adds the moves of one iteration.

use crate::model::{Cost, Param, Params, Problem};
use crate::rng::Rng;

/// Moves with a delta cost and with attributes, for tabu search. An attribute is something that a
/// solution can have, such as a certain colour on a certain vertex. A move gives up some, and it
/// is forbidden for a while to take them back.
pub trait Attributes: Problem {
    /// A current solution, and whatever makes its deltas cheap.
    type Position;

    /// The problem's own parameters for tabu search, and defaults that suit it.
    fn tabu_params() -> Vec<Param> {
        Vec::new()
    }

    /// Attributes are numbered from 0 to one less than this.
    fn attribute_count(&self) -> usize;

    /// A random solution.
    fn random_solution(&self, rng: &mut Rng) -> Self::Solution;

    /// Builds the position whose current solution is `solution`.
    fn position(&self, params: &Params, solution: &Self::Solution) -> Self::Position;

    /// The current solution of `position`.
    fn solution_of(&self, position: &Self::Position) -> Self::Solution;

    /// The cost of the current solution of `position`.
    fn cost_of(&self, position: &Self::Position) -> Self::Cost;

    /// The evaluations that one iteration counts as.
    fn evaluations_per_iteration(&self) -> u64 {
        1
    }

    /// Adds the moves that one iteration chooses from.
    fn list_moves(
        &self,
        position: &Self::Position,
        candidates: &mut Candidates<Self::Cost>,
        rng: &mut Rng,
    );

    /// Makes the move `choice`, and returns the attributes that it gives up.
    fn make_move(&self, position: &mut Self::Position, choice: u32) -> [usize; 2];

    /// The number of iterations for which the attributes that a move gives up stay forbidden. The
    /// solver multiplies it by its parameter `tenure`.
    fn tenure(&self, position: &Self::Position, rng: &mut Rng) -> f64;
}

/// A move that could be made.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<C> {
    /// The number by which the problem identifies the move in [`Attributes::make_move`].
    pub choice: u32,
    /// The change in cost.
    pub delta: C,
    /// The attributes that the move would bring; the same one twice if it brings only one. The move
    /// is tabu while both are forbidden.
    pub brings: [usize; 2],
}

/// Which move an iteration makes.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// One of the best moves that are allowed.
    Best,
    /// Any move, tabu or not.
    Random,
}

/// Keeps the best allowed moves of one iteration.
pub struct Candidates<C> {
    /// For each attribute, the iteration from which it is allowed again.
    pub(crate) allowed_from: Vec<u64>,
    pub(crate) iteration: u64,
    /// How this iteration chooses its move.
    pub(crate) choice: Choice,
    /// A move with a smaller delta (change in cost) than this gives a new best solution, and is
    /// allowed even if tabu.
    pub(crate) aspiration: C,
    /// The lowest delta of an allowed move so far.
    pub(crate) lowest: Option<C>,
    /// The moves whose delta is `lowest`; or all moves, if the choice is random.
    pub(crate) best: Vec<u32>,
}

impl<C: Cost> Candidates<C> {
    pub(crate) fn new(attributes: usize) -> Self {
        Self {
            allowed_from: vec![0; attributes],
            iteration: 0,
            choice: Choice::Best,
            aspiration: C::default(),
            lowest: None,
            best: Vec::new(),
        }
    }

    /// The delta of the best allowed move so far. A move with a higher one need not be added.
    #[inline]
    pub fn threshold(&self) -> Option<C> {
        self.lowest
    }

    /// Considers a move.
    #[inline]
    pub fn add(&mut self, Candidate { choice, delta, brings }: Candidate<C>) {
        // `lowest` is set only when the best move is wanted, so a random choice keeps every move.
        if self.lowest.is_some_and(|lowest| delta > lowest) {
            return;
        } else if self.choice == Choice::Random {
            return self.best.push(choice);
        }
        let is_tabu = brings.iter().all(|&attribute| self.allowed_from[attribute] > self.iteration);
        if is_tabu && delta >= self.aspiration {
            return;
        }
        if self.lowest != Some(delta) {
            self.lowest = Some(delta);
            self.best.clear();
        }
        self.best.push(choice);
    }
}
