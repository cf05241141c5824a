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
    /// The trial's id.
    trial: String,
    repetition: u32,
    slot_number: u32,
    /// The trial's own folder, or empty if the program is not given one.
    dir: String,
    /// The path of the file that the program gets for the instance.
    instance: Option<String>,
}

impl TrialArguments {
    pub fn new(assignment: &TrialAssignment<'_>, dir: Option<String>) -> Self {
        let TrialAssignment { id, repetition, seed, budget, slot_number, .. } = *assignment;
        let instance = assignment.instance.handed_out.map(str::to_owned);
        let dir = dir.unwrap_or_default();
        Self { seed, budget, trial: id.to_string(), repetition, slot_number, dir, instance }
    }

    /// Returns made-up values, with which a command is checked before any trial runs.
    pub fn example(problem: &dyn ProgramProblem, budget: Budget) -> Self {
        // Any text will do for the path, but there is a path only if the problem has a file format.
        let instance = problem.file_extension().map(str::to_owned);
        Self {
            seed: 1,
            budget,
            trial: String::new(),
            repetition: 1,
            slot_number: 0,
            dir: String::new(),
            instance,
        }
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
    solver_params: &[(String, Value)],
    problem_params: &[(String, Value)],
) -> Vec<String> {
    let params: Vec<_> = spelt(solver_params).chain(spelt(problem_params)).collect();
    // File names are looked up from the experiment's folder, so `{folder}` is `.` here.
    template.sketch(PlaceholderValues {
        original: &params,
        added_later: &[("folder".to_owned(), ".".to_owned())],
    })
}

/// The values of one trial's placeholders. [`PlaceholderValues`] explains the two lists.
struct TrialValues {
    original: Vec<(String, String)>,
    added_later: Vec<(String, String)>,
}

impl TrialValues {
    fn fill(&self, template: &Template) -> Result<Vec<String>, String> {
        template
            .fill(PlaceholderValues { original: &self.original, added_later: &self.added_later })
    }
}

impl CommandSolver {
    /// Returns the program and its arguments for one trial.
    pub(super) fn words(
        &self,
        problem: &dyn ProgramProblem,
        trial_arguments: &TrialArguments,
    ) -> Result<Vec<String>, Invalid> {
        let values = self.values(problem, trial_arguments);
        let mut words = values.fill(&self.template).map_err(|why| Invalid::new("command", why))?;
        if let Protocol::Irace(irace) = &self.protocol {
            let instance = values.original.iter().find(|(name, _)| name == "instance");
            let instance = instance.map_or("default", |(_, path)| path);
            let irace_arguments =
                irace.arguments(self, &words, problem, instance, trial_arguments)?;
            words.extend(irace_arguments);
        }
        Ok(self.with_reachable_paths(words))
    }

    /// Returns the words of the command that prepares one trial, if there is one.
    pub(super) fn preparing_words(
        &self,
        problem: &dyn ProgramProblem,
        trial_arguments: &TrialArguments,
    ) -> Result<Option<Vec<String>>, Invalid> {
        let Some(preparation) = &self.preparation else { return Ok(None) };
        match self.values(problem, trial_arguments).fill(&preparation.template) {
            Ok(words) => Ok(Some(self.with_reachable_paths(words))),
            Err(why) => Err(Invalid::new("prepare", why)),
        }
    }

    fn values(
        &self,
        problem: &dyn ProgramProblem,
        trial_arguments: &TrialArguments,
    ) -> TrialValues {
        let Budget { evaluations, seconds, cpu_seconds, .. } = trial_arguments.budget;
        // The first release's placeholders also fill `${name}`. Those that were added later do not,
        // so that `${dir}` in an existing command stays a shell's variable. If a name occurs twice,
        // the earlier entry counts.
        let mut original: Vec<_> = spelt(&self.params).chain(problem.placeholders()).collect();
        original.extend(with_values([("instance", trial_arguments.instance.clone())]));
        if let Some((_, path)) = original.iter_mut().find(|(name, _)| name == "instance") {
            // The path must work from the trial's working directory.
            *path = self.settings.reachable(path);
        }
        original.extend(with_values([
            ("seed", Some(trial_arguments.seed.to_string())),
            ("evaluations", evaluations.map(|count| count.to_string())),
            ("seconds", seconds.map(|limit| limit.to_string())),
        ]));
        let added_later = Vec::from_iter(with_values([
            ("cpu_seconds", cpu_seconds.map(|limit| limit.to_string())),
            ("trial", Some(trial_arguments.trial.clone())),
            ("repetition", Some(trial_arguments.repetition.to_string())),
            ("slot", Some(trial_arguments.slot_number.to_string())),
            ("dir", Some(trial_arguments.dir.clone())),
            ("folder", Some(self.settings.folder.to_string_lossy().into_owned())),
        ]));
        TrialValues { original, added_later }
    }

    /// Makes the paths of input files absolute, if the trial runs in its own folder. A path may be
    /// a whole word, or follow `=`.
    fn with_reachable_paths(&self, mut words: Vec<String>) -> Vec<String> {
        let absolute_path = |name: &str| self.settings.reachable_input(name, &self.tracked);
        for word in words[1..].iter_mut().filter(|_| self.runs_in_trial_folder()) {
            if let Some(path) = absolute_path(word) {
                *word = path;
            } else if let Some((option, name)) = word.split_once('=')
                && let Some(path) = absolute_path(name)
            {
                *word = format!("{option}={path}");
            }
        }
        words
    }
}

/// Keeps the pairs that have a value.
fn with_values<const N: usize>(
    values: [(&str, Option<String>); N],
) -> impl Iterator<Item = (String, String)> {
    values.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)))
}
