//! Writes the findings on which of a solver's parameters matter, from an `Importance`.
//!
//! An `Importance` splits the variance between a solver's cells (its combinations of parameter
//! values) into shares: one for each factor, for each pair of factors, for noise and for the rest.
//! A factor is a parameter, or several that always change together.

use crate::analysis::{Importance, ProblemAnalysis};
use crate::sorting::StableSort;
use crate::stats::sensitivity::{VarianceShare, VarianceSource};
use crate::text::{listed, plural};

const MOST_SOLVERS: usize = 4;
const MOST_NAMED: usize = 6;
/// A smaller share is not worth a mention.
const LEAST_SHARE: f64 = 0.005;

/// A paragraph for each of the first solvers that have several varying parameters.
pub fn of_parameters(problem: &ProblemAnalysis) -> Vec<String> {
    let swept = problem.shown_importances().filter(|importance| importance.parameters.len() > 1);
    swept.take(MOST_SOLVERS).map(|importance| of_solver(problem, importance)).collect()
}

/// A share as a whole percentage.
fn whole_percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn of_solver(problem: &ProblemAnalysis, importance: &Importance) -> String {
    if importance.is_unknown() {
        let (cells, solver) = (plural(importance.cells.len(), "cell"), &importance.solver);
        let text =
            format!("The {cells} of {solver} are too few or too noisy to tell what matters.");
        return [Some(text), inseparable(importance)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
    }
    // A share is named if its interval lies above zero, or if it has no interval.
    let is_shown = |share: &&VarianceShare| share.interval.low > 0.0 || share.interval.low.is_nan();
    let is_of_factors = |share: &&VarianceShare| {
        matches!(share.source, VarianceSource::Alone(_) | VarianceSource::Pair(..))
    };
    let mut shown: Vec<&VarianceShare> =
        importance.shares.iter().filter(is_of_factors).filter(is_shown).collect();
    shown.retain(|share| share.value >= LEAST_SHARE);
    shown.stable_sort_by(|a, b| b.value.total_cmp(&a.value));
    let describe = |share: &&VarianceShare| {
        let name = match share.source {
            VarianceSource::Pair(a, b) => {
                format!(
                    "{} with {}",
                    importance.name(VarianceSource::Alone(a)),
                    importance.name(VarianceSource::Alone(b))
                )
            }
            source => importance.name(source),
        };
        let (low, high) = (whole_percent(share.interval.low), whole_percent(share.interval.high));
        let has_interval = !share.interval.low.is_nan() && low != high;
        let interval = if has_interval { format!(" [{low}, {high}]") } else { String::new() };
        format!("{name} {}{interval}", whole_percent(share.value))
    };
    let mut parts: Vec<String> = shown.iter().take(MOST_NAMED).map(describe).collect();
    let more = shown.len().saturating_sub(MOST_NAMED);
    parts
        .extend((more > 0).then(|| format!("{} in importance.csv", plural(more, "smaller share"))));
    if parts.is_empty() {
        parts.push("no parameter has a share that is shown to be above zero".to_owned());
    }
    let logarithm = if importance.is_of_logarithms { "log " } else { "" };
    let mut text = format!(
        "What matters for {}, as shares of the variance of {logarithm}{} between its {}: {}.",
        importance.solver,
        problem.data.metric_name(importance.metric),
        plural(importance.cells.len(), "cell"),
        parts.join(", ")
    );
    for sentence in [
        left_over(importance),
        unimportant(importance, &shown),
        inseparable(importance),
        lost(importance),
    ] {
        text.extend(sentence.map(|sentence| format!(" {sentence}")));
    }
    text
}

/// Says how much of the variance is noise or unexplained.
fn left_over(importance: &Importance) -> Option<String> {
    let share = |source| {
        importance.shares.iter().find(|entry| entry.source == source).map(|entry| entry.value)
    };
    let rest = share(VarianceSource::Rest).filter(|&rest| rest >= LEAST_SHARE).map(whole_percent);
    // The shares have no intervals if each cell has only one trial.
    let is_untested = importance.shares[0].interval.low.is_nan();
    match (share(VarianceSource::Noise).map(whole_percent), rest) {
        (Some(noise), Some(rest)) => Some(format!("Noise is {noise}, and {rest} is unexplained.")),
        (Some(noise), None) => Some(format!("Noise is {noise}.")),
        (None, _) if is_untested => Some("With one trial a cell, any of that may be noise.".into()),
        (None, rest) => rest.map(|rest| format!("Another {rest} is noise or unexplained.")),
    }
}

/// Gives an upper bound for the factors that appear in none of the `shown` shares.
fn unimportant(importance: &Importance, shown: &[&VarianceShare]) -> Option<String> {
    let has_part = |factor: usize| {
        shown.iter().any(|share| match share.source {
            VarianceSource::Pair(a, b) => a == factor || b == factor,
            source => source == VarianceSource::Alone(factor),
        })
    };
    let unimportant: Vec<usize> =
        (0..importance.factors.len()).filter(|&factor| !has_part(factor)).collect();
    // The shares of single factors come first, so a factor's index is also that of its share.
    let upper_bound =
        unimportant.iter().map(|&factor| importance.shares[factor].interval.high).reduce(f64::max);
    let upper_bound = upper_bound.filter(|upper_bound| !upper_bound.is_nan())?;
    let mut names = Vec::from_iter(
        unimportant.iter().map(|&factor| importance.name(VarianceSource::Alone(factor))),
    );
    if names.len() > MOST_NAMED {
        names = vec![format!("each of the other {}", names.len())];
    }
    let each = if unimportant.len() > 1 && names.len() > 1 { "each of " } else { "" };
    // An upper bound is rounded up, and to at least 1%.
    let upper_bound = format!("{:.0}%", (100.0 * upper_bound).ceil().max(1.0));
    Some(format!("Alone, {each}{} explains at most {upper_bound}.", listed(&names, "and")))
}

/// Names the parameters that always change together, so that their effects cannot be told apart.
fn inseparable(importance: &Importance) -> Option<String> {
    let groups =
        (0..importance.factors.len()).filter(|&factor| importance.factors[factor].len() > 1);
    let groups = Vec::from_iter(groups.map(|factor| listed(&importance.names_of(factor), "and")));
    let list = groups.join("; ");
    (!groups.is_empty()).then(|| format!("These move together, so they are inseparable: {list}."))
}

/// Says how many trials had no result.
fn lost(importance: &Importance) -> Option<String> {
    let trials = plural(importance.lost, "trial");
    (importance.lost > 0).then(|| format!("The worst result stands in for {trials} without one."))
}
