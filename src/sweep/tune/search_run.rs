//! One search while it runs: turns its rounds into trials, and ends them at the budget.
//!
//! The module `search` decides, round by round, which candidate (configuration) runs on which unit
//! (instance and seed). Each round is decided from the results of all rounds but the three before
//! it, which may still be running. So no thread waits for a round to end, and yet the sequence of
//! trials does not depend on which trial ends first. The budget only says where that sequence ends.
//!
//! The caller takes trials with `next_trial`, and returns their records with `finish`, in any
//! order.

use std::collections::VecDeque;

use super::budget_split::{BudgetSplit, SeedKnowledge, Spending};
use super::candidates::{
    CandidateCell, CandidateCells, SolverCandidates, SolverSpace, TrialOfSearch,
};
use super::cutoffs::CandidateRole;
use super::observer::{DecidedTrial, SearchObserver};
use crate::error::Result;
use crate::experiment::MOST_SEARCHED;
use crate::search::ParameterSearch;
use crate::store::Record;

/// How many rounds are decided while the search has not seen their results.
const ROUNDS_UNDER_WAY: usize = 4;

/// One search's share of the budget.
pub struct SearchShare {
    pub split: BudgetSplit,
    /// The number of the search among those of the tuning.
    pub number: usize,
    /// What is known of seeds before the search.
    pub seeds: SeedKnowledge,
    /// Whether the search is the tuning's only solver, so that what it finds out about seeds holds
    /// for the whole confirmation.
    pub is_alone: bool,
}

pub struct SearchRun<'a> {
    pub search: ParameterSearch,
    pub candidates: SolverCandidates<'a>,
    pub observer: SearchObserver<'a>,
    share: SearchShare,
    /// The sequence of trials that have been decided so far.
    trials: Vec<DecidedTrial<'a>>,
    /// The end, in `trials`, of each round whose results the search has yet to see.
    rounds: VecDeque<usize>,
    /// How many of `trials` fit a budget of trials or steps. This never falls: any of them may
    /// have started, and whether one counts must not depend on that.
    admitted: usize,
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
    is_over: bool,
}

impl<'a> SearchRun<'a> {
    pub fn new(
        search: ParameterSearch,
        candidates: SolverCandidates<'a>,
        observer: SearchObserver<'a>,
        share: SearchShare,
    ) -> Self {
        Self {
            search,
            candidates,
            observer,
            share,
            trials: Vec::new(),
            rounds: VecDeque::new(),
            admitted: 0,
            started: 0,
            seen: 0,
            finished: Spending::default(),
            spent: Spending::default(),
            spent_on: Vec::new(),
            is_over: false,
        }
    }

    /// What the confirmation may assume about seeds.
    pub fn seeds(&self) -> SeedKnowledge {
        let has_found_out = self.share.is_alone && self.search.needs_no_repetitions();
        match self.share.seeds {
            SeedKnowledge::MayMatter if has_found_out => SeedKnowledge::NoEffectSeen,
            known => known,
        }
    }

    fn most_trials(&self) -> usize {
        let SearchShare { split, number, .. } = &self.share;
        self.admitted.max(split.trials_of_search(*number, self.spent, self.seeds()))
    }

    /// Whether the budget is used up.
    fn is_spent(&self) -> bool {
        self.spent.trials >= self.most_trials()
            || self.share.split.seconds_of_search().is_some_and(|all| self.spent.cpu_seconds >= all)
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Whether every trial that the search could think of has run.
    pub fn has_run_out(&self) -> bool {
        self.spent.trials == self.trials.len()
    }

    /// About how many trials a budget of CPU time pays for in all. It is `None` until a trial has
    /// shown how long one takes.
    fn affordable(&self) -> Option<usize> {
        let Some(all) = self.share.split.seconds_of_search() else {
            return Some(MOST_SEARCHED as usize);
        };
        (self.finished.trials > 0).then(|| (all / self.finished.mean_seconds()).ceil() as usize)
    }

    pub fn remaining(&self) -> u64 {
        let all = self.affordable().unwrap_or(0).min(self.most_trials());
        all.saturating_sub(self.finished.trials) as u64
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
        if self.is_over || !is_affordable || self.started >= self.admitted {
            return Ok(None);
        }
        let decided = &mut self.trials[self.started];
        let trial = *decided.trial.insert(all_cells.trial_on(&decided.cell, decided.task.unit));
        self.started += 1;
        Ok(Some((self.started - 1, trial)))
    }

    pub fn finish(&mut self, number: usize, record: Record) {
        self.finished.add(self.observer.spending_of(&record));
        self.trials[number].record = Some(Box::new(record));
    }

    /// Shows the search each round that is complete, and has it decide another.
    fn advance(&mut self, all_cells: &mut CandidateCells<'a, '_>) -> Result<()> {
        while !self.is_over {
            while self.rounds.len() < ROUNDS_UNDER_WAY {
                self.plan_round(all_cells)?;
            }
            loop {
                self.admitted = self.most_trials().min(self.trials.len());
                if self.spent.trials == self.rounds[0] || self.is_spent() {
                    break;
                }
                let DecidedTrial { task, record: Some(record), .. } =
                    &self.trials[self.spent.trials]
                else {
                    return Ok(());
                };
                let spending = self.observer.spending_of(record);
                self.spent_on.resize(self.candidates.all.len(), Spending::default());
                self.spent_on[task.candidate].add(spending);
                self.spent.add(spending);
            }
            let has_seen_all = self.seen == self.trials.len();
            // What the search learns from a part of a round must not let it go on, since a larger
            // budget would show it the round whole.
            let is_round_cut = self.spent.trials < self.rounds[0];
            let unseen = &mut self.trials[self.seen..self.spent.trials];
            let is_shown = self.observer.show(unseen, &mut self.search, all_cells)?;
            if is_shown {
                self.seen = self.spent.trials;
            }
            // The rounds under way are empty, and no new result could fill another.
            let is_exhausted = self.has_run_out() && (has_seen_all || !is_shown);
            self.rounds.pop_front();
            self.is_over = is_round_cut || self.is_spent() || is_exhausted;
        }
        Ok(())
    }

    fn plan_round(&mut self, all_cells: &mut CandidateCells<'a, '_>) -> Result<()> {
        let earlier_candidates = self.candidates.all.len();
        let mut space = SolverSpace { all_cells, candidates: &mut self.candidates };
        for task in self.search.next_round(&mut space)? {
            // A candidate of an earlier round gets further trials only because it is among the
            // leaders.
            let role = if task.candidate < earlier_candidates {
                CandidateRole::Leader
            } else {
                CandidateRole::Newcomer
            };
            let plain: &CandidateCell<'a> = &self.candidates.all[task.candidate];
            let instance = task.unit % all_cells.instances.len();
            let cutoff = self.observer.cutoff(plain.cell, instance, role);
            let rival = self.search.rival(task.unit).filter(|_| role == CandidateRole::Newcomer);
            let pruning =
                self.observer.curve.as_ref().zip(rival).map(|(one, rival)| one.rule(rival));
            let cell = all_cells.with_limits(plain, cutoff, pruning)?;
            self.trials.push(DecidedTrial { task, cell, trial: None, record: None });
        }
        self.rounds.push_back(self.trials.len());
        Ok(())
    }
}
