//! The solver's `patterns`: regular expressions that find named values in what a command prints.
//!
//! When the command has ended, each value is that of its pattern's last match. While it runs,
//! [`PatternCurves`] makes a curve of the matches that have an epoch or a step.
//!
//! Standard output and standard error are searched separately. The order in which their lines
//! arrive differs from run to run, and no result may depend on it.

use std::borrow::Cow;

use console::strip_ansi_codes;
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::fields::number_in;
use super::progress::ReportedProgress;
use crate::model::{Invalid, PruningRule};

/// A pattern or a group with one of these names gives the position on a curve.
pub const POSITIONS: [&str; 2] = ["epoch", "step"];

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
            let found = texts.iter().find_map(|text| pattern.captures_iter(text).last())?;
            Some((name.clone(), value_of(pattern, &found)))
        };
        self.0.iter().filter_map(last_value).collect()
    }
}

/// Returns the first group that is no position, or else the first group, or else the whole match.
fn value_of(pattern: &Regex, found: &Captures<'_>) -> Value {
    let is_value = |name: Option<&str>| name.is_none_or(|name| !POSITIONS.contains(&name));
    let group = 1 + pattern.capture_names().skip(1).position(is_value).unwrap_or(0);
    found.get(group).unwrap_or(found.get_match()).as_str().trim().into()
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
            fields.insert(name.clone(), value_of(pattern, &found));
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
