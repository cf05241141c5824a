//! The solver's `patterns`: regular expressions that find named values in what a command prints.
//!
//! When the command has ended, each value is that of its pattern's last match. While it runs,
//! [`PatternCurves`] makes a curve of the matches that have an epoch or a step.
//!
//! Standard output and standard error are searched separately. The order in which their lines
//! arrive differs from run to run, and no result may depend on it.

use std::borrow::Cow;
use std::sync::LazyLock;

use console::strip_ansi_codes;
use regex::{Captures, Match, Regex};
use serde_json::{Map, Value};

use super::fields::number_in;
use super::progress::ReportedProgress;
use crate::model::{Invalid, PruningRule};

/// A pattern or a group with one of these names gives the position on a curve.
pub const POSITIONS: [&str; 2] = ["epoch", "step"];
/// A line is tried with a number in place of this many words such as `nan`.
const MOST_WORDS_IN_A_LINE: usize = 32;

/// The name and the regular expression of each value.
#[derive(Clone, Default)]
pub struct Patterns(Vec<(String, Regex)>);

impl Patterns {
    pub fn compile(sources: Vec<(String, String)>) -> Result<Self, Invalid> {
        let compile = |(name, source): (String, String)| match regex::RegexBuilder::new(&source)
            .multi_line(true)
            .crlf(true)
            .build()
        {
            Ok(pattern) => Ok((name, pattern)),
            Err(error) => {
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().replace("error: ", "");
                let message = format!("the pattern for `{name}` is invalid ({cause}); correct it");
                Err(Invalid::new("patterns", message))
            }
        };
        sources.into_iter().map(compile).collect::<Result<_, _>>().map(Self)
    }

    /// Returns what [`Patterns::compile`] was given, if the patterns can make curves.
    pub fn sources_of_curves(&self) -> Option<Vec<(String, String)>> {
        let has_position = |(name, pattern): &(String, Regex)| {
            pattern.capture_names().flatten().chain([&**name]).any(|name| POSITIONS.contains(&name))
        };
        let sources = self.0.iter().map(|(name, pattern)| (name.clone(), pattern.to_string()));
        self.0.iter().any(has_position).then(|| sources.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }

    /// Returns the value of each pattern's last match on standard output, or else on standard
    /// error. A pattern need not allow for colour codes, but it may.
    pub fn last_values(&self, stdout: &str, stderr: &str) -> Vec<(String, Value)> {
        if self.is_empty() {
            return Vec::new();
        }
        let texts = [strip_ansi_codes(stdout), Cow::from(stdout), strip_ansi_codes(stderr)];
        let last_value = |(name, pattern): &(String, Regex)| {
            let value = texts.iter().find_map(|text| last_value_in(text, pattern))?;
            Some((name.clone(), value.into()))
        };
        self.0.iter().filter_map(last_value).collect()
    }
}

/// Returns the value of the last match of `pattern`. A pattern such as `loss=([\d.]+)` does not
/// match a later `loss=nan`, but a trial that has diverged must not get its earlier value.
fn last_value_in<'t>(text: &'t str, pattern: &Regex) -> Option<&'t str> {
    static NOT_FINITE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i-u)-?\b(?:nan|inf(?:inity)?)\b").expect("it is valid"));
    let last = pattern.captures_iter(text).last();
    let value = last.as_ref().map(|found| value_in(text, pattern, found));
    if value.is_some_and(|value| value.parse::<f64>().is_err()) {
        return value;
    }
    let lines = text[last.map_or(0, |found| found.get_match().end())..].lines();
    let in_place_of_number = |line: &'t str| {
        // An infinity before any number is how solvers say that they have no result yet.
        let words = NOT_FINITE.find_iter(line).take(MOST_WORDS_IN_A_LINE);
        let mut words = words.filter(|word| value.is_some() || word.as_str().ends_with(['n', 'N']));
        words.find_map(|word| {
            let changed = [&line[..word.start()], "0.000000", &line[word.end()..]].concat();
            let mut starts =
                pattern.captures_iter(&changed).map(|found| group_of(pattern, &found).start());
            starts.any(|start| start == word.start()).then_some(word.as_str())
        })
    };
    lines.rev().find_map(in_place_of_number).or(value)
}

/// Returns the first group that is no position, or else the first group, or else the whole match.
fn group_of<'t>(pattern: &Regex, found: &Captures<'t>) -> Match<'t> {
    let is_value = |name: Option<&str>| name.is_none_or(|name| !POSITIONS.contains(&name));
    let group = 1 + pattern.capture_names().skip(1).position(is_value).unwrap_or(0);
    found.get(group).unwrap_or(found.get_match())
}

/// Returns the value of a match in `text`. If the pattern ends within a number, as `([\d.]+)` does
/// in `2.1e-05`, the value gets its exponent.
fn value_in<'t>(text: &'t str, pattern: &Regex, found: &Captures<'t>) -> &'t str {
    static EXPONENT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\A[eE][-+]?\d+\b").expect("it is valid"));
    let group = group_of(pattern, found);
    let is_open = group.end() == found.get_match().end() && group.as_str().parse::<f64>().is_ok();
    let exponent = is_open.then(|| EXPONENT.find(&text[group.end()..])).flatten();
    text[group.start()..group.end() + exponent.map_or(0, |exponent| exponent.len())].trim()
}

/// The curves that the patterns have found on one stream so far.
pub struct PatternCurves {
    patterns: Patterns,
    /// The latest epoch and step. They hold for the lines that follow, as Keras prints them.
    position: Map<String, Value>,
    pub progress: ReportedProgress,
}

impl PatternCurves {
    pub fn new(patterns: Patterns, pruning: Option<PruningRule>) -> Self {
        Self { patterns, position: Map::new(), progress: ReportedProgress::pruned_by(pruning) }
    }

    /// Adds the values in a `line` that arrived `seconds` into the trial.
    pub fn add_line(&mut self, line: &str, seconds: f64) {
        let (line, mut values) = (strip_ansi_codes(line), Map::new());
        for (name, pattern) in &self.patterns.0 {
            let Some(found) = pattern.captures_iter(&line).last() else { continue };
            for axis in POSITIONS {
                let position = found.name(axis).map(|group| group.as_str().trim().into());
                self.position.extend(position.map(|position| (axis.to_owned(), position)));
            }
            let is_position = POSITIONS.contains(&name.as_str());
            let fields = if is_position { &mut self.position } else { &mut values };
            fields.insert(name.clone(), value_in(&line, pattern, &found).into());
        }
        // A pattern may also find words. And `evaluations` would make a trace, which decides what
        // counts under a budget.
        values.retain(|name, value| name != "evaluations" && number_in(value).is_some());
        let position = POSITIONS.into_iter().find_map(|axis| self.position.get_key_value(axis));
        if let Some((axis, position)) = position.filter(|_| !values.is_empty()) {
            values.insert(axis.clone(), position.clone());
            self.progress.add(&values, seconds);
        }
    }

    /// Joins the curves of the two streams. Standard error adds those that standard output lacks.
    /// Of a pruned trial only the stream that pruned it counts, as the other was cut off at no
    /// fixed point.
    pub fn joined(stdout: Self, stderr: Self) -> ReportedProgress {
        let (mut first, mut second) = (stdout.progress, stderr.progress);
        if first.is_pruned() {
            return first;
        } else if second.is_pruned() || first.is_empty() {
            return second;
        }
        second.curves.retain(|curve| first.curves.iter().all(|other| other.name != curve.name));
        first.curves.extend(second.curves);
        first.remarks.extend(second.remarks);
        first
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_for_plain_digits_misses_no_exponent_and_no_divergence() {
        let digits = r"loss=([\d.]+)";
        for (pattern, text, expected) in [
            (digits, "loss=0.5\nloss=2.1e-05 s", Some("2.1e-05")),
            (digits, "loss=3epochs", Some("3")),
            (r"loss=(\d+)e", "loss=3e5", Some("3")),
            (digits, "loss=0.5\nacc=nan loss=nan\ndone", Some("nan")),
            (r"loss=(\d\.\d{4})", "loss=0.5000\nloss=-inf", Some("-inf")),
            (digits, "loss=NaN", Some("NaN")),
            (digits, "loss=nan\nloss=0.5 acc=nan\nloss=information", Some("0.5")),
            (digits, "loss=inf", None),
        ] {
            assert_eq!(last_value_in(text, &Regex::new(pattern).unwrap()), expected, "{text}");
        }
    }
}
