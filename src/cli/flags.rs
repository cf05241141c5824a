//! Parsers for the values of flags.

use clap::builder::RangedI64ValueParser;

use crate::model::{Kind, Value};

/// A number that `kind` accepts.
pub fn number(kind: Kind) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.parse().map_err(|_| format!("write {}", kind.describe()))?;
        kind.accept(&Value::Float(number)).map(|_| number)
    }
}

pub fn positive() -> RangedI64ValueParser<u32> {
    clap::value_parser!(u32).range(1..)
}
