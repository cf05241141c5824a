//! Chooses the files of the user's project that go into an archive: the experiment, what its trials
//! have used, and what is needed to build or install that.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::contents::{Omission, Role};
use super::packer::{Packer, UsersFile};
use super::{PROJECT, ResultsPart};
use crate::error::Result;
use crate::experiment::{self, InputListing};
use crate::model::checkout::BUILD;
use crate::model::{InputFile, has_ending_of_product, is_executable};
use crate::observed::{CurrentInputs, entries_of_project, is_shared_library};
use crate::secrets::FileSyntax;
use crate::sorting::StableSort;
use crate::store::{LARGEST_SOURCE, UsedFile, syntax_of, used_files};
use crate::sweep::RACE;

/// The files that say how to build a project or to install what it needs.
const RECIPES: [&str; 14] = [
    "CMakeLists.txt",
    "Cargo.lock",
    "Cargo.toml",
    "Makefile",
    "Project.toml",
    "environment.yml",
    "go.mod",
    "go.sum",
    "makefile",
    "meson.build",
    "pom.xml",
    "pyproject.toml",
    "requirements.txt",
    "uv.lock",
];

pub struct Project {
    /// The experiment's folder in the archive. It lies as deep as the paths with `..` require.
    pub folder: PathBuf,
    places: CurrentInputs,
    /// The files and folders, by their names.
    files: BTreeMap<PathBuf, UsedFile>,
}

impl Project {
    pub fn of(parts: &[ResultsPart<'_>]) -> Self {
        let places = parts[0].index.plan.current_inputs();
        let used = parts.iter().flat_map(|part| used_files(part.index.plan, &part.index, &places));
        let mut files = BTreeMap::from_iter(used.map(|file| (file.name.clone(), file)));
        // A trial that has listed a folder depends on all that is there.
        let lists = parts
            .iter()
            .flat_map(|part| part.index.observed_inputs())
            .filter(|input| input.is_of_project());
        let listed = lists.flat_map(|input| places.entries_of(input));
        for path in listed.chain(recipes(parts, &files, &places.folder)) {
            let file = UsedFile::unread(path, &places);
            files.entry(file.name.clone()).or_insert(file);
        }
        let steps_up = |name: &PathBuf| name.iter().take_while(|part| *part == "..").count();
        let depth = files.keys().map(steps_up).max().unwrap_or(0);
        let outer = places.folder.ancestors().nth(depth).unwrap_or(Path::new("/"));
        let inner = places.folder.strip_prefix(outer).unwrap_or(Path::new(""));
        // The recipes of a package lie at the top of the project.
        for folder in places
            .folder
            .ancestors()
            .skip(1)
            .take(depth)
            .filter(|_| parts[0].index.plan.has_commands())
        {
            let recipes =
                RECIPES.iter().map(|name| folder.join(name)).filter(|path| path.is_file());
            for file in
                recipes.map(|path| UsedFile::unread(path, &places)).filter(UsedFile::is_in_project)
            {
                files.entry(file.name.clone()).or_insert(file);
            }
        }
        Self { folder: Path::new(PROJECT).iter().chain(inner).collect(), places, files }
    }

    /// The folders that hold the project's Python packages, from the experiment's folder. Commands
    /// may have found those through `pip install -e`, which would not lead into the archive.
    fn folders_of_packages(&self) -> BTreeSet<String> {
        let is_package = |folder: &Path| self.files.contains_key(&folder.join("__init__.py"));
        let packages = self
            .files
            .values()
            .filter(|file| file.is_in_project() && file.name.ends_with("__init__.py"));
        let holders = packages
            .filter_map(|file| file.name.ancestors().skip(1).find(|folder| !is_package(folder)));
        holders.filter(|folder| *folder != "").map(|folder| folder.display().to_string()).collect()
    }

    /// The `listing` of a stored experiment as the archive has it.
    pub fn listing(&self, listing: &InputListing) -> InputListing {
        let packed_packages = self.folders_of_packages().into_iter().collect();
        InputListing { packed_packages, ..listing.clone() }
    }

    fn name_in_archive(&self, file: &UsedFile) -> Option<PathBuf> {
        let mut name = self.folder.clone();
        for part in file.name.components() {
            match part {
                Component::ParentDir => drop(name.pop()),
                Component::Normal(part) => name.push(part),
                _ => {}
            }
        }
        (file.is_in_project() && name.starts_with(PROJECT)).then_some(name)
    }

    pub fn pack(&self, parts: &[ResultsPart<'_>], packer: &mut Packer<'_>) -> Result<()> {
        // A tuning's own experiment is that of its search.
        let original = parts.iter().find(|part| part.name == RACE).unwrap_or(&parts[0]);
        let stored = &original.manifest.experiment;
        let experiment_file =
            self.folder.join(Path::new(&stored.file).file_name().unwrap_or_default());
        let text = experiment::standalone(&stored.text, &stored.listing, Path::new("."));
        packer.add(&experiment_file, Role::Experiment, text.as_bytes())?;

        // A secret in the code may also be in the program that was compiled from it.
        for file in self.files.values().filter(|file| role_of(file) == Role::Code) {
            packer
                .learn_secrets(&content_of(file, parts).unwrap_or_default(), syntax_of(&file.path));
        }
        // Programs come first, as nothing runs without them. Code comes last, so that `make` finds
        // it to be newer than they are.
        let size = |file: &UsedFile| file.path.metadata().map_or(0, |found| found.len());
        let mut files =
            Vec::from_iter(self.files.values().map(|file| (role_of(file), size(file), file)));
        files.stable_sort_by_key(|&(role, size, _)| {
            (role, if role == Role::Code { 0 } else { size })
        });
        for (role, size, file) in files {
            let planned = file
                .planned
                .as_ref()
                .map(|planned| planned.name.trim_start_matches(InputFile::PROGRAM));
            match self.name_in_archive(file) {
                // The libraries of an interpreter would only lengthen the list.
                None if is_shared_library(&file.path) => {}
                None if role == Role::Program => packer.leave_out(&file.name, Omission::Installed),
                _ if file.is_credential(&self.places) => {
                    packer.leave_out(&file.name, Omission::Secret)
                }
                None => packer.leave_out(&file.name, Omission::Outside),
                Some(name) if name == experiment_file => {}
                Some(name) if file.path.is_dir() => packer.add_folder(&name)?,
                Some(name) => {
                    let whole_path = planned.filter(|spelt| spelt.starts_with('/'));
                    packer
                        .contents
                        .named_by_whole_path
                        .extend(whole_path.map(|_| file.name.clone()));
                    let (syntax, is_executable) =
                        (syntax_of(&file.path), is_executable(&file.path) || is_program(file));
                    let offered =
                        UsersFile { name: &name, shown: &file.name, role, syntax, is_executable };
                    packer.offer(&offered, size, || content_of(file, parts))?;
                }
            }
        }
        Ok(())
    }
}

fn is_program(file: &UsedFile) -> bool {
    file.planned.as_ref().is_some_and(|planned| planned.name.starts_with(InputFile::PROGRAM))
}

fn role_of(file: &UsedFile) -> Role {
    let is_small = !file.path.metadata().is_ok_and(|found| found.len() > LARGEST_SOURCE);
    let is_source =
        syntax_of(&file.path) != FileSyntax::Data || is_recipe(&file.path) || file.is_generated();
    let is_instance = file.planned.as_ref().is_some_and(|planned| planned.kept);
    let may_run =
        is_executable(&file.path) && (file.path.extension().is_none() || !file.is_in_project());
    if is_source && is_small && !is_instance && file.is_in_project() {
        Role::Code
    } else if is_program(file) || may_run || has_ending_of_product(&file.path) {
        Role::Program
    } else {
        Role::Data
    }
}

fn is_recipe(path: &Path) -> bool {
    path.file_name().is_some_and(|name| RECIPES.iter().any(|recipe| name == *recipe))
}

/// The files in `folder` that no trial reads, but that somebody else needs: the recipes, and all
/// code if a program is compiled from it.
fn recipes(
    parts: &[ResultsPart<'_>],
    used: &BTreeMap<PathBuf, UsedFile>,
    folder: &Path,
) -> Vec<PathBuf> {
    let mut solvers = parts.iter().flat_map(|part| part.index.plan.solvers());
    let is_compiled = solvers
        .any(|solver| solver.traits.is_program() && solver.params.get(BUILD).is_some())
        || used.values().any(|file| file.is_in_project() && role_of(file) == Role::Program);
    if is_compiled {
        let is_code = |path: &Path| {
            syntax_of(path) == FileSyntax::Code
                || path.extension().is_some_and(|ending| ending == "sh")
        };
        let entries = entries_of_project(folder).into_iter();
        entries.filter(|path| path.is_file() && (is_recipe(path) || is_code(path))).collect()
    } else {
        let recipes = RECIPES.iter().map(|name| folder.join(name));
        recipes.filter(|path| parts[0].index.plan.has_commands() && path.is_file()).collect()
    }
}

/// Returns the content that the trials have read, from the project or from a results directory.
fn content_of(file: &UsedFile, parts: &[ResultsPart<'_>]) -> Option<Vec<u8>> {
    let of_instance =
        file.planned.as_ref().filter(|planned| planned.kept).map(|planned| planned.bytes.clone());
    let of_project = || fs::read(&file.path).ok().filter(|content| file.has_content(content));
    let of_store =
        || parts.iter().find_map(|part| fs::read(part.store.folder.join(file.copy()?)).ok());
    of_instance.or_else(of_project).or_else(of_store)
}
