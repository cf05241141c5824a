//! The intervals and verdicts of a run that ended by a stopping rule. Those for a fixed sample size
//! do not hold there, so `ProblemAnalysis::of` takes them from the rule's confidence sequences,
//! which its [`Monitor`] holds.
//!
//! A *cell* is one configuration of a solver on one problem. A *contrast* is the estimated
//! difference of two cells on one metric, with its test. A *family* is all comparisons on one
//! problem.

use super::comparison::Comparison;
use super::contrast::{Contrast, Levels, Scope, StatisticalTest};
use super::correction::Correction;
use super::dataset::{MetricId, ProblemData};
use super::family::{ComparisonFamily, by_label};
use super::metric_result::{MetricResult, means_with_losses};
use super::monitor::{Monitor, MonitoredPair};
use super::pairwise::MetricValues;
use super::ranking::{ClearLead, LeadEvidence, PreliminaryRanking};
use super::rivals::{Rivals, Scheme};
use super::summary::CellSummary;
use super::unit::SamplingUnit;
use super::verdict::Verdict;
use crate::experiment::AnalysisSettings;
use crate::math::exp;
use crate::stats::{Estimate, Interval};
use crate::text::plural;

/// Removes the intervals from `summaries`, and gives the `metric` that the rule followed those of
/// its confidence sequences.
pub fn replace_intervals(
    summaries: &mut [CellSummary],
    monitor: &Monitor,
    metric: Option<MetricId>,
    alpha: f64,
) {
    for (summary, sequence) in summaries.iter_mut().zip(&monitor.cells) {
        let means = summary
            .measures
            .iter_mut()
            .chain([&mut summary.evaluations])
            .map(|spread| &mut spread.mean);
        means
            .chain([&mut summary.success, &mut summary.ert])
            .for_each(|estimate| estimate.interval = Interval::UNKNOWN);
        match metric {
            Some(MetricId::Success) => summary.success.interval = sequence.interval(alpha),
            Some(MetricId::Measure(index)) => {
                summary.measures[index].mean.interval = sequence.interval(alpha)
            }
            _ => {}
        }
    }
}

/// Makes the comparisons and the ranking from the rule's verdicts. `metric` is the one that the
/// rule followed, or `None` if no trial has reported it.
pub fn family(
    problem: &ProblemData,
    monitor: &Monitor,
    metric: Option<MetricId>,
    mut rivals: Rivals,
    settings: &AnalysisSettings,
) -> ComparisonFamily {
    // A stopping rule follows all pairs, however many cells there are.
    if rivals.scheme == Scheme::BestAgainstRest {
        rivals.scheme = Scheme::AllPairs;
    }
    let unit = monitor.setup.unit;
    // If each round repeats the same instances, the verdicts are about those alone.
    let repeats_all_instances = unit == SamplingUnit::Trial && problem.has_several_instances();
    let scope = if repeats_all_instances { Scope::TheseInstances } else { Scope::SuchInstances };
    let correction = Correction::of_equal_shares(monitor.pairs.len());
    let mut family = ComparisonFamily {
        rivals,
        scope,
        correction,
        comparisons: Vec::new(),
        results: Vec::new(),
    };
    let Some(metric) = metric else { return family };
    let comparison = |pair: &MonitoredPair| {
        let has_lost = [pair.a, pair.b].iter().any(|&cell| monitor.has_lost(cell));
        let contrast = match monitor.setup.rule.is_faster() {
            true => contrast_of_ratios(pair, metric, monitor.level()),
            false => contrast(pair, metric, settings.alpha),
        };
        let mut contrast = Contrast { unit, has_lost, ..contrast };
        if has_lost {
            let note = match monitor.charges_losses() {
                true => "a unit without a value counts as a defeat as large as any difference",
                false => "leaves out units without a value; the cell with more cannot win",
            };
            contrast.notes.push(note.to_owned());
        }
        // With lost results, the means of the cells are not those of the pairs.
        contrast.means = if has_lost { [f64::NAN; 2] } else { pair.means };
        let p_adjusted = (contrast.p * correction.pairs).min(1.0);
        let comparison = Comparison::open(metric, pair.a, pair.b, contrast);
        Comparison { p_adjusted, verdict: pair.verdict, ..comparison }
    };
    let mut comparisons: Vec<Comparison> = monitor.pairs.iter().map(comparison).collect();
    let lead = |Comparison { a, b, contrast, verdict, .. }: &Comparison| {
        let evidence = LeadEvidence::Test { p: contrast.p };
        match verdict {
            Verdict::A => Some(ClearLead { ahead: *a, behind: *b, evidence }),
            Verdict::B => Some(ClearLead { ahead: *b, behind: *a, evidence }),
            _ => None,
        }
    };
    let metric_values = MetricValues::of(problem, metric, settings);
    let preliminary =
        PreliminaryRanking::new(&metric_values.cells, metric_values.basis, || by_label(problem));
    let ranking = preliminary.ranking(comparisons.iter().filter_map(lead));
    if !problem.has_direction(metric) {
        comparisons.iter_mut().for_each(|pair| pair.verdict = pair.verdict.without_direction());
    }
    let (scale, charged_means) = (metric_values.scale, means_with_losses(problem, &metric_values));
    family.results.push(MetricResult { metric, scale, ranking, ratios: None, charged_means });
    ComparisonFamily { comparisons, ..family }
}

/// Makes the contrast of a pair from the confidence sequence of its differences.
fn contrast(pair: &MonitoredPair, metric: MetricId, alpha: f64) -> Contrast {
    let sequence = &pair.differences;
    let test = if metric == MetricId::Success {
        StatisticalTest::BettingSequence
    } else {
        StatisticalTest::TSequence
    };
    let levels = Levels { alpha, equivalence_alpha: None };
    let interval = |alpha| sequence.interval(alpha);
    Contrast {
        units: sequence.size(),
        design: "paired, with a look after every round".to_owned(),
        notes: vec![format!("after {}", plural(sequence.size(), "unit"))],
        ..Contrast::new(test, sequence.p(pair.tested), sequence.mean(), interval, levels)
    }
}

/// Makes the contrast of a pair under the rule `faster`. Its effect is the median ratio of a's time
/// to b's, with an interval at the `level` of the pair's test.
fn contrast_of_ratios(pair: &MonitoredPair, metric: MetricId, level: f64) -> Contrast {
    let of_logarithms = contrast(pair, metric, level);
    let Interval { low, high } = of_logarithms.difference.interval;
    let centre = pair.differences.centre();
    let ratio =
        Estimate { value: exp(centre), interval: Interval { low: exp(low), high: exp(high) } };
    Contrast {
        test: StatisticalTest::SignSequence,
        lean: centre,
        difference: Estimate { value: pair.means[0] - pair.means[1], ..Estimate::NONE },
        effect: Some(("median ratio", ratio)),
        ..of_logarithms
    }
}
