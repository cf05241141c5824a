//! What the results so far say about each candidate.

use std::collections::HashMap;

use super::model::{Belief, Evidence, Kernel, Model};
use super::scores::{Entry, Group, Scores};
use super::{Candidate, Dimension, Observation, Outlook, Task};
use crate::math::ln;
use crate::sorting::StableSort;

/// The model's cost grows with the cube of its candidates, so it takes only so many: the latest,
/// as many of the best, and an even sample of the others, which marks the bad regions.
const MOST_MODELLED: usize = 128;
const LATEST: usize = 38;
/// A candidate cannot win if it crashes in a larger share of its trials than the safest does, by
/// more than this.
const TOLERATED_RISK: f64 = 0.05;
/// With fewer trials than these, a candidate is judged with its nearest neighbours.
const TRIALS_TO_TRUST: usize = 40;
/// So many repeats with the very same result, among so many different results, show that seeds
/// make no difference.
const PROOF_OF_NO_NOISE: usize = 12;

pub struct Ranking {
    /// Every result is in two groups: that of its unit, and that of its instance.
    by_unit: Vec<Group>,
    by_instance: Vec<Group>,
    instances: usize,
    outlook: Outlook,
    seeds: Seeds,
    is_current: bool,
    kernel: Kernel,
    model: Option<Model>,
    noise: f64,
    /// One for each candidate, as of the last update.
    records: Vec<Record>,
}

/// Whether seeds have made a difference.
enum Seeds {
    Matter,
    NotSoFar {
        /// By candidate and instance.
        results: HashMap<(usize, usize), Observation>,
        repeats: usize,
    },
}

#[derive(Clone, Copy, Default)]
struct Record {
    /// `None` while no result tells it from others.
    belief: Option<Belief>,
    /// The model has had no room for it, so its belief has not been checked against its neighbours.
    is_left_out: bool,
    trials: usize,
    crashes: usize,
    /// The share of crashes, among its neighbours too while its own trials are few.
    risk: f64,
}

impl Record {
    fn crash_share(self) -> f64 {
        self.crashes as f64 / self.trials.max(1) as f64
    }
}

impl Ranking {
    pub fn new(dimensions: &[Dimension], instances: usize) -> Self {
        // Two random candidates are expected to differ as much in a space of any size.
        let ordered = ln(12.0 / dimensions.len() as f64);
        let log_weight = |dimension: &Dimension| match dimension {
            Dimension::Ordered(_) => ordered,
            Dimension::Choice(_) => ordered - 2.0,
        };
        Self {
            by_unit: Vec::new(),
            by_instance: Vec::new(),
            instances,
            outlook: Outlook::Ranks,
            seeds: Seeds::NotSoFar { results: HashMap::new(), repeats: 0 },
            is_current: true,
            kernel: Kernel::new(dimensions.iter().map(log_weight)),
            model: None,
            noise: Scores::FIRST_NOISE,
            records: Vec::new(),
        }
    }

    pub fn add(&mut self, task: Task, observation: Observation, outlook: Outlook) {
        let (Task { candidate, unit }, instance) = (task, task.unit % self.instances);
        for (groups, number) in [(&mut self.by_unit, unit), (&mut self.by_instance, instance)] {
            groups.resize_with(groups.len().max(number + 1), Group::default);
            groups[number].add(Entry { candidate, observation });
        }
        if let Seeds::NotSoFar { results, repeats } = &mut self.seeds {
            match results.insert((candidate, instance), observation) {
                Some(earlier) if earlier != observation => self.seeds = Seeds::Matter,
                Some(_) => *repeats += usize::from(observation.badness.is_finite()),
                None => {}
            }
        }
        (self.outlook, self.is_current) = (outlook, false);
    }

    /// The share of the variance of the scores that lies between the trials of one candidate.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    pub fn seeds_are_idle(&self) -> bool {
        // Where results take few values, as successes do, repeats agree by chance.
        let is_varied = |group: &Group| group.distinct_results() >= PROOF_OF_NO_NOISE;
        matches!(self.seeds, Seeds::NotSoFar { repeats: PROOF_OF_NO_NOISE.., .. })
            && self.by_instance.iter().any(is_varied)
    }

    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// `units` is the most that a candidate can have.
    pub fn update(&mut self, candidates: &[Candidate], units: usize) {
        if std::mem::replace(&mut self.is_current, true) {
            return;
        }
        self.records.resize(candidates.len(), Record::default());
        let scores = self.scores(candidates, units);
        self.noise = scores.noise;
        for (record, tally) in self.records.iter_mut().zip(&scores.tallies) {
            // On its own evidence, a candidate is like the others until its trials say otherwise.
            let weight = tally.count + scores.noise;
            let belief = (tally.count > 0.0).then(|| Belief {
                mean: tally.mean() * tally.count / weight,
                deviation: (scores.noise / weight).sqrt(),
            });
            *record = Record { belief, ..Record::default() };
        }
        self.fit_model(candidates, &scores);
        // A unit on which all have crashed is nobody's fault.
        let is_sound = |group: &&Group| group.entries().iter().any(|e| !e.observation.has_crashed);
        for entry in self.by_unit.iter().filter(is_sound).flat_map(Group::entries) {
            let record = &mut self.records[entry.candidate];
            record.trials += 1;
            record.crashes += usize::from(entry.observation.has_crashed);
        }
        if !self.seeds_are_idle() && self.records.iter().any(|record| record.crashes > 0) {
            for candidate in 0..candidates.len() {
                self.records[candidate].risk = self.risk(candidate, candidates);
            }
        }
    }

    fn risk(&self, candidate: usize, candidates: &[Candidate]) -> f64 {
        let mut pooled = self.records[candidate];
        let (Some(model), Some(place), false) =
            (&self.model, &candidates[candidate].place, pooled.is_left_out)
        else {
            return pooled.crash_share();
        };
        let distance = |(other, own): (usize, &Candidate)| {
            let features = &own.place.as_ref().filter(|_| other != candidate)?.features;
            Some((model.distance(&place.features, features), self.records[other]))
        };
        let mut others: Vec<(f64, Record)> =
            candidates.iter().enumerate().filter_map(distance).collect();
        others.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        // Early on, so many trials would reach across the whole space.
        let enough = TRIALS_TO_TRUST.min(others.iter().map(|own| own.1.trials).sum::<usize>() / 8);
        for (_, other) in others {
            if pooled.trials >= enough {
                break;
            }
            pooled.trials += other.trials;
            pooled.crashes += other.crashes;
        }
        pooled.crash_share()
    }

    fn scores(&mut self, candidates: &[Candidate], units: usize) -> Scores {
        let expected = |(record, candidate): (&Record, &Candidate)| {
            let predicted =
                || Some(self.model.as_ref()?.predict(&candidate.place.as_ref()?.features));
            record.belief.or_else(predicted).map_or(0.0, |belief| belief.mean)
        };
        let levels: Vec<f64> = self.records.iter().zip(candidates).map(expected).collect();
        // Units cancel what a seed does to all candidates, and instances have more results to rank.
        let [by_unit, by_instance] = [&mut self.by_unit, &mut self.by_instance]
            .map(|groups| Scores::of(groups, self.instances, &levels, self.noise, self.outlook));
        let ranked = if by_unit.noise < by_instance.noise { by_unit } else { by_instance };
        let exact = (units == 1).then(|| Scores::exact(&self.by_instance[0], candidates.len()));
        exact.flatten().unwrap_or(ranked)
    }

    fn fit_model(&mut self, candidates: &[Candidate], scores: &Scores) {
        let evidence = |candidate: usize| {
            let tally = scores.tallies[candidate];
            let features = &candidates[candidate].place.as_ref()?.features;
            let variance = scores.noise / tally.count;
            (tally.count > 0.0).then(|| Evidence { features, mean: tally.mean(), variance })
        };
        let known: Vec<usize> =
            (0..candidates.len()).filter(|&own| evidence(own).is_some()).collect();
        if known.len() < 2 {
            return;
        }
        known.iter().for_each(|&own| self.records[own].is_left_out = true);
        let chosen = self.choose(known);
        let evidence: Vec<Evidence<'_>> = chosen.iter().filter_map(|&own| evidence(own)).collect();
        // A small model is cheap, and its kernel has the most to learn.
        for _ in 0..(MOST_MODELLED / 2 / evidence.len()).min(3) {
            Model::fit(&mut self.kernel, &evidence);
        }
        let model = Model::fit(&mut self.kernel, &evidence);
        for (&candidate, &belief) in chosen.iter().zip(&model.beliefs) {
            self.records[candidate] = Record { belief: Some(belief), ..Record::default() };
        }
        self.model = Some(model);
    }

    /// Those of `all` that the model takes.
    fn choose(&self, mut all: Vec<usize>) -> Vec<usize> {
        if all.len() <= MOST_MODELLED {
            return all;
        }
        let mut chosen = all.split_off(all.len() - LATEST);
        all.stable_sort_by(|&a, &b| self.bound(a, 1.0).total_cmp(&self.bound(b, 1.0)));
        chosen.extend(all.drain(..LATEST));
        let room = MOST_MODELLED - chosen.len();
        chosen.extend((0..room).map(|turn| all[turn * all.len() / room]));
        chosen
    }

    fn bound(&self, candidate: usize, deviations: f64) -> f64 {
        self.records[candidate].belief.map_or(f64::MAX, |belief| belief.bound(deviations))
    }

    /// The candidates that can win, the best first by a bound so many `deviations` above the mean.
    pub fn contenders(&self, deviations: f64) -> Vec<usize> {
        let has_result = |own: &usize| self.records[*own].crashes < self.records[*own].trials;
        let mut all: Vec<usize> = (0..self.records.len()).filter(has_result).collect();
        let mut keep_safest = |risk: fn(Record) -> f64| {
            let least = all.iter().map(|&own| risk(self.records[own])).fold(1.0, f64::min);
            all.retain(|&own| risk(self.records[own]) <= least + TOLERATED_RISK);
        };
        keep_safest(Record::crash_share);
        // One that the model has left out is as doubtful as one that always crashes.
        keep_safest(|own| if own.is_left_out { 1.0 } else { own.risk });
        all.stable_sort_by(|&a, &b| {
            self.bound(a, deviations).total_cmp(&self.bound(b, deviations))
        });
        all
    }
}
