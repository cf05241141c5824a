//! Fills in a command's template to get the words (the program and its arguments) for one trial.
//!
//! The placeholders take their values from the solver's `params`, from the problem, and from the
//! trial itself: its seed, budget and folder.

use super::template::{PlaceholderValues, Template};
use super::{CommandSolver, Protocol};
use crate::model::{Budget, Invalid, TrialAssignment, Value};
use crate::programs::problem::ProgramProblem;

/// The values that a command line can take from its trial.
pub struct TrialArguments {
    pub seed: u64,
    pub budget: Budget,
    trial: String,
    repetition: u32,
    /// The trial's own folder, or empty if the program is not given one.
    dir: String,
    /// The path of the file that the program gets for the instance.
    instance: Option<String>,
}

impl TrialArguments {
    pub fn new(assignment: &TrialAssignment<'_>, dir: Option<String>) -> Self {
        let TrialAssignment { id, repetition, seed, budget, .. } = *assignment;
        let instance = assignment.instance.handed_out.map(str::to_owned);
        let dir = dir.unwrap_or_default();
        Self { seed, budget, trial: id.to_string(), repetition, dir, instance }
    }

    /// Returns made-up values, with which a command is checked before any trial runs.
    pub fn example(problem: &dyn ProgramProblem, budget: Budget) -> Self {
        let instance = problem.file_extension().map(str::to_owned);
        Self { seed: 1, budget, trial: String::new(), repetition: 1, dir: String::new(), instance }
    }
}

/// Returns each name with its value as a command line writes it.
pub fn spelt(values: &[(String, Value)]) -> impl Iterator<Item = (String, String)> {
    values.iter().map(|(name, value)| (name.clone(), value.to_argument()))
}

/// Fills in what the `params` of the solver and of a problem determine, and leaves a NUL for every
/// other placeholder. The result is searched for the names of input files.
pub fn sketch(
    template: &Template,
    of_solver: &[(String, Value)],
    of_problem: &[(String, Value)],
) -> Vec<String> {
    let params: Vec<_> = spelt(of_solver).chain(spelt(of_problem)).collect();
    template.sketch(PlaceholderValues {
        first: &params,
        later: &[("folder".to_owned(), ".".to_owned())],
    })
}

impl CommandSolver {
    /// Returns the program and its arguments for one trial.
    pub(super) fn words(
        &self,
        problem: &dyn ProgramProblem,
        call: &TrialArguments,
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
        let words = self.template.fill(PlaceholderValues { first: &first, later: &later });
        let mut words = words.map_err(|why| Invalid::new("command", why))?;
        if let Protocol::Irace(irace) = &self.protocol {
            let instance = first.iter().find(|(name, _)| name == "instance");
            let instance = instance.map_or("default", |(_, path)| path);
            let further = irace.arguments(self, &words, problem, instance, call)?;
            words.extend(further);
        }
        if self.runs_in_trial_folder() {
            self.make_paths_absolute(&mut words[1..]);
        }
        Ok(words)
    }

    /// Makes the paths of input files absolute, for a trial that runs in its own folder. A path may
    /// be a whole word, or follow `=`.
    fn make_paths_absolute(&self, words: &mut [String]) {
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

/// Keeps the pairs that have a value.
fn named<const N: usize>(
    values: [(&str, Option<String>); N],
) -> impl Iterator<Item = (String, String)> {
    values.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))
}
