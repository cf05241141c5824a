//! Recognises the format of a file of results by its bytes, not its name, and opens it.
//!
//! The importer calls [`open`]. A table of any format becomes CSV text with one line for each of
//! its rows. One reader, [`Sheet`], then knows all ways to write a number, and its messages still
//! name the right place in the original file. What the columns mean is left to `table_shapes`.

mod arff;
pub mod benchexec;
mod json;
mod spaced;
mod workbook;

use std::borrow::Cow;

pub use json::with_finite_numbers;

use super::benchmarks::{self, Suite};
use super::options::{ColumnRole, ImportOptions, TableShape};
use super::titles;
use crate::text::{Decoded, Sheet, SheetHeader, grouped, is_number};

pub const MAX_LINES: usize = 10_000_000;
const MAX_CELLS: usize = 50_000_000;
const MAX_BYTES_IN_LINE: usize = 16 << 20;

/// What a file has turned out to hold.
pub enum FileContent<'a> {
    Table(FileTable<'a>),
    /// The JSON text of hyperfine's results.
    Hyperfine(Cow<'a, str>),
    /// The results of a microbenchmark tool such as JMH.
    Benchmarks(Suite),
    /// An IOHprofiler description, whose runs are in other files.
    Ioh,
}

pub struct FileTable<'a> {
    pub sheet: Sheet<'a>,
    /// The name of the format for the output, unless it is CSV.
    pub format: Option<String>,
    /// A warning about how the file was read.
    pub remark: Option<String>,
}

/// Returns the content of the file `name`, and a warning about its encoding to follow that name.
pub fn open<'a>(
    name: &'a str,
    bytes: &'a [u8],
    options: &ImportOptions,
) -> Result<(FileContent<'a>, Option<String>), String> {
    let (mut content, remark) = match workbook::open(bytes) {
        Some(workbook) => (FileContent::Table(workbook::read(name, workbook, options)?), None),
        None => {
            let formats = "Results are read from CSV, JSON, ARFF and workbooks, also in gzip or xz";
            let Decoded { text, remark } =
                Decoded::of(name, bytes).map_err(|why| format!("{why}. {formats}"))?;
            (open_text(name, text, options)?, remark)
        }
    };
    if let FileContent::Table(table) = &content {
        if table.sheet.lines().saturating_mul(table.sheet.titles.len()) > MAX_CELLS {
            return Err(too_large(name));
        } else if let Some(suite) = benchmarks::read_table(&table.sheet, &options.measures)? {
            content = FileContent::Benchmarks(suite);
        }
    }
    Ok((content, remark))
}

/// Returns the error for a file beyond the size limits. The limits exist because a small compressed
/// file can hold more results than fit into memory.
pub fn too_large(name: &str) -> String {
    format!(
        "{name} is beyond the limit of {} rows or trials, or that of {} cells; keep fewer rows or \
         columns",
        grouped(MAX_LINES as u64),
        grouped(MAX_CELLS as u64)
    )
}

fn open_text<'a>(
    name: &'a str,
    text: Cow<'a, str>,
    options: &ImportOptions,
) -> Result<FileContent<'a>, String> {
    // The size is checked before any conversion, which takes several times the memory of the text.
    let is_json = json::is_json(&text);
    let starts_of_rows = memchr::memchr_iter(if is_json { b'{' } else { b'\n' }, text.as_bytes());
    let separators = memchr::memchr3_iter(b',', b';', b'\t', text.as_bytes());
    if starts_of_rows.take(MAX_LINES + 1).count() > MAX_LINES || separators.count() > MAX_CELLS {
        return Err(too_large(name));
    } else if !is_json && text.lines().any(|line| line.len() > MAX_BYTES_IN_LINE) {
        return Err(format!("{name} has a line beyond the limit of 16 MiB; give each row its own"));
    }
    if arff::is_arff(&text) {
        return arff::read(name, &text).map(FileContent::Table);
    } else if is_json {
        return json::read(name, text);
    } else if super::ioh::is_info(&text) {
        return Ok(FileContent::Ioh);
    } else if let Some(delimiter) = benchexec::delimiter(&text) {
        return benchexec::read(name, &text, delimiter, options).map(FileContent::Table);
    } else if let Some(suite) = benchmarks::read_go(&text, &options.measures) {
        return Ok(FileContent::Benchmarks(suite));
    }
    refuse_other_text(name, &text)?;
    let text = spaced::with_commas(&text).map_or(text, Cow::Owned);
    let header = find_header(name, &text, options)?;
    Ok(FileContent::Table(FileTable {
        sheet: Sheet::new(name, text, header),
        format: None,
        remark: None,
    }))
}

/// Fails with advice on XML, TOML and the like, which would be taken for a table with odd titles.
fn refuse_other_text(name: &str, text: &str) -> Result<(), String> {
    let start = text.trim_start();
    let parts_of_folders = ["evaluations raw_y", "\"function evaluation\"", "% f evaluations"];
    let why = if start.starts_with("<?xml") || start.starts_with("<!") {
        "is XML or HTML; export its table as CSV, as BenchExec's table-generator does"
    } else if parts_of_folders.iter().any(|opening| start.starts_with(opening)) {
        "is a part of IOHprofiler's or COCO's data; name its whole folder"
    } else if start.lines().skip(1).take(3).any(|line| line == "{" || json::is_json(line)) {
        "has other text above its JSON; remove that"
    } else if name.ends_with(".toml") {
        "is TOML; for an experiment, name the directory that `trialgrid run` made"
    } else {
        return Ok(());
    };
    Err(format!("{name} {why}"))
}

/// Finds the header: a line with known titles, or else the first line that looks like a header.
fn find_header(name: &str, text: &str, options: &ImportOptions) -> Result<SheetHeader, String> {
    let solver = Sheet::key(options.title(ColumnRole::Solver));
    let has_solver = |keys: &[String]| {
        keys.iter().filter(|key| !key.is_empty()).count() >= 2 && keys.contains(&solver)
    };
    let has_known_titles = |keys: &[String]| {
        let known = || keys.iter().filter(|key| titles::is_known(key));
        // It takes two known titles, and no number among the cells.
        !keys.iter().any(|key| is_number(key)) && known().nth(1).is_some()
    };
    // A file may have a single column. A title with a delimiter in it is a line that was split at
    // the wrong one.
    let is_one_metric = |keys: &[String]| match keys {
        [only] => titles::is_known(only) && !only.contains([',', ';', '\t', '|']),
        _ => false,
    };
    let titled = match options.shape {
        // Under `--wide`, the titles are the names of solvers, so none is known.
        TableShape::Wide => None,
        _ => SheetHeader::find(text, has_solver)
            .or_else(|| SheetHeader::find(text, has_known_titles))
            .or_else(|| SheetHeader::find_far(text, has_known_titles)),
    };
    let header = titled.or_else(|| SheetHeader::find_free(text));
    let header = header.or_else(|| SheetHeader::find(text, is_one_metric));
    header
        .ok_or_else(|| SheetHeader::not_found_message(name, text, "solver,instance,cost"))?
        .with_rows_above(name, text)
}

/// Appends a cell to CSV text, quoted if need be. Line breaks become spaces, so that each row stays
/// on one line.
fn push_cell(text: &mut String, cell: &str) {
    if cell.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t' | b'|')) {
        text.push('"');
        text.push_str(&cell.replace('"', "\"\"").replace(['\n', '\r'], " "));
        text.push('"');
    } else {
        text.push_str(cell);
    }
}

/// Appends a line of cells to CSV text.
fn push_line<S: AsRef<str>>(text: &mut String, cells: impl IntoIterator<Item = S>) {
    for (index, cell) in cells.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        push_cell(text, cell.as_ref());
    }
    text.push('\n');
}
