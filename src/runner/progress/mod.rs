//! Shows on standard error how far a run has come. `pace` estimates the time that is left,
//! `screen` draws, and `failures` picks the failed trials to print. What the trials have found so
//! far comes from a [`Viewer`].

mod failures;
mod pace;
mod screen;

use std::time::{Duration, Instant};

use self::failures::ShownFailures;
pub use self::failures::{Failure, for_terminal};
use self::pace::Pace;
use self::screen::Screen;
use super::backend::Slots;
use crate::store::{Index, Store, TrialCount};
use crate::text::{grouped, plural, time_span};

/// The view is drawn this often, and not before a run has taken this long.
const DRAW_PERIOD: Duration = Duration::from_millis(250);
const LONGEST_BAR: usize = 40;

/// Describes a run beyond its count of trials. The runner cannot do that, as it knows no metrics.
pub trait Viewer {
    /// `running` has the slot of each trial under way, and how long that has run.
    fn view(
        &self,
        store: &Store,
        index: &Index<'_>,
        count: TrialCount,
        running: &[(usize, Duration)],
        size: (usize, usize),
    ) -> View;
}

#[derive(Default)]
pub struct View {
    pub lines: Vec<String>,
    /// The few words that a line in a log has room for.
    pub summary: Option<String>,
}

pub struct Progress {
    screen: Screen,
    /// When the view is next to be drawn.
    due: Instant,
    started: Instant,
    pace: Pace,
    done: u64,
    total: Option<u64>,
    failures: ShownFailures,
}

impl Progress {
    /// The progress of `total` trials whose threads are not told apart.
    pub fn new(total: u64) -> Self {
        let (screen, started) = (Screen::new(), Instant::now());
        Self {
            screen,
            due: started + DRAW_PERIOD,
            started,
            pace: Pace::new(1),
            done: 0,
            total: Some(total),
            failures: ShownFailures::default(),
        }
    }

    /// Begins the next part of a run, which may be its first. It starts with `slots` of `index`. If
    /// trials will be added to them, about so many `more` are expected.
    pub fn begin(
        &mut self,
        index: &Index<'_>,
        slots: Slots<'_>,
        more: Option<u64>,
        threads: usize,
    ) {
        // A stored trial that runs again is not done.
        let (done, has_total) = match slots {
            Slots::Sweep(flags) => {
                ((0..flags.len()).filter(|&slot| index.has(slot) && !flags[slot]).count(), true)
            }
            Slots::Round(_) => {
                let is_done = |&slot: &usize| index.has(slot) && index.is_planned(slot);
                ((0..index.slots()).filter(is_done).count(), more.is_some())
            }
        };
        self.done = done as u64;
        self.total = has_total.then(|| self.done + slots.count() as u64 + more.unwrap_or(0));
        self.failures = ShownFailures::default();
        (self.started, self.pace) = (Instant::now(), Pace::new(threads));
    }

    /// Corrects the total, in a run whose length is not known at the start.
    pub fn expect(&mut self, remaining: u64) {
        self.total = Some(self.done + remaining);
    }

    /// Counts `trials`, and draws the bar if that is due.
    pub fn advance(&mut self, trials: u64) {
        self.count(0, trials, false);
        self.draw_if_due(|_, _| View::default());
    }

    /// Counts `trials` of one `thread`. `has_start` says that a program was started for them.
    pub fn count(&mut self, thread: usize, trials: u64, has_start: bool) {
        if trials > 0 {
            self.done += trials;
            self.pace.add(thread, trials, has_start, self.started.elapsed());
        }
    }

    /// Draws the bar, and below it what `view` gives for the count and the size that is left.
    pub fn draw_if_due(&mut self, view: impl FnOnce(TrialCount, (usize, usize)) -> View) {
        let began = Instant::now();
        if began < self.due {
            return;
        }
        let remaining = self.total.map(|total| total.saturating_sub(self.done));
        let remaining = remaining.filter(|&count| count > 0);
        let seconds_left =
            remaining.and_then(|count| self.pace.seconds_for(count, self.started.elapsed()));
        let count = TrialCount { done: self.done, total: self.total, seconds_left };
        let (width, height) = self.screen.size();
        let View { mut lines, summary } = view(count, (width, height.saturating_sub(1)));
        lines.insert(0, console::truncate_str(&with_bar(count, width), width, "…").into_owned());
        let summary = [count_in_words(count)].into_iter().chain(summary);
        self.screen.draw(&lines, &Vec::from_iter(summary).join("; "));
        // The view of a very large sweep must not take much of its time.
        self.due = began + DRAW_PERIOD.max(100 * began.elapsed());
    }

    /// Prints a line without garbling the progress.
    pub fn say(&self, message: &str) {
        self.screen.say(message);
    }

    /// Prints a failure, unless enough like it have been printed.
    pub fn report(&mut self, failure: Failure) {
        if let Some(message) = self.failures.message_of(failure) {
            self.say(&message);
        }
    }

    /// Takes the progress off the screen, until it is next drawn.
    pub fn erase(&mut self) {
        self.screen.erase();
    }

    pub fn done(&self) -> u64 {
        self.done
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.erase();
    }
}

/// Such as `12/60 trials, about 8 s left`.
pub fn count_in_words(TrialCount { done, total, seconds_left }: TrialCount) -> String {
    let Some(total) = total else { return format!("{} so far", plural(done, "trial")) };
    let left = seconds_left.map(|seconds| format!(", about {} left", time_span(seconds.max(1.0))));
    format!("{}/{} trials{}", grouped(done), grouped(total), left.unwrap_or_default())
}

fn with_bar(count: TrialCount, width: usize) -> String {
    let Some(total) = count.total else { return count_in_words(count) };
    let length = (width / 3).min(LONGEST_BAR);
    let full = (length as u64 * count.done / total.max(1)).min(length as u64) as usize;
    format!("{}{} {}", "█".repeat(full), "░".repeat(length - full), count_in_words(count))
}
