//! From a program's output to a [`Reply`](crate::model::Reply).

mod dimacs;
mod fields;
mod heard;
mod progress;
mod reader;

pub use fields::{NumberLists, Reading};
pub use heard::{Dialect, Heard, Said};
pub use progress::Progress;
pub use reader::{Format, Reader};
