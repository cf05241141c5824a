//! Finds the columns of an imported table that say which trial a row is: the solver, the problem,
//! the instance, the seed and the repetition.
//!
//! A flag decides first, and then the known titles. Each column that is found gets its role in
//! `columns`, so that no later search takes it.

use super::columns::TableColumns;
use super::outcome_columns::has_statuses;
use super::question::Flag;
use crate::import::layout::{KeyColumns, NameColumns};
use crate::import::options::{ColumnRole, TableShape};
use crate::import::survey::ColumnProfile;
use crate::import::titles::{
    CIRCUMSTANCES, FOLDS, INSTANCES, PERHAPS_SOLVERS, PROBLEMS, REPETITIONS, SEEDS, SOLVERS, STEPS,
    looks_like_file,
};
use crate::sorting::StableSort;

/// Finds the columns that name each row's solver. There are none if the solvers are columns.
pub fn find_solver(columns: &mut TableColumns<'_>) -> Result<NameColumns, String> {
    let options = columns.options;
    let column = match options.shape {
        _ if !options.solvers.is_empty() => None,
        // Even under `--wide`, a column such as `algorithm` makes each row a solver, unless the
        // table has a column of instances.
        TableShape::Wide => {
            columns.find(SOLVERS, |profile| profile.is_words() && profile.varies()).filter(|_| {
                options.flag(ColumnRole::Instance).is_none()
                    && columns.find(INSTANCES, |_| true).is_none()
            })
        }
        TableShape::Unspecified | TableShape::Transposed | TableShape::Repeated => {
            match columns.naming(ColumnRole::Solver)? {
                naming if naming.has_columns() => return Ok(naming),
                _ => {
                    let certain = columns.find(SOLVERS, |profile| profile.has_words());
                    let likely = columns.find(PERHAPS_SOLVERS, ColumnProfile::is_words);
                    let varying = [certain, likely]
                        .into_iter()
                        .flatten()
                        .find(|&column| columns.profiles[column].varies());
                    // Numbers under `method` may be the results of a solver of that name. They name
                    // solvers only if some other title is that of a metric.
                    let numbered = columns.find(SOLVERS, |profile| !profile.has_fractions());
                    let has_metrics = columns.title_meanings.iter().any(Option::is_some);
                    varying.or(certain).or(likely).or(numbered.filter(|_| has_metrics))
                }
            }
        }
    };
    Ok(NameColumns {
        column: columns.take(column, ColumnRole::Solver.name()),
        ..NameColumns::default()
    })
}

/// Proposes `--solver` for up to three columns of repeated names, those with the fewest names
/// first. Columns of names such as `a.tsp` or `map3` more likely hold instances, and are proposed
/// only if nothing else comes before them.
pub fn likely_solvers(columns: &TableColumns<'_>) -> Vec<Flag> {
    let mut names = columns.free(|names| names.is_words() && names.varies() && names.has_repeats());
    names.retain(|&column| {
        !has_statuses(columns, column) && !columns.has_title_in(column, CIRCUMSTANCES)
    });
    names.stable_sort_by_key(|&column| columns.profiles[column].examples.len());
    let all = |column: usize, is: fn(&str) -> bool| {
        columns.profiles[column].examples.iter().all(|name| is(name))
    };
    if !names.iter().all(|&column| all(column, looks_like_file)) {
        names.retain(|&column| !all(column, looks_like_file));
    }
    let first = names.first().copied();
    names.retain(|&column| {
        Some(column) == first || !all(column, |name| name.ends_with(char::is_numeric))
    });
    names.into_iter().take(3).map(|column| Flag::role(ColumnRole::Solver, [column])).collect()
}

/// Finds the problem, the instance, the seed and the repetition, and enters them in `keys`.
pub fn find_key_columns(
    columns: &mut TableColumns<'_>,
    keys: &mut KeyColumns,
) -> Result<(), String> {
    keys.problem = columns.naming(ColumnRole::Problem)?;
    keys.instance = columns.naming(ColumnRole::Instance)?;
    keys.seed = columns.naming(ColumnRole::Seed)?;
    let is_name = |profile: &ColumnProfile| !profile.has_fractions();
    let lists = [
        (&mut keys.problem, PROBLEMS, ColumnRole::Problem),
        (&mut keys.instance, INSTANCES, ColumnRole::Instance),
    ];
    for (naming, titles, role) in lists.into_iter().filter(|list| !list.0.has_columns()) {
        naming.column = columns.take(columns.find(titles, is_name), role.name());
    }
    if columns.options.flag(ColumnRole::Seed).is_none() {
        for titles in [SEEDS, FOLDS] {
            // A column of up to three words, such as `train` and `test`, holds no folds or seeds.
            let can_be_fold =
                |profile: &ColumnProfile| profile.is_numbers() || profile.examples.len() > 3;
            match columns.find(titles, |profile| is_name(profile) && can_be_fold(profile)) {
                Some(column) if keys.seed.has_columns() => {
                    columns.join(&mut keys.seed, column, ColumnRole::Seed);
                }
                Some(column) => {
                    keys.seed.column = columns.take(Some(column), ColumnRole::Seed.name())
                }
                None => {}
            }
        }
    }
    let counter = columns.find(REPETITIONS, |profile| is_name(profile) && !profile.is_trial_ids());
    let has_folds = keys.seed.columns().any(|column| columns.has_title_in(column, FOLDS));
    // In repeated cross-validation, the repetition and the fold together make the seed.
    match counter {
        Some(column) if has_folds && columns.options.flag(ColumnRole::Seed).is_none() => {
            columns.join(&mut keys.seed, column, ColumnRole::Seed);
        }
        // Beside a seed, a column such as `iteration` may count the steps of a run. It stays free,
        // to be judged with the leftover columns.
        Some(column) if keys.seed.has_columns() && columns.has_title_in(column, STEPS) => {}
        _ => keys.repetition = columns.take(counter, "repetition"),
    }
    Ok(())
}
