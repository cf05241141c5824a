//! One search while it runs: turns its rounds into trials, and their results into observations.
//!
//! The module `search` decides, round by round, which candidate (configuration) runs on which unit
//! (instance and seed). Each round is decided from the results of all rounds but the three before
//! it, which may still be running. So no thread waits for a round to end, and yet the sequence of
//! trials does not depend on which trial ends first. The budget only says where that sequence ends.
//!
//! The caller takes trials with `next_trial`, and returns their records with `finish`, in any
//! order.

use std::collections::{BTreeSet, VecDeque};

use super::candidates::{
    CandidateCell, CandidateCells, SolverCandidates, SolverSpace, TrialOfSearch,
};
use super::cutoffs::{CandidateRole, Cutoffs};
use crate::analysis::adaptive::Objective;
use crate::analysis::times::PAR2;
use crate::error::{Error, Result};
use crate::experiment::{Cutoff, MOST_SEARCHED, TuningBudget};
use crate::model::Status;
use crate::search::{ParameterSearch, SearchTask};
use crate::store::Record;
use crate::text::plural;

/// How many rounds are decided while the search has not seen their results.
const ROUNDS_UNDER_WAY: usize = 4;
/// The search gives up if none of this many first trials has a value of the metric.
const MOST_WITHOUT_VALUE: usize = 100;

struct DecidedTrial<'a> {
    task: SearchTask,
    trial: TrialOfSearch<'a>,
    /// The shortened time limit that the trial runs with, if any.
    cutoff: Option<Cutoff>,
    /// The result, from when the trial has finished until the search has seen it.
    record: Option<Box<Record>>,
}

/// A number of trials, and their CPU time.
#[derive(Clone, Copy, Default)]
pub struct Spending {
    pub trials: usize,
    pub cpu_seconds: f64,
}

impl Spending {
    fn add(&mut self, record: &Record) {
        self.trials += 1;
        self.cpu_seconds += record.cpu_nanos as f64 / 1e9;
    }

    /// The mean CPU time of a trial.
    pub fn mean_seconds(self) -> f64 {
        self.cpu_seconds / self.trials as f64
    }
}

pub struct SearchRun<'a> {
    search: ParameterSearch,
    pub candidates: SolverCandidates<'a>,
    budget: TuningBudget,
    /// What is optimised. It is known only once a trial has reported its metrics.
    pub objective: Option<Objective<'a>>,
    cutoffs: Cutoffs,
    /// The sequence of trials that have been decided so far.
    trials: Vec<DecidedTrial<'a>>,
    /// The end, in `trials`, of each round whose results the search has yet to see.
    rounds: VecDeque<usize>,
    /// How many of `trials` have been handed out.
    started: usize,
    /// How many of `trials` the search has seen the results of.
    seen: usize,
    /// All finished trials.
    finished: Spending,
    /// The finished trials before the first unfinished one. Only these count against the budget.
    pub spent: Spending,
    /// The share of `spent` of each candidate.
    pub spent_on: Vec<Spending>,
    /// How many trials a cutoff has stopped.
    pub cut_short: usize,
    /// The names of the further metrics that the trials have reported.
    pub reported: BTreeSet<String>,
    /// The message of the first trial that crashed.
    first_error: Option<String>,
    is_over: bool,
}

impl<'a> SearchRun<'a> {
    pub fn new(
        search: ParameterSearch,
        candidates: SolverCandidates<'a>,
        budget: TuningBudget,
    ) -> Self {
        Self {
            search,
            candidates,
            budget,
            objective: None,
            cutoffs: Cutoffs::default(),
            trials: Vec::new(),
            rounds: VecDeque::new(),
            started: 0,
            seen: 0,
            finished: Spending::default(),
            spent: Spending::default(),
            spent_on: Vec::new(),
            cut_short: 0,
            reported: BTreeSet::new(),
            first_error: None,
            is_over: false,
        }
    }

    fn most_trials(&self) -> usize {
        match self.budget {
            TuningBudget::Trials(count) => count,
            TuningBudget::CpuSeconds(_) => MOST_SEARCHED as usize,
        }
    }

    /// Whether the budget is used up.
    pub fn is_spent(&self) -> bool {
        self.spent.trials >= self.most_trials()
            || matches!(self.budget, TuningBudget::CpuSeconds(all) if self.spent.cpu_seconds >= all)
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// About how many trials the budget pays for in all.
    fn affordable(&self) -> Option<usize> {
        match self.budget {
            TuningBudget::Trials(count) => Some(count),
            TuningBudget::CpuSeconds(all) if self.finished.trials > 0 => {
                Some(((all / self.finished.mean_seconds()).ceil() as usize).min(self.most_trials()))
            }
            TuningBudget::CpuSeconds(_) => None,
        }
    }

    pub fn remaining(&self) -> u64 {
        self.affordable().unwrap_or(0).saturating_sub(self.finished.trials) as u64
    }

    /// The next trial that can start, with its number. With a budget of CPU time, at most
    /// `trials_at_once` start before one has finished and shown how long a trial takes.
    pub fn next_trial(
        &mut self,
        all_cells: &mut CandidateCells<'a, '_>,
        trials_at_once: usize,
    ) -> Result<Option<(usize, TrialOfSearch<'a>)>> {
        self.advance(all_cells)?;
        // With nothing running, one trial always starts, since only a result can end the search.
        let is_idle = self.started == self.finished.trials;
        let is_affordable = is_idle || self.started < self.affordable().unwrap_or(trials_at_once);
        let next = self.trials.get(self.started).filter(|_| is_affordable && !self.is_over);
        let next = next.map(|decided| (self.started, decided.trial));
        self.started += usize::from(next.is_some());
        Ok(next)
    }

    pub fn finish(&mut self, number: usize, record: Record) {
        let decided = &mut self.trials[number];
        self.finished.add(&record);
        decided.record = Some(Box::new(record));
    }

    /// Shows the search each round that is complete, and has it decide another.
    fn advance(&mut self, all_cells: &mut CandidateCells<'a, '_>) -> Result<()> {
        while !self.is_over {
            while self.rounds.len() < ROUNDS_UNDER_WAY {
                self.plan_round(all_cells)?;
            }
            while self.spent.trials < self.rounds[0] && !self.is_spent() {
                let DecidedTrial { task, record: Some(record), .. } =
                    &self.trials[self.spent.trials]
                else {
                    return Ok(());
                };
                self.spent_on.resize(self.candidates.all.len(), Spending::default());
                self.spent_on[task.candidate].add(record);
                self.spent.add(record);
            }
            // Rounds without trials mean that nothing is left to try.
            let has_run_out = self.seen == self.trials.len();
            self.show_results(all_cells)?;
            self.rounds.pop_front();
            self.is_over = self.is_spent() || has_run_out;
        }
        Ok(())
    }

    fn plan_round(&mut self, all_cells: &mut CandidateCells<'a, '_>) -> Result<()> {
        let room = self.most_trials() - self.trials.len();
        let earlier_candidates = self.candidates.all.len();
        let tasks = match room {
            0 => Vec::new(),
            _ => self
                .search
                .next_round(&mut SolverSpace { all_cells, candidates: &mut self.candidates })?,
        };
        for task in tasks.into_iter().take(room) {
            let candidate_cell = &self.candidates.all[task.candidate];
            // A candidate of an earlier round gets further trials only because it is among the
            // leaders.
            let role = if task.candidate < earlier_candidates {
                CandidateRole::Leader
            } else {
                CandidateRole::Newcomer
            };
            let cutoff = self.cutoff(candidate_cell, task.unit % all_cells.instances.len(), role);
            let with_cutoff =
                cutoff.map(|cutoff| all_cells.with_cutoff(candidate_cell, cutoff)).transpose()?;
            let trial =
                all_cells.trial_on(with_cutoff.as_ref().unwrap_or(candidate_cell), task.unit);
            self.trials.push(DecidedTrial { task, trial, cutoff, record: None });
        }
        self.rounds.push_back(self.trials.len());
        Ok(())
    }

    /// The time limit that cuts a hopeless trial short. There is one only if the metric is a time,
    /// and if it is shorter than the solver's own limit.
    fn cutoff(
        &self,
        candidate_cell: &CandidateCell<'_>,
        instance: usize,
        role: CandidateRole,
    ) -> Option<Cutoff> {
        let clock =
            self.objective.as_ref()?.clock.filter(|_| candidate_cell.cell.traits.is_timed())?;
        let seconds = self.cutoffs.limit(instance, role)?;
        let is_shorter =
            clock.limit(candidate_cell.cell.budget).is_none_or(|limit| seconds < limit);
        is_shorter.then_some(Cutoff { clock, seconds })
    }

    /// Shows the search the results of the trials that newly count as spent. They wait until a
    /// trial has reported a metric, since only then is the objective known.
    fn show_results(&mut self, all_cells: &CandidateCells<'a, '_>) -> Result<()> {
        let unseen = &mut self.trials[self.seen..self.spent.trials];
        let records: Vec<&Record> =
            unseen.iter().filter_map(|decided| decided.record.as_deref()).collect();
        self.reported
            .extend(records.iter().flat_map(|record| record.outcome.extra_names()).cloned());
        let crash = records.iter().find(|record| record.outcome.status == Status::Failed);
        self.first_error =
            self.first_error.take().or(crash.map(|record| record.outcome.error.clone()));
        let has_answer = records.iter().any(|record| record.outcome.status != Status::Failed);
        if self.objective.is_none() && has_answer {
            let objective = Objective::of(all_cells.plan, &records);
            self.objective = objective.map(Objective::with_direction).transpose()?;
        }
        let Some(objective) = &mut self.objective else {
            let gives_up = self.spent.trials >= MOST_WITHOUT_VALUE;
            return if gives_up { Err(self.no_winner(all_cells)) } else { Ok(()) };
        };
        for DecidedTrial { task, trial: (series, _), cutoff, record } in unseen {
            let record = record.take().expect("a trial is spent only when it has finished");
            let problem = all_cells.instance_of(task.unit).problem;
            let mut observation = objective.observe(problem, *series, &record);
            if let Some(clock) = objective.clock {
                let seconds = record.seconds(clock);
                // Badness is the metric with its sign such that lower is better. For a time it is
                // the trial's own seconds, unless a penalty for failing has replaced them.
                let is_in_time = observation.badness == seconds;
                self.cutoffs
                    .add(task.unit % all_cells.instances.len(), is_in_time.then_some(seconds));
            }
            if let Some(cutoff) = cutoff.filter(|_| record.outcome.status == Status::Timeout) {
                // The penalty for a timeout is `PAR2` times the limit, which here was the cutoff.
                observation.badness = observation.badness.min(PAR2 * cutoff.seconds);
                self.cut_short += 1;
            }
            self.search.observe(*task, observation, objective.comparison_basis);
        }
        self.seen = self.spent.trials;
        Ok(())
    }

    /// The number of the winning candidate.
    pub fn winner(&mut self, all_cells: &CandidateCells<'_, '_>) -> Result<usize> {
        self.search.winner().ok_or_else(|| self.no_winner(all_cells))
    }

    fn no_winner(&self, all_cells: &CandidateCells<'_, '_>) -> Error {
        let name = all_cells.spaces.name(self.candidates.table);
        let trials = plural(self.spent.trials, "trial");
        let wanted = all_cells.plan.analysis.metrics.first().map(|metric| format!("`{metric}`"));
        match &self.first_error {
            Some(error) if self.reported.is_empty() => Error::Failed(format!(
                "{name} has no result after {trials}, so none of its candidates wins; fix it, and \
                 use --retry-failed. The first crash said: {error}"
            )),
            _ => Error::Input(format!(
                "{}: {name} has no value of {} after {trials}, so none of its candidates wins; \
                 raise its limit on time, or put a metric that it reports first in `metrics` of \
                 [analysis]. The trials are kept.",
                all_cells.plan.source.name,
                wanted.as_deref().unwrap_or("any metric")
            )),
        }
    }
}
