//! From an analysis to what people read: the terminal, CSV files, tables and the HTML report.

mod csv_files;
pub mod drawing;
mod findings;
mod html;
pub mod ioh;
mod numbers;
mod plot;
mod table;
mod tables;

use std::path::Path;

pub use numbers::rounded;
pub use table::{Format, Table};

use crate::analysis::Analysis;
use crate::error::{Error, Result};
use crate::store::atomic;

/// The terminal shows this many problems, and this many cells of each.
const PROBLEMS_SHOWN: usize = 12;
const CELLS_SHOWN: usize = 24;

/// What [`write`] makes in a directory.
pub const FILES: [&str; 7] = [
    "summary.csv",
    "comparisons.csv",
    "effects.csv",
    "ranks.csv",
    "rank_comparisons.csv",
    "report.html",
    "plots",
];

/// How to get the same results again.
#[derive(Default)]
pub struct Provenance {
    pub facts: Vec<(&'static str, String)>,
    pub commands: Vec<String>,
    pub experiment: Option<String>,
}

/// Writes every file that is made from the analysis.
pub fn write(analysis: &Analysis, provenance: &Provenance, folder: &Path) -> Result<()> {
    for (name, content) in FILES.into_iter().zip(csv_files::all(analysis)) {
        atomic::write(&folder.join(name), content.bytes())?;
    }
    let page = html::page(analysis, provenance);
    let plots = folder.join("plots");
    atomic::create_folder(&plots)?;
    for (name, svg) in &page.plots {
        atomic::write(&plots.join(name), svg)?;
    }
    for entry in std::fs::read_dir(&plots).into_iter().flatten().flatten() {
        let current = page.plots.iter().any(|(name, _)| entry.file_name() == name.as_str());
        let ours = || std::fs::read_to_string(entry.path()).is_ok_and(|svg| plot::is_ours(&svg));
        if !current && ours() {
            std::fs::remove_file(entry.path()).map_err(|e| Error::writing(&entry.path(), &e))?;
        }
    }
    atomic::write(&folder.join("report.html"), page.html)
}

/// Checks that the CSV files in `folder` say what `analysis` does. Numbers may differ by
/// rounding, as some distributions use the platform's `exp` and `ln`.
pub fn check(analysis: &Analysis, folder: &Path) -> Result<()> {
    let rows = |bytes: &[u8]| -> Vec<csv::StringRecord> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).from_reader(bytes).records().flatten().collect()
    };
    let agree = |found: &str, expected: &str| match (found.parse::<f64>(), expected.parse::<f64>())
    {
        (Ok(found), Ok(expected)) if expected.is_finite() => {
            (found - expected).abs() <= 1e-9 * expected.abs()
        }
        _ => found == expected,
    };
    for (name, content) in FILES.into_iter().zip(csv_files::all(analysis)) {
        let found = rows(&std::fs::read(folder.join(name)).unwrap_or_default());
        let expected = rows(content.bytes());
        let differs = |how: String| {
            Error::Failed(format!("{name} differs: {how}; `trialgrid report` writes it again"))
        };
        if found.len() != expected.len() {
            return Err(differs(format!(
                "it has {} lines, and the store gives {}",
                found.len(),
                expected.len()
            )));
        }
        for (line, (found, row)) in (1..).zip(found.iter().zip(&expected)) {
            let cells = expected[0].iter().zip(row).enumerate();
            let mut cells =
                cells.map(|(index, (column, cell))| (column, found.get(index).unwrap_or(""), cell));
            if let Some((column, found, cell)) = cells.find(|(_, found, cell)| !agree(found, cell))
            {
                return Err(differs(format!(
                    "line {line}, column `{column}` is `{found}`, but the store gives `{cell}`"
                )));
            }
        }
    }
    Ok(())
}

/// The ranked tables and the findings, for the terminal.
pub fn text(analysis: &Analysis) -> String {
    let mut text: String = analysis.notes.iter().map(|note| format!("{note}\n\n")).collect();
    for problem in analysis.problems.iter().take(PROBLEMS_SHOWN) {
        let table = tables::ranking(problem, &analysis.settings, CELLS_SHOWN);
        text += &table.render(Format::Text);
        text.push('\n');
        text.extend(
            findings::of_problem(problem, &analysis.settings)
                .iter()
                .map(|line| format!("{line}\n")),
        );
        text.push('\n');
    }
    if let Some(more @ 1..) = analysis.problems.len().checked_sub(PROBLEMS_SHOWN) {
        text += &format!("summary.csv has {more} more problems.\n\n");
    }
    text.extend(findings::across(analysis).iter().map(|line| format!("{line}\n")));
    crate::text::printable(text.trim_end()) + "\n"
}

/// All tables, for a paper.
pub fn export(analysis: &Analysis, format: Format) -> String {
    let of_problem = |problem| {
        [
            tables::ranking(problem, &analysis.settings, usize::MAX),
            tables::comparisons(problem, usize::MAX),
        ]
    };
    let tables =
        analysis.problems.iter().flat_map(of_problem).filter(|table| !table.rows.is_empty());
    tables.map(|table| table.render(format)).collect::<Vec<_>>().join("\n")
}
