//! The flags with which `compare` and `diff` read results, and the reading itself.

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::directions::Directions;
use super::flags::number;
use crate::analysis::distinct;
use crate::error::Result;
use crate::experiment::{ScaleSetting, Settings};
use crate::import::{Importer, Options, Role, Shape, Source, Sources, read_file};
use crate::model::{Kind, Successes};
use crate::registry::Registry;
use crate::store::Store;

const OF_LONG_FORM: [&str; 6] = ["success", "status", "cost", "evaluations", "seconds", "measure"];
const OF_FILES: [Role; 2] = [Role::Instance, Role::Problem];

#[derive(Args)]
pub struct Columns {
    /// The column that names the solver; further ones, after commas, are its parameters
    #[arg(long, value_name = "COLUMNS")]
    solver: Vec<String>,
    /// The columns that name the problem; each is analysed apart
    #[arg(long, value_name = "COLUMNS")]
    problem: Vec<String>,
    /// The columns that name the instance
    #[arg(long, value_name = "COLUMNS")]
    instance: Vec<String>,
    /// The columns by which trials are paired
    #[arg(long, value_name = "COLUMNS")]
    seed: Vec<String>,
    /// The column of true and false
    #[arg(long, value_name = "COLUMN")]
    success: Option<String>,
    /// The column of solved, exhausted, timeout and so on
    #[arg(long, value_name = "COLUMN")]
    status: Option<String>,
    /// The column of costs
    #[arg(long, value_name = "COLUMN")]
    cost: Option<String>,
    /// The column of effort spent
    #[arg(long, value_name = "COLUMN")]
    evaluations: Option<String>,
    /// The column of running times, by which the solvers are then compared
    #[arg(long, value_name = "COLUMN")]
    seconds: Option<String>,
    /// The column that names the metric, where each row has one value
    #[arg(long, value_name = "COLUMN")]
    measure: Option<String>,
    /// Read as if these columns were not there
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    ignore: Vec<String>,
    /// Each solver has a column of its own
    #[arg(long, conflicts_with = "solver", conflicts_with_all = OF_LONG_FORM)]
    wide: bool,
    /// Like --wide, and just these columns are solvers
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',')]
    #[arg(conflicts_with = "solver", conflicts_with_all = OF_LONG_FORM)]
    solvers: Vec<String>,
    /// Each solver has a row, and each instance a column
    #[arg(long, conflicts_with_all = ["wide", "solvers", "instance"], conflicts_with_all = OF_LONG_FORM)]
    transposed: bool,
    /// Each repetition has a column of its own
    #[arg(long, conflicts_with_all = ["wide", "solvers", "transposed"], conflicts_with_all = OF_LONG_FORM)]
    repeated: bool,
    /// What the name of each file stands for
    #[arg(long, value_name = "ROLE", value_parser = PossibleValuesParser::new(OF_FILES.map(Role::name)))]
    each_file: Option<String>,
    /// The sheet of a workbook [default: the first with numbers]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The time limit: a time that reaches it is a timeout. It makes the cells of a wide file times
    #[arg(long, value_name = "SECONDS", value_parser = number(Kind::Float(1e-9, 1e12)))]
    limit: Option<f64>,
    /// The exit codes beside 0 with which a command that hyperfine timed has ended well
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exit_codes: Vec<i64>,
}

#[derive(Args)]
pub struct Metrics {
    /// Higher is better, for the cost and each metric that has no direction
    #[arg(long)]
    maximize: bool,
    #[command(flatten)]
    directions: Directions,
    /// Compare only these metrics, the first as primary; any numeric column can be one
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Compare the means of these metrics, and not their ranks
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    by_mean: Vec<String>,
    /// Whether differences on several instances count as they are, or as shares
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(ScaleSetting::NAMES))]
    scale: String,
    /// The trials are resamples of one data set, and each tests on this share of it; 0 says that
    /// they are independent
    #[arg(long, value_name = "SHARE", value_parser = number(Settings::TEST_SHARE))]
    test_share: Option<f64>,
    /// The statuses that count as a success [default: solved]
    #[arg(long, value_name = "STATUSES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Successes::NAMES))]
    successful: Vec<String>,
    /// Treat this solver's result on an instance as a known constant
    #[arg(long, value_name = "SOLVER")]
    deterministic: Vec<String>,
}

impl Metrics {
    pub fn settings(&self) -> Settings {
        Settings {
            metrics: self.metrics.clone(),
            by_mean: self.by_mean.clone(),
            scale: ScaleSetting::named(&self.scale),
            test_share: self.test_share,
            ..Settings::default()
        }
    }
}

/// A flag that a question has proposed may stand beside an earlier one of its name.
fn joined(values: &[String]) -> Option<String> {
    let titles = distinct(values.iter().flat_map(|value| value.split(',')));
    (!values.is_empty()).then(|| titles.join(","))
}

pub fn options(columns: Columns, metrics: Metrics, registry: &Registry) -> Options {
    let roles = [
        (Role::Solver, joined(&columns.solver)),
        (Role::Problem, joined(&columns.problem)),
        (Role::Instance, joined(&columns.instance)),
        (Role::Seed, joined(&columns.seed)),
        (Role::Success, columns.success),
        (Role::Status, columns.status),
        (Role::Cost, columns.cost),
        (Role::Evaluations, columns.evaluations),
        (Role::Seconds, columns.seconds),
        (Role::Measure, columns.measure),
    ];
    let shape = if columns.wide || !columns.solvers.is_empty() {
        Shape::Wide
    } else if columns.transposed {
        Shape::Transposed
    } else if columns.repeated {
        Shape::Repeated
    } else {
        Shape::Unsaid
    };
    let sizes = registry.problems.iter().filter_map(|problem| problem.size_feature);
    let directed = metrics.directions.0.iter().map(|(name, _)| name);
    Options {
        columns: roles.into_iter().filter_map(|(role, title)| Some((role, title?))).collect(),
        ignored: columns.ignore,
        solvers: columns.solvers,
        measures: metrics.metrics.iter().chain(directed).chain(&metrics.by_mean).cloned().collect(),
        chooses_metrics: !metrics.metrics.is_empty(),
        shape,
        each_file: OF_FILES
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
        ..Options::default()
    }
}

/// Returns how the report is to name each source.
pub fn import(
    sources: Sources,
    importer: &mut Importer<'_>,
    registry: &Registry,
) -> Result<Vec<String>> {
    importer.notes.extend(sources.notes);
    let mut names = Vec::new();
    for source in &sources.all {
        let mut name = source.path().display().to_string();
        match source {
            Source::Directory(path) => {
                let store = Store::at(path);
                let (manifest, plan) = store.load(registry)?;
                let index = store.index(&plan)?;
                store.warn_of_loss(&manifest, &index);
                importer.add_directory(&name, &index, &manifest)?;
            }
            Source::File(path, identity) => {
                let digest = importer.add_file(path, &read_file(path)?, identity)?;
                name += &format!(" (BLAKE3 {digest})");
            }
            Source::Ioh { descriptions, .. } => importer.add_ioh(&name, descriptions)?,
        }
        names.push(name);
    }
    Ok(names)
}
