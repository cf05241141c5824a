//! Puts the results of all instances and seeds on one scale.
//!
//! A result counts by its rank among those that compare with it, as a normal score (van der Waerden,
//! 1952). No unit of measurement and no outlier then matters. A rank among strong rivals is worth
//! more than the same rank among weak ones, so each group's scores are shifted and stretched to fit
//! what is believed about its candidates.

use super::{Observation, Outlook};
use crate::math::ln;
use crate::sorting::StableSort;

/// The part of a score that comes from the order with ties broken.
const TIE_BREAK_SHARE: f64 = 0.3;

/// How far a group follows the beliefs about its candidates. Those come from the scores in turn,
/// and would confirm themselves if it followed all the way.
const TRUST: f64 = 0.6;
/// So many first candidates are spread over the whole space.
const FIRST_CANDIDATES: usize = 32;

/// A finished trial.
#[derive(Clone, Copy)]
pub struct Entry {
    pub candidate: usize,
    pub observation: Observation,
}

/// Results that compare with each other.
#[derive(Default)]
pub struct Group {
    /// From the best to the worst, but for those that have no standard score yet.
    entries: Vec<Entry>,
    /// One for each entry, with a mean of 0.
    standard: Vec<f64>,
    /// Where means count: that of the results.
    variance: f64,
}

impl Group {
    pub fn add(&mut self, entry: Entry) {
        self.entries.push(entry);
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Among those that are sorted.
    pub fn distinct_results(&self) -> usize {
        self.entries[..self.standard.len()].chunk_by(|a, b| a.observation == b.observation).count()
    }

    /// Results that are all alike say nothing about their candidates.
    fn is_telling(&self) -> bool {
        let result = |entry: Option<&Entry>| entry.map(|own| own.observation);
        result(self.entries.first()) != result(self.entries.last())
    }

    fn standardise(&mut self, outlook: Outlook) {
        if self.standard.len() == self.entries.len() {
            return;
        }
        self.entries.stable_sort_by(|a, b| {
            a.observation.partial_cmp(&b.observation).expect("no result is NaN")
        });
        if outlook == Outlook::Ranks {
            let tied = normal_scores(&self.entries, |own| own.badness);
            let broken = normal_scores(&self.entries, |own| own);
            let blend = |(tied, broken)| (1.0 - TIE_BREAK_SHARE) * tied + TIE_BREAK_SHARE * broken;
            self.standard = tied.into_iter().zip(broken).map(blend).collect();
        } else {
            let values = charged_values(&self.entries);
            self.variance = variance(&values);
            self.standard = standardised(values);
        }
    }
}

/// Where means count, a seed on which the results lie far apart counts more than another on the same
/// instance. This gives the factor of each of `groups`, which take turns among `instances`.
fn weights(groups: &[Group], instances: usize, outlook: Outlook) -> Vec<f64> {
    let scales = match outlook {
        Outlook::Ranks => return vec![1.0; groups.len()],
        Outlook::Means => instances.min(groups.len()),
        Outlook::AbsoluteMeans => 1,
    };
    let usual = |first: usize| {
        let own = || groups.iter().skip(first).step_by(scales);
        let squares: f64 = own().map(|group| group.variance * group.entries.len() as f64).sum();
        squares / own().map(|group| group.entries.len() as f64).sum::<f64>()
    };
    let usual: Vec<f64> = (0..scales).map(usual).collect();
    let weight = |(place, group): (usize, &Group)| (group.variance / usual[place % scales]).sqrt();
    groups
        .iter()
        .enumerate()
        .map(weight)
        .map(|own| if own.is_finite() { own } else { 1.0 })
        .collect()
}

/// Entries with the same `key` share the mean of their scores.
fn normal_scores<K: PartialEq>(entries: &[Entry], key: impl Fn(Observation) -> K) -> Vec<f64> {
    let count = entries.len() as f64;
    // The logit is the normal quantile but for slightly longer tails, and much quicker.
    let logit = |rank: usize| ln((rank as f64 + 1.0) / (count - rank as f64));
    let mut scores = standardised((0..entries.len()).map(logit).collect());
    let mut rest = &mut scores[..];
    for tie in entries.chunk_by(|a, b| key(a.observation) == key(b.observation)) {
        let own = rest.split_off_mut(..tie.len()).expect("there is a score for each entry");
        own.fill(mean(own));
    }
    scores
}

/// A lost result lies as far beyond the worst as that lies beyond the best.
fn charged_values(entries: &[Entry]) -> Vec<f64> {
    let values = || entries.iter().map(|own| own.observation.badness);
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

/// The scores of one candidate.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: f64,
    sum: f64,
    squares: f64,
}

impl Tally {
    pub fn mean(self) -> f64 {
        self.sum / self.count
    }
}

/// The scores of all candidates. Together they have a mean of 0 and a variance of 1.
pub struct Scores {
    pub tallies: Vec<Tally>,
    /// The variance between the trials of one candidate.
    pub noise: f64,
}

impl Scores {
    /// The noise that is assumed at first, and the number of trials for which that counts.
    pub const FIRST_NOISE: f64 = 0.4;
    const FIRST_WEIGHT: f64 = 2.0;
    /// Keeps the model's matrix from being singular.
    const LEAST_NOISE: f64 = 1e-5;

    /// `levels` has the score that is expected of each candidate, and `noise` is the last estimate.
    pub fn of(
        groups: &mut [Group],
        instances: usize,
        levels: &[f64],
        noise: f64,
        outlook: Outlook,
    ) -> Self {
        let mut tallies = vec![Tally::default(); levels.len()];
        let mut telling = 0.0;
        groups.iter_mut().for_each(|group| group.standardise(outlook));
        let weighted = groups.iter().zip(weights(groups, instances, outlook));
        for (group, weight) in weighted.filter(|own| own.0.is_telling()) {
            let rivals: Vec<f64> = group.entries.iter().map(|own| levels[own.candidate]).collect();
            let count = rivals.len() as f64;
            let spread = weight * (variance(&rivals) + noise * (count - 1.0) / count).sqrt();
            let centre = TRUST * mean(&rivals);
            for (entry, standard) in group.entries.iter().zip(&group.standard) {
                let (tally, score) = (&mut tallies[entry.candidate], centre + spread * standard);
                tally.count += 1.0;
                tally.sum += score;
                tally.squares += score * score;
            }
            telling += 1.0;
        }
        let total = |part: fn(&Tally) -> f64| tallies.iter().map(part).sum::<f64>();
        let count = total(|own| own.count).max(1.0);
        let centre = total(|own| own.sum) / count;
        let variance = (total(|own| own.squares) / count - centre * centre).max(1e-12);
        let (mut within, mut freedom) = (0.0, 0.0);
        for tally in tallies.iter_mut().filter(|tally| tally.count > 0.0) {
            within += (tally.squares - tally.sum * tally.mean()).max(0.0) / variance;
            freedom += tally.count - 1.0;
            tally.sum = (tally.sum - tally.count * centre) / variance.sqrt();
        }
        // Fitting each group has taken up a little of the noise.
        let freedom = (freedom * (1.0 - telling / count)).max(0.0);
        let noise =
            (within + Self::FIRST_WEIGHT * Self::FIRST_NOISE) / (freedom + Self::FIRST_WEIGHT);
        Self { tallies, noise: noise.min(1.0) }
    }

    /// For results without any noise, all in one `group` that [`Scores::of`] has sorted. Ranks would
    /// turn the optimum into a needle as the candidates crowd around it. This keeps the values as
    /// they are near the best, and takes logarithms far from it. `None` if most are alike.
    pub fn exact(group: &Group, candidates: usize) -> Option<Self> {
        let known = || group.entries.iter().filter(|own| own.observation.badness.is_finite());
        let badness = |entry: &Entry| entry.observation.badness;
        let (best, worst) = (badness(known().next()?), badness(known().next_back()?));
        let first: Vec<&Entry> = known().filter(|own| own.candidate < FIRST_CANDIDATES).collect();
        let scale = (badness(first.get(first.len() / 2)?) - best) / 2.0;
        if !scale.is_normal() {
            return None;
        }
        let score = |entry: &Entry| ln(1.0 + (badness(entry).clamp(best, worst) - best) / scale);
        let scores = standardised(group.entries.iter().map(score).collect());
        let mut tallies = vec![Tally::default(); candidates];
        for (entry, score) in group.entries.iter().zip(scores) {
            tallies[entry.candidate] = Tally { count: 1.0, sum: score, squares: score * score };
        }
        Some(Self { tallies, noise: Self::LEAST_NOISE })
    }
}
