//! Turns the records of one search's trials into what the search learns from, and notes what else
//! follows from them: time limits for later trials, the history for the reports, and which folders
//! to keep. A *goal* is a metric that the search optimises.

use std::collections::BTreeSet;

use super::budget_split::Spending;
use super::candidates::{CandidateCell, CandidateCells, TrialOfSearch};
use super::curve::TunedCurve;
use super::cutoffs::{CandidateRole, Cutoffs};
use super::history::{NotedTrial, SearchHistory};
use super::kept_folders::KeptFolders;
use crate::analysis::adaptive::Objective;
use crate::analysis::times::PAR2;
use crate::error::{Error, Result};
use crate::experiment::{Cutoff, Plan, SolverCell};
use crate::model::{Clock, Status};
use crate::search::{ParameterSearch, SearchResult, SearchTask};
use crate::store::{Record, Store};
use crate::text::plural;

/// The search gives up if none of this many first trials has a value of the metric.
const MOST_WITHOUT_VALUE: usize = 100;

pub struct DecidedTrial<'a> {
    pub task: SearchTask,
    /// The candidate, with any time limit or rule of pruning that this trial has.
    pub cell: CandidateCell<'a>,
    /// It is set when the trial starts.
    pub trial: Option<TrialOfSearch<'a>>,
    /// The result, from when the trial has finished until the search has seen it.
    pub record: Option<Box<Record>>,
}

pub struct SearchObserver<'a> {
    plan: &'a Plan,
    /// The name of the solver.
    solver: String,
    /// It is empty until trials have reported their metrics.
    pub goals: Vec<Objective<'a>>,
    pub curve: Option<TunedCurve>,
    cutoffs: Cutoffs,
    pub history: SearchHistory,
    kept_folders: Option<KeptFolders>,
    /// How many trials a cutoff has stopped.
    pub cut_short: usize,
    /// The names of the further metrics that the trials have reported.
    pub reported: BTreeSet<String>,
    /// The message of the first trial that crashed.
    first_error: Option<String>,
    /// Whether some trial has neither crashed nor been pruned.
    has_answer: bool,
}

impl<'a> SearchObserver<'a> {
    /// `solver` is any cell of the solver that is searched.
    pub fn new(plan: &'a Plan, solver: &SolverCell, store: &Store) -> Result<Self> {
        Ok(Self {
            plan,
            solver: solver.name.clone(),
            goals: Vec::new(),
            curve: TunedCurve::of(plan)?.filter(|_| solver.traits.is_program()),
            cutoffs: Cutoffs::default(),
            history: SearchHistory::default(),
            kept_folders: plan
                .tuning
                .keep_folders
                .map(|count| KeptFolders::new(&store.folder, count)),
            cut_short: 0,
            reported: BTreeSet::new(),
            first_error: None,
            has_answer: false,
        })
    }

    pub fn spending_of(&self, record: &Record) -> Spending {
        let steps = self.curve.as_ref().map_or(1.0, |curve| curve.steps(&record.outcome));
        let is_broken_off = matches!(record.outcome.status, Status::Failed | Status::Pruned);
        let longest = if is_broken_off { 0.0 } else { steps };
        Spending { trials: 1, cpu_seconds: record.seconds(Clock::Cpu), steps, longest }
    }

    /// The clock, if the only goal is a time.
    fn clock(&self) -> Option<Clock> {
        if let [only] = &self.goals[..] { only.clock } else { None }
    }

    /// The time limit that cuts a hopeless trial short. There is one only if the metric is a time,
    /// and if it is shorter than the solver's own limit.
    pub fn cutoff(
        &self,
        cell: &SolverCell,
        instance: usize,
        role: CandidateRole,
    ) -> Option<Cutoff> {
        let clock = self.clock().filter(|_| cell.traits.is_timed())?;
        let seconds = self.cutoffs.limit(instance, role)?;
        let is_shorter = clock.limit(cell.budget).is_none_or(|limit| seconds < limit);
        is_shorter.then_some(Cutoff { clock, seconds })
    }

    /// Shows `search` the results of the finished `trials`. Returns false if they have to wait,
    /// since the goals are known only once trials have reported their metrics.
    pub fn show(
        &mut self,
        trials: &mut [DecidedTrial<'a>],
        search: &mut ParameterSearch,
        all_cells: &CandidateCells<'a, '_>,
    ) -> Result<bool> {
        let records: Vec<&Record> = trials.iter().filter_map(|one| one.record.as_deref()).collect();
        let outcomes = records.iter().map(|record| &record.outcome);
        self.reported.extend(outcomes.clone().flat_map(|outcome| outcome.extra_names()).cloned());
        let crash = outcomes.clone().find(|outcome| outcome.status == Status::Failed);
        self.first_error = self.first_error.take().or(crash.map(|outcome| outcome.error.clone()));
        self.has_answer |= outcomes
            .clone()
            .any(|outcome| !matches!(outcome.status, Status::Failed | Status::Pruned));
        if let Some(curve) = &mut self.curve {
            curve.check(outcomes, self.plan)?;
        }
        if self.goals.is_empty() && self.has_answer {
            self.goals = Objective::of_search(self.plan, &records)?;
        }
        if self.goals.is_empty() {
            let gives_up = trials.len() >= MOST_WITHOUT_VALUE;
            return if gives_up { Err(self.no_winner(trials.len())) } else { Ok(false) };
        }
        let bases = Vec::from_iter(self.goals.iter().map(|goal| goal.comparison_basis));
        for decided in trials {
            let result = self.note(decided, all_cells)?;
            search.observe(decided.task, result, &bases);
        }
        let standing = search.standing();
        self.history.end_round(&standing.order[..standing.winners]);
        Ok(true)
    }

    /// Takes the record of one trial, and returns its result for the search.
    fn note(
        &mut self,
        decided: &mut DecidedTrial<'a>,
        all_cells: &CandidateCells<'a, '_>,
    ) -> Result<SearchResult> {
        let (record, (series, repetition)) =
            decided.record.take().zip(decided.trial).expect("only a finished trial is shown");
        let (SearchTask { candidate, unit }, status) = (decided.task, record.outcome.status);
        let (problem, instance) =
            (all_cells.instance_of(unit).problem, unit % all_cells.instances.len());
        let observe = |goal: &mut Objective<'a>| goal.observe(problem, series, &record);
        let mut observations: Vec<_> = self.goals.iter_mut().map(observe).collect();
        if let Some(clock) = self.clock() {
            let seconds = record.seconds(clock);
            // Badness is the metric with its sign such that lower is better. For a time it is the
            // trial's own seconds, unless a penalty for failing has replaced them.
            self.cutoffs.add(instance, (observations[0].badness == seconds).then_some(seconds));
        }
        if let Some(cutoff) = decided.cell.candidate.cutoff.filter(|_| status == Status::Timeout) {
            // The penalty for a timeout is `PAR2` times the limit, which here was the cutoff.
            observations[0].badness = observations[0].badness.min(PAR2 * cutoff.seconds);
            self.cut_short += 1;
        }
        let badnesses: Vec<f64> = observations.iter().map(|one| one.badness).collect();
        if let Some(kept) = &mut self.kept_folders {
            kept.add(series.id(repetition), instance, badnesses.clone())?;
        }
        self.history.trials.push(NotedTrial { candidate, instance, status, badnesses });
        let curve = self.curve.as_ref().map(|curve| curve.levels(&record.outcome));
        Ok(SearchResult {
            observations,
            is_pruned: status == Status::Pruned,
            curve: curve.unwrap_or_default(),
        })
    }

    /// Whether a goal is `success`, though nothing says what that is: there is no target, and no
    /// trial has called itself solved or not.
    pub fn lacks_success(&self) -> bool {
        let tells = |trial: &NotedTrial| {
            trial.status == Status::Exhausted || self.plan.analysis.success.include(trial.status)
        };
        self.goals.iter().any(|goal| goal.name == "success")
            && !self.plan.problems[0].has_target()
            && !self.history.trials.iter().any(tells)
    }

    /// The error for a search in which no candidate can win after this many `trials`.
    pub fn no_winner(&self, trials: usize) -> Error {
        let (name, trials, settings) = (&self.solver, plural(trials, "trial"), &self.plan.analysis);
        let wanted = match (&settings.front[..], settings.metrics.first()) {
            ([], Some(metric)) => format!("`{metric}`"),
            ([], None) => "any metric".to_owned(),
            _ => "every metric of `front`".to_owned(),
        };
        match &self.first_error {
            Some(error) if self.reported.is_empty() || !self.has_answer => Error::Failed(format!(
                "{name} has no result after {trials}, so none of its candidates wins; fix it, and \
                 use --retry-failed. The first crash said: {error}"
            )),
            _ if !self.has_answer => Error::Failed(format!(
                "{name} has pruned itself in each of {trials}, so none of its candidates wins; let \
                 some run to their end"
            )),
            _ => Error::Input(format!(
                "{}: {name} has no value of {wanted} after {trials}, so none of its candidates \
                 wins; raise its limit on time, or put a metric that it reports first in `metrics` \
                 of [analysis]. The trials are kept.",
                self.plan.source.name,
            )),
        }
    }
}
