//! The `export` command, which writes the stored trials of a results directory in other forms:
//! IOHprofiler files, traces and curves as CSV, the findings, tables, or the files for a paper. It
//! runs no trials, and checks the paths of the tables, the paper and the CSV files before it writes
//! anything.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};

use super::Exit;
use super::output::{TableFlags, is_standard_output, refuse_one_file};
use super::paper::PaperFlag;
use crate::analysis::adaptive::Follower;
use crate::analysis::{analyse, gather};
use crate::error::{Error, Result};
use crate::experiment::OneLine;
use crate::pack::OpenedResults;
use crate::registry::Registry;
use crate::report::ioh::{self, Exported};
use crate::report::{self, PointExport};
use crate::store::{Index, Store, atomic, is_vacant};
use crate::sweep::{provenance, snapshot};
use crate::text::{FIRST_LINE_BYTES, plural, print, printable, read_start, say, warn};

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true)
    .args(["ioh", "traces", "curves", "findings", "markdown", "latex", "paper", "experiment", "snapshot"]))]
pub struct Export {
    /// A results directory
    dir: PathBuf,
    /// Write IOHprofiler files into this directory
    #[arg(long, value_name = "OUT")]
    ioh: Option<PathBuf>,
    /// Write the points of all traces to this CSV file, or - for standard output
    #[arg(long, value_name = "FILE")]
    traces: Option<PathBuf>,
    /// Add the seconds at which each of those points was reached
    #[arg(long, requires = "traces")]
    times: bool,
    /// Write the points of all named curves to this CSV file, or - for standard output
    #[arg(long, value_name = "FILE")]
    curves: Option<PathBuf>,
    /// Print the ranked tables and the findings, as `run` does
    #[arg(long)]
    findings: bool,
    /// Print the experiment file that the directory holds
    #[arg(long)]
    experiment: bool,
    /// Write all result files of the trials so far into this new directory, also during a run
    #[arg(long, value_name = "OUT")]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    tables: TableFlags,
    #[command(flatten)]
    paper: PaperFlag,
}

impl Export {
    pub(super) fn run(self, registry: &Registry) -> Result<Exit> {
        let opened = OpenedResults::temporarily(&self.dir)?;
        let store = Store::at(&opened.folder);
        let (manifest, plan) = store.load(registry)?;
        self.tables.check(&plan.inputs.iter().map(|file| file.path.clone()).collect::<Vec<_>>())?;
        self.paper.check_beside(&self.tables)?;
        let traces = if self.times { PointExport::TimedTraces } else { PointExport::Traces };
        let files =
            [("--traces", &self.traces, traces), ("--curves", &self.curves, PointExport::Curves)];
        let files: Vec<_> = files
            .into_iter()
            .filter_map(|(flag, path, points)| Some((flag, path.as_deref()?, points)))
            .collect();
        if let [(_, traces, _), (_, curves, _)] = files[..] {
            refuse_one_file("--traces and --curves", traces, curves)?;
        }
        files.iter().try_for_each(|(flag, path, _)| refuse_replacing(flag, path))?;
        let mut index = store.index(&plan)?;
        store.refuse_loss(&manifest, &index)?;
        if self.experiment {
            print(&printable(&OneLine::as_file(&manifest.experiment.text).replace("\r\n", "\n")))?;
        }
        if let Some(folder) = self.snapshot.as_ref().filter(|folder| !is_vacant(folder)) {
            return Err(Error::Input(format!(
                "{} is not empty; name a new directory",
                folder.display()
            )));
        }
        // Stored trials that a stopping rule has no use for are not exported.
        Follower::restrict(&mut index)?;
        if let Some(folder) = &self.ioh {
            write_ioh(&index, folder)?;
        }
        files.iter().try_for_each(|(_, path, points)| write_points(*points, &index, path))?;
        if self.findings || self.paper.is_wanted() || self.tables.wanted().next().is_some() {
            let mut analysis = analyse(gather(&index, &manifest)?);
            if self.findings {
                print(&report::text(&analysis))?;
            }
            self.paper.choose(&mut analysis);
            self.tables.write(&mut analysis)?;
            self.paper.write(analysis, &provenance(&store, &manifest, &index))?;
        }
        if let Some(folder) = &self.snapshot {
            atomic::create_folder(&folder.join("store"))?;
            PointExport::TimedTraces.write_file(&index, &folder.join("traces.csv"))?;
            PointExport::Curves.write_file(&index, &folder.join("curves.csv"))?;
            let published = snapshot::write(&store, index, &manifest, folder)?;
            Store::at(folder).write_status(&published.status(store.status(), &plan));
        }
        Ok(Exit::Done)
    }
}

/// Fails if `path` exists, unless it is an empty file or an earlier export of traces or curves.
fn refuse_replacing(flag: &str, path: &Path) -> Result<()> {
    // Opening a pipe would wait for its writer.
    let start = path.is_file().then(|| read_start(path, FIRST_LINE_BYTES).ok()).flatten();
    let is_export = start.is_some_and(|start| start.is_empty() || PointExport::is_export(&start));
    if is_standard_output(path) || !path.exists() || is_export {
        return Ok(());
    }
    Err(Error::Input(format!(
        "{flag} would replace {}, which is not an export of traces or curves; name another file, \
         or write `{flag} -` for standard output",
        path.display()
    )))
}

fn write_points(points: PointExport, index: &Index<'_>, path: &Path) -> Result<()> {
    if is_standard_output(path) {
        return points.write(index, |bytes| print(&String::from_utf8_lossy(bytes))).map(drop);
    }
    match (points.write_file(index, path)?, points) {
        (0, PointExport::Curves) => warn(
            "no trial has a curve, so the file has only its header; annealing and the GA keep \
             theirs with `record = true`",
        ),
        (0, _) => warn("no trial has a trace, so the file has only its header"),
        (count, _) => say(&format!("wrote {} to {}", plural(count, "point"), path.display())),
    }
    Ok(())
}

fn write_ioh(index: &Index<'_>, folder: &Path) -> Result<()> {
    let Exported { written, without_cost, uncounted } = ioh::export(index, folder)?;
    say(&format!("wrote {} to {}", plural(written, "run"), folder.display()));
    if without_cost > 0 {
        let trials = plural(without_cost, "trial");
        warn(&format!("left out {trials} without a cost, which the format cannot hold"));
    }
    if uncounted > 0 {
        warn(&format!(
            "{} reported no `evaluations`; each is taken to have spent its whole budget, or \
             without one to have ended at its last point",
            plural(uncounted, "trial")
        ));
    }
    Ok(())
}
