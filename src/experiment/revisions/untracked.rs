//! Gives a checkout the files that its solver names and its commit lacks: a benchmark script that
//! is newer than the revision, a data set that git ignores, or a virtual environment.
//!
//! Nothing that may have been built from the working tree is passed on. All revisions would then
//! run the same code, and seem not to differ.

use std::collections::BTreeSet;
use std::path::{Component, Path};
use std::{fs, io};

use crate::git::Repository;
use crate::model::checkout::BUILD;
use crate::model::{
    InputFile, Params, has_ending, has_ending_of_code, has_ending_of_product, is_executable,
};
use crate::programs::Mentions;
use crate::text::{FIRST_LINE_BYTES, read_start};

/// The endings of source files that a build may name, beside those of scripts.
const SOURCES: [&str; 8] = ["c", "cc", "cpp", "go", "h", "java", "rs", "ts"];
/// A folder is searched for code up to this many entries.
const MOST_ENTRIES: usize = 2_000;

/// The paths in the working tree that a solver's keys name.
pub struct Untracked<'a> {
    /// The experiment's folder, to which the names are relative.
    home: &'a Path,
    /// How many levels that folder lies below the top of the working tree.
    depth: usize,
    names: BTreeSet<String>,
    /// The names under `files`, which the user wants in every revision whatever they are.
    listed: &'a [std::sync::Arc<InputFile>],
    /// The values of `params`. They differ from cell to cell, and so decide nothing of a checkout.
    values: Vec<String>,
}

impl<'a> Untracked<'a> {
    /// `working_tree` is the path from `home` up to the top of the working tree.
    pub fn named_by(params: &'a Params, home: &'a Path, working_tree: &Path) -> Self {
        let lines = ["command", "prepare", BUILD].into_iter().filter_map(|key| params.text(key));
        // As a script for a shell, a line also has its program among the names.
        let mentions = |line: &str| Mentions::of_script(line).inputs;
        let function = params.text("function").and_then(|spec| Some(spec.rsplit_once(':')?.0));
        let others = function.into_iter().chain(params.text("python")).map(str::to_owned);
        let listed = params.files("files");
        let names = lines
            .flat_map(mentions)
            .chain(others)
            .chain(listed.iter().map(|file| file.name.clone()));
        let values = params.table("params").into_iter().map(|(_, value)| value).collect();
        Self {
            home,
            depth: working_tree.components().count(),
            names: names.collect(),
            listed,
            values,
        }
    }

    /// Returns a program or a script of the working tree, whose top is `top`, that the solver names
    /// by its whole path. That path leads past the checkout.
    pub fn absolute_code(&self, top: &Path) -> Option<&String> {
        let top = top.canonicalize().ok()?;
        self.names.iter().find(|&name| {
            let path = Path::new(name);
            let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
            path.is_absolute()
                && folder.is_some_and(|folder| folder.starts_with(&top))
                && path.is_file()
                && is_code(path)
                && environment_of(self.home, name).is_none()
                && self.listed.iter().all(|file| file.name != *name)
        })
    }

    /// Whether `name` leads to something within the working tree.
    fn exists(&self, name: &str) -> bool {
        let step = |depth: usize, part| match part {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            _ => None,
        };
        let path = Path::new(name);
        let is_inside = path.components().try_fold(self.depth, step).is_some();
        is_inside && path.file_name().is_some() && self.home.join(path).exists()
    }

    /// Returns the scripts and sources to copy into a checkout of `commit` before it is built. They
    /// cannot be links, since a script imports what lies beside the file that a link leads to.
    pub fn scripts(&self, repository: &Repository, commit: &str) -> io::Result<Vec<InputFile>> {
        let is_wanted = |name: &&String| {
            let path = self.home.join(name);
            let is_listed = self.listed.iter().any(|file| file.name == **name);
            // Git ignores what is built, and also the modules that the Python package generates.
            let is_written = || name.starts_with(".trialgrid/") || !repository.ignores(name);
            self.exists(name)
                && path.is_file()
                && environment_of(self.home, name).is_none()
                && (is_listed && is_code(&path) || is_source(&path) && is_written())
                && !repository.has(commit, name)
        };
        let digested = |name: &String| InputFile::digested(name, self.home.join(name));
        self.names.iter().filter(is_wanted).map(digested).collect()
    }

    /// Makes a link in `folder`, the counterpart of the experiment's in a checkout that is built,
    /// to each data file, folder of data or virtual environment that it lacks.
    pub fn link_data(&self, folder: &Path) -> io::Result<()> {
        let names = self.names.iter().chain(&self.values);
        for name in names.filter(|name| self.exists(name) && !folder.join(name).exists()) {
            let is_data = || !holds_code(&self.home.join(name), &mut (0..MOST_ENTRIES));
            let Some(name) =
                environment_of(self.home, name).or_else(|| is_data().then(|| name.as_ref()))
            else {
                continue;
            };
            let link: std::path::PathBuf = folder.join(name).components().collect();
            if link.symlink_metadata().is_err() {
                fs::create_dir_all(link.parent().unwrap_or(folder))?;
                std::os::unix::fs::symlink(self.home.join(name), link)?;
            }
        }
        Ok(())
    }
}

pub fn copy(script: &InputFile, folder: &Path) -> io::Result<()> {
    let copy = folder.join(&script.name);
    fs::create_dir_all(copy.parent().unwrap_or(folder))?;
    fs::copy(&script.path, copy).map(drop)
}

/// Returns the virtual or conda environment within `home` in which `name` lies.
fn environment_of<'n>(home: &Path, name: &'n str) -> Option<&'n Path> {
    let mut folders = Path::new(name).ancestors().filter(|folder| folder.file_name().is_some());
    folders.find(|folder| is_environment(&home.join(folder)))
}

pub fn is_environment(folder: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|marker| folder.join(marker).exists())
}

fn is_source(path: &Path) -> bool {
    let has_interpreter =
        || read_start(path, FIRST_LINE_BYTES).is_ok_and(|start| start.starts_with("#!"));
    !has_ending_of_product(path)
        && (has_ending_of_code(path) || has_ending(path, &SOURCES) || has_interpreter())
}

fn is_code(path: &Path) -> bool {
    // Some file systems mark every file as executable.
    let is_program = is_executable(path)
        && path.extension().is_none_or(|ending| ending == "out" || ending == "exe");
    is_program
        || has_ending_of_product(path)
        || has_ending_of_code(path)
        || has_ending(path, &SOURCES)
}

/// Whether `path` is code, or a folder with code. Each entry that is looked at takes one of
/// `steps`.
fn holds_code(path: &Path, steps: &mut std::ops::Range<usize>) -> bool {
    let Ok(entries) = fs::read_dir(path) else { return is_code(path) };
    for entry in entries.flatten() {
        if steps.next().is_none() {
            break;
        } else if holds_code(&entry.path(), steps) {
            return true;
        }
    }
    false
}
