//! Runs one experiment in one results directory: `trialgrid run` without its flags.
//!
//! The directory's index gives each planned trial a number, its *slot*. The slots that are not
//! stored go to the back end, either all at once or, under a stopping rule (`[stop]`), round by
//! round. The result files are then written from the stored trials.

use std::path::Path;
use std::time::Instant;

use super::failures::{FailureCheck, FatalFailures};
use super::metric_names::{self, MetricNameCheck};
use super::options::{Redo, RunOptions};
use super::prepare::{reusable_trials, wait_for_earlier_job};
use super::publish::{Published, publish};
use super::snapshot::refreshing_report;
use super::upgrades::Uncorrected;
use crate::analysis::adaptive::Follower;
use crate::error::{Error, Result};
use crate::experiment::Plan;
use crate::runner::{RunEnd, Slots};
use crate::store::{Index, Intent, Manifest, Shard, ShardAssignment, Store, TuningSummary};
use crate::text::{grouped, plural, say};

/// Runs what `folder` lacks of `plan`, or of one shard of it, and writes its results. Returns
/// `None` if the trials are left to a cluster job, so that there are no results yet.
pub fn run(
    plan: &Plan,
    folder: &Path,
    shard: Option<Shard>,
    options: &RunOptions<'_>,
) -> Result<Option<Published>> {
    let mut name_check = MetricNameCheck::of(plan)?;
    let scope = shard.map_or(RunScope::Whole, RunScope::Shard);
    let published = run_checking(plan, folder, scope, &mut name_check, options)?;
    published.map(|published| name_check.check_results(published, plan)).transpose()
}

/// What a run is of, beyond its plan.
#[derive(Clone, Copy)]
pub(super) enum RunScope<'a> {
    Whole,
    Shard(Shard),
    /// The plan has the winners of this tuning.
    WinnersOf(&'a TuningSummary),
}

/// Like [`run`], but `name_check` is applied only while the trials run, and not to the final
/// results.
pub(super) fn run_checking(
    plan: &Plan,
    folder: &Path,
    scope: RunScope<'_>,
    name_check: &mut MetricNameCheck,
    options: &RunOptions<'_>,
) -> Result<Option<Published>> {
    options.with_restarts(|| {
        let store = Store::create(folder)?;
        if !wait_for_earlier_job(&store, options)? {
            return Ok(None);
        }
        let mut index = reusable_trials(&store, plan, options)?;
        let shard = if let RunScope::Shard(shard) = scope { Some(shard) } else { None };
        let (wanted, mut manifest) = begin(&store, &index, shard, options.redo)?;
        if let RunScope::WinnersOf(tuning) = scope {
            manifest.tuning = Some(tuning.clone());
            manifest.write(folder)?;
        }
        let (has_work, earlier_length) = (wanted.contains(&true), index.journal_length());
        // Failures that are stored already have ended a run before, so this one goes on.
        let has_old_failure = (0..index.slots()).any(|slot| index.has_failed(slot));
        let fatal = if has_old_failure { FatalFailures::None } else { options.fatal_failures };
        let mut checks =
            FailureCheck { inner: name_check, fatal, has_given_up: &options.has_given_up };
        let end = refreshing_report(&store, plan, &manifest, || match Follower::new(&index) {
            Some(rule) => run_in_rounds(&store, &mut index, rule, wanted, &mut checks, options),
            None => run_at_once(&store, &mut index, &wanted, &mut checks, options),
        });
        match end {
            _ if options.has_given_up.get() => publish(&store, index, manifest).map(Some),
            Ok(RunEnd::LeftToJob) => Ok(None),
            Err(error @ Error::Failed(_)) => Err(error),
            // Nothing has run, as when a cluster refuses the job, so the earlier files stay.
            Err(error) if has_work && index.journal_length() == earlier_length => Err(error),
            // A wrong name or a changed input is no reason to withhold the trials that have run.
            _ => {
                let published = publish(&store, index, manifest)?;
                end.map(|_| Some(published))
            }
        }
    })
}

/// Makes the index's plan the store's experiment. Returns a flag for each slot that says whether it
/// is to run, and the new manifest.
fn begin(
    store: &Store,
    index: &Index<'_>,
    shard: Option<Shard>,
    redo: Redo,
) -> Result<(Vec<bool>, Manifest)> {
    // The last manifest says which shards the trials from before a harmless edit belong to.
    let keeps_shares = shard.is_some() && redo != Redo::Everything;
    let earlier = if keeps_shares { Manifest::read(&store.folder)? } else { None };
    let assignment: ShardAssignment =
        earlier.map(|manifest| manifest.shard_assignment).unwrap_or_default();
    let is_in_shard = |slot| {
        shard.is_none_or(|shard| assignment.shard_of(index.trial(slot), shard.count) == shard)
    };
    let uncorrected = Uncorrected::among(index);
    uncorrected.note().iter().for_each(|note| say(note));
    let is_wanted = |slot| redo.wants(index, slot) || uncorrected.to_redo.contains(&slot);
    let wanted =
        Vec::from_iter((0..index.slots()).map(|slot| is_in_shard(slot) && is_wanted(slot)));
    let planned = (0..index.slots()).filter(|&slot| is_in_shard(slot)).count();
    let count = Slots::Sweep(&wanted).count();
    let intent = if count > 0 { Intent::AddTrials } else { Intent::Reuse };
    let manifest = store.begin(index, shard, intent)?;
    let bound = if index.plan.stop.is_some() { "at most " } else { "" };
    // The ceiling of trials that are timed in turns says little, and their findings count them.
    if index.plan.runs_one_at_a_time() {
        if planned > count {
            say(&format!("{} reused", plural(planned - count, "stored trial")));
        }
        return Ok((wanted, manifest));
    }
    say(&format!(
        "{}: {} reused, {bound}{} to run",
        plural(planned, "trial"),
        grouped((planned - count) as u64),
        grouped(count as u64),
    ));
    Ok((wanted, manifest))
}

fn run_at_once(
    store: &Store,
    index: &mut Index<'_>,
    wanted: &[bool],
    checks: &mut FailureCheck<'_, MetricNameCheck>,
    options: &RunOptions<'_>,
) -> Result<RunEnd> {
    let started = Instant::now();
    let end = options.backend.run(store, index, Slots::Sweep(wanted), checks)?;
    if let RunEnd::Ran(count) = end
        && wanted.contains(&true)
    {
        let (seconds, place) = (started.elapsed().as_secs_f64(), options.backend.capacity());
        say(&format!("ran {} in {seconds:.1} s on {place}", plural(count, "trial")));
    }
    Ok(end)
}

/// Runs each round that the stopping `rule` asks for. `lacking` flags the slots that have yet to
/// run if the rule gets to them.
fn run_in_rounds(
    store: &Store,
    index: &mut Index<'_>,
    mut rule: Follower<'_>,
    mut lacking: Vec<bool>,
    checks: &mut FailureCheck<'_, MetricNameCheck>,
    options: &RunOptions<'_>,
) -> Result<RunEnd> {
    let mut ran = 0;
    while !options.is_interrupted() {
        let mut round = rule.advance(index, |slot| !lacking[slot])?;
        if round.is_empty() {
            break;
        } else if rule.has_nothing_to_follow() && index.failed() < index.done() {
            // No trial has the rule's metric, so it would run all trials without ever deciding.
            checks.inner.check_at_end(&index.extras)?;
            return Err(metric_names::no_value_to_stop_on(index));
        }
        // This keeps the slots that have yet to run, and clears their flags.
        round.retain(|&slot| std::mem::take(&mut lacking[slot]));
        ran += options.backend.run(store, index, Slots::Round(&round), checks)?.trials();
    }
    if !index.plan.runs_one_at_a_time() {
        say(&format!("ran {}", plural(ran, "trial")));
    }
    Ok(RunEnd::Ran(ran))
}
