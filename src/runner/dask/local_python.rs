//! The Python packages that an experiment has on this machine, and so must have on Dask's workers.
//! Each interpreter is asked once, and only when the answer is needed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crate::experiment::{Plan, SolverCell};
use crate::model::is_python;
use crate::observed::{Found, PackageFinder, imports_in_file};
use crate::programs::{InstalledPackages, has_module, interpreter_of};
use crate::runner::packages::python_of_commands;
use crate::store::Versions;

#[derive(Default)]
pub struct LocalPython {
    installed: HashMap<PathBuf, InstalledPackages>,
    /// Whether this machine has each module that a worker has missed.
    modules: HashMap<String, bool>,
}

fn interpreter_of_commands(plan: &Plan) -> Option<PathBuf> {
    python_of_commands(plan).filter(|_| plan.solvers().any(SolverCell::is_command))
}

/// The interpreters of the functions of `plan`, and then that of its commands.
fn interpreters(plan: &Plan) -> Vec<PathBuf> {
    let functions = plan.listing.functions.values();
    let of_functions = functions
        .map(|function| interpreter_of(function, function.python.as_deref(), &plan.listing.folder));
    of_functions.chain(interpreter_of_commands(plan)).collect()
}

impl LocalPython {
    fn packages(&mut self, python: PathBuf) -> &InstalledPackages {
        self.installed.entry(python).or_insert_with_key(|python| InstalledPackages::of(python, &[]))
    }

    /// Each version of the package `name` that an interpreter of `plan` has, with the file that
    /// lists its files.
    pub fn versions_of(&mut self, name: &str, plan: &Plan) -> Vec<(String, Option<PathBuf>)> {
        let version = |python| {
            let installed = self.packages(python);
            Some((
                installed.version_of(name)?.to_owned(),
                installed.record_of(name).map(Path::to_owned),
            ))
        };
        interpreters(plan).into_iter().filter_map(version).collect()
    }

    pub fn has_module(&mut self, name: &str, plan: &Plan) -> bool {
        let ask = || interpreters(plan).iter().any(|python| has_module(python, name));
        *self.modules.entry(name.to_owned()).or_insert_with(ask)
    }

    /// The folders from which the commands of `plan` import the package of their own `project`,
    /// after `pip install -e`. A worker lacks that package, or has another version of it.
    pub fn editable_folders(&mut self, plan: &Plan, project: &Path) -> Vec<PathBuf> {
        let Some(python) = interpreter_of_commands(plan) else { return Vec::new() };
        let is_own = |top: &&PathBuf| project.starts_with(top) || top.starts_with(project);
        let with_modules =
            |top: &PathBuf| Some(top.join("src")).filter(|src| src.is_dir()).unwrap_or(top.clone());
        self.packages(python).editable.iter().filter(is_own).map(with_modules).collect()
    }

    /// Follows the imports of the scripts that the commands of `plan` name through the
    /// `project_files`, and returns the packages that they lead to. For a function, planning does
    /// that.
    pub fn imported_by_commands<'p>(
        &mut self,
        plan: &'p Plan,
        project_files: &[&'p Path],
    ) -> Versions {
        let Some(python) = interpreter_of_commands(plan) else { return Versions::new() };
        let folders = self.packages(python).folders();
        let commands = plan.solvers().filter(|solver| solver.is_command());
        let scripts =
            commands.flat_map(|solver| solver.solver.files()).map(|file| file.path.as_path());
        let mut to_read =
            Vec::from_iter(BTreeSet::from_iter(scripts.filter(|path| is_python(path))));
        let (mut modules, mut finder, mut versions) =
            (BTreeSet::new(), PackageFinder::default(), Versions::new());
        while let Some(path) = to_read.pop() {
            let Found::File(stamp) = Found::at(path) else { continue };
            for module in
                imports_in_file(path, stamp).iter().filter(|&module| modules.insert(module.clone()))
            {
                let names = [format!("{module}.py"), format!("{module}/__init__.py")];
                let is_module = |file: &&&Path| names.iter().any(|name| file.ends_with(name));
                let own = Vec::from_iter(project_files.iter().filter(is_module));
                let places =
                    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
                let package = places
                    .filter(|path| own.is_empty() && path.exists())
                    .find_map(|path| finder.package_of(&path));
                versions.extend(package.map(|package| (*package).clone()));
                to_read.extend(own);
            }
        }
        versions
    }
}
