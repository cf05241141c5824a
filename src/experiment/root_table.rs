//! Reads the top level of an experiment file, and drives the planning.
//!
//! [`plan`] parses each `[[problem]]` and `[[solver]]` table into a [`GridSection`], has an
//! [`Expansion`] make their cells (one for each combination of parameter values), and then reads
//! the tables that refer to those cells, such as `[analysis]` and `[stop]`.

use std::path::Path;

use toml::de::DeTable;

use super::analysis_settings::CellOrigin;
use super::expand::Expansion;
use super::grid::{ParamGrid, short_key};
use super::limits::MAX_TRIALS;
use super::section::GridSection;
use super::source::{SourceSpan, TomlItem, elements};
use super::split::{self, Half};
use super::stop::StopGrowth;
use super::{
    AnalysisSettings, ExperimentSource, InputListing, Inputs, PaperSettings, Plan, Slurm, Stop,
    Tuning, budget_params,
};
use crate::error::{Error, Result};
use crate::model::{Clock, FirstParamMistake, Kind, Problem, Value};
use crate::problems::external::External;
use crate::registry::{ProblemKind, Registry};

const DEFAULT_REPETITIONS: u32 = 30;
/// The key that keeps only so many instances, in the order in which a tuning takes them up.
pub(super) const INSTANCE_LIMIT: &str = "instance_limit";
/// The key that names further folders with the modules of Python functions and classes.
pub(super) const PYTHON_PATH: &str = "python_path";
/// The keys that are allowed at the top of the file.
pub(super) const KEYS: [&str; 15] = [
    "seed",
    "trials",
    "budget",
    "problem",
    "solver",
    "analysis",
    "paper",
    "slurm",
    "stop",
    "confirm",
    "tune",
    "half",
    INSTANCE_LIMIT,
    "folder",
    PYTHON_PATH,
];

/// Validates the experiment in `source`, and works out all its trials.
pub fn plan(source: ExperimentSource, inputs: Inputs, registry: &Registry) -> Result<Plan> {
    expand(&source, &source.parse()?, inputs, registry).map(|(plan, _)| plan)
}

/// Returns the plan, and the [`Expansion`] with which a tuning can make further cells. It also
/// fails if a problem or a solver in Rust misreads its parameters while it is built.
pub(super) fn expand<'a>(
    source: &'a ExperimentSource,
    root: &'a DeTable<'a>,
    inputs: Inputs,
    registry: &Registry,
) -> Result<(Plan, Expansion<'a>)> {
    let mistake = FirstParamMistake::default();
    mistake.check_after(|| build_plan(source, root, inputs, registry, &mistake))?
}

fn build_plan<'a>(
    source: &'a ExperimentSource,
    root: &'a DeTable<'a>,
    mut inputs: Inputs,
    registry: &Registry,
    param_mistake: &FirstParamMistake,
) -> Result<(Plan, Expansion<'a>)> {
    source.check_keys(root, "at the top of the file", &KEYS)?;
    let integer_setting = |key, kind| -> Result<Option<i64>> {
        match source.setting(root, key, &kind)? {
            Some(Value::Int(value)) => Ok(Some(value)),
            _ => Ok(None),
        }
    };
    let seed = integer_setting("seed", Kind::Int(0, i64::MAX))?.unwrap_or(0) as u64;
    let repetitions = repetitions(source, root)?;
    // This is set if the plan is for a search of `trialgrid tune`, and holds the configurations
    // (candidates) that it has tried so far.
    let searched = inputs.listing.searched.clone();

    if let Some(folder) = source.setting(root, "folder", &Kind::Text)? {
        inputs.move_to(Path::new(&folder.to_string()));
    }
    for item in root.get(PYTHON_PATH).map_or(&[][..], elements) {
        let (known, folder) = (&mut inputs.listing.python_path, source.scalar(item)?.to_string());
        known.extend((!known.contains(&folder)).then_some(folder));
    }
    let mut secrets = inputs.secrets.with_environment(&source.text);
    secrets.add_from_dotenv(&inputs.listing.folder);
    inputs.secrets = secrets.into();
    let problems = problem_sections(source, root, registry)?;
    let kinds: Vec<&ProblemKind> = problems.iter().map(|(_, kind)| *kind).collect();
    let solvers = solver_sections(source, root, registry, &kinds)?;
    let mut expansion = Expansion {
        source,
        inputs,
        seed,
        solvers,
        budget_params: budget_params(registry),
        notices: Vec::new(),
        param_mistake: param_mistake.clone(),
    };
    // A stopping rule may need more instances or repetitions than the file asks for. They are all
    // planned now, and run only as far as needed.
    let growth = StopGrowth::of(source, root.get("stop"))?;
    let problems = expansion.problems(problems, repetitions, growth)?;
    let origin = if searched.is_some() { CellOrigin::Searched } else { CellOrigin::Planned };
    let mut analysis = match root.get("analysis") {
        Some(item) => {
            AnalysisSettings::parse(source, source.table(item, "[analysis]")?, &problems, origin)?
        }
        None => AnalysisSettings::default(),
    };
    // Commands whose answers are not read have nothing else to be compared by.
    let mut solvers = problems.iter().flat_map(|problem| problem.solvers.iter());
    if analysis.metrics.is_empty()
        && solvers.all(|solver| solver.params.text("protocol") == Some("none"))
        && !root.contains_key("stop")
    {
        analysis.metrics.push(Clock::Wall.name().to_owned());
    }
    if let Some(item) = root.get("paper") {
        let table = source.table(item, "[paper]")?;
        analysis.paper = PaperSettings::parse(source, table, &problems, &analysis.metrics)?;
    }
    if let Some(item) = root.get("stop").filter(|_| !analysis.front.is_empty()) {
        let title = "a stopping rule follows one metric, and so cannot give a `front`";
        return Err(source.error(&item.span(), title, "remove one of the two"));
    }
    let stop = |item| Stop::parse(source, item, &problems, &analysis, repetitions);
    let stop = root.get("stop").map(stop).transpose()?;
    let repetitions = growth.repetitions(repetitions, stop.as_ref(), &problems);
    let slurm = root.get("slurm").map(|item| Slurm::parse(source, source.table(item, "[slurm]")?));
    let mut plan = Plan {
        stop,
        confirm: source.setting(root, "confirm", &Kind::Bool)? == Some(Value::Bool(true)),
        tuning: Tuning::parse(source, root)?,
        half: None,
        held_out: None,
        source: source.clone(),
        inputs: Vec::new(),
        listing: InputListing::default(),
        secrets: expansion.inputs.secrets.clone(),
        slurm: slurm.transpose()?.unwrap_or_default(),
        seed,
        repetitions,
        problems,
        analysis,
        warnings: expansion.warnings(),
    };
    plan.take_inputs(&expansion.inputs);
    if let Some(half) = source.setting(root, "half", &Kind::Choice(&["first", "second"]))? {
        plan.keep_half(if half.to_string() == "second" { Half::Second } else { Half::First })?;
    }
    if searched.is_some() {
        plan.held_out = Some(plan.hold_out()?);
    }
    if let Some(limit) = integer_setting(INSTANCE_LIMIT, Kind::Int(1, MAX_TRIALS as i64))? {
        split::keep_first(&mut plan.problems, limit as usize);
    }
    // The plan of a stored search covers only the instances and repetitions that it has used.
    if let Some(searched) = searched.filter(|searched| !searched.candidates.is_empty()) {
        split::keep_first(&mut plan.problems, searched.instances.max(1));
        plan.repetitions = searched.repetitions.max(1);
    }
    Ok((plan, expansion))
}

/// Reads `trials`, the number of repetitions of each solver on each instance.
pub(super) fn repetitions(source: &ExperimentSource, root: &DeTable<'_>) -> Result<u32> {
    let given = source.setting(root, "trials", &Kind::Int(1, MAX_TRIALS as i64))?;
    Ok(given.and_then(|count| count.number()).map_or(DEFAULT_REPETITIONS, |count| count as u32))
}

/// Returns the tables of a `role`, which is `problem` or `solver`. There must be at least one.
fn tables<'a>(
    source: &ExperimentSource,
    root: &'a DeTable<'a>,
    role: &str,
) -> Result<&'a [TomlItem<'a>]> {
    root.get(role).map(elements).filter(|tables| !tables.is_empty()).ok_or_else(|| {
        let advice = "`trialgrid init` writes a file to start from";
        Error::Input(format!("{} has no [[{role}]]; add one ({advice})", source.name))
    })
}

/// A file without a problem has the problem `external`, unless one of its solvers needs another.
fn implied_problem<'r>(root: &DeTable<'_>, registry: &'r Registry) -> Option<&'r ProblemKind> {
    let solvers = elements(root.get("solver").filter(|_| !root.contains_key("problem"))?);
    let external = registry.problem(External::KIND)?;
    let mut kinds =
        solvers.iter().filter_map(|solver| solver.get_ref().get("kind")?.get_ref().as_str());
    let is_known = |kind| registry.problems.iter().any(|problem| problem.solver(kind).is_some());
    let needs_problem = kinds.any(|kind| external.solver(kind).is_none() && is_known(kind));
    (!needs_problem).then_some(external)
}

pub(super) fn problem_sections<'a, 'r>(
    source: &'a ExperimentSource,
    root: &'a DeTable<'a>,
    registry: &'r Registry,
) -> Result<Vec<(GridSection<'a>, &'r ProblemKind)>> {
    if let Some(external) = implied_problem(root, registry) {
        return Ok(vec![(GridSection::implied(source, external.name)?, external)]);
    }
    let mut names: Vec<&str> = registry.problems.iter().map(|problem| problem.name).collect();
    names.extend(registry.problems.iter().flat_map(|problem| problem.aliases));
    let keys_of = |kind: &str, _: &SourceSpan| {
        Ok(registry.problem(kind).iter().flat_map(|p| &p.params).cloned().collect())
    };
    let mut sections = Vec::new();
    for item in tables(source, root, "problem")? {
        let section = GridSection::parse(source, item, "problem", &names, keys_of, &[])?;
        sections.extend(registry.problem(&section.kind).map(|kind| (section, kind)));
    }
    Ok(sections)
}

/// Parses the `[[solver]]` tables. Each solver must be able to work on all `problems`.
pub(super) fn solver_sections<'a>(
    source: &'a ExperimentSource,
    root: &'a DeTable<'a>,
    registry: &Registry,
    problems: &[&ProblemKind],
) -> Result<Vec<GridSection<'a>>> {
    let solver_names = |problem: &ProblemKind| -> Vec<&str> {
        problem.solvers.iter().map(|solver| solver.name).collect()
    };
    let mut names: Vec<&str> = registry.problems.iter().flat_map(solver_names).collect();
    names.sort_unstable();
    names.dedup();
    let keys_of = |kind: &str, span: &SourceSpan| {
        let mut keys = Vec::new();
        for problem in problems {
            let solver = problem.solver(kind).ok_or_else(|| {
                let title = format!("the solver `{kind}` cannot work on `{}`", problem.name);
                let mut advice = format!("use one of: {}", solver_names(problem).join(", "));
                if problem.name == External::KIND {
                    advice +=
                        "; or write the problem as a class, as `trialgrid init --problem` does";
                }
                source.error(span, &title, &advice)
            })?;
            keys.extend(solver.params.iter().cloned());
        }
        Ok(keys)
    };
    let mut budget_keys: Vec<&str> =
        budget_params(registry).iter().map(|param| short_key(param.name)).collect();
    budget_keys.extend(ParamGrid::KEYS);
    let budget_of = |table: &'a DeTable<'a>| {
        let Some(item) = table.get("budget") else { return Ok(None) };
        let budget = source.table(item, "budget = { evaluations = 100_000 }")?;
        source.check_keys(budget, "in a budget", &budget_keys).map(|()| Some(budget))
    };
    let shared = budget_of(root)?;
    let section = |item: &'a TomlItem<'a>| {
        let specific = budget_of(source.table(item, "[[solver]]")?)?;
        // The solver's own budget comes first, so that its keys hide those of the shared one.
        let budgets: Vec<_> = specific.into_iter().chain(shared).collect();
        GridSection::parse(source, item, "solver", &names, keys_of, &budgets)
    };
    tables(source, root, "solver")?.iter().map(section).collect()
}
