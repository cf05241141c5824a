//! The keys that commands and Python functions share.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Tracked;
use super::supervisor::Limits;
use crate::model::{Budget, Impact, Invalid, Kind, Locator, Outcome, Param, Params};
use crate::observed::home;
use crate::secrets::{self, Secrets};
use crate::text::replaced;

/// In KiB.
const USUAL_LOG_LIMIT: u64 = 1024;

/// Which trials keep what they have printed.
#[derive(Clone, Copy, PartialEq)]
pub enum Logs {
    None,
    Failed,
    All,
}

/// The working directory of a trial.
#[derive(Clone, Copy, PartialEq)]
pub enum Workplace {
    ExperimentFolder,
    OwnFolder,
}

pub struct Settings {
    /// The experiment's.
    pub folder: PathBuf,
    pub workplace: Workplace,
    pub env: Vec<(String, Arc<str>)>,
    pub secrets: Arc<Secrets>,
    pub logs: Logs,
    pub deterministic: bool,
    /// In bytes, as is the next.
    memory: Option<u64>,
    log_limit: usize,
}

impl Settings {
    /// The later keys have no defaults, so that they are no columns of experiments without them.
    pub fn params() -> Vec<Param> {
        let logs = Kind::Choice(&["failed", "all", "none"]);
        vec![
            // What counts is the files that it matches, and not how they are spelt.
            Param::new("files", Kind::Files, "further files whose change reruns the trials")
                .impact(Impact::Harmless),
            Param::new("ignore", Kind::Names, "files or patterns whose change reruns no trial")
                .impact(Impact::Harmless),
            Param::new("memory", Kind::Int(1, 1 << 40), "MiB that its processes may hold together")
                .impact(Impact::Unknown),
            Param::new("deterministic", Kind::Bool, "it gives one result on an instance")
                .default(false)
                .impact(Impact::Harmless),
            Param::new("env", Kind::Table, "environment variables; arrays are axes"),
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

    pub fn new(params: &Params, locator: &dyn Locator) -> Result<Self, Invalid> {
        let secrets = locator.secrets();
        let variable = |(name, value): (String, String)| {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let message = format!("`{name}` cannot be such a variable; remove any `=` or NUL");
                return Err(Invalid::new("env", message));
            }
            Ok((name, secrets.reveal(&value).into()))
        };
        Ok(Self {
            folder: locator.folder().to_owned(),
            workplace: match params.flag("in_dir") {
                true => Workplace::OwnFolder,
                false => Workplace::ExperimentFolder,
            },
            env: params.table("env").into_iter().map(variable).collect::<Result<_, _>>()?,
            secrets: secrets.clone(),
            logs: match params.text("logs") {
                Some("all") => Logs::All,
                Some("none") => Logs::None,
                _ => Logs::Failed,
            },
            deterministic: params.flag("deterministic"),
            memory: params.count("memory").map(|mib| mib << 20),
            log_limit: (params.count("log_limit").unwrap_or(USUAL_LOG_LIMIT) << 10) as usize,
        })
    }

    /// The experiment's folder as a working directory. One worker serves a tuning and its confirmation,
    /// which spell it differently.
    pub fn working_directory(&self) -> OsString {
        self.folder.components().collect::<PathBuf>().into()
    }

    pub fn limits(&self, budget: Budget) -> Limits {
        Limits::new(budget, self.memory, if self.logs == Logs::None { 0 } else { self.log_limit })
    }

    /// The `usual` variables, and then the user's, which override them.
    pub fn env_over(&self, usual: &[(&str, &str)]) -> Vec<(String, Arc<str>)> {
        let usual = usual.iter().map(|&(name, value)| (name.to_owned(), value.into()));
        usual.chain(self.env.iter().cloned()).collect()
    }

    /// Takes secrets and the user's folders out of a trial's result.
    pub fn make_publishable(&self, outcome: &mut Outcome) {
        let as_text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        if !outcome.error.is_empty() {
            outcome.error = as_text(self.publishable_output(outcome.error.as_bytes()));
        }
        for (_, text) in &mut outcome.details.texts {
            *text = as_text(without_home(self.secrets.remove_known(text.as_bytes())));
        }
    }

    /// The same for what a program has printed.
    pub fn publishable_output(&self, output: &[u8]) -> Vec<u8> {
        let folder = self.folder.canonicalize().unwrap_or_else(|_| self.folder.clone());
        without_home(with_short_name(self.secrets.remove_all(output), &folder, ""))
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.env.iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    /// The same as [`Settings::reachable`], if `name` is a file that the program does not only write.
    pub fn reachable_input(&self, name: &str, tracked: &Tracked) -> Option<String> {
        let is_input = !tracked.ignores(name) && self.folder.join(name).is_file();
        is_input.then(|| self.reachable(name))
    }

    /// A path that the experiment names, as it must be written in the working directory.
    pub fn reachable(&self, path: &str) -> String {
        match self.workplace {
            Workplace::ExperimentFolder => path.to_owned(),
            Workplace::OwnFolder => self.folder.join(path).to_string_lossy().into_owned(),
        }
    }
}

fn without_home(text: Vec<u8>) -> Vec<u8> {
    home().into_iter().fold(text, |text, home| with_short_name(text, home, "~/"))
}

/// `text` with `name` at the start of each path in `folder`.
fn with_short_name(text: Vec<u8>, folder: &Path, name: &str) -> Vec<u8> {
    match folder.parent() {
        Some(_) => replaced(text, folder.join("").as_os_str().as_bytes(), name.as_bytes()),
        None => text,
    }
}
