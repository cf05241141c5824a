//! Lists what differs between a part of an earlier experiment and its counterpart in the current
//! one.
//!
//! A *cell* is one solver configuration on one problem, and a *series* is a cell on one instance.
//! Each difference gets a text for the user and an *impact*, which decides the fate of the stored
//! trials. After a harmless change they are reused, after one of unknown impact only with `--keep`,
//! and after a decisive one never. For a parameter, the impact is part of its declaration.
//!
//! A `key` is a hash of all that a solver or an instance adds to the ids of its trials. An
//! instance's `seed_key` covers only the part of that from which the seeds of its trials derive.
//!
//! A command line is searched for the files that it names. The first release did so by *plain
//! tracking*. Later ones use *thorough tracking*, which finds more files.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use crate::experiment::{Plan, ProblemCell, Series, SolverCell};
use crate::model::checkout::COMMIT;
use crate::model::{Impact, InputFile, Param, Params, Value};
use crate::older_formats::Tracking;
use crate::registry::Registry;
use crate::secrets::{has_placeholder, is_hidden_form};

/// A parameter's value is shown up to this many characters.
const VALUE_SHOWN: usize = 60;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ExperimentChange {
    pub impact: Impact,
    /// The words that follow "changed since the last run:".
    pub text: String,
    /// A file that the command line names and that has newly appeared, as an output would. The
    /// user gets the hint to list it under `ignore`.
    pub perhaps_output: Option<String>,
}

impl ExperimentChange {
    pub fn new(impact: Impact, text: String) -> Self {
        Self { impact, text, perhaps_output: None }
    }
}

/// The same thing in an earlier experiment and in the current one.
#[derive(Clone, Copy)]
pub struct OldAndNew<T> {
    pub old: T,
    pub new: T,
}

impl<T> OldAndNew<T> {
    pub fn map<U>(self, part: impl Fn(T) -> U) -> OldAndNew<U> {
        OldAndNew { old: part(self.old), new: part(self.new) }
    }
}

#[derive(Clone, Copy)]
pub struct ChangeContext<'r> {
    pub registry: &'r Registry,
    /// When the directory was last written, if all its runs used plain tracking. A file that only
    /// thorough tracking finds, and that is no newer, is taken to be unchanged.
    pub untracked_until: Option<SystemTime>,
}

pub type PlannedCell<'a> = (&'a ProblemCell, &'a SolverCell);

/// The declarations of a solver's parameters.
pub fn declared<'r>((problem, solver): PlannedCell<'_>, registry: &'r Registry) -> &'r [Param] {
    let kind = registry.problem(problem.kind).and_then(|kind| kind.solver(solver.kind));
    kind.map_or(&[], |kind| &kind.params)
}

/// The impact of changing a parameter. It is decisive for one that is not declared, such as a
/// budget or an entry of the user's free-form table `params`.
pub fn impact_of(name: &str, declared: &[Param]) -> Impact {
    declared.iter().find(|param| param.name == name).map_or(Impact::Decisive, |param| param.impact)
}

/// What has changed for all instances of a cell.
pub fn of_cell(
    plans: OldAndNew<&Plan>,
    cells: OldAndNew<PlannedCell<'_>>,
    context: ChangeContext<'_>,
) -> Vec<ExperimentChange> {
    let (problems, solvers) = (cells.map(|cell| cell.0), cells.map(|cell| cell.1));
    let mut changes = Vec::new();
    if plans.old.seed != plans.new.seed {
        let text = format!("`seed` (was {}, is {})", plans.old.seed, plans.new.seed);
        changes.push(ExperimentChange::new(Impact::Decisive, text));
    }
    if solvers.old.kind != solvers.new.kind {
        let text = format!("`kind` (was {}, is {})", solvers.old.kind, solvers.new.kind);
        return vec![ExperimentChange::new(Impact::Decisive, text)];
    }
    // `key_of` is the solver's key together with what the problem's `params` add to it.
    if problems.old.key_of(solvers.old) != problems.new.key_of(solvers.new) {
        let mut of_solver =
            of_params(solvers.map(|solver| &solver.params), declared(cells.new, context.registry));
        // Another commit has another checkout, in which every file has another name.
        if solvers.old.params.get(COMMIT) == solvers.new.params.get(COMMIT) {
            of_solver.extend(of_files(cells, plans.old.listing.tracking, context));
        }
        let passed = cells.map(|(problem, solver)| problem.params_as_passed(solver));
        if passed.old != passed.new {
            let text = "how the problem's `params` reach the solver".to_owned();
            of_solver.push(ExperimentChange::new(Impact::Unknown, text));
        }
        // The key differs, and the names of the files are the only part of it not compared above.
        if of_solver.is_empty() {
            of_solver.push(ExperimentChange::new(
                Impact::Unknown,
                "the names of the command's files".to_owned(),
            ));
        }
        changes.extend(of_solver);
    }
    changes
}

/// What has changed about one instance, beyond the seed.
pub fn of_instance(
    plans: OldAndNew<&Plan>,
    series: OldAndNew<Series<'_>>,
    registry: &Registry,
) -> Vec<ExperimentChange> {
    let (problems, instances) =
        (series.map(|series| series.problem), series.map(|series| series.instance));
    // A new seed changes the key of every instance, and `of_cell` reports it once for all.
    if instances.old.key == instances.new.key || plans.old.seed != plans.new.seed {
        return Vec::new();
    }
    let kind = registry.problem(problems.new.kind);
    let declared = kind.map_or(&[][..], |kind| &kind.params);
    let mut changes = of_params(problems.map(|problem| &problem.params), declared);
    if problems.old.has_target() && !problems.new.has_target() {
        // The stored statuses were derived from the old target. Without a target, the status that
        // the command itself has reported would count, and that was not stored.
        changes.iter_mut().for_each(|change| change.impact = Impact::Decisive);
    }
    if changes.is_empty() && instances.old.goal != instances.new.goal {
        let text = format!("the best known value of {}", instances.new.name);
        changes.push(ExperimentChange::new(impact_of("target", declared), text));
    }
    // The instance itself is named as a change, unless the changes so far explain its new key. A
    // decisive one does. Lesser ones do only if the seeds have stayed the same.
    let has_decisive_change = changes.iter().any(|change| change.impact == Impact::Decisive);
    let has_same_seeds = instances.old.seed_key == instances.new.seed_key;
    let name = &instances.new.name;
    if has_decisive_change || (has_same_seeds && !changes.is_empty()) {
        return changes;
    }
    changes.push(match instances.new.file {
        None => ExperimentChange::new(Impact::Decisive, format!("the instance {name}")),
        Some(_) if series.new.solver.traits.takes_seed() => ExperimentChange::new(
            Impact::Decisive,
            format!("{name} (whose content decides the seeds)"),
        ),
        Some(_) => ExperimentChange::new(Impact::Unknown, name.clone()),
    });
    changes
}

fn of_params(params: OldAndNew<&Params>, declared: &[Param]) -> Vec<ExperimentChange> {
    let names = params.old.iter().chain(params.new.iter()).map(|(name, _)| name);
    let change = |name: &str| {
        let values = params.map(|params| params.get(name));
        // Such a parameter is no part of a trial's id, so it is not why trials do not match.
        if declared.iter().any(|param| param.name == name && param.is_outside_id) {
            return None;
        }
        let text = match (values.old, values.new) {
            // Lists of files are compared file by file.
            (Some(Value::Files(_)), _) | (_, Some(Value::Files(_))) => return None,
            (Some(Value::File(old)), Some(Value::File(new))) => {
                (old.digest != new.digest).then(|| new.name.clone())?
            }
            // The old value may be a secret, and must not be shown.
            (old, Some(Value::Text(new))) if has_placeholder(new) => {
                let old = old.map(Value::to_argument).unwrap_or_default();
                if old == **new {
                    return None;
                } else if is_hidden_form(new, &old) {
                    // The new text is the old one with placeholders where its secrets stood.
                    let text = format!("`{name}` (its secret is no longer stored)");
                    return Some(ExperimentChange::new(Impact::Harmless, text));
                }
                format!("`{name}`")
            }
            _ => {
                let texts = values.map(|value| value.map(Value::to_argument));
                let OldAndNew { old, new } = (texts.old != texts.new).then(|| texts.map(shown))?;
                format!("`{name}` (was {old}, is {new})")
            }
        };
        // Whether `1.0` is the same as `1` depends on the program.
        let numbers = values.map(|value| value.and_then(Value::number));
        let is_respelt = numbers.old.is_some() && numbers.old == numbers.new;
        Some(ExperimentChange::new(
            if is_respelt { Impact::Unknown } else { impact_of(name, declared) },
            text,
        ))
    };
    names.collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
}

fn shown(value: Option<String>) -> String {
    let Some(value) = value else { return "not set".to_owned() };
    let mut text: String = value.replace('\n', " ").chars().take(VALUE_SHOWN).collect();
    if value.chars().count() > VALUE_SHOWN {
        text.push('…');
    }
    if text.contains(' ') { format!("\"{text}\"") } else { text }
}

fn files_by_name((problem, solver): PlannedCell<'_>) -> BTreeMap<&str, &InputFile> {
    let listed = solver.params.files("files").iter().map(AsRef::as_ref);
    problem.command_files(solver).chain(listed).map(|file| (file.name.as_str(), file)).collect()
}

/// What has changed among the files that a command names or lists.
fn of_files(
    cells: OldAndNew<PlannedCell<'_>>,
    old_tracking: Tracking,
    context: ChangeContext<'_>,
) -> Vec<ExperimentChange> {
    let (files, (problem, solver)) = (cells.map(files_by_name), cells.new);
    // The first of a command's files is the program itself.
    let arguments: BTreeSet<&str> =
        problem.command_files(solver).skip(1).map(|file| file.name.as_str()).collect();
    let only_thoroughly_found: BTreeSet<&str> =
        problem.thoroughly_found(solver).map(|file| file.name.as_str()).collect();
    let mut changes = Vec::new();
    for (&name, file) in &files.new {
        let (impact, text) = match files.old.get(name) {
            Some(old) if old.digest == file.digest => continue,
            Some(_) => (Impact::Unknown, file.shown()),
            None if old_tracking == Tracking::Plain && only_thoroughly_found.contains(name) => {
                let modified = file.path.metadata().and_then(|metadata| metadata.modified()).ok();
                match modified.zip(context.untracked_until) {
                    Some((modified, until)) if modified <= until => (
                        Impact::Harmless,
                        format!("{name} (tracked only now, and not edited since that run)"),
                    ),
                    _ => {
                        (Impact::Unknown, format!("{name} (tracked only now, and perhaps edited)"))
                    }
                }
            }
            None => (Impact::Unknown, format!("{} (new among its files)", file.shown())),
        };
        let has_appeared = arguments.contains(name) && !files.old.contains_key(name);
        let perhaps_output = (has_appeared && !file.looks_like_code()).then(|| name.to_owned());
        changes.push(ExperimentChange { impact, text, perhaps_output });
    }
    for (&name, file) in files.old.iter().filter(|(name, _)| !files.new.contains_key(*name)) {
        // `ignore` is where the user lists the files that the command writes.
        changes.push(match solver.solver.ignores(name) {
            true => ExperimentChange::new(Impact::Harmless, format!("{name} (now an output)")),
            false => ExperimentChange::new(
                Impact::Unknown,
                format!("{} (no longer among its files)", file.shown()),
            ),
        });
    }
    changes
}
