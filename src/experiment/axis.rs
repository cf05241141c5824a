//! The values of one key: a single one, an array, or a range that is never expanded as a whole.

use std::collections::HashSet;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::budget::{COUNT, EVALUATIONS, PER_SIZE};
use super::expand::MAX_CELLS;
use super::open_range::{OpenRange, Scale};
use super::source::{Item, Source, Span, elements};
use crate::error::Result;
use crate::math::{exp, ln};
use crate::model::{Kind, ParamKey, Point, Value};

/// Larger numbers are written with an exponent.
const LARGEST_WHOLE: f64 = 1e15;

/// Which value an axis has in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Pick {
    Index(u64),
    /// Of an open range.
    Number(f64),
    /// What the solver has untuned, which need not be on the axis.
    Default,
}

impl Pick {
    /// Tells the picks of one axis apart.
    pub fn bits(self) -> u64 {
        match self {
            Self::Index(index) => index,
            Self::Number(number) => number.to_bits(),
            Self::Default => u64::MAX,
        }
    }
}

pub struct Axis {
    pub key: String,
    pub key_span: Span,
    pub span: Span,
    /// 1 for an open range.
    pub len: u64,
    /// It was written as an array or a range, and so appears in labels.
    pub varies: bool,
    values: Values,
    /// How the numbers of a range were written: the most explicit of them counts.
    notation: Notation,
    /// It was written inside `{ per_size = ... }`.
    is_per_size: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Notation {
    /// Also anything that is no number.
    Integer,
    /// As in `1e6`, which commands get as a count and functions as a float.
    Exponent,
    DecimalPoint,
}

impl Notation {
    fn of(item: &Item<'_>) -> Self {
        match item.get_ref() {
            DeValue::Float(float) if float.as_str().contains(['e', 'E']) => Self::Exponent,
            DeValue::Float(_) => Self::DecimalPoint,
            _ => Self::Integer,
        }
    }

    fn apply(self, value: Value) -> Value {
        let whole =
            value.number().filter(|number| number.fract() == 0.0 && number.abs() < LARGEST_WHOLE);
        match (self, whole) {
            (Self::DecimalPoint, Some(whole)) => Value::Pointed(whole, Point::Hidden),
            (Self::Exponent, Some(whole)) => Value::Float(whole),
            _ => value,
        }
    }
}

enum Values {
    Listed(Vec<(Value, Span)>),
    Stepped { from: Decimal, step: Decimal },
    Spaced(Spacing),
    Open(OpenRange),
}

#[derive(Clone, Copy)]
struct Spacing {
    from: f64,
    to: f64,
    log: bool,
    is_whole: bool,
}

impl Spacing {
    /// Point number `index` of `count`.
    fn point(self, index: u64, count: u64) -> f64 {
        let Self { from, to, log, is_whole } = self;
        let share = index as f64 / (count - 1).max(1) as f64;
        let point =
            if log { from * exp(share * ln(to / from)) } else { from + share * (to - from) };
        // Twelve digits make 1000 out of 999.9999999999998.
        let point: f64 = format!("{point:.11e}").parse().unwrap_or(point);
        if is_whole { point.round() } else { point }
    }

    /// A longer axis than is looked at here has too many cells anyway.
    fn is_all_whole(self, count: u64) -> bool {
        let is_whole = |point: f64| point.fract() == 0.0 && point.abs() < LARGEST_WHOLE;
        count <= MAX_CELLS && (0..count).all(|index| is_whole(self.point(index, count)))
    }
}

impl Axis {
    pub fn parse(source: &Source, key: String, key_span: Span, item: &Item<'_>) -> Result<Self> {
        if let Some(factors) = per_size(source, &key, item)? {
            return Ok(Self { is_per_size: true, ..Self::parse(source, key, key_span, factors)? });
        }
        let listed = |items: &[Item<'_>]| -> Result<(Values, u64)> {
            Ok((Values::Listed(listed_values(source, &key, items)?), items.len() as u64))
        };
        let ((values, len), varies) = match item.get_ref() {
            DeValue::Array(items) => (listed(items)?, true),
            DeValue::Table(range) => (parse_range(source, range, &item.span())?, true),
            _ => (listed(std::slice::from_ref(item))?, false),
        };
        if len == 0 {
            let advice = "give it at least one value, or remove the key";
            return Err(source.error(&item.span(), &format!("the axis `{key}` is empty"), advice));
        }
        let bounds =
            item.get_ref().as_table().into_iter().flat_map(|range| {
                ["from", "to", "step"].into_iter().filter_map(|key| range.get(key))
            });
        let notation = match (bounds.map(Notation::of).max(), &values) {
            (_, Values::Open(OpenRange { is_whole: true, .. }))
            | (_, Values::Spaced(Spacing { is_whole: true, .. })) => Notation::Integer,
            (_, Values::Open(_)) => Notation::DecimalPoint,
            // Of 0, 0.5 and 1, a function must not get the ends as counts.
            (Some(Notation::Integer), Values::Spaced(spacing)) if !spacing.is_all_whole(len) => {
                Notation::Exponent
            }
            (notation, _) => notation.unwrap_or(Notation::Integer),
        };
        Ok(Self {
            key,
            key_span,
            span: item.span(),
            len,
            varies,
            values,
            notation,
            is_per_size: false,
        })
    }

    /// A list that is one value, not an axis: its items become the lines of a text.
    pub fn list(source: &Source, key: String, key_span: Span, item: &Item<'_>) -> Result<Self> {
        let lines = elements(item).iter().map(|item| Ok(source.scalar(item)?.to_string()));
        let text = lines.collect::<Result<Vec<_>>>()?.join("\n");
        if text.is_empty() {
            return Err(source.error(
                &item.span(),
                &format!("`{key}` is empty"),
                "list at least one name, or remove the key",
            ));
        }
        Ok(Self::fixed(key, key_span, text.as_str().into(), item.span()))
    }

    /// One value, which may be a list or a table for a program.
    pub fn single(source: &Source, key: String, key_span: Span, item: &Item<'_>) -> Result<Self> {
        let (value, span) = listed_values(source, &key, std::slice::from_ref(item))?.remove(0);
        Ok(Self::fixed(key, key_span, value, span))
    }

    fn fixed(key: String, key_span: Span, value: Value, span: Span) -> Self {
        let values = Values::Listed(vec![(value, span.clone())]);
        let notation = Notation::Integer;
        Self { key, key_span, span, len: 1, varies: false, values, notation, is_per_size: false }
    }

    pub fn open_range(&self) -> Option<OpenRange> {
        match self.values {
            Values::Open(range) => Some(range),
            _ => None,
        }
    }

    pub fn is_of_budget(&self) -> bool {
        ParamKey::of(&self.key).is_of_budget()
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.values, Values::Listed(_))
    }

    /// Its values, if they are listed and all are numbers.
    pub fn listed_numbers(&self) -> Option<Vec<f64>> {
        let Values::Listed(values) = &self.values else { return None };
        values.iter().map(|(value, _)| value.number()).collect()
    }

    pub fn span_of(&self, pick: Pick) -> &Span {
        match (&self.values, pick) {
            (Values::Listed(values), Pick::Index(index)) => &values[index as usize].1,
            _ => &self.span,
        }
    }

    /// The value at `pick`, as a parameter of `kind` takes it.
    pub fn value(&self, source: &Source, pick: Pick, kind: &Kind) -> Result<Value> {
        let index = if let Pick::Index(index) = pick { index } else { 0 };
        let value = match self.values {
            Values::Open(range) => {
                let number = if let Pick::Number(number) = pick { number } else { range.from };
                if range.is_whole { Value::Int(number as i64) } else { Value::Float(number) }
            }
            Values::Listed(ref values) => values[index as usize].0.clone(),
            Values::Stepped { from, step } => {
                let exact = (from + step * Decimal::from(index)).normalize().to_string();
                exact
                    .parse()
                    .map_or_else(|_| Value::Float(exact.parse().unwrap_or(0.0)), Value::Int)
            }
            Values::Spaced(spacing) => {
                let point = spacing.point(index, self.len);
                match kind {
                    Kind::Int(..) | Kind::IntOr(..) => Value::Float(point.round()),
                    Kind::Table if self.notation == Notation::Integer => Value::Int(point as i64),
                    _ => Value::Float(point),
                }
            }
        };
        match source.accept(&self.key, kind, &self.notation.apply(value), self.span_of(pick))? {
            Value::Int(factor) if self.is_per_size => Ok(Value::PerSize(factor)),
            value => Ok(value),
        }
    }
}

/// What stands after `per_size`, if `item` is a budget of that form.
fn per_size<'a>(source: &Source, key: &str, item: &'a Item<'a>) -> Result<Option<&'a Item<'a>>> {
    let is_range = |table: &&DeTable<'_>| table.contains_key("from") || table.contains_key("to");
    let table = item.get_ref().as_table().filter(|table| key == EVALUATIONS && !is_range(table));
    let Some(table) = table else { return Ok(None) };
    source.check_keys(table, "in a budget of evaluations", &[PER_SIZE, "from", "to"])?;
    Ok(table.get(PER_SIZE))
}

fn listed_values(source: &Source, key: &str, items: &[Item<'_>]) -> Result<Vec<(Value, Span)>> {
    let read = |item: &Item<'_>| {
        if let Some(factor) = per_size(source, key, item)? {
            let value = source.accept(key, &COUNT, &source.scalar(factor)?, &factor.span())?;
            return Ok((Value::PerSize(value.number().unwrap_or(1.0) as i64), item.span()));
        }
        Ok((Notation::of(item).apply(source.axis_value(key, item)?), item.span()))
    };
    let mut values: Vec<(Value, Span)> = items.iter().map(read).collect::<Result<_>>()?;
    let integer = |(value, _): &(Value, Span)| match value {
        Value::Int(integer) => Some(*integer),
        _ => None,
    };
    let integers: HashSet<i64> = values.iter().filter_map(integer).collect();
    for (value, _) in &mut values {
        if let Value::Pointed(whole, point) = value
            && integers.contains(&(*whole as i64))
        {
            *point = Point::Shown;
        }
    }
    Ok(values)
}

fn parse_range(source: &Source, range: &DeTable<'_>, span: &Span) -> Result<(Values, u64)> {
    source.check_keys(range, "in a range", &["from", "to", "step", "count", "log", "integer"])?;
    let refuse = |title: &str, advice: &str| source.error(span, title, advice);
    let form = "write { from, to }, { from, to, step } or { from, to, count, log = true }";
    let number = |key: &str| -> Result<Option<f64>> {
        Ok(source.setting(range, key, &Kind::Float(-1e18, 1e18))?.and_then(|value| value.number()))
    };
    let (Some(from), Some(to)) = (number("from")?, number("to")?) else {
        return Err(refuse("a range needs `from` and `to`", form));
    };
    let log = source.setting(range, "log", &Kind::Bool)? == Some(Value::Bool(true));
    let is_whole = source.setting(range, "integer", &Kind::Bool)? == Some(Value::Bool(true));
    let step = number("step")?;
    if is_whole && [from, to].into_iter().chain(step).any(|own| own.fract() != 0.0) {
        return Err(refuse("this range of whole numbers has a fraction", "round it"));
    } else if log && step.is_none() && (from <= 0.0 || to <= 0.0) {
        return Err(refuse("a log range must stay above zero", "raise `from` and `to`"));
    }
    match (step, source.setting(range, "count", &Kind::Int(0, i64::MAX))?) {
        (None, Some(Value::Int(count))) => {
            Ok((Values::Spaced(Spacing { from, to, log, is_whole }), count as u64))
        }
        (None, None) if from == to => Err(refuse("this range has one value", "write just that")),
        (None, None) => {
            let scale = if log { Scale::Log } else { Scale::Linear };
            let (from, to) = (from.min(to), from.max(to));
            Ok((Values::Open(OpenRange { from, to, scale, is_whole }), 1))
        }
        (Some(_), None) if log => Err(refuse("a log range takes a `count`, and no `step`", form)),
        (Some(step), None) => {
            // The shortest text of a float is the decimal that was written.
            let exact = |float: f64| Decimal::from_str_exact(&float.to_string()).ok();
            let (Some(from), Some(to), Some(step)) = (exact(from), exact(to), exact(step)) else {
                return Err(refuse("this range has too many decimals", "use at most 28"));
            };
            if step.is_zero() {
                return Err(refuse("a range's step cannot be zero", "give a step towards `to`"));
            }
            let steps = (to - from).checked_div(step).unwrap_or(Decimal::MAX).floor();
            if steps < Decimal::ZERO {
                return Err(refuse("this range is empty", "give a step towards `to`"));
            }
            Ok((
                Values::Stepped { from, step },
                steps.to_u64().unwrap_or(u64::MAX).saturating_add(1),
            ))
        }
        _ => Err(refuse("a range cannot have both `step` and `count`", form)),
    }
}
