//! Converts a logical expression in R, from the files of the tuner irace, into the tables that an
//! experiment's keys `only` and `exclude` take.
//!
//! The expression is brought into disjunctive normal form: a list of *alternatives*, each of which
//! restricts some parameters to subsets of their values.

use std::collections::BTreeMap;

use toml_edit::{Array, InlineTable, Value};

use super::parameters::{Domain, IraceParameter, number};
use super::tokens::{RToken, list};

const MOST_ALTERNATIVES: usize = 256;
/// The deepest nesting of brackets and negations that is parsed.
const DEEPEST: usize = 32;

/// Some of the values of one parameter.
#[derive(Clone)]
enum Subset {
    /// For each value in the parameter's list, whether it belongs to the subset.
    Listed(Vec<bool>),
    /// A closed interval of the parameter's range.
    Between(f64, f64),
}

impl Subset {
    /// Returns the intersection of two subsets of one parameter.
    fn common(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Listed(marks), Self::Listed(others)) => {
                Self::Listed(marks.iter().zip(others).map(|(a, b)| *a && *b).collect())
            }
            (Self::Between(a, b), Self::Between(c, d)) => Self::Between(a.max(*c), b.min(*d)),
            _ => unreachable!("a parameter is either a list or a range"),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Listed(marks) => !marks.contains(&true),
            Self::Between(from, to) => from > to,
        }
    }
}

/// Maps the index of a parameter to a subset. It holds where each parameter lies in its subset.
type Alternative = BTreeMap<usize, Subset>;

/// An expression that holds where any of its alternatives does.
pub struct IraceCondition(Vec<Alternative>);

impl IraceCondition {
    /// Parses an expression. Returns `None` if it is too large, or has anything but comparisons of
    /// parameters with constants, joined by `&`, `|` and `!`.
    pub fn parse(tokens: &[RToken], parameters: &[IraceParameter]) -> Option<Self> {
        let mut parser = Parser { rest: tokens, parameters };
        let condition = parser.either(WantedTruth::Holds, 0)?;
        parser.rest.is_empty().then_some(condition)
    }

    pub fn never_holds(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_ranges(&self) -> bool {
        self.0.iter().flat_map(BTreeMap::values).any(|subset| matches!(subset, Subset::Between(..)))
    }

    /// Writes each alternative as an inline TOML table.
    pub fn tables(&self, parameters: &[IraceParameter]) -> Vec<Value> {
        let entry = |(&place, subset): (&usize, &Subset)| {
            let parameter = &parameters[place];
            let allowed = match subset {
                Subset::Between(from, to) => {
                    InlineTable::from_iter([("from", number(*from)), ("to", number(*to))]).into()
                }
                Subset::Listed(marks) => {
                    let marked = parameter.values().into_iter().zip(marks).filter(|pair| *pair.1);
                    one_or_many(marked.map(|pair| pair.0).collect())
                }
            };
            (parameter.key(), allowed)
        };
        self.0
            .iter()
            .map(|alternative| InlineTable::from_iter(alternative.iter().map(entry)).into())
            .collect()
    }

    fn or(mut self, other: Self) -> Option<Self> {
        self.0.extend(other.0);
        (self.0.len() <= MOST_ALTERNATIVES).then_some(self)
    }

    fn and(self, other: Self) -> Option<Self> {
        let both = |left: &Alternative, right: &Alternative| {
            let mut both = left.clone();
            for (&place, subset) in right {
                both.entry(place)
                    .and_modify(|known| *known = known.common(subset))
                    .or_insert(subset.clone());
            }
            (!both.values().any(Subset::is_empty)).then_some(both)
        };
        let all = self
            .0
            .iter()
            .flat_map(|left| other.0.iter().filter_map(move |right| both(left, right)));
        Self(Vec::new()).or(Self(all.collect()))
    }
}

/// Returns a single value as it is, and several as an array.
pub fn one_or_many(mut values: Vec<Value>) -> Value {
    if values.len() == 1 { values.remove(0) } else { Array::from_iter(values).into() }
}

/// Whether the parser looks for the values where an expression holds, or where it fails. Each `!`
/// switches this, so that `&` and `|` change places and each comparison is inverted.
#[derive(Clone, Copy, PartialEq)]
enum WantedTruth {
    Holds,
    Fails,
}

/// A recursive descent parser, which consumes the tokens in `rest`.
struct Parser<'t> {
    rest: &'t [RToken],
    parameters: &'t [IraceParameter],
}

impl Parser<'_> {
    /// Consumes the next token if it is one of `symbols`, and returns whether it did.
    fn skip(&mut self, symbols: &[&str]) -> bool {
        let is_next = matches!(self.rest, [RToken::Symbol(symbol), ..] if symbols.contains(symbol));
        self.rest = &self.rest[usize::from(is_next)..];
        is_next
    }

    /// Parses operands that are joined by `|`.
    fn either(&mut self, sense: WantedTruth, depth: usize) -> Option<IraceCondition> {
        let mut all = self.both(sense, depth)?;
        while self.skip(&["|", "||"]) {
            let next = self.both(sense, depth)?;
            all = if sense == WantedTruth::Holds { all.or(next)? } else { all.and(next)? };
        }
        Some(all)
    }

    /// Parses operands that are joined by `&`.
    fn both(&mut self, sense: WantedTruth, depth: usize) -> Option<IraceCondition> {
        let mut all = self.single(sense, depth)?;
        while self.skip(&["&", "&&"]) {
            let next = self.single(sense, depth)?;
            all = if sense == WantedTruth::Holds { all.and(next)? } else { all.or(next)? };
        }
        Some(all)
    }

    /// Parses a negation, an expression in brackets, or a comparison.
    fn single(&mut self, sense: WantedTruth, depth: usize) -> Option<IraceCondition> {
        if depth > DEEPEST {
            None
        } else if self.skip(&["!"]) {
            self.single(
                if sense == WantedTruth::Holds { WantedTruth::Fails } else { WantedTruth::Holds },
                depth + 1,
            )
        } else if self.skip(&["("]) {
            self.either(sense, depth + 1).filter(|_| self.skip(&[")"]))
        } else {
            self.comparison(sense)
        }
    }

    fn comparison(&mut self, sense: WantedTruth) -> Option<IraceCondition> {
        let [RToken::Word(name), RToken::Symbol(operator), first, rest @ ..] = self.rest else {
            return None;
        };
        let place_of =
            |name: &String| self.parameters.iter().position(|parameter| parameter.name == *name);
        let constants;
        (constants, self.rest) = match first {
            RToken::Word(word) if word == "c" && *operator == "%in%" => list(rest)?,
            RToken::Word(word) if place_of(word).is_some() => return None,
            _ => (vec![first.text()?.to_owned()], rest),
        };
        let place = place_of(name)?;
        let subsets = subsets(&self.parameters[place].domain, operator, &constants, sense)?;
        let possible = subsets.into_iter().filter(|subset| !subset.is_empty());
        Some(IraceCondition(possible.map(|subset| Alternative::from([(place, subset)])).collect()))
    }
}

/// Evaluates `value operator constants`; `None` if that is not possible. Two numbers are compared
/// as numbers.
fn compare(value: &str, operator: &str, constants: &[String]) -> Option<bool> {
    let numbers =
        |constant: &String| Some((value.parse::<f64>().ok()?, constant.parse::<f64>().ok()?));
    let equals = |constant: &String| {
        constant.trim() == value || numbers(constant).is_some_and(|(a, b)| a == b)
    };
    match operator {
        "==" | "%in%" => Some(constants.iter().any(equals)),
        "!=" => Some(!equals(&constants[0])),
        "<" => numbers(&constants[0]).map(|(a, b)| a < b),
        "<=" => numbers(&constants[0]).map(|(a, b)| a <= b),
        ">" => numbers(&constants[0]).map(|(a, b)| a > b),
        ">=" => numbers(&constants[0]).map(|(a, b)| a >= b),
        _ => None,
    }
}

/// Returns subsets that together have the values of `domain` for which the comparison holds or
/// fails, as `sense` says.
fn subsets(
    domain: &Domain,
    operator: &str,
    constants: &[String],
    sense: WantedTruth,
) -> Option<Vec<Subset>> {
    let is_wanted =
        |value: &str| Some(compare(value, operator, constants)? == (sense == WantedTruth::Holds));
    let listed = |marks: Option<Vec<bool>>| Some(vec![Subset::Listed(marks?)]);
    let range = match domain {
        Domain::Choices(all) => {
            return listed(all.iter().map(|choice| is_wanted(choice)).collect());
        }
        Domain::Numbers(all) => {
            return listed(all.iter().map(|number| is_wanted(&number.to_string())).collect());
        }
        Domain::Range(range) => range,
    };
    // The constants cut the range into pieces, on each of which the answer is the same.
    let finite = |text: &String| text.parse::<f64>().ok().filter(|number| number.is_finite());
    let mut cuts: Vec<f64> = constants.iter().map(finite).collect::<Option<_>>()?;
    cuts.sort_by(f64::total_cmp);
    // No drawn value is finer than a millionth of its size or of its range.
    let step = |cut: f64| {
        1e-6 * if cut == 0.0 { range.to - range.from } else { cut.abs().min(range.to - range.from) }
    };
    let tidy = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    let below = |cut: f64| if range.is_whole { cut.ceil() - 1.0 } else { tidy(cut - step(cut)) };
    let above = |cut: f64| if range.is_whole { cut.floor() + 1.0 } else { tidy(cut + step(cut)) };
    let (mut pieces, mut from) = (Vec::new(), range.from);
    for cut in cuts {
        pieces.extend([(from, below(cut)), (cut, cut)]);
        from = above(cut);
    }
    pieces.push((from, range.to));
    let (mut subsets, mut joins) = (Vec::new(), false);
    for (from, to) in pieces.into_iter().map(|(from, to)| (from.max(range.from), to.min(range.to)))
    {
        if from > to {
            continue;
        }
        let is_in = is_wanted(&from.to_string())?;
        match subsets.last_mut() {
            Some(Subset::Between(_, end)) if is_in && joins => *end = to,
            _ => subsets.extend(is_in.then_some(Subset::Between(from, to))),
        }
        joins = is_in;
    }
    Some(subsets)
}
