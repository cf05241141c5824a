//! Puts the results of the parameter search on one scale, whatever their instance and seed. It
//! takes groups of comparable results, and gives each *candidate* (one configuration of a solver)
//! its scores, where lower is better, and an estimate of the noise. A result's `badness` is its
//! objective, signed so that lower is better, and is infinite if the trial has no result.
//!
//! By default a result counts by its rank in its group. The rank becomes a score much like the
//! normal scores of van der Waerden (1952), with the logit in place of the normal quantile. Units
//! of measurement and outliers then do not matter. Where means are compared, the values are
//! standardised instead. A rank among strong rivals is worth more than the same rank among weak
//! ones, so each group's scores are shifted and scaled to fit the current estimates of its
//! candidates.

use super::{ComparisonBasis, TrialObservation};
use crate::math::ln;
use crate::sorting::StableSort;

/// The weight of the ranks in which crashes and then a second measure, such as the effort, break
/// ties. The ranks by the objective alone have the rest.
const TIE_BREAK_SHARE: f64 = 0.3;

/// The share by which a group's scores are shifted towards the mean estimate of its candidates. The
/// estimates come from the scores in turn, so with a share of 1 they would confirm themselves.
const TRUST: f64 = 0.6;
/// The candidates with a number below this are taken as a sample of the whole space, since the
/// search ranges widely at first.
const FIRST_CANDIDATES: usize = 32;

/// The result of one trial, and the candidate that it ran.
#[derive(Clone, Copy)]
pub struct CandidateResult {
    pub candidate: usize,
    pub observation: TrialObservation,
}

/// Results that can be compared directly: those of one instance, or of one seed on one instance.
#[derive(Default)]
pub struct ComparableResults {
    /// The results from the best to the worst, followed by those added since `standardise` last
    /// ran.
    entries: Vec<CandidateResult>,
    /// The standardised score of each sorted entry. Their mean is 0.
    standard_scores: Vec<f64>,
    /// The variance of the results. It is computed only if means are compared.
    variance: f64,
}

impl ComparableResults {
    pub fn add(&mut self, entry: CandidateResult) {
        self.entries.push(entry);
    }

    /// Returns whether the results differ. If all are equal, they say nothing about their
    /// candidates.
    fn is_informative(&self) -> bool {
        let result = |entry: Option<&CandidateResult>| entry.map(|entry| entry.observation);
        result(self.entries.first()) != result(self.entries.last())
    }

    /// Sorts the entries and computes their standardised scores, if any entry is new.
    fn standardise(&mut self, basis: ComparisonBasis) {
        if self.standard_scores.len() == self.entries.len() {
            return;
        }
        self.entries.stable_sort_by(|a, b| {
            a.observation.partial_cmp(&b.observation).expect("no result is NaN")
        });
        if basis == ComparisonBasis::Ranks {
            let by_objective = rank_scores(&self.entries, |observation| observation.badness);
            let with_tie_breaks = rank_scores(&self.entries, |observation| observation);
            let blend = |(by_objective, with_tie_breaks)| {
                (1.0 - TIE_BREAK_SHARE) * by_objective + TIE_BREAK_SHARE * with_tie_breaks
            };
            self.standard_scores =
                by_objective.into_iter().zip(with_tie_breaks).map(blend).collect();
        } else {
            let values = penalised_values(&self.entries);
            self.variance = variance(&values);
            self.standard_scores = standardised(values);
        }
    }
}

/// Returns the factor on each group's scores. If means are compared, a seed on which the results
/// lie far apart weighs more than another seed on the same scale. With `Means` each instance has
/// its own scale, and with `AbsoluteMeans` all share one. Group `g` is on instance `g % instances`.
fn weights(groups: &[ComparableResults], instances: usize, basis: ComparisonBasis) -> Vec<f64> {
    let scale_count = match basis {
        ComparisonBasis::Ranks => return vec![1.0; groups.len()],
        ComparisonBasis::Means => instances.min(groups.len()),
        ComparisonBasis::AbsoluteMeans => 1,
    };
    let pooled_variance = |scale: usize| {
        let on_scale = || groups.iter().skip(scale).step_by(scale_count);
        let squares: f64 =
            on_scale().map(|group| group.variance * group.entries.len() as f64).sum();
        squares / on_scale().map(|group| group.entries.len() as f64).sum::<f64>()
    };
    let pooled_variances: Vec<f64> = (0..scale_count).map(pooled_variance).collect();
    let weight = |(index, group): (usize, &ComparableResults)| {
        (group.variance / pooled_variances[index % scale_count]).sqrt()
    };
    // A scale on which no results differ gives 0 / 0.
    groups
        .iter()
        .enumerate()
        .map(weight)
        .map(|weight| if weight.is_finite() { weight } else { 1.0 })
        .collect()
}

/// Returns a standardised score for the rank of each of the sorted `entries`. Entries with the same
/// `key` share the mean of their scores.
fn rank_scores<K: PartialEq>(
    entries: &[CandidateResult],
    key: impl Fn(TrialObservation) -> K,
) -> Vec<f64> {
    let count = entries.len() as f64;
    // The logit is close to a multiple of the normal quantile, with slightly longer tails, and is
    // much quicker to compute.
    let logit = |rank: usize| ln((rank as f64 + 1.0) / (count - rank as f64));
    let mut scores = standardised((0..entries.len()).map(logit).collect());
    let mut rest = &mut scores[..];
    for tie in entries.chunk_by(|a, b| key(a.observation) == key(b.observation)) {
        let shared = rest.split_off_mut(..tie.len()).expect("there is a score for each entry");
        shared.fill(mean(shared));
    }
    scores
}

/// Returns the values of the sorted `entries`, with a finite penalty for each missing result. The
/// penalty lies as far beyond the worst value as that lies beyond the best. If those are equal, it
/// lies beyond them by their magnitude, and by at least 1.
fn penalised_values(entries: &[CandidateResult]) -> Vec<f64> {
    let values = || entries.iter().map(|entry| entry.observation.badness);
    let finite = || values().filter(|value| value.is_finite());
    let (best, worst) = (finite().next().unwrap_or(0.0), finite().next_back().unwrap_or(0.0));
    let penalty = worst + if worst > best { worst - best } else { worst.abs().max(1.0) };
    values().map(|value| value.clamp(best, penalty)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn variance(values: &[f64]) -> f64 {
    let centre = mean(values);
    values.iter().map(|value| (value - centre) * (value - centre)).sum::<f64>()
        / values.len() as f64
}

fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let (centre, deviation) = (mean(&values), variance(&values).sqrt().max(f64::MIN_POSITIVE));
    values.iter_mut().for_each(|value| *value = (*value - centre) / deviation);
    values
}

/// The number, the sum and the sum of squares of one candidate's scores.
#[derive(Clone, Copy, Default)]
pub struct ScoreSums {
    pub count: f64,
    sum: f64,
    /// This serves only to estimate the noise. When `sum` is standardised, it is left as it was.
    squares: f64,
}

impl ScoreSums {
    pub fn mean(self) -> f64 {
        self.sum / self.count
    }
}

/// The scores of all candidates. Together they have a mean of 0 and a variance of 1.
pub struct CandidateScores {
    pub tallies: Vec<ScoreSums>,
    /// The variance between the trials of one candidate.
    pub noise: f64,
}

impl CandidateScores {
    /// The prior estimate of the noise.
    pub const PRIOR_NOISE: f64 = 0.4;
    /// The number of trials that the prior estimate counts as.
    const PRIOR_TRIALS: f64 = 1.0;
    /// The noise that results are given if they have none, which keeps the covariance matrix of the
    /// search's Gaussian process from being singular.
    const LEAST_NOISE: f64 = 1e-5;

    /// Scores all results in `groups`. `expected_scores` has the score that is expected of each
    /// candidate, and `noise` is the previous estimate of the noise.
    pub fn of(
        groups: &mut [ComparableResults],
        instances: usize,
        expected_scores: &[f64],
        noise: f64,
        basis: ComparisonBasis,
    ) -> Self {
        let mut tallies = vec![ScoreSums::default(); expected_scores.len()];
        let mut informative_groups = 0.0;
        groups.iter_mut().for_each(|group| group.standardise(basis));
        let weighted = groups.iter().zip(weights(groups, instances, basis));
        for (group, weight) in weighted.filter(|(group, _)| group.is_informative()) {
            let expected: Vec<f64> =
                group.entries.iter().map(|entry| expected_scores[entry.candidate]).collect();
            let count = expected.len() as f64;
            // The standard deviation that this group's scores should have, from the differences
            // between its candidates and from noise. Around the group's own mean, only `count - 1`
            // of `count` parts of the noise show.
            let spread = weight * (variance(&expected) + noise * (count - 1.0) / count).sqrt();
            let centre = TRUST * mean(&expected);
            for (entry, standard_score) in group.entries.iter().zip(&group.standard_scores) {
                let (tally, score) =
                    (&mut tallies[entry.candidate], centre + spread * standard_score);
                tally.count += 1.0;
                tally.sum += score;
                tally.squares += score * score;
            }
            informative_groups += 1.0;
        }
        // The scores are standardised over all groups, and each candidate's deviations from its own
        // mean are pooled to estimate the noise.
        let total = |part: fn(&ScoreSums) -> f64| tallies.iter().map(part).sum::<f64>();
        let count = total(|tally| tally.count).max(1.0);
        let centre = total(|tally| tally.sum) / count;
        let variance = (total(|tally| tally.squares) / count - centre * centre).max(1e-12);
        let (mut squares_within, mut degrees_of_freedom) = (0.0, 0.0);
        for tally in tallies.iter_mut().filter(|tally| tally.count > 0.0) {
            squares_within += (tally.squares - tally.sum * tally.mean()).max(0.0) / variance;
            degrees_of_freedom += tally.count - 1.0;
            tally.sum = (tally.sum - tally.count * centre) / variance.sqrt();
        }
        // Centring a group has used up one of its degrees of freedom, so the same share is taken
        // from those within the candidates.
        let degrees_of_freedom = (degrees_of_freedom * (1.0 - informative_groups / count)).max(0.0);
        let noise = (squares_within + Self::PRIOR_TRIALS * Self::PRIOR_NOISE)
            / (degrees_of_freedom + Self::PRIOR_TRIALS);
        Self { tallies, noise: noise.min(1.0) }
    }

    pub fn is_exact(&self) -> bool {
        self.noise <= Self::LEAST_NOISE
    }

    /// Scores results that have no noise, all in one `group`.
    /// Ranks would turn the optimum into a narrow spike as the candidates crowd around it.
    /// These scores are linear in the values near the best, and logarithmic far from it. Returns
    /// `None` if the median of the first candidates' results equals the best result, or there is
    /// none.
    pub fn exact(group: &mut ComparableResults, candidates: usize) -> Option<Self> {
        group.standardise(ComparisonBasis::Ranks);
        let finite = || group.entries.iter().filter(|entry| entry.observation.badness.is_finite());
        let badness = |entry: &CandidateResult| entry.observation.badness;
        let (best, worst) = (badness(finite().next()?), badness(finite().next_back()?));
        let sample: Vec<&CandidateResult> =
            finite().filter(|entry| entry.candidate < FIRST_CANDIDATES).collect();
        // The scores turn from linear to logarithmic halfway from the best result to the sample's
        // median. The entries are sorted, so the middle one is that median.
        let scale = (badness(sample.get(sample.len() / 2)?) - best) / 2.0;
        if !scale.is_normal() {
            return None;
        }
        let score =
            |entry: &CandidateResult| ln(1.0 + (badness(entry).clamp(best, worst) - best) / scale);
        let scores = standardised(group.entries.iter().map(score).collect());
        let mut tallies = vec![ScoreSums::default(); candidates];
        for (entry, score) in group.entries.iter().zip(scores) {
            tallies[entry.candidate] = ScoreSums { count: 1.0, sum: score, squares: score * score };
        }
        Some(Self { tallies, noise: Self::LEAST_NOISE })
    }
}
