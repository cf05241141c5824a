//! Progress on standard error: a bar on a terminal, plain lines in a log.

use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

use crate::text::{grouped, is_quiet, tell};

const LINE_PERIOD: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    total: u64,
    last_line: Instant,
}

impl Progress {
    pub fn new(total: u64) -> Self {
        let template = "{wide_bar} {human_pos}/{human_len} trials, ETA {eta}";
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        let bar = if is_quiet() { ProgressBar::hidden() } else { ProgressBar::new(total) };
        Self { bar: bar.with_style(style), total, last_line: Instant::now() }
    }

    pub fn advance(&mut self, trials: u64) {
        self.bar.inc(trials);
        if self.bar.is_hidden() && !is_quiet() && self.last_line.elapsed() >= LINE_PERIOD {
            self.last_line = Instant::now();
            let done = self.bar.position();
            let eta = match done {
                0 => "unknown".to_owned(),
                _ => HumanDuration(self.bar.eta()).to_string(),
            };
            self.say(&format!("{}/{} trials, ETA {eta}", grouped(done), grouped(self.total)));
        }
    }

    pub fn say(&self, message: &str) {
        self.bar.suspend(|| tell(message));
    }

    pub fn done(&self) -> u64 {
        self.bar.position()
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
