//! Why the output of a command gives no result. The parser of each format returns this error, and
//! `reader.rs` decides whether the trial has failed.

use crate::model::Reply;

/// Each variant holds the message for the user.
pub enum ReplyError {
    /// The output has no answer. That is acceptable if the exit code or another line gives the
    /// trial's status.
    Missing(String),
    /// The output has something that is meant as an answer, but is not valid.
    Invalid(String),
}

const PRINTED_NOTHING: &str = "it printed nothing";
const NOT_JSON: &str = "its last line is not JSON";
const NO_ANSWER: &str = "its last line is neither a number nor a JSON object";

pub fn printed_nothing() -> ReplyError {
    ReplyError::Missing(format!("{PRINTED_NOTHING} on standard output"))
}

pub fn no_answer_on_last_line() -> ReplyError {
    ReplyError::Missing(NO_ANSWER.into())
}

pub fn not_json(cause: &serde_json::Error) -> ReplyError {
    ReplyError::Invalid(format!("{NOT_JSON}, or holds NaN ({cause})"))
}

/// Says why a `reply` that has nothing but texts is no result.
pub fn why_empty(reply: &Reply) -> String {
    let quoted = reply.details.texts.iter().find(|(_, text)| text.parse::<f64>().is_ok());
    let cause = quoted.map(|(name, _)| format!("; `{name}` is text, so write it without quotes"));
    format!("it reported no status, cost or metric{}", cause.unwrap_or_default())
}

/// Whether a trial that failed for this `reason` ended well, but with no answer on its last line.
/// Python prints a dict in a form that is no JSON, and fails at the first key.
pub fn is_of_missing_answer(reason: &str) -> bool {
    let is_python_dict = reason.starts_with(NOT_JSON) && reason.contains("key must be a string");
    reason.starts_with(PRINTED_NOTHING) || reason.starts_with(NO_ANSWER) || is_python_dict
}
