//! The user's files that a directory's trials depend on, and the copies that it keeps of the small
//! source files among them.
//!
//! The experiment names some of those files, and the trials were seen to read the others. A copy
//! lies in `store/sources/DIGEST/`, so each version of a file is kept once, under its own name.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Index, Store, atomic};
use crate::error::Result;
use crate::experiment::Plan;
use crate::model::{InputFile, has_ending, has_ending_of_code, has_ending_of_settings, is_python};
use crate::observed::{CurrentInputs, InputKind, home, is_in_environment, is_installed};
use crate::secrets::{FileSyntax, is_credential};
use crate::text::{python_code, read_start};

const SOURCES: &str = "store/sources";
/// A source file is kept if it has at most this many bytes.
pub const LARGEST_SOURCE: u64 = 1 << 20;
/// At most this many are kept in one run. Thousands of JSON files are data.
const MOST_SOURCES: usize = 500;
/// How many hexadecimal digits of a digest tell the versions of a file apart.
const DIGITS: usize = 16;

/// A file that trials depend on, and that is no part of the system or of an installed package.
pub struct UsedFile {
    /// Its path from the experiment's folder, or else from `~` or from the root.
    pub name: PathBuf,
    pub path: PathBuf,
    /// The start of the digest that it had for the trials, unless they have not read it.
    digest: Option<String>,
    /// The file as the experiment names it, if it does.
    pub planned: Option<Arc<InputFile>>,
}

impl UsedFile {
    /// Makes a file of the project whose content no stored trial vouches for.
    pub fn unread(path: PathBuf, places: &CurrentInputs) -> Self {
        Self { name: places.name_of(&path), path, digest: None, planned: None }
    }

    fn planned(file: &Arc<InputFile>, places: &CurrentInputs) -> Self {
        let spelt = Path::new(file.name.strip_prefix(InputFile::PROGRAM).unwrap_or(&file.name));
        let mut name = places.name_of_unresolved(&file.path);
        // A path such as `../data` works wherever the project is, even if it leads to `~/data`.
        if !is_near(&name) && spelt.starts_with("..") {
            name = spelt.to_owned();
        }
        let digest = file.code.as_ref().unwrap_or(&file.digest).get(..DIGITS).map(str::to_owned);
        Self { path: places.path_of(&name), name, digest, planned: Some(file.clone()) }
    }

    /// Whether it lies in the project, so that a copy of the project can have it in its place.
    pub fn is_in_project(&self) -> bool {
        is_near(&self.name)
    }

    pub fn is_credential(&self, places: &CurrentInputs) -> bool {
        is_credential(&self.path, &places.folder, home())
    }

    /// Whether `content` is what the trials have read, but for a Python file's comments.
    pub fn has_content(&self, content: &[u8]) -> bool {
        let is_digest_of = |bytes: &[u8]| {
            self.digest
                .as_ref()
                .is_none_or(|digest| blake3::hash(bytes).to_hex().starts_with(digest))
        };
        is_digest_of(content) || is_python(&self.path) && is_digest_of(&python_code(content))
    }

    /// Where the results directory keeps its copy, if it has one. The path is relative.
    pub fn copy(&self) -> Option<PathBuf> {
        let digest =
            self.digest.as_ref().filter(|digest| digest.bytes().all(|b| b.is_ascii_hexdigit()));
        Some(Path::new(SOURCES).join(digest?).join(self.name.file_name()?))
    }

    /// Whether the Python package has made it from the user's script or notebook.
    pub fn is_generated(&self) -> bool {
        self.name.parent().is_some_and(|folder| folder.ends_with(".trialgrid"))
    }
}

fn is_near(name: &Path) -> bool {
    name.is_relative() && !name.starts_with("~")
}

/// Tells code and settings from data, by the name of the file and by its first line.
pub fn syntax_of(path: &Path) -> FileSyntax {
    const COMPILED_LANGUAGES: [&str; 17] = [
        "c", "cc", "cpp", "cu", "cxx", "f", "f90", "go", "h", "hpp", "hs", "java", "kt", "ml",
        "pyx", "rs", "zig",
    ];
    let is_script =
        || path.extension().is_none() && read_start(path, 2).is_ok_and(|start| start == "#!");
    if has_ending(path, &["sh", "bash"]) || has_ending_of_settings(path) || is_script() {
        FileSyntax::Settings
    } else if has_ending_of_code(path) && !has_ending(path, &["jar"])
        || has_ending(path, &COMPILED_LANGUAGES)
    {
        FileSyntax::Code
    } else {
        FileSyntax::Data
    }
}

/// The files that `plan` names and those that the stored trials of `index` have used, by name.
pub fn used_files(plan: &Plan, index: &Index<'_>, places: &CurrentInputs) -> Vec<UsedFile> {
    let mut files = BTreeMap::new();
    for input in index.observed_inputs().filter(|input| !is_installed(Path::new(&input.name))) {
        let digest = match (input.kind, input.digest) {
            (InputKind::File, Some(digest)) => {
                Some(format!("{:032x}", u128::from_be_bytes(digest))[..DIGITS].to_owned())
            }
            (InputKind::Status, Some(_)) => None,
            _ => continue,
        };
        let name = PathBuf::from(&input.name);
        if digest.is_some() || !files.contains_key(&name) {
            files.insert(
                name.clone(),
                UsedFile { path: places.path_of(&name), name, digest, planned: None },
            );
        }
    }
    let planned = plan.inputs.iter().map(|file| UsedFile::planned(file, places));
    files.extend(planned.map(|file| (file.name.clone(), file)));
    let mut in_environment = BTreeMap::new();
    let is_users = |file: &UsedFile| {
        let folder = file.path.parent().unwrap_or(&file.path).to_owned();
        !is_installed(&file.name)
            && !*in_environment
                .entry(folder)
                .or_insert_with(|| is_in_environment(&file.path, &places.folder))
    };
    files.into_values().filter(is_users).collect()
}

impl Store {
    /// Copies the small source files that the trials of `index` depend on, without their secrets,
    /// as far as they are still unchanged.
    pub fn keep_sources(&self, index: &Index<'_>) -> Result<()> {
        let (plan, places) = (index.plan, index.plan.current_inputs());
        let files = if plan.has_commands() { used_files(plan, index, &places) } else { Vec::new() };
        let mut sources = Vec::new();
        for file in files.iter().filter(|file| file.is_in_project()) {
            let syntax = syntax_of(&file.path);
            sources.extend(
                (syntax != FileSyntax::Data || file.is_generated()).then_some((file, syntax)),
            );
        }
        let (settings, code): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|(file, _)| has_ending_of_settings(&file.path));
        for (file, syntax) in code.into_iter().chain(settings).take(MOST_SOURCES) {
            let copy = file.copy().map(|copy| self.folder.join(copy)).filter(|copy| !copy.exists());
            let is_small = || {
                file.path
                    .metadata()
                    .is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SOURCE)
            };
            let Some(copy) = copy.filter(|_| is_small() && !file.is_credential(&places)) else {
                continue;
            };
            let content = fs::read(&file.path).ok().filter(|content| file.has_content(content));
            if let Some(cleaned) =
                content.and_then(|content| plan.secrets.cleaned_copy(&file.path, &content, syntax))
            {
                atomic::create_folder(copy.parent().unwrap_or(&copy))?;
                atomic::write(&copy, cleaned)?;
            }
        }
        Ok(())
    }

    /// The name of each file that the trials of `index` depend on and that has a copy here, with
    /// the path of the copy in the directory.
    pub fn kept_sources(&self, index: &Index<'_>) -> Vec<(PathBuf, PathBuf)> {
        if !self.folder.join(SOURCES).exists() {
            return Vec::new();
        }
        let files = used_files(index.plan, index, &index.plan.current_inputs()).into_iter();
        let copies = files.filter_map(|file| Some((file.name.clone(), file.copy()?)));
        copies.filter(|(_, copy)| self.folder.join(copy).exists()).collect()
    }
}
