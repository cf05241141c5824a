//! Turns an [`Analysis`] into what people read: terminal text, CSV files, report.html, and tables
//! and figures for a paper. The estimates and verdicts come from `analysis`.
//!
//! Start with [`write`], which fills a results directory, and with `terminal`. Throughout, a *cell*
//! is a solver with one value for each of its parameters, on one problem.
//!
//! These modules decide what is shown:
//!
//! - `findings` writes the sentences, and `sources` says how imported files were read.
//! - `result_tables` fills the tables, and `figures` chooses the charts and the tables among them.
//! - `statistic` picks the number that summarises a cell, and `numbers` rounds it.
//!
//! These decide how it looks:
//!
//! - `table_layout` renders any table as text, Markdown, HTML or LaTeX.
//! - `plot` draws any chart as SVG or PDF.
//!
//! These make one output each:
//!
//! - `terminal`, `html`, `csv_files` and `paper` present an analysis.
//! - `live` presents a run that is going on.
//! - `diff` presents the changes between two versions of some results.
//! - `ioh` and `points` export stored trials, as IOHprofiler files and as CSV.
//! - `check` writes nothing, but compares existing CSV files with the analysis for `verify`.

mod check;
mod csv_files;
pub mod diff;
mod figures;
mod findings;
mod html;
pub mod ioh;
pub mod live;
mod numbers;
pub mod paper;
mod plot;
mod points;
mod result_tables;
pub mod sources;
mod statistic;
mod table_layout;
mod terminal;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;

pub use check::{Author, check};
pub use findings::{against_default, conclusion};
pub use numbers::{duration, rounded};
pub use points::PointExport;
pub use table_layout::{LATEX_OPENING, ReportColumn, ReportTable, TableMarkup};
pub use terminal::{searches, text, text_after};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::store::atomic;

/// The names of the files and folders that [`write`] may make in a directory.
pub fn files<'a>() -> impl Iterator<Item = &'a str> {
    csv_files::ALL.iter().map(|file| file.name).chain(["report.html", "plots"])
}

/// Where the results come from, and how to get them again.
#[derive(Default)]
pub struct Provenance {
    /// Named facts for the report's section on reproduction.
    pub facts: Vec<(&'static str, String)>,
    /// The commands that reproduce the results.
    pub commands: Vec<String>,
    /// The text of the experiment file.
    pub experiment: Option<String>,
    /// How the trials were run. That is unknown for imported results.
    pub setting: Option<RunEnvironment>,
    /// The view of the run, if that is still going on. The page then reloads itself.
    pub live_view: Option<String>,
}

/// The seed and the software with which trials were run, as a paper states them.
pub struct RunEnvironment {
    pub seed: u64,
    /// The packages that the solvers used, each as its name and version.
    pub packages: Vec<String>,
}

/// Writes the CSV files, report.html and its plots into `folder`, and removes the plots of an
/// earlier report that this one no longer has.
pub fn write(analysis: &Analysis, provenance: &Provenance, folder: &Path) -> Result<()> {
    csv_files::ALL.par_iter().try_for_each(|file| file.write(analysis, folder))?;
    let page = html::page(analysis, provenance);
    let plots = folder.join("plots");
    atomic::create_folder(&plots)?;
    for plot in &page.plots {
        atomic::write(&plots.join(&plot.name), &plot.svg)?;
    }
    for entry in std::fs::read_dir(&plots).into_iter().flatten().flatten() {
        // Files that the user has put there are left alone.
        let is_current = page.plots.iter().any(|plot| entry.file_name() == plot.name.as_str());
        let is_ours = || std::fs::read_to_string(entry.path()).is_ok_and(|svg| plot::is_ours(&svg));
        if !is_current && is_ours() {
            std::fs::remove_file(entry.path()).map_err(|e| Error::writing(&entry.path(), &e))?;
        }
    }
    atomic::write(&folder.join("report.html"), page.html)
}

/// Writes report.html alone.
pub fn write_page(analysis: &Analysis, provenance: &Provenance, folder: &Path) -> Result<()> {
    atomic::write(&folder.join("report.html"), html::page(analysis, provenance).html)
}

/// The text that `--markdown` writes.
pub fn markdown(analysis: &Analysis) -> String {
    let tables = exported_tables(analysis);
    Vec::from_iter(tables.iter().map(|table| table.render(TableMarkup::Markdown))).join("\n")
}

/// The tables of `--markdown` and `--latex`: each problem's ranking, its tables by budget and by
/// time, and its comparisons, all without a limit on their rows.
fn exported_tables(analysis: &Analysis) -> Vec<ReportTable> {
    let (settings, all_rows) = (&analysis.settings, usize::MAX);
    let (mut exported, mut labels) = (Vec::new(), HashSet::new());
    for problem in &analysis.problems {
        let mut add = |kind: &str, table: ReportTable| {
            if table.rows.is_empty() {
                return;
            }
            let label = format!("{}-{kind}", plot::slug(&problem.data.label));
            let numbered = (2..).map(|number| format!("{label}-no-{number}"));
            let name = std::iter::once(label.clone())
                .chain(numbered)
                .find(|candidate| labels.insert(candidate.clone()))
                .expect("the numbers never run out");
            let latex_label = table_layout::FloatLabel { name, ..Default::default() };
            exported.push(ReportTable { latex_label, ..table });
        };
        add("ranking", result_tables::ranking(problem, settings, all_rows));
        for table in result_tables::by_budget(problem, settings, all_rows) {
            add("by-budget", table);
        }
        for table in
            problem.times.iter().filter_map(|time| result_tables::times(problem, time, all_rows))
        {
            add("times", table);
        }
        if let Some(table) = result_tables::front(problem, settings.alpha, all_rows) {
            add("front", table);
        }
        add("comparisons", result_tables::comparisons(problem, all_rows));
    }
    exported
}
