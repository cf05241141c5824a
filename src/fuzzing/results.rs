//! The fuzz targets for other tools' result files, which are imported as `compare` imports them.
//!
//! Each input is a bundle: some flags and several files, packed into one string. The flags stand
//! for those of `compare`, as in `wide` or `cost=error`; [`options`] lists them.

use std::io::{Cursor, Write};
use std::path::Path;

use console::measure_text_width;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::bundle::Bundle;
use crate::analysis::analyse;
use crate::analysis::dataset::Dataset;
use crate::error::{Error, Result};
use crate::experiment::AnalysisSettings;
use crate::import::{
    ColumnRole, FileNameParts, ImportOptions, ImportPurpose, Importer, ResultSource, ResultSources,
    TableShape, read_file,
};
use crate::model::metric::Direction;
use crate::report::{self, Provenance};
use crate::text::TERMINAL_WIDTH;

/// The roles that a flag such as `cost=error` can give to a column.
const ROLES: [ColumnRole; 10] = [
    ColumnRole::Solver,
    ColumnRole::Problem,
    ColumnRole::Instance,
    ColumnRole::Seed,
    ColumnRole::Success,
    ColumnRole::Status,
    ColumnRole::Cost,
    ColumnRole::Evaluations,
    ColumnRole::Seconds,
    ColumnRole::Measure,
];

/// Imports the bundle's files as tables in any format.
pub fn table(input: &[u8]) -> Result<()> {
    read_tables(input).map(drop)
}

/// Imports tables as [`table`] does, analyses them, and writes the report. It also checks that the
/// printed findings fit the width of a terminal.
pub fn report(input: &[u8]) -> Result<()> {
    let analysis = analyse(read_tables(input)?);
    let text = report::text(&analysis);
    assert!(text.lines().all(|line| measure_text_width(line) <= TERMINAL_WIDTH), "{text}");
    let folder = tempfile::tempdir().expect("there is room for temporary files");
    report::write(&analysis, &Provenance::default(), folder.path())
}

fn read_tables(input: &[u8]) -> Result<Dataset> {
    let bundle = Bundle::parse(input)?;
    let options = options(&bundle.flags);
    let mut importer = Importer::new(&options);
    for file in &bundle.files {
        let name_parts = FileNameParts {
            solver: file.name.to_owned(),
            is_one_of_several: bundle.files.len() > 1,
            ..FileNameParts::default()
        };
        add_from_memory(&mut importer, file.content, &name_parts)?;
    }
    finish_import(importer)
}

/// Zips the bundle's files and imports them as an xlsx workbook. If the fuzzer edited a zip file
/// itself, it would only break the checksums.
pub fn workbook(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let uncompressed = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for file in &bundle.files {
        archive
            .start_file(file.name, uncompressed)
            .map_err(|error| Error::Input(error.to_string()))?;
        archive.write_all(file.content).expect("a vector takes any bytes");
    }
    let bytes = archive.finish().expect("a vector takes any bytes").into_inner();

    let options = options(&bundle.flags);
    let mut importer = Importer::new(&options);
    add_from_memory(&mut importer, &bytes, &FileNameParts::default())?;
    finish_import(importer).map(drop)
}

/// Unpacks the bundle and imports it as a folder: of IOHprofiler data, of COCO data, or of tables
/// whose file names say what they hold.
pub fn folder(input: &[u8]) -> Result<()> {
    let bundle = Bundle::parse(input)?;
    let folder = bundle.unpack()?;
    let options = options(&bundle.flags);
    let mut importer = Importer::new(&options);
    for source in ResultSources::find(&[folder.path().to_owned()])?.all {
        match source {
            ResultSource::Ioh { descriptions, .. } => importer.add_ioh("folder", &descriptions)?,
            ResultSource::File(path, name_parts) => {
                importer.add_file(&path, &read_file(&path)?, &name_parts)?;
            }
            // Results directories have a fuzz target of their own, `store`.
            ResultSource::Directory(_) => {}
        }
    }
    finish_import(importer).map(drop)
}

fn add_from_memory(
    importer: &mut Importer<'_>,
    bytes: &[u8],
    name_parts: &FileNameParts,
) -> Result<()> {
    // The importer opens an IOHprofiler description again by its path. With an empty path, it
    // cannot open any real file.
    importer.add_file(Path::new(""), bytes, name_parts).map(drop)
}

fn finish_import(importer: Importer<'_>) -> Result<Dataset> {
    importer.finish(String::new(), AnalysisSettings::default())
}

/// Turns a bundle's flags into the importer's options. Unknown flags are ignored.
fn options(flags: &[String]) -> ImportOptions {
    let mut options = ImportOptions::default();
    for flag in flags {
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let values = value.split(',').map(str::to_owned);
        let role_named = |name: &str| ROLES.into_iter().find(|role| role.name() == name);
        match name {
            "wide" => options.shape = TableShape::Wide,
            "transposed" => options.shape = TableShape::Transposed,
            "repeated" => options.shape = TableShape::Repeated,
            "solvers" => (options.shape, options.solvers) = (TableShape::Wide, values.collect()),
            "ignore" => options.ignored.extend(values),
            "metrics" => (options.chooses_metrics, options.measures) = (true, values.collect()),
            "higher" => {
                options.measures.push(value.to_owned());
                options.directions.push((value.to_owned(), Direction::Higher));
            }
            "maximize" => options.maximize = true,
            "each-instance" => options.each_file = Some(ColumnRole::Instance),
            "each-problem" => options.each_file = Some(ColumnRole::Problem),
            "sheet" => options.sheet = Some(value.to_owned()),
            "limit" => options.limit = Some(5.0),
            "targets" => options.targets = vec![1.0, 1e-3],
            "deterministic" => options.deterministic.push(value.to_owned()),
            "diff" => options.purpose = ImportPurpose::Diff,
            // A flag that is named after one of `ROLES` gives that role to the column `value`.
            _ => options.columns.extend(role_named(name).map(|role| (role, value.to_owned()))),
        }
    }
    options
}
