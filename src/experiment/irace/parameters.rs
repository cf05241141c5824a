//! Reads a parameter file of the tuner irace, and writes each parameter's values as TOML for the
//! converted experiment.
//!
//! A line has the form `name "switch" type (values) | condition`. The type is `i` (integer), `r`
//! (real), `c` (categorical) or `o` (ordinal). A section `[forbidden]` may follow the parameters.

use std::path::Path;

use toml_edit::{Array, InlineTable, Value};

use super::files::{IraceLine, Omissions, lines};
use super::tokens::{RToken, list};
use crate::error::{Error, Result};
use crate::experiment::expression::{Expression, Operand};

/// The longest chain of ranges in which each depends on the next, and the most parameters that one
/// end may name.
const LONGEST_CHAIN: usize = 4;
const MOST_IN_END: usize = 4;

/// Names that trialgrid uses itself. A parameter with such a name gets a `_` appended.
const TAKEN: [&str; 12] = [
    "seed",
    "instance",
    "evaluations",
    "seconds",
    "command",
    "params",
    "protocol",
    "patterns",
    "files",
    "ignore",
    "memory",
    "deterministic",
];

pub struct IraceParameter {
    pub name: String,
    /// The text that precedes the value on the command line, such as `--rate=`.
    pub switch: String,
    pub domain: Domain,
    /// The R expression that says when the parameter has a value; empty if it always has one.
    pub condition: Vec<RToken>,
    /// For each end of its range that depends on other parameters, an expression that holds beyond
    /// that end.
    pub beyond_ends: Vec<String>,
    pub line: IraceLine,
}

/// The values that a parameter can take.
#[derive(Clone)]
pub enum Domain {
    /// Values in no order. They stay text, so that `tune` takes none for a neighbour of another.
    Choices(Vec<String>),
    /// The values of an ordinal parameter, if all are numbers.
    Numbers(Vec<f64>),
    Range(Range),
}

#[derive(Clone, Copy)]
pub struct Range {
    pub from: f64,
    pub to: f64,
    pub is_whole: bool,
    is_log: bool,
}

/// Converts a number to TOML, as an integer if it is whole.
pub fn number(number: f64) -> Value {
    // Below 1e15, a float holds every whole number exactly.
    if number.fract() == 0.0 && number.abs() < 1e15 {
        (number as i64).into()
    } else {
        number.into()
    }
}

impl IraceParameter {
    /// The parameter's name in the experiment.
    pub fn key(&self) -> String {
        let suffix = if TAKEN.contains(&self.name.as_str()) { "_" } else { "" };
        format!("{}{suffix}", self.name)
    }

    /// The listed values as TOML; none for a range.
    pub fn values(&self) -> Vec<Value> {
        match &self.domain {
            Domain::Choices(choices) => choices.iter().map(Value::from).collect(),
            Domain::Numbers(numbers) => numbers.iter().copied().map(number).collect(),
            Domain::Range(_) => Vec::new(),
        }
    }

    /// The parameter's value in the experiment: a range, an array, or a single value.
    pub fn axis(&self) -> Value {
        match (&self.domain, &self.values()[..]) {
            (&Domain::Range(Range { from, to, .. }), _) if from == to => number(from),
            (&Domain::Range(Range { from, to, is_whole, is_log }), _) => {
                let mut range =
                    InlineTable::from_iter([("from", number(from)), ("to", number(to))]);
                let flags = [("log", is_log), ("integer", is_whole)];
                range.extend(flags.into_iter().filter(|flag| flag.1));
                range.into()
            }
            (_, [only]) => only.clone(),
            (_, values) => Array::from_iter(values.iter().cloned()).into(),
        }
    }
}

#[derive(Default)]
pub struct ParameterFile {
    pub parameters: Vec<IraceParameter>,
    /// The lines of `[forbidden]`, each an R expression for configurations that must not run.
    pub forbidden: Vec<IraceLine>,
}

impl ParameterFile {
    pub fn read(path: &Path, omissions: &mut Omissions) -> Result<Self> {
        let (mut file, all) = (Self::default(), lines(path)?);
        let is_heading = |line: &IraceLine| line.text.starts_with('[');
        let first_heading = all.iter().position(is_heading).unwrap_or(all.len());
        let (definitions, rest) = all.split_at(first_heading);
        let entries: Vec<ParameterLine<'_>> =
            definitions.iter().map(ParameterLine::parse).collect::<Result<_>>()?;
        for entry in &entries {
            if file.parameters.iter().any(|earlier| earlier.name == entry.name) {
                return Err(entry.line.error("this parameter comes twice; remove one"));
            }
            file.parameters.push(entry.parameter(&entries, omissions)?);
        }
        for section in rest.chunk_by(|_, next| !is_heading(next)) {
            if section[0].text.starts_with("[forbidden]") {
                file.forbidden.extend_from_slice(&section[1..]);
                continue;
            }
            // irace's other section is `[global]`, which sets the digits of real values.
            for line in &section[1..] {
                let why = "a drawn value always has three or four digits";
                omissions.add(line, &format!("`{}` is left out: {why}", line.text));
            }
        }
        if file.parameters.is_empty() {
            return Err(Error::Input(format!("{} has no parameter; add one", path.display())));
        }
        Ok(file)
    }
}

/// The line of one parameter, split into its parts.
struct ParameterLine<'l> {
    line: &'l IraceLine,
    name: &'l str,
    switch: &'l str,
    kind: &'l str,
    is_log: bool,
    values: Vec<String>,
    condition: &'l [RToken],
}

impl<'l> ParameterLine<'l> {
    fn parse(line: &'l IraceLine) -> Result<Self> {
        let refuse = || line.error("this is no parameter; write: name \"switch\" type (values)");
        let [RToken::Word(name), RToken::Quoted(switch), RToken::Word(kind), rest @ ..] =
            &line.tokens[..]
        else {
            return Err(refuse());
        };
        let after_log = rest.strip_prefix(&[RToken::Symbol(","), RToken::Word("log".into())]);
        let (values, rest) = list(after_log.unwrap_or(rest)).ok_or_else(refuse)?;
        let condition = match rest {
            [] => rest,
            [RToken::Symbol("|"), condition @ ..] if !condition.is_empty() => condition,
            _ => return Err(line.error("something follows the values; put `|` before a condition")),
        };
        Ok(Self { line, name, switch, kind, is_log: after_log.is_some(), values, condition })
    }

    /// Interprets the line. `all` are the lines of all parameters, to which a range may refer.
    fn parameter(&self, all: &[Self], omissions: &mut Omissions) -> Result<IraceParameter> {
        let (name, line) = (self.name, self.line);
        let domain = match self.kind {
            "i" | "r" => Domain::Range(self.range(all, 0)?),
            "c" | "o" => self.listed(omissions),
            _ => return Err(line.error("this type is unknown; write i, r, c or o")),
        };
        let is_dependent = |(end, _): &(&String, &str)| {
            matches!(domain, Domain::Range(_)) && end.parse::<f64>().is_err()
        };
        let ends = self.values.iter().zip(["<", ">"]).filter(is_dependent);
        let beyond_ends = ends.map(|(end, beyond)| format!("{name} {beyond} ({end})")).collect();
        let (name, switch) = (name.to_owned(), self.switch.to_owned());
        Ok(IraceParameter {
            name,
            switch,
            domain,
            condition: self.condition.to_vec(),
            beyond_ends,
            line: line.clone(),
        })
    }

    fn listed(&self, omissions: &mut Omissions) -> Domain {
        let (name, line) = (self.name, self.line);
        let values: Vec<String> = self.values.iter().map(|value| value.trim().to_owned()).collect();
        if values.iter().any(|value| value.contains(' ')) {
            omissions
                .add(line, &format!("a value of `{name}` stays one argument, with its spaces"));
        }
        // A value becomes a number only if the program would still get the same text.
        let exact = |text: &String| {
            text.parse()
                .ok()
                .filter(|number: &f64| number.is_finite() && number.to_string() == *text)
        };
        match values.iter().map(exact).collect() {
            Some(numbers) if self.kind == "o" => return Domain::Numbers(numbers),
            // Two values are neighbours in any order, so only more than two lose anything.
            None if self.kind == "o" && values.len() > 2 => {
                omissions.add(line, &format!("`{name}` loses its order, as only numbers have one"));
            }
            _ => {}
        }
        Domain::Choices(values)
    }

    /// Reads the two ends of a range. An experiment's ranges are fixed, so an end that depends on
    /// other parameters becomes the farthest that it can be. `depth` counts the ranges that are
    /// waiting for this one.
    fn range(&self, all: &[Self], depth: usize) -> Result<Range> {
        let [from, to] = &self.values[..] else {
            return Err(self.line.error("a range has two ends; write (lowest, highest)"));
        };
        let from = self.values_of_end(from, all, depth)?.into_iter().fold(f64::MAX, f64::min);
        let to = self.values_of_end(to, all, depth)?.into_iter().fold(f64::MIN, f64::max);
        let is_whole = self.kind == "i";
        let (from, to) = if is_whole { (from.ceil(), to.floor()) } else { (from, to) };
        Ok(Range { from, to, is_whole, is_log: self.is_log })
    }

    /// Evaluates an `end` of a range with each combination of the least and the greatest values of
    /// the parameters that it names.
    fn values_of_end(&self, end: &str, all: &[Self], depth: usize) -> Result<Vec<f64>> {
        let refuse = |why: &str| {
            self.line.error(&format!("an end of this range is no number, as {why}; write one"))
        };
        let mut named: Vec<&Self> = Vec::new();
        let mut lookup = |name: &str| {
            let other = all.iter().find(|other| other.name == name);
            named.push(other.ok_or(format!("`{name}` is no parameter"))?);
            Ok(named.len() - 1)
        };
        let expression = Expression::parse(end, &mut lookup).map_err(|why| refuse(&why))?;
        if named.len() > MOST_IN_END || depth == LONGEST_CHAIN && !named.is_empty() {
            return Err(refuse("it depends on itself or on too many parameters"));
        }
        let extremes = |other: &&Self| -> Result<[f64; 2]> {
            if ["i", "r"].contains(&other.kind) {
                return other.range(all, depth + 1).map(|range| [range.from, range.to]);
            }
            let numbers = other.values.iter().filter_map(|value| value.trim().parse::<f64>().ok());
            Ok([numbers.clone().fold(f64::NAN, f64::min), numbers.fold(f64::NAN, f64::max)])
        };
        let extremes: Vec<[f64; 2]> = named.iter().map(extremes).collect::<Result<_>>()?;
        // Bit n of `corner` says which extreme parameter n has.
        let value_at = |corner: usize| {
            let operand =
                |index: usize| Some(Operand::Number(extremes[index][corner >> index & 1]));
            expression.number(&operand).filter(|number| number.is_finite())
        };
        let values: Option<Vec<f64>> = (0..1 << named.len()).map(value_at).collect();
        values.ok_or_else(|| refuse("it is not always finite"))
    }
}
