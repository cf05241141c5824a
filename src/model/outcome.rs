//! What a finished trial leaves behind.

use serde::{Deserialize, Serialize};

/// How a trial ended. The order of the variants is part of the stored format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Status {
    Solved,
    /// The evaluations ran out.
    Exhausted,
    Timeout,
    /// Proved to have no solution.
    Unsolvable,
    /// The problem has no notion of success.
    Finished,
    Failed,
}

impl Status {
    pub const ALL: [Self; 6] = [
        Self::Solved,
        Self::Exhausted,
        Self::Timeout,
        Self::Unsolvable,
        Self::Finished,
        Self::Failed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Solved => "solved",
            Self::Exhausted => "exhausted",
            Self::Timeout => "timeout",
            Self::Unsolvable => "unsolvable",
            Self::Finished => "finished",
            Self::Failed => "failed",
        }
    }
}

/// The reproducible result of a trial. The order of the fields is part of the stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    /// The further metrics that a command reported.
    pub extras: Vec<(String, f64)>,
    pub evaluations: Option<u64>,
    /// Hands played in the search.
    pub hands: Option<u64>,
    pub cost: Option<f64>,
    pub solution: String,
    /// See [`Score`](super::Score).
    pub metrics: Vec<f64>,
    pub blocks: Vec<f64>,
    /// The evaluation and the cost at each change of the trial's answer.
    pub trace: Vec<(u64, f64)>,
    /// Why the trial failed.
    pub error: String,
}

impl Outcome {
    /// Equal for equal results, which `==` is not where a metric is NaN.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub(crate) fn of_reply(reply: super::Reply) -> Self {
        let super::Reply { status, cost, evaluations, solution, extras } = reply;
        let status = status.unwrap_or(Status::Finished);
        Self { status, cost, evaluations, solution, extras, ..Self::failed(String::new()) }
    }

    pub(crate) fn failed(error: String) -> Self {
        Self {
            status: Status::Failed,
            extras: Vec::new(),
            evaluations: None,
            hands: None,
            cost: None,
            solution: String::new(),
            metrics: Vec::new(),
            blocks: Vec::new(),
            trace: Vec::new(),
            error,
        }
    }
}
