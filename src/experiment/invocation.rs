//! How the user has asked for an experiment to be run. The manifest records it, so that the report
//! can say how to repeat the run.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::observed::home;
use crate::text::shell_word;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    /// The command line, unless it may hold a secret or does not show the experiment.
    pub line: Option<String>,
    /// The flags of `tune`, if that was the command.
    pub tuning: Option<TuningFlags>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TuningFlags {
    pub budget: Option<String>,
    pub method: Option<String>,
}

impl Invocation {
    /// Sets the line to the command that runs `file` from its own folder, with `settings` as the
    /// values of `--set`.
    pub fn describe_run_of(&mut self, file: &Path, settings: &[String]) {
        let command = if self.tuning.is_some() { "tune" } else { "run" };
        let file = shell_word(&file.file_name().unwrap_or_default().to_string_lossy());
        let TuningFlags { budget, method } = self.tuning.clone().unwrap_or_default();
        let flags = settings.iter().map(|setting| ("set", Some(setting.clone())));
        let flags = flags.chain([("budget", budget), ("method", method)]);
        let flags =
            flags.filter_map(|(flag, value)| Some(format!(" --{flag} {}", shell_word(&value?))));
        self.line = Some(format!("trialgrid {command} {file}{}", String::from_iter(flags)));
    }
}

/// Returns the command line of this process, without the path of the home directory.
pub fn command_line() -> String {
    let words = std::env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy()));
    let line = format!("trialgrid {}", Vec::from_iter(words).join(" "));
    home().map_or(line.clone(), |home| line.replace(&format!("{}/", home.display()), "~/"))
}
