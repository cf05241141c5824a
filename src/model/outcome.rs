//! What a finished trial leaves behind.

use crate::sorting::StableSort;

/// The text that says by how many evaluations a program went over its budget.
pub const OVER_BUDGET: &str = "evaluations_over_budget";

/// How a trial ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Solved,
    /// The evaluations ran out.
    Exhausted,
    Timeout,
    /// The solver says that there is no solution. From a program, that is only a claim.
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

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| word.eq_ignore_ascii_case(status.name()))
    }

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

/// The statuses that count as a success.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Successes {
    #[default]
    Solved,
    Unsolvable,
    SolvedOrUnsolvable,
}

impl Successes {
    pub const NAMES: &[&str] = &["solved", "unsolvable"];

    /// `names` are some of [`Self::NAMES`].
    pub fn named(names: &[String]) -> Self {
        let has = |status: Status| names.iter().any(|name| name == status.name());
        match (has(Status::Solved), has(Status::Unsolvable)) {
            (_, false) => Self::Solved,
            (false, true) => Self::Unsolvable,
            (true, true) => Self::SolvedOrUnsolvable,
        }
    }

    pub fn include(self, status: Status) -> bool {
        match status {
            Status::Solved => self != Self::Unsolvable,
            Status::Unsolvable => self != Self::Solved,
            _ => false,
        }
    }
}

/// The reproducible result of a trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub status: Status,
    /// The further metrics that a command reported.
    pub extras: Vec<(String, f64)>,
    pub evaluations: Option<u64>,
    /// The samples that the search drew, where fitness is noisy.
    pub samples: Option<u64>,
    pub cost: Option<f64>,
    /// It is not stored but worked out on reading, so a new best known value reruns nothing.
    pub gap: Option<f64>,
    pub solution: String,
    /// See [`Score`](super::Score).
    pub metrics: Vec<f64>,
    pub blocks: Vec<f64>,
    /// The evaluation and the cost at each change of the trial's answer. The analysis reads it
    /// through `Traced`, as a program's may lack counts or be false.
    pub trace: Vec<(u64, f64)>,
    /// Why the trial failed.
    pub error: String,
    pub details: Details,
}

/// What only other programs report, and the curves that a solver records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Details {
    /// The values that are no numbers, sorted by name.
    pub texts: Vec<(String, String)>,
    /// Sorted by name.
    pub curves: Vec<Curve>,
    /// The trial has failed because its program rules the whole cell out.
    pub is_rejection: bool,
}

/// A named value as it changes during a trial, such as a loss by epoch.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Curve {
    pub name: String,
    /// What the first number of each point counts.
    pub axis: String,
    /// As they were reported, so a place may come several times.
    pub points: Vec<(f64, f64)>,
}

impl Curve {
    /// The axis of reports that name none. The n-th stands at n.
    pub const REPORTS: &str = "report";

    /// The costs of reports that have no counts of evaluations. They are in the trace too, which
    /// keeps their times, and this curve shows that the trace has only their numbers.
    pub(crate) fn of_numbered_costs(points: Vec<(f64, f64)>) -> Self {
        Self { name: "cost".to_owned(), axis: Self::REPORTS.to_owned(), points }
    }

    /// Each place once and in order, with the mean of its values.
    pub fn means(&self) -> Vec<(f64, f64)> {
        let mut points = self.points.clone();
        points.stable_sort_by(|a, b| a.0.total_cmp(&b.0));
        let mean = |same: &[(f64, f64)]| {
            (same[0].0, same.iter().map(|point| point.1).sum::<f64>() / same.len() as f64)
        };
        points.chunk_by(|a, b| a.0 == b.0).map(mean).collect()
    }
}

impl Outcome {
    pub(crate) fn of_reply(reply: super::Reply) -> Self {
        let super::Reply { status, cost, evaluations, solution, extras, trace, details } = reply;
        let status = status.unwrap_or(Status::Finished);
        let trace = trace.iter().map(|point| (point.evaluations, point.cost)).collect();
        let empty = Self::failed(String::new());
        Self { status, cost, evaluations, solution, extras, trace, details, ..empty }
    }

    pub(crate) fn failed(error: String) -> Self {
        Self {
            status: Status::Failed,
            extras: Vec::new(),
            evaluations: None,
            samples: None,
            cost: None,
            gap: None,
            solution: String::new(),
            metrics: Vec::new(),
            blocks: Vec::new(),
            trace: Vec::new(),
            error,
            details: Details::default(),
        }
    }

    /// Whether its trace has the numbers of reports in place of counts of evaluations.
    pub(crate) fn has_numbered_trace(&self) -> bool {
        self.details.curves.iter().any(|curve| curve.name == "cost" && curve.axis == Curve::REPORTS)
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.details.texts.iter().find(|text| text.0 == name).map(|text| text.1.as_str())
    }

    /// The names of its further metrics.
    pub(crate) fn extra_names(&self) -> impl Iterator<Item = &String> {
        self.extras.iter().map(|(name, _)| name).filter(|name| *name != super::metric::PROOF)
    }

    /// A command's outcome as the first release stored it.
    pub(crate) fn without_details(self) -> Self {
        Self { trace: Vec::new(), details: Details::default(), ..self }
    }
}
