//! Works out the layout of an imported table in *wide* form, which has a column for each solver.
//!
//! [`layout`] takes the solvers from `--solvers`, from titles such as `svm_f1` that join a solver
//! to a metric, or else from all columns of numbers. Those must be *rivals*: results of one metric,
//! alike in unit and magnitude. Where that is uncertain, it returns a question with the flags for
//! each likely *reading*. `keys` are the columns known to name the problem, instance and seed.

use std::collections::HashMap;

use super::columns::TableColumns;
use super::factors::{self, RowStructure};
use super::key_columns::likely_solvers;
use super::question::{Flag, FlagKind, NotRead, ask, named};
use super::{Recognised, grid, metric_titles};
use crate::analysis::{distinct, group_by};
use crate::import::layout::{
    Across, GridCells, GridLayout, GridTrialColumns, KeyColumns, RowForm, TableLayout,
};
use crate::import::options::{ColumnRole, ImportPurpose, TableShape};
use crate::import::sources::FileNameParts;
use crate::import::timing::penalty_factor;
use crate::import::titles::{DESCRIPTORS, NameMeaning, STEPS, TitleList, words};
use crate::model::Metric;
use crate::sorting::StableSort;
use crate::text::OptionalColumn;

/// Words in a title that show a time or an amount of memory, beyond those that [`NameMeaning`]
/// knows.
const RESOURCE_WORDS: TitleList =
    TitleList::new("memory mem ram rss bytes kb mb gb ns us µs ms s sec");

/// Returns the layout of a wide table, or a question.
pub fn layout(
    columns: &mut TableColumns<'_>,
    mut keys: KeyColumns,
    file: &FileNameParts,
) -> Result<Recognised, NotRead> {
    let options = columns.options;
    let listed = options.solvers.iter().map(|title| columns.required(title, "solvers"));
    let mut values: Vec<usize> = listed.collect::<Result<_, _>>()?;
    let names = grid::row_names(columns).filter(|_| !keys.instance.has_columns());
    let titled =
        SolverMetricTitles::find(columns, if values.is_empty() { None } else { Some(&values) });
    // If `--solvers` lists columns, each must belong to a solver of its own.
    let titled = titled.filter(|titled| titled.solvers.len() == values.len() || values.is_empty());
    // Names that repeat may be those of the solvers, unless a flag has ruled that out.
    let is_flagged_wide = options.shape == TableShape::Wide;
    let names = match names {
        Some(column) if is_flagged_wide || factors::is_unique(columns, &[column])? => names,
        _ => None,
    };
    if let Some(titled) = &titled {
        values = titled.columns.iter().map(|columns| columns[0]).collect();
    } else if values.is_empty() {
        values = solver_columns(columns, &keys, names, file)?;
    }
    if titled.as_ref().is_none_or(|titled| titled.metrics.len() == 1) {
        ask_if_phases(columns, &values)?;
    }
    keys.instance.column =
        keys.instance.column.or(columns.take(names, ColumnRole::Instance.name()));
    let metric = match titled {
        Some(titled) if titled.metrics.len() > 1 => return titled.layout(columns, keys),
        Some(titled) => Some(titled.metrics[0].to_lowercase()),
        None => file.metric.clone(),
    };
    let across = (Across::Solvers, "solvers");
    let layout = grid::layout(columns, keys, across, &values, metric.as_deref())?;
    Ok(Recognised::new(layout, "a column for each solver"))
}

/// Asks whether columns such as `build_time` and `query_time` are solvers. Titles that all name a
/// time or an amount of memory are as likely to be the phases of one run.
fn ask_if_phases(columns: &TableColumns<'_>, values: &[usize]) -> Result<(), NotRead> {
    let options = columns.options;
    let is_resource = |word: &String| {
        // A score such as PAR2 belongs to a whole run.
        let is_time =
            NameMeaning::of(word) == Some(NameMeaning::Time) && penalty_factor(word).is_none();
        is_time || RESOURCE_WORDS.include(word)
    };
    let may_be_phase = |&column: &usize| {
        let (title, words) = (columns.title(column), words(columns.title(column)));
        let is_rate = title.contains('/') || words.iter().any(|word| word == "per");
        let is_solver = is_called_solver(columns, column);
        words.len() > 1 && words.iter().any(is_resource) && !is_rate && !is_solver
    };
    // A diff compares each column with its earlier self, which is right under either reading.
    let is_settled = is_declared_one_metric(columns)
        || columns.survey.has_summary_rows
        || options.purpose == ImportPurpose::Diff;
    if is_settled || values.len() < 2 || !values.iter().all(may_be_phase) {
        return Ok(());
    }
    let mut flags = likely_solvers(columns);
    flags
        .extend([FlagKind::Solvers, FlagKind::Metrics].map(|meaning| Flag(meaning, values.into())));
    let doubt = format!("{} may be solvers, or parts of one run", named(columns.sheet, values));
    ask(&doubt, flags.into_iter().map(|flag| vec![flag]).collect())
}

/// Whether a flag says that the cells of all columns hold the same metric.
fn is_declared_one_metric(columns: &TableColumns<'_>) -> bool {
    let options = columns.options;
    options.shape == TableShape::Wide || options.limit.is_some() || options.sole_metric().is_some()
}

/// Whether `--baseline` or `--deterministic` names the column as a solver.
fn is_called_solver(columns: &TableColumns<'_>, column: usize) -> bool {
    let mut solvers = columns.options.deterministic.iter().chain(&columns.options.baseline);
    solvers.any(|name| name == columns.title(column))
}

/// Returns the columns of the solvers, in a table whose titles do not say which they are. It asks
/// unless the columns look like rivals and the rows are known to be something other than solvers.
/// `names` is the column that names the rows.
fn solver_columns(
    columns: &TableColumns<'_>,
    keys: &KeyColumns,
    names: OptionalColumn,
    file: &FileNameParts,
) -> Result<Vec<usize>, NotRead> {
    let candidates = PossibleSolvers::find(columns)?;
    let has_known_rows = keys.instance.has_columns()
        || keys.problem.has_columns()
        || keys.numbers_repetitions()
        || candidates.has_descriptors
        || columns.survey.has_summary_rows;
    let may_be_of_one_solver = file.is_one_of_several && columns.options.each_file.is_none();
    let is_flagged_wide = columns.options.shape == TableShape::Wide;
    if candidates.are_rivals && (is_flagged_wide || has_known_rows && !may_be_of_one_solver) {
        return Ok(candidates.values);
    }
    ask(&candidates.doubt(columns), candidates.readings(columns, names, may_be_of_one_solver))
}

/// The columns of numbers that may be solvers, and how alike they are.
struct PossibleSolvers {
    values: Vec<usize>,
    /// Those of `values` that look like planned settings, such as sizes, and not like results.
    planned: Vec<usize>,
    /// The table also has columns whose titles describe the rows, such as `size` or `epoch`.
    has_descriptors: bool,
    /// The columns are close enough in unit and size to hold one metric.
    are_alike: bool,
    /// The columns are alike, and none is in doubt for looking planned.
    are_rivals: bool,
}

impl PossibleSolvers {
    fn find(columns: &TableColumns<'_>) -> Result<Self, String> {
        let is_undeclared = |column: &usize| !is_called_solver(columns, *column);
        let is_descriptor = |column: &usize| {
            (columns.has_title_in(*column, DESCRIPTORS) || columns.has_title_in(*column, STEPS))
                && is_undeclared(column)
        };
        let (descriptors, values): (Vec<usize>, Vec<usize>) =
            grid::value_columns(columns).into_iter().partition(is_descriptor);
        if values.is_empty() {
            return Err(format!(
                "{} has no column of values under a solver's name; name such columns with \
                 --solvers, or a column of solvers' names with --solver",
                columns.sheet.name()
            ));
        }
        let mut planned = columns.survey.planned(&values);
        planned.retain(is_undeclared);
        let sets = columns.rivals(&values);
        let is_all_planned = |set: &Vec<usize>| set.iter().all(|column| planned.contains(column));
        // Once a flag says that the cells are all of one metric, one solver may well be far worse.
        let is_one_metric = is_declared_one_metric(columns);
        let are_alike = sets.len() == 1
            || is_one_metric && columns.share_unit(&values) && !sets.iter().any(is_all_planned);
        let mut are_rivals = are_alike && (is_one_metric || planned.is_empty());
        if are_rivals {
            // A column of sizes such as 10, 20, 50 and 100 can be as large as the results.
            let mut repeated = columns.survey.evenly_repeated(&values);
            repeated.retain(is_undeclared);
            are_rivals = repeated.is_empty();
            planned.extend(repeated);
            planned.sort_unstable();
            planned.dedup();
        }
        let has_descriptors = !descriptors.is_empty();
        Ok(Self { values, planned, has_descriptors, are_alike, are_rivals })
    }

    /// Says what is uncertain, for the first line of the question.
    fn doubt(&self, columns: &TableColumns<'_>) -> String {
        if self.are_rivals {
            "nothing says where its solvers are".to_owned()
        } else if self.are_alike {
            format!("{} may describe the instances", named(columns.sheet, &self.planned))
        } else {
            "its columns of numbers differ too much in size or unit to be taken for solvers".into()
        }
    }

    /// Returns the flags of each likely reading, in this order: a column of words holds the
    /// solvers, some columns of numbers are the solvers, or the file or each row is a solver.
    fn readings(
        &self,
        columns: &TableColumns<'_>,
        names: OptionalColumn,
        may_be_of_one_solver: bool,
    ) -> Vec<Vec<Flag>> {
        let is_flagged_wide = columns.options.shape == TableShape::Wide;
        let likely = if is_flagged_wide { Vec::new() } else { likely_solvers(columns) };
        let mut readings = Vec::from_iter(likely.into_iter().map(|flag| vec![flag]));
        let mut sets = sets_by_title(columns, &self.values);
        sets.retain(|set| could_be_solvers(columns, set));
        let has_titled_sets = sets.len() > 1;
        if !has_titled_sets {
            sets.extend(self.sets_by_values(columns, !readings.is_empty()));
        }
        readings.extend(distinct(sets).into_iter().map(|set| {
            let is_all = set == self.values && self.are_rivals;
            vec![Flag(
                if is_all { FlagKind::Shape(TableShape::Wide) } else { FlagKind::Solvers },
                set,
            )]
        }));
        match names {
            _ if is_flagged_wide => {}
            _ if may_be_of_one_solver || readings.is_empty() && names.is_none() => {
                readings.push(vec![Flag(FlagKind::Metrics, self.measured())]);
            }
            Some(names) if !has_titled_sets => {
                readings.extend(grid::readings_of_rows(columns, names, &self.values))
            }
            _ => {}
        }
        readings
    }

    /// Returns the sets of columns that could be the solvers, judging by their values.
    fn sets_by_values(
        &self,
        columns: &TableColumns<'_>,
        has_other_readings: bool,
    ) -> Vec<Vec<usize>> {
        let measured = self.measured();
        let mut sets = columns.rivals(&measured);
        // A solver may be far worse than the others, or have the same result throughout.
        sets.extend((columns.share_unit(&measured) && !has_other_readings).then_some(measured));
        sets.extend(self.are_alike.then(|| self.values.clone()));
        sets.retain(|set| could_be_solvers(columns, set));
        sets
    }

    /// Returns the columns that do not look planned.
    fn measured(&self) -> Vec<usize> {
        self.values.iter().copied().filter(|column| !self.planned.contains(column)).collect()
    }
}

/// Whether a set of columns is worth proposing as the solvers. No title may have a word such as
/// `max` or `test`, and a single column will do only under `--wide`.
fn could_be_solvers(columns: &TableColumns<'_>, set: &[usize]) -> bool {
    let is_of_no_solver = |word: &String| {
        TitleList::new("min max std sd total").include(word) || metric_titles::names_data(word)
    };
    (set.len() > 1 || columns.options.shape == TableShape::Wide)
        && !set.iter().any(|&column| words(columns.title(column)).iter().any(is_of_no_solver))
}

/// Groups columns by the first or the last word of their titles, whichever gives sets that are more
/// alike in kind and magnitude. In any language, `profit_ga,profit_tabu,time_ga,time_tabu` thus
/// gives the profits and the times.
fn sets_by_title(columns: &TableColumns<'_>, values: &[usize]) -> Vec<Vec<usize>> {
    let sets = |word: fn(&[String]) -> Option<&String>| {
        let keyed = values.iter().map(|&c| (word(&words(columns.title(c))).cloned(), c));
        let sets = group_by(keyed).into_iter().map(|(_, set)| set);
        Vec::from_iter(sets.filter(|set| set.len() > 1 && columns.share_unit(set)))
    };
    let magnitude_ratio = |set: &Vec<usize>| {
        let sizes = || set.iter().map(|&column| columns.profiles[column].median_magnitude());
        let kinds = distinct(set.iter().map(|&column| columns.profiles[column].has_fractions()));
        let ratio = sizes().fold(0.0, f64::max) / sizes().fold(f64::MAX, f64::min);
        // A set that mixes whole numbers and fractions is worse than any ratio, even an infinite
        // one.
        if kinds.len() > 1 { f64::INFINITY } else { ratio.min(f64::MAX) }
    };
    let widest = |sets: &Vec<Vec<usize>>| sets.iter().map(magnitude_ratio).fold(1.0, f64::max);
    let choices = [sets(<[_]>::first), sets(<[_]>::last)].into_iter().filter(|sets| sets.len() > 1);
    choices.min_by(|a, b| widest(a).total_cmp(&widest(b))).unwrap_or_default()
}

/// Whether the titles are like `svm_accuracy` and `knn_accuracy`. Where each of several files may
/// be a solver, such titles do not count, as they more likely name the metrics of that solver.
pub fn has_solvers_in_titles(columns: &TableColumns<'_>, file: &FileNameParts) -> bool {
    (!file.is_one_of_several || columns.options.each_file.is_some())
        && SolverMetricTitles::find(columns, None).is_some()
}

/// Titles that each join the name of a solver to that of a metric.
struct SolverMetricTitles<'a> {
    solvers: Vec<&'a str>,
    /// The other parts of the titles. At least one of them is known as a metric.
    metrics: Vec<&'a str>,
    /// For each solver, the column of each metric.
    columns: Vec<Vec<usize>>,
}

impl<'a> SolverMetricTitles<'a> {
    /// Looks for such titles among the `listed` columns, or else among all columns of numbers. It
    /// needs two solvers, and keeps only the metrics that every solver has.
    fn find(columns: &TableColumns<'a>, listed: Option<&[usize]>) -> Option<Self> {
        let values = listed.map_or_else(|| grid::value_columns(columns), <[_]>::to_vec);
        // The solvers are found first, from the titles whose other part is a known metric. The
        // metric that most solvers have decides who they are.
        let known = values.iter().filter_map(|&column| {
            splits(columns.title(column))
                .filter(|(solver, metric)| {
                    metric_titles::is_plain(metric) && metric_titles::is_name(solver)
                })
                .max_by_key(|(_, metric)| metric.len())
        });
        let by_metric = group_by(known.map(|(solver, metric)| (metric, solver)));
        let (_, solvers) = by_metric.into_iter().max_by_key(|(_, solvers)| solvers.len())?;
        let solver_indices: HashMap<&str, usize> = solvers.iter().copied().zip(0..).collect();
        // Then each title is matched to a solver, and the rest of it is a metric, known or not.
        let mut found = Vec::new();
        for &column in &values {
            let of_solver = splits(columns.title(column))
                .filter(|(solver, _)| solver_indices.contains_key(solver));
            match of_solver.max_by_key(|(solver, _)| solver.len()) {
                Some((solver, metric)) => found.push((metric, (solver_indices[solver], column))),
                // A metric that belongs to no solver shows that each row is a single trial.
                None if NameMeaning::of(columns.title(column)).is_some() => return None,
                None => {}
            }
        }
        let mut found = group_by(found);
        found.retain(|(_, columns)| columns.len() == solvers.len());
        found.iter_mut().for_each(|(_, columns)| columns.sort_unstable());
        // Known metrics come first.
        found.stable_sort_by_key(|(metric, _)| metric_titles::meaning(metric).is_none());
        let of_solver = |solver: usize| found.iter().map(|metric| metric.1[solver].1).collect();
        (solver_indices.len() > 1 && !found.is_empty()).then(|| Self {
            metrics: found.iter().map(|(metric, _)| *metric).collect(),
            columns: (0..solvers.len()).map(of_solver).collect(),
            solvers,
        })
    }

    /// Returns the layout for several metrics. Under `--limit`, the first time is the running time.
    fn layout(
        self,
        columns: &mut TableColumns<'_>,
        mut keys: KeyColumns,
    ) -> Result<Recognised, NotRead> {
        let Self { solvers, mut metrics, columns: values } = self;
        values.iter().flatten().for_each(|&column| columns.assign(column, "solvers and metrics"));
        factors::settle(
            columns,
            &mut keys,
            &RowStructure { is_wide: true, ..RowStructure::default() },
        )?;
        let time = metrics
            .iter()
            .position(|metric| metric_titles::meaning(metric) == Some(NameMeaning::Time));
        let time = time.filter(|_| columns.options.limit.is_some());
        if let Some(index) = time {
            metrics.remove(index);
        }
        let group = |(name, mut values): (&str, Vec<usize>)| GridTrialColumns {
            name: name.to_owned(),
            time: time.map(|index| values.remove(index)),
            values,
        };
        let groups = solvers.into_iter().zip(values).map(group).collect();
        let cells = if time.is_some() { GridCells::Seconds } else { GridCells::Values };
        let form = RowForm::Grid(GridLayout { across: Across::Solvers, groups, cells });
        let metrics = metrics.into_iter().map(Metric::undeclared).collect();
        let layout = TableLayout { keys, parameters: Vec::new(), metrics, form };
        Ok(Recognised::new(layout, "a column for each solver and metric"))
    }
}

/// Yields each way to cut a title in two at a space or an underscore, in both orders.
fn splits(title: &str) -> impl Iterator<Item = (&str, &str)> {
    let cuts = title.match_indices(['_', ' ']).take(16).map(|(place, _)| title.split_at(place));
    let cuts = cuts.map(|parts| [parts.0, parts.1].map(|part| part.trim_matches(['_', ' ', '-'])));
    cuts.flat_map(|[first, last]| [(first, last), (last, first)])
}
