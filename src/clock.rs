//! The time for which a process has been running. Unlike the system's clock, it stands still
//! while the process is suspended, by Ctrl-Z or by a scheduler, so a time limit is not used up.
//!
//! A process cannot see that it is suspended, but it can see the gap afterwards: it looks at the
//! system's clock at every [`BEAT`], and leaves out any pause that is much longer.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// How often a [`Stopwatch`] must be read.
pub const BEAT: Duration = Duration::from_millis(25);
/// A pause between two readings that a busy machine does not explain.
const SUSPENSION: Duration = Duration::from_millis(200);

/// Running time for a loop that reads it at least once in every [`BEAT`].
pub struct Stopwatch {
    started: Instant,
    last_reading: Duration,
    suspended: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { started: Instant::now(), last_reading: Duration::ZERO, suspended: Duration::ZERO }
    }

    pub fn read(&mut self) -> Duration {
        self.read_at(self.started.elapsed())
    }

    fn read_at(&mut self, elapsed: Duration) -> Duration {
        let pause = elapsed - std::mem::replace(&mut self.last_reading, elapsed);
        if pause > SUSPENSION {
            self.suspended += pause;
        }
        elapsed - self.suspended
    }

    /// Counts `work`, which the caller has done since the last reading, as no part of a pause.
    pub fn count_work(&mut self, work: Duration) {
        self.last_reading = (self.last_reading + work).min(self.started.elapsed());
    }

    /// The time that the readings so far have left out.
    pub fn suspended(&self) -> Duration {
        self.suspended
    }
}

/// The stopwatch of the whole process, with a copy of its state that needs no lock.
struct Shared {
    stopwatch: Mutex<Stopwatch>,
    started: Instant,
    last_reading_nanos: AtomicU64,
    suspended_nanos: AtomicU64,
}

static BEATS: AtomicU64 = AtomicU64::new(0);

static SHARED: LazyLock<Option<Shared>> = LazyLock::new(|| {
    let keep_reading = || {
        while let Some(shared) = &*SHARED {
            shared.read();
            BEATS.fetch_add(1, Ordering::Relaxed);
            std::thread::sleep(BEAT);
        }
    };
    std::thread::Builder::new().name("clock".into()).spawn(keep_reading).ok()?;
    let stopwatch = Stopwatch::start();
    Some(Shared {
        started: stopwatch.started,
        stopwatch: Mutex::new(stopwatch),
        last_reading_nanos: AtomicU64::new(0),
        suspended_nanos: AtomicU64::new(0),
    })
});

impl Shared {
    fn read(&self) -> Duration {
        let mut stopwatch = self.stopwatch.lock().unwrap_or_else(PoisonError::into_inner);
        let running = stopwatch.read();
        self.suspended_nanos.store(stopwatch.suspended.as_nanos() as u64, Ordering::Release);
        self.last_reading_nanos.store(stopwatch.last_reading.as_nanos() as u64, Ordering::Release);
        running
    }
}

/// The running time of this process, from an arbitrary start.
pub fn now() -> Duration {
    // Without the thread, every long pause between two calls would pass for a suspension.
    static FALLBACK: LazyLock<Instant> = LazyLock::new(Instant::now);
    let Some(shared) = &*SHARED else { return FALLBACK.elapsed() };
    let last_reading = Duration::from_nanos(shared.last_reading_nanos.load(Ordering::Acquire));
    let suspended = Duration::from_nanos(shared.suspended_nanos.load(Ordering::Acquire));
    match shared.started.elapsed() {
        // This thread has woken before the clock's own.
        elapsed if elapsed > last_reading + SUSPENSION => shared.read(),
        elapsed => elapsed.saturating_sub(suspended),
    }
}

/// The processor time of this thread so far.
pub fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}

/// Both clocks at one moment.
#[derive(Clone, Copy)]
pub struct Readings {
    pub cpu: Duration,
    pub wall: Duration,
}

impl Readings {
    pub fn now() -> Self {
        thread_local! {
            static LATEST: Cell<Option<LatestReadings>> = const { Cell::new(None) };
        }
        let estimate = LatestReadings::after(LATEST.get(), now(), cpu_time);
        LATEST.set(Some(estimate));
        estimate.readings
    }
}

/// Asking for the processor time is a system call, which takes a third of the quickest trials. A
/// thread whose readings are only a moment apart has not been put aside in between, so there the
/// wall time stands in for it.
#[derive(Clone, Copy)]
struct LatestReadings {
    readings: Readings,
    /// When the system was last asked.
    asked_at: Duration,
}

impl LatestReadings {
    const MOMENT: Duration = Duration::from_micros(10);
    /// After so long the system is asked anyway, so that no error adds up.
    const LONGEST: Duration = Duration::from_micros(200);

    fn after(latest: Option<Self>, wall: Duration, ask: impl FnOnce() -> Duration) -> Self {
        let Some(Self { readings, asked_at }) = latest else {
            return Self { readings: Readings { cpu: ask(), wall }, asked_at: wall };
        };
        let gap = wall.saturating_sub(readings.wall);
        if gap < Self::MOMENT && wall < asked_at + Self::LONGEST {
            Self { readings: Readings { cpu: readings.cpu + gap, wall }, asked_at }
        } else {
            Self { readings: Readings { cpu: ask().max(readings.cpu), wall }, asked_at: wall }
        }
    }
}

/// A number that changes with every [`BEAT`], and is cheap enough for the innermost loop.
#[inline]
pub fn beats() -> u64 {
    BEATS.load(Ordering::Relaxed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_pause_is_left_out() {
        let mut stopwatch = Stopwatch::start();
        let readings = [25, 175, 5_175, 5_200].map(Duration::from_millis);
        let running = readings.map(|elapsed| stopwatch.read_at(elapsed).as_millis());
        assert_eq!(running, [25, 175, 175, 200]);
        assert_eq!(stopwatch.suspended(), Duration::from_secs(5));
    }

    /// The processor time that is read at each wall time, for a thread that runs half the time.
    fn estimated_micros(walls: impl IntoIterator<Item = u64>) -> Vec<u128> {
        let mut latest = None;
        let read = |wall: Duration| {
            let estimate = LatestReadings::after(latest, wall, || wall / 2);
            latest = Some(estimate);
            estimate.readings.cpu.as_micros()
        };
        walls.into_iter().map(Duration::from_micros).map(read).collect()
    }

    #[test]
    fn the_wall_time_stands_in_only_for_a_moment() {
        assert_eq!(estimated_micros([100, 104, 108, 1_000, 1_002]), [50, 54, 58, 500, 502]);
    }

    #[test]
    fn estimates_never_go_back_and_their_error_does_not_reach_a_long_trial() {
        let read = estimated_micros((0..=100).map(|step| 4 * step).chain([10_000]));
        assert!(read.is_sorted());
        assert_eq!(read.last(), Some(&5_000));
    }
}
