//! The built-in solvers. Each is built from the parameters of an experiment's `[solver]` table. It
//! then gets a problem instance and a `Trial`, which is one seeded run: the solver draws its random
//! numbers from the trial, charges its work to the trial's budget, and reports solutions to it.
//!
//! A solver knows a problem only through one small trait, so it serves every problem that
//! implements that trait. `tabu` is the shortest search, and a good one to read first.
//!
//! - `annealing` is simulated annealing, for `Neighbours`.
//! - `backtracking` is depth-first search and branch and bound, for `Tree`.
//! - `cmaes` is CMA-ES, for `Continuous`.
//! - `ga` is a genetic algorithm, for `Breeding`.
//! - `tabu` is tabu search, for `Attributes`.
//! - `strategy` reports a fixed solution without searching, for `Given`.
//!
//! Where a good value of a parameter depends on the instance, the instance supplies the parameter's
//! unit and not its value. Examples are `temperature`, `depth` and tabu search's `patience`. One
//! set of parameters, with one id, then serves a whole directory of instances.

mod annealing;
mod backtracking;
mod cmaes;
mod ga;
mod strategy;
mod tabu;

pub use annealing::Annealing;
pub use backtracking::Backtracking;
pub use cmaes::Cmaes;
pub use ga::Ga;
pub use strategy::StrategySolver;
pub use tabu::Tabu;
