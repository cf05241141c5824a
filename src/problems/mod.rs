//! The built-in problems. They know solvers only through the capability traits.

pub mod blackjack;
pub mod external;
pub mod lizard;
pub mod standard;
