//! From a TOML file to a validated [`Plan`].

mod axis;
mod budget;
mod cells;
mod cluster;
mod display;
mod exclusions;
mod expand;
mod grid;
mod identity;
mod inputs;
mod instances;
mod milestones;
mod overrides;
mod patterns;
mod plan;
mod program;
mod schema;
mod section;
mod settings;
mod source;
mod stop;
mod winners;

use std::path::Path;

use toml::de::DeTable;

pub use budget::budget_params;
pub use cells::{InstanceCell, ProblemCell, Series, SolverCell};
pub use cluster::Slurm;
pub use inputs::{Inputs, Listing, read_limited};
pub use milestones::{Milestones, NEEDS_OF_ANYTIME, Targets};
pub use plan::Plan;
pub use schema::schema;
pub use settings::{Mention, Purpose, ScaleSetting, Settings};
pub use source::Source;
pub use stop::{Rule, Stop};
pub use winners::winners_file;

use self::expand::{Expansion, MAX_TRIALS};
use self::grid::{Grid, short_key};
use self::section::Section;
use self::source::{Item, Span, elements};
use crate::error::{Error, Result};
use crate::model::{Kind, Value};
use crate::registry::{ProblemKind, Registry};

const DEFAULT_REPETITIONS: i64 = 30;

/// The file name that stands for standard input, and the name that such an experiment gets.
pub const STANDARD_INPUT: &str = "-";
pub const UNNAMED: &str = "experiment.toml";

/// `settings` are the values of `--set`.
pub fn load(path: &Path, settings: &[String], registry: &Registry) -> Result<Plan> {
    let (name, readable) = match path == Path::new(STANDARD_INPUT) {
        true => (UNNAMED.to_owned(), Path::new("/dev/stdin")),
        false => (path.display().to_string(), path),
    };
    let bytes = read_limited(readable, source::MAX_BYTES).map_err(|e| Error::reading(path, &e))?;
    let text = crate::text::decode(&name, &bytes).map_err(Error::Input)?.into_owned();
    let mut source = Source { name, text };
    overrides::apply(&mut source, settings)?;
    let mut inputs = Inputs::relative_to(path.parent().unwrap_or(Path::new("")));
    inputs.listing.settings = settings.to_vec();
    plan(source, inputs, registry).map_err(|error| match error {
        Error::Input(message) if !settings.is_empty() => {
            Error::Input(format!("{message}\nThat is the file as --set has changed it."))
        }
        other => other,
    })
}

pub fn plan(source: Source, mut inputs: Inputs, registry: &Registry) -> Result<Plan> {
    let root = source.parse()?;
    let keys = [
        "seed", "trials", "budget", "problem", "solver", "analysis", "slurm", "stop", "confirm",
        "half", "folder",
    ];
    source.check_keys(&root, "at the top of the file", &keys)?;
    let whole = |key, kind, default| match source.setting(&root, key, &kind)? {
        Some(Value::Int(value)) => Ok::<i64, Error>(value),
        _ => Ok(default),
    };
    let seed = whole("seed", Kind::Int(0, i64::MAX), 0)? as u64;
    let repetitions = whole("trials", Kind::Int(1, MAX_TRIALS as i64), DEFAULT_REPETITIONS)? as u32;

    if let Some(folder) = source.setting(&root, "folder", &Kind::Text)? {
        inputs.move_to(Path::new(&folder.to_string()));
    }
    let problems = problem_sections(&source, &root, registry)?;
    let kinds: Vec<&ProblemKind> = problems.iter().map(|(_, kind)| *kind).collect();
    let solvers = solver_sections(&source, &root, registry, &kinds)?;
    let mut expansion = Expansion {
        source: &source,
        inputs,
        seed,
        solvers,
        budget_params: budget_params(registry),
        notices: Vec::new(),
    };
    let problems = expansion.problems(problems, repetitions, root.contains_key("stop"))?;
    let analysis = match root.get("analysis") {
        Some(item) => Settings::parse(&source, source.table(item, "[analysis]")?, &problems)?,
        None => Settings::default(),
    };
    let stop = root.get("stop").map(|item| Stop::parse(&source, item, &problems, &analysis));
    let stop = stop.transpose()?;
    let repetitions =
        if stop.as_ref().is_some_and(|stop| stop.adds_instances) { 1 } else { repetitions };
    if let Some(item) = root.get("stop").filter(|_| analysis.scale == ScaleSetting::Relative) {
        let title = "[stop] follows absolute differences";
        return Err(source.error(&item.span(), title, "remove it, or `scale = \"relative\"`"));
    }
    let warnings = expansion.warnings();
    let slurm = root.get("slurm").map(|item| Slurm::parse(&source, source.table(item, "[slurm]")?));
    let slurm = slurm.transpose()?.unwrap_or_default();
    let (listing, inputs) =
        (expansion.inputs.listing, expansion.inputs.files.into_values().collect());
    let mut plan = Plan {
        stop,
        confirm: source.setting(&root, "confirm", &Kind::Bool)? == Some(Value::Bool(true)),
        half: None,
        source: source.clone(),
        inputs,
        listing,
        slurm,
        seed,
        repetitions,
        problems,
        analysis,
        warnings,
    };
    if let Some(half) = source.setting(&root, "half", &Kind::Choice(&["first", "second"]))? {
        plan.keep_half(half.to_string() == "second");
    }
    Ok(plan)
}

fn tables<'a>(source: &Source, root: &'a DeTable<'a>, role: &str) -> Result<&'a [Item<'a>]> {
    root.get(role).map(elements).filter(|tables| !tables.is_empty()).ok_or_else(|| {
        let advice = "`trialgrid init` writes a file to start from";
        Error::Input(format!("{} has no [[{role}]]; add one ({advice})", source.name))
    })
}

fn problem_sections<'a, 'r>(
    source: &'a Source,
    root: &'a DeTable<'a>,
    registry: &'r Registry,
) -> Result<Vec<(Section<'a>, &'r ProblemKind)>> {
    let mut names: Vec<&str> = registry.problems.iter().map(|problem| problem.name).collect();
    names.extend(registry.problems.iter().flat_map(|problem| problem.aliases));
    let keys_of = |kind: &str, _: &Span| {
        Ok(registry.problem(kind).iter().flat_map(|p| &p.params).cloned().collect())
    };
    let mut sections = Vec::new();
    for item in tables(source, root, "problem")? {
        let section = Section::parse(source, item, "problem", &names, keys_of, &[])?;
        sections.extend(registry.problem(&section.kind).map(|kind| (section, kind)));
    }
    Ok(sections)
}

fn solver_sections<'a>(
    source: &'a Source,
    root: &'a DeTable<'a>,
    registry: &Registry,
    problems: &[&ProblemKind],
) -> Result<Vec<Section<'a>>> {
    let solver_names = |problem: &ProblemKind| -> Vec<&str> {
        problem.solvers.iter().map(|solver| solver.name).collect()
    };
    let mut names: Vec<&str> = registry.problems.iter().flat_map(solver_names).collect();
    names.sort_unstable();
    names.dedup();
    let keys_of = |kind: &str, span: &Span| {
        let mut keys = Vec::new();
        for problem in problems {
            let solver = problem.solver(kind).ok_or_else(|| {
                let title = format!("the solver `{kind}` cannot work on `{}`", problem.name);
                let advice = format!("use one of: {}", solver_names(problem).join(", "));
                source.error(span, &title, &advice)
            })?;
            keys.extend(solver.params.iter().cloned());
        }
        Ok(keys)
    };
    let mut budget_keys: Vec<&str> =
        budget_params(registry).iter().map(|param| short_key(param.name)).collect();
    budget_keys.extend(Grid::KEYS);
    let budget_of = |table: &'a DeTable<'a>| {
        let Some(item) = table.get("budget") else { return Ok(None) };
        let budget = source.table(item, "budget = { evaluations = 100_000 }")?;
        source.check_keys(budget, "in a budget", &budget_keys).map(|()| Some(budget))
    };
    let shared = budget_of(root)?;
    let section = |item: &'a Item<'a>| {
        let own = budget_of(source.table(item, "[[solver]]")?)?;
        let budgets: Vec<_> = own.into_iter().chain(shared).collect();
        Section::parse(source, item, "solver", &names, keys_of, &budgets)
    };
    tables(source, root, "solver")?.iter().map(section).collect()
}
