//! Converts Weka's ARFF format, in which ASlib keeps its runs, to a table of CSV text. It is parsed
//! here because the only crate for it is not maintained.

use std::borrow::Cow;

use super::{FileTable, push_cell, push_line};
use crate::text::{Sheet, SheetHeader};

/// Returns the rest of a line that starts with `keyword`, in any letter case.
fn after<'a>(line: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then(|| rest.trim())
}

fn is_blank_or_comment(line: &str) -> bool {
    line.is_empty() || line.starts_with('%')
}

pub fn is_arff(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !is_blank_or_comment(line));
    first.is_some_and(|line| after(line, "@relation").or(after(line, "@attribute")).is_some())
}

/// Converts the file `name`. Each line below `@data` gives one line of CSV, so that errors can name
/// the original line.
pub fn read<'a>(name: &'a str, text: &str) -> Result<FileTable<'a>, String> {
    let mut lines = (1..).zip(text.lines().map(str::trim));
    let error = |number: u64, advice: &str| format!("{name}, line {number}: {advice}");
    let mut titles = Vec::new();
    let header_line = loop {
        let Some((number, line)) = lines.next() else {
            return Err(format!("{name} has no line `@data`; add it below the attributes"));
        };
        if let Some(attribute) = after(line, "@attribute") {
            let title = word(attribute, char::is_whitespace).map_err(|why| error(number, why))?;
            titles.push(title.0);
        } else if after(line, "@data").is_some() {
            break number;
        } else if !is_blank_or_comment(line) && after(line, "@relation").is_none() {
            return Err(error(number, "only `@attribute` lines and comments come before `@data`"));
        }
    };
    let mut csv = String::with_capacity(text.len());
    push_line(&mut csv, titles);
    for (number, line) in lines {
        if line.starts_with('{') {
            return Err(error(
                number,
                "sparse ARFF is not read; save the file with all its values",
            ));
        } else if !is_blank_or_comment(line) {
            push_values(&mut csv, line).map_err(|why| error(number, why))?;
        }
        csv.push('\n');
    }
    let header = SheetHeader::at_start(&csv);
    let sheet = Sheet::new(name, csv.into(), header).with_places("line", header_line);
    Ok(FileTable { sheet, format: Some("ARFF".to_owned()), remark: None })
}

/// Appends a line of data as CSV. ARFF's `?` for a missing value becomes an empty cell.
fn push_values(csv: &mut String, mut line: &str) -> Result<(), &'static str> {
    // A line without quotes, missing values or tabs is CSV already.
    if memchr::memchr3(b'\'', b'"', b'?', line.as_bytes()).is_none() && !line.contains('\t') {
        csv.push_str(line);
        return Ok(());
    }
    let delimiter = if line.contains(',') { ',' } else { '\t' };
    loop {
        let (value, rest) = word(line.trim_start(), |c| c == delimiter)?;
        if value != "?" {
            push_cell(csv, &value);
        }
        line = match rest.trim_start_matches(' ') {
            "" => return Ok(()),
            rest => rest.strip_prefix(delimiter).ok_or("put a comma after the closing quote")?,
        };
        csv.push(',');
    }
}

/// Returns the word at the start of `text` without its quotes, and the text after it. An unquoted
/// word stops at the first character for which `ends` holds.
fn word(text: &str, ends: impl Fn(char) -> bool) -> Result<(Cow<'_, str>, &str), &'static str> {
    let Some(quote) = text.chars().next().filter(|first| ['\'', '"'].contains(first)) else {
        let (word, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
        return Ok((word.trim().into(), rest));
    };
    let (mut word, mut characters) = (String::new(), text[1..].chars());
    loop {
        match characters.next().ok_or("a quote is not closed; close it")? {
            '\\' => word.extend(characters.next()),
            character if character == quote => return Ok((word.into(), characters.as_str())),
            character => word.push(character),
        }
    }
}
