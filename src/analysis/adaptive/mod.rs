//! Designs in which results decide what runs next. Decisions depend only on results in plan
//! order, so they can always be made again from the journal.

mod follow;
mod race;

pub use follow::Follower;
pub use race::Race;
