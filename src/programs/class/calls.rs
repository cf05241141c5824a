//! The requests that several built-in solvers make of a Python class, and how one is sent.
//!
//! The methods of [`Problem`](crate::model::Problem) cannot return an error. So if the class stops
//! answering, [`PythonProblem::call`] unwinds out of the solver, and [`until_session_ends`] catches
//! that. It is no panic, and prints nothing.

use std::panic::{self, AssertUnwindSafe};

use super::PythonProblem;
use super::encoding::Genes;
use super::moves::Move;
use super::session::SessionEnded;
use super::wire::{ClassAnswer, ClassRequest};
use crate::locking::lock;
use crate::rng::Rng;

/// Runs `work`, unless the session with the class ends first.
pub fn until_session_ends<T>(work: impl FnOnce() -> T) -> Result<T, SessionEnded> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
        Ok(ended) => *ended,
        Err(other_panic) => panic::resume_unwind(other_panic),
    })
}

/// The best allowed solution so far, on its way from the worker to the trial.
#[derive(Default)]
pub struct NewAnswer {
    found: Option<(f64, Genes)>,
    /// Whether the solver has yet to get some evaluations of a batch. A batch ends with the one
    /// that gives a new answer, so the trial must not have that answer before then.
    is_early: bool,
}

impl PythonProblem {
    /// Sends a request of a search, and returns its answer. It must run within
    /// [`until_session_ends`].
    pub(super) fn call(&self, request: ClassRequest) -> ClassAnswer {
        let answer =
            self.try_call(request).unwrap_or_else(|ended| panic::resume_unwind(Box::new(ended)));
        // The last list is empty, or has the genes of a new best allowed solution and then its
        // cost.
        let mut genes = answer.last_floats();
        if let Some(cost) = genes.pop() {
            lock(&self.new_answer).found = Some((cost, genes));
        }
        answer
    }

    /// Notes whether the worker has made evaluations that the solver has yet to get.
    pub(super) fn set_ahead_of_solver(&self, is_ahead: bool) {
        lock(&self.new_answer).is_early = is_ahead;
    }

    pub(super) fn take_new_answer(&self) -> Option<(f64, Genes)> {
        let NewAnswer { found, is_early } = &mut *lock(&self.new_answer);
        found.take_if(|_| !*is_early)
    }

    /// Adds genes to a request, as the type of number that the class expects.
    pub(super) fn with_genes(&self, request: ClassRequest, genes: &[f64]) -> ClassRequest {
        match self.encoding().is_real() {
            true => request.floats(genes.iter().copied()),
            false => request.wholes(genes.iter().map(|&gene| gene as i64)),
        }
    }

    /// Adds the kinds of `moves`, their places and their other values, as three lists.
    pub(super) fn with_moves(&self, request: ClassRequest, moves: &[Move]) -> ClassRequest {
        let request = request
            .wholes(moves.iter().map(|drawn| drawn.kind as i64))
            .wholes(moves.iter().map(|drawn| drawn.place as i64));
        self.with_genes(request, &Vec::from_iter(moves.iter().map(|drawn| drawn.other)))
    }

    /// Returns the cost of `genes`. The class is not asked twice in a row about the same ones.
    pub(super) fn ask_cost(&self, genes: &[f64]) -> f64 {
        let latest = lock(&self.latest_cost).take();
        let cost = match latest {
            Some((latest, cost)) if latest == genes => cost,
            _ => self.call(self.with_genes(ClassRequest::new("cost"), genes)).floats::<1>()[0][0],
        };
        self.remember_cost(genes, cost);
        cost
    }

    /// Makes `cost` the answer if the next question is about `genes`.
    pub(super) fn remember_cost(&self, genes: &[f64], cost: f64) {
        *lock(&self.latest_cost) = Some((genes.to_vec(), cost));
    }

    /// Calls the class's `method`, which makes a solution from the `given` ones.
    pub(super) fn operate(&self, method: &str, given: &[&[f64]]) -> Genes {
        let request = ClassRequest::new("operate").text(method);
        let request = given.iter().fold(request, |request, genes| self.with_genes(request, genes));
        let [genes] = self.call(request).floats();
        genes
    }

    pub(super) fn repaired(&self, genes: Genes) -> Genes {
        if self.has_method("repair") { self.operate("repair", &[&genes]) } else { genes }
    }

    /// Returns the class's `start` or a random solution, which has yet to be repaired.
    pub(super) fn start(&self, rng: &mut Rng) -> Genes {
        if self.has_method("start") {
            self.operate("start", &[])
        } else {
            self.encoding().random(rng)
        }
    }
}
