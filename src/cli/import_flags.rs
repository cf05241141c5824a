//! The flags with which `compare` and `diff` read results, and the loop that reads the sources.
//!
//! The importer guesses the layout of a table and the role of each column (solver, instance, cost
//! and so on). [`ColumnFlags`] overrides those guesses, and [`MetricFlags`] says what to compare.
//! [`import_options`] turns both into the importer's options.

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::directions::Directions;
use super::flags::number;
use crate::analysis::distinct;
use crate::error::Result;
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::import::{
    ColumnRole, ImportOptions, Importer, ResultSource, ResultSources, TableShape, read_file,
};
use crate::model::{Kind, Successes};
use crate::registry::Registry;
use crate::store::Store;

/// The flags that only apply to a long table, which has a row for each trial or measured value.
const LONG_FORM_FLAGS: [&str; 6] =
    ["success", "status", "cost", "evaluations", "seconds", "measure"];
/// What `--each-file` can say that a file's name stands for.
const FILE_NAME_ROLES: [ColumnRole; 2] = [ColumnRole::Instance, ColumnRole::Problem];

/// The flags that say how a table is laid out, and what its columns mean.
#[derive(Args)]
pub struct ColumnFlags {
    /// The column that names the solver; further ones, after commas, are its parameters
    #[arg(long, value_name = "COLUMNS")]
    solver: Vec<String>,
    /// The columns that name the problem; each problem is analysed separately
    #[arg(long, value_name = "COLUMNS")]
    problem: Vec<String>,
    /// The columns that name the instance
    #[arg(long, value_name = "COLUMNS")]
    instance: Vec<String>,
    /// The columns by which the trials of different solvers are paired, such as a seed or a fold
    #[arg(long, value_name = "COLUMNS")]
    seed: Vec<String>,
    /// The column that says whether a trial succeeded, as true or false
    #[arg(long, value_name = "COLUMN")]
    success: Option<String>,
    /// The column that says how a trial ended: solved, exhausted, timeout and so on
    #[arg(long, value_name = "COLUMN")]
    status: Option<String>,
    /// The column of costs (objective values); lower is better, unless --maximize is given
    #[arg(long, value_name = "COLUMN")]
    cost: Option<String>,
    /// The column that counts the evaluations, or other effort, that a trial spent
    #[arg(long, value_name = "COLUMN")]
    evaluations: Option<String>,
    /// The column of running times, by which the solvers are then compared
    #[arg(long, value_name = "COLUMN")]
    seconds: Option<String>,
    /// The column that names the metric, in a table with one value in each row
    #[arg(long, value_name = "COLUMN")]
    measure: Option<String>,
    /// Read as if these columns were not there
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The table has a column for each solver
    #[arg(long, conflicts_with = "solver", conflicts_with_all = LONG_FORM_FLAGS)]
    wide: bool,
    /// Like --wide, but only these columns are solvers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    #[arg(conflicts_with = "solver", conflicts_with_all = LONG_FORM_FLAGS)]
    solvers: Vec<String>,
    /// The table has a row for each solver, and a column for each instance
    #[arg(long, conflicts_with_all = ["wide", "solvers", "instance"])]
    #[arg(conflicts_with_all = LONG_FORM_FLAGS)]
    transposed: bool,
    /// The table has a column for each repetition
    #[arg(long, conflicts_with_all = ["wide", "solvers", "transposed"])]
    #[arg(conflicts_with_all = LONG_FORM_FLAGS)]
    repeated: bool,
    /// Each file holds one instance or one problem, which is named after the file
    #[arg(long, value_name = "ROLE")]
    #[arg(value_parser = PossibleValuesParser::new(FILE_NAME_ROLES.map(ColumnRole::name)))]
    each_file: Option<String>,
    /// The sheet of a workbook [default: the first with numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The time limit; a trial that reaches it counts as a timeout. With this flag, the values of a
    /// wide table are read as times
    #[arg(long, value_name = "SECONDS", value_parser = number(Kind::Float(1e-9, 1e12)))]
    limit: Option<f64>,
    /// For hyperfine's files: the exit codes other than 0 that do not mean a failure
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exit_codes: Vec<i64>,
}

/// The flags that say which metrics are compared, and how.
#[derive(Args)]
pub struct MetricFlags {
    /// Higher is better, for the cost and for each metric whose direction is not known
    #[arg(long)]
    maximize: bool,
    #[command(flatten)]
    directions: Directions,
    /// Compare only these metrics, and rank the solvers by the first; any numeric column will do
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub metrics: Vec<String>,
    /// Compare the means of these metrics, and not their ranks
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    by_mean: Vec<String>,
    /// Whether differences on several instances are taken as absolute amounts, or relative to the
    /// size of the values
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(ScaleSetting::NAMES))]
    scale: String,
    /// For resamples of one data set, as in cross-validation: the share of the data that each trial
    /// tests on, such as 0.2; 0 says that the trials are independent
    #[arg(long, value_name = "SHARE", value_parser = number(AnalysisSettings::TEST_SHARE))]
    test_share: Option<f64>,
    /// The statuses that count as a success [default: solved]
    #[arg(long, value_name = "STATUSES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Successes::NAMES))]
    successful: Vec<String>,
    /// This solver is deterministic: treat its result on an instance as exact, without noise
    #[arg(long, value_name = "SOLVER")]
    deterministic: Vec<String>,
}

impl MetricFlags {
    /// Returns the analysis settings that these flags give, with defaults for the rest.
    pub fn settings(&self) -> AnalysisSettings {
        AnalysisSettings {
            metrics: self.metrics.clone(),
            by_mean: self.by_mean.clone(),
            scale: ScaleSetting::named(&self.scale),
            test_share: self.test_share,
            ..AnalysisSettings::default()
        }
    }
}

/// Joins the values of a repeated flag into one list of column titles, without duplicates. When the
/// importer is in doubt it suggests a flag to add, and the command may have that flag already.
fn joined(values: &[String]) -> Option<String> {
    let titles = distinct(values.iter().flat_map(|value| value.split(',')));
    (!values.is_empty()).then(|| titles.join(","))
}

/// Turns the flags into options for the importer.
pub fn import_options(
    columns: ColumnFlags,
    metrics: MetricFlags,
    registry: &Registry,
) -> ImportOptions {
    let roles = [
        (ColumnRole::Solver, joined(&columns.solver)),
        (ColumnRole::Problem, joined(&columns.problem)),
        (ColumnRole::Instance, joined(&columns.instance)),
        (ColumnRole::Seed, joined(&columns.seed)),
        (ColumnRole::Success, columns.success),
        (ColumnRole::Status, columns.status),
        (ColumnRole::Cost, columns.cost),
        (ColumnRole::Evaluations, columns.evaluations),
        (ColumnRole::Seconds, columns.seconds),
        (ColumnRole::Measure, columns.measure),
    ];
    let shape = if columns.wide || !columns.solvers.is_empty() {
        TableShape::Wide
    } else if columns.transposed {
        TableShape::Transposed
    } else if columns.repeated {
        TableShape::Repeated
    } else {
        TableShape::Unspecified
    };
    // trialgrid's own tables give an instance's size in a column such as `problem.ring`.
    let sizes = registry.problems.iter().filter_map(|problem| problem.size_feature);
    let directed = metrics.directions.0.iter().map(|(name, _)| name);
    ImportOptions {
        columns: roles.into_iter().filter_map(|(role, title)| Some((role, title?))).collect(),
        ignored: columns.ignore,
        solvers: columns.solvers,
        measures: metrics.metrics.iter().chain(directed).chain(&metrics.by_mean).cloned().collect(),
        chooses_metrics: !metrics.metrics.is_empty(),
        shape,
        each_file: FILE_NAME_ROLES
            .into_iter()
            .find(|role| Some(role.name()) == columns.each_file.as_deref()),
        sheet: columns.sheet,
        maximize: metrics.maximize,
        directions: metrics.directions.0,
        limit: columns.limit,
        exit_codes: columns.exit_codes,
        success: (!metrics.successful.is_empty()).then(|| Successes::named(&metrics.successful)),
        deterministic: metrics.deterministic,
        size_columns: sizes.map(|feature| format!("problem.{feature}")).collect(),
        ..ImportOptions::default()
    }
}

/// Reads each source into `importer`. Returns the sources' names for the report: the path, and for
/// a file also its digest.
pub fn import_sources(
    sources: ResultSources,
    importer: &mut Importer<'_>,
    registry: &Registry,
) -> Result<Vec<String>> {
    importer.notes.extend(sources.notes);
    let mut names = Vec::new();
    for source in &sources.all {
        let mut name = source.path().display().to_string();
        match source {
            ResultSource::Directory(path) => {
                let store = Store::at(path);
                let (manifest, plan) = store.load(registry)?;
                let index = store.index(&plan)?;
                store.warn_of_loss(&manifest, &index);
                importer.add_directory(&name, &index, &manifest, None)?;
            }
            ResultSource::File(path, identity) => {
                let digest = importer.add_file(path, &read_file(path)?, identity)?;
                name += &format!(" (BLAKE3 {digest})");
            }
            ResultSource::Ioh { descriptions, .. } => importer.add_ioh(&name, descriptions)?,
        }
        names.push(name);
    }
    Ok(names)
}
