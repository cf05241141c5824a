//! Turns one search's rounds into trials, and their results back into what it learns from.
//!
//! A round is decided from the results of all rounds but the three before it, which may still be
//! running. The sequence of trials is thus the same however they are run, and a budget only says
//! where it ends.

use std::collections::{BTreeSet, VecDeque};

use super::cutoffs::{Cutoffs, Rank};
use super::field::{Entrant, Entrants, Field, Searchable};
use crate::analysis::adaptive::Objective;
use crate::analysis::times::PAR2;
use crate::error::{Error, Result};
use crate::experiment::{Allowance, Cutoff, MOST_SEARCHED};
use crate::model::Status;
use crate::runner::Order;
use crate::search::{Search, Task};
use crate::store::Record;
use crate::text::plural;

const ROUNDS_UNDER_WAY: usize = 4;
/// The search gives up if none of so many first trials has a value of the metric.
const MOST_WITHOUT_VALUE: usize = 100;

struct Planned<'a> {
    task: Task,
    order: Order<'a>,
    cutoff: Option<Cutoff>,
    /// From when it has finished until the search has seen it.
    record: Option<Box<Record>>,
}

/// Trials and what they took.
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

    /// What a trial takes, on average.
    pub fn mean_seconds(self) -> f64 {
        self.cpu_seconds / self.trials as f64
    }
}

pub struct Steering<'a> {
    search: Search,
    pub entrants: Entrants<'a>,
    allowance: Allowance,
    pub objective: Option<Objective<'a>>,
    cutoffs: Cutoffs,
    /// The whole sequence so far.
    trials: Vec<Planned<'a>>,
    /// Where each round ends that the search has yet to see.
    rounds: VecDeque<usize>,
    /// How many first trials have been handed out, and how many the search has seen.
    started: usize,
    seen: usize,
    finished: Spending,
    /// The first trials that have all finished. These count against the allowance.
    pub spent: Spending,
    /// The same by candidate.
    pub spent_on: Vec<Spending>,
    pub cut_short: usize,
    pub reported: BTreeSet<String>,
    first_error: Option<String>,
    is_over: bool,
}

impl<'a> Steering<'a> {
    pub fn new(search: Search, entrants: Entrants<'a>, allowance: Allowance) -> Self {
        Self {
            search,
            entrants,
            allowance,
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
        match self.allowance {
            Allowance::Trials(count) => count,
            Allowance::CpuSeconds(_) => MOST_SEARCHED as usize,
        }
    }

    pub fn is_spent(&self) -> bool {
        self.spent.trials >= self.most_trials()
            || matches!(self.allowance, Allowance::CpuSeconds(all) if self.spent.cpu_seconds >= all)
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// About how many trials the allowance pays for in all.
    fn affordable(&self) -> Option<usize> {
        match self.allowance {
            Allowance::Trials(count) => Some(count),
            Allowance::CpuSeconds(all) if self.finished.trials > 0 => {
                Some(((all / self.finished.mean_seconds()).ceil() as usize).min(self.most_trials()))
            }
            Allowance::CpuSeconds(_) => None,
        }
    }

    pub fn remaining(&self) -> u64 {
        self.affordable().unwrap_or(0).saturating_sub(self.finished.trials) as u64
    }

    /// The next trial that can start, with its number. While the length of a trial is unknown, no
    /// more than `at_first` do.
    pub fn next_trial(
        &mut self,
        field: &mut Field<'a, '_>,
        at_first: usize,
    ) -> Result<Option<(usize, Order<'a>)>> {
        self.advance(field)?;
        let is_idle = self.started == self.finished.trials;
        let is_affordable = is_idle || self.started < self.affordable().unwrap_or(at_first);
        let next = self.trials.get(self.started).filter(|_| is_affordable && !self.is_over);
        let next = next.map(|planned| (self.started, planned.order));
        self.started += usize::from(next.is_some());
        Ok(next)
    }

    pub fn finish(&mut self, number: usize, mut record: Record) {
        let planned = &mut self.trials[number];
        record.outcome.gap = planned.order.0.instance.gap(record.outcome.cost);
        self.finished.add(&record);
        planned.record = Some(Box::new(record));
    }

    /// Shows the search each round that is complete, and has it decide another.
    fn advance(&mut self, field: &mut Field<'a, '_>) -> Result<()> {
        while !self.is_over {
            while self.rounds.len() < ROUNDS_UNDER_WAY {
                self.plan_round(field)?;
            }
            while self.spent.trials < self.rounds[0] && !self.is_spent() {
                let Planned { task, record: Some(record), .. } = &self.trials[self.spent.trials]
                else {
                    return Ok(());
                };
                self.spent_on.resize(self.entrants.all.len(), Spending::default());
                self.spent_on[task.candidate].add(record);
                self.spent.add(record);
            }
            // Rounds without trials mean that nothing is left to try.
            let has_run_out = self.seen == self.trials.len();
            self.show_results(field)?;
            self.rounds.pop_front();
            self.is_over = self.is_spent() || has_run_out;
        }
        Ok(())
    }

    fn plan_round(&mut self, field: &mut Field<'a, '_>) -> Result<()> {
        let room = self.most_trials() - self.trials.len();
        let known = self.entrants.all.len();
        let tasks = match room {
            0 => Vec::new(),
            _ => self.search.next_round(&mut Searchable { field, entrants: &mut self.entrants })?,
        };
        for task in tasks.into_iter().take(room) {
            let entrant = &self.entrants.all[task.candidate];
            let rank = if task.candidate < known { Rank::Leader } else { Rank::Newcomer };
            let cutoff = self.cutoff(entrant, task.unit % field.stations.len(), rank);
            let cut = cutoff.map(|cutoff| field.cut(entrant, cutoff)).transpose()?;
            let order = field.order(cut.as_ref().unwrap_or(entrant), task.unit);
            self.trials.push(Planned { task, order, cutoff, record: None });
        }
        self.rounds.push_back(self.trials.len());
        Ok(())
    }

    fn cutoff(&self, entrant: &Entrant<'_>, instance: usize, rank: Rank) -> Option<Cutoff> {
        let clock = self.objective.as_ref()?.clock.filter(|_| entrant.cell.traits.is_timed())?;
        let seconds = self.cutoffs.limit(instance, rank)?;
        let is_shorter = clock.limit(entrant.cell.budget).is_none_or(|own| seconds < own);
        is_shorter.then_some(Cutoff { clock, seconds })
    }

    /// Those of the trials that are spent, once it is known what to read from them.
    fn show_results(&mut self, field: &Field<'a, '_>) -> Result<()> {
        let new = &mut self.trials[self.seen..self.spent.trials];
        let records: Vec<&Record> = new.iter().filter_map(|own| own.record.as_deref()).collect();
        self.reported.extend(records.iter().flat_map(|own| own.outcome.extra_names()).cloned());
        let crash = records.iter().find(|own| own.outcome.status == Status::Failed);
        self.first_error = self.first_error.take().or(crash.map(|own| own.outcome.error.clone()));
        let has_answer = records.iter().any(|own| own.outcome.status != Status::Failed);
        if self.objective.is_none() && has_answer {
            let objective = Objective::of(field.plan, &records);
            self.objective = objective.map(Objective::with_direction).transpose()?;
        }
        let Some(objective) = &mut self.objective else {
            let gives_up = self.spent.trials >= MOST_WITHOUT_VALUE;
            return if gives_up { Err(self.no_winner(field)) } else { Ok(()) };
        };
        for Planned { task, order, cutoff, record } in new {
            let record = record.take().expect("a trial is spent only when it has finished");
            let problem = field.station_of(task.unit).problem;
            let mut observation = objective.observe(problem, order.0, &record);
            if let Some(clock) = objective.clock {
                let seconds = record.seconds(clock);
                let is_in_time = observation.badness == seconds;
                self.cutoffs.add(task.unit % field.stations.len(), is_in_time.then_some(seconds));
            }
            if let Some(cutoff) = cutoff.filter(|_| record.outcome.status == Status::Timeout) {
                observation.badness = observation.badness.min(PAR2 * cutoff.seconds);
                self.cut_short += 1;
            }
            self.search.observe(*task, observation, objective.outlook);
        }
        self.seen = self.spent.trials;
        Ok(())
    }

    /// Its number among the entrants.
    pub fn winner(&mut self, field: &Field<'_, '_>) -> Result<usize> {
        self.search.winner().ok_or_else(|| self.no_winner(field))
    }

    fn no_winner(&self, field: &Field<'_, '_>) -> Error {
        let name = field.spaces.name(self.entrants.table);
        let trials = plural(self.spent.trials, "trial");
        let wanted = field.plan.analysis.metrics.first().map(|metric| format!("`{metric}`"));
        match &self.first_error {
            Some(error) if self.reported.is_empty() => Error::Failed(format!(
                "{name} has no result after {trials}, so none of its candidates wins; mend it, and \
                 use --retry-failed. The first crash said: {error}"
            )),
            _ => Error::Input(format!(
                "{}: {name} has no value of {} after {trials}, so none of its candidates wins; \
                 raise its limit on time, or put a metric that it reports first in `metrics` of \
                 [analysis]. The trials are kept.",
                field.plan.source.name,
                wanted.as_deref().unwrap_or("any metric")
            )),
        }
    }
}
