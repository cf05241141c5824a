//! What it would take to decide what is open.

use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, Test, Verdict};
use crate::experiment::{Settings, Stop};
use crate::text::plural;

/// Advice on more trials is about this many cells at the top.
const NEAR_THE_TOP: usize = 3;

pub fn advice(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    let mut sentences = Vec::from_iter(next_step(problem, settings));
    if problem.family.comparisons.iter().all(|pair| pair.verdict == Verdict::Undecided) {
        sentences.extend(too_few_instances(problem, settings));
        sentences.extend(too_few_trials(problem, settings));
    }
    sentences
}

/// What would settle the best open comparison of the first cell, or of the baseline.
fn next_step(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let primary: MetricId = *problem.metrics.first()?;
    let (data, subject) = (&problem.data, problem.reference());
    // More trials at one budget would decide nothing about another, and more resamples of one data
    // set add little.
    if problem.is_read_by_budget()
        || !data.has_direction(primary)
        || data.test_share(primary, settings) > 0.0 && problem.instances == 1
    {
        return None;
    }
    let mut rivals = problem.order.iter().take(NEAR_THE_TOP);
    let (comparison, more) = rivals.find_map(|&rival| {
        let (_, comparison) = problem.verdict(primary, subject, rival)?;
        Some((comparison, problem.more_needed(comparison, settings.alpha)?))
    })?;
    let [a, b] = [comparison.a, comparison.b].map(|cell| &data.cells[cell].name);
    let metric = data.metric_name(primary);
    if data.monitor.is_some() {
        return Some(format!("A higher ceiling may decide {a} against {b} on {metric}."));
    } else if !data.is_imported && Stop::can_follow(metric, data.cells.len(), settings) {
        return Some(format!(
            "To decide {a} against {b} on {metric}, give `trialgrid run` the flag --until-decided, which goes \
             on from these trials. Adding trials by hand until a verdict appears makes a false one likelier."
        ));
    }
    Some(format!(
        "A new experiment with roughly {} each would decide {a} against {b} on {metric}, if the \
         difference seen is real. Adding to this one makes a false verdict likelier.",
        plural(comparison.contrast.units as u64 + more.count, more.noun)
    ))
}

/// Explains a lack of verdicts where no data of this size could have given the rank test one.
fn too_few_instances(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let comparisons = &problem.family.comparisons;
    let ranked =
        comparisons.iter().map(|own| &own.contrast).filter(|own| own.test == Test::SignedRank);
    let largest = ranked.max_by_key(|contrast| contrast.units)?;
    let needed = problem.least_instances(settings.alpha);
    (largest.units < needed).then(|| {
        format!(
            "With {}, the signed-rank test cannot show a winner however large a difference is; that \
             takes at least {needed}, or several trials on each.",
            plural(largest.units, largest.unit.noun())
        )
    })
}

/// Explains a lack of verdicts where no gap between so few trials could have given one.
fn too_few_trials(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let (comparisons, needed) = (&problem.family.comparisons, problem.least_trials(settings.alpha));
    let trials = comparisons.iter().map(|pair| pair.contrast.units).max()?;
    let weighs_gaps = comparisons.iter().any(|pair| pair.contrast.test.weighs_gaps());
    (weighs_gaps && trials < needed).then(|| {
        let reason = match problem.family.correction.winners > 1.0 {
            true => ", as a winner is sought on several metrics or budgets",
            false => "",
        };
        format!(
            "With {}, no winner can be shown however large a difference is. That takes at least \
             {needed}{reason}.",
            plural(trials, "trial")
        )
    })
}
