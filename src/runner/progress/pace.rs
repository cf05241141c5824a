//! Estimates the time that a run has left, from the pace at which its threads finish trials.
//!
//! The first trial of a program on a thread may spend most of its time on imports or on filling a
//! cache, which later trials do not. So such a trial does not count towards the pace.

use std::time::Duration;

/// A first trial does count if it takes this long, as long as no other has ended. Otherwise a sweep
/// of long trials would have no estimate for the time of two of them.
const LONGER_THAN_ANY_START: Duration = Duration::from_secs(60);

/// All moments are given as the time since the start of the run.
#[derive(Default)]
pub struct Pace {
    /// When each thread last finished a trial.
    last_ends: Vec<Duration>,
    steady: Sample,
    with_start: Sample,
}

/// Some trials, and the time that their threads have spent on them.
#[derive(Clone, Copy, Default)]
struct Sample {
    trials: u64,
    time: Duration,
}

impl Pace {
    pub fn new(threads: usize) -> Self {
        Self { last_ends: vec![Duration::ZERO; threads], ..Self::default() }
    }

    /// Notes that `thread` has finished some `trials` since its last ones. `has_start` says that
    /// one of them was the first of its program there.
    pub fn add(&mut self, thread: usize, trials: u64, has_start: bool, now: Duration) {
        let since = std::mem::replace(&mut self.last_ends[thread], now);
        let sample =
            if has_start || since.is_zero() { &mut self.with_start } else { &mut self.steady };
        sample.trials += trials;
        sample.time += now - since;
    }

    /// Returns the seconds until `remaining` more trials have ended, once that can be told.
    pub fn seconds_for(&self, remaining: u64, now: Duration) -> Option<f64> {
        let mean = |Sample { trials, time }| (trials > 0).then(|| time.div_f64(trials as f64));
        let of_long_starts = || mean(self.with_start).filter(|&mean| mean >= LONGER_THAN_ANY_START);
        let trial = mean(self.steady).or_else(of_long_starts)?;
        let busy = &self.last_ends[..self.last_ends.len().min(remaining as usize)];
        let under_way: Duration = busy.iter().map(|&since| (now - since).min(trial)).sum();
        let work = trial.as_secs_f64() * remaining as f64 - under_way.as_secs_f64();
        Some(work.max(0.0) / busy.len().max(1) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imports_do_not_count_and_trials_under_way_do() {
        let (mut pace, at) = (Pace::new(2), Duration::from_secs);
        pace.add(0, 1, true, at(10));
        pace.add(1, 1, true, at(11));
        assert_eq!(pace.seconds_for(100, at(11)), None);
        pace.add(0, 1, false, at(12));
        // Each trial takes 2 s, and the second thread is halfway through one.
        assert_eq!(pace.seconds_for(100, at(12)), Some(99.5));
        // A second program starts on the first thread.
        pace.add(0, 1, true, at(40));
        assert_eq!(pace.seconds_for(100, at(40)), Some(99.0));
    }

    #[test]
    fn long_first_trials_give_an_estimate() {
        let (mut pace, at) = (Pace::new(1), Duration::from_secs);
        pace.add(0, 1, true, at(600));
        assert_eq!(pace.seconds_for(3, at(700)), Some(1_700.0));
    }
}
