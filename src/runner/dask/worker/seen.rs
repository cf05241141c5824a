//! Describes what the trials on a Dask worker have read, in a form that does not depend on where
//! the worker has its files. A package's thousand files become its name and version, and what
//! belongs to the machine's system is left out.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::experiments::Experiment;
use super::tools::may_differ;
use crate::model::find_on_path;
use crate::observed::{
    InputKind, InputSet, ObservedInput, PackageFinder, WriteLog, is_in_environment, is_installed,
    is_shared_library, to_portable,
};
use crate::runner::dask::messages::{FILES, Reply, SeenInput, SeenSet};

/// What lies here is the system's, and no data of an experiment.
const SYSTEM_FOLDERS: [&str; 10] =
    ["/bin", "/etc", "/gnu", "/lib", "/lib64", "/nix", "/run", "/sbin", "/usr", "/var"];

pub struct InputDescriber {
    /// The folder with the copies of the user's files.
    copies: PathBuf,
    packages: PackageFinder,
    /// The sets that were described before, by their ids.
    known: HashMap<u64, SeenSet>,
}

impl InputDescriber {
    pub fn new(directory: &Path) -> Self {
        Self {
            copies: directory.join(FILES),
            packages: PackageFinder::default(),
            known: HashMap::new(),
        }
    }

    /// Adds `sets` with their ancestors to `reply`.
    pub fn describe(
        &mut self,
        sets: &[Arc<InputSet>],
        experiment: &Experiment<'_>,
        changes: &WriteLog,
        reply: &mut Reply,
    ) {
        let mut added = HashSet::new();
        for set in sets {
            let is_mark = set
                .inputs
                .iter()
                .any(|input| matches!(input.kind, InputKind::KeepsState | InputKind::Varies));
            reply.marks.extend(is_mark.then_some(set.id));
            for set in set.lineage().take_while(|set| added.insert(set.id)) {
                if !self.known.contains_key(&set.id) {
                    let inputs =
                        set.inputs.iter().filter_map(|input| self.seen(input, experiment, changes));
                    let inputs = BTreeSet::from_iter(inputs).into_iter().collect();
                    let parent = set.parent.as_ref().map(|parent| parent.id);
                    self.known.insert(set.id, SeenSet { id: set.id, parent, inputs });
                }
                reply.input_sets.push(self.known[&set.id].clone());
            }
        }
    }

    fn seen(
        &mut self,
        input: &ObservedInput,
        experiment: &Experiment<'_>,
        changes: &WriteLog,
    ) -> Option<SeenInput> {
        let (&ObservedInput { kind, digest, .. }, name, places) =
            (input, input.name.clone(), &experiment.places);
        if kind == InputKind::Program {
            let must_agree = |path: &PathBuf| {
                !path.starts_with(&self.copies) && !may_differ(path, &experiment.plan)
            };
            let file = find_on_path(Path::new(&name)).filter(must_agree);
            let digest = file.and_then(|path| places.input(InputKind::File, path).digest);
            return Some(SeenInput::Program { name, digest });
        } else if !kind.is_path() {
            return Some(SeenInput::Other { kind, name, digest });
        }
        let path = places.path_of(&name);
        // The client cannot have what trials have written here, nor the links to files not sent.
        if kind == InputKind::Link
            || places.place_of(input).is_some_and(|place| changes.has_change_of(&place))
                && !kind.is_list()
        {
            None
        } else if let Ok(original) = path.strip_prefix(&self.copies) {
            Some(SeenInput::Copied { kind, path: Path::new("/").join(original).into(), digest })
        } else if is_installed(&path) {
            let (name, version) = (*digest.and_then(|_| self.packages.package_of(&path))?).clone();
            Some(SeenInput::Package { name, version })
        } else {
            let name = to_portable(&path, Path::new("/"));
            let name = if name.starts_with("~") { name } else { path.clone() };
            self.is_data(&path, &name).then(|| SeenInput::Outside {
                kind,
                name: name.into(),
                digest,
            })
        }
    }

    /// Whether the file at `path`, whose portable form is `name`, may be data of the experiment.
    fn is_data(&self, path: &Path, name: &Path) -> bool {
        let is_hidden = name.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let is_on_path = path.file_name().and_then(|name| find_on_path(Path::new(name))).as_deref()
            == Some(path);
        let is_around_copies = self.copies.starts_with(path);
        // Libraries look for optional software such as /opt/rocm, which is no data either.
        !(is_hidden
            || is_on_path
            || is_around_copies
            || (path.starts_with("/opt") && path.extension().is_none())
            || is_shared_library(path)
            || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))
            || is_in_environment(path, &self.copies))
    }
}
