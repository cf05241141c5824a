//! How the verdicts on a problem were reached.

use crate::analysis::{MetricResult, ProblemAnalysis, Scale, Scheme, Test, group_by};
use crate::experiment::{ScaleSetting, Settings};
use crate::report::numbers::{percent, rounded};
use crate::text::{listed, plural};

pub fn methods(problem: &ProblemAnalysis, settings: &Settings) -> Vec<String> {
    scales(problem, settings).into_iter().chain(tests(problem, settings)).collect()
}

/// How the instances were combined, where there are several.
fn scales(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    if !problem.data.has_several_instances() || problem.family.comparisons.is_empty() {
        return None;
    }
    let describe = |result: &MetricResult| match (result.scale.scale, result.scale.spread) {
        (Scale::Absolute, _) => "absolute (differences count as they are)".to_owned(),
        (Scale::Relative, None) => "relative (differences count as shares)".to_owned(),
        (Scale::Relative, Some(spread)) => format!(
            "relative (the instances differ {}-fold, so differences count as shares)",
            rounded(spread, 2)
        ),
    };
    let measured = problem.family.results.iter().filter(|result| !result.metric.is_rate());
    let scales =
        group_by(measured.map(|own| (describe(own), problem.data.metric_name(own.metric))));
    let parts: Vec<String> = scales
        .iter()
        .map(|(scale, names)| format!("{scale} for {}", listed(names, "and")))
        .collect();
    let by = if settings.scale == ScaleSetting::Auto { " (auto)" } else { "" };
    (!parts.is_empty()).then(|| format!("Scale{by}: {}.", parts.join("; ")))
}

/// The tests that were used and why, and the correction.
fn tests(problem: &ProblemAnalysis, settings: &Settings) -> Option<String> {
    let family = &problem.family;
    if family.comparisons.iter().all(|own| own.contrast.test == Test::None) {
        return Some(format!("No test applies: {}.", family.comparisons.first()?.contrast.design));
    }
    let tests = group_by(
        family.comparisons.iter().map(|c| (c.contrast.design.as_str(), c.contrast.test.name())),
    );
    let describe = |(design, tests): &(&str, Vec<&str>)| {
        let names: Vec<&str> = group_by(tests.iter().map(|&test| (test, ())))
            .into_iter()
            .map(|group| group.0)
            .collect();
        format!("{} ({design})", names.join(", "))
    };
    let shown: Vec<String> = tests.iter().take(4).map(describe).collect();
    let picking = match family.scheme {
        Scheme::BestAgainstRest => " (all pairs, because the best was picked from the data)",
        _ => "",
    };
    let risk = risk(settings.alpha);
    (!shown.is_empty()).then(|| {
        format!(
            "Tests: {}{}. {}'s correction for {}{picking} holds the chance of any false verdict \
             to {risk}.",
            shown.join("; "),
            if tests.len() > shown.len() { "; others in comparisons.csv" } else { "" },
            problem.correction(),
            plural(family.size as u64, "comparison"),
        )
    })
}

/// `0.05` as `5%`.
pub fn risk(alpha: f64) -> String {
    if alpha < 0.001 { alpha.to_string() } else { percent(alpha).replace(".0%", "%") }
}
