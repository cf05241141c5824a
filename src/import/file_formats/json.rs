//! Converts a JSON file of results to a table of CSV text.
//!
//! It accepts JSON Lines, an array of records, an object of columns, and pandas' `split` form. It
//! also recognises the files of hyperfine and IOHprofiler, which have readers of their own.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{FileContent, FileTable, push_cell, push_line};
use crate::text::{Sheet, SheetHeader};

/// The limit on distinct keys. Every record gets a cell for each key of any record.
const MAX_KEYS: usize = 10_000;
/// The limit on the number of cells, each of which takes at least a byte as CSV.
const MAX_BYTES: usize = 4 << 30;
/// An object that is nested deeper than this becomes one cell of text.
const MAX_DEPTH: usize = 8;

/// Whether `text` starts like a JSON object, or like an array of objects or arrays.
pub fn is_json(text: &str) -> bool {
    let start = text.trim_start();
    let opens = |first: char, followers: &[char]| {
        start.strip_prefix(first).is_some_and(|rest| rest.trim_start().starts_with(followers))
    };
    opens('{', &['"', '\'', '}']) || opens('[', &['{', '[', ']'])
}

/// Puts quotes around `NaN` and `Infinity`, which Python and C++ write but JSON does not allow.
pub fn with_finite_numbers(text: Cow<'_, str>) -> Cow<'_, str> {
    static NON_FINITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:NaN|nan|Infinity|inf)\s*[,\]}]").expect("the pattern is valid")
    });
    // Whole strings match too, so that a word within a string stays as it is.
    static STRING_OR_NON_FINITE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|(-?(?:NaN|nan|Infinity|inf))"#).expect("so is this one")
    });
    if !NON_FINITE.is_match(&text) {
        return text;
    }
    let mut fixed = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let quoted = |found: &Captures<'_>| match found.get(1) {
            Some(word) => format!("\"{}\"", word.as_str().replace("-nan", "nan")),
            None => found[0].to_owned(),
        };
        match NON_FINITE.is_match(line) {
            true => fixed.push_str(&STRING_OR_NON_FINITE.replace_all(line, quoted)),
            false => fixed.push_str(line),
        }
    }
    fixed.into()
}

pub fn read<'a>(name: &'a str, text: Cow<'a, str>) -> Result<FileContent<'a>, String> {
    let text = with_finite_numbers(text);
    let broken = |error: serde_json::Error| format!("{name} is not valid JSON: {error}; fix that");
    let mut lines = text.lines().filter(|line| !line.trim().is_empty());
    let first = lines.next().unwrap_or_default();
    // If the first of several lines is a whole object, the file is JSON Lines.
    if lines.next().is_some() && serde_json::from_str::<JsonMembers<'_>>(first).is_ok() {
        return table(name, "JSON Lines", "line", &Vec::from_iter(text.lines()));
    } else if text.trim_start().starts_with('[') {
        return of_array(name, serde_json::from_str(&text).map_err(broken)?);
    }
    let JsonMembers(members) = serde_json::from_str(&text).map_err(broken)?;
    let has = |key: &str| members.iter().any(|member| member.0 == key);
    if has("scenarios") && has("algorithm") {
        return Ok(FileContent::Ioh);
    }
    let is_records = |value: &&RawValue| {
        value.get().strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
    };
    let lists: Vec<&RawValue> = members.iter().map(|member| member.1).filter(is_records).collect();
    // An object with exactly one list of records is read as that list. One with only plain values
    // is a single record.
    if let [list] = lists[..] {
        let records: Vec<&RawValue> = serde_json::from_str(list.get()).map_err(broken)?;
        let JsonMembers(first) = serde_json::from_str(records[0].get()).map_err(broken)?;
        let has = |key: &str| first.iter().any(|member| member.0 == key);
        return match has("command") && has("times") {
            true => Ok(FileContent::Hyperfine(text)),
            false => of_array(name, records),
        };
    } else if !members.iter().any(|member| member.1.get().starts_with(['[', '{'])) {
        return table(name, "JSON", "record", &[&text]);
    }
    let csv = of_split(&text).or_else(|| of_columns(&members)).ok_or_else(|| {
        format!(
            "{name} is JSON of a shape that is not read; save the results as JSON Lines, with an \
             object for each trial"
        )
    })?;
    Ok(converted(name, "JSON", "record", csv))
}

fn of_array<'a>(name: &'a str, records: Vec<&RawValue>) -> Result<FileContent<'a>, String> {
    table(name, "JSON", "record", &Vec::from_iter(records.into_iter().map(RawValue::get)))
}

/// Wraps CSV text as a table. `noun` is what error messages call one of its rows.
fn converted<'a>(name: &'a str, format: &str, noun: &'static str, csv: String) -> FileContent<'a> {
    let header = SheetHeader::at_start(&csv);
    let sheet = Sheet::new(name, csv.into(), header).with_places(noun, 0);
    FileContent::Table(FileTable { sheet, format: Some(format.to_owned()), remark: None })
}

/// Makes a table with a row for each of the `records`, which are JSON objects or empty. `noun` is
/// what error messages call a record.
fn table<'a>(
    name: &'a str,
    format: &str,
    noun: &'static str,
    records: &[&str],
) -> Result<FileContent<'a>, String> {
    let (mut columns, mut cells) = (JsonColumns::default(), Vec::new());
    // Later records may bring new keys, so the rows are padded afterwards. `ends` has the offset at
    // which each row ends, and its number of cells.
    let (mut rows, mut ends) = (String::new(), Vec::with_capacity(records.len()));
    for (number, record) in (1..).zip(records) {
        cells.clear();
        if !record.trim().is_empty() {
            columns.fill(&mut cells, "", record, 0).map_err(|error| {
                let why = error.to_string();
                let why = why.split(" at line ").next().unwrap_or_default().to_owned();
                format!("{name}, {noun} {number}: {why}; write one JSON object there")
            })?;
        }
        if columns.titles.len() > MAX_KEYS || columns.titles.len() * records.len() > MAX_BYTES {
            return Err(format!(
                "{name} has too many different keys (the limit is 10,000, or 4 GiB as a table); \
                 give all its records the same ones"
            ));
        }
        // Even an empty line counts as one cell, as it needs one comma less than the table has
        // columns.
        push_line(&mut rows, &cells);
        ends.push((rows.len(), cells.len().max(1)));
    }
    let mut csv = String::with_capacity(rows.len());
    push_line(&mut csv, &columns.titles);
    let mut start = 0;
    for (end, width) in ends {
        // The row is copied without its line break.
        csv.push_str(&rows[start..end - 1]);
        csv.extend(std::iter::repeat_n(',', columns.titles.len().saturating_sub(width)));
        csv.push('\n');
        start = end;
    }
    Ok(converted(name, format, noun, csv))
}

/// The keys of all records so far, as columns. A key of a nested object is `outer.inner`.
#[derive(Default)]
struct JsonColumns {
    titles: Vec<String>,
    indices: HashMap<String, usize>,
}

impl JsonColumns {
    /// Puts each value of `object` into its column of `cells`, and adds columns for new keys.
    fn fill<'t>(
        &mut self,
        cells: &mut Vec<Cow<'t, str>>,
        prefix: &str,
        object: &'t str,
        depth: usize,
    ) -> serde_json::Result<()> {
        for (key, value) in serde_json::from_str::<JsonMembers<'t>>(object)?.0 {
            let title = if prefix.is_empty() { key } else { format!("{prefix}.{key}").into() };
            if value.get().starts_with('{') && depth < MAX_DEPTH {
                self.fill(cells, &title, value.get(), depth + 1)?;
                continue;
            }
            // Records mostly have their keys in one order, so the next column is tried first.
            let column = match self.titles.get(cells.len()) {
                Some(next) if *next == title => cells.len(),
                _ => self.column_of(&title),
            };
            cells.resize(cells.len().max(column + 1), Cow::Borrowed(""));
            cells[column] = cell(value)?;
        }
        Ok(())
    }

    fn column_of(&mut self, title: &str) -> usize {
        self.indices.get(title).copied().unwrap_or_else(|| {
            self.indices.insert(title.to_owned(), self.titles.len());
            self.titles.push(title.to_owned());
            self.titles.len() - 1
        })
    }
}

fn cell(value: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    Ok(match value.get() {
        "null" => "".into(),
        text if text.starts_with('"') && text.contains('\\') => {
            serde_json::from_str::<String>(text)?.into()
        }
        text => text.trim_matches('"').into(),
    })
}

/// Converts what pandas writes with `orient="split"` to CSV. Returns `None` for any other JSON.
fn of_split(text: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Split<'a> {
        #[serde(borrow)]
        columns: Vec<&'a RawValue>,
        #[serde(default)]
        index: Vec<&'a RawValue>,
        data: Vec<Vec<&'a RawValue>>,
    }
    let Split { columns, index, data } = serde_json::from_str(text).ok()?;
    // The first column holds the rows' names from `index`, and has no title.
    let names = [None].into_iter().chain((0..).map(|row| index.get(row)));
    let mut csv = String::new();
    for (name, row) in names.zip([&columns].into_iter().chain(&data)) {
        let name = name.map_or(Ok("".into()), |value| cell(value));
        let cells = [name].into_iter().chain(row.iter().map(|value| cell(value)));
        push_line(&mut csv, cells.collect::<Result<Vec<_>, _>>().ok()?);
    }
    Some(csv)
}

/// Converts an object of columns to CSV. Each column is an array, or as pandas writes it, an object
/// whose keys name the rows. Returns `None` for any other object.
fn of_columns(members: &[JsonMember<'_>]) -> Option<String> {
    let (mut names, mut columns): (Vec<Cow<'_, str>>, Vec<Vec<&RawValue>>) = Default::default();
    for (_, column) in members {
        if column.get().starts_with('[') {
            columns.push(serde_json::from_str(column.get()).ok()?);
            continue;
        }
        let (row_names, values): (Vec<_>, _) =
            serde_json::from_str::<JsonMembers<'_>>(column.get()).ok()?.0.into_iter().unzip();
        if !names.is_empty() && row_names != names {
            return None;
        }
        names = row_names;
        columns.push(values);
    }
    let rows = columns.iter().map(Vec::len).max()?;
    if columns.iter().flatten().any(|value| value.get().starts_with('[')) {
        return None;
    }
    let mut csv = String::new();
    push_line(&mut csv, [""].into_iter().chain(members.iter().map(|member| &*member.0)));
    for row in 0..rows {
        push_cell(&mut csv, names.get(row).unwrap_or(&"".into()));
        for column in &columns {
            csv.push(',');
            push_cell(&mut csv, &column.get(row).map_or(Ok("".into()), |value| cell(value)).ok()?);
        }
        csv.push('\n');
    }
    Some(csv)
}

type JsonMember<'a> = (Cow<'a, str>, &'a RawValue);

/// The keys and the unparsed values of an object, in order, borrowed from the text where possible.
struct JsonMembers<'a>(Vec<JsonMember<'a>>);

impl<'a> Deserialize<'a> for JsonMembers<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'a> Visitor<'a> for JsonMembers<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        #[derive(serde::Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        while let Some((Key(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}
