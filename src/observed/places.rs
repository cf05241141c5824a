//! Classifies paths, and converts them to and from the form in which they are stored.
//!
//! The rules for a trial's inputs (`selection.rs`) ask here whether a path belongs to the system,
//! to an installed package, to a cache or to a results directory. A stored path is "portable": it
//! holds no home directory, and stays valid when the project is copied elsewhere.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

/// A path that starts with one of these belongs to the system, and not to any experiment.
const SYSTEM_PATHS: [&str; 33] = [
    "/proc/",
    "/sys/",
    "/run/lock/",
    "/run/systemd/",
    "/run/udev/",
    "/run/user/",
    "/var/cache/",
    "/var/lib/sss/",
    "/var/run/",
    "/etc/fonts/",
    "/etc/gai.conf",
    "/etc/group",
    "/etc/host",
    "/etc/ld.so.",
    "/etc/locale",
    "/etc/localtime",
    "/etc/machine-id",
    "/etc/mtab",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/pki/",
    "/etc/resolv.conf",
    "/etc/ssl/",
    "/etc/timezone",
    "/lib/terminfo/",
    "/usr/lib/locale/",
    "/usr/lib/ssl/",
    "/usr/share/ca-certificates/",
    "/usr/share/fonts/",
    "/usr/share/locale",
    "/usr/share/terminfo/",
    "/usr/share/zoneinfo/",
];
const LIBRARY_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
const PACKAGE_FOLDERS: [&str; 4] =
    ["site-packages", "dist-packages", "node_modules", "site-library"];
/// Folders whose content never counts as an input. `.git` is among them because experiment trackers
/// read it to note the commit, which changes no result.
const CACHE_FOLDERS: [&str; 6] = ["__pycache__", ".cache", ".git", ".nv", ".triton", ".ccache"];

/// Whether the absolute `path` is a device, or one of the system's own libraries or data files.
pub fn is_of_system(path: &Path) -> bool {
    let starts_with = |start: &str| path.as_os_str().as_bytes().starts_with(start.as_bytes());
    let is_device = starts_with("/dev/") && !starts_with("/dev/shm/");
    let is_virtual_root = ["/dev", "/proc", "/sys"].iter().any(|root| path.as_os_str() == *root);
    is_device
        || is_virtual_root
        || SYSTEM_PATHS.into_iter().any(starts_with)
        || is_system_library(path)
}

fn is_system_library(path: &Path) -> bool {
    let Some(inner) = LIBRARY_FOLDERS.iter().find_map(|folder| path.strip_prefix(folder).ok())
    else {
        return false;
    };
    // Debian has a folder such as `x86_64-linux-gnu` in between.
    let mut parts = inner.iter().skip_while(|part| part.to_string_lossy().contains("-linux-"));
    match (parts.next(), parts.next()) {
        // The file lies directly in the library folder.
        (Some(_), None) => is_shared_library(path),
        // The file lies in a subfolder, which belongs to the system only if it is one of glibc's.
        (Some(folder), Some(_)) => {
            ["gconv", "glibc-hwcaps", "tls"].iter().any(|name| folder == *name)
        }
        (None, _) => false,
    }
}

pub fn is_shared_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

/// Returns a name for messages for the group that a file belongs to: its installed package,
/// Python's standard library, or its folder of shared libraries outside the project.
pub fn group_of(path: &Path) -> Option<String> {
    let mut parts = path.iter().skip_while(|part| !is_package_folder(part)).skip(1);
    if let Some(first) = parts.next() {
        let first = first.to_string_lossy();
        return Some(format!("the package {}", first.split(['.', '-']).next().unwrap_or_default()));
    }
    let is_outside = ["/", "~", ".."].iter().any(|start| path.starts_with(start));
    match path.parent() {
        _ if is_installed(path) => Some("Python's own library".to_owned()),
        Some(folder) if is_outside && is_shared_library(path) => {
            Some(format!("the libraries in {}", folder.display()))
        }
        _ => None,
    }
}

fn is_package_folder(part: &OsStr) -> bool {
    PACKAGE_FOLDERS.iter().any(|folder| part == *folder)
}

/// Whether `path` is, or lies in, a folder of installed packages or Python's standard library.
pub fn is_installed(path: &Path) -> bool {
    let is_python_library = |(parent, part): (&OsStr, &OsStr)| {
        (parent == "lib" || parent == "lib64") && part.as_bytes().starts_with(b"python3")
    };
    path.iter().any(is_package_folder)
        || path.iter().zip(path.iter().skip(1)).any(is_python_library)
}

/// Whether the absolute `path` lies in a virtual environment or in one of conda's, and the folder
/// of the `project` does not.
pub fn is_in_environment(path: &Path, project: &Path) -> bool {
    let mut folders = path.ancestors().take_while(|folder| !project.starts_with(folder));
    folders.any(|folder| folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists())
}

/// Whether the portable path `name` is a cache or similar bookkeeping, and so not an input. Some
/// tools keep whole environments in their caches, and the packages in those do count as inputs.
pub fn is_cache(name: &Path) -> bool {
    let is_metadata = |part: &OsStr| {
        part.as_bytes().ends_with(b".dist-info") || part.as_bytes().ends_with(b".egg-info")
    };
    let is_cache_folder = |part: &OsStr| CACHE_FOLDERS.iter().any(|folder| part == *folder);
    // SQLite keeps files with these suffixes beside a database, and lets programs share them
    // safely.
    let database_suffixes = ["-journal", "-wal", "-shm"].map(str::as_bytes);
    match is_installed(name) {
        _ if database_suffixes.iter().any(|end| name.as_os_str().as_bytes().ends_with(end)) => true,
        // A search for plugins reads the metadata of every package, used or not.
        true => name.iter().any(|part| is_metadata(part) || part == "__pycache__"),
        false => name.iter().any(|part| is_metadata(part) || is_cache_folder(part)),
    }
}

/// Whether `folder` is a results directory, lies in one, or is a folder called `results` that holds
/// one.
pub fn is_of_results(folder: &Path) -> bool {
    let is_results_directory = |folder: &Path| folder.join("store/trialgrid.lock").exists();
    let has_results = || {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.take(MOST_ENTRIES_CHECKED).any(|entry| is_results_directory(&entry.path()))
    };
    const MOST_ENTRIES_CHECKED: usize = 100;
    folder.ancestors().any(is_results_directory) || folder.ends_with("results") && has_results()
}

pub fn is_temporary(path: &Path) -> bool {
    static CONFIGURED: LazyLock<PathBuf> = LazyLock::new(std::env::temp_dir);
    let well_known = ["/tmp", "/var/tmp", "/dev/shm"];
    path.starts_with(&*CONFIGURED) || well_known.iter().any(|folder| path.starts_with(folder))
}

/// Maps `__pycache__/a.cpython-311.pyc` to `a.py`. Python opens only the bytecode if it is up to
/// date, but the real input is the source.
pub fn source_of_bytecode(path: &Path) -> Option<PathBuf> {
    let cache = path.parent().filter(|parent| parent.ends_with("__pycache__"))?;
    let (module, _) = path.file_name()?.to_str()?.strip_suffix(".pyc")?.rsplit_once(".cpython-")?;
    Some(cache.with_file_name(format!("{module}.py")))
}

/// Removes every `..` from `path` by resolving the part up to the last one. Links after that are
/// not resolved, so that a link which gets a new target is noticed.
pub fn without_steps_up(path: &Path) -> PathBuf {
    let parts: Vec<Component<'_>> = path.components().collect();
    let Some(last) = parts.iter().rposition(|&part| part == Component::ParentDir) else {
        return parts.iter().collect();
    };
    let start: PathBuf = parts[..=last].iter().collect();
    let mut resolved = start.canonicalize().unwrap_or(start);
    resolved.extend(&parts[last + 1..]);
    resolved
}

/// The user's home directory, unless that is the root.
pub fn home() -> Option<&'static Path> {
    static HOME: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::home_dir().filter(|home| home.parent().is_some()));
    HOME.as_deref()
}

/// Converts the absolute `path` to a form that holds no home directory and survives copying the
/// whole project. The result is relative to `base` if the two lie in one project, and otherwise
/// starts at `~` or at the root.
pub fn to_portable(path: &Path, base: &Path) -> PathBuf {
    let common_depth = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    let steps_up = base.components().count() - common_depth;
    let in_home = home().and_then(|home| Some((home, path.strip_prefix(home).ok()?)));
    // A project is taken to be a folder directly in the home directory, or else directly in the
    // root. This is the number of components in the path of such a folder.
    let project_depth = in_home.map_or(1, |(home, _)| home.components().count()) + 1;
    // The path lies in `base`. That does not count if `base` is above the home directory, since the
    // relative path could then spell out that directory.
    let is_below = steps_up == 0 && common_depth + 1 >= project_depth;
    // The path is an ancestor of `base`, so the result is nothing but `..`.
    let is_above = common_depth == path.components().count();
    // The path is elsewhere in the project of `base`. What is installed outside `base` is taken to
    // stay where it is when the project moves, and so is not made relative.
    let is_beside = !is_below
        && common_depth >= project_depth
        && !is_installed(path)
        && !is_in_environment(path, base);
    if is_below || is_above || is_beside {
        let up = std::iter::repeat_n(Component::ParentDir, steps_up);
        let relative: PathBuf = up.chain(path.components().skip(common_depth)).collect();
        return if relative.as_os_str().is_empty() { ".".into() } else { relative };
    }
    in_home.map_or_else(|| path.to_owned(), |(_, rest)| Path::new("~").join(rest))
}

/// Undoes [`to_portable`]. `base` must not lead through a symbolic link.
pub fn from_portable(name: &Path, base: &Path) -> PathBuf {
    if let Some((home, rest)) = home().zip(name.strip_prefix("~").ok()) {
        return home.join(rest);
    }
    let mut path = base.to_owned();
    for part in name.components().filter(|&part| part != Component::CurDir) {
        // A `..` removes the last component. Any other part is appended, and the root of an
        // absolute `name` thereby replaces `base`.
        if part != Component::ParentDir || !path.pop() {
            path.push(part);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_portable_path_comes_back_and_holds_no_home_directory() {
        let at = |path: &str| match path.strip_prefix("~/") {
            Some(rest) => home().unwrap().join(rest),
            None => path.into(),
        };
        for (path, base, name) in [
            ("~/p/data/x", "~/p", "data/x"),
            ("~/p/data/x", "~/p/experiments", "../data/x"),
            ("~/p", "~/p/results/e", "../.."),
            ("~/p", "~/p", "."),
            ("~/data/x", "~/p", "~/data/x"),
            ("~/p", "/scratch/results", "~/p"),
            ("~/p", "/", "~/p"),
            ("/data/x", "~/p", "/data/x"),
            ("/w/env/lib/python3.11/os.py", "/w/p", "/w/env/lib/python3.11/os.py"),
        ] {
            assert_eq!(to_portable(&at(path), &at(base)), Path::new(name));
            assert_eq!(from_portable(Path::new(name), &at(base)), at(path));
        }
    }

    #[test]
    fn the_libraries_of_the_system_are_no_inputs_but_its_programs_and_packages_are() {
        for path in ["/lib/x86_64-linux-gnu/libc.so.6", "/usr/lib64/libm.so", "/dev/urandom"] {
            assert!(is_of_system(Path::new(path)), "{path}");
        }
        for path in [
            "/usr/bin/cadical",
            "/usr/lib/python3/dist-packages/numpy/core.so",
            "/usr/local/lib/libmine.so",
            "/dev/shm/data",
            "/etc/solver.conf",
        ] {
            assert!(!is_of_system(Path::new(path)), "{path}");
        }
    }
}
