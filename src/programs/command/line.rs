//! The words with which a command is started.

use super::template::{Template, Values};
use super::{Command, Protocol};
use crate::model::{Assignment, Budget, Exposed, Invalid, Value};

/// What a command line can take from its trial.
pub struct Call {
    pub seed: u64,
    pub budget: Budget,
    trial: String,
    repetition: u32,
    dir: String,
    /// The file that trialgrid hands out for the instance.
    instance: Option<String>,
}

impl Call {
    pub fn new(assignment: &Assignment<'_>, dir: Option<String>) -> Self {
        let Assignment { id, repetition, seed, budget, .. } = *assignment;
        let instance = assignment.instance.handed_out.map(str::to_owned);
        let dir = dir.unwrap_or_default();
        Self { seed, budget, trial: id.to_string(), repetition, dir, instance }
    }

    /// For checking a command before it runs.
    pub fn example<P: Exposed>(_: &P, budget: Budget) -> Self {
        let instance = P::FILE_EXTENSION.map(str::to_owned);
        Self { seed: 1, budget, trial: String::new(), repetition: 1, dir: String::new(), instance }
    }
}

pub fn spelt(values: &[(String, Value)]) -> impl Iterator<Item = (String, String)> {
    values.iter().map(|(name, value)| (name.clone(), value.spelt()))
}

/// The words as far as the `params` of the solver and of a problem settle them.
pub fn sketch(
    template: &Template,
    own: &[(String, Value)],
    of_problem: &[(String, Value)],
) -> Vec<String> {
    let params: Vec<_> = spelt(own).chain(spelt(of_problem)).collect();
    template.sketch(Values { first: &params, later: &[("folder".to_owned(), ".".to_owned())] })
}

impl Command {
    pub(super) fn words(
        &self,
        problem: &impl Exposed,
        call: &Call,
    ) -> Result<Vec<String>, Invalid> {
        let Budget { evaluations, seconds, cpu_seconds, .. } = call.budget;
        let mut first: Vec<_> = spelt(&self.params).chain(problem.placeholders()).collect();
        first.extend(named([("instance", call.instance.clone())]));
        if let Some((_, path)) = first.iter_mut().find(|(name, _)| name == "instance") {
            *path = self.settings.reachable(path);
        }
        first.extend(named([
            ("seed", Some(call.seed.to_string())),
            ("evaluations", evaluations.map(|count| count.to_string())),
            ("seconds", seconds.map(|limit| limit.to_string())),
        ]));
        let later = Vec::from_iter(named([
            ("cpu_seconds", cpu_seconds.map(|limit| limit.to_string())),
            ("trial", Some(call.trial.clone())),
            ("repetition", Some(call.repetition.to_string())),
            ("dir", Some(call.dir.clone())),
            ("folder", Some(self.settings.folder.to_string_lossy().into_owned())),
        ]));
        let words = self.template.fill(Values { first: &first, later: &later });
        let mut words = words.map_err(|why| Invalid::new("command", why))?;
        if let Protocol::Irace(irace) = &self.protocol {
            let instance = first.iter().find(|(name, _)| name == "instance");
            let instance = instance.map_or("default", |(_, path)| path);
            let further = irace.arguments(self, &words, problem, instance, call)?;
            words.extend(further);
        }
        if self.runs_in_own_folder() {
            self.reach_files(&mut words[1..]);
        }
        Ok(words)
    }

    /// Gives whole paths to the words that are files, or end in one after `=`.
    fn reach_files(&self, words: &mut [String]) {
        let whole_path = |name: &str| self.settings.reachable_input(name, &self.tracked);
        for word in words {
            if let Some(path) = whole_path(word) {
                *word = path;
            } else if let Some((option, name)) = word.split_once('=')
                && let Some(path) = whole_path(name)
            {
                *word = format!("{option}={path}");
            }
        }
    }
}

fn named<const N: usize>(
    values: [(&str, Option<String>); N],
) -> impl Iterator<Item = (String, String)> {
    values.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))
}
