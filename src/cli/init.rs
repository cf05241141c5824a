//! The `init` command, which writes an experiment file to start from. It never replaces a file.
//!
//! The file is one of the templates in `starters/`, three of which come with a small script,
//! or is converted from a scenario of the tuner irace.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::output::is_standard_output;
use crate::error::{Error, Result};
use crate::experiment::irace;
use crate::store::atomic;
use crate::text::{listed, print, say, shell_word, warn};

#[derive(Args)]
pub struct InitArgs {
    /// The file to write, or - for standard output
    #[arg(default_value = "experiment.toml")]
    file: PathBuf,
    /// Also write an example Python function, solver.py, for the experiment to run
    #[arg(long, conflicts_with = "command")]
    python: bool,
    /// Also write an example program, solver.sh, for the experiment to run
    #[arg(long)]
    command: bool,
    /// Also write an example problem, problem.py, for backtracking, annealing and the GA to solve
    #[arg(long, conflicts_with_all = ["python", "command"])]
    problem: bool,
    /// Convert this irace scenario and its parameter file into an experiment for `tune`
    #[arg(long, value_name = "SCENARIO", conflicts_with_all = ["python", "command", "problem"])]
    irace: Option<PathBuf>,
}

/// An example solver or problem that is written beside the experiment file. Its file name replaces
/// the word SCRIPT in the experiment's template.
struct StarterScript {
    stem: &'static str,
    extension: &'static str,
    text: &'static str,
}

impl InitArgs {
    pub(super) fn run(self) -> Result<Exit> {
        if let Some(scenario) = &self.irace {
            return self.convert(scenario).map(|()| Exit::Done);
        }
        let (experiment, script) = if self.python {
            let script = StarterScript {
                stem: "solver",
                extension: "py",
                text: include_str!("starters/solver.py"),
            };
            (include_str!("starters/python.toml"), Some(script))
        } else if self.command {
            let script = StarterScript {
                stem: "solver",
                extension: "sh",
                text: include_str!("starters/solver.sh"),
            };
            (include_str!("starters/command.toml"), Some(script))
        } else if self.problem {
            let script = StarterScript {
                stem: "problem",
                extension: "py",
                text: include_str!("starters/problem.py"),
            };
            (include_str!("starters/problem.toml"), Some(script))
        } else {
            (include_str!("starters/built-in.toml"), None)
        };
        if is_standard_output(&self.file) {
            return match script {
                None => print(experiment).map(|()| Exit::Done),
                Some(_) => Err(Error::Input(
                    "--python, --command and --problem write two files; give a file name instead \
                     of -"
                        .into(),
                )),
            };
        }
        let mut files = vec![(self.file.clone(), experiment.to_owned())];
        if let Some(StarterScript { stem, extension, text }) = script {
            let path = |name: &String| self.file.with_file_name(name);
            let numbered = (2..).map(|number| format!("{stem}_{number}.{extension}"));
            let mut names = [format!("{stem}.{extension}")].into_iter().chain(numbered);
            let name = names.find(|name| !path(name).exists()).expect("names never end");
            files[0].1 = experiment.replace("SCRIPT", &name);
            files.push((path(&name), text.to_owned()));
        }
        files.iter().try_for_each(|(path, text)| write_new(path, text))?;
        let names: Vec<String> = files.iter().map(|(path, _)| path.display().to_string()).collect();
        let (written, word) = (listed(&names, "and"), shell_word(&names[0]));
        say(&format!("wrote {written}; run it with `trialgrid run {word}`"));
        Ok(Exit::Done)
    }

    /// Writes the experiment that corresponds to an irace scenario.
    fn convert(&self, scenario: &Path) -> Result<()> {
        let folder_of = |file: &Path| {
            let folder = Path::new(".").join(file.parent().unwrap_or(Path::new("")));
            folder.canonicalize().map_err(|error| Error::reading(&folder, &error))
        };
        let (target, source) = (folder_of(&self.file)?, folder_of(scenario)?);
        // The scenario's paths are relative to its folder, so the new file needs the way there.
        let prefix = source.strip_prefix(&target).unwrap_or(&source);
        let converted = irace::convert(scenario, (target != source).then_some(prefix))?;
        converted.omissions.iter().for_each(|omission| warn(omission));
        if is_standard_output(&self.file) {
            return print(&converted.text);
        }
        write_new(&self.file, &converted.text)?;
        if !converted.exec_dir.as_os_str().is_empty() && !converted.exec_dir.is_dir() {
            atomic::create_folder(&converted.exec_dir)?;
            say(&format!(
                "made the folder {}, where the runner starts",
                converted.exec_dir.display()
            ));
        }
        let name = self.file.display().to_string();
        say(&format!("wrote {name}; run it with `trialgrid tune {}`", shell_word(&name)));
        Ok(())
    }
}

/// Writes a file, and fails if it exists already.
fn write_new(path: &Path, text: &str) -> Result<()> {
    let name = path.display();
    let written =
        std::fs::File::create_new(path).and_then(|mut new| new.write_all(text.as_bytes()));
    written.map_err(|error| match error.kind() {
        std::io::ErrorKind::AlreadyExists => Error::Input(format!(
            "{name} exists already; give another name, as in `trialgrid init new.toml`"
        )),
        _ => Error::Failed(format!("cannot write {name}: {error}; check its folder")),
    })
}
