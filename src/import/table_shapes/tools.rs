//! Recognises the tables of scikit-learn, Optuna and the AutoML Benchmark by their titles, and
//! gives their layouts. Their columns mean more than the titles alone would say.
//!
//! [`recognise`] is tried before the general rules for tables. Each column that is used gets its
//! role in `columns`.

use super::columns::TableColumns;
use super::long::LongLayoutDraft;
use super::{Recognised, find_key_columns};
use crate::analysis::group_by;
use crate::import::layout::{
    Across, GridCells, GridLayout, GridTrialColumns, KeyColumns, NameColumns, RowForm, TableLayout,
    TitledColumn,
};
use crate::import::options::ColumnRole;
use crate::import::resamples;
use crate::import::status::StatusDialect;
use crate::import::survey::ColumnProfile;
use crate::import::titles::{MESSAGES, NameMeaning};
use crate::model::Metric;
use crate::text::listed;

/// Returns the layout if the table comes from one of the tools.
pub fn recognise(columns: &mut TableColumns<'_>) -> Result<Option<Recognised>, String> {
    let titles = &columns.sheet.keys;
    let has = |wanted: &[&str]| wanted.iter().all(|title| titles.iter().any(|key| key == title));
    let starts = |start: &str| titles.iter().any(|title| title.starts_with(start));
    Ok(if starts("split0_test_") {
        Some(scikit_learn(columns)?)
    } else if has(&["state"]) && starts("value") && (starts("params_") || has(&["number"])) {
        Some(optuna(columns)?)
    } else if has(&["task", "framework", "fold", "result"]) {
        Some(automl_benchmark(columns)?)
    } else {
        None
    })
}

/// Makes a solver of each combination of parameters, unless `--solver` is given. The parameters are
/// the columns that start with `prefix`, and the solvers get names such as `stem[depth=3]`. Returns
/// the columns that name the solver, and those of all parameters.
fn configurations(
    columns: &mut TableColumns<'_>,
    stem: &str,
    prefix: &str,
) -> Result<(NameColumns, Vec<TitledColumn>), String> {
    let mut solver = columns.naming(ColumnRole::Solver)?;
    let is_flagged = solver.has_columns();
    let mut parameters = Vec::new();
    for column in columns.free(|_| true) {
        let (title, key) = (columns.title(column), &columns.sheet.keys[column]);
        let name = title.get(prefix.len()..).filter(|_| key.starts_with(prefix));
        let Some(name) = name else { continue };
        columns.assign(column, "parameters");
        parameters.push(TitledColumn { title: format!("solver.{name}"), column });
        let profile = &columns.profiles[column];
        if !is_flagged && (profile.varies() || profile.has_gaps) {
            solver.axes.push(TitledColumn { title: name.to_owned(), column });
        }
    }
    solver.fixed = stem.to_owned();
    Ok((solver, parameters))
}

/// Reads the `cv_results_` of a search, which have a row for each configuration and a column for
/// each fold's score.
fn scikit_learn(columns: &mut TableColumns<'_>) -> Result<Recognised, String> {
    let (mut solver, parameters) = configurations(columns, "model", "param_")?;
    if !solver.has_columns() {
        solver.column = columns.take(columns.free_titled("params")?, ColumnRole::Solver.name());
    }
    let scores = (0..columns.profiles.len()).filter_map(|column| {
        let (fold, scorer) =
            columns.sheet.keys[column].strip_prefix("split")?.split_once("_test_")?;
        (fold.parse::<u32>().is_ok() && columns.is_free(column)).then_some((fold, (scorer, column)))
    });
    let folds = group_by(scores.collect::<Vec<_>>());
    let scorers: Vec<&str> =
        folds.first().into_iter().flat_map(|fold| &fold.1).map(|score| score.0).collect();
    let mut groups = Vec::new();
    for (fold, scores) in &folds {
        let column =
            |scorer: &&str| scores.iter().find(|score| score.0 == *scorer).map(|score| score.1);
        let values: Vec<usize> =
            scorers.iter().map(column).collect::<Option<_>>().ok_or_else(|| {
                format!(
                    "{} lacks a score of split{fold}; save all of cv_results_",
                    columns.sheet.name()
                )
            })?;
        values.iter().for_each(|&column| columns.assign(column, "folds"));
        groups.push(GridTrialColumns { name: (*fold).to_owned(), values, time: None });
    }
    let test_share = resamples::test_share("fold", groups.len());
    let renamed = columns.options.sole_metric().filter(|_| scorers.len() == 1);
    // scikit-learn negates every loss, so higher is always better.
    let metrics = scorers.iter().map(|scorer| Metric::higher(renamed.as_deref().unwrap_or(scorer)));
    let grid = GridLayout { across: Across::Seeds, groups, cells: GridCells::Scores };
    let mut keys = KeyColumns { solver, test_share, ..KeyColumns::default() };
    keys.problem = columns.naming(ColumnRole::Problem)?;
    // These columns mark a halving search. If a flag names either, the flag keeps the rounds apart.
    if columns.free_titled("n_resources")?.is_some() && columns.free_titled("iter")?.is_some() {
        keys.only = last_round(columns)?;
    }
    let layout =
        TableLayout { keys, parameters, metrics: metrics.collect(), form: RowForm::Grid(grid) };
    Ok(Recognised::new(layout, "a search of scikit-learn, with a row for each configuration")
        .with("pairs", "by fold; an empty score is a fit that failed"))
}

/// Returns the column that numbers the rounds of a halving search, and the last round. Only that
/// round is read, since the rounds have samples of different sizes and the last picks the winner.
fn last_round(columns: &mut TableColumns<'_>) -> Result<Option<(usize, f64)>, String> {
    let Some(column) = columns.take(columns.free_titled("iter")?, "round") else { return Ok(None) };
    let mut last = 0.0;
    columns.sheet.for_each_row(|row| {
        last = row.number(Some(column))?.unwrap_or(0.0).max(last);
        Ok(())
    })?;
    columns.remarks.extend((last > 0.0).then(|| {
        "only the last round of this halving search is compared, as the earlier ones had fewer \
         resources. To analyse each round apart, give --problem iter."
            .to_owned()
    }));
    Ok(Some((column, last)))
}

/// Reads the `trials_dataframe()` of an Optuna study.
fn optuna(columns: &mut TableColumns<'_>) -> Result<Recognised, String> {
    let (solver, parameters) = configurations(columns, "trial", "params_")?;
    let mut keys = KeyColumns { solver, ..KeyColumns::default() };
    find_key_columns(columns, &mut keys)?;
    let state = columns.take(columns.free_titled("state")?, ColumnRole::Status.name());
    let mut draft = LongLayoutDraft::new(columns, keys)?;
    draft.parameters.extend(parameters);
    draft.long.outcome.status = draft.long.outcome.status.or(state);
    draft.long.outcome.dialect = StatusDialect::Optuna;
    draft.add_flagged_metrics(columns)?;
    for column in columns.free(ColumnProfile::is_numbers) {
        if columns.sheet.keys[column].starts_with("value") {
            draft.add(columns, column, Metric::undeclared(columns.title(column)));
        }
    }
    Ok(draft.finish("a study of Optuna, with a row for each trial").with(
        "states",
        "COMPLETE is finished and FAIL failed; PRUNED is pruned, and its value is left out",
    ))
}

/// Reads the results of the AutoML Benchmark. Runs are paired by fold, since the seeds differ
/// between frameworks. Its column `result` holds each task's main metric, which may be a score or a
/// loss.
fn automl_benchmark(columns: &mut TableColumns<'_>) -> Result<Recognised, String> {
    let mut keys = KeyColumns::default();
    let roles = [
        (&mut keys.solver, ColumnRole::Solver, "framework"),
        (&mut keys.instance, ColumnRole::Instance, "task"),
        (&mut keys.seed, ColumnRole::Seed, "fold"),
        (&mut keys.problem, ColumnRole::Problem, "constraint"),
    ];
    for (naming, role, title) in roles {
        if columns.options.flag(role).is_some() {
            *naming = columns.naming(role)?;
        } else {
            naming.column = columns.take(columns.free_titled(title)?, role.name());
        }
    }
    let message = columns.find(MESSAGES, ColumnProfile::is_words);
    let mut draft = LongLayoutDraft::new(columns, keys)?;
    columns.take(message, "crash message");
    // The solver's cell is always filled, so every row without a result counts as a crash.
    draft.long.outcome.sign_of_crash = draft.keys.solver.column;
    let result = columns.required("result", "cost")?;
    let ResultColumn { sources, has_accuracy } = ResultColumn::of(columns, result)?;
    let is_loss =
        |&column: &usize| columns.title_meanings[column] == Some(NameMeaning::LowerIsBetter);
    let losses: Vec<usize> = sources.iter().copied().filter(is_loss).collect();
    let is_mixed = sources.len() > 1
        || columns.free_titled("metric")?.is_some_and(|column| columns.profiles[column].varies());
    let options = columns.options;
    let name = options.metric_name("result");
    let is_asked_for = name == "cost" || options.measures.contains(&name);
    let accuracy = columns.free_titled("acc")?.filter(|_| has_accuracy);
    match accuracy {
        // Flags name other metrics, which are added below.
        _ if !is_asked_for && !options.measures.is_empty() => {}
        Some(accuracy) if is_mixed && !is_asked_for => {
            draft.add(columns, accuracy, Metric::higher("acc"));
            columns.remarks.push(format!(
                "`result` is not one measure on all tasks ({}), so `acc` is compared. To compare \
                 it all the same, give --higher result.",
                columns.list(&sources)
            ));
        }
        _ if losses.len() == 1 && !is_mixed => draft.add(columns, result, Metric::lower(&name)),
        _ => {
            draft.add(columns, result, Metric::higher(&name));
            let titles: Vec<&str> = losses.iter().map(|&column| columns.title(column)).collect();
            let negated = (!titles.is_empty())
                .then(|| format!(" It is negated where it is {}.", listed(&titles, "or")));
            columns.remarks.extend(is_mixed.then(|| {
                format!(
                    "`result` is not one measure on all tasks, so its mean ranks say more than \
                     its means.{}",
                    negated.unwrap_or_default()
                )
            }));
            // The rows in which `result` is one of these losses are negated when they are read.
            draft.long.losses = losses;
        }
    }
    draft.add_flagged_metrics(columns)?;
    Ok(draft
        .finish("results of the AutoML Benchmark, with a row for each run")
        .with("failed", "each run without a result"))
}

/// What the AutoML Benchmark's column `result` holds. Each task copies one of its metrics there.
struct ResultColumn {
    /// The columns from which `result` is copied in some row.
    sources: Vec<usize>,
    /// Every run with a result has an accuracy too.
    has_accuracy: bool,
}

impl ResultColumn {
    fn of(columns: &TableColumns<'_>, result: usize) -> Result<Self, String> {
        let mut measures = columns.free(ColumnProfile::is_numbers);
        measures.retain(|&column| {
            matches!(
                columns.title_meanings[column],
                Some(NameMeaning::HigherIsBetter | NameMeaning::LowerIsBetter)
            )
        });
        let accuracy = columns.sheet.column("acc")?;
        let (mut sources, mut has_accuracy) = (Vec::new(), true);
        columns.sheet.for_each_row(|row| {
            let Some(value) = row.number(Some(result))? else { return Ok(()) };
            has_accuracy &= row.value(accuracy).is_some();
            let mut copies =
                measures.iter().filter(|&&column| row.number(Some(column)) == Ok(Some(value)));
            // Two measures agree now and then, as when both are perfect. Such a row does not show
            // which one was copied.
            if let (Some(only), None) = (copies.next(), copies.next())
                && !sources.contains(only)
            {
                sources.push(*only);
            }
            Ok(())
        })?;
        Ok(Self { sources, has_accuracy })
    }
}
