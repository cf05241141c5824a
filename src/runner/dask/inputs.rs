//! Checks that a trial on a Dask worker has read what it would have read here, before it is stored.
//!
//! The worker reports the trial's inputs. Each is compared with its counterpart on this machine,
//! and the trial is stored with those counterparts. So it counts as up to date in a later run,
//! local or not, until something changes here.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::messages::{SeenInput, SeenSet};
use super::shipment::{Shipment, credential_needed};
use crate::error::Error;
use crate::experiment::Plan;
use crate::model::find_on_path;
use crate::observed::{
    CurrentInputs, InputDigest, InputKind, InputSet, ObservedInput, PYTHON, home, is_in_environment,
};
use crate::runner::packages::is_same_version;
use crate::secrets::{is_credential, is_file_of_variables};

/// Why a trial from a worker is not stored.
pub enum Rejection {
    /// The worker lacked something that it has now been sent, so the trial runs again.
    Incomplete,
    /// The worker differs from this machine in this way, and gets no further trials.
    WorkerDiffers(String),
    Fatal(Error),
}

/// What the checks of one command have found.
#[derive(Default)]
pub struct CheckedInputs {
    /// The counterpart of each set that has passed, by its id on the worker.
    passed: HashMap<u64, Arc<InputSet>>,
    /// The first version that any worker has had of what this machine lacks.
    first_seen: HashMap<OsString, String>,
}

/// The check of one reply.
pub struct InputCheck<'c> {
    pub plan: &'c Plan,
    pub places: &'c CurrentInputs,
    pub shipment: &'c mut Shipment,
    pub checked: &'c mut CheckedInputs,
    /// How many parts of the shipment the worker had at least.
    pub parts: usize,
    pub sets: HashMap<u64, SeenSet>,
}

type Checked = Result<Vec<ObservedInput>, Rejection>;

impl InputCheck<'_> {
    /// Returns the counterpart of the worker's set with this `id`.
    pub fn counterpart(&mut self, id: u64) -> Result<Arc<InputSet>, Rejection> {
        let (mut unchecked, mut next) = (Vec::new(), Some(id));
        while let Some(id) = next.filter(|id| !self.checked.passed.contains_key(id)) {
            let set = self.sets.get(&id).ok_or(Rejection::Incomplete)?;
            next = set.parent;
            unchecked.push(set.clone());
        }
        let mut is_complete = true;
        for set in unchecked.iter().rev() {
            let mut inputs = Vec::new();
            // All inputs are checked, so that all missing files are sent at once.
            for input in &set.inputs {
                match self.check(input) {
                    Err(Rejection::Incomplete) => is_complete = false,
                    checked => inputs.extend(checked?),
                }
            }
            if is_complete {
                let parent = set.parent.map(|id| self.checked.passed[&id].clone());
                self.checked.passed.insert(set.id, InputSet::new(parent, inputs));
            }
        }
        if !is_complete {
            self.send_listed_files(&Vec::from_iter(unchecked.iter().flat_map(|set| &set.inputs)));
        }
        self.checked.passed.get(&id).cloned().ok_or(Rejection::Incomplete)
    }

    fn check(&mut self, input: &SeenInput) -> Checked {
        match input {
            SeenInput::Copied { kind, path, digest } => {
                self.check_copy(*kind, Path::new(path), *digest)
            }
            SeenInput::Outside { name, digest: None, .. } if self.places.path_of(name).exists() => {
                Err(Rejection::WorkerDiffers(lacks(&name.display())))
            }
            SeenInput::Outside { kind, name, digest } => {
                let here = self.places.input(*kind, name);
                self.compare(name, here.digest, *digest)?;
                let is_question = *kind == InputKind::Status && digest.is_none();
                Ok(Vec::from_iter((here.digest == *digest && !is_question).then_some(here)))
            }
            SeenInput::Program { name, digest } => {
                let file = find_on_path(Path::new(name))
                    .map(|path| self.places.input(InputKind::File, self.places.name_of(&path)));
                if digest.is_some() {
                    self.compare(name, file.as_ref().and_then(|file| file.digest), *digest)?;
                }
                Ok(file.into_iter().chain([self.places.input(InputKind::Program, name)]).collect())
            }
            SeenInput::Package { name, version } => self.check_package(name, version),
            SeenInput::Other { kind, name, digest } => {
                let here = self.places.input(*kind, name);
                let is_other_value = *kind == InputKind::Variable && here.digest != *digest;
                if is_other_value
                    && self.shipment.add_variable(&name.to_string_lossy(), self.plan) > self.parts
                {
                    return Err(Rejection::Incomplete);
                }
                Ok(vec![here])
            }
        }
    }

    /// Checks a file or a folder of which the worker has a copy, or has looked for one.
    fn check_copy(&mut self, kind: InputKind, path: &Path, digest: Option<InputDigest>) -> Checked {
        let here = self.places.input(kind, self.places.name_of(path));
        if kind.is_list() {
            let folder = self.places.place_of(&here).filter(|folder| folder.is_dir());
            // Equal digests do not show that it had all names, as they leave out hidden ones.
            let has_names =
                folder.is_none_or(|folder| self.shipment.add_names_in(&folder) <= self.parts);
            // Without a digest, the worker has only asked for the names.
            return if has_names {
                Ok(Vec::from_iter(digest.map(|_| here)))
            } else {
                Err(Rejection::Incomplete)
            };
        } else if digest.is_none() {
            self.send(path)?;
        }
        Ok(match digest {
            // A look for a missing file is only a question, and a missing `.git` is the worker's
            // own.
            None if kind == InputKind::Status || path.exists() => Vec::new(),
            // The file was edited after it was sent. The next run will notice.
            _ if here.digest != digest => {
                vec![ObservedInput { digest, stamp: 0, ..here }]
            }
            _ => vec![here],
        })
    }

    /// Fails if this machine has a file or a folder at `path` that the worker has not had, and
    /// sends it. A credential is never sent. One that belongs to the project ends the run.
    pub fn send(&mut self, path: &Path) -> Result<(), Rejection> {
        let project = &self.places.folder;
        if !(path.is_file() || path.is_dir()) || is_in_environment(path, project) {
            Ok(())
        } else if !is_credential(path, project, home()) {
            let part = if path.is_dir() {
                self.shipment.add_names_in(path)
            } else {
                self.shipment.add(path)
            };
            if part > self.parts { Err(Rejection::Incomplete) } else { Ok(()) }
        } else if path.is_file() && (path.starts_with(project) || is_file_of_variables(path)) {
            Err(Rejection::Fatal(credential_needed(&self.places.name_of(path))))
        } else {
            Ok(())
        }
    }

    /// Sends the files of the same kind as those that a trial has missed, in the folders that it
    /// has listed. It would most likely miss one of them in each further attempt.
    fn send_listed_files(&mut self, inputs: &[&SeenInput]) {
        let copied = inputs.iter().filter_map(|input| match input {
            SeenInput::Copied { kind, path, digest } => Some((*kind, Path::new(path), digest)),
            _ => None,
        });
        let missed = copied
            .clone()
            .filter(|(kind, path, digest)| !kind.is_list() && digest.is_none() && path.is_file());
        let endings: HashSet<_> = missed.map(|(_, path, _)| path.extension()).collect();
        for (kind, path, _) in copied.filter(|(kind, _, digest)| kind.is_list() && digest.is_some())
        {
            let list = self.places.input(kind, self.places.name_of(path));
            let is_wanted = |file: &PathBuf| {
                file.is_file()
                    && endings.contains(&file.extension())
                    && !is_credential(file, &self.places.folder, home())
            };
            for file in self.places.entries_of(&list).into_iter().filter(is_wanted) {
                self.shipment.add(&file);
            }
        }
    }

    /// Compares a file that each machine has of its own. If this one has none, the workers must
    /// agree.
    fn compare(
        &mut self,
        name: &OsStr,
        here: Option<InputDigest>,
        there: Option<InputDigest>,
    ) -> Result<(), Rejection> {
        let version = |digest| format!("{digest:?}");
        let expected = match here {
            Some(_) => version(here),
            None => self
                .checked
                .first_seen
                .entry(name.to_owned())
                .or_insert_with(|| version(there))
                .clone(),
        };
        let (name, others) =
            (name.display(), if here.is_some() { "this machine" } else { "other workers" });
        match there {
            _ if version(there) == expected => Ok(()),
            Some(_) => {
                Err(Rejection::WorkerDiffers(format!("it has another {name} than {others}")))
            }
            None => Err(Rejection::WorkerDiffers(lacks(&name))),
        }
    }

    fn check_package(&mut self, name: &str, version: &str) -> Checked {
        // Its version was compared before the worker got any trial.
        if name == PYTHON && !self.plan.listing.functions.is_empty() {
            return Ok(Vec::new());
        }
        let mut known = self.shipment.python.versions_of(name, self.plan);
        if known.is_empty() {
            let first =
                self.checked.first_seen.entry(name.into()).or_insert_with(|| version.to_owned());
            known.push((first.clone(), None));
        }
        match known.iter().find(|(expected, _)| is_same_version(name, expected, version)) {
            Some((_, record)) => Ok(Vec::from_iter(
                record
                    .iter()
                    .map(|path| self.places.input(InputKind::File, self.places.name_of(path))),
            )),
            None => Err(Rejection::WorkerDiffers(format!(
                "it has {name} {version} in place of {}",
                known[0].0
            ))),
        }
    }
}

pub fn lacks(name: &dyn std::fmt::Display) -> String {
    format!("it lacks {name}; a file is sent only if it is named by a relative path")
}
