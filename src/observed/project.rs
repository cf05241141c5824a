//! Lists what the folder of a project holds, for when it is not known which of its files are
//! needed.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::places::{home, is_installed, is_temporary};

/// The search ends after this many entries.
const MOST_ENTRIES: usize = 20_000;
/// A folder with one of these is a Python environment, a build's cache or a results directory.
const MARKS_OF_OTHER_FOLDERS: [&str; 4] =
    ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", "store/trialgrid.lock"];

/// Returns the files and folders in `folder`, the nearest first. Hidden ones, installed packages,
/// caches and results are left out. The home directory and `/tmp` are no projects, and give
/// nothing.
pub fn entries_of_project(folder: &Path) -> Vec<PathBuf> {
    let is_temporary_root = is_temporary(folder) && !folder.parent().is_some_and(is_temporary);
    if is_temporary_root
        || folder.parent().is_none()
        || home().is_some_and(|home| home.starts_with(folder))
    {
        return Vec::new();
    }
    let is_wanted = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default();
        !name.as_encoded_bytes().starts_with(b".")
            && name != "__pycache__"
            && !is_installed(path.strip_prefix(folder).unwrap_or(path))
            && (path.is_file()
                || path.is_dir()
                    && !MARKS_OF_OTHER_FOLDERS.iter().any(|mark| path.join(mark).exists()))
    };
    let (mut found, mut to_list) = (Vec::new(), VecDeque::from([folder.to_owned()]));
    while let Some(next) = to_list.pop_front() {
        let paths = fs::read_dir(next).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut paths = Vec::from_iter(paths.filter(is_wanted).take(MOST_ENTRIES - found.len()));
        paths.sort_unstable();
        to_list.extend(paths.iter().filter(|path| path.is_dir() && !path.is_symlink()).cloned());
        found.extend(paths);
    }
    found
}
