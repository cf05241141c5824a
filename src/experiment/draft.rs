//! Loads an experiment file for the command line.
//!
//! An [`ExperimentDraft`] is the file's text with `--set` applied and secrets replaced by
//! placeholders. From it, `run` makes a [`Plan`] of all trials, and `tune` may instead open a
//! [`TuningSpace`], which makes solver configurations one by one. A *cell* is one combination of
//! the parameter values in a `[[problem]]` or `[[solver]]` table.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::de::DeTable;

use super::invocation::{Invocation, TuningFlags, command_line};
use super::limits::{MAX_CELLS, MAX_TRIALS};
use super::root_table::{KEYS, plan, problem_sections, repetitions, solver_sections};
use super::section::GridSection;
use super::{
    ExperimentSource, InputListing, Inputs, Plan, Tuning, TuningSpace, overrides, read_limited,
    source,
};
use crate::error::{Error, Result};
use crate::registry::{ProblemKind, Registry};
use crate::secrets::{Secrets, has_placeholder};

/// The file name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";
/// The name of an experiment that does not come from a file.
pub const UNNAMED: &str = "experiment.toml";

/// An experiment file as it was read, before it is planned.
pub struct ExperimentDraft {
    pub source: ExperimentSource,
    /// The folder of the file, from which its relative paths start.
    folder: PathBuf,
    /// The edits that are already applied to `source`, as `KEY=VALUE` without secrets: the values
    /// of `--set`, and the rule of `--until-decided`. The report repeats them in the command that
    /// reproduces the run.
    settings: Vec<String>,
    /// The flags that made those edits, for error messages.
    editing_flags: Vec<&'static str>,
    /// Whether the text was made from a command line, so that the user has never seen it.
    is_of_line: bool,
    /// Whether the text was read from a file of that name.
    is_of_file: bool,
    invocation: Invocation,
    secrets: Arc<Secrets>,
    /// The input files of the experiments that were run into the same results directory before. The
    /// digests of their Python files are taken over, so that stored trials keep their ids.
    earlier: Vec<InputListing>,
    /// For an experiment that is planned from a results directory alone, which runs no code.
    stored: Option<StoredInputs>,
}

/// The inputs of an experiment as a results directory has them.
pub struct StoredInputs {
    /// The folder of the copies of the files that trialgrid reads itself.
    pub copies: PathBuf,
    pub listing: InputListing,
    /// Whether the user allows its commands and Python code to run.
    pub may_run_code: bool,
}

/// What `tune` needs to know to choose its method, found without making any configuration.
pub struct ExperimentOutline {
    pub tuning: Tuning,
    /// Whether every configuration can simply be listed: no solver table has `samples`, `default`,
    /// `only` or a range without a step or a count, and the experiment is not known to exceed the
    /// limits on cells and trials.
    pub is_plain_grid: bool,
}

impl ExperimentDraft {
    /// Reads the file at `path`, and applies `settings`, the values of `--set`.
    pub fn read(path: &Path, settings: &[String], earlier: Vec<InputListing>) -> Result<Self> {
        let (name, readable) = match path == Path::new(STANDARD_INPUT) {
            true => (UNNAMED.to_owned(), Path::new("/dev/stdin")),
            false => (path.display().to_string(), path),
        };
        let bytes =
            read_limited(readable, source::MAX_BYTES).map_err(|e| Error::reading(path, &e))?;
        let text = crate::text::decode(&name, &bytes).map_err(Error::Input)?.into_owned();
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let draft = Self::new(ExperimentSource { name, text }, folder, settings, earlier)?;
        Ok(Self { is_of_file: path == readable, ..draft })
    }

    /// Takes the `text` that the command line of the subcommand `command` stands for.
    pub fn of_line(
        command: &str,
        text: String,
        settings: &[String],
        earlier: Vec<InputListing>,
    ) -> Result<Self> {
        let source = ExperimentSource { name: format!("{command}.toml"), text };
        let mut draft =
            Self { is_of_line: true, ..Self::new(source, PathBuf::new(), settings, earlier)? };
        // A short secret cannot be told from other words, so a line that may have one is not kept.
        if !has_placeholder(&draft.source.text) {
            let line = draft
                .secrets
                .with_environment(&draft.source.text)
                .remove_all(command_line().as_bytes());
            draft.invocation.line = Some(String::from_utf8_lossy(&line).into_owned());
        }
        Ok(draft)
    }

    /// Takes the `source` of an experiment whose paths start at `folder`.
    pub fn new(
        mut source: ExperimentSource,
        folder: PathBuf,
        settings: &[String],
        earlier: Vec<InputListing>,
    ) -> Result<Self> {
        overrides::apply(&mut source, settings)?;
        let secrets = Arc::new(Secrets::take_from(&mut source.text));
        // A setting may also hold a secret that comes from the environment.
        let all_secrets = secrets.with_environment(&source.text);
        let without_secrets = |setting: &String| {
            String::from_utf8_lossy(&all_secrets.remove_all(setting.as_bytes())).into_owned()
        };
        let editing_flags = if settings.is_empty() { Vec::new() } else { vec!["--set"] };
        let settings = settings.iter().map(without_secrets).collect();
        Ok(Self {
            source,
            folder,
            settings,
            editing_flags,
            is_of_line: false,
            is_of_file: false,
            invocation: Invocation::default(),
            secrets,
            earlier,
            stored: None,
        })
    }

    /// Has the experiment planned from what is `stored`, and not from the files in its folder.
    pub fn planned_from(self, stored: StoredInputs) -> Self {
        Self { stored: Some(stored), ..self }
    }

    /// Notes that the experiment is to be tuned.
    pub fn tuned_with(mut self, flags: TuningFlags) -> Self {
        self.invocation.tuning = Some(flags);
        self
    }

    /// Sets a `[stop]` rule that adds trials until there is a winner on `metric`, up to `most`
    /// trials of each configuration.
    pub fn until_decided(mut self, metric: &str, most: Option<u32>) -> Result<Self> {
        let most = most.map(|most| format!(", most = {most}")).unwrap_or_default();
        let metric = toml::Value::from(metric);
        let setting = format!("stop={{ when = \"winner\", metric = {metric}{most} }}");
        overrides::apply(&mut self.source, std::slice::from_ref(&setting))?;
        self.settings.push(setting);
        self.editing_flags.push("--until-decided");
        Ok(self)
    }

    fn inputs(&self) -> Inputs {
        let inputs = match &self.stored {
            Some(StoredInputs { copies, listing, .. }) => {
                Inputs::stored(copies.clone(), InputListing { searched: None, ..listing.clone() })
            }
            None => Inputs::relative_to(&self.folder).continuing(&self.earlier),
        };
        let mut inputs = inputs.with_secrets(self.secrets.clone());
        inputs.listing.settings.clone_from(&self.settings);
        inputs.listing.is_of_line = self.is_of_line;
        inputs.listing.invocation = self.invocation.clone();
        if self.is_of_file {
            inputs.listing.invocation.describe_run_of(Path::new(&self.source.name), &self.settings);
        }
        inputs
    }

    /// Adds to an input error which flags have changed the text that it quotes, if any have.
    fn explain(&self, error: Error) -> Error {
        match error {
            Error::Input(message) if self.is_of_line => Error::Input(format!(
                "{message}\nThat is the experiment which your command line stands for; --print shows it."
            )),
            Error::Input(message) if !self.editing_flags.is_empty() => {
                let flags = self.editing_flags.join(" and ");
                let verb = if self.editing_flags.len() == 1 { "has" } else { "have" };
                Error::Input(format!("{message}\nThat is the file as {flags} {verb} changed it."))
            }
            other => other,
        }
    }

    pub fn plan(&self, registry: &Registry) -> Result<Plan> {
        let plan = plan(self.source.clone(), self.inputs(), registry)
            .map_err(|error| self.explain(error))?;
        self.check_permission(&plan).map(|()| plan)
    }

    fn check_permission(&self, plan: &Plan) -> Result<()> {
        // A class counts even if none of its instances is kept, since a confirmation examines it.
        let has_code = plan.has_commands() || !plan.listing.functions.is_empty();
        match &self.stored {
            Some(stored) if has_code && !stored.may_run_code => Err(Error::Input(
                "this study has commands or Python code, which run only with --run-commands".into(),
            )),
            Some(_) => plan.check_outside_files().map_err(Error::Input),
            None => Ok(()),
        }
    }

    /// Opens the experiment for a search. `root` must be the result of `self.source.parse()`.
    pub fn tuning_space<'a>(
        &'a self,
        root: &'a DeTable<'a>,
        registry: &'a Registry,
    ) -> Result<TuningSpace<'a>> {
        let space = TuningSpace::open(&self.source, root, self.inputs(), registry)
            .map_err(|error| self.explain(error))?;
        self.check_permission(&space.plan).map(|()| space)
    }

    pub fn outline(&self, registry: &Registry) -> Result<ExperimentOutline> {
        let (source, root) = (&self.source, self.source.parse()?);
        let outline = || {
            source.check_keys(&root, "at the top of the file", &KEYS)?;
            let problems = problem_sections(source, &root, registry)?;
            let kinds: Vec<&ProblemKind> = problems.iter().map(|(_, kind)| *kind).collect();
            let solvers = solver_sections(source, &root, registry, &kinds)?;
            let add_cells =
                |sum: u64, section: &GridSection<'_>| sum.saturating_add(section.size());
            let problem_cells = problems.iter().map(|problem| &problem.0).fold(0, add_cells);
            let cells = solvers.iter().fold(0, add_cells).saturating_mul(problem_cells);
            // These are lower bounds, since the instances in files are not counted before planning.
            let least_instances =
                problems.iter().map(|(section, kind)| section.least_of(kind.instance_count_key));
            let least_trials_per_cell =
                least_instances.fold(f64::MAX, f64::min) * f64::from(repetitions(source, &root)?);
            let least_trials = cells as f64 * least_trials_per_cell;
            let is_plain_grid = cells <= MAX_CELLS
                && least_trials <= MAX_TRIALS as f64
                && !solvers.iter().any(GridSection::is_space);
            Ok(ExperimentOutline { tuning: Tuning::parse(source, &root)?, is_plain_grid })
        };
        outline().map_err(|error| self.explain(error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_only_the_flags_that_changed_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("e.toml");
        std::fs::write(&path, "problem.kind = 'lizard'\nsolver.kind = 'unknown'\n").unwrap();
        let read =
            |settings: &[String]| ExperimentDraft::read(&path, settings, Vec::new()).unwrap();
        let with_rule = |draft: ExperimentDraft| draft.until_decided("success", None).unwrap();
        let set = ["trials=2".to_owned()];
        let cases = [
            (read(&[]), None),
            (read(&set), Some("--set has changed it.")),
            (with_rule(read(&[])), Some("--until-decided has changed it.")),
            (with_rule(read(&set)), Some("--set and --until-decided have changed it.")),
        ];
        for (draft, expected) in cases {
            let error = draft.plan(&Registry::builtin()).err().unwrap().to_string();
            let note = error.split_once("That is the file as ").map(|(_, note)| note);
            assert_eq!(note, expected, "{error}");
        }
    }
}
