//! Declares the parameters of problems and solvers: a [`Param`] has a name, a kind, a default, and
//! conditions under which it applies.
//!
//! The planner validates an experiment against these declarations and fills in their defaults, and
//! `trialgrid list` prints them. A trial's id is a hash of its parameters' values, so a declaration
//! also says whether its value enters the id, and what a change means for stored trials.

use super::{Kind, Value};

/// A parameter of a problem or a solver.
#[derive(Clone, Debug)]
pub struct Param {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) help: &'static str,
    role: DeclarationRole,
    pub(crate) default: Option<Value>,
    /// The value at which the parameter stays out of ids. See [`Param::added_with`].
    value_outside_id: Option<Value>,
    /// The parameter applies only where all of these hold.
    pub(crate) conditions: Vec<ParamCondition>,
    /// What a change of the value means for stored trials.
    pub(crate) impact: Impact,
    /// Whether the parameter is left out of ids, because it has no bearing on any result.
    pub(crate) is_outside_id: bool,
    /// Whether the parameter also has no column in the result files.
    pub(crate) is_outside_results: bool,
    /// See [`Param::in_place_of_general`].
    replaces_general: bool,
}

/// Whether a [`Param`] declares a parameter, or only gives a default for another declaration.
#[derive(Clone, Copy, Debug, PartialEq)]
enum DeclarationRole {
    Parameter,
    /// Made by [`Param::default_for`].
    Default,
    /// Made by [`Param::default_for`], for a parameter that the solver has turned out not to have.
    StrayDefault,
}

/// What a change to an experiment, such as a new value of a parameter, means for stored trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Impact {
    /// The change cannot alter what a solver does, so the stored trials are reused.
    Harmless,
    /// Only the user can tell whether the stored trials still hold, and keeps them with `--keep`.
    Unknown,
    /// The stored trials measured something else, and cannot be reused.
    Decisive,
}

/// Holds when `key` has one of `values`, or has any value if `values` is empty. `negated` inverts
/// it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ParamCondition {
    key: &'static str,
    values: &'static [&'static str],
    negated: bool,
}

impl ParamCondition {
    /// `value` is the value of `self.key`, if that has one.
    fn holds(&self, value: Option<&Value>) -> bool {
        let is_listed = |value: &Value| self.values.contains(&value.to_string().as_str());
        let met = value.is_some_and(|value| self.values.is_empty() || is_listed(value));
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
            role: DeclarationRole::Parameter,
            default: None,
            value_outside_id: None,
            conditions,
            impact,
            is_outside_id: false,
            is_outside_results: false,
            replaces_general: false,
        }
    }

    pub(crate) fn impact(self, impact: Impact) -> Self {
        Self { impact, ..self }
    }

    /// Leaves the parameter out of ids.
    pub(crate) fn outside_id(self) -> Self {
        Self { is_outside_id: true, impact: Impact::Harmless, ..self }
    }

    /// Leaves the parameter out of ids and out of the result files.
    pub(crate) fn outside_results(self) -> Self {
        Self { is_outside_results: true, ..self.outside_id() }
    }

    /// Makes a problem's declaration take the place of the solver's declaration of the same name.
    #[doc(hidden)]
    #[must_use]
    pub fn in_place_of_general(self) -> Self {
        Self { replaces_general: true, ..self }
    }

    /// Declares the flag `record`, which makes a built-in solver record curves about its search.
    /// `help` names the curves.
    pub(crate) fn record(help: &'static str) -> Self {
        Self::new("record", Kind::Bool, help).outside_results()
    }

    /// A problem's own default for a parameter that the solver declares.
    pub fn default_for(name: &'static str, value: impl Into<Value>) -> Self {
        let param = Self::new(name, Kind::Text, "a default for another declaration");
        Self { role: DeclarationRole::Default, ..param.default(value) }
    }

    /// Sets the value that is used where an experiment gives none.
    #[must_use]
    pub fn default(mut self, value: impl Into<Value>) -> Self {
        self.default = Some(value.into());
        self
    }

    /// Declares a parameter that a solver gains after results were stored. `value` is the default,
    /// and must make the solver behave as it did before. At that value the parameter stays out of a
    /// trial's id, so the stored trials are reused.
    #[must_use]
    pub fn added_with(mut self, value: impl Into<Value>) -> Self {
        self.value_outside_id = Some(value.into());
        self.default.clone_from(&self.value_outside_id);
        self
    }

    /// Makes `false` give the same ids as no value, for a flag without a default.
    pub(crate) fn off_unless_set(mut self) -> Self {
        self.value_outside_id = Some(false.into());
        self
    }

    /// Whether the parameter is part of a trial's id when it has `value`.
    pub(crate) fn enters_id(&self, value: &Value) -> bool {
        // As text, which is what an id is made from: 1 and 1.0 are one value.
        let differs = |outside: &Value| outside.to_string() != value.to_string();
        !self.is_outside_id && self.value_outside_id.as_ref().is_none_or(differs)
    }

    /// Uses the parameter only where `key`, declared earlier, has one of `values` (any, if empty).
    /// A name may be declared several times; the first declaration that applies counts.
    pub fn when(mut self, key: &'static str, values: &'static [&'static str]) -> Self {
        self.conditions.push(ParamCondition { key, values, negated: false });
        self
    }

    /// Uses the parameter only where `key`, declared earlier, has no value.
    pub fn without(mut self, key: &'static str) -> Self {
        self.conditions.push(ParamCondition { key, values: &[], negated: true });
        self
    }

    /// Uses the parameter only where `key`, declared earlier, has none of `values`.
    pub fn unless(mut self, key: &'static str, values: &'static [&'static str]) -> Self {
        self.conditions.push(ParamCondition { key, values, negated: true });
        self
    }

    /// Declares `key`, an entry that the user wrote in a [`Kind::Table`]. The name is leaked to
    /// make it `'static`, which is harmless as there are few such names.
    pub(crate) fn entry(key: &str) -> Self {
        Self::new(key.to_owned().leak(), Kind::Table, "an entry of a table")
    }

    /// Whether a condition depends on which value `key` has, and not merely on whether it has one.
    pub(crate) fn looks_at(&self, key: &str) -> bool {
        self.conditions.iter().any(|condition| condition.key == key && !condition.values.is_empty())
    }

    pub(super) fn is_stray_default(&self) -> bool {
        self.role == DeclarationRole::StrayDefault
    }

    /// Whether all conditions hold, where `value_of` gives the value of each key.
    pub(super) fn applies_with<'v>(&self, value_of: impl Fn(&str) -> Option<&'v Value>) -> bool {
        self.conditions.iter().all(|condition| condition.holds(value_of(condition.key)))
    }

    /// Drops the declarations that can never apply: those that wait for a key that is not
    /// declared, and those that an earlier one always overrides.
    pub(crate) fn reachable(declared: Vec<Self>) -> Vec<Self> {
        let mut kept: Vec<Self> = Vec::new();
        for mut param in declared.into_iter().filter(|param| !param.is_stray_default()) {
            let is_declared = |key: &str| kept.iter().any(|earlier| earlier.name == key);
            // A key that is not declared never has a value, so a negated condition on it always
            // holds.
            param.conditions.retain(|condition| !condition.negated || is_declared(condition.key));
            let overrides = |earlier: &Self| {
                earlier.name == param.name
                    && earlier.conditions.iter().all(|held| param.conditions.contains(held))
            };
            if param.conditions.iter().all(|c| is_declared(c.key)) && !kept.iter().any(overrides) {
                kept.push(param);
            }
        }
        kept
    }

    /// Makes a solver's parameter list from the declarations that are `specific` to a problem and
    /// the solver's `general` ones. An entry of [`Param::default_for`] becomes a copy of the
    /// general declaration with another default.
    pub(crate) fn merge(specific: Vec<Self>, general: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let (defaults, mut merged): (Vec<_>, Vec<_>) =
            specific.into_iter().partition(|param| param.role == DeclarationRole::Default);
        // A problem may declare one of the solver's parameters anew, to allow further values.
        for param in general {
            let is_same = |other: &Self| other.name == param.name && other.replaces_general;
            let replacements: Vec<Self> = merged.extract_if(.., |other| is_same(other)).collect();
            if !replacements.is_empty() {
                merged.extend(replacements);
                continue;
            }
            for preferred in defaults.iter().filter(|preferred| preferred.name == param.name) {
                // The copy goes before the general declaration, as the first that applies counts.
                let mut copy = Self { default: preferred.default.clone(), ..param.clone() };
                copy.conditions.extend(preferred.conditions.iter().cloned());
                merged.push(copy);
            }
            merged.push(param);
        }
        // Defaults for keys that the solver lacks are kept, so that a misspelt one can be reported.
        let strays: Vec<Self> = defaults
            .into_iter()
            .filter(|default| merged.iter().all(|param| param.name != default.name))
            .map(|default| Self { role: DeclarationRole::StrayDefault, ..default })
            .collect();
        merged.extend(strays);
        merged
    }

    /// Describes the conditions in words, such as "with schedule = geometric". It leaves out those
    /// that the declaration `general` has too.
    pub(crate) fn scope(&self, general: Option<&Self>) -> String {
        let describe =
            |ParamCondition { key, values, negated }: &ParamCondition| match (values, negated) {
                ([], true) => format!("without {key}"),
                ([], false) => format!("with {key}"),
                (_, true) => format!("with {key} other than {}", values.join(" or ")),
                _ => format!("with {key} = {}", values.join(" or ")),
            };
        let is_specific = |condition: &&ParamCondition| {
            general.is_none_or(|general| !general.conditions.contains(condition))
        };
        self.conditions.iter().filter(is_specific).map(describe).collect::<Vec<_>>().join(", ")
    }
}
