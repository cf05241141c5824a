//! Two cells on one metric. The design of the data picks the test.

mod balance;
mod effort;
mod measure;
mod success;

use super::dataset::{Cell, MetricId, ProblemData};
use super::sample::{Matched, Sample, Unit};
use super::summary::Estimate;
use crate::math::pow;
use crate::model::Samples;
use crate::stats::Interval;
use crate::stats::survival::Curve;
use crate::text::plural;

#[derive(Clone, Copy)]
pub struct Levels {
    /// For the intervals that are shown.
    pub alpha: f64,
    /// For each of the two one-sided tests of equivalence.
    pub equivalence_alpha: Option<f64>,
}

pub struct Contrast {
    /// The first cell minus the second.
    pub difference: Estimate,
    /// The difference lies here, at the level of equivalence.
    pub bounds: Interval,
    pub test: &'static str,
    pub p: f64,
    /// Positive if the test finds the first cell's values larger.
    pub lean: f64,
    pub effect: Option<(&'static str, Estimate)>,
    /// The design, which is the reason for the test.
    pub design: String,
    /// The test leans against the sign of the difference.
    pub ranks_disagree: bool,
    pub notes: Vec<String>,
}

impl Contrast {
    fn new(
        test: &'static str,
        p: f64,
        value: f64,
        interval: impl Fn(f64) -> Interval,
        levels: Levels,
    ) -> Self {
        Self {
            difference: Estimate { value, interval: interval(levels.alpha) },
            bounds: levels
                .equivalence_alpha
                .map_or(Interval::UNKNOWN, |alpha| interval(2.0 * alpha)),
            test,
            p,
            lean: value,
            effect: None,
            design: String::new(),
            ranks_disagree: false,
            notes: Vec::new(),
        }
    }

    fn untested(why: &str) -> Self {
        let none = Levels { alpha: 0.0, equivalence_alpha: None };
        Self {
            design: why.to_owned(),
            ..Self::new("none", 1.0, f64::NAN, |_| Interval::UNKNOWN, none)
        }
    }

    fn of_constants(a: f64, b: f64, levels: Levels) -> Self {
        let difference = if a == b { 0.0 } else { a - b };
        let interval = |_| Interval::around(difference, 0.0);
        Self::new("known constants", f64::from(a == b), difference, interval, levels)
    }
}

/// A cell, prepared once for all its comparisons on one metric.
pub struct Side<'a> {
    cell: &'a Cell,
    sample: Sample,
    blocks: Option<Sample>,
    /// For effort: the curve of all trials, and with several instances that of each.
    curves: Vec<Curve>,
}

impl<'a> Side<'a> {
    pub fn new(problem: &ProblemData, cell: &'a Cell, metric: MetricId, by_instance: bool) -> Self {
        Self {
            cell,
            sample: Sample::of(problem, cell, metric, by_instance),
            blocks: Sample::of_blocks(cell, metric),
            curves: if metric == MetricId::Effort {
                effort::curves(cell, by_instance)
            } else {
                Vec::new()
            },
        }
    }

    /// Blocks of samples meet only other blocks; against an evolved strategy the trial is the unit.
    fn sample_against(&self, other: &Self) -> &Sample {
        self.blocks.as_ref().filter(|_| other.blocks.is_some()).unwrap_or(&self.sample)
    }
}

pub fn contrast(
    problem: &ProblemData,
    metric: MetricId,
    a: &Side<'_>,
    b: &Side<'_>,
    levels: Levels,
) -> Contrast {
    let (first, second) = (a.sample_against(b), b.sample_against(a));
    if first.values.is_empty() || second.values.is_empty() {
        return Contrast::untested("one of the two has no values");
    }
    let design = Design::of(first, second);
    let mut contrast = match metric {
        MetricId::Effort => effort::contrast(a, b, &design, levels),
        _ if design.constants == [true; 2] => {
            Contrast::of_constants(first.values[0], second.values[0], levels)
        }
        MetricId::Success | MetricId::Failed => success::contrast(&design, levels),
        _ => measure::contrast(
            &design,
            problem.method(metric) == crate::model::metric::Method::Mean,
            levels,
        ),
    };
    if design.unit == Unit::Instance
        && contrast.test == measure::SIGNED_RANK
        && let Some(cells) = balance::balanced(a.cell, b.cell)
    {
        let [a, b] = cells.each_ref().map(|cell| Side::new(problem, cell, metric, true));
        let Contrast { test, p, lean, effect, .. } =
            self::contrast(problem, metric, &a, &b, levels);
        contrast = Contrast { test, p, lean, effect, ..contrast };
        contrast.notes.push("tested on equally many repetitions of each instance".to_owned());
    }
    if contrast.design.is_empty() {
        contrast.design = design.describe(problem);
    }
    if design.values.unmatched > 0 {
        let unmatched = plural(design.values.unmatched, "instance");
        contrast.notes.push(format!("leaves out {unmatched} that only one of the two has"));
    }
    contrast.ranks_disagree = contrast.lean * contrast.difference.value < 0.0;
    if contrast.ranks_disagree && contrast.p <= levels.alpha {
        contrast.notes.push("means and ranks disagree; the verdict follows the ranks".to_owned());
    }
    contrast
}

/// How two samples relate. A known constant is repeated for each unit of the other sample.
struct Design {
    unit: Unit,
    constants: [bool; 2],
    values: Matched,
}

impl Design {
    fn of(a: &Sample, b: &Sample) -> Self {
        let constants = [a, b].map(|sample| sample.unit == Unit::Constant);
        let mut values = a.matched(b);
        if constants != [false; 2] {
            let units = values.a.len().max(values.b.len());
            values.a.resize(units, values.a[0]);
            values.b.resize(units, values.b[0]);
            values.paired = true;
        }
        Self { unit: if constants[0] { b.unit } else { a.unit }, constants, values }
    }

    fn has_constant(&self) -> bool {
        self.constants != [false; 2]
    }

    fn describe(&self, problem: &ProblemData) -> String {
        let Matched { a, b, paired, .. } = &self.values;
        let noun = match self.unit {
            Unit::Constant => {
                return "both are deterministic, so both are known constants".to_owned();
            }
            Unit::Trial => "trial",
            Unit::Instance => "instance",
            Unit::Block => "block",
        };
        let units = plural(a.len(), noun);
        match self.unit {
            _ if self.has_constant() => {
                format!("{units} against the known constant of a deterministic solver")
            }
            _ if !paired => format!("{units} against {}, not paired", plural(b.len(), noun)),
            Unit::Block => {
                let samples = problem.samples.map_or("samples", Samples::noun);
                format!("fixed strategies on the same {samples}, in {units}")
            }
            Unit::Instance => format!("paired on {units}, each counting once"),
            _ => format!("{units} paired by seed"),
        }
    }
}

/// The least p-value that any rearrangement of the data could give. It keeps an approximate test
/// from finding more in a few tied or bounded values than they can hold.
fn least_p(values: &Matched) -> f64 {
    if values.paired {
        let unequal = values.a.iter().zip(&values.b).filter(|(a, b)| a != b).count();
        return pow(0.5, unequal as f64 - 1.0).min(1.0);
    }
    let (fewer, more) = (values.a.len().min(values.b.len()), values.a.len().max(values.b.len()));
    let one_split: f64 = (1..=fewer.min(1100)).map(|k| k as f64 / (more + k) as f64).product();
    (2.0 * one_split).min(1.0)
}
