//! How a supervisor is started.
//!
//! The program that uses this library is started again with a variable set, and a function that
//! runs before its `main` then turns it into a supervisor. Where the library is itself a shared one,
//! that function would not run, and the supervisor is a fork.
//!
//! Either way, a supervisor gets its three files as its standard streams: the socket to its thread, the
//! log of changed paths, and a Python worker's end of the shortcut.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Pid, getegid, geteuid, getgid, getppid, getuid};

use super::channel::Channel;
use super::messages::{Observing, Setup, UNBUFFERED};
use super::{observer, once, resident, shortcut};
use crate::programs::scratch;
use crate::signals;

/// What `ps` shows. Without "trialgrid" in it, `pkill -9 trialgrid` leaves it to clean up.
const NAME: &std::ffi::CStr = c"trial-keeper";
const VARIABLE: &str = "TRIALGRID_SUPERVISOR";

static IS_SIGNALLED: AtomicBool = AtomicBool::new(false);

/// Whether this supervisor has got a stopping signal.
pub fn is_signalled() -> bool {
    IS_SIGNALLED.load(Ordering::Relaxed)
}

#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = become_supervisor_if_asked;

extern "C" fn become_supervisor_if_asked() {
    // A setuid program must not run commands for whoever sets a variable.
    if std::env::var_os(VARIABLE).is_some() && (getuid(), getgid()) == (geteuid(), getegid()) {
        // SAFETY: before `main`, no other thread reads the environment.
        unsafe { std::env::remove_var(VARIABLE) };
        live_as_supervisor();
    }
}

pub fn start(files: [OwnedFd; 3]) -> io::Result<Pid> {
    let Some(program) = own_program() else { return fork(&files) };
    let [socket, log, shortcut] = files;
    let mut command = Command::new(program);
    command.arg0(&*NAME.to_string_lossy()).envs([(VARIABLE, "1"), UNBUFFERED]);
    command.stdin(socket).stdout(log).stderr(shortcut).spawn().map(|child| Pid::from_child(&child))
}

/// The path by which this program starts again, if this library is part of it.
fn own_program() -> Option<PathBuf> {
    let file_with = |address: *const libc::c_void| {
        // SAFETY: all zeros is a valid Dl_info, and the call writes only to that one.
        unsafe {
            let mut file: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(address, &raw mut file);
            file.dli_fbase
        }
    };
    // SAFETY: the call takes no pointer.
    #[cfg(target_os = "linux")]
    let (entry, program) =
        (unsafe { libc::getauxval(libc::AT_ENTRY) } as _, "/proc/self/exe".into());
    // SAFETY: the name ends in a NUL.
    #[cfg(not(target_os = "linux"))]
    let (entry, program) = (
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"_mh_execute_header".as_ptr()) }.cast_const(),
        std::env::current_exe().ok()?,
    );
    // This use of the static also keeps a linker from leaving it out.
    let is_in_program =
        file_with(std::hint::black_box(&raw const BEFORE_MAIN).cast()) == file_with(entry);
    Some(program).filter(|program: &PathBuf| is_in_program && program.exists())
}

fn fork(files: &[OwnedFd; 3]) -> io::Result<Pid> {
    // SAFETY: the child has this thread alone, and never returns to the caller. It prints nothing,
    // and the C library frees the allocator's lock in a child. The descriptors that it closes are
    // the parent's, whose owners are never used here.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                for (file, stream) in files.iter().zip(0..) {
                    libc::dup2(file.as_raw_fd(), stream);
                }
                // They would hold the parent's lock and the other supervisors' sockets open after its end.
                for descriptor in 3..libc::getdtablesize().min(1 << 16) {
                    if libc::fcntl(descriptor, libc::F_GETFD) & libc::FD_CLOEXEC != 0 {
                        libc::close(descriptor);
                    }
                }
                live_as_supervisor()
            }
            pid => Ok(Pid::from_raw(pid).expect("a child has an id")),
        }
    }
}

fn live_as_supervisor() -> ! {
    let parent = getppid();
    let _ = rustix::process::setsid();
    handle_signals();
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let _ = rustix::thread::set_name(NAME);
    }
    let _ = std::panic::catch_unwind(serve);
    if getppid() != parent {
        scratch::remove_abandoned();
    }
    // SAFETY: this ends the process without running the exit handlers of the program around it.
    unsafe { libc::_exit(is_signalled().into()) }
}

fn serve() -> io::Result<()> {
    let (socket, log, shortcut) = (take_stream(0)?, take_stream(1)?, take_stream(2)?);
    let mut channel = Channel::new(socket.into());
    let Setup { worker, observing } = channel.receive()?;
    match observing {
        Observing::As(writer) => observer::start(log.into(), writer, worker.is_some()),
        Observing::NotSince(why) => observer::stay_off(why),
    }
    let Some(mut launch) = worker else { return once::serve(&mut channel) };
    if launch.is_python {
        shortcut::hand_down(&shortcut, &mut launch)?;
    }
    resident::serve(&launch, &mut channel)
}

/// Moves a standard stream to a descriptor of its own, and puts /dev/null in its place.
fn take_stream(number: i32) -> io::Result<OwnedFd> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the calls take no pointer, and nothing else owns the new descriptor.
    unsafe {
        match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 3) {
            -1 => Err(io::Error::last_os_error()),
            moved => {
                libc::dup2(null.as_raw_fd(), number);
                Ok(OwnedFd::from_raw_fd(moved))
            }
        }
    }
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
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
    }
}
