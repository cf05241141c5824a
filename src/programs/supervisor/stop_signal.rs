//! Signal handling in the supervisor, the helper process that runs users' programs.
//!
//! A signal such as SIGTERM must not kill the supervisor at once, because it first has to end its
//! program's processes. So the handler only sets a flag, which the supervisor's loops check.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::signals;

static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Whether this supervisor has received a stop signal.
pub fn is_signalled() -> bool {
    IS_SIGNALLED.load(Ordering::Relaxed)
}

/// Catches the stop signals, restores the default for SIGCHLD, and ignores SIGPIPE.
pub fn install_handlers() {
    extern "C" fn note(_signal: libc::c_int) {
        IS_SIGNALLED.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only sets an atomic flag.
    unsafe {
        for signal in signals::stopping() {
            libc::signal(signal, note as *const () as libc::sighandler_t);
        }
        // If SIGCHLD stayed ignored, children would end without leaving their status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
}
