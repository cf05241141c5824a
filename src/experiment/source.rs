//! The text of an experiment file, with helpers that read values from its parsed TOML.
//!
//! Every parser in `experiment` reports mistakes through [`ExperimentSource::error`], which quotes
//! the line, underlines the place and says how to fix it.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Error, Result, suggest};
use crate::model::{Kind, ParamKey, Value};

/// A range of bytes in the experiment's text.
pub type SourceSpan = Range<usize>;
/// A TOML value with its place in the text.
pub type TomlItem<'a> = Spanned<DeValue<'a>>;

/// The most bytes in an experiment file.
pub const MAX_BYTES: u64 = 16 << 20;

/// An experiment's text, and the file name that messages show for it.
#[derive(Clone)]
pub struct ExperimentSource {
    pub name: String,
    pub text: String,
}

impl ExperimentSource {
    pub fn parse(&self) -> Result<DeTable<'_>> {
        DeTable::parse(&self.text).map(Spanned::into_inner).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let before = self.text[..span.start].rsplit('\n').next().unwrap_or("");
            let after = self.text[span.start..].lines().next().unwrap_or("");
            let advice = if [before, after].iter().any(|part| part.contains(['“', '”', '‘', '’']))
            {
                "use straight quotes (\")"
            } else if error.message().contains("escape") {
                "write paths with `/`, or in 'single quotes'"
            } else {
                "this is not valid TOML; `trialgrid init` writes a file to start from"
            };
            self.error(&span, error.message(), advice)
        })
    }

    /// The number of the line, from 1, on which `span` starts.
    pub fn line(&self, span: &SourceSpan) -> usize {
        1 + self.text[..span.start].matches('\n').count()
    }

    /// Makes an error with the headline `title`, which quotes `span` and puts `advice` below it.
    pub fn error(&self, span: &SourceSpan, title: &str, advice: &str) -> Error {
        let marked = AnnotationKind::Primary.span(span.clone()).label(advice);
        let snippet = Snippet::source(&self.text).path(&self.name).annotation(marked);
        // What follows the first line may quote another file, with lines of its own.
        let (first, rest) = title.split_at(title.find('\n').unwrap_or(title.len()));
        let title = format!("{first} (line {}){rest}", self.line(span));
        let text = Renderer::plain().render(&[Level::ERROR.primary_title(title).element(snippet)]);
        Error::Input(text.strip_prefix("error: ").unwrap_or(&text).to_owned())
    }

    /// Refuses the first key of `table` that is not `valid`. `table_name` names the table, as in
    /// "in [stop]".
    pub fn check_keys(&self, table: &DeTable<'_>, table_name: &str, valid: &[&str]) -> Result<()> {
        let unknown = table.keys().filter(|key| !valid.contains(&&**key.get_ref()));
        match unknown.min_by_key(|key| key.span().start) {
            Some(key) => {
                let title = format!("unknown key `{}` {table_name}", key.get_ref());
                Err(self.error(&key.span(), &title, &suggest(key.get_ref(), valid)))
            }
            None => Ok(()),
        }
    }

    /// Returns `item` as a table, or an error that shows `example`.
    pub fn table<'a, 'i>(&self, item: &'a TomlItem<'i>, example: &str) -> Result<&'a DeTable<'i>> {
        let advice = format!("write {example}");
        item.get_ref()
            .as_table()
            .ok_or_else(|| self.error(&item.span(), "expected a table", &advice))
    }

    /// Reads a single number, boolean or text.
    pub fn scalar(&self, item: &TomlItem<'_>) -> Result<Value> {
        let refuse = |title: &str, advice| Err(self.error(&item.span(), title, advice));
        match item.get_ref() {
            DeValue::Boolean(value) => Ok(Value::Bool(*value)),
            DeValue::String(text) => Ok(Value::Text(text.as_ref().into())),
            DeValue::Integer(int) => match i64::from_str_radix(int.as_str(), int.radix()) {
                Ok(int) => Ok(Value::Int(int)),
                Err(_) => refuse("this number is too large", "stay below 2^63"),
            },
            DeValue::Float(float) => match float.as_str().parse::<f64>() {
                Ok(float) if float.is_finite() => Ok(Value::Float(float)),
                _ => refuse("NaN and infinity are not values", "write a finite number"),
            },
            other => refuse(
                &format!("expected a single value, found this {}", other.type_str()),
                "write a number, true or false, or text in quotes",
            ),
        }
    }

    /// Reads one of the values of the parameter `key`. Only in the `params` of a command or a
    /// function can a value be a list or a table.
    pub fn axis_value(&self, key: &str, item: &TomlItem<'_>) -> Result<Value> {
        let is_compound = match item.get_ref() {
            DeValue::Array(_) => true,
            // A table with `from` and `to` is a misplaced range, which `scalar` refuses.
            DeValue::Table(table) => !(table.contains_key("from") && table.contains_key("to")),
            _ => false,
        };
        match is_compound && ParamKey::of(key).is_of_program() {
            true => Ok(Value::Compound(self.json(item)?.to_string().into())),
            false => self.scalar(item),
        }
    }

    fn json(&self, item: &TomlItem<'_>) -> Result<serde_json::Value> {
        match item.get_ref() {
            DeValue::Array(items) => items.iter().map(|item| self.json(item)).collect(),
            DeValue::Table(table) => {
                table.iter().map(|(key, item)| Ok((&**key.get_ref(), self.json(item)?))).collect()
            }
            _ => Ok(self.scalar(item)?.to_json()),
        }
    }

    /// Converts `value` to the `kind` of `key`, or returns an error that points at `span`.
    pub fn accept(
        &self,
        key: &str,
        kind: &Kind,
        value: &Value,
        span: &SourceSpan,
    ) -> Result<Value> {
        kind.accept(value)
            .map_err(|advice| self.error(span, &format!("`{key}` cannot be `{value}`"), &advice))
    }

    /// The single value of `key` in `table`, if it is there.
    pub fn setting(&self, table: &DeTable<'_>, key: &str, kind: &Kind) -> Result<Option<Value>> {
        let read = |item: &TomlItem<'_>| self.accept(key, kind, &self.scalar(item)?, &item.span());
        table.get(key).map(read).transpose()
    }
}

/// The elements of an array, or else the item alone.
pub fn elements<'a, 'i>(item: &'a TomlItem<'i>) -> &'a [TomlItem<'i>] {
    item.get_ref().as_array().map_or(std::slice::from_ref(item), |array| &array[..])
}
