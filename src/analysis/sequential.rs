//! The analysis of a run that stopped by a rule. Fixed-sample intervals and tests do not hold
//! there, so only the rule's own confidence sequences are reported.

use super::contrast::Contrast;
use super::dataset::MetricId;
use super::monitor::{Monitor, Pair};
use super::{Comparison, Estimate, Family, Scheme, Summary};
use crate::stats::Interval;
use crate::stats::sequence::Sequence;
use crate::text::plural;

fn estimate(sequence: &Sequence, alpha: f64) -> Estimate {
    Estimate { value: sequence.mean(), interval: sequence.interval(alpha) }
}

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

pub fn family(monitor: &Monitor, metric: MetricId, baseline: Option<usize>, alpha: f64) -> Family {
    let size = monitor.pairs.len() as f64;
    let comparison = |pair: &Pair| {
        let (difference, p) = (estimate(&pair.differences, alpha), pair.differences.p(0.0));
        let contrast = Contrast {
            difference,
            bounds: Interval::UNKNOWN,
            test: if metric == MetricId::Success {
                "betting confidence sequence"
            } else {
                "t confidence sequence"
            },
            p,
            lean: difference.value,
            effect: None,
            design: "paired, with a look after every round".to_owned(),
            ranks_disagree: false,
            notes: vec![format!("after {}", plural(pair.differences.size(), "unit"))],
        };
        Comparison {
            metric,
            a: pair.a,
            b: pair.b,
            contrast,
            p_adjusted: (p * size).min(1.0),
            verdict: pair.verdict,
        }
    };
    Family {
        scheme: baseline.map_or(Scheme::AllPairs, Scheme::Baseline),
        size,
        comparisons: monitor.pairs.iter().map(comparison).collect(),
    }
}
