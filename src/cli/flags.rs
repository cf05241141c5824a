//! Parsers for numeric flags, which the commands give to clap as `value_parser`.

use clap::builder::RangedI64ValueParser;

use crate::model::{Kind, Value};

/// Returns a parser for a number within the range of `kind`. A flag thus takes the same values, and
/// gives the same errors, as a key of that kind in an experiment file.
pub fn number(kind: Kind) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().map_err(|_| format!("write {}", kind.describe()))?;
        kind.accept(&Value::Float(number)).map(|_| number)
    }
}

/// Returns a parser for a whole number of at least 1.
pub fn positive() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}
