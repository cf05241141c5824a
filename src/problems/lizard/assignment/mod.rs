//! The assignment encoding: a solution gives each step the switch that is pressed there.
//!
//! The last step is known and has no press, so it lends its number to the start. Every step that
//! must be lit is then a node with one departure and one landing, and a solution is a perfect
//! matching of the two that has the right counts and forms a single loop.

mod breeder;
mod graph;
mod loops;
mod matching;
mod search;
mod tree;

pub use breeder::Breeder;
pub use graph::Graph;
pub use search::Search;
pub use tree::{MAX_ARCS, Node};

/// No node, or no way.
const NONE: u32 = u32::MAX;
