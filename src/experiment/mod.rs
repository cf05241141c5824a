//! From a TOML file to a validated [`Plan`].

mod axis;
mod budget;
mod candidate;
mod cells;
mod cluster;
mod defaults;
mod display;
mod draft;
mod exclusions;
mod expand;
mod grid;
mod identity;
mod inputs;
mod instances;
pub mod irace;
mod listing;
mod milestones;
mod only;
mod open_range;
mod overrides;
mod patterns;
mod plan;
mod program;
mod schema;
mod section;
mod settings;
mod solver_table;
mod source;
mod space;
mod spaces;
mod split;
mod stop;
mod tuning;
mod winners;

use std::path::Path;

use toml::de::DeTable;

pub use budget::budget_params;
pub use candidate::{Candidate, Cutoff, Searched};
pub use cells::{InstanceCell, ProblemCell, Series, SolverCell};
pub use cluster::Slurm;
pub use draft::{Draft, STANDARD_INPUT, UNNAMED};
pub use inputs::{Inputs, read_limited};
pub use listing::Listing;
pub use milestones::{Milestones, NEEDS_OF_ANYTIME, Targets};
pub use plan::{HeldOut, Plan};
pub use schema::schema;
pub use settings::{Mention, Purpose, ScaleSetting, Settings};
pub use source::Source;
pub use spaces::{DefaultCell, Spaces};
pub use split::{Station, stations};
pub use stop::{Rule, Stop};
pub use tuning::{Allowance, MOST_SEARCHED, Method, Tuning};
pub use winners::{Confirmation, winners_file};

use self::expand::{Expansion, MAX_TRIALS};
use self::grid::{Grid, short_key};
use self::section::Section;
use self::settings::Cells;
use self::source::{Item, Span, elements};
use self::split::Half;
use self::stop::Growth;
use crate::error::{Error, Result};
use crate::model::{Kind, Value};
use crate::registry::{ProblemKind, Registry};

const DEFAULT_REPETITIONS: u32 = 30;
const INSTANCE_LIMIT: &str = "instance_limit";
const KEYS: [&str; 13] = [
    "seed",
    "trials",
    "budget",
    "problem",
    "solver",
    "analysis",
    "slurm",
    "stop",
    "confirm",
    "tune",
    "half",
    INSTANCE_LIMIT,
    "folder",
];

pub fn plan(source: Source, inputs: Inputs, registry: &Registry) -> Result<Plan> {
    expand(&source, &source.parse()?, inputs, registry).map(|(plan, _)| plan)
}

/// The plan, and what can make further cells for it.
fn expand<'a>(
    source: &'a Source,
    root: &'a DeTable<'a>,
    mut inputs: Inputs,
    registry: &Registry,
) -> Result<(Plan, Expansion<'a>)> {
    source.check_keys(root, "at the top of the file", &KEYS)?;
    let whole = |key, kind| -> Result<Option<i64>> {
        match source.setting(root, key, &kind)? {
            Some(Value::Int(value)) => Ok(Some(value)),
            _ => Ok(None),
        }
    };
    let seed = whole("seed", Kind::Int(0, i64::MAX))?.unwrap_or(0) as u64;
    let repetitions = repetitions(source, root)?;
    let searched = inputs.listing.searched.clone();

    if let Some(folder) = source.setting(root, "folder", &Kind::Text)? {
        inputs.move_to(Path::new(&folder.to_string()));
    }
    let mut secrets = inputs.secrets.with_environment(&source.text);
    secrets.add_those_beside(&inputs.listing.folder);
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
    };
    let growth = Growth::of(source, root.get("stop"))?;
    let problems = expansion.problems(problems, repetitions, growth)?;
    let cells = if searched.is_some() { Cells::Searched } else { Cells::Planned };
    let analysis = match root.get("analysis") {
        Some(item) => Settings::parse(source, source.table(item, "[analysis]")?, &problems, cells)?,
        None => Settings::default(),
    };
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
        listing: Listing::default(),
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
    if let Some(limit) = whole(INSTANCE_LIMIT, Kind::Int(1, MAX_TRIALS as i64))? {
        split::keep_first(&mut plan.problems, limit as usize);
    }
    if let Some(searched) = searched.filter(|own| !own.candidates.is_empty()) {
        split::keep_first(&mut plan.problems, searched.instances.max(1));
        plan.repetitions = searched.repetitions.max(1);
    }
    Ok((plan, expansion))
}

fn repetitions(source: &Source, root: &DeTable<'_>) -> Result<u32> {
    let given = source.setting(root, "trials", &Kind::Int(1, MAX_TRIALS as i64))?;
    Ok(given.and_then(|own| own.number()).map_or(DEFAULT_REPETITIONS, |own| own as u32))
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
