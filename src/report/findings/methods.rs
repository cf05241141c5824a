//! Writes the notes on how a problem's verdicts were reached: the scale of the differences, the
//! tests, and the correction for multiple comparisons. The HTML report and `--details` show them
//! after the findings. A problem's `family` is the set of comparisons that are corrected together.

use super::phrases::list;
use crate::analysis::dataset::MetricId;
use crate::analysis::{
    DifferenceScale, MetricResult, ProblemAnalysis, SamplingUnit, StatisticalTest, group_by,
};
use crate::experiment::{AnalysisSettings, ScaleSetting};
use crate::report::numbers::{percent, rounded};
use crate::text::{listed, plural};

pub fn methods(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Vec<String> {
    [
        exact_order(problem),
        constants(problem),
        scales(problem, settings),
        tests(problem),
        guarantee(problem, settings),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Says whether differences count as amounts or as shares, if the problem has several instances.
fn scales(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    if !problem.data.has_several_instances() || problem.family.comparisons.is_empty() {
        return None;
    }
    // `spread` is the factor by which the instances differ, if that is why shares were chosen.
    let describe = |result: &MetricResult| match (result.scale.scale, result.scale.spread) {
        (DifferenceScale::Absolute, _) => "absolute (differences count as they are)".to_owned(),
        (DifferenceScale::Relative, None) => "relative (differences count as shares)".to_owned(),
        (DifferenceScale::Relative, Some(spread)) => format!(
            "relative (the instances differ {}-fold, so differences count as shares)",
            rounded(spread, 2)
        ),
    };
    let measured = problem.family.results.iter().filter(|result| !result.metric.is_rate());
    let scales = group_by(
        measured.map(|result| (describe(result), problem.data.metric_name(result.metric))),
    );
    let parts: Vec<String> = scales
        .iter()
        .map(|(scale, names)| format!("{scale} for {}", listed(names, "and")))
        .collect();
    let auto_mark = if settings.scale == ScaleSetting::Auto { " (auto)" } else { "" };
    (!parts.is_empty()).then(|| format!("Scale{auto_mark}: {}.", parts.join("; ")))
}

/// Names the tests that were used, each with the design of the data that called for it.
fn tests(problem: &ProblemAnalysis) -> Option<String> {
    let family = &problem.family;
    if family.comparisons.iter().all(|pair| pair.contrast.test == StatisticalTest::None) {
        return Some(format!("No test applies: {}.", family.comparisons.first()?.contrast.design));
    }
    let tests = group_by(
        family
            .comparisons
            .iter()
            .filter(|pair| pair.contrast.test != StatisticalTest::None)
            .map(|pair| (pair.contrast.design.as_str(), pair.contrast.test.name())),
    );
    let describe = |(design, tests): &(&str, Vec<&str>)| {
        let names: Vec<&str> = group_by(tests.iter().map(|&test| (test, ())))
            .into_iter()
            .map(|group| group.0)
            .collect();
        format!("{} ({design})", names.join(", "))
    };
    let shown: Vec<String> = tests.iter().take(4).map(describe).collect();
    let others = if tests.len() > shown.len() { "; others in comparisons.csv" } else { "" };
    (!shown.is_empty()).then(|| format!("Tests: {}{others}.", shown.join("; ")))
}

/// States the bound that the corrections put on the chance of a false verdict.
fn guarantee(problem: &ProblemAnalysis, settings: &AnalysisSettings) -> Option<String> {
    let (family, risk) = (&problem.family, risk(settings.alpha));
    family.comparisons.iter().find(|pair| pair.contrast.test != StatisticalTest::None)?;
    let correction = format!(
        "{}'s correction for {}",
        problem.correction(),
        plural(family.correction.pairs as u64, "comparison")
    );
    // A winner need only be corrected for the number of winners that are sought (one for each
    // metric and budget). That is worth a sentence where it is less than the number of comparisons.
    let verifies_winners = family.correction.winners < family.correction.pairs;
    Some(match verifies_winners {
        true => format!(
            "A winner must beat each rival, which holds the chance of a false one to {risk}. \
             {correction} does the same for the other verdicts."
        ),
        false if family.correction.pairs == 1.0 => {
            format!("The chance of a false verdict is at most {risk}.")
        }
        false => format!("{correction} holds the chance of any false verdict to {risk}."),
    })
}

/// Writes a significance level, such as `0.05` as `5%`.
pub fn risk(alpha: f64) -> String {
    if alpha < 0.001 { alpha.to_string() } else { percent(alpha).replace(".0%", "%") }
}

/// Names the deterministic cells, whose result is treated as a known constant.
fn constants(problem: &ProblemAnalysis) -> Option<String> {
    let cells = problem.data.cells.iter().zip(&problem.summaries);
    let constants = cells.filter(|(_, summary)| summary.unit == SamplingUnit::Constant);
    let constants: Vec<&str> = constants.map(|(cell, _)| &*cell.name).collect();
    (!constants.is_empty()).then(|| {
        format!(
            "Deterministic, and so a known constant that the others are tested against with a \
             one-sample test: {}.",
            list(&constants, "cell")
        )
    })
}

/// Says that the order follows an exact metric, if other metrics only estimate it from samples.
fn exact_order(problem: &ProblemAnalysis) -> Option<String> {
    let name = |&metric: &MetricId| problem.data.metric_name(metric);
    let estimates = problem.metrics.iter().filter(|&&metric| problem.is_outranked_estimate(metric));
    let estimates: Vec<&str> = estimates.map(name).collect();
    let exact = problem.metrics.first().filter(|_| !estimates.is_empty()).map(name)?;
    Some(format!(
        "The order follows {exact}, which is exact. Equally good solutions differ by luck in {}.",
        listed(&estimates, "and")
    ))
}
