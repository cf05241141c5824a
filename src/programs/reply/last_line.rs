//! Parses the default form of a command's result: a number (the cost) or a JSON object on the last
//! line of its output. `reader.rs` calls this when the command has ended.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::error::{ReplyError, no_answer_on_last_line, not_json};
use super::fields::ReplyContext;
use crate::model::Reply;

/// Parses one line as a result. A line that is neither a number nor starts like a JSON object
/// counts as a missing answer, and not as an invalid one.
pub fn read_line(line: &str, context: ReplyContext<'_>) -> Result<Reply, ReplyError> {
    if line.starts_with('{') {
        let fields = serde_json::from_str::<Map<String, Value>>(line);
        let fields = fields.map_err(|cause| not_json(&cause))?;
        return context.reply(fields).map_err(ReplyError::Invalid);
    } else if line.parse::<f64>().is_err() {
        return Err(no_answer_on_last_line());
    }
    context.reply([("cost".to_owned(), line.into())]).map_err(ReplyError::Invalid)
}

/// Returns the last non-empty line that is `wanted`, as a terminal would show it. A progress bar
/// redraws its line after a `\r`, and may erase or colour it with escape codes.
pub fn last_line(output: &str, wanted: impl Fn(&str) -> bool) -> Option<Cow<'_, str>> {
    let is_candidate = |line: &str| !line.is_empty() && wanted(line);
    let raw_line = output.lines().map(str::trim).rfind(|line| is_candidate(line))?;
    // In valid JSON a `\r` is only white space, so such a line is taken as it is.
    if !raw_line.contains(['\r', '\x1b']) || serde_json::from_str::<IgnoredAny>(raw_line).is_ok() {
        return Some(raw_line.into());
    }
    let shown = |line| console::strip_ansi_codes(line).trim().to_owned();
    output.rsplit(['\n', '\r']).map(shown).find(|line| is_candidate(line)).map(Cow::Owned)
}
