//! Starts a supervisor, the helper process that runs a thread's programs, and holds that process's
//! entry point.
//!
//! The running executable is started again with an environment variable set, and a function that
//! runs before `main` then turns it into a supervisor. So this also works in the program of someone
//! who uses trialgrid as a library. If trialgrid is part of a shared library, that function would
//! not run, and the supervisor is a fork instead.
//!
//! Either way, a supervisor gets three files as its standard streams: the socket to its thread, the
//! log of changed paths, and a Python worker's end of the direct socket, on which that worker can
//! ask the thread for costs without going through the supervisor.

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use rustix::process::{Pid, getegid, geteuid, getgid, getppid, getuid};

use super::channel::Channel;
use super::messages::{Observing, SupervisorSetup, UNBUFFERED};
use super::{command_loop, direct_socket, observer, stop_signal, worker_loop};
use crate::programs::scratch;

/// The process name that `ps` shows. It does not contain "trialgrid", so that `pkill -9 trialgrid`
/// leaves the supervisor alive to clean up.
const NAME: &std::ffi::CStr = c"trial-keeper";
/// The environment variable that makes the executable a supervisor.
const VARIABLE: &str = "TRIALGRID_SUPERVISOR";

/// The loader calls the functions in this link section before `main`.
#[used]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
static BEFORE_MAIN: extern "C" fn() = become_supervisor_if_asked;

extern "C" fn become_supervisor_if_asked() {
    // A setuid program must not run commands for whoever sets a variable.
    if std::env::var_os(VARIABLE).is_some() && (getuid(), getgid()) == (geteuid(), getegid()) {
        // SAFETY: before `main`, no other thread reads the environment.
        unsafe { std::env::remove_var(VARIABLE) };
        run_as_supervisor();
    }
}

/// Starts a supervisor with `files` as its standard input, output and error.
pub fn start(files: [OwnedFd; 3]) -> io::Result<Pid> {
    let Some(program) = executable() else { return fork(&files) };
    let [socket, log, direct_socket] = files;
    let mut command = Command::new(program);
    command.arg0(&*NAME.to_string_lossy()).envs([(VARIABLE, "1"), UNBUFFERED]);
    command
        .stdin(socket)
        .stdout(log)
        .stderr(direct_socket)
        .spawn()
        .map(|child| Pid::from_child(&child))
}

/// Returns the path of the running executable, or `None` if this code is in a shared library or the
/// executable is gone.
fn executable() -> Option<PathBuf> {
    // This code is part of the executable if it lies in the same loaded file as `entry`, an address
    // that is known to be the executable's.
    let base_of_file_at = |address: *const libc::c_void| {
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
    // This use of the static also keeps the linker from discarding it.
    let is_in_executable = base_of_file_at(std::hint::black_box(&raw const BEFORE_MAIN).cast())
        == base_of_file_at(entry);
    Some(program).filter(|program: &PathBuf| is_in_executable && program.exists())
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
                // These would keep the parent's lock and the other supervisors' sockets open after
                // the parent has ended.
                for descriptor in 3..libc::getdtablesize().min(1 << 16) {
                    if libc::fcntl(descriptor, libc::F_GETFD) & libc::FD_CLOEXEC != 0 {
                        libc::close(descriptor);
                    }
                }
                run_as_supervisor()
            }
            pid => Ok(Pid::from_raw(pid).expect("a child has an id")),
        }
    }
}

/// The supervisor's `main`. Its exit code is 1 if it received a stop signal.
fn run_as_supervisor() -> ! {
    let parent = getppid();
    let _ = rustix::process::setsid();
    stop_signal::install_handlers();
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let _ = rustix::thread::set_name(NAME);
    }
    let _ = std::panic::catch_unwind(serve);
    // A new parent means that trialgrid has died, perhaps without removing its temporary folders.
    if getppid() != parent {
        scratch::remove_abandoned();
    }
    // SAFETY: this ends the process without running the exit handlers of the program around it.
    unsafe { libc::_exit(stop_signal::is_signalled().into()) }
}

/// Reads the setup message, and then runs commands or a worker until the channel closes.
fn serve() -> io::Result<()> {
    let (socket, log, direct_socket) = (take_stream(0)?, take_stream(1)?, take_stream(2)?);
    let mut channel = Channel::new(socket.into());
    let SupervisorSetup { worker, observing } = channel.receive()?;
    match observing {
        Observing::On(writer) => observer::start(log.into(), writer, worker.is_some()),
        Observing::Off(why) => observer::disable(why),
        Observing::Unwanted => {}
    }
    let Some(mut launch) = worker else { return command_loop::serve(&mut channel) };
    if launch.is_function_worker {
        direct_socket::pass_to_workers(&direct_socket, &mut launch)?;
    }
    worker_loop::serve(&launch, &mut channel)
}

/// Moves a standard stream to a new descriptor, and puts /dev/null in its place.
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
