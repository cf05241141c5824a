//! The analysis of a run that stopped by a rule. Fixed-sample intervals and tests do not hold
//! there, so only the rule's own confidence sequences are reported.

use super::contest::{Comparison, Reading, Scheme};
use super::contrast::{Contrast, Levels, Test};
use super::dataset::{MetricId, ProblemData};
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
    baseline: Option<usize>,
    settings: &Settings,
) -> Family {
    let scheme = baseline.map_or(Scheme::AllPairs, Scheme::Baseline);
    let size = monitor.pairs.len() as f64;
    let Some(metric) = metric else {
        return Family { scheme, size, comparisons: Vec::new(), results: Vec::new() };
    };
    // A round adds either generated instances, with one trial on each, or repetitions.
    let adds_instances = problem.has_several_instances()
        && problem.cells.iter().all(|cell| cell.by_instance().count() == cell.trials());
    let unit = if adds_instances { Unit::Instance } else { Unit::Trial };
    let comparison = |pair: &Pair| {
        let has_lost = [pair.a, pair.b].iter().any(|&cell| monitor.has_lost(cell));
        let mut contrast = Contrast { unit, has_lost, ..contrast(pair, metric, settings.alpha) };
        if has_lost {
            contrast
                .notes
                .push("leaves out units without a value; the cell with more cannot win".to_owned());
        }
        let p_adjusted = (contrast.p * size).min(1.0);
        Comparison { metric, a: pair.a, b: pair.b, contrast, p_adjusted, verdict: pair.verdict }
    };
    let comparisons: Vec<Comparison> = monitor.pairs.iter().map(comparison).collect();
    let lead = |Comparison { a, b, contrast, verdict, .. }: &Comparison| {
        let evidence = Evidence::Test { p: contrast.p };
        match verdict {
            Verdict::A => Some(Lead { ahead: *a, behind: *b, evidence }),
            Verdict::B => Some(Lead { ahead: *b, behind: *a, evidence }),
            Verdict::Equivalent | Verdict::Undecided => None,
        }
    };
    let reading = Reading::of(problem, metric, settings);
    let seeding = Seeding::new(&reading.cells, reading.basis, || by_label(problem));
    let standing = seeding.standing(comparisons.iter().filter_map(lead));
    let results = vec![MetricResult { metric, scale: reading.scale, standing, ratios: None }];
    Family { scheme, size, comparisons, results }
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
        ..Contrast::new(test, sequence.p(0.0), sequence.mean(), interval, levels)
    }
}
