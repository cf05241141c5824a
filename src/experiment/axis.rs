//! Parses the values of one key in a `[[problem]]` or `[[solver]]` table.
//!
//! Such a key is an *axis* of the table's grid. It has a single value, an array, or a range such as
//! `{ from = 1, to = 9, step = 2 }`. A range is never expanded as a whole; each value is computed
//! when a cell, one point of the grid, asks for it. An *open range* has neither `step` nor `count`,
//! so its values are drawn at random or chosen by a tuning.

use std::collections::HashSet;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Deserialize, Serialize};
use toml::de::{DeTable, DeValue};

use super::budget::{COUNT, EVALUATIONS, PER_SIZE};
use super::limits::MAX_CELLS;
use super::open_range::{OpenRange, RangeScale};
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::Result;
use crate::math::{exp, ln};
use crate::model::{Kind, ParamKey, PointDisplay, Value};

/// A float from this size up is not treated as a whole number, and is written with an exponent.
const LARGEST_WHOLE: f64 = 1e15;

/// Which value an axis has in one cell.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Pick {
    /// The value at this index of an array, or of a range with a step or a count.
    Index(u64),
    /// This number from an open range.
    Number(f64),
    /// The value that the solver has when it is not tuned, which need not be on the axis.
    Default,
}

impl Pick {
    /// Returns a number that differs between the picks of one axis, for use as a hash key.
    pub fn bits(self) -> u64 {
        match self {
            Self::Index(index) => index,
            Self::Number(number) => number.to_bits(),
            Self::Default => u64::MAX,
        }
    }
}

/// One key of a table, with all its values.
pub struct GridAxis {
    pub key: String,
    pub key_span: SourceSpan,
    /// Where the values stand in the experiment's text.
    pub span: SourceSpan,
    /// The number of values; 1 for an open range.
    pub len: u64,
    /// Whether the axis was written as an array or a range. Only then does it appear in labels.
    pub varies: bool,
    values: AxisForm,
    /// How the numbers of a range were written. Of `from`, `to` and `step`, the one whose notation
    /// comes last in [`Notation`] counts.
    notation: Notation,
    /// Whether the values were written inside `{ per_size = ... }`, as a budget that grows with the
    /// instance.
    is_per_size: bool,
}

/// How a number was written. That decides whether a program gets it as an integer or as a float.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Notation {
    /// As in `5`. Anything that is no number has this notation too.
    Integer,
    /// As in `1e6`, which commands get as a count and functions as a float.
    Exponent,
    DecimalPoint,
}

impl Notation {
    fn of(item: &TomlItem<'_>) -> Self {
        match item.get_ref() {
            DeValue::Float(float) if float.as_str().contains(['e', 'E']) => Self::Exponent,
            DeValue::Float(_) => Self::DecimalPoint,
            _ => Self::Integer,
        }
    }

    /// Gives a whole number the type that this notation implies. Other values stay as they are.
    fn apply(self, value: Value) -> Value {
        let whole =
            value.number().filter(|number| number.fract() == 0.0 && number.abs() < LARGEST_WHOLE);
        match (self, whole) {
            (Self::DecimalPoint, Some(whole)) => Value::WholeFloat(whole, PointDisplay::Hidden),
            (Self::Exponent, Some(whole)) => Value::Float(whole),
            _ => value,
        }
    }
}

enum AxisForm {
    /// A single value or an array, with the place of each value in the text.
    Listed(Vec<(Value, SourceSpan)>),
    /// A range with a `step`. Decimal arithmetic makes its values exact.
    Stepped {
        from: Decimal,
        step: Decimal,
    },
    /// A range with a `count`.
    Spaced(Spacing),
    Open(OpenRange),
}

/// The ends of a range whose points are evenly spaced, on a linear or a logarithmic scale.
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
        // Both ends are points, so there are `count - 1` intervals. A lone point lies at `from`.
        let share = index as f64 / (count - 1).max(1) as f64;
        let point =
            if log { from * exp(share * ln(to / from)) } else { from + share * (to - from) };
        // Rounding to twelve digits makes 1000 out of 999.9999999999998.
        let point: f64 = format!("{point:.11e}").parse().unwrap_or(point);
        if is_whole { point.round() } else { point }
    }

    /// Whether all `count` points are whole numbers. An axis above the limit on cells is not
    /// checked.
    fn is_all_whole(self, count: u64) -> bool {
        let is_whole = |point: f64| point.fract() == 0.0 && point.abs() < LARGEST_WHOLE;
        count <= MAX_CELLS && (0..count).all(|index| is_whole(self.point(index, count)))
    }
}

impl GridAxis {
    /// Parses `item`, the value of `key`, as a single value, an array or a range.
    pub fn parse(
        source: &ExperimentSource,
        key: String,
        key_span: SourceSpan,
        item: &TomlItem<'_>,
    ) -> Result<Self> {
        if let Some(inner_item) = per_size(source, &key, item)? {
            return Ok(Self {
                is_per_size: true,
                ..Self::parse(source, key, key_span, inner_item)?
            });
        }
        let listed = |items: &[TomlItem<'_>]| -> Result<(AxisForm, u64)> {
            Ok((AxisForm::Listed(listed_values(source, &key, items)?), items.len() as u64))
        };
        let ((values, len), varies) = match item.get_ref() {
            DeValue::Array(items) => (listed(items)?, true),
            // The table `{ "$object" = ... }` is one value for a Python function.
            DeValue::Table(range) if !range.contains_key("$object") => {
                (parse_range(source, range, &item.span())?, true)
            }
            _ => (listed(std::slice::from_ref(item))?, false),
        };
        if len == 0 {
            let advice = "give it at least one value, or remove the key";
            return Err(source.error(&item.span(), &format!("the axis `{key}` is empty"), advice));
        }
        let written_numbers =
            item.get_ref().as_table().into_iter().flat_map(|range| {
                ["from", "to", "step"].into_iter().filter_map(|key| range.get(key))
            });
        let notation = match (written_numbers.map(Notation::of).max(), &values) {
            (_, AxisForm::Open(OpenRange { is_whole: true, .. }))
            | (_, AxisForm::Spaced(Spacing { is_whole: true, .. })) => Notation::Integer,
            (_, AxisForm::Open(_)) => Notation::DecimalPoint,
            // In a range of 0, 0.5 and 1, a Python function must get the ends as floats too.
            (Some(Notation::Integer), AxisForm::Spaced(spacing)) if !spacing.is_all_whole(len) => {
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

    /// Parses a list that is one value, such as a list of files. Its items become the lines of a
    /// text.
    pub fn list(
        source: &ExperimentSource,
        key: String,
        key_span: SourceSpan,
        item: &TomlItem<'_>,
    ) -> Result<Self> {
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

    /// Parses exactly one value, which may be a list or a table in a program's `params`.
    pub fn single(
        source: &ExperimentSource,
        key: String,
        key_span: SourceSpan,
        item: &TomlItem<'_>,
    ) -> Result<Self> {
        let (value, span) = listed_values(source, &key, std::slice::from_ref(item))?.remove(0);
        Ok(Self::fixed(key, key_span, value, span))
    }

    fn fixed(key: String, key_span: SourceSpan, value: Value, span: SourceSpan) -> Self {
        let values = AxisForm::Listed(vec![(value, span.clone())]);
        let notation = Notation::Integer;
        Self { key, key_span, span, len: 1, varies: false, values, notation, is_per_size: false }
    }

    pub fn open_range(&self) -> Option<OpenRange> {
        match self.values {
            AxisForm::Open(range) => Some(range),
            _ => None,
        }
    }

    pub fn is_of_budget(&self) -> bool {
        ParamKey::of(&self.key).is_of_budget()
    }

    pub fn is_listed(&self) -> bool {
        matches!(self.values, AxisForm::Listed(_))
    }

    /// Returns the values, if they are listed and all are numbers.
    pub fn listed_numbers(&self) -> Option<Vec<f64>> {
        let AxisForm::Listed(values) = &self.values else { return None };
        values.iter().map(|(value, _)| value.number()).collect()
    }

    pub fn span_of(&self, pick: Pick) -> &SourceSpan {
        match (&self.values, pick) {
            (AxisForm::Listed(values), Pick::Index(index)) => &values[index as usize].1,
            _ => &self.span,
        }
    }

    /// The value at `pick`, as a parameter of `kind` takes it.
    pub fn value(&self, source: &ExperimentSource, pick: Pick, kind: &Kind) -> Result<Value> {
        // `Pick::Default` comes only for the axis that holds a default, which has a single value.
        let index = if let Pick::Index(index) = pick { index } else { 0 };
        let value = match self.values {
            AxisForm::Open(range) => {
                let number = if let Pick::Number(number) = pick { number } else { range.from };
                if range.is_whole { Value::Int(number as i64) } else { Value::Float(number) }
            }
            AxisForm::Listed(ref values) => values[index as usize].0.clone(),
            AxisForm::Stepped { from, step } => {
                let exact = (from + step * Decimal::from(index)).normalize().to_string();
                exact
                    .parse()
                    .map_or_else(|_| Value::Float(exact.parse().unwrap_or(0.0)), Value::Int)
            }
            AxisForm::Spaced(spacing) => {
                let point = spacing.point(index, self.len);
                match kind {
                    Kind::Int(..) | Kind::IntOr(..) => Value::Float(point.round()),
                    // `Kind::Table` marks an entry of a table such as `params`, which has no
                    // declared type. The way it was written decides.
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

/// Returns the value of `per_size`, if `item` is a budget of the form `{ per_size = ... }`.
fn per_size<'a>(
    source: &ExperimentSource,
    key: &str,
    item: &'a TomlItem<'a>,
) -> Result<Option<&'a TomlItem<'a>>> {
    let is_range = |table: &&DeTable<'_>| table.contains_key("from") || table.contains_key("to");
    let table = item.get_ref().as_table().filter(|table| key == EVALUATIONS && !is_range(table));
    let Some(table) = table else { return Ok(None) };
    source.check_keys(table, "in a budget of evaluations", &[PER_SIZE, "from", "to"])?;
    Ok(table.get(PER_SIZE))
}

/// Reads the items of an array. If it has both `1` and `1.0`, the latter is shown with its decimal
/// point, so that their labels differ.
fn listed_values(
    source: &ExperimentSource,
    key: &str,
    items: &[TomlItem<'_>],
) -> Result<Vec<(Value, SourceSpan)>> {
    let read = |item: &TomlItem<'_>| {
        if let Some(factor) = per_size(source, key, item)? {
            let value = source.accept(key, &COUNT, &source.scalar(factor)?, &factor.span())?;
            return Ok((Value::PerSize(value.number().unwrap_or(1.0) as i64), item.span()));
        }
        Ok((Notation::of(item).apply(source.axis_value(key, item)?), item.span()))
    };
    let mut values: Vec<(Value, SourceSpan)> = items.iter().map(read).collect::<Result<_>>()?;
    let integer = |(value, _): &(Value, SourceSpan)| match value {
        Value::Int(integer) => Some(*integer),
        _ => None,
    };
    let integers: HashSet<i64> = values.iter().filter_map(integer).collect();
    for (value, _) in &mut values {
        if let Value::WholeFloat(whole, display) = value
            && integers.contains(&(*whole as i64))
        {
            *display = PointDisplay::Shown;
        }
    }
    Ok(values)
}

/// Parses a table such as `{ from, to, step }`, and returns its values and their number.
fn parse_range(
    source: &ExperimentSource,
    range: &DeTable<'_>,
    span: &SourceSpan,
) -> Result<(AxisForm, u64)> {
    source.check_keys(range, "in a range", &["from", "to", "step", "count", "log", "integer"])?;
    let refuse = |title: &str, advice: &str| source.error(span, title, advice);
    let valid_forms = "write { from, to }, { from, to, step } or { from, to, count, log = true }";
    let number = |key: &str| -> Result<Option<f64>> {
        Ok(source.setting(range, key, &Kind::Float(-1e18, 1e18))?.and_then(|value| value.number()))
    };
    let (Some(from), Some(to)) = (number("from")?, number("to")?) else {
        return Err(refuse("a range needs `from` and `to`", valid_forms));
    };
    let log = source.setting(range, "log", &Kind::Bool)? == Some(Value::Bool(true));
    let is_whole = source.setting(range, "integer", &Kind::Bool)? == Some(Value::Bool(true));
    let step = number("step")?;
    if is_whole && [from, to].into_iter().chain(step).any(|number| number.fract() != 0.0) {
        return Err(refuse("this range of whole numbers has a fraction", "round it"));
    } else if log && step.is_none() && (from <= 0.0 || to <= 0.0) {
        return Err(refuse("a log range must stay above zero", "raise `from` and `to`"));
    }
    match (step, source.setting(range, "count", &Kind::Int(0, i64::MAX))?) {
        (None, Some(Value::Int(count))) => {
            Ok((AxisForm::Spaced(Spacing { from, to, log, is_whole }), count as u64))
        }
        (None, None) if from == to => Err(refuse("this range has one value", "write just that")),
        (None, None) => {
            let scale = if log { RangeScale::Log } else { RangeScale::Linear };
            let (from, to) = (from.min(to), from.max(to));
            Ok((AxisForm::Open(OpenRange { from, to, scale, is_whole }), 1))
        }
        (Some(_), None) if log => {
            Err(refuse("a log range takes a `count`, and no `step`", valid_forms))
        }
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
                AxisForm::Stepped { from, step },
                // There is one value more than there are steps.
                steps.to_u64().unwrap_or(u64::MAX).saturating_add(1),
            ))
        }
        _ => Err(refuse("a range cannot have both `step` and `count`", valid_forms)),
    }
}
