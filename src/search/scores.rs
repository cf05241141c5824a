//! Puts the results of the parameter search on one scale, whatever their instance and seed. It
//! takes groups of comparable results, and gives each *candidate* (one configuration of a solver)
//! its scores, where lower is better, and an estimate of the noise.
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

/// The weight of the ranks with ties broken. The ranks by the objective alone have the rest.
const TIE_BREAK_SHARE: f64 = 0.3;

/// The share by which a group's scores are shifted towards the mean estimate of its candidates. The
/// estimates come from the scores in turn, so with a share of 1 they would confirm themselves.
const TRUST: f64 = 0.6;
/// The number of first candidates that are taken as a sample of the whole space.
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
    standard: Vec<f64>,
    /// The variance of the results. It is computed only if means are compared.
    variance: f64,
}

impl ComparableResults {
    pub fn add(&mut self, entry: CandidateResult) {
        self.entries.push(entry);
    }

    pub fn entries(&self) -> &[CandidateResult] {
        &self.entries
    }

    /// Counts the different results among the sorted entries.
    pub fn distinct_results(&self) -> usize {
        self.entries[..self.standard.len()].chunk_by(|a, b| a.observation == b.observation).count()
    }

    /// Returns whether the results differ. If all are equal, they say nothing about their
    /// candidates.
    fn is_informative(&self) -> bool {
        let result = |entry: Option<&CandidateResult>| entry.map(|entry| entry.observation);
        result(self.entries.first()) != result(self.entries.last())
    }

    /// Sorts the entries and computes their standardised scores, if any entry is new.
    fn standardise(&mut self, basis: ComparisonBasis) {
        if self.standard.len() == self.entries.len() {
            return;
        }
        self.entries.stable_sort_by(|a, b| {
            a.observation.partial_cmp(&b.observation).expect("no result is NaN")
        });
        if basis == ComparisonBasis::Ranks {
            let tied = normal_scores(&self.entries, |observation| observation.badness);
            let broken = normal_scores(&self.entries, |observation| observation);
            let blend = |(tied, broken)| (1.0 - TIE_BREAK_SHARE) * tied + TIE_BREAK_SHARE * broken;
            self.standard = tied.into_iter().zip(broken).map(blend).collect();
        } else {
            let values = penalised_values(&self.entries);
            self.variance = variance(&values);
            self.standard = standardised(values);
        }
    }
}

/// Returns the factor on each group's scores. If means are compared, a seed on which the results
/// lie far apart weighs more than another seed on the same instance. Group `g` is on instance `g %
/// instances`.
fn weights(groups: &[ComparableResults], instances: usize, basis: ComparisonBasis) -> Vec<f64> {
    let scales = match basis {
        ComparisonBasis::Ranks => return vec![1.0; groups.len()],
        ComparisonBasis::Means => instances.min(groups.len()),
        ComparisonBasis::AbsoluteMeans => 1,
    };
    let usual = |first: usize| {
        let on_scale = || groups.iter().skip(first).step_by(scales);
        let squares: f64 =
            on_scale().map(|group| group.variance * group.entries.len() as f64).sum();
        squares / on_scale().map(|group| group.entries.len() as f64).sum::<f64>()
    };
    let usual: Vec<f64> = (0..scales).map(usual).collect();
    let weight = |(place, group): (usize, &ComparableResults)| {
        (group.variance / usual[place % scales]).sqrt()
    };
    groups
        .iter()
        .enumerate()
        .map(weight)
        .map(|weight| if weight.is_finite() { weight } else { 1.0 })
        .collect()
}

/// Returns a standardised score for the rank of each of the sorted `entries`. Entries with the same
/// `key` share the mean of their scores.
fn normal_scores<K: PartialEq>(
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
/// penalty lies as far beyond the worst value as that lies beyond the best.
fn penalised_values(entries: &[CandidateResult]) -> Vec<f64> {
    let values = || entries.iter().map(|entry| entry.observation.badness);
    let known = || values().filter(|value| value.is_finite());
    let (best, worst) = (known().next().unwrap_or(0.0), known().next_back().unwrap_or(0.0));
    let lost = worst + if worst > best { worst - best } else { worst.abs().max(1.0) };
    values().map(|value| value.clamp(best, lost)).collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn variance(values: &[f64]) -> f64 {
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
    pub const FIRST_NOISE: f64 = 0.4;
    /// The number of trials that the prior estimate counts as.
    const FIRST_WEIGHT: f64 = 2.0;
    /// The noise that exact results are given, which keeps the model's matrix from being singular.
    const LEAST_NOISE: f64 = 1e-5;

    /// Scores all results in `groups`. `levels` has the score that is expected of each candidate,
    /// and `noise` is the previous estimate of the noise.
    pub fn of(
        groups: &mut [ComparableResults],
        instances: usize,
        levels: &[f64],
        noise: f64,
        basis: ComparisonBasis,
    ) -> Self {
        let mut tallies = vec![ScoreSums::default(); levels.len()];
        let mut informative = 0.0;
        groups.iter_mut().for_each(|group| group.standardise(basis));
        let weighted = groups.iter().zip(weights(groups, instances, basis));
        for (group, weight) in weighted.filter(|(group, _)| group.is_informative()) {
            let rivals: Vec<f64> =
                group.entries.iter().map(|entry| levels[entry.candidate]).collect();
            let count = rivals.len() as f64;
            let spread = weight * (variance(&rivals) + noise * (count - 1.0) / count).sqrt();
            let centre = TRUST * mean(&rivals);
            for (entry, standard) in group.entries.iter().zip(&group.standard) {
                let (tally, score) = (&mut tallies[entry.candidate], centre + spread * standard);
                tally.count += 1.0;
                tally.sum += score;
                tally.squares += score * score;
            }
            informative += 1.0;
        }
        let total = |part: fn(&ScoreSums) -> f64| tallies.iter().map(part).sum::<f64>();
        let count = total(|tally| tally.count).max(1.0);
        let centre = total(|tally| tally.sum) / count;
        let variance = (total(|tally| tally.squares) / count - centre * centre).max(1e-12);
        let (mut within, mut freedom) = (0.0, 0.0);
        for tally in tallies.iter_mut().filter(|tally| tally.count > 0.0) {
            within += (tally.squares - tally.sum * tally.mean()).max(0.0) / variance;
            freedom += tally.count - 1.0;
            tally.sum = (tally.sum - tally.count * centre) / variance.sqrt();
        }
        // Centring each group has used up some degrees of freedom.
        let freedom = (freedom * (1.0 - informative / count)).max(0.0);
        let noise =
            (within + Self::FIRST_WEIGHT * Self::FIRST_NOISE) / (freedom + Self::FIRST_WEIGHT);
        Self { tallies, noise: noise.min(1.0) }
    }

    /// Scores results that have no noise, all in one `group` that [`CandidateScores::of`] has
    /// sorted. Ranks would turn the optimum into a narrow spike as the candidates crowd around it.
    /// These scores are linear in the values near the best, and logarithmic far from it. Returns
    /// `None` if the median of the first candidates' results equals the best result, or there is
    /// none.
    pub fn exact(group: &ComparableResults, candidates: usize) -> Option<Self> {
        let known = || group.entries.iter().filter(|entry| entry.observation.badness.is_finite());
        let badness = |entry: &CandidateResult| entry.observation.badness;
        let (best, worst) = (badness(known().next()?), badness(known().next_back()?));
        let first: Vec<&CandidateResult> =
            known().filter(|entry| entry.candidate < FIRST_CANDIDATES).collect();
        let scale = (badness(first.get(first.len() / 2)?) - best) / 2.0;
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
