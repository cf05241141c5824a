//! Finds the Python packages that an experiment's commands import, with their versions here, so that a
//! worker which lacks one is left out before it runs a trial. For a function, planning has found them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::model::is_python;
use crate::observed::{Found, PackageFinder, imports_in_file};
use crate::programs::InstalledPackages;
use crate::store::Versions;

/// Follows the imports of the `scripts` through the `project_files`, and returns the `installed`
/// packages that they lead to.
pub fn imported_by<'p>(
    scripts: impl Iterator<Item = &'p Path>,
    project_files: &[&'p Path],
    installed: &InstalledPackages,
) -> Versions {
    let mut to_read = Vec::from_iter(scripts.filter(|path| is_python(path)));
    let (mut modules, mut finder, mut versions) =
        (BTreeSet::new(), PackageFinder::default(), Versions::new());
    while let Some(path) = to_read.pop() {
        let Found::File(stamp) = Found::at(path) else { continue };
        for module in
            imports_in_file(path, stamp).iter().filter(|&module| modules.insert(module.clone()))
        {
            let names =
                [format!("{module}.py"), format!("{module}/__init__.py")].map(PathBuf::from);
            let is_module = |file: &&&Path| names.iter().any(|name| file.ends_with(name));
            let count = to_read.len();
            to_read.extend(project_files.iter().filter(is_module));
            let is_own = to_read.len() > count;
            let places = installed
                .folders()
                .into_iter()
                .flat_map(|folder| names.iter().map(|name| folder.join(name)));
            let package = places
                .filter(|path| !is_own && path.exists())
                .find_map(|path| finder.package_of(&path));
            // A script that starts sweeps imports trialgrid, which its trials do not need.
            versions.extend(
                package.map(|package| (*package).clone()).filter(|(name, _)| name != "trialgrid"),
            );
        }
    }
    versions
}
