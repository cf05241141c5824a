//! Finds the ways in which a command would run the same code in every revision. Such revisions
//! would seem not to differ, so the experiment is refused.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::untracked::is_environment;
use crate::model::checkout::REVISION;
use crate::model::{FileLocator, Invalid, Params, find_on_path, is_executable};
use crate::programs::Mentions;
use crate::text::{FIRST_LINE_BYTES, read_start};

/// A repository is searched for its own copy of a program up to this many entries.
const MOST_ENTRIES: usize = 50_000;
/// With these switches, Python does not load the module that makes it import from a checkout.
const ISOLATING_SWITCHES: [char; 3] = ['E', 'I', 'S'];
const IMPORTS_INSTALLED: &str = "all revisions could import one installed copy of your project";

/// A program that the command finds on PATH, or names by its whole path.
struct InstalledProgram {
    name: String,
    path: PathBuf,
    /// When its file was last changed, as seen before the build.
    changed: Option<SystemTime>,
}

pub struct SharedCode {
    first_word: Option<String>,
    mentions: Mentions,
    programs: Vec<InstalledProgram>,
}

impl SharedCode {
    /// Looks at the solver's command. This must come before its build.
    pub fn of(params: &Params) -> Self {
        let command = params.text("command").unwrap_or_default();
        let words = shlex::split(command).unwrap_or_default();
        let mentions = Mentions::of(&words);
        // A command that sets its own PATH may well find the revision's program.
        let sets_path = mentions.inputs.iter().any(|word| word.starts_with("PATH="))
            || params.table("env").iter().any(|(name, _)| name == "PATH");
        let installed = |name: &String| {
            let path = match Path::new(name).is_absolute() {
                true => PathBuf::from(name),
                false => find_on_path(name.as_ref()).filter(|_| !sets_path)?,
            };
            let is_listed = params.files("files").iter().any(|file| file.path == path);
            (!is_listed).then(|| InstalledProgram {
                name: name.clone(),
                changed: changed(&path),
                path,
            })
        };
        let programs = mentions.programs.iter().filter_map(installed).collect();
        Self { first_word: words.first().cloned(), mentions, programs }
    }

    /// Refuses a Python that would import the project from where it is installed. `folder` is the
    /// one in which the command runs.
    pub fn refuse_isolated_python(&self, folder: &Path) -> Result<(), Invalid> {
        let of_script = |name: &String| {
            let path = find_on_path(name.as_ref()).unwrap_or(folder.join(name));
            let start = read_start(&path, FIRST_LINE_BYTES).ok()?;
            let words = start.strip_prefix("#!")?.lines().next()?.split_whitespace();
            let switches = Mentions::of(&Vec::from_iter(words.map(str::to_owned))).python_switches;
            Some((format!("the first line of `{name}`"), switches))
        };
        let of_command = ("the command".to_owned(), self.mentions.python_switches.clone());
        let of_scripts = self.mentions.programs.iter().filter_map(of_script);
        for (place, switches) in [of_command].into_iter().chain(of_scripts) {
            if let Some(switch) = switches.chars().find(|c| ISOLATING_SWITCHES.contains(c)) {
                let why = format!("{place} starts Python with -{switch}, so {IMPORTS_INSTALLED}");
                return Err(refusal(&why, "start Python without that switch"));
            }
        }
        let replaces_path =
            |word: &&String| word.starts_with("PYTHONPATH=") && !word.contains(['$', ' ']);
        match self.mentions.inputs.iter().find(replaces_path) {
            Some(word) => {
                let why = format!("the command replaces PYTHONPATH, so {IMPORTS_INSTALLED}");
                Err(refusal(&why, &format!("add to it, as in {word}:$PYTHONPATH")))
            }
            None => Ok(()),
        }
    }

    /// Refuses a command that leaves its checkout for the working tree, whose top is `top`.
    pub fn refuse_whole_folder(&self, top: &Path) -> Result<(), Invalid> {
        let is_in_working_tree = |name: &&String| {
            let resolved = Path::new(name).canonicalize().ok().zip(top.canonicalize().ok());
            name.starts_with('/') && resolved.is_some_and(|(path, top)| path.starts_with(top))
        };
        self.mentions.folders.iter().find(is_in_working_tree).map_or(Ok(()), |name| {
            let why = format!("`{name}` lies in the working tree, so all revisions would use it");
            Err(refusal(&why, "name it by a relative path"))
        })
    }

    /// Refuses an installed program that stems from the repository: the build has just written it,
    /// or one of `folders` has a program of that name.
    pub fn refuse_installed_copy(
        &self,
        folders: [&Path; 2],
        locator: &mut dyn FileLocator,
    ) -> Result<(), Invalid> {
        for program in &self.programs {
            // For the command's first word, the locator may find the revision's own program.
            let is_first = self.first_word.as_ref() == Some(&program.name);
            if is_first && locator.program(&program.name).is_ok_and(|own| own.path != program.path)
            {
                continue;
            }
            let file_name = Path::new(program.path.file_name().unwrap_or_default());
            let advice = match folders.iter().find_map(|folder| program_within(folder, file_name)) {
                Some(own) => format!(
                    "have `build` make each its own, and call it by a relative path such as `./{}`",
                    own.display()
                ),
                None if changed(&program.path) != program.changed => {
                    "have `build` put it into the checkout, and call it by a relative path".into()
                }
                None => continue,
            };
            let why = format!("all revisions would run the one program {}", program.path.display());
            let otherwise = "if they are to share it, list that path under `files`";
            return Err(refusal(&why, &format!("{advice}; {otherwise}")));
        }
        Ok(())
    }
}

fn refusal(why: &str, advice: &str) -> Invalid {
    Invalid::new(REVISION, format!("{why}; {advice}"))
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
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
