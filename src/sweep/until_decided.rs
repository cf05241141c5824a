//! Finds the metric for `run --until-decided`.
//!
//! That flag adds a stopping rule to an experiment, which runs further repetitions until one solver
//! is shown to be the best. The rule follows the experiment's primary metric.

use std::path::Path;

use super::{RunOptions, run};
use crate::analysis::MetricLimit;
use crate::analysis::{ProblemAnalysis, analyse, gather_with, refuse_to_choose};
use crate::error::{Error, Result};
use crate::experiment::{Plan, Stop};
use crate::store::Store;

/// The primary metric of `plan`. That can depend on what its programs report, so the experiment
/// as it is written runs first, unless it is stored. `None` if that was interrupted.
pub fn metric_to_follow(
    plan: &Plan,
    folder: &Path,
    options: &RunOptions<'_>,
) -> Result<Option<String>> {
    let refuse = |why: &str| Error::Input(format!("{}: --until-decided {why}", plan.source.name));
    if plan.stop.is_some() || plan.confirm {
        return Err(refuse("cannot go with [stop] or `confirm`; remove one of them"));
    }
    if let Some((obstacle, _)) = Stop::obstacle(&plan.analysis) {
        return Err(refuse(&format!("cannot be used, since {obstacle}; run without it")));
    }
    let index = Store::at(folder).current_index(plan)?;
    let analysis = match index.missing() {
        0 => analyse(gather_with(MetricLimit::Limited, &index)?),
        _ => match run(plan, folder, None, options)? {
            Some(published) => published.analysis,
            None => return Ok(None),
        },
    };
    if options.is_interrupted() {
        return Ok(None);
    }
    let has_metric = |problem: &&ProblemAnalysis| !problem.metrics.is_empty();
    let Some(ProblemAnalysis { data, metrics, .. }) = analysis.problems.iter().find(has_metric)
    else {
        return Err(refuse("has no metric to follow, as no trial has reported one"));
    };
    // A problem's first metric is its primary one.
    let metric = data.metric_name(metrics[0]);
    if !data.has_direction(metrics[0]) {
        return Err(refuse_to_choose(plan, metric));
    } else if metric == "evaluations" {
        return Err(refuse(&format!(
            "cannot follow `{metric}`; put another metric first in `metrics`"
        )));
    }
    Ok(Some(metric.to_owned()))
}
