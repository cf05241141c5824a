//! The files that a program is known to depend on before it runs: the program itself, and the files
//! that its command line or its `params` name. Their digests are part of its trials' ids, so
//! editing one reruns the trials.
//!
//! A [`FileLocator`] finds and digests the files. It also says which rules apply:
//! [`Tracking::Plain`] is the simpler search with which older stored experiments were planned, and
//! [`Tracking::Thorough`] also reads shell scripts and `python -m` (see `mentions.rs`).

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::foreign_code::RevisionCode;
use super::mentions::{Mentions, is_same_name};
use crate::model::{FileList, FileLocator, FunctionInfo, InputFile, Params, Value};
use crate::older_formats::Tracking;
use crate::text::{FIRST_LINE_BYTES, read_start};

pub struct Tracked {
    /// The files. For a command, the program is the first. Their order, and even a repeat, is part
    /// of the ids.
    pub files: Vec<Arc<InputFile>>,
    /// How many of the files [`Tracking::Plain`] finds. Those come first.
    pub plainly_found: usize,
    /// The solver's `ignore` key, and the outputs that the command line shows.
    ignored: Vec<String>,
    /// The solver's `files` key. Those files enter the ids separately.
    listed_files: Option<Arc<FileList>>,
    /// The folder in a revision's checkout to which the names in `ignored` are relative.
    folder: PathBuf,
    /// Where its code lies, if the solver has a revision.
    pub revision: Option<RevisionCode>,
}

impl Tracked {
    /// Tracks just these `files`. `params` are the solver's keys.
    pub fn new(files: Vec<Arc<InputFile>>, params: &Params, locator: &dyn FileLocator) -> Self {
        Self {
            folder: locator
                .checkout()
                .map(|(checkout, _)| checkout.folder.clone())
                .unwrap_or_default(),
            revision: locator.checkout().map(|(checkout, home)| RevisionCode::new(checkout, home)),
            plainly_found: files.len(),
            files,
            ignored: params.text("ignore").unwrap_or_default().lines().map(Into::into).collect(),
            listed_files: params.file_list("files").cloned(),
        }
    }

    /// Tracks the source files of a Python function or class, and the files that its `keywords`
    /// name. `params` are the keys of its table.
    pub fn of_python(
        code: &FunctionInfo,
        keywords: &[(String, Value)],
        params: &Params,
        locator: &mut dyn FileLocator,
    ) -> Result<Self, String> {
        let source = |name: &String| {
            locator.file(name).ok_or_else(|| format!("cannot read {name}; check it"))
        };
        let mut tracked =
            Self::new(code.files.iter().map(source).collect::<Result<_, _>>()?, params, locator);
        tracked.files.extend(tracked.named_by(keywords, locator));
        // Older releases found the same files for a function, so none counts as newly tracked.
        tracked.plainly_found = tracked.files.len();
        Ok(tracked)
    }

    /// Tracks the program and the files that its command line names. `words` start with the
    /// program, and have a NUL for each placeholder that the solver's `params` do not fill.
    pub fn find(
        words: &[String],
        params: &Params,
        locator: &mut dyn FileLocator,
    ) -> Result<Self, String> {
        let mut tracked = Self::new(vec![locator.program(&words[0])?], params, locator);
        let is_thorough_tracking = locator.tracking() == Tracking::Thorough;
        let mentions = mentions_in(words, locator);
        tracked.ignored.extend(mentions.outputs.iter().cloned());
        // This loop is the plain search. It runs under both rules, so that the files which it finds
        // keep their positions in the ids.
        for word in &words[1..] {
            let parts = word.split(['=', ' ', ';', '"', '\'', '\n']).filter(|part| part != word);
            for name in [word.as_str()].into_iter().chain(parts) {
                let is_ignored = match is_thorough_tracking {
                    true => tracked.ignores(name),
                    false => tracked.ignored.iter().any(|ignored| ignored == name),
                };
                if !is_ignored {
                    tracked.files.extend(locator.file(name));
                }
            }
        }
        tracked.plainly_found = tracked.files.len();
        let further = tracked.untracked_among(mentions, locator);
        tracked.files.extend(further);
        Ok(tracked)
    }

    /// Returns the files that the command line `words` names and that are not tracked yet.
    pub fn further(&self, words: &[String], locator: &mut dyn FileLocator) -> Vec<Arc<InputFile>> {
        self.untracked_among(mentions_in(words, locator), locator)
    }

    /// Returns the files that `values` name and that are not tracked yet.
    pub fn named_by(
        &self,
        values: &[(String, Value)],
        locator: &mut dyn FileLocator,
    ) -> Vec<Arc<InputFile>> {
        let text = |(_, value): &(String, Value)| match value {
            Value::Text(text) => Some(text.to_string()),
            _ => None,
        };
        let inputs = values.iter().filter_map(text).collect();
        self.untracked_among(Mentions { inputs, ..Mentions::default() }, locator)
    }

    /// Returns the existing files among `mentions` that are not ignored, tracked already or listed
    /// under `files`. A name is also tried in each folder that the command line mentions.
    fn untracked_among(
        &self,
        mentions: Mentions,
        locator: &mut dyn FileLocator,
    ) -> Vec<Arc<InputFile>> {
        let Mentions { inputs, modules, folders, .. } = mentions;
        let mut found = Vec::new();
        for name in &inputs {
            let in_folders = folders.iter().map(|folder| Path::new(folder).join(name));
            let names = in_folders.map(|path| path.to_string_lossy().into_owned());
            for name in [name.clone()].into_iter().chain(names) {
                found.extend((!self.ignores(&name)).then(|| locator.file(&name)).flatten());
            }
        }
        for module in &modules {
            let files = locator.python_module(module, &folders);
            found.extend(files.into_iter().filter(|file| !self.ignores(&file.name)));
        }
        let mut known: HashSet<PathBuf> = self.files.iter().map(|file| file.path.clone()).collect();
        found.retain(|file| known.insert(file.path.clone()));
        if let Some(listed_files) = self.listed_files.as_ref().filter(|_| !found.is_empty()) {
            let listed_files: HashSet<&Path> =
                listed_files.files.iter().map(|file| file.path.as_path()).collect();
            found.retain(|file| !listed_files.contains(file.path.as_path()));
        }
        found
    }

    /// Whether the file `name` is listed under `ignore`, or is an output of the command line.
    pub fn ignores(&self, name: &str) -> bool {
        let name =
            Path::new(name).strip_prefix(&self.folder).ok().and_then(Path::to_str).unwrap_or(name);
        self.ignored.iter().any(|ignored| {
            let matches = || {
                let pattern = glob::Pattern::new(ignored.trim_start_matches("./"));
                pattern.is_ok_and(|pattern| pattern.matches(name.trim_start_matches("./")))
            };
            let is_pattern = || ignored.contains(['*', '?', '[']);
            is_same_name(ignored, name) || (is_pattern() && matches())
        })
    }

    pub fn ignores_all(&self) -> bool {
        self.ignored.iter().any(|pattern| pattern == "*")
    }

    /// Returns the name of a tracked shell script that has Windows line ends, if there is one.
    pub fn script_with_crlf(&self) -> Option<String> {
        let has_crlf = |file: &&Arc<InputFile>| {
            let start = read_start(&file.path, FIRST_LINE_BYTES).unwrap_or_default();
            let first_line = start.split_inclusive('\n').next().unwrap_or_default();
            let is_shell = file.name.ends_with(".sh")
                || (first_line.starts_with("#!") && first_line.contains("sh"));
            is_shell && first_line.ends_with("\r\n")
        };
        self.files.iter().find(has_crlf).map(|file| file.shown())
    }
}

/// Searches the command line, except under plain tracking, which does not read it this closely.
fn mentions_in(words: &[String], locator: &dyn FileLocator) -> Mentions {
    match locator.tracking() {
        Tracking::Plain => Mentions::default(),
        Tracking::Thorough => Mentions::of(words),
    }
}
