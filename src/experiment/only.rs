//! Reads and evaluates the `only` key of a `[[solver]]` table, which makes parameters conditional.
//!
//! With `only = { cooling = { schedule = "geometric" } }`, the table gives `cooling` a value only
//! where `schedule` is `geometric`. Each key of the solver's table is an *axis*, and is referred to
//! by its index in the grid.

use std::ops::RangeInclusive;

use toml::de::DeTable;

use super::axis::Pick;
use super::grid::{ParamGrid, short_key};
use super::source::{ExperimentSource, SourceSpan, TomlItem, elements};
use crate::error::Result;
use crate::model::{Kind, Value};

pub const KEY: &str = "only";
/// An example for error messages.
const FORM: &str = "only = { cooling = { schedule = \"geometric\" } }";
/// The longest axis for which it is checked that the value named in a condition occurs on it.
const MOST_CHECKED: u64 = 10_000;

/// All conditions of one solver. Each comes after the conditions of the axes that it tests.
#[derive(Default)]
pub struct Conditions(Vec<OnlyCondition>);

struct OnlyCondition {
    /// The axis that has a value only where the condition holds.
    axis: usize,
    span: SourceSpan,
    /// The condition holds where all tests of any one alternative pass.
    alternatives: Vec<Vec<AxisTest>>,
}

/// Passes where `axis` has one of the `allowed` values.
struct AxisTest {
    axis: usize,
    allowed: Vec<Allowed>,
}

enum Allowed {
    Value(Value),
    Range(RangeInclusive<f64>),
}

impl Allowed {
    fn includes(&self, value: &Value) -> bool {
        match self {
            Self::Value(allowed) => allowed.is_like(value),
            Self::Range(range) => value.number().is_some_and(|number| range.contains(&number)),
        }
    }
}

impl OnlyCondition {
    /// The axes that the condition tests.
    fn tested_axes(&self) -> impl Iterator<Item = usize> {
        self.alternatives.iter().flatten().map(|test| test.axis)
    }
}

impl Conditions {
    /// Parses `item`, the value of `only`. `kinds` has the declared kind of each axis of `grid`.
    pub fn parse(
        source: &ExperimentSource,
        item: &TomlItem<'_>,
        grid: &ParamGrid<'_>,
        kinds: &[Kind],
    ) -> Result<Self> {
        let mut waiting = Vec::new();
        for (key, item) in source.table(item, FORM)? {
            let axis = grid.named(source, "", key.get_ref(), &key.span())?;
            let alternative = |item| parse_tests(source, source.table(item, FORM)?, grid, kinds);
            let alternatives: Vec<Vec<AxisTest>> =
                elements(item).iter().map(alternative).collect::<Result<_>>()?;
            if alternatives.is_empty() || alternatives.iter().any(Vec::is_empty) {
                let advice = format!("write {FORM}");
                return Err(source.error(&item.span(), "this condition is empty", &advice));
            }
            waiting.push(OnlyCondition { axis, span: key.span(), alternatives });
        }
        // Order the conditions so that each follows those of the axes that it tests.
        let mut ordered = Vec::new();
        while let Some(first) = waiting.first() {
            let has_no_waiting_condition =
                |axis: usize| waiting.iter().all(|other| other.axis != axis);
            let Some(next) = waiting
                .iter()
                .position(|condition| condition.tested_axes().all(has_no_waiting_condition))
            else {
                let name = short_key(&grid.axes[first.axis].key);
                let title = format!("the condition of `{name}` goes in a circle");
                return Err(source.error(&first.span, &title, "let no parameter depend on itself"));
            };
            ordered.push(waiting.remove(next));
        }
        Ok(Self(ordered))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether some condition tests `axis`.
    pub fn test_axis(&self, axis: usize) -> bool {
        self.0.iter().flat_map(OnlyCondition::tested_axes).any(|tested| tested == axis)
    }

    /// Returns the axes whose condition fails, where `value_of` gives the value of each axis. A
    /// test of an axis that is itself switched off fails.
    pub fn switched_off(
        &self,
        value_of: impl Fn(usize) -> Result<Option<Value>>,
    ) -> Result<Vec<usize>> {
        let mut off = Vec::new();
        for condition in &self.0 {
            let mut holds = false;
            for tests in &condition.alternatives {
                let mut passes = true;
                for AxisTest { axis, allowed } in tests {
                    let value = if off.contains(axis) { None } else { value_of(*axis)? };
                    passes &= value.is_some_and(|value| allowed.iter().any(|a| a.includes(&value)));
                }
                holds |= passes;
            }
            off.extend((!holds).then_some(condition.axis));
        }
        Ok(off)
    }
}

/// Parses one alternative, and refuses a test that could never, or hardly ever, pass.
fn parse_tests(
    source: &ExperimentSource,
    table: &DeTable<'_>,
    grid: &ParamGrid<'_>,
    kinds: &[Kind],
) -> Result<Vec<AxisTest>> {
    let mut tests = Vec::new();
    for (key, values) in table {
        let axis_index = grid.named(source, "", key.get_ref(), &key.span())?;
        let (axis, mut allowed) = (&grid.axes[axis_index], Vec::new());
        // An axis with one value is not checked: fixing it, as by `--set`, may well be meant to
        // switch a parameter off for good.
        let checked_len = if (2..=MOST_CHECKED).contains(&axis.len) { axis.len } else { 0 };
        let axis_values = (0..checked_len)
            .map(|index| axis.value(source, Pick::Index(index), &kinds[axis_index]));
        // `kinds` are those for the first problem. A value that does not suit them may suit another
        // problem, so the check is then skipped.
        let axis_values: Vec<Value> = axis_values.collect::<Result<_>>().unwrap_or_default();
        for item in elements(values) {
            let wanted = parse_allowed(source, &axis.key, item)?;
            let name = key.get_ref();
            if !axis_values.is_empty() && !axis_values.iter().any(|value| wanted.includes(value)) {
                let valid: Vec<String> =
                    axis_values.iter().take(30).map(Value::to_string).collect();
                let title = format!("`{name}` never has such a value");
                let advice = format!("use one of: {}", valid.join(", "));
                return Err(source.error(&item.span(), &title, &advice));
            } else if axis.open_range().is_some_and(|range| !range.is_whole)
                && !matches!(kinds[axis_index], Kind::Int(..) | Kind::IntOr(..))
                && matches!(wanted, Allowed::Value(_))
            {
                let title = format!("`{name}` is continuous, and will hardly have this very value");
                return Err(source.error(&item.span(), &title, "write { from, to }"));
            }
            allowed.push(wanted);
        }
        tests.push(AxisTest { axis: axis_index, allowed });
    }
    Ok(tests)
}

fn parse_allowed(source: &ExperimentSource, key: &str, item: &TomlItem<'_>) -> Result<Allowed> {
    let is_range = |table: &&DeTable<'_>| table.contains_key("from") || table.contains_key("to");
    let Some(range) = item.get_ref().as_table().filter(is_range) else {
        return source.axis_value(key, item).map(Allowed::Value);
    };
    source.check_keys(range, "in the range of a condition", &["from", "to"])?;
    let end = |key| -> Result<Option<f64>> {
        let value = source.setting(range, key, &Kind::Float(f64::MIN, f64::MAX))?;
        Ok(value.and_then(|value| value.number()))
    };
    Ok(Allowed::Range(end("from")?.unwrap_or(f64::MIN)..=end("to")?.unwrap_or(f64::MAX)))
}
