//! Tables whose rows hold several trials: one for each instance, or for each repetition.

use std::collections::HashSet;
use std::ops::ControlFlow;

use super::columns::Columns;
use super::{Recognised, counting_stem, other_readings};
use crate::analysis::import::layout::{Across, Cells, Form, Grid, Group, Keys, Layout};
use crate::analysis::import::options::{Role, Shape};
use crate::analysis::import::resamples;
use crate::analysis::import::sources::Identity;
use crate::analysis::import::survey::Content;
use crate::analysis::import::titles::{
    self, FOLDS, PERHAPS_SOLVERS, REPETITIONS, SEEDS, SUMMARIES, Titles,
};
use crate::model::Metric;
use crate::text::Column;

const SPREADS: Titles = Titles::new("std sd stddev stdev sem ci");
const MOST_REMARKS: usize = 5;
/// More columns than these are surely instances, and too many for a flag in a message.
const MOST_NAMED: usize = 20;

/// The free columns of results, without those that sum the others up.
pub fn value_columns(columns: &Columns<'_>) -> Vec<usize> {
    let mut values = columns.free(|own| own.has_numbers() || own.is_truths());
    while values.len() > 2 && values.pop_if(|last| columns.is(*last, SUMMARIES)).is_some() {}
    if values.len() > 2 {
        // Before the end, `mean` and `median` are more often methods.
        values.retain(|&own| !columns.is(own, Titles::new("avg average total rank")));
    }
    let is_spread = |own: usize| {
        let words = titles::words(columns.title(own));
        words.len() > 1 && words.last().is_some_and(|last| SPREADS.include(last))
    };
    values.retain(|&own| !is_spread(own));
    values
}

/// The first column of words that could name the rows.
pub fn row_names(columns: &Columns<'_>) -> Column {
    columns.free(|own| own.is_words() && own.varies() && !own.has_gaps).first().copied()
}

/// What the columns stand for, if they count repetitions: `run1`, `run2`, or `0`, `1`.
pub fn repeated_columns(columns: &Columns<'_>, file: &Identity) -> Option<Across> {
    let values = value_columns(columns);
    let stem = counting_stem(columns, &values)?;
    let across = |title: &str| match title {
        _ if SEEDS.include(title) || FOLDS.include(title) => Some(Across::Seeds),
        _ => REPETITIONS.include(title).then_some(Across::Repetitions),
    };
    if !stem.is_empty() {
        return across(stem);
    }
    let has_both_names = columns.has_part(Role::Solver) && columns.has_part(Role::Instance);
    let is_of_one_solver =
        has_both_names || file.is_one_of_several && !columns.has_part(Role::Solver);
    // Solvers are seldom counted from 0.
    let starts_at_zero = titles::numbered(columns.title(values[0])) == Some(("", 0));
    let is_untitled = !columns.has_part(Role::Solver) && !columns.has_part(Role::Instance);
    // The title above the names of the rows may be that of the numbers beside it.
    let is_repeated = is_of_one_solver || starts_at_zero && is_untitled;
    across(columns.title(0)).or(is_repeated.then_some(Across::Repetitions))
}

pub fn repeated(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    across: Across,
    file: &Identity,
) -> Result<Recognised, String> {
    let is_corner = |own: Column| own == Some(0) && columns.contents[0].is_words();
    if is_corner(keys.seed.column) || is_corner(keys.repetition) {
        columns.release(0);
    }
    (keys.seed, keys.repetition) = Default::default();
    let repeats = value_columns(columns);
    let stem = counting_stem(columns, &repeats).filter(|stem| !stem.is_empty());
    keys.test_share = resamples::test_share(stem.unwrap_or(columns.title(0)), repeats.len());
    if !keys.instance.has_columns() {
        let only = columns.free(|own| own.is_words() && !own.has_gaps).first().copied();
        keys.instance.column = columns.take(row_names(columns).or(only), Role::Instance.name());
    }
    let part = if across == Across::Seeds { "seeds" } else { "repetitions" };
    let values = value_columns(columns);
    let is_numbered = counting_stem(columns, &values) == Some("") && across == Across::Repetitions;
    if is_numbered && !keys.solver.has_columns() && !file.is_one_of_several {
        let choice = "each numbered column is taken to be a repetition, and no solver";
        columns.remarks.push(other_readings(choice, &["--wide".to_owned()]));
    }
    let layout = layout(columns, keys, (across, part), &values, file.metric.as_deref());
    Ok(Recognised::new(layout, "a column for each repetition"))
}

/// Whether each solver has one row, or one for each seed, and further columns of numbers.
pub fn may_be_transposed(columns: &Columns<'_>, keys: &Keys) -> Result<bool, String> {
    let values = value_columns(columns);
    // Beside a seed, a few columns of numbers are far more often metrics.
    let has_turns = keys.seed.has_columns() || keys.repetition.is_some();
    let may_be_instances =
        !has_turns || values.len() > 12 || counting_stem(columns, &values).is_some();
    if keys.instance.has_columns() || values.len() < 2 || !may_be_instances {
        return Ok(false);
    }
    let identifying = [&keys.solver, &keys.problem, &keys.seed].map(|own| own.columns());
    let identifying: Vec<usize> =
        identifying.into_iter().flatten().chain(keys.repetition).collect();
    let (mut seen, mut is_unique) = (HashSet::new(), true);
    columns.sheet.scan(|row| {
        let key: Vec<String> =
            identifying.iter().map(|&own| row.text(Some(own)).to_owned()).collect();
        is_unique = seen.insert(key);
        Ok(if is_unique { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(is_unique)
}

pub fn transposed(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    file: &Identity,
) -> Result<Recognised, String> {
    if !keys.solver.has_columns() {
        let names = row_names(columns).or(columns.free(Content::is_words).first().copied());
        keys.solver.column = columns.take(names.or(keys.instance.column), Role::Solver.name());
    }
    let mut values = value_columns(columns);
    if (3..=MOST_NAMED).contains(&values.len()) {
        values.retain(|&own| !columns.is(own, Titles::new("params parameters flops size year")));
    }
    let (Some(solver), Some(&first)) = (keys.solver.columns().next(), values.first()) else {
        return Err(format!(
            "{} needs a column of solvers' names and one of numbers for each instance; name the \
             first with --solver",
            columns.sheet.name()
        ));
    };
    let is_plain = counting_stem(columns, &values).is_some() || values.len() > MOST_NAMED;
    let is_doubtful = match columns.options.shape {
        Shape::Transposed => false,
        Shape::Wide => true,
        Shape::Unsaid => !is_plain || columns.is(solver, PERHAPS_SOLVERS),
    };
    if is_doubtful {
        let flags = [
            format!("--wide {} if the columns are solvers", columns.flag("instance", [solver])),
            format!("{} if they are metrics", columns.flag("lower", [first])),
        ];
        let choice = "each row is taken to be a solver, and each column an instance";
        columns.remarks.push(other_readings(choice, &flags));
    }
    keys.instance = Default::default();
    let layout =
        layout(columns, keys, (Across::Instances, "instances"), &values, file.metric.as_deref());
    Ok(Recognised::new(layout, "a row for each solver"))
}

/// `across` is what each of the `values` stands for, and the user's word for that.
pub fn layout(
    columns: &mut Columns<'_>,
    keys: Keys,
    (across, part): (Across, &'static str),
    values: &[usize],
    metric: Option<&str>,
) -> Layout {
    values.iter().for_each(|&own| columns.give(own, part));
    for column in columns.unused().into_iter().take(MOST_REMARKS) {
        let title = columns.sheet.quoted(column);
        let choice =
            format!("column {title} is left out, as by its title it is none of the {part}");
        columns.remarks.push(match columns.contents[column].has_numbers() {
            false => format!("column {title} holds no numbers and is left out."),
            true if across == Across::Solvers => {
                let all = values.iter().copied().chain([column]);
                other_readings(&choice, &[columns.flag("solvers", all)])
            }
            true => format!("{choice}. If it is one, rename it."),
        });
    }
    let options = columns.options;
    let cells = match options.limit {
        Some(_) => Cells::Seconds,
        None if values.iter().all(|&own| columns.contents[own].is_truths()) => {
            let remark = "it holds only yes and no, or 1 and 0; they are read as successes.";
            columns.remarks.push(remark.to_owned());
            Cells::Successes
        }
        None => Cells::Values,
    };
    let mut metric = match metric {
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
    let group = |&own: &usize| Group { name: columns.title(own).to_owned(), values: vec![own] };
    let grid = Grid { across, groups: values.iter().map(group).collect(), cells };
    let metrics = Vec::from_iter((cells == Cells::Values).then_some(metric));
    Layout { keys, parameters: Vec::new(), metrics, form: Form::Grid(grid) }
}
