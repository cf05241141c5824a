//! The `compare` command, which analyses results that it has not run itself: tables of other tools,
//! IOHprofiler folders, or several results directories.
//!
//! It imports all sources into one data set, and prints the findings (the conclusion and the ranked
//! tables). With `--out` it also writes the statistics as CSV files, and the HTML report.

use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::flags::number;
use super::import_flags::{ColumnFlags, MetricFlags, import_options, import_sources};
use super::output::{TableFlags, is_standard_output, refuse_replacing};
use super::paper::PaperFlag;
use crate::analysis::analyse;
use crate::error::{Error, Result};
use crate::experiment::AnalysisSettings;
use crate::import::{ImportOptions, Importer, ResultSources};
use crate::model::Kind;
use crate::pack::results_in;
use crate::registry::Registry;
use crate::report::{self, Provenance};
use crate::store::{Store, atomic, is_vacant};
use crate::text::{has_one_output, print, say, shell_word, warn};

/// The empty file that marks a directory as written by `compare`, which may then write over it.
const MARKER: &str = ".trialgrid-compare";
/// The file that keeps the printed findings for the Python package's `load`. The directory has no
/// stored trials from which to compute them again.
const FINDINGS: &str = ".trialgrid-findings";

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid compare cv_results.csv --out analysis
  trialgrid compare runs.csv --solver algorithm --cost error --out analysis
  trialgrid compare accuracy.csv --wide --maximize --out analysis
  trialgrid compare models.csv --higher accuracy --lower seconds
  trialgrid compare runs.csv --seconds runtime --limit 5000 --paper paper
  trialgrid compare results/a results/b --margin success=0.05 --out analysis")]
pub struct CompareArgs {
    /// Files (CSV, xlsx, JSON, JSON Lines, ARFF), folders of them, IOHprofiler folders, or results
    /// directories
    #[arg(required = true, value_name = "FILE_OR_DIR")]
    sources: Vec<PathBuf>,
    /// Write the statistics and the report here [default: only print]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    paper: PaperFlag,
    #[command(flatten, next_help_heading = "Columns")]
    columns: ColumnFlags,
    #[command(flatten, next_help_heading = "Analysis")]
    metrics: MetricFlags,
    /// The significance level: the greatest chance of a false winner on a problem, and likewise of
    /// any false verdict on its other pairs of solvers
    #[arg(long, default_value_t = AnalysisSettings::default().alpha)]
    #[arg(value_parser = number(AnalysisSettings::ALPHA))]
    alpha: f64,
    /// Compare the others with this solver only
    #[arg(long, value_name = "SOLVER")]
    baseline: Option<String>,
    /// A difference too small to matter, as in success=0.05
    #[arg(long, value_name = "METRIC=SIZE", value_delimiter = ',', value_parser = parse_margin)]
    margin: Vec<(String, f64)>,
    /// Two or three metrics: find the solvers that no other is shown to dominate on them
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    front: Vec<String>,
    /// For IOHprofiler data: the target costs for which successes and running times are given
    #[arg(long, value_name = "COSTS", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = number(Kind::Float(-1e300, 1e300)))]
    targets: Vec<f64>,
}

fn parse_margin(text: &str) -> Result<(String, f64), String> {
    let (metric, size) =
        text.split_once('=').ok_or("write a metric and a size, as in success=0.05")?;
    Ok((metric.to_owned(), number(AnalysisSettings::MARGIN)(size)?))
}

impl CompareArgs {
    pub(super) fn run(mut self, registry: &Registry) -> Result<Exit> {
        let mut settings = AnalysisSettings {
            alpha: self.alpha,
            baseline: self.baseline.clone(),
            margins: self.margin,
            ..self.metrics.settings()
        };
        if !self.front.is_empty() {
            settings
                .set_front(self.front)
                .map_err(|why| Error::Input(format!("--front: {why}")))?;
            self.metrics.metrics.clone_from(&settings.metrics);
        }
        let (baseline, targets) = (self.baseline, self.targets);
        let options = ImportOptions {
            baseline,
            targets,
            ..import_options(self.columns, self.metrics, registry)
        };
        let sources =
            ResultSources::find(&Vec::from_iter(self.sources.iter().map(|path| results_in(path))))?;
        let inputs = sources.paths();
        self.tables.check(&inputs)?;
        self.paper.check_beside(&self.tables)?;
        if let Some(folder) = &self.out {
            check_out_folder(folder)?;
            refuse_replacing(inputs.iter().map(PathBuf::as_path), folder, report::files())?;
        }

        let mut importer = Importer::new(&options);
        let facts = import_sources(sources, &mut importer, registry)?
            .into_iter()
            .map(|name| ("source", name));
        let mut provenance = Provenance { facts: facts.collect(), ..Provenance::default() };
        // The data set is named after its first few sources.
        let stems = self
            .sources
            .iter()
            .take(4)
            .map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
        let mut analysis =
            analyse(importer.finish(stems.collect::<Vec<_>>().join(", "), settings)?);

        let as_text = self.tables.wanted().all(|(path, _)| !is_standard_output(path));
        if as_text {
            print(&report::text(&analysis))?;
        } else {
            say(report::sources::text(&analysis.interpretations).trim_end());
        }
        // The printed findings begin with these notes. If they went elsewhere than the messages,
        // the user may not see them, so they are also given as warnings.
        if !(as_text && has_one_output()) {
            analysis.contradictions.iter().chain(&analysis.notes).for_each(|note| warn(note));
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
        self.paper.choose(&mut analysis);
        self.tables.write(&mut analysis)?;
        self.paper.write(analysis, &provenance)?;
        Ok(Exit::Done)
    }
}

/// Fails if `folder` is the results directory of a sweep, or if the report would replace a
/// file in it that `compare` did not write.
fn check_out_folder(folder: &Path) -> Result<()> {
    let clash = report::files().find(|name| folder.join(name).exists());
    let is_safe_to_fill =
        is_vacant(folder) || (folder.is_dir() && clash.is_none()) || folder.join(MARKER).exists();
    if is_safe_to_fill && !Store::at(folder).is_ours()? {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{} holds files that `compare` did not write; choose another --out",
        folder.display()
    )))
}
