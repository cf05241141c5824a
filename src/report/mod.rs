//! From an analysis to what people read: the terminal, CSV files, tables and the HTML report.

mod check;
mod csv_files;
pub mod diff;
mod exhibits;
mod findings;
mod headline;
mod html;
pub mod ioh;
mod numbers;
pub mod paper;
mod plot;
mod points;
pub mod sources;
mod table;
mod tables;
mod terminal;

use std::path::Path;

use rayon::prelude::*;

pub use check::{Author, check};
pub use findings::against_default;
pub use numbers::{duration, rounded};
pub use points::Points;
pub use table::{Column, Format, Table};
pub use terminal::{text, text_after};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::store::atomic;

/// What [`write`] may make in a directory.
pub fn files<'a>() -> impl Iterator<Item = &'a str> {
    csv_files::ALL.iter().map(|file| file.name).chain(["report.html", "plots"])
}

/// How to get the same results again.
#[derive(Default)]
pub struct Provenance {
    pub facts: Vec<(&'static str, String)>,
    pub commands: Vec<String>,
    pub experiment: Option<String>,
    /// Not known for results from elsewhere.
    pub setting: Option<Setting>,
}

/// What a paper says of how trials were run.
pub struct Setting {
    pub seed: u64,
    pub processors: Vec<String>,
    pub cores: usize,
    /// Each with its version.
    pub packages: Vec<String>,
}

/// Writes every file that is made from the analysis.
pub fn write(analysis: &Analysis, provenance: &Provenance, folder: &Path) -> Result<()> {
    csv_files::ALL.par_iter().try_for_each(|file| file.write(analysis, folder))?;
    let page = html::page(analysis, provenance);
    let plots = folder.join("plots");
    atomic::create_folder(&plots)?;
    for plot in &page.plots {
        atomic::write(&plots.join(&plot.name), &plot.svg)?;
    }
    for entry in std::fs::read_dir(&plots).into_iter().flatten().flatten() {
        let current = page.plots.iter().any(|plot| entry.file_name() == plot.name.as_str());
        let ours = || std::fs::read_to_string(entry.path()).is_ok_and(|svg| plot::is_ours(&svg));
        if !current && ours() {
            std::fs::remove_file(entry.path()).map_err(|e| Error::writing(&entry.path(), &e))?;
        }
    }
    atomic::write(&folder.join("report.html"), page.html)
}

/// The ranked tables, those of times and the comparisons, in full.
pub fn export(analysis: &Analysis, format: Format) -> String {
    let mut tables = Vec::new();
    for problem in &analysis.problems {
        tables.push(tables::ranking(problem, &analysis.settings, usize::MAX));
        tables.extend(tables::by_budget(problem, &analysis.settings, usize::MAX));
        tables
            .extend(problem.times.iter().filter_map(|own| tables::times(problem, own, usize::MAX)));
        tables.push(tables::comparisons(problem, usize::MAX));
    }
    tables.retain(|table| !table.rows.is_empty());
    tables.iter().map(|table| table.render(format)).collect::<Vec<_>>().join("\n")
}
