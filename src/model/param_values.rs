//! The values of the parameters of one cell, that is, of one configuration of a problem or a
//! solver.
//!
//! The planner fills a [`Params`] from the experiment file and the declared defaults. The problem
//! or solver reads it with typed getters, and returns [`Invalid`] if the values cannot work.

use std::panic::Location;
use std::sync::Arc;

use super::param_check::{DeclaredParams, FirstParamMistake, Getter};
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
/// It is a mistake to read a key that is not declared, or to use a getter that does not suit the
/// declared kind. The getter returns `None`, and the run ends with an error that names the line of
/// code, the key and the declared keys. A trial that made such a mistake is not stored. A solver
/// may, however, ask for a key that another solver of the same problem declares. Parameters that
/// are made by hand, with [`Params::with`], have no declarations and are not checked.
#[derive(Clone, Debug, Default)]
pub struct Params {
    values: Vec<(&'static str, Value)>,
    /// The declarations that the getters check each key against, and where they note a mistake.
    check: Option<(Arc<DeclaredParams>, FirstParamMistake)>,
}

impl Params {
    /// Adds or overrides a value, for calling a problem outside an experiment.
    #[must_use]
    pub fn with(mut self, key: &'static str, value: impl Into<Value>) -> Self {
        // The first entry of a key is the one that is read.
        self.values.insert(0, (key, value.into()));
        self
    }

    /// Returns the parameters of `declared` that apply, each with its value in `self` or else its
    /// default.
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
        for (_, current) in self.values.iter_mut().filter(|(name, _)| *name == key) {
            *current = value.clone();
        }
    }

    pub(crate) fn remove(&mut self, key: &str) {
        self.values.retain(|(name, _)| *name != key);
    }

    /// Adds a value for `key`, which must not have one yet.
    pub(crate) fn set(&mut self, key: &'static str, value: Value) {
        self.values.push((key, value));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&'static str, &Value)> {
        self.values.iter().map(|(key, value)| (*key, value))
    }

    /// Returns the value of `key`, without checking that the key is declared.
    pub(crate) fn get(&self, key: &str) -> Option<&Value> {
        self.values.iter().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// Returns a copy whose getters check each key against `declared`, and note in `mistake` the
    /// first that is wrong.
    pub(crate) fn checked_against(
        &self,
        declared: &Arc<DeclaredParams>,
        mistake: &FirstParamMistake,
    ) -> Self {
        mistake.note(|| declared.mistake_in_defaults());
        Self { values: self.values.clone(), check: Some((declared.clone(), mistake.clone())) }
    }

    /// Returns a copy whose getters accept any key, for code that several tables share.
    pub(crate) fn unchecked(&self) -> Self {
        Self { values: self.values.clone(), check: None }
    }

    /// Converts the value of `key` with `convert`. The declarations are searched only if that gives
    /// nothing, so a successful read costs no check.
    #[track_caller]
    fn read<'p, T>(
        &'p self,
        getter: Getter,
        key: &str,
        convert: impl FnOnce(&'p Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.get(key);
        let converted = value.and_then(convert);
        if let (None, Some((declared, mistake))) = (&converted, &self.check) {
            let caller = Location::caller();
            mistake.note(|| declared.mistake_in_read(getter, key, value, caller));
        }
        converted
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

    /// Like [`Params::entries`], but with each value as the text that a program gets.
    pub(crate) fn table(&self, key: &str) -> Vec<(String, String)> {
        self.entries(key).into_iter().map(|(name, value)| (name, value.to_argument())).collect()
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

impl Param {
    /// Whether all conditions of this declaration hold in a cell with `params`.
    pub(crate) fn applies(&self, params: &Params) -> bool {
        self.applies_with(|key| params.get(key))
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
