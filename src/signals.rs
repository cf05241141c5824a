//! The signals that stop a sweep.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{Error, Result};

/// The exit status after an interruption, as shells report Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// How long a signal to a whole job may take from the first of its processes to the last.
pub const SPREAD: Duration = Duration::from_millis(300);

static JOB_IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Those of Ctrl-C, a scheduler and a closed terminal, but for one that `nohup` has turned off.
pub fn stopping() -> impl Iterator<Item = i32> {
    [SIGINT, SIGTERM, SIGHUP].into_iter().filter(|&signal| signal != SIGHUP || !is_ignored(signal))
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid sigaction, and the call only fills in that one.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}

/// A flag that any stopping signal sets. A second Ctrl-C ends the process at once.
pub fn interrupt_flag() -> Result<Arc<AtomicBool>> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let register = || -> std::io::Result<()> {
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), interrupt.clone())?;
        for signal in stopping() {
            // A terminal sends Ctrl-C to trialgrid alone: commands have sessions of their own.
            if signal != SIGINT {
                flag::register(signal, JOB_IS_ENDING.clone())?;
            }
            flag::register(signal, interrupt.clone())?;
        }
        Ok(())
    };
    register().map_err(|error| Error::Failed(format!("cannot handle signals: {error}")))?;
    Ok(interrupt)
}

/// Whether a signal has come that the commands may have got as well, and a moment earlier.
pub fn job_is_ending() -> bool {
    JOB_IS_ENDING.load(Ordering::SeqCst)
}

/// For when another process of the job is known to have got one.
pub fn note_end_of_job() {
    JOB_IS_ENDING.store(true, Ordering::SeqCst);
}
