//! Runs a few of a worker's trials twice, to find state that passes from one trial to the next, and
//! code whose result depends on more than its seed.
//!
//! - An early trial of each cell of a function is repeated at once, in its own process.
//! - While trials share a process, the first of them is repeated there at growing intervals, and
//!   after the last.
//! - In the end, the last shared trial of each cell of a function is repeated in a new process.
//!
//! Two results that differ are followed by runs in new processes, which tell the two causes apart.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::crew::{Crew, ThreadState};
use super::guard::{self, Start};
use super::observing::Findings;
use crate::experiment::Series;
use crate::model::metric_name::names_time;
use crate::model::{Control, Done, Halt, Outcome, Spent, Status};
use crate::observed::{Input, InputSet, Kind};
use crate::store::result_bytes;

/// The checks of a program may take this long on each thread, and this share of its trials' time.
/// Those at the end get as much again.
const FREE_TIME: Duration = Duration::from_millis(100);
const SHARE_OF_TIME: f64 = 0.03;
/// One check is made beyond that allowance, unless its trial is longer than this.
const LONGEST_FIRST_CHECK: Duration = Duration::from_secs(10);
/// The numbers of shared trials after which a check is due are the powers of this.
const GROWTH: u64 = 4;
const MOST_CELLS: usize = 64;
/// Quick trials run more often to find a cause, since two results may agree by chance.
const QUICK_TRIAL: Duration = Duration::from_millis(100);

/// A trial that can be repeated, and what it gave.
#[derive(Clone)]
pub struct Sample<'a> {
    pub series: Series<'a>,
    pub repetition: u32,
    pub outcome: Outcome,
    pub wall: Duration,
}

/// One thread's samples of one program.
struct Samples<'a> {
    first: Sample<'a>,
    /// By the key of the cell.
    last_shared: BTreeMap<u64, Sample<'a>>,
    shared_trials: u64,
    /// That number at the last check.
    checked_trials: u64,
}

/// What a check has found out about a program.
pub struct Discovery {
    /// For the journal.
    pub mark: Arc<InputSet>,
    pub warning: Option<String>,
}

/// Those of one thread, during one call of the runner.
pub struct SpotChecks<'a> {
    crew: &'a Crew,
    interrupt: &'a AtomicBool,
    by_program: HashMap<u64, Samples<'a>>,
    pub discoveries: Vec<Discovery>,
}

impl<'a> SpotChecks<'a> {
    pub fn new(crew: &'a Crew, interrupt: &'a AtomicBool) -> Self {
        Self { crew, interrupt, by_program: HashMap::new(), discoveries: Vec::new() }
    }

    /// Takes note of a trial that has just ended on a worker, and makes any check that is due. None
    /// is made unless the worker `is_idle`.
    pub fn after_trial(
        &mut self,
        sample: Sample<'a>,
        findings: &Findings,
        is_idle: bool,
        thread: &mut ThreadState,
    ) -> Result<(), Halt> {
        let program = thread.tracker.program_of(sample.series);
        let measured = thread.sharing.of(program);
        (measured.trials, measured.work) =
            (measured.trials.saturating_add(1), measured.work + sample.wall);
        measured.renewal = findings.renewal.or(measured.renewal);
        if sample.outcome.status == Status::Timeout {
            return Ok(());
        }
        let samples = self.by_program.entry(program).or_insert_with(|| Samples {
            first: sample.clone(),
            last_shared: BTreeMap::new(),
            shared_trials: 0,
            checked_trials: 0,
        });
        if !findings.was_used {
            let is_wanted = is_idle && sample.series.solver.is_function() && !measured.is_shared;
            return if is_wanted { self.repeat_at_once(&sample, program, thread) } else { Ok(()) };
        }
        samples.shared_trials += 1;
        let cell = sample.series.solver.key;
        if samples.last_shared.len() < MOST_CELLS || samples.last_shared.contains_key(&cell) {
            samples.last_shared.insert(cell, sample);
        }
        if is_idle && samples.shared_trials >= GROWTH * samples.checked_trials.max(1) {
            samples.checked_trials = samples.shared_trials;
            let first = samples.first.clone();
            self.check_if_affordable(&first, Start::Now, 1, thread)?;
        }
        Ok(())
    }

    /// For when the thread has run its last trial.
    pub fn finish(&mut self, thread: &mut ThreadState) -> Result<(), Halt> {
        for (_, samples) in std::mem::take(&mut self.by_program) {
            if samples.shared_trials > samples.checked_trials {
                self.check_if_affordable(&samples.first, Start::Now, 2, thread)?;
            }
            for sample in samples.last_shared.values().filter(|own| own.series.solver.is_function())
            {
                self.check_if_affordable(sample, Start::InNewProcess, 2, thread)?;
            }
        }
        Ok(())
    }

    /// This also shows how much quicker a trial is in a process that has warmed up.
    fn repeat_at_once(
        &mut self,
        sample: &Sample<'_>,
        program: u64,
        thread: &mut ThreadState,
    ) -> Result<(), Halt> {
        let is_affordable = is_affordable(sample.wall, program, 1, thread);
        let is_due = self.crew.programs.with(program, |known| {
            let is_first = known.repeated_cells.is_empty() && sample.wall <= LONGEST_FIRST_CHECK;
            let is_open = !known.varies && known.repeated_cells.len() < MOST_CELLS;
            is_open
                && (is_first || is_affordable)
                && known.repeated_cells.insert(sample.series.solver.key)
        });
        if !is_due || sample.outcome.status == Status::Failed {
            return Ok(());
        }
        let (done, findings) = self.check(sample, Start::cheapest_for(sample.series), thread)?;
        self.crew.programs.with(program, |known| {
            if let Spent::ByProgram(usage) = done.spent {
                known.warm_up = known.warm_up.max(sample.wall.saturating_sub(usage.wall));
            }
            known.reads_files_again |= findings.has_read_files;
        });
        Ok(())
    }

    fn check_if_affordable(
        &mut self,
        sample: &Sample<'_>,
        start: Start,
        allowances: u32,
        thread: &mut ThreadState,
    ) -> Result<(), Halt> {
        let program = thread.tracker.program_of(sample.series);
        let measured = thread.sharing.of(program);
        let is_first = measured.checks.is_zero() && sample.wall <= LONGEST_FIRST_CHECK;
        let (is_settled, warm_up) = self
            .crew
            .programs
            .with(program, |known| (known.varies || known.keeps_state, known.warm_up));
        let cost = match start {
            Start::InNewProcess => sample.wall + warm_up + measured.renewal.unwrap_or_default(),
            _ => sample.wall.saturating_sub(warm_up),
        };
        if !is_settled && (is_first || is_affordable(cost, program, allowances, thread)) {
            self.check(sample, start, thread)?;
        }
        Ok(())
    }

    fn check(
        &mut self,
        sample: &Sample<'_>,
        start: Start,
        thread: &mut ThreadState,
    ) -> Result<(Done, Findings), Halt> {
        let (program, started) = (thread.tracker.program_of(sample.series), Instant::now());
        let (done, findings) = self.run_again(sample, start, thread)?;
        thread.sharing.of(program).checks += started.elapsed();
        if differ(&sample.outcome, &done.outcome) {
            self.find_cause(sample, program, thread)?;
        }
        Ok((done, findings))
    }

    fn find_cause(
        &mut self,
        sample: &Sample<'_>,
        program: u64,
        thread: &mut ThreadState,
    ) -> Result<(), Halt> {
        let (first, findings) = self.run_again(sample, Start::InNewProcess, thread)?;
        let is_cheap = sample.wall < QUICK_TRIAL && sample.series.solver.is_function();
        let repeats = if is_cheap { 6 } else { 1 };
        for _ in 0..repeats {
            let (other, _) = self.run_again(sample, Start::InNewProcess, thread)?;
            if differ(&first.outcome, &other.outcome) {
                self.crew.programs.with(program, |known| known.varies = true);
                thread.sharing.of(program).is_shared = false;
                let mark = InputSet::new(findings.inputs, vec![Input::mark(Kind::Varies, program)]);
                self.discoveries.push(Discovery { mark, warning: None });
                return Ok(());
            }
        }
        thread.sharing.of(program).is_shared = false;
        let warning = self.crew.programs.note_that_it_keeps_state(program).then(|| {
            format!(
                "{} keeps state from one trial to the next, which has changed a result. The trials \
                 that have shared a process run again, and each trial now gets a new one",
                sample.series.solver.name
            )
        });
        let mark = InputSet::new(None, vec![Input::mark(Kind::KeepsState, program)]);
        self.discoveries.push(Discovery { mark, warning });
        Ok(())
    }

    fn run_again(
        &self,
        sample: &Sample<'_>,
        start: Start,
        thread: &mut ThreadState,
    ) -> Result<(Done, Findings), Halt> {
        let control = Control { interrupt: self.interrupt, replay: None };
        guard::run_again(sample.series, sample.repetition, control, start, thread, self.crew)
    }
}

fn is_affordable(cost: Duration, program: u64, allowances: u32, thread: &mut ThreadState) -> bool {
    let measured = thread.sharing.of(program);
    measured.checks + cost <= (FREE_TIME + measured.work.mul_f64(SHARE_OF_TIME)) * allowances
}

/// Times may differ, and so may curves, which often hold times. Nothing follows from a trial that a
/// clock has stopped.
fn differ(first: &Outcome, second: &Outcome) -> bool {
    let comparable = |outcome: &Outcome| {
        let mut outcome = Outcome { error: String::new(), ..outcome.clone() };
        outcome.extras.retain(|(name, _)| !names_time(name));
        outcome.details.curves.clear();
        result_bytes(&outcome)
    };
    let is_stopped = [first, second].iter().any(|outcome| outcome.status == Status::Timeout);
    !is_stopped && comparable(first) != comparable(second)
}
