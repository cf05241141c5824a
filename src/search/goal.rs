//! Estimates how good each candidate of the parameter search is on one *goal*, which is a metric to
//! optimise. A *candidate* is one configuration of a solver, and a *unit* is one seed on one
//! instance.
//!
//! `ranking` passes each trial's result to `add`. Before each round it calls `score`, which puts
//! the results on one scale where lower is better, and then `fit`, which fits a Gaussian process
//! (the *model*) to those scores.

use super::model::{Belief, GaussianProcess, Kernel, TrainingPoint};
use super::scores::{CandidateResult, CandidateScores, ComparableResults};
use super::{ComparisonBasis, Dimension, SearchCandidate, SearchTask, TrialObservation};
use crate::math::ln;

/// A model with few candidates is cheap to fit, and its kernel has the most to learn. So it is
/// fitted again this number of times divided by the number of its candidates, up to `MOST_REFITS`.
const REFIT_WORK: usize = 64;
const MOST_REFITS: usize = 3;

/// Whether a candidate's trials can differ from each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Variation {
    /// They can, by their seeds or their instances.
    Noisy,
    /// There is one instance, and seeds have had no effect.
    Exact,
}

pub struct GoalEstimates {
    /// The results on each unit.
    by_unit: Vec<ComparableResults>,
    /// The same results, grouped by instance.
    by_instance: Vec<ComparableResults>,
    instances: usize,
    basis: ComparisonBasis,
    kernel: Kernel,
    pub model: Option<GaussianProcess>,
    /// The share of the scores' variance that lies between the trials of one candidate.
    pub noise: f64,
    /// The estimate of each candidate's true score. It is `None` while no result tells the
    /// candidate from others.
    pub beliefs: Vec<Option<Belief>>,
}

impl GoalEstimates {
    pub fn new(dimensions: &[Dimension], instances: usize, basis: ComparisonBasis) -> Self {
        // With these prior weights, the weighted squared distance between two random candidates is
        // about 1 in any number of dimensions. Such a smooth start lets few trials show a trend.
        let ordered = ln(6.0 / dimensions.len() as f64);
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
            basis,
            kernel: Kernel::new(dimensions.iter().map(log_weight)),
            model: None,
            noise: CandidateScores::PRIOR_NOISE,
            beliefs: Vec::new(),
        }
    }

    pub fn add(&mut self, task: SearchTask, observation: TrialObservation) {
        // The units go through the instances in turn.
        let (SearchTask { candidate, unit }, instance) = (task, task.unit % self.instances);
        for (groups, number) in [(&mut self.by_unit, unit), (&mut self.by_instance, instance)] {
            groups.resize_with(groups.len().max(number + 1), ComparableResults::default);
            groups[number].add(CandidateResult { candidate, observation });
        }
    }

    /// Forgets the results, so that they can be added again with other values.
    pub fn clear(&mut self) {
        self.by_unit.clear();
        self.by_instance.clear();
    }

    /// Scores the results, and sets each candidate's estimate from its own scores alone.
    pub fn score(
        &mut self,
        candidates: &[SearchCandidate],
        variation: Variation,
    ) -> CandidateScores {
        self.beliefs.resize(candidates.len(), None);
        let exact = (variation == Variation::Exact)
            .then(|| CandidateScores::exact(&mut self.by_instance[0], candidates.len()));
        let scores = exact.flatten().unwrap_or_else(|| self.noisy_scores(candidates));
        self.noise = scores.noise;
        for (belief, tally) in self.beliefs.iter_mut().zip(&scores.tallies) {
            // The mean score is shrunk towards the overall mean of 0.
            let weight = tally.count + scores.noise;
            *belief = (tally.count > 0.0).then(|| Belief {
                mean: tally.mean() * tally.count / weight,
                deviation: (scores.noise / weight).sqrt(),
            });
        }
        scores
    }

    /// Scores the results by unit and by instance, and returns the scores with less noise.
    fn noisy_scores(&mut self, candidates: &[SearchCandidate]) -> CandidateScores {
        let expected = |(belief, candidate): (&Option<Belief>, &SearchCandidate)| {
            let predicted =
                || Some(self.model.as_ref()?.predict_mean(&candidate.point.as_ref()?.features));
            belief.map(|belief| belief.mean).or_else(predicted).unwrap_or(0.0)
        };
        let expected_scores: Vec<f64> = self.beliefs.iter().zip(candidates).map(expected).collect();
        // Grouping by unit cancels a seed's effect on all candidates, whereas grouping by instance
        // gives more results to rank.
        let [by_unit, by_instance] = [&mut self.by_unit, &mut self.by_instance].map(|groups| {
            CandidateScores::of(groups, self.instances, &expected_scores, self.noise, self.basis)
        });
        if by_unit.noise < by_instance.noise { by_unit } else { by_instance }
    }

    /// Fits the model to the `scores` of the `chosen` candidates, and takes their estimates from
    /// it unless the scores are exact. `doubts` has a further variance for each candidate.
    pub fn fit(
        &mut self,
        chosen: &[usize],
        candidates: &[SearchCandidate],
        scores: &CandidateScores,
        doubts: &[f64],
    ) {
        let training_point = |&candidate: &usize| {
            let tally = scores.tallies[candidate];
            let features = &candidates[candidate].point.as_ref()?.features;
            let variance = scores.noise / tally.count + doubts[candidate];
            let point = TrainingPoint { features, mean: tally.mean(), variance };
            (tally.count > 0.0).then_some((candidate, point))
        };
        let (modelled, points): (Vec<usize>, Vec<TrainingPoint<'_>>) =
            chosen.iter().filter_map(training_point).unzip();
        if points.len() < 2 {
            return;
        }
        for _ in 0..(REFIT_WORK / points.len()).min(MOST_REFITS) {
            GaussianProcess::fit(&mut self.kernel, &points);
        }
        let model = GaussianProcess::fit(&mut self.kernel, &points);
        if !scores.is_exact() {
            for (candidate, &belief) in modelled.into_iter().zip(&model.beliefs) {
                self.beliefs[candidate] = Some(belief);
            }
        }
        self.model = Some(model);
    }

    /// Returns the candidate's estimated score plus `deviations` standard deviations. A candidate
    /// without an estimate counts as average, since its results equal those of its rivals.
    pub fn bound(&self, candidate: usize, deviations: f64) -> f64 {
        let unknown = Belief { mean: 0.0, deviation: 1.0 };
        self.beliefs[candidate].unwrap_or(unknown).bound(deviations)
    }
}
