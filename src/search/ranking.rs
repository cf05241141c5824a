//! Ranks the candidates of the parameter search by their results so far. A *candidate* is one
//! configuration of a solver, a *unit* is one seed on one instance, and a *goal* is a metric to
//! optimise.
//!
//! The search passes each trial's result to `add`, calls `update` before each round, and reads the
//! order from `contenders`. An update has each goal estimated with a Gaussian process (its
//! *model*), and estimates each candidate's risk of crashing.

use std::collections::HashSet;

use super::curves::CompleteCurves;
use super::goal::{GoalEstimates, Variation};
use super::hypervolume::spread_over_front;
use super::model::GaussianProcess;
use super::scores::{CandidateScores, variance};
use super::seeds::SeedEffect;
use super::{ComparisonBasis, Dimension, SearchCandidate, SearchResult, SearchTask};
use crate::sorting::StableSort;

/// The most candidates in the model, whose cost grows with the cube of their number. It takes the
/// `LATEST` newest, as many of the best, and an even sample of the others, which marks the bad
/// regions.
const MOST_MODELLED: usize = 128;
const LATEST: usize = 38;
/// The most winners of a search with several goals. They must all be among the model's best.
pub const LARGEST_FRONT: usize = 30;
const _: () = assert!(LARGEST_FRONT <= LATEST);
/// A candidate cannot win if its share of crashed trials exceeds the safest candidate's by more
/// than this.
const TOLERATED_RISK: f64 = 0.05;
/// With fewer trials than this, a candidate's risk of crashing is pooled with that of its nearest
/// neighbours. The limit is lower while the search has run few trials.
const TRIALS_TO_TRUST: usize = 40;
/// The variance of a pruned trial's guessed score. It is as large as that of all scores, since a
/// model that trusts such guesses avoids the regions where trainings start slowly and end well.
const PRUNED_VARIANCE: f64 = 1.0;

pub struct CandidateRanking {
    dimensions: Vec<Dimension>,
    instances: usize,
    /// It is empty until the first result has come.
    pub goals: Vec<GoalEstimates>,
    results: Vec<(SearchTask, SearchResult)>,
    pub seeds: SeedEffect,
    pub curves: CompleteCurves,
    /// Whether results were taken to be exact in the last update.
    variation: Variation,
    /// How many of `results` the last update has seen.
    updated_with: usize,
    /// The statistics of each candidate, as of the last update.
    stats: Vec<CandidateStats>,
}

#[derive(Clone, Copy, Default)]
struct CandidateStats {
    /// Whether the model had no room for the candidate, so that its estimate ignores its
    /// neighbours.
    is_left_out: bool,
    trials: usize,
    crashes: usize,
    pruned: usize,
    /// The share of trials that crash, pooled with the neighbours' while the candidate has few
    /// trials.
    risk: f64,
}

impl CandidateStats {
    fn has_complete_trial(self) -> bool {
        self.crashes + self.pruned < self.trials
    }

    /// Returns the variance that the guessed results of pruned trials add to the mean score.
    fn doubt(self) -> f64 {
        PRUNED_VARIANCE * self.pruned as f64 / (self.trials * self.trials).max(1) as f64
    }

    fn crash_share(self) -> f64 {
        self.crashes as f64 / self.trials.max(1) as f64
    }
}

impl CandidateRanking {
    pub fn new(dimensions: &[Dimension], instances: usize) -> Self {
        Self {
            dimensions: dimensions.to_vec(),
            instances,
            goals: Vec::new(),
            results: Vec::new(),
            seeds: SeedEffect::default(),
            curves: CompleteCurves::default(),
            variation: Variation::Noisy,
            updated_with: 0,
            stats: Vec::new(),
        }
    }

    /// Adds the result of a trial. `bases` says for each goal how its results are compared.
    pub fn add(&mut self, task: SearchTask, result: SearchResult, bases: &[ComparisonBasis]) {
        if self.goals.is_empty() {
            let goal = |&basis| GoalEstimates::new(&self.dimensions, self.instances, basis);
            self.goals = bases.iter().map(goal).collect();
        }
        let instance = task.unit % self.instances;
        if !result.is_pruned {
            self.seeds.add(task.candidate, instance, &result.observations);
            self.curves.add(instance, result.observations[0].badness, &result.curve);
        }
        self.results.push((task, result));
    }

    /// Returns the largest share of a goal's variance that lies between the trials of a candidate.
    pub fn noise(&self) -> f64 {
        let noises = self.goals.iter().map(|goal| goal.noise);
        noises.reduce(f64::max).unwrap_or(CandidateScores::PRIOR_NOISE)
    }

    /// Returns the largest share that noise has of a goal's variance among `candidates`. Noise
    /// that is tiny beside the worst results can still hide which of the best is better.
    pub fn noise_among(&self, candidates: &[usize]) -> f64 {
        let share = |goal: &GoalEstimates| {
            let means = Vec::from_iter(candidates.iter().map(|&one| goal.bound(one, 0.0)));
            goal.noise / (goal.noise + variance(&means))
        };
        self.goals.iter().map(share).fold(0.0, f64::max)
    }

    /// Returns the models of the goals that have one. A goal has none while its results all tie.
    pub fn modelled_goals(&self) -> impl Iterator<Item = (&GoalEstimates, &GaussianProcess)> {
        self.goals.iter().filter_map(|goal| Some((goal, goal.model.as_ref()?)))
    }

    /// Recomputes the scores, the models and the risks if there are new results. `most_units` is
    /// the most units that a candidate can have.
    pub fn update(&mut self, candidates: &[SearchCandidate], most_units: usize) {
        if self.updated_with == self.results.len() {
            return;
        }
        self.pass_results_to_goals();
        let is_exact = most_units == 1 || self.instances == 1 && self.seeds.is_unseen();
        self.variation = if is_exact { Variation::Exact } else { Variation::Noisy };
        let scores: Vec<CandidateScores> =
            self.goals.iter_mut().map(|goal| goal.score(candidates, self.variation)).collect();
        self.count_trials(candidates.len());
        let is_scored = |&index: &usize| {
            candidates[index].point.is_some()
                && self.goals.iter().any(|goal| goal.beliefs[index].is_some())
        };
        let scored: Vec<usize> = (0..candidates.len()).filter(is_scored).collect();
        scored.iter().for_each(|&index| self.stats[index].is_left_out = true);
        let chosen = self.select_for_model(scored);
        chosen.iter().for_each(|&index| self.stats[index].is_left_out = false);
        let doubts: Vec<f64> = self.stats.iter().map(|stats| stats.doubt()).collect();
        for (goal, scores) in self.goals.iter_mut().zip(&scores) {
            goal.fit(&chosen, candidates, scores, &doubts);
        }
        // If seeds have no effect, a candidate cannot have escaped a crash by luck, so `risk` stays
        // 0.
        if most_units > self.instances && self.stats.iter().any(|stats| stats.crashes > 0) {
            for candidate in 0..candidates.len() {
                self.stats[candidate].risk = self.risk(candidate, candidates);
            }
        }
    }

    /// A pruned trial counts with the result that its curve suggests. That changes with each
    /// complete trial, so all results are then passed again.
    fn pass_results_to_goals(&mut self) {
        if self.results.iter().any(|(_, result)| result.is_pruned) {
            self.goals.iter_mut().for_each(GoalEstimates::clear);
            self.updated_with = 0;
        }
        let mut estimate = self.curves.estimator();
        for (task, result) in &self.results[self.updated_with..] {
            for (goal, mut observation) in self.goals.iter_mut().zip(result.observations.clone()) {
                if result.is_pruned {
                    observation.badness = estimate(task.unit % self.instances, &result.curve);
                }
                goal.add(*task, observation);
            }
        }
        self.updated_with = self.results.len();
    }

    fn count_trials(&mut self, candidates: usize) {
        self.stats = vec![CandidateStats::default(); candidates];
        // A unit on which every candidate has crashed counts against none of them.
        let survivors = self.results.iter().filter(|(_, result)| !result.has_crashed());
        let units_with_survivor: HashSet<usize> = survivors.map(|(task, _)| task.unit).collect();
        for (task, result) in &self.results {
            let stats = &mut self.stats[task.candidate];
            if units_with_survivor.contains(&task.unit) {
                stats.trials += 1;
                stats.pruned += usize::from(result.is_pruned);
                stats.crashes += usize::from(result.has_crashed());
            }
        }
    }

    /// Estimates the candidate's share of crashes, from its trials and, if those are few, from the
    /// trials of its nearest neighbours.
    fn risk(&self, candidate: usize, candidates: &[SearchCandidate]) -> f64 {
        let mut pooled = self.stats[candidate];
        let (Some((_, model)), Some(point), false) =
            (self.modelled_goals().next(), &candidates[candidate].point, pooled.is_left_out)
        else {
            return pooled.crash_share();
        };
        let distance = |(other, rival): (usize, &SearchCandidate)| {
            let features = &rival.point.as_ref().filter(|_| other != candidate)?.features;
            Some((model.distance(&point.features, features), self.stats[other]))
        };
        let mut others: Vec<(f64, CandidateStats)> =
            candidates.iter().enumerate().filter_map(distance).collect();
        others.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        // Early in the search, `TRIALS_TO_TRUST` trials would reach across the whole space. So an
        // eighth of the other candidates' trials is enough.
        let enough = TRIALS_TO_TRUST
            .min(others.iter().map(|neighbour| neighbour.1.trials).sum::<usize>() / 8);
        for (_, other) in others {
            if pooled.trials >= enough {
                break;
            }
            pooled.trials += other.trials;
            pooled.crashes += other.crashes;
        }
        pooled.crash_share()
    }

    /// Selects the candidates for the models from `all`, which lists them from the oldest to the
    /// newest.
    fn select_for_model(&self, mut all: Vec<usize>) -> Vec<usize> {
        if all.len() <= MOST_MODELLED {
            return all;
        }
        let mut chosen = all.split_off(all.len() - LATEST);
        // The best are judged by a pessimistic bound, which favours those with many trials.
        self.sort(&mut all, 1.0);
        chosen.extend(all.drain(..LATEST));
        let room = MOST_MODELLED - chosen.len();
        chosen.extend((0..room).map(|step| all[step * all.len() / room]));
        chosen
    }

    /// Returns the candidate's estimated score on each goal, plus `deviations` standard deviations.
    fn bounds(&self, candidate: usize, deviations: f64) -> Vec<f64> {
        self.goals.iter().map(|goal| goal.bound(candidate, deviations)).collect()
    }

    /// Sorts `all` by their bounds, the best first. With several goals, the front comes first, in
    /// an order of which every start is spread over it. Returns the length of that front.
    pub fn sort(&self, all: &mut Vec<usize>, deviations: f64) -> usize {
        let sum = |candidate| -> f64 {
            self.goals.iter().map(|goal| goal.bound(candidate, deviations)).sum()
        };
        all.stable_sort_by(|&a, &b| sum(a).total_cmp(&sum(b)));
        if self.goals.len() < 2 {
            return all.len().min(1);
        }
        let bounds = Vec::from_iter(all.iter().map(|&index| self.bounds(index, deviations)));
        let front = Vec::from_iter(spread_over_front(&bounds, LATEST).iter().map(|&at| all[at]));
        all.retain(|candidate| !front.contains(candidate));
        all.splice(0..0, front.iter().copied());
        front.len()
    }

    /// Moves to the start of `order` the first candidate that has at least half as many trials as
    /// any of the first `rivals`. So a new candidate cannot win before it has been raced, however
    /// sure the model is of it. Nothing moves if results are exact, or there are several goals.
    pub fn put_tested_first(&self, order: &mut [usize], rivals: usize) {
        if self.goals.len() > 1 || self.variation == Variation::Exact {
            return;
        }
        let trials = |&candidate: &usize| self.stats[candidate].trials;
        let most = order.iter().take(rivals).map(trials).max().unwrap_or(0);
        if let Some(tested) = order.iter().position(|candidate| 2 * trials(candidate) >= most) {
            order[..=tested].rotate_right(1);
        }
    }

    /// Returns the candidates that can win, in no order of merit: those that have a complete trial,
    /// and crash little more often than the safest.
    pub fn contenders(&self) -> Vec<usize> {
        let has_result = |index: &usize| self.stats[*index].has_complete_trial();
        let mut all: Vec<usize> = (0..self.stats.len()).filter(has_result).collect();
        let mut keep_safest = |risk: fn(CandidateStats) -> f64| {
            let least = all.iter().map(|&index| risk(self.stats[index])).fold(1.0, f64::min);
            all.retain(|&index| risk(self.stats[index]) <= least + TOLERATED_RISK);
        };
        keep_safest(CandidateStats::crash_share);
        // A candidate that the model has left out is treated like one that always crashes.
        keep_safest(|stats| if stats.is_left_out { 1.0 } else { stats.risk });
        all
    }
}
