//! The value of one parameter of a problem or a solver, as read from an experiment file.
//!
//! A value's text, from `Display`, appears in labels and result columns and is hashed into the ids
//! of trials, so it must not change.

use std::fmt;
use std::sync::Arc;

use super::InputFile;

/// One parameter's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// A whole number that was written with a decimal point. A program must get it with the point,
    /// since many take `1.0` as a share and `1` as a count.
    WholeFloat(f64, PointDisplay),
    /// A budget of this many evaluations for each unit of an instance's size.
    PerSize(i64),
    Text(Arc<str>),
    /// A list or a table for a program, as JSON.
    Compound(Arc<str>),
    File(Arc<InputFile>),
    Files(Arc<FileList>),
}

/// Whether labels and columns show the decimal point of a [`Value::WholeFloat`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointDisplay {
    Hidden,
    /// The point is needed, because the same list of values also has this number without one.
    Shown,
}

/// The files that some patterns match.
#[derive(Debug, PartialEq)]
pub struct FileList {
    /// The patterns, one on each line.
    pub patterns: String,
    pub files: Vec<Arc<InputFile>>,
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) | Self::WholeFloat(value, _) => Some(*value),
            _ => None,
        }
    }

    /// Whether both are one value, however each was written.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self.number(), other.number()) {
            (Some(number), Some(other_number)) => number == other_number,
            _ => self.to_string() == other.to_string(),
        }
    }

    /// Returns the text that a program gets for this value.
    pub(crate) fn to_argument(&self) -> String {
        match self {
            Self::WholeFloat(value, _) => Self::WholeFloat(*value, PointDisplay::Shown).to_string(),
            other => other.to_string(),
        }
    }

    /// Forgets that a whole number was written with a decimal point.
    pub(crate) fn without_point(self) -> Self {
        match self {
            Self::WholeFloat(value, _) => Self::Float(value),
            other => other,
        }
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Bool(value) => (*value).into(),
            Self::Int(value) => (*value).into(),
            Self::Float(value) | Self::WholeFloat(value, _) => (*value).into(),
            Self::Compound(json) => serde_json::from_str(json).expect("it was written as JSON"),
            Self::PerSize(_) | Self::Text(_) | Self::File(_) | Self::Files(_) => {
                self.to_string().into()
            }
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(out),
            Self::Int(value) => value.fmt(out),
            // Very small and very large numbers get an exponent in place of a long row of zeros.
            Self::Float(value) if *value != 0.0 && !(1e-6..1e16).contains(&value.abs()) => {
                write!(out, "{value:e}")
            }
            Self::Float(value) => value.fmt(out),
            Self::WholeFloat(value, PointDisplay::Hidden) => Self::Float(*value).fmt(out),
            Self::WholeFloat(value, PointDisplay::Shown) => write!(out, "{value:.1}"),
            Self::PerSize(factor) => write!(out, "{factor}*size"),
            Self::Compound(json) if let Some(label) = label_of_object(json) => label.fmt(out),
            Self::Text(value) | Self::Compound(value) => value.fmt(out),
            Self::File(file) => file.name.fmt(out),
            Self::Files(list) => list.patterns.replace('\n', " ").fmt(out),
        }
    }
}

/// Returns the label of `{ "$object" = "models.py:forest", label = "forest" }`, a table for which a
/// Python function gets that object.
fn label_of_object(json: &str) -> Option<String> {
    let table: serde_json::Value =
        json.contains("\"$object\"").then(|| serde_json::from_str(json).ok())??;
    let reference = table.get("$object")?;
    table.get("label").unwrap_or(reference).as_str().map(str::to_owned)
}

impl From<bool> for Value {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<f64> for Value {
    fn from(value: f64) -> Self {
        Self::Float(value)
    }
}

impl From<&str> for Value {
    fn from(value: &str) -> Self {
        Self::Text(value.into())
    }
}
