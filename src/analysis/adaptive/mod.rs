//! Designs in which results decide what runs next. `sweep` asks these types for each round.
//! Decisions depend only on results in plan order, so they can always be made again from the
//! journal of stored trials.
//!
//! - `follow` applies a stopping rule.
//! - `race` schedules successive halving, and `race_results` ranks the candidates after each round.
//! - `objective` gives a model-based search the value of each trial.
//! - `metric_reader` reads one metric from a stored trial.

mod follow;
pub(super) mod metric_reader;
mod objective;
mod race;
mod race_results;

pub use follow::Follower;
pub use objective::Objective;
pub use race::Race;
pub use race_results::{RaceResults, RaceScope};
