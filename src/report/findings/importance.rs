//! Which parameters matter.

use crate::analysis::{Importance, ProblemAnalysis};
use crate::sorting::StableSort;
use crate::stats::sensitivity::{Share, Source};
use crate::text::{listed, plural};

const MOST_SOLVERS: usize = 4;
const MOST_NAMED: usize = 6;
/// A smaller share is not worth a mention.
const LEAST: f64 = 0.005;

/// A sentence for each solver with several parameters.
pub fn of_parameters(problem: &ProblemAnalysis) -> Vec<String> {
    let swept = problem.shown_importances().filter(|own| own.parameters.len() > 1);
    swept.take(MOST_SOLVERS).map(|own| of_solver(problem, own)).collect()
}

fn whole(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn of_solver(problem: &ProblemAnalysis, own: &Importance) -> String {
    if own.is_unknown() {
        let (cells, solver) = (plural(own.cells.len(), "cell"), &own.solver);
        let text =
            format!("The {cells} of {solver} are too few or too noisy to tell what matters.");
        return [Some(text), inseparable(own)].into_iter().flatten().collect::<Vec<_>>().join(" ");
    }
    let is_shown = |share: &&Share| share.interval.low > 0.0 || share.interval.low.is_nan();
    let is_term = |share: &&Share| matches!(share.source, Source::Alone(_) | Source::Pair(..));
    let mut shown: Vec<&Share> = own.shares.iter().filter(is_term).filter(is_shown).collect();
    shown.retain(|share| share.value >= LEAST);
    shown.stable_sort_by(|a, b| b.value.total_cmp(&a.value));
    let describe = |share: &&Share| {
        let name = match share.source {
            Source::Pair(a, b) => {
                format!("{} with {}", own.name(Source::Alone(a)), own.name(Source::Alone(b)))
            }
            source => own.name(source),
        };
        let (low, high) = (whole(share.interval.low), whole(share.interval.high));
        let has_interval = !share.interval.low.is_nan() && low != high;
        let interval = if has_interval { format!(" [{low}, {high}]") } else { String::new() };
        format!("{name} {}{interval}", whole(share.value))
    };
    let mut parts: Vec<String> = shown.iter().take(MOST_NAMED).map(describe).collect();
    let more = shown.len().saturating_sub(MOST_NAMED);
    parts
        .extend((more > 0).then(|| format!("{} in importance.csv", plural(more, "smaller share"))));
    if parts.is_empty() {
        parts.push("no parameter has a share that is shown to be above zero".to_owned());
    }
    let logarithm = if own.is_of_logarithms { "log " } else { "" };
    let mut text = format!(
        "What matters for {}, as shares of the variance of {logarithm}{} between its {}: {}.",
        own.solver,
        problem.data.metric_name(own.metric),
        plural(own.cells.len(), "cell"),
        parts.join(", ")
    );
    for sentence in [left_over(own), idle(own, &shown), inseparable(own), lost(own)] {
        text.extend(sentence.map(|sentence| format!(" {sentence}")));
    }
    text
}

fn left_over(own: &Importance) -> Option<String> {
    let share = |source| own.shares.iter().find(|own| own.source == source).map(|own| own.value);
    let rest = share(Source::Rest).filter(|&rest| rest >= LEAST).map(whole);
    let is_untested = own.shares[0].interval.low.is_nan();
    match (share(Source::Noise).map(whole), rest) {
        (Some(noise), Some(rest)) => Some(format!("Noise is {noise}, and {rest} is unexplained.")),
        (Some(noise), None) => Some(format!("Noise is {noise}.")),
        (None, _) if is_untested => Some("With one trial a cell, any of that may be noise.".into()),
        (None, rest) => rest.map(|rest| format!("Another {rest} is noise or unexplained.")),
    }
}

/// The parameters that have no part in any share that is `shown`.
fn idle(own: &Importance, shown: &[&Share]) -> Option<String> {
    let has_part = |factor: usize| {
        shown.iter().any(|share| match share.source {
            Source::Pair(a, b) => a == factor || b == factor,
            source => source == Source::Alone(factor),
        })
    };
    let idle: Vec<usize> = (0..own.factors.len()).filter(|&own| !has_part(own)).collect();
    // The shares of single factors come first, in their order.
    let most = idle.iter().map(|&factor| own.shares[factor].interval.high).reduce(f64::max);
    let most = most.filter(|most| !most.is_nan())?;
    let mut names = Vec::from_iter(idle.iter().map(|&factor| own.name(Source::Alone(factor))));
    if names.len() > MOST_NAMED {
        names = vec![format!("each of the other {}", names.len())];
    }
    let each = if idle.len() > 1 && names.len() > 1 { "each of " } else { "" };
    let most = format!("{:.0}%", (100.0 * most).ceil().max(1.0));
    Some(format!("Alone, {each}{} explains at most {most}.", listed(&names, "and")))
}

fn inseparable(own: &Importance) -> Option<String> {
    let groups = (0..own.factors.len()).filter(|&factor| own.factors[factor].len() > 1);
    let groups = Vec::from_iter(groups.map(|factor| listed(&own.names_of(factor), "and")));
    let list = groups.join("; ");
    (!groups.is_empty()).then(|| format!("These move together, so they are inseparable: {list}."))
}

fn lost(own: &Importance) -> Option<String> {
    let trials = plural(own.lost, "trial");
    (own.lost > 0).then(|| format!("The worst result stands in for {trials} without one."))
}
