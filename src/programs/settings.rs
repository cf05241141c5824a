//! The keys of a solver that commands and Python functions share, such as `env`, `memory`, `in_dir`
//! and `logs`.
//!
//! Besides reading those keys, this file applies them: it gives a trial its limits and its
//! environment, spells paths for its working directory, and removes secrets and private paths from
//! what is stored.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Tracked;
use super::supervisor::Limits;
use crate::model::checkout::{BUILD, CHECKOUTS, PYTHON_HOOK, REVISION};
use crate::model::{
    Budget, Checkout, FileLocator, Impact, Invalid, Kind, Outcome, Param, Params, Status,
};
use crate::observed::{from_portable, home};
use crate::secrets::{self, Secrets};
use crate::text::replaced;

/// The default of `log_limit`, in KiB.
const DEFAULT_LOG_LIMIT: u64 = 1024;

/// Which trials keep what they have printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Logs {
    None,
    Failed,
    All,
}

/// The working directory of a trial.
#[derive(Clone, Copy, PartialEq)]
pub enum WorkingDirectory {
    ExperimentFolder,
    TrialFolder,
}

pub struct ProgramSettings {
    /// The folder of the experiment file, or its counterpart in the checkout of a revision.
    pub folder: PathBuf,
    /// The folder of the experiment file in any case. All revisions get the instances from there.
    home: PathBuf,
    /// The variables that make Python import from the checkout, or from the experiment's folders of
    /// modules.
    import_variables: Vec<(String, Arc<str>)>,
    pub runs_in: WorkingDirectory,
    /// The variables that the solver sets, with the real values of any secrets.
    pub env: Vec<(String, Arc<str>)>,
    pub secrets: Arc<Secrets>,
    pub logs: Logs,
    /// The user says that the program gives the same result for every seed.
    pub deterministic: bool,
    /// The limit on memory, in bytes.
    memory: Option<u64>,
    /// The limit on the size of a log, in bytes.
    pub log_limit: usize,
}

impl ProgramSettings {
    /// Declares the keys. A key's impact says what a change of its value means for stored trials: a
    /// `Harmless` one cannot change a result. The keys that were added after the first release have
    /// no default, so that they do not become columns in the results of experiments that do not set
    /// them.
    pub fn params() -> Vec<Param> {
        let logs = Kind::Choice(&["failed", "all", "none"]);
        vec![
            // A trial's id covers the files that the patterns match, and not the patterns' text.
            Param::new("files", Kind::Files, "further files whose change reruns the trials")
                .impact(Impact::Harmless),
            Param::new("ignore", Kind::Names, "files or patterns whose change reruns no trial")
                .impact(Impact::Harmless),
            // For this kind an array is one value. As an axis, its builds would replace each other.
            Param::new(BUILD, Kind::Names, "a shell command that compiles it, before any trial")
                .impact(Impact::Unknown),
            Param::new(
                REVISION,
                Kind::Text,
                "the git revision to run, or `.` for the working tree",
            )
            .outside_id(),
            Param::new("memory", Kind::Int(1, 1 << 40), "MiB that its processes may hold together")
                .impact(Impact::Unknown),
            Param::new("deterministic", Kind::Bool, "it gives one result on an instance")
                .default(false)
                .impact(Impact::Harmless),
            Param::new(
                "env",
                Kind::Table,
                "environment variables, such as { OMP_NUM_THREADS = 4 }; arrays are axes",
            ),
            Param::new(
                secrets::KEY,
                Kind::Names,
                "further names whose values stay out of all files",
            )
            .outside_results(),
            Param::new("in_dir", Kind::Bool, "each trial runs in its own folder")
                .off_unless_set()
                .impact(Impact::Unknown),
            Param::new("logs", logs, "the trials whose output is kept (failed, unless set)")
                .outside_id(),
            Param::new("log_limit", Kind::Int(1, 1 << 20), "KiB of each log (1024, unless set)")
                .outside_id(),
        ]
    }

    pub fn new(params: &Params, locator: &dyn FileLocator) -> Result<Self, Invalid> {
        let secrets = locator.secrets();
        let variable = |(name, value): (String, String)| {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let message = format!("`{name}` is not a valid variable; remove any `=` or NUL");
                return Err(Invalid::new("env", message));
            }
            Ok((name, secrets.reveal(&value).into()))
        };
        let env: Vec<_> =
            params.table("env").into_iter().map(variable).collect::<Result<_, _>>()?;
        let checkout = locator.checkout();
        Ok(Self {
            folder: locator.folder().to_owned(),
            home: checkout.map_or(locator.folder(), |(_, home)| home).to_owned(),
            import_variables: match checkout {
                Some((checkout, home)) => variables_of(checkout, home, &env),
                None => Vec::from_iter(python_path_of(params, locator, &env)),
            },
            runs_in: match params.flag("in_dir") {
                true => WorkingDirectory::TrialFolder,
                false => WorkingDirectory::ExperimentFolder,
            },
            env,
            secrets: secrets.clone(),
            logs: match params.text("logs") {
                Some("all") => Logs::All,
                Some("none") => Logs::None,
                _ => Logs::Failed,
            },
            deterministic: params.flag("deterministic"),
            memory: params.count("memory").map(|mib| mib << 20),
            log_limit: (params.count("log_limit").unwrap_or(DEFAULT_LOG_LIMIT) << 10) as usize,
        })
    }

    /// Returns the experiment's folder in a normalised spelling. A tuning run and the sweep that
    /// confirms its result spell the folder differently, and must still share one worker.
    pub fn working_directory(&self) -> OsString {
        self.folder.components().collect::<PathBuf>().into()
    }

    pub fn limits(&self, budget: Budget) -> Limits {
        Limits::new(budget, self.memory, if self.logs == Logs::None { 0 } else { self.log_limit })
    }

    /// Returns what is kept of the `log` of a trial that has ended with `status`.
    pub fn kept_log<'l>(&self, log: &'l [u8], status: Status) -> &'l [u8] {
        if self.logs == Logs::All || status == Status::Failed { log } else { &[] }
    }

    /// Returns the variables in `defaults`, followed by the user's, which override them.
    pub fn env_over(&self, defaults: &[(&str, &str)]) -> Vec<(String, Arc<str>)> {
        let defaults = defaults.iter().map(|&(name, value)| (name.to_owned(), value.into()));
        defaults.chain(self.env.iter().chain(&self.import_variables).cloned()).collect()
    }

    /// Removes secrets and the paths of the user's folders from a trial's result.
    pub fn make_publishable(&self, outcome: &mut Outcome) {
        if !outcome.error.is_empty() {
            outcome.error =
                String::from_utf8_lossy(&self.publishable_output(outcome.error.as_bytes()))
                    .into_owned();
        }
        for (_, text) in &mut outcome.details.texts {
            *text = self.publishable_text(text);
        }
    }

    /// Removes the known secrets and the path of the home folder from a reported text.
    pub fn publishable_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&without_home(self.secrets.remove_known(text.as_bytes())))
            .into_owned()
    }

    /// Removes secrets and the paths of the user's folders from what a program printed.
    pub fn publishable_output(&self, output: &[u8]) -> Vec<u8> {
        let folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        without_home(with_short_name(self.secrets.remove_all(output), &folder, ""))
    }

    /// Returns the value that the solver's `env` gives to `name`.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().find(|(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// Returns the whole path of `name` if it is an existing file that is neither a known output of
    /// the program nor listed under `ignore`.
    pub fn reachable_input(&self, name: &str, tracked: &Tracked) -> Option<String> {
        let is_input = !tracked.ignores(name) && self.folder.join(name).is_file();
        is_input.then(|| self.folder.join(name).to_string_lossy().into_owned())
    }

    /// Returns the path of an `instance`, spelt so that it works from the trial's working
    /// directory. An instance that is only a name stays as it is.
    pub fn reachable(&self, instance: &str) -> String {
        let runs_at_home =
            self.runs_in == WorkingDirectory::ExperimentFolder && self.folder == self.home;
        match !runs_at_home && self.home.join(instance).exists() {
            true => self.home.join(instance).to_string_lossy().into_owned(),
            false => instance.to_owned(),
        }
    }
}

/// Returns the variables that keep Python and cargo in a checkout. Most are for `sitecustomize.py`
/// of `experiment::revisions`. `env` has those that the solver sets.
fn variables_of(
    checkout: &Checkout,
    home: &Path,
    env: &[(String, Arc<str>)],
) -> Vec<(String, Arc<str>)> {
    let whole = |path: &Path| home.join(path).to_string_lossy().into_owned();
    let hook = whole(&Path::new(CHECKOUTS).join(PYTHON_HOOK));
    let variables = [
        ("PYTHONPATH", before_python_path([hook], env)),
        ("TRIALGRID_CHECKOUT", whole(&checkout.top)),
        ("TRIALGRID_WORKING_TREE", whole(&checkout.working_tree)),
    ];
    let of_cargo =
        checkout.cargo_variable(home).map(|(name, path)| (name, path.display().to_string()));
    variables.into_iter().chain(of_cargo).map(|(name, value)| (name.into(), value.into())).collect()
}

fn python_path_of(
    params: &Params,
    locator: &dyn FileLocator,
    env: &[(String, Arc<str>)],
) -> Option<(String, Arc<str>)> {
    let names = Some(locator.python_path(params.get("command").is_some()))
        .filter(|names| !names.is_empty())?;
    let home = locator.folder().canonicalize().ok()?;
    let folders =
        names.iter().map(|name| from_portable(Path::new(name), &home).display().to_string());
    Some(("PYTHONPATH".to_owned(), before_python_path(folders, env).into()))
}

/// Puts `folders` before those of PYTHONPATH, as the solver's `env` or else the environment has it.
fn before_python_path(
    folders: impl IntoIterator<Item = String>,
    env: &[(String, Arc<str>)],
) -> String {
    let of_solver =
        env.iter().find(|(name, _)| name == "PYTHONPATH").map(|(_, path)| path.to_string());
    let others = of_solver.or(std::env::var("PYTHONPATH").ok()).filter(|path| !path.is_empty());
    Vec::from_iter(folders.into_iter().chain(others)).join(":")
}

fn without_home(text: Vec<u8>) -> Vec<u8> {
    home().into_iter().fold(text, |text, home| with_short_name(text, home, "~/"))
}

/// Replaces each `folder/` in `text` with `name`, unless `folder` is the root.
fn with_short_name(text: Vec<u8>, folder: &Path, name: &str) -> Vec<u8> {
    match folder.parent() {
        Some(_) => replaced(text, folder.join("").as_os_str().as_bytes(), name.as_bytes()),
        None => text,
    }
}
