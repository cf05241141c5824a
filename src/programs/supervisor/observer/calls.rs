//! The system calls that use a path, and how to read their arguments.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use libc::c_long;

use super::{Use, observer};
use crate::observed::{Change, is_of_system};

/// A program that makes such a file and may read it through the same descriptor is taken to do so.
const SCRATCH_ENDINGS: [&str; 8] = ["bin", "csv", "dat", "json", "out", "pkl", "tmp", "txt"];

/// Where a path stands among a call's arguments.
#[derive(Clone, Copy)]
pub enum Place {
    /// At this position. A relative one starts from the working directory.
    Plain(usize),
    /// After the descriptor at this position, from which a relative one starts.
    At(usize),
}

#[derive(Clone, Copy)]
pub enum Action {
    /// Opens it with the flags that follow it.
    Open,
    /// Opens it with the flags that the next argument points to.
    OpenIndirectly,
    Run,
    /// Asks whether it exists. The argument at this position, if any, has flags.
    Ask(Option<usize>),
    /// Puts another file in its place, or removes it.
    Replace,
    /// Makes a folder, or a further name for a file.
    Make,
    MakeLink,
    /// Gives it a further name, by which it may then be read.
    Share,
    /// Asks where it leads.
    Resolve,
}

use Action::{Ask, Make, MakeLink, Open, OpenIndirectly, Replace, Resolve, Run, Share};
use Place::{At, Plain};

/// Each call by its number. One that has two paths comes twice.
pub const CALLS: &[(c_long, Place, Action)] = &[
    (libc::SYS_openat, At(0), Open),
    (libc::SYS_openat2, At(0), OpenIndirectly),
    (libc::SYS_execve, Plain(0), Run),
    (libc::SYS_execveat, At(0), Run),
    (libc::SYS_statx, At(0), Ask(Some(2))),
    (libc::SYS_faccessat, At(0), Ask(None)),
    (libc::SYS_faccessat2, At(0), Ask(None)),
    (libc::SYS_renameat2, At(0), Replace),
    (libc::SYS_renameat2, At(2), Replace),
    (libc::SYS_unlinkat, At(0), Replace),
    (libc::SYS_mkdirat, At(0), Make),
    (libc::SYS_linkat, At(2), Make),
    (libc::SYS_linkat, At(0), Share),
    (libc::SYS_symlinkat, At(1), MakeLink),
    (libc::SYS_readlinkat, At(0), Resolve),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (libc::SYS_newfstatat, At(0), Ask(Some(3))),
    // Number 38 on Arm, where the libc crate has no name for it.
    #[cfg(target_arch = "aarch64")]
    (38, At(0), Replace),
    #[cfg(target_arch = "aarch64")]
    (38, At(2), Replace),
];

/// The older calls, which only x86-64 still has.
#[cfg(target_arch = "x86_64")]
pub const OLDER_CALLS: &[(c_long, Place, Action)] = &[
    (libc::SYS_open, Plain(0), Open),
    (libc::SYS_creat, Plain(0), Replace),
    (libc::SYS_stat, Plain(0), Ask(None)),
    (libc::SYS_access, Plain(0), Ask(None)),
    (libc::SYS_rename, Plain(0), Replace),
    (libc::SYS_rename, Plain(1), Replace),
    (libc::SYS_renameat, At(0), Replace),
    (libc::SYS_renameat, At(2), Replace),
    (libc::SYS_unlink, Plain(0), Replace),
    (libc::SYS_rmdir, Plain(0), Replace),
    (libc::SYS_mkdir, Plain(0), Make),
    (libc::SYS_link, Plain(1), Make),
    (libc::SYS_link, Plain(0), Share),
    (libc::SYS_symlink, Plain(1), MakeLink),
    (libc::SYS_readlink, Plain(0), Resolve),
];
#[cfg(not(target_arch = "x86_64"))]
pub const OLDER_CALLS: &[(c_long, Place, Action)] = &[];

/// A system call for which a thread of a program waits.
pub struct Call {
    pub thread: u32,
    pub number: c_long,
    pub arguments: [u64; 6],
}

impl Call {
    /// Tells the observer of it. `blocks_privileges` says that a setuid program would not get them.
    pub fn note(&self, blocks_privileges: bool) {
        if self.number == libc::SYS_seccomp {
            if self.arguments[1] & libc::SECCOMP_FILTER_FLAG_NEW_LISTENER != 0 {
                observer().obstacle = Some("it watches system calls itself".to_owned());
            }
            return;
        }
        let forms = CALLS.iter().chain(OLDER_CALLS).filter(|form| form.0 == self.number);
        for &(_, place, action) in forms {
            // Any other error is the call's own too, or its process has been killed.
            if let Err(error) = self.note_path(place, action, blocks_privileges)
                && error.kind() == io::ErrorKind::PermissionDenied
            {
                observer().gap =
                    Some("one of its processes does not let itself be read".to_owned());
            }
        }
    }

    fn note_path(&self, place: Place, action: Action, blocks_privileges: bool) -> io::Result<()> {
        let (start, position) = match place {
            Plain(position) => (libc::AT_FDCWD, position),
            At(position) => (self.arguments[position] as i32, position + 1),
        };
        let mut used = match action {
            Open => opening(self.arguments[position + 1] as i32),
            OpenIndirectly => {
                let mut flags = [0; 8];
                read_memory(self.thread, self.arguments[position + 1], &mut flags)?;
                opening(u64::from_ne_bytes(flags) as i32)
            }
            Run => Use { reads: true, runs: true, ..Use::default() },
            Ask(_) => Use::default(),
            Share => Use { reads: true, ..Use::default() },
            Resolve => Use { resolves: true, ..Use::default() },
            MakeLink => {
                Use { change: Some(Change::Coordinated), makes_link: true, ..Use::default() }
            }
            Replace => Use { change: Some(Change::Overwritten), discards: true, ..Use::default() },
            Make => Use { change: Some(Change::Coordinated), ..Use::default() },
        };
        let given = self.text_at(self.arguments[position])?;
        // Most calls of a quick program end here, as it looks for its libraries and its locale.
        if is_of_system(&given)
            && memchr::memmem::find(given.as_os_str().as_bytes(), b"..").is_none()
        {
            return Ok(());
        }
        // Libraries for images and archives open a new file for reading too, and never read it.
        let is_scratch =
            given.extension().is_none_or(|own| SCRATCH_ENDINGS.iter().any(|known| own == *known));
        used.reads &= !used.discards || is_scratch;
        let path = match start {
            _ if given.is_absolute() => given.clone(),
            libc::AT_FDCWD => self.link("cwd")?.join(&given),
            descriptor => self.link(&format!("fd/{descriptor}"))?.join(&given),
        };
        if used.runs && blocks_privileges && grants_privileges(&path) {
            observer().obstacle =
                Some(format!("it runs {}, which needs privileges", path.display()));
        }
        // A descriptor that is no file, such as a pipe, has a link that is no path.
        if path.is_absolute() {
            observer().note(self.thread, &path, given.is_relative(), used);
        }
        Ok(())
    }

    fn link(&self, name: &str) -> io::Result<PathBuf> {
        std::fs::read_link(format!("/proc/{}/{name}", self.thread))
    }

    fn text_at(&self, address: u64) -> io::Result<PathBuf> {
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

fn opening(flags: i32) -> Use {
    let has = |flag: i32| flags & flag == flag;
    let (mode, discards) = (flags & libc::O_ACCMODE, has(libc::O_TRUNC) || has(libc::O_EXCL));
    let change = match mode {
        _ if has(libc::O_PATH) || has(libc::O_TMPFILE) => return Use::default(),
        libc::O_RDONLY => has(libc::O_CREAT).then_some(Change::Coordinated),
        libc::O_RDWR if !discards && !has(libc::O_APPEND) => Some(Change::Coordinated),
        _ => Some(Change::Overwritten),
    };
    let reads = mode == libc::O_RDONLY || mode == libc::O_RDWR && !has(libc::O_APPEND);
    Use { reads, change, discards, ..Use::default() }
}

fn grants_privileges(program: &Path) -> bool {
    let has_capabilities =
        rustix::fs::getxattr(program, "security.capability", &mut [0; 64]).is_ok();
    has_capabilities
        || program.metadata().is_ok_and(|file| {
            let is_of_other_user = file.uid() != rustix::process::geteuid().as_raw();
            file.mode() & libc::S_ISUID != 0 && is_of_other_user || file.mode() & libc::S_ISGID != 0
        })
}

pub fn read_memory(thread: u32, address: u64, buffer: &mut [u8]) -> io::Result<()> {
    let local = libc::iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
    let remote = libc::iovec { iov_base: address as *mut _, iov_len: buffer.len() };
    // SAFETY: the call writes only to `buffer`, and the kernel checks the other address.
    match unsafe { libc::process_vm_readv(thread as i32, &local, 1, &remote, 1, 0) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
