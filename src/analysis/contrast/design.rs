//! Lines up the samples of two cells for a test: which units are paired, which values the test
//! sees, and how small a p-value they can give at best. The files `measure`, `success` and `effort`
//! choose their test from the resulting [`TestDesign`].
//!
//! A *cell* is one configuration of a solver on one problem. A *unit* is one independent
//! observation: a trial, an instance, the one value of a deterministic solver (a *constant*), or a
//! *block* of the random samples that score a given solution. A result is *lost* if its trial
//! crashed or gave up without a value. It is then infinitely bad, with the sign that is bad for the
//! metric.

use crate::analysis::dataset::ProblemData;
use crate::analysis::lists::finite;
use crate::analysis::sample::UnitSample;
use crate::analysis::scale::DifferenceScale;
use crate::analysis::unit::SamplingUnit;
use crate::analysis::values::RepetitionSummary;
use crate::math::pow;
use crate::model::Samples;
use crate::stats::mean::average;
use crate::stats::rounding::{merge_tied_magnitudes, tied};
use crate::text::plural;

/// How the units of two samples correspond.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    Unpaired,
    Paired,
    /// The first sample is a known constant, which is repeated for each unit of the second.
    FirstConstant,
    /// The second sample is such a constant.
    SecondConstant,
    BothConstant,
}

/// Two samples as a test sees them.
pub struct TestDesign {
    pub unit: SamplingUnit,
    pub pairing: Pairing,
    pub scale: DifferenceScale,
    /// The values of the units, side by side unless they are unpaired. They have the metric's own
    /// sign, so higher may be better.
    pub a: Vec<f64>,
    pub b: Vec<f64>,
    /// The values with a penalty for lost results, where the units are instances that may have lost
    /// only some of their repetitions. A lost result counts as the worst result on its instance
    /// plus the range of the results there.
    charged: Option<[Vec<f64>; 2]>,
    /// The number of trials behind these units whose result is lost, or infinite in either
    /// direction.
    pub lost: usize,
    /// The number of units that only one sample has, and that pairing leaves out.
    pub unmatched: usize,
    /// Whether one of the two has more repetitions than the other on some instance.
    pub is_uneven: bool,
    /// Whether multiplying all values by a factor must change no result. Differences whose sizes
    /// agree but for rounding then tie. It holds on the relative scale, and the caller sets it
    /// wherever the user has asked for that scale.
    pub is_unitless: bool,
    /// How many times larger a standard error is than for independent units. It exceeds 1 for
    /// resamples of one data set, such as folds, whose training data overlap.
    pub error_factor: f64,
    /// The instance of each pair, where pairs of trials come from several instances. Otherwise it
    /// is empty.
    pub instances: Vec<u32>,
}

impl TestDesign {
    /// Pairs the two samples if they allow it. Where trials of several instances are the units,
    /// the caller has paired them already, and a trial's key is the index of its pair.
    /// `pair_instances` then has the instance of each pair. Otherwise it is empty.
    pub fn of(
        first: &UnitSample,
        second: &UnitSample,
        scale: DifferenceScale,
        pair_instances: &[u32],
    ) -> Self {
        let (pairing, [of_first, of_second]) = pair_up(first, second);
        let mut design = Self {
            unit: if first.unit == SamplingUnit::Constant { second.unit } else { first.unit },
            pairing,
            scale,
            a: of_first.pick(&first.values).copied().collect(),
            b: of_second.pick(&second.values).copied().collect(),
            charged: None,
            lost: 0,
            unmatched: 0,
            is_uneven: false,
            is_unitless: scale == DifferenceScale::Relative,
            error_factor: 1.0,
            instances: Vec::new(),
        };
        if pairing == Pairing::Paired {
            let keys = of_first.pick(&first.keys).filter(|_| !pair_instances.is_empty());
            design.instances = keys.map(|&pair| pair_instances[pair as usize]).collect();
            design.unmatched = first.values.len() + second.values.len() - 2 * design.a.len();
        }
        if design.is_paired() {
            let pairs = design.a.iter().zip(&mut design.b);
            pairs.filter(|(a, b)| tied(**a, **b)).for_each(|(a, b)| *b = *a);
        }
        design.lost = design.a.iter().chain(&design.b).filter(|value| value.is_infinite()).count();
        design.allow_for_repetitions([first, second], [&of_first, &of_second]);
        design
    }

    /// Looks at the repetitions behind each instance's mean, to count and penalise lost results, to
    /// tie means that differ only by rounding, and to notice unequal repetitions.
    fn allow_for_repetitions(&mut self, samples: [&UnitSample; 2], units: [&SelectedUnits; 2]) {
        let [Some((first, direction)), Some((second, _))] = samples.map(|s| s.summaries.as_ref())
        else {
            return;
        };
        let ours = units[0].pick(first);
        let others = units[1].pick(second);
        self.lost =
            self.lost.max(ours.clone().chain(others.clone()).map(|summary| summary.lost).sum());
        // Summaries are negated where higher is better, and `badness` negates them back. Without a
        // partner, the penalty comes from the cell's own best and worst results.
        if !self.is_paired() {
            let alone =
                |summary: &RepetitionSummary| direction.badness(summary.charged(summary).value);
            self.charged = Some([ours.map(alone).collect(), others.map(alone).collect()]);
            return;
        }
        let pairs = ours.zip(others);
        for ((ours, other), (a, b)) in pairs.clone().zip(self.a.iter().zip(&mut self.b)) {
            self.is_uneven |= ours.trials != other.trials;
            if ours.mean.ties(other.mean) {
                *b = *a;
            }
        }
        let charge = |(ours, other): (&RepetitionSummary, &RepetitionSummary)| {
            let (a, b) = (ours.charged(other), other.charged(ours));
            (
                direction.badness(a.value),
                direction.badness(if a.ties(b) { a.value } else { b.value }),
            )
        };
        self.charged = (self.lost > 0).then(|| pairs.map(charge).unzip().into());
    }

    pub fn is_paired(&self) -> bool {
        self.pairing != Pairing::Unpaired
    }

    pub fn has_constant(&self) -> bool {
        !matches!(self.pairing, Pairing::Unpaired | Pairing::Paired)
    }

    /// The values that a test compares.
    pub fn tested(&self) -> [&[f64]; 2] {
        self.charged.as_ref().map_or([&self.a, &self.b], |[a, b]| [a, b])
    }

    /// The differences that a paired test sees.
    pub fn differences(&self) -> Vec<f64> {
        let [a, b] = self.tested();
        let mut differences: Vec<f64> =
            a.iter().zip(b).map(|(&a, &b)| self.scale.difference(a, b)).collect();
        if self.is_unitless {
            let finite = a.iter().chain(b).filter(|value| value.is_finite());
            let magnitude = match self.scale {
                DifferenceScale::Relative => 1.0,
                DifferenceScale::Absolute => {
                    finite.fold(0.0, |largest: f64, value| largest.max(value.abs()))
                }
            };
            merge_tied_magnitudes(&mut differences, magnitude);
        }
        differences
    }

    /// Adapts the design to a test of means. An infinite difference becomes the most extreme finite
    /// one of its sign, but at least as large as their mean size. Without pairs, an infinite value
    /// becomes the most extreme finite one. Returns `None` if half of an unpaired sample is
    /// infinite, which no mean can stand for.
    pub fn with_finite_values(&self) -> Option<Self> {
        let (a, b) = if self.is_paired() {
            let differences = self.differences();
            let known = finite(&differences);
            // A lost result must count against its cell even if that wins every other pair. If all
            // other pairs tie, the t statistic is the same for any charge, so 1 will do.
            let mean_size =
                average(&known.iter().map(|difference| difference.abs()).collect::<Vec<_>>());
            let least_charge = if mean_size > 0.0 { mean_size } else { 1.0 };
            let low = known.iter().copied().fold(-least_charge, f64::min);
            let high = known.iter().copied().fold(least_charge, f64::max);
            let clamped = differences.iter().map(|difference| difference.clamp(low, high));
            (clamped.collect(), vec![0.0; self.a.len()])
        } else {
            let [a, b] = self.tested();
            if [a, b].iter().any(|values| 2 * finite(values).len() <= values.len()) {
                return None;
            }
            let of_both = finite(&[a, b].concat()).into_iter();
            let (low, high) =
                (of_both.clone().fold(f64::MAX, f64::min), of_both.fold(f64::MIN, f64::max));
            let clamped =
                |values: &[f64]| values.iter().map(|value| value.clamp(low, high)).collect();
            (clamped(a), clamped(b))
        };
        Some(Self {
            a,
            b,
            scale: DifferenceScale::Absolute,
            charged: None,
            lost: 0,
            instances: Vec::new(),
            ..*self
        })
    }

    /// The pairs in which both have a value.
    pub fn finite_pairs(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let pairs = self.a.iter().copied().zip(self.b.iter().copied());
        pairs.filter(|(a, b)| a.is_finite() && b.is_finite())
    }

    /// Returns the smallest p-value that any rearrangement of the data could give. It keeps an
    /// approximate test from finding more in a few tied or bounded values than they can hold.
    pub fn least_p(&self) -> f64 {
        let [a, b] = self.tested();
        if self.is_paired() {
            return least_p_of_pairs(a.iter().zip(b).filter(|(a, b)| a != b).count());
        }
        least_p_of_groups(a.len(), b.len())
    }

    /// Returns the smallest p-value for a test that also weighs how far apart the values lie. If
    /// each trial falls into one of two tight clusters, equal solvers show a gap of any size with
    /// at most this chance.
    pub fn least_p_of_gap(&self) -> f64 {
        let [a, b] = self.tested();
        let has_ties = self.is_paired() && a.iter().zip(b).any(|(a, b)| a == b);
        // The bound below needs every value to be an independent draw. The two values on an
        // instance are not: it may suit one solver just where it does not suit the other.
        if self.unit != SamplingUnit::Trial || self.has_constant() || has_ties {
            return self.least_p();
        }
        // If a trial falls into one cluster with the chance q, all n trials of one cell do so and
        // none of the other's m with the chance q^n (1 - q)^m. That is largest for q = n / (n + m).
        // It is doubled because either cell may be the one.
        let all = (a.len() + b.len()) as f64;
        let [chance_of_a, chance_of_b] =
            [a, b].map(|values| pow(values.len() as f64 / all, values.len() as f64));
        (2.0 * chance_of_a * chance_of_b).min(self.least_p())
    }

    /// Whether one side is the larger in every pair, or without pairs in every comparison of two
    /// values.
    pub fn is_unanimous(&self) -> bool {
        let [a, b] = self.tested();
        let lies_below = |low: &[f64], high: &[f64]| match self.is_paired() {
            true => low.iter().zip(high).all(|(low, high)| low < high),
            false => {
                let top = low.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                high.iter().all(|&value| top < value && !tied(top, value))
            }
        };
        lies_below(a, b) || lies_below(b, a)
    }

    /// Describes the design for the result files.
    pub fn describe(&self, problem: &ProblemData) -> String {
        let units = plural(self.a.len(), self.unit.noun());
        match (self.pairing, self.unit) {
            (Pairing::BothConstant, _) => {
                "both are deterministic, so both are known constants".to_owned()
            }
            (Pairing::FirstConstant | Pairing::SecondConstant, _) => {
                format!("{units} against the known constant of a deterministic solver")
            }
            (Pairing::Unpaired, unit) => {
                format!("{units} against {}, not paired", plural(self.b.len(), unit.noun()))
            }
            (Pairing::Paired, SamplingUnit::Block) => {
                let samples = problem.samples.map_or("samples", Samples::noun);
                format!("fixed strategies, paired in {units} of {samples}")
            }
            (Pairing::Paired, SamplingUnit::Instance) => {
                format!("paired on {units}, each counting once")
            }
            (Pairing::Paired, _) => format!("{units} paired by seed"),
        }
    }
}

/// The units of a sample that take part in a comparison.
enum SelectedUnits {
    All,
    Listed(Vec<usize>),
}

impl SelectedUnits {
    fn pick<'a, T>(&'a self, units: &'a [T]) -> impl Iterator<Item = &'a T> + Clone {
        let (all, listed) = match self {
            Self::All => (units, &[][..]),
            Self::Listed(listed) => (&[][..], &listed[..]),
        };
        all.iter().chain(listed.iter().map(|&unit| &units[unit]))
    }
}

/// Decides whether two samples are paired, and which units of each take part. Units are paired by
/// their *keys*, which are seeds, instances or block numbers. The keys ascend, and belong to the
/// first values of a sample. Any further values have no key.
fn pair_up(a: &UnitSample, b: &UnitSample) -> (Pairing, [SelectedUnits; 2]) {
    use SelectedUnits::{All, Listed};
    let repeated_for = |sample: &UnitSample| Listed(vec![0; sample.values.len()]);
    let is_all_keyed = |sample: &UnitSample| sample.keys.len() == sample.values.len();
    match (a.unit, b.unit) {
        (SamplingUnit::Constant, SamplingUnit::Constant) => {
            return (Pairing::BothConstant, [All, All]);
        }
        (SamplingUnit::Constant, _) => return (Pairing::FirstConstant, [repeated_for(b), All]),
        (_, SamplingUnit::Constant) => return (Pairing::SecondConstant, [All, repeated_for(a)]),
        _ if a.keys == b.keys && is_all_keyed(a) && is_all_keyed(b) => {
            return (Pairing::Paired, [All, All]);
        }
        _ => {}
    }
    let mut others = b.keys.iter().enumerate().peekable();
    let partners = a.keys.iter().enumerate().filter_map(|(index, key)| {
        while others.next_if(|other| other.1 < key).is_some() {}
        Some((index, others.next_if(|other| other.1 == key)?.0))
    });
    let (in_a, in_b): (Vec<usize>, Vec<usize>) = partners.unzip();
    let larger_size = a.values.len().max(b.values.len());
    let is_paired = match a.unit {
        // Instances differ too much to compare one with another where that can be avoided.
        SamplingUnit::Instance => !in_a.is_empty(),
        // Blocks are paired only if both cells have the same number of them, as checked above.
        SamplingUnit::Block => false,
        // Pairing must not cost most of the trials.
        _ => 2 * in_a.len() >= larger_size && in_a.len() >= 2,
    };
    if is_paired {
        (Pairing::Paired, [Listed(in_a), Listed(in_b)])
    } else {
        (Pairing::Unpaired, [All, All])
    }
}

/// The least two-sided p-value of an exact test on pairs, of which `unequal` do not tie.
pub fn least_p_of_pairs(unequal: usize) -> f64 {
    pow(0.5, unequal as f64 - 1.0).min(1.0)
}

/// The least two-sided p-value on so many pairs of trials, for a test that also weighs how far
/// apart the two cells lie. It is the bound of `least_p_of_gap` for two samples of this size.
pub fn least_p_of_trials(pairs: usize) -> f64 {
    least_p_of_pairs(2 * pairs)
}

/// The least two-sided p-value of an exact test on two independent groups of these sizes.
pub fn least_p_of_groups(first: usize, second: usize) -> f64 {
    let (fewer, more) = (first.min(second), first.max(second));
    // This is one over the number of ways to split the values into the two groups. No factor
    // exceeds a half, so after 1,100 of them the product has underflowed to zero.
    let one_split: f64 = (1..=fewer.min(1100)).map(|k| k as f64 / (more + k) as f64).product();
    (2.0 * one_split).min(1.0)
}
