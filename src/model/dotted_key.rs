//! Splits the key of a parameter into its table and its name.
//!
//! Parameters are kept in one flat list. A key from a nested table of the experiment file has that
//! table's name before it, as in `budget.seconds` or `params.rate`.

/// A key's table, with its name inside that table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamKey<'a> {
    /// A key directly in a `[[problem]]` or `[[solver]]` table.
    Plain(&'a str),
    /// A key in `budget`.
    Budget(&'a str),
    /// A key in `params`, the table that is passed on to a command or a Python function.
    Program(&'a str),
    /// A key in any other table, such as `env`. This name still includes the table's name.
    OtherEntry(&'a str),
}

impl<'a> ParamKey<'a> {
    pub fn of(key: &'a str) -> Self {
        match key.split_once('.') {
            None => Self::Plain(key),
            Some(("budget", name)) => Self::Budget(name),
            Some(("params", name)) => Self::Program(name),
            Some(_) => Self::OtherEntry(key),
        }
    }

    /// The name that the label of a configuration shows, such as `rate` in `mine[rate=0.1]`.
    pub fn name(self) -> &'a str {
        match self {
            Self::Plain(name)
            | Self::Budget(name)
            | Self::Program(name)
            | Self::OtherEntry(name) => name,
        }
    }

    pub fn is_of_budget(self) -> bool {
        matches!(self, Self::Budget(_))
    }

    pub fn is_of_program(self) -> bool {
        matches!(self, Self::Program(_))
    }
}

#[test]
fn only_the_first_dot_parts_a_key() {
    assert_eq!(ParamKey::of("budget"), ParamKey::Plain("budget"));
    assert_eq!(ParamKey::of("budget.seconds"), ParamKey::Budget("seconds"));
    assert_eq!(ParamKey::of("params.budget.seconds"), ParamKey::Program("budget.seconds"));
    assert_eq!(ParamKey::of("env.params.rate"), ParamKey::OtherEntry("env.params.rate"));
}
