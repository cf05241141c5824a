//! Translates the paths in a scenario of the tuner irace into those of the converted experiment.
//!
//! A scenario's paths start in its own folder, but its target runner starts in `execDir`. An
//! experiment has one folder for both, which therefore becomes `execDir`.

use std::path::{Component, Path, PathBuf};

use crate::observed::home;

pub struct ScenarioPaths {
    /// The scenario's folder.
    folder: PathBuf,
    /// `execDir`, from the scenario's folder. It is empty if the two are the same.
    pub exec_dir: PathBuf,
    /// The way back from there.
    back: PathBuf,
}

impl ScenarioPaths {
    pub fn new(folder: &Path, exec_dir: Option<&str>) -> Self {
        let exec_dir = tidy(exec_dir.unwrap_or_default());
        let is_plain = |path: &Path| !folder.join(path).is_symlink();
        let is_below = exec_dir.components().all(|part| matches!(part, Component::Normal(_)));
        let back = match is_below && exec_dir.ancestors().all(is_plain) {
            true => exec_dir.components().map(|_| Component::ParentDir).collect(),
            false => Path::new(".").join(folder).canonicalize().unwrap_or(folder.to_owned()),
        };
        Self { folder: folder.to_owned(), exec_dir, back }
    }

    /// Returns where the scenario's `name` lies now.
    pub fn on_disk(&self, name: &str) -> PathBuf {
        self.folder.join(tidy(name))
    }

    /// Returns the scenario's `name` as the experiment has to write it.
    pub fn in_experiment(&self, name: &str) -> String {
        let path: PathBuf = self.back.join(tidy(name)).components().collect();
        path.to_string_lossy().into_owned()
    }
}

/// Expands a `~` at the start of `name`, and drops each `.`.
fn tidy(name: &str) -> PathBuf {
    let in_home = Path::new(name).strip_prefix("~").ok().zip(home());
    let path = in_home.map_or_else(|| name.into(), |(rest, home)| home.join(rest));
    path.components().filter(|&part| part != Component::CurDir).collect()
}
