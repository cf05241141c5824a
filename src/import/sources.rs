//! Turns the paths on the command line of `compare` or `diff` into a list of sources to read.
//!
//! A folder may be a results directory, IOHprofiler data, or a collection of files. The path of
//! each file is also searched for a solver, a metric and a seed, in case its content names none.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::titles::NameMeaning;
use crate::error::{Error, Result};
use crate::sorting::StableSort;
use crate::store::Store;
use crate::text::{listed, plural, unpacked_name};

/// The extensions of the files that are read from a folder.
const ENDINGS: [&str; 14] = [
    "csv", "tsv", "txt", "out", "dat", "arff", "json", "jsonl", "ndjson", "xlsx", "xlsm", "xlsb",
    "xls", "ods",
];
/// How many levels of folders are searched for IOHprofiler's description files.
const MAX_DEPTH: usize = 6;

pub enum ResultSource {
    /// A results directory that `trialgrid run` has made.
    Directory(PathBuf),
    File(PathBuf, FileNameParts),
    /// A folder of IOHprofiler or COCO data, with the files in it that describe the runs.
    Ioh {
        folder: PathBuf,
        descriptions: Vec<PathBuf>,
    },
}

impl ResultSource {
    pub fn path(&self) -> &Path {
        match self {
            Self::Directory(path) | Self::File(path, _) | Self::Ioh { folder: path, .. } => path,
        }
    }
}

/// What the path of a file says about its results. Among several files, `svm_seed3_accuracy.csv`
/// gives the solver `svm`, the seed 3 and the metric `accuracy`.
#[derive(Default)]
pub struct FileNameParts {
    pub solver: String,
    pub metric: Option<String>,
    pub seed: Option<String>,
    pub is_one_of_several: bool,
}

#[derive(Default)]
pub struct ResultSources {
    pub all: Vec<ResultSource>,
    /// Warnings about files in a folder that are not read.
    pub notes: Vec<String>,
}

impl ResultSources {
    pub fn find(paths: &[PathBuf]) -> Result<Self> {
        let mut sources = Self::default();
        for path in paths {
            match path.is_dir() {
                true => sources.add_folder(path)?,
                false => sources.add_file(path.clone()),
            }
        }
        let mut files = Vec::new();
        for source in &mut sources.all {
            if let ResultSource::File(path, name_parts) = source {
                files.push((path.as_path(), name_parts));
            }
        }
        fill_name_parts(&mut files);
        Ok(sources)
    }

    pub fn paths(&self) -> Vec<PathBuf> {
        self.all.iter().map(|source| source.path().to_owned()).collect()
    }

    fn add_file(&mut self, path: PathBuf) {
        self.all.push(ResultSource::File(path, FileNameParts::default()));
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        if Store::at(folder).is_ours()? {
            self.all.push(ResultSource::Directory(folder.to_owned()));
            return Ok(());
        }
        // Each of these files has all the runs of its folder, and the files beside it are no
        // results. The first is in an analysis that trialgrid wrote, and the second in an ASlib
        // scenario.
        let complete_files = ["trials.csv", "algorithm_runs.arff"].map(|name| folder.join(name));
        let has = |name: &str| folder.join(name).exists();
        let is_analysis = has("summary.csv") && (has("comparisons.csv") || has("report.html"));
        match complete_files {
            [trials, _] if is_analysis && trials.is_file() => self.add_file(trials),
            [_, runs] if runs.is_file() => self.add_file(runs),
            _ if is_analysis => {
                return Err(Error::Input(format!(
                    "{} holds an analysis, but no trials; name the results that it was made from",
                    folder.display()
                )));
            }
            _ => self.add_contents(folder)?,
        }
        Ok(())
    }

    /// Adds a folder's IOHprofiler data, or else its files, or else the files one level down.
    fn add_contents(&mut self, folder: &Path) -> Result<()> {
        let mut descriptions = Vec::new();
        find_descriptions(folder, 0, &mut descriptions)?;
        if !descriptions.is_empty() {
            self.all.push(ResultSource::Ioh { folder: folder.to_owned(), descriptions });
            return Ok(());
        }
        let is_read = |path: &PathBuf| {
            let ending = unpacked_name(&file_name(path)).rsplit('.').next().map(str::to_lowercase);
            path.is_file() && ending.is_some_and(|ending| ENDINGS.contains(&ending.as_str()))
        };
        let mut contents = entries(folder)?;
        if !contents.iter().any(is_read) {
            // There may be a subfolder for each solver. Results directories are not opened as such.
            let is_plain =
                |path: &PathBuf| path.is_dir() && !Store::at(path).is_ours().unwrap_or(true);
            let opened = |path| if is_plain(&path) { entries(&path) } else { Ok(vec![path]) };
            contents = contents.into_iter().map(opened).collect::<Result<Vec<_>>>()?.concat();
        }
        let (files, others): (Vec<_>, Vec<_>) = contents.into_iter().partition(is_read);
        // Beside tables, a text file is mostly a note.
        let is_text = |path: &PathBuf| {
            path.extension().is_some_and(|ending| ending == "txt" || ending == "out")
        };
        let has_tables = !files.iter().all(is_text);
        let (notes, files): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|path| has_tables && is_text(path));
        if files.is_empty() {
            return Err(Error::Input(format!(
                "{} is not a trialgrid results directory, and has no file of results ({}); name \
                 such files, or a folder that holds them",
                folder.display(),
                ENDINGS.join(", ")
            )));
        }
        let left: Vec<String> = others.iter().chain(&notes).map(|path| file_name(path)).collect();
        if !left.is_empty() {
            let names =
                if left.len() > 5 { plural(left.len(), "other item") } else { listed(&left, "or") };
            self.notes.push(format!("In {}, nothing is read from {names}.", folder.display()));
        }
        files.into_iter().for_each(|file| self.add_file(file));
        Ok(())
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Lists a folder in sorted order, without hidden files and Excel's lock files.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listing = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let listing = listing.map_err(|error| Error::reading(folder, &error))?;
    let mut paths: Vec<PathBuf> = listing.iter().map(std::fs::DirEntry::path).collect();
    paths.retain(|path| !file_name(path).starts_with(['.', '~']));
    paths.stable_sort();
    Ok(paths)
}

/// Adds the paths of IOHprofiler's and COCO's description files below `folder` to `found`.
fn find_descriptions(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    for path in entries(folder)? {
        let name = file_name(&path);
        let is_description = name.starts_with("IOHprofiler") && name.ends_with(".json")
            || name.contains("_f") && name.ends_with(".info");
        // Links to folders are followed only at the top level.
        if is_description {
            found.push(path);
        } else if depth < MAX_DEPTH && path.is_dir() && !(depth > 0 && path.is_symlink()) {
            find_descriptions(&path, depth + 1, found)?;
        }
    }
    Ok(())
}

/// Fills in what each file's path says. The solver is the part that sets the path apart from the
/// other files' paths.
fn fill_name_parts(files: &mut [(&Path, &mut FileNameParts)]) {
    const SEPARATORS: [char; 3] = ['_', '-', '/'];
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)[_/-](?:seed|fold|run|rep)[_=-]?(\d+)").expect("the pattern is valid")
    });
    let Some(first) = files.first().map(|file| file.0) else { return };
    // This is the deepest folder that holds all the files.
    let common = first
        .ancestors()
        .skip(1)
        .find(|folder| files.iter().all(|file| file.0.starts_with(folder)));
    let is_one_of_several = files.len() > 1;
    for (path, name_parts) in files.iter_mut() {
        let path = common.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let name = PathBuf::from(unpacked_name(&path.to_string_lossy())).with_extension("");
        let name = name.to_string_lossy();
        let numbered = NUMBERED.captures(&name).filter(|_| is_one_of_several);
        let seed = numbered.map(|found| found[1].to_owned());
        let name = if seed.is_some() { NUMBERED.replace(&name, "") } else { name };
        let (rest, last) = name.rsplit_once(SEPARATORS).unwrap_or((&name, &name));
        // The last word is a metric only if its direction is known, as that of `accuracy` is.
        let is_metric = NameMeaning::of(last).and_then(NameMeaning::direction).is_some();
        let solver = if is_metric { rest } else { &name }.to_owned();
        let metric = is_metric.then(|| last.to_owned());
        **name_parts = FileNameParts { solver, metric, seed, is_one_of_several };
    }
    // Remove any ending that all names share, since it tells none of them apart.
    while let Some(start) = files[0].1.solver.rfind(SEPARATORS) {
        let ending = files[0].1.solver[start..].to_owned();
        let has_ending = |name: &str| name.len() > ending.len() && name.ends_with(&ending);
        let are_alike = files.iter().all(|file| file.1.solver == files[0].1.solver);
        if are_alike || !files.iter().all(|file| has_ending(&file.1.solver)) {
            break;
        }
        files
            .iter_mut()
            .for_each(|file| file.1.solver.truncate(file.1.solver.len() - ending.len()));
    }
}
