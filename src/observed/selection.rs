//! Decides which of the paths that a trial has used are its inputs.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::places::{is_cache, is_installed, is_shared_library, is_temporary};
use super::variables::{self, ENDINGS_OF_SETTINGS, has_ending};
use super::{Access, Change, Found, Input, Kind, Present, digests, name_of_key};
use crate::model::{Stamp, is_python};
use crate::secrets::is_secret_variable;

/// A missing file counts as an input if a trial has tried to open it. If the trial has only asked
/// whether it exists, it must be one of the project's, with an ending of settings or one of these.
const ENDINGS_OF_DATA: [&str; 8] = ["csv", "dat", "npy", "npz", "parquet", "pkl", "pt", "txt"];

/// An input that was changed while the trial ran, so that it is not known which version it read.
pub struct Unsteady {
    pub name: PathBuf,
    /// New permissions or a new link would explain all that differs.
    pub is_only_touched: bool,
}

/// The inputs of one trial, or of the start of a worker, as they are gathered.
pub struct Selection<'a> {
    present: &'a Present,
    pub inputs: Vec<Input>,
    pub unsteady: Vec<Unsteady>,
    /// The files that it has read and then overwritten, which later trials find changed.
    pub rewritten: Vec<PathBuf>,
    variables: BTreeSet<String>,
}

impl<'a> Selection<'a> {
    pub fn new(present: &'a Present) -> Self {
        let (inputs, unsteady, rewritten, variables) = Default::default();
        Self { present, inputs, unsteady, rewritten, variables }
    }

    /// Adds the inputs among `accesses`. `is_left_out` gets a portable name, and says whether the
    /// trial's id covers that file, or it is known to be an output. `is_changed_by_trials` gets a
    /// path, and says whether any trial of this run has changed it.
    pub fn add_accesses(
        &mut self,
        accesses: &[&Access],
        is_left_out: impl Fn(&Path) -> bool,
        is_changed_by_trials: impl Fn(&Path) -> bool,
    ) {
        let mut listings = Vec::new();
        for access in accesses.iter().filter(|own| own.is_read_first || own.change.is_none()) {
            let (path, name) = (access.path(), self.present.name_of(access.path()));
            if is_cache(&name) {
                continue;
            } else if let Found::File(stamp) = access.found {
                self.add_variables_of(path, stamp, access.is_run);
                self.add_search_on_path(access);
            }
            match access.found {
                _ if is_left_out(&name) => {}
                Found::File(stamp) if access.is_read => self.add_file(access, name, stamp),
                Found::Nothing if !is_changed_by_trials(path) => self.add_missing(access, name),
                Found::Folder(stamp) if access.is_read && !is_installed(path) => {
                    listings.push((access, name, stamp));
                }
                _ => {}
            }
        }
        for (access, name, stamp) in listings {
            if !is_changed_by_trials(access.path()) && self.holds_only_data(access.path()) {
                self.add_whole_listing(access.path(), name, stamp);
            } else if access.is_listed_on_purpose {
                self.add_matches(access.path(), &name, accesses);
            }
        }
    }

    fn add_file(&mut self, access: &Access, name: PathBuf, before: Stamp) {
        match Found::at(access.path()) {
            Found::File(now) if now.is_only_touched_since(before) => {
                let (digest, stamp) = digests::of_file(access.path(), now);
                // The file may also have changed while its digest was worked out.
                let is_steady = Found::at(access.path()) == Found::File(now);
                if !is_steady || now != before && access.change.is_none() {
                    self.unsteady.push(Unsteady { name: name.clone(), is_only_touched: is_steady });
                }
                self.inputs.push(Input { kind: Kind::File, name: name.into(), digest, stamp });
            }
            Found::File(_) if access.change == Some(Change::Overwritten) => {
                self.rewritten.push(name);
            }
            _ if access.change.is_some() => {}
            _ => self.unsteady.push(Unsteady { name, is_only_touched: false }),
        }
    }

    /// A result may depend on a file's being absent, as that of optional settings. Most misses are
    /// only steps of a search for a program, a library or a module.
    fn add_missing(&mut self, access: &Access, name: PathBuf) {
        let path = access.path();
        let is_in_project = self.present.path_of(&name).starts_with(&self.present.folder);
        let is_of_search = access.is_run || is_installed(path) || is_shared_library(path);
        let counts = match access.is_read {
            true => is_in_project || !is_temporary(path),
            false => {
                is_in_project
                    && (has_ending(path, &ENDINGS_OF_SETTINGS)
                        || has_ending(path, &ENDINGS_OF_DATA))
            }
        };
        if !counts || is_of_search {
            return;
        } else if Found::at(path) != Found::Nothing {
            self.unsteady.push(Unsteady { name: name.clone(), is_only_touched: false });
        }
        self.inputs.push(Input { kind: Kind::File, name: name.into(), digest: None, stamp: 0 });
    }

    /// With another PATH, as in another virtual environment, the same name runs another program.
    fn add_search_on_path(&mut self, access: &Access) {
        let Some(name) = access.path().file_name().filter(|_| access.is_run) else { return };
        if self.present.program_on_path(name).is_some_and(|found| found == access.path()) {
            self.inputs.push(self.present.input(Kind::Program, name));
        }
    }

    /// Whether every name in `folder` may matter. Beside an experiment file or Python modules, people
    /// keep much that no trial uses.
    fn holds_only_data(&self, folder: &Path) -> bool {
        let is_module = |entry: std::fs::DirEntry| {
            let path = entry.path();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            is_python(&path) || is_folder && path.join("__init__.py").exists()
        };
        let is_above_project = self.present.folder.starts_with(folder);
        let is_temporary_root = is_temporary(folder) && !folder.parent().is_some_and(is_temporary);
        !is_above_project
            && !is_temporary_root
            && std::fs::read_dir(folder).is_ok_and(|entries| !entries.flatten().any(is_module))
    }

    fn add_whole_listing(&mut self, folder: &Path, name: PathBuf, before: Stamp) {
        self.inputs.push(self.present.input(Kind::Listing, &name));
        if Found::at(folder) != Found::Folder(before) {
            // Hidden files change the folder too, and do not count.
            self.unsteady.push(Unsteady { name, is_only_touched: true });
        }
    }

    /// In any other folder, only the kinds of file count that the trial has gone on to read there.
    fn add_matches(&mut self, folder: &Path, name: &Path, accesses: &[&Access]) {
        let inside = || accesses.iter().copied().filter(|own| own.path().parent() == Some(folder));
        let is_data = |own: &&Access| {
            let is_code = own.is_run || is_python(own.path()) || is_shared_library(own.path());
            own.is_read && matches!(own.found, Found::File(_)) && !is_code
        };
        let read: BTreeSet<&OsStr> = inside().filter(is_data).filter_map(ending_of).collect();
        let written = inside().filter(|own| own.change.is_some()).filter_map(ending_of).collect();
        for ending in read.difference(&written) {
            let pattern = name.join("*").with_extension(ending);
            self.inputs.push(self.present.input(Kind::Matches, pattern));
        }
    }

    /// Adds the variables that a file names, if it is the user's own code.
    pub fn add_variables_of(&mut self, path: &Path, stamp: Stamp, is_run: bool) {
        let is_distributed = ["/usr/bin", "/usr/lib", "/usr/share", "/bin", "/etc"]
            .iter()
            .any(|folder| path.starts_with(folder));
        let is_interpreter = !is_python(path)
            && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"));
        if is_interpreter && is_run {
            // It decides which modules are found, and the others are not looked at.
            self.variables.insert("PYTHONPATH".to_owned());
        } else if !is_distributed && !is_installed(path) {
            self.variables.extend(variables::in_file(path, stamp, is_run).iter().cloned());
        }
    }

    pub fn add_variables_in(&mut self, command: &str) {
        self.variables.extend(variables::in_code(command.as_bytes()));
    }

    /// An instance's id covers its content alone. A trial that also reads files which are named
    /// after it, or lie beside it, depends on its name.
    pub fn add_name_of_instance(&mut self, key: u64, instance: &Path) {
        let stem = instance.file_stem().unwrap_or_default().to_string_lossy();
        let folder = instance.parent().filter(|folder| !folder.as_os_str().is_empty());
        let is_companion = |input: &Input| {
            let name = Path::new(&input.name);
            let is_named_after = name.iter().any(|part| part.to_string_lossy().starts_with(&*stem));
            let is_beside = folder.is_some_and(|folder| name.starts_with(folder));
            let is_data = input.kind == Kind::File && !is_installed(name) && !name.is_absolute();
            is_data && (is_named_after || is_beside)
        };
        if self.inputs.iter().any(is_companion) {
            self.inputs.push(self.present.input(Kind::InstanceName, name_of_key(key)));
        }
    }

    /// Turns the variables into inputs, but for secrets and those that the solver `sets` itself.
    pub fn settle_variables(&mut self, sets: impl Fn(&str) -> bool) {
        for name in std::mem::take(&mut self.variables) {
            if !sets(&name) && !is_secret_variable(&name, &self.present.secret_names) {
                self.inputs.push(self.present.input(Kind::Variable, name));
            }
        }
    }
}

fn ending_of(access: &Access) -> Option<&OsStr> {
    access.path().extension()
}
