//! The Linux system calls that take a path, and how to read their arguments.
//!
//! `seccomp.rs` builds its filter from the tables here, and calls [`Syscall::note`] for each call
//! that a user's program makes. That reads the path from the program's memory, works out what the
//! call does with it, and tells the observer (`mod.rs`), which collects the trial's file accesses.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::c_long;

use super::{Use, observer};
use crate::observed::{PathChange, is_of_system};

/// A program that creates a file with one of these extensions or with none, and opens it for
/// reading too, is assumed to read it back.
const SCRATCH_ENDINGS: [&str; 8] = ["bin", "csv", "dat", "json", "out", "pkl", "tmp", "txt"];

/// Where a path is among a call's arguments.
#[derive(Clone, Copy)]
pub enum PathArgument {
    /// The path is the argument at this position. A relative path starts at the working directory.
    Plain(usize),
    /// The argument at this position is a directory's descriptor, as in `openat`, and the path
    /// follows it.
    At(usize),
}

/// What a call does with its path.
#[derive(Clone, Copy)]
pub enum PathAction {
    /// Opens the path with the flags in the next argument.
    Open,
    /// Opens the path with the flags that the next argument points to.
    OpenIndirectly,
    Run,
    /// Reads metadata, or checks that the path exists. The number is the position of the call's
    /// flags, if the filter checks them for `AT_EMPTY_PATH`, with which the call asks about an open
    /// file.
    Stat(Option<usize>),
    /// Replaces or removes the file.
    Replace,
    /// Creates a folder or a hard link at the path.
    Make,
    /// Creates a symbolic link at the path.
    MakeLink,
    /// Makes a hard link to the file, through which it may then be read.
    LinkTo,
    /// Reads the target of a symbolic link.
    Resolve,
}

use PathAction::{LinkTo, Make, MakeLink, Open, OpenIndirectly, Replace, Resolve, Run, Stat};
use PathArgument::{At, Plain};

/// The observed calls, by number. A call with two paths has two entries.
pub const CALLS: &[(c_long, PathArgument, PathAction)] = &[
    (libc::SYS_openat, At(0), Open),
    (libc::SYS_openat2, At(0), OpenIndirectly),
    (libc::SYS_execve, Plain(0), Run),
    (libc::SYS_execveat, At(0), Run),
    (libc::SYS_statx, At(0), Stat(Some(2))),
    (libc::SYS_faccessat, At(0), Stat(None)),
    (libc::SYS_faccessat2, At(0), Stat(None)),
    (libc::SYS_renameat2, At(0), Replace),
    (libc::SYS_renameat2, At(2), Replace),
    (libc::SYS_unlinkat, At(0), Replace),
    (libc::SYS_mkdirat, At(0), Make),
    (libc::SYS_linkat, At(2), Make),
    (libc::SYS_linkat, At(0), LinkTo),
    (libc::SYS_symlinkat, At(1), MakeLink),
    (libc::SYS_readlinkat, At(0), Resolve),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (libc::SYS_newfstatat, At(0), Stat(Some(3))),
    // `renameat` is number 38 on Arm, where the libc crate has no name for it.
    #[cfg(target_arch = "aarch64")]
    (38, At(0), Replace),
    #[cfg(target_arch = "aarch64")]
    (38, At(2), Replace),
];

/// The older calls, which only x86-64 still has.
#[cfg(target_arch = "x86_64")]
pub const OLDER_CALLS: &[(c_long, PathArgument, PathAction)] = &[
    (libc::SYS_open, Plain(0), Open),
    (libc::SYS_creat, Plain(0), Replace),
    (libc::SYS_stat, Plain(0), Stat(None)),
    (libc::SYS_access, Plain(0), Stat(None)),
    (libc::SYS_rename, Plain(0), Replace),
    (libc::SYS_rename, Plain(1), Replace),
    (libc::SYS_renameat, At(0), Replace),
    (libc::SYS_renameat, At(2), Replace),
    (libc::SYS_unlink, Plain(0), Replace),
    (libc::SYS_rmdir, Plain(0), Replace),
    (libc::SYS_mkdir, Plain(0), Make),
    (libc::SYS_link, Plain(1), Make),
    (libc::SYS_link, Plain(0), LinkTo),
    (libc::SYS_symlink, Plain(1), MakeLink),
    (libc::SYS_readlink, Plain(0), Resolve),
];
#[cfg(not(target_arch = "x86_64"))]
pub const OLDER_CALLS: &[(c_long, PathArgument, PathAction)] = &[];

/// A system call in which a thread of the program is blocked until the supervisor lets it continue.
pub struct Syscall {
    pub thread: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

impl Syscall {
    /// Tells the observer about this call. `blocks_privileges` says that `no_new_privs` is set, so
    /// that a setuid program would not get its privileges.
    pub fn note(&self, blocks_privileges: bool) {
        // A process can have only one seccomp listener, so a program that wants its own cannot work
        // while it is observed.
        if self.number == libc::SYS_seccomp {
            if self.arguments[1] & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 {
                observer().obstacle = Some("it watches system calls itself".to_owned());
            }
            return;
        }
        let entries = CALLS.iter().chain(OLDER_CALLS).filter(|entry| entry.0 == self.number);
        for &(_, argument, action) in entries {
            // Only a refusal to read the program's memory or links leaves a gap in the
            // observations. Any other error will make the call itself fail too, or means that its
            // process was killed.
            if let Err(error) = self.note_path(argument, action, blocks_privileges)
                && error.kind() == io::ErrorKind::PermissionDenied
            {
                observer().gap =
                    Some("one of its processes does not let itself be read".to_owned());
            }
        }
    }

    fn note_path(
        &self,
        argument: PathArgument,
        action: PathAction,
        blocks_privileges: bool,
    ) -> io::Result<()> {
        let (base_folder, position) = match argument {
            Plain(position) => (libc::AT_FDCWD, position),
            At(position) => (self.arguments[position] as i32, position + 1),
        };
        let mut path_use = match action {
            Open => use_by_open(self.arguments[position + 1] as i32),
            OpenIndirectly => {
                let mut flags = [0; 8];
                read_memory(self.thread, self.arguments[position + 1], &mut flags)?;
                use_by_open(u64::from_ne_bytes(flags) as i32)
            }
            Run => Use { reads: true, runs: true, ..Use::default() },
            Stat(_) => Use::default(),
            LinkTo => Use { reads: true, ..Use::default() },
            Resolve => Use { resolves: true, ..Use::default() },
            MakeLink => {
                Use { change: Some(PathChange::Coordinated), makes_link: true, ..Use::default() }
            }
            Replace => {
                Use { change: Some(PathChange::Overwritten), discards: true, ..Use::default() }
            }
            Make => Use { change: Some(PathChange::Coordinated), ..Use::default() },
        };
        let given = self.path_at(self.arguments[position])?;
        // Most calls of a quick program end here, as it looks for its libraries and its locale. A
        // path with `..` may lead out of the system's folders again.
        if is_of_system(&given)
            && memchr::memmem::find(given.as_os_str().as_bytes(), b"..").is_none()
        {
            return Ok(());
        }
        // Libraries for images and archives open a new file for reading too, and never read it.
        let may_be_read_back =
            given.extension().is_none_or(|ext| SCRATCH_ENDINGS.iter().any(|known| ext == *known));
        path_use.reads &= !path_use.discards || may_be_read_back;
        let path = match base_folder {
            _ if given.is_absolute() => given.clone(),
            libc::AT_FDCWD => self.proc_link("cwd")?.join(&given),
            descriptor => self.proc_link(&format!("fd/{descriptor}"))?.join(&given),
        };
        if path_use.runs && blocks_privileges && grants_privileges(&path) {
            observer().obstacle =
                Some(format!("it runs {}, which needs privileges", path.display()));
        }
        // The link in /proc for a descriptor such as a pipe is not a path.
        if path.is_absolute() {
            observer().note(self.thread, &path, given.is_relative(), path_use);
        }
        Ok(())
    }

    /// Reads one of the calling thread's links in /proc, such as `cwd`.
    fn proc_link(&self, name: &str) -> io::Result<PathBuf> {
        std::fs::read_link(format!("/proc/{}/{name}", self.thread))
    }

    /// Reads the NUL-terminated path at `address` in the program's memory.
    fn path_at(&self, address: u64) -> io::Result<PathBuf> {
        // A piece never crosses the end of a page, after which there may be no memory.
        const PIECE: u64 = 256;
        const PAGE: u64 = 4096;
        let mut text = Vec::new();
        while text.len() <= libc::PATH_MAX as usize {
            let (start, next) = (text.len(), address.wrapping_add(text.len() as u64));
            text.resize(start + PIECE.min(PAGE - next % PAGE) as usize, 0);
            read_memory(self.thread, next, &mut text[start..])?;
            if let Some(length) = memchr::memchr(0, &text) {
                return Ok(OsStr::from_bytes(&text[..length]).into());
            }
        }
        Err(io::ErrorKind::InvalidFilename.into())
    }
}

/// Returns what `open` does to a file when it is called with `flags`.
fn use_by_open(flags: i32) -> Use {
    let has = |flag: i32| flags & flag == flag;
    let (mode, discards) = (flags & libc::O_ACCMODE, has(libc::O_TRUNC) || has(libc::O_EXCL));
    let change = match mode {
        // Neither reads nor changes a named file: one only refers to the path, and the other makes
        // a file without a name.
        _ if has(libc::O_PATH) || has(libc::O_TMPFILE) => return Use::default(),
        libc::O_RDONLY => has(libc::O_CREAT).then_some(PathChange::Coordinated),
        // This is how a database opens its file, which it shares safely under its own locks.
        libc::O_RDWR if !discards && !has(libc::O_APPEND) => Some(PathChange::Coordinated),
        _ => Some(PathChange::Overwritten),
    };
    let reads = mode == libc::O_RDONLY || mode == libc::O_RDWR && !has(libc::O_APPEND);
    Use { reads, change, discards, ..Use::default() }
}

/// Whether `program` is setuid to another user, is setgid, or has file capabilities.
fn grants_privileges(program: &Path) -> bool {
    let has_capabilities =
        rustix::fs::getxattr(program, "security.capability", &mut [0; 64]).is_ok();
    has_capabilities
        || program.metadata().is_ok_and(|file| {
            let is_of_other_user = file.uid() != rustix::process::geteuid().as_raw();
            file.mode() & libc::S_ISUID != 0 && is_of_other_user || file.mode() & libc::S_ISGID != 0
        })
}

/// Fills `buffer` from `address` in the memory of another process's `thread`.
pub fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: the call writes only to `buffer`, and the kernel checks the other address.
    match unsafe { libc::process_vm_readv(thread as i32, &local, 1, &remote, 1, 0) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
