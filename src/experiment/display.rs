//! Names the cells of a table, which are its combinations of parameter values.
//!
//! A cell's *label* is the table's name with the values that vary, such as `ga[population=50]`. A
//! solver's `display` key gives a shorter name for the tables and figures of a paper.

use toml::de::DeTable;

use super::source::ExperimentSource;
use crate::error::Result;
use crate::model::Kind;

pub const KEY: &str = "display";

/// Reads the `display` key of a solver's `table`, with any `{parameter}` still in it.
pub fn parse(source: &ExperimentSource, table: &DeTable<'_>) -> Result<Option<String>> {
    let Some(item) = table.get(KEY) else { return Ok(None) };
    let name = source.accept(KEY, &Kind::Text, &source.scalar(item)?, &item.span())?.to_string();
    if name.trim().is_empty() || name.contains(char::is_control) {
        let advice = "write a short name on one line";
        return Err(source.error(
            &item.span(),
            "this display name is blank or has a control character",
            advice,
        ));
    }
    Ok(Some(name))
}

/// Fills a cell's `axes`, as keys and values, into `template`. Axes without a placeholder are
/// appended as in a label, so that no two cells of a solver share a name.
pub fn of_cell(template: &str, axes: &[(String, String)]) -> String {
    let (mut name, mut appended) = (template.to_owned(), Vec::new());
    for axis @ (key, value) in axes {
        let placeholder = format!("{{{key}}}");
        match template.contains(&placeholder) {
            true => name = name.replace(&placeholder, value),
            false => appended.push(axis.clone()),
        }
    }
    with_axes(&name, &appended)
}

/// Makes a label such as `ga[population=50]`.
pub fn with_axes(name: &str, axes: &[(String, String)]) -> String {
    if axes.is_empty() {
        return name.to_owned();
    }
    let pairs: Vec<String> = axes.iter().map(|(key, value)| format!("{key}={value}")).collect();
    format!("{name}[{}]", pairs.join(","))
}
