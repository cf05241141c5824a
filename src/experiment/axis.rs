//! The values of one key: a single one, an array, or a range that is never expanded as a whole.

use std::collections::HashSet;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use toml::de::{DeTable, DeValue};

use super::budget::{COUNT, EVALUATIONS, PER_SIZE};
use super::expand::MAX_CELLS;
use super::source::{Item, Source, Span, elements};
use crate::error::Result;
use crate::math::{exp, ln};
use crate::model::{Kind, Point, Value};

/// Larger numbers are written with an exponent.
const LARGEST_WHOLE: f64 = 1e15;

pub struct Axis {
    pub key: String,
    pub key_span: Span,
    pub span: Span,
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
}

#[derive(Clone, Copy)]
struct Spacing {
    from: f64,
    to: f64,
    log: bool,
}

impl Spacing {
    /// Point number `index` of `count`.
    fn point(self, index: u64, count: u64) -> f64 {
        let Self { from, to, log } = self;
        let share = index as f64 / (count - 1).max(1) as f64;
        let point =
            if log { from * exp(share * ln(to / from)) } else { from + share * (to - from) };
        // Twelve digits make 1000 out of 999.9999999999998.
        format!("{point:.11e}").parse().unwrap_or(point)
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
                "name a file, or remove the key",
            ));
        }
        let values = Values::Listed(vec![(text.as_str().into(), item.span())]);
        let notation = Notation::Integer;
        Ok(Self {
            key,
            key_span,
            span: item.span(),
            len: 1,
            varies: false,
            values,
            notation,
            is_per_size: false,
        })
    }

    pub fn span_of(&self, index: u64) -> &Span {
        match &self.values {
            Values::Listed(values) => &values[index as usize].1,
            _ => &self.span,
        }
    }

    /// Value number `index`, as a parameter of `kind` takes it.
    pub fn value(&self, source: &Source, index: u64, kind: &Kind) -> Result<Value> {
        let value = match self.values {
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
        match source.accept(&self.key, kind, &self.notation.apply(value), self.span_of(index))? {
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
    source.check_keys(range, "in a range", &["from", "to", "step", "count", "log"])?;
    let refuse = |title: &str, advice: &str| source.error(span, title, advice);
    let form = "write { from, to, step } or { from, to, count, log = true }";
    let number = |key: &str| -> Result<Option<f64>> {
        Ok(source.setting(range, key, &Kind::Float(-1e18, 1e18))?.and_then(|value| value.number()))
    };
    let (Some(from), Some(to)) = (number("from")?, number("to")?) else {
        return Err(refuse("a range needs `from` and `to`", form));
    };
    let log = source.setting(range, "log", &Kind::Bool)? == Some(Value::Bool(true));
    match (number("step")?, source.setting(range, "count", &Kind::Int(0, i64::MAX))?) {
        (None, Some(Value::Int(count))) => {
            if log && (from <= 0.0 || to <= 0.0) {
                return Err(refuse("a log range must stay above zero", "raise `from` and `to`"));
            }
            Ok((Values::Spaced(Spacing { from, to, log }), count as u64))
        }
        (Some(step), None) if !log => {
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
        _ => Err(refuse("a range needs either `step` or `count`", form)),
    }
}
