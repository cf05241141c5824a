//! From a program's output to a [`Reply`].

use std::borrow::Cow;

use regex::Regex;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::model::{Reply, Status};

const MOST_EXTRAS: usize = 64;
const STANDARD: [&str; 4] = ["status", "solution", "cost", "evaluations"];
/// A program that echoes these says nothing new.
const ECHOES: [&str; 6] = ["trial", "problem", "instance", "solver", "repetition", "seed"];
/// Columns of the result files; a metric with such a name gets `reported_` before it.
const TAKEN: [&str; 16] = [
    "error",
    "hands",
    "success",
    "successes",
    "success_rate",
    "trials",
    "ert",
    "par10",
    "exhausted",
    "timeouts",
    "unsolvable",
    "failed",
    "instances",
    "unit",
    "rank",
    "chosen_best",
];

pub enum Reader {
    /// A number or a JSON object on the last line.
    LastLine,
    /// `cost [time]` on the last line.
    Irace,
    /// For each name, the first group of the pattern's last match.
    Patterns(Vec<(String, Regex)>),
}

impl Reader {
    /// The names that its further metrics can have; `None` for any.
    pub fn further_metrics(&self) -> Option<Vec<String>> {
        match self {
            Self::LastLine => None,
            Self::Irace => Some(Vec::new()),
            Self::Patterns(patterns) => {
                let names = patterns.iter().map(|(name, _)| name.as_str());
                let further =
                    names.filter(|name| !STANDARD.contains(name) && !ECHOES.contains(name));
                Some(further.map(metric_name).collect())
            }
        }
    }

    pub fn read(&self, output: &str) -> Result<Reply, String> {
        let last = &*last_line(output).ok_or("it printed nothing")?;
        let text = |text: &str| Value::String(text.to_owned());
        let fields: Vec<(String, Value)> = match self {
            Self::LastLine if last.starts_with('{') => {
                serde_json::from_str::<serde_json::Map<_, _>>(last)
                    .map_err(|error| format!("its last line is not JSON, or holds NaN ({error})"))?
                    .into_iter()
                    .collect()
            }
            Self::LastLine => vec![("cost".into(), text(last))],
            Self::Irace => {
                vec![("cost".into(), text(last.split_whitespace().next().unwrap_or(last)))]
            }
            Self::Patterns(patterns) => {
                let mut fields = Vec::new();
                for (name, pattern) in patterns {
                    match pattern
                        .captures_iter(output)
                        .last()
                        .and_then(|found| found.get(1).or(found.get(0)))
                    {
                        Some(found) => fields.push((name.clone(), text(found.as_str().trim()))),
                        None if name == "cost" => {
                            return Err("the pattern for `cost` matches nothing".into());
                        }
                        None => {}
                    }
                }
                fields
            }
        };
        let mut reply = Reply::default();
        for (name, value) in fields.into_iter().filter(|field| !field.1.is_null()) {
            set(&mut reply, name, &value)?;
        }
        if reply == Reply::default() {
            return Err("it reported no status, cost or metric".into());
        }
        reply.extras.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(reply)
    }
}

/// The last line as a terminal would show it: a progress bar redraws its line after a `\r`, and
/// may erase or colour it with escape codes.
fn last_line(output: &str) -> Option<Cow<'_, str>> {
    let whole = output.lines().map(str::trim).rfind(|line| !line.is_empty())?;
    if !whole.contains(['\r', '\x1b']) || serde_json::from_str::<IgnoredAny>(whole).is_ok() {
        return Some(whole.into());
    }
    let shown = |line| console::strip_ansi_codes(line).trim().to_owned();
    output.rsplit(['\n', '\r']).map(shown).find(|line| !line.is_empty()).map(Cow::Owned)
}

fn set(reply: &mut Reply, name: String, value: &Value) -> Result<(), String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let number = value.as_bool().map(f64::from).or_else(|| text(value).parse::<f64>().ok());
    let refuse = |what: &str| {
        format!(
            "its {name} is `{}`, which is {what}",
            text(value).chars().take(80).collect::<String>()
        )
    };
    match name.as_str() {
        "status" => {
            let status = Status::ALL
                .into_iter()
                .find(|status| text(value).eq_ignore_ascii_case(status.name()));
            reply.status = Some(status.ok_or_else(|| {
                refuse("none of solved, exhausted, timeout, unsolvable, finished, failed")
            })?);
        }
        "solution" => {
            let words = value.as_array().filter(|items| items.iter().all(Value::is_string));
            reply.solution = words.map_or_else(
                || text(value),
                |words| words.iter().map(text).collect::<Vec<_>>().join(" "),
            );
        }
        "cost" => {
            reply.cost = Some(
                number.filter(|cost| cost.is_finite()).ok_or_else(|| refuse("no finite number"))?,
            )
        }
        "evaluations" => {
            let count = number.filter(|count| *count >= 0.0 && count.fract() == 0.0);
            reply.evaluations = Some(count.ok_or_else(|| refuse("no count"))? as u64);
        }
        _ if number.is_some_and(|number| !number.is_finite()) => {
            return Err(refuse("no finite number"));
        }
        _ if reply.extras.len() == MOST_EXTRAS => {
            return Err(format!("it reports over {MOST_EXTRAS} metrics"));
        }
        echo if ECHOES.contains(&echo) => {}
        _ => reply.extras.extend(number.map(|number| (metric_name(&name), number))),
    }
    Ok(())
}

/// The name under which a reported number stands in the results.
fn metric_name(name: &str) -> String {
    let is_taken = TAKEN.contains(&name) || name.contains('.');
    if is_taken { format!("reported_{name}") } else { name.to_owned() }
}
