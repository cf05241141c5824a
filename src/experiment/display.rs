//! The `display` key of a solver: its short name in the tables and figures of a paper.

use toml::de::DeTable;

use super::section::with_axes;
use super::source::Source;
use crate::error::Result;
use crate::model::Kind;

pub const KEY: &str = "display";

/// As it is written, with any `{parameter}` still in it.
pub fn parse(source: &Source, table: &DeTable<'_>) -> Result<Option<String>> {
    let Some(item) = table.get(KEY) else { return Ok(None) };
    let name = source.accept(KEY, &Kind::Text, &source.scalar(item)?, &item.span())?.to_string();
    if name.trim().is_empty() || name.contains(char::is_control) {
        let advice = "write a short name on one line";
        return Err(source.error(&item.span(), "this is no name to display", advice));
    }
    Ok(Some(name))
}

/// The name of the cell with these `axes`. Those that `template` does not place follow it, as in a
/// label, so that no two cells of a solver share a name.
pub fn of_cell(template: &str, axes: &[(String, String)]) -> String {
    let (mut name, mut others) = (template.to_owned(), Vec::new());
    for axis @ (key, value) in axes {
        let placeholder = format!("{{{key}}}");
        match template.contains(&placeholder) {
            true => name = name.replace(&placeholder, value),
            false => others.push(axis.clone()),
        }
    }
    with_axes(&name, &others)
}
