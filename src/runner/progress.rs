//! Progress on standard error: a bar on a terminal, plain lines in a log.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::text::{grouped, is_quiet, tell};

const LINE_PERIOD: Duration = Duration::from_secs(5);
/// With this variable set, one line is drawn again and again after a `\r`. The Python package
/// passes that on to a terminal or a notebook.
const REDRAW: &str = "TRIALGRID_REDRAW";
const REDRAW_PERIOD: Duration = Duration::from_millis(200);
const REDRAW_WIDTH: usize = 60;

pub struct Progress {
    bar: ProgressBar,
    total: u64,
    last_line: Instant,
    redraws: bool,
    /// Whether a redrawn line is on the screen, with the cursor at its end.
    has_open_line: bool,
}

impl Progress {
    pub fn new(total: u64) -> Self {
        let template = "{wide_bar} {human_pos}/{human_len} trials, ETA {eta}";
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        let bar = if is_quiet() { ProgressBar::hidden() } else { ProgressBar::new(total) };
        let (last_line, redraws) = (Instant::now(), std::env::var_os(REDRAW).is_some());
        Self { bar: bar.with_style(style), total, last_line, redraws, has_open_line: false }
    }

    /// Corrects the total, in a run whose length is not known at the start.
    pub fn expect(&mut self, remaining: u64) {
        self.total = self.done() + remaining;
        self.bar.set_length(self.total);
    }

    pub fn advance(&mut self, trials: u64) {
        self.bar.inc(trials);
        let period = if self.redraws { REDRAW_PERIOD } else { LINE_PERIOD };
        // The bar hides itself where standard error is no terminal.
        if self.bar.is_hidden() && !is_quiet() && self.last_line.elapsed() >= period {
            self.last_line = Instant::now();
            let done = self.bar.position();
            let eta = match done {
                0 => "unknown".to_owned(),
                _ => HumanDuration(self.bar.eta()).to_string(),
            };
            let line = format!("{}/{} trials, ETA {eta}", grouped(done), grouped(self.total));
            if self.redraws {
                self.has_open_line = true;
                let _ = io::stderr().write_all(format!("\r{line:REDRAW_WIDTH$}").as_bytes());
            } else {
                self.say(&line);
            }
        }
    }

    /// Prints a line without garbling the progress.
    pub fn say(&mut self, message: &str) {
        self.erase_line();
        self.bar.suspend(|| tell(message));
    }

    fn erase_line(&mut self) {
        if std::mem::take(&mut self.has_open_line) {
            let _ = io::stderr().write_all(format!("\r{:REDRAW_WIDTH$}\r", "").as_bytes());
        }
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase_line();
        self.bar.finish_and_clear();
    }
}
