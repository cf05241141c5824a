//! Carries out a solver's keys `revision` and `build` while an experiment is planned, since the
//! built program is part of the trials' ids.
//!
//! Each revision gets a checkout beside the experiment file, which is built once and then reused.
//! Without a revision, the build runs in the experiment's folder whenever that is planned.
//!
//! - `untracked` gives a checkout the scripts and data that git does not hold.
//! - `locator` finds a solver's files in its checkout.
//! - `installed` refuses a solver that would run or replace an installed copy of the project.
//! - `sitecustomize.py` makes Python import from the checkout, whatever is installed.

mod installed;
mod locator;
mod untracked;

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use self::installed::{refuse_installed_copy, refuse_pip_install};
pub use self::locator::InCheckout;
use self::untracked::Untracked;
use super::identity::key;
use super::inputs::Inputs;
use crate::error::suggest;
use crate::git::{Head, REDIRECTING_VARIABLES, Repository, abbreviated};
use crate::model::checkout::{BUILD, BUILD_TIMES, BuildTime, CHECKOUTS, PYTHON_HOOK, REVISION};
use crate::model::{Checkout, FileStamp, InputFile, Invalid, Params, remove_folder};
use crate::text::{end_of, say, warn};

/// The revision that stands for the working tree, with its uncommitted changes.
const WORKING_TREE: &str = ".";
/// This file in a checkout says that its build has succeeded.
const BUILT: &str = ".git/trialgrid-built";
/// How many bytes are shown from the end of a failed build's output.
const OUTPUT_SHOWN: usize = 3_000;

impl Inputs {
    /// Builds the solver with these `params`, unless that is done. Returns its checkout, if it has
    /// a revision.
    pub(super) fn build(&mut self, params: &Params) -> Result<Option<Checkout>, Invalid> {
        let build = params.text(BUILD);
        let Some(revision) = params.text(REVISION) else {
            return self.build_in_place(build).map(|()| None);
        };
        let parts = [REVISION, BUILD, "command", "prepare", "function"].map(|key| params.text(key));
        let listed = params.files("files").iter().map(|file| &*file.name);
        let name = format!("{revision} {:016x}", key(parts.into_iter().flatten().chain(listed)));
        if !self.listing.checkouts.contains_key(&name) && !self.is_stored() {
            let checkout = self.check_out(revision, params)?;
            self.listing.checkouts.insert(name.clone(), checkout);
        }
        let checkout = self.listing.checkouts.get(&name).cloned().ok_or_else(|| {
            Invalid::new(REVISION, "the manifest does not describe it; run the experiment again")
        })?;
        if checkout.commit.is_some() && !self.is_stored() {
            let untracked =
                Untracked::named_by(params, &self.listing.folder, &checkout.working_tree);
            let linked = untracked.link_data(&self.listing.folder.join(&checkout.folder));
            linked.map_err(|error| cannot_check_out(revision, &error.to_string()))?;
        }
        Ok(Some(checkout))
    }

    /// Returns a warning if the experiment names HEAD where it may mean the working tree.
    pub(super) fn warning_of_uncommitted_changes(&self) -> Option<String> {
        let names = |revision: &str| {
            self.listing.checkouts.keys().any(|name| name.split(' ').next() == Some(revision))
        };
        let is_modified = || Head::of(&self.listing.folder).is_some_and(|head| head.is_modified);
        (!self.is_stored() && names("HEAD") && !names(WORKING_TREE) && is_modified())
            .then(|| "HEAD lacks your uncommitted changes; the revision `.` has them".to_owned())
    }

    fn build_in_place(&mut self, build: Option<&str>) -> Result<(), Invalid> {
        match build.filter(|_| !self.is_stored()) {
            Some(build) if self.built_in_place.insert(build.to_owned()) => {
                self.run_build(build, &self.listing.folder, None, "building")
            }
            _ => Ok(()),
        }
    }

    fn check_out(&mut self, revision: &str, params: &Params) -> Result<Checkout, Invalid> {
        let home = self.listing.folder.clone();
        let repository = Repository::around(&home).map_err(|why| {
            let advice = "keep the experiment inside the repository";
            Invalid::new(REVISION, format!("`revision` needs a git repository ({why}); {advice}"))
        })?;
        let failed = |error: io::Error| cannot_check_out(revision, &error.to_string());
        let _lock = lock_checkouts(&home.join(CHECKOUTS)).map_err(failed)?;
        let working_tree = repository.path_up();
        if revision == WORKING_TREE {
            let (top, folder) = (working_tree.clone(), PathBuf::new());
            let checkout = Checkout { commit: None, top, folder, working_tree };
            let is_new = |build: &&str| self.built_in_place.insert((*build).to_owned());
            if let Some(build) = params.text(BUILD).filter(is_new) {
                self.build_revision(build, &checkout, "building")?;
            }
            return Ok(checkout);
        }
        let commit = repository.commit_of(revision).ok_or_else(|| {
            let advice = match revision.split_once("..") {
                Some((old, new)) => format!("list the two, as in {old},{}", new.trim_matches('.')),
                None => suggest(revision, &[repository.names(), vec!["HEAD".into()]].concat()),
            };
            Invalid::new(REVISION, format!("git knows no revision `{revision}`; {advice}"))
        })?;
        let untracked = Untracked::named_by(params, &home, &working_tree);
        if let Some(name) = untracked.absolute_code(&home.join(&working_tree)) {
            let why = format!(
                "`{name}` lies in the working tree, so all revisions would run that one file"
            );
            let advice =
                "name it by a relative path, or list it under `files` if they are to share it";
            return Err(Invalid::new(REVISION, format!("{why}; {advice}")));
        }
        let scripts = untracked.scripts(&repository, &commit).map_err(failed)?;
        // A checkout never changes, so its name covers all that goes into it.
        let digests = scripts.iter().flat_map(|script| [&*script.name, &*script.digest]);
        let contents = key(params.text(BUILD).into_iter().chain(digests)) as u32;
        let top = Path::new(CHECKOUTS).join(format!("{}-{contents:08x}", &commit[..12]));
        let folder: PathBuf = top.join(&repository.path_down).components().collect();
        let commit_in_ids = Some(self.distinct_commit(revision, commit.clone()));
        let checkout = Checkout { commit: commit_in_ids, top, folder, working_tree };
        let top = home.join(&checkout.top);
        if !top.join(BUILT).exists() {
            copy_files(&repository, revision, &commit, &scripts, &top)?;
            if let Some(build) = params.text(BUILD) {
                let action = format!("building {revision} ({})", abbreviated(&commit));
                refuse_pip_install(build)?;
                self.build_revision(build, &checkout, &action)?;
            }
            fs::write(top.join(BUILT), "").map_err(failed)?;
        }
        let working_tree = home.join(&checkout.working_tree);
        let mut locator = InCheckout::new(self, checkout.clone());
        refuse_installed_copy(params, [&top, &working_tree], &mut locator)?;
        Ok(checkout)
    }

    /// Runs the `build` of a revision, and notes when it ran. That tells later which files it has
    /// written outside its `checkout`.
    fn build_revision(
        &self,
        build: &str,
        checkout: &Checkout,
        action: &str,
    ) -> Result<(), Invalid> {
        let home = &self.listing.folder;
        let failed = |error: io::Error| {
            Invalid::new(BUILD, format!("cannot write in {CHECKOUTS}: {error}; correct that"))
        };
        let path = home.join(CHECKOUTS).join(BUILD_TIMES);
        let mut times = File::options().create(true).append(true).open(path).map_err(failed)?;
        // Files are stamped by a coarser clock than the system's.
        let now = |file: &File| {
            file.set_modified(SystemTime::now())?;
            file.metadata().map(|metadata| FileStamp::of(&metadata).touched)
        };
        let start = now(&times).map_err(failed)?;
        self.run_build(build, &home.join(&checkout.folder), checkout.cargo_variable(home), action)?;
        let time =
            BuildTime { top: checkout.top.clone(), period: start..=now(&times).map_err(failed)? };
        let line = serde_json::to_string(&time).map_err(io::Error::from);
        line.and_then(|line| writeln!(times, "{line}")).map_err(failed)
    }

    /// Returns what stands for `commit` in the ids of trials. Two revisions with one commit must
    /// not share their trials, so the second gets its name added. That is a likely slip, and gets a warning.
    fn distinct_commit(&mut self, revision: &str, commit: String) -> String {
        let is_new = !self.revisions.iter().any(|(name, _)| name == revision);
        let first = self.revisions.iter().find(|(_, known)| *known == commit);
        let first = first.map(|(name, _)| name.clone()).filter(|name| name != revision);
        if is_new {
            self.revisions.push((revision.to_owned(), commit.clone()));
            if let Some(first) = &first {
                warn(&format!("{first} and {revision} are the same commit"));
            }
        }
        if first.is_some() { format!("{commit} as {revision}") } else { commit }
    }

    /// Runs the script `build` in a shell in `folder`. `action` starts the message about that.
    fn run_build(
        &self,
        build: &str,
        folder: &Path,
        variable: Option<(&str, PathBuf)>,
        action: &str,
    ) -> Result<(), Invalid> {
        say(&format!("{action}: {}", build.replace('\n', "; ")));
        let run = || {
            // The output goes to a file, since a server that the build starts would keep a pipe
            // open.
            let mut log = tempfile::tempfile()?;
            let mut shell = Command::new("bash");
            shell.args(["-eo", "pipefail", "-c", &self.secrets.reveal(build)]).current_dir(folder);
            shell.envs(variable);
            for name in REDIRECTING_VARIABLES {
                shell.env_remove(name);
            }
            shell.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
            let (status, mut output) = (shell.status()?, Vec::new());
            log.rewind()?;
            log.read_to_end(&mut output).map(|_| (status, output))
        };
        let why = match run() {
            Ok((status, _)) if status.success() => return Ok(()),
            Ok((status, output)) => {
                let output = self.secrets.remove_all(&output);
                let output =
                    console::strip_ansi_codes(&String::from_utf8_lossy(&output)).into_owned();
                format!("ended with {status}\n{}\n", end_of(output.trim(), OUTPUT_SHOWN))
            }
            Err(error) => format!("cannot start ({error})"),
        };
        Err(Invalid::new(BUILD, format!("the build {why}; no trial runs until it succeeds")))
    }
}

/// Replaces the folder `top` with the files of `commit`, and adds the `scripts` that it lacks.
fn copy_files(
    repository: &Repository,
    revision: &str,
    commit: &str,
    scripts: &[InputFile],
    top: &Path,
) -> Result<(), Invalid> {
    let failed = |error: io::Error| cannot_check_out(revision, &error.to_string());
    remove_folder(top).and_then(|()| fs::create_dir(top)).map_err(failed)?;
    repository.check_out(commit, top).map_err(|why| cannot_check_out(revision, &why))?;
    let folder = top.join(&repository.path_down);
    fs::create_dir_all(&folder).map_err(failed)?;
    for script in scripts {
        say(&format!("{revision} has no {}, and gets that of the working tree", script.name));
        untracked::copy(script, &folder).map_err(failed)?;
    }
    Ok(())
}

fn cannot_check_out(revision: &str, why: &str) -> Invalid {
    let message = format!("cannot check out `{revision}` in {CHECKOUTS}: {why}; correct that");
    Invalid::new(REVISION, message)
}

/// Makes the folder of `checkouts`, and waits until no other trialgrid is building there.
fn lock_checkouts(checkouts: &Path) -> io::Result<File> {
    fs::create_dir_all(checkouts.join(PYTHON_HOOK))?;
    let lock = File::options().create(true).append(true).open(checkouts.join("lock"))?;
    // Some network file systems have no locks.
    let _ = lock.lock();
    let hook = checkouts.join(PYTHON_HOOK).join("sitecustomize.py");
    for (path, text) in
        [(checkouts.join(".gitignore"), "*\n"), (hook, include_str!("sitecustomize.py"))]
    {
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(path, text)?;
        }
    }
    Ok(lock)
}
