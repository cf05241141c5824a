//! Builds a [`Reply`], the result of a program's trial, from the named values that it reported: the
//! keys of a JSON object, or the matches of the solver's `patterns`.
//!
//! `status`, `solution`, `cost` and `evaluations` have fixed meanings. Any other number becomes a
//! metric (an "extra"), a list of numbers becomes a curve, and everything else is kept as text. The
//! exceptions are the names in [`ECHOES`], `trace` (the costs by evaluations) and `curves` (several
//! curves by name).

use serde_json::Value;

use crate::model::{
    MOST_EXTRAS, NOT_FINITE, OVER_BUDGET, RecordedCurve, Reply, Status, TracePoint,
    add_nested_numbers,
};
use crate::sorting::StableSort;

/// The limit on texts and curves together.
const MOST_DETAILS: usize = 256;
/// The names with fixed meanings.
pub const STANDARD: [&str; 4] = ["status", "solution", "cost", "evaluations"];
/// Columns of the results that a program may well echo. An echo is dropped, and a differing value
/// is kept as text.
pub const ECHOES: [&str; 6] = ["trial", "problem", "instance", "solver", "repetition", "seed"];
/// Names that are already columns of the result files. A value with such a name gets the prefix
/// `reported_`.
const RESERVED_NAMES: [&str; 17] = [
    OVER_BUDGET,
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

/// What is needed to interpret the values of one trial.
#[derive(Clone, Copy)]
pub struct ReplyContext<'a> {
    /// The program's own words for statuses.
    pub statuses: &'a [(String, Status)],
    /// Returns what the program was given under one of the names in [`ECHOES`].
    pub given: &'a dyn Fn(&str) -> Option<String>,
    pub number_lists: NumberLists,
    pub quoted_numbers: QuotedNumbers,
}

/// How a reported string such as `"1.10"` is read.
#[derive(Clone, Copy, PartialEq)]
pub enum QuotedNumbers {
    /// It stays text, since it may be a version or a digest.
    Text,
    /// It is a number. Commands need this: their patterns match only strings, and the first release
    /// read their JSON in this way.
    Numbers,
}

/// How a `solution` such as `[3, 1, 2]` is stored.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberLists {
    /// As `3 1 2`.
    Words,
    /// As JSON, which is how the first release stored a command's solution.
    Json,
}

impl ReplyContext<'_> {
    /// Builds the reply from `fields`, skipping nulls. An error says why the trial has failed.
    pub fn reply(
        &self,
        fields: impl IntoIterator<Item = (String, Value)>,
    ) -> Result<Reply, String> {
        let mut reply = Reply::default();
        for (name, value) in fields.into_iter().filter(|field| !field.1.is_null()) {
            self.set(&mut reply, &name, &value)?;
        }
        reply.extras.stable_sort_by(|a, b| a.0.cmp(&b.0));
        reply.details.texts.stable_sort();
        add_nested_numbers(&reply.details.texts, &mut reply.extras);
        Ok(reply)
    }

    /// Stores one reported value in the part of `reply` where it belongs.
    fn set(&self, reply: &mut Reply, name: &str, value: &Value) -> Result<(), String> {
        let refuse = |what: &str| {
            let start: String = text_of(value).chars().take(80).collect();
            format!("its {name} is `{start}`, which is {what}")
        };
        let finite = || {
            let number = number_in(value).filter(|number| number.is_finite());
            number.ok_or_else(|| refuse("no finite number"))
        };
        match name {
            "status" => {
                let known = "none of solved, exhausted, timeout, unsolvable, finished, failed";
                reply.status = Some(self.status(&text_of(value)).ok_or_else(|| refuse(known))?);
            }
            "solution" => {
                let has_numbers =
                    value.as_array().is_some_and(|all| !all.iter().all(Value::is_string));
                let stays_json = has_numbers && self.number_lists == NumberLists::Json;
                reply.solution = if stays_json { text_of(value) } else { words_of(value) };
            }
            "cost" => reply.cost = Some(finite()?),
            "evaluations" => {
                let count = number_in(value).and_then(as_count);
                reply.evaluations = Some(count.ok_or_else(|| refuse("no count"))?);
            }
            _ if ECHOES.contains(&name) => {
                if (self.given)(name).is_none_or(|given| given != text_of(value)) {
                    reply.details.texts.push((format!("reported_{name}"), text_of(value)));
                }
            }
            _ if !self.is_metric(value) => add_detail(reply, name, value),
            _ if reply.extras.len() == MOST_EXTRAS => {
                return Err(format!("it reports over {MOST_EXTRAS} metrics"));
            }
            _ => reply.extras.push((metric_name(name), finite()?)),
        }
        match reply.details.texts.len() + reply.details.curves.len() {
            ..=MOST_DETAILS => Ok(()),
            _ => Err(format!("it reports over {MOST_DETAILS} texts and curves")),
        }
    }

    fn is_metric(&self, value: &Value) -> bool {
        let Some(text) = value.as_str() else { return number_in(value).is_some() };
        match self.quoted_numbers {
            QuotedNumbers::Text => NOT_FINITE.contains(&text),
            // A digest such as `12e4567` is text, and not a number that has overflowed. A word such
            // as `NaN` does count as a metric, which `set` then refuses.
            QuotedNumbers::Numbers => number_in(value).is_some_and(|number| {
                number.is_finite() || !text.contains(|c: char| c.is_ascii_digit())
            }),
        }
    }

    fn status(&self, word: &str) -> Option<Status> {
        let mapped = self.statuses.iter().find(|(key, _)| key == word).map(|(_, status)| *status);
        mapped.or_else(|| Status::named(word))
    }
}

/// Stores a value that is not a number: as the trace, as curves, or else as text.
fn add_detail(reply: &mut Reply, name: &str, value: &Value) {
    let curve = |(name, value): (&String, &Value)| curve_in(name, value);
    let has_points = |curve: &RecordedCurve| !curve.points.is_empty();
    let named_curves =
        || value.as_object()?.iter().map(curve).collect::<Option<Vec<RecordedCurve>>>();
    if name == "trace"
        && let Some(trace) = trace_in(value)
    {
        reply.trace = trace;
    } else if name == "curves"
        && let Some(curves) = named_curves()
    {
        reply.details.curves.extend(curves.into_iter().filter(has_points));
    } else if let Some(curve) = curve_in(name, value) {
        reply.details.curves.extend(Some(curve).filter(has_points));
    } else {
        reply.details.texts.push((metric_name(name), text_of(value)));
    }
}

/// Parses `[[evaluations, cost], ...]`. A point may have its seconds as a third number.
fn trace_in(value: &Value) -> Option<Vec<TracePoint>> {
    let point = |item: &Value| {
        let numbers: Vec<f64> =
            item.as_array()?.iter().map(Value::as_f64).collect::<Option<_>>()?;
        let (count, cost, seconds) = match numbers[..] {
            [count, cost] => (count, cost, f64::NAN),
            [count, cost, seconds] => (count, cost, seconds),
            _ => return None,
        };
        Some(TracePoint { evaluations: as_count(count)?, cost, seconds })
    };
    let mut trace: Vec<TracePoint> = value.as_array()?.iter().map(point).collect::<Option<_>>()?;
    trace.stable_sort_by_key(|point| point.evaluations);
    Some(trace)
}

/// Parses a curve: a list of numbers, which get the steps 1, 2 and so on, or a list of `[step,
/// value]` pairs in any order. A point without a finite value is left out. Only the shape of the
/// list decides, so that a name is a curve in all trials or in none.
fn curve_in(name: &str, value: &Value) -> Option<RecordedCurve> {
    let number = |item: &Value| match item {
        Value::Null => Some(f64::NAN),
        Value::String(word) if NOT_FINITE.contains(&word.as_str()) => Some(f64::NAN),
        _ => item.as_f64(),
    };
    let point = |(position, item): (u32, &Value)| match item.as_array().map(Vec::as_slice) {
        Some([step, value]) => Some((number(step)?, number(value)?)),
        _ => Some((position.into(), number(item)?)),
    };
    let mut points = (1..).zip(value.as_array()?).map(point).collect::<Option<Vec<_>>>()?;
    let is_curve = !points.is_empty();
    points.retain(|(step, value)| step.is_finite() && value.is_finite());
    let axis = "step".to_owned();
    is_curve.then(|| RecordedCurve { name: name.to_owned(), axis, points })
}

/// Returns `number` if it is whole and not negative.
pub fn as_count(number: f64) -> Option<u64> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// Reads a value as a number. `true` is 1, and a number may be in quotes.
pub fn number_in(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(flag) => Some(f64::from(*flag)),
        Value::Number(number) => number.as_f64(),
        Value::String(text) => text.parse().ok(),
        _ => None,
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Converts a value to text. The items of a flat list are joined with spaces.
pub fn words_of(value: &Value) -> String {
    match value.as_array() {
        Some(items) if items.iter().all(|item| item.is_string() || item.is_number()) => {
            items.iter().map(text_of).collect::<Vec<_>>().join(" ")
        }
        _ => text_of(value),
    }
}

/// Returns the name that a reported value has in the results.
pub fn metric_name(name: &str) -> String {
    let is_reserved = RESERVED_NAMES.contains(&name) || name.contains('.');
    if is_reserved { format!("reported_{name}") } else { name.to_owned() }
}
