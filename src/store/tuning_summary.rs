//! What a finished tuning has done and found, as the manifest keeps it for the reports.
//!
//! A tuning searches the *candidates* (configurations) of each solver in the directory `race/`, and
//! then confirms the winners in the directory above. Both manifests have this summary, since the
//! order of the candidates cannot be worked out from the trials without searching again.

use serde::{Deserialize, Serialize};

use crate::model::Status;

#[derive(Clone, Serialize, Deserialize)]
pub struct TuningSummary {
    /// Which of the two directories this is.
    pub stage: TuningStage,
    /// The way of searching and the whole budget, in words.
    pub method: String,
    pub budget: String,
    /// How many instances the searches have used.
    pub training_instances: usize,
    /// What is new in the confirmation, such as "fresh seeds".
    pub fresh: String,
    /// One for each tuned solver.
    pub searches: Vec<SearchSummary>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TuningStage {
    Search,
    Confirmation,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SearchSummary {
    pub solver: String,
    pub goals: Vec<SearchGoal>,
    pub candidates: usize,
    pub counts: TrialCounts,
    /// The curve by which trials were pruned, and the steps of it that the search has used.
    pub curve: Option<(String, f64)>,
    /// The candidates that could win, the best first. Only the first of a long list are kept.
    pub leaders: Vec<Leader>,
    /// How many of them have won: one, or with several goals those on the front.
    pub winners: usize,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct TrialCounts {
    pub trials: usize,
    pub pruned: usize,
    pub failed: usize,
}

impl TrialCounts {
    /// Counts one more trial, which has ended with `status`.
    pub fn add(&mut self, status: Status) {
        self.trials += 1;
        self.pruned += usize::from(status == Status::Pruned);
        self.failed += usize::from(status == Status::Failed);
    }
}

/// A metric that a search has optimised.
#[derive(Clone, Serialize, Deserialize)]
pub struct SearchGoal {
    pub metric: String,
    /// The goal in words, such as "the lowest cost".
    pub aim: String,
    /// Each parameter with its share of the variance, the largest first.
    pub importances: Vec<(String, f64)>,
    /// The candidate that was in the lead, from each number of trials on at which that changed.
    pub progress: Vec<(usize, CandidateMerit)>,
}

/// How a candidate has done on one goal.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CandidateMerit {
    /// The mean of its trials that have a value.
    pub mean: Option<f64>,
    /// The share of the trials on the same instance that one of its trials beats, on average.
    /// Unlike the mean, this can be compared between candidates that have had different instances.
    pub beaten: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Leader {
    pub label: String,
    /// The name and the value of each tuned parameter.
    pub axes: Vec<(String, String)>,
    pub counts: TrialCounts,
    /// One for each goal.
    pub merits: Vec<CandidateMerit>,
}
