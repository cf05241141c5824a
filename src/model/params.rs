//! The parameters of one cell, as a problem or a solver reads them.

use std::panic::Location;
use std::sync::Arc;

use super::declared::{Declared, Getter};
use super::{FileList, InputFile, Param, Value};
use crate::sorting::StableSort;

/// The parameters that a cell uses, defaults included.
///
/// | declared as | read with |
/// |---|---|
/// | `Kind::Bool` | [`flag`](Self::flag) |
/// | `Kind::Int` | [`count`](Self::count), or [`number`](Self::number) if it can be negative |
/// | `Kind::Float` | [`number`](Self::number) |
/// | `Kind::Choice`, `Kind::Text` | [`text`](Self::text) |
/// | `Kind::IntOr`, `Kind::FloatOr` | `count` or `number` for the number, `text` for the word |
/// | `Kind::File` | [`bytes`](Self::bytes) |
/// | `Kind::Instances` | [`Instance::from_files`](super::Instance::from_files) |
///
/// A getter returns `None` where the cell has no value: there is no default and the experiment
/// gives none, or the parameter's condition does not hold.
///
/// # Mistakes
///
/// A getter does not return if its key is a misspelling of a declared one, or if it does not suit
/// the declared kind. The run then ends with an error that names the line of code and the fix. Any
/// other undeclared key has no value, and gets a warning unless another solver of the problem
/// declares it. Parameters that are made by hand, with [`Params::with`], have no
/// declarations and are not checked.
#[derive(Clone, Debug, Default)]
pub struct Params {
    values: Vec<(&'static str, Value)>,
    declared: Option<Arc<Declared>>,
}

impl Params {
    /// These parameters and one more, for calling a problem outside an experiment.
    #[must_use]
    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        self.values.insert(0, (key, value.into()));
        self
    }

    /// Those of `declared` that apply, each with its value here or else its default.
    pub(crate) fn with_defaults(&self, declared: &[Param]) -> Self {
        let mut all = Self::default();
        for param in declared {
            if all.get(param.name).is_none() && param.applies(&all) {
                all.values.extend(
                    self.get(param.name)
                        .or(param.default.as_ref())
                        .map(|value| (param.name, value.clone())),
                );
            }
        }
        all
    }

    pub(crate) fn replace(&mut self, key: &str, value: Value) {
        for (_, own) in self.values.iter_mut().filter(|(name, _)| *name == key) {
            *own = value.clone();
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.values.retain(|(name, _)| *name != key);
    }

    pub(crate) fn set(&mut self, key: &'static str, value: Value) {
        self.values.push((key, value));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.values.iter().map(|(key, value)| (*key, value))
    }

    /// Unlike the getters, it takes any key.
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.values.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The same values, with getters that hold each key against `declared`.
    pub(crate) fn checked_against(&self, declared: &Arc<Declared>) -> Self {
        declared.check_itself();
        Self { values: self.values.clone(), declared: Some(declared.clone()) }
    }

    /// What `pick` makes of the value of `key`. Only a miss costs a look at the declarations.
    #[track_caller]
    fn read<'p, T>(
        &'p self,
        getter: Getter,
        key: &str,
        pick: impl FnOnce(&'p Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.get(key);
        let picked = value.and_then(pick);
        if let (None, Some(declared)) = (&picked, &self.declared) {
            declared.check_miss(getter, key, value, Location::caller());
        }
        picked
    }

    /// Whether `key` is present and true.
    #[track_caller]
    pub fn flag(&self, key: &str) -> bool {
        let flag = self.read(Getter::Flag, key, |value| match value {
            Value::Bool(flag) => Some(*flag),
            _ => None,
        });
        flag == Some(true)
    }

    /// The value of a whole-number parameter that cannot be negative.
    #[track_caller]
    pub fn count(&self, key: &str) -> Option<u64> {
        self.read(Getter::Count, key, |value| match value {
            Value::Int(number) => u64::try_from(*number).ok(),
            _ => None,
        })
    }

    /// The value of a numeric parameter.
    #[track_caller]
    pub fn number(&self, key: &str) -> Option<f64> {
        self.read(Getter::Number, key, Value::number)
    }

    /// The value of a text or choice parameter.
    #[track_caller]
    pub fn text(&self, key: &str) -> Option<&str> {
        self.read(Getter::Text, key, |value| match value {
            Value::Text(text) => Some(&**text),
            _ => None,
        })
    }

    /// The entries of a [`Kind::Table`](super::Kind), sorted by name.
    pub(crate) fn entries(&self, key: &str) -> Vec<(String, Value)> {
        let entry = |(name, value): (&str, &Value)| {
            Some((name.strip_prefix(key)?.strip_prefix('.')?.to_owned(), value.clone()))
        };
        let mut entries: Vec<_> = self.iter().filter_map(entry).collect();
        entries.stable_sort_by(|a, b| a.0.cmp(&b.0));
        entries
    }

    /// The same, with each value as a program gets it.
    pub(crate) fn table(&self, key: &str) -> Vec<(String, String)> {
        self.entries(key).into_iter().map(|(name, value)| (name, value.spelt())).collect()
    }

    #[track_caller]
    pub(crate) fn file_list(&self, key: &str) -> Option<&Arc<FileList>> {
        self.read(Getter::Files, key, |value| match value {
            Value::Files(list) => Some(list),
            _ => None,
        })
    }

    #[track_caller]
    pub(crate) fn files(&self, key: &str) -> &[Arc<InputFile>] {
        self.file_list(key).map_or(&[], |list| &list.files)
    }

    /// The content of a file parameter.
    #[track_caller]
    pub fn bytes(&self, key: &str) -> Option<&[u8]> {
        self.file(key).map(|file| &file.bytes[..])
    }

    #[track_caller]
    pub(crate) fn file(&self, key: &str) -> Option<&InputFile> {
        self.read(Getter::Bytes, key, |value| match value {
            Value::File(file) => Some(&**file),
            _ => None,
        })
    }
}

/// Why a cell's parameters cannot work. The error shown points at the line of `key`.
#[derive(Debug)]
pub struct Invalid {
    pub(crate) key: &'static str,
    pub(crate) message: String,
}

impl Invalid {
    /// `message` says what is wrong, then `; `, then how to fix it.
    pub fn new(key: &'static str, message: impl Into<String>) -> Self {
        Self { key, message: message.into() }
    }
}
