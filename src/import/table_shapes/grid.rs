//! Works out the layout of imported tables whose rows hold several trials each.
//!
//! [`repeated`] handles a column for each repetition, and [`transposed`] a row for each solver with
//! a column for each instance. Both end in [`layout`], as does a table with a column for each
//! solver. `keys` are the columns known to name the solver, problem, instance and seed. A *free*
//! column has no role yet, and a *reading* is a set of flags that a question proposes to the user.

use super::columns::TableColumns;
use super::factors::{self, RowStructure};
use super::question::{Flag, FlagKind, NotRead, ask};
use super::{FROM_FILE_NAME, Recognised};
use crate::import::layout::{
    Across, GridCells, GridLayout, GridTrialColumns, KeyColumns, NameColumns, RowForm, TableLayout,
};
use crate::import::options::{ColumnRole, TableShape};
use crate::import::resamples;
use crate::import::sources::FileNameParts;
use crate::import::titles::{
    self, DESCRIPTORS, FOLDS, PERHAPS_SOLVERS, REPETITIONS, SEEDS, STEPS, SUMMARIES, TitleList,
    looks_like_file,
};
use crate::model::Metric;
use crate::text::OptionalColumn;

/// The last words of titles such as `ga_std`, whose columns hold spreads and no results.
const SPREADS: TitleList = TitleList::new("std sd stddev stdev sem ci");
const MAX_REMARKS: usize = 5;
/// More columns of numbers than this beside a solver's name are instances, and not metrics.
const MAX_METRICS: usize = 20;

/// Returns the free columns of results, without summaries such as `Mean` and without spreads.
pub fn value_columns(columns: &TableColumns<'_>) -> Vec<usize> {
    let mut values = columns.free(|profile| profile.has_numbers() || profile.is_truths());
    // Two columns always stay, since fewer would leave nothing to compare.
    while values.len() > 2 && values.pop_if(|last| columns.has_title_in(*last, SUMMARIES)).is_some()
    {
    }
    if values.len() > 2 {
        // Unless they come last, `mean` and `median` are more often methods than summaries.
        values.retain(|&column| {
            !columns.has_title_in(column, TitleList::new("avg average total rank"))
        });
    }
    let is_spread = |column: usize| {
        let words = titles::words(columns.title(column));
        words.len() > 1 && words.last().is_some_and(|last| SPREADS.include(last))
    };
    values.retain(|&column| !is_spread(column));
    if columns.survey.ends_in_summary(&values) {
        values.pop();
    }
    values
}

/// Returns the first free column of words that could name the rows.
pub fn row_names(columns: &TableColumns<'_>) -> OptionalColumn {
    let names = columns.free(|profile| profile.is_words() && !profile.has_gaps);
    names.into_iter().find(|&column| columns.profiles[column].varies() || columns.survey.rows == 1)
}

/// Returns the word for what numbered columns count, such as `run` for `run1` and `run2`. If the
/// titles are bare numbers, it is the title of the first column, such as `Resamples:`.
fn counted<'a>(columns: &TableColumns<'a>) -> Option<&'a str> {
    let stem = columns.counting_stem(&value_columns(columns))?;
    Some(if stem.is_empty() { columns.title(0) } else { stem })
}

/// Whether the columns surely count repetitions: by their titles, or since each row gives the mean
/// of its numbered columns, and nothing else could be what is compared.
pub fn has_repetitions(columns: &TableColumns<'_>) -> bool {
    let Some(title) = counted(columns) else { return false };
    let numbers = columns.free(|profile| profile.has_numbers());
    [SEEDS, FOLDS, REPETITIONS].iter().any(|titles| titles.include(title))
        || columns.survey.ends_in_summary(&numbers)
            && title.chars().count() > 2
            && !titles::is_known(title)
            && !STEPS.include(title)
            && (columns.has_role(ColumnRole::Solver) || columns.survey.rows < numbers.len())
}

/// Returns the layout of a table with a column for each repetition.
pub fn repeated(
    columns: &mut TableColumns<'_>,
    mut keys: KeyColumns,
    file: &FileNameParts,
) -> Result<Recognised, NotRead> {
    // A first title such as `Resamples:` describes the other titles, and not the names below it.
    let has_corner_title = [keys.seed.column, keys.repetition].contains(&Some(0));
    if has_corner_title && columns.profiles[0].is_words() {
        columns.release(0);
    }
    // The columns are the repetitions, so no single column numbers them.
    (keys.seed, keys.repetition) = Default::default();
    let (values, title) = (value_columns(columns), counted(columns).unwrap_or_default());
    keys.test_share = resamples::test_share(title, values.len());
    // In a lone file with one column of names, those are all that could be compared.
    let names = row_names(columns);
    let is_only_choice = !has_corner_title
        && !columns.has_other_files
        && columns.free(|profile| profile.is_words() && profile.varies()).len() == 1
        && columns.survey.rows < values.len();
    let is_file_the_solver = !keys.solver.has_columns() && !is_only_choice;
    if is_file_the_solver {
        keys.solver = NameColumns::fixed(&file.solver);
    } else if !keys.solver.has_columns() {
        keys.solver.column = columns.take(names, ColumnRole::Solver.name());
    }
    if !keys.instance.has_columns()
        && (has_corner_title || !is_file_the_solver || columns.has_other_files)
    {
        keys.instance.column = columns.take(row_names(columns), ColumnRole::Instance.name());
    } else if let Some(names) = names.filter(|_| is_file_the_solver && !columns.has_other_files) {
        let readings =
            [ColumnRole::Solver, ColumnRole::Instance].map(|role| vec![Flag::role(role, [names])]);
        return ask("no column is known to name the solvers", readings.into());
    }
    // Seeds and folds pair the trials across solvers, and mere repetitions do not.
    let across = match SEEDS.include(title) || FOLDS.include(title) {
        true => (Across::Seeds, "seeds"),
        false => (Across::Repetitions, "repetitions"),
    };
    let layout = layout(columns, keys, across, &values, file.metric.as_deref())?;
    let found = Recognised::new(layout, "a column for each repetition");
    Ok(if is_file_the_solver { found.with("solver", FROM_FILE_NAME) } else { found })
}

/// Whether each solver has one row, or one for each seed, and further columns of numbers.
pub fn has_row_for_each_solver(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
) -> Result<bool, String> {
    let values = value_columns(columns);
    // Beside a seed, a few columns of numbers are far more often metrics.
    let may_be_instances = !keys.numbers_repetitions()
        || values.len() > 12
        || columns.counting_stem(&values).is_some();
    let key = [&keys.solver, &keys.problem, &keys.seed].map(NameColumns::columns);
    let key: Vec<usize> = key.into_iter().flatten().chain(keys.repetition).collect();
    let is_possible = !keys.instance.has_columns() && values.len() > 1 && may_be_instances;
    Ok(is_possible && factors::is_unique(columns, &key)?)
}

/// Returns the layout of a table with a row for each solver and a column for each instance. Without
/// a flag, it asks unless the titles are clearly those of instances.
pub fn transposed(
    columns: &mut TableColumns<'_>,
    mut keys: KeyColumns,
    file: &FileNameParts,
) -> Result<Recognised, NotRead> {
    if !keys.solver.has_columns() {
        let names = row_names(columns).or(keys.instance.column);
        keys.solver.column = columns.take(names, ColumnRole::Solver.name());
    }
    let mut values = value_columns(columns);
    // A table of models often lists their sizes beside their results.
    if (3..=MAX_METRICS).contains(&values.len()) {
        let model_properties = TitleList::new("params parameters flops size year");
        values.retain(|&column| !columns.has_title_in(column, model_properties));
    }
    let Some(solver) = keys.solver.columns().next().filter(|_| !values.is_empty()) else {
        return Err(NotRead::Error(format!(
            "{} needs a column of solvers' names and one of numbers for each instance; name the \
             first with --solver",
            columns.sheet.name()
        )));
    };
    // A title such as `model` only suggests that the column names the solvers.
    let is_guessed = columns.options.flag(ColumnRole::Solver).is_none()
        && columns.has_title_in(solver, PERHAPS_SOLVERS);
    // `f1` and `p1` number instances, and `epoch1` or a bare number may be anything.
    let are_numbered = columns.counting_stem(&values).is_some_and(|stem| {
        stem.chars().count() == 1 || titles::INSTANCES.include(stem) || stem == "problem"
    });
    let are_named = values.iter().all(|&column| looks_like_file(columns.title(column)))
        || values.len() > MAX_METRICS && columns.counting_stem(&values).is_none();
    if columns.options.shape == TableShape::Unspecified
        && (is_guessed || !are_numbered && !are_named)
    {
        let mut readings = readings_of_rows(columns, solver, &values);
        let wide = Flag(FlagKind::Shape(TableShape::Wide), values);
        readings.extend(is_guessed.then(|| vec![Flag::role(ColumnRole::Instance, [solver]), wide]));
        return ask("nothing says what its columns of numbers stand for", readings);
    }
    keys.instance = Default::default();
    let across = (Across::Instances, "instances");
    let layout = layout(columns, keys, across, &values, file.metric.as_deref())?;
    Ok(Recognised::new(layout, "a row for each solver"))
}

/// Returns the likely readings if each row is a solver, named in the column `solver`. The columns
/// `values` may then be repetitions, instances or metrics.
pub fn readings_of_rows(
    columns: &TableColumns<'_>,
    solver: usize,
    values: &[usize],
) -> Vec<Vec<Flag>> {
    let is_numbered = columns.counting_stem(values).is_some();
    let are_alike = columns.rivals(values).len() == 1;
    let has_no_instance = columns.options.flag(ColumnRole::Instance).is_none();
    let meanings = [
        (FlagKind::Shape(TableShape::Repeated), is_numbered && are_alike),
        (
            FlagKind::Shape(TableShape::Transposed),
            has_no_instance && (are_alike || values.len() > 4),
        ),
        (FlagKind::Metrics, !is_numbered && values.len() <= MAX_METRICS),
    ];
    let reading =
        |meaning| vec![Flag::role(ColumnRole::Solver, [solver]), Flag(meaning, values.into())];
    meanings.into_iter().filter(|&(_, fits)| fits).map(|(meaning, _)| reading(meaning)).collect()
}

/// Builds the layout in which each of the columns `values` holds one trial of each row. `across`
/// says what differs between them, and `part` is the output's word for that. `metric` is the name
/// that the titles or the file's name give to the values.
pub fn layout(
    columns: &mut TableColumns<'_>,
    mut keys: KeyColumns,
    (across, part): (Across, &'static str),
    values: &[usize],
    metric: Option<&str>,
) -> Result<TableLayout, NotRead> {
    values.iter().for_each(|&column| columns.assign(column, part));
    let rows = RowStructure { is_wide: across == Across::Solvers, ..RowStructure::default() };
    factors::settle(columns, &mut keys, &rows)?;
    let options = columns.options;
    let mut unused = columns.unused();
    // Columns that `--solvers` leaves out, or that describe the instances, need no warning.
    unused
        .retain(|&column| options.solvers.is_empty() && !columns.has_title_in(column, DESCRIPTORS));
    for column in unused.into_iter().take(MAX_REMARKS) {
        let title = columns.sheet.quoted(column);
        columns.remarks.push(match columns.profiles[column].has_numbers() {
            true => format!("column {title} is none of the {part}, and is left out."),
            false => format!("column {title} holds no numbers and is left out."),
        });
    }
    let cells = match options.limit {
        Some(_) => GridCells::Seconds,
        None if values.iter().all(|&column| columns.profiles[column].is_truths()) => {
            let remark = "it holds only yes and no, or 1 and 0; they are read as successes.";
            columns.remarks.push(remark.to_owned());
            GridCells::Successes
        }
        None => GridCells::Values,
    };
    let are_times = values.iter().all(|&column| columns.profiles[column].is_durations());
    let mut metric = match metric {
        _ if are_times => Metric::undeclared(ColumnRole::Seconds.name()),
        // Under `--wide`, the metric is called `cost`, and its name gives only the direction.
        Some(name) if options.says_wide() && Metric::undeclared(name).has_direction() => {
            Metric::cost_titled(name)
        }
        Some(name) if !options.says_wide() => Metric::undeclared(name),
        _ => Metric::without_direction("cost"),
    };
    if let Some(name) = options.sole_metric().filter(|name| *name != metric.name) {
        metric = Metric::undeclared(&name);
    }
    // Under `--limit`, a column is the running time of its trial, and otherwise its one value.
    let group = |&column: &usize| {
        let time = (cells == GridCells::Seconds).then_some(column);
        let values = Vec::from_iter(time.is_none().then_some(column));
        GridTrialColumns { name: columns.title(column).to_owned(), values, time }
    };
    let grid = GridLayout { across, groups: values.iter().map(group).collect(), cells };
    let metrics = Vec::from_iter((cells == GridCells::Values).then_some(metric));
    Ok(TableLayout { keys, parameters: Vec::new(), metrics, form: RowForm::Grid(grid) })
}
