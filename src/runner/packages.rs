//! Compares the Python packages that an experiment's trials have had with those of this machine.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use crate::experiment::Plan;
use crate::model::{InputFile, find_on_path, is_python_interpreter};
use crate::observed::PYTHON;
use crate::programs::{InstalledPackages, interpreter_of};
use crate::store::Versions;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageDifference {
    pub name: String,
    pub expected: String,
    /// It is `None` if the package is not installed.
    pub found: Option<String>,
}

impl fmt::Display for PackageDifference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, expected, found } = self;
        match found {
            Some(found) => write!(out, "{name} {found} in place of {expected}"),
            None => write!(out, "no {name} in place of {expected}"),
        }
    }
}

/// Whether two versions of the package `name` agree. Of Python, only the start may be known, as in
/// `3.11`.
pub fn is_same_version(name: &str, a: &str, b: &str) -> bool {
    a == b || name == PYTHON && a.split('.').zip(b.split('.')).all(|(a, b)| a == b)
}

/// The interpreter that the commands of `plan` most likely run.
pub fn python_of_commands(plan: &Plan) -> Option<PathBuf> {
    let programs = plan.inputs.iter().filter(|file| file.name.starts_with(InputFile::PROGRAM));
    let named = programs.map(|file| file.path.clone()).find(|path| is_python_interpreter(path));
    named.or_else(|| find_on_path("python3".as_ref()))
}

/// Asks the interpreters of the functions of `plan` for their packages. The `recorded` packages
/// that no function has are sought in the interpreter of its commands.
pub fn package_differences(plan: &Plan, recorded: &Versions) -> BTreeSet<PackageDifference> {
    let mut expected = BTreeMap::<PathBuf, Versions>::new();
    for function in plan.listing.functions.values() {
        let python = interpreter_of(function, function.python.as_deref(), &plan.listing.folder);
        expected.entry(python).or_default().extend(function.packages.clone());
    }
    let of_functions = plan.listing.packages();
    for (name, version) in recorded.iter().filter(|(name, _)| !of_functions.contains_key(*name)) {
        expected
            .entry(python_of_commands(plan).unwrap_or_default())
            .or_default()
            .insert(name.clone(), version.clone());
    }
    let mut differences = BTreeSet::new();
    for (python, versions) in expected {
        let installed = InstalledPackages::of(&python, &Vec::from_iter(versions.keys()));
        for (name, expected) in versions {
            let found = installed.version_of(&name).map(str::to_owned);
            if !found.as_ref().is_some_and(|found| is_same_version(&name, found, &expected)) {
                differences.insert(PackageDifference { name, expected, found });
            }
        }
    }
    differences
}
