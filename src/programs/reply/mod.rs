//! Parses a program's output into a [`Reply`](crate::model::Reply): its status, cost, solution and
//! metrics.
//!
//! - `reader`: finds the result in the output of a command that has ended. Read this first.
//! - `last_line`, `irace`, `dimacs`: the formats of that result. `error` says why there is none.
//! - `fields`: builds the reply from named values, for commands and workers alike.
//! - `live_output`: parses lines while the program runs. `progress` collects their traces and
//!   curves.
//! - `budget`: cuts a reply back to the budget of evaluations.

mod budget;
mod dimacs;
mod error;
mod fields;
mod irace;
mod last_line;
mod live_output;
mod progress;
mod reader;

pub use budget::{cut_again, cut_to_budget};
pub use fields::{NumberLists, QuotedNumbers, ReplyContext, metric_name};
pub use live_output::{LineFormat, LiveOutput, WorkerLine};
pub use progress::ReportedProgress;
pub use reader::{ReplyFormat, ReplyReader};
