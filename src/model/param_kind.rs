//! The types that a parameter of a problem or a solver can have.
//!
//! A [`Kind`] checks the value that an experiment file gives, and describes itself for error
//! messages and `trialgrid list`. In an experiment, a list of values is normally an *axis*, of
//! which each value is tried in turn. For some kinds, a list is a single value instead.

use super::Value;
use crate::error::suggest;

/// The values that a parameter takes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Bool,
    /// A whole number in this closed range.
    Int(i64, i64),
    /// A whole number in this closed range, or this word.
    IntOr(i64, i64, &'static str),
    /// A number in this closed range.
    Float(f64, f64),
    /// A number in this closed range, or this word.
    FloatOr(f64, f64, &'static str),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any text.
    Text,
    /// The path of a file, whose content becomes part of a trial's identity.
    File,
    /// Patterns of files, or folders, in which the files with these extensions are taken. They are
    /// read with [`Instance::from_files`](super::Instance::from_files). A list is one value.
    Instances(&'static [&'static str]),
    /// Patterns of files that only programs read, so that trialgrid merely digests them. A list is
    /// one value.
    #[doc(hidden)]
    Files,
    /// One name or several. A list is one value.
    #[doc(hidden)]
    Names,
    /// A table with keys of the user's choice. Each entry of such a table has this kind too.
    #[doc(hidden)]
    Table,
}

impl Kind {
    /// What a value must be, in words.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Bool => "true or false".to_owned(),
            Self::Int(low, i64::MAX) => format!("a whole number, at least {low}"),
            Self::Int(low, high) => format!("a whole number from {low} to {high}"),
            Self::IntOr(low, high, word) => {
                format!("\"{word}\", or a whole number from {low} to {high}")
            }
            Self::Float(low, high) => {
                format!("a number from {} to {}", Value::Float(*low), Value::Float(*high))
            }
            Self::FloatOr(f64::MIN, f64::MAX, word) => format!("\"{word}\", or a number"),
            Self::FloatOr(low, high, word) => {
                format!("\"{word}\", or {}", Self::Float(*low, *high).describe())
            }
            Self::Instances(extensions) => format!(
                "a folder, a pattern such as \"data/*.{}\", or a list of them",
                extensions.first().unwrap_or(&"txt")
            ),
            Self::Choice(words) => words.join(" | "),
            Self::Text => "text in quotes".to_owned(),
            Self::File => "a path in quotes".to_owned(),
            Self::Files => "a pattern such as \"data/*.txt\", or a list of them".to_owned(),
            Self::Names => "a name in quotes, or a list of them".to_owned(),
            Self::Table => "a table".to_owned(),
        }
    }

    /// Converts `value` to this kind's canonical type, so that `1`, `1.0` and `1e0` name the same
    /// trial. The error is advice on what to write instead.
    pub(crate) fn accept(&self, value: &Value) -> Result<Value, String> {
        match (self, value) {
            (Self::Bool, Value::Bool(_))
            | (Self::Table, _)
            | (Self::Text | Self::File | Self::Files | Self::Names, Value::Text(_))
            | (Self::Instances(_), Value::Text(_)) => Ok(value.clone()),
            (_, Value::WholeFloat(number, _)) => self.accept(&Value::Float(*number)),
            (Self::Int(low, high), Value::Int(int)) if (low..=high).contains(&int) => {
                Ok(value.clone())
            }
            // 9e18 is just below the largest `i64`, so the conversion is exact.
            (Self::Int(..), Value::Float(float)) if float.fract() == 0.0 && float.abs() < 9e18 => {
                self.accept(&Value::Int(*float as i64))
            }
            (Self::Int(..), Value::PerSize(factor)) => {
                self.accept(&Value::Int(*factor)).map(|_| value.clone())
            }
            (Self::IntOr(.., word) | Self::FloatOr(.., word), Value::Text(text))
                if **text == **word =>
            {
                Ok(value.clone())
            }
            (Self::FloatOr(low, high, _), _) => Self::Float(*low, *high)
                .accept(value)
                .map_err(|_| format!("write {}", self.describe())),
            (Self::IntOr(low, high, _), _) => Self::Int(*low, *high)
                .accept(value)
                .map_err(|_| format!("write {}", self.describe())),
            (Self::Float(..), Value::Int(int)) => self.accept(&Value::Float(*int as f64)),
            // Adding zero turns -0 into 0.
            (Self::Float(low, high), Value::Float(float)) if (low..=high).contains(&float) => {
                Ok(Value::Float(float + 0.0))
            }
            (Self::Choice(words), Value::Text(text)) if words.contains(&&**text) => {
                Ok(value.clone())
            }
            (Self::Choice(words), _) => Err(suggest(&value.to_string(), words)),
            (Self::Bool | Self::Int(..) | Self::Float(..), Value::Text(_)) => {
                Err(format!("write {}, without quotes", self.describe()))
            }
            _ => Err(format!("write {}", self.describe())),
        }
    }
}
