//! Tables with a column for each solver.

use super::columns::Columns;
use super::{Recognised, counting_stem, descriptors, grid, metrics, other_readings};
use crate::analysis::group_by;
use crate::analysis::import::layout::{Across, Cells, Form, Grid, Group, Keys, Layout};
use crate::analysis::import::options::{Role, Shape};
use crate::analysis::import::sources::Identity;
use crate::analysis::import::titles::Sense;
use crate::model::Metric;
use crate::text::{is_number, is_value};

pub fn layout(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    file: &Identity,
) -> Result<Recognised, String> {
    let options = columns.options;
    let listed = options.solvers.iter().map(|title| columns.required(title, "solvers"));
    let listed: Vec<usize> = listed.collect::<Result<_, _>>()?;
    let is_titled = keys.instance.has_columns() || keys.problem.has_columns();
    let names = grid::row_names(columns);
    let mut values = if listed.is_empty() { grid::value_columns(columns) } else { listed };
    values.retain(|&own| Some(own) != names.filter(|_| !keys.instance.has_columns()));
    check_header(columns, &values, is_titled)?;
    let names_files = values.iter().all(|&own| looks_like_file(columns.title(own)));
    if options.shape == Shape::Unsaid && !is_titled && names.is_some() && names_files {
        return grid::transposed(columns, keys, file);
    } else if !keys.instance.has_columns() {
        keys.instance.column = columns.take(names, Role::Instance.name());
    }
    if options.solvers.is_empty() && options.flag(Role::Instance).is_none() {
        descriptors::take(columns, &mut keys, &mut values)?;
    } else if options.solvers.is_empty() {
        let solvers = values.iter().copied().filter(|&own| !descriptors::is_titled(columns, own));
        values = Some(Vec::from_iter(solvers)).filter(|own| !own.is_empty()).unwrap_or(values);
    }
    let rows = columns.contents[values[0]].filled;
    if options.shape == Shape::Unsaid && !is_titled && names.is_some() && values.len() >= rows {
        let choice = "each column is taken to be a solver, and each row an instance";
        columns.remarks.push(other_readings(choice, &["--transposed".to_owned()]));
    } else if options.shape == Shape::Unsaid && counting_stem(columns, &values) == Some("") {
        let remark = "each numbered column is taken to be a solver. If they are repetitions, call \
                      them run1, run2 and so on.";
        columns.remarks.push(remark.to_owned());
    }
    for column in columns.free(|own| own.is_numbers()) {
        if !options.solvers.is_empty() || descriptors::is_titled(columns, column) {
            columns.ignore(column);
        }
    }
    let metric = metrics::shared_metric(columns, &values).or(file.metric.clone());
    let layout =
        grid::layout(columns, keys, (Across::Solvers, "solvers"), &values, metric.as_deref());
    Ok(Recognised::new(layout, "a column for each solver"))
}

/// The name and the column of each metric of one solver.
type MetricColumns<'a> = Vec<(&'a str, usize)>;

/// Each solver with its metrics and their columns, from titles such as `svm_accuracy`.
pub fn by_solver<'a>(columns: &Columns<'a>) -> Option<Vec<(&'a str, MetricColumns<'a>)>> {
    let split = |column: usize| {
        let (first, last) = columns.title(column).rsplit_once(['_', ' '])?;
        let (solver, metric) =
            if Sense::of(last).is_some() { (first, last) } else { (last, first) };
        (Sense::of(metric).is_some() && !metrics::is_qualifier(solver))
            .then_some((solver, (metric, column)))
    };
    let solvers =
        group_by(grid::value_columns(columns).into_iter().map(split).collect::<Option<Vec<_>>>()?);
    let [(_, first), _, ..] = &solvers[..] else { return None };
    let is_alike =
        |own: &[(&str, usize)]| own.iter().map(|own| own.0).eq(first.iter().map(|own| own.0));
    (first.len() > 1 && solvers.iter().all(|own| is_alike(&own.1))).then_some(solvers)
}

/// For a table in which each of the `solvers` has a column for each metric.
pub fn with_metrics(
    columns: &mut Columns<'_>,
    mut keys: Keys,
    solvers: Vec<(&str, MetricColumns<'_>)>,
) -> Recognised {
    if !keys.instance.has_columns() {
        keys.instance.column = columns.take(grid::row_names(columns), Role::Instance.name());
    }
    solvers
        .iter()
        .flat_map(|own| &own.1)
        .for_each(|own| columns.give(own.1, "solvers and metrics"));
    let metrics = solvers[0].1.iter().map(|own| Metric::undeclared(own.0)).collect();
    let group = |(name, own): (&str, MetricColumns<'_>)| Group {
        name: name.to_owned(),
        values: own.into_iter().map(|(_, column)| column).collect(),
    };
    let groups = solvers.into_iter().map(group).collect();
    let form = Form::Grid(Grid { across: Across::Solvers, groups, cells: Cells::Values });
    let layout = Layout { keys, parameters: Vec::new(), metrics, form };
    Recognised::new(layout, "a column for each solver and metric")
}

fn looks_like_file(title: &str) -> bool {
    title.rsplit_once('.').is_some_and(|(stem, ending)| {
        let is_word = ending.starts_with(|c: char| c.is_ascii_lowercase());
        !stem.is_empty() && is_word && (2..=4).contains(&ending.len())
    })
}

/// Refuses a first line that holds results. Solvers may be called 1, 5 and 10 all the same.
fn check_header(columns: &Columns<'_>, values: &[usize], is_titled: bool) -> Result<(), String> {
    let name = columns.sheet.name();
    if values.is_empty() {
        return Err(format!(
            "{name} has no column of values under a solver's name; a wide file needs one for each \
             solver, and any other needs --solver"
        ));
    }
    let is_whole = |own: usize| columns.title(own).bytes().all(|byte| byte.is_ascii_digit());
    let are_unlike_cells =
        values.iter().all(|&own| is_whole(own) && columns.contents[own].has_fractions());
    let has_title = (0..columns.contents.len()).any(|own| {
        let title = columns.title(own);
        !values.contains(&own)
            && (title.is_empty() || columns.contents[own].is_numbers() && !is_number(title))
    });
    let is_data = values.iter().all(|&own| {
        is_value(columns.title(own)) && !columns.title(own).starts_with(char::is_alphabetic)
    });
    if is_data
        && !(is_titled || are_unlike_cells || has_title)
        && columns.options.solvers.is_empty()
    {
        return Err(format!(
            "{name} seems to have no header, as its first line holds numbers ({}); add one, or \
             give {} if those are the solvers' names",
            columns.list(values),
            columns.flag("solvers", values.iter().copied().take(20))
        ));
    }
    Ok(())
}
