//! Packs the files that Dask's workers need into archives, called *parts*. Each worker gets each
//! part once, in order.
//!
//! Which files a trial reads shows only when it runs. So the first part has the files that the
//! experiment names, those that stored trials have read, and the project's small files. If a trial
//! then misses a file that exists here, a further part brings it, and the trial runs again.
//!
//! A file that is not sent has a link in its place, which leads nowhere. A trial that lists the
//! folder then finds the same names as it would here, and misses the file once it uses it.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use super::bridge::{Bridge, Order};
use super::environment::SentEnvironment;
use super::local_python::LocalPython;
use super::messages::{COPIES, EXPERIMENTS, SentExperiment, name_of_copy};
use crate::archive::ArchiveWriter;
use crate::error::{Error, Result};
use crate::experiment::{Plan, Searched};
use crate::model::checkout::{CHECKOUTS, PYTHON_HOOK};
use crate::model::is_executable;
use crate::observed::{
    Found, entries_of_project, home, variables_in_code, variables_in_file, variables_starting_with,
};
use crate::programs::Scratch;
use crate::secrets::is_credential;
use crate::store::{Index, syntax_of, used_files};
use crate::text::{byte_size, listed_up_to, plural, say};

/// A file of the project that no trial is known to need is sent if it has at most this many bytes,
/// and as long as all such files have at most so many.
const LARGEST_SMALL_FILE: u64 = 2_000_000;
const MOST_BYTES_UNASKED: u64 = 20_000_000;
/// The most bytes that are sent to a worker in all. They pass through the scheduler.
const MOST_BYTES: u64 = 4_000_000_000;

/// What the link in the place of a file leads to.
const NOT_SENT: &str = "/proc/not-sent-by-trialgrid";

pub struct Shipment {
    /// The folder of the parts.
    scratch: Scratch,
    /// How many parts there are.
    pub parts: usize,
    /// The number, from 1, of the part that has each file or folder, or that is going to.
    part_of: HashMap<PathBuf, usize>,
    /// Likewise for each variable.
    part_of_variable: HashMap<String, usize>,
    /// Likewise for the names in each folder.
    part_of_names: HashMap<PathBuf, usize>,
    /// The files of which the next part has only the names.
    waiting_names: Vec<PathBuf>,
    /// The files and folders for the next part, and what else it is to have by name.
    waiting: Vec<PathBuf>,
    waiting_texts: Vec<(PathBuf, Vec<u8>)>,
    /// The names of those texts that were ever added.
    known_texts: HashSet<PathBuf>,
    environment: SentEnvironment,
    /// Whether anything was added for the next part.
    has_news: bool,
    bytes: u64,
    pub python: LocalPython,
}

impl Shipment {
    pub fn new() -> Result<Self> {
        let scratch =
            Scratch::new().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
        let (part_of, part_of_variable, part_of_names) = Default::default();
        let (waiting, waiting_names, waiting_texts) = Default::default();
        let (parts, known_texts, environment, bytes, python) = Default::default();
        Ok(Self {
            scratch,
            parts,
            part_of,
            part_of_variable,
            part_of_names,
            waiting_names,
            waiting,
            waiting_texts,
            known_texts,
            environment,
            has_news: false,
            bytes,
            python,
        })
    }

    /// Adds the file or the empty folder at the absolute `path`, unless it has been added. Returns
    /// the number of its part.
    pub fn add(&mut self, path: &Path) -> usize {
        *self.part_of.entry(path.to_owned()).or_insert_with(|| {
            self.waiting.push(path.to_owned());
            self.has_news = true;
            self.parts + 1
        })
    }

    /// Adds `folder` with the names in it: each subfolder, and a link for each file. Returns the
    /// number of the part that has them.
    pub fn add_names_in(&mut self, folder: &Path) -> usize {
        if !self.part_of_names.contains_key(folder) {
            self.add(folder);
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            for path in entries.map(|entry| entry.path()) {
                // An empty `.git` would look like a repository, so it gets a link.
                if path.is_dir() && !path.ends_with(".git") {
                    self.add(&path);
                } else {
                    self.waiting_names.push(path);
                }
            }
            self.has_news = true;
            self.part_of_names.insert(folder.to_owned(), self.parts + 1);
        }
        self.part_of_names[folder]
    }

    fn has(&self, path: &Path) -> bool {
        self.part_of.contains_key(path)
    }

    /// Like [`Shipment::add`], for an environment variable.
    pub fn add_variable(&mut self, name: &str, plan: &Plan) -> usize {
        *self.part_of_variable.entry(name.to_owned()).or_insert_with(|| {
            self.environment.add(name, &plan.current_inputs().folder, &plan.secrets);
            self.has_news = true;
            self.parts + 1
        })
    }

    fn add_text(&mut self, name: PathBuf, text: &[u8]) {
        if self.known_texts.insert(name.clone()) {
            self.waiting_texts.push((name, text.to_vec()));
            self.has_news = true;
        }
    }

    /// Adds the experiment of `plan` with its files, and returns its name. `index` has the stored
    /// trials.
    pub fn add_experiment(&mut self, plan: &Plan, index: &Index<'_>) -> Result<String> {
        let places = plan.current_inputs();
        for file in plan.inputs.iter().filter(|file| file.kept) {
            self.add_text(Path::new(COPIES).join(&file.digest), &file.bytes);
        }
        let mut listing = plan.listing.for_other_machine(&name_of_copy(&places.folder));
        // Each task brings its own candidates.
        listing.searched = listing.searched.map(|_| Searched::default());
        let trial_folders = name_of_copy(&index.folders.resolved());
        let (file, text) = (plan.file_name(), plan.source.text.clone());
        let mut experiment =
            SentExperiment { file, text, listing, trial_folders, packages: Default::default() };
        let as_json = |experiment: &SentExperiment| {
            serde_json::to_vec(experiment)
                .map_err(|error| Error::Input(format!("the experiment cannot be sent: {error}")))
        };
        let name = blake3::hash(&as_json(&experiment)?).to_hex()[..16].to_owned();
        if self.known_texts.contains(&Path::new(EXPERIMENTS).join(&name)) {
            return Ok(name);
        }
        if plan.has_commands() {
            self.add_files_of_programs(plan, index)?;
        }
        let project_files = Vec::from_iter(self.part_of.keys().map(PathBuf::as_path));
        experiment.packages = self.python.imported_by_commands(plan, &project_files);
        self.add_text(Path::new(EXPERIMENTS).join(&name), &as_json(&experiment)?);
        Ok(name)
    }

    fn add_files_of_programs(&mut self, plan: &Plan, index: &Index<'_>) -> Result<()> {
        let places = plan.current_inputs();
        let first_new = self.waiting.len();
        self.add_names_in(&places.folder);
        for file in used_files(plan, index, &places).into_iter().filter(|file| file.is_in_project())
        {
            match &file.planned {
                Some(_) if file.is_credential(&places) => {
                    return Err(credential_needed(&file.name));
                }
                _ if file.is_credential(&places) || !file.path.is_file() => {}
                _ => drop(self.add(&file.path)),
            }
        }
        let checkouts = plan.listing.checkouts.values().map(|checkout| checkout.top.clone());
        let hook =
            plan.listing.checkouts.values().take(1).map(|_| Path::new(CHECKOUTS).join(PYTHON_HOOK));
        let folders =
            hook.chain([PathBuf::new()]).chain(checkouts).map(|name| places.path_of(name));
        let editable = self.python.editable_folders(plan, &places.folder);
        let mut room = MOST_BYTES_UNASKED;
        for path in
            folders.chain(editable.iter().cloned()).flat_map(|folder| entries_of_project(&folder))
        {
            if path.is_dir() {
                self.add_names_in(&path);
                continue;
            }
            let size = path.metadata().map_or(u64::MAX, |found| found.len());
            let has_no_secret = || {
                let is_clean = |text: Vec<u8>| {
                    plan.secrets.cleaned_copy(&path, &text, syntax_of(&path)) == Some(text)
                };
                !is_credential(&path, &places.folder, home()) && fs::read(&path).is_ok_and(is_clean)
            };
            if size <= LARGEST_SMALL_FILE.min(room) && !self.has(&path) && has_no_secret() {
                room -= size;
                self.add(&path);
            }
        }
        self.environment.add_usual(&places.folder, &editable, &plan.secrets);
        let mut names = variables_in_code(plan.source.text.as_bytes());
        for path in &self.waiting[first_new..] {
            if let Found::File(stamp) = Found::at(path) {
                names.extend(variables_in_file(path, stamp, is_executable(path)).iter().cloned());
            }
        }
        for name in names {
            for name in variables_starting_with(&name).iter().chain([&name]) {
                self.add_variable(name, plan);
            }
        }
        Ok(())
    }

    /// Has `bridge` send what was added since the last call, as one part. It goes before any task
    /// that is submitted later.
    pub fn send(&mut self, bridge: &mut Bridge, project: &Path) -> Result<()> {
        if !std::mem::take(&mut self.has_news) {
            return Ok(());
        }
        let size = |path: &PathBuf| {
            path.metadata().ok().filter(|found| found.is_file()).map(|found| found.len())
        };
        let mut files =
            Vec::from_iter(self.waiting.iter().filter_map(|path| Some((size(path)?, path))));
        files.sort_unstable_by(|a, b| b.cmp(a));
        let bytes: u64 = files.iter().map(|(size, _)| size).sum();
        let names = files
            .iter()
            .map(|(_, path)| path.strip_prefix(project).unwrap_or(path).to_string_lossy());
        let names = listed_up_to(names, 3);
        self.bytes += bytes;
        if self.bytes > MOST_BYTES {
            return Err(Error::Input(format!(
                "with {names}, the files for Dask's workers are over the limit of {}; put large data on \
                 the workers, and name it by its whole path",
                byte_size(MOST_BYTES)
            )));
        } else if !files.is_empty() {
            say(&format!(
                "sending each worker {} ({}): {names}",
                plural(files.len(), "file"),
                byte_size(bytes)
            ));
        }
        self.parts += 1;
        let path = self.scratch.path().join(self.parts.to_string());
        self.write_part(&path).map_err(|error| {
            Error::Failed(format!("cannot pack the files for Dask's workers: {error}"))
        })?;
        bridge.send(Order::Ship { path: &path, variables: &self.environment.0 }, &[]);
        Ok(())
    }

    fn write_part(&mut self, path: &Path) -> io::Result<()> {
        let mut archive = ArchiveWriter::storing(BufWriter::new(File::create(path)?));
        for (name, text) in self.waiting_texts.drain(..) {
            archive.add(&name, &text, false)?;
        }
        for path in self.waiting_names.drain(..).filter(|path| !self.part_of.contains_key(path)) {
            archive.add_link(&name_of_copy(&path), Path::new(NOT_SENT))?;
        }
        for path in self.waiting.drain(..) {
            let named = |error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
            match path.is_dir() {
                true => archive.add_folder(&name_of_copy(&path))?,
                false => drop(archive.add_file(&name_of_copy(&path), &path).map_err(named)?),
            }
        }
        archive.finish()?.into_inner()?.metadata().map(drop)
    }
}

pub fn credential_needed(name: &Path) -> Error {
    Error::Input(format!(
        "the trials use {0}, which may hold secrets and so is never sent to a worker. If they can do \
         without the file, add `ignore = {1:?}` to the solver. List the variables that they need under \
         `secrets`, which sends those, or set them on the workers.",
        name.display(),
        name.display().to_string()
    ))
}
