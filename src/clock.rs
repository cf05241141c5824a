//! The clocks by which trials are timed and limited: the running time of the process, and the CPU
//! time of a thread.
//!
//! Unlike the system's clock, the *running time* stands still while the process is suspended, by
//! Ctrl-Z or by a scheduler, so a suspension does not use up a time limit. A process cannot see
//! that it is suspended, but it can see the gap afterwards. So a background thread reads the
//! system's clock at a steady heartbeat, every [`BEAT`], and any much longer pause is left out.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};

/// The interval of the heartbeat, and so how often a [`Stopwatch`] must be read.
pub const BEAT: Duration = Duration::from_millis(25);
/// A longer pause between two readings counts as a suspension, since a busy machine does not
/// explain it.
const SUSPENSION: Duration = Duration::from_millis(200);

/// Measures running time for a loop that reads it at least once in every [`BEAT`].
pub struct Stopwatch {
    started: Instant,
    /// The system's time from the start to the latest reading.
    last_reading: Duration,
    suspended: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { started: Instant::now(), last_reading: Duration::ZERO, suspended: Duration::ZERO }
    }

    /// Returns the running time since the start.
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

    /// Declares that the caller has worked for `work` since the last reading, so that this time is
    /// not mistaken for a suspension.
    pub fn count_work(&mut self, work: Duration) {
        // The reading must not move into the future, because `read_at` subtracts it from the time.
        self.last_reading = (self.last_reading + work).min(self.started.elapsed());
    }

    /// Returns the time that the readings so far have left out.
    pub fn suspended(&self) -> Duration {
        self.suspended
    }
}

/// The stopwatch of the whole process, with a copy of its state that needs no lock.
struct ProcessStopwatch {
    stopwatch: Mutex<Stopwatch>,
    started: Instant,
    last_reading_nanos: AtomicU64,
    suspended_nanos: AtomicU64,
}

/// The number of heartbeats so far.
static BEATS: AtomicU64 = AtomicU64::new(0);

/// The process's stopwatch. Its first use starts the heartbeat thread, and it is `None` if that
/// fails.
static SHARED: LazyLock<Option<ProcessStopwatch>> = LazyLock::new(|| {
    let keep_reading = || {
        // The new thread waits here until this initialiser has returned.
        while let Some(shared) = &*SHARED {
            shared.read();
            BEATS.fetch_add(1, Ordering::Relaxed);
            std::thread::sleep(BEAT);
        }
    };
    std::thread::Builder::new().name("clock".into()).spawn(keep_reading).ok()?;
    let stopwatch = Stopwatch::start();
    Some(ProcessStopwatch {
        started: stopwatch.started,
        stopwatch: Mutex::new(stopwatch),
        last_reading_nanos: AtomicU64::new(0),
        suspended_nanos: AtomicU64::new(0),
    })
});

impl ProcessStopwatch {
    fn read(&self) -> Duration {
        let mut stopwatch = self.stopwatch.lock().unwrap_or_else(PoisonError::into_inner);
        let running = stopwatch.read();
        self.suspended_nanos.store(stopwatch.suspended.as_nanos() as u64, Ordering::Release);
        self.last_reading_nanos.store(stopwatch.last_reading.as_nanos() as u64, Ordering::Release);
        running
    }
}

/// Returns the running time of this process, from an arbitrary start.
pub fn now() -> Duration {
    // Without the heartbeat thread, every long pause between two calls would look like a
    // suspension, so the system's clock is used as it is.
    static FALLBACK: LazyLock<Instant> = LazyLock::new(Instant::now);
    let Some(shared) = &*SHARED else { return FALLBACK.elapsed() };
    let last_reading = Duration::from_nanos(shared.last_reading_nanos.load(Ordering::Acquire));
    let suspended = Duration::from_nanos(shared.suspended_nanos.load(Ordering::Acquire));
    match shared.started.elapsed() {
        // After a suspension this thread has woken before the heartbeat thread, so it must record
        // the pause itself.
        elapsed if elapsed > last_reading + SUSPENSION => shared.read(),
        elapsed => elapsed.saturating_sub(suspended),
    }
}

thread_local! {
    /// The CPU time that other processes have used at this thread's request.
    static DELEGATED_CPU: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Returns the CPU time that this thread has used so far, and that [`add_cpu_time`] has added.
pub fn cpu_time() -> Duration {
    let used: Duration = clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default();
    used + delegated_cpu_time()
}

/// Returns the CPU time that [`add_cpu_time`] has added for this thread so far.
pub fn delegated_cpu_time() -> Duration {
    DELEGATED_CPU.get()
}

/// Counts CPU time that another process has used for this thread as the thread's own. Such work
/// comes in large steps, so this also advances [`beats`], which makes trials check their limits.
pub fn add_cpu_time(time: Duration) {
    if !time.is_zero() {
        DELEGATED_CPU.set(DELEGATED_CPU.get() + time);
        BEATS.fetch_add(1, Ordering::Relaxed);
    }
}

/// The thread's CPU time and the process's running time (`wall`) at one moment.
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

/// A thread's latest readings, from which its next CPU time may be estimated.
///
/// Reading the CPU time is a system call, which takes a third of the time of the quickest trials.
/// If two readings are only microseconds apart, the thread has not been descheduled in between, so
/// the wall time that has passed is added instead.
#[derive(Clone, Copy)]
struct LatestReadings {
    readings: Readings,
    /// The wall time of the last system call for the CPU time.
    last_call_at: Duration,
}

impl LatestReadings {
    /// The CPU time is estimated only if the previous reading is more recent than this.
    const MAX_GAP: Duration = Duration::from_micros(10);
    /// After this long the system call is made anyway, so that errors do not add up.
    const MAX_ESTIMATED: Duration = Duration::from_micros(200);

    /// Returns the readings at the time `wall`. It calls `read_cpu_time` for the CPU time unless
    /// that can be estimated from `latest`. The CPU time never goes backwards.
    fn after(
        latest: Option<Self>,
        wall: Duration,
        read_cpu_time: impl FnOnce() -> Duration,
    ) -> Self {
        let Some(Self { readings, last_call_at }) = latest else {
            return Self { readings: Readings { cpu: read_cpu_time(), wall }, last_call_at: wall };
        };
        let gap = wall.saturating_sub(readings.wall);
        if gap < Self::MAX_GAP && wall < last_call_at + Self::MAX_ESTIMATED {
            Self { readings: Readings { cpu: readings.cpu + gap, wall }, last_call_at }
        } else {
            Self {
                readings: Readings { cpu: read_cpu_time().max(readings.cpu), wall },
                last_call_at: wall,
            }
        }
    }
}

/// Returns a counter that rises with every [`BEAT`]. An innermost loop can afford to read it, and
/// needs to check its time limit only when it has changed.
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

    /// Returns the CPU time that is read at each wall time, for a thread that runs half the time.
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
