//! The built-in problems. Each implements `Problem`: it turns the parameters of a `[problem]` table
//! in an experiment file into instances, and gives the cost of a solution. The registry pairs
//! problems with solvers.
//!
//! A problem never refers to a solver. It implements capability traits (`Tree`, `Neighbours`,
//! `Breeding`, ...), against which the general solvers are written. It also describes its figures
//! as plain shapes, so the rest of the crate needs to know no particular problem.
//!
//! - `lizard` is an ordering puzzle from the game Timelapse. Read its `mod.rs` first, as a short
//!   example of a problem.
//! - `blackjack` is the search for the best blackjack strategy, a problem with noisy fitness.
//! - `standard` has the usual benchmarks: TSP, QAP, SAT, graph colouring and BBOB.
//! - `external` stands for a problem that only the user's programs understand.

pub mod blackjack;
pub mod external;
pub mod lizard;
pub mod standard;
