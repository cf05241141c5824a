//! Tables whose rows hold several trials: one for each instance, or for each repetition.

use super::columns::Columns;
use super::factors::{self, Rows};
use super::question::{Flag, Meaning, Refusal, ask};
use super::{FROM_FILE_NAME, Recognised};
use crate::import::layout::{Across, Cells, Form, Grid, Group, Keys, Layout, Naming};
use crate::import::options::{Role, Shape};
use crate::import::resamples;
use crate::import::sources::Identity;
use crate::import::titles::{
    self, DESCRIPTORS, FOLDS, PERHAPS_SOLVERS, REPETITIONS, SEEDS, STEPS, SUMMARIES, Titles,
};
use crate::model::Metric;
use crate::text::Column;

const SPREADS: Titles = Titles::new("std sd stddev stdev sem ci");
const MOST_REMARKS: usize = 5;
/// More columns than these beside a solver's name are surely instances.
const MOST_METRICS: usize = 20;

/// The free columns of results, without those that sum the others up.
pub fn value_columns(columns: &Columns<'_>) -> Vec<usize> {
    let mut values = columns.free(|content| content.has_numbers() || content.is_truths());
    while values.len() > 2 && values.pop_if(|last| columns.is(*last, SUMMARIES)).is_some() {}
    if values.len() > 2 {
        // Before the end, `mean` and `median` are more often methods.
        values.retain(|&column| !columns.is(column, Titles::new("avg average total rank")));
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

/// The first column of words that could name the rows.
pub fn row_names(columns: &Columns<'_>) -> Column {
    let names = columns.free(|content| content.is_words() && !content.has_gaps);
    names.into_iter().find(|&column| columns.contents[column].varies() || columns.survey.rows == 1)
}

/// Whether the titles are `0`, `1`, `2`, or `run1`, `run2`; and if so, their common stem.
pub fn counting_stem<'a>(columns: &Columns<'a>, among: &[usize]) -> Option<&'a str> {
    let numbered = |column: usize| titles::numbered(columns.title(column));
    let (stem, first) = numbered(*among.first()?).filter(|(_, first)| *first <= 1)?;
    let counts = (first..).zip(among).all(|(n, &column)| numbered(column) == Some((stem, n)));
    (counts && among.len() > 1).then_some(stem)
}

/// What numbered columns count. The title above the names of the rows may say so for them.
fn counted<'a>(columns: &Columns<'a>) -> Option<&'a str> {
    let stem = counting_stem(columns, &value_columns(columns))?;
    Some(if stem.is_empty() { columns.title(0) } else { stem })
}

/// Whether the columns surely count repetitions: by their titles, or since each row gives the mean
/// of its numbered columns, and nothing else could be what is compared.
pub fn has_repetitions(columns: &Columns<'_>) -> bool {
    let Some(title) = counted(columns) else { return false };
    let numbers = columns.free(|content| content.has_numbers());
    [SEEDS, FOLDS, REPETITIONS].iter().any(|titles| titles.include(title))
        || columns.survey.ends_in_summary(&numbers)
            && title.chars().count() > 2
            && !titles::is_known(title)
            && !STEPS.include(title)
            && (columns.has_part(Role::Solver) || columns.survey.rows < numbers.len())
}

pub fn repeated(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    file: &Identity,
) -> Result<Recognised, Refusal> {
    let has_corner = [keys.seed.column, keys.repetition].contains(&Some(0));
    if has_corner && columns.contents[0].is_words() {
        columns.release(0);
    }
    (keys.seed, keys.repetition) = Default::default();
    let (values, title) = (value_columns(columns), counted(columns).unwrap_or_default());
    keys.test_share = resamples::test_share(title, values.len());
    // In a lone file with one column of names, those are all that could be compared.
    let names = row_names(columns);
    let is_only_choice = !has_corner
        && !columns.has_other_files
        && columns.free(|content| content.is_words() && content.varies()).len() == 1
        && columns.survey.rows < values.len();
    let is_of_file = !keys.solver.has_columns() && !is_only_choice;
    if is_of_file {
        keys.solver = Naming::fixed(&file.solver);
    } else if !keys.solver.has_columns() {
        keys.solver.column = columns.take(names, Role::Solver.name());
    }
    if !keys.instance.has_columns() && (has_corner || !is_of_file || columns.has_other_files) {
        keys.instance.column = columns.take(row_names(columns), Role::Instance.name());
    } else if let Some(names) = names.filter(|_| is_of_file && !columns.has_other_files) {
        let readings = [Role::Solver, Role::Instance].map(|role| vec![Flag::role(role, [names])]);
        return ask("no column is known to name the solvers", readings.into());
    }
    let across = match SEEDS.include(title) || FOLDS.include(title) {
        true => (Across::Seeds, "seeds"),
        false => (Across::Repetitions, "repetitions"),
    };
    let layout = layout(columns, keys, across, &values, file.metric.as_deref())?;
    let found = Recognised::new(layout, "a column for each repetition");
    Ok(if is_of_file { found.with("solver", FROM_FILE_NAME) } else { found })
}

/// Whether each solver has one row, or one for each seed, and further columns of numbers.
pub fn has_row_for_each_solver(columns: &Columns<'_>, keys: &Keys) -> Result<bool, String> {
    let values = value_columns(columns);
    // Beside a seed, a few columns of numbers are far more often metrics.
    let may_be_instances =
        !keys.has_turns() || values.len() > 12 || counting_stem(columns, &values).is_some();
    let key = [&keys.solver, &keys.problem, &keys.seed].map(Naming::columns);
    let key: Vec<usize> = key.into_iter().flatten().chain(keys.repetition).collect();
    let is_possible = !keys.instance.has_columns() && values.len() > 1 && may_be_instances;
    Ok(is_possible && factors::is_unique(columns, &key)?)
}

pub fn transposed(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    file: &Identity,
) -> Result<Recognised, Refusal> {
    if !keys.solver.has_columns() {
        let names = row_names(columns).or(keys.instance.column);
        keys.solver.column = columns.take(names, Role::Solver.name());
    }
    let mut values = value_columns(columns);
    if (3..=MOST_METRICS).contains(&values.len()) {
        let of_models = Titles::new("params parameters flops size year");
        values.retain(|&column| !columns.is(column, of_models));
    }
    let Some(solver) = keys.solver.columns().next().filter(|_| !values.is_empty()) else {
        return Err(Refusal::Error(format!(
            "{} needs a column of solvers' names and one of numbers for each instance; name the \
             first with --solver",
            columns.sheet.name()
        )));
    };
    let is_guessed =
        columns.options.flag(Role::Solver).is_none() && columns.is(solver, PERHAPS_SOLVERS);
    // `f1` and `p1` number instances, and `epoch1` or a bare number may be anything.
    let are_numbered = counting_stem(columns, &values).is_some_and(|stem| {
        stem.chars().count() == 1 || titles::INSTANCES.include(stem) || stem == "problem"
    });
    let are_named = values.iter().all(|&column| looks_like_file(columns.title(column)))
        || values.len() > MOST_METRICS && counting_stem(columns, &values).is_none();
    if columns.options.shape == Shape::Unsaid && (is_guessed || !are_numbered && !are_named) {
        let mut readings = readings_of_rows(columns, solver, &values);
        let wide = Flag(Meaning::Shape(Shape::Wide), values);
        readings.extend(is_guessed.then(|| vec![Flag::role(Role::Instance, [solver]), wide]));
        return ask("nothing says what its columns of numbers stand for", readings);
    }
    keys.instance = Default::default();
    let across = (Across::Instances, "instances");
    let layout = layout(columns, keys, across, &values, file.metric.as_deref())?;
    Ok(Recognised::new(layout, "a row for each solver"))
}

/// The readings of a table in which the column `solver` gives each row a solver of its own.
pub fn readings_of_rows(columns: &Columns<'_>, solver: usize, values: &[usize]) -> Vec<Vec<Flag>> {
    let is_numbered = counting_stem(columns, values).is_some();
    let are_alike = columns.rivals(values).len() == 1;
    let has_no_instance = columns.options.flag(Role::Instance).is_none();
    let meanings = [
        (Meaning::Shape(Shape::Repeated), is_numbered && are_alike),
        (Meaning::Shape(Shape::Transposed), has_no_instance && (are_alike || values.len() > 4)),
        (Meaning::Metrics, !is_numbered && values.len() <= MOST_METRICS),
    ];
    let reading = |meaning| vec![Flag::role(Role::Solver, [solver]), Flag(meaning, values.into())];
    meanings.into_iter().filter(|&(_, fits)| fits).map(|(meaning, _)| reading(meaning)).collect()
}

pub fn looks_like_file(title: &str) -> bool {
    title.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_word = ending.starts_with(|c: char| c.is_ascii_lowercase());
        !stem.is_empty() && is_word && (2..=4).contains(&ending.len())
    })
}

/// `across` is what each of the `values` stands for, and the user's word for that.
pub fn layout(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    (across, part): (Across, &'static str),
    values: &[usize],
    metric: Option<&str>,
) -> Result<Layout, Refusal> {
    values.iter().for_each(|&column| columns.give(column, part));
    let rows = Rows { is_wide: across == Across::Solvers, ..Rows::default() };
    factors::settle(columns, &mut keys, &rows)?;
    let options = columns.options;
    let mut unused = columns.unused();
    unused.retain(|&column| options.solvers.is_empty() && !columns.is(column, DESCRIPTORS));
    for column in unused.into_iter().take(MOST_REMARKS) {
        let title = columns.sheet.quoted(column);
        columns.remarks.push(match columns.contents[column].has_numbers() {
            true => format!("column {title} is none of the {part}, and is left out."),
            false => format!("column {title} holds no numbers and is left out."),
        });
    }
    let cells = match options.limit {
        Some(_) => Cells::Seconds,
        None if values.iter().all(|&column| columns.contents[column].is_truths()) => {
            let remark = "it holds only yes and no, or 1 and 0; they are read as successes.";
            columns.remarks.push(remark.to_owned());
            Cells::Successes
        }
        None => Cells::Values,
    };
    let are_times = values.iter().all(|&column| columns.contents[column].is_durations());
    let mut metric = match metric {
        _ if are_times => Metric::undeclared(Role::Seconds.name()),
        // The cells of a file that a flag calls wide keep the name `cost`.
        Some(name) if options.says_wide() && Metric::undeclared(name).has_direction() => {
            Metric::cost_titled(name)
        }
        Some(name) if !options.says_wide() => Metric::undeclared(name),
        _ => Metric::without_direction("cost"),
    };
    if let Some(name) = options.sole_metric().filter(|name| *name != metric.name) {
        metric = Metric::undeclared(&name);
    }
    let group = |&column: &usize| {
        let time = (cells == Cells::Seconds).then_some(column);
        let values = Vec::from_iter(time.is_none().then_some(column));
        Group { name: columns.title(column).to_owned(), values, time }
    };
    let grid = Grid { across, groups: values.iter().map(group).collect(), cells };
    let metrics = Vec::from_iter((cells == Cells::Values).then_some(metric));
    Ok(Layout { keys, parameters: Vec::new(), metrics, form: Form::Grid(grid) })
}
