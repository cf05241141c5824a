//! The usual answer of a command: a number or a JSON object on its last line.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::fields::Reading;
use super::reader::Unread;
use crate::model::Reply;

pub fn read_line(line: &str, reading: Reading<'_>) -> Result<Reply, Unread> {
    if line.starts_with('{') {
        let fields = serde_json::from_str::<Map<String, Value>>(line).map_err(|error| {
            Unread::Wrong(format!("its last line is not JSON, or holds NaN ({error})"))
        })?;
        return reading.reply(fields).map_err(Unread::Wrong);
    }
    let fault = if line.parse::<f64>().is_ok() { Unread::Wrong } else { Unread::Lacking };
    reading.reply([("cost".to_owned(), line.into())]).map_err(fault)
}

/// The last line that is `wanted`, as a terminal would show it: a progress bar redraws its line
/// after a `\r`, and may erase or colour it with escape codes.
pub fn last_line(output: &str, wanted: impl Fn(&str) -> bool) -> Option<Cow<'_, str>> {
    let counts = |line: &str| !line.is_empty() && wanted(line);
    let whole = output.lines().map(str::trim).rfind(|line| counts(line))?;
    if !whole.contains(['\r', '\x1b']) || serde_json::from_str::<IgnoredAny>(whole).is_ok() {
        return Some(whole.into());
    }
    let shown = |line| console::strip_ansi_codes(line).trim().to_owned();
    output.rsplit(['\n', '\r']).map(shown).find(|line| counts(line)).map(Cow::Owned)
}
