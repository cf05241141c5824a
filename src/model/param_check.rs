//! Checks that a problem or a solver in Rust reads only the parameters that it declares, and with
//! the right getter. Otherwise a misspelt key would silently have no value, and trials would be
//! stored under parameters that they did not use.
//!
//! The public getters of [`Params`](super::Params) return an `Option`, which has no room for an
//! error. So a getter that finds no value asks [`DeclaredParams`] whether that is a mistake, notes
//! it in a [`FirstParamMistake`], and returns `None`. The planner looks there after it has built
//! problems and solvers, and the runner looks there after each trial.

use std::collections::BTreeSet;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::{Kind, Param, Value};
use crate::error::{Error, Result};
use crate::text::listed;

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
    /// Returns the getters that can read a parameter of `kind`.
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

/// The message about the first mistake in reading a parameter, once there has been one.
///
/// All problems and solvers of one planned experiment share one of these, through its clones.
#[derive(Clone, Debug, Default)]
pub struct FirstParamMistake(Arc<OnceLock<String>>);

impl FirstParamMistake {
    /// Keeps the message that `find` returns, if any, unless a mistake has been noted before.
    pub(super) fn note(&self, find: impl FnOnce() -> Option<String>) {
        if self.0.get().is_none()
            && let Some(message) = find()
        {
            self.0.get_or_init(|| message);
        }
    }

    /// Fails if a mistake has been noted. Without one, this costs a single atomic load.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.0.get().map_or(Ok(()), |message| Err(Error::Input(message.clone())))
    }

    /// Runs `work`, and then fails if a mistake has been noted.
    ///
    /// The mistake is also reported if `work` panics, since the likely cause is an `unwrap` of the
    /// getter's `None`. Without a mistake, the panic goes on.
    pub fn check_after<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        self.check()?;
        Ok(result.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }
}

/// The keys that any solver of one problem declares. Code that the solvers share may ask for each
/// of them. Clones share the set, so that a solver also knows those that are registered after it.
#[derive(Clone, Debug, Default)]
pub struct SharedKeys(Arc<RwLock<BTreeSet<&'static str>>>);

impl SharedKeys {
    fn add(&self, params: &[Param]) {
        let mut keys = self.0.write().unwrap_or_else(PoisonError::into_inner);
        keys.extend(params.iter().map(|param| param.name));
    }

    fn has(&self, key: &str) -> bool {
        self.0.read().unwrap_or_else(PoisonError::into_inner).contains(key)
    }
}

/// All parameters that one problem or solver declares, including those that can never apply.
#[derive(Debug)]
pub struct DeclaredParams {
    /// Names the problem or solver in messages, as in "the solver `ga`".
    owner: String,
    params: Vec<Param>,
    /// The keys for which [`Param::default_for`] gives a default, but which the solver lacks.
    stray_defaults: Vec<&'static str>,
    shared_keys: SharedKeys,
}

impl DeclaredParams {
    /// Collects the `declarations` of `owner`, and adds their keys to `shared_keys`.
    pub fn new(owner: String, declarations: &[Param], shared_keys: SharedKeys) -> Self {
        let (strays, params): (Vec<Param>, Vec<Param>) =
            declarations.iter().cloned().partition(Param::is_stray_default);
        let stray_defaults = strays.iter().map(|stray| stray.name).collect();
        shared_keys.add(&params);
        Self { owner, params, stray_defaults, shared_keys }
    }

    /// Returns a message if [`Param::default_for`] names a key that no solver of the problem has.
    pub fn mistake_in_defaults(&self) -> Option<String> {
        let key = self.stray_defaults.iter().find(|key| !self.shared_keys.has(key))?;
        let owner = &self.owner;
        Some(self.with_declared_keys(&format!(
            "`Param::default_for` names `{key}`, which {owner} does not declare"
        )))
    }

    /// Explains why `getter` found nothing for `key`, if the reason is a mistake in the code at
    /// `caller` or in a declaration. `value` is the value that `key` has, if any.
    #[cold]
    pub(super) fn mistake_in_read(
        &self,
        getter: Getter,
        key: &str,
        value: Option<&Value>,
        caller: &Location<'_>,
    ) -> Option<String> {
        let owner = &self.owner;
        // A key may be declared several times, under different conditions.
        let kinds =
            || self.params.iter().filter(|param| param.name == key).map(|param| &param.kind);
        let mistake = match (kinds().next(), value) {
            (None, _) if self.shared_keys.has(key) => return None,
            (None, _) => format!(", which {owner} does not declare"),
            (Some(kind), _) if !kinds().any(|kind| Getter::suiting(kind).contains(&getter)) => {
                let suiting = Getter::suiting(kind).iter().map(|getter| getter.name().to_owned());
                format!(
                    " with {}, but {owner} declares it as {}; read it with {}",
                    getter.name(),
                    kind.describe(),
                    listed(&Vec::from_iter(suiting), "or"),
                )
            }
            (_, Some(Value::Int(negative))) if getter == Getter::Count => format!(
                " with `count`, which cannot return {negative}; read it with `number`, or declare \
                 a range from 0"
            ),
            // An experiment's values are checked against the kind, so this value is a default.
            (Some(kind), Some(value))
                if !kinds().any(|kind| explains_miss(kind, getter, value)) =>
            {
                format!(
                    ", whose default in {owner} is of another type than its kind; give it {}",
                    kind.describe(),
                )
            }
            _ => return None,
        };
        let (file, line) = (caller.file(), caller.line());
        Some(self.with_declared_keys(&format!("{file}:{line} reads `{key}`{mistake}")))
    }

    /// Appends the list of the declared keys to `message`.
    fn with_declared_keys(&self, message: &str) -> String {
        let keys: BTreeSet<&str> = self.params.iter().map(|param| param.name).collect();
        let keys = if keys.is_empty() { vec!["none"] } else { Vec::from_iter(keys) };
        format!("{message} (declared keys: {})", keys.join(", "))
    }
}

/// Whether a parameter of `kind` can rightly have a `value` that `getter` does not read.
fn explains_miss(kind: &Kind, getter: Getter, value: &Value) -> bool {
    // Such a parameter is read with two getters, of which one always finds nothing.
    let is_number_or_word = matches!(kind, Kind::IntOr(..) | Kind::FloatOr(..));
    let getter_wants_other_form = (getter == Getter::Text) != matches!(value, Value::Text(_));
    // Otherwise the value must be one that the kind accepts unchanged, and so of the right type.
    (is_number_or_word && getter_wants_other_form) || kind.accept(value).as_ref() == Ok(value)
}
