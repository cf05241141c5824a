//! The requests that several built-in solvers make of a Python class, and how one is sent.
//!
//! The methods of [`Problem`](crate::model::Problem) cannot return an error. So if the class stops
//! answering, [`PythonProblem::call`] unwinds out of the solver, and [`until_session_ends`] catches
//! that. It is no panic, and prints nothing.

use std::panic::{self, AssertUnwindSafe};
use std::sync::PoisonError;

use super::PythonProblem;
use super::encoding::Genes;
use super::moves::Move;
use super::session::SessionEnded;
use super::wire::{ClassAnswer, ClassRequest};
use crate::rng::Rng;

/// Runs `work`, unless the session with the class ends first.
pub fn until_session_ends<T>(work: impl FnOnce() -> T) -> Result<T, SessionEnded> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| match payload.downcast() {
        Ok(ended) => *ended,
        Err(other_panic) => panic::resume_unwind(other_panic),
    })
}

impl PythonProblem {
    /// Sends a request, and returns its answer. It must run within [`until_session_ends`].
    pub(super) fn call(&self, request: ClassRequest) -> ClassAnswer {
        self.try_call(request).unwrap_or_else(|ended| panic::resume_unwind(Box::new(ended)))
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
        let latest = self.latest_cost.lock().unwrap_or_else(PoisonError::into_inner).take();
        let cost = match latest {
            Some((latest, cost)) if latest == genes => cost,
            _ => self.call(self.with_genes(ClassRequest::new("cost"), genes)).floats::<1>()[0][0],
        };
        self.remember_cost(genes, cost);
        cost
    }

    /// Makes `cost` the answer if the next question is about `genes`.
    pub(super) fn remember_cost(&self, genes: &[f64], cost: f64) {
        *self.latest_cost.lock().unwrap_or_else(PoisonError::into_inner) =
            Some((genes.to_vec(), cost));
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
