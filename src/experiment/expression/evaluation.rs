//! Works out the value of an expression by the rules of R. Truth is 1 and falsehood 0. A parameter
//! without a value makes the result unknown, unless the rest of a `&` or a `|` decides it.

use super::Expression;
use crate::math::{exp, ln, log10, pow};
use crate::model::Value;

type OfOneNumber = fn(f64) -> f64;

const FUNCTIONS: [(&str, OfOneNumber); 11] = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("exp", exp),
    ("log", ln),
    ("log10", log10),
    ("round", f64::round_ties_even),
    ("floor", f64::floor),
    ("ceiling", f64::ceil),
    ("trunc", f64::trunc),
    ("as.integer", f64::trunc),
    ("as.numeric", std::convert::identity),
];

#[derive(Clone, PartialEq)]
pub enum Operand {
    Number(f64),
    Text(String),
}

impl Operand {
    /// A text that spells a number or a truth is that, since irace's choices are all texts.
    pub fn of_text(text: &str) -> Self {
        match (text.parse::<f64>(), text) {
            (Ok(number), _) if number.is_finite() => Self::Number(number),
            (_, "true" | "TRUE") => Self::Number(1.0),
            (_, "false" | "FALSE") => Self::Number(0.0),
            _ => Self::Text(text.to_owned()),
        }
    }

    pub fn of_value(value: &Value) -> Self {
        value.number().map_or_else(|| Self::of_text(&value.to_string()), Self::Number)
    }
}

/// Refuses a function that is unknown, or does not take `count` arguments.
pub fn check_call(name: &str, count: usize) -> Result<(), String> {
    let of_one = Vec::from_iter(FUNCTIONS.iter().map(|function| function.0).chain(["is.na"]));
    match name {
        "min" | "max" => Ok(()),
        "c" => Err("only `%in%` takes a `c(...)`".to_owned()),
        _ if of_one.contains(&name) && count == 1 => Ok(()),
        _ if of_one.contains(&name) => Err(format!("`{name}` takes one argument")),
        _ => Err(format!("`{name}` is none of the functions min, max, {}", of_one.join(", "))),
    }
}

/// Gives the value of the parameter with an index, or `None` if it has none.
type Values<'v> = &'v dyn Fn(usize) -> Option<Operand>;

impl Expression {
    /// Whether the expression is known to be true.
    pub fn holds(&self, values: Values<'_>) -> bool {
        self.truth(values) == Some(true)
    }

    /// Returns `None` if the value is unknown, or is a text.
    pub fn number(&self, values: Values<'_>) -> Option<f64> {
        if let Operand::Number(number) = self.value(values)? { Some(number) } else { None }
    }

    fn truth(&self, values: Values<'_>) -> Option<bool> {
        self.number(values).map(|number| number != 0.0)
    }

    fn value(&self, values: Values<'_>) -> Option<Operand> {
        match self {
            Self::Constant(constant) => Some(constant.clone()),
            Self::Parameter(index) => values(*index),
            Self::Call(name, arguments) => {
                call(name, arguments, values).filter(|number| !number.is_nan()).map(Operand::Number)
            }
        }
    }
}

fn call(name: &str, arguments: &[Expression], values: Values<'_>) -> Option<f64> {
    let operands = || arguments.iter().map(|argument| argument.value(values));
    // One true side decides a `|`, and one false side a `&`.
    let decided_by = |decisive: bool| {
        let sides = [arguments[0].truth(values), arguments[1].truth(values)];
        if sides.contains(&Some(decisive)) { Some(decisive) } else { sides[0].and(sides[1]) }
    };
    let truth = match name {
        "|" | "||" => decided_by(true)?,
        "&" | "&&" => decided_by(false)?,
        "!" => !arguments[0].truth(values)?,
        "is.na" => arguments[0].value(values).is_none(),
        "==" => arguments[0].value(values)? == arguments[1].value(values)?,
        "!=" => arguments[0].value(values)? != arguments[1].value(values)?,
        "%in%" => operands()
            .next()?
            .is_some_and(|first| operands().skip(1).any(|other| other.as_ref() == Some(&first))),
        _ => {
            let numbers = arguments.iter().map(|argument| argument.number(values));
            return on_numbers(name, &numbers.collect::<Option<Vec<f64>>>()?);
        }
    };
    Some(f64::from(truth))
}

fn on_numbers(name: &str, numbers: &[f64]) -> Option<f64> {
    Some(match (name, numbers) {
        ("min", _) => numbers.iter().copied().fold(f64::INFINITY, f64::min),
        ("max", _) => numbers.iter().copied().fold(f64::NEG_INFINITY, f64::max),
        ("<", [a, b]) => f64::from(a < b),
        ("<=", [a, b]) => f64::from(a <= b),
        (">", [a, b]) => f64::from(a > b),
        (">=", [a, b]) => f64::from(a >= b),
        ("+", [a, b]) => a + b,
        ("-", [a, b]) => a - b,
        ("*", [a, b]) => a * b,
        ("/", [a, b]) => a / b,
        ("%/%", [a, b]) => (a / b).floor(),
        ("%%", [a, b]) => a - (a / b).floor() * b,
        ("^", [a, b]) => pow(*a, *b),
        _ => FUNCTIONS.iter().find(|function| function.0 == name)?.1(numbers[0]),
    })
}
