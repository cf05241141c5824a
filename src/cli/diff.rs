//! The `diff` command, a regression check between an old and a new version of some results.
//!
//! Each cell (a solver with fixed parameters, on one problem) is compared with the cell of the same
//! name in the old results. A metric that is shown to be worse by more than its margin is a
//! regression, and gives exit status 1. `analysis::diff` has the statistics.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::flags::number;
use super::import_flags::{ColumnFlags, MetricFlags, import_options, import_sources};
use super::output::{check_table, is_standard_output, refuse_one_file, write_table};
use crate::analysis::dataset::{Dataset, DiffSide};
use crate::analysis::diff::{self, DiffFinding, Margin, Margins};
use crate::analysis::{Declaration, ask_direction, distinct};
use crate::error::{Error, Result, suggest};
use crate::experiment::AnalysisSettings;
use crate::import::{ImportOptions, ImportPurpose, Importer, ResultSource, ResultSources};
use crate::pack::results_in;
use crate::registry::Registry;
use crate::report::{self, TableMarkup};
use crate::store::{Store, atomic};
use crate::text::{listed, print, read_start, say, warn};

/// The solver's name where a version is a single file that names none. The usual name, which comes
/// from the file's name, would differ between the two versions.
const NAMELESS_SOLVER: &str = "results";

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid diff results/main results/branch
  trialgrid diff results/bench --revisions main,HEAD
  trialgrid diff old.csv new.csv --higher accuracy --margin accuracy=0.01
  trialgrid diff results/main results/branch --metrics cpu_seconds --margin 20% --markdown diff.md

Exit status: 1 if a regression is shown beyond its margin, 2 if the two cannot be compared, else \
0.")]
pub struct DiffArgs {
    /// The earlier results: a results directory, or any file or folder that `compare` reads
    old: PathBuf,
    /// The later results. Without them, two revisions in the first directory are compared
    new: Option<PathBuf>,
    /// The earlier and the later of those revisions [default: the two that the experiment lists]
    #[arg(long, value_name = "OLD,NEW", value_delimiter = ',', conflicts_with = "new")]
    revisions: Vec<String>,
    /// Write the findings in Markdown to this file, or - for standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    /// Write every comparison to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Columns")]
    columns: ColumnFlags,
    #[command(flatten, next_help_heading = "Analysis")]
    metrics: MetricFlags,
    /// The significance level: the greatest chance of any false finding, over all problems, solvers
    /// and metrics
    #[arg(long, default_value_t = AnalysisSettings::default().alpha)]
    #[arg(value_parser = number(AnalysisSettings::ALPHA))]
    alpha: f64,
    /// How much worse a metric may get, as in accuracy=0.01, cost=5%, or 5% for all [default: the
    /// experiment's margin; else 0, and for times the drift between runs, which is 5% to 50%]
    #[arg(long, value_name = "[METRIC=]SIZE", value_delimiter = ',', value_parser = parse_margin)]
    margin: Vec<(Option<String>, Margin)>,
}

fn parse_margin(text: &str) -> Result<(Option<String>, Margin), String> {
    let (metric, size) =
        text.rsplit_once('=').map_or((None, text), |(metric, size)| (Some(metric), size));
    let margin = match size.strip_suffix('%') {
        Some(percent) => Margin::Share(number(AnalysisSettings::MARGIN)(percent)? / 100.0),
        None => Margin::Amount(number(AnalysisSettings::MARGIN)(size)?),
    };
    Ok((metric.map(str::to_owned), margin))
}

impl DiffArgs {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        // Every error gets exit status 2, so that to a script 1 always means a regression.
        self.find_regressions(registry).map_err(|error| Error::Input(error.to_string()))
    }

    fn find_regressions(self, registry: &Registry) -> Result<Exit> {
        let settings = AnalysisSettings { alpha: self.alpha, ..self.metrics.settings() };
        let options = ImportOptions {
            purpose: ImportPurpose::Diff,
            ..import_options(self.columns, self.metrics, registry)
        };
        if let Some(path) = &self.csv {
            check_csv(path)?;
            self.markdown
                .iter()
                .try_for_each(|other| refuse_one_file("--csv and --markdown", path, other))?;
        }
        // One importer reads both versions, so that they number their instances and seeds alike.
        let mut importer = Importer::new(&options);
        let [old, new] = match &self.new {
            Some(new) => import_versions(
                [&self.old, new],
                self.markdown.as_deref(),
                &mut importer,
                registry,
            )?,
            None => {
                if let Some(target) = &self.markdown {
                    check_table(target, TableMarkup::Markdown, &[])?;
                }
                import_revisions(&self.old, &self.revisions, &mut importer, registry)?
            }
        };
        let mut dataset = importer.finish(String::new(), settings)?;
        // The two revisions have one source, whose order of trials shows whether they took turns.
        let cells = dataset.problems.iter_mut().flat_map(|problem| &mut problem.cells);
        cells.filter(|_| self.new.is_none()).for_each(|cell| cell.times.source = 0);
        let named = |(metric, margin): (Option<String>, _)| {
            (metric.map(|name| options.metric_name(&name)), margin)
        };
        let margins = Margins(self.margin.into_iter().map(named).collect());
        check_margins(&margins, &dataset)?;
        let diff = diff::VersionDiff::of(dataset, &margins);
        check_comparable(&diff, &options, &margins, &old, &new)?;
        let as_text = !self.markdown.as_deref().is_some_and(is_standard_output);
        if as_text {
            print(&report::diff::text(&diff))?;
        }
        if let Some(path) = &self.markdown {
            write_table(path, TableMarkup::Markdown, &report::diff::as_markdown(&diff))?;
        }
        if let Some(path) = &self.csv {
            atomic::write(path, report::diff::as_csv(&diff))?;
        }
        // In CI nobody reads the output of a check that passes, so its caveats become warnings too.
        if !stdout().is_terminal() {
            report::diff::notes(&diff)
                .chain(&report::diff::lack_of_trials(&diff))
                .for_each(|note| warn(note));
        }
        Ok(if diff.with(DiffFinding::Regression).next().is_some() {
            Exit::Failed
        } else {
            Exit::Done
        })
    }
}

/// Reads the old and the new results at `paths`, and returns their names.
fn import_versions(
    paths: [&PathBuf; 2],
    markdown: Option<&Path>,
    importer: &mut Importer<'_>,
    registry: &Registry,
) -> Result<[String; 2]> {
    for (side, path) in [DiffSide::Old, DiffSide::New].into_iter().zip(paths) {
        let mut sources = ResultSources::find(&[results_in(path)])?;
        if let [ResultSource::File(_, identity)] = &mut sources.all[..] {
            identity.solver = NAMELESS_SOLVER.to_owned();
        }
        if let Some(target) = markdown {
            check_table(target, TableMarkup::Markdown, &sources.paths())?;
        }
        importer.begin_side(side);
        import_sources(sources, importer, registry)?;
    }
    Ok(paths.map(|path| path.display().to_string()))
}

/// Reads the trials of the two `chosen` revisions in the results directory `folder`, or of the two
/// that it has. Returns their names.
fn import_revisions(
    folder: &Path,
    chosen: &[String],
    importer: &mut Importer<'_>,
    registry: &Registry,
) -> Result<[String; 2]> {
    let refuse = |why: String| Err(Error::Input(format!("{} {why}", folder.display())));
    let lacks_revisions =
        || refuse("has no revisions to compare; name the new results after it".into());
    if !folder.is_dir() {
        return lacks_revisions();
    }
    let store = Store::at(folder);
    let (manifest, plan) = store.load(registry)?;
    let known = plan.revisions();
    let wanted =
        if chosen.is_empty() { known.clone() } else { chosen.iter().map(String::as_str).collect() };
    if known.len() < 2 {
        return lacks_revisions();
    } else if let Some(name) = wanted.iter().find(|name| !known.contains(name)) {
        return refuse(format!("has no revision `{name}`; {}", suggest(name, &known)));
    }
    let [old, new] = distinct(wanted)[..] else {
        return refuse(format!(
            "has {}; choose two with --revisions OLD,NEW",
            listed(&known, "and")
        ));
    };
    let index = store.index(&plan)?;
    store.warn_of_loss(&manifest, &index);
    for (side, revision) in [(DiffSide::Old, old), (DiffSide::New, new)] {
        importer.begin_side(side);
        let name = format!("{} at {revision}", folder.display());
        importer.add_directory(&name, &index, &manifest, Some(revision))?;
    }
    say(&format!("the old revision is `{old}`, and the new one `{new}`"));
    Ok([old, new].map(str::to_owned))
}

/// Fails where a pass would mislead, because something that should be checked could not be.
fn check_comparable(
    diff: &diff::VersionDiff,
    options: &ImportOptions,
    margins: &Margins,
    old: &str,
    new: &str,
) -> Result<()> {
    let is_named_in_flags = |name: &&String| {
        options.measures.contains(name) || margins.names().any(|metric| metric == *name)
    };
    if let Some(name) = diff.vanished.iter().find(is_named_in_flags) {
        return Err(Error::Input(format!(
            "{} no longer has `{name}` for every solver, so it cannot be checked; report it \
                 again, or leave it out of the flags\n{}",
            new,
            report::diff::inventory(diff).join("\n")
        )));
    } else if let Some(name) = diff.broken_benchmark() {
        return Err(Error::Input(format!(
            "the benchmark {name} has failed in {}, so it cannot be checked; fix it, and run \
                 it again",
            new
        )));
    } else if let names @ [_, ..] = &diff.without_direction()[..] {
        return Err(Error::Input(ask_direction(names, Declaration::Flags)));
    } else if diff.changes.is_empty() {
        return Err(Error::Input(format!(
            "{} and {} have no problem, solver and metric in common, so nothing was compared; \
                 give them the same names in both\n{}",
            old,
            new,
            report::diff::inventory(diff).join("\n")
        )));
    }
    Ok(())
}

/// Fails if `--csv` would replace anything but an empty file or a table that `diff` wrote earlier.
fn check_csv(path: &Path) -> Result<()> {
    let header = report::diff::CSV_HEADER;
    let is_earlier = || {
        read_start(path, header.len() as u64).is_ok_and(|start| start == header || start.is_empty())
    };
    match !path.exists() || path.is_file() && is_earlier() {
        true => Ok(()),
        false => Err(Error::Input(format!(
            "--csv would replace {}, which `diff` did not write; name another file",
            path.display()
        ))),
    }
}

/// Fails if `--margin` names a metric that is not compared.
fn check_margins(margins: &Margins, dataset: &Dataset) -> Result<()> {
    let names = dataset.problems.iter().flat_map(|problem| {
        let compared = problem.metrics(&dataset.settings.metrics);
        compared.into_iter().map(|metric| problem.metric_name(metric))
    });
    let known = distinct(names.chain(["failed"]));
    match margins.names().find(|name| !known.contains(name)) {
        Some(name) => Err(Error::Input(format!(
            "--margin: `{name}` is not compared; name it with --metrics, or {}",
            suggest(name, &known)
        ))),
        None => Ok(()),
    }
}
