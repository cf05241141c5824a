//! Spaces the starts of trials evenly, so that they keep to their solver's `rate`.
//!
//! On a cluster, several processes start trials and cannot ask each other. They divide the time on
//! their clocks into intervals of the rate, and take those in turn.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use crate::experiment::Series;
use crate::locking::lock;
use crate::model::TrialAbort;
use crate::store::Shard;

/// A sleeping thread checks the interrupt flag this often.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(50);

/// What a rate holds for. The cells of one table share it, and so do the tables of one program.
#[derive(PartialEq, Eq, Hash)]
enum Limited {
    Solver(String),
    Program(u64),
}

#[derive(Default)]
pub struct RateLimits {
    /// The earliest moment of the next start, as time since 1970.
    next_starts: Mutex<HashMap<Limited, Duration>>,
    /// This process's turn among all that run trials, if there are others.
    turn: Mutex<Option<Shard>>,
}

impl RateLimits {
    pub fn set_turn(&self, turn: Shard) {
        *lock(&self.turn) = Some(turn).filter(|turn| turn.count > 1);
    }

    /// Waits until a trial of `series` may start. `program` is the key of its program.
    pub fn wait(
        &self,
        series: Series<'_>,
        program: u64,
        interrupt: &AtomicBool,
    ) -> Result<(), TrialAbort> {
        let Some(interval) = series.solver.needs.rate.map(|rate| rate.interval()) else {
            return Ok(());
        };
        let limited = [Limited::Solver(series.solver.name.clone()), Limited::Program(program)];
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut next_starts = lock(&self.next_starts);
        let earliest =
            limited.iter().filter_map(|key| next_starts.get(key)).fold(now, |a, &b| a.max(b));
        let start = lock(&self.turn).map_or(earliest, |turn| next_turn(turn, interval, earliest));
        next_starts.extend(limited.map(|key| (key, start + interval)));
        drop(next_starts);
        sleep(start - now, interrupt)
    }
}

/// The first moment from `earliest` on at which an interval of `turn` begins.
fn next_turn(turn: Shard, interval: Duration, earliest: Duration) -> Duration {
    let (interval, count) = (interval.as_nanos().max(1), u128::from(turn.count));
    let first = earliest.as_nanos().div_ceil(interval);
    let own = first + (u128::from(turn.number) + count - first % count) % count;
    Duration::from_nanos_u128(own * interval)
}

/// Sleeps for `pause`, unless the run is interrupted.
pub fn sleep(pause: Duration, interrupt: &AtomicBool) -> Result<(), TrialAbort> {
    let started = Instant::now();
    while let Some(rest) = pause.checked_sub(started.elapsed()) {
        if interrupt.load(Ordering::Relaxed) {
            return Err(TrialAbort::Interrupted);
        }
        std::thread::sleep(rest.min(INTERRUPT_PERIOD));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processes_that_take_turns_use_each_interval_once() {
        let (interval, mut starts) = (Duration::from_secs(2), Vec::new());
        for number in 1..=3 {
            let mut earliest = Duration::from_millis(100_500);
            for _ in 0..4 {
                let start = next_turn(Shard { number, count: 3 }, interval, earliest);
                starts.push(start.as_secs());
                earliest = start + interval;
            }
        }
        starts.sort_unstable();
        assert_eq!(starts, Vec::from_iter((102..126).step_by(2)));
    }
}
