//! Writes to the terminal: results go to standard output, and messages to standard error.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use console::Term;
use rustix::fs::{Stat, fstat};

use super::wrap::{width_of, wrapped_message};
use crate::error::{Error, Result};
use crate::locking::lock;

static QUIET: AtomicBool = AtomicBool::new(false);
static DETAILED: AtomicBool = AtomicBool::new(false);
/// The warnings that have been given.
static WARNINGS: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Silences progress and [`say`]; warnings and errors still show.
pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Asks for all tables and findings, and not only the conclusion and the main table.
pub fn set_detailed(detailed: bool) {
    DETAILED.store(detailed, Ordering::Relaxed);
}

pub fn is_detailed() -> bool {
    DETAILED.load(Ordering::Relaxed)
}

/// Returns whether results and messages go to the same terminal, pipe or file.
pub fn has_one_output() -> bool {
    let identity = |file: Stat| (file.st_dev, file.st_ino);
    fstat(std::io::stdout()).map(identity) == fstat(std::io::stderr()).map(identity)
}

/// Writes a progress message to standard error, unless [`set_quiet`] has silenced those. In a
/// log it stays on one line.
pub fn say(message: &str) {
    if !is_quiet() {
        let columns = if Term::stderr().is_term() { width_of(&Term::stderr()) } else { usize::MAX };
        tell(&wrapped_message(message, columns));
    }
}

/// Writes a warning to standard error, unless the same one has been given before.
pub fn warn(message: &str) {
    if lock(&WARNINGS).insert(message.to_owned()) {
        tell(&wrapped_message(&format!("warning: {message}"), width_of(&Term::stderr())));
    }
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
