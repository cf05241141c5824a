//! Parses the lines of a command while it runs, in the format that its solver's keys call for.
//!
//! This code runs in the supervisor, the helper process that starts the command.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::live_output::{LiveOutput, as_shown};
use super::patterns::{PatternCurves, Patterns};
use crate::model::PruningRule;

/// The format of the lines that a command prints while it runs.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum LineFormat {
    /// Nothing is read from them.
    Ignored,
    /// They may be JSON objects. If there are patterns that make curves, this has their sources.
    JsonLines(Option<Vec<(String, String)>>),
    Dimacs,
}

pub struct CommandLines<'a> {
    format: &'a LineFormat,
    parsed: LiveOutput,
    /// What the patterns have found on standard output and on standard error.
    curves: Option<[PatternCurves; 2]>,
}

impl<'a> CommandLines<'a> {
    pub fn new(format: &'a LineFormat, pruning: Option<PruningRule>) -> Self {
        let curves = match format {
            LineFormat::JsonLines(Some(sources)) => Patterns::compile(sources.clone()).ok(),
            _ => None,
        };
        let curves = curves.map(|patterns| {
            [patterns.clone(), patterns].map(|each| PatternCurves::new(each, pruning.clone()))
        });
        Self { format, parsed: LiveOutput::pruned_by(pruning), curves }
    }

    /// Whether the lines of a stream are parsed at all. Standard output is stream 0, and standard
    /// error is 1.
    pub fn reads(&self, stream: usize) -> bool {
        self.curves.is_some() || stream == 0 && *self.format != LineFormat::Ignored
    }

    /// Parses a line that arrived when the command had run for the time `elapsed`.
    pub fn add(&mut self, stream: usize, line: &[u8], elapsed: Duration) {
        let (line, seconds, parsed) = (as_shown(line), elapsed.as_secs_f64(), &mut self.parsed);
        if let Some(curves) = &mut self.curves {
            curves[stream].add_line(&String::from_utf8_lossy(line), seconds);
        }
        match (self.format, stream) {
            (LineFormat::Dimacs, 0) => parsed.dimacs.add_line(line, &mut parsed.progress, seconds),
            (LineFormat::JsonLines(_), 0) => parsed.add_json_line(line, seconds),
            _ => {}
        }
    }

    pub fn is_pruned(&self) -> bool {
        let mut of_patterns = self.curves.iter().flatten().map(|curves| &curves.progress);
        self.parsed.progress.is_pruned() || of_patterns.any(|progress| progress.is_pruned())
    }

    /// Returns all that was parsed. If there were progress reports in JSON, the patterns' curves
    /// would only repeat them.
    pub fn finish(mut self) -> LiveOutput {
        let is_pruned_by_patterns = self.is_pruned() && !self.parsed.progress.is_pruned();
        let is_wanted = self.parsed.progress.is_empty() || is_pruned_by_patterns;
        if let Some([stdout, stderr]) = self.curves.filter(|_| is_wanted) {
            self.parsed.progress = PatternCurves::joined(stdout, stderr);
        }
        self.parsed
    }
}
