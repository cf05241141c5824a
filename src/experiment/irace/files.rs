//! Reads the files of the tuner irace line by line, and collects notes on what the conversion to an
//! experiment has to leave out.

use std::path::Path;

use super::tokens::{RToken, tokens};
use crate::error::{Error, Result};
use crate::experiment::read_limited;
use crate::experiment::source::MAX_BYTES;
use crate::text::decode;

/// A line that is neither blank nor a comment.
#[derive(Clone)]
pub struct IraceLine {
    /// Where the line stands, for messages, such as `scenario.txt, line 3`.
    pub place: String,
    pub text: String,
    /// The line's tokens; empty if a quote is not closed.
    pub tokens: Vec<RToken>,
}

impl IraceLine {
    pub fn error(&self, message: &str) -> Error {
        Error::Input(format!("{}: {message}", self.place))
    }
}

/// Reads the lines of a file that are neither blank nor comments.
pub fn lines(path: &Path) -> Result<Vec<IraceLine>> {
    let name = path.strip_prefix(".").unwrap_or(path).components().collect::<std::path::PathBuf>();
    let name = name.display().to_string();
    let bytes = read_limited(path, MAX_BYTES).map_err(|error| Error::reading(path, &error))?;
    let text = decode(&name, &bytes).map_err(Error::Input)?;
    let line = |(number, text): (usize, &str)| {
        let tokens = tokens(text);
        // A line with an unclosed quote is kept, since not every line is read as tokens.
        tokens.as_ref().is_none_or(|tokens| !tokens.is_empty()).then(|| IraceLine {
            place: format!("{name}, line {number}"),
            text: text.trim().to_owned(),
            tokens: tokens.unwrap_or_default(),
        })
    };
    Ok((1..).zip(text.lines()).filter_map(line).collect())
}

/// One note for each thing in irace's files that the experiment does not carry over.
#[derive(Default)]
pub struct Omissions(pub Vec<String>);

impl Omissions {
    pub fn add(&mut self, line: &IraceLine, what: &str) {
        self.0.push(format!("{}: {what}", line.place));
    }
}
