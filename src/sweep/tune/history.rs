//! Notes the results of one solver's search as it goes, and makes the summary that the reports
//! show. Both methods of tuning use it. A *candidate* is one configuration, and is given by its
//! number. A *goal* is a metric that the search optimises.

use std::collections::{BTreeMap, HashMap};

use crate::analysis::adaptive::Objective;
use crate::experiment::SolverCell;
use crate::model::Status;
use crate::stats::mean::average;
use crate::store::{CandidateMerit, Leader, SearchGoal, SearchSummary, TrialCounts};

/// The most candidates in a leaderboard.
const MOST_LEADERS: usize = 100;

pub struct NotedTrial {
    pub candidate: usize,
    pub instance: usize,
    pub status: Status,
    /// The value on each goal, with its sign such that lower is better. It is infinite if the trial
    /// has none.
    pub badnesses: Vec<f64>,
}

#[derive(Default)]
pub struct SearchHistory {
    pub trials: Vec<NotedTrial>,
    /// The candidates that would have won after each round, with the number of trials by then.
    rounds: Vec<(usize, Vec<usize>)>,
}

impl SearchHistory {
    pub fn end_round(&mut self, winners: &[usize]) {
        self.rounds.push((self.trials.len(), winners.to_vec()));
    }

    /// Counts the trials of each candidate that has any.
    pub fn counts(&self) -> BTreeMap<usize, TrialCounts> {
        let mut all: BTreeMap<usize, TrialCounts> = BTreeMap::new();
        for trial in &self.trials {
            all.entry(trial.candidate).or_default().add(trial.status);
        }
        all
    }

    /// Returns the merit of each candidate on the goal with this `number`.
    fn merits(&self, number: usize, goal: &Objective<'_>) -> HashMap<usize, CandidateMerit> {
        let mut by_instance: HashMap<usize, Vec<f64>> = HashMap::new();
        for trial in &self.trials {
            by_instance.entry(trial.instance).or_default().push(trial.badnesses[number]);
        }
        by_instance.values_mut().for_each(|values| values.sort_unstable_by(f64::total_cmp));
        let mut by_candidate: HashMap<usize, (Vec<f64>, Vec<f64>)> = HashMap::new();
        for trial in &self.trials {
            let (badness, all) = (trial.badnesses[number], &by_instance[&trial.instance]);
            let better = all.partition_point(|&other| other < badness);
            let worse = all.len() - all.partition_point(|&other| other <= badness);
            let (values, shares) = by_candidate.entry(trial.candidate).or_default();
            values.extend(badness.is_finite().then(|| goal.direction().badness(badness)));
            // A tie counts half, and so does a trial without rivals.
            shares.push(0.5 + (worse as f64 - better as f64) / (2 * (all.len() - 1).max(1)) as f64);
        }
        let merit = |(candidate, (values, shares)): (usize, (Vec<f64>, Vec<f64>))| {
            let mean = Some(average(&values)).filter(|mean| mean.is_finite());
            (candidate, CandidateMerit { mean, beaten: average(&shares) })
        };
        by_candidate.into_iter().map(merit).collect()
    }

    /// Lists the merit of the best winner of each round, where that changes, and at the end.
    fn progress(&self, merits: &HashMap<usize, CandidateMerit>) -> Vec<(usize, CandidateMerit)> {
        let best = |(trials, winners): &(usize, Vec<usize>)| {
            let of_winners = winners.iter().filter_map(|winner| merits.get(winner).copied());
            Some((*trials, of_winners.max_by(|a, b| a.beaten.total_cmp(&b.beaten))?))
        };
        let mut progress: Vec<(usize, CandidateMerit)> =
            self.rounds.iter().filter_map(best).collect();
        let last = progress.pop();
        progress.dedup_by(|later, earlier| later.1 == earlier.1);
        progress.extend(last);
        progress
    }

    /// Makes the summary, without importances. `order` has the candidates that can win, the best
    /// first, and the first `winners` of them have won.
    pub fn summary<'c>(
        &self,
        goals: &[Objective<'_>],
        (order, winners): (&[usize], usize),
        cell_of: impl Fn(usize) -> &'c SolverCell,
    ) -> SearchSummary {
        let merits =
            Vec::from_iter(goals.iter().enumerate().map(|(at, goal)| self.merits(at, goal)));
        let (counts, mut total) = (self.counts(), TrialCounts::default());
        self.trials.iter().for_each(|trial| total.add(trial.status));
        let leader = |candidate: &usize| {
            Some(Leader {
                label: cell_of(*candidate).label.clone(),
                axes: cell_of(*candidate).axes.clone(),
                counts: *counts.get(candidate)?,
                merits: merits.iter().map(|of_goal| of_goal[candidate]).collect(),
            })
        };
        let goal = |(goal, merits): (&Objective<'_>, _)| SearchGoal {
            metric: goal.name.clone(),
            aim: goal.in_words(),
            importances: Vec::new(),
            progress: self.progress(merits),
        };
        SearchSummary {
            solver: cell_of(order[0]).name.clone(),
            goals: goals.iter().zip(&merits).map(goal).collect(),
            candidates: counts.len(),
            counts: total,
            curve: None,
            leaders: order.iter().take(MOST_LEADERS).filter_map(leader).collect(),
            winners,
        }
    }
}
