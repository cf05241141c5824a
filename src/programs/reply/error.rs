//! Why the output of a command gives no result. The parser of each format returns this error, and
//! `reader.rs` decides whether the trial has failed.

/// Each variant holds the message for the user.
pub enum ReplyError {
    /// The output has no answer. That is acceptable if the exit code or another line gives the
    /// trial's status.
    Missing(String),
    /// The output has something that is meant as an answer, but is not valid.
    Invalid(String),
}

pub fn printed_nothing() -> ReplyError {
    ReplyError::Missing("it printed nothing".into())
}
