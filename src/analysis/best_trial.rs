//! Finds the stored trial that a user means by `best` on the command line. A *slot* is the position
//! of a trial in the plan.

use super::adaptive::Objective;
use crate::error::Result;
use crate::model::BudgetUse;
use crate::model::metric::{MetricRole, OutcomeField};
use crate::store::{Index, Record};

/// About this many trials are sampled to learn which metrics the experiment's programs report.
const RECORDS_SAMPLED: usize = 1_000;

/// The key by which trials are ordered, with the most important field first. Lower is better.
#[derive(PartialEq, PartialOrd)]
struct Merit {
    /// The value of the primary metric, negated if higher is better.
    badness: f64,
    /// Whether the solver only scores a fixed solution. On a tie, a solution that a search has
    /// found is preferred, as it says more.
    is_given: bool,
    tie_break: f64,
}

pub struct BestTrial {
    pub slot: usize,
    /// Why this trial is the best, such as "the lowest cost".
    pub reason: String,
    /// The number of trials that it was chosen from, including itself.
    pub candidates: usize,
}

/// Returns the best trial by the primary metric, or `None` if no trial has a value. Only the first
/// instance of the first problem counts, since results on different instances are not comparable.
pub fn best_trial(index: &Index<'_>) -> Result<Option<BestTrial>> {
    let problem = &index.plan.problems[0];
    let series = problem.solvers.iter().filter_map(|solver| problem.series(solver).next());
    let slots = series.flat_map(|series| index.slots_of(series));
    let slots: Vec<usize> = slots.filter(|&slot| index.has(slot)).collect();
    let mut reader = index.reader();
    let mut sampled_records: Vec<Record> = Vec::new();
    for &slot in slots.iter().step_by(slots.len() / RECORDS_SAMPLED + 1) {
        sampled_records.extend(reader.get(slot)?);
    }
    let Some(objective) = Objective::of(index.plan, &Vec::from_iter(&sampled_records)) else {
        return Ok(None);
    };
    let mut objective = objective.with_direction()?;
    let primary = problem.metrics.iter().find(|metric| metric.role == MetricRole::Primary);
    // A metric that is estimated from samples may have an exact form, which is then preferred.
    let exact = primary.filter(|metric| metric.name == objective.name).and_then(|metric| {
        let name = metric.exact_form?.value;
        let field = OutcomeField::of(name, &problem.metrics);
        let is_known = sampled_records.iter().all(|record| !field.read(&record.outcome).is_nan());
        is_known.then_some((name, field, metric.direction))
    });

    let mut best: Option<(Merit, usize, Record)> = None;
    for &slot in &slots {
        let Some(record) = reader.get(slot)? else { continue };
        let (series, _) = index.trial(slot);
        let observed = objective.observe(0, series, &record);
        let mut merit = Merit {
            badness: observed.badness,
            is_given: series.solver.traits.budget_use == BudgetUse::None,
            tie_break: observed.tie_break,
        };
        if let Some((_, field, direction)) = &exact {
            // Exact values of equally good solutions can differ in their last bits, so they are
            // rounded to 13 decimals.
            merit.badness = (direction.badness(field.read(&record.outcome)) * 1e13).round();
            merit.tie_break = 0.0;
        }
        if merit.badness.is_finite() && best.as_ref().is_none_or(|(leader, ..)| merit < *leader) {
            best = Some((merit, slot, record));
        }
    }
    let Some((_, slot, record)) = best else { return Ok(None) };
    let reason = match exact {
        Some((name, ..)) => format!("the best {name}"),
        None => objective.merit_in_words(&record.outcome),
    };
    Ok(Some(BestTrial { slot, reason, candidates: slots.len() }))
}
