//! `diff`.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use clap::Args;

use super::Exit;
use super::flags::number;
use super::output::{check_table, is_standard_output, refuse_one_file, write_table};
use super::reading::{Columns, Metrics, import, options};
use crate::analysis::dataset::{Dataset, Version};
use crate::analysis::diff::{self, Finding, Margin, Margins};
use crate::analysis::{Declaration, ask_direction, distinct};
use crate::error::{Error, Result, suggest};
use crate::experiment::Settings;
use crate::import::{Importer, Options, Purpose, Source, Sources};
use crate::registry::Registry;
use crate::report::{self, Format};
use crate::store::atomic;
use crate::text::{print, read_start, warn};

/// What the one solver of a file is called, if the file does not name it.
const NAMELESS_SOLVER: &str = "results";

#[derive(Args)]
#[command(after_help = "Examples:
  trialgrid diff results/main results/branch
  trialgrid diff old.csv new.csv --higher accuracy --margin accuracy=0.01
  trialgrid diff results/main results/branch --metrics cpu_seconds --margin 20% --markdown diff.md

Exit status: 1 if a regression is shown beyond its margin, 2 if the two cannot be compared, else 0.")]
pub struct Diff {
    /// The earlier results: whatever `compare` reads
    old: PathBuf,
    /// The later results
    new: PathBuf,
    /// Write the findings in Markdown to this file, or - for standard output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    markdown: Option<PathBuf>,
    /// Write every comparison to this CSV file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Columns")]
    columns: Columns,
    #[command(flatten, next_help_heading = "Analysis")]
    metrics: Metrics,
    /// The chance of any false finding, over all problems, cells and metrics
    #[arg(long, default_value_t = Settings::default().alpha, value_parser = number(Settings::ALPHA))]
    alpha: f64,
    /// How much worse a metric may get, as in accuracy=0.01, cost=5%, or 5% for all [default: the
    /// experiment's margin; else 0, and for times the drift between runs, which is 5% to 50%]
    #[arg(long, value_name = "[METRIC=]SIZE", value_delimiter = ',', value_parser = margin)]
    margin: Vec<(Option<String>, Margin)>,
}

fn margin(text: &str) -> Result<(Option<String>, Margin), String> {
    let (metric, size) = text.rsplit_once('=').map_or((None, text), |own| (Some(own.0), own.1));
    let margin = match size.strip_suffix('%') {
        Some(percent) => Margin::Share(number(Settings::MARGIN)(percent)? / 100.0),
        None => Margin::Amount(number(Settings::MARGIN)(size)?),
    };
    Ok((metric.map(str::to_owned), margin))
}

impl Diff {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        // A script must be able to take the status 1 for a regression.
        self.judge(registry).map_err(|error| Error::Input(error.to_string()))
    }

    fn judge(self, registry: &Registry) -> Result<Exit> {
        let settings = Settings { alpha: self.alpha, ..self.metrics.settings() };
        let options =
            Options { purpose: Purpose::Diff, ..options(self.columns, self.metrics, registry) };
        if let Some(path) = &self.csv {
            check_csv(path)?;
            self.markdown
                .iter()
                .try_for_each(|other| refuse_one_file("--csv and --markdown", path, other))?;
        }
        let mut importer = Importer::new(&options);
        for (version, path) in [(Version::Old, &self.old), (Version::New, &self.new)] {
            let mut sources = Sources::find(std::slice::from_ref(path))?;
            if let [Source::File(_, identity)] = &mut sources.all[..] {
                identity.solver = NAMELESS_SOLVER.to_owned();
            }
            if let Some(target) = &self.markdown {
                check_table(target, Format::Markdown, &sources.paths())?;
            }
            importer.begin_version(version);
            import(sources, &mut importer, registry)?;
        }
        let dataset = importer.finish(String::new(), settings)?;
        let named = |(metric, margin): (Option<String>, _)| {
            (metric.map(|own| options.metric_name(&own)), margin)
        };
        let margins = Margins(self.margin.into_iter().map(named).collect());
        check_margins(&margins, &dataset)?;
        let diff = diff::Diff::of(dataset, &margins);
        let asked = |name: &&String| {
            options.measures.contains(name) || margins.names().any(|own| own == *name)
        };
        if let Some(name) = diff.vanished.iter().find(asked) {
            return Err(Error::Input(format!(
                "{} no longer has `{name}` for every solver, so it cannot be checked; report it \
                 again, or leave it out of the flags\n{}",
                self.new.display(),
                report::diff::inventory(&diff).join("\n")
            )));
        } else if let Some(name) = diff.broken_benchmark() {
            return Err(Error::Input(format!(
                "the benchmark {name} has failed in {}, so it cannot be checked; mend it, and run \
                 it again",
                self.new.display()
            )));
        } else if let names @ [_, ..] = &diff.without_direction()[..] {
            return Err(Error::Input(ask_direction(names, Declaration::Flags)));
        } else if diff.changes.is_empty() {
            return Err(Error::Input(format!(
                "{} and {} have no problem, solver and metric in common, so nothing was compared; \
                 give them the same names in both\n{}",
                self.old.display(),
                self.new.display(),
                report::diff::inventory(&diff).join("\n")
            )));
        }
        let as_text = !self.markdown.as_deref().is_some_and(is_standard_output);
        if as_text {
            print(&report::diff::text(&diff))?;
        }
        if let Some(path) = &self.markdown {
            write_table(path, Format::Markdown, &report::diff::as_markdown(&diff))?;
        }
        if let Some(path) = &self.csv {
            atomic::write(path, report::diff::as_csv(&diff))?;
        }
        // Nobody reads the output of a check that passes.
        if !stdout().is_terminal() {
            report::diff::notes(&diff)
                .chain(&report::diff::lack_of_trials(&diff))
                .for_each(|note| warn(note));
        }
        Ok(if diff.with(Finding::Regression).next().is_some() { Exit::Failed } else { Exit::Done })
    }
}

/// Fails if anything but an earlier table of `diff` would be replaced.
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
