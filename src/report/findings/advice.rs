//! Writes advice on what it would take to decide a problem's undecided comparisons: more trials,
//! more instances or a stopping rule. `caveats` adds it to the findings. A cell is a solver with
//! one value for each of its parameters, on one problem.
//!
//! A comparison's `units` are the observations that its test counts, such as trials or instances.
//! The primary metric is the first, which orders the cells.

use crate::analysis::dataset::MetricId;
use crate::analysis::{ProblemAnalysis, StatisticalTest, Verdict};
use crate::experiment::{AnalysisSettings, Stop};
use crate::text::plural;

/// Advice on more trials considers only this many cells from the top of the ranking.
const NEAR_THE_TOP: usize = 3;

pub fn advice(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<String> {
    let mut sentences = Vec::from_iter(next_step(problem, settings));
    if problem.family.comparisons.iter().all(|pair| pair.verdict == Verdict::Undecided) {
        sentences.extend(too_few_instances(problem, settings));
        sentences.extend(too_few_trials(problem, settings));
    }
    sentences
}

/// Says what would decide the comparison of the first cell, or of the baseline, with its best
/// undecided rival.
fn next_step(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let primary: MetricId = *problem.metrics.first()?;
    let (data, subject) = (&problem.data, problem.reference());
    // There is no advice if each budget has its own winner, as more trials at one budget would
    // decide nothing about another. Nor is there any if no value counts as better, or if the trials
    // are resamples (such as folds) of one data set, of which more add little.
    let resamples_one_data_set = data.test_share(primary, settings) > 0.0 && problem.instances == 1;
    // With a front, the winner on one metric is not the question.
    if problem.front.is_some()
        || problem.is_read_by_budget()
        || !data.has_direction(primary)
        || resamples_one_data_set
    {
        return None;
    }
    // More trials of a cell that has no value at all would most likely fail as well.
    let near_the_top = problem.order.iter().take(NEAR_THE_TOP);
    let mut rivals = near_the_top.filter(|&&rival| problem.reports(rival, primary));
    let (comparison, more) = rivals.find_map(|&rival| {
        let (_, comparison) = problem.verdict(primary, subject, rival)?;
        Some((comparison, problem.more_needed(comparison, settings.alpha)?))
    })?;
    let [a, b] = [comparison.a, comparison.b].map(|cell| &data.cells[cell].name);
    let metric = data.metric_name(primary);
    // `monitor` is set if a stopping rule ran. Its ceiling is the most trials that it may start.
    if data.monitor.is_some() {
        return Some(format!("A higher ceiling may decide {a} against {b} on {metric}."));
    } else if data.is_tuned {
        return Some(format!(
            "A tuning with a larger budget has more trials to decide {a} against {b} on {metric}."
        ));
    } else if !data.is_imported && Stop::can_follow(metric, data.cells.len(), settings) {
        return Some(format!(
            "To decide {a} against {b} on {metric}, run again with the flag --until-decided, \
             which goes on from these trials and usually takes dozens more of each. Adding trials \
             by hand until a verdict appears makes a false one likelier."
        ));
    }
    Some(format!(
        "A new experiment with roughly {} each would decide {a} against {b} on {metric}, if the \
         difference seen is real. Adding to this one makes a false verdict likelier.",
        plural(comparison.contrast.units as u64 + more.count, more.noun)
    ))
}

/// Explains a lack of verdicts if the instances are too few for the signed-rank test to give one.
fn too_few_instances(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let comparisons = &problem.family.comparisons;
    let signed_rank_contrasts = comparisons
        .iter()
        .map(|pair| &pair.contrast)
        .filter(|contrast| contrast.test == StatisticalTest::SignedRank);
    let largest = signed_rank_contrasts.max_by_key(|contrast| contrast.units)?;
    let needed = problem.least_instances(settings.alpha);
    (largest.units < needed).then(|| {
        format!(
            "With {}, the signed-rank test cannot show a winner however large a difference is; \
             that takes at least {needed}, or several trials on each.",
            plural(largest.units, largest.unit.noun())
        )
    })
}

/// Explains a lack of verdicts if the trials are too few for any difference to give one.
fn too_few_trials(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let (comparisons, needed) = (&problem.family.comparisons, problem.least_trials(settings.alpha));
    let trials = comparisons.iter().map(|pair| pair.contrast.units).max()?;
    // `needed` holds only for the tests that weigh the size of a difference when all trials fall to
    // one side.
    let weighs_gaps = comparisons.iter().any(|pair| pair.contrast.test.weighs_gaps());
    (weighs_gaps && trials < needed).then(|| {
        // `winners` is the number of winners that are sought, one for each metric and budget.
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
