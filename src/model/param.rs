//! Declarations of parameters: what validation, defaults and `trialgrid list` are made from.

use super::{Goal, Params, Value};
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
    /// Patterns of files, or folders, of which the files with these extensions count. They are
    /// read with [`Instance::from_files`](super::Instance::from_files). A list of them is no axis.
    Instances(&'static [&'static str]),
    /// Patterns of files that are digested but not read. A list of them is no axis.
    #[doc(hidden)]
    Files,
    /// Words. A list of them is no axis.
    #[doc(hidden)]
    Names,
    /// A table with keys of the user's choice; and each value in it.
    #[doc(hidden)]
    Table,
}

/// A parameter of a problem or a solver.
#[derive(Clone, Debug)]
pub struct Param {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) help: &'static str,
    purpose: Purpose,
    pub(crate) default: Option<Value>,
    /// See [`Param::added_with`].
    former: Option<Value>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) impact: Impact,
    /// It has no bearing on any result.
    pub(crate) is_outside_id: bool,
    /// Nor does it have a column.
    pub(crate) is_outside_results: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Purpose {
    Parameter,
    /// See [`Param::default_for`].
    Default,
    /// The same, where the solver has turned out to have no such parameter.
    StrayDefault,
}

/// What a change, as to a parameter's value, means for the trials from before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Impact {
    /// It cannot alter what a solver does, so they are reused.
    Harmless,
    /// Only the user can tell, and says so with `--keep`.
    Unknown,
    /// They are trials of something else.
    Decisive,
}

/// Holds when `key` has one of `values`; or any value, if none is listed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Condition {
    key: &'static str,
    values: &'static [&'static str],
    negated: bool,
}

impl Condition {
    fn holds(&self, params: &Params) -> bool {
        let listed = || {
            params
                .get(self.key)
                .is_some_and(|value| self.values.contains(&value.to_string().as_str()))
        };
        let met = if self.values.is_empty() { params.get(self.key).is_some() } else { listed() };
        met != self.negated
    }
}

impl Param {
    /// A parameter without a default. `help` is one line for `trialgrid list`.
    pub fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        let (conditions, impact) = (Vec::new(), Impact::Decisive);
        Self {
            name,
            kind,
            help,
            purpose: Purpose::Parameter,
            default: None,
            former: None,
            conditions,
            impact,
            is_outside_id: false,
            is_outside_results: false,
        }
    }

    /// The `target` that an experiment can give any problem.
    pub(crate) fn target() -> Self {
        let costs = Kind::FloatOr(f64::MIN, f64::MAX, Goal::BEST_KNOWN);
        Self::new("target", costs, "the cost that counts as solved")
    }

    pub(crate) fn impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }

    pub(crate) fn outside_id(self) -> Self {
        Self { is_outside_id: true, impact: Impact::Harmless, ..self }
    }

    /// For a key that is neither part of an id nor a column.
    pub(crate) fn outside_results(self) -> Self {
        Self { is_outside_results: true, ..self.outside_id() }
    }

    /// The `record` of a built-in solver. `help` names the curves.
    pub(crate) fn record(help: &'static str) -> Self {
        Self::new("record", Kind::Bool, help).outside_results()
    }

    /// A problem's own default for a parameter that the solver declares.
    pub fn default_for(name: &'static str, value: impl Into<Value>) -> Self {
        let param = Self::new(name, Kind::Text, "a default for another declaration");
        Self { purpose: Purpose::Default, ..param.default(value) }
    }

    /// The value where an experiment gives none.
    #[must_use]
    pub fn default(mut self, value: impl Into<Value>) -> Self {
        self.default = Some(value.into());
        self
    }

    /// For a parameter that a solver gains after results were stored: `value` is the default, and
    /// makes the solver behave as it did before. At that value the parameter stays out of a
    /// trial's id, so the stored trials are reused.
    #[must_use]
    pub fn added_with(mut self, value: impl Into<Value>) -> Self {
        self.former = Some(value.into());
        self.default.clone_from(&self.former);
        self
    }

    /// For a flag without a default, so that to write `false` is the same as to leave it out.
    pub(crate) fn off_unless_set(mut self) -> Self {
        self.former = Some(false.into());
        self
    }

    /// Whether the parameter is part of a trial's id when it has `value`.
    pub(crate) fn enters_id(&self, value: &Value) -> bool {
        // As text, which is what an id is made from: 1 and 1.0 are one value.
        let differs = |former: &Value| former.to_string() != value.to_string();
        !self.is_outside_id && self.former.as_ref().is_none_or(differs)
    }

    /// Uses the parameter only where `key`, declared earlier, has one of `values` (any, if empty).
    /// A name may be declared several times; the first declaration that applies counts.
    pub fn when(mut self, key: &'static str, values: &'static [&'static str]) -> Self {
        self.conditions.push(Condition { key, values, negated: false });
        self
    }

    /// Uses the parameter only where `key`, declared earlier, has no value.
    pub fn without(mut self, key: &'static str) -> Self {
        self.conditions.push(Condition { key, values: &[], negated: true });
        self
    }

    /// Uses the parameter only where `key`, declared earlier, has none of `values`.
    pub fn unless(mut self, key: &'static str, values: &'static [&'static str]) -> Self {
        self.conditions.push(Condition { key, values, negated: true });
        self
    }

    /// The declaration of `key` in a [`Kind::Table`]. The few such names live as long as the
    /// program.
    pub(crate) fn entry(key: &str) -> Self {
        Self::new(key.to_owned().leak(), Kind::Table, "an entry of a table")
    }

    /// Whether its use depends on which value `key` has.
    pub(crate) fn looks_at(&self, key: &str) -> bool {
        self.conditions.iter().any(|own| own.key == key && !own.values.is_empty())
    }

    /// The keys on which its use depends.
    pub(super) fn condition_keys(&self) -> impl Iterator<Item = &'static str> {
        self.conditions.iter().map(|condition| condition.key)
    }

    pub(super) fn is_stray_default(&self) -> bool {
        self.purpose == Purpose::StrayDefault
    }

    pub(crate) fn applies(&self, params: &Params) -> bool {
        self.conditions.iter().all(|condition| condition.holds(params))
    }

    /// Drops the declarations that can never apply: those that wait for a key that is not
    /// declared, and those that an earlier one always overrides.
    pub(crate) fn reachable(declared: Vec<Self>) -> Vec<Self> {
        let mut kept: Vec<Self> = Vec::new();
        for mut param in declared.into_iter().filter(|param| !param.is_stray_default()) {
            let known = |key: &str| kept.iter().any(|earlier| earlier.name == key);
            param.conditions.retain(|condition| !condition.negated || known(condition.key));
            let overrides = |earlier: &Self| {
                earlier.name == param.name
                    && earlier.conditions.iter().all(|held| param.conditions.contains(held))
            };
            if param.conditions.iter().all(|c| known(c.key)) && !kept.iter().any(overrides) {
                kept.push(param);
            }
        }
        kept
    }

    /// Makes a solver's parameter list from a problem's `own` declarations and the solver's
    /// `general` ones. An entry of [`Param::default_for`] becomes a copy of the general
    /// declaration with another default.
    pub(crate) fn merge(own: Vec<Self>, general: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (defaults, mut merged): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|param| param.purpose == Purpose::Default);
        for param in general {
            for preferred in defaults.iter().filter(|preferred| preferred.name == param.name) {
                let mut copy = Self { default: preferred.default.clone(), ..param.clone() };
                copy.conditions.extend(preferred.conditions.iter().cloned());
                merged.push(copy);
            }
            merged.push(param);
        }
        let strays: Vec<Self> = defaults
            .into_iter()
            .filter(|default| merged.iter().all(|param| param.name != default.name))
            .map(|default| Self { purpose: Purpose::StrayDefault, ..default })
            .collect();
        merged.extend(strays);
        merged
    }

    /// The conditions in words, but for those that `general` has too.
    pub(crate) fn scope(&self, general: Option<&Self>) -> String {
        let describe = |Condition { key, values, negated }: &Condition| match (values, negated) {
            ([], true) => format!("without {key}"),
            ([], false) => format!("with {key}"),
            (_, true) => format!("with {key} other than {}", values.join(" or ")),
            _ => format!("with {key} = {}", values.join(" or ")),
        };
        let own = |condition: &&Condition| {
            general.is_none_or(|general| !general.conditions.contains(condition))
        };
        self.conditions.iter().filter(own).map(describe).collect::<Vec<_>>().join(", ")
    }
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
            Self::Table => "a table such as { alpha = 0.5 }".to_owned(),
        }
    }

    /// The value in its canonical type, so that `1`, `1.0` and `1e0` name the same trial; or
    /// advice on what to write instead.
    pub(crate) fn accept(&self, value: &Value) -> Result<Value, String> {
        match (self, value) {
            (Self::Bool, Value::Bool(_))
            | (Self::Table, _)
            | (Self::Text | Self::File | Self::Files | Self::Names, Value::Text(_))
            | (Self::Instances(_), Value::Text(_)) => Ok(value.clone()),
            (_, Value::Pointed(number, _)) => self.accept(&Value::Float(*number)),
            (Self::Int(low, high), Value::Int(int)) if (low..=high).contains(&int) => {
                Ok(value.clone())
            }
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
