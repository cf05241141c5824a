//! Expands the glob patterns with which an experiment names files, such as `data/*.tsp`.
//!
//! Patterns and the resulting names are relative to `folder`, the folder of the experiment file.
//! Errors are messages for the user.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::text::{listed, unpacked_name};

const MAX_MATCHES: usize = 1_000_000;

/// Returns the names of the files that match `pattern`. A wildcard matches no leading dot.
pub fn matches(folder: &Path, pattern: &str) -> Result<Vec<String>, String> {
    let pattern = &escape_existing(folder, pattern);
    let rooted = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&rooted.to_string_lossy(), options)
        .map_err(|error| format!("`{pattern}`: {}; correct it", error.msg))?;
    let name =
        |path: PathBuf| path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned();
    let names: Vec<String> =
        found.flatten().filter(|path| path.is_file()).take(MAX_MATCHES + 1).map(name).collect();
    if names.len() > MAX_MATCHES {
        return Err(format!("`{pattern}` matches over {MAX_MATCHES} files; narrow it"));
    }
    Ok(names)
}

/// Escapes the longest leading part of `pattern` that exists under that very name, so that brackets
/// in the name of a real file or folder are not taken for wildcards.
fn escape_existing(folder: &Path, pattern: &str) -> String {
    let splits = pattern.rmatch_indices('/').map(|(offset, _)| pattern.split_at(offset));
    let exists = |&(leading, rest): &(&str, &str)| {
        let path = folder.join(leading);
        if rest.is_empty() { path.is_file() } else { path.is_dir() }
    };
    match [(pattern, "")].into_iter().chain(splits).find(exists) {
        Some((leading, rest)) => glob::Pattern::escape(leading) + rest,
        None => pattern.to_owned(),
    }
}

/// Like [`matches`], but a folder stands for its files with `extensions`, compressed or not.
pub fn instances(folder: &Path, pattern: &str, extensions: &[&str]) -> Result<Vec<String>, String> {
    if !folder.join(pattern).is_dir() {
        return matches(folder, pattern);
    }
    let endings: Vec<String> = extensions.iter().map(|ending| format!(".{ending}")).collect();
    let mut names = matches(folder, &format!("{}/*", pattern.trim_end_matches('/')))?;
    names.retain(|name| {
        let name = name.to_lowercase();
        endings.iter().any(|ending| unpacked_name(&name).ends_with(ending))
    });
    if names.is_empty() {
        return Err(format!(
            "no file in that folder ends in {}; give a pattern such as \"{pattern}/*\"",
            listed(&endings, "or")
        ));
    }
    Ok(names)
}

/// Removes the `names` that `pattern` matches, with or without their folders and the ending of a
/// compressed file. It is an error if that removes none, or all.
pub fn leave_out(names: &mut BTreeSet<String>, pattern: &str) -> Result<(), String> {
    let unwanted = glob::Pattern::new(pattern)
        .map_err(|error| format!("`!{pattern}`: {}; correct it", error.msg))?;
    let before = names.len();
    names.retain(|name| {
        let file_name = name.rsplit('/').next().unwrap_or(name);
        ![name, file_name, unpacked_name(name), unpacked_name(file_name)]
            .iter()
            .any(|form| *form == pattern || unwanted.matches(form))
    });
    match names.len() {
        after if after == before => {
            Err(format!("`!{pattern}` matches none of the files before it; correct or remove it"))
        }
        0 => Err(format!("`!{pattern}` leaves no file; narrow it")),
        _ => Ok(()),
    }
}
