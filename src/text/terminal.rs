//! Writes to the terminal: results go to standard output, and messages to standard error.

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

static QUIET: AtomicBool = AtomicBool::new(false);

/// Silences progress and [`say`]; warnings and errors still show.
pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Writes a progress message to standard error, unless [`set_quiet`] has silenced those.
pub fn say(message: &str) {
    if !is_quiet() {
        tell(message);
    }
}

pub fn warn(message: &str) {
    tell(&format!("warning: {message}"));
}

/// Writes a message to standard error, even in quiet mode.
pub fn tell(message: &str) {
    // A closed standard error is no reason to stop an experiment.
    let _ = writeln!(std::io::stderr(), "{}", printable(message));
}

/// Writes results to standard output. A pipe that its reader has closed, as `head` does, is no
/// error.
pub fn print(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Replaces control characters other than line feeds and tabs, so that text from a user's file
/// cannot send escape sequences to the terminal.
pub fn printable(text: &str) -> String {
    let is_unsafe = |c: char| c.is_control() && !matches!(c, '\n' | '\t');
    text.chars().map(|c| if is_unsafe(c) { '\u{fffd}' } else { c }).collect()
}

/// Returns the lines of a program's output that are not empty, as a terminal would show them. A
/// progress bar draws each state over the one before.
pub fn shown_lines(text: &str) -> impl Iterator<Item = &str> {
    let shown = text.lines().filter_map(|line| line.trim_end().rsplit('\r').next());
    shown.filter(|line| !line.trim().is_empty())
}
