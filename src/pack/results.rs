//! Puts a results directory into an archive. It takes only the files that trialgrid has written
//! for the current experiment, and not those of earlier experiments or of removed trials.

use std::fs;
use std::path::{Path, PathBuf};

use super::contents::{Omission, Role};
use super::packer::{Packer, UsersFile};
use super::project::Project;
use super::{RESULTS, ResultsPart};
use crate::error::Result;
use crate::experiment::standalone;
use crate::model::is_executable;
use crate::observed::home;
use crate::secrets::is_credential;
use crate::sorting::StableSort;
use crate::store::{EXPERIMENT_FILE, syntax_of};
use crate::sweep::tune::{CONFIRMED_FILE, WINNERS_FILE};
use crate::sweep::written_files;

const MANIFEST: &str = "manifest.json";

pub fn pack(part: &ResultsPart<'_>, project: &Project, packer: &mut Packer<'_>) -> Result<()> {
    let ResultsPart { store, index, .. } = part;
    let mut manifest = part.manifest.clone();
    manifest.experiment.listing = project.listing(&manifest.experiment.listing);
    let folder: PathBuf = Path::new(RESULTS).iter().chain(part.name).collect();
    let project_from = |file: &str| -> PathBuf {
        folder
            .join(file)
            .iter()
            .skip(1)
            .map(|_| Path::new(".."))
            .chain([&*project.folder])
            .collect()
    };
    let packed =
        manifest.text_for_archive(&project_from(MANIFEST), &packer.contents.without_secrets)?;
    packer.add(&folder.join(MANIFEST), Role::Results, packed.as_bytes())?;
    let stored = &manifest.experiment;
    let of_winners = [WINNERS_FILE, CONFIRMED_FILE].into_iter().filter(|name| *name == stored.file);
    for name in of_winners.chain([EXPERIMENT_FILE]) {
        let text = standalone(&stored.text, &stored.listing, &project_from(name));
        packer.add(&folder.join(name), Role::Results, text.as_bytes())?;
    }

    let results = written_files()
        .filter(|name| *name != MANIFEST)
        .flat_map(|name| files_at(&store.folder.join(name)));
    let sources = store.kept_sources(index).into_iter().map(|(_, copy)| store.folder.join(copy));
    let mut paths = Vec::from_iter(results.chain(store.files_of_trials(index.plan)).chain(sources));
    paths.sort_unstable();
    paths.dedup();
    for path in paths {
        packer.copy(&folder.join(path.strip_prefix(&store.folder).unwrap_or(&path)), &path)?;
    }
    pack_trial_folders(part, &folder, packer)
}

/// Offers the files of the trials' own folders, the smallest first.
fn pack_trial_folders(
    part: &ResultsPart<'_>,
    folder: &Path,
    packer: &mut Packer<'_>,
) -> Result<()> {
    let index = &part.index;
    let slots = (0..index.slots()).filter(|&slot| index.plan.has_commands() && index.has(slot));
    let folders = slots
        .map(|slot| index.trial(slot))
        .map(|(series, repetition)| index.folders.of(series.id(repetition)));
    let with_size = |path: PathBuf| (path.symlink_metadata().map_or(0, |found| found.len()), path);
    let mut files = Vec::from_iter(folders.flat_map(|folder| files_at(&folder)).map(with_size));
    files.stable_sort();
    let outer = index.folders.path.parent().unwrap_or(&index.folders.path);
    for (size, path) in files {
        let name = &folder.join(path.strip_prefix(outer).unwrap_or(&path));
        if is_credential(&path, outer, home()) {
            packer.leave_out(name, Omission::Secret);
        } else if path.is_symlink() {
            packer.leave_out(name, Omission::Link);
        } else {
            let (syntax, is_executable) = (syntax_of(&path), is_executable(&path));
            let file =
                UsersFile { name, shown: name, role: Role::TrialFiles, syntax, is_executable };
            packer.offer(&file, size, || fs::read(&path).ok())?;
        }
    }
    Ok(())
}

/// The file or link at `path`, or all those below it.
fn files_at(path: &Path) -> Vec<PathBuf> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            entries.flat_map(|entry| files_at(&entry.path())).collect()
        }
        Ok(found) if found.is_file() || found.is_symlink() => vec![path.to_owned()],
        _ => Vec::new(),
    }
}
