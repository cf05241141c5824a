//! Runs stored trials again, and compares the new results with the stored ones.
//!
//! `trialgrid verify` calls [`check_trials`] for a whole directory, and `trialgrid replay` uses a
//! [`Rerunner`] for one trial. Nothing is stored. A trial's *slot* is its number in the directory's
//! index, and a *series* is one solver configuration on one instance.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use rayon::prelude::*;

use super::progress::{Progress, for_terminal};
use super::trial::{MachineShare, SharedState, StartMode, ThreadState, execute, run_program_again};
use super::verify_table::{ColumnDifference, cells, differs, first_difference};
use crate::error::Result;
use crate::experiment::{InstanceCell, Series};
use crate::model::{Control, Details, Outcome, ReplayClock, Status, TrialAbort};
use crate::older_formats::could_be_thinned_from;
use crate::rng::Rng;
use crate::store::{Index, Record, TrialColumns, result_bytes};
use crate::text::{CsvLine, warn};

/// This many records are read at a time.
const RECORDS_AT_ONCE: usize = 1024;

/// Runs stored trials again. Their folders are made elsewhere, so that the stored ones stay.
pub struct Rerunner<'a> {
    columns: TrialColumns,
    shared: SharedState,
    interrupt: &'a AtomicBool,
}

impl<'a> Rerunner<'a> {
    pub fn new(index: &Index<'_>, interrupt: &'a AtomicBool) -> Self {
        let shared = SharedState::new(MachineShare::default());
        shared.prepare_reruns(index.plan);
        Self { columns: TrialColumns::of(index), shared, interrupt }
    }

    /// Runs the trial of `stored`. If that had timed out, it now stops at the same evaluation.
    fn run(
        &self,
        series: Series<'_>,
        stored: &Record,
        start: StartMode,
        thread: &mut ThreadState,
    ) -> Result<Outcome, TrialAbort> {
        let timeout_at =
            stored.outcome.evaluations.filter(|_| stored.outcome.status == Status::Timeout);
        // A crash does not record how far it got, so the clock has to bound its rerun.
        let replay =
            (stored.outcome.status != Status::Failed).then_some(ReplayClock { timeout_at });
        let control = Control { interrupt: self.interrupt, replay };
        let earlier = (series.instance.problem.before_correction(&stored.outcome))
            .map(|problem| InstanceCell { problem, ..series.instance.clone() });
        let series = Series { instance: earlier.as_ref().unwrap_or(series.instance), ..series };
        let mut outcome = if series.solver.traits.is_external() {
            let (repetition, shared) = (stored.repetition, &self.shared);
            run_program_again(series, repetition, control, start, thread, shared)?.0.outcome
        } else {
            let assignment = series.assignment(stored.repetition, control, Path::new(""));
            execute(series, &assignment, &mut thread.pool)?.outcome
        };
        if earlier.is_some() {
            // That release could not compute all of the metrics.
            let metrics = outcome.metrics.iter_mut().zip(&stored.outcome.metrics);
            metrics.filter(|(_, stored)| stored.is_nan()).for_each(|(new, old)| *new = *old);
        }
        Ok(outcome)
    }

    /// Fails if the trial now gives another result than the `stored` one.
    pub fn check(&self, series: Series<'_>, stored: &Record) -> Result<(), TrialAbort> {
        let thread = &mut *self.shared.thread(rayon::current_thread_index().unwrap_or(0));
        let may_share = series.solver.traits.keeps_state();
        let mut rerun = self.run(series, stored, StartMode::cheapest_for(series), thread)?;
        // A used process is quicker, but only a difference in a new process counts.
        let has_other_curves = rerun.details.curves != stored.outcome.details.curves;
        if may_share
            && (has_other_curves
                || difference(&self.columns, series, stored, rerun.clone()).is_some())
        {
            rerun = self.run(series, stored, StartMode::NewProcess, thread)?;
        }
        let has_timed_out =
            [&rerun, &stored.outcome].iter().any(|outcome| outcome.status == Status::Timeout);
        let curves = &stored.outcome.details.curves;
        // A built-in solver's curves follow from its search, and depend on what the release records.
        let has_curves = series.solver.traits.is_external();
        let other_curve =
            curves.iter().find(|curve| has_curves && !rerun.details.curves.contains(curve));
        let new_error = rerun.error.clone();
        let Some(mut how) = difference(&self.columns, series, stored, rerun) else {
            if let Some(curve) = other_curve.filter(|_| !has_timed_out) {
                self.warn_of_curve(series, &curve.name);
            }
            return Ok(());
        };
        if !new_error.is_empty() && stored.outcome.status != Status::Failed {
            how = format!("{how}: {}", for_terminal(&new_error));
        } else if series.solver.traits.has_worker() && !has_timed_out {
            how = format!("{how}\n{}", self.likely_cause(series, stored, thread)?);
        }
        Err(differs(series, stored.repetition, &how).into())
    }

    /// Curves are in no CSV file, and often hold times, so a difference is no error.
    fn warn_of_curve(&self, series: Series<'_>, name: &str) {
        let warning = format!(
            "the curve `{name}` of {} differs when a trial runs again. Unless it holds times, it \
             depends on more than the seed",
            series.solver.name
        );
        if self.shared.is_new_warning(&warning) {
            warn(&warning);
        }
    }

    /// Explains a difference. Two new processes tell a changed result from one that always varies.
    fn likely_cause(
        &self,
        series: Series<'_>,
        stored: &Record,
        thread: &mut ThreadState,
    ) -> Result<&'static str, TrialAbort> {
        let mut run_in_new_process = || self.run(series, stored, StartMode::NewProcess, thread);
        let first = Record { outcome: run_in_new_process()?, trace_seconds: Vec::new(), ..*stored };
        Ok(match difference(&self.columns, series, &first, run_in_new_process()?) {
            None => {
                "Two new processes agree on it. So an input has changed, or the stored result \
                 depends on the trials before it in its process, or an earlier release has read \
                 the answer differently. `run --fresh` replaces it."
            }
            Some(_) => {
                "Two new processes disagree on it too, so it depends on more than its seed: on the \
                 clock, say, or on a generator that is not seeded."
            }
        })
    }
}

/// Names the first column in which the outcome of a rerun differs from the stored one.
fn difference(
    columns: &TrialColumns,
    series: Series<'_>,
    stored: &Record,
    rerun: Outcome,
) -> Option<String> {
    // How far a program gets in its time, and what a crash prints, is not promised.
    let is_not_repeatable = matches!(rerun.status, Status::Timeout | Status::Failed);
    if series.solver.traits.is_external()
        && is_not_repeatable
        && rerun.status == stored.outcome.status
    {
        return None;
    }
    // The first storage format did not store a command's trace and details.
    let is_plain = stored.outcome.trace.is_empty() && stored.outcome.details == Details::default();
    let mut rerun = if series.solver.traits.is_external() && is_plain {
        rerun.without_details()
    } else {
        rerun
    };
    if stored.is_of_format_1() && could_be_thinned_from(&stored.outcome.trace, &rerun.trace) {
        rerun.trace.clone_from(&stored.outcome.trace);
    }
    // Earlier releases kept some lists as text that are now curves.
    let is_curve = |name: &String| rerun.details.curves.iter().any(|curve| curve.name == *name);
    let lists = stored.outcome.details.texts.iter().filter(|(name, _)| is_curve(name));
    let texts = lists.chain(&rerun.details.texts).cloned();
    rerun.details.texts = Vec::from_iter(BTreeSet::from_iter(texts));
    // Curves only get a warning.
    rerun.details.curves.clone_from(&stored.outcome.details.curves);
    let [found, expected] =
        [&rerun, &stored.outcome].map(|outcome| outcome.clone().without_drawing());
    if result_bytes(&found) == result_bytes(&expected) {
        return None;
    }
    let rerun = Record { outcome: rerun, trace_seconds: Vec::new(), ..*stored };
    let [stored, rerun] = [stored, &rerun].map(|record| {
        let mut line = CsvLine::default();
        columns.rows(series).trial(record, &mut line);
        cells(line.end().bytes())
    });
    let column = first_difference(&columns.names(), &stored, &rerun);
    Some(match column {
        Some(ColumnDifference { name, stored, found }) => {
            format!(
                "column `{name}` is `{stored}` in the store, but running it again gives `{found}`"
            )
        }
        None => "its trace or its blocks of samples differ from those in the store".to_owned(),
    })
}

/// Runs the `eligible` stored trials again, or `sample` of them. Returns how many, or `None` if
/// interrupted.
pub fn check_trials(
    index: &Index<'_>,
    eligible: impl Fn(usize) -> bool,
    sample: Option<usize>,
    interrupt: &AtomicBool,
) -> Result<Option<usize>> {
    let mut slots: Vec<usize> =
        (0..index.slots()).filter(|&slot| index.has(slot) && eligible(slot)).collect();
    if let Some(sample) = sample {
        Rng::new(index.plan.seed).shuffle(&mut slots);
        slots.truncate(sample);
        slots.sort_unstable();
    }
    // The trials of workers (programs that stay alive for many trials) run in reverse order. Each
    // then follows other trials than it did originally, so that state which passes between trials
    // shows.
    let keeps_state = |slot: &usize| index.trial(*slot).0.solver.traits.keeps_state();
    let (on_workers, mut slots): (Vec<usize>, Vec<usize>) =
        slots.into_iter().partition(keeps_state);
    slots.extend(on_workers.into_iter().rev());
    match check_slots(index, &slots, &Rerunner::new(index, interrupt)) {
        Ok(()) => Ok(Some(slots.len())),
        Err(TrialAbort::Interrupted) => Ok(None),
        Err(TrialAbort::Fatal(error)) => Err(error),
    }
}

fn check_slots(
    index: &Index<'_>,
    slots: &[usize],
    rerunner: &Rerunner<'_>,
) -> Result<(), TrialAbort> {
    let (mut reader, mut progress) = (index.reader(), Progress::new(slots.len() as u64));
    for group in slots.chunks(RECORDS_AT_ONCE) {
        let mut stored = Vec::new();
        for &slot in group {
            stored.extend(reader.get(slot)?.map(|record| (index.trial(slot).0, record)));
        }
        let abort_of =
            |(series, record): &(Series<'_>, Record)| rerunner.check(*series, record).err();
        if let Some(abort) = stored.par_iter().with_max_len(1).find_map_first(abort_of) {
            return Err(abort);
        }
        progress.advance(group.len() as u64);
    }
    Ok(())
}
