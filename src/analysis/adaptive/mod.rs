//! Designs in which results decide what runs next. Decisions depend only on results in plan
//! order, so they can always be made again from the journal.

mod follow;
mod monitor;
mod race;

pub use follow::Follower;
pub use monitor::{Monitor, Pair};
pub use race::Race;

use crate::analysis::dataset::Measure;
use crate::experiment::{Plan, ProblemCell};
use crate::model::{Outcome, Status};

/// A trial's value of `metric`; NaN if it has none.
pub fn value(problem: &ProblemCell, metric: &str, outcome: &Outcome) -> f64 {
    let own = problem
        .metrics
        .iter()
        .position(|name| *name == metric)
        .and_then(|place| outcome.metrics.get(place));
    let extra = || outcome.extras.iter().find(|extra| extra.0 == metric).map(|extra| &extra.1);
    match metric {
        "success" => f64::from(outcome.status == Status::Solved),
        "cost" => outcome.cost.unwrap_or(f64::NAN),
        "evaluations" => outcome.evaluations.map_or(f64::NAN, |count| count as f64),
        _ => own.or_else(extra).copied().unwrap_or(f64::NAN),
    }
}

pub fn maximizes(plan: &Plan, problem: &ProblemCell, metric: &str) -> bool {
    let chosen = metric == "cost" && problem.maximize
        || plan.analysis.maximize.iter().any(|name| name == metric);
    chosen || metric == "success" || Measure::named(metric).maximize
}
