//! The analysis of a run that stopped by a rule. Fixed-sample intervals and tests do not hold
//! there, so only the rule's own confidence sequences are reported.

use super::contest::{Comparison, Reading, Rivals, Scheme};
use super::contrast::{Contrast, Levels, Scope, Test};
use super::correction::Correction;
use super::dataset::{MetricId, ProblemData};
use super::effects::means_with_losses;
use super::family::{Family, MetricResult, by_label};
use super::monitor::{Monitor, Pair};
use super::sample::Unit;
use super::standing::{Evidence, Lead, Seeding};
use super::summary::Summary;
use super::verdict::Verdict;
use crate::experiment::Settings;
use crate::stats::Interval;
use crate::text::plural;

pub fn replace_intervals(
    summaries: &mut [Summary],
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

/// `metric` is the one that the rule followed, unless no trial has reported it.
pub fn family(
    problem: &ProblemData,
    monitor: &Monitor,
    metric: Option<MetricId>,
    mut rivals: Rivals,
    settings: &Settings,
) -> Family {
    if rivals.scheme == Scheme::BestAgainstRest {
        rivals.scheme = Scheme::AllPairs;
    }
    let unit = monitor.setup.unit;
    let is_listed = unit == Unit::Trial && problem.has_several_instances();
    let scope = if is_listed { Scope::TheseInstances } else { Scope::SuchInstances };
    let correction = Correction::of_equal_shares(monitor.pairs.len());
    let mut family =
        Family { rivals, scope, correction, comparisons: Vec::new(), results: Vec::new() };
    let Some(metric) = metric else { return family };
    let comparison = |pair: &Pair| {
        let has_lost = [pair.a, pair.b].iter().any(|&cell| monitor.has_lost(cell));
        let mut contrast = Contrast { unit, has_lost, ..contrast(pair, metric, settings.alpha) };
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
        let evidence = Evidence::Test { p: contrast.p };
        match verdict {
            Verdict::A => Some(Lead { ahead: *a, behind: *b, evidence }),
            Verdict::B => Some(Lead { ahead: *b, behind: *a, evidence }),
            _ => None,
        }
    };
    let reading = Reading::of(problem, metric, settings);
    let seeding = Seeding::new(&reading.cells, reading.basis, || by_label(problem));
    let standing = seeding.standing(comparisons.iter().filter_map(lead));
    if !problem.has_direction(metric) {
        comparisons.iter_mut().for_each(|pair| pair.verdict = pair.verdict.without_direction());
    }
    let (scale, charged_means) = (reading.scale, means_with_losses(problem, &reading));
    family.results.push(MetricResult { metric, scale, standing, ratios: None, charged_means });
    Family { comparisons, ..family }
}

fn contrast(pair: &Pair, metric: MetricId, alpha: f64) -> Contrast {
    let sequence = &pair.differences;
    let test = if metric == MetricId::Success { Test::BettingSequence } else { Test::TSequence };
    let levels = Levels { alpha, equivalence_alpha: None };
    let interval = |alpha| sequence.interval(alpha);
    Contrast {
        units: sequence.size(),
        design: "paired, with a look after every round".to_owned(),
        notes: vec![format!("after {}", plural(sequence.size(), "unit"))],
        ..Contrast::new(test, sequence.p(pair.tested), sequence.mean(), interval, levels)
    }
}
