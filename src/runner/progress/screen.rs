//! Draws some lines again and again on standard error, in whichever way that allows.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::text::{is_quiet, tell};

/// The Python package sets this variable to the columns that it has, and draws the lines itself, in
/// a terminal or a notebook. It gets them as one line, each after a [`LINE_START`].
const REDRAW: &str = "TRIALGRID_REDRAW";
const LINE_START: &str = "\x1f";
/// The most lines that the Python package gets.
const HEIGHT_IN_PYTHON: usize = 16;
/// A log gets a line this often.
const LOG_PERIOD: Duration = Duration::from_secs(5);

pub enum Screen {
    Quiet,
    Terminal(ProgressBar),
    Python {
        width: usize,
        has_lines: bool,
    },
    /// Nothing can be drawn over, so now and then a single line is added.
    Log {
        last_line: Instant,
    },
}

impl Screen {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg}").expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style);
        match std::env::var(REDRAW).ok().and_then(|width| width.parse().ok()) {
            _ if is_quiet() => Self::Quiet,
            Some(width) => Self::Python { width, has_lines: false },
            // The bar hides itself where standard error is no terminal.
            None if bar.is_hidden() => Self::Log { last_line: Instant::now() },
            None => Self::Terminal(bar),
        }
    }

    /// Returns the columns and the lines that can be drawn.
    pub fn size(&self) -> (usize, usize) {
        let (height, width) = match self {
            Self::Python { width, .. } => return (*width, HEIGHT_IN_PYTHON),
            _ => console::Term::stderr().size(),
        };
        // A line that fills the last column or the last row may scroll the terminal.
        (usize::from(width).saturating_sub(1), usize::from(height).saturating_sub(1))
    }

    /// Shows `lines` in place of the last ones. A log gets `summary` instead.
    pub fn draw(&mut self, lines: &[String], summary: &str) {
        match self {
            Self::Terminal(bar) => bar.set_message(lines.join("\n")),
            Self::Python { has_lines, .. } => {
                *has_lines = true;
                let line = format!("{LINE_START}{}\n", lines.join(LINE_START));
                let _ = io::stderr().write_all(line.as_bytes());
            }
            Self::Log { last_line } if last_line.elapsed() >= LOG_PERIOD => {
                *last_line = Instant::now();
                tell(summary);
            }
            Self::Log { .. } | Self::Quiet => {}
        }
    }

    /// Prints a message that stays, above the lines.
    pub fn say(&self, message: &str) {
        match self {
            Self::Terminal(bar) => bar.suspend(|| tell(message)),
            _ => tell(message),
        }
    }

    pub fn erase(&mut self) {
        match self {
            Self::Terminal(bar) => {
                bar.finish_and_clear();
                *self = Self::new();
            }
            Self::Python { has_lines: has_lines @ true, .. } => {
                *has_lines = false;
                let _ = writeln!(io::stderr(), "{LINE_START}");
            }
            _ => {}
        }
    }
}
