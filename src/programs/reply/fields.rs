//! From named values to a [`Reply`]. Each finds a place: as a number, a curve or text.

use serde_json::Value;

use crate::model::{Curve, OVER_BUDGET, Reply, Status, TracePoint};
use crate::sorting::StableSort;

const MOST_EXTRAS: usize = 64;
/// Of texts and curves together.
const MOST_DETAILS: usize = 256;
pub const STANDARD: [&str; 4] = ["status", "solution", "cost", "evaluations"];
/// JSON has no such numbers, so they come as these words.
pub const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
/// Columns that a program may well echo. Where it says something else, that is kept as text.
pub const ECHOES: [&str; 6] = ["trial", "problem", "instance", "solver", "repetition", "seed"];
/// Columns of the result files; a value with such a name gets `reported_` before it.
const TAKEN: [&str; 17] = [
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

/// What reading one trial's values depends on.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    /// The program's own words for statuses.
    pub statuses: &'a [(String, Status)],
    /// What the program was given under a name of [`ECHOES`].
    pub given: &'a dyn Fn(&str) -> Option<String>,
    pub number_lists: NumberLists,
    pub quoted_numbers: QuotedNumbers,
}

/// What becomes of a further value such as `"1.10"`.
#[derive(Clone, Copy, PartialEq)]
pub enum QuotedNumbers {
    /// It may be a version or a digest.
    Text,
    /// As a command's patterns and the first release need.
    Numbers,
}

/// What becomes of a `solution` such as `[3, 1, 2]`.
#[derive(Clone, Copy, PartialEq)]
pub enum NumberLists {
    Words,
    /// As the first release stored a command's.
    Json,
}

impl Reading<'_> {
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
        Ok(reply)
    }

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
            // A digest such as `12e4567` is no number that has overflowed.
            QuotedNumbers::Numbers => number_in(value).is_some_and(|number| {
                number.is_finite() || !text.contains(|own: char| own.is_ascii_digit())
            }),
        }
    }

    fn status(&self, word: &str) -> Option<Status> {
        let own = self.statuses.iter().find(|(own, _)| own == word).map(|(_, status)| *status);
        own.or_else(|| Status::named(word))
    }
}

fn add_detail(reply: &mut Reply, name: &str, value: &Value) {
    let curve = |(name, value): (&String, &Value)| curve_in(name, value);
    let named_curves = || value.as_object()?.iter().map(curve).collect::<Option<Vec<Curve>>>();
    if name == "trace"
        && let Some(trace) = trace_in(value)
    {
        reply.trace = trace;
    } else if name == "curves"
        && let Some(curves) = named_curves()
    {
        reply.details.curves.extend(curves);
    } else if let Some(curve) = curve_in(name, value) {
        reply.details.curves.push(curve);
    } else {
        reply.details.texts.push((metric_name(name), text_of(value)));
    }
}

/// `[[evaluations, cost], ...]`, where a third number is the seconds.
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

/// A list of numbers, which stand at 1, 2 and so on; or of pairs whose first numbers rise. Anything
/// else, and so a list with a gap, is better kept as it is.
fn curve_in(name: &str, value: &Value) -> Option<Curve> {
    let point = |(place, item): (u32, &Value)| match item.as_array().map(Vec::as_slice) {
        Some([at, value]) => Some((at.as_f64()?, value.as_f64()?)),
        _ => Some((place.into(), item.as_f64()?)),
    };
    let points: Vec<(f64, f64)> = (1..).zip(value.as_array()?).map(point).collect::<Option<_>>()?;
    let is_curve = !points.is_empty() && points.is_sorted_by(|a, b| a.0 < b.0);
    is_curve.then(|| Curve { name: name.to_owned(), axis: "step".to_owned(), points })
}

pub fn as_count(number: f64) -> Option<u64> {
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

/// True is 1, and a number may be in quotes.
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

/// A flat list becomes words with spaces between.
pub fn words_of(value: &Value) -> String {
    match value.as_array() {
        Some(items) if items.iter().all(|item| item.is_string() || item.is_number()) => {
            items.iter().map(text_of).collect::<Vec<_>>().join(" ")
        }
        _ => text_of(value),
    }
}

/// The name under which a reported value stands in the results.
pub fn metric_name(name: &str) -> String {
    let is_taken = TAKEN.contains(&name) || name.contains('.');
    if is_taken { format!("reported_{name}") } else { name.to_owned() }
}
