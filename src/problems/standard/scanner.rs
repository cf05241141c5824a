//! Splits the text of an instance file into words and lines, for the TSPLIB, QAPLIB and DIMACS
//! parsers. It counts lines, so that each error message can say where the fault is.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// An error message quotes at most this many characters of a word.
const SHOWN: usize = 40;

pub struct Scanner<'a> {
    rest: &'a str,
    /// The number, from 1, of the line that was read from last.
    line: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_end(), line: 1 }
    }

    /// Skips white space, then takes the text up to the first character that satisfies `is_end`.
    /// Returns `None` at the end of the file.
    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> Option<&'a str> {
        let start = self.rest.trim_start();
        let skipped = &self.rest[..self.rest.len() - start.len()];
        self.line += skipped.bytes().filter(|&byte| byte == b'\n').count();
        let (taken, rest) = start.split_at(start.find(is_end).unwrap_or(start.len()));
        self.rest = rest;
        (!taken.is_empty()).then_some(taken)
    }

    /// Reads the next word, on this line or a later one.
    pub fn word(&mut self) -> Option<&'a str> {
        self.take_until(char::is_whitespace)
    }

    /// Reads the rest of this line, or the next line that is not blank if nothing is left of it.
    pub fn line(&mut self) -> Option<&'a str> {
        self.take_until(|character| character == '\n').map(str::trim_end)
    }

    /// Prefixes `message` with the current line number. By convention, a message says what is
    /// wrong, then `; `, then how to fix it.
    pub fn error(&self, message: impl Display) -> String {
        format!("line {}: {message}", self.line)
    }

    /// Parses `word` as an integer in `range`. `what` names the number in the error message, and
    /// starts with an article, as in "a vertex".
    pub fn whole(&self, word: &str, what: &str, range: RangeInclusive<i64>) -> Result<i64, String> {
        whole(word).filter(|number| range.contains(number)).ok_or_else(|| {
            let (low, high) = range.into_inner();
            self.error(format!(
                "`{}` cannot be {what}; write a whole number from {low} to {high}",
                shown(word)
            ))
        })
    }

    /// Parses `word` as the number of `noun` (such as "cities"), which must be at least `least`. A
    /// number above `limit`, the most that trialgrid supports, gets a separate error message.
    pub fn size(
        &self,
        word: &str,
        noun: &str,
        least: usize,
        limit: usize,
    ) -> Result<usize, String> {
        if word.parse::<f64>().is_ok_and(|size| size > limit as f64) {
            return Err(self.error(format!(
                "it has {} {noun}, and the limit is {limit}; use a smaller instance",
                shown(word)
            )));
        }
        let size =
            self.whole(word, &format!("the number of {noun}"), least as i64..=limit as i64)?;
        Ok(size as usize)
    }
}

/// Parses an integer, which may be written with a point or an exponent, as in `1.0` or `1e3`.
pub fn whole(word: &str) -> Option<i64> {
    // Below this limit, an `f64` holds every integer exactly.
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
    word.parse().ok().or_else(|| word.parse().ok().filter(is_whole).map(|number| number as i64))
}

/// Shortens `word` for quoting in an error message.
pub fn shown(word: &str) -> String {
    let start: String = word.chars().take(SHOWN).collect();
    if start.len() < word.len() { start + "…" } else { start }
}
