//! Refuses a solver with revisions that depends on an installed copy of the user's project, or that
//! would replace one. Once trials run, `programs::foreign_code` notices the less obvious cases.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::untracked::is_environment;
use crate::model::checkout::{BUILD, REVISION};
use crate::model::{FileLocator, Invalid, Params, find_on_path, is_executable};
use crate::programs::Mentions;

/// A repository is searched for its own copy of a program up to this many entries.
const MOST_ENTRIES: usize = 50_000;

/// Refuses a `build` that installs the checkout into the user's own Python environment. That would
/// go on running an old revision after the sweep.
pub fn refuse_pip_install(build: &str) -> Result<(), Invalid> {
    let commands = Vec::from_iter(build.split(['\n', ';', '&']).filter_map(shlex::split));
    // Only a relative path leads into the checkout.
    let is_in_checkout = |word: &str| word.contains('/') && !word.starts_with(['/', '~', '$']);
    let installs_project = |words: &Vec<String>| {
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&&**word));
        let has_pip =
            words.iter().any(|word| matches!(word.rsplit('/').next(), Some("pip" | "pip3")));
        let names_project =
            has(&["-e", "--editable", "."]) || words.iter().any(|word| word.starts_with(".["));
        has_pip && has(&["install"]) && names_project && !is_in_checkout(&words[0])
    };
    let gives_own_place = |word: &String| {
        ["venv", "virtualenv"].contains(&&**word)
            || ["--target", "--prefix"].iter().any(|option| word.starts_with(option))
            || word.ends_with("/activate") && is_in_checkout(word)
    };
    if commands.iter().flatten().any(gives_own_place) || !commands.iter().any(installs_project) {
        return Ok(());
    }
    let message = "the build would install each revision into your own Python environment; remove \
        it, as Python imports from each checkout anyway. For compiled extensions, have it make a \
        venv in the checkout, and run that one's Python";
    Err(Invalid::new(BUILD, message))
}

/// Refuses a command that calls an installed program of which one of `folders` has a copy.
pub fn refuse_installed_copy(
    params: &Params,
    folders: [&Path; 2],
    locator: &mut dyn FileLocator,
) -> Result<(), Invalid> {
    let words = shlex::split(params.text("command").unwrap_or_default()).unwrap_or_default();
    let mentions = Mentions::of(&words);
    // A command that sets its own PATH may well find the revision's program.
    let sets_path = mentions.inputs.iter().any(|word| word.starts_with("PATH="))
        || params.get("env.PATH").is_some();
    for name in &mentions.programs {
        let installed = match Path::new(name).is_absolute() {
            true => Some(PathBuf::from(name)),
            false => find_on_path(name.as_ref()).filter(|_| !sets_path),
        };
        let Some(installed) = installed else { continue };
        let is_listed = params.files("files").iter().any(|file| file.path == installed);
        // For the command's first word, the locator may find the revision's own program.
        let is_replaced = words.first() == Some(name)
            && locator.program(name).is_ok_and(|own| own.path != installed);
        if is_listed || is_replaced {
            continue;
        }
        let file_name = Path::new(installed.file_name().unwrap_or_default());
        if let Some(own) = folders.iter().find_map(|folder| program_within(folder, file_name)) {
            let message = format!(
                "all revisions would run the one program {}; have `build` make each its own, and \
                 call it by a relative path such as `./{}`. If they are to share it, list its \
                 whole path under `files`",
                installed.display(),
                own.display()
            );
            return Err(Invalid::new(REVISION, message));
        }
    }
    Ok(())
}

/// Returns the relative path of a program with this `name` within `top`. Hidden folders and
/// environments are left out, since they hold other people's programs.
fn program_within(top: &Path, name: &Path) -> Option<PathBuf> {
    let (mut folders, mut steps) = (VecDeque::from([PathBuf::new()]), 0..MOST_ENTRIES);
    while let Some(folder) = folders.pop_front() {
        let candidate = top.join(&folder).join(name);
        if is_executable(&candidate) && !candidate.is_symlink() {
            return Some(folder.join(name));
        }
        let entries = fs::read_dir(top.join(&folder)).into_iter().flatten().flatten();
        for (_, entry) in steps.by_ref().zip(entries) {
            let name = entry.file_name();
            let is_foreign = || {
                name.as_encoded_bytes().starts_with(b".")
                    || name == "node_modules"
                    || is_environment(&entry.path())
            };
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !is_foreign() {
                folders.push_back(folder.join(name));
            }
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::refuse_pip_install;

    #[test]
    fn pip_may_install_the_project_only_into_the_checkout() {
        for build in [
            "pip install -e .",
            "make && /usr/bin/python3 -m pip install '.[dev]'",
            "~/venv/bin/pip install .",
            ". /opt/venv/bin/activate; pip install -e .",
        ] {
            assert!(refuse_pip_install(build).is_err(), "{build}");
        }
        for build in [
            "pip install -r requirements.txt",
            "python3 -m venv env && env/bin/pip install .",
            "uv sync; . .venv/bin/activate; pip install -e .",
            "pip install --target=lib .",
        ] {
            assert!(refuse_pip_install(build).is_ok(), "{build}");
        }
    }
}
