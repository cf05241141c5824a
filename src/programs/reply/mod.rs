//! Parses a program's output into a [`Reply`](crate::model::Reply): its status, cost, solution and
//! metrics.
//!
//! - `reader`: finds the result in the output of a command that has ended. Read this first.
//! - `last_line`, `patterns`, `result_file`, `irace`, `dimacs`: the formats of that result. `error`
//!   says why there is none, and `proposal` then suggests patterns.
//! - `fields`: builds the reply from named values, for commands and workers alike.
//! - `live_output`, `command_lines`: parse lines while the program runs. `progress` collects their
//!   traces and curves.
//! - `budget`: cuts a reply back to the budget of evaluations.

mod budget;
mod command_lines;
mod dimacs;
mod error;
mod fields;
mod irace;
mod last_line;
mod live_output;
mod patterns;
mod progress;
mod proposal;
mod reader;
mod result_file;

pub use budget::{cut_again, cut_to_budget};
pub use command_lines::{CommandLines, LineFormat};
pub use error::why_empty;
pub use fields::{NumberLists, QuotedNumbers, ReplyContext, metric_name};
pub use live_output::{LiveOutput, WorkerLine};
pub use progress::ReportedProgress;
pub use proposal::MissingAnswer;
pub use reader::{CommandOutput, ReplyFormat, ReplyReader};
