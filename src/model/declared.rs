//! Holds the keys that Rust code reads from [`Params`](super::Params) against those that it
//! declares, so that a slip there is no silent default.
//!
//! A getter returns an `Option` and so has no room for an error. A [`Misreading`] therefore
//! unwinds, as a panic does but without the panic hook, and [`Misreading::caught`] makes it an
//! error. That also gets ahead of an `unwrap` of the missing value, which would say far less.
//!
//! Code that two solvers share may ask for a key that only one of them has. Any other key that is
//! like no declared one gets a warning, since a released program may read it on purpose.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::{Arc, PoisonError, RwLock};

use super::{Kind, Param, Value};
use crate::error::{Error, Result};
use crate::text::{listed, warn};

/// The ways to read a parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Getter {
    Flag,
    Count,
    Number,
    Text,
    Bytes,
    Files,
}

impl Getter {
    /// Those that can have a value for a parameter of `kind`.
    fn suiting(kind: &Kind) -> &'static [Self] {
        match kind {
            Kind::Bool => &[Self::Flag],
            Kind::Int(..) => &[Self::Count, Self::Number],
            Kind::IntOr(..) => &[Self::Count, Self::Number, Self::Text],
            Kind::Float(..) => &[Self::Number],
            Kind::FloatOr(..) => &[Self::Number, Self::Text],
            Kind::Choice(_) | Kind::Text | Kind::Names => &[Self::Text],
            Kind::File => &[Self::Bytes],
            Kind::Instances(_) | Kind::Files => &[Self::Files],
            Kind::Table => &[Self::Flag, Self::Count, Self::Number, Self::Text],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Flag => "`flag`",
            Self::Count => "`count`",
            Self::Number => "`number`",
            Self::Text => "`text`",
            Self::Bytes => "`bytes`",
            Self::Files => "`Instance::from_files`",
        }
    }
}

/// A mistake in how a problem or a solver reads its parameters. It ends the whole run, as every
/// trial would be stored under parameters that it did not have.
pub struct Misreading(String);

impl Misreading {
    fn raise(self) -> ! {
        if cfg!(panic = "unwind") {
            panic::resume_unwind(Box::new(self));
        }
        panic!("{}", self.0);
    }

    /// The result of `work`, or the misreading that broke it off. Any panic passes through.
    pub fn caught<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
        panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
            match payload.downcast::<Self>() {
                Ok(misreading) => Err(Error::from(*misreading)),
                Err(other) => panic::resume_unwind(other),
            }
        })
    }
}

impl From<Misreading> for Error {
    fn from(misreading: Misreading) -> Self {
        Self::Input(misreading.0)
    }
}

/// The keys that the solvers of one problem declare between them. Code that they share may ask
/// for any of these, so none is taken for a misspelling.
#[derive(Clone, Debug, Default)]
pub struct KnownKeys(Arc<RwLock<BTreeSet<&'static str>>>);

impl KnownKeys {
    fn add(&self, params: &[Param]) {
        let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
        keys.extend(params.iter().map(|param| param.name));
    }

    fn has(&self, key: &str) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).contains(key)
    }
}

/// All that one problem or one solver declares, also what applies to none of its cells.
#[derive(Debug)]
pub struct Declared {
    /// Such as "the solver `ga`".
    owner: String,
    params: Vec<Param>,
    /// The names in [`Param::default_for`] that the solver does not have.
    stray_defaults: Vec<&'static str>,
    /// The keys on which conditions wait, but which are not declared.
    stray_conditions: Vec<&'static str>,
    known: KnownKeys,
    /// The keys of which the user has been warned.
    warned: RwLock<Vec<String>>,
}

impl Declared {
    /// The declared keys are added to `known`.
    pub fn new(owner: String, declarations: &[Param], known: KnownKeys) -> Self {
        let (strays, params): (Vec<Param>, Vec<Param>) =
            declarations.iter().cloned().partition(Param::is_stray_default);
        let is_unknown = |key: &&str| params.iter().all(|param| param.name != *key);
        let stray_conditions =
            params.iter().flat_map(Param::condition_keys).filter(is_unknown).collect();
        let stray_defaults = strays.iter().map(|stray| stray.name).collect();
        known.add(&params);
        Self { owner, params, stray_defaults, stray_conditions, known, warned: RwLock::default() }
    }

    /// Objects to misspelt keys in the declarations themselves.
    pub fn check_itself(&self) {
        for key in &self.stray_defaults {
            self.undeclared(key, || format!("`Param::default_for` names `{key}`"));
        }
        // A condition on an unlike key is how the GA offers what only some problems have.
        for key in self.stray_conditions.iter().filter(|key| self.meant_by(key).is_some()) {
            self.undeclared(key, || format!("the condition of a parameter names `{key}`"));
        }
    }

    /// For when `getter` has nothing for `key`, whose value in the cell is `value`. It returns if
    /// that is as it should be.
    #[cold]
    pub fn check_miss(&self, getter: Getter, key: &str, value: Option<&Value>, at: &Location<'_>) {
        let kinds = || self.params.iter().filter(|own| own.name == key).map(|own| &own.kind);
        let reading = || format!("{}:{} reads `{key}`", at.file(), at.line());
        let Some(first_kind) = kinds().next() else { return self.undeclared(key, reading) };
        let owner = &self.owner;
        if !kinds().any(|kind| Getter::suiting(kind).contains(&getter)) {
            let suiting = Getter::suiting(first_kind).iter().map(|own| own.name().to_owned());
            Misreading(format!(
                "{} with {}, but {owner} declares it as {}; read it with {}",
                reading(),
                getter.name(),
                first_kind.describe(),
                listed(&Vec::from_iter(suiting), "or"),
            ))
            .raise();
        }
        match value {
            Some(Value::Int(number)) if getter == Getter::Count => self.warn_once(key, || {
                let advice = "read it with `number`, or declare a range from 0";
                format!("{} with `count`, which has nothing for {number}; {advice}", reading())
            }),
            // An experiment's values are checked against the kind, so this is a default.
            Some(value) if !kinds().any(|kind| explains_miss(kind, getter, value)) => {
                Misreading(format!(
                    "{}, whose default in {owner} is of another type than its kind; give it {}",
                    reading(),
                    first_kind.describe(),
                ))
                .raise()
            }
            _ => {}
        }
    }

    /// `mention` says who has named `key`.
    fn undeclared(&self, key: &str, mention: impl Fn() -> String) {
        if self.known.has(key) {
            return;
        }
        let finding = || format!("{}, which {} does not declare", mention(), self.owner);
        self.warn_once(key, || {
            if let Some(meant) = self.meant_by(key) {
                Misreading(format!("{}; did you mean `{meant}`?", finding())).raise();
            }
            let names: BTreeSet<&str> = self.params.iter().map(|param| param.name).collect();
            let names = Vec::from_iter(names);
            let declared = if names.is_empty() { "nothing".to_owned() } else { names.join(", ") };
            format!("{}, so it has no value; it declares: {declared}", finding())
        });
    }

    /// The declared key of which `key` is a misspelling.
    fn meant_by(&self, key: &str) -> Option<&'static str> {
        let names = self.params.iter().map(|param| param.name);
        names.filter(|name| is_misspelling(key, name)).min_by_key(|name| slips(key, name))
    }

    fn warn_once(&self, key: &str, message: impl FnOnce() -> String) {
        let is_among = |warned: &[String]| warned.iter().any(|own| own == key);
        if is_among(&self.warned.read().unwrap_or_else(PoisonError::into_inner)) {
            return;
        }
        let message = message();
        let mut warned = self.warned.write().unwrap_or_else(PoisonError::into_inner);
        if !is_among(&warned) {
            warned.push(key.to_owned());
            warn(&message);
        }
    }

    #[cfg(test)]
    pub fn warned(&self) -> Vec<String> {
        self.warned.read().unwrap().clone()
    }
}

/// Whether a parameter of `kind` can rightly have a `value` that `getter` does not read.
fn explains_miss(kind: &Kind, getter: Getter, value: &Value) -> bool {
    let is_number_or_word = matches!(kind, Kind::IntOr(..) | Kind::FloatOr(..));
    let is_the_other = (getter == Getter::Text) != matches!(value, Value::Text(_));
    is_number_or_word && is_the_other || kind.accept(value).as_ref() == Ok(value)
}

/// The letters that are added, dropped, changed or exchanged. Case and `_` do not count.
fn slips(key: &str, name: &str) -> usize {
    let plain = |word: &str| word.to_lowercase().replace(['_', '-', ' '], "");
    strsim::osa_distance(&plain(key), &plain(name))
}

/// Stricter than the advice on an experiment's keys, since a wrong guess stops a sound program.
fn is_misspelling(key: &str, name: &str) -> bool {
    let without_digits = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "");
    let is_numbered_alike = without_digits(key) == without_digits(name);
    let allowed = match key.len().max(name.len()) {
        0..4 => 0,
        4..10 => 1,
        _ => 2,
    };
    let is_opposite = key.replace("min", "max") == name.replace("min", "max");
    !is_numbered_alike && !is_opposite && slips(key, name) <= allowed
}

#[cfg(test)]
mod tests {
    use super::is_misspelling;

    #[test]
    fn a_slip_is_told_from_a_related_name() {
        let slips = [
            ("itmes", "items"),
            ("item", "items"),
            ("N", "n"),
            ("step-size", "step_size"),
            ("tempratur", "temperature"),
        ];
        let relatives = [
            ("x", "y"),
            ("alpha1", "alpha2"),
            ("min_restarts", "max_restarts"),
            ("crossover", "crossover_rate"),
        ];
        for (key, name) in slips {
            assert!(is_misspelling(key, name), "{key}");
        }
        for (key, name) in relatives {
            assert!(!is_misspelling(key, name), "{key}");
        }
    }
}
