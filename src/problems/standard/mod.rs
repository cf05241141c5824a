//! The standard problems of the field. They use only what the crate exports: `tests/standard`
//! compiles this folder as part of another crate.

mod assignment;
pub mod bbob;
pub mod colouring;
mod lists;
mod pool;
pub mod qap;
pub mod sat;
mod scanner;
mod searches;
mod solutions;
mod source;
pub mod tsp;

pub use bbob::Bbob;
pub use colouring::Colouring;
pub use qap::Qap;
pub use sat::Sat;
pub use tsp::Tsp;
