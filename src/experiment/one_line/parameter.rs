//! Reads a parameter of a command line, such as `lr=0.1,0.01`, as a key of an experiment file.

use toml_edit::{Array, InlineTable, Value};

pub struct Parameter {
    pub name: String,
    /// One value, or an array or a range of them.
    pub values: Value,
}

impl Parameter {
    /// Returns the name and the rest, if `word` has the form `NAME=...`.
    pub fn split(word: &str) -> Option<(&str, &str)> {
        let (name, values) = word.split_once('=')?;
        let is_name = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        is_name.then_some((name, values))
    }

    /// `text` is what follows the `=`.
    pub fn parse(name: &str, text: &str) -> Result<Self, String> {
        let word = format!("{name}={text}");
        let whole_numbers = text.split_once("..").and_then(|(from, to)| {
            Some([("from", from.parse::<i64>().ok()?), ("to", to.parse().ok()?), ("step", 1)])
        });
        let items = Vec::from_iter(text.split(',').map(str::trim));
        let values = if let Some(range) = whole_numbers {
            InlineTable::from_iter(range).into()
        } else if text.starts_with(['[', '{']) {
            text.parse().map_err(|error: toml_edit::TomlError| {
                let why = error.message().trim();
                format!("`{word}` is not valid TOML ({why}); inside brackets, put text in quotes")
            })?
        } else if items.contains(&"") {
            return Err(format!("`{word}` has an empty value; write {name}=A,B without spaces"));
        } else {
            let typed: Option<Vec<Value>> =
                items.iter().map(|item| number_or_truth(item)).collect();
            one_or_several(typed.unwrap_or_else(|| items.into_iter().map(Value::from).collect()))
        };
        Ok(Self { name: name.to_owned(), values })
    }
}

/// A single value stays out of the labels.
pub fn one_or_several(mut values: Vec<Value>) -> Value {
    if values.len() == 1 { values.remove(0) } else { Array::from_iter(values).into() }
}

/// Returns `None` for text, and for a number that would reach the command in another spelling, as
/// the version `3.10` would. Only `1e-3` may arrive as `0.001`.
fn number_or_truth(text: &str) -> Option<Value> {
    let value: Value = text.parse().ok()?;
    let keeps_spelling = match &value {
        Value::Boolean(_) => true,
        Value::Integer(number) => number.value().to_string() == text,
        Value::Float(number) if number.value().is_finite() => {
            text.contains(['e', 'E'])
                || format!("{:?}", number.value()) == text
                || number.value().to_string() == text
        }
        _ => false,
    };
    keeps_spelling.then_some(value)
}

#[cfg(test)]
mod tests {
    use super::Parameter;

    #[test]
    fn values_are_numbers_only_if_they_reach_the_command_as_they_were_typed() {
        let cases = [
            ("lr=0.1,1e-3,1.0,2", "[0.1, 1e-3, 1.0, 2]"),
            ("python=3.9,3.10", r#"["3.9", "3.10"]"#),
            ("id=007", r#""007""#),
            ("opt.on=true,false", "[true, false]"),
            ("n=1..4", "{ from = 1, to = 4, step = 1 }"),
            ("x=['a,b', 1]", "['a,b', 1]"),
            ("x=nan,2024-01-01", r#"["nan", "2024-01-01"]"#),
        ];
        for (word, expected) in cases {
            let (name, text) = Parameter::split(word).unwrap();
            assert_eq!(Parameter::parse(name, text).unwrap().values.to_string(), expected);
        }
        assert!(Parameter::parse("lr", "0.1,").is_err());
    }
}
