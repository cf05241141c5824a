//! From the bytes of a file to its content. The bytes say what the format is, and not the name.
//!
//! A table of any format becomes CSV text with one line for each of its rows, so that one reader
//! serves all formats, and its messages still name the right place.

mod arff;
mod json;
mod spaced;
mod workbook;

use std::borrow::Cow;

pub use json::with_finite_numbers;

use super::options::{Options, Role, Shape};
use super::titles;
use crate::text::{Decoded, Header, Sheet, is_number};

pub enum Content<'a> {
    Table(Table<'a>),
    /// The JSON text of hyperfine's results.
    Hyperfine(Cow<'a, str>),
    /// An IOHprofiler description, whose runs are in other files.
    Ioh,
}

pub struct Table<'a> {
    pub sheet: Sheet<'a>,
    /// For the user, unless it is CSV.
    pub format: Option<String>,
    pub remark: Option<String>,
}

pub fn open<'a>(name: &'a str, bytes: &'a [u8], options: &Options) -> Result<Content<'a>, String> {
    let Decoded { text, remark } = match workbook::open(bytes) {
        Some(workbook) => return workbook::read(name, workbook, options).map(Content::Table),
        None => Decoded::of(name, bytes).map_err(|why| {
            format!("{why}. Results are read from CSV, JSON, ARFF and workbooks, also in gzip or xz")
        })?,
    };
    let mut content = open_text(name, text, options)?;
    if let Content::Table(table) = &mut content {
        table.remark = remark.map(|remark| format!("it {remark}"));
    }
    Ok(content)
}

fn open_text<'a>(
    name: &'a str,
    text: Cow<'a, str>,
    options: &Options,
) -> Result<Content<'a>, String> {
    if arff::is_arff(&text) {
        return arff::read(name, &text).map(Content::Table);
    } else if json::is_json(&text) {
        return json::read(name, text);
    } else if super::ioh::is_info(&text) {
        return Ok(Content::Ioh);
    }
    refuse_other_text(name, &text)?;
    let text = spaced::with_commas(&text).map_or(text, Cow::Owned);
    let header = find_header(name, &text, options)?;
    Ok(Content::Table(Table { sheet: Sheet::new(name, text, header), format: None, remark: None }))
}

/// Text that would otherwise be taken for a table with odd titles.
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

/// A title that is known marks the header. Without one, it is the first line that looks like one.
fn find_header(name: &str, text: &str, options: &Options) -> Result<Header, String> {
    let solver = Sheet::key(options.title(Role::Solver));
    let has_solver = |keys: &[String]| {
        keys.iter().filter(|key| !key.is_empty()).count() >= 2 && keys.contains(&solver)
    };
    let has_known_titles = |keys: &[String]| {
        let known = || keys.iter().filter(|key| titles::is_known(key));
        !keys.iter().any(|key| is_number(key)) && known().nth(1).is_some()
    };
    let is_one_metric = |keys: &[String]| matches!(keys, [only] if titles::is_known(only) && !only.contains([',', ';', '\t', '|']));
    let titled = match options.shape {
        Shape::Wide => None,
        _ => Header::find(text, has_solver)
            .or_else(|| Header::find(text, has_known_titles))
            .or_else(|| Header::find_far(text, has_known_titles)),
    };
    let header = titled.or_else(|| Header::find_free(text));
    let header = header.or_else(|| Header::find(text, is_one_metric));
    header.ok_or_else(|| Header::lack(name, text, "solver,instance,cost"))?.with_rows_above(name, text)
}

/// Adds a cell to a line of CSV text, in which it takes no further line.
fn push_cell(text: &mut String, cell: &str) {
    if cell.bytes().any(|byte| matches!(byte, b',' | b'"' | b'\n' | b'\r' | b';' | b'\t' | b'|')) {
        text.push('"');
        text.push_str(&cell.replace('"', "\"\"").replace(['\n', '\r'], " "));
        text.push('"');
    } else {
        text.push_str(cell);
    }
}

/// Adds a whole line.
fn push_line<S: AsRef<str>>(text: &mut String, cells: impl IntoIterator<Item = S>) {
    for (index, cell) in cells.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        push_cell(text, cell.as_ref());
    }
    text.push('\n');
}
