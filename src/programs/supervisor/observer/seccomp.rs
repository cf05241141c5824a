//! Installs the seccomp filter that reports a program's system calls, and runs the thread that
//! receives them. seccomp_unotify(2) describes the mechanism.
//!
//! The filter is installed once, on the main thread of the supervisor (the helper process that
//! starts users' programs), and the programs inherit it. It only observes: every call is allowed to
//! continue.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::mpsc;

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};

use super::calls::{CALLS, OLDER_CALLS, PathAction, Syscall, read_memory};

/// The kernel's number for this processor's system calls, from linux/audit.h.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xc000_003e)
} else if cfg!(target_arch = "aarch64") {
    Some(0xc000_00b7)
} else {
    None
};
/// The first version of Linux that can let a reported call continue.
const OLDEST_LINUX: [u32; 2] = [5, 5];
/// From Linux 6.6, the listener can take over the caller's core, which is much quicker.
const SYNC_WAKE_UP: u64 = 1;

/// Starts the listener and installs the filter. An error says why programs cannot be observed here.
pub fn start() -> Result<(), String> {
    let architecture = ARCHITECTURE.ok_or("that takes an x86-64 or a 64-bit Arm processor")?;
    let release = std::fs::read_to_string("/proc/sys/kernel/osrelease")
        .map_err(|_| "that takes /proc, which is missing")?;
    let version: Vec<u32> = release.split(['.', '-']).map_while(|part| part.parse().ok()).collect();
    if version[..] < OLDEST_LINUX[..] {
        return Err("that takes Linux 5.5 or later".to_owned());
    }
    let supervisor = std::process::id();
    // Check that this system allows `process_vm_readv` at all.
    read_memory(supervisor, (&raw const supervisor) as u64, &mut [0; 4]).map_err(refused)?;

    // The listener's thread is started first, so that it does not inherit the filter.
    // It is sent the filter's descriptor, and whether `no_new_privs` had to be set.
    let (sender, receiver) = mpsc::channel::<(OwnedFd, bool)>();
    let listen = move || {
        receiver
            .iter()
            .for_each(|(listener, blocks_privileges)| listen(&listener, blocks_privileges))
    };
    std::thread::Builder::new().spawn(listen).map_err(refused)?;
    let program = filter(architecture);
    let installed = match install(&program) {
        // An ordinary user may install a filter only after setting `no_new_privs`, which disables
        // setuid programs.
        Err(error) if error.raw_os_error() == Some(libc::EACCES) => {
            super::observer().obstacle = try_without_privileges(&program, &sender).err();
            return Ok(());
        }
        other => other.map_err(refused)?,
    };
    sender.send((installed, false)).map_err(|error| error.to_string())
}

fn refused(error: io::Error) -> String {
    format!("this system does not allow it: {error}")
}

/// Sets `no_new_privs` and installs the filter. After a failure the trial needs another supervisor,
/// since this one may have lost setuid programs for good.
fn try_without_privileges(
    program: &[sock_filter],
    sender: &mpsc::Sender<(OwnedFd, bool)>,
) -> Result<(), String> {
    rustix::thread::set_no_new_privs(true).map_err(|error| refused(error.into()))?;
    sender.send((install(program).map_err(refused)?, true)).map_err(|error| error.to_string())
}

/// Builds the BPF program. It reports the calls in `calls.rs` and `seccomp` itself, and allows all
/// others, as well as all calls of another architecture.
fn filter(architecture: u32) -> Vec<sock_filter> {
    let instruction =
        |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    // In `seccomp_data`, the call's number is at offset 0, the architecture at 4, and the
    // arguments, of 8 bytes each, start at 16. A jump skips `jt` instructions if its test holds,
    // and otherwise `jf`.
    let load = |offset: usize| instruction(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let unless_equal_skip =
        |value: u32, instructions: u8| instruction(BPF_JMP | BPF_JEQ, value, 0, instructions);
    let [allow, report] = [libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF]
        .map(|result| instruction(BPF_RET, result, 0, 0));
    let mut program =
        vec![load(4), instruction(BPF_JMP | BPF_JEQ, architecture, 1, 0), allow, load(0)];
    for &(number, _, action) in CALLS.iter().chain(OLDER_CALLS) {
        let instructions = match action {
            // With this flag the call only asks about a file that is already open.
            PathAction::Stat(Some(flags)) => {
                let has_flag = instruction(BPF_JMP | BPF_JSET, libc::AT_EMPTY_PATH as u32, 0, 1);
                vec![load(16 + 8 * flags), has_flag, allow, report]
            }
            _ => vec![report],
        };
        program.push(unless_equal_skip(number as u32, instructions.len() as u8));
        program.extend(instructions);
    }
    program.extend([unless_equal_skip(libc::SYS_seccomp as u32, 1), report, allow]);
    program
}

/// Installs the filter on the calling thread, and returns the descriptor on which calls are
/// reported.
fn install(program: &[sock_filter]) -> io::Result<OwnedFd> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    let install_with = |flags: libc::c_ulong| {
        // Without the last flag, older kernels slow a filtered program down to harden it.
        let flags =
            flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the kernel only reads the program, and the descriptor that it returns is new.
        unsafe {
            match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) {
                -1 => Err(io::Error::last_os_error()),
                descriptor => Ok(OwnedFd::from_raw_fd(descriptor as i32)),
            }
        }
    };
    // With this flag, a signal does not interrupt a call that is being looked at. Kernels before
    // 5.19 refuse the flag.
    install_with(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install_with(0))
}

/// Records each reported call and lets it continue, for as long as the supervisor lives.
fn listen(listener: &OwnedFd, blocks_privileges: bool) {
    let (listener, supervisor) = (listener.as_raw_fd(), std::process::id());
    // SAFETY: this request takes a number, and no pointer.
    unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
    loop {
        // SAFETY: all zeros is a valid notification, and the kernel writes only to that.
        let (received, notification) = unsafe {
            let mut notification: libc::seccomp_notif = std::mem::zeroed();
            let request = libc::SECCOMP_IOCTL_NOTIF_RECV;
            (libc::ioctl(listener, request, &raw mut notification), notification)
        };
        // A signal has come, or the caller has been killed meanwhile.
        if received != 0 {
            continue;
        }
        let libc::seccomp_notif { id, pid: thread, data, .. } = notification;
        // The supervisor's own main thread is under the filter too, and its calls do not count.
        if thread != supervisor {
            Syscall { thread, number: data.nr.into(), arguments: data.args }
                .note(blocks_privileges);
        }
        let flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        let answer = libc::seccomp_notif_resp { id, val: 0, error: 0, flags };
        // SAFETY: the kernel only reads the answer.
        unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const answer) };
    }
}
