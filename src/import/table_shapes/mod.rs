//! Works out the shape of an imported table: which columns hold solvers, instances and results.
//!
//! The importer calls [`recognise`], which returns the layout by which the rows are then read. The
//! reading must be certain: it comes from flags, from a known tool's columns, from known titles, or
//! from a structure that allows no other. Anything else ends in a question to the user.
//!
//! [`choose_form`] picks among the shapes:
//!
//! - `tools` reads the tables of scikit-learn, Optuna and the AutoML Benchmark.
//! - `long` reads a row for each trial, or for each value.
//! - `wide` reads a column for each solver.
//! - `grid` reads a column for each instance or repetition, and has what those share with `wide`.
//!
//! The shapes share these parts:
//!
//! - `columns` keeps track of the role that each column has been given.
//! - `key_columns`, `outcome_columns`, `metrics` and `metric_titles` find the columns of a role.
//! - `factors` deals with leftover columns that may be part of the experiment's design.
//! - `question` words the question, with the flags for each likely reading.

mod columns;
mod factors;
mod grid;
mod key_columns;
mod long;
mod metric_titles;
mod metrics;
mod outcome_columns;
mod question;
mod tools;
mod wide;

use self::columns::TableColumns;
use self::key_columns::{find_key_columns, find_solver};
use self::question::{NotRead, Questioner};
use super::layout::{KeyColumns, NameColumns, TableLayout};
use super::options::{ColumnRole, ImportOptions, TableShape};
use super::pool::TrialPool;
use super::sources::FileNameParts;
use super::survey::{ColumnProfile, TableSurvey};
use super::{resamples, rows};
use crate::analysis::dataset::SourceRole;
use crate::text::Sheet;

const FROM_FILE_NAME: &str = "the name of the file";

/// The layout of a table, with what the output is to say about it.
pub struct Recognised {
    pub layout: TableLayout,
    /// The name of the shape, to follow "read as" in the output.
    pub form: &'static str,
    /// The lines of the output that say where each role was found, such as "solver: algorithm".
    pub parts: Vec<SourceRole>,
    /// Warnings, each worded to follow the name of the file.
    pub remarks: Vec<String>,
}

impl Recognised {
    fn new(layout: TableLayout, form: &'static str) -> Self {
        Self { layout, form, parts: Vec::new(), remarks: Vec::new() }
    }

    /// Adds a line for a role that does not come from a column.
    fn with(mut self, role: &'static str, text: &str) -> Self {
        self.parts.push(SourceRole { role, text: text.to_owned() });
        self
    }
}

/// Returns the layout of a table. The error is a complete message, and may be a question.
pub fn recognise(
    sheet: &Sheet<'_>,
    options: &ImportOptions,
    file: &FileNameParts,
) -> Result<Recognised, String> {
    let survey = TableSurvey::of(sheet)?;
    if survey.profiles.iter().all(ColumnProfile::is_empty) {
        return Err(format!("{} has no results; add rows below its header", sheet.name()));
    }
    let read = |options: &ImportOptions| {
        read_with(TableColumns::new(sheet, &survey, options, file)?, file)
    };
    read(options).map_err(|refusal| match refusal {
        NotRead::Error(error) => error,
        NotRead::Question(doubt, readings) => {
            // Each proposal is tried on the whole table, so that only flags that work are offered.
            let attempt = &|options: &ImportOptions| {
                let mut trials = TrialPool::default();
                trials.begin_source(sheet.name());
                read(options)
                    .and_then(|found| Ok(rows::read(sheet, &found.layout, &mut trials)?))
                    .err()
            };
            let questioner = Questioner { sheet, profiles: &survey.profiles, attempt };
            questioner.message(&doubt, readings, options)
        }
    })
}

/// Works out the layout under one set of flags, which `columns` holds.
fn read_with(mut columns: TableColumns<'_>, file: &FileNameParts) -> Result<Recognised, NotRead> {
    let mut found = choose_form(&mut columns, file)?;
    columns.check_used()?;
    let name = columns.sheet.name();
    apply_file_name(&mut found, file, columns.options).map_err(|why| format!("{name} {why}"))?;
    let keys = &mut found.layout.keys;
    let share_of = |column: usize| {
        resamples::test_share(columns.title(column), columns.profiles[column].examples.len())
    };
    keys.first_summary = columns.survey.first_summary;
    keys.test_share = keys.test_share.or(keys.seed.columns().find_map(share_of));
    (found.parts, found.remarks) = (columns.role_lines(found.parts), columns.remarks);
    Ok(found)
}

/// Gives the trials the seed, the instance or the problem that the name of their file stands for.
fn apply_file_name(
    found: &mut Recognised,
    file: &FileNameParts,
    options: &ImportOptions,
) -> Result<(), String> {
    let KeyColumns { seed, instance, problem, .. } = &mut found.layout.keys;
    if let Some(number) = file.seed.as_ref().filter(|_| !seed.has_columns()) {
        seed.fixed.clone_from(number);
        found.parts.extend(SourceRole::list(&[("seed", FROM_FILE_NAME)]));
    }
    let Some(role) = options.each_file else { return Ok(()) };
    let naming = if role == ColumnRole::Instance { instance } else { problem };
    if naming.column.is_some() {
        return Err(format!(
            "has a column of {}s; remove --each-file, or --ignore that column",
            role.name()
        ));
    }
    // `file.solver` is the part of the path that tells the file from the others.
    naming.fixed.clone_from(&file.solver);
    found.parts.extend(SourceRole::list(&[(role.name(), FROM_FILE_NAME)]));
    Ok(())
}

/// Decides on the shape: by a known tool's columns, by a flag, or else by titles and values.
fn choose_form(
    columns: &mut TableColumns<'_>,
    file: &FileNameParts,
) -> Result<Recognised, NotRead> {
    let options = columns.options;
    if options.shape == TableShape::Unspecified
        && let Some(found) = tools::recognise(columns)?
    {
        return Ok(found);
    }
    columns.check_header()?;
    let mut keys = KeyColumns { solver: find_solver(columns)?, ..KeyColumns::default() };
    find_key_columns(columns, &mut keys)?;
    let has_solver = keys.solver.has_columns();
    match options.shape {
        TableShape::Wide if !has_solver => return wide::layout(columns, keys, file),
        // Under `--wide`, a column of solvers' names shows that the solvers are the rows.
        TableShape::Wide | TableShape::Transposed => return grid::transposed(columns, keys, file),
        TableShape::Repeated => return grid::repeated(columns, keys, file),
        TableShape::Unspecified => {}
    }
    // A table is long if it has known metrics. Only without them can its columns of numbers be
    // repetitions, instances or solvers. Titles such as `svm_f1` name both a solver and a metric.
    let has_named_metrics = metrics::are_named(columns)?;
    if !has_named_metrics && !has_solver && wide::has_solvers_in_titles(columns, file) {
        return wide::layout(columns, keys, file);
    } else if !has_named_metrics && !metrics::are_titled(columns) {
        if grid::has_repetitions(columns) {
            return grid::repeated(columns, keys, file);
        } else if has_solver && grid::has_row_for_each_solver(columns, &keys)? {
            return grid::transposed(columns, keys, file);
        } else if !has_solver && grid::value_columns(columns).len() > 1 {
            return wide::layout(columns, keys, file);
        }
    }
    if !has_solver {
        keys.solver = NameColumns::fixed(&file.solver);
    }
    long::layout(columns, keys, file)
}
