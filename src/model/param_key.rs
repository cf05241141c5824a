//! The keys of parameters. One that stands in a table has the table's name before it, as
//! `budget.seconds` or `params.rate`.

/// A key's table, with its name inside that table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ParamKey<'a> {
    /// Directly in a problem or a solver.
    Plain(&'a str),
    Budget(&'a str),
    /// In the `params` that a program is given.
    Program(&'a str),
    /// In another table, such as `env`. It keeps that table's name.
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

    /// As labels show it.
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
