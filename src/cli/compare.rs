//! `compare`.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;

use super::Exit;
use super::directions::Directions;
use super::flags::number;
use super::output::{Tables, refuse_replacing};
use super::paper::Paper;
use crate::analysis::analyse;
use crate::analysis::import::{Importer, Options};
use crate::error::{Error, Result};
use crate::experiment::{ScaleSetting, Settings, read_limited};
use crate::model::{Kind, Successes};
use crate::registry::Registry;
use crate::report::{self, Provenance};
use crate::store::{Store, atomic, is_vacant};
use crate::text::{print, say, shell_word, warn};

const MAX_BYTES: u64 = 4 << 30;
/// Marks a directory as one that `compare` may write over.
const MARKER: &str = ".trialgrid-compare";
/// What was printed. Without stored trials, the Python package could not get it again.
const FINDINGS: &str = ".trialgrid-findings";

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid compare runs.csv --solver algorithm --cost error --out analysis
  trialgrid compare accuracy.csv --wide --maximize --out analysis
  trialgrid compare models.csv --higher accuracy --lower seconds
  trialgrid compare runs.csv --seconds runtime --limit 5000 --paper paper
  trialgrid compare results/a results/b --margin success=0.05 --out analysis")]
pub struct Compare {
    /// CSV files or results directories
    #[arg(required = true, value_name = "CSV_OR_DIR")]
    sources: Vec<PathBuf>,
    /// Write the statistics and the report here [default: only print]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    tables: Tables,
    #[command(flatten)]
    paper: Paper,
    #[command(flatten, next_help_heading = "Columns")]
    columns: Columns,
    #[command(flatten, next_help_heading = "Analysis")]
    analysis: AnalysisFlags,
}

#[derive(Args)]
struct Columns {
    /// The column that names the solver
    #[arg(long, value_name = "COLUMN")]
    solver: Option<String>,
    /// The column that names the problem; each is analysed apart
    #[arg(long, value_name = "COLUMN")]
    problem: Option<String>,
    /// The column that names the instance, which then is the unit of analysis
    #[arg(long, value_name = "COLUMN")]
    instance: Option<String>,
    /// The column by which trials are paired
    #[arg(long, value_name = "COLUMN")]
    seed: Option<String>,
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
    #[arg(long, value_name = "COLUMN", group = "times")]
    seconds: Option<String>,
    /// Each solver has a column of its own
    #[arg(long, conflicts_with_all = ["solver", "success", "status", "cost", "evaluations"])]
    #[arg(group = "times")]
    wide: bool,
    /// The time limit: a time that reaches it is a timeout. It makes the cells of --wide times
    #[arg(long, value_name = "SECONDS", requires = "times")]
    #[arg(value_parser = number(Kind::Float(1e-9, 1e12)))]
    limit: Option<f64>,
}

#[derive(Args)]
struct AnalysisFlags {
    /// Higher is better, for the cost and the columns that --metrics adds
    #[arg(long)]
    maximize: bool,
    #[command(flatten)]
    directions: Directions,
    /// The chance of any false verdict on one problem
    #[arg(long, default_value_t = Settings::default().alpha, value_parser = number(Settings::ALPHA))]
    alpha: f64,
    /// Compare only these metrics, and rank by the first; any numeric column can be one
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    metrics: Vec<String>,
    /// Compare the means of these metrics, and not their ranks
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    by_mean: Vec<String>,
    /// Whether differences on several instances count as they are, or as shares
    #[arg(long, default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(ScaleSetting::NAMES))]
    scale: String,
    /// The statuses that count as a success [default: solved]
    #[arg(long, value_name = "STATUSES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Successes::NAMES))]
    successful: Vec<String>,
    /// Compare the others with this solver only
    #[arg(long, value_name = "SOLVER")]
    baseline: Option<String>,
    /// A difference too small to matter, as in success=0.05
    #[arg(long, value_name = "METRIC=SIZE", value_delimiter = ',', value_parser = margin)]
    margin: Vec<(String, f64)>,
    /// Treat this solver's result on an instance as a known constant
    #[arg(long, value_name = "SOLVER")]
    deterministic: Vec<String>,
}

fn margin(text: &str) -> Result<(String, f64), String> {
    let (metric, size) =
        text.split_once('=').ok_or("write a metric and a size, as in success=0.05")?;
    Ok((metric.to_owned(), number(Settings::MARGIN)(size)?))
}

impl Compare {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let Columns {
            solver,
            problem,
            instance,
            seed,
            success,
            status,
            cost,
            evaluations,
            seconds,
            wide,
            limit,
        } = self.columns;
        let AnalysisFlags {
            maximize,
            directions,
            alpha,
            metrics,
            by_mean,
            scale,
            successful,
            baseline,
            margin,
            deterministic,
        } = self.analysis;
        let roles = [
            "solver",
            "problem",
            "instance",
            "seed",
            "success",
            "status",
            "cost",
            "evaluations",
            "seconds",
        ];
        let titles = [solver, problem, instance, seed, success, status, cost, evaluations, seconds];
        let columns = roles
            .into_iter()
            .zip(titles)
            .filter_map(|(role, title)| Some((role, title?)))
            .collect();
        let sizes = registry.problems.iter().filter_map(|problem| problem.size_feature);
        let size_columns = sizes.map(|feature| format!("problem.{feature}")).collect();
        let directed = directions.0.iter().map(|(name, _)| name);
        let measures = metrics.iter().chain(directed).chain(&by_mean).cloned().collect();
        let options = Options {
            columns,
            measures,
            directions: directions.0,
            wide,
            maximize,
            limit,
            success: (!successful.is_empty()).then(|| Successes::named(&successful)),
            deterministic,
            size_columns,
        };
        self.tables.check(&self.sources)?;
        self.paper.check()?;
        if let Some(folder) = &self.out {
            check_target(folder)?;
            refuse_replacing(self.sources.iter().map(PathBuf::as_path), folder, report::files())?;
        }

        let mut importer = Importer::new(&options);
        let mut provenance = Provenance::default();
        for path in &self.sources {
            let name = path.display().to_string();
            if path.is_dir() {
                let store = Store::at(path);
                let (manifest, plan) = store.load(registry)?;
                let index = store.index(&plan)?;
                store.warn_of_loss(&manifest, &index);
                importer.add_directory(&name, &index, &manifest)?;
                provenance.facts.push(("source", name));
            } else {
                let bytes =
                    read_limited(path, MAX_BYTES).map_err(|error| Error::reading(path, &error))?;
                importer.add_csv(&name, &bytes)?;
                provenance
                    .facts
                    .push(("source", format!("{name} (BLAKE3 {})", blake3::hash(&bytes))));
            }
        }
        let stems = self
            .sources
            .iter()
            .take(4)
            .map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
        let settings = Settings {
            alpha,
            metrics,
            baseline,
            margins: margin,
            by_mean,
            scale: ScaleSetting::named(&scale),
            ..Settings::default()
        };
        let analysis = analyse(importer.finish(stems.collect::<Vec<_>>().join(", "), settings)?);

        let as_text =
            self.tables.wanted().all(|(path, _)| !super::output::is_standard_output(path));
        if as_text {
            print(&report::text(&analysis))?;
        }
        // The text opens with the notes, but nobody may be reading it.
        if !(as_text && stdout().is_terminal()) {
            analysis.notes.iter().for_each(|note| warn(note));
        }
        if let Some(folder) = &self.out {
            let words = std::env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy()));
            provenance.commands.push(format!("trialgrid {}", words.collect::<Vec<_>>().join(" ")));
            provenance.facts.push(("program", format!("trialgrid {}", env!("CARGO_PKG_VERSION"))));
            atomic::create_folder(folder)?;
            atomic::write(&folder.join(MARKER), "")?;
            atomic::write(&folder.join(FINDINGS), report::text(&analysis))?;
            report::write(&analysis, &provenance, folder)?;
            say(&format!("results are in {}; open report.html there", folder.display()));
        }
        self.tables.write(&analysis)?;
        self.paper.write(analysis, &provenance)?;
        Ok(Exit::Done)
    }
}

/// Refuses a directory in which a file of somebody else's would be replaced.
fn check_target(folder: &Path) -> Result<()> {
    let clash = report::files().find(|name| folder.join(name).exists());
    let harmless =
        is_vacant(folder) || folder.is_dir() && clash.is_none() || folder.join(MARKER).exists();
    if harmless && !Store::at(folder).is_ours()? {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{} holds files that `compare` did not write; choose another --out",
        folder.display()
    )))
}
