//! Asks a Python interpreter which packages it has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::Deserialize;

#[derive(Default, Deserialize)]
pub struct InstalledPackages {
    /// The version of each package, and the file that lists the package's files, by its name.
    packages: BTreeMap<String, (String, Option<PathBuf>)>,
    /// The projects that `pip install -e` has installed.
    pub editable: Vec<PathBuf>,
}

impl InstalledPackages {
    /// Asks for the packages with these `names`, or for all if none is given. An interpreter that
    /// does not answer has no packages, not even `python`.
    pub fn of(python: &Path, names: &[&String]) -> Self {
        let mut command = Command::new(python);
        // In the user's folder, a `json.py` would hide Python's own.
        command.args(["-c", include_str!("trialgrid_installed.py")]).args(names).current_dir("/");
        let output =
            command.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
        let last_line = output.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
        serde_json::from_slice(last_line.unwrap_or_default()).unwrap_or_default()
    }

    pub fn version_of(&self, name: &str) -> Option<&str> {
        Some(&self.packages.get(name)?.0)
    }

    /// The folders in which the packages lie.
    pub fn folders(&self) -> BTreeSet<&Path> {
        self.packages
            .values()
            .filter_map(|(_, record)| record.as_ref()?.ancestors().nth(2))
            .collect()
    }

    /// A file that changes or goes whenever the package is installed anew.
    pub fn record_of(&self, name: &str) -> Option<&Path> {
        self.packages.get(name)?.1.as_deref()
    }
}

/// Whether the interpreter `python` can find the module `name` among what is installed.
pub fn has_module(python: &Path, name: &str) -> bool {
    let mut command = Command::new(python);
    command.args([
        "-c",
        "import importlib.util, sys; assert importlib.util.find_spec(sys.argv[1])",
        name,
    ]);
    command
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .is_ok_and(|output| output.status.success())
}
