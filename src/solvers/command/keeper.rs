//! The keeper: a process that stands between one thread and its commands.
//!
//! It starts each command, enforces its limits and ends whatever it leaves behind. As a process
//! of its own, in a session of its own, it goes on doing so when trialgrid is suspended or killed,
//! and its commands have no terminal to wait for. On Linux it also inherits every process whose
//! parent ends, so none can slip away, and the processor time of all is counted.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, WaitOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::pipes::is_readable;
use super::process::{self, Finished, Request};
use crate::clock::BEAT;
use crate::signals;
use crate::text::warn;

/// What `ps` shows. Without "trialgrid" in it, `pkill -9 trialgrid` leaves it to clean up.
#[cfg(target_os = "linux")]
const NAME: &std::ffi::CStr = c"trial-keeper";

thread_local! {
    static KEEPER: RefCell<Option<Keeper>> = const { RefCell::new(None) };
}

/// Set in a keeper that has got a stopping signal.
static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Why a program has no [`Finished`].
pub enum Unfinished {
    Interrupted,
    NotStarted(String),
}

/// Runs a program under this thread's keeper.
pub fn run(request: &Request, interrupt: &AtomicBool) -> Result<Finished, Unfinished> {
    let keeper = KEEPER.take().map_or_else(Keeper::start, Ok);
    let keeper = keeper.map_err(|error| Unfinished::NotStarted(error.to_string()))?;
    let sent = send(&keeper.socket, request);
    while sent.is_ok() && !is_readable(keeper.socket.as_fd(), BEAT) {
        if interrupt.load(Ordering::Relaxed) {
            return Err(Unfinished::Interrupted);
        }
    }
    match sent.and_then(|()| receive::<Answer>(&keeper.socket)) {
        Ok(Ok(Some(finished))) => {
            KEEPER.set(Some(keeper));
            return Ok(finished);
        }
        Ok(Err(why)) => return Err(Unfinished::NotStarted(why)),
        // A signal that reaches a keeper was meant for the whole job.
        Ok(Ok(None)) => {}
        Err(_) => {
            warn("the process that watches over a command was killed, so the run stops");
            super::tree::kill_session(keeper.pid);
        }
    }
    signals::note_end_of_job();
    interrupt.store(true, Ordering::SeqCst);
    Err(Unfinished::Interrupted)
}

/// Ends this thread's keeper, if it has one.
pub fn dismiss() {
    KEEPER.set(None);
}

/// `None` if the keeper was told to stop; the text says why the program could not start.
type Answer = Result<Option<Finished>, String>;

struct Keeper {
    pid: Pid,
    socket: UnixStream,
}

impl Keeper {
    /// Forks, as a program that uses this library cannot be started again to serve as a keeper.
    fn start() -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        // SAFETY: the child has this thread alone. It takes no lock that another thread may have
        // held, but for the allocator's, which the C library frees in a child; and it never
        // returns to the caller.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                let _ = std::panic::catch_unwind(|| serve(&other_end));
                // SAFETY: this ends the child without running the parent's exit handlers.
                unsafe { libc::_exit(IS_SIGNALLED.load(Ordering::Relaxed).into()) }
            }
            pid => Ok(Self { pid: Pid::from_raw(pid).expect("a child has an id"), socket }),
        }
    }
}

impl Drop for Keeper {
    /// The keeper sees the socket close, as it would if this process were killed.
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let wait = || rustix::process::waitpid(Some(self.pid), WaitOptions::empty());
        let ended = rustix::io::retry_on_intr(wait).ok().flatten();
        // Its exit status says whether it has got a signal, which Ctrl-C alone would not give it.
        if ended.is_some_and(|(_, status)| status.exit_status() != Some(0)) {
            signals::note_end_of_job();
        }
    }
}

/// The keeper's life: it answers requests until its socket closes.
fn serve(socket: &UnixStream) -> io::Result<()> {
    let _ = rustix::process::setsid();
    close_files_but(socket)?;
    handle_signals();
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let _ = rename();
    }
    loop {
        let request = receive(socket)?;
        let answer: Answer =
            process::run(&request, socket.as_fd(), &IS_SIGNALLED).map_err(|e| e.to_string());
        send(socket, &answer)?;
    }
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
    let Some(place) = super::tree::own_command_line() else { return Ok(()) };
    let mut line = NAME.to_bytes().to_vec();
    line.resize((place.end - place.start - 1) as usize, 0);
    File::options().write(true).open("/proc/self/mem")?.write_all_at(&line, place.start)
}

/// A message is its length, then its postcard bytes.
fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    let mut bytes = postcard::to_extend(message, vec![0; 8]).map_err(io::Error::other)?;
    let length = bytes.len() as u64 - 8;
    bytes[..8].copy_from_slice(&length.to_le_bytes());
    socket.write_all(&bytes)
}

fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u64::from_le_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
