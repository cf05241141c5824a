//! Converts a logical expression in R, from the files of the tuner irace, into the tables that an
//! experiment's key `only` takes.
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
    fn intersection(&self, other: &Self) -> Self {
        match (self, other) {
            (Self::Listed(is_member), Self::Listed(others)) => {
                Self::Listed(is_member.iter().zip(others).map(|(a, b)| *a && *b).collect())
            }
            (Self::Between(a, b), Self::Between(c, d)) => Self::Between(a.max(*c), b.min(*d)),
            _ => unreachable!("a parameter is either a list or a range"),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Listed(is_member) => !is_member.contains(&true),
            Self::Between(from, to) => from > to,
        }
    }
}

/// Maps the index of a parameter to a subset. The alternative holds where each of these parameters
/// lies in its subset.
type Alternative = BTreeMap<usize, Subset>;

/// An expression that holds where any of its alternatives does.
pub struct IraceCondition(Vec<Alternative>);

impl IraceCondition {
    /// Parses an expression. Returns `None` if it is too large, or has anything but comparisons of
    /// parameters with constants, joined by `&`, `|` and `!`.
    pub fn parse(tokens: &[RToken], parameters: &[IraceParameter]) -> Option<Self> {
        let mut parser = Parser { rest: tokens, parameters };
        let condition = parser.disjunction(WantedTruth::Holds, 0)?;
        parser.rest.is_empty().then_some(condition)
    }

    pub fn never_holds(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes each alternative as an inline TOML table.
    pub fn tables(&self, parameters: &[IraceParameter]) -> Vec<Value> {
        let entry = |(&index, subset): (&usize, &Subset)| {
            let parameter = &parameters[index];
            let allowed = match subset {
                Subset::Between(from, to) => {
                    InlineTable::from_iter([("from", number(*from)), ("to", number(*to))]).into()
                }
                Subset::Listed(is_member) => {
                    let marked =
                        parameter.values().into_iter().zip(is_member).filter(|pair| *pair.1);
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

    /// Returns `None`, as `and` does, if the result has too many alternatives.
    fn or(mut self, other: Self) -> Option<Self> {
        self.0.extend(other.0);
        (self.0.len() <= MOST_ALTERNATIVES).then_some(self)
    }

    fn and(self, other: Self) -> Option<Self> {
        let both = |left: &Alternative, right: &Alternative| {
            let mut both = left.clone();
            for (&index, subset) in right {
                both.entry(index)
                    .and_modify(|known| *known = known.intersection(subset))
                    .or_insert(subset.clone());
            }
            (!both.values().any(Subset::is_empty)).then_some(both)
        };
        let all = self
            .0
            .iter()
            .flat_map(|left| other.0.iter().filter_map(move |right| both(left, right)));
        // Going through `or` applies the limit on alternatives.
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
    fn disjunction(&mut self, wanted: WantedTruth, depth: usize) -> Option<IraceCondition> {
        let mut all = self.conjunction(wanted, depth)?;
        while self.skip(&["|", "||"]) {
            let next = self.conjunction(wanted, depth)?;
            all = if wanted == WantedTruth::Holds { all.or(next)? } else { all.and(next)? };
        }
        Some(all)
    }

    /// Parses operands that are joined by `&`.
    fn conjunction(&mut self, wanted: WantedTruth, depth: usize) -> Option<IraceCondition> {
        let mut all = self.operand(wanted, depth)?;
        while self.skip(&["&", "&&"]) {
            let next = self.operand(wanted, depth)?;
            all = if wanted == WantedTruth::Holds { all.and(next)? } else { all.or(next)? };
        }
        Some(all)
    }

    /// Parses a negation, an expression in brackets, or a comparison.
    fn operand(&mut self, wanted: WantedTruth, depth: usize) -> Option<IraceCondition> {
        if depth > DEEPEST {
            None
        } else if self.skip(&["!"]) {
            self.operand(
                if wanted == WantedTruth::Holds { WantedTruth::Fails } else { WantedTruth::Holds },
                depth + 1,
            )
        } else if self.skip(&["("]) {
            self.disjunction(wanted, depth + 1).filter(|_| self.skip(&[")"]))
        } else {
            self.comparison(wanted)
        }
    }

    fn comparison(&mut self, wanted: WantedTruth) -> Option<IraceCondition> {
        let [RToken::Word(name), RToken::Symbol(operator), first, rest @ ..] = self.rest else {
            return None;
        };
        let index_of =
            |name: &String| self.parameters.iter().position(|parameter| parameter.name == *name);
        let constants;
        (constants, self.rest) = match first {
            RToken::Word(word) if word == "c" && *operator == "%in%" => list(rest)?,
            // A comparison of two parameters cannot be converted.
            RToken::Word(word) if index_of(word).is_some() => return None,
            _ => (vec![first.text()?.to_owned()], rest),
        };
        let index = index_of(name)?;
        let subsets = subsets(&self.parameters[index].domain, operator, &constants, wanted)?;
        let possible = subsets.into_iter().filter(|subset| !subset.is_empty());
        Some(IraceCondition(possible.map(|subset| Alternative::from([(index, subset)])).collect()))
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
/// fails, as `wanted` says.
fn subsets(
    domain: &Domain,
    operator: &str,
    constants: &[String],
    wanted: WantedTruth,
) -> Option<Vec<Subset>> {
    let is_wanted =
        |value: &str| Some(compare(value, operator, constants)? == (wanted == WantedTruth::Holds));
    let listed = |is_member: Option<Vec<bool>>| Some(vec![Subset::Listed(is_member?)]);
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
    // Pieces are closed intervals, so those beside a cut end a small step from it. That loses no
    // value, as none is drawn finer than a millionth of its size or of its range.
    let step = |cut: f64| {
        1e-6 * if cut == 0.0 { range.to - range.from } else { cut.abs().min(range.to - range.from) }
    };
    // Rounding to twelve digits keeps the errors of arithmetic out of the written file.
    let tidy = |value: f64| format!("{value:.11e}").parse().unwrap_or(value);
    let below = |cut: f64| if range.is_whole { cut.ceil() - 1.0 } else { tidy(cut - step(cut)) };
    let above = |cut: f64| if range.is_whole { cut.floor() + 1.0 } else { tidy(cut + step(cut)) };
    let (mut pieces, mut from) = (Vec::new(), range.from);
    for cut in cuts {
        pieces.extend([(from, below(cut)), (cut, cut)]);
        from = above(cut);
    }
    pieces.push((from, range.to));
    // Each piece is tested at its lower end, and wanted pieces that follow each other are joined.
    let (mut subsets, mut was_in) = (Vec::new(), false);
    for (from, to) in pieces.into_iter().map(|(from, to)| (from.max(range.from), to.min(range.to)))
    {
        if from > to {
            continue;
        }
        let is_in = is_wanted(&from.to_string())?;
        match subsets.last_mut() {
            Some(Subset::Between(_, end)) if is_in && was_in => *end = to,
            _ => subsets.extend(is_in.then_some(Subset::Between(from, to))),
        }
        was_in = is_in;
    }
    Some(subsets)
}
