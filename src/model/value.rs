//! The resolved parameter values of one cell.

use std::fmt;
use std::sync::Arc;

/// One parameter's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(Arc<str>),
    File(Arc<InputFile>),
}

/// A file that an experiment names, read once.
#[derive(Debug, PartialEq)]
pub struct InputFile {
    /// The path as the experiment file spells it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// BLAKE3 of the bytes, in hexadecimal.
    pub digest: String,
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Int(value) => Some(*value as f64),
            Self::Float(value) => Some(*value),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(out),
            Self::Int(value) => value.fmt(out),
            Self::Float(value) if *value != 0.0 && !(1e-6..1e16).contains(&value.abs()) => {
                write!(out, "{value:e}")
            }
            Self::Float(value) => value.fmt(out),
            Self::Text(value) => value.fmt(out),
            Self::File(file) => file.name.fmt(out),
        }
    }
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

/// The parameters that a cell uses, defaults included. The others are absent.
#[derive(Clone, Debug, Default)]
pub struct Params(Vec<(&'static str, Value)>);

impl Params {
    pub(crate) fn set(&mut self, key: &'static str, value: Value) {
        self.0.push((key, value));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.0.iter().map(|(key, value)| (*key, value))
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// Whether `key` is present and true.
    pub fn flag(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Bool(true))
    }

    /// The value of a whole-number parameter that cannot be negative.
    pub fn count(&self, key: &str) -> Option<u64> {
        match self.get(key)? {
            Value::Int(value) => u64::try_from(*value).ok(),
            _ => None,
        }
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.number()
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match self.get(key)? {
            Value::Text(value) => Some(value),
            _ => None,
        }
    }

    pub fn file(&self, key: &str) -> Option<&InputFile> {
        match self.get(key)? {
            Value::File(file) => Some(file),
            _ => None,
        }
    }
}

/// Why a cell's parameters cannot work. The error shown points at the line of `key`.
#[derive(Debug)]
pub struct Invalid {
    pub key: &'static str,
    pub message: String,
}

impl Invalid {
    pub fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into() }
    }
}
