//! Runs a few trials of a worker twice, to find state that passes from one trial to the next, and
//! code whose result depends on more than its seed.
//!
//! A *worker* is a user's program that stays alive for many trials; Python functions run on one
//! too. A *cell* is one configuration of a solver. As far as a small allowance of time permits,
//! three kinds of trial are repeated:
//!
//! - An early trial of each cell of a function is repeated at once, in the same process.
//! - While trials share a process, the first of them is repeated there at growing intervals, and
//!   after the last.
//! - At the end, the last shared trial of each cell of a function is repeated in a new process.
//!
//! If two results differ, further runs in new processes tell the two causes apart. The finding
//! becomes a mark in the journal. For a program that keeps state, the store then no longer counts
//! the trials that shared a process, and the sweep starts again from the store. So stopping rules
//! and searches need no way of their own to take a result back.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::attempts::run_program_again;
use super::inputs::InputFindings;
use super::isolation::is_never_shared;
use super::program::StartMode;
use super::state::{SharedState, ThreadState};
use crate::experiment::Series;
use crate::model::metric_name::names_time;
use crate::model::{Control, FinishedTrial, Outcome, Spent, Status, TrialAbort};
use crate::observed::{InputKind, InputSet, ObservedInput};
use crate::store::result_bytes;

/// On each thread, the checks of a program have an *allowance* of this time plus a share of the
/// time of its trials. The checks at the end get that allowance a second time.
const FREE_TIME: Duration = Duration::from_millis(100);
/// That share, unless a run comes to an end very often.
pub const USUAL_SHARE_OF_CHECKS: f64 = 0.03;
/// One check is made beyond that allowance, unless its trial is longer than this.
const LONGEST_FIRST_CHECK: Duration = Duration::from_secs(10);
/// A check is due whenever the number of shared trials has grown by this factor.
const GROWTH: u64 = 4;
/// At most this many cells of a program are checked.
const MOST_CELLS: usize = 64;
/// A function's trial below this time is repeated more often to find a cause, as results may agree
/// by chance.
const QUICK_TRIAL: Duration = Duration::from_millis(100);

/// A trial that can be repeated, and what it gave.
#[derive(Clone)]
pub struct RepeatableTrial<'a> {
    pub series: Series<'a>,
    pub repetition: u32,
    pub outcome: Outcome,
    pub wall: Duration,
}

/// The trials of one program that one thread may repeat.
struct TrialsToRepeat<'a> {
    first: RepeatableTrial<'a>,
    /// The last trial that ran in a shared process, by the key of its cell.
    last_shared: BTreeMap<u64, RepeatableTrial<'a>>,
    shared_trials: u64,
    /// What `shared_trials` was at the last check.
    checked_trials: u64,
}

/// What a check has found out about a program.
pub struct Discovery {
    /// The finding, in the form in which the journal stores it.
    pub mark: Arc<InputSet>,
    pub warning: Option<String>,
}

/// The spot checks of one thread, during one call of the back end.
pub struct SpotChecks<'a> {
    shared: &'a SharedState,
    interrupt: &'a AtomicBool,
    share_of_time: f64,
    by_program: HashMap<u64, TrialsToRepeat<'a>>,
    pub discoveries: Vec<Discovery>,
}

impl<'a> SpotChecks<'a> {
    pub fn new(shared: &'a SharedState, interrupt: &'a AtomicBool, share_of_time: f64) -> Self {
        Self {
            shared,
            interrupt,
            share_of_time,
            by_program: HashMap::new(),
            discoveries: Vec::new(),
        }
    }

    /// Takes note of a trial that has just ended on a worker, and makes any check that is due. None
    /// is made unless the worker `is_idle`.
    pub fn after_trial(
        &mut self,
        trial: RepeatableTrial<'a>,
        findings: &InputFindings,
        is_idle: bool,
        thread: &mut ThreadState,
    ) -> Result<(), TrialAbort> {
        let program = thread.inputs.program_of(trial.series);
        let costs = thread.isolation.costs_of(program);
        (costs.trials, costs.work) = (costs.trials.saturating_add(1), costs.work + trial.wall);
        costs.renewal = findings.renewal.or(costs.renewal);
        if trial.outcome.status == Status::Timeout || is_never_shared(trial.series) {
            return Ok(());
        }
        let to_repeat = self.by_program.entry(program).or_insert_with(|| TrialsToRepeat {
            first: trial.clone(),
            last_shared: BTreeMap::new(),
            shared_trials: 0,
            checked_trials: 0,
        });
        // `was_used` says that the process had done another trial before, and so is shared.
        if !findings.was_used {
            let is_wanted = is_idle && trial.series.solver.is_function() && !costs.is_shared;
            return if is_wanted { self.repeat_at_once(&trial, program, thread) } else { Ok(()) };
        }
        to_repeat.shared_trials += 1;
        let cell = trial.series.solver.key;
        if to_repeat.last_shared.len() < MOST_CELLS || to_repeat.last_shared.contains_key(&cell) {
            to_repeat.last_shared.insert(cell, trial);
        }
        if is_idle && to_repeat.shared_trials >= GROWTH * to_repeat.checked_trials.max(1) {
            to_repeat.checked_trials = to_repeat.shared_trials;
            let first = to_repeat.first.clone();
            self.check_if_affordable(&first, StartMode::AnyProcess, 1, thread)?;
        }
        Ok(())
    }

    /// Makes the checks that are due after the thread's last trial.
    pub fn finish(&mut self, thread: &mut ThreadState) -> Result<(), TrialAbort> {
        for (_, to_repeat) in std::mem::take(&mut self.by_program) {
            if to_repeat.shared_trials > to_repeat.checked_trials {
                self.check_if_affordable(&to_repeat.first, StartMode::AnyProcess, 2, thread)?;
            }
            for trial in to_repeat
                .last_shared
                .values()
                .filter(|trial| trial.series.solver.has_python_worker())
            {
                self.check_if_affordable(trial, StartMode::NewProcess, 2, thread)?;
            }
        }
        Ok(())
    }

    /// Repeats a trial that had a new process. This also shows how much quicker a trial is in a
    /// process that has warmed up.
    fn repeat_at_once(
        &mut self,
        trial: &RepeatableTrial<'_>,
        program: u64,
        thread: &mut ThreadState,
    ) -> Result<(), TrialAbort> {
        let is_affordable = self.is_affordable(trial.wall, program, 1, thread);
        let is_due = self.shared.programs.with(program, |facts| {
            let is_first = facts.repeated_cells.is_empty() && trial.wall <= LONGEST_FIRST_CHECK;
            let may_check = !facts.varies && facts.repeated_cells.len() < MOST_CELLS;
            may_check
                && (is_first || is_affordable)
                && facts.repeated_cells.insert(trial.series.solver.key)
        });
        if !is_due || trial.outcome.status == Status::Failed {
            return Ok(());
        }
        let (rerun, findings) = self.check(trial, StartMode::cheapest_for(trial.series), thread)?;
        self.shared.programs.with(program, |facts| {
            if let Spent::ByProgram(usage) = rerun.spent {
                facts.warm_up = facts.warm_up.max(trial.wall.saturating_sub(usage.wall));
            }
            facts.reads_files_again |= findings.has_read_files;
        });
        Ok(())
    }

    /// Checks `trial`, unless that would take more than so many time `allowances` in all.
    fn check_if_affordable(
        &mut self,
        trial: &RepeatableTrial<'_>,
        start: StartMode,
        allowances: u32,
        thread: &mut ThreadState,
    ) -> Result<(), TrialAbort> {
        let program = thread.inputs.program_of(trial.series);
        let costs = thread.isolation.costs_of(program);
        let is_first = costs.checks.is_zero() && trial.wall <= LONGEST_FIRST_CHECK;
        let (is_settled, warm_up) = self
            .shared
            .programs
            .with(program, |facts| (facts.varies || facts.keeps_state, facts.warm_up));
        // `trial` may have included a warm-up that a used process is spared, or lacked one that a
        // new process needs. `renewal` is the time to start a process.
        let cost = match start {
            StartMode::NewProcess => trial.wall + warm_up + costs.renewal.unwrap_or_default(),
            _ => trial.wall.saturating_sub(warm_up),
        };
        if !is_settled && (is_first || self.is_affordable(cost, program, allowances, thread)) {
            self.check(trial, start, thread)?;
        }
        Ok(())
    }

    /// Repeats `trial`, and looks for the cause if the result differs.
    fn check(
        &mut self,
        trial: &RepeatableTrial<'_>,
        start: StartMode,
        thread: &mut ThreadState,
    ) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
        let (program, started) = (thread.inputs.program_of(trial.series), Instant::now());
        let (rerun, findings) = self.run_again(trial, start, thread)?;
        thread.isolation.costs_of(program).checks += started.elapsed();
        if differ(&trial.outcome, &rerun.outcome) {
            self.find_cause(trial, program, thread)?;
        }
        Ok((rerun, findings))
    }

    /// Runs a trial that has given two results in several new processes. If these disagree, the
    /// program varies whatever its seed. Otherwise it keeps state between trials.
    fn find_cause(
        &mut self,
        trial: &RepeatableTrial<'_>,
        program: u64,
        thread: &mut ThreadState,
    ) -> Result<(), TrialAbort> {
        let (first, findings) = self.run_again(trial, StartMode::NewProcess, thread)?;
        let is_cheap = trial.wall < QUICK_TRIAL && trial.series.solver.has_python_worker();
        let repeats = if is_cheap { 6 } else { 1 };
        for _ in 0..repeats {
            let (other, _) = self.run_again(trial, StartMode::NewProcess, thread)?;
            if differ(&first.outcome, &other.outcome) {
                self.shared.programs.with(program, |facts| facts.varies = true);
                thread.isolation.costs_of(program).is_shared = false;
                let mark = InputSet::new(
                    findings.inputs,
                    vec![ObservedInput::mark(InputKind::Varies, program)],
                );
                self.discoveries.push(Discovery { mark, warning: None });
                return Ok(());
            }
        }
        thread.isolation.costs_of(program).is_shared = false;
        let warning = self.shared.programs.note_that_it_keeps_state(program).then(|| {
            format!(
                "{} keeps state from one trial to the next, which has changed a result. The trials \
                 that have shared a process run again, and each trial now gets a new one",
                trial.series.solver.name
            )
        });
        let mark = InputSet::new(None, vec![ObservedInput::mark(InputKind::KeepsState, program)]);
        self.discoveries.push(Discovery { mark, warning });
        Ok(())
    }

    fn run_again(
        &self,
        trial: &RepeatableTrial<'_>,
        start: StartMode,
        thread: &mut ThreadState,
    ) -> Result<(FinishedTrial, InputFindings), TrialAbort> {
        let control = Control { interrupt: self.interrupt, replay: None };
        run_program_again(trial.series, trial.repetition, control, start, thread, self.shared)
    }

    fn is_affordable(
        &self,
        cost: Duration,
        program: u64,
        allowances: u32,
        thread: &mut ThreadState,
    ) -> bool {
        let costs = thread.isolation.costs_of(program);
        costs.checks + cost <= (FREE_TIME + costs.work.mul_f64(self.share_of_time)) * allowances
    }
}

/// Whether two runs of one trial have given different results. Times are not compared, nor are
/// curves, which often hold times. A trial that has timed out proves nothing.
fn differ(first: &Outcome, second: &Outcome) -> bool {
    let comparable = |outcome: &Outcome| {
        let mut outcome = Outcome { error: String::new(), ..outcome.clone().without_drawing() };
        outcome.extras.retain(|(name, _)| !names_time(name));
        outcome.details.curves.clear();
        result_bytes(&outcome)
    };
    let has_timed_out = [first, second].iter().any(|outcome| outcome.status == Status::Timeout);
    !has_timed_out && comparable(first) != comparable(second)
}
