//! The environment variables with which trials run on Dask's workers.
//!
//! A variable that the user's code names gets the value that it has here, as the results may depend
//! on it. A path is the exception: it belongs to its machine, unless it leads into the project. A
//! secret is sent only if the experiment has it or lists it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::messages::name_of_copy;
use crate::model::needs::THREAD_COUNT_VARIABLES;
use crate::secrets::{Secrets, is_secret_variable};

/// These bear on programs whose code does not name them.
const ALWAYS_SENT: [&str; 4] = ["LD_LIBRARY_PATH", "PATH", "PYTHONHASHSEED", "PYTHONPATH"];
/// A variable with one of these endings says where the machine has its software.
const OF_SOFTWARE: [&str; 4] = ["PATH", "PREFIX", "VIRTUAL_ENV", "_HOME"];

#[derive(Clone, PartialEq, Serialize)]
#[serde(tag = "rule", content = "value", rename_all = "snake_case")]
pub enum SentVariable {
    Set(String),
    /// It is removed, unless the worker has a path in it.
    Unset,
    /// It gets this path, unless the worker has a value.
    Default(String),
    /// It gets these folders, which are relative to the worker's directory. For a search path, the
    /// worker's own follow.
    Folders(Vec<String>),
}

#[derive(Default)]
pub struct SentEnvironment(pub BTreeMap<String, SentVariable>);

impl SentEnvironment {
    /// Adds what every experiment with code in the folder `project` needs, and its `secrets`.
    /// Python is to find modules in the folders `imported_from` too.
    pub fn add_usual(&mut self, project: &Path, imported_from: &[PathBuf], secrets: &Secrets) {
        // Dask sets these for its own sake, and they can change how sums are rounded.
        let names = ALWAYS_SENT.into_iter().chain(THREAD_COUNT_VARIABLES);
        names.for_each(|name| self.add(name, project, secrets));
        let mut folders = Vec::from_iter(
            imported_from.iter().map(|folder| name_of_copy(folder).display().to_string()),
        );
        match self.0.get_mut("PYTHONPATH") {
            _ if folders.is_empty() => {}
            Some(SentVariable::Folders(known)) => {
                folders.retain(|folder| !known.contains(folder));
                known.extend(folders);
            }
            _ => drop(self.0.insert("PYTHONPATH".to_owned(), SentVariable::Folders(folders))),
        }
        let values = secrets.variables_with_listed().into_iter();
        self.0.extend(values.map(|(name, value)| (name, SentVariable::Set(value))));
    }

    pub fn add(&mut self, name: &str, project: &Path, secrets: &Secrets) {
        if !self.0.contains_key(name) && !is_secret_variable(name, &secrets.listed) {
            self.0.insert(name.to_owned(), rule_for(name, project));
        }
    }
}

fn rule_for(name: &str, project: &Path) -> SentVariable {
    let is_of_software = OF_SOFTWARE.iter().any(|ending| name.ends_with(ending));
    let value = match std::env::var(name) {
        Ok(value)
            if value.starts_with('/') || ALWAYS_SENT.contains(&name) && name.ends_with("PATH") =>
        {
            value
        }
        Ok(value) => return SentVariable::Set(value),
        Err(_) => return SentVariable::Unset,
    };
    let in_project = |entry: &str| {
        let path = project.join(entry);
        let path = path.canonicalize().unwrap_or(path);
        (!entry.is_empty() && (path.starts_with(project) || !entry.starts_with('/')))
            .then(|| name_of_copy(&path).display().to_string())
    };
    match Vec::from_iter(value.split(':').filter_map(in_project)) {
        folders if folders.is_empty() && !is_of_software => SentVariable::Default(value),
        folders => SentVariable::Folders(folders),
    }
}
