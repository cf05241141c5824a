//! Starts a user's program as the leader of a new process group. Only the supervisor, trialgrid's
//! helper process, calls this. Linux has a faster implementation than the other systems.

use std::io;
use std::os::fd::BorrowedFd;

use rustix::process::Pid;

use super::messages::Launch;

/// The program's standard input, output and error. Without the first, it inherits the supervisor's,
/// which is /dev/null.
pub type StandardStreams<'a> = [Option<BorrowedFd<'a>>; 3];

#[cfg(not(target_os = "linux"))]
pub fn spawn(launch: &Launch, streams: StandardStreams<'_>) -> io::Result<Pid> {
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    let stdio = |stream: Option<BorrowedFd<'_>>| {
        stream.map_or(Ok(Stdio::inherit()), |fd| fd.try_clone_to_owned().map(Stdio::from))
    };
    let [input, output, error] = streams.map(stdio);
    let mut command = launch.command();
    command.process_group(0).stdin(input?).stdout(output?).stderr(error?);
    command.spawn().map(|child| Pid::from_child(&child))
}

/// Starts the program with `clone` and `execve`. `posix_spawn` resets each signal with two system
/// calls, and the standard library copies the environment. Together that is a twentieth of the time
/// of a quick command.
#[cfg(target_os = "linux")]
pub fn spawn(launch: &Launch, streams: StandardStreams<'_>) -> io::Result<Pid> {
    use std::collections::BTreeMap;
    use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
    use std::os::fd::AsRawFd;
    use std::os::unix::ffi::OsStrExt;

    unsafe extern "C" {
        static environ: *const *const c_char;
    }

    struct ChildSetup<'a> {
        program: CString,
        folder: CString,
        arguments: *const *const c_char,
        variables: *const *const c_char,
        streams: StandardStreams<'a>,
        /// The child sets this if it could not execute the program.
        error: Option<io::Error>,
    }

    /// The child's code. It runs in the supervisor's memory, and so allocates nothing and takes no
    /// lock.
    extern "C" fn become_program(start: *mut c_void) -> c_int {
        // SAFETY: the supervisor's thread waits, and keeps all that `start` points to alive. The
        // supervisor's signal handlers only set a flag, and `execve` resets them.
        unsafe {
            let start = &mut *start.cast::<ChildSetup<'_>>();
            libc::setpgid(0, 0);
            // The supervisor ignores SIGPIPE, and the program would inherit that.
            libc::signal(libc::SIGPIPE, libc::SIG_DFL);
            let redirect = |(stream, number): (&Option<BorrowedFd<'_>>, c_int)| {
                stream.is_none_or(|fd| libc::dup2(fd.as_raw_fd(), number) == number)
            };
            if start.streams.iter().zip(0..).all(redirect)
                && libc::chdir(start.folder.as_ptr()) == 0
            {
                libc::execve(start.program.as_ptr(), start.arguments, start.variables);
            }
            start.error = Some(io::Error::last_os_error());
            libc::_exit(127)
        }
    }

    let c_string = |c_string: &OsStr| CString::new(c_string.as_bytes()).map_err(io::Error::from);
    let pointers = |texts: &[CString]| -> Vec<*const c_char> {
        texts.iter().map(|c_string| c_string.as_ptr()).chain([std::ptr::null()]).collect()
    };
    let words = [&*launch.program].into_iter().chain(launch.arguments.iter().map(OsStr::new));
    let words: Vec<CString> = words.map(c_string).collect::<io::Result<_>>()?;
    let mut variables = Vec::new();
    // The environment is copied only if the launch changes it.
    if launch.env.iter().any(|(name, value)| std::env::var(name).ok().as_deref() != Some(value)) {
        let mut all: BTreeMap<OsString, OsString> = std::env::vars_os().collect();
        all.extend(launch.env.iter().map(|(name, value)| (name.into(), (&**value).into())));
        let joined =
            all.into_iter().map(|(name, value)| c_string(&[name, value].join(OsStr::new("="))));
        variables = joined.collect::<io::Result<_>>()?;
    }
    let (arguments, changed_variables) = (pointers(&words), pointers(&variables));
    let on_path = crate::model::find_on_path(launch.program.as_ref());
    let mut start = ChildSetup {
        program: c_string(on_path.as_deref().map_or(&launch.program, |path| path.as_os_str()))?,
        folder: c_string(&launch.folder)?,
        arguments: arguments.as_ptr(),
        // SAFETY: nothing changes a supervisor's environment.
        variables: if variables.is_empty() {
            unsafe { environ }
        } else {
            changed_variables.as_ptr()
        },
        streams,
        error: None,
    };
    // The child's stack has 64 KiB. `u128` gives it the alignment that a stack needs.
    let mut stack = std::mem::MaybeUninit::<[u128; 4096]>::uninit();
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the child gets the top of a stack of its own, and this thread goes on only once the
    // child has become the program or has ended.
    let pid = unsafe {
        libc::clone(
            become_program,
            stack.as_mut_ptr().add(1).cast(),
            flags,
            (&raw mut start).cast(),
        )
    };
    // A failed `clone` returns -1. That becomes 0, for which `from_raw` returns `None`.
    let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
    match start.error {
        Some(error) => {
            let _ = rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::empty());
            Err(error)
        }
        None => Ok(pid),
    }
}
