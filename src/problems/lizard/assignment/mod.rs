//! The assignment encoding of the lizard puzzle: a solution gives each step the switch that is
//! pressed there.
//!
//! In the lizard puzzle, a lizard moves around a ring of steps. Each press of a switch moves it a
//! fixed distance, each switch has a fixed number of uses, and a solution lands on every step
//! exactly once. A *node* is a step that must be landed on, and a *way* is one of the distances
//! that the switches move the lizard.
//!
//! The step on which the lizard ends is known in advance, and nothing is pressed there. Its node is
//! therefore given the first press, from step 0, which closes the path into a loop. Every node then
//! has one departure and one landing. A solution is a perfect matching of departures to landings
//! that uses each way the right number of times and forms a single loop.
//!
//! - `graph` defines the nodes and ways. Read it first.
//! - `matching` builds and changes perfect matchings, and `loops` counts their loops.
//! - `search` is the local search, and `breeder` has the genetic operators.
//! - `tree` has the partial assignments for backtracking.

mod breeder;
mod graph;
mod loops;
mod matching;
mod search;
mod tree;

pub use breeder::MatchingBreeder;
pub use graph::RingGraph;
pub use search::MatchingSearch;
pub use tree::{MAX_ARCS, MatchingNode};

/// Stands for a missing node or way.
const NONE: u32 = u32::MAX;
