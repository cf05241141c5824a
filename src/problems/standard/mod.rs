//! The standard benchmark problems: [`Tsp`], [`Qap`], [`Sat`], [`Colouring`] and [`Bbob`].
//!
//! Each problem turns the parameters of an experiment's `[problem]` table into instances, and
//! implements the traits through which the built-in solvers search it. Each has a directory, whose
//! `mod.rs` defines the instance and its cost. `qap/mod.rs` is a short one to read first.
//!
//! The problems share these files:
//!
//! - `source` reads instances from files or generates them from a seed.
//! - `scanner` splits an instance file into words and lines.
//! - `solutions` writes and parses solutions as text.
//! - `searches` has two short local searches.
//! - `assignment` solves the linear assignment problem, for lower bounds.
//! - `lists` and `sparse_set` are containers.
//!
//! This code uses only the crate's public API, so a user's problem can do all that these do.
//! `tests/standard` checks that by compiling this directory as part of another crate.

mod assignment;
pub mod bbob;
pub mod colouring;
mod lists;
pub mod qap;
pub mod sat;
mod scanner;
mod searches;
mod solutions;
mod source;
mod sparse_set;
pub mod tsp;

pub use bbob::Bbob;
pub use colouring::Colouring;
pub use qap::Qap;
pub use sat::Sat;
pub use tsp::Tsp;
