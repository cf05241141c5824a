//! Finds the processes in a supervisor's session without /proc, and reads the CPU time of a
//! process.
//!
//! The supervisor (the helper process that starts a user's program) leads its own session, so the
//! other members are the program's processes. Each platform has its own `system` module below.

use std::time::Duration;

use super::ProcessInfo;

/// Lists the members of the session other than the supervisor, in the order of their ids.
pub fn members() -> Vec<ProcessInfo> {
    let supervisor = std::process::id() as i32;
    // SAFETY: the call takes no pointer.
    let is_member =
        |pid: i32| pid > 0 && pid != supervisor && unsafe { libc::getsid(pid) } == supervisor;
    let member = |pid| ProcessInfo {
        pid,
        parent: supervisor,
        session: supervisor,
        is_alive: true,
        resident: system::resident_bytes(pid),
        children_cpu: Duration::ZERO,
    };
    system::processes(is_member).into_iter().map(member).collect()
}

/// Returns the CPU time of all threads of a process, without its children. It is zero if the system
/// does not provide it.
pub fn process_cpu(pid: i32) -> Duration {
    system::cpu(pid)
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::BTreeSet;
    use std::sync::{Mutex, PoisonError};
    use std::time::Duration;

    /// Lists the processes that pass `is_wanted`. Linux assigns ids in order, so a new process has
    /// an id between the latest one at the previous call and the id of a thread that is started
    /// now.
    pub fn processes(is_wanted: impl Fn(i32) -> bool) -> Vec<i32> {
        static KNOWN: Mutex<(BTreeSet<i32>, Option<i32>)> = Mutex::new((BTreeSet::new(), None));
        let (wanted, previous_latest) = &mut *KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let first = previous_latest.unwrap_or(std::process::id() as i32);
        let thread = std::thread::Builder::new().spawn(|| rustix::thread::gettid().as_raw_pid());
        let latest = thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(first);
        // After the highest id, the ids wrap around.
        let new_ids = if latest >= first { first..latest } else { 1..latest };
        wanted.retain(|&pid| is_wanted(pid));
        // Threads have such ids too, but no process clock.
        wanted.extend(new_ids.filter(|&pid| is_wanted(pid) && read_cpu_clock(pid).is_some()));
        *previous_latest = Some(latest);
        wanted.iter().copied().collect()
    }

    pub fn cpu(pid: i32) -> Duration {
        read_cpu_clock(pid).unwrap_or_default()
    }

    /// Reads the CPU clock of a process. Returns `None` if `pid` is not a process.
    fn read_cpu_clock(pid: i32) -> Option<Duration> {
        // This is the id that clock_getcpuclockid returns, without the cost of its system call. The
        // kernel encodes it as the inverted pid above three bits, of which the value 2 selects the
        // scheduler's exact clock.
        let clock = (!pid << 3) | 2;
        // SAFETY: all zeros is a valid timespec, and the call writes only to that one.
        unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            (libc::clock_gettime(clock, &raw mut time) == 0)
                .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
        }
    }

    // Without /proc, the memory of a process is not known.
    pub fn resident_bytes(_: i32) -> u64 {
        0
    }
}

#[cfg(target_vendor = "apple")]
mod system {
    use std::time::Duration;

    /// More processes than macOS allows by default.
    const MOST_PROCESSES: usize = 1 << 15;

    pub fn processes(is_wanted: impl Fn(i32) -> bool) -> Vec<i32> {
        let mut all = vec![0; MOST_PROCESSES];
        // SAFETY: the call writes at most the bytes that `all` has.
        unsafe { libc::proc_listallpids(all.as_mut_ptr().cast(), size_of_val(&all[..]) as i32) };
        all.retain(|&pid| is_wanted(pid));
        all.sort_unstable();
        all
    }

    fn usage(pid: i32) -> libc::rusage_info_v2 {
        // SAFETY: all zeros is a valid value, and the call writes only to that one.
        unsafe {
            let mut usage: libc::rusage_info_v2 = std::mem::zeroed();
            libc::proc_pid_rusage(pid, libc::RUSAGE_INFO_V2, (&raw mut usage).cast());
            usage
        }
    }

    pub fn cpu(pid: i32) -> Duration {
        unsafe extern "C" {
            /// Gives the numerator and the denominator of the nanoseconds in a tick.
            fn mach_timebase_info(fraction: *mut [u32; 2]) -> i32;
        }
        let (usage, mut tick) = (usage(pid), [1, 1]);
        // SAFETY: the call writes only these two numbers.
        unsafe { mach_timebase_info(&raw mut tick) };
        Duration::from_nanos(usage.ri_user_time + usage.ri_system_time) * tick[0] / tick[1]
    }

    pub fn resident_bytes(pid: i32) -> u64 {
        usage(pid).ri_resident_size
    }
}

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
mod system {
    pub fn processes(_: impl Fn(i32) -> bool) -> Vec<i32> {
        Vec::new()
    }

    pub fn cpu(_: i32) -> std::time::Duration {
        std::time::Duration::ZERO
    }

    pub fn resident_bytes(_: i32) -> u64 {
        0
    }
}
