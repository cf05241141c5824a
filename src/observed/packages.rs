//! Finds the installed Python packages, with their versions, that the files of a trial belong to.
//!
//! A command does not say what it imports, but the files that it was seen to read do. Each
//! installed package has a folder `NAME-VERSION.dist-info`, whose `RECORD` lists its files.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The name under which the version of Python itself is listed among the packages.
pub const PYTHON: &str = "python";

/// A package's name, spelt as pip compares it, and its version.
pub type Package = Arc<(String, String)>;

/// Caches, for each `site-packages` folder, the package of each file in it.
#[derive(Default)]
pub struct PackageFinder(HashMap<PathBuf, HashMap<PathBuf, Package>>);

impl PackageFinder {
    /// Returns the package that the file at the absolute `path` belongs to. For a file of Python's
    /// own library that is Python, with a version such as `3.11`.
    pub fn package_of(&mut self, path: &Path) -> Option<Package> {
        let is_site =
            |folder: &&Path| folder.ends_with("site-packages") || folder.ends_with("dist-packages");
        let Some(site) = path.ancestors().skip(1).find(is_site) else {
            let minor =
                path.parent()?.iter().find_map(|part| part.to_str()?.strip_prefix("python3."))?;
            return Some(Arc::new((PYTHON.to_owned(), format!("3.{minor}"))));
        };
        let inner = path.strip_prefix(site).ok()?;
        // Python loads these at every start, whether the program uses their packages or not.
        let is_start_up_hook = inner.extension().is_some_and(|ending| ending == "pth")
            || inner.as_os_str().as_encoded_bytes().starts_with(b"_");
        let packages = self.0.entry(site.to_owned()).or_insert_with(|| packages_by_file(site));
        packages.get(inner).filter(|_| !is_start_up_hook).cloned()
    }
}

fn packages_by_file(site: &Path) -> HashMap<PathBuf, Package> {
    let mut by_file = HashMap::new();
    for folder in fs::read_dir(site).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let read = |name| fs::read_to_string(folder.join(name)).ok();
        let is_metadata = folder.extension().is_some_and(|ending| ending == "dist-info");
        let Some((metadata, record)) =
            is_metadata.then(|| read("METADATA").zip(read("RECORD"))).flatten()
        else {
            continue;
        };
        let field = |start| {
            metadata.lines().find_map(|line| line.strip_prefix(start)).unwrap_or_default().trim()
        };
        let package = Arc::new((
            field("Name:").to_lowercase().replace(['_', '.'], "-"),
            field("Version:").to_owned(),
        ));
        let files = record.lines().filter_map(|line| line.split(',').next());
        by_file.extend(files.map(|file| (PathBuf::from(file), package.clone())));
    }
    by_file
}
