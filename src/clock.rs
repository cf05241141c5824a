//! The time for which a process has been running. Unlike the system's clock, it stands still
//! while the process is suspended, by Ctrl-Z or by a scheduler, so a time limit is not used up.
//!
//! A process cannot see that it is suspended, but it can see the gap afterwards: it looks at the
//! system's clock at every [`BEAT`], and leaves out any pause that is much longer.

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
        Self { cpu: cpu_time(), wall: now() }
    }

    /// These readings if they are only just taken, and else new ones. Asking for the processor
    /// time is a system call, which the quickest trials would feel.
    pub fn refreshed(self) -> Self {
        const MOMENT: Duration = Duration::from_micros(10);
        if now().saturating_sub(self.wall) < MOMENT { self } else { Self::now() }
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
}
