//! A parallel experiment harness: a TOML file describes problems, solvers and parameter grids;
//! seeded trials run across cores; the results are CSV files with sound statistics.

mod analysis;
mod cli;
mod error;
mod experiment;
mod math;
mod model;
mod operators;
mod problems;
mod registry;
mod report;
mod rng;
mod runner;
mod solvers;
mod stats;
mod store;
mod sweep;
#[cfg(test)]
mod testing;
mod text;

pub use cli::main;
pub use registry::Registry;
