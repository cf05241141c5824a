//! Decides which of the paths that a trial used are its inputs.
//!
//! After a trial of a user's program, the runner gives an [`InputSelection`] every path that the
//! program's processes touched. Out come the inputs, each with a digest, which are stored with the
//! trial; a change to any of them makes the trial run again. The rules leave out caches, the
//! trial's outputs and the failed lookups of a search path, since those would cause needless
//! reruns.
//!
//! In this file a `path` is absolute, and a `name` is the portable form in which a path is stored.
//! The project is the folder of the experiment file. A path is "looked at" if the trial asked about
//! it, as `stat` does, without opening it. A [`FileStamp`] is the metadata by which an edit of a
//! file is noticed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::places::{is_cache, is_installed, is_of_results, is_shared_library, is_temporary};
use super::variables;
use super::{
    CurrentInputs, Found, InputKind, ObservedInput, PathAccess, PathChange, digests, docstrings,
    imports, name_of_key,
};
use crate::model::{FileStamp, has_ending, is_python, is_python_interpreter};
use crate::secrets::is_secret_variable;

/// A project file counts as an input even if the trial only checked for it, unless it has no
/// extension or one of these. Such files are signals between processes, and do not affect a result.
const SIGNAL_EXTENSIONS: [&str; 9] =
    ["done", "flag", "lock", "log", "marker", "pid", "sock", "stop", "tmp"];

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

/// An input that changed while the trial ran, so that it is unknown which version the trial read.
pub struct UnstableInput {
    pub name: PathBuf,
    /// Only metadata is known to differ, as after `chmod` or a new hard link.
    pub is_only_touched: bool,
}

/// Collects the inputs of one trial, or of the start-up of a worker (a program that stays alive for
/// many trials).
pub struct InputSelection<'a> {
    current: &'a CurrentInputs,
    pub inputs: Vec<ObservedInput>,
    /// The inputs that changed while the trial ran.
    pub unsteady: Vec<UnstableInput>,
    /// The files that the trial read and then overwrote, which later trials will find changed.
    pub rewritten: Vec<PathBuf>,
    /// The environment variables that the trial's code names, until they are turned into inputs.
    variables: BTreeSet<String>,
}

impl<'a> InputSelection<'a> {
    pub fn new(current: &'a CurrentInputs) -> Self {
        let (inputs, unsteady, rewritten, variables) = Default::default();
        Self { current, inputs, unsteady, rewritten, variables }
    }

    /// Adds the inputs among `accesses`.
    ///
    /// `is_in_id` and `is_ignored` get a portable name, and say whether the trial's id already covers
    /// that file, and whether it is an output or the user has left it out. `is_changed_by_trials` gets a path, and says whether
    /// any trial of this run has changed it.
    pub fn add_accesses(
        &mut self,
        accesses: &[&PathAccess],
        is_in_id: impl Fn(&Path) -> bool,
        is_ignored: impl Fn(&Path) -> bool,
        is_changed_by_trials: impl Fn(&Path) -> bool,
    ) {
        let (mut listings, mut imported) = (Vec::new(), BTreeSet::new());
        let (mut modules, mut uses_docstrings) = (Vec::new(), false);
        // A path that the trial changed without having read it first is an output.
        for access in
            accesses.iter().filter(|access| access.is_read_first || access.change.is_none())
        {
            let (path, name) = (access.path(), self.current.name_of(access.path()));
            if is_cache(&name) {
                continue;
            } else if let Found::File(stamp) = access.found
                && access.is_read
            {
                self.add_variables_of(path, stamp, access.is_run);
                self.add_search_on_path(access);
                if is_python(path) && !is_installed(path) {
                    imported.extend(imports::in_file(path, stamp).iter().cloned());
                    uses_docstrings |= docstrings::are_used_by(path, stamp);
                    modules.extend(self.is_in_project(&name).then(|| name.clone()));
                }
            }
            let is_unchanged_in_project =
                || self.is_in_project(&name) && !is_changed_by_trials(path);
            let is_followed_link =
                access.is_resolved && path.is_symlink() && is_unchanged_in_project();
            let is_looked_at =
                !access.is_read && counts_if_looked_at(path) && is_unchanged_in_project();
            self.inputs
                .extend(is_followed_link.then(|| self.current.input(InputKind::Link, &name)));
            match access.found {
                _ if is_in_id(&name) || is_ignored(&name) => {}
                Found::File(stamp) if access.is_read => self.add_file(access, name, stamp),
                Found::File(_) if is_looked_at => {
                    self.inputs.push(self.current.input(InputKind::Status, name))
                }
                Found::Nothing if !is_changed_by_trials(path) => self.add_missing(access, name),
                Found::Folder(stamp) if access.is_read => {
                    listings.push((access, name, stamp));
                }
                _ => {}
            }
        }
        for name in modules.into_iter().filter(|name| uses_docstrings && !is_ignored(name)) {
            self.inputs.push(self.current.input(InputKind::Docstrings, name));
        }
        // Folder listings come last, because they need the imports of all files.
        for (access, name, stamp) in listings {
            let folder = access.path();
            if is_installed(folder) {
                if folder.ends_with("site-packages") || folder.ends_with("dist-packages") {
                    self.add_missing_modules(&name, &imported);
                }
            } else if is_of_results(folder) && !is_of_results(&self.current.folder) {
                // The run itself changes results directories, so listing one is not an input.
            } else if folder.ends_with(".trialgrid") {
                // The Python package adds a module there for each function and each object.
            } else if !is_changed_by_trials(folder) && self.holds_only_data(access, accesses) {
                self.add_whole_listing(folder, name, stamp);
            } else {
                self.add_missing_modules(&name, &imported);
                self.add_matches(access, &name, accesses);
            }
        }
    }

    fn is_in_project(&self, name: &Path) -> bool {
        self.current.path_of(name).starts_with(&self.current.folder) && !is_installed(name)
    }

    /// Records that `folder`, which Python may have searched, has no file for the `imported`
    /// modules. Such a file, if added later, could shadow the module that was used.
    fn add_missing_modules(&mut self, folder: &Path, imported: &BTreeSet<String>) {
        let folder = folder.strip_prefix(".").unwrap_or(folder);
        let names = imported
            .iter()
            .flat_map(|module| [format!("{module}.py"), format!("{module}/__init__.py")]);
        for name in names.map(|name| folder.join(name)) {
            if Found::at(&self.current.path_of(&name)) == Found::Nothing {
                self.inputs.push(ObservedInput::missing_file(name));
            }
        }
    }

    /// Adds a file that the trial read, and checks that it has not changed since it had the stamp
    /// `before`.
    fn add_file(&mut self, access: &PathAccess, name: PathBuf, before: FileStamp) {
        let is_saved_as_it_was = |now| {
            access.digest_before_change.is_some()
                && access.digest_before_change == digests::of_file(access.path(), now).0
        };
        match Found::at(access.path()) {
            Found::File(now) if now.is_only_touched_since(before) || is_saved_as_it_was(now) => {
                let (digest, stamp) = digests::of_file(access.path(), now);
                // The file may also have changed while its digest was computed.
                let is_stable = Found::at(access.path()) == Found::File(now);
                let is_touched_by_others = now != before && access.change.is_none();
                if !is_stable || is_touched_by_others {
                    self.unsteady
                        .push(UnstableInput { name: name.clone(), is_only_touched: is_stable });
                }
                self.inputs.push(ObservedInput {
                    kind: InputKind::File,
                    name: name.into(),
                    digest,
                    stamp,
                });
            }
            Found::File(_) if access.change == Some(PathChange::Overwritten) => {
                self.rewritten.push(name);
            }
            // The trial itself removed the file, or changed it in a way that programs can share, as
            // with a database. Such a file is not an input.
            _ if access.change.is_some() => {}
            // Something else changed or removed the file while the trial ran.
            _ => self.unsteady.push(UnstableInput { name, is_only_touched: false }),
        }
    }

    /// Records that a file was absent, since a result may depend on that, as with optional
    /// settings. Most misses are only steps of a search for a program, a library or a module, and
    /// are skipped.
    fn add_missing(&mut self, access: &PathAccess, name: PathBuf) {
        let path = access.path();
        let is_in_project = self.is_in_project(&name);
        let is_step_of_search = access.is_run || is_installed(path) || is_shared_library(path);
        // A failed attempt to open a file counts anywhere but in temporary folders outside the
        // project. A mere check for a file counts only in the project.
        let counts = match access.is_read {
            true => is_in_project || !is_temporary(path),
            false => is_in_project && counts_if_looked_at(path),
        };
        if !counts || is_step_of_search {
            return self.ask_client(InputKind::Status, path, is_step_of_search);
        } else if Found::at(path) != Found::Nothing {
            // The file has appeared since the trial missed it.
            self.unsteady.push(UnstableInput { name: name.clone(), is_only_touched: false });
        }
        self.inputs.push(ObservedInput::missing_file(name));
    }

    /// On a worker of a cluster, adds an input without a digest that the client checks and does not
    /// record: whether it has a file which is missing here, or further names in a folder.
    fn ask_client(&mut self, kind: InputKind, path: &Path, only_among_copies: bool) {
        let copies = self.current.partial_copy.as_ref();
        if copies.is_some_and(|copies| !only_among_copies || path.starts_with(copies)) {
            self.inputs.push(ObservedInput {
                kind,
                ..ObservedInput::missing_file(self.current.name_of(path))
            });
        }
    }

    /// Records how a program or a shared library was found. With another PATH, as in another
    /// virtual environment, the same name runs another program, and LD_LIBRARY_PATH does the same
    /// for libraries.
    fn add_search_on_path(&mut self, access: &PathAccess) {
        if is_shared_library(access.path()) {
            let search_path = std::env::var_os(LIBRARY_PATH).unwrap_or_default();
            let holds_library =
                |folder: PathBuf| access.path().parent() == Some(&self.current.folder.join(folder));
            if !search_path.is_empty() && std::env::split_paths(&search_path).any(holds_library) {
                self.variables.insert(LIBRARY_PATH.to_owned());
            }
        }
        let Some(program) = access.path().file_name().filter(|_| access.is_run) else { return };
        if self.current.program_on_path(program).is_some_and(|found| found == access.path()) {
            self.inputs.push(self.current.input(InputKind::Program, program));
        }
    }

    /// Whether every name in the listed folder may matter to the trial. That is not assumed for the
    /// project's folder and those above it, for `/tmp` and the like, or for a folder with Python
    /// modules or with a program that the trial runs, since those hold much that no trial uses.
    /// Python's imports list such folders by absolute paths, so one does count if the trial listed
    /// it by a relative path.
    fn holds_only_data(&self, listing: &PathAccess, accesses: &[&PathAccess]) -> bool {
        let folder = listing.path();
        let is_module = |entry: std::fs::DirEntry| {
            let path = entry.path();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            is_python(&path) || is_folder && path.join("__init__.py").exists()
        };
        let is_above_project = self.current.folder.starts_with(folder);
        let is_temporary_root = is_temporary(folder) && !folder.parent().is_some_and(is_temporary);
        let has_modules =
            || std::fs::read_dir(folder).into_iter().flatten().flatten().any(is_module);
        let has_program = || {
            accesses.iter().any(|access| access.is_run && access.path().parent() == Some(folder))
        };
        !is_above_project
            && !is_temporary_root
            && (listing.is_listed_by_relative_path || !has_program() && !has_modules())
    }

    /// Adds all names in `folder` as one input. `before` is the folder's stamp at its first use.
    fn add_whole_listing(&mut self, folder: &Path, name: PathBuf, before: FileStamp) {
        self.inputs.push(self.current.input(InputKind::Listing, &name));
        if Found::at(folder) != Found::Folder(before) {
            // A new hidden file changes the stamp too but is not part of the listing, so the
            // listing itself may be unchanged.
            self.unsteady.push(UnstableInput { name, is_only_touched: true });
        }
    }

    /// Adds the listing of a folder that holds more than data. Only the files count whose extension
    /// the trial went on to read there, and the list of subfolders if it read data inside them and
    /// changed nothing there.
    fn add_matches(&mut self, listing: &PathAccess, name: &Path, accesses: &[&PathAccess]) {
        // Python's imports list each folder once, by its absolute path. Such a listing does not
        // show that the program's own code cares which files there are.
        if !listing.is_listed_by_relative_path && !listing.is_listed_again {
            return;
        }
        let folder = listing.path();
        self.ask_client(InputKind::Listing, folder, true);
        let in_subfolders = || {
            let is_in_subfolder = |access: &&&PathAccess| {
                access.path().strip_prefix(folder).is_ok_and(|rest| rest.iter().count() > 1)
            };
            accesses
                .iter()
                .filter(is_in_subfolder)
                .filter(|access| !self.current.is_cache(access.path()))
        };
        let reads_data_in_subfolders = in_subfolders().any(|access| {
            access.is_read && !is_python(access.path()) && !is_installed(access.path())
        });
        if listing.is_listed_by_relative_path
            && reads_data_in_subfolders
            && in_subfolders().all(|access| access.change.is_none())
        {
            self.inputs.push(self.current.input(InputKind::Subfolders, name));
        }
        let directly_inside =
            || accesses.iter().copied().filter(|access| access.path().parent() == Some(folder));
        let is_data = |access: &&PathAccess| {
            let is_code =
                access.is_run || is_python(access.path()) || is_shared_library(access.path());
            access.is_read && matches!(access.found, Found::File(_)) && !is_code
        };
        let extensions_read: BTreeSet<&OsStr> =
            directly_inside().filter(is_data).filter_map(extension_of).collect();
        let extensions_written = directly_inside()
            .filter(|access| access.change.is_some())
            .filter_map(extension_of)
            .collect();
        // If the trial also writes files with an extension, its own outputs would change their
        // list.
        for extension in extensions_read.difference(&extensions_written) {
            let pattern = name.join("*").with_extension(extension);
            self.inputs.push(self.current.input(InputKind::Matches, pattern));
        }
    }

    /// Notes the environment variables that a file names, if it is the user's own code or settings.
    pub fn add_variables_of(&mut self, path: &Path, stamp: FileStamp, is_run: bool) {
        let is_of_distribution = ["/usr/bin", "/usr/lib", "/usr/share", "/bin", "/etc"]
            .iter()
            .any(|folder| path.starts_with(folder));
        if is_python_interpreter(path) && is_run {
            // PYTHONPATH decides which modules Python finds. The interpreter is not searched for
            // other variables.
            self.variables.insert("PYTHONPATH".to_owned());
        } else if !is_of_distribution && !is_installed(path) {
            self.variables.extend(variables::in_file(path, stamp, is_run).iter().cloned());
        }
    }

    /// Notes the environment variables that a command line names.
    pub fn add_variables_in(&mut self, command: &str) {
        self.variables.extend(variables::in_code(command.as_bytes()));
    }

    /// Adds the instance's name as an input if the trial read files that are named after the
    /// instance's file or lie beside it. The instance's `key` is a hash that covers its content but
    /// not its name, and would miss that dependency.
    pub fn add_name_of_instance(&mut self, key: u64, instance: &Path) {
        let stem = instance.file_stem().unwrap_or_default().to_string_lossy();
        let folder = instance.parent().filter(|folder| !folder.as_os_str().is_empty());
        let is_companion = |input: &ObservedInput| {
            let name = Path::new(&input.name);
            let is_named_after = name.iter().any(|part| part.to_string_lossy().starts_with(&*stem));
            let is_beside = folder.is_some_and(|folder| name.starts_with(folder));
            let is_data =
                input.kind == InputKind::File && !is_installed(name) && !name.is_absolute();
            is_data && (is_named_after || is_beside)
        };
        if self.inputs.iter().any(is_companion) {
            self.inputs.push(self.current.input(InputKind::InstanceName, name_of_key(key)));
        }
    }

    /// Turns the noted variables into inputs, except for secrets and for those that the solver sets
    /// itself.
    pub fn finish_variables(&mut self, is_set_by_solver: impl Fn(&str) -> bool) {
        let mut named = std::mem::take(&mut self.variables);
        named.extend(Vec::from_iter(named.iter().flat_map(|name| variables::starting_with(name))));
        for variable in named {
            if !is_set_by_solver(&variable)
                && !is_secret_variable(&variable, &self.current.secret_names)
            {
                self.inputs.push(self.current.input(InputKind::Variable, variable));
            }
        }
    }
}

fn counts_if_looked_at(path: &Path) -> bool {
    path.extension().is_some() && !has_ending(path, &SIGNAL_EXTENSIONS)
}

fn extension_of(access: &PathAccess) -> Option<&OsStr> {
    access.path().extension()
}
