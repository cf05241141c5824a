//! Ranks the candidates of the parameter search by their results so far. A *candidate* is one
//! configuration of a solver, and a *unit* is one seed on one instance.
//!
//! The search passes each trial's result to `add`, calls `update` before each round, and reads the
//! order from `contenders`. An update turns the results into scores, where lower is better, fits a
//! Gaussian process (the *model*) to them, and estimates each candidate's risk of crashing.

use std::collections::HashMap;

use super::model::{Belief, GaussianProcess, Kernel, TrainingPoint};
use super::scores::{CandidateResult, CandidateScores, ComparableResults};
use super::{ComparisonBasis, Dimension, SearchCandidate, SearchTask, TrialObservation};
use crate::math::ln;
use crate::sorting::StableSort;

/// The most candidates in the model, whose cost grows with the cube of their number. It takes the
/// `LATEST` newest, as many of the best, and an even sample of the others, which marks the bad
/// regions.
const MOST_MODELLED: usize = 128;
const LATEST: usize = 38;
/// A candidate cannot win if its share of crashed trials exceeds the safest candidate's by more
/// than this.
const TOLERATED_RISK: f64 = 0.05;
/// With fewer trials than this, a candidate's risk of crashing is pooled with that of its nearest
/// neighbours. The limit is lower while the search has run few trials.
const TRIALS_TO_TRUST: usize = 40;
/// Seeds are taken to have no effect once this many repeats have given the very same result, none
/// has given another, and some instance has this many different results.
const PROOF_OF_NO_NOISE: usize = 12;

pub struct CandidateRanking {
    /// The results on each unit.
    by_unit: Vec<ComparableResults>,
    /// The same results, grouped by instance.
    by_instance: Vec<ComparableResults>,
    instances: usize,
    basis: ComparisonBasis,
    seeds: Seeds,
    /// Whether no result has been added since the last update.
    is_current: bool,
    kernel: Kernel,
    model: Option<GaussianProcess>,
    /// The latest estimate of the noise, as `noise()` returns it.
    noise: f64,
    /// The statistics of each candidate, as of the last update.
    stats: Vec<CandidateStats>,
}

/// Whether seeds have made a difference.
enum Seeds {
    Matter,
    NotSoFar {
        /// The result of each pair of a candidate and an instance.
        results: HashMap<(usize, usize), TrialObservation>,
        /// How often another seed has repeated a finite result.
        repeats: usize,
    },
}

#[derive(Clone, Copy, Default)]
struct CandidateStats {
    /// The estimate of the candidate's true score. It is `None` while no result tells the candidate
    /// from others.
    belief: Option<Belief>,
    /// Whether the model had no room for the candidate, so that `belief` ignores its neighbours.
    is_left_out: bool,
    trials: usize,
    crashes: usize,
    /// The share of trials that crash, pooled with the neighbours' while the candidate has few
    /// trials.
    risk: f64,
}

impl CandidateStats {
    fn crash_share(self) -> f64 {
        self.crashes as f64 / self.trials.max(1) as f64
    }
}

impl CandidateRanking {
    pub fn new(dimensions: &[Dimension], instances: usize) -> Self {
        // With these prior weights, the weighted squared distance between two random candidates is
        // about 2 in any number of dimensions.
        let ordered = ln(12.0 / dimensions.len() as f64);
        let log_weight = |dimension: &Dimension| match dimension {
            Dimension::Ordered(_) => ordered,
            // Different choices have a squared distance of 1, whereas random ordered values have
            // one of 1/6 on average. So a choice starts with a smaller weight.
            Dimension::Choice(_) => ordered - 2.0,
        };
        Self {
            by_unit: Vec::new(),
            by_instance: Vec::new(),
            instances,
            basis: ComparisonBasis::Ranks,
            seeds: Seeds::NotSoFar { results: HashMap::new(), repeats: 0 },
            is_current: true,
            kernel: Kernel::new(dimensions.iter().map(log_weight)),
            model: None,
            noise: CandidateScores::PRIOR_NOISE,
            stats: Vec::new(),
        }
    }

    pub fn add(&mut self, task: SearchTask, observation: TrialObservation, basis: ComparisonBasis) {
        // The units go through the instances in turn.
        let (SearchTask { candidate, unit }, instance) = (task, task.unit % self.instances);
        for (groups, number) in [(&mut self.by_unit, unit), (&mut self.by_instance, instance)] {
            groups.resize_with(groups.len().max(number + 1), ComparableResults::default);
            groups[number].add(CandidateResult { candidate, observation });
        }
        if let Seeds::NotSoFar { results, repeats } = &mut self.seeds {
            match results.insert((candidate, instance), observation) {
                Some(earlier) if earlier != observation => self.seeds = Seeds::Matter,
                Some(_) => *repeats += usize::from(observation.badness.is_finite()),
                None => {}
            }
        }
        (self.basis, self.is_current) = (basis, false);
    }

    /// Returns the share of the scores' variance that lies between the trials of one candidate.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// Returns whether the results show that the seed has no effect.
    pub fn seeds_have_no_effect(&self) -> bool {
        // Where results take few values, as successes do, repeats agree by chance.
        let is_varied = |group: &ComparableResults| group.distinct_results() >= PROOF_OF_NO_NOISE;
        matches!(self.seeds, Seeds::NotSoFar { repeats: PROOF_OF_NO_NOISE.., .. })
            && self.by_instance.iter().any(is_varied)
    }

    pub fn model(&self) -> Option<&GaussianProcess> {
        self.model.as_ref()
    }

    /// Recomputes the scores, the model and the risks if there are new results. `most_units` is the
    /// most units that a candidate can have.
    pub fn update(&mut self, candidates: &[SearchCandidate], most_units: usize) {
        if std::mem::replace(&mut self.is_current, true) {
            return;
        }
        self.stats.resize(candidates.len(), CandidateStats::default());
        let scores = self.scores(candidates, most_units);
        self.noise = scores.noise;
        for (stats, tally) in self.stats.iter_mut().zip(&scores.tallies) {
            // Without the model, the estimate is the candidate's mean score, shrunk towards the
            // overall mean of 0.
            let weight = tally.count + scores.noise;
            let belief = (tally.count > 0.0).then(|| Belief {
                mean: tally.mean() * tally.count / weight,
                deviation: (scores.noise / weight).sqrt(),
            });
            *stats = CandidateStats { belief, ..CandidateStats::default() };
        }
        self.fit_model(candidates, &scores);
        // A unit on which every candidate has crashed counts against none of them.
        let has_survivor =
            |group: &&ComparableResults| group.entries().iter().any(|e| !e.observation.has_crashed);
        for entry in self.by_unit.iter().filter(has_survivor).flat_map(ComparableResults::entries) {
            let stats = &mut self.stats[entry.candidate];
            stats.trials += 1;
            stats.crashes += usize::from(entry.observation.has_crashed);
        }
        // If seeds have no effect, a candidate cannot have escaped a crash by luck, so `risk` stays
        // 0.
        if !self.seeds_have_no_effect() && self.stats.iter().any(|stats| stats.crashes > 0) {
            for candidate in 0..candidates.len() {
                self.stats[candidate].risk = self.risk(candidate, candidates);
            }
        }
    }

    /// Estimates the candidate's share of crashes, from its trials and, if those are few, from the
    /// trials of its nearest neighbours.
    fn risk(&self, candidate: usize, candidates: &[SearchCandidate]) -> f64 {
        let mut pooled = self.stats[candidate];
        let (Some(model), Some(point), false) =
            (&self.model, &candidates[candidate].point, pooled.is_left_out)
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

    /// Scores the results by unit and by instance, and returns the scores with less noise. With
    /// only one unit there is no noise, and the values themselves are used if possible. Otherwise
    /// `basis` says whether ranks or means count.
    fn scores(&mut self, candidates: &[SearchCandidate], most_units: usize) -> CandidateScores {
        let expected = |(stats, candidate): (&CandidateStats, &SearchCandidate)| {
            let predicted =
                || Some(self.model.as_ref()?.predict(&candidate.point.as_ref()?.features));
            stats.belief.or_else(predicted).map_or(0.0, |belief| belief.mean)
        };
        let expected_scores: Vec<f64> = self.stats.iter().zip(candidates).map(expected).collect();
        // Grouping by unit cancels a seed's effect on all candidates, whereas grouping by instance
        // gives more results to rank.
        let [by_unit, by_instance] = [&mut self.by_unit, &mut self.by_instance].map(|groups| {
            CandidateScores::of(groups, self.instances, &expected_scores, self.noise, self.basis)
        });
        let ranked = if by_unit.noise < by_instance.noise { by_unit } else { by_instance };
        let exact = (most_units == 1)
            .then(|| CandidateScores::exact(&self.by_instance[0], candidates.len()));
        exact.flatten().unwrap_or(ranked)
    }

    /// Fits the model to `scores`, and takes from it the estimates of the candidates that it
    /// includes.
    fn fit_model(&mut self, candidates: &[SearchCandidate], scores: &CandidateScores) {
        let training_point = |candidate: usize| {
            let tally = scores.tallies[candidate];
            let features = &candidates[candidate].point.as_ref()?.features;
            let variance = scores.noise / tally.count;
            (tally.count > 0.0).then(|| TrainingPoint { features, mean: tally.mean(), variance })
        };
        let scored: Vec<usize> =
            (0..candidates.len()).filter(|&index| training_point(index).is_some()).collect();
        if scored.len() < 2 {
            return;
        }
        // The flag is cleared below for each candidate that the model includes.
        scored.iter().for_each(|&index| self.stats[index].is_left_out = true);
        let chosen = self.select_for_model(scored);
        let points: Vec<TrainingPoint<'_>> =
            chosen.iter().filter_map(|&index| training_point(index)).collect();
        // A small model is cheap to fit, and its kernel has the most to learn, so it gets extra
        // steps.
        for _ in 0..(MOST_MODELLED / 2 / points.len()).min(3) {
            GaussianProcess::fit(&mut self.kernel, &points);
        }
        let model = GaussianProcess::fit(&mut self.kernel, &points);
        for (&candidate, &belief) in chosen.iter().zip(&model.beliefs) {
            self.stats[candidate] =
                CandidateStats { belief: Some(belief), ..CandidateStats::default() };
        }
        self.model = Some(model);
    }

    /// Selects the candidates for the model from `all`, which lists them from the oldest to the
    /// newest.
    fn select_for_model(&self, mut all: Vec<usize>) -> Vec<usize> {
        if all.len() <= MOST_MODELLED {
            return all;
        }
        let mut chosen = all.split_off(all.len() - LATEST);
        // The best are judged by a pessimistic bound, which favours those with many trials.
        all.stable_sort_by(|&a, &b| self.bound(a, 1.0).total_cmp(&self.bound(b, 1.0)));
        chosen.extend(all.drain(..LATEST));
        let room = MOST_MODELLED - chosen.len();
        chosen.extend((0..room).map(|step| all[step * all.len() / room]));
        chosen
    }

    /// Returns the candidate's estimated score plus `deviations` standard deviations. A candidate
    /// without an estimate gets the worst value.
    fn bound(&self, candidate: usize, deviations: f64) -> f64 {
        self.stats[candidate].belief.map_or(f64::MAX, |belief| belief.bound(deviations))
    }

    /// Returns the candidates that can win, the best first: those that have a trial without a
    /// crash, and crash little more often than the safest. They are ordered by the bound that lies
    /// `deviations` standard deviations above the estimated score.
    pub fn contenders(&self, deviations: f64) -> Vec<usize> {
        let has_result = |index: &usize| self.stats[*index].crashes < self.stats[*index].trials;
        let mut all: Vec<usize> = (0..self.stats.len()).filter(has_result).collect();
        let mut keep_safest = |risk: fn(CandidateStats) -> f64| {
            let least = all.iter().map(|&index| risk(self.stats[index])).fold(1.0, f64::min);
            all.retain(|&index| risk(self.stats[index]) <= least + TOLERATED_RISK);
        };
        keep_safest(CandidateStats::crash_share);
        // A candidate that the model has left out is treated like one that always crashes.
        keep_safest(|stats| if stats.is_left_out { 1.0 } else { stats.risk });
        all.stable_sort_by(|&a, &b| {
            self.bound(a, deviations).total_cmp(&self.bound(b, deviations))
        });
        all
    }
}
