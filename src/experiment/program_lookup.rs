//! Finds the executable that a command starts, and the Python modules that it names, on the disk.
//!
//! `inputs` calls this while an experiment is planned, so that these files can be digested, and a
//! command that cannot start is refused before any trial. `folder` is the experiment file's folder.

use std::path::{Path, PathBuf};

use crate::model::{find_on_path, is_executable};
use crate::text::{FIRST_LINE_BYTES, read_start};

/// Where the program `name` is, or would be: on PATH, or else in `folder`.
pub fn locate(name: &str, folder: &Path) -> PathBuf {
    find_on_path(Path::new(name)).unwrap_or(folder.join(name))
}

/// Fails, with the reason, if the system would not start the program at `path`. For a script with a
/// bad `#!` line, the system itself would only say "No such file", and mean the interpreter.
pub fn check(name: &str, path: &Path) -> Result<(), String> {
    let refuse = |why: &str| Err(format!("the program `{name}` {why}"));
    if !path.is_file() {
        return refuse(
            "is not found on PATH or beside the experiment file; install it or correct the name",
        );
    } else if !is_executable(path) {
        return refuse("is not executable; use chmod +x, or name its interpreter");
    }
    let start = read_start(path, FIRST_LINE_BYTES).unwrap_or_default();
    if start.starts_with("\u{feff}#!") {
        return refuse("has a byte order mark before its `#!`; save it without one");
    }
    let Some((line, _)) = start.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) else {
        return Ok(());
    };
    let words: Vec<&str> = line.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    // Only a carriage return that ends the interpreter's name is refused. After an option, as in
    // `#!/usr/bin/perl -w`, some interpreters put up with it.
    let interpreter = match words[..] {
        [env, interpreter, ..] if env.ends_with("/env") => interpreter,
        [interpreter, ..] => interpreter,
        [] => return Ok(()),
    };
    if interpreter.ends_with('\r') {
        refuse("has Windows line ends (CRLF); convert it with dos2unix, or save it with LF")
    } else if words[0].starts_with('/') && !Path::new(words[0]).exists() {
        refuse(&format!("needs {}, which is missing; correct its first line", words[0]))
    } else {
        Ok(())
    }
}

/// A pattern for the source of the Python module `name`, if that lies in `folder`, in one of its
/// `subfolders` or on PYTHONPATH. A module of a package brings the whole package.
pub fn python_sources(name: &str, folder: &Path, subfolders: &[String]) -> Option<String> {
    let search_path = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let roots = subfolders.iter().map(PathBuf::from).chain([PathBuf::new()]);
    let escaped = |path: &Path| glob::Pattern::escape(&path.to_string_lossy());
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    if !name.split('.').all(is_identifier) {
        return None;
    }
    for mut path in roots.chain(std::env::split_paths(&search_path)) {
        for part in name.split('.') {
            path.push(part);
            if folder.join(&path).join("__init__.py").is_file() {
                return Some(escaped(&path) + "/**/*.py");
            }
        }
        if folder.join(&path).with_extension("py").is_file() {
            return Some(escaped(&path.with_extension("py")));
        } else if folder.join(&path).join("__main__.py").is_file() {
            return Some(escaped(&path) + "/**/*.py");
        }
    }
    None
}
