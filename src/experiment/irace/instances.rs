//! Finds the training and test instances that a scenario of the tuner irace names, and turns them
//! into file patterns for the converted experiment.

use std::path::Path;

use super::files::{Omissions, lines};
use super::paths::ScenarioPaths;
use super::scenario::IraceScenario;
use super::tokens::RToken;
use crate::error::Result;

/// Either the training instances or the test instances of a scenario.
pub enum IraceInstances {
    /// All files below this folder.
    Folder(String),
    /// The paths or names from a file that lists instances.
    Listed(Vec<String>),
}

impl IraceInstances {
    /// Takes the instances for `role`, which is `train` or `test`, out of `scenario`.
    pub fn of(
        role: &str,
        scenario: &mut IraceScenario,
        paths: &ScenarioPaths,
        omissions: &mut Omissions,
    ) -> Result<Option<Self>> {
        let folder = scenario.take_text(&format!("{role}InstancesDir"));
        let folder =
            folder.map(|folder| folder.trim_start_matches("./").trim_end_matches('/').to_owned());
        let Some(list) = scenario.take_text(&format!("{role}InstancesFile")) else {
            return Ok(folder.map(Self::Folder));
        };
        let (mut names, mut has_noted_arguments) = (Vec::new(), false);
        for line in lines(&paths.on_disk(&list))? {
            let text = line.text.split('#').next().unwrap_or_default().trim();
            let path = |name: &str| {
                Path::new(folder.as_deref().unwrap_or("")).join(name).to_string_lossy().into_owned()
            };
            let first_word = text.split_whitespace().next().unwrap_or(text);
            let quoted = line.tokens.first().filter(|_| text.starts_with(['"', '\'']));
            // The instance is the quoted text, or else the first word if that is a file, or else
            // the whole line. Arguments may follow the first two.
            let name = if let Some(quoted) = quoted.and_then(RToken::text) {
                quoted
            } else if paths.on_disk(&path(first_word)).is_file() {
                first_word
            } else {
                text
            };
            // Only the first line with arguments gets a note.
            let note = if text.trim_matches(['"', '\'']) != name {
                Some("the arguments that follow an instance's file are left out")
            } else {
                (quoted.is_none() && name != first_word)
                    .then_some("this instance stays one argument, with its spaces")
            };
            if let Some(note) = note.filter(|_| !has_noted_arguments) {
                omissions.add(&line, note);
                has_noted_arguments = true;
            }
            names.push(path(name));
        }
        Ok((!names.is_empty()).then_some(Self::Listed(names)))
    }

    /// Whether the instances are not files but mere names, which only the user's target runner
    /// understands.
    pub fn are_names(&self, paths: &ScenarioPaths) -> bool {
        let is_file = |name: &String| paths.on_disk(name).is_file();
        matches!(self, Self::Listed(names) if !names.iter().any(is_file))
    }

    pub fn patterns(&self, paths: &ScenarioPaths) -> Vec<String> {
        match self {
            Self::Folder(folder) if folder.is_empty() => vec![paths.in_experiment("**/*")],
            Self::Folder(folder) => vec![paths.in_experiment(&format!("{folder}/**/*"))],
            Self::Listed(names) if self.are_names(paths) => names.clone(),
            Self::Listed(names) => names.iter().map(|name| paths.in_experiment(name)).collect(),
        }
    }
}
