//! A parallel experiment harness: a TOML file describes problems, solvers and parameter grids;
//! seeded trials run across cores; the results are CSV files with sound statistics.
//!
//! To bring your own algorithm or problem, implement [`Solver`] or [`Problem`], add the pair to a
//! [`Registry`], and call [`main`] for the whole command line or [`run`] for one experiment. A
//! problem gets the built-in solvers by implementing [`Tree`], [`Neighbours`], [`Breeding`],
//! [`Attributes`] or [`Continuous`], and other people's programs by implementing [`Checkable`].

#![warn(missing_docs)]

#[cfg(not(unix))]
compile_error!("trialgrid needs a Unix system; on Windows, use WSL");

mod analysis;
mod archive;
mod cli;
mod clock;
mod error;
mod experiment;
#[cfg(any(feature = "fuzzing", test))]
#[doc(hidden)]
pub mod fuzzing;
mod git;
mod import;
mod library;
mod locking;
mod math;
mod model;
mod observed;
mod older_formats;
mod operators;
mod pack;
mod problems;
mod programs;
mod registry;
mod report;
mod rng;
mod runner;
mod search;
mod secrets;
mod signals;
mod solvers;
mod sorting;
mod stats;
mod store;
#[cfg(test)]
mod studies;
mod sweep;
#[cfg(test)]
mod testing;
mod text;

/// Compiles the program on the manual's page.
#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;

pub use cli::main;
pub use error::Error;
pub use library::{Results, run, run_interruptible};
pub use model::{
    Attributes, BestKnown, Branch, Breeding, Budget, Candidate, Candidates, Checkable, Continuous,
    Cost, Energy, Instance, InstanceFile, Invalid, Kind, Membership, Metric, Neighbours, Param,
    Params, Problem, Prospect, Score, Solver, SuiteEntry, Tree, Trial, figure,
};
pub use operators::{permutation, tabu_search};
pub use problems::blackjack::Blackjack;
pub use problems::lizard::Ring as Lizard;
pub use problems::standard::{Bbob, Colouring, Qap, Sat, Tsp};
pub use registry::Registry;
pub use rng::Rng;
pub use solvers::{Annealing, Backtracking, Cmaes, Ga, Tabu};
