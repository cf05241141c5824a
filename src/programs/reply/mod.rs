//! From a program's output to a [`Reply`](crate::model::Reply).

mod budget;
mod dimacs;
mod fields;
mod heard;
mod irace;
mod last_line;
mod progress;
mod reader;

pub use budget::{cut_again, cut_to_budget};
pub use fields::{NumberLists, QuotedNumbers, Reading, metric_name};
pub use heard::{Dialect, Heard, Said};
pub use progress::Progress;
pub use reader::{Format, Reader};
