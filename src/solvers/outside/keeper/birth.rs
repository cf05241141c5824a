//! How a fork of trialgrid becomes a keeper: it cuts its ties, and takes over the signals.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::signals;

/// What `ps` shows. Without "trialgrid" in it, `pkill -9 trialgrid` leaves it to clean up.
#[cfg(target_os = "linux")]
const NAME: &std::ffi::CStr = c"trial-keeper";

static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Whether this keeper has got a stopping signal.
pub fn is_signalled() -> bool {
    IS_SIGNALLED.load(Ordering::Relaxed)
}

/// `socket` leads to trialgrid, and is the one file that stays open.
pub fn become_keeper(socket: &UnixStream) -> io::Result<()> {
    let _ = rustix::process::setsid();
    close_files_but(socket)?;
    handle_signals();
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let _ = rename();
    }
    Ok(())
}

/// A copy of the parent's files would hold its lock, its output and the other keepers' sockets
/// open after its end. Those that the parent itself inherited, commands inherit as well.
fn close_files_but(socket: &UnixStream) -> io::Result<()> {
    let listing = std::fs::read_dir("/proc/self/fd").or_else(|_| std::fs::read_dir("/dev/fd"));
    let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.parse().ok();
    let open: Vec<i32> = match listing {
        Ok(entries) => entries.flatten().filter_map(number).collect(),
        Err(_) => (0..4096).collect(),
    };
    for descriptor in open.into_iter().filter(|&descriptor| descriptor != socket.as_raw_fd()) {
        // SAFETY: the owners of these descriptors are the parent's, and are never used here.
        unsafe {
            if descriptor <= 2 || libc::fcntl(descriptor, libc::F_GETFD) & libc::FD_CLOEXEC != 0 {
                libc::close(descriptor);
            }
        }
    }
    // These take the numbers of the three standard streams, which a pipe must not get.
    for _ in 0..3 {
        std::mem::forget(File::open("/dev/null")?);
    }
    Ok(())
}

fn handle_signals() {
    extern "C" fn note(_signal: libc::c_int) {
        IS_SIGNALLED.store(true, Ordering::Relaxed);
    }
    // SAFETY: the handler only sets an atomic flag.
    unsafe {
        for signal in signals::stopping() {
            libc::signal(signal, note as *const () as libc::sighandler_t);
        }
        // Where it is ignored, children end without leaving their status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
    }
}

/// Replaces both the name and the command line that were inherited.
#[cfg(target_os = "linux")]
fn rename() -> io::Result<()> {
    use std::os::unix::fs::FileExt;
    rustix::thread::set_name(NAME)?;
    let Some(place) = super::census::own_command_line() else { return Ok(()) };
    let mut line = NAME.to_bytes().to_vec();
    line.resize((place.end - place.start - 1) as usize, 0);
    File::options().write(true).open("/proc/self/mem")?.write_all_at(&line, place.start)
}
