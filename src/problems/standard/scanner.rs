//! The words and lines of an instance file, with the line number for each complaint.

use std::fmt::Display;
use std::ops::RangeInclusive;

/// The characters of a word that a message shows.
const SHOWN: usize = 40;

pub struct Scanner<'a> {
    rest: &'a str,
    /// That of what was read last.
    line: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { rest: text.trim_end(), line: 1 }
    }

    fn take_until(&mut self, is_end: impl Fn(char) -> bool) -> Option<&'a str> {
        let start = self.rest.trim_start();
        let skipped = &self.rest[..self.rest.len() - start.len()];
        self.line += skipped.bytes().filter(|&byte| byte == b'\n').count();
        let (taken, rest) = start.split_at(start.find(is_end).unwrap_or(start.len()));
        self.rest = rest;
        (!taken.is_empty()).then_some(taken)
    }

    /// The next word, on this line or a later one.
    pub fn word(&mut self) -> Option<&'a str> {
        self.take_until(char::is_whitespace)
    }

    /// The rest of the line, or the next line if there is nothing more on this one.
    pub fn line(&mut self) -> Option<&'a str> {
        self.take_until(|character| character == '\n').map(str::trim_end)
    }

    /// `message` says what is wrong, then `; `, then how to fix it.
    pub fn error(&self, message: impl Display) -> String {
        format!("line {}: {message}", self.line)
    }

    /// `word` as a whole number, which may be written with a point or an exponent. `what` starts
    /// with an article.
    pub fn whole(&self, word: &str, what: &str, range: RangeInclusive<i64>) -> Result<i64, String> {
        whole(word).filter(|number| range.contains(number)).ok_or_else(|| {
            let (low, high) = range.into_inner();
            self.error(format!(
                "`{}` cannot be {what}; write a whole number from {low} to {high}",
                shown(word)
            ))
        })
    }

    /// The same for a size, of which `limit` is the most that trialgrid takes.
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

pub fn whole(word: &str) -> Option<i64> {
    let is_whole = |number: &f64| number.fract() == 0.0 && number.abs() < 1e15;
    word.parse().ok().or_else(|| word.parse().ok().filter(is_whole).map(|number| number as i64))
}

pub fn shown(word: &str) -> String {
    let start: String = word.chars().take(SHOWN).collect();
    if start.len() < word.len() { start + "…" } else { start }
}
