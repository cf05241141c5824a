//! Handles the signals that stop a run of trials: SIGINT, SIGTERM and SIGHUP.
//!
//! They only set a flag, so that the run can stop in good order. A scheduler or a closing terminal
//! may signal the whole *job*, which includes the external commands that trials are running. A
//! command can then end early before trialgrid hears of the signal, and its result must not be
//! stored. [`job_is_ending`] tells the runner when to discard such recent results.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::{Error, Result};

/// The exit status after an interruption, as shells report Ctrl-C.
pub const INTERRUPTED: u8 = 130;

/// How long a signal to a whole job may take to reach all of its processes.
pub const DELIVERY_TIME: Duration = Duration::from_millis(300);

static JOB_IS_ENDING: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// Yields the signals that stop a run: those of Ctrl-C, a scheduler and a closed terminal. SIGHUP
/// is left out if it is ignored, as it is under `nohup`.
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

/// Installs the signal handlers, and returns the flag that any stopping signal sets. A Ctrl-C that
/// comes when the flag is already set ends the process at once.
pub fn interrupt_flag() -> Result<Arc<AtomicBool>> {
    let interrupt = Arc::new(AtomicBool::new(false));
    let register = || -> std::io::Result<()> {
        // Handlers run in the order of registration. This one comes first, so that it sees the flag
        // as it was before the signal.
        flag::register_conditional_shutdown(SIGINT, INTERRUPTED.into(), interrupt.clone())?;
        for signal in stopping() {
            // A terminal sends Ctrl-C only to trialgrid, because commands run in separate sessions.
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

/// Returns whether a signal has come that the trials' commands may have received too, and perhaps a
/// moment earlier.
pub fn job_is_ending() -> bool {
    JOB_IS_ENDING.load(Ordering::SeqCst)
}

/// Makes [`job_is_ending`] true. Call it when another process of the job is known to have received
/// a stopping signal.
pub fn note_end_of_job() {
    JOB_IS_ENDING.store(true, Ordering::SeqCst);
}
